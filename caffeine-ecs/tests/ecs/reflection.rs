//! Tests of the derive macros, field validation and the preservation of unknown data.

use caffeine_ecs::{Component, EntityId, Field, Kind, PathSegment, Record, Registry, Value, World};
use caffeine_math::{Color, Vec2};

#[derive(Field, Clone, Copy, Debug, Default, PartialEq)]
enum Team {
    #[default]
    Red,
    DeepBlue,
}

#[derive(Field, Clone, Debug, Default, PartialEq)]
struct Item {
    #[field(min = 1)]
    count: u32,
}

/// A fighter.
///
/// This paragraph is not part of the tooltip.
#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(name = "Unit")]
struct Soldier {
    /// Hit points.
    #[field(min = 0, max = 100)]
    hit_points: f32,
    #[field(min = 15, max = 240, clamp)]
    rate: u32,
    team: Team,
    target: Option<EntityId>,
    tint: Color,
    items: Vec<Item>,
    #[field(skip)]
    scratch: std::time::Duration,
}

fn build_map<const N: usize>(entries: [(&'static str, Value); N]) -> Value {
    Value::Map(entries.map(|(key, value)| (key.into(), value)).into())
}

fn get_set_error(field: &'static str, value: Value) -> String {
    Soldier::default().set_from_map(&build_map([(field, value)])).unwrap_err().to_string()
}

#[test]
fn the_derive_describes_a_struct() {
    assert_eq!((Soldier::NAME, Soldier::DOC), ("Unit", "A fighter."));
    let names: Vec<_> = Soldier::FIELDS.iter().map(|field| field.name).collect();
    assert_eq!(names, ["hitPoints", "rate", "team", "target", "tint", "items"]);
    assert_eq!(Soldier::FIELDS[0].doc, "Hit points.");
    assert!(matches!(Soldier::FIELDS[2].kind, Kind::Enum(["red", "deepBlue"])));
    assert_eq!((Soldier::FIELDS[4].default)(), [1.0; 4].into());
}

#[test]
fn setters_accept_untyped_values_from_text_files() {
    let soldier = Soldier::from_value(&build_map([
        ("hitPoints", Value::Int(5)),
        ("rate", Value::Double(1000.0)),
        ("team", Value::Text("DeepBlue".into())),
        ("target", Value::Text("00000000000000FF".into())),
        ("tint", Value::List(vec![Value::Int(1), Value::Int(0), Value::Double(0.5)])),
    ]));
    let expected = Soldier {
        hit_points: 5.0,
        rate: 240,
        team: Team::DeepBlue,
        target: Some(EntityId::from_bits(255)),
        tint: Color::new(1.0, 0.0, 0.5, 1.0),
        ..Soldier::default()
    };
    assert_eq!(soldier, Ok(expected));
}

#[test]
fn errors_name_the_field_and_the_cause() {
    assert_eq!(
        get_set_error("hitPoints", Value::Int(101)),
        "hitPoints: expected 0 to 100, found 101"
    );
    assert_eq!(
        get_set_error("hitPoints", Value::Float(f32::NAN)),
        "hitPoints: expected a finite number, found NaN"
    );
    assert_eq!(
        get_set_error("items", Value::List(vec![build_map([("count", Value::Int(0))])])),
        "items.0.count: expected at least 1, found 0"
    );
    assert!(get_set_error("team", Value::Int(1)).contains(r#""red" or "deepBlue""#));
    assert!(get_set_error("tint", [255.0, 0.0, 0.0, 255.0].into()).contains("from 0 to 1"));
    for length in [3, 4] {
        let mut channels = vec![Value::Int(1); length];
        channels[1] = Value::None;
        let message = get_set_error("tint", Value::List(channels));
        assert_eq!(message, "tint.1: expected a finite number, found null");
    }
    let gravity = Vec2::from_value(&Value::List(vec![Value::None, Value::Int(-980)]));
    assert_eq!(gravity.unwrap_err().to_string(), "0: expected a finite number, found null");
}

#[test]
fn unknown_components_and_fields_survive_edits_at_any_depth() {
    let mut registry = Registry::new();
    let mut world = World::new();
    registry.register::<Soldier>();
    let id = world.spawn(());
    let mut entity = world.entity_mut(id).unwrap();
    let item =
        |count| build_map([("count", Value::Int(count)), ("rarity", Value::Text("gold".into()))]);
    let original = build_map([("mood", Value::Int(3)), ("items", Value::List(vec![item(1)]))]);
    registry.write(&mut entity, "Unit", &original).unwrap();
    registry.write(&mut entity, "Armour", &build_map([("plates", Value::Int(2))])).unwrap();

    entity.get_mut::<Soldier>().unwrap().rate = 20;
    let path =
        [PathSegment::Key("items".into()), PathSegment::Index(0), PathSegment::Key("count".into())];
    assert_eq!(registry.write_field(&mut entity, "Unit", &path, Value::Int(9)), Ok(Value::Int(1)));

    let all = Value::Map(registry.read_all(entity.as_ref()));
    let names: Vec<_> = all.entries().iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["Transform", "Armour", "Unit"]);
    let unit = all.get("Unit").unwrap();
    assert_eq!((unit.get("mood"), unit.get("rate")), (Some(&Value::Int(3)), Some(&Value::Int(20))));
    assert_eq!(unit.get("items"), Some(&Value::List(vec![item(9)])));

    registry.remove(&mut entity, "Unit");
    registry.remove(&mut entity, "Armour");
    assert_eq!(registry.iter_unknown_components(entity.as_ref()).count(), 0);
}
