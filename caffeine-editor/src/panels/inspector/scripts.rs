//! The Inspector rows for a script's `properties`.

use caffeine_ecs::{AssetId, EntityId, Field, FieldInfo, Key, Kind, Value};
use caffeine_math::{Color, Rect2D, Vec2, Vec3};
use caffeine_scene::{Refactoring, ScriptProperty};
use lucide_icons::Icon;

use super::{
    fields::{FieldRow, FieldTable, join_keys},
    format_title,
    overrides::OverrideAction,
};
use crate::gui::theme;

impl FieldTable<'_, '_> {
    /// Draws a row for each property that `script` declares, with its default if `saved` has no
    /// value, then a row for each undeclared value in `saved`. Returns whether `saved` changed.
    pub(super) fn draw_script_properties(
        &mut self,
        row: FieldRow,
        script: Option<AssetId>,
        saved: &mut Vec<(Key, Value)>,
    ) -> bool {
        let gui = self.gui;
        let before = saved.clone();
        let is_inherited = self.is_inherited(row.keys);
        let declared = match script.and_then(|script| {
            self.context.scripts.request_properties(
                gui,
                &self.context.assets,
                &self.context.play.game,
                script,
            )
        }) {
            Some(Ok(declared)) => declared,
            Some(Err(error)) => {
                gui.table_next_row();
                gui.table_set_column_index(1);
                gui.draw_paragraph(theme::ERROR, self.context.log.strip_project_path(error));
                return false;
            }
            None => return false,
        };
        for property in declared.iter() {
            let path = format!("{}.{}", row.path, property.name);
            // Title case would drop the punctuation of a name that is not an identifier.
            let is_identifier = property
                .name
                .chars()
                .all(|character| character.is_alphanumeric() || character == '_');
            let title =
                if is_identifier { format_title(&property.name) } else { property.name.clone() };
            let saved_index = saved.iter().position(|(name, _)| *name == property.name);
            let saved_value =
                saved_index.and_then(|index| coerce_value(&property.kind, &saved[index].1));
            let mut value = saved_value.unwrap_or_else(|| property.default.clone());
            let mut is_reset = false;
            let step =
                property.default.as_f64().map(|number| (number.abs() as f32 / 200.0).max(0.01));
            let field = FieldInfo {
                doc: "A property of the script.",
                asset_type: property.asset_type,
                step,
                ..*row.field
            };
            let keys = join_keys(row.keys, &["properties", &property.name]);
            let can_reset = if is_inherited {
                self.is_overridden(keys.as_deref())
            } else {
                saved_index.is_some()
            };
            let reset = |_: &mut Value| {
                is_reset = can_reset
                    && gui.draw_icon_button(Icon::Undo2, &format!("Reset {title}"), false);
                is_reset && !is_inherited
            };
            if self.draw_row(
                FieldRow { path: &path, field: &field, keys: keys.as_deref(), ..row },
                &title,
                &property.kind,
                &mut value,
                reset,
            ) {
                saved.retain(|(name, _)| *name != property.name);
                saved.extend(
                    (!is_reset && value != Value::None)
                        .then(|| (property.name.clone().into(), value)),
                );
                saved.sort_by(|(a, _), (b, _)| a.cmp(b));
            } else if is_reset {
                self.outcome.override_action = keys.map(OverrideAction::Revert);
            }
        }
        saved.retain_mut(|(name, value)| {
            if declared.iter().any(|property| property.name == **name) {
                return true;
            }
            let path = format!("{}.{name}", row.path);
            let mut is_removed = false;
            let field =
                FieldInfo { doc: "The script does not declare this property.", ..*row.field };
            let keys = join_keys(row.keys, &["properties", name]);
            self.draw_row(
                FieldRow { path: &path, field: &field, keys: keys.as_deref(), ..row },
                &format!("{name}?"),
                &Kind::Any,
                value,
                |_| {
                    is_removed = gui.draw_icon_button(Icon::X, &format!("Remove {name}"), false);
                    is_removed
                },
            );
            if let Some(script) = script {
                self.draw_carry_over(&path, script, name, value, &declared);
            }
            !is_removed
        });
        *saved != before
    }

    /// Draws a button that moves every value of the undeclared property `name` of `script` to one of
    /// the `declared` properties that can hold `value`.
    fn draw_carry_over(
        &mut self,
        row_path: &str,
        script: AssetId,
        name: &str,
        value: &Value,
        declared: &[ScriptProperty],
    ) {
        let gui = self.gui;
        let targets: Vec<_> = declared
            .iter()
            .filter(|property| coerce_value(&property.kind, value).is_some())
            .collect();
        if targets.is_empty() {
            return;
        }
        let _id = gui.push_id(row_path);
        gui.table_next_row();
        gui.table_set_column_index(1);
        if gui.draw_button_with_width("Carry Over To…", -f32::MIN_POSITIVE) {
            gui.open_popup("carry over");
        }
        gui.draw_tooltip("Moves this property's values to another, in every scene and prefab");
        let Some(_popup) = gui.begin_popup("carry over") else { return };
        for (index, target) in targets.into_iter().enumerate() {
            let _id = gui.push_id_usize(index);
            if gui.draw_text_menu_item(&target.name, "", true) {
                let label = format!("Carry {name} Over to {}", target.name);
                let refactoring = Refactoring::rename_property(script, name, &target.name);
                let result = self.context.start_refactoring(&label, refactoring);
                self.context.log.ok_or_log(result);
            }
        }
    }
}

/// Converts `saved` to the representation of `kind`. The file format does not distinguish an id
/// from text, or a vector from a list.
fn coerce_value(kind: &Kind, saved: &Value) -> Option<Value> {
    fn convert_to<T: Field>(saved: &Value) -> Option<Value> {
        T::from_value(saved).ok().map(|value| value.to_value())
    }
    match kind {
        Kind::Optional(inner) => coerce_value(inner, saved),
        Kind::Entity => convert_to::<EntityId>(saved),
        Kind::Asset => convert_to::<AssetId>(saved),
        Kind::Bool => convert_to::<bool>(saved),
        Kind::Float => convert_to::<f64>(saved),
        Kind::Text => convert_to::<String>(saved),
        Kind::Vec2 => convert_to::<Vec2>(saved),
        Kind::Vec3 => convert_to::<Vec3>(saved),
        Kind::Color => convert_to::<Color>(saved),
        Kind::Rect => convert_to::<Rect2D>(saved),
        _ => Some(saved.clone()),
    }
}
