//! Finds the assets that a world or a prefab references, so that they can be loaded ahead of time.

use std::sync::LazyLock;

use caffeine_assets::{AssetLoader, AssetType, Catalog, FileError, LoadContext};
use caffeine_ecs::{AssetId, Registry, World};

use crate::{
    document::{asset_references::AssetReferences, format::SceneSerializer},
    plugins::builtin::builtin_registry,
};

/// The number of entities that are searched for prefabs. It bounds the delay at a scene's start.
const MAX_SEARCHED_ENTITIES: usize = 10_000;

/// Returns the prefabs that `world` references, which its scripts and systems are likely to spawn.
pub(super) fn find_referenced_prefabs(
    world: &World,
    registry: &Registry,
    catalog: &Catalog,
) -> Vec<AssetId> {
    if !catalog.entries().any(|entry| entry.kind == AssetType::Prefab) {
        return Vec::new();
    }
    let entities = world.scene().subtree().take(MAX_SEARCHED_ENTITIES);
    let is_prefab =
        |id: &AssetId| catalog.record(*id).is_some_and(|record| record.kind == AssetType::Prefab);
    AssetReferences::from_entities(entities, registry)
        .assets
        .into_iter()
        .filter(is_prefab)
        .collect()
}

/// Loads the references of a prefab.
pub(super) struct PrefabReferencesLoader;

impl AssetLoader for PrefabReferencesLoader {
    const ASSET_TYPE: AssetType = AssetType::Prefab;
    type Output = AssetReferences;

    fn load(context: &mut LoadContext) -> Result<AssetReferences, FileError> {
        // A game's own components load as unknown data, in which ids are still found.
        static REGISTRY: LazyLock<Registry> = LazyLock::new(builtin_registry);

        let serializer = SceneSerializer::new(&REGISTRY).with_reader(context.reader());
        let world = serializer.read(&context.record().path)?.world;
        Ok(AssetReferences::from_entities(world.entities(), &REGISTRY))
    }
}
