//! The per-world cache of prefab files and templates that instances are expanded from.

use std::sync::{Arc, OnceLock};

use caffeine_assets::FormatError;
use caffeine_ecs::{AssetId, EntityId, Registry, World};
use foldhash::HashMap;

use super::{
    PrefabFiles, PrefabMember,
    expand::{expand_instance, rebase_instance},
    files::{PrefabContent, count_instances},
    keys::get_prefab_id,
    metrics::{PrefabMetrics, compute_prefab_metrics, compute_size_with_cache},
    template::PrefabTemplate,
};
use crate::document::{
    edit::EditError,
    format::{SceneSerializer, SceneSize},
    references::describe_entity,
};

/// A component of the scene entity, in a world that has used prefabs.
pub(super) struct PrefabCache {
    pub(super) files: PrefabFiles,
    /// Each prefab's entry, or the error that makes it unusable.
    entries: HashMap<AssetId, Result<PrefabCacheEntry, String>>,
}

#[derive(Clone)]
struct PrefabCacheEntry {
    metrics: PrefabMetrics,
    /// Built when an instance first needs it, which is after every limit has been checked.
    template: Arc<OnceLock<Result<Arc<PrefabTemplate>, String>>>,
}

impl PrefabCache {
    pub(super) fn from_world(world: &World) -> Option<&Arc<Self>> {
        world.scene().get()
    }

    /// Creates a cache for `files`, reusing the templates of `old` whose version is unchanged.
    pub(super) fn new(files: PrefabFiles, old: Option<&Arc<Self>>) -> Arc<Self> {
        let mut measured = HashMap::default();
        let entries = files.0.iter().map(|(&id, file)| {
            let usable = file.content.as_ref().map_err(String::clone);
            let entry = usable.and_then(|_| {
                let measure = compute_prefab_metrics(&files, id, &mut Vec::new(), &mut measured)?;
                let old = old.and_then(|old| old.get_entry(id).ok());
                let same = old.filter(|old| old.metrics.version == measure.version);
                Ok(same.cloned().unwrap_or_else(|| PrefabCacheEntry {
                    metrics: measure,
                    template: Arc::default(),
                }))
            });
            (id, entry)
        });
        Arc::new(Self { entries: entries.collect(), files })
    }

    fn get_entry(&self, prefab: AssetId) -> Result<&PrefabCacheEntry, String> {
        let entry = self.entries.get(&prefab).ok_or_else(|| format!("prefab {prefab} is missing"));
        entry?.as_ref().map_err(String::clone)
    }

    /// Returns the size of an instance without overrides, or the error that prevents instantiation.
    pub(super) fn get_instance_size(&self, prefab: AssetId) -> Result<SceneSize, String> {
        self.get_entry(prefab).map(|entry| entry.metrics.size)
    }

    pub(super) fn get_content(&self, prefab: AssetId) -> Option<&PrefabContent> {
        self.files.0.get(&prefab)?.content.as_ref().ok()
    }

    pub(super) fn get_template(
        self: &Arc<Self>,
        prefab: AssetId,
        registry: &Registry,
    ) -> Result<Arc<PrefabTemplate>, String> {
        let build = || {
            let world = self.load_world(prefab, registry).map_err(|error| error.to_string())?;
            Ok(Arc::new(PrefabTemplate::new(
                prefab,
                &world,
                registry,
                collect_prefab_errors(&world, registry),
            )))
        };
        self.get_entry(prefab)?.template.get_or_init(build).clone()
    }

    /// Loads `prefab` into a new world, with its nested instances expanded.
    pub(super) fn load_world(
        self: &Arc<Self>,
        prefab: AssetId,
        registry: &Registry,
    ) -> Result<World, FormatError> {
        let corrupt_error =
            || FormatError::new(format_args!("the cached copy of prefab {prefab} is corrupt"));
        let content = self.get_content(prefab).ok_or_else(corrupt_error)?;
        let mut world = SceneSerializer::new(registry).from_bytes(content.text.as_bytes())?.world;
        // The counts in `content` may come from a journal, so they are verified.
        if world.is_empty() || count_instances(&world, registry) != content.nested {
            return Err(corrupt_error());
        }
        self.apply_to_world(&mut world, registry).map_err(FormatError::new)?;
        Ok(world)
    }

    /// Makes this the cache of `world`, expands or rebases every instance, and returns the
    /// warnings.
    fn apply_to_world(
        self: &Arc<Self>,
        world: &mut World,
        registry: &Registry,
    ) -> Result<Vec<FormatError>, EditError> {
        compute_size_with_cache(Some(self), world, registry)?;
        let instances = world
            .entities()
            .filter_map(|entity| Some((entity.id(), get_prefab_id(entity, registry)?)));
        let instances: Vec<_> = instances.collect();
        world.insert(EntityId::SCENE, Arc::clone(self))?;
        let mut warnings = Vec::new();
        for (root, prefab) in instances {
            let old = world.get::<PrefabMember>(root).map(|member| &member.template);
            match (old, self.get_template(prefab, registry).ok()) {
                (None, None) => {}
                (Some(old), Some(new)) if Arc::ptr_eq(old, &new) => {}
                (None, Some(new)) => warnings.extend(expand_instance(world, registry, root, new)?),
                (Some(_), new) => warnings.extend(rebase_instance(world, registry, root, new)?),
            }
        }
        Ok(warnings)
    }
}

impl PrefabFiles {
    /// Updates the instances of these prefabs in `world`, keeping their overrides. Other instances
    /// are unchanged. Returns a warning for each instance with overrides that have no effect.
    ///
    /// Fails if the world would exceed a limit. It returns early if no prefab has changed, and
    /// otherwise costs one pass over the world.
    pub fn apply_to(
        &self,
        world: &mut World,
        registry: &Registry,
    ) -> Result<Vec<FormatError>, EditError> {
        match Self::from_world(world).merge_newer(self) {
            Some(files) => PrefabCache::new(files, PrefabCache::from_world(world))
                .apply_to_world(world, registry),
            None => Ok(Vec::new()),
        }
    }
}

/// Shares the prefab cache of `from` with the empty world `to`, so that its instances can be
/// spawned there.
pub(crate) fn share_prefab_cache(from: &World, to: &mut World) -> Result<(), FormatError> {
    let cache = PrefabCache::from_world(from).cloned();
    cache.map_or(Ok(()), |cache| to.insert(EntityId::SCENE, cache).map_err(FormatError::new))
}

/// Returns an error for each instance in `world` whose prefab, or a nested one, cannot be expanded.
pub(crate) fn collect_prefab_errors(world: &World, registry: &Registry) -> Vec<FormatError> {
    let Some(cache) = PrefabCache::from_world(world) else { return Vec::new() };
    let errors = world.entities().filter_map(|entity| {
        let cause = match cache.get_template(get_prefab_id(entity, registry)?, registry) {
            Ok(template) => template.errors.first()?.to_string(),
            Err(cause) => cause,
        };
        Some(FormatError::at(
            describe_entity(entity),
            format_args!("cannot expand the prefab: {cause}"),
        ))
    });
    errors.collect()
}
