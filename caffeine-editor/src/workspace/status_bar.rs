//! The status bar at the bottom of the editor.

use caffeine_assets::LoadProgress;
use caffeine_math::Rect2D;

use super::SceneEditor;
use crate::{
    gui::{Gui, raw, theme},
    panels::ConsolePanel,
};

impl SceneEditor {
    /// Draws the latest log message, which opens the Console when clicked, and then a progress bar
    /// or the entity counts.
    pub(super) fn draw_status_bar(&mut self, gui: &Gui, entity_count: usize) {
        raw::draw_bottom_bar(gui, || {
            let progress = self.exporter.progress().or(self.context.assets.progress());
            let bar_width = gui.px(220.0);
            let is_exporting = self.exporter.progress().is_some();
            let message_width = (gui.content_region_avail()[0] - bar_width - gui.px(12.0)).max(1.0);
            if gui.invisible_button("message", [message_width, gui.frame_height()]) {
                self.panels.focus(ConsolePanel::TITLE);
            }
            gui.mark("message");
            if let Some(entry) = self.context.log.last_entry() {
                let area = gui.item_rect();
                let (icon, color) = theme::get_severity_style(entry.severity);
                gui.draw_icon(icon, area.min().add_scalar(area.height / 2.0), color);
                gui.draw_truncated_text(
                    &entry.text,
                    Rect2D { x: area.x + area.height, width: area.width - area.height, ..area },
                    0.0,
                    color,
                );
                gui.mark(format_args!("status:{}", entry.text));
            }
            // A rescan that finds no changes is too short to show without flicker.
            if let Some(LoadProgress { done, total }) = progress.filter(|progress| {
                progress.total > 0 || is_exporting || !self.context.assets.is_scanned()
            }) {
                let _fill = gui.push_style_color(
                    imgui::StyleColor::PlotHistogram,
                    crate::gui::theme::with_alpha(crate::gui::theme::ACCENT, 0.4),
                );
                let bar = imgui::ProgressBar::new(done as f32 / total.max(1) as f32)
                    .size([bar_width, 0.0]);
                bar.overlay_text(if is_exporting {
                    "Exporting…".into()
                } else if total == 0 {
                    "Scanning…".into()
                } else {
                    format!("Loading {done} of {total}")
                })
                .build(gui);
                gui.mark("progress");
            } else {
                let selected = Some(self.context.selection.len())
                    .filter(|&count| count > 0)
                    .map(|count| format!("{count} selected of "));
                let counts = format!(
                    "{}{entity_count} {}",
                    selected.unwrap_or_default(),
                    if entity_count == 1 { "entity" } else { "entities" }
                );
                gui.dummy([bar_width, gui.frame_height()]);
                gui.draw_truncated_text(&counts, gui.item_rect(), 1.0, crate::gui::theme::DIM);
                gui.mark(counts);
            }
        });
    }
}
