//! Modal dialogs. The caller owns the state, and draws the dialog each frame until it returns a
//! result.

use imgui::{Key, StyleVar, WindowFlags};

use super::{Gui, raw, theme};

impl Gui<'_> {
    /// Draws a modal dialog, which closes when `content` returns `Some`. It opens only once no
    /// other modal is open.
    pub(crate) fn draw_dialog<T>(
        &self,
        title: &str,
        width: f32,
        content: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        if !raw::has_modal(self) {
            self.open_popup(title);
        }
        let [screen_width, screen_height] = self.io().display_size;
        raw::place_next_window(
            self,
            [screen_width / 2.0, screen_height * 0.45],
            [0.5, 0.5],
            self.px(width).min(screen_width),
        );
        let padding = self.push_style_var(StyleVar::WindowPadding([self.px(18.0), self.px(16.0)]));
        let flags = WindowFlags::NO_TITLE_BAR
            | WindowFlags::NO_RESIZE
            | WindowFlags::NO_MOVE
            | WindowFlags::NO_SAVED_SETTINGS;
        let popup = self.modal_popup_config(title).flags(flags).begin_popup();
        padding.end();
        let _popup = popup?;
        self.draw_paragraph(theme::ACCENT, title);
        self.dummy([0.0, self.px(2.0)]);
        content().inspect(|_| self.close_current_popup())
    }

    /// Draws a row of `buttons`, and returns the value of the one pressed. The first is the
    /// default, and Escape selects the last.
    pub(crate) fn draw_dialog_buttons<T: Copy>(&self, buttons: &[(&str, T)]) -> Option<T> {
        let measure_width =
            |label: &str| (self.calc_text_size(label)[0] + self.px(24.0)).max(self.px(88.0));
        let total_width: f32 =
            buttons.iter().map(|(label, _)| measure_width(label) + self.px(6.0)).sum();
        self.dummy([0.0, self.px(4.0)]);
        self.dummy([0.0, self.frame_height()]);
        self.same_line_at_right(total_width - self.px(6.0));
        let mut result = None;
        for (index, &(label, value)) in buttons.iter().enumerate() {
            if index > 0 {
                self.same_line_with_spacing(0.0, self.px(6.0));
            }
            let pressed = if index == 0 {
                self.draw_primary_button(label, measure_width(label))
            } else {
                self.draw_button_with_width(label, measure_width(label))
            };
            result = result.or(pressed.then_some(value));
        }
        let is_escape_pressed =
            self.is_key_pressed_no_repeat(Key::Escape) && !self.is_window_appearing();
        result.or(buttons.last().filter(|_| is_escape_pressed).map(|&(_, value)| value))
    }

    /// Draws a dialog with `message` and `buttons`, and returns the value of the one pressed. Enter
    /// selects the first.
    pub(crate) fn draw_message_box<T: Copy>(
        &self,
        title: &str,
        message: &str,
        buttons: &[(&str, T)],
    ) -> Option<T> {
        self.draw_dialog(title, 500.0, || {
            self.draw_paragraph(theme::TEXT, message);
            let is_enter_pressed = self.is_enter_pressed() && !self.is_window_appearing();
            self.draw_dialog_buttons(buttons)
                .or(buttons.first().filter(|_| is_enter_pressed).map(|&(_, value)| value))
        })
    }
}
