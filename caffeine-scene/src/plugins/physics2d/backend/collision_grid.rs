//! The solid and one-way cells of a tile map, and their greedy merging into rectangles.

use std::collections::BTreeMap;

use caffeine_render::{Cell, CellRect, Chunk, TileCollision, TileGrid, TileMap};
use foldhash::HashMap;

/// A bit for each cell of a chunk, with a word for each row.
type CellMask = [u32; Chunk::SIDE as usize];

#[derive(Clone, Copy, Default, PartialEq)]
struct ChunkMasks {
    solid: CellMask,
    one_way: CellMask,
}

/// The union of a tile map's colliding layers.
#[derive(Default)]
pub(super) struct CollisionGrid {
    /// The layers at the last update, for change detection.
    layers: Vec<TileGrid>,
    /// The solid and one-way tile indices of each tile set at the last update.
    tile_lists: Vec<(Vec<u32>, Vec<u32>)>,
    /// The footprints of each tile set at the last update, without and with a diagonal flip.
    footprints: Vec<[CellRect; 2]>,
    /// The union of `footprints`.
    max_footprint: CellRect,
    collisions: HashMap<(usize, u32), TileCollision>,
    chunks: BTreeMap<Cell, ChunkMasks>,
}

impl CollisionGrid {
    /// Synchronizes with `map`, and returns the origins of the chunks whose collision changed.
    pub(super) fn update(&mut self, map: &TileMap) -> Vec<Cell> {
        let lists = map.tile_sets.iter().map(|set| (&set.solid, &set.one_way));
        let mut stale = Vec::new();
        let footprints = map.tile_sets.iter().map(|set| {
            [false, true].map(|is_transposed| set.compute_footprint(map.cell_size, is_transposed))
        });
        if !lists.clone().eq(self.tile_lists.iter().map(|(solid, one_way)| (solid, one_way)))
            || !footprints.clone().eq(self.footprints.iter().copied())
        {
            self.footprints = footprints.collect();
            self.max_footprint = self
                .footprints
                .iter()
                .flatten()
                .copied()
                .fold(CellRect::default(), CellRect::union);
            self.tile_lists =
                lists.map(|(solid, one_way)| (solid.clone(), one_way.clone())).collect();
            self.collisions.clear();
            for (set, (solid, one_way)) in self.tile_lists.iter().enumerate() {
                for (list, kind) in
                    [(one_way, TileCollision::OneWay), (solid, TileCollision::Solid)]
                {
                    self.collisions.extend(list.iter().map(|&tile| ((set, tile), kind)));
                }
            }
            stale.extend(self.list_chunk_origins());
            self.layers.clear();
        }
        let colliding =
            map.layers.iter().filter(|layer| layer.collides && !self.collisions.is_empty());
        let layers = colliding.map(|layer| layer.cells.clone()).collect();
        let old = std::mem::replace(&mut self.layers, layers);
        let empty = TileGrid::default();
        for index in 0..old.len().max(self.layers.len()) {
            let [new, old] = [&self.layers, &old].map(|layers| layers.get(index).unwrap_or(&empty));
            for origin in new.changed_chunks(old) {
                let CellRect { min, max } = Chunk::get_area(origin).add_offsets(self.max_footprint);
                let [min, max] = [min, max]
                    .map(|cell| cell.map(|coordinate| coordinate.div_euclid(Chunk::SIDE)));
                let chunk_positions = CellRect { min, max }.cells();
                stale.extend(
                    chunk_positions
                        .map(|position| position.map(|coordinate| coordinate * Chunk::SIDE)),
                );
            }
        }
        stale.sort_unstable();
        stale.dedup();
        stale.retain(|&origin| self.rebuild_chunk(origin));
        stale
    }

    /// Returns the origins of the chunks that have colliding cells.
    pub(super) fn list_chunk_origins(&self) -> Vec<Cell> {
        self.chunks.keys().copied().collect()
    }

    pub(super) fn get_collision(&self, cell: Cell) -> TileCollision {
        let [x, y] = cell.map(|coordinate| coordinate.rem_euclid(Chunk::SIDE) as usize);
        match self.chunks.get(&Chunk::get_origin(cell)) {
            Some(chunk) if chunk.solid[y] >> x & 1 == 1 => TileCollision::Solid,
            Some(chunk) if chunk.one_way[y] >> x & 1 == 1 => TileCollision::OneWay,
            _ => TileCollision::None,
        }
    }

    /// Returns rectangles that cover the colliding cells of the chunk at `origin`, each with
    /// whether it is one-way.
    pub(super) fn compute_blocks(&self, origin: Cell) -> Vec<(CellRect, bool)> {
        let ChunkMasks { solid, one_way } = self.chunks.get(&origin).copied().unwrap_or_default();
        let mut blocks = Vec::new();
        for (mut rows, is_one_way) in [(solid, false), (one_way, true)] {
            for bottom in 0..rows.len() {
                while rows[bottom] != 0 {
                    let left = rows[bottom].trailing_zeros();
                    let width = (rows[bottom] >> left).trailing_ones();
                    let run = u32::MAX >> (32 - width) << left;
                    // One-way rows are not merged vertically, since each is a platform.
                    let max_height = if is_one_way { 1 } else { rows.len() };
                    let covered = rows[bottom..].iter_mut().take(max_height);
                    let covered = covered.take_while(|row| **row & run == run);
                    let height = covered.fold(0, |height, row| {
                        *row &= !run;
                        height + 1
                    });
                    let min = [origin[0] + left as i32, origin[1] + bottom as i32];
                    let max = [min[0] + (width as i32 - 1), min[1] + (height - 1)];
                    blocks.push((CellRect { min, max }, is_one_way));
                }
            }
        }
        blocks
    }

    /// Rebuilds the masks of the chunk at `origin`, and returns whether they changed.
    fn rebuild_chunk(&mut self, origin: Cell) -> bool {
        let mut new = ChunkMasks::default();
        let area = Chunk::get_area(origin);
        let source_area = area.subtract_offsets(self.max_footprint);
        for (cell, tile) in self.layers.iter().flat_map(|layer| layer.tiles_in(source_area)) {
            let Some(&collision) = self.collisions.get(&(tile.set(), tile.index())) else {
                continue;
            };
            let footprint = self.footprints[tile.set()][usize::from(tile.flips()[2])];
            let mut blocked = CellRect::from_corners(cell, cell).add_offsets(footprint);
            let rows = if collision == TileCollision::Solid {
                &mut new.solid
            } else {
                // A one-way tile is one platform, at the top of its image.
                blocked.min[1] = blocked.max[1];
                &mut new.one_way
            };
            let Some(CellRect { min, max }) = blocked.intersection(area) else { continue };
            let run = u32::MAX >> (Chunk::SIDE - 1 - (max[0] - min[0])) << (min[0] - origin[0]);
            for y in min[1]..=max[1] {
                rows[(y - origin[1]) as usize] |= run;
            }
        }
        new.one_way = std::array::from_fn(|y| new.one_way[y] & !new.solid[y]);
        let old = match new == ChunkMasks::default() {
            true => self.chunks.remove(&origin),
            false => self.chunks.insert(origin, new),
        };
        old.unwrap_or_default() != new
    }
}
