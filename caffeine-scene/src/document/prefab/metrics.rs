//! Computes the size and nesting depth of prefab instances without expanding them.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use caffeine_assets::FormatError;
use caffeine_ecs::{AssetId, EntityId, Registry, Value, World};
use caffeine_render::{Chunk, TileLayers, TileMap};
use foldhash::{HashMap, HashSet};

use super::{
    PrefabFiles, PrefabMember,
    cache::PrefabCache,
    keys::{OVERRIDES, get_entity_key, get_prefab_id},
};
use crate::document::{
    format::SceneSize,
    patch::cells::{CELLS, LAYERS, parse_cell},
};

/// The maximum nesting depth of prefabs.
pub const MAX_NESTING: usize = 32;

/// The metrics of a prefab, including its nested prefabs.
#[derive(Clone, Copy)]
pub(super) struct PrefabMetrics {
    pub(super) size: SceneSize,
    depth: usize,
    /// A hash of the content of the prefab and all nested prefabs.
    pub(super) version: u64,
}

/// Computes the metrics of `prefab`, memoized in `measured`. `ancestors` is the chain of enclosing
/// prefabs. A missing nested prefab counts as one entity.
pub(super) fn compute_prefab_metrics(
    files: &PrefabFiles,
    prefab: AssetId,
    ancestors: &mut Vec<AssetId>,
    measured: &mut HashMap<AssetId, PrefabMetrics>,
) -> Result<PrefabMetrics, String> {
    let file = files.0.get(&prefab);
    let Some((name, content)) =
        file.and_then(|file| Some((&file.name, file.content.as_ref().ok()?)))
    else {
        return Ok(PrefabMetrics { size: SceneSize::from_entity_count(1), depth: 0, version: 0 });
    };
    let known = measured.get(&prefab).copied();
    if ancestors.contains(&prefab) {
        return Err(format!("{name} contains itself"));
    } else if ancestors.len() + known.map_or(1, |known| known.depth) > MAX_NESTING {
        return Err(format!("{name} is nested past the limit of {MAX_NESTING} prefabs"));
    } else if let Some(known) = known {
        return Ok(known);
    }
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let version = hasher.hash_one(content.hash);
    let mut total = PrefabMetrics { size: SceneSize::default(), depth: 1, version };
    let mut add_size = |size| {
        let describe_error = |error: FormatError| format!("{name} is too large to expand: {error}");
        total.size.add(size).map_err(describe_error)
    };
    add_size(SceneSize { entity_count: content.entities.max(1), chunk_count: content.chunks })?;
    ancestors.push(prefab);
    for (&nested, &count) in &content.nested {
        let nested_metrics = compute_prefab_metrics(files, nested, ancestors, measured)?;
        add_size(SceneSize {
            entity_count: count.saturating_mul(nested_metrics.size.entity_count - 1),
            chunk_count: (count as u64).saturating_mul(nested_metrics.size.chunk_count),
        })?;
        total.depth = total.depth.max(nested_metrics.depth + 1);
        total.version = hasher.hash_one((total.version, nested_metrics.version));
    }
    ancestors.pop();
    measured.insert(prefab, total);
    Ok(total)
}

impl PrefabFiles {
    /// Like [`compute_world_size`], with the instances in `world` expanded from these prefabs.
    pub(crate) fn compute_expanded_size(
        &self,
        world: &World,
        registry: &Registry,
    ) -> Result<SceneSize, FormatError> {
        compute_size_with_cache(Some(&PrefabCache::new(self.clone(), None)), world, registry)
    }
}

/// Returns the size of `world`, or an error if it exceeds a limit. An instance counts as its whole
/// prefab, and a collapsed one also as the tiles in its overrides.
pub(crate) fn compute_world_size(
    world: &World,
    registry: &Registry,
) -> Result<SceneSize, FormatError> {
    compute_size_with_cache(PrefabCache::from_world(world).map(|cache| &**cache), world, registry)
}

pub(super) fn compute_size_with_cache(
    cache: Option<&PrefabCache>,
    world: &World,
    registry: &Registry,
) -> Result<SceneSize, FormatError> {
    let mut size = SceneSize::default();
    for (id, map) in world.query::<(EntityId, &TileMap)>() {
        if world.get::<PrefabMember>(id).is_none() {
            size.add_chunks(map.layers.count_chunks().map_err(FormatError::new)?)?;
        }
    }
    let Some(cache) = cache else {
        return size.add(SceneSize::from_entity_count(world.len())).map(|()| size);
    };
    for entity in world.entities() {
        let is_non_member = entity.get::<PrefabMember>().is_none();
        match get_prefab_id(entity, registry).map(|prefab| cache.get_instance_size(prefab)) {
            Some(Ok(instance)) => {
                size.add(instance)?;
                add_override_chunks(
                    &mut size,
                    get_entity_key(entity, registry, OVERRIDES).filter(|_| is_non_member),
                )?;
            }
            unusable => size
                .add(SceneSize::from_entity_count((is_non_member || unusable.is_some()).into()))?,
        }
    }
    Ok(size)
}

/// Adds the tile chunks in `overrides` to `size`. Layers that fail to parse count as zero.
pub(super) fn add_override_chunks(
    size: &mut SceneSize,
    overrides: Option<&Value>,
) -> Result<(), FormatError> {
    let count_chunks = |layers: &Value| TileLayers::count_saved_chunks(layers).unwrap_or(0);
    let count_layer_chunks = |layer: Value| count_chunks(&Value::List(vec![layer]));
    let mut painted_chunks = HashSet::default();
    for (key, value) in overrides.into_iter().flat_map(Value::entries) {
        let segments: Vec<_> = key.split('/').collect();
        size.add_chunks(match segments[..] {
            [_, "TileMap"] => value.get(LAYERS).map_or(0, count_chunks),
            [_, "TileMap", LAYERS] => count_chunks(value),
            [_, "TileMap", LAYERS, _] => count_layer_chunks(value.clone()),
            [_, "TileMap", LAYERS, _, CELLS] => {
                count_layer_chunks(Value::Map(vec![(CELLS.into(), value.clone())]))
            }
            [entity, "TileMap", LAYERS, layer, CELLS, cell] => {
                let origin = parse_cell(cell).map(Chunk::get_origin);
                painted_chunks.insert((entity, layer, origin)).into()
            }
            _ => 0,
        })?;
    }
    Ok(())
}
