//! Tests for merge conflicts: how they are stored, and what choosing each side gives.

use std::fs;

use caffeine_ecs::World;
use caffeine_scene::{
    ConflictChoice, Edit, MergeConflict, Project, SceneFormat, SceneSerializer, builtin_registry,
};

use crate::{
    load, make_scene_json,
    merging::{
        format_outline, make_entity_json, make_map_json, make_scripts_json, merge_texts,
        merge_versions, parse_outline,
    },
    save,
};

/// Resolves every conflict of `world`, and returns the edits that undo it.
pub(crate) fn resolve_all(world: &mut World, choice: ConflictChoice) -> Vec<Edit> {
    let registry = builtin_registry();
    let conflict_count = MergeConflict::from_world(world, &registry).len();
    let edits = Edit::resolve_conflicts(world, &registry, 0..conflict_count, choice).unwrap();
    Edit::apply_all(&edits, world, &registry).unwrap()
}

/// Asserts that `versions` have one conflict, which contains `message` and survives both formats,
/// and that choosing a side gives that side's version and can be undone.
#[track_caller]
fn assert_conflict(versions: [String; 3], message: &str) {
    let registry = builtin_registry();
    let serializer = SceneSerializer::new(&registry);
    let (merged, conflicts) = merge_texts(versions.clone());
    assert!(conflicts.len() == 1 && conflicts[0].contains(message), "{conflicts:?}");
    for (choice, expected) in
        [ConflictChoice::Ours, ConflictChoice::Theirs].into_iter().zip(&versions[1..])
    {
        let binary = serializer.to_bytes(&load(&merged), SceneFormat::Caf).unwrap();
        let mut scene = serializer.from_bytes(&binary).unwrap();
        assert_eq!(scene.warnings, []);
        let undo = resolve_all(&mut scene.world, choice);
        assert_eq!(save(&scene.world), save(&load(expected)), "{choice:?}");
        Edit::apply_all(&undo, &mut scene.world, &registry).unwrap();
        assert_eq!(save(&scene.world), merged);
    }
}

#[test]
fn hierarchy_conflicts_lose_no_entity_and_resolve_to_either_side() {
    for (versions, merged, message) in [
        (["1", "1=a", "1=b"], "1=a", r#"name: ours is "a", theirs is "b", base is """#),
        (["1 2", "1=a 2", "2"], "1=a 2", "ours is modified, theirs is deleted"),
        (["1(3 4) 2", "1(3=a 4) 2", "2"], "1(3=a 4) 2", "theirs is deleted"),
        (["1(3 4) 2", "2", "1(3=b 4) 2"], "1(3=b 4) 2", "ours is deleted"),
        (["1 2", "2", "1(3) 2"], "1(3) 2", "ours is deleted"),
        (["1 2", "2", "1(2)"], "1(2)", "ours is deleted"),
        (["1 2", "1(3) 2", "2"], "1(3) 2", "theirs is deleted"),
        (["1 2", "1(2)", "2(1)"], "1(2)", "position in the hierarchy"),
        (["1 2 3", "1(3) 2", "1 2(3)"], "1(3) 2", "theirs is last under entity 0000000000000002"),
        (["1 2 3 4 5", "2 3 1 4 5", "2 3 4 5 1"], "2 3 1 4 5", "position in the hierarchy"),
    ] {
        assert_eq!(format_outline(merge_versions(versions.map(parse_outline)).0.scene()), merged);
        assert_conflict(versions.map(parse_outline), message);
    }
}

#[test]
fn value_conflicts_resolve_to_either_side() {
    let speed = |speed: u8| make_scripts_json(&[(1, &format!(r#""speed": {speed}"#))]);
    assert_conflict([4, 5, 7].map(speed), "properties.speed: ours is 5, theirs is 7, base is 4");
    assert_conflict([speed(4), make_scripts_json(&[]), speed(7)], "ours is absent");
    assert_conflict([speed(4), speed(5), make_entity_json("")], "Scripts: ours is {scripts: ");
    let order = |assets: [u8; 3]| make_scripts_json(&assets.map(|asset| (asset, "")));
    assert_conflict([[1, 2, 3], [2, 1, 3], [1, 3, 2]].map(order), "the order of Scripts.scripts");
}

#[test]
fn tile_conflicts_resolve_to_either_side() {
    let map = |(sets, row): (&str, &str)| {
        make_map_json(sets, &[("Ground", &format!(r#""0": "@0 {row}""#))])
    };
    let cell = r#"layers.Ground.cells.1,0: ours is "a:2", theirs is "b:3x", base is "a:1""#;
    assert_conflict([("ab", "1 1"), ("ab", "1 2"), ("ab", "1 1:3x")].map(map), cell);
    assert_conflict([("a", "1*99"), ("a", "2*99"), ("a", "3*99")].map(map), "Ground.cells: ");
    assert_conflict([("ab", "1 1:1"), ("ab", "1 1:1 5"), ("b", ". 1")].map(map), "tileSets.a: ");
    assert_conflict([("ab", "1 1:1"), ("b", ". 1"), ("ab", "1 1:1 5")].map(map), "tileSets.a: ");
    let collision =
        |fields: &str| make_entity_json(&format!(r#""TileMap": {{"tileSets": [{{{fields}}}]}}"#));
    assert_conflict(["", r#""oneWay": [3]"#, r#""solid": [3]"#].map(collision), "solid.3 = ");
}

#[test]
fn conflicts_inside_a_renamed_layer_still_resolve() {
    let map = |(name, tile): (&str, u8)| {
        make_map_json("a", &[(name, &format!(r#""1": "@0 {tile}", "0": "@0 1""#))])
    };
    let versions = [("Ground", 1), ("Floor", 2), ("Earth", 3)].map(map);
    let (mut world, conflicts) = merge_versions(versions.clone());
    assert_eq!(conflicts.len(), 2, "{conflicts:?}");
    resolve_all(&mut world, ConflictChoice::Theirs);
    assert_eq!(save(&world), save(&load(&versions[2])));
}

#[test]
fn dependent_overrides_conflict_as_a_group() {
    let instance = |overrides: &str| {
        let prefab = "7".repeat(32);
        make_scene_json(&format!(
            r#"{{"id": #1, "prefab": "{prefab}", "overrides": {{{overrides}}}}}"#
        ))
    };
    let whole_layers = r#""root/TileMap/layers": [{"cells": {"0": "@0 1:5"}}]"#;
    let cell = r#""root/TileMap/layers/Ground/cells/0,0": "a:5""#;
    for [ours, theirs] in [
        [r#""root/Scripts/scripts/a:removed": true"#, r#""root/Scripts/scripts/a/enabled": false"#],
        [r#""0000000000000002": null"#, r#""0000000000000002:name": "Knob""#],
        [r#""root/Light": null"#, r#""root/Light/range": 2"#],
        [whole_layers, cell],
        [whole_layers, r#""root/TileMap/tileSets": [{"name": "b"}]"#],
        [cell, r#""root/TileMap/tileSets/a:removed": true"#],
    ] {
        assert_conflict(["", ours, theirs].map(instance), "overrides");
        assert_conflict(["", theirs, ours].map(instance), "overrides");
    }
}

#[test]
fn stored_conflict_survives_later_merges_until_a_side_resolves_it() {
    let (merged, _) = merge_texts(["1 2", "1=a 2", "1=b 2"].map(parse_outline));
    let renamed = merged.replace(r#""name": """#, r#""name": "c""#);
    let resolve = |choice| {
        let mut world = load(&merged);
        resolve_all(&mut world, choice);
        save(&world)
    };
    let [ours, theirs, current] =
        [ConflictChoice::Ours, ConflictChoice::Theirs, ConflictChoice::Current].map(resolve);
    assert_eq!(current, ours);
    let summarize = |versions: [&String; 3]| {
        let (world, _) = merge_versions(versions.map(String::clone));
        (
            format_outline(world.scene()),
            MergeConflict::from_world(&world, &builtin_registry()).len(),
        )
    };
    assert_eq!(summarize([&merged, &merged, &renamed]), ("1=a 2=c".into(), 1));
    assert_eq!(summarize([&merged, &renamed, &theirs]), ("1=b 2=c".into(), 0));
    assert_eq!(summarize([&merged, &theirs, &theirs]), ("1=b 2".into(), 0));
    assert_eq!(summarize([&merged, &ours, &theirs]), ("1=a 2".into(), 1));
}

#[test]
fn manifest_conflict_survives_saving_settings_and_resolves() {
    let manifest =
        |width: u32| format!(r#"{{"formatVersion": 1, "window": {{"width": {width}}}}}"#);
    let (text, conflicts) = merge_texts([700, 800, 900].map(manifest));
    assert_eq!(conflicts, ["window.width: ours is 800, theirs is 900, base is 700"]);
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("Game.caffeineproject"), text).unwrap();
    let mut project = Project::open(directory.path()).unwrap();
    project.set_settings(project.settings().clone()).unwrap();
    assert_eq!((project.list_merge_conflicts().len(), project.unknown_keys().count()), (1, 0));
    assert!(project.resolve_conflicts(1..2, ConflictChoice::Ours).is_err());
    project
        .replace_manifest(project.resolve_conflicts(0..1, ConflictChoice::Theirs).unwrap())
        .unwrap();
    let project = Project::open(directory.path()).unwrap();
    assert_eq!((project.settings().window.width, project.list_merge_conflicts()), (900, vec![]));
}
