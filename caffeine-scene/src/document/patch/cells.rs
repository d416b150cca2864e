//! Addresses single cells of a saved tile map.
//!
//! A saved cell references its tile set by index, which changes when sets are added or removed. So
//! a changed cell references it by [item key](super::items), as in `Terrain:5x`.

use caffeine_ecs::{Component, Field, Value};
use caffeine_render::{Cell, Chunk, Tile, TileGrid, TileMap};
use foldhash::HashSet;

use super::{
    get_entry_mut,
    items::{list_items, list_keys},
};

pub(crate) const TILE_SETS: &str = "tileSets";
pub(crate) const LAYERS: &str = "layers";
pub(crate) const CELLS: &str = "cells";

/// Returns whether `path` leads to a tile map: a component, or an override that adds one.
pub(crate) fn is_tile_map_path(path: &[String]) -> bool {
    path.last().is_some_and(|key| key.rsplit('/').next() == Some(TileMap::NAME))
}

/// Returns whether `path` leads to the `field` of a tile map or of one of its items.
pub(crate) fn is_tile_field_path(path: &[String], field: &str) -> bool {
    path.last().is_some_and(|key| key == field)
        && path.iter().flat_map(|key| key.split('/')).any(|key| key == TileMap::NAME)
}

/// Formats the key of `cell`, such as `3,-4`.
pub(crate) fn format_cell([x, y]: Cell) -> String {
    format!("{x},{y}")
}

/// The inverse of [`format_cell`].
pub(crate) fn parse_cell(key: &str) -> Option<Cell> {
    let (x, y) = key.split_once(',')?;
    Some([x.parse().ok()?, y.parse().ok()?])
}

/// Encodes the content of a cell. A set that `set_keys` lacks is written as `#` and its index.
pub(crate) fn encode_tile(tile: Option<Tile>, set_keys: &[String]) -> Value {
    let Some(tile) = tile else { return Value::None };
    let set = set_keys.get(tile.set()).cloned().unwrap_or_else(|| format!("#{}", tile.set()));
    let flips = tile.flips().into_iter().zip(['x', 'y', 'd']);
    let flips: String = flips.filter_map(|(is_set, letter)| is_set.then_some(letter)).collect();
    Value::Text(format!("{set}:{}{flips}", tile.index()))
}

/// The inverse of [`encode_tile`], for a cell that is not empty.
pub(crate) fn decode_tile(value: &Value, set_keys: &[String]) -> Option<Tile> {
    let Value::Text(text) = value else { return None };
    let (set, tile) = text.rsplit_once(':')?;
    let set_index = set_keys.iter().position(|key| key == set);
    let set_index = set_index.or_else(|| set.strip_prefix('#')?.parse().ok())?;
    let index = tile.trim_end_matches(['x', 'y', 'd']);
    let [x, y, diagonal] = ['x', 'y', 'd'].map(|letter| tile.contains(letter));
    Some(Tile::new(set_index, index.parse().ok()?)?.with_flips(x, y, diagonal))
}

/// Returns the keys of the tile sets of `map`.
pub(crate) fn list_tile_set_keys(map: &Value) -> Vec<String> {
    let sets = map.get(TILE_SETS).and_then(|sets| list_items(TILE_SETS, sets));
    list_keys(&sets.unwrap_or_default())
}

/// Decodes the saved grids `old` and `new`, omitting the rows that they share.
pub(crate) fn decode_differing_rows(old: &Value, new: &Value) -> Option<[TileGrid; 2]> {
    fn index_rows(grid: &Value) -> HashSet<(&str, &str)> {
        let rows = grid.entries().iter().filter_map(|(key, row)| match row {
            Value::Text(text) => Some((&**key, text.as_str())),
            _ => None,
        });
        rows.collect()
    }
    let decode = |grid: &Value, other: &Value| {
        let other_rows = index_rows(other);
        let rows = grid.entries().iter().filter(|(key, row)| {
            !matches!(row, Value::Text(text) if other_rows.contains(&(&**key, text.as_str())))
        });
        TileGrid::from_value(&Value::Map(rows.cloned().collect())).ok()
    };
    Some([decode(old, new)?, decode(new, old)?])
}

/// Iterates over the cells in which `old` and `new` differ.
pub(crate) fn iter_changed_cells(old: &TileGrid, new: &TileGrid) -> impl Iterator<Item = Cell> {
    let cells =
        new.changed_chunks(old).into_iter().flat_map(|origin| Chunk::get_area(origin).cells());
    cells.filter(move |&cell| old.get(cell) != new.get(cell))
}

/// Converts the cells of `map` from indices into `old_keys` to indices into `new_keys`, and erases
/// those whose tile set is not in `new_keys`.
pub(crate) fn renumber_cells(map: &mut Value, old_keys: &[String], new_keys: &[String]) {
    if new_keys.starts_with(old_keys) {
        return;
    }
    let new_indices: Vec<_> =
        old_keys.iter().map(|old| new_keys.iter().position(|new| new == old)).collect();
    let Some(Value::List(layers)) = get_entry_mut(map, LAYERS) else { return };
    for cells in layers.iter_mut().filter_map(|layer| get_entry_mut(layer, CELLS)) {
        let Ok(old_grid) = TileGrid::from_value(cells) else { continue };
        let mut grid = old_grid.clone();
        for (cell, tile) in old_grid.tiles() {
            let Some(&new_index) = new_indices.get(tile.set()) else { continue };
            let [x, y, diagonal] = tile.flips();
            let renumbered = new_index.and_then(|set| Tile::new(set, tile.index()));
            // No empty cell becomes occupied, so this cannot exceed a limit.
            _ = grid.set(cell, renumbered.map(|tile| tile.with_flips(x, y, diagonal)));
        }
        *cells = grid.to_value();
    }
}
