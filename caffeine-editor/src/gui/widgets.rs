//! Shared widgets, which record their labels for tests. User text is drawn directly and never used
//! as an ImGui label, where `##` would hide the rest of it.

use std::fmt::Display;

use caffeine_math::Rect2D;
use imgui::{ItemHoveredFlags, Key, SelectableFlags, StyleColor, StyleVar};
use lucide_icons::Icon;

use super::{
    Gui,
    theme::{self, Rgba},
};

impl Gui<'_> {
    /// Draws a button, and returns whether it was clicked.
    pub fn draw_button(&self, label: &str) -> bool {
        self.draw_button_with_width(label, 0.0)
    }

    pub(crate) fn draw_button_with_width(&self, label: &str, width: f32) -> bool {
        let pressed = self.button_with_size(label, [width, 0.0]);
        self.mark(label);
        pressed
    }

    /// Draws a checkbox, and returns whether it changed `value`.
    pub fn draw_checkbox(&self, label: &str, value: &mut bool) -> bool {
        let has_changed = self.checkbox(label, value);
        self.mark(label);
        has_changed
    }

    /// Draws the highlighted default button of a dialog or screen.
    pub(crate) fn draw_primary_button(&self, label: &str, width: f32) -> bool {
        let _text = self.push_style_color(StyleColor::Text, theme::BACKDROP);
        let _idle = self.push_style_color(StyleColor::Button, theme::ACCENT);
        let _hovered = self.push_style_color(StyleColor::ButtonHovered, theme::WARNING);
        let _pressed =
            self.push_style_color(StyleColor::ButtonActive, theme::with_alpha(theme::ACCENT, 0.8));
        self.draw_button_with_width(label, width)
    }

    /// Draws a square icon button that is highlighted while `is_on`, with `label` as its tooltip.
    pub(crate) fn draw_icon_button(&self, icon: Icon, label: &str, is_on: bool) -> bool {
        let fill = self.push_style_color(
            StyleColor::Button,
            if is_on { theme::with_alpha(theme::ACCENT, 0.25) } else { theme::TRANSPARENT },
        );
        let pressed = self.button_with_size(format!("##{label}"), [self.frame_height(); 2]);
        fill.end();
        // The style's alpha is lower while the button is disabled.
        let alpha = self.clone_style().alpha;
        self.draw_icon(
            icon,
            self.item_rect().center(),
            if is_on { theme::ACCENT } else { theme::with_alpha(theme::TEXT, 0.8 * alpha * alpha) },
        );
        self.mark(label);
        self.draw_tooltip(label);
        pressed
    }

    /// Draws one button of a segmented control, highlighted while `is_on`.
    pub(crate) fn draw_segment_button(&self, label: &str, is_on: bool) -> bool {
        let (fill, text) = if is_on {
            (theme::with_alpha(theme::ACCENT, 0.25), theme::ACCENT)
        } else {
            (theme::TRANSPARENT, theme::TEXT)
        };
        let _fill = self.push_style_color(StyleColor::Button, fill);
        let _text = self.push_style_color(StyleColor::Text, text);
        self.draw_button(label)
    }

    /// Draws a section's `title` with [icon buttons](Self::draw_icon_button) at its right. Returns
    /// the index of the one pressed.
    pub(crate) fn draw_heading(
        &self,
        title: &str,
        buttons: &[(Icon, &str, bool)],
    ) -> Option<usize> {
        let [x, y] = self.cursor_screen_pos();
        let height = self.frame_height();
        let bar = Rect2D::new(x, y, self.content_region_avail()[0], height);
        let title_width = (bar.width - height * buttons.len() as f32).max(1.0);
        self.draw_rounded_rect(bar, theme::RAISED, true);
        self.draw_truncated_text(
            title,
            Rect2D::new(x + self.px(7.0), y, title_width - self.px(7.0), height),
            0.0,
            theme::TEXT,
        );
        self.dummy([title_width, height]);
        let mut pressed = None;
        for (index, &(icon, label, is_on)) in buttons.iter().enumerate() {
            self.same_line_with_spacing(0.0, 0.0);
            pressed = self.draw_icon_button(icon, label, is_on).then_some(index).or(pressed);
        }
        pressed
    }

    pub(crate) fn draw_menu_item(
        &self,
        label: &str,
        shortcut: &str,
        is_enabled: bool,
        is_checked: bool,
    ) -> bool {
        let item = self
            .menu_item_config(label)
            .shortcut(shortcut)
            .enabled(is_enabled)
            .selected(is_checked);
        let chosen = item.build();
        self.mark(label);
        chosen
    }

    /// Draws a menu item with arbitrary `text`. The caller must push a unique ID.
    pub(crate) fn draw_text_menu_item(&self, text: &str, shortcut: &str, is_enabled: bool) -> bool {
        let [x, y] = self.cursor_screen_pos();
        let width = self.calc_text_size(text)[0].min(self.px(320.0));
        // Spaces reserve the width. Their count is rounded up so that text that fits is never
        // truncated.
        let spaces = (width * 64.0 / self.calc_text_size(" ".repeat(64))[0]) as usize + 2;
        let blank = format!("{}###entry", " ".repeat(spaces));
        let chosen = self.menu_item_config(blank).shortcut(shortcut).enabled(is_enabled).build();
        self.mark(text);
        let color = if is_enabled { theme::TEXT } else { theme::with_alpha(theme::TEXT, 0.6) };
        self.draw_truncated_text(
            text,
            Rect2D::new(x, y, width, self.text_line_height()),
            0.0,
            color,
        );
        chosen
    }

    /// Draws a menu item, and returns whether it was chosen.
    pub fn draw_simple_menu_item(&self, label: &str) -> bool {
        self.draw_menu_item(label, "", true, false)
    }

    /// Draws a submenu, and calls `content` while it is open.
    pub fn draw_submenu(&self, label: &str, content: impl FnOnce()) {
        match self.begin_menu(label) {
            Some(_menu) => content(),
            None => self.mark(label),
        }
    }

    /// Draws a selectable row with an icon and arbitrary `text`. The caller must push a unique ID.
    pub(crate) fn draw_list_row(
        &self,
        icon: Icon,
        text: &str,
        is_selected: bool,
        indent: f32,
    ) -> bool {
        let clicked = self.draw_selectable_row(is_selected);
        let row = self.item_rect();
        self.draw_row_content(
            icon,
            text,
            Rect2D { x: row.x + indent, width: row.width - indent, ..row },
            is_selected,
            theme::TEXT,
        );
        clicked
    }

    /// Draws an empty selectable row, and returns whether it was clicked.
    pub(crate) fn draw_selectable_row(&self, is_selected: bool) -> bool {
        let _tight = self.push_style_var(StyleVar::ItemSpacing([0.0, 0.0]));
        let flags = SelectableFlags::ALLOW_DOUBLE_CLICK | SelectableFlags::DONT_CLOSE_POPUPS;
        let highlight = is_selected.then(|| {
            self.push_style_color(StyleColor::HeaderHovered, theme::with_alpha(theme::ACCENT, 0.36))
        });
        let clicked = self
            .selectable_config("##row")
            .selected(is_selected)
            .flags(flags)
            .size([0.0, self.frame_height()])
            .build();
        drop(highlight);
        clicked
    }

    pub(crate) fn draw_row_content(
        &self,
        icon: Icon,
        text: &str,
        area: Rect2D,
        is_selected: bool,
        color: Rgba,
    ) {
        self.draw_icon(
            icon,
            area.min().add_scalar(area.height / 2.0),
            if is_selected { theme::ACCENT } else { theme::DIM },
        );
        let start = area.height + self.px(2.0);
        self.draw_truncated_text(
            text,
            Rect2D { x: area.x + start, width: area.width - start, ..area },
            0.0,
            color,
        );
    }

    /// Scrolls the current window by the minimum distance that shows `row`.
    pub(crate) fn scroll_row_into_view(&self, row: usize) {
        let top = row as f32 * self.frame_height();
        let available_height = self.content_region_avail()[1] - self.frame_height();
        self.set_scroll_y(self.scroll_y().min(top).max(top - available_height));
    }

    /// Returns whether the shortcut modifier is held: Ctrl, or Cmd on macOS.
    pub(crate) fn is_ctrl_down(&self) -> bool {
        if cfg!(target_os = "macos") { self.io().key_super } else { self.io().key_ctrl }
    }

    /// Draws a tree row's arrow at `indent`, and returns whether it is hovered.
    pub(crate) fn draw_tree_arrow(&self, is_open: bool, indent: f32) -> bool {
        let row = self.item_rect();
        let area = Rect2D::new(row.x + indent, row.y, self.px(18.0), row.height);
        self.draw_icon(
            if is_open { Icon::ChevronDown } else { Icon::ChevronRight },
            area.center(),
            theme::DIM,
        );
        area.contains(self.mouse_position())
    }

    /// Calls `draw_row` with the index of each visible row, out of `count` rows of `height` pixels.
    pub(crate) fn draw_visible_rows(
        &self,
        count: usize,
        height: f32,
        mut draw_row: impl FnMut(usize),
    ) {
        for index in imgui::ListClipper::new(count as i32).items_height(height).begin(self).iter() {
            let _id = self.push_id_int(index);
            draw_row(index as usize);
        }
    }

    /// Draws a full-width text field, which shows `hint` while it is empty. `label` identifies it
    /// and is not shown. Returns whether Enter was pressed in it.
    pub fn draw_text_field(
        &self,
        label: &str,
        hint: &str,
        text: &mut String,
        take_focus: bool,
    ) -> bool {
        if take_focus {
            self.set_keyboard_focus_here();
            self.is_focus_pending.set(true);
        }
        self.set_next_item_width(-f32::MIN_POSITIVE);
        self.input_text(format!("##{label}"), text).hint(hint).auto_select_all(true).build();
        self.mark(label);
        self.request_glyphs(text);
        self.is_item_deactivated() && self.is_enter_pressed()
    }

    pub(crate) fn is_enter_pressed(&self) -> bool {
        self.is_key_pressed_no_repeat(Key::Enter) || self.is_key_pressed_no_repeat(Key::KeypadEnter)
    }

    /// Returns whether a drag of the last item ended in this frame with a button's release, rather
    /// than an interruption. In a slow frame, much of the movement arrives with the release.
    pub(crate) fn is_item_released(&self) -> bool {
        let buttons = [imgui::MouseButton::Left, imgui::MouseButton::Right];
        self.is_item_deactivated()
            && buttons.into_iter().any(|button| self.is_mouse_released(button))
            && !self.is_key_pressed(Key::Escape)
    }

    /// Whether the last item was double-clicked.
    pub(crate) fn is_item_double_clicked(&self) -> bool {
        self.is_item_hovered() && self.is_mouse_double_clicked(imgui::MouseButton::Left)
    }

    /// Returns whether the last item has been hovered for the tooltip delay.
    pub(crate) fn is_item_hovered_with_delay(&self) -> bool {
        let delay = ItemHoveredFlags::from_bits_truncate(imgui::sys::ImGuiHoveredFlags_DelayNormal);
        self.is_item_hovered_with_flags(delay) && !self.is_any_mouse_down()
    }

    /// Shows `text` while the last widget is hovered.
    pub fn draw_tooltip(&self, text: &str) {
        if !text.is_empty() && self.is_item_hovered_with_delay() {
            self.tooltip(|| {
                let _wrap = self.push_text_wrap_pos_with_pos(self.px(380.0));
                self.text(text);
            });
        }
    }

    /// Draws wrapped text, and records it as a label for tests.
    pub(crate) fn draw_paragraph(&self, color: Rgba, text: impl Display) {
        let _color = self.push_style_color(StyleColor::Text, color);
        let text = text.to_string();
        self.request_glyphs(&text);
        self.text_wrapped(&text);
        self.mark(text);
    }

    /// Draws dimmed guidance text, such as an empty panel's next step.
    pub fn draw_hint(&self, text: &str) {
        self.spacing();
        self.draw_paragraph(theme::DIM, text);
    }

    /// Pushes the heading font, if the context has the editor's fonts.
    pub(crate) fn push_large_font(&self) -> Option<imgui::FontStackToken<'_>> {
        self.fonts().fonts().get(1).map(|&font| self.push_font(font))
    }

    /// Continues the current line at `width` pixels from its right edge.
    pub(crate) fn same_line_at_right(&self, width: f32) {
        self.same_line();
        let [x, y] = self.cursor_pos();
        self.set_cursor_pos([x + (self.content_region_avail()[0] - width).max(0.0), y]);
    }
}
