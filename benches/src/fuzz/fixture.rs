//! The temporary project that the fuzz targets run in.

use std::{fs, path::PathBuf};

use caffeine_assets::{AssetReader, AssetRegistry, save_png};
use caffeine_ecs::Registry;
use caffeine_render::Image;
use caffeine_scene::{Project, SceneSerializer, builtin_registry, open_assets};
use tempfile::TempDir;

use super::{imports, models, scenes};

const REGISTRY: &str = r#"{"formatVersion": 1, "assets": [
    {"id": "000000000000000000000000000000a1", "type": "Texture", "path": "sheet.png"},
    {"id": "000000000000000000000000000000a2", "type": "Mesh", "path": "box.obj"},
    {"id": "000000000000000000000000000000a3", "type": "Script", "path": "idle.lua"},
    {"id": "000000000000000000000000000000a4", "type": "Prefab", "path": "door.caffeine.prefab"}
]}"#;

/// A temporary project, with the files that the seeds refer to.
pub struct FuzzFixture {
    directory: TempDir,
    pub(super) project: Project,
    pub(super) reader: AssetReader,
    pub(super) registry: Registry,
}

impl Default for FuzzFixture {
    fn default() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let project = Project::create(&directory.path().join("Game")).unwrap();
        let files = [
            (AssetRegistry::PATH, REGISTRY),
            ("Scenes/Main.caffeine.scene", scenes::SCENE),
            ("door.caffeine.prefab", scenes::PREFAB),
            ("idle.lua", "return { properties = { speed = 1 } }"),
            ("box.obj", models::OBJ),
            ("box.mtl", models::MTL),
            ("fuzzed.tmx", imports::MAP),
        ];
        for (path, text) in files {
            fs::write(project.root().join(path), text).unwrap();
        }
        save_png(&project.root().join("sheet.png"), &Self::create_image()).unwrap();
        let mut assets = open_assets(project.root()).unwrap();
        assets.refresh();
        Self { directory, project, reader: assets.reader(), registry: builtin_registry() }
    }
}

impl FuzzFixture {
    pub(super) fn create_image() -> Image {
        Image::filled(4, 4, [200, 100, 50, 255]).unwrap()
    }

    pub(super) fn serializer(&self) -> SceneSerializer<'_> {
        SceneSerializer::new(&self.registry).with_reader(&self.reader)
    }

    /// Resolves `path` against the temporary directory, which contains the project.
    pub(super) fn path(&self, path: &str) -> PathBuf {
        self.directory.path().join(path)
    }

    /// Writes `bytes` to `path`, and returns the absolute path. The project's files are under
    /// `Game/`.
    pub(super) fn write(&self, path: &str, bytes: &[u8]) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes)).unwrap();
        path
    }
}
