//! Tests for script callbacks, modules and the Lua API.

use caffeine_ecs::{Blob, Component, EntityId, NameComponent, Parent, Transform, Value};
use caffeine_render::{SpriteRenderer, TileLayer, TileMap, TileSet};
use caffeine_scene::{
    DestroyHook, Edit, Game, SCRIPT_TEMPLATE, Script, Scripts, Simulation, check_script,
    evaluate_in_world, generate_lua_annotations, generate_lua_reference,
};

use crate::script_fixture::{ScriptFixture, run_spawn_script};

/// Returns a script that prints each callback's name, `tag` and the actor's name.
fn make_tracing_script(tag: &str) -> String {
    let trace =
        |name| format!("on_{name} = function(actor) print('{name} {tag} ' .. actor.name) end");
    format!("return {{ {} }}", ["spawn", "tick", "destroy"].map(trace).join(","))
}

fn get_position_x(game: &Simulation, id: EntityId) -> f32 {
    game.level().world.entity(id).unwrap().transform().position.x
}

#[test]
fn callbacks_run_in_list_order_and_destruction_in_reverse() {
    let mut fixture = ScriptFixture::new();
    let [a, b] = ["a", "b"]
        .map(|tag| fixture.write(&format!("{tag}.lua"), make_tracing_script(tag)).unwrap());
    let disabled = Script { enabled: false, ..Script::new(a) };
    let parent = fixture.spawn_with_scripts("P", vec![Script::new(a), Script::new(b)]);
    let child = fixture.spawn_with_scripts("C", vec![disabled, Script::new(b)]);
    fixture.world.insert(child, Parent(parent)).unwrap();
    fixture.world.insert(parent, DestroyHook::new(|level, _| level.log.info("hook P"))).unwrap();

    let mut game = fixture.start();
    assert_eq!(fixture.take_log(), ["spawn a P", "spawn b P", "spawn a C", "spawn b C"]);
    game.level_mut().destroy(parent);
    game.tick(&[]);
    let expected =
        "tick a P,tick b P,tick b C,destroy b C,destroy a C,destroy b P,destroy a P,hook P";
    assert_eq!(fixture.take_log().join(","), expected);
    assert!(game.level().world.is_empty());
}

#[test]
fn scripts_may_spawn_and_destroy_in_every_callback() {
    let mut fixture = ScriptFixture::new();
    fixture.write("child.lua", make_tracing_script("child"));
    fixture.spawn_scripted(
        "boss",
        "local first
        return {
          on_spawn = function(actor, level) first = level:spawn_script('child.lua'); first.name = '1' end,
          on_tick = function(actor, level)
            level:spawn_script('child.lua').name = '2'
            first:destroy(); actor:destroy()
            print(first:is_alive(), first:is_pending_destroy())
          end,
          on_destroy = function(actor, level)
            print('boss goes', first:is_alive())
            level:spawn_script('child.lua').name = '3'
            level:find('2'):destroy()
          end }",
    );
    let mut game = fixture.run_ticks(2);
    game.finish();
    let expected = "spawn child 1,true\ttrue,tick child 1,spawn child 2,destroy child 1,boss goes\tfalse,\
                    spawn child 3,destroy child 2,tick child 3,destroy child 3";
    assert_eq!(fixture.take_log().join(","), expected);
}

#[test]
fn removing_a_script_runs_its_on_destroy_and_leaves_the_others_running() {
    let mut fixture = ScriptFixture::new();
    let [a, b] = ["a", "b"]
        .map(|tag| fixture.write(&format!("{tag}.lua"), make_tracing_script(tag)).unwrap());
    let entity = fixture.spawn_with_scripts("E", vec![Script::new(a), Script::new(b)]);
    let mut game = fixture.start();
    fixture.take_log();
    game.scripts().evaluate("actor:remove_script('a.lua')", Some(entity));
    game.tick(&[]);
    game.scripts().evaluate(
        "actor:set_script_enabled('b.lua', false) actor:add_script('a.lua')",
        Some(entity),
    );
    game.tick(&[]);
    game.apply(&[Edit::Despawn { entity }]);
    let expected = "destroy a E,tick b E,spawn a E,tick a E,destroy a E,destroy b E";
    assert_eq!(fixture.take_log().join(","), expected);
}

#[test]
fn spawning_script_creates_host_entity() {
    let mut fixture = ScriptFixture::new();
    let script = fixture.write("Content/Scripts/rain.lua", make_tracing_script("t")).unwrap();
    let mut game = fixture.start();
    let host = game.scripts().spawn("Content/Scripts/rain.lua").unwrap();
    assert_eq!(fixture.take_log(), ["spawn t rain"]);
    assert_eq!(game.level().world.get(host), Some(&Scripts::from_script(script)));
    assert!(game.scripts().spawn("snow.lua").unwrap_err().cause.contains("snow.lua"));
}

#[test]
fn error_stops_one_script_and_is_reported_once_with_location() {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted(
        "bad",
        "return { on_tick = function(actor)\n  actor:translate(1, 0)\n  actor.Wings.x = 1\nend }",
    );
    let good = fixture.spawn_scripted(
        "good",
        "return { on_tick = function(actor) actor:translate(1, 0, 0) end }",
    );
    let game = fixture.run_ticks(5);
    let lines = fixture.take_log();
    assert_eq!(lines.len(), 1, "{lines:?}");
    let start =
        "error: bad.lua:3: an actor has no method or component \"Wings\", on entity \"bad\"";
    assert!(lines[0].starts_with(start), "{lines:?}");
    assert_eq!((get_position_x(&game, good), game.level().has_failed()), (5.0, true));
}

#[test]
fn destroyed_actor_is_an_error_after_slot_reuse() {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted(
        "test",
        "return { on_spawn = function(_, level)
           local old = level:spawn_empty('old')
           local handle = old:handle()
           old:destroy() wait() wait()
           local new = level:spawn_empty('new')
           print(old == new, old:is_alive(), level:is_actor_alive(handle), level:get(new:handle()) == new)
           print(pcall(old.get_position, old))
           print(pcall(function() return old.name end))
         end }",
    );
    fixture.run_ticks(3);
    let destroyed = "false\tthis actor has been destroyed";
    assert_eq!(fixture.take_log(), ["false\tfalse\tfalse\ttrue", destroyed, destroyed]);
}

#[test]
fn registered_components_are_accessible_by_serialized_names() {
    #[derive(Component, Clone, Default)]
    struct Health {
        hit_points: f32,
        killer: Option<EntityId>,
    }
    let mut fixture = ScriptFixture::new();
    fixture.game.register::<Health>();
    let texture = fixture.write("hero.png", "not decoded here");
    let hero = fixture.spawn_scripted(
        "hero",
        "return { on_spawn = function(actor)
           print(actor.SpriteRenderer)
           local sprite = actor:add_component('SpriteRenderer', { texture = 'hero.png', color = {1, 0, 0} })
           sprite.flipX = true
           sprite.region = rect(0, 0, 8, 4)
           print(sprite.texture, sprite.color.r, sprite.region.height, sprite.pivot, sprite.filter)
           actor.Health.hitPoints = actor.Health.hitPoints + 2.5
           actor.Health.killer = actor
           print(actor.Health.killer == actor)
           actor:set_position(vec2(3, 4) * 2) actor:rotate(0, 0, 30) actor:rotate(0, 0, 15)
           print(actor.Transform.position:length(), actor:get_rotation())
         end }",
    );
    fixture.world.insert(hero, Health::default()).unwrap();
    let game = fixture.start();
    assert_eq!(
        fixture.take_log(),
        ["nil", "hero.png\t1.0\t4.0\t(0.5, 0.5)\tlinear", "true", "10.0\t0.0\t0.0\t45.0"]
    );
    let level = game.level();
    let sprite: &SpriteRenderer = level.world.get(hero).unwrap();
    assert_eq!((sprite.texture, sprite.flip_x, sprite.color.g), (texture, true, 0.0));
    assert_eq!(level.world.get::<Health>(hero).unwrap().hit_points, 2.5);
}

#[test]
fn blob_field_round_trips_through_lua() {
    #[derive(Component, Clone, Default)]
    struct Fog {
        seen: Blob,
    }
    for bytes in [&b"abcd"[..], &[0, 200, 255]] {
        let mut fixture = ScriptFixture::new();
        fixture.game.register::<Fog>();
        let source = "return { on_spawn = function(it) it.Fog.seen = it.Fog.seen end }";
        let id = fixture.spawn_scripted("fog", source);
        fixture.world.insert(id, Fog { seen: Blob(bytes.into()) }).unwrap();
        let game = fixture.start();
        assert_eq!(fixture.take_log(), [""; 0]);
        assert_eq!(game.level().world.get::<Fog>(id).unwrap().seen.0, bytes);
    }
}

#[test]
fn invalid_utf8_text_is_converted_lossily() {
    let body = "actor.name = ('aé'):sub(1, 2)
        print(actor.name, actor:add_component('Text', { text = ('aé'):sub(1, 2) }).text)";
    assert_eq!(run_spawn_script(body), ["a\u{fffd}\ta\u{fffd}"]);
}

#[test]
fn vectors_are_accepted_as_points() {
    let lines = run_spawn_script(
        "actor:teleport(vec3(1, 2, 3)) print(actor:get_position())
         actor:set_world_position(vec2(8, 6) / vec2(2, 3)) print(actor:get_position())
         actor:look_at({ 4, 2, -9 }) camera.set_position(vec2(5, 6))
         print('at ' .. camera.actor().Transform.position .. '!')",
    );
    assert_eq!(lines, ["1.0\t2.0\t3.0", "4.0\t2.0\t3.0", "at (5, 6, 0)!"]);
}

#[test]
fn only_a_3d_camera_is_moved_along_z() {
    let lines = run_spawn_script(
        "camera.set_position(vec3(1, 2, 3)) print(camera.actor():get_position())
         camera.actor():remove_component('Camera2D') actor:add_component('Camera3D')
         camera.set_position(vec3(4, 5, 6)) camera.set_position(7, 8) wait() print(actor:get_position())",
    );
    assert_eq!(lines, ["1.0\t2.0\t0.0", "7.0\t8.0\t6.0"]);
}

#[test]
fn script_paths_resolve_like_modules_even_from_tail_call() {
    let mut fixture = ScriptFixture::new();
    fixture.write("lib/front.lua", "return require('back')");
    fixture.write("lib/back.lua", "return { on_spawn = function(actor) print(actor.name) end }");
    let source = "require('lib.front') level:spawn_script('lib.back') return {}";
    fixture.spawn_scripted("user", source);
    fixture.run_ticks(0);
    assert_eq!(fixture.take_log(), ["back"]);
}

#[test]
fn actor_reparented_in_on_destroy_is_never_partially_destroyed() {
    let mut fixture = ScriptFixture::new();
    let script = fixture.write("t.lua", make_tracing_script("t")).unwrap();
    let parent = fixture.spawn_scripted(
        "parent",
        "return { on_destroy = function(actor, level)
           level:find('out'):set_parent() level:find('in'):set_parent(actor)
         end }",
    );
    let [out, _] =
        ["out", "in"].map(|name| fixture.spawn_with_scripts(name, vec![Script::new(script)]));
    fixture.world.insert(out, Parent(parent)).unwrap();
    let mut game = fixture.start();
    fixture.take_log();
    game.apply(&[Edit::Despawn { entity: parent }]);
    assert_eq!(fixture.take_log(), ["destroy t out", "destroy t in"]);
    assert!(game.level().world.is_empty());
}

#[test]
fn hierarchy_and_name_lookup_reflect_changes() {
    let lines = run_spawn_script(
        "local a, b = level:spawn_empty('twin'), level:spawn_empty('twin')
         a:set_position(10, 0) b:set_position(13, 0)
         print(level:find('twin') == a, #level:find_all('twin'))
         b:set_parent(actor) a:set_parent(b)
         print(level:find('twin') == b, (a:get_position()), (a:get_world_position()), a:get_parent() == b)
         b.name = 'other'
         print(actor:find_child('twin') == a, actor:get_children()[1] == level:find('other'), level:actor_count())",
    );
    assert_eq!(lines, ["true\t2", "true\t-3.0\t10.0\ttrue", "true\ttrue\t3"]);
}

#[test]
fn spawned_prefab_remaps_internal_references() {
    let mut fixture = ScriptFixture::new();
    let source = "local door = { properties = { hinge = property.entity() } }
                  function door.on_spawn(actor) print(door.properties.hinge:get_parent() == actor, (actor:get_position())) end
                  return door";
    let door = fixture.spawn_scripted("door", source);
    let hinge = fixture.world.spawn((NameComponent::new("Hinge"), Parent(door)));
    let scripts = fixture.world.get_mut::<Scripts>(door).unwrap();
    scripts.scripts[0].properties.insert("hinge".into(), Value::Entity(hinge));
    fixture.save_as("Door.caffeine.prefab");
    fixture.spawn_scripted("maker", "return { on_spawn = function() for x = 1, 2 do level:spawn('Door.caffeine.prefab', x) end end }");
    fixture.run_ticks(0);
    assert_eq!(fixture.take_log(), ["true\t1.0", "true\t2.0"]);
}

#[test]
fn timers_and_wait_use_game_time() {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted(
        "clock",
        "local function say(what) return function() print(what, level:ticks()) end end
         return { on_spawn = function(actor)
           timer.after(0.5, say('after'))
           timer.after(0.1, say('never')):cancel()
           timer.every(0.4, say('every'))
           timer.start(function() wait(1) say('task')() actor:destroy() end)
           wait() say('next')()
         end }",
    );
    fixture.run_ticks(200);
    assert_eq!(fixture.take_log(), ["next\t0", "every\t23", "after\t29", "every\t47", "task\t59"]);
}

#[test]
fn messages_arrive_in_the_same_tick_and_cannot_stall_it() {
    let mut fixture = ScriptFixture::new();
    fixture.write("enemy.lua", "local enemy = { state = { health = 5 } }
        function enemy.hurt(actor, level, amount) enemy.state.health = enemy.state.health - amount end
        function enemy.echo(actor) actor:send('echo') end
        return enemy");
    fixture.spawn_scripted(
        "hero",
        "local enemy
         return { on_spawn = function(_, level)
             enemy = level:spawn_script('enemy.lua')
             enemy:send('hurt', 2) level:broadcast('hurt', 1) enemy:send('echo')
           end,
           on_tick = function() print(enemy:get_state().health, enemy:get_state('hero')) end }",
    );
    fixture.run_ticks(1);
    assert_eq!(fixture.take_log(), ["2\tnil"]);
}

#[test]
fn modules_and_game_state_persist_across_scene_loads_and_actors_do_not() {
    let mut fixture = ScriptFixture::new();
    fixture.write("Content/Scripts/lib/score.lua", "print('loaded') return { points = 0 }");
    fixture.spawn_scripted(
        "round",
        "local score = require('lib.score')
         return { on_spawn = function(actor, level)
             score.points = score.points + 1
             print(score.points, game.state.last and game.state.last:is_alive())
             game.state.last = actor
           end,
           on_tick = function(_, level) level:load_scene('Round.caffeine.scene') end,
           on_destroy = function() print('end') end }",
    );
    fixture.save_as("Round.caffeine.scene");
    let scene: caffeine_assets::ProjectPath = "Round.caffeine.scene".parse().unwrap();
    Simulation::new(fixture.launch(), scene).unwrap().tick(&[]);
    assert_eq!(fixture.take_log(), ["loaded", "1\tnil", "end", "2\tfalse"]);
}

#[test]
fn fixing_module_restarts_script_that_it_stopped() {
    let mut fixture = ScriptFixture::new();
    fixture.write("speed.lua", "return { get = function() error('not yet') end }");
    let mover = fixture.spawn_scripted("mover", "local speed = require('speed')\nreturn { on_tick = function(it) it:translate(speed.get(), 0) end }");
    let mut game = fixture.run_ticks(2);
    assert!(fixture.take_log()[0].starts_with("error: speed.lua:1: not yet"));
    fixture.write("speed.lua", "return { get = function() return 3 end }");
    game.set_assets(fixture.launch().assets);
    game.tick(&[]);
    assert_eq!((get_position_x(&game, mover), fixture.take_log()), (3.0, vec![]));
}

#[test]
fn camera_follows_cuts_on_teleport_and_converts_points() {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted(
        "hero",
        "return { on_spawn = function(actor)
           actor:set_position(100, 0) camera.follow(actor, 0.5) camera.actor().Camera2D.zoom = 2
           wait() print(camera.screen_to_world(640 + 20, 360))
           actor:translate(100, 0) wait() print((camera.actor():get_position()))
           actor:teleport(900, 0) wait() print(camera.world_to_screen(900, 10))
         end }",
    );
    fixture.run_ticks(3);
    let lines = fixture.take_log();
    let numbers = lines
        .iter()
        .flat_map(|line| line.split('\t'))
        .map(|number| number.parse::<f32>().unwrap().round());
    assert_eq!(numbers.collect::<Vec<_>>(), [110.0, 0.0, 150.0, 640.0, 340.0]);
}

#[test]
fn scripts_read_and_write_tiles() {
    let mut fixture = ScriptFixture::new();
    let map = fixture.spawn_scripted(
        "map",
        "return { on_spawn = function(map)
           map:fill_tiles(0, 0, 3, 0, 2) map:set_tile(1, 0, nil, 'Ground')
           print(map:get_tile(1, 0)) print(map:get_tile(2, 0))
           print(map:is_solid(2, 0), map:world_to_cell(map:cell_to_world(-5, 7)))
         end }",
    );
    let set = TileSet { solid: vec![2], ..TileSet::default() };
    let mut tiles = TileMap { tile_sets: vec![set], ..TileMap::default() };
    tiles.layers.0 = vec![TileLayer::new("Ground")];
    fixture.world.insert(map, tiles).unwrap();
    fixture.world.insert(map, Transform::from_xyz(33.0, 5.0, 0.0)).unwrap();
    fixture.run_ticks(0);
    assert_eq!(fixture.take_log(), ["nil\tnil", "2\t1", "true\t-5\t7"]);
}

#[test]
fn evaluate_in_modifies_world_that_is_not_running() {
    let mut fixture = ScriptFixture::new();
    let entity = fixture.spawn_scripted("idle", &make_tracing_script("t"));
    let world = std::mem::take(&mut fixture.world);
    let world = evaluate_in_world(
        fixture.launch(),
        world,
        "actor:set_position(4, 0) return 1 + 1",
        Some(entity),
    );
    assert_eq!(
        (world.entity(entity).unwrap().transform().position.x, fixture.take_log()),
        (4.0, vec!["2".into()])
    );
}

#[test]
fn script_encodings_and_line_endings_run_identically() {
    let source = "-- é\nreturn { on_spawn = function() print('é') end }\n";
    let utf16 =
        [0xfeff].into_iter().chain(source.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in
        [format!("\u{feff}{source}").into_bytes(), source.replace('\n', "\r\n").into(), utf16]
    {
        let mut fixture = ScriptFixture::new();
        let script = fixture.write("Mes Scripts/脚本.LUA", bytes).unwrap();
        fixture.spawn_with_scripts("E", vec![Script::new(script)]);
        fixture.run_ticks(0);
        assert_eq!(fixture.take_log(), ["é"]);
    }
    check_script(SCRIPT_TEMPLATE.as_bytes()).unwrap();
    let conflict = check_script(b"local a = 1\n<<<<<<< HEAD\n").unwrap_err();
    assert_eq!(conflict.to_string(), "line 2: a git conflict marker; finish the merge first");
}

#[test]
fn reference_page_and_annotations_match_api() {
    let page = generate_lua_reference(&Game::new());
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/lua-reference.md");
    if std::env::var_os("CAFFEINE_REWRITE").is_some() {
        std::fs::write(file, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == page,
        "run this test with CAFFEINE_REWRITE=1"
    );

    let annotations = generate_lua_annotations(&Game::new());
    check_script(annotations.as_bytes()).unwrap();
    assert!(
        annotations.contains("---@field flipX boolean")
            && annotations.contains("---@field on_tick? fun(")
    );
    let names = annotations
        .lines()
        .filter_map(|line| Some(line.strip_prefix("function ")?.split_once('(')?.0));
    let reachable = |name: &str| {
        name.replace("Actor:", "actor.").replace("Level:", "level.").replace("Vector:", "vec2().")
    };
    let checks: String =
        names.map(|name| format!("assert({}, '{name}')\n", reachable(name))).collect();
    assert!(checks.lines().count() > 80);
    assert_eq!(run_spawn_script(&checks), [""; 0]);
}
