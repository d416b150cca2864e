//! Tests for overrides of single list items, script properties and tile cells.

use caffeine_ecs::{AssetId, EntityId, Value, World};
use caffeine_render::{CellRect, Tile, TileMap, TileSet};
use caffeine_scene::{Edit, EntityRecord, Script, Scripts};

use crate::{
    id, make_scene_json,
    merging::{make_map_json, make_scripts_json},
    prefabs::{PrefabFixture, make_instance_json},
};

const SPEED: &str = "scripts/00000000000000000000000000000001/properties/speed";

/// Creates the prefab `Part` from `text`, and a scene whose entity 1 is an instance with `overrides`.
fn create_instance(text: String, overrides: &str) -> (PrefabFixture, World) {
    let mut fixture = PrefabFixture::new();
    let prefab = fixture.write("Part", text);
    let keys = format!(r#", "overrides": {{{overrides}}}"#);
    let world = fixture.load_world(make_scene_json(&make_instance_json(1, prefab, &keys)));
    (fixture, world)
}

fn edit_instance<T: caffeine_ecs::Component>(
    fixture: &PrefabFixture,
    world: &mut World,
    edit: impl FnOnce(&mut T),
) {
    let mut component = world.get::<T>(id(1)).unwrap().clone();
    edit(&mut component);
    fixture.apply_edits(world, &[Edit::insert(id(1), &component)]);
}

/// Replaces the prefab, and asserts that `format` gives `expected` for the open and the saved scene.
#[track_caller]
fn assert_after_prefab_change(
    fixture: &mut PrefabFixture,
    world: &mut World,
    text: String,
    format: fn(&World) -> String,
    expected: &str,
) {
    let saved = fixture.save_world(world);
    fixture.write("Part", text);
    assert_eq!(fixture.update_instances(world), 0);
    assert_eq!([format(world), format(&fixture.load_world(saved))], [expected; 2]);
}

fn format_scripts(world: &World) -> String {
    let format_script = |script: &Script| {
        let properties = script.properties.iter().map(|(name, value)| format!(" {name}={value}"));
        format!("{}{}", script.script.unwrap().to_bits(), properties.collect::<String>())
    };
    world
        .get::<Scripts>(id(1))
        .unwrap()
        .scripts
        .iter()
        .map(format_script)
        .collect::<Vec<_>>()
        .join(", ")
}

fn format_map(world: &World) -> String {
    let map = world.get::<TileMap>(id(1)).unwrap();
    let layers = map.layers.iter().map(|layer| {
        let tiles = layer
            .cells
            .tiles()
            .map(|(_, tile)| format!(" {}{}", map.tile_sets[tile.set()].name, tile.index()));
        format!("{}{}", layer.name, tiles.collect::<String>())
    });
    layers.collect::<Vec<_>>().join(", ")
}

fn set_property(scripts: &mut Scripts, name: &str, number: i128) {
    scripts.scripts[0].properties.insert(name.into(), Value::Int(number));
}

#[test]
fn script_property_override_leaves_the_rest_to_the_prefab() {
    let (mut fixture, mut world) =
        create_instance(make_scripts_json(&[(1, r#""jump": 1, "speed": 1"#), (2, "")]), "");
    edit_instance(&fixture, &mut world, |scripts: &mut Scripts| {
        set_property(scripts, "speed", 9);
        scripts.scripts[1] = Script::new(AssetId::from_bits(5));
    });
    assert!(fixture.save_world(&world).contains(&format!(r#""root/Scripts/{SPEED}": 9"#)));
    let changed = make_scripts_json(&[(3, ""), (1, r#""jump": 2, "speed": 2"#), (2, "")]);
    assert_after_prefab_change(
        &mut fixture,
        &mut world,
        changed,
        format_scripts,
        "3, 1 jump=2 speed=9, 5",
    );
}

#[test]
fn one_property_is_reverted_or_applied() {
    let (mut fixture, mut world) =
        create_instance(make_scripts_json(&[(1, r#""jump": 1, "speed": 1"#)]), "");
    let set_both = |scripts: &mut Scripts| {
        set_property(scripts, "speed", 9);
        set_property(scripts, "jump", 8);
    };
    let revert = |fixture: &PrefabFixture, world: &mut World, path: &str| {
        let edits =
            Edit::revert_overrides(world, &fixture.registry, id(1), Some(("Scripts", path)))
                .unwrap();
        fixture.apply_edits(world, &edits);
        format_scripts(world)
    };
    edit_instance(&fixture, &mut world, set_both);
    assert_eq!(revert(&fixture, &mut world, SPEED), "1 jump=8 speed=1");
    edit_instance(&fixture, &mut world, set_both);
    fixture.apply_overrides("Part", &mut world, id(1), Some(("Scripts", SPEED)));
    assert_eq!(format_scripts(&world), "1 jump=8 speed=9");
    assert_eq!(revert(&fixture, &mut world, "scripts"), "1 jump=1 speed=9");
}

#[test]
fn whole_list_override_stays_whole_until_it_is_reverted() {
    let whole = r#""root/Scripts/scripts": [{"script": "00000000000000000000000000000001", "properties": {"speed": 9}}]"#;
    let (mut fixture, mut world) =
        create_instance(make_scripts_json(&[(1, r#""speed": 1"#)]), whole);
    edit_instance(&fixture, &mut world, |scripts| set_property(scripts, "speed", 1));
    let changed = make_scripts_json(&[(1, r#""speed": 2"#), (2, "")]);
    assert_after_prefab_change(&mut fixture, &mut world, changed, format_scripts, "1 speed=1");
    let edits =
        Edit::revert_overrides(&world, &fixture.registry, id(1), Some(("Scripts", "scripts")));
    fixture.apply_edits(&mut world, &edits.unwrap());
    assert_after_prefab_change(
        &mut fixture,
        &mut world,
        make_scripts_json(&[(3, "")]),
        format_scripts,
        "3",
    );
}

#[test]
fn painted_cell_survives_changes_to_the_prefab_s_cells_layers_and_tile_sets() {
    let (mut fixture, mut world) =
        create_instance(make_map_json("ab", &[("Ground", r#""0": "@0 1 1 1""#)]), "");
    edit_instance(&fixture, &mut world, |map: &mut TileMap| {
        map.tile_sets.push(TileSet { name: "own".into(), ..TileSet::default() });
        map.set(0, [1, 0], Tile::new(1, 7)).unwrap();
        map.set(0, [2, 0], Tile::new(2, 8)).unwrap();
    });
    for (sets, layers, expected) in [
        ("abc", &[("Ground", r#""0": "@0 2:3 2 2 4""#)][..], "Ground c3 b7 own8 a4"),
        ("bc", &[("Sky", ""), ("Ground", r#""0": "@0 1:3""#)], "Sky, Ground c3 b7 own8"),
        ("dc", &[("Sky", ""), ("Floor", r#""0": "@0 1:3""#)], "Sky, Floor c3 d7 own8"),
    ] {
        assert_after_prefab_change(
            &mut fixture,
            &mut world,
            make_map_json(sets, layers),
            format_map,
            expected,
        );
    }
}

#[test]
fn very_many_painted_cells_are_saved_as_rows() {
    let (fixture, mut world) = create_instance(make_map_json("a", &[("Ground", "")]), "");
    let area = CellRect::from_corners([0, 0], [256, 256]);
    edit_instance(&fixture, &mut world, |map: &mut TileMap| {
        map.fill(0, area, Tile::new(0, 1)).unwrap()
    });
    let saved = fixture.save_world(&world);
    assert!(saved.contains("@0 1*257") && saved.len() < 20_000);
    assert_eq!(fixture.load_world(saved).get::<TileMap>(id(1)), world.get(id(1)));
}

#[test]
fn invalid_override_is_kept_and_does_not_block_the_others() {
    let overrides = r#""root/TileMap/layers/Gone/visible": false, "root/TileMap/layers/Ground/cells/0,0": "a:5",
        "root/TileMap/layers/Ground/layer": "high""#;
    let (fixture, world) = create_instance(make_map_json("a", &[("Ground", "")]), overrides);
    let saved = fixture.save_world(&world);
    assert_eq!(format_map(&world), "Ground a5");
    assert!(saved.contains("Gone/visible") && saved.contains("high"), "{saved}");
}

#[test]
fn new_prefab_keeps_a_script_whose_property_references_the_scene() {
    let mut fixture = PrefabFixture::new();
    let mut world = fixture.load_world(make_scripts_json(&[(1, r#""speed": 1"#)]));
    let target: EntityId = id(2);
    fixture.apply_edits(
        &mut world,
        &[Edit::Spawn { entities: vec![EntityRecord::new(target, "")], before: None }],
    );
    edit_instance(&fixture, &mut world, |scripts: &mut Scripts| {
        scripts.scripts[0].properties.insert("target".into(), Value::Entity(target));
    });
    let before = format_scripts(&world);
    let pending = fixture.serializer().serialize_prefab(&world, id(1)).unwrap();
    let text = String::from_utf8(pending.text.clone()).unwrap();
    assert!(text.contains("speed") && !text.contains("target"), "{text}");
    let prefab = fixture.write("Part", text);
    let edit = pending.into_edit(&world, &fixture.serializer(), prefab).unwrap();
    fixture.apply_edits(&mut world, &[edit]);
    assert_eq!(format_scripts(&world), before);
}
