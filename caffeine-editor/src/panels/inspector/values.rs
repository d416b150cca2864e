//! Selects and draws the widget for each kind of field value.

use caffeine_ecs::{Kind, Value};
use caffeine_math::Rect2D;

use super::{
    fields::{FieldRow, FieldTable},
    format_title,
    widgets::{
        draw_color, draw_combo, draw_float_drag, draw_layer_mask, draw_linear_color,
        draw_mixed_overlay, draw_multiline_text,
    },
};
use crate::gui::theme;

const FILL_WIDTH: f32 = -f32::MIN_POSITIVE;
const LAYER_MASK_PATHS: [&str; 4] =
    ["Collider2D.layers", "Collider2D.mask", "TileCollider2D.layers", "TileCollider2D.mask"];

impl FieldTable<'_, '_> {
    pub(super) fn draw_widget(&mut self, row: FieldRow, kind: &Kind, value: &mut Value) -> bool {
        let gui = self.gui;
        gui.set_next_item_width(FILL_WIDTH);
        let changed = match (kind, &mut *value) {
            (Kind::Entity | Kind::Optional(Kind::Entity), _) => {
                return self.draw_entity_reference(row, kind, value);
            }
            (Kind::Asset | Kind::Optional(Kind::Asset), _) => {
                return self.draw_asset_reference(row, kind, value);
            }
            (Kind::Optional(inner), _) => return self.draw_optional(row, inner, value),
            (Kind::Enum(names), Value::Text(chosen)) => {
                return draw_combo(
                    gui,
                    row.path,
                    chosen,
                    names.iter().map(|name| (*name, format_title(name))),
                );
            }
            (Kind::Color, Value::Vector(elements)) => draw_color(gui, elements),
            (Kind::Vec3, Value::Vector(elements)) if row.field.is_linear_color => {
                return draw_linear_color(gui, row.path, elements)
                    | self.draw_vector(row, elements, false);
            }
            (_, Value::Vector(elements)) => {
                return self.draw_vector(row, elements, matches!(kind, Kind::Rect));
            }
            (_, Value::Bool(flag)) => gui.checkbox("##value", flag),
            (_, Value::Text(text)) if row.path == "Text.text" => draw_multiline_text(gui, text),
            (_, Value::Int(bits)) if LAYER_MASK_PATHS.contains(&row.path) => {
                return draw_layer_mask(gui, row.path, bits);
            }
            (_, Value::Text(text)) => match self.list_name_options(row) {
                Some(parts) => {
                    return draw_combo(
                        gui,
                        row.path,
                        text,
                        parts.iter().map(|name| (name.as_str(), name.clone())),
                    );
                }
                None => {
                    gui.request_glyphs(text);
                    gui.input_text("##value", text).build()
                }
            },
            (_, Value::Float(number)) => {
                draw_float_drag(gui, row.field, number, 0.01, [f32::MIN, f32::MAX])
            }
            (_, Value::Double(number)) => {
                let range = [row.field.min.max(f64::MIN / 2.0), row.field.max.min(f64::MAX / 2.0)];
                gui.draw_float_field("##value", number, row.field.step.unwrap_or(0.01), range)
            }
            (_, Value::Int(number)) => {
                let mut narrow = (*number).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
                let range = [
                    (row.field.min as i64).max(i64::MIN / 2),
                    (row.field.max as i64).min(i64::MAX / 2),
                ];
                let speed = row.field.step.unwrap_or(0.1);
                let changed = gui.draw_integer_field("##value", &mut narrow, speed, range);
                changed.then(|| *number = narrow.into()).is_some()
            }
            (Kind::List(inner), Value::List(items)) => {
                gui.draw_button("Add Item").then(|| items.push(inner.default_value())).is_some()
            }
            (Kind::Map(inner), Value::Map(entries)) => {
                let mut key = String::new();
                let is_entered = gui
                    .input_text("##value", &mut key)
                    .hint("New entry")
                    .enter_returns_true(true)
                    .build();
                let is_new =
                    is_entered && !key.is_empty() && entries.iter().all(|(other, _)| *other != key);
                is_new.then(|| entries.push((key.into(), inner.default_value()))).is_some()
            }
            (Kind::Record(_), _) => return false,
            (_, other) => {
                gui.align_text_to_frame_padding();
                gui.text_colored(theme::DIM, other.to_string());
                false
            }
        };
        gui.mark(row.path);
        changed
    }

    fn draw_optional(&mut self, row: FieldRow, inner: &Kind, value: &mut Value) -> bool {
        let mut is_on = *value != Value::None;
        let is_toggled = self.gui.checkbox("##on", &mut is_on);
        self.gui.mark(format_args!("{}.on", row.path));
        if is_toggled {
            *value = if is_on { inner.default_value() } else { Value::None };
        }
        is_toggled | (is_on && self.draw_widget(row, inner, value))
    }

    /// Draws the elements of a vector side by side, each marked with its axis colour. A rectangle
    /// takes two lines.
    fn draw_vector(&mut self, row: FieldRow, elements: &mut [f32], is_rect: bool) -> bool {
        let gui = self.gui;
        let column_count = if is_rect { 2 } else { elements.len() };
        let gap = gui.px(3.0);
        let width =
            ((gui.content_region_avail()[0] + gap) / column_count as f32 - gap).floor().max(1.0);
        let mut changed = false;
        for (index, number) in elements.iter_mut().enumerate() {
            let _id = gui.push_id_usize(index);
            if index % column_count > 0 {
                gui.same_line_with_spacing(0.0, gap);
            }
            gui.set_next_item_width(width);
            let is_size = is_rect && index >= 2;
            let name =
                if is_rect { ["x", "y", "width", "height"] } else { ["x", "y", "z", "w"] }[index];
            let mut is_edited = draw_float_drag(
                gui,
                row.field,
                number,
                if is_rect { 1.0 } else { 0.01 },
                [if is_size { 0.0 } else { f32::MIN }, f32::MAX],
            );
            gui.mark(format_args!("{}.{name}", row.path));
            gui.draw_tooltip(name);
            is_edited |= self.comparison.is_mixed(&format!("{}[{index}]", row.path))
                && draw_mixed_overlay(gui, format_args!("{}.{name}", row.path));
            if is_edited {
                changed = true;
                self.outcome.element_index = (row.depth == 0).then_some(index);
            }
            let area = gui.item_rect();
            let color = theme::AXES.get(index % column_count).copied().unwrap_or(theme::DIM);
            gui.draw_rounded_rect(
                Rect2D::new(
                    area.x + gui.px(2.0),
                    area.y + gui.px(5.0),
                    gui.px(2.0),
                    area.height - gui.px(10.0),
                ),
                color,
                true,
            );
        }
        changed
    }
}
