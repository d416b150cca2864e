//! Resolves assets, spawns prefabs and loads scenes for a running game.

use std::rc::Rc;

use caffeine_assets::{AssetLoader, AssetReader, AssetType, FileError, FormatError, ProjectPath};
use caffeine_ecs::{AssetId, EntityId, Registry, World};

use super::{
    InstanceSpawner, Level,
    prefab_spawner::{PrefabSpawner, clone_world_for_play},
};
use crate::{
    document::{
        format::{LoadedScene, SceneSerializer},
        references::validate_references,
    },
    project::resolution::{resolve_asset, resolve_scene},
};

impl Level {
    /// Returns the id of the asset that `path_or_id` names: a project path, or an id as text. Fails
    /// if the path is unknown or the asset is not of type `kind`.
    pub fn resolve_asset(&self, path_or_id: &str, kind: AssetType) -> Result<AssetId, FormatError> {
        self.resolve_asset_by_type_name(path_or_id, Some(kind.name()))
    }

    /// Returns asset `id` as `L` loads it. The file is read on first use and after it changes.
    ///
    /// If a changed file fails to load, the error is logged once and the last good version is returned.
    pub fn load_asset<L: AssetLoader>(&mut self, id: AssetId) -> Result<Rc<L::Output>, FileError> {
        self.asset_cache.load::<L>(&self.assets, id, |error| {
            self.log.error(format_args!("{error}. The last good version is still used"));
        })
    }

    /// Spawns `prefab` as a root and returns its root entity. The file is read on first use and
    /// cached.
    pub fn spawn(&mut self, prefab: AssetId) -> Result<EntityId, FileError> {
        let prefab_error = |assets: &AssetReader, error: FormatError| {
            error.in_file(&assets.get_asset_path(prefab))
        };
        if !self.prefab_spawners.contains_key(&prefab) {
            let record = self.assets.catalog().get_available_record(prefab);
            let missing_error = || {
                prefab_error(
                    &self.assets,
                    FormatError::new("cannot spawn the prefab: the file is missing"),
                )
            };
            let scene = self.serializer().read(&record.ok_or_else(missing_error)?.path)?;
            self.prefab_spawners
                .insert(prefab, PrefabSpawner::new(&scene.world, &self.game.registry));
        }
        let spawner = &self.prefab_spawners[&prefab];
        self.check_entity_limit(spawner.len())
            .map_err(|error| prefab_error(&self.assets, error))?;
        if self.resources.get::<InstanceSpawner>().is_some() {
            let position = spawner.get_root_position();
            let result = self.spawn_instance(prefab, position);
            return result.map_err(|error| prefab_error(&self.assets, error));
        }
        (spawner.spawn(&mut self.world, &self.game.registry)).ok_or_else(|| {
            prefab_error(
                &self.assets,
                FormatError::new("cannot spawn the prefab: it has no entities"),
            )
        })
    }

    /// Replaces this scene with the one at `path` at the end of the tick. Fails if there is no such
    /// scene.
    pub fn load_scene(&mut self, path: ProjectPath) -> Result<(), FormatError> {
        let path = self.resolve_scene_path(path)?;
        self.scenes.request_scene(path);
        Ok(())
    }

    /// Returns a serializer for the scenes of this project.
    pub fn serializer(&self) -> SceneSerializer<'_> {
        SceneSerializer::new(&self.game.registry).with_reader(&self.assets)
    }

    pub(crate) fn resolve_asset_by_type_name(
        &self,
        path_or_id: &str,
        kind: Option<&str>,
    ) -> Result<AssetId, FormatError> {
        resolve_asset(self.assets.catalog(), path_or_id, kind)
    }

    /// Returns the project's spelling of `path`. Fails if there is no such scene.
    pub(super) fn resolve_scene_path(&self, path: ProjectPath) -> Result<ProjectPath, FormatError> {
        if self.scenes.get_snapshot(&path).is_some() {
            return Ok(path);
        }
        resolve_scene(self.assets.catalog(), &path).cloned()
    }

    /// Returns the world to play for `path`, and logs its warnings.
    pub(super) fn read_scene(&mut self, path: &ProjectPath) -> Result<World, FileError> {
        let preloaded = self.preload.take_scene(path).and_then(|scene| scene.install(self));
        let registry = &self.game.registry;
        let LoadedScene { world, warnings } = match (preloaded, self.scenes.get_snapshot(path)) {
            (Some(scene), _) => scene,
            (None, Some(snapshot)) => return Ok(clone_world_for_play(snapshot, registry)),
            (None, None) => {
                let scene = read_validated_scene(path, registry, &self.assets)?;
                LoadedScene { world: clone_world_for_play(&scene.world, registry), ..scene }
            }
        };
        for warning in &warnings {
            self.log.warn(format_args!("{path}: {warning}"));
        }
        Ok(world)
    }
}

/// Reads the scene at `path`, with a warning for each invalid reference.
pub(super) fn read_validated_scene(
    path: &ProjectPath,
    registry: &Registry,
    assets: &AssetReader,
) -> Result<LoadedScene, FileError> {
    let mut scene = SceneSerializer::new(registry).with_reader(assets).read(path)?;
    scene.warnings.extend(validate_references(&scene.world, registry, assets.catalog()));
    Ok(scene)
}
