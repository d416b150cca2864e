//! A seeded property test: each side's random edits survive a merge, or are a conflict whose
//! resolution restores them.

use std::collections::{BTreeMap, BTreeSet};

use caffeine_ecs::{AssetId, EntityId, EntityRef, Value, World};
use caffeine_render::{Light, Tile, TileLayer, TileMap, TileSet};
use caffeine_scene::{
    ConflictChoice, Edit, EntityRecord, Script, Scripts,
    animation::{AnimationClip, SpriteAnimator},
};
use fastrand::Rng;

use crate::{
    id, make_scene_json,
    merge_conflicts::resolve_all,
    merging::merge_texts,
    prefabs::{PrefabFixture, make_instance_json},
};

const COMPONENTS: &str = r#""components": {
    "Light": {},
    "Scripts": {"scripts": [{"script": "00000000000000000000000000000001", "properties": {"a": 0}}, {"script": "00000000000000000000000000000002"}]},
    "SpriteAnimator": {"clips": [{"name": "idle"}, {"name": "run", "frames": [1]}]},
    "TileMap": {"tileSets": [{"name": "grass"}, {"name": "rock", "margin": 1}], "layers": [{"name": "Ground", "cells": {"0": "@0 1 1:2"}}, {"name": "Sky"}]}
}"#;

/// The independent values of a scene, by a path that does not depend on the order of lists.
type Facts = BTreeMap<String, String>;

fn collect_facts(world: &World) -> Facts {
    let mut facts = Facts::new();
    for entity in world.entities() {
        let mut add = |path: String, value: String| {
            drop(facts.insert(format!("{} {path}", entity.id()), value))
        };
        add("name".into(), entity.name().into());
        add("parent".into(), format!("{:?}", entity.parent().map(EntityRef::id)));
        if let Some(light) = entity.get::<Light>() {
            add("range".into(), light.range.to_string());
            add("intensity".into(), light.intensity.to_string());
        }
        for script in entity.get::<Scripts>().iter().flat_map(|scripts| &scripts.scripts) {
            add(format!("script {:?}", script.script), script.enabled.to_string());
            for (name, value) in &script.properties {
                add(format!("script {:?} {name}", script.script), format!("{:?}", value.as_f64()));
            }
        }
        for clip in entity.get::<SpriteAnimator>().iter().flat_map(|animator| &animator.clips) {
            add(format!("clip {}", clip.name), clip.rate.to_string());
        }
        let Some(map) = entity.get::<TileMap>() else { continue };
        for set in &map.tile_sets {
            add(format!("set {}", set.name), String::new());
        }
        for layer in map.layers.iter() {
            add(format!("layer {}", layer.name), String::new());
            for (cell, tile) in layer.cells.tiles() {
                let set = &map.tile_sets[tile.set()].name;
                add(
                    format!("cell {} {cell:?}", layer.name),
                    format!("{} set {set}:{}", entity.id(), tile.index()),
                );
            }
        }
    }
    facts
}

/// Returns a random edit of a component of `entity`. `number` is unique to the edit.
fn make_component_edit(entity: EntityRef, number: u16, rng: &mut Rng) -> Option<Edit> {
    let id = entity.id();
    let choose_index = |rng: &mut Rng, length: usize| rng.choice(0..length);
    let mut scripts = entity.get::<Scripts>()?.clone();
    let mut animator = entity.get::<SpriteAnimator>()?.clone();
    let mut map = entity.get::<TileMap>()?.clone();
    let script = choose_index(rng, scripts.scripts.len())?;
    let clip = choose_index(rng, animator.clips.len())?;
    let layer = choose_index(rng, map.layers.len())?;
    let set = choose_index(rng, map.tile_sets.len())?;
    let property = rng.choice(["a", "b"])?;
    let operation = rng.u8(..20);
    match operation {
        0 | 1 => {
            return Some(Edit::set_field(
                id,
                "Light",
                rng.choice(["range", "intensity"])?,
                Value::Float(number.into()),
            ));
        }
        2 => {
            let value = entity.get::<Light>().is_none().then_some(Value::Map(Vec::new()));
            return Some(Edit::SetComponent { entity: id, component: "Light".into(), value });
        }
        3 | 4 => {
            _ = scripts.scripts[script]
                .properties
                .insert(property.into(), Value::Double(number.into()))
        }
        5 => _ = scripts.scripts[script].properties.remove(property),
        6 => scripts.scripts.insert(script, Script::new(AssetId::from_bits(number.into()))),
        7 => _ = scripts.scripts.remove(script),
        8 => scripts.scripts.swap(0, script),
        9 => animator.clips[clip].rate = number.into(),
        10 => animator.clips.push(AnimationClip::new(format!("clip{number}"), [number.into()])),
        11 => _ = animator.clips.remove(clip),
        12 => map.layers.insert(
            layer,
            TileLayer { layer: number.into(), ..TileLayer::new(format!("layer{number}")) },
        ),
        13 => _ = map.layers.remove(layer),
        14 => map.tile_sets.push(TileSet {
            name: format!("set{number}"),
            margin: number.into(),
            ..TileSet::default()
        }),
        15 => _ = map.remove_tile_set(set),
        _ => {
            _ = map.set(
                layer,
                [rng.i32(..).rem_euclid(3), 0],
                Tile::new(set, number.into()).filter(|_| operation > 16),
            )
        }
    }
    Some(match operation {
        ..=8 => Edit::insert(id, &scripts),
        9..=11 => Edit::insert(id, &animator),
        _ => Edit::insert(id, &map),
    })
}

fn make_random_edit(world: &World, number: u16, rng: &mut Rng) -> Option<Edit> {
    let entities: Vec<_> = world.entities().collect();
    let entity = rng.choice(&entities)?.id();
    // Without the prefab, a merge cannot tell what deleting one of its entities also deletes. So the
    // lamp has no children, and the room is never deleted from its instance.
    let is_named = |id: EntityId, name: &str| {
        world.entity(id).is_some_and(|entity| entity.name().starts_with(name))
    };
    let parent = Some(rng.choice(&entities)?.id()).filter(|&id| !is_named(id, "Lamp"));
    match rng.u8(..12) {
        0 => Some(Edit::Rename {
            entity,
            name: format!("{} {number}", world.entity(entity)?.name()),
        }),
        1 => (!is_named(entity, "Room")).then_some(Edit::Despawn { entity }),
        2 | 3 => Some(Edit::Move { entity, parent, before: None }),
        4 => Some(Edit::Spawn {
            entities: vec![EntityRecord { parent, ..EntityRecord::new(id(number.into()), "") }],
            before: None,
        }),
        _ => {
            let candidates: Vec<_> =
                entities.into_iter().filter(|entity| entity.get::<Scripts>().is_some()).collect();
            make_component_edit(rng.choice(candidates)?, number, rng)
        }
    }
}

/// Asserts that `merged` has every fact that `side` changed.
#[track_caller]
fn assert_changes_survive(base: &Facts, side: &Facts, merged: &Facts, context: &str) {
    for path in base.keys().chain(side.keys()).filter(|path| base.get(*path) != side.get(*path)) {
        // Removing a tile set empties its cells, which the other side may paint with another.
        let is_erased_with_set = path.contains(" cell ")
            && !side.contains_key(path)
            && !side.contains_key(base[path].split(':').next().unwrap());
        assert!(
            is_erased_with_set || merged.get(path) == side.get(path),
            "{path}: expected {:?}, found {:?}; {context}",
            side.get(path),
            merged.get(path)
        );
    }
}

#[test]
fn random_edits_of_both_sides_survive_or_are_a_resolvable_conflict() {
    let mut fixture = PrefabFixture::new();
    let prefab = fixture.write_prefab(
        "House",
        &format!(
            r#"{{"id": #1}}, {{"id": #2, "name": "Room", "parent": #1, {COMPONENTS}}},
            {{"id": #3, "name": "Lamp", "parent": #1, {COMPONENTS}}}"#
        ),
    );
    let initial_scene = make_scene_json(&format!(
        r#"{}, {{"id": #2, {COMPONENTS}}}, {{"id": #3}}, {{"id": #4, "parent": #3}}, {{"id": #5}}"#,
        make_instance_json(1, prefab, "")
    ));
    let mut conflict_counts = Vec::new();
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut edit_scene = |text: &str, first_number: u16| {
            let mut world = fixture.load_world(text);
            for number in first_number..first_number + 6 {
                if let Some(edit) = make_random_edit(&world, number, &mut rng) {
                    edit.apply(&mut world, &fixture.registry).ok();
                }
            }
            let text = fixture.save_world(&world);
            assert_eq!(
                collect_facts(&fixture.load_world(&text)),
                collect_facts(&world),
                "seed {seed}"
            );
            (text, collect_facts(&world))
        };
        let (base_text, base) = edit_scene(&initial_scene, 100);
        let (our_text, ours) = edit_scene(&base_text, 200);
        let (their_text, theirs) = edit_scene(&base_text, 300);
        let (merged_text, conflicts) = merge_texts([base_text, our_text, their_text]);
        let context = format!("seed {seed}, conflicts {conflicts:#?}");
        for (choice, side) in [(ConflictChoice::Ours, &ours), (ConflictChoice::Theirs, &theirs)] {
            let mut world = fixture.load_world(&merged_text);
            resolve_all(&mut world, choice);
            let merged = collect_facts(&world);
            assert_changes_survive(&base, side, &merged, &format!("{choice:?}, {context}"));
            let paths: BTreeSet<_> = base.keys().chain(merged.keys()).collect();
            for path in paths.into_iter().filter(|_| conflicts.is_empty()) {
                assert!(
                    [&ours, &theirs].iter().any(|side| side.get(path) == merged.get(path)),
                    "{path}; {context}"
                );
            }
        }
        conflict_counts.push(conflicts.len());
    }
    let clean_count = conflict_counts.iter().filter(|&&count| count == 0).count();
    assert!(
        (60..270).contains(&clean_count),
        "both outcomes must be common, but {clean_count} merges were clean"
    );
}
