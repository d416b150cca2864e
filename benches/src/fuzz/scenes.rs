//! Fuzz targets for the text and binary scene readers, and round-trip assertions for worlds.

use caffeine_ecs::{Value, World};
use caffeine_scene::{SceneFormat, SceneSerializer};

use super::FuzzFixture;

pub(super) const SCENE: &str = include_str!("seeds/scene.json");
pub(super) const PREFAB: &str = include_str!("seeds/prefab.json");

pub(super) fn generate_text_seeds(fixture: &FuzzFixture) -> Vec<Vec<u8>> {
    let mut seeds = serialize_seed_scenes(fixture, SceneFormat::Text);
    seeds.push(SCENE.into());
    seeds
}

pub(super) fn generate_caf_seeds(fixture: &FuzzFixture) -> Vec<Vec<u8>> {
    serialize_seed_scenes(fixture, SceneFormat::Caf)
}

/// Serializes the sample scene, and one scene per component type, in `format`.
fn serialize_seed_scenes(fixture: &FuzzFixture, format: SceneFormat) -> Vec<Vec<u8>> {
    let registry = &fixture.registry;
    let serializer = fixture.serializer();
    let worlds = registry.components().iter().map(|info| {
        let mut world = World::new();
        let mut entity = world.spawn_with_id("0000000000000001".parse().unwrap()).unwrap();
        registry.write(&mut entity, info.name, &Value::Map(Vec::new())).unwrap();
        world
    });
    let sample = serializer.from_bytes(SCENE.as_bytes()).unwrap().world;
    worlds.chain([sample]).map(|world| serializer.to_bytes(&world, format).unwrap()).collect()
}

pub(super) fn read_caf(fixture: &FuzzFixture, bytes: &[u8]) -> bool {
    let serializer = fixture.serializer();
    serializer
        .from_bytes(bytes)
        .inspect(|scene| assert_round_trips_if_saved(serializer, &scene.world))
        .is_ok()
}

pub(super) fn read_text(fixture: &FuzzFixture, bytes: &[u8]) -> bool {
    let serializer = fixture.serializer();
    serializer
        .from_bytes(bytes)
        .inspect(|scene| assert_round_trips(serializer, &scene.world))
        .is_ok()
}

/// Asserts that, in each format, saving `world` either fails or gives a file that round-trips. For
/// worlds that may exceed the formats' limits.
pub(super) fn assert_round_trips_if_saved(serializer: SceneSerializer, world: &World) {
    for format in [SceneFormat::Text, SceneFormat::Caf] {
        if let Ok(saved) = serializer.to_bytes(world, format) {
            assert_is_stable(serializer, &reload_world(serializer, &saved), format);
        }
    }
}

/// Asserts that `world` saves in each format, and that reloading and saving it changes no byte.
/// Only the text format allows keys of any length.
pub(super) fn assert_round_trips(serializer: SceneSerializer, world: &World) {
    assert_is_stable(serializer, world, SceneFormat::Text);
    let caf = serializer.to_bytes(world, SceneFormat::Caf);
    if !caf.is_err_and(|error| error.cause.contains("limit of 1024 bytes")) {
        assert_is_stable(serializer, world, SceneFormat::Caf);
    }
}

fn assert_is_stable(serializer: SceneSerializer, world: &World, format: SceneFormat) {
    let saved = serializer.to_bytes(world, format).unwrap();
    let resaved = serializer.to_bytes(&reload_world(serializer, &saved), format).unwrap();
    assert!(saved == resaved, "{}\nbecame\n{}", saved.escape_ascii(), resaved.escape_ascii());
}

fn reload_world(serializer: SceneSerializer, saved: &[u8]) -> World {
    let loaded = serializer.from_bytes(saved);
    loaded.unwrap_or_else(|error| panic!("{error}, in\n{}", String::from_utf8_lossy(saved))).world
}
