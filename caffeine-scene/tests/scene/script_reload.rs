//! Tests for the state that scripts and modules keep when their files are reloaded.

use caffeine_scene::{Script, Simulation};

use crate::script_fixture::ScriptFixture;

/// Saves `source` to `path`, reloads it, and returns the log of the next tick.
fn reload_and_tick(
    fixture: &mut ScriptFixture,
    game: &mut Simulation,
    path: &str,
    source: &str,
) -> Vec<String> {
    fixture.take_log();
    fixture.write(path, source);
    game.set_assets(fixture.launch().assets);
    game.tick(&[]);
    fixture.take_log()
}

#[test]
fn module_and_its_dependents_keep_changed_values_and_take_edited_ones() {
    let create_module = |step: u32, extra: &str| {
        format!(
            "local score = {{ points = 0, step = {step}, history = {{}}, {extra} }}
             local call_count = 0
             total = 0
             function score.add()
               call_count, total, score.points = call_count + 1, total + 1, score.points + score.step
               table.insert(score.history, {step})
               return call_count, total
             end
             return score"
        )
    };
    let mut fixture = ScriptFixture::new();
    fixture.write("score.lua", create_module(1, "old = 'old'"));
    fixture.spawn_scripted(
        "hero",
        "local score = require('score')
         local add, step, tick_count, owner = score.add, score.step, 0, nil
         return { on_spawn = function(actor) owner, game.state.score = actor, score end,
           on_tick = function()
             tick_count = tick_count + 1
             local call_count, total = add()
             assert(game.state.score == score and call_count == tick_count and total == tick_count)
             print(owner.name, tick_count, step, score.points, table.concat(score.history, ' '), score.old, score.new)
           end }",
    );
    let mut game = fixture.run_ticks(2);
    let mut save = |source: &str| reload_and_tick(&mut fixture, &mut game, "score.lua", source);
    assert_eq!(save(&create_module(10, "new = 'new'")), ["hero\t3\t10\t12\t1 1 10\tnil\tnew"]);
    let lines = save("error('broken')");
    assert!(lines[0].starts_with("error: score.lua:1: broken"), "{lines:?}");
    assert_eq!(lines[1..], ["hero\t4\t10\t22\t1 1 10 10\tnil\tnew"]);
    assert_eq!(save(&create_module(100, "")), ["hero\t5\t100\t122\t1 1 10 10 100\tnil\tnil"]);
}

#[test]
fn objects_of_a_lazily_required_class_get_its_new_methods() {
    let create_class = |greeting: &str| {
        format!(
            "local Class = {{}}
             Class.__index = Class
             function Class.create(name) return setmetatable({{ name = name }}, Class) end
             function Class:greet() return '{greeting} ' .. self.name end
             return Class"
        )
    };
    let mut fixture = ScriptFixture::new();
    fixture.write("class.lua", create_class("hello"));
    fixture.spawn_scripted(
        "user",
        "local Class, object
         return { on_spawn = function() Class = require('class') object = Class.create('a') end,
           on_tick = function() print(object:greet(), getmetatable(Class.create('b')) == getmetatable(object)) end }",
    );
    let mut game = fixture.run_ticks(1);
    let lines = reload_and_tick(&mut fixture, &mut game, "class.lua", &create_class("goodbye"));
    assert_eq!(lines, ["goodbye a\ttrue"]);
}

#[test]
fn each_instance_keeps_its_own_locals_and_current_function() {
    let create_script = |tag: &str, difficulty: &str| {
        format!(
            "local function idle() return 'idle {tag}' end
             local function chase() return 'chase {tag}' end
             local levels = require('levels')
             local behavior, settings, tint = idle, levels.{difficulty}, color(1, 1, {})
             return {{ on_spawn = function(actor) if actor.name == 'Chaser' then behavior = chase end end,
               on_tick = function() print(behavior(), settings.speed, levels.easy.speed, tint.b) end }}",
            tag.len() % 2
        )
    };
    let mut fixture = ScriptFixture::new();
    fixture.write("levels.lua", "return { easy = { speed = 1 }, hard = { speed = 9 } }");
    let script = fixture.write("enemy.lua", create_script("one", "easy")).unwrap();
    for name in ["Idler", "Chaser"] {
        fixture.spawn_with_scripts(name, vec![Script::new(script)]);
    }
    let mut game = fixture.run_ticks(1);
    let source = format!("\n{}", create_script("next", "hard"));
    let lines = reload_and_tick(&mut fixture, &mut game, "enemy.lua", &source);
    assert_eq!(lines, ["idle next\t9\t1\t0", "chase next\t9\t1\t0"]);
}
