//! Tests for applying and undoing `Edit`s.

use caffeine_ecs::{EntityId, Transform, Value};
use caffeine_math::Vec3;
use caffeine_render::{Camera2DComponent, Tile, TileGrid, TileMap};
use caffeine_scene::{Edit, EditError, EntityRecord, LayerEdit, SceneSerializer, builtin_registry};

use crate::{id, load, make_scene_json, save};

#[test]
fn undoing_despawn_restores_id_order_children_and_references() {
    let mut world = load(&make_scene_json(
        r#"{"id": #1, "components": {"Camera2D": {"follow": #2}}}, {"id": #2, "name": "Hero", "components": {"Odd": {"a": 1}}},
           {"id": #3, "parent": #2}, {"id": #4}"#,
    ));
    let registry = builtin_registry();
    let before = save(&world);
    let undo = Edit::Despawn { entity: id(2) }.apply(&mut world, &registry).unwrap();
    assert_eq!(
        (world.len(), world.get::<Camera2DComponent>(id(1)).unwrap().follow),
        (2, Some(id(2)))
    );
    undo.apply(&mut world, &registry).unwrap();
    assert_eq!(save(&world), before);
}

#[test]
fn duplicate_remaps_internal_references_and_keeps_external_ones() {
    let mut world = load(&make_scene_json(
        r#"{"id": #1, "name": "Door", "components": {"Camera2D": {"follow": #2}, "Lock": {"hinge": #2, "opener": #3}}},
           {"id": #2, "name": "Hinge", "parent": #1}, {"id": #3, "name": "Player"}"#,
    ));
    let registry = builtin_registry();
    let (doors, edits) = Edit::duplicate_all(&mut world, &registry, &[id(1)]);
    Edit::apply_all(&edits, &mut world, &registry).unwrap();
    assert_eq!(
        world.entities().map(|entity| entity.name()).collect::<Vec<_>>(),
        ["Door", "Hinge", "Door", "Hinge", "Player"]
    );
    let door = world.entity(doors[0]).unwrap();
    let hinge = door.children().next().unwrap().id();
    let lock = registry.read(door, "Lock").unwrap();
    assert_eq!(door.get::<Camera2DComponent>().unwrap().follow, Some(hinge));
    assert_eq!(
        [lock.get("hinge"), lock.get("opener")].map(Option::unwrap),
        [hinge, id(3)].map(|id| Value::Text(id.to_string())).each_ref()
    );
}

#[test]
fn paste_keeps_world_transforms_and_remaps_references() {
    let mut world = load(&make_scene_json(
        r#"{"id": #1, "components": {"Transform": {"position": [10, 0, 0]}}},
           {"id": #2, "parent": #1, "components": {"Camera2D": {"follow": #3}}},
           {"id": #3, "components": {"Transform": {"position": [4, 0, 0]}, "Camera2D": {"follow": #1}}}"#,
    ));
    let registry = builtin_registry();
    let serializer = SceneSerializer::new(&registry);
    let text = serializer.copy_entities(&world, &[id(2), id(3)]).unwrap();
    let (roots, edits) = Edit::paste(&mut world, &serializer, &text, Some(id(3))).unwrap();
    Edit::apply_all(&edits, &mut world, &registry).unwrap();
    let pasted =
        world.entity(id(3)).unwrap().children().map(|copy| {
            (copy.transform().position.x, copy.get::<Camera2DComponent>().unwrap().follow)
        });
    assert!(pasted.eq([(6.0, Some(roots[1])), (0.0, Some(id(1)))]));
    assert!(Edit::paste(&mut world, &serializer, "not a scene", None).is_err());
}

#[test]
fn unparenting_from_negative_scale_keeps_world_transform() {
    let mut world = load(&make_scene_json(
        r#"{"id": #1, "components": {"Transform": {"position": [100, 0, 0], "scale": [-1, 1, 1]}}},
           {"id": #2, "parent": #1, "components": {"Transform": {"position": [10, 0, 0]}}}"#,
    ));
    Edit::apply_all(
        &Edit::reparent(world.entity(id(2)).unwrap(), None, None),
        &mut world,
        &builtin_registry(),
    )
    .unwrap();
    let expected =
        Transform { scale: Vec3::new(-1.0, 1.0, 1.0), ..Transform::from_xyz(90.0, 0.0, 0.0) };
    assert_eq!(world.get(id(2)), Some(&expected));
}

#[test]
fn reparenting_under_zero_scale_keeps_position() {
    for scale in ["[1, 1, 0]", "[0, 0, 0]"] {
        let mut world = load(&make_scene_json(
            &r#"{"id": #1, "components": {"Transform": {"position": [100, 0, 0], "scale": SCALE}}},
                {"id": #2, "components": {"Transform": {"position": [10, 0, 0]}}}"#
                .replace("SCALE", scale),
        ));
        let edits = Edit::reparent(world.entity(id(2)).unwrap(), world.entity(id(1)), None);
        Edit::apply_all(&edits, &mut world, &builtin_registry()).unwrap();
        assert_eq!(world.get(id(2)), Some(&Transform::from_xyz(-90.0, 0.0, 0.0)), "{scale}");
    }
}

#[test]
fn failed_edit_rolls_back_earlier_edits() {
    let mut world = load(&make_scene_json(r#"{"id": #1}, {"id": #2, "parent": #1}"#));
    let registry = builtin_registry();
    let before = save(&world);
    let child_record = |number, parent| EntityRecord {
        parent: Some(id(parent)),
        ..EntityRecord::new(id(number), "")
    };
    let invalid_edits = [
        Edit::Move { entity: id(1), parent: Some(id(2)), before: None },
        Edit::set_field(id(1), "Transform", "scale", [f32::INFINITY; 3].into()),
        Edit::set_field(id(1), "SpriteRenderer", "layer", Value::Int(1)),
        Edit::Spawn { entities: vec![child_record(5, 1), child_record(2, 5)], before: None },
        Edit::Spawn { entities: vec![child_record(5, 1), child_record(6, 1)], before: None },
        Edit::Despawn { entity: EntityId::SCENE },
    ];
    for edit in invalid_edits {
        let result: Result<_, EditError> = Edit::apply_all(
            &[Edit::Rename { entity: id(1), name: "New".into() }, edit],
            &mut world,
            &registry,
        );
        assert!(result.is_err());
        assert_eq!(save(&world), before);
    }
}

#[test]
fn layer_edits_round_trip_through_json_undo_exactly_and_fail_atomically() {
    let registry = builtin_registry();
    let mut world =
        load(&make_scene_json(r#"{"id": #1, "components": {"TileMap": {}}}, {"id": #2}"#));
    let layer_edit = |layer, edit| Edit::TileLayer { entity: id(1), layer, edit };
    let cells = [
        ([i32::MAX, 0], Tile::new(3, 1)),
        ([i32::MIN, 0], Tile::new(3, 1)),
        ([0, 0], Tile::new(0, 2)),
        ([0, 0], Tile::new(0, 5)),
    ];
    let edits = [
        Edit::paint(id(1), 0, &TileGrid::default(), cells).unwrap(),
        layer_edit(1, LayerEdit::Insert(Value::Map(Vec::new()))),
        layer_edit(0, LayerEdit::Swap(1)),
        layer_edit(1, LayerEdit::Set("name".into(), Value::Text("Ground".into()))),
        layer_edit(0, LayerEdit::Remove),
    ];
    let edits: Vec<Edit> = serde_json::from_str(&serde_json::to_string(&edits).unwrap()).unwrap();
    let before = save(&world);
    let undo = Edit::apply_all(&edits, &mut world, &registry).unwrap();
    let [ground] = &world.get::<TileMap>(id(1)).unwrap().layers[..] else { panic!("one layer") };
    assert_eq!(
        (ground.name.as_str(), ground.cells.len(), ground.cells.get([0, 0])),
        ("Ground", 3, Tile::new(0, 5))
    );
    Edit::apply_all(&undo, &mut world, &registry).unwrap();

    for invalid_edit in [
        layer_edit(1, LayerEdit::Remove),
        layer_edit(0, LayerEdit::Swap(usize::MAX)),
        layer_edit(0, LayerEdit::Set("visible".into(), Value::Int(3))),
        Edit::TileLayer { entity: id(2), layer: 0, edit: LayerEdit::Remove },
    ] {
        assert!(Edit::apply_all(&[edits[0].clone(), invalid_edit], &mut world, &registry).is_err());
    }
    assert_eq!(save(&world), before);
}

#[test]
fn edits_between_worlds_transform_old_into_new() {
    let mut old = load(&make_scene_json(
        r#"{"id": #1, "name": "A", "components": {"Light": {}}}, {"id": #2, "parent": #1, "components": {"Camera2D": {}}},
           {"id": #3}, {"id": #4, "parent": #3}, {"id": #5, "parent": #3}"#,
    ));
    let new = load(&make_scene_json(
        r#"{"id": #2, "components": {"Camera2D": {"zoom": 3}}}, {"id": #1, "name": "B", "parent": #2, "components": {"Text": {}}},
           {"id": #6}, {"id": #5, "parent": #6}"#,
    ));
    let registry = builtin_registry();
    Edit::apply_all(&Edit::diff_worlds(&old, &new, &registry), &mut old, &registry).unwrap();
    assert_eq!(save(&old), save(&new));
    assert_eq!(Edit::diff_worlds(&old, &new, &registry), []);
}
