//! A widget that shows a sprite sheet as a grid of cells, for picking tiles and frames.

use caffeine_math::{Rect2D, Vec2};
use imgui::{MouseButton, StyleColor};

use crate::{
    gui::{Gui, Point, theme},
    previews::thumbnails::PreviewImage,
};

/// The minimum cell size on screen, in pixels, at which grid lines and markers are drawn.
const MIN_DECORATED_CELL_SIZE: f32 = 6.0;

/// The grid of a sheet, in texels from its top left.
#[derive(Clone, Copy)]
pub(super) struct SheetGrid {
    /// The first cell.
    pub(super) first_cell: Rect2D,
    /// The offset from one cell to the next.
    pub(super) stride: Vec2,
    /// Columns and rows.
    pub(super) dimensions: [u32; 2],
}

/// A scrollable view of a sheet. Ctrl and the mouse wheel zoom it.
#[derive(Default)]
pub(super) struct SheetView {
    /// Screen pixels per texel, or `None` to fit the width of the panel.
    zoom: Option<f32>,
    pressed_cell: Option<[u32; 2]>,
}

/// A sheet's screen layout and mouse input in this frame. Its button is the last widget.
pub(super) struct SheetLayout<'a, 'frame> {
    gui: &'a Gui<'frame>,
    grid: SheetGrid,
    origin: Vec2,
    zoom: f32,

    /// The minimum and maximum cell of the block that is being dragged out.
    pub(super) block: Option<[[u32; 2]; 2]>,
    /// Whether that drag ended in this frame.
    pub(super) is_released: bool,
}

impl SheetGrid {
    pub(super) fn get_cell_index(&self, [column, row]: [u32; 2]) -> u32 {
        row.saturating_mul(self.dimensions[0]).saturating_add(column)
    }

    /// Returns the indices of the cells from `first` to `last`, in row-major order.
    pub(super) fn indices(&self, [first, last]: [[u32; 2]; 2]) -> impl Iterator<Item = u32> {
        (first[1]..=last[1]).flat_map(move |row| {
            (first[0]..=last[0]).map(move |column| self.get_cell_index([column, row]))
        })
    }

    fn find_nearest_cell(&self, texel: Vec2) -> [u32; 2] {
        let cell = (texel - self.first_cell.min()).component_div(&self.stride);
        [0, 1].map(|axis| (cell[axis] as u32).min(self.dimensions[axis].saturating_sub(1)))
    }
}

/// Draws a button if `fitting_count` columns fit in a sheet that is sliced into only `column_count`.
/// When it is clicked, returns the function that converts a cell's index to the wider grid.
pub(super) fn draw_add_columns_button(
    gui: &Gui,
    column_count: u32,
    fitting_count: u32,
) -> Option<impl Fn(u32) -> u32 + use<>> {
    if column_count == 0 || fitting_count <= column_count {
        return None;
    }
    let is_clicked = gui.draw_button("Use New Columns");
    gui.draw_tooltip(
        "The sheet has unused columns. This renumbers the cells so that each keeps its image. Numbers in scripts are not changed.",
    );
    is_clicked.then_some(move |index: u32| {
        (index / column_count).saturating_mul(fitting_count).saturating_add(index % column_count)
    })
}

impl SheetView {
    /// Draws the sheet in an area of `size`, where 0 fills the rest of the panel. `content` draws
    /// overlays and handles input.
    pub(super) fn draw(
        &mut self,
        gui: &Gui,
        size: [f32; 2],
        image: &PreviewImage,
        grid: SheetGrid,
        content: impl FnOnce(&SheetLayout),
    ) {
        let _fill = gui.push_style_color(StyleColor::ChildBg, theme::FIELD);
        gui.child_window("sheet").size(size).horizontal_scrollbar(true).build(|| {
            let texels = Vec2::from(image.full_size.map(|side| side as f32));
            let fit_zoom = (gui.window_size()[0] - gui.px(14.0)).max(1.0) / texels.x;
            // Keep cells large enough to click, and small enough that many are visible.
            let min_zoom = gui.px(12.0) / grid.stride.max().max(12.0);
            let max_zoom = gui.px(56.0) / grid.stride.max();
            let zoom = self.zoom.unwrap_or(fit_zoom.min(max_zoom.max(1.0)).max(min_zoom));
            if gui.is_window_hovered() && gui.is_ctrl_down() && gui.io().mouse_wheel != 0.0 {
                self.zoom = Some((zoom * (gui.io().mouse_wheel / 4.0).exp2()).clamp(0.02, 32.0));
            }
            let corner = Vec2::from(gui.cursor_screen_pos());
            gui.invisible_button("cells", Point::from((texels * zoom).map(|side| side.max(1.0))));
            image.draw_region(
                gui,
                Rect2D::from_corners(Vec2::zeros(), texels),
                gui.item_rect().corners(),
                1.0,
            );

            let mouse_cell = (!grid.dimensions.contains(&0))
                .then(|| grid.find_nearest_cell((gui.mouse_position() - corner) / zoom));
            if gui.is_item_activated() {
                self.pressed_cell = mouse_cell;
            }
            let block = self.pressed_cell.zip(mouse_cell).map(|(a, b)| {
                [[0, 1].map(|axis| a[axis].min(b[axis])), [0, 1].map(|axis| a[axis].max(b[axis]))]
            });
            let is_released = self.pressed_cell.take_if(|_| !gui.is_item_active()).is_some()
                && gui.is_mouse_released(MouseButton::Left);
            let hovered = mouse_cell.filter(|_| gui.is_item_hovered());
            let sheet = SheetLayout { gui, grid, origin: corner, zoom, block, is_released };
            sheet.for_each_visible(|index, area| {
                gui.draw_box(area, theme::with_alpha(theme::TEXT, 0.1), false);
                gui.mark_area(format_args!("cell:{index}"), area);
            });
            content(&sheet);
            if let Some(cell) = hovered {
                gui.draw_box(sheet.get_screen_rect([cell; 2]), theme::TEXT, false);
            }
        });
    }
}

impl SheetLayout<'_, '_> {
    /// Returns the screen rectangle of the cells from `first` to `last`.
    pub(super) fn get_screen_rect(&self, [first, last]: [[u32; 2]; 2]) -> Rect2D {
        let start = |[column, row]: [u32; 2]| {
            self.grid.first_cell.min()
                + self.grid.stride.component_mul(&Vec2::new(column as f32, row as f32))
        };
        let to_screen = |texel: Vec2| (self.origin + texel * self.zoom).map(f32::round);
        Rect2D::from_corners(
            to_screen(start(first)),
            to_screen(start(last) + self.grid.first_cell.size()),
        )
    }

    pub(super) fn draw_highlight(&self, area: Rect2D, color: theme::Rgba) {
        self.gui.draw_box(area, theme::with_alpha(color, 0.3), true);
        self.gui.draw_box(area, color, false);
        // A dark line inside keeps it visible on art of the same colour.
        let inner = Rect2D::from_corners(area.min().add_scalar(1.0), area.max().add_scalar(-1.0));
        self.gui.draw_box(inner, theme::BACKDROP, false);
    }

    /// Calls `visit` with the index and screen rectangle of each visible cell.
    pub(super) fn for_each_visible(&self, mut visit: impl FnMut(u32, Rect2D)) {
        if self.grid.dimensions.contains(&0)
            || self.grid.stride.min() * self.zoom < MIN_DECORATED_CELL_SIZE
        {
            return;
        }
        let window = Vec2::from(self.gui.window_pos());
        let [first, last] = [window, window + Vec2::from(self.gui.window_size())]
            .map(|point| self.grid.find_nearest_cell((point - self.origin) / self.zoom));
        for cell in (first[1]..=last[1]).flat_map(|y| (first[0]..=last[0]).map(move |x| [x, y])) {
            visit(self.grid.get_cell_index(cell), self.get_screen_rect([cell; 2]));
        }
    }
}
