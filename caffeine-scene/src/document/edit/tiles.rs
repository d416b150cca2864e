//! Tile layer edits, whose cost is proportional to the cells changed and not to the map's size.

use caffeine_ecs::{EntityId, Field, FieldError, Key, Record, Value, World};
use caffeine_render::{Cell, CellRect, Tile, TileGrid, TileLayer, TileMap};
use serde::{Deserialize, Serialize};

use super::{Edit, EditError};

/// A change to one layer of a [`TileMap`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LayerEdit {
    /// Sets or erases cells.
    Paint(Vec<TileRun>),
    /// Sets one of the layer's fields.
    Set(Key, Value),
    /// Inserts the layer, with these fields.
    Insert(Value),
    /// Removes the layer.
    Remove,
    /// Swaps the layer with the one at this index.
    Swap(usize),
}

/// A horizontal run of one tile: the first cell, the number of further cells, and the tile's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TileRun(Cell, u16, u32);

impl Edit {
    /// Returns the edit that sets `cells` in `layer`, or `None` if `grid`, that layer's grid,
    /// already matches. The edit is smallest when `cells` is in row-major order.
    pub fn paint(
        entity: EntityId,
        layer: usize,
        grid: &TileGrid,
        cells: impl IntoIterator<Item = (Cell, Option<Tile>)>,
    ) -> Option<Self> {
        let mut runs = Vec::new();
        let changed = cells.into_iter().filter(|&(cell, tile)| grid.get(cell) != tile);
        changed.for_each(|(cell, tile)| append_cell(&mut runs, cell, tile));
        (!runs.is_empty()).then_some(Self::TileLayer {
            entity,
            layer,
            edit: LayerEdit::Paint(runs),
        })
    }
}

impl LayerEdit {
    /// Applies the edit, and returns its inverse.
    pub(super) fn apply(
        &self,
        world: &mut World,
        entity: EntityId,
        layer: usize,
    ) -> Result<Edit, EditError> {
        let add_context = |error: FieldError| error.with_parent("TileMap");
        let map = world.get_mut::<TileMap>(entity);
        let map = map.ok_or_else(|| {
            add_context(FieldError::new(format_args!("entity {entity} has no such component")))
        })?;
        // The clone shares its cells, and leaves the map unchanged if a later run fails.
        let mut changed = map.clone();
        let edit = self.apply_to(&mut changed, layer).map_err(add_context)?;
        *map = changed;
        // An edit that equals its inverse would be treated as a no-op.
        Ok(Edit::TileLayer {
            entity,
            layer: if let Self::Swap(other) = *self { other } else { layer },
            edit,
        })
    }

    fn apply_to(&self, map: &mut TileMap, layer: usize) -> Result<Self, FieldError> {
        let last = if let Self::Swap(other) = *self { layer.max(other) } else { layer };
        if last >= map.layers.len() + usize::from(matches!(self, Self::Insert(_))) {
            return Err(FieldError::new(format_args!(
                "no layer at index {last}: the layer count is {}",
                map.layers.len()
            )));
        }
        Ok(match self {
            Self::Paint(runs) => {
                let mut undo = Vec::new();
                for &TileRun(min, extra_count, bits) in runs {
                    let area =
                        CellRect { min, max: [min[0].saturating_add(extra_count.into()), min[1]] };
                    area.cells()
                        .for_each(|cell| append_cell(&mut undo, cell, map.get(layer, cell)));
                    map.fill(layer, area, Tile::from_bits(bits)).map_err(FieldError::new)?;
                }
                undo.reverse();
                Self::Paint(undo)
            }
            Self::Set(name, value) => {
                let layer = &mut map.layers[layer];
                let index = layer.fields().iter().position(|field| field.name == name);
                let index = index.ok_or_else(|| {
                    FieldError::new(format_args!("a layer has no field {name:?}"))
                })?;
                let old = layer.get(index);
                layer.set(index, value)?;
                Self::Set(name.clone(), old)
            }
            Self::Insert(fields) => {
                map.layers.insert(layer, TileLayer::from_value(fields)?);
                Self::Remove
            }
            Self::Remove => Self::Insert(map.layers.remove(layer).to_value()),
            &Self::Swap(other) => {
                map.layers.swap(layer, other);
                Self::Swap(layer)
            }
        })
    }
}

fn append_cell(runs: &mut Vec<TileRun>, cell: Cell, tile: Option<Tile>) {
    let bits = Tile::to_bits(tile);
    match runs.last_mut() {
        Some(TileRun([x, y], extra_count, last))
            if (*y, *last) == (cell[1], bits)
                && *extra_count < u16::MAX
                && x.checked_add(i32::from(*extra_count) + 1) == Some(cell[0]) =>
        {
            *extra_count += 1
        }
        _ => runs.push(TileRun(cell, 0, bits)),
    }
}
