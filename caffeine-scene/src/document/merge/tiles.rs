//! Merges tile maps cell by cell. Cells reference a tile set by index, so the sets are merged first,
//! and every version's cells are renumbered to match them.

use caffeine_ecs::{Field, Value};
use caffeine_render::{Cell, TileGrid};
use foldhash::HashSet;

use super::{
    lists::{AlignedLists, align_lists},
    values::ValueMerger,
};
use crate::document::{
    conflict::{BASE, ConflictKind, OURS, THEIRS},
    patch::{
        cells::{
            CELLS, LAYERS, TILE_SETS, encode_tile, format_cell, iter_changed_cells,
            list_tile_set_keys, renumber_cells,
        },
        get_at_path, get_entry_mut,
        items::{align_items, index_items, list_items, list_keys},
    },
};

/// The maximum number of conflicting cells that a layer lists individually. Past it, they are one
/// conflict.
const MAX_CELL_CONFLICTS: usize = 64;

impl ValueMerger {
    /// Returns `None` if the tile sets cannot be merged.
    pub(super) fn merge_tile_map(&mut self, maps: [&Value; 3]) -> Option<Value> {
        let lists = align_lists(TILE_SETS, maps.map(|map| map.get(TILE_SETS)))?;
        let keys = lists.each_ref().map(|items| list_keys(items));
        let mut required_keys = HashSet::default();
        for (user, remover) in [(OURS, THEIRS), (THEIRS, OURS)] {
            let removed = keys[BASE].iter().filter(|key| !keys[remover].contains(key));
            let is_newly_used = |key: &&String| {
                let [old, new] =
                    [BASE, user].map(|side| find_cells_using(maps[side], &keys[side], key));
                !new.is_subset(&old)
            };
            required_keys.extend(removed.filter(is_newly_used).cloned());
        }
        let sets = self.with_key(TILE_SETS, |merger| merger.merge_items(&lists, &required_keys));
        let (merged_keys, sets): (Vec<_>, Vec<_>) = sets.into_iter().unzip();

        let mut renumbered = maps.map(Value::clone);
        for (map, keys) in renumbered.iter_mut().zip(&keys) {
            renumber_cells(map, keys, &merged_keys);
            if let Some(map_sets) = get_entry_mut(map, TILE_SETS) {
                *map_sets = Value::List(sets.clone());
            }
        }
        let [base, ours, theirs] = &mut renumbered;
        for (map, side) in [(ours, OURS), (theirs, THEIRS)] {
            for (set, key) in merged_keys.iter().enumerate() {
                if keys[BASE].contains(key) && !keys[side].contains(key) {
                    restore_erased_cells(base, map, set);
                }
            }
        }
        self.tile_set_keys = list_tile_set_keys(&renumbered[OURS]);
        for (index, (key, set)) in merged_keys.iter().zip(&sets).enumerate() {
            self.add_collision_conflicts(&lists, key, index, set);
        }
        let merged = self.merge_entries(renumbered.each_ref());
        self.tile_set_keys.clear();
        Some(merged)
    }

    /// Adds a conflict for each tile of the merged `set` that one side made solid and the other
    /// one-way. `key` is the set's key in `lists`, and `index` its index in the merged map.
    fn add_collision_conflicts(
        &mut self,
        lists: &AlignedLists,
        key: &str,
        index: usize,
        set: &Value,
    ) {
        const FIELDS: [&str; 2] = ["solid", "oneWay"];
        let [solid, one_way] =
            FIELDS.map(|field| set.get(field).and_then(|tiles| list_items(field, tiles)));
        let (Some(solid), Some(one_way)) = (solid, one_way) else { return };
        let solid = index_items(&solid);
        let versions = lists
            .each_ref()
            .map(|items| items.iter().find(|item| item.0 == key).map(|item| item.1));
        for (tile, _) in one_way.iter().filter(|(tile, _)| solid.contains_key(tile.as_str())) {
            let values = FIELDS.map(|field| {
                let sides = versions.map(|set| get_at_path(set?, &[field.into(), tile.clone()]));
                self.create_conflict_value(
                    &[TILE_SETS, &self.tile_set_keys[index], field, tile],
                    sides,
                )
            });
            if values.iter().all(|value| value.sides[OURS] != value.sides[THEIRS]) {
                self.add_conflict_group(ConflictKind::Value, values.into());
            }
        }
    }

    /// Returns `None` if a grid is invalid, or the merged one would exceed a limit.
    pub(super) fn merge_cells(&mut self, grids: [&Value; 3]) -> Option<Value> {
        let [base, ours, theirs] = grids.map(|grid| TileGrid::from_value(grid).ok());
        let [base, ours, theirs] = [base?, ours?, theirs?];
        let mut merged = ours.clone();
        let mut conflicting = Vec::new();
        for cell in iter_changed_cells(&base, &theirs) {
            if ours.get(cell) == base.get(cell) {
                merged.set(cell, theirs.get(cell)).ok()?;
            } else if ours.get(cell) != theirs.get(cell) {
                conflicting.push(cell);
            }
        }
        let merged_value = merged.to_value();
        if conflicting.len() > MAX_CELL_CONFLICTS {
            for cell in conflicting {
                merged.set(cell, theirs.get(cell)).ok()?;
            }
            let sides = [grids[BASE], &merged_value, &merged.to_value()];
            self.add_conflict(ConflictKind::Value, sides.map(Some));
        } else {
            for cell in conflicting {
                let tiles = [&base, &ours, &theirs]
                    .map(|grid| encode_tile(grid.get(cell), &self.tile_set_keys));
                self.with_key(&format_cell(cell), |merger| {
                    merger.add_conflict(ConflictKind::Value, tiles.each_ref().map(Some))
                });
            }
        }
        Some(merged_value)
    }
}

fn decode_cells(layer: &Value) -> Option<TileGrid> {
    TileGrid::from_value(layer.get(CELLS)?).ok()
}

/// Returns the cells of `map` that use the tile set `key`, each with its layer's key and its tile's
/// index and flips.
fn find_cells_using(
    map: &Value,
    set_keys: &[String],
    key: &str,
) -> HashSet<(String, Cell, u32, [bool; 3])> {
    let mut cells = HashSet::default();
    let set = set_keys.iter().position(|other| other == key);
    let layers = map.get(LAYERS).and_then(|layers| list_items(LAYERS, layers));
    for (layer_key, layer) in layers.unwrap_or_default() {
        let grid = decode_cells(layer).unwrap_or_default();
        let tiles = grid.tiles().filter(|(_, tile)| Some(tile.set()) == set);
        cells.extend(
            tiles.map(|(cell, tile)| (layer_key.clone(), cell, tile.index(), tile.flips())),
        );
    }
    cells
}

/// Restores the cells of `map` that were erased by removing the tile set at index `set`, which a
/// conflict keeps. Resolving the conflict as a removal erases them again.
fn restore_erased_cells(base: &Value, map: &mut Value, set: usize) -> Option<()> {
    let base_layers = list_items(LAYERS, base.get(LAYERS)?)?;
    let keys = list_keys(&align_items(LAYERS, &base_layers, map.get(LAYERS)?)?);
    let base_layers = index_items(&base_layers);
    let Value::List(layers) = get_entry_mut(map, LAYERS)? else { return None };
    for (key, layer) in keys.iter().zip(layers) {
        let Some(base_layer) = base_layers.get(key.as_str()) else { continue };
        let mut grid = decode_cells(layer)?;
        for (cell, tile) in decode_cells(base_layer)?.tiles().filter(|(_, tile)| tile.set() == set)
        {
            if grid.get(cell).is_none() {
                grid.set(cell, Some(tile)).ok()?;
            }
        }
        *get_entry_mut(layer, CELLS)? = grid.to_value();
    }
    Some(())
}
