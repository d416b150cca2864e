//! Tests for the three-way merge of scene files.

use std::fs;

use caffeine_ecs::{EntityRef, Transform, World};
use caffeine_render::SpriteRenderer;
use caffeine_scene::{Edit, EntityRecord, builtin_registry, merge};

use crate::{id, load, make_scene_json, save};

/// Returns scene JSON for an `outline` such as `"1(2 3) 4=Hero"`: ids, with names after `=` and
/// children in parentheses.
pub(crate) fn parse_outline(outline: &str) -> String {
    let mut entities = Vec::new();
    let mut parents = Vec::new();
    let mut last = "";
    let spaced = outline.replace('(', " ( ").replace(')', " ) ");
    for word in spaced.split_whitespace() {
        match word {
            "(" => parents.push(last),
            ")" => _ = parents.pop(),
            entity => {
                let (number, name) = entity.split_once('=').unwrap_or((entity, ""));
                let parent = parents.last().map_or("null".into(), |parent| format!("#{parent}"));
                entities
                    .push(format!(r#"{{"id": #{number}, "name": "{name}", "parent": {parent}}}"#));
                last = number;
            }
        }
    }
    make_scene_json(&entities.join(","))
}

pub(crate) fn format_outline(parent: EntityRef) -> String {
    let describe = |entity: EntityRef| {
        let name =
            if entity.name().is_empty() { String::new() } else { format!("={}", entity.name()) };
        let children = entity
            .children()
            .next()
            .map_or(String::new(), |_| format!("({})", format_outline(entity)));
        format!("{}{name}{children}", entity.id().to_bits())
    };
    parent.children().map(describe).collect::<Vec<_>>().join(" ")
}

/// Merges the files `[base, ours, theirs]`, and returns the merged text and the conflicts.
pub(crate) fn merge_texts(versions: [String; 3]) -> (String, Vec<String>) {
    let directory = tempfile::tempdir().unwrap();
    let [base, ours, theirs] = ["base", "ours", "theirs"].map(|name| directory.path().join(name));
    for (path, text) in [&base, &ours, &theirs].into_iter().zip(versions) {
        fs::write(path, text).unwrap();
    }
    let conflicts = merge(&base, &ours, &theirs, &builtin_registry()).unwrap();
    (fs::read_to_string(ours).unwrap(), conflicts)
}

pub(crate) fn merge_versions(versions: [String; 3]) -> (World, Vec<String>) {
    let (text, conflicts) = merge_texts(versions);
    (load(&text), conflicts)
}

#[track_caller]
fn assert_merge(versions: [&str; 3], expected: &str) {
    let (world, conflicts) = merge_versions(versions.map(parse_outline));
    assert_eq!((format_outline(world.scene()), conflicts), (expected.into(), vec![]));
}

#[test]
fn independent_changes_merge_cleanly() {
    assert_merge(["1 2", "1=a 2", "1 2=b"], "1=a 2=b");
    assert_merge(["1", "1 2 3", "1 4(5) 6"], "1 2 3 4(5) 6");
    assert_merge(["1 2 3", "1 3", "1 2 4"], "1 4");
    assert_merge(["1 2 3 4 5", "2 1 3 4 5", "1 2 5 3 4"], "2 1 5 3 4");
    assert_merge(["1 2 3", "1(2) 3", "1 2=b(3)"], "1(2=b(3))");
    assert_merge(["1(2) 3", "1(2) 3=c", "2(1) 3"], "2(1) 3=c");
    assert_merge(["1(2)", "1(2=b)", "2"], "2=b");
    assert_merge(["1", "1=same", "1=same"], "1=same");
}

#[test]
fn component_fields_merge_independently() {
    let version = |components: &str, top: &str| {
        make_scene_json(&format!(r#"{{"id": #1, "components": {{{components}}}}}"#)).replacen(
            '{',
            &format!("{{{top}"),
            1,
        )
    };
    let (world, conflicts) = merge_versions([
        version(r#""SpriteRenderer": {}, "Camera2D": {}"#, ""),
        version(
            r#""SpriteRenderer": {"flipX": true, "layer": 1}"#,
            r#""editorCamera": {"zoom": 2},"#,
        ),
        version(
            r#""SpriteRenderer": {"flipY": true, "layer": 2}, "Camera2D": {}, "Transform": {"position": [5, 0, 0]}"#,
            r#""editorCamera": {"zoom": 3},"#,
        ),
    ]);
    assert_eq!(
        world.get(id(1)),
        Some(&SpriteRenderer { flip_x: true, flip_y: true, layer: 1, ..Default::default() })
    );
    assert_eq!(world.get(id(1)), Some(&Transform::from_xyz(5.0, 0.0, 0.0)));
    assert!(!save(&world).contains("Camera2D"));
    assert_eq!(
        conflicts,
        ["entity 0000000000000001: SpriteRenderer.layer: ours is 1, theirs is 2, base is 0"]
    );
}

#[test]
fn random_merges_load_and_keep_additions_and_one_sided_merge_equals_that_side() {
    let registry = builtin_registry();
    let base = save(&load(&parse_outline("1(2 3(4)) 5 6(7 8) 9")));
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let [ours, theirs] = [100, 200].map(|first_new| {
            let mut world = load(&base);
            for new in first_new..first_new + 5 {
                let [entity, other] = [(); 2].map(|()| id(rng.u64(1..10)));
                let parent = world.entity(other).and_then(EntityRef::parent).map(EntityRef::id);
                let edit = match rng.u8(..5) {
                    0 => Edit::Despawn { entity },
                    1 => Edit::Rename { entity, name: format!("n{new}") },
                    2 => Edit::Move { entity, parent: Some(other), before: None },
                    3 => Edit::Move { entity, parent, before: Some(other) },
                    _ => Edit::Spawn {
                        entities: vec![EntityRecord { parent, ..EntityRecord::new(id(new), "") }],
                        before: Some(other),
                    },
                };
                edit.apply(&mut world, &registry).ok();
            }
            world
        });
        let (world, _) = merge_versions([base.clone(), save(&ours), save(&theirs)]);
        let mut added =
            ours.entities().chain(theirs.entities()).filter(|entity| entity.id() > id(9));
        assert!(added.all(|entity| world.contains(entity.id())), "seed {seed}");
        let (world, conflicts) = merge_versions([base.clone(), base.clone(), save(&theirs)]);
        assert_eq!(
            (format_outline(world.scene()), conflicts),
            (format_outline(theirs.scene()), vec![]),
            "seed {seed}"
        );
    }
}

/// Returns a scene whose entity 1 has `components`.
pub(crate) fn make_entity_json(components: &str) -> String {
    make_scene_json(&format!(r#"{{"id": #1, "components": {{{components}}}}}"#))
}

/// Returns a scene with a tile map that has one tile set for each letter of `sets`, and these
/// `(name, rows)` layers.
pub(crate) fn make_map_json(sets: &str, layers: &[(&str, &str)]) -> String {
    let sets: Vec<_> = sets.chars().map(|name| format!(r#"{{"name": "{name}"}}"#)).collect();
    let layers: Vec<_> = layers
        .iter()
        .map(|(name, rows)| format!(r#"{{"name": "{name}", "cells": {{{rows}}}}}"#))
        .collect();
    make_entity_json(&format!(
        r#""TileMap": {{"tileSets": [{}], "layers": [{}]}}"#,
        sets.join(","),
        layers.join(",")
    ))
}

/// Returns a scene whose entity has these `(asset number, properties)` scripts.
pub(crate) fn make_scripts_json(scripts: &[(u8, &str)]) -> String {
    let format_script = |(asset, properties): &(u8, &str)| {
        format!(r#"{{"script": "{asset:032x}", "properties": {{{properties}}}}}"#)
    };
    let scripts: Vec<_> = scripts.iter().map(format_script).collect();
    make_entity_json(&format!(r#""Scripts": {{"scripts": [{}]}}"#, scripts.join(",")))
}

/// Asserts that the sides merge without a conflict, in both directions.
#[track_caller]
fn assert_clean_merge([base, ours, theirs]: [String; 3], expected: String) {
    for sides in [[&base, &ours, &theirs], [&base, &theirs, &ours]] {
        assert_eq!(merge_texts(sides.map(String::clone)), (save(&load(&expected)), vec![]));
    }
}

#[test]
fn scripts_merge_by_script_and_property() {
    let versions = [
        &[(1, r#""speed": 1"#), (2, ""), (3, "")][..],
        &[(2, ""), (1, r#""speed": 2"#), (3, "")],
        &[(1, r#""jump": 5, "speed": 1.0"#), (2, r#""a": true"#), (4, "")],
    ];
    let (text, conflicts) = merge_texts(versions.map(make_scripts_json));
    let expected =
        make_scripts_json(&[(2, r#""a": true"#), (4, ""), (1, r#""jump": 5, "speed": 2"#)]);
    assert_eq!((text, conflicts), (save(&load(&expected)), vec![]));
}

#[test]
fn cells_of_one_row_merge() {
    let map = |row: &str| make_map_json("a", &[("Ground", &format!(r#""0": "@0 {row}""#))]);
    assert_clean_merge(["1 1 1", "2 1 1", "1 1 . 3"].map(map), map("2 1 . 3"));
}

#[test]
fn cells_keep_their_tile_set_when_the_other_side_adds_removes_or_moves_sets() {
    let map = |(sets, row): (&str, &str)| {
        make_map_json(sets, &[("Ground", &format!(r#""0": "@0 {row}""#))])
    };
    let base = ("abc", "2:1");
    let painted = ("abc", "2:1 1:5");
    assert_clean_merge([base, painted, ("bc", "1:1")].map(map), map(("bc", "1:1 5")));
    assert_clean_merge([base, painted, ("cab", "1")].map(map), map(("cab", "1 2:5")));
    let (text, conflicts) =
        merge_texts([base, ("abcd", "2:1 3:7"), ("abce", "2:1 . 3:8")].map(map));
    assert_eq!((text, conflicts), (save(&load(&map(("abcde", "2:1 3:7 4:8")))), vec![]));
}

#[test]
fn layers_keep_their_identity_when_renamed_reordered_or_named_alike() {
    let ground = r#""0": "@0 1""#;
    let painted = r#""1": "@0 1", "0": "@0 1""#;
    let sky = r#""9": "@0 2""#;
    for [first, second, renamed] in [["Layer", "Layer", "Layer"], ["Ground", "Sky", "Floor"]] {
        let versions = [
            [(first, ground), (second, sky)],
            [(first, painted), (second, sky)],
            [(second, sky), (renamed, ground)],
        ];
        let expected = make_map_json("a", &[(second, sky), (renamed, painted)]);
        assert_clean_merge(versions.map(|layers| make_map_json("a", &layers)), expected);
    }
}

#[test]
fn solid_tiles_and_clips_merge_by_item() {
    let version = |(solid, clips): (&str, &str)| {
        make_entity_json(&format!(
            r#""TileMap": {{"tileSets": [{{"solid": [{solid}]}}]}}, "SpriteAnimator": {{"clips": [{clips}]}}"#
        ))
    };
    let versions = [
        ("2, 5", r#"{"name": "idle"}, {"name": "run"}"#),
        ("2, 5, 10", r#"{"name": "idle", "rate": 3}"#),
        ("3, 5", r#"{"name": "idle", "frames": [1, 2]}, {"name": "run"}, {"name": "jump"}"#),
    ];
    let expected =
        ("3, 5, 10", r#"{"name": "idle", "rate": 3, "frames": [1, 2]}, {"name": "jump"}"#);
    assert_clean_merge(versions.map(version), version(expected));
}

#[test]
fn manifest_merges_by_setting_action_and_control() {
    let versions = [
        r#"{"formatVersion": 1, "input": {"jump": {"positive": ["Space"]}}}"#,
        r#"{"formatVersion": 1, "name": "A", "input": {"dash": {"positive": ["X"]}, "jump": {"positive": ["Space", "W"]}}}"#,
        r#"{"formatVersion": 1, "note": 1, "input": {"duck": {"positive": ["S"]}, "jump": {"positive": ["Space", "Z"]}}}"#,
    ];
    let (text, conflicts) = merge_texts(versions.map(String::from));
    let merged: serde_json::Value = serde_json::from_str(&text).unwrap();
    let actions: Vec<_> = merged["input"].as_object().unwrap().keys().collect();
    assert_eq!(actions, ["dash", "duck", "jump"]);
    assert_eq!(merged["input"]["jump"]["positive"], serde_json::json!(["Space", "W", "Z"]));
    assert_eq!((&merged["name"], &merged["note"], conflicts.len()), (&"A".into(), &1.into(), 0));
}
