//! Draws one row of the entity tree, and handles its clicks, renaming and drag and drop.

use caffeine_ecs::{EntityId, EntityRef, World};
use caffeine_math::{Rect2D, Vec2};
use caffeine_scene::Edit;
use imgui::{Key, MouseButton};
use lucide_icons::Icon;

use super::HierarchyPanel;
use crate::{
    commands::actions::{build_reparent_edits, get_entity_icon, is_attachable},
    context::EditorContext,
    document::labels::{format_undo_label, get_display_name},
    gui::{Gui, theme},
    panels::drag,
};

/// Deeper rows are not indented further, or their names would leave the panel.
const MAX_INDENTS: usize = 24;
/// The width of each of the two toggles at the end of a row, in unscaled pixels.
const TOGGLE_WIDTH: f32 = 20.0;

#[derive(Clone, Copy, PartialEq)]
enum RowToggle {
    Hide,
    Lock,
}

impl HierarchyPanel {
    /// Draws the row at `index`, and returns whether it was right-clicked.
    pub(super) fn draw_row(
        &mut self,
        gui: &Gui,
        world: &mut World,
        context: &mut EditorContext,
        index: usize,
    ) -> bool {
        let Some(entity) = world.entity_at(self.rows.slots()[index]) else {
            // It was deleted earlier in this frame.
            gui.draw_selectable_row(false);
            return false;
        };
        let id = entity.id();
        let is_tree = !self.rows.is_searching();
        let depth = if is_tree {
            entity.ancestors_inclusive().skip(1).take(MAX_INDENTS).count()
        } else {
            0
        };
        let indent = (depth as f32 * gui.px(14.0)).min(gui.content_region_avail()[0] * 0.6);
        if self.renaming.as_ref().is_some_and(|renaming| renaming.entity == id) {
            self.draw_rename_field(gui, world, context, indent);
            return false;
        }
        let name = get_display_name(entity);
        let is_selected = context.selection.contains(id);
        let is_expanded = self.rows.is_expanded(id);
        let is_clicked = gui.draw_selectable_row(is_selected);
        gui.mark(format_args!("entity:{name}"));
        let area = gui.item_rect();
        let is_hovered = gui.is_item_hovered();
        let is_right_clicked = gui.is_item_clicked_with_button(MouseButton::Right);
        let (toggle, toggles_width) = draw_toggles(gui, entity, context, is_hovered);
        let link = context.prefab_link(entity);
        let icon = if link.as_ref().is_some_and(|link| link.root == id) {
            Icon::Package
        } else {
            get_entity_icon(entity)
        };
        let color = theme::with_alpha(
            if link.is_some() { theme::PREFAB } else { theme::TEXT },
            if entity.is_hidden() { 0.4 } else { 1.0 },
        );
        let start = indent + gui.px(15.0);
        gui.draw_row_content(
            icon,
            name,
            Rect2D { x: area.x + start, width: area.width - start - toggles_width, ..area },
            is_selected,
            color,
        );
        let first_child = entity.children().next().filter(|_| is_tree);
        let is_on_arrow = first_child.is_some() && gui.draw_tree_arrow(is_expanded, indent);

        context.hovered = is_hovered.then_some(id).or(context.hovered);
        match toggle {
            Some(toggle) if is_clicked => invert_toggle(toggle, id, context),
            _ if is_clicked && is_on_arrow => self.rows.set_expanded(id, !is_expanded),
            _ if is_clicked => self.select_row(gui, world, context, id),
            _ if is_right_clicked => context.selection.set_primary(id),
            _ => {}
        }
        if gui.is_item_double_clicked() && !is_on_arrow && toggle.is_none() && !gui.is_ctrl_down() {
            self.rename_selection(world, context);
        }
        let count = Some(context.selection.len()).filter(|&count| is_selected && count > 1);
        drag::begin_entity_drag(gui, id, || {
            count.map_or(name.into(), |count| format!("{count} entities"))
        });

        // A drop on the top or bottom quarter of a row inserts a sibling, and on the middle a
        // child.
        let parent = entity.parent().map(EntityRef::id);
        let relative_y = (gui.mouse_position().y - area.y) / area.height;
        let (parent, before, indicator_y) = match first_child.filter(|_| is_expanded) {
            _ if relative_y < 0.25 => (parent, Some(id), Some(area.y)),
            _ if relative_y <= 0.75 => (Some(id), None, None),
            Some(child) => (Some(id), Some(child.id()), Some(area.max().y)),
            None => (parent, entity.next_sibling().map(EntityRef::id), Some(area.max().y)),
        };
        accept_drop(gui, world, context, parent, before, || match indicator_y {
            Some(y) => gui.draw_line(
                Vec2::new(area.x + indent, y),
                Vec2::new(area.max().x, y),
                theme::ACCENT,
                gui.px(2.0),
            ),
            None => gui.draw_rounded_rect(
                Rect2D { width: area.width - 1.0, ..area },
                theme::ACCENT,
                false,
            ),
        });
        if let Some(asset) = drag::accept_asset_drop(gui, is_attachable) {
            context.attach_asset(world, asset, id);
        }
        is_right_clicked
    }

    fn draw_rename_field(
        &mut self,
        gui: &Gui,
        world: &mut World,
        context: &mut EditorContext,
        indent: f32,
    ) {
        let Some(renaming) = &mut self.renaming else { return };
        let _tight = gui.push_style_var(imgui::StyleVar::ItemSpacing([0.0, 0.0]));
        let [x, y] = gui.cursor_pos();
        gui.set_cursor_pos([x + indent + gui.px(33.0), y]);
        gui.draw_text_field(
            "New name",
            "",
            &mut renaming.name,
            !std::mem::replace(&mut renaming.has_started, true),
        );
        if gui.is_item_edited() && !gui.is_key_pressed(Key::Escape) {
            let edit = Edit::Rename { entity: renaming.entity, name: renaming.name.clone() };
            context.preview_last_item(gui, world, "Rename", vec![edit]);
        }
        self.renaming.take_if(|_| gui.is_item_deactivated());
    }
}

/// Draws the toggles that are on, or both if `is_hovered`. Returns the toggle under the mouse and
/// the width used.
fn draw_toggles(
    gui: &Gui,
    entity: EntityRef,
    context: &EditorContext,
    is_hovered: bool,
) -> (Option<RowToggle>, f32) {
    let row = gui.item_rect();
    let visibility = &context.document.visibility;
    let states = [
        (
            RowToggle::Hide,
            "hide",
            visibility.is_hidden_directly(entity.id()),
            [Icon::Eye, Icon::EyeOff],
        ),
        (
            RowToggle::Lock,
            "lock",
            visibility.is_locked_directly(entity.id()),
            [Icon::LockOpen, Icon::Lock],
        ),
    ];
    let mut hovered_toggle = None;
    let mut width = 0.0;
    for (index, (toggle, label, is_on, icons)) in states.into_iter().enumerate() {
        let from_end = gui.px(TOGGLE_WIDTH) * (index + 1) as f32;
        let area = Rect2D { x: row.max().x - from_end, width: gui.px(TOGGLE_WIDTH), ..row };
        let is_toggle_hovered = is_hovered && area.contains(gui.mouse_position());
        gui.mark_area(format_args!("{label}:{}", get_display_name(entity)), area);
        if is_on || is_hovered {
            gui.draw_icon(
                icons[usize::from(is_on)],
                area.center(),
                if is_on || is_toggle_hovered { theme::TEXT } else { theme::DIM },
            );
            width = from_end;
        }
        hovered_toggle = hovered_toggle.or(is_toggle_hovered.then_some(toggle));
    }
    (hovered_toggle, width)
}

/// Inverts `toggle` for the entity `id`. If it is selected, the whole selection gets the new value.
fn invert_toggle(toggle: RowToggle, id: EntityId, context: &mut EditorContext) {
    let visibility = &mut context.document.visibility;
    let selection = &context.selection;
    let is_hidden = !visibility.is_hidden_directly(id);
    let is_locked = !visibility.is_locked_directly(id);
    for other in selection.iter().filter(|_| selection.contains(id)).chain([id]) {
        match toggle {
            RowToggle::Hide => visibility.set_hidden(other, is_hidden),
            RowToggle::Lock => visibility.set_locked(other, is_locked),
        }
    }
}

/// Reparents the entity dropped on the last widget, or the whole selection if it contains that
/// entity. `draw_indicator` is called while a valid payload is over the widget.
pub(super) fn accept_drop(
    gui: &Gui,
    world: &mut World,
    context: &mut EditorContext,
    parent: Option<EntityId>,
    before: Option<EntityId>,
    draw_indicator: impl FnOnce(),
) {
    let Some(payload) = drag::accept_entity_payload(gui) else { return };
    let mut moved = context.selection.clone();
    if !moved.contains(payload.item) {
        moved.set([payload.item]);
    }
    let parent = parent.and_then(|id| world.entity(id));
    if parent.is_some_and(|parent| {
        parent.ancestors_inclusive().any(|ancestor| moved.contains(ancestor.id()))
    }) {
        return;
    }
    draw_indicator();
    if payload.is_dropped {
        let siblings = std::iter::successors(before.and_then(|id| world.entity(id)), |sibling| {
            sibling.next_sibling()
        });
        let before = siblings.map(EntityRef::id).find(|&id| !moved.contains(id));
        let roots = moved.collect_roots(world).into_iter().filter_map(|id| world.entity(id));
        let staging = context.get_staging(world);
        let edits =
            roots.flat_map(|root| build_reparent_edits(&staging, root, parent, before)).collect();
        let label = format_undo_label("Move", &moved, world);
        context.perform(world, &label, edits);
        context.selection = moved;
    }
}
