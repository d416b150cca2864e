//! Tests for script properties and for the state that hot reload preserves.

use caffeine_ecs::{Kind, Value};
use caffeine_scene::{Script, Scripts, read_script_properties};

use crate::script_fixture::ScriptFixture;

const GUN: &str = "local gun = { properties = {
      speed = 120, loud = true, label = 'a', tint = color(1, 0, 0), offset = vec2(1, 2),
      target = property.entity(), bullet = property.asset('Script'), ignored = {} } }
    function gun.on_tick()
      local it = gun.properties
      print(it.speed, it.loud, it.tint.g, it.offset.y, it.target and it.target.name, it.bullet)
    end
    return gun";

#[test]
fn properties_are_described_saved_per_entity_and_edited_live() {
    let mut fixture = ScriptFixture::new();
    let script = fixture.write("gun.lua", GUN).unwrap();
    let declared = read_script_properties(&fixture.game, &fixture.launch().assets, script).unwrap();
    let names: Vec<_> = declared.iter().map(|property| &property.name[..]).collect();
    assert_eq!(names, ["bullet", "label", "loud", "offset", "speed", "target", "tint"]);
    assert_eq!(
        (declared[0].asset_type, &declared[4].default),
        (Some("Script"), &Value::Double(120.0))
    );
    assert!(matches!((declared[3].kind, declared[6].kind), (Kind::Vec2, Kind::Color)));

    let plain = fixture.spawn_with_scripts("Plain", vec![Script::new(script)]);
    let properties = [
        ("speed", Value::Double(3.0)),
        ("loud", Value::Text("no".into())),
        ("offset", [5.0, 6.0].into()),
        ("target", Value::Entity(plain)),
        ("bullet", Value::Asset(script)),
    ];
    let properties = properties.map(|(name, value)| (name.to_owned(), value)).into();
    let entity =
        fixture.spawn_with_scripts("Set", vec![Script { properties, ..Script::new(script) }]);
    fixture.world = crate::load(&crate::save(&fixture.world));
    let mut game = fixture.run_ticks(1);
    let lines = fixture.take_log();
    assert!(lines[0].starts_with(
        "warning: gun.lua: the property loud is not saved as a boolean, on entity \"Set\""
    ));
    assert_eq!(lines[1..], ["120\ttrue\t0\t2.0\tnil\tnil", "3\ttrue\t0\t6.0\tPlain\tgun.lua"]);

    let mut level = game.level_mut();
    let saved = &mut level.world.get_mut::<Scripts>(entity).unwrap().scripts[0].properties;
    *saved = [("speed".to_owned(), Value::Double(0.5))].into();
    drop(level);
    game.tick(&[]);
    assert_eq!(fixture.take_log()[1], "0.5\ttrue\t0\t2.0\tnil\tnil");
}

#[test]
fn reload_keeps_properties_and_state_across_syntax_error_and_rename() {
    let version = |tag: &str, size| {
        format!(
            "local state = {{ count = 0, since = '{tag}' }}
             local script = {{ state = state, properties = {{ speed = 1, size = {size} }} }}
             function script.on_spawn() print('spawn') script.properties.speed = 7 end
             function script.on_tick()
               state.count = state.count + 1
               print('{tag}', state.count, state.since, script.properties.speed, script.properties.size)
             end
             return script"
        )
    };
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted("s", &version("one", 1));
    let mut game = fixture.run_ticks(1);
    let mut edit = |fixture: &mut ScriptFixture, path, source: &str| {
        fixture.write(path, source);
        game.set_assets(fixture.launch().assets);
        game.tick(&[]);
        fixture.take_log()
    };
    assert_eq!(edit(&mut fixture, "s.lua", &version("two!", 2))[2], "two!\t2\tone\t7\t2");
    let lines = edit(&mut fixture, "s.lua", "\nreturn {");
    assert!(lines[0].starts_with("error: s.lua:2: unexpected symbol"), "{lines:?}");
    assert_eq!(lines[1..], ["two!\t3\tone\t7\t2"]);
    assert_eq!(edit(&mut fixture, "s.lua", "error('at the top')")[1..], ["two!\t4\tone\t7\t2"]);

    let root = fixture.project.root().to_owned();
    std::fs::rename(root.join("s.lua"), root.join("t.lua")).unwrap();
    edit(&mut fixture, "unrelated.txt", "");
    assert_eq!(edit(&mut fixture, "t.lua", &version("three", 2)), ["three\t6\tone\t7\t2"]);
}

#[test]
fn script_modified_table_property_survives_component_change() {
    let mut fixture = ScriptFixture::new();
    fixture.write(
        "bag.lua",
        "local bag = { properties = { items = {} } }
         function bag.on_spawn(actor)
           table.insert(bag.properties.items, 'key')
           actor:set_script_enabled('bag.lua', false) wait()
           print(#bag.properties.items)
         end
         return bag",
    );
    fixture
        .spawn_scripted("maker", "level:spawn_script('bag.lua', { items = { 'map' } }) return {}");
    fixture.run_ticks(1);
    assert_eq!(fixture.take_log(), ["2"]);
}
