//! The background work of a scene preload, and the check that its result is still current.

use std::{collections::BTreeSet, path::PathBuf};

use caffeine_assets::{AssetReader, Catalog, FileStamp, ProjectPath};
use caffeine_ecs::{AssetId, World};

use super::PreloadHandle;
use crate::{
    document::{
        asset_references::AssetReferences,
        format::{LoadedScene, SceneSerializer},
        prefab::PrefabFiles,
        references::is_asset_missing,
    },
    runtime::{Game, Level, clone_world_for_play, loading::read_validated_scene},
};

/// The [extension](Game::get_extension) through which plugins load their own data for a scene, on
/// the preload thread.
#[derive(Clone, Default)]
pub(crate) struct PreloadHooks(pub(crate) Vec<PreloadHook>);

type PreloadHook = fn(&World, &AssetReferences, &AssetReader) -> PreloadInstaller;

/// Moves the data that a hook loaded into the level, just before the scene starts.
pub(crate) type PreloadInstaller = Box<dyn FnOnce(&mut Level) + Send>;

pub(super) struct PreloadJob {
    pub(super) path: ProjectPath,
    /// A clone of the editor's unsaved scene, if it replaces the file at `path`.
    pub(super) snapshot: Option<World>,
    pub(super) game: Game,
    pub(super) assets: AssetReader,
    pub(super) handle: PreloadHandle,
}

/// The result of a [`PreloadJob`].
pub(in crate::runtime) struct PreloadedScene {
    /// The world, ready to play, and the warnings that have not been logged yet.
    scene: LoadedScene,
    installers: Vec<PreloadInstaller>,
    /// `None` for a snapshot, which cannot change.
    sources: Option<SceneSources>,
}

/// What a scene and its warnings were computed from.
struct SceneSources {
    assets: AssetReader,
    asset_ids: BTreeSet<AssetId>,
    /// The scene and prefab files. A file that is missing or inside a game's data file has no stamp.
    file_stamps: Vec<(PathBuf, Option<FileStamp>)>,
}

impl PreloadJob {
    /// Returns `None` if the scene fails to load. `load_scene` then reads it again, and reports the
    /// error.
    pub(super) fn run(mut self) -> Option<PreloadedScene> {
        let (scene, mut sources) = match self.snapshot.take() {
            Some(world) => (LoadedScene { world, warnings: Vec::new() }, None),
            None => self.read_scene().map(|(scene, sources)| (scene, Some(sources)))?,
        };
        let references =
            AssetReferences::from_entities(scene.world.scene().subtree(), self.game.registry());
        if let Some(sources) = &mut sources {
            sources.asset_ids.extend(references.assets.union(&references.material_textures));
        }
        self.handle.publish_references(references.clone());
        let hooks = self.game.get_extension::<PreloadHooks>().map_or(&[][..], |hooks| &hooks.0);
        let installers =
            hooks.iter().map(|hook| hook(&scene.world, &references, &self.assets)).collect();
        Some(PreloadedScene { scene, installers, sources })
    }

    fn read_scene(&self) -> Option<(LoadedScene, SceneSources)> {
        let registry = self.game.registry();
        let stamp_file = |file: PathBuf| {
            let stamp = FileStamp::from_path(&file);
            (file, stamp)
        };
        let mut file_stamps = vec![stamp_file(self.path.to_disk_path(self.assets.root()))];
        let LoadedScene { world, warnings } =
            read_validated_scene(&self.path, registry, &self.assets).ok()?;
        let prefabs = PrefabFiles::from_world(&world);
        let records = prefabs.ids().filter_map(|id| self.assets.catalog().record(id));
        file_stamps
            .extend(records.map(|record| stamp_file(record.path.to_disk_path(self.assets.root()))));
        // The prefabs were stamped after they were read, so they may have changed in between.
        let serializer = SceneSerializer::new(registry).with_reader(&self.assets);
        if !prefabs.is_empty() && serializer.read_prefabs(&world) != prefabs {
            return None;
        }
        let asset_ids = prefabs.ids().collect();
        let sources = SceneSources { assets: self.assets.clone(), asset_ids, file_stamps };
        Some((LoadedScene { world: clone_world_for_play(&world, registry), warnings }, sources))
    }
}

impl PreloadedScene {
    /// Installs the plugins' data in `level`, and returns the scene unless its files have changed.
    pub(in crate::runtime) fn install(self, level: &mut Level) -> Option<LoadedScene> {
        for installer in self.installers {
            installer(level);
        }
        let catalog = level.assets.catalog();
        self.sources.is_none_or(|sources| sources.is_current(catalog)).then_some(self.scene)
    }
}

impl SceneSources {
    fn is_current(&self, catalog: &Catalog) -> bool {
        let is_asset_unchanged = |&id: &AssetId| {
            let [old, new] = [self.assets.catalog(), catalog].map(|catalog| {
                (is_asset_missing(catalog, id), catalog.record(id).map(|record| &record.path))
            });
            old == new
        };
        self.asset_ids.iter().all(is_asset_unchanged)
            && self.file_stamps.iter().all(|(file, stamp)| FileStamp::from_path(file) == *stamp)
    }
}
