//! Primitives drawn directly to the current window's draw list.

use caffeine_math::{Rect2D, Vec2};
use lucide_icons::Icon;

use super::{
    Gui, Point,
    theme::{self, Rgba},
};

impl Gui<'_> {
    pub(crate) fn draw_icon(&self, icon: Icon, center: Vec2, color: Rgba) {
        let glyph = icon.unicode().to_string();
        let corner = (center - Vec2::from(self.calc_text_size(&glyph)) / 2.0).map(f32::round);
        self.get_window_draw_list().add_text(Point::from(corner), color, glyph);
    }

    /// Draws one line of `text` in `area`, truncated with an ellipsis if too long. `align` is 0 for
    /// left, 0.5 for centre and 1 for right.
    pub(crate) fn draw_truncated_text(&self, text: &str, area: Rect2D, align: f32, color: Rgba) {
        let measure_width = |text: &str| self.calc_text_size(text)[0];
        let mut line: String =
            text.chars().take(400).map(|c| if c.is_control() { ' ' } else { c }).collect();
        self.request_glyphs(&line);
        if measure_width(&line) > area.width {
            let ends: Vec<usize> = line.char_indices().map(|(end, _)| end).collect();
            let fitting = ends.partition_point(|&end| {
                measure_width(&line[..end]) + measure_width("…") <= area.width
            });
            line.truncate(ends.get(fitting.saturating_sub(1)).copied().unwrap_or(0));
            line.push('…');
        }
        let corner = [
            area.x + (area.width - measure_width(&line)) * align,
            area.center().y - self.current_font_size() / 2.0,
        ];
        self.get_window_draw_list().add_text(corner.map(f32::round), color, line);
    }

    pub(crate) fn draw_rounded_rect(&self, area: Rect2D, color: Rgba, is_filled: bool) {
        let draw_list = self.get_window_draw_list();
        let rect = draw_list.add_rect(Point::from(area.min()), Point::from(area.max()), color);
        rect.rounding(self.px(4.0)).thickness(self.px(1.0)).filled(is_filled).build();
    }

    /// Like [`draw_rounded_rect`](Self::draw_rounded_rect), with square corners.
    pub(crate) fn draw_box(&self, area: Rect2D, color: Rgba, is_filled: bool) {
        let draw_list = self.get_window_draw_list();
        draw_list
            .add_rect(Point::from(area.min()), Point::from(area.max()), color)
            .filled(is_filled)
            .build();
    }

    /// Draws `lines` with a dark outline, so that they are visible on any background.
    pub(crate) fn draw_outlined_lines(
        &self,
        lines: impl Iterator<Item = (Vec2, Vec2)> + Clone,
        color: Rgba,
        thickness: f32,
    ) {
        let outline =
            (theme::with_alpha(theme::BACKDROP, color[3] * 0.6), thickness + self.px(2.0));
        for (color, thickness) in [outline, (color, thickness)] {
            for (from, to) in lines.clone() {
                self.draw_line(from, to, color, thickness);
            }
        }
    }

    pub(crate) fn draw_line(&self, from: Vec2, to: Vec2, color: Rgba, thickness: f32) {
        let draw_list = self.get_window_draw_list();
        draw_list.add_line(Point::from(from), Point::from(to), color).thickness(thickness).build();
    }
}
