//! Fuzz targets for the Tiled and Lumin importers.

use std::fs;

use caffeine_ecs::World;
use caffeine_math::Vec3;
use caffeine_scene::import;

use super::{FuzzFixture, models, scenes::assert_round_trips};

pub(super) const MAP: &str = include_str!("seeds/map.tmx");
pub(super) const LUMIN: &str = include_str!("seeds/lumin.json");
const LUMIN_REGISTRY: &[u8] = br#"{"formatVersion": 1, "assets": [
    {"id": "000000000000000000000000000000a2", "type": "Mesh", "path": "Content/box.obj"}
]}"#;

pub(super) fn read_tiled(fixture: &FuzzFixture, bytes: &[u8]) -> bool {
    fixture.write("Game/fuzzed.tmx", bytes);
    let map =
        import::load_tiled_map(&fixture.reader, &"fuzzed.tmx".parse().unwrap(), &fixture.registry);
    let Ok(map) = map else { return false };
    let mut world = World::new();
    let (_, edit) = map.into_edit(&mut world, Vec3::zeros());
    edit.apply(&mut world, &fixture.registry).unwrap();
    assert_round_trips(fixture.serializer(), &world);
    true
}

pub(super) fn read_lumin(fixture: &FuzzFixture, bytes: &[u8]) -> bool {
    fixture.write("Old/Scenes/Main.lumin.scene", bytes);
    fixture.write("Old/Content/box.obj", models::OBJ.as_bytes());
    fixture.write("Old/.lumin/AssetRegistry.json", LUMIN_REGISTRY);
    let manifest = fixture.write("Old/Old.luminproject", br#"{"formatVersion": 1}"#);
    let Ok((project, _)) =
        import::convert_lumin_project(&manifest, &fixture.path("New"), &fixture.registry)
    else {
        assert!(!fixture.path("New").exists(), "a failed import left files");
        return false;
    };
    let serializer = fixture.serializer();
    assert_round_trips(serializer, &serializer.load(&project.start_scene_path()).unwrap().world);
    fs::remove_dir_all(project.root()).unwrap();
    true
}
