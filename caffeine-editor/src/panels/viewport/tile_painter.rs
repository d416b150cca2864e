//! Paints the selected tile map with the mouse. All functions assume that the viewport's button is
//! the last widget.

use std::collections::BTreeMap;

use caffeine_ecs::World;
use caffeine_render::{Cell, CellRect, Tile, TileGrid};
use caffeine_scene::Edit;
use imgui::{Key, MouseButton};

use super::{
    paint_target::{MAX_CELL_COORDINATE, PaintTarget},
    view::draw_caption,
};
use crate::{
    context::{EditorContext, TileStamp, TileTool},
    gui::theme,
};

/// The maximum number of cells that one rectangle or fill changes, so that an accidental drag
/// cannot stall the editor.
const MAX_STROKE_CELLS: u64 = 2048 * 2048;
/// The maximum number of tiles in a preview. A larger block is only outlined.
const MAX_PREVIEW_TILES: u64 = 4096;

#[derive(Default)]
pub(super) struct TilePainter {
    stroke: Option<PaintStroke>,
}

struct PaintStroke {
    tool: TileTool,
    erases: bool,
    /// The layer's cells at the start of the stroke.
    original_cells: TileGrid,
    start: Cell,
    last: Cell,
    /// The cells painted so far, keyed by (row, column).
    cells: BTreeMap<(i32, i32), Option<Tile>>,
}

impl TilePainter {
    /// Applies mouse input. Call it before rendering, so that the image does not lag by a frame.
    pub(super) fn paint(
        &mut self,
        target: Option<&PaintTarget>,
        world: &mut World,
        context: &mut EditorContext,
        accepts_input: bool,
    ) {
        let Some((target, cell)) =
            target.and_then(|target| Some((target, target.get_cell_under_mouse()?)))
        else {
            return self.stroke = None;
        };
        let gui = target.view.gui;
        let is_right = gui.is_mouse_clicked(MouseButton::Right);
        let is_stroke_start =
            accepts_input && gui.is_item_activated() && !gui.is_mouse_down(MouseButton::Middle);
        if is_stroke_start {
            let tool = if gui.is_ctrl_down() { TileTool::Picker } else { target.tool };
            self.stroke = Some(PaintStroke {
                tool,
                erases: is_right || tool == TileTool::Eraser,
                original_cells: target.map.layers[target.layer_index].cells.clone(),
                start: cell,
                last: cell,
                cells: BTreeMap::new(),
            });
        } else if gui.is_key_pressed(Key::Escape) && self.stroke.take().is_none() && accepts_input {
            context.tools.brush.tool = None;
        }
        let Some(stroke) = &mut self.stroke else { return };
        let is_released = gui.is_item_released();
        if !(gui.is_item_active() || is_released) {
            // The stroke was interrupted.
            return self.stroke = None;
        }
        let from = std::mem::replace(&mut stroke.last, cell);
        if matches!(stroke.tool, TileTool::Brush | TileTool::Eraser)
            && (is_stroke_start || from != cell)
        {
            stroke.paint_line(from, &context.tools.brush.stamp);
            let cells = stroke.cells.iter().map(|(&(y, x), &tile)| ([x, y], tile));
            let edit =
                Edit::paint(target.entity, target.layer_index, &stroke.original_cells, cells);
            context.preview_last_item(gui, world, stroke.label(), Vec::from_iter(edit));
        }
        if is_released {
            stroke.finish(target, world, context);
            self.stroke = None;
        }
    }

    /// Draws a preview of what a click or a release would paint.
    pub(super) fn draw_preview(
        &self,
        target: &PaintTarget,
        context: &mut EditorContext,
        is_hovered: bool,
    ) {
        let Some(cell) =
            target.get_cell_under_mouse().filter(|_| is_hovered || self.stroke.is_some())
        else {
            return;
        };
        let gui = target.view.gui;
        let stamp = context.tools.brush.stamp.clone();
        let idle_tool = if gui.is_ctrl_down() { TileTool::Picker } else { target.tool };
        let (tool, erases, start) = match &self.stroke {
            Some(stroke) => (stroke.tool, stroke.erases, stroke.start),
            None => (idle_tool, idle_tool == TileTool::Eraser, cell),
        };
        let block = match tool {
            TileTool::Brush if !erases => stamp.get_block_at(cell),
            TileTool::Rectangle | TileTool::Picker => CellRect::from_corners(start, cell),
            _ => CellRect::from_corners(cell, cell),
        };
        let is_brushing = tool == TileTool::Brush && self.stroke.is_some();
        if !(erases || is_brushing || tool == TileTool::Picker) && block.area() <= MAX_PREVIEW_TILES
        {
            for (cell, tile) in block
                .cells()
                .filter_map(|cell| Some((cell, stamp.get_repeated_tile(block.min, cell)?)))
            {
                target.draw_tile_preview(context, cell, tile);
            }
        }
        let corners = target.map.block_rect(block).corners().map(|corner| target.to_world(corner));
        target.view.draw_polygon(
            &corners,
            if erases { theme::ERROR } else { theme::ACCENT },
            gui.px(2.0),
        );
        let [x, y] = cell;
        let [columns, rows] = block.size();
        let layer = &target.map.layers[target.layer_index];
        let name = format!("{}{}", layer.name, if layer.visible { "" } else { " (hidden)" });
        draw_caption(
            gui,
            target.view.area,
            &format!("{name}  ·  cell {x}, {y}  ·  {columns} × {rows}"),
        );
    }
}

impl PaintStroke {
    fn label(&self) -> &'static str {
        if self.erases { "Erase Tiles" } else { "Paint Tiles" }
    }

    /// Paints the line from `from` to the last cell, so that a fast move leaves no gaps. The stamp
    /// repeats on a fixed grid, so a multi-tile stamp does not smear.
    fn paint_line(&mut self, from: Cell, stamp: &TileStamp) {
        let origin = stamp.get_block_at(self.start).min;
        let delta = [0, 1].map(|axis| self.last[axis] - from[axis]);
        let step_count = delta[0].abs().max(delta[1].abs()).clamp(1, 4096);
        for step in 0..=step_count {
            let fraction = f64::from(step) / f64::from(step_count);
            let center =
                [0, 1].map(|axis| from[axis] + (f64::from(delta[axis]) * fraction).round() as i32);
            if self.erases {
                self.cells.insert((center[1], center[0]), None);
                continue;
            }
            for [x, y] in stamp.get_block_at(center).cells() {
                self.cells.extend(
                    stamp.get_repeated_tile(origin, [x, y]).map(|tile| ((y, x), Some(tile))),
                );
            }
        }
    }

    fn finish(&self, target: &PaintTarget, world: &mut World, context: &mut EditorContext) {
        let block = CellRect::from_corners(self.start, self.last);
        let (blocks, origin) = match self.tool {
            TileTool::Brush | TileTool::Eraser => return,
            TileTool::Picker => {
                let picked = TileStamp::from_block(block, |cell| self.original_cells.get(cell));
                if picked.tiles().next().is_some() {
                    context.tools.brush.stamp = picked;
                    context.tools.brush.activate_paint_tool();
                }
                return;
            }
            TileTool::Rectangle => (vec![block], block.min),
            TileTool::Fill => {
                (flood_fill(&self.original_cells, self.last, target.get_visible_cells()), self.last)
            }
        };
        let cell_count = blocks.iter().map(CellRect::area).sum::<u64>();
        if cell_count > MAX_STROKE_CELLS {
            let message = format!(
                "{}: one stroke changes at most {MAX_STROKE_CELLS} cells, but this one covers at least {cell_count}",
                self.label()
            );
            return context.log.warn(message);
        }
        let cells = blocks.into_iter().flat_map(CellRect::cells).filter_map(|cell| {
            let tile =
                context.tools.brush.stamp.get_repeated_tile(origin, cell).filter(|_| !self.erases);
            (self.erases || tile.is_some()).then_some((cell, tile))
        });
        let edit = Edit::paint(target.entity, target.layer_index, &self.original_cells, cells);
        context.perform(world, self.label(), Vec::from_iter(edit));
    }
}

/// Returns the row spans that are connected to `start` and have the same tile. A map is unbounded,
/// so a fill of empty cells is limited to `visible_cells`. Stops after more than `MAX_STROKE_CELLS`
/// cells.
fn flood_fill(grid: &TileGrid, start: Cell, visible_cells: CellRect) -> Vec<CellRect> {
    let start_tile = grid.get(start);
    let mut visited = TileGrid::default();
    let mut pending = vec![start];
    let limit = if start_tile.is_some() {
        CellRect { min: [-MAX_CELL_COORDINATE; 2], max: [MAX_CELL_COORDINATE; 2] }
    } else {
        visible_cells
    };
    let is_match = |cell: Cell| limit.contains(cell) && grid.get(cell) == start_tile;
    let mut spans = Vec::new();
    while let Some([x, y]) = pending.pop().filter(|_| visited.len() <= MAX_STROKE_CELLS) {
        if !is_match([x, y]) || visited.get([x, y]).is_some() {
            continue;
        }
        let find_end = |step: i32| {
            let columns = std::iter::successors(Some(x), |x| Some(x + step));
            columns.take_while(|&x| is_match([x, y])).last().unwrap_or(x)
        };
        let span = CellRect { min: [find_end(-1), y], max: [find_end(1), y] };
        spans.push(span);
        if visited.fill(span, Tile::new(0, 0)).is_err() {
            break;
        }
        for y in [y - 1, y + 1] {
            let starts_span =
                |&x: &i32| is_match([x, y]) && (x == span.min[0] || !is_match([x - 1, y]));
            pending.extend((span.min[0]..=span.max[0]).filter(starts_span).map(|x| [x, y]));
        }
    }
    spans
}
