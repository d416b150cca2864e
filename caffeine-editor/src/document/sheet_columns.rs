//! Stores the column count of tile sets that have none, so that widening a sheet does not renumber
//! its tiles.

use std::sync::Arc;

use caffeine_assets::{AssetId, Catalog, Fingerprint};
use caffeine_ecs::{EntityId, World};
use caffeine_render::{TileMap, TileSet};
use caffeine_scene::PrefabLink;
use foldhash::HashMap;

use super::{Document, Environment};

/// The maximum value of [`TileSet::columns`].
const MAX_COLUMN_COUNT: u32 = 16_384;

#[derive(Default)]
pub(crate) struct SheetColumnState {
    /// The catalog, scene generation and edit count at the last update.
    last_update: Option<(Arc<Catalog>, [u64; 2])>,
    /// The size of each version of a texture, or `None` if it does not load.
    sheet_sizes: HashMap<AssetId, (Option<Fingerprint>, Option<[u32; 2]>)>,
}

impl SheetColumnState {
    fn get_sheet_size(&mut self, env: &Environment, id: AssetId) -> Option<[u32; 2]> {
        let fingerprint = env.assets.catalog().get_available_record(id)?.fingerprint;
        if let Some(&(_, size)) = self.sheet_sizes.get(&id).filter(|entry| entry.0 == fingerprint) {
            return size;
        }
        // The viewport reports a texture that does not load.
        let size = env.assets.load_texture(id).ok().map(|image| [image.width(), image.height()]);
        self.sheet_sizes.insert(id, (fingerprint, size));
        size
    }
}

/// Returns the number of columns of `set` that fit in a texture of `sheet_size`.
pub(crate) fn count_fitting_columns(set: &TileSet, sheet_size: [u32; 2]) -> u32 {
    TileSet { columns: 0, ..set.clone() }.compute_grid_size(sheet_size)[0].min(MAX_COLUMN_COUNT)
}

impl Document {
    /// Replaces each `columns` of 0 with the count that it currently stands for. That changes nothing
    /// visible, so it adds no undo entry. Prefab instances are skipped, since they would gain an
    /// override.
    pub(crate) fn store_sheet_columns(&mut self, env: &Environment, world: &mut World) {
        let state = &mut self.sheet_columns;
        let revision = [self.scene_generation, self.edit_count];
        let is_current = state.last_update.as_ref().is_some_and(|(catalog, last_revision)| {
            Arc::ptr_eq(catalog, env.assets.catalog()) && *last_revision == revision
        });
        if is_current || self.history.transaction.is_some() {
            return;
        }
        state.last_update = Some((Arc::clone(env.assets.catalog()), revision));
        let mut column_counts = Vec::new();
        for (id, map) in world.query::<(EntityId, &TileMap)>() {
            if world
                .entity(id)
                .and_then(|entity| PrefabLink::from_entity(entity, env.registry))
                .is_some()
            {
                continue;
            }
            for (index, set) in map.tile_sets.iter().enumerate().filter(|(_, set)| set.columns == 0)
            {
                let size = set.texture.and_then(|texture| state.get_sheet_size(env, texture));
                column_counts
                    .extend(size.map(|size| (id, index, count_fitting_columns(set, size))));
            }
        }
        for (id, index, column_count) in column_counts {
            if let Some(map) = world.get_mut::<TileMap>(id) {
                map.tile_sets[index].columns = column_count;
            }
        }
    }
}
