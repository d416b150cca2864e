//! The sparse, copy-on-write cell storage of a tile layer, and the size limits of a map.

use super::{
    Cell, CellRect, Tile,
    trie::{self, CHUNK_BITS, CHUNK_SIZE, ChunkRows, NodeLink, NodeRegion},
};

/// The cells of one layer, unbounded in every direction.
///
/// They are stored in square, copy-on-write chunks. Cloning takes constant time, and
/// [`changed_chunks`](Self::changed_chunks) takes time proportional to the differences.
#[derive(Clone, Default)]
pub struct TileGrid {
    pub(super) root: NodeLink,
}

/// A square of [`Chunk::SIDE`] cells a side, of which at least one is in use.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    /// Its bottom left cell, which identifies the chunk.
    pub origin: Cell,
    /// Its cells, as `rows[y][x]` from `origin`.
    pub rows: &'a ChunkRows,
}

/// The error for a change that would exceed a tile map's cell or chunk limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a tile map is limited to 64 million cells in use, in at most {} chunks of 32×32",
    TileGrid::MAX_CHUNKS
)]
pub struct TooManyCells;

impl Chunk<'_> {
    /// The width and height of every chunk, in cells.
    pub const SIDE: i32 = CHUNK_SIZE as i32;

    /// The origin of the chunk that holds `cell`.
    #[inline]
    pub fn get_origin(cell: Cell) -> Cell {
        cell.map(|coordinate| coordinate >> CHUNK_BITS << CHUNK_BITS)
    }

    /// The cells of the chunk that holds `cell`.
    #[inline]
    pub fn get_area(cell: Cell) -> CellRect {
        let min = Self::get_origin(cell);
        CellRect { min, max: min.map(|low| low + (Self::SIDE - 1)) }
    }

    /// Its cells in use, row by row from the bottom left.
    pub fn tiles(self) -> impl Iterator<Item = (Cell, Tile)> {
        let cells = Self::get_area(self.origin).cells();
        cells.zip(self.rows.as_flattened()).filter_map(|(cell, tile)| Some((cell, (*tile)?)))
    }
}

impl TileGrid {
    /// The maximum number of occupied cells in a map, over all its layers.
    pub const MAX_CELLS: u64 = 64 << 20;
    /// The maximum number of chunks in a map, which bounds the memory of a sparse map.
    pub const MAX_CHUNKS: u64 = 1 << 18;

    /// Returns the number of occupied cells.
    pub fn len(&self) -> u64 {
        self.usage().cells
    }

    /// Whether no cell is in use.
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    /// Returns the tile in `cell`.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<Tile> {
        trie::find_chunk(&self.root, cell)?[cell[1] as usize % CHUNK_SIZE]
            [cell[0] as usize % CHUNK_SIZE]
    }

    /// Sets or erases `cell`, and returns its previous tile. It checks the limits against this grid
    /// alone; [`TileMap::set`](super::TileMap::set) counts every layer.
    pub fn set(&mut self, cell: Cell, tile: Option<Tile>) -> Result<Option<Tile>, TooManyCells> {
        self.set_within_limits(TileUsage::default(), cell, tile)
    }

    /// Sets or erases all cells in `area`. If that would exceed the limits, it returns an error and
    /// changes nothing.
    pub fn fill(&mut self, area: CellRect, tile: Option<Tile>) -> Result<(), TooManyCells> {
        self.fill_within_limits(TileUsage::default(), area, tile)
    }

    /// Returns the bounds of the occupied cells.
    pub fn bounds(&self) -> Option<CellRect> {
        trie::bounds(&self.root, NodeRegion::ROOT)
    }

    /// Iterates over the occupied cells, chunk by chunk, in an order that is independent of editing
    /// history.
    pub fn tiles(&self) -> impl Iterator<Item = (Cell, Tile)> {
        self.chunks_in(CellRect::ALL).into_iter().flat_map(Chunk::tiles)
    }

    /// The cells in use within `area`.
    pub fn tiles_in(&self, area: CellRect) -> impl Iterator<Item = (Cell, Tile)> {
        let tiles = self.chunks_in(area).into_iter().flat_map(Chunk::tiles);
        tiles.filter(move |(cell, _)| area.contains(*cell))
    }

    /// The chunk that holds `cell`, unless it is empty.
    #[inline]
    pub fn chunk(&self, cell: Cell) -> Option<Chunk<'_>> {
        Some(Chunk { origin: Chunk::get_origin(cell), rows: trie::find_chunk(&self.root, cell)? })
    }

    /// The chunks that touch `area` and are not empty.
    pub fn chunks_in(&self, area: CellRect) -> Vec<Chunk<'_>> {
        let mut chunks = Vec::new();
        trie::visit_chunks(&self.root, NodeRegion::ROOT, area, &mut |origin, rows| {
            chunks.push(Chunk { origin, rows });
            false
        });
        chunks
    }

    /// Returns the origins of the chunks that differ from those of `older`, including chunks that
    /// are now empty. If one grid is a clone of the other, the cost is proportional to the writes
    /// since cloning.
    pub fn changed_chunks(&self, older: &Self) -> Vec<Cell> {
        let mut found = Vec::new();
        trie::collect_changed_chunks(&self.root, &older.root, NodeRegion::ROOT, &mut found);
        found
    }

    pub(super) fn usage(&self) -> TileUsage {
        let used = self
            .root
            .as_ref()
            .map(|root| TileUsage { cells: root.cell_count, chunks: root.chunk_count });
        used.unwrap_or_default()
    }

    pub(super) fn set_within_limits(
        &mut self,
        other_layers: TileUsage,
        cell: Cell,
        tile: Option<Tile>,
    ) -> Result<Option<Tile>, TooManyCells> {
        let old = self.get(cell);
        if old != tile {
            self.fill_within_limits(other_layers, CellRect { min: cell, max: cell }, tile)?;
        }
        Ok(old)
    }

    pub(super) fn fill_within_limits(
        &mut self,
        other_layers: TileUsage,
        area: CellRect,
        tile: Option<Tile>,
    ) -> Result<(), TooManyCells> {
        if tile.is_some() {
            let filled = TileUsage::from_rect(area).check_limits()?;
            let mut total = other_layers + self.usage() + filled;
            if total.check_limits().is_err() {
                total.cells -= self.tiles_in(area).count() as u64;
                total.chunks -= self.chunks_in(area).len() as u64;
                total.check_limits()?;
            }
        }
        trie::fill_cells(&mut self.root, NodeRegion::ROOT, area, tile);
        Ok(())
    }
}

impl PartialEq for TileGrid {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.changed_chunks(other).is_empty()
    }
}

impl std::fmt::Debug for TileGrid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "TileGrid({} cells in {:?})", self.len(), self.bounds())
    }
}

/// The cell and chunk counts that are checked against a map's limits.
#[derive(Clone, Copy, Default)]
pub(super) struct TileUsage {
    pub(super) cells: u64,
    pub(super) chunks: u64,
}

impl TileUsage {
    fn from_rect(area: CellRect) -> Self {
        let [min, max] =
            [area.min, area.max].map(|cell| cell.map(|coordinate| coordinate >> CHUNK_BITS));
        Self { cells: area.area(), chunks: CellRect { min, max }.area() }
    }

    pub(super) fn check_limits(self) -> Result<Self, TooManyCells> {
        let fits = self.cells <= TileGrid::MAX_CELLS && self.chunks <= TileGrid::MAX_CHUNKS;
        fits.then_some(self).ok_or(TooManyCells)
    }
}

impl std::ops::Add for TileUsage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { cells: self.cells + other.cells, chunks: self.chunks + other.chunks }
    }
}
