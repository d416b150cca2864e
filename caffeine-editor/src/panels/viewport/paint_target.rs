//! Maps between the viewport and the cells of the tile map being painted, and draws its grid and
//! tile previews.

use caffeine_ecs::{EntityId, World};
use caffeine_math::{Affine, Rect2D, Vec2, Vec3};
use caffeine_render::{Cell, CellRect, Tile, TileMap};

use super::view::ViewportProjection;
use crate::{
    context::{EditorContext, TileTool},
    gui::theme,
};

/// The largest cell coordinate that an `f32` represents exactly.
pub(super) const MAX_CELL_COORDINATE: i32 = 1 << 24;

/// The tile map that is being painted, with its transform in the view.
pub(super) struct PaintTarget<'a, 'frame> {
    pub(super) view: ViewportProjection<'a, 'frame>,
    pub(super) entity: EntityId,
    pub(super) map: TileMap,
    world_from_local: Affine,
    pub(super) tool: TileTool,
    pub(super) layer_index: usize,
}

impl<'a, 'frame> PaintTarget<'a, 'frame> {
    /// Returns the selected tile map if a tile tool is active in 2D. Deactivates the tool if no
    /// tile map is selected.
    pub(super) fn from_selection(
        view: ViewportProjection<'a, 'frame>,
        world: &World,
        context: &mut EditorContext,
    ) -> Option<Self> {
        let entity = context.selection.entities(world).next_back();
        let Some((entity, map)) =
            entity.and_then(|entity| Some((entity, entity.get::<TileMap>()?)))
        else {
            context.tools.brush.tool = None;
            return None;
        };
        let is_paintable = !view.is_3d && !context.document.visibility.is_hidden_or_locked(entity);
        let tool = context.tools.brush.tool.filter(|_| is_paintable)?;
        let layer = context.tools.brush.get_layer_index(map)?;
        let world_from_local = view.get_drawn_transform(entity);
        Some(Self {
            view,
            entity: entity.id(),
            map: map.clone(),
            world_from_local,
            tool,
            layer_index: layer,
        })
    }

    pub(super) fn to_world(&self, local: Vec2) -> Vec3 {
        self.world_from_local.transform_point(local.push(0.0))
    }

    fn get_cell_at(&self, screen_point: Vec2) -> Option<Cell> {
        let cell =
            self.map.cell_at(self.view.screen_to_local(&self.world_from_local, screen_point)?);
        Some(cell.map(|coordinate| coordinate.clamp(-MAX_CELL_COORDINATE, MAX_CELL_COORDINATE)))
    }

    /// Returns the cell under the mouse, whose position is clamped to the viewport.
    pub(super) fn get_cell_under_mouse(&self) -> Option<Cell> {
        let area = self.view.area;
        self.get_cell_at(self.view.gui.mouse_position().sup(&area.min()).inf(&area.max()))
    }

    /// Returns the cells that are in view.
    pub(super) fn get_visible_cells(&self) -> CellRect {
        let corners =
            self.view.area.corners().into_iter().filter_map(|corner| self.get_cell_at(corner));
        let cells = corners.map(|cell| CellRect::from_corners(cell, cell));
        cells.reduce(CellRect::union).unwrap_or(CellRect::from_corners([0; 2], [0; 2]))
    }

    pub(super) fn draw_grid(&self) {
        let visible_cells = self.get_visible_cells();
        let color = theme::with_alpha(theme::DIM, 0.22);
        let area = self.map.block_rect(visible_cells);
        let cell_counts = visible_cells.size();
        if cell_counts[0] as f32 * self.view.gui.px(6.0) > self.view.area.width
            || cell_counts[1] > 1000
        {
            return;
        }
        for (axis, line) in
            (0..2).flat_map(|axis| (0..=cell_counts[axis]).map(move |line| (axis, line)))
        {
            let [from, to] = [area.min(), area.max()].map(|mut end| {
                end[axis] = area.min()[axis] + line as f32 * self.map.cell_size[axis];
                self.to_world(end)
            });
            self.view.draw_line(from, to, color, 1.0);
        }
    }

    /// Draws a translucent preview of `tile` at `cell`.
    pub(super) fn draw_tile_preview(
        &self,
        context: &mut EditorContext,
        cell: Cell,
        tile: Tile,
    ) -> Option<()> {
        let set = self.map.tile_sets.get(tile.set())?;
        let sheet =
            context.previews.request_sheet(self.view.gui, &mut context.assets, set.texture?)?;
        let region = set.region(tile.index(), sheet.full_size)?;
        let [flip_x, flip_y, diagonal] = tile.flips();
        let size = if diagonal { set.tile_size().yx() } else { set.tile_size() };
        let origin = self.map.cell_rect(cell).min() + set.offset;
        // Project each image corner, from (0, 0) at the top left to (1, 1) at the bottom right, to
        // the screen.
        let [a, b, c, d] = Rect2D::new(0.0, 0.0, 1.0, 1.0).corners().map(|corner| {
            let corner = if diagonal { corner.yx() } else { corner };
            let mirror =
                |fraction: f32, is_flipped| if is_flipped { 1.0 - fraction } else { fraction };
            let fraction = Vec2::new(mirror(corner.x, flip_x), mirror(corner.y, !flip_y));
            self.view.project(self.to_world(origin + size.component_mul(&fraction)))
        });
        sheet.draw_region(self.view.gui, region, [a?, b?, c?, d?], 0.7);
        Some(())
    }
}
