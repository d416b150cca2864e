//! The `TileMap` component and its layers.

use std::ops::{Deref, DerefMut};

use caffeine_ecs::{Component, Field, FieldError, Kind, Value};
use caffeine_math::{Color, Rect2D, Vec2};

use super::{
    Cell, CellRect, Tile, TileCollision, TileGrid, TileSet, TooManyCells, grid::TileUsage,
    serialization,
};

/// Layers of tiles on a grid. Cell (0, 0) has its bottom left corner on the entity.
///
/// The cost of a clone is independent of the number of cells. Converting it to a `Value` visits
/// every cell.
///
/// ```
/// use caffeine_render::{CellRect, Tile, TileMap};
///
/// let mut map = TileMap::default();
/// map.fill(0, CellRect::from_corners([-10, -1], [10, -3]), Tile::new(0, 5))?;
/// let before = map.clone();
/// map.set(0, [40, 2], Tile::new(0, 7))?;
/// assert_eq!(map.layers[0].cells.changed_chunks(&before.layers[0].cells), [[32, 0]]);
/// # Ok::<(), caffeine_render::TooManyCells>(())
/// ```
#[derive(Component, Clone, Debug, PartialEq)]
pub struct TileMap {
    /// The width and height of a cell.
    #[field(min = 0.001, max = 16_384)]
    pub cell_size: Vec2,
    /// The tile sets that cells take their tiles from. Cells refer to them by index.
    pub tile_sets: Vec<TileSet>,
    /// From back to front.
    pub layers: TileLayers,
}

/// One layer of a [`TileMap`].
#[derive(Field, Clone, Debug, PartialEq)]
pub struct TileLayer {
    /// The name shown in the palette and used by scripts.
    pub name: String,
    /// Whether it is drawn. A hidden layer still collides.
    pub visible: bool,
    /// Tints its tiles. White leaves them as they are.
    pub tint: Color,
    /// The sprite layer that it is drawn in. A higher one draws on top.
    pub layer: i32,
    /// Sorts each row by its bottom edge among the entities that have a YSort.
    pub y_sort: bool,
    /// Whether its solid and one-way tiles block bodies.
    pub collides: bool,
    /// Its cells.
    #[field(hidden)]
    pub cells: TileGrid,
}

/// A list of layers. Deserialising it fails if together they exceed the limits of a map.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TileLayers(pub Vec<TileLayer>);

impl TileMap {
    /// Returns the tile in `cell` of the layer at index `layer`.
    #[inline]
    pub fn get(&self, layer: usize, cell: Cell) -> Option<Tile> {
        self.layers.get(layer)?.cells.get(cell)
    }

    /// Sets or erases `cell`, and returns its previous tile. Does nothing if `layer` is out of
    /// range.
    pub fn set(
        &mut self,
        layer: usize,
        cell: Cell,
        tile: Option<Tile>,
    ) -> Result<Option<Tile>, TooManyCells> {
        let other_layers = self.compute_usage_excluding(layer);
        self.layers.get_mut(layer).map_or(Ok(None), |tile_layer| {
            tile_layer.cells.set_within_limits(other_layers, cell, tile)
        })
    }

    /// Sets or erases all cells in `area`. Changes nothing if `layer` is out of range or the limits
    /// would be exceeded.
    pub fn fill(
        &mut self,
        layer: usize,
        area: CellRect,
        tile: Option<Tile>,
    ) -> Result<(), TooManyCells> {
        let other_layers = self.compute_usage_excluding(layer);
        self.layers.get_mut(layer).map_or(Ok(()), |tile_layer| {
            tile_layer.cells.fill_within_limits(other_layers, area, tile)
        })
    }

    /// Returns the index of the first layer called `name`.
    pub fn find_layer(&self, name: &str) -> Option<usize> {
        self.layers.iter().position(|layer| layer.name == name)
    }

    /// Returns the collision type of `tile`, as defined by its tile set.
    pub fn collision(&self, tile: Tile) -> TileCollision {
        self.tile_sets.get(tile.set()).map(|set| set.collision(tile.index())).unwrap_or_default()
    }

    /// Returns whether a solid tile of a colliding layer blocks `cell`.
    pub fn is_solid(&self, cell: Cell) -> bool {
        let area = CellRect::from_corners(cell, cell);
        let mut layers = self.layers.iter().filter(|layer| layer.collides);
        layers.any(|layer| {
            let sets = self.tile_sets.iter().enumerate();
            let is_blocked_by = |(set_index, set): (usize, &TileSet), is_transposed: bool| {
                let footprint = set.compute_footprint(self.cell_size, is_transposed);
                let mut tiles = area
                    .subtract_offsets(footprint)
                    .cells()
                    .filter_map(|cell| layer.cells.get(cell));
                tiles.any(|tile| {
                    (tile.set(), tile.flips()[2]) == (set_index, is_transposed)
                        && set.solid.contains(&tile.index())
                })
            };
            let own_tile = layer.cells.get(cell).filter(|tile| {
                self.tile_sets.get(tile.set()).is_some_and(|set| !set.blocks_covered_cells)
            });
            own_tile.is_some_and(|tile| self.collision(tile) == TileCollision::Solid)
                || sets
                    .filter(|(_, set)| set.blocks_covered_cells)
                    .any(|set| is_blocked_by(set, false) || is_blocked_by(set, true))
        })
    }

    /// Removes the tile set at `index`, erases the cells that use it, and renumbers the cells that
    /// use later sets.
    pub fn remove_tile_set(&mut self, index: usize) -> Option<TileSet> {
        let removed = (index < self.tile_sets.len()).then(|| self.tile_sets.remove(index))?;
        for layer in self.layers.iter_mut() {
            let old = layer.cells.clone();
            for (cell, tile) in old.tiles().filter(|(_, tile)| tile.set() >= index) {
                let [x, y, diagonal] = tile.flips();
                let kept = (tile.set() > index).then(|| Tile::new(tile.set() - 1, tile.index()));
                // No empty cell becomes occupied, so this cannot exceed a limit.
                _ = layer
                    .cells
                    .set(cell, kept.flatten().map(|moved| moved.with_flips(x, y, diagonal)));
            }
        }
        Some(removed)
    }

    /// Returns the cell that contains the local-space point `local`.
    #[inline]
    pub fn cell_at(&self, local: Vec2) -> Cell {
        [0, 1].map(|i| (local[i] / self.cell_size[i]).floor() as i32)
    }

    /// Returns the local-space rectangle of `cell`.
    #[inline]
    pub fn cell_rect(&self, cell: Cell) -> Rect2D {
        self.block_rect(CellRect { min: cell, max: cell })
    }

    /// Returns the local-space rectangle of `block`.
    #[inline]
    pub fn block_rect(&self, block: CellRect) -> Rect2D {
        let [x, y] = block.min.map(|coordinate| coordinate as f32);
        let [columns, rows] = block.size().map(|count| count as f32);
        let [width, height] = self.cell_size.into();
        Rect2D::new(x * width, y * height, columns * width, rows * height)
    }

    /// Returns the bounds of the occupied cells of all layers.
    pub fn bounds(&self) -> Option<CellRect> {
        self.layers.iter().filter_map(|layer| layer.cells.bounds()).reduce(CellRect::union)
    }

    fn compute_usage_excluding(&self, layer: usize) -> TileUsage {
        let other_layers = self.layers.iter().enumerate().filter(|&(index, _)| index != layer);
        other_layers.fold(TileUsage::default(), |sum, (_, other)| sum + other.cells.usage())
    }
}

impl Default for TileMap {
    fn default() -> Self {
        Self {
            cell_size: Vec2::repeat(16.0),
            tile_sets: vec![TileSet::default()],
            layers: TileLayers(vec![TileLayer::default()]),
        }
    }
}

impl TileLayer {
    /// An empty layer.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            visible: true,
            tint: Color::WHITE,
            layer: 0,
            y_sort: false,
            collides: true,
            cells: TileGrid::default(),
        }
    }
}

impl Default for TileLayer {
    fn default() -> Self {
        Self::new("Layer")
    }
}

impl TileLayers {
    /// Returns the number of chunks that the layers in the saved `value` need, without allocating
    /// them.
    pub fn count_saved_chunks(value: &Value) -> Result<u64, FieldError> {
        let layers = if let Value::List(layers) = value { &layers[..] } else { &[] };
        let mut total = TileUsage::default();
        for (index, layer) in layers.iter().enumerate() {
            let Some(cells) = layer.get("cells") else { continue };
            total = serialization::add_saved_usage(cells, total)
                .map_err(|error| error.with_parent("cells").with_parent(index))?;
        }
        Ok(total.chunks)
    }

    /// Returns the total chunk count, or an error if the layers together exceed the limits of a
    /// map.
    pub fn count_chunks(&self) -> Result<u64, TooManyCells> {
        let total = self.iter().fold(TileUsage::default(), |sum, layer| sum + layer.cells.usage());
        Ok(total.check_limits()?.chunks)
    }
}

impl Field for TileLayers {
    const KIND: Kind = Vec::<TileLayer>::KIND;

    fn to_value(&self) -> Value {
        self.0.to_value()
    }

    fn from_value(value: &Value) -> Result<Self, FieldError> {
        if matches!(value, Value::List(layers) if layers.len() > 1) {
            Self::count_saved_chunks(value)?;
        }
        Vec::from_value(value).map(Self)
    }
}

impl Deref for TileLayers {
    type Target = Vec<TileLayer>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for TileLayers {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
