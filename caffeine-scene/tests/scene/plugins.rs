//! Tests for plugins, named systems and a game's own Lua bindings.

use caffeine_ecs::{Component, EntityId, Value, World};
use caffeine_scene::{
    Actor, FiniteNumber, Game, Level, Phase, Plugin, Simulation, System, builtin_registry,
    check_script, create_lua_error, generate_lua_reference, read_script_properties,
};

use crate::script_fixture::ScriptFixture;

#[derive(Component, Clone, Default)]
struct Health {
    current: f32,
}

fn notify_healed(level: &mut Level) {
    let query = level.world.query::<(EntityId, &Health)>();
    for id in query.map(|(id, _)| id).collect::<Vec<_>>() {
        level.call_scripts(id, "on_healed", vec![Value::Int(3)]);
    }
}

struct HealthPlugin;

impl Plugin for HealthPlugin {
    fn build(&self, game: &mut Game) {
        game.register::<Health>().add_system(Phase::Update, || notify_healed);
        game.add_lua_bindings(|api| {
            api.add_section("Health", "Hit points.");
            api.describe_callback(
                "on_healed(actor: Actor, level: Level, amount: number)",
                "Runs after healing.",
            );
            api.bind_function(
                "actor:restore_health(amount: number): number",
                "Adds hit points.",
                |level, (Actor(id), FiniteNumber(amount))| {
                    let health = level.world.get_mut::<Health>(id);
                    let health = health.ok_or_else(|| create_lua_error("no Health"))?;
                    health.current += amount;
                    Ok(health.current)
                },
            );
            api.bind_function("level:count_living(): integer", "Counts them.", |level, ()| {
                Ok(level.world.query::<&Health>().count())
            });
            api.bind_function("rules.get_maximum(): integer", "The limit.", |_, ()| Ok(100));
            api.bind_function("double(value: integer): integer", "Doubles.", |_, value: i32| {
                Ok(2 * value)
            });
        });
    }
}

fn create_fixture() -> ScriptFixture {
    let mut fixture = ScriptFixture::new();
    fixture.game.add_plugin(HealthPlugin).add_plugin(HealthPlugin);
    fixture
}

#[test]
fn plugin_added_twice_provides_its_component_system_and_bindings_once() {
    let mut fixture = create_fixture();
    fixture.spawn_scripted(
        "hero",
        "return {
           on_spawn = function(actor) actor:add_component('Health') end,
           on_healed = function(actor, level, amount)
             print(actor:restore_health(amount) == 3, level:count_living(), double(rules.get_maximum()))
           end }",
    );
    fixture.run_ticks(1);
    assert_eq!(fixture.take_log(), ["true\t1\t200"]);
}

#[test]
fn game_bindings_reach_the_console_hints_and_sandbox() {
    let mut fixture = create_fixture();
    let hero = fixture.spawn_scripted("hero", "return { on_heald = function() end }");
    let mut simulation = fixture.start();
    let log = fixture.take_log().join("\n");
    assert!(log.contains("on_healed"), "{log}");
    for (line, expected) in [
        ("double(21)", "42"),
        ("double('x')", "argument 1 of double: expected an integer"),
        ("actor:restore_health(1)", "no Health"),
        ("actor:restore_helth(1)", "did you mean restore_health?"),
        ("rules.get_maximum = nil", "the engine's tables cannot be changed"),
        ("rules:get_maximum()", "call rules.get_maximum with a dot"),
    ] {
        simulation.scripts().evaluate(line, Some(hero));
        let log = fixture.take_log().join("\n");
        assert!(log.contains(expected), "{line}: {log}");
    }
}

#[test]
fn game_bindings_reach_the_reference_annotations_and_property_reader() {
    let mut fixture = create_fixture();
    let reference = generate_lua_reference(&fixture.game);
    assert!(
        reference.contains("## Health") && reference.contains("`rules.get_maximum(): integer`")
    );

    fixture.project.write_lua_annotations(&fixture.game).unwrap();
    let path = fixture.project.root().join(".caffeine/lua/caffeine.lua");
    let annotations = std::fs::read_to_string(path).unwrap();
    check_script(annotations.as_bytes()).unwrap();
    for expected in ["function Actor:restore_health(amount)", "rules = {}", "on_healed? fun("] {
        assert!(annotations.contains(expected), "{expected}");
    }

    let script = fixture.write("a.lua", "return { properties = { limit = double(4) } }").unwrap();
    let properties = read_script_properties(&fixture.game, &fixture.launch().assets, script);
    assert_eq!(properties.unwrap()[0].default.as_f64(), Some(8.0));
}

#[test]
fn malformed_or_clashing_binding_is_an_error() {
    let mut fixture = ScriptFixture::new();
    for (signature, expected) in [
        ("", "expected `name(parameter: type"),
        ("roll", "expected `name(parameter: type"),
        ("roll(sides: integer", "expected `name(parameter: type"),
        ("roll() integer", "expected `name(parameter: type"),
        ("roll(sides)", "expected `name: type`, found \"sides\""),
        ("a.b.c()", "\"b.c\" is not a Lua identifier"),
        ("end()", "\"end\" is not a Lua identifier"),
        ("quest:start()", "others a dot"),
        ("actor.jump()", "take a colon"),
        ("actor:destroy()", "\"actor:destroy\" is already in use"),
        ("actor:name()", "already in use"),
        ("actor:SpriteRenderer()", "already in use"),
        ("input()", "already in use"),
        ("wait.more()", "\"wait\" is already a function"),
        ("print()", "\"print\" is reserved"),
        ("math.cube()", "\"math\" is reserved"),
    ] {
        fixture.game = Game::new();
        fixture.game.add_lua_bindings(move |api| api.bind_function(signature, "", |_, ()| Ok(())));
        let error = Simulation::new(fixture.launch(), World::new()).err().unwrap().to_string();
        assert!(error.contains(&format!("{signature:?}")) && error.contains(expected), "{error}");
        assert!(fixture.project.write_lua_annotations(&fixture.game).is_err());
    }
}

#[test]
fn binding_cannot_replace_a_global_of_the_sandbox() {
    let mut fixture = ScriptFixture::new();
    for name in ["xpcall", "rawlen", "utf8", "coroutine", "require", "vec2", "property", "game"] {
        let signature: &'static str = format!("{name}()").leak();
        fixture.game = Game::new();
        fixture.game.add_lua_bindings(move |api| api.bind_function(signature, "", |_, ()| Ok(())));
        assert!(fixture.game.validate_lua_api().is_err(), "{name}");
    }
}

#[test]
fn system_is_named_after_its_function_or_type() {
    struct Spawner<T>(T);
    impl<T> System for Spawner<T> {
        fn tick(&mut self, _: &mut Level) {}
    }
    let mut game = Game::new();
    game.add_system(Phase::Update, || notify_healed)
        .add_system(Phase::Update, || Spawner(Health::default()))
        .add_system(Phase::Update, || |_: &mut Level| {})
        .add_named_system("Weather", Phase::Update, || notify_healed);
    let systems = game.list_systems().filter(|(phase, _)| *phase == Phase::Update);
    assert_eq!(
        systems.map(|(_, name)| name).collect::<Vec<_>>(),
        ["notify_healed", "Spawner", "system_is_named_after_its_function_or_type", "Weather"]
    );
}

#[test]
fn builtin_settings_keep_their_order_in_saved_scenes() {
    let registry = builtin_registry();
    let names: Vec<_> =
        registry.get_allowed_types(EntityId::SCENE).iter().map(|info| info.name).collect();
    let physics = caffeine_scene::physics::PhysicsSettings::NAME;
    assert_eq!(names, [physics, "projectSettings", "environment", "editorCamera"]);
}
