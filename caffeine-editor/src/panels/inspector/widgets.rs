//! The Inspector's field widgets. Each returns whether it changed its value.

use caffeine_ecs::FieldInfo;
use caffeine_math::{Color, Rect2D, srgb_byte_from_linear};
use imgui::ColorEditFlags;
use lucide_icons::Icon;

use crate::gui::{Gui, theme};

/// Draws a combo box. Each of `options` is a serialized name and its label.
pub(in crate::panels) fn draw_combo<'a>(
    gui: &Gui,
    path: &str,
    chosen: &mut String,
    options: impl Iterator<Item = (&'a str, String)> + Clone,
) -> bool {
    let current = options
        .clone()
        .find(|(name, _)| name == chosen || chosen.is_empty())
        .map_or(chosen.clone(), |(_, title)| title);
    let [x, y] = gui.cursor_screen_pos();
    let width = gui.content_region_avail()[0];
    let area = Rect2D::new(x, y, width, gui.frame_height());
    let mut changed = false;
    if let Some(_combo) =
        gui.begin_combo_with_flags("##value", "", imgui::ComboBoxFlags::NO_ARROW_BUTTON)
    {
        for (index, (name, title)) in options.enumerate() {
            let _id = gui.push_id_usize(index);
            let is_current = title == current;
            if gui.draw_list_row(
                if is_current { Icon::Check } else { Icon::Dot },
                &title,
                is_current,
                0.0,
            ) {
                *chosen = name.into();
                changed = true;
                gui.close_current_popup();
            }
            gui.mark(title);
        }
    }
    gui.draw_truncated_text(
        &current,
        Rect2D { x: x + gui.px(7.0), width: width - area.height - gui.px(7.0), ..area },
        0.0,
        theme::TEXT,
    );
    gui.draw_icon(Icon::ChevronDown, area.max().add_scalar(area.height / -2.0), theme::DIM);
    gui.mark_area(path, area);
    changed
}

/// Draws a number that is dragged, or typed after a click. It is clamped to `limits` and the
/// field's range.
pub(super) fn draw_float_drag(
    gui: &Gui,
    field: &FieldInfo,
    number: &mut f32,
    step: f32,
    limits: [f32; 2],
) -> bool {
    let range = [limits[0].max(field.min as f32), limits[1].min(field.max as f32)];
    gui.draw_float_field("##value", number, field.step.unwrap_or(step), range)
}

/// Draws a multiline text box that grows with its content.
pub(super) fn draw_multiline_text(gui: &Gui, text: &mut String) -> bool {
    let row_count = (text.matches('\n').count() + 1).clamp(2, 10);
    let height = gui.frame_height() + (row_count - 1) as f32 * gui.text_line_height();
    gui.request_glyphs(text);
    gui.input_text_multiline("##value", text, [-f32::MIN_POSITIVE, height]).build()
}

/// Draws a toggle for each of the 32 layers, in four rows.
pub(super) fn draw_layer_mask(gui: &Gui, path: &str, bits: &mut i128) -> bool {
    let gap = gui.px(2.0);
    let before = *bits;
    let size = [
        ((gui.content_region_avail()[0] + gap) / 8.0 - gap).floor().max(1.0),
        gui.text_line_height(),
    ];
    let _spacing = gui.push_style_var(imgui::StyleVar::ItemSpacing([gap; 2]));
    for bit in 0..32 {
        let _id = gui.push_id_usize(bit);
        if bit % 8 > 0 {
            gui.same_line();
        }
        *bits ^= i128::from(gui.invisible_button("layer", size)) << bit;
        let is_on = *bits >> bit & 1 == 1;
        let number = (bit + 1).to_string();
        gui.draw_rounded_rect(
            gui.item_rect(),
            if is_on { theme::with_alpha(theme::ACCENT, 0.3) } else { theme::FIELD },
            true,
        );
        gui.draw_truncated_text(
            &number,
            gui.item_rect(),
            0.5,
            if is_on { theme::TEXT } else { theme::DIM },
        );
        gui.mark(format_args!("{path}.{number}"));
    }
    *bits != before
}

/// Covers the last widget with a dash while it is inactive, since the selected entities have
/// different values. Returns whether Enter confirmed the widget's value for all of them.
pub(super) fn draw_mixed_overlay(gui: &Gui, label: impl std::fmt::Display) -> bool {
    if !gui.is_item_active() {
        gui.draw_rounded_rect(gui.item_rect(), theme::FIELD, true);
        gui.draw_truncated_text("—", gui.item_rect(), 0.5, theme::DIM);
        gui.mark(format_args!("mixed:{label}"));
    }
    gui.is_item_deactivated() && gui.is_enter_pressed()
}

/// Draws a colour swatch for linear RGB `channels`. The picker itself works in sRGB.
pub(super) fn draw_linear_color(gui: &Gui, path: &str, channels: &mut [f32]) -> bool {
    let encode_srgb = |index: usize| {
        channels.get(index).map_or(1.0, |&linear| f32::from(srgb_byte_from_linear(linear)) / 255.0)
    };
    let mut srgb = [0, 1, 2].map(encode_srgb);
    let changed = draw_color(gui, &mut srgb);
    gui.mark(path);
    if changed {
        let linear = Color::new(srgb[0], srgb[1], srgb[2], 1.0).to_premultiplied_linear();
        for (channel, linear) in channels.iter_mut().zip(linear) {
            *channel = (linear * 1e4).round() / 1e4;
        }
    }
    changed
}

/// Draws a colour swatch as wide as the column, which opens a picker.
pub(super) fn draw_color(gui: &Gui, channels: &mut [f32]) -> bool {
    let rgba = &mut [0, 1, 2, 3].map(|index| channels.get(index).copied().unwrap_or(1.0));
    let swatch = gui
        .color_button_config("##value", *rgba)
        .flags(ColorEditFlags::ALPHA_PREVIEW_HALF | ColorEditFlags::NO_DRAG_DROP);
    if swatch.size([gui.content_region_avail()[0].max(1.0), gui.frame_height()]).build() {
        gui.open_popup("picker");
    }
    let Some(_popup) = gui.begin_popup("picker") else { return false };
    let alpha =
        if channels.len() == 4 { ColorEditFlags::ALPHA_BAR } else { ColorEditFlags::NO_ALPHA };
    let flags = alpha
        | ColorEditFlags::NO_SIDE_PREVIEW
        | ColorEditFlags::NO_SMALL_PREVIEW
        | ColorEditFlags::DISPLAY_RGB
        | ColorEditFlags::DISPLAY_HEX;
    let changed = gui.color_picker4_config("##picker", rgba).flags(flags).build();
    gui.mark("colour picker");
    if changed {
        for (channel, picked) in channels.iter_mut().zip(rgba) {
            *channel = (picked.clamp(0.0, 1.0) * 1e4).round() / 1e4;
        }
    }
    changed
}
