//! A tile set: the layout of tiles in a texture, and their collision types.

use caffeine_ecs::{AssetId, Field};
use caffeine_math::{Rect2D, Vec2};

use super::CellRect;
use crate::draw2d::sprite::Filter;

/// Tiles cut from a sheet. They are numbered from 0 at the top left, row by row.
#[derive(Field, Clone, Debug, PartialEq)]
pub struct TileSet {
    /// The name shown in the palette.
    pub name: String,
    /// The sheet. Without one, tiles are plain rectangles of their layer's tint.
    #[field(asset = "Texture")]
    pub texture: Option<AssetId>,
    /// The width of a tile, in texels. A tile larger than its cell extends up and right from the
    /// cell's bottom left.
    #[field(min = 1, max = 16_384)]
    pub tile_width: u32,
    /// The height of a tile, in texels.
    #[field(min = 1, max = 16_384)]
    pub tile_height: u32,
    /// Texels between the sheet's top left corner and the first tile.
    #[field(max = 16_384)]
    pub margin: u32,
    /// Texels between neighbouring tiles.
    #[field(max = 16_384)]
    pub spacing: u32,
    /// Tiles in each row, which fixes their numbers when the sheet is widened. The editor replaces 0
    /// with as many as fit.
    #[field(max = 16_384)]
    pub columns: u32,
    /// Moves the tiles' images right and up from their cells.
    pub offset: Vec2,
    /// Nearest keeps pixel art crisp when it is enlarged; linear smooths it.
    pub filter: Filter,
    /// The tiles that block from every side.
    pub solid: Vec<u32>,
    /// The tiles that block only what comes from above.
    pub one_way: Vec<u32>,
    /// Whether a tile blocks every cell that its image covers, instead of only its own cell.
    pub blocks_covered_cells: bool,
}

/// The collision type of a tile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TileCollision {
    /// It blocks nothing.
    #[default]
    None,
    /// It fills its cell.
    Solid,
    /// It blocks only what comes from above.
    OneWay,
}

impl TileSet {
    /// The maximum distance, in cells, from a tile's own cell to a cell that it blocks.
    pub const MAX_FOOTPRINT_EXTENT: i32 = 32;

    /// Creates a tile set with no margin or spacing.
    pub fn new(texture: AssetId, tile_width: u32, tile_height: u32) -> Self {
        Self { texture: Some(texture), tile_width, tile_height, ..Self::default() }
    }

    /// The width and height of a tile.
    #[inline]
    pub fn tile_size(&self) -> Vec2 {
        Vec2::new(self.tile_width as f32, self.tile_height as f32)
    }

    /// Returns the column and row counts of tiles in a texture of `sheet_size`.
    #[inline]
    pub fn compute_grid_size(&self, sheet_size: [u32; 2]) -> [u32; 2] {
        let count_fitting = |side: u32, tile: u32| {
            side.saturating_add(self.spacing).saturating_sub(self.margin)
                / tile.saturating_add(self.spacing).max(1)
        };
        let columns = if self.columns > 0 {
            self.columns
        } else {
            count_fitting(sheet_size[0], self.tile_width)
        };
        [columns, count_fitting(sheet_size[1], self.tile_height)]
    }

    /// Returns the texel rectangle of tile `index`, from the top left of a texture of `sheet_size`,
    /// or `None` if it is outside the texture.
    #[inline]
    pub fn region(&self, index: u32, sheet_size: [u32; 2]) -> Option<Rect2D> {
        let columns = self.compute_grid_size(sheet_size)[0];
        let grid_position = Vec2::new(index.checked_rem(columns)? as f32, (index / columns) as f32);
        let step = self.tile_size().add_scalar(self.spacing as f32);
        let min = grid_position.component_mul(&step).add_scalar(self.margin as f32);
        let region = Rect2D::from_corners(min, min + self.tile_size());
        (region.max() <= Vec2::from(sheet_size.map(|side| side as f32))).then_some(region)
    }

    /// Returns the cells that a colliding tile blocks, relative to its own cell. With
    /// `blocks_covered_cells` they are those whose centres its image covers, and at least one.
    /// `is_transposed` is the tile's diagonal flip.
    pub fn compute_footprint(&self, cell_size: Vec2, is_transposed: bool) -> CellRect {
        if !self.blocks_covered_cells {
            return CellRect::default();
        }
        let size = if is_transposed { self.tile_size().yx() } else { self.tile_size() };
        let clamp = |cell: f32| {
            (cell as i32).clamp(-Self::MAX_FOOTPRINT_EXTENT, Self::MAX_FOOTPRINT_EXTENT)
        };
        let min = [0, 1].map(|i| clamp((self.offset[i] / cell_size[i] + 0.5).floor()));
        let max = [0, 1]
            .map(|i| clamp(((self.offset[i] + size[i]) / cell_size[i] - 1.5).ceil()).max(min[i]));
        CellRect { min, max }
    }

    /// Returns the collision type of tile `index`. It is a linear search, so cache the result when
    /// querying many cells.
    pub fn collision(&self, index: u32) -> TileCollision {
        if self.solid.contains(&index) {
            TileCollision::Solid
        } else if self.one_way.contains(&index) {
            TileCollision::OneWay
        } else {
            TileCollision::None
        }
    }

    /// Sets the collision type of tile `index`.
    pub fn set_collision(&mut self, index: u32, collision: TileCollision) {
        let lists =
            [(&mut self.solid, TileCollision::Solid), (&mut self.one_way, TileCollision::OneWay)];
        for (list, kind) in lists {
            list.retain(|&other| other != index);
            if kind == collision {
                list.insert(list.partition_point(|&other| other < index), index);
            }
        }
    }
}

impl Default for TileSet {
    fn default() -> Self {
        Self {
            name: "Tiles".into(),
            texture: None,
            tile_width: 16,
            tile_height: 16,
            margin: 0,
            spacing: 0,
            columns: 0,
            offset: Vec2::zeros(),
            filter: Filter::Nearest,
            solid: Vec::new(),
            one_way: Vec::new(),
            blocks_covered_cells: false,
        }
    }
}
