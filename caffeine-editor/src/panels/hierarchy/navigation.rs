//! Row selection by click, by range and with the keyboard.

use caffeine_ecs::{EntityId, EntityRef, World};
use imgui::Key;

use super::HierarchyPanel;
use crate::{
    context::{EditorContext, are_shortcuts_enabled},
    gui::Gui,
};

impl HierarchyPanel {
    /// Selects the row of `id` as a click does: Ctrl toggles it, and Shift selects the range from
    /// the anchor.
    pub(super) fn select_row(
        &mut self,
        gui: &Gui,
        world: &World,
        context: &mut EditorContext,
        id: EntityId,
    ) {
        let find_row = |id: Option<EntityId>| self.rows.position(world.entity(id?)?.slot());
        let anchor = self
            .range_anchor
            .filter(|&anchor| context.selection.contains(anchor))
            .or(context.selection.primary());
        if let Some((from, to)) =
            find_row(anchor).zip(find_row(Some(id))).filter(|_| gui.io().key_shift)
        {
            let rows = self.rows.slots()[from.min(to)..=from.max(to)]
                .iter()
                .filter_map(|&slot| world.entity_at(slot))
                .map(EntityRef::id);
            if gui.is_ctrl_down() {
                context.selection.extend(rows)
            } else {
                context.selection.set(rows)
            }
            context.selection.set_primary(id);
            self.range_anchor = anchor;
            return;
        }
        if gui.is_ctrl_down() {
            context.selection.toggle(id)
        } else {
            context.selection.set([id])
        }
        self.range_anchor = Some(id);
    }

    pub(super) fn handle_navigation_keys(
        &mut self,
        gui: &Gui,
        world: &World,
        context: &mut EditorContext,
    ) {
        let keys =
            [Key::UpArrow, Key::DownArrow, Key::LeftArrow, Key::RightArrow, Key::Home, Key::End];
        let Some(key) =
            keys.into_iter().find(|&key| gui.is_key_pressed(key) && are_shortcuts_enabled(gui))
        else {
            return;
        };
        let current = context.selection.entities(world).next_back();
        let row = current.and_then(|entity| self.rows.position(entity.slot()));
        let last = self.rows.slots().len().saturating_sub(1);
        let expandable_id =
            current.filter(|entity| entity.children().next().is_some()).map(EntityRef::id);
        let target = match (key, expandable_id.map(|id| (id, self.rows.is_expanded(id)))) {
            (Key::LeftArrow, Some((id, true))) => return self.rows.set_expanded(id, false),
            (Key::RightArrow, Some((id, false))) => return self.rows.set_expanded(id, true),
            (Key::LeftArrow, _) => {
                current.and_then(|entity| self.rows.position(entity.parent()?.slot()))
            }
            (Key::RightArrow, None) => None,
            (Key::UpArrow, _) => Some(row.map_or(last, |row| row.saturating_sub(1))),
            (Key::Home, _) => Some(0),
            (Key::End, _) => Some(last),
            _ => Some(row.map_or(0, |row| (row + 1).min(last))),
        };
        if let Some(entity) = target.and_then(|row| world.entity_at(*self.rows.slots().get(row)?)) {
            self.select_row(gui, world, context, entity.id());
        }
    }
}
