//! Tests for the errors and warnings that are reported for incorrect Lua scripts.

use caffeine_scene::Script;

use crate::script_fixture::{ScriptFixture, run_spawn_script};

#[test]
fn script_errors_report_cause() {
    let mut failures = Vec::new();
    for (body, cause) in [
        ("actor:set_position(0/0, 0, 0)", "finite numbers"),
        ("actor.get_position()", "with a colon"),
        ("level.find('x')", "call level:find with a colon"),
        ("level:spawn('no.caffeine.prefab')", "there is no asset at \"no.caffeine.prefab\""),
        ("level:spawn('test.lua')", "not an asset of type Prefab"),
        ("level:load_scene('../../etc/passwd')", "leaves the project"),
        ("level:find({})", "argument 1 of level:find: expected a string, found table"),
        ("input.down('jmup')", "there is no input action \"jmup\"; the project has: click"),
        ("actor.speed = 1", "an actor has no field \"speed\""),
        ("actor.Transform.position.x = 1", "a vector cannot be changed"),
        (
            "actor.Transform.positon = {1, 2, 3}",
            "Transform has no field \"positon\"; it has: position",
        ),
        ("actor:add_component('Camera2D').zoom = -1", "Camera2D.zoom: expected 0.0001 to 10000"),
        ("actor:add_component('Camera2D', {zom = 2})", "no field \"zom\""),
        ("actor:set_parent(actor)", "its own ancestor"),
        ("local t = {} t.t = t storage.save('t', t)", "contains itself"),
        ("local v = vec2(1, 2) + 3", "expected a vector, found number"),
        ("error({})", "a table was raised"),
        ("input:down('jump')", "call input.down with a dot"),
        ("game:set_fullscreen(false)", "call game.set_fullscreen with a dot"),
        ("actor.destroy()", "call actor:destroy with a colon"),
        ("actor:getPosition()", "\"getPosition\"; did you mean get_position?"),
        ("print(actor.position)", "\"position\"; did you mean get_position or set_position?"),
        (
            "actor:add_component('Sprite')",
            "\"Sprite\"; did you mean SpriteAnimator or SpriteRenderer?",
        ),
        ("actor:add_script('Scripts/Test.lua')", "did you mean \"test.lua\"?"),
        ("level:load_scene('main')", "did you mean \"Scenes/Main.caffeine.scene\"?"),
        ("math.randomseed(os.time())", "scripts have no os"),
        ("actor.Text.text = 'a'", "this actor has no Text"),
        ("level:find('nobody'):destroy()", "such as level:find returned nil"),
        ("game.score = 1", "in game.state"),
        ("print(vec2() * 'a')", "expected a vector, found string"),
        ("actor:add_component('Text').color = color(255, 0, 0)", "0 to 1, found [255, 0, 0, 1]"),
        ("self.x = 1", "there is no self"),
        ("if 1 != 2 then end", "Lua writes != as ~="),
        ("x += 1", "Lua has no +="),
        ("actor:teleport(1, 'up')", "argument 2 of actor:teleport: expected a number"),
        ("actor.Transform.scale = { 1, true, 1 }", "scale.1: expected a finite number, found true"),
        ("for _ = 1, 300 do actor:add_script('test.lua') end", "at most 256 scripts"),
        ("require('nothing')", "there is no asset at \"nothing.lua\""),
    ] {
        // The guard stops a script that adds itself from recursing.
        let lines = run_spawn_script(&format!(
            "if game.state.ran then return end game.state.ran = 1 {body}"
        ));
        let is_expected =
            |line: &String| line.starts_with("error: test.lua:1: ") && line.contains(cause);
        if lines.len() != 1 || !is_expected(&lines[0]) {
            failures.push(format!("{body}: {lines:?}"));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn misspelled_callback_warns_once() {
    for (name, intended) in [
        ("on_tik", "on_tick"),
        ("OnSpawn", "on_spawn"),
        ("on_destory", "on_destroy"),
        ("update", "on_tick"),
    ] {
        let mut fixture = ScriptFixture::new();
        let script = fixture
            .write("s.lua", format!("return {{ {name} = print, on_hurt = print }}"))
            .unwrap();
        fixture.spawn_with_scripts("E", vec![Script::new(script); 2]);
        fixture.run_ticks(1);
        assert_eq!(
            fixture.take_log(),
            [format!("warning: s.lua: {name} is not a callback; did you mean {intended}?")]
        );
    }
}

#[test]
fn incorrect_callback_declaration_warns() {
    let order = "on_tick is called with (actor, level, dt), but its";
    for (declaration, warning) in [
        (
            "it:on_tick(actor, level, dt)",
            Some(format!("{order} actor is parameter 2; declare it with a dot, not a colon")),
        ),
        ("it.on_tick(actor, dt)", Some(format!("{order} dt is parameter 2"))),
        (
            "on_tick(actor)",
            Some("on_tick is a global; put it in the table that the script returns".into()),
        ),
        ("it.on_tick(self, _, dt)", None),
        ("it.on_hurt(dt, actor)", None),
    ] {
        let mut fixture = ScriptFixture::new();
        let source = format!("local it = {{}} function {declaration} end return it");
        let script = fixture.write("s.lua", source).unwrap();
        fixture.spawn_with_scripts("E", vec![Script::new(script); 2]);
        fixture.run_ticks(1);
        let expected = Vec::from_iter(warning.map(|text| format!("warning: s.lua: {text}")));
        assert_eq!(fixture.take_log(), expected);
    }
}

#[test]
fn error_includes_full_long_path() {
    let mut fixture = ScriptFixture::new();
    let name = "Content/Scripts/Enemies/Bosses/最后的首领/second_phase_of_the_fight";
    fixture.spawn_scripted(name, "return { on_spawn = function()\n local _ = nil + 1 end }");
    fixture.run_ticks(0);
    let lines = fixture.take_log();
    assert!(lines[0].starts_with(&format!("error: {name}.lua:2: attempt to")), "{lines:?}");
}

#[test]
fn repeated_error_is_logged_once_with_count_and_traceback() {
    let mut fixture = ScriptFixture::new();
    fixture.write("ai.lua", "return { think = function()\n error('no target') end }");
    let source = "local ai = require('ai')\n\nreturn { on_tick = function() ai.think() end }";
    let script = fixture.write("enemy.lua", source).unwrap();
    for _ in 0..500 {
        fixture.spawn_with_scripts("Enemy", vec![Script::new(script)]);
    }
    let mut game = fixture.run_ticks(1);
    let lines = fixture.take_log();
    assert_eq!(lines.len(), 1, "{lines:?}");
    assert!(lines[0].starts_with("error: ai.lua:2: no target, on entity \"Enemy\""), "{lines:?}");
    let end = " (500 times)\nstack traceback:\n  ai.lua:2\n  enemy.lua:3";
    assert!(lines[0].ends_with(end) && game.level().has_failed(), "{lines:?}");

    game.scripts().spawn("enemy.lua").unwrap();
    game.tick(&[]);
    assert_eq!(fixture.take_log(), [""; 0]);
    drop(game);
    let lines = fixture.take_log();
    assert!(lines.len() == 1 && lines[0].ends_with(" (501 times in all)"), "{lines:?}");
}

#[test]
fn send_warns_once_of_a_name_that_no_script_handles() {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted("enemy", "return { hurt = function() end }");
    fixture.spawn_scripted(
        "hero",
        "return { on_tick = function(actor) actor:send('hurt') level:find('enemy'):send('hrut') end }",
    );
    fixture.run_ticks(3);
    let lines = fixture.take_log();
    let start = "warning: hero.lua: send: no script has a function \"hrut\", on entity \"enemy\"";
    assert!(lines.len() == 1 && lines[0].starts_with(start), "{lines:?}");
}

#[test]
fn overshooting_fade_is_clamped() {
    let lines = run_spawn_script(
        "local text = actor:add_component('Text', { color = color(1, 1, 1, 1.01) })
         text.color = color(1.01, -0.01, 0.5, -3) print(text.color)
         text.outline = -7 text.size = -0.01 print(text.outline, text.size > 0)
         local source = actor:add_component('AudioSource')
         source.volume = -0.01 print(source.volume)
         source.volume = 4.01 print(source.volume)
         audio.set_volume(-0.01) print(audio.get_volume())
         camera.follow(actor, 1.01) print(camera.actor().Camera2D.smoothing)",
    );
    assert_eq!(lines, ["(1, 0, 0.5, 0)", "0.0\ttrue", "0.0", "4.0", "0.0", "1.0"]);
}
