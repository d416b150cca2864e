//! Tile painting state: the tool, layer and stamp that the Tile Palette selects and the viewport
//! paints with.

use caffeine_render::{Cell, CellRect, Tile, TileMap};

/// The tool that a mouse drag applies to the selected tile map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TileTool {
    Brush,
    Rectangle,
    Fill,
    Eraser,
    Picker,
}

/// A reflection or 90-degree rotation of the stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StampTransform {
    X,
    Y,
    Clockwise,
}

#[derive(Default)]
pub(crate) struct Brush {
    /// The active tool. With `None`, the viewport selects and transforms entities.
    pub(crate) tool: Option<TileTool>,
    /// The index of the layer that the user selected for painting.
    pub(crate) layer_index: Option<usize>,
    pub(crate) stamp: TileStamp,
}

/// The block of tiles that is painted. It has at least one cell.
#[derive(Clone, PartialEq)]
pub(crate) struct TileStamp {
    size: [i32; 2],
    /// Row by row from the bottom left.
    tiles: Vec<Option<Tile>>,
}

impl Brush {
    /// Returns the index of the layer to paint, or `None` if `map` has no layers. The default is
    /// the first layer with collision.
    pub(crate) fn get_layer_index(&self, map: &TileMap) -> Option<usize> {
        let first_colliding = || map.layers.iter().position(|layer| layer.collides);
        Some(
            self.layer_index
                .or_else(first_colliding)
                .unwrap_or(0)
                .min(map.layers.len().checked_sub(1)?),
        )
    }

    /// Activates the brush tool, unless the active tool also paints the stamp.
    pub(crate) fn activate_paint_tool(&mut self) {
        let paints_stamp = |tool: &TileTool| matches!(tool, TileTool::Rectangle | TileTool::Fill);
        self.tool = self.tool.filter(paints_stamp).or(Some(TileTool::Brush));
    }
}

impl TileStamp {
    const MAX_SIDE: i32 = 256;

    /// Builds a stamp from the tiles in `block`, cropped to `MAX_SIDE` cells from its bottom left.
    pub(crate) fn from_block(block: CellRect, tile_at: impl Fn(Cell) -> Option<Tile>) -> Self {
        let size = block.size().map(|side| side.clamp(1, Self::MAX_SIDE as u64) as i32);
        let max = [0, 1].map(|axis| block.min[axis] + (size[axis] - 1));
        Self { size, tiles: CellRect { max, ..block }.cells().map(tile_at).collect() }
    }

    /// Returns the cells that the stamp covers when centred on `cell`.
    pub(crate) fn get_block_at(&self, cell: Cell) -> CellRect {
        let min = [0, 1].map(|axis| cell[axis].saturating_sub((self.size[axis] - 1) / 2));
        CellRect { min, max: [0, 1].map(|axis| min[axis].saturating_add(self.size[axis] - 1)) }
    }

    /// Returns the tile at `cell` when the stamp repeats from `origin` in every direction.
    pub(crate) fn get_repeated_tile(&self, origin: Cell, cell: Cell) -> Option<Tile> {
        let [x, y] =
            [0, 1].map(|axis| cell[axis].wrapping_sub(origin[axis]).rem_euclid(self.size[axis]));
        self.tiles[(y * self.size[0] + x) as usize]
    }

    pub(crate) fn tiles(&self) -> impl Iterator<Item = Tile> {
        self.tiles.iter().flatten().copied()
    }

    pub(crate) fn to_transformed(&self, flip: StampTransform) -> Self {
        let [right, top] = self.size.map(|side| side - 1);
        let max = if flip == StampTransform::Clockwise { [top, right] } else { [right, top] };
        Self::from_block(CellRect { min: [0, 0], max }, |[x, y]| {
            let source = match flip {
                StampTransform::X => [right - x, y],
                StampTransform::Y => [x, top - y],
                StampTransform::Clockwise => [right - y, x],
            };
            let tile = self.get_repeated_tile([0, 0], source)?;
            let [flip_x, flip_y, diagonal] = tile.flips();
            Some(match flip {
                StampTransform::X => tile.with_flips(!flip_x, flip_y, diagonal),
                StampTransform::Y => tile.with_flips(flip_x, !flip_y, diagonal),
                StampTransform::Clockwise => tile.with_flips(!flip_y, flip_x, !diagonal),
            })
        })
    }
}

impl Default for TileStamp {
    fn default() -> Self {
        Self { size: [1, 1], tiles: vec![Tile::new(0, 0)] }
    }
}
