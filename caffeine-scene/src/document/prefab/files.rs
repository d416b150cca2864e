//! Reads prefab files into immutable snapshots.

use std::{collections::BTreeMap, sync::Arc};

use caffeine_assets::{AssetType, Catalog, ContentHash, FormatError, ProjectPath, decode_text};
use caffeine_ecs::{AssetId, Registry, World};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{
    cache::PrefabCache,
    keys::{OVERRIDES, get_entity_key, get_prefab_id},
    metrics::add_override_chunks,
};
use crate::document::{
    format::{PartialScene, ProjectSource, SceneSerializer, SceneSize},
    references::get_last_known_path,
};

/// A snapshot of some prefab files and of all prefabs nested in them. It is cheap to clone and to
/// compare.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PrefabFiles(pub(super) Arc<BTreeMap<AssetId, Arc<PrefabFile>>>);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct PrefabFile {
    /// Its path, for messages.
    pub(super) name: String,
    /// The parsed content, or the error that makes the prefab unusable.
    pub(super) content: Result<PrefabContent, String>,
}

/// A prefab's text, with the counts needed to reject an oversized or cyclic prefab without
/// expanding it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct PrefabContent {
    pub(super) text: String,
    pub(super) hash: ContentHash,
    pub(super) entities: usize,
    /// The chunk count of its own tile maps, and of those in its instances' overrides.
    #[serde(default)]
    pub(super) chunks: u64,
    /// The instance count of each directly nested prefab.
    pub(super) nested: BTreeMap<AssetId, usize>,
    /// The last known paths of the nested prefabs.
    paths: BTreeMap<AssetId, ProjectPath>,
}

impl PrefabContent {
    pub(super) fn parse(bytes: &[u8], registry: &Registry) -> Result<Self, FormatError> {
        let text = decode_text(bytes)?.into_owned();
        let partial_scene = PartialScene::read(text.as_bytes(), registry)?;
        let mut size = SceneSize::default();
        partial_scene.add_chunk_count(&mut size)?;
        let world = partial_scene.world;
        check_single_root(&world)?;
        for entity in world.entities() {
            add_override_chunks(&mut size, get_entity_key(entity, registry, OVERRIDES))?;
        }
        let nested = count_instances(&world, registry);
        let paths = nested
            .keys()
            .filter_map(|&id| Some((id, get_last_known_path(&world, None, id)?.clone())));
        let paths = paths.collect();
        let hash = ContentHash::from_bytes(bytes);
        Ok(Self { text, hash, entities: world.len(), chunks: size.chunk_count, nested, paths })
    }
}

pub(super) fn check_single_root(world: &World) -> Result<(), FormatError> {
    match world.scene().children().count() {
        1 => Ok(()),
        0 => Err(FormatError::new("a prefab needs exactly one root entity, found 0")),
        root_count => Err(FormatError::new(format_args!(
            "a prefab needs exactly one root entity, found {root_count}"
        ))),
    }
}

pub(super) fn count_instances(world: &World, registry: &Registry) -> BTreeMap<AssetId, usize> {
    let mut counts = BTreeMap::new();
    for prefab in world.entities().filter_map(|entity| get_prefab_id(entity, registry)) {
        *counts.entry(prefab).or_default() += 1;
    }
    counts
}

impl PrefabFiles {
    /// Returns the snapshot that the instances in `world` are expanded from.
    pub fn from_world(world: &World) -> Self {
        PrefabCache::from_world(world).map(|cache| cache.files.clone()).unwrap_or_default()
    }

    /// Returns whether the snapshot has no prefabs.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether the snapshot has an entry for `prefab`, valid or not.
    pub fn contains(&self, prefab: AssetId) -> bool {
        self.0.contains_key(&prefab)
    }

    /// Iterates over the prefabs that have an entry, valid or not.
    pub(crate) fn ids(&self) -> impl Iterator<Item = AssetId> {
        self.0.keys().copied()
    }

    /// Returns this snapshot merged with `newer`, or `None` if that changes nothing.
    pub(super) fn merge_newer(&self, newer: &Self) -> Option<Self> {
        let is_known = |(id, file)| self.0.get(id) == Some(file);
        (!Arc::ptr_eq(&self.0, &newer.0) && !newer.0.iter().all(is_known)).then(|| {
            let all = self.0.iter().chain(&*newer.0).map(|(&id, file)| (id, file.clone()));
            Self(Arc::new(all.collect()))
        })
    }
}

impl Serialize for PrefabFiles {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(id, file)| (id, &**file)))
    }
}

impl<'de> Deserialize<'de> for PrefabFiles {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let files = BTreeMap::<AssetId, PrefabFile>::deserialize(deserializer)?;
        Ok(Self(Arc::new(files.into_iter().map(|(id, file)| (id, file.into())).collect())))
    }
}

impl SceneSerializer<'_> {
    /// Reads the current files of the prefabs that `world` uses or has used.
    pub fn read_prefabs(&self, world: &World) -> PrefabFiles {
        let known = PrefabFiles::from_world(world);
        let used = count_instances(world, self.registry).into_keys();
        self.read_with_nested(world, used.chain(known.0.keys().copied()))
    }

    /// Reads `prefabs` and their nested prefabs. Without a project, the result is empty.
    pub(super) fn read_with_nested(
        &self,
        world: &World,
        prefabs: impl IntoIterator<Item = AssetId>,
    ) -> PrefabFiles {
        let Some((source, catalog)) = self.source.zip(self.catalog) else {
            return PrefabFiles::default();
        };
        let known = PrefabFiles::from_world(world);
        let mut files = BTreeMap::new();
        let with_path = |id| (id, get_last_known_path(world, None, id).cloned());
        let mut pending: Vec<_> = prefabs.into_iter().map(with_path).collect();
        while let Some((id, last_known_path)) = pending.pop() {
            if files.contains_key(&id) {
                continue;
            }
            let file = self.read_prefab(source, catalog, id, last_known_path, known.0.get(&id));
            if let Ok(PrefabContent { nested, paths, .. }) = &file.content {
                pending.extend(nested.keys().map(|id| (*id, paths.get(id).cloned())));
            }
            files.insert(id, file);
        }
        PrefabFiles(files.into())
    }

    fn read_prefab(
        &self,
        source: ProjectSource,
        catalog: &Catalog,
        id: AssetId,
        last_known_path: Option<ProjectPath>,
        known: Option<&Arc<PrefabFile>>,
    ) -> Arc<PrefabFile> {
        let path = catalog.record(id).map(|record| record.path.clone()).or(last_known_path);
        let name = path.as_ref().map_or_else(|| format!("prefab {id}"), ProjectPath::to_string);
        // Until the first scan, a prefab is read from its last known path.
        let is_scanned = catalog.entries().next().is_some();
        let bytes = match path.filter(|_| !is_scanned || catalog.get_available_record(id).is_some())
        {
            Some(path) if AssetType::from_name(path.name()) == Some(AssetType::Prefab) => {
                source.read(&path).map_err(|error| format!("{name}: {}", error.error))
            }
            Some(_) => Err(format!("{name} is not a prefab")),
            None => Err(format!("{name} is missing")),
        };
        let is_unchanged = |known: &&Arc<PrefabFile>| match (&known.content, &bytes) {
            (Ok(old), Ok(new)) => known.name == name && old.hash == ContentHash::from_bytes(new),
            _ => false,
        };
        known.filter(is_unchanged).cloned().unwrap_or_else(|| {
            let content = bytes.and_then(|bytes| {
                PrefabContent::parse(&bytes, self.registry)
                    .map_err(|error| format!("{name}: {error}"))
            });
            Arc::new(PrefabFile { name, content })
        })
    }
}
