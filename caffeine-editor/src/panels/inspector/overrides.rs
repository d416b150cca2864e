//! Shows a prefab instance's overrides in a field table, and reverts or applies them.

use std::rc::Rc;

use caffeine_ecs::{Component, EntityId, EntityRef, World};
use caffeine_math::Rect2D;
use caffeine_render::TileMap;
use caffeine_scene::{ComponentOverrides, Edit, format_field_path};

use super::{FieldForm, format_title};
use crate::{
    context::EditorContext,
    gui::{Gui, theme},
};

/// The most overrides of one list that a component's summary shows.
const MAX_LISTED_OVERRIDES: usize = 32;

/// The part of an instance's component that a field table shows.
#[derive(Clone)]
pub(super) struct OverrideScope {
    pub(super) entity: EntityId,
    pub(super) component: &'static str,
    pub(super) overrides: Rc<ComponentOverrides>,
    /// The path of the table's record, which is empty for the component itself.
    pub(super) path: Vec<String>,
}

/// The user's action on the override at a path.
#[derive(Clone)]
pub(super) enum OverrideAction {
    Revert(Vec<String>),
    Apply(Vec<String>),
}

/// The state of a [`FieldForm`] that concerns overrides.
#[derive(Default)]
pub(super) struct OverrideState {
    /// The scope of the next record that is drawn.
    pub(super) next_scope: Option<OverrideScope>,
    /// An action that waits for mutable access to the world.
    pub(super) pending_action: Option<(OverrideScope, OverrideAction)>,
    /// The last tile map's overrides, since computing them visits every cell.
    tile_map: Option<CachedOverrides>,
}

struct CachedOverrides {
    entity: EntityId,
    scene_generation: u64,
    edit_count: u64,
    overrides: Option<Rc<ComponentOverrides>>,
}

impl OverrideState {
    /// Returns the scope of `component`, or `None` unless `entity` belongs to an instance.
    pub(super) fn get_scope(
        &mut self,
        context: &EditorContext,
        entity: EntityRef,
        component: &'static str,
    ) -> Option<OverrideScope> {
        let compute =
            || ComponentOverrides::from_entity(entity, &context.registry, component).map(Rc::new);
        let overrides = if component == TileMap::NAME {
            let document = &context.document;
            // A brush stroke in progress keeps the overrides from before it.
            let is_current = |cached: &CachedOverrides| {
                cached.entity == entity.id()
                    && cached.scene_generation == document.scene_generation
                    && (cached.edit_count == document.edit_count
                        || document.history.transaction.is_some())
            };
            let cached =
                self.tile_map.take().filter(is_current).unwrap_or_else(|| CachedOverrides {
                    entity: entity.id(),
                    scene_generation: document.scene_generation,
                    edit_count: document.edit_count,
                    overrides: compute(),
                });
            self.tile_map.insert(cached).overrides.clone()
        } else {
            compute()
        };
        Some(OverrideScope {
            entity: entity.id(),
            component,
            overrides: overrides?,
            path: Vec::new(),
        })
    }
}

impl FieldForm {
    /// Makes the next [`edit_copy`](Self::edit_copy) show the overrides of the primary selection's
    /// `component`, or of one `(list field, index)` in it. Call
    /// [`perform_override_action`](Self::perform_override_action) afterwards.
    pub(in crate::panels) fn show_overrides_of(
        &mut self,
        world: &World,
        context: &EditorContext,
        component: &'static str,
        item: Option<(&str, usize)>,
    ) {
        let entity = context.selection.primary().filter(|_| context.selection.len() == 1);
        let scope =
            entity.and_then(|id| self.overrides.get_scope(context, world.entity(id)?, component));
        self.overrides.next_scope = scope.and_then(|mut scope| {
            if let Some((field, index)) = item {
                scope.path.push(field.into());
                let key = scope.overrides.list_item_keys(&scope.path)?.into_iter().nth(index)?;
                scope.path.push(key);
            }
            Some(scope)
        });
    }

    /// Reverts or applies the override that the user chose while this form was drawn.
    pub(in crate::panels) fn perform_override_action(
        &mut self,
        world: &mut World,
        context: &mut EditorContext,
    ) {
        let Some((scope, action)) = self.overrides.pending_action.take() else { return };
        let (OverrideAction::Revert(path) | OverrideAction::Apply(path)) = &action;
        let path = format_field_path(path);
        let field = Some((scope.component, path.as_str()));
        match action {
            OverrideAction::Revert(_) => context.revert_overrides(world, scope.entity, field),
            OverrideAction::Apply(_) => context.apply_overrides(world, scope.entity, field),
        }
    }

    /// Draws a row for each override in the `fields` of `component`, which another panel edits.
    pub(super) fn draw_hidden_overrides(
        &mut self,
        gui: &Gui,
        world: &World,
        context: &EditorContext,
        component: &'static str,
        fields: &[&str],
    ) {
        self.show_overrides_of(world, context, component, None);
        let Some(scope) = self.overrides.next_scope.take() else { return };
        for field in fields {
            let paths = || scope.overrides.iter_paths().filter(|path| path[0] == *field);
            // A layer's cells also get one row together, which is the only one if they are many.
            let has_few_overrides = paths().nth(MAX_LISTED_OVERRIDES).is_none();
            let mut rows: Vec<&[String]> = Vec::new();
            for path in paths() {
                let group = &path[..path.len().min(3)];
                if !rows.iter().rev().any(|row| *row == group) {
                    rows.push(group);
                }
                if has_few_overrides && path.len() > group.len() {
                    rows.push(path);
                }
                if rows.len() > 2 * MAX_LISTED_OVERRIDES {
                    break;
                }
            }
            for path in rows {
                let label = format!("{component}.{}", path.join("."));
                let _id = gui.push_id(&label);
                gui.dummy([gui.content_region_avail()[0].max(1.0), gui.frame_height()]);
                let area = gui.item_rect();
                let title = [&[format_title(field)], &path[1..]].concat().join(" / ");
                let text_area =
                    Rect2D { x: area.x + gui.px(8.0), width: area.width - gui.px(8.0), ..area };
                gui.draw_truncated_text(&title, text_area, 0.0, theme::PREFAB);
                gui.draw_tooltip(&format!("{title}\n{OVERRIDE_HINT}"));
                if let Some(action) = draw_override_menu(gui, &label, path, area) {
                    self.overrides.pending_action = Some((scope.clone(), action));
                }
            }
        }
    }
}

/// Returns `defaults`, which reset the value at `path` of `component` on several entities, with the
/// prefab's value in place of the default for each entity that inherits one.
pub(super) fn build_reset_edits(
    world: &World,
    context: &EditorContext,
    component: &str,
    path: &[String],
    defaults: Vec<Edit>,
) -> Vec<Edit> {
    let build_revert_edits = |id: EntityId| {
        let overrides =
            ComponentOverrides::from_entity(world.entity(id)?, &context.registry, component)?;
        let field = overrides.is_inherited(path).then(|| format_field_path(path))?;
        Edit::revert_overrides(world, &context.registry, id, Some((component, &field))).ok()
    };
    let replace_default =
        |edit: Edit| edit.entity().and_then(build_revert_edits).unwrap_or_else(|| vec![edit]);
    defaults.into_iter().flat_map(replace_default).collect()
}

/// The last line of an overridden row's tooltip.
pub(super) const OVERRIDE_HINT: &str =
    "It differs from the prefab. Right-click to revert or apply.";

/// Marks the last item, a label in `area`, as the override at `path`, and draws its Revert and Apply
/// menu. Tests find it by `label`.
pub(super) fn draw_override_menu(
    gui: &Gui,
    label: &str,
    path: &[String],
    area: Rect2D,
) -> Option<OverrideAction> {
    gui.draw_rounded_rect(
        Rect2D::new(area.x, area.y + gui.px(4.0), gui.px(2.0), area.height - gui.px(8.0)),
        theme::PREFAB,
        true,
    );
    gui.mark(format_args!("override:{label}"));
    if gui.is_item_clicked_with_button(imgui::MouseButton::Right) {
        gui.open_popup("override");
    }
    let _popup = gui.begin_popup("override")?;
    let revert = gui.draw_simple_menu_item("Revert").then(|| OverrideAction::Revert(path.to_vec()));
    let apply =
        gui.draw_simple_menu_item("Apply to Prefab").then(|| OverrideAction::Apply(path.to_vec()));
    revert.or(apply)
}
