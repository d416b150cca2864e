//! Tests for scene size limits and for symbolic links that leave the project. Image, model and
//! prefab limits are tested with those features.

use caffeine_assets::CafKind;
use caffeine_ecs::{EntityId, Value, World};
use caffeine_render::{Tile, TileLayer, TileLayers, TileMap};
use caffeine_scene::{Edit, SceneFormat, SceneSerializer, builtin_registry};

use crate::{
    allocations::measure_allocated_megabytes, export::ProjectFixture, id, load, make_scene_json,
};

const TOO_MANY_TILES: &str = "tile maps are past the limit of 2 GiB";

/// Returns the load error of a `.caf` with a valid checksum, an empty asset table and then
/// `content`.
fn get_caf_load_error(content: &[&[u8]]) -> String {
    let file = CafKind::Scene.encode_file(&[&[0], &content.concat()]).unwrap();
    SceneSerializer::new(&builtin_registry()).from_bytes(&file).unwrap_err().to_string()
}

fn get_save_error(world: &World, format: SceneFormat) -> String {
    SceneSerializer::new(&builtin_registry()).to_bytes(world, format).unwrap_err().to_string()
}

#[test]
fn entity_count_over_limit_is_rejected_in_caf() {
    let with_count = |count: u32| get_caf_load_error(&[&[0, 0, 252], &count.to_le_bytes()]);
    assert!(with_count(2_000_001).contains("limit of 2 million entities"));
    assert!(with_count(2_000_000).contains("entity 1 of 2000000: corrupt scene data"));
}

#[test]
fn entity_count_over_limit_is_rejected_in_text_before_allocation() {
    let entities: Vec<_> =
        (1..=2_000_001).map(|number| format!(r#"{{"id":"{}"}}"#, id(number))).collect();
    let text = format!(r#"{{"formatVersion": 1, "entities": [{}]}}"#, entities.join(","));
    let registry = builtin_registry();
    let (error, megabytes) = measure_allocated_megabytes(|| {
        SceneSerializer::new(&registry).from_bytes(text.as_bytes()).unwrap_err()
    });
    assert_eq!(
        (&*error.cause, megabytes),
        ("the scene is past the limit of 2 million entities", 0)
    );
}

/// Returns the `layers` JSON of a tile map with one row that spans `chunk_count` chunks.
fn make_layers_json(chunk_count: usize) -> String {
    format!(r#"[{{"cells": {{"0": "1*{}"}}}}]"#, chunk_count * 32)
}

/// Returns entity JSON with one tile map for each of `chunk_counts`. The first entity is the parent
/// of the others.
fn make_maps_json(chunk_counts: &[usize]) -> String {
    let maps = chunk_counts.iter().zip(1..).map(|(&chunk_count, number)| {
        let layers = make_layers_json(chunk_count);
        let parent = if number > 1 { "#1" } else { "null" };
        let map = format!(r#"{{"TileMap": {{"layers": {layers}}}}}"#);
        format!(r#"{{"id": #{number}, "parent": {parent}, "components": {map}}}"#)
    });
    maps.collect::<Vec<_>>().join(",\n")
}

#[test]
fn tile_count_over_limit_is_rejected_before_allocation() {
    let fixture = ProjectFixture::new();
    let registry = builtin_registry();
    let prefab = |name: &str, entities: &str| {
        fixture.write(&format!("{name}.caffeine.prefab"), make_scene_json(entities));
        fixture.get_asset_id(&format!("{name}.caffeine.prefab"))
    };
    let instances = |prefab, overrides: &str| {
        let keys = format!(r#""parent": #9, "prefab": "{prefab}", "overrides": {{{overrides}}}"#);
        format!(r#"{{"id": #9}}, {{"id": #7, {keys}}}, {{"id": #8, {keys}}}"#)
    };
    let small = prefab("Small", &make_maps_json(&[1]));
    let large = prefab("Large", &make_maps_json(&[200_000]));
    let repainted = format!(r#""root/TileMap/layers": {}"#, make_layers_json(200_000));
    let two_large = prefab("Two", &instances(large, ""));
    let two_repainted = prefab("Repainted", &instances(small, &repainted));
    let with_large_map = |instances: String| {
        make_scene_json(&format!("{}, {instances}", make_maps_json(&[200_000])))
    };

    let three = make_scene_json(&make_maps_json(&[200_000; 3]));
    let without_tile_maps = caffeine_ecs::Registry::new();
    let untyped_serializer = SceneSerializer::new(&without_tile_maps);
    let caf = untyped_serializer.to_bytes(
        &untyped_serializer.from_bytes(three.as_bytes()).unwrap().world,
        SceneFormat::Caf,
    );
    let texts = [
        three,
        with_large_map(instances(large, "")),
        with_large_map(instances(small, &repainted)),
        make_scene_json(&instances(two_large, "")),
        make_scene_json(&instances(two_repainted, "")),
    ];
    let reader = fixture.reader();
    let serializer = SceneSerializer::new(&registry).with_reader(&reader);
    for (bytes, case) in texts.map(String::into_bytes).into_iter().chain(caf).zip(1..) {
        let (result, megabytes) =
            measure_allocated_megabytes(|| serializer.from_bytes(&bytes).map(drop));
        assert!(result.is_err_and(|error| error.cause.contains(TOO_MANY_TILES)), "case {case}");
        // Storing one of these maps would allocate 800 MB.
        assert!(megabytes < 80, "case {case} took {megabytes} MB");
    }
}

#[test]
fn invalid_tile_cells_report_line_in_scene_and_prefab() {
    let fixture = ProjectFixture::new();
    let registry = builtin_registry();
    let text = make_scene_json(&make_maps_json(&[1, 2]).replace("*64", "*sixty"));
    fixture.write("Bad.caffeine.prefab", &text);
    let instance =
        format!(r#"{{"id": #1, "prefab": "{}"}}"#, fixture.get_asset_id("Bad.caffeine.prefab"));
    let reader = fixture.reader();
    let serializer = SceneSerializer::new(&registry).with_reader(&reader);
    let world = serializer.from_bytes(make_scene_json(&instance).as_bytes()).unwrap().world;
    let in_prefab =
        caffeine_scene::validate_references(&world, &registry, reader.catalog()).remove(0);
    for error in [serializer.from_bytes(text.as_bytes()).unwrap_err(), in_prefab] {
        let location = "line 5: entity 0000000000000002: TileMap.layers.0.cells.0: expected cells";
        assert!(error.to_string().contains(location), "{error}");
    }
}

#[test]
fn caf_limits_name_length_and_component_count() {
    let mut world = load(&make_scene_json(r#"{"id": #1}"#));
    let add = |world: &mut World, name: String| {
        let edit =
            Edit::SetComponent { entity: id(1), component: name.into(), value: Some(Value::None) };
        edit.apply(world, &builtin_registry()).unwrap()
    };
    let undo = add(&mut world, "a".repeat(1025));
    assert!(get_save_error(&world, SceneFormat::Caf).contains("limit of 1024 bytes"));
    undo.apply(&mut world, &builtin_registry()).unwrap();
    for number in 0..1024 {
        add(&mut world, number.to_string());
    }
    assert!(get_save_error(&world, SceneFormat::Caf).contains("limit of 1024 components"));

    assert!(get_caf_load_error(&[&[1, 251, 1, 4], &[b'a'; 1025]]).contains("limit of 1024 bytes"));
    assert!(get_caf_load_error(&[&[0, 251, 1, 4]]).contains("limit of 1024 components"));
}

#[test]
fn caf_with_duplicate_name_is_rejected() {
    let in_table = b"\x02\x01a\x01a\0\0";
    let in_map = b"\x01\x01a\x02\0\0\0\0\0";
    for content in [&in_table[..], in_map] {
        assert!(get_caf_load_error(&[content]).contains("duplicate key name"));
    }
}

#[test]
fn text_that_would_fail_to_load_is_not_written() {
    let map = |keys: &[String]| {
        Value::Map(keys.iter().map(|key| (key.clone().into(), Value::None)).collect())
    };
    let many: Vec<_> = (0..1025).map(|number| number.to_string()).collect();
    for (entity, component, value, cause) in [
        (EntityId::SCENE, "entities", Value::None, "\"entities\" is reserved"),
        (id(1), "", map(&["name".into()]), "\"name\" is reserved"),
        (
            id(1),
            "",
            Value::Map(vec![("parent".into(), Value::Int(1))]),
            "invalid \"parent\": expected an entity id, found 1",
        ),
        (id(1), "Light", map(&many), "limit of 1024"),
    ] {
        let mut world = load(&make_scene_json(r#"{"id": #1}"#));
        let edit = Edit::SetComponent { entity, component: component.into(), value: Some(value) };
        edit.apply(&mut world, &builtin_registry()).unwrap();
        assert!(get_save_error(&world, SceneFormat::Text).contains(cause), "{cause}");
    }
}

#[test]
fn tile_limit_is_shared_by_all_maps_in_scene() {
    let mut map =
        TileMap { layers: TileLayers(vec![TileLayer::new("Far apart")]), ..<_>::default() };
    for chunk in 0..1024 {
        map.set(0, [chunk * 32, 0], Tile::new(0, 0)).unwrap();
    }
    // Clones share their cells, unlike maps that are loaded from a file.
    let mut world = World::new();
    for _ in 0..513 {
        world.spawn((map.clone(),));
    }
    for format in [SceneFormat::Text, SceneFormat::Caf] {
        assert!(get_save_error(&world, format).contains(TOO_MANY_TILES));
    }

    // An instance past the limit would save as one line but then fail to load.
    let fixture = ProjectFixture::new();
    let registry = builtin_registry();
    fixture.write("Map.caffeine.prefab", make_scene_json(&make_maps_json(&[1])));
    let prefab = fixture.get_asset_id("Map.caffeine.prefab");
    let reader = fixture.reader();
    let serializer = SceneSerializer::new(&registry).with_reader(&reader);
    let instantiate = |world: &mut World| {
        Edit::instantiate_prefab(world, &serializer, prefab, <_>::default(), None)
    };
    let mut world = World::new();
    instantiate(&mut world).unwrap().1.apply(&mut world, &registry).unwrap();
    for _ in 0..512 {
        world.spawn((map.clone(),));
    }
    assert!(instantiate(&mut world).is_err_and(|error| error.cause.contains(TOO_MANY_TILES)));
    assert!(get_save_error(&world, SceneFormat::Caf).contains(TOO_MANY_TILES));
}

#[cfg(unix)]
mod links {
    use std::{fs, os::unix::fs::symlink};

    use caffeine_scene::{SceneSerializer, builtin_registry, check, render};

    use crate::export::ProjectFixture;

    #[test]
    fn opening_project_does_not_write_through_symlinks() {
        for (link, target) in [
            (".caffeine/AssetRegistry.json", "mine"),
            (".caffeine/cache/files.json", "mine"),
            (".caffeine/cache/registry.lock", "new"),
            (".caffeine/cache/links", ""),
            (".caffeine/recovery", ""),
            (".caffeine", ""),
        ] {
            let fixture = ProjectFixture::new();
            let outside = fixture.directory.path().join("outside");
            fs::create_dir(&outside)
                .and_then(|()| fs::write(outside.join("mine"), "mine"))
                .unwrap();
            fs::remove_dir_all(fixture.path(".caffeine")).unwrap();
            symlink(outside.join(target), fixture.path(link)).unwrap();

            let error = check(&fixture.project, &builtin_registry()).unwrap_err();
            assert!(error.path.ends_with(link) && error.error.cause.contains("symbolic link"));
            assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
            assert_eq!(fs::read(outside.join("mine")).unwrap(), b"mine");
        }
    }

    #[test]
    fn start_scene_behind_symlink_is_rejected() {
        for link in ["Scenes", "Scenes/Main.caffeine.scene"] {
            let fixture = ProjectFixture::new();
            let registry = builtin_registry();
            let project = &fixture.project;
            let outside = fixture.directory.path().join("outside");
            fs::rename(fixture.path(link), &outside).unwrap();
            symlink(&outside, fixture.path(link)).unwrap();

            let reader = fixture.reader();
            let serializer =
                SceneSerializer::new(&registry).with_project(project.root(), reader.catalog());
            for error in [
                check(project, &registry).unwrap()[0].to_string(),
                render(project, &project.start_scene_path(), [8, 8], &registry)
                    .unwrap_err()
                    .to_string(),
                serializer.read(&project.start_scene()).unwrap_err().to_string(),
            ] {
                assert!(error.contains("Main.caffeine.scene: the symbolic link leaves"), "{error}");
            }
        }
    }
}
