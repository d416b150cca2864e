//! Resolves the tiles of a map to quad styles and average colours.

use caffeine_math::{Rect2D, Vec2};

use super::{Cell, Tile, TileMap};
use crate::{
    draw2d::sprite::{QuadStyle, SpriteRenderer},
    texture::atlas::{AtlasEntry, TextureAtlas},
};

/// The maximum margin, in cells. A tile that extends farther may be culled early at the edge of the
/// view.
const MAX_MARGIN_CELLS: f32 = 256.0;

pub(super) struct TileStyleResolver<'a> {
    pub(super) map: &'a TileMap,
    pub(super) atlas: &'a TextureAtlas,
    pub(super) is_pixel_art: bool,
}

impl<'a> TileStyleResolver<'a> {
    /// Returns the style of `tile` in `cell`, and its texture if that is loaded.
    pub(super) fn build_style(
        &self,
        cell: Cell,
        tile: Tile,
    ) -> (QuadStyle, Option<&'a AtlasEntry>) {
        let set = self.map.tile_sets.get(tile.set());
        let source = self.resolve_texture(tile);
        let [x, y, diagonal] = tile.flips();
        let (flip_x, flip_y) = if diagonal { (!y, !x) } else { (x, y) };
        let sprite = SpriteRenderer {
            flip_x,
            flip_y,
            region: source.ok().map(|(_, region)| region),
            filter: set.map(|set| set.filter).unwrap_or_default(),
            ..SpriteRenderer::default()
        };
        let entry = source.map(|(entry, _)| entry);
        let style = QuadStyle::new(&sprite, entry);
        let style = if self.is_pixel_art { style.with_pixel_art() } else { style };
        let style = if diagonal { style.with_transpose() } else { style };

        let (offset, size) = match set.filter(|set| set.texture.is_some()) {
            Some(set) if diagonal => (set.offset, set.tile_size().yx()),
            Some(set) => (set.offset, set.tile_size()),
            None => (Vec2::zeros(), self.map.cell_size),
        };
        let quad = Rect2D::new(offset.x, offset.y, size.x, size.y);
        (
            style.with_grid_position(
                quad,
                cell.map(|coordinate| coordinate as f32).into(),
                self.map.cell_size,
            ),
            entry.ok(),
        )
    }

    /// Returns the average colour of `tile`, as a premultiplied texel.
    pub(super) fn compute_mean_color(&self, tile: Tile) -> [u8; 4] {
        match self.resolve_texture(tile) {
            Ok((entry, region)) => entry.lowest_mip_copy.compute_mean_color(region),
            Err(placeholder) => placeholder.lowest_mip_copy.compute_mean_color(Rect2D::new(
                0.0,
                0.0,
                f32::MAX,
                f32::MAX,
            )),
        }
    }

    /// Returns the texture and region of `tile`, or a placeholder as `Err`.
    fn resolve_texture(&self, tile: Tile) -> Result<(&'a AtlasEntry, Rect2D), &'a AtlasEntry> {
        let set = self.map.tile_sets.get(tile.set()).ok_or(self.atlas.missing_placeholder())?;
        let entry = self.atlas.get_or_placeholder(set.texture)?;
        Ok((entry, set.region(tile.index(), entry.size).ok_or(self.atlas.missing_placeholder())?))
    }
}

/// How far the quads of a map's tiles can extend beyond their cells.
#[derive(Clone, Copy)]
pub(super) struct TileBoundsMargin {
    /// To the left and down.
    pub(super) low: Vec2,
    /// To the right and up.
    pub(super) high: Vec2,
}

impl TileBoundsMargin {
    pub(super) fn from_map(map: &TileMap) -> Self {
        let (mut low, mut high) = (Vec2::zeros(), Vec2::zeros());
        for set in &map.tile_sets {
            // A diagonal flip swaps a tile's width and height.
            let far_corner = set.offset.add_scalar(set.tile_size().max());
            low = low.sup(&-set.offset);
            high = high.sup(&(far_corner - map.cell_size));
        }
        let max_margin = map.cell_size.abs() * MAX_MARGIN_CELLS;
        Self { low: low.inf(&max_margin), high: high.inf(&max_margin) }
    }

    #[inline]
    pub(super) fn expand_rect(&self, cells: Rect2D) -> Rect2D {
        Rect2D::from_corners(cells.min() - self.low, cells.max() + self.high)
    }
}
