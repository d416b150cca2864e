//! Draws a component's fields as a table of labels and widgets.

use caffeine_ecs::{EntityRef, Field, FieldInfo, Key, Kind, Value, World};
use caffeine_math::Rect2D;
use imgui::{TableColumnFlags, TableColumnSetup};
use lucide_icons::Icon;

use super::{
    format_title,
    overrides::{OVERRIDE_HINT, OverrideAction, OverrideScope, draw_override_menu},
    reference_fields::ReferencePicker,
    selection_comparison::SelectionComparison,
    widgets::draw_mixed_overlay,
};
use crate::{
    context::EditorContext,
    gui::{Gui, theme},
};

pub(super) struct FieldTable<'a, 'frame> {
    pub(super) gui: &'a Gui<'frame>,
    pub(super) world: &'a World,
    pub(super) context: &'a mut EditorContext,
    pub(super) picker: &'a mut ReferencePicker,
    /// The entity that owns the fields.
    pub(super) entity: EntityRef<'a>,
    pub(super) comparison: &'a SelectionComparison,
    /// The overrides of the fields, if they belong to a prefab instance.
    pub(super) scope: Option<&'a OverrideScope>,
    pub(super) outcome: FieldEditOutcome,
}

/// The user's action on a component's fields in this frame.
#[derive(Default)]
pub(super) struct FieldEditOutcome {
    /// The index of the field that changed.
    pub(super) changed_index: Option<usize>,
    /// The label of the edited row, which may be nested in that field.
    pub(super) title: String,
    /// The index of the edited element, if the field is a vector and only one element changed.
    pub(super) element_index: Option<usize>,
    /// The path of the field that was reset to its default.
    pub(super) reset_path: Option<Vec<String>>,
    pub(super) override_action: Option<OverrideAction>,
}

/// One row of the table.
#[derive(Clone, Copy)]
pub(super) struct FieldRow<'a> {
    /// The path by which tests find the row, such as `Transform.position`.
    pub(super) path: &'a str,
    /// The field that the row shows or is nested in, whose range and hints apply.
    pub(super) field: &'a FieldInfo,
    pub(super) depth: usize,
    /// The row's path in the component, or `None` inside a list whose items have no keys.
    pub(super) keys: Option<&'a [String]>,
}

/// Returns `path` with `keys` appended.
pub(super) fn join_keys(path: Option<&[String]>, keys: &[&str]) -> Option<Vec<String>> {
    Some(path?.iter().cloned().chain(keys.iter().map(|&key| key.into())).collect())
}

impl FieldTable<'_, '_> {
    /// Draws `fields` in aligned columns, and edits `values` in place.
    pub(super) fn draw(
        mut self,
        name: &str,
        fields: &[FieldInfo],
        values: &mut [(Key, Value)],
    ) -> FieldEditOutcome {
        let gui = self.gui;
        let label_width = {
            // All components use the same label width, unless that would truncate a label.
            let available_width = gui.content_region_avail()[0];
            (available_width * 0.32)
                .min(gui.px(170.0))
                .max((measure_label_width(gui, fields) + gui.px(8.0)).min(available_width * 0.5))
        };
        let Some(_table) = gui.begin_table("fields", 3) else { return self.outcome };
        for width in [Some(label_width), None, Some(gui.frame_height())] {
            let flags = if width.is_some() {
                TableColumnFlags::WIDTH_FIXED
            } else {
                TableColumnFlags::WIDTH_STRETCH
            };
            gui.table_setup_column_with(TableColumnSetup {
                flags,
                init_width_or_weight: width.unwrap_or(1.0),
                ..TableColumnSetup::new("")
            });
        }
        let keys = self.scope.map_or(&[][..], |scope| &scope.path);
        FieldEditOutcome {
            changed_index: self.draw_record(name, Some(keys), fields, values, 0),
            ..self.outcome
        }
    }

    fn draw_record(
        &mut self,
        path: &str,
        keys: Option<&[String]>,
        fields: &[FieldInfo],
        values: &mut [(Key, Value)],
        depth: usize,
    ) -> Option<usize> {
        let gui = self.gui;
        let mut changed = None;
        for (index, (field, (_, value))) in
            fields.iter().zip(values).enumerate().filter(|(_, (field, _))| !field.hidden)
        {
            let path = format!("{path}.{}", field.name);
            let default = (field.default)();
            let title = format_title(field.name);
            let is_mixed = self.comparison.is_mixed(&path);
            let keys = join_keys(keys, &[field.name]);
            let row = FieldRow { path: &path, field, depth, keys: keys.as_deref() };
            let is_inherited = self.is_inherited(row.keys);
            let is_overridden = self.is_overridden(row.keys);
            let mut is_reset = false;
            let reset = |value: &mut Value| {
                let can_reset =
                    if is_inherited { is_overridden } else { is_mixed || *value != default };
                is_reset = can_reset
                    && gui.draw_icon_button(Icon::Undo2, &format!("Reset {title}"), false);
                (is_reset && !is_inherited).then(|| *value = default.clone()).is_some()
            };
            if self.draw_row(row, &title, &field.kind, value, reset) {
                changed = Some(index);
            }
            if is_reset && is_inherited {
                self.outcome.override_action = keys.map(OverrideAction::Revert);
            } else if is_reset {
                self.outcome.reset_path = keys;
            }
        }
        changed
    }

    /// Draws a label, a widget and `trailing` in the last column, then the nested rows of `value`.
    /// Returns whether `value` changed.
    pub(super) fn draw_row(
        &mut self,
        row: FieldRow,
        title: &str,
        kind: &Kind,
        value: &mut Value,
        trailing: impl FnOnce(&mut Value) -> bool,
    ) -> bool {
        let gui = self.gui;
        let _id = gui.push_id(row.path);
        gui.table_next_row();
        gui.table_next_column();
        gui.dummy([gui.content_region_avail()[0].max(1.0), gui.frame_height()]);
        let cell = gui.item_rect();
        let indent = gui.px(4.0 + 10.0 * row.depth as f32);
        let is_overridden = self.is_overridden(row.keys);
        let color =
            if is_overridden { theme::PREFAB } else { theme::with_alpha(theme::TEXT, 0.72) };
        gui.draw_truncated_text(
            title,
            Rect2D { x: cell.x + indent, width: cell.width - indent, ..cell },
            0.0,
            color,
        );
        let note = if is_overridden { format!("\n{OVERRIDE_HINT}") } else { String::new() };
        gui.draw_tooltip(&format!("{title}\n{}{note}", row.field.doc));
        if let Some(keys) = row.keys.filter(|_| is_overridden)
            && let Some(action) = draw_override_menu(gui, row.path, keys, cell)
        {
            self.outcome.override_action = Some(action);
        }
        gui.table_next_column();
        let mut changed = self.draw_widget(row, kind, value);
        if self.comparison.is_mixed(row.path)
            && (matches!(kind, Kind::Color) || !matches!(value, Value::Vector(_)))
        {
            changed |= draw_mixed_overlay(gui, row.path);
        }
        gui.table_next_column();
        changed |= trailing(value);
        if changed {
            self.outcome.title = title.into();
        }
        changed | self.draw_nested_rows(FieldRow { depth: row.depth + 1, ..row }, kind, value)
    }

    /// Returns whether the entity's prefab has a value at `keys`.
    pub(super) fn is_inherited(&self, keys: Option<&[String]>) -> bool {
        self.scope.zip(keys).is_some_and(|(scope, keys)| scope.overrides.is_inherited(keys))
    }

    /// Returns whether the value at `keys`, or a part of it, overrides the entity's prefab.
    pub(super) fn is_overridden(&self, keys: Option<&[String]>) -> bool {
        self.scope.zip(keys).is_some_and(|(scope, keys)| scope.overrides.is_overridden(keys))
    }

    fn draw_nested_rows(&mut self, row: FieldRow, kind: &Kind, value: &mut Value) -> bool {
        let gui = self.gui;
        let mut changed = false;
        let mut removed = None;
        let mut swapped = None;
        let movable_count = if let Value::List(items) = value { items.len() } else { 0 };
        let mut draw_item = |this: &mut Self,
                             index: usize,
                             key: Option<&str>,
                             title: &str,
                             kind: &Kind,
                             value: &mut Value| {
            let path = format!("{}.{index}", row.path);
            let draw_options = |_: &mut Value| {
                if gui.draw_icon_button(Icon::EllipsisVertical, &format!("{title} options"), false)
                {
                    gui.open_popup("item");
                }
                let Some(_popup) = gui.begin_popup("item") else { return false };
                for (label, other) in [("Move Up", index.wrapping_sub(1)), ("Move Down", index + 1)]
                {
                    swapped = gui
                        .draw_menu_item(label, "", other < movable_count, false)
                        .then_some((index, other))
                        .or(swapped);
                }
                removed = gui.draw_simple_menu_item("Remove").then_some(index).or(removed);
                removed.is_some() || swapped.is_some()
            };
            let keys = key.and_then(|key| join_keys(row.keys, &[key]));
            changed |= this.draw_row(
                FieldRow { path: &path, keys: keys.as_deref(), ..row },
                title,
                kind,
                value,
                draw_options,
            );
        };
        match (kind, value) {
            (Kind::Optional(inner), value) => return self.draw_nested_rows(row, inner, value),
            (Kind::Record([leading_fields @ .., _]), Value::Map(values))
                if row.path.starts_with("Scripts.scripts.") =>
            {
                let changed = self
                    .draw_record(row.path, row.keys, leading_fields, values, row.depth)
                    .is_some();
                let [(_, script), .., (_, Value::Map(saved))] = &mut values[..] else {
                    return changed;
                };
                return changed
                    | self.draw_script_properties(row, Field::from_value(script).ok(), saved);
            }
            (Kind::Record(fields), Value::Map(values)) => {
                return self.draw_record(row.path, row.keys, fields, values, row.depth).is_some();
            }
            (Kind::List(inner), Value::List(items)) => {
                let item_keys = self
                    .scope
                    .zip(row.keys)
                    .and_then(|(scope, keys)| scope.overrides.list_item_keys(keys));
                for (index, value) in items.iter_mut().enumerate() {
                    let key =
                        item_keys.as_ref().and_then(|keys| keys.get(index)).map(String::as_str);
                    draw_item(self, index, key, &format!("Item {}", index + 1), inner, value);
                }
                if let Some((index, other)) = swapped {
                    items.swap(index, other);
                }
                removed.map(|index| items.remove(index));
            }
            (Kind::Map(inner), Value::Map(entries)) => {
                for (index, (key, value)) in entries.iter_mut().enumerate() {
                    draw_item(self, index, Some(key), key, inner, value);
                }
                removed.map(|index| entries.remove(index));
            }
            _ => {}
        }
        changed
    }
}

fn measure_label_width(gui: &Gui, fields: &[FieldInfo]) -> f32 {
    let width = |field: &FieldInfo| {
        let inner = if let Kind::Record(inner) = field.kind {
            measure_label_width(gui, inner) + gui.px(10.0)
        } else {
            0.0
        };
        gui.calc_text_size(format_title(field.name))[0].max(inner)
    };
    fields.iter().filter(|field| !field.hidden).map(width).fold(0.0, f32::max)
}
