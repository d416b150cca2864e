//! The GPU representation of a square region of a layer. At full detail it is one chunk with a quad
//! per tile. At low detail it is one small image, which covers a larger region the smaller it is on
//! screen.

use std::ops::Range;

use caffeine_math::Affine;
use foldhash::HashMap;

use super::{
    Cell, CellRect, Chunk, TileLayer, TileMap,
    style_resolver::TileStyleResolver,
    trie::{CHUNK_BITS, CHUNK_SIZE},
};
use crate::{
    draw2d::sprite::{Filter, QuadBuildContext, QuadGroup, QuadStyle, SpriteRenderer, SpriteStore},
    texture::{
        atlas::{AtlasEntry, TextureAtlas},
        mip::MipLevel,
    },
};

/// A square of 2^`log2_size` cells a side, aligned to its size.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PatchRegion {
    pub(super) min: Cell,
    pub(super) log2_size: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum PatchDetail {
    Image,
    Tiles,
}

#[derive(Default)]
pub(super) struct TilePatch {
    /// Tiles go row by row from the bottom left.
    pub(super) quads: QuadGroup,
    /// For each row: a bit mask of the occupied columns, and the offset of its first quad.
    rows: [(u32, u16); CHUNK_SIZE],
    image: Option<AtlasEntry>,
    pub(super) was_visible: bool,
}

impl PatchRegion {
    pub(super) const MAX_LOG2_SIZE: u32 = 31;

    pub(super) fn from_cell(cell: Cell, log2_size: u32) -> Self {
        Self { min: cell.map(|coordinate| coordinate >> log2_size << log2_size), log2_size }
    }

    pub(super) fn cells(self) -> CellRect {
        CellRect {
            min: self.min,
            max: self.min.map(|low| low + (i32::MAX >> (31 - self.log2_size))),
        }
    }

    /// Returns the distinct squares of size 2^`log2_size` that contain the corners of `area`.
    pub(super) fn cover_rect(area: CellRect, log2_size: u32) -> impl Iterator<Item = Self> {
        let [min, max] =
            [area.min, area.max].map(|cell| cell.map(|coordinate| coordinate >> log2_size));
        CellRect { min, max }.cells().map(move |position| Self {
            min: position.map(|coordinate| coordinate << log2_size),
            log2_size,
        })
    }
}

impl TilePatch {
    pub(super) fn new(
        square: PatchRegion,
        detail: PatchDetail,
        map: &TileMap,
        layer: &TileLayer,
        pose: &Affine,
        context: &mut QuadBuildContext,
    ) -> Self {
        let mut patch = Self::default();
        let resolver = TileStyleResolver {
            map,
            atlas: context.atlas,
            is_pixel_art: context.store.is_pixel_art(),
        };
        let mut styles = Vec::new();
        if detail == PatchDetail::Tiles {
            for (cell, tile) in layer.cells.chunk(square.min).into_iter().flat_map(Chunk::tiles) {
                let (column_mask, start) = &mut patch.rows[cell[1] as usize % CHUNK_SIZE];
                *start = if *column_mask == 0 { styles.len() as u16 } else { *start };
                *column_mask |= 1 << (cell[0] as usize % CHUNK_SIZE);
                styles.push(resolver.build_style(cell, tile).0);
            }
            context.stats.tiles_built += styles.len();
        } else if let Some(image) = build_low_detail_image(square, layer, &resolver) {
            context.stats.tiles_built += image.texels.len();
            let entry = patch.image.insert(context.atlas.add_image(image));
            let sprite = SpriteRenderer { filter: Filter::Nearest, ..SpriteRenderer::default() };
            let corner = |cell: Cell, step: f32| {
                map.cell_size
                    .zip_map(&cell.into(), |size, coordinate| size * (coordinate as f32 + step))
            };
            let CellRect { min, max } = square.cells();
            styles.push(
                QuadStyle::new(&sprite, Ok(entry)).with_corners(corner(min, 0.0), corner(max, 1.0)),
            );
        }
        let tint = layer.tint.to_premultiplied_linear();
        for style in &mut styles {
            *style = style.with_tint(tint);
        }
        context.store.set_quads(&mut patch.quads, &styles, pose);
        patch
    }

    /// Returns the instance indices of the tiles in `columns` of `row`.
    #[inline]
    pub(super) fn get_row_instances(&self, row: usize, columns: Range<usize>) -> &[u32] {
        let (column_mask, start) = self.rows[row];
        let count_before =
            |column: usize| (u64::from(column_mask) & ((1 << column) - 1)).count_ones() as usize;
        &self.quads.instance_indices[usize::from(start)..]
            [count_before(columns.start)..count_before(columns.end)]
    }

    pub(super) fn release(&mut self, store: &mut SpriteStore, atlas: &mut TextureAtlas) {
        store.release_quads(&mut self.quads);
        if let Some(entry) = self.image.take() {
            atlas.free(entry);
        }
    }
}

/// Builds a 32×32 image by sampling cells evenly over `square`. Returns `None` if all samples are
/// empty.
fn build_low_detail_image(
    square: PatchRegion,
    layer: &TileLayer,
    resolver: &TileStyleResolver,
) -> Option<MipLevel> {
    let mut means = HashMap::default();
    let steps = CellRect { min: [0, 0], max: [Chunk::SIDE - 1; 2] }.cells();
    let texels = steps.map(|[x, y]| {
        let step = [x, Chunk::SIDE - 1 - y].map(|offset| offset << (square.log2_size - CHUNK_BITS));
        let tile = layer.cells.get([0, 1].map(|i| square.min[i] + step[i]));
        tile.map_or([0; 4], |tile| {
            *means.entry(tile).or_insert_with(|| resolver.compute_mean_color(tile))
        })
    });
    let texels = texels.collect();
    (!means.is_empty()).then_some(MipLevel { size: [CHUNK_SIZE as u32; 2], texels })
}
