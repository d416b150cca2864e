//! The dialog that asks about unsaved changes before the scene is closed or exported.

use caffeine_ecs::World;

use super::{SceneEditor, files::PendingAction};
use crate::gui::Gui;

#[derive(Clone, Copy)]
enum Answer {
    /// Keeps the edits made in play mode that would be lost, and saves.
    Save,
    SaveSceneOnly,
    Discard,
    Cancel,
}

impl SceneEditor {
    /// Draws the dialog that precedes `next_action`. Returns `None` while it is open.
    pub(super) fn draw_unsaved_dialog(
        &mut self,
        gui: &Gui,
        world: &mut World,
        next_action: &PendingAction,
    ) -> Option<()> {
        let play_change_count = self.count_lost_play_changes(next_action);
        let note = match play_change_count {
            0 => String::new(),
            1 => " They include 1 edit that you made during Play.".into(),
            count => format!(" They include {count} edits that you made during Play."),
        };
        let message = format!("Save the changes to {}?{note}", self.context.scene_name());
        let is_export = matches!(next_action, PendingAction::Export { .. });
        let mut buttons = vec![
            ("Save", Answer::Save),
            (if is_export { "Export Without Them" } else { "Discard" }, Answer::Discard),
            ("Cancel", Answer::Cancel),
        ];
        if play_change_count > 0 && self.context.is_scene_dirty() {
            buttons.insert(1, ("Save Scene Only", Answer::SaveSceneOnly));
        }
        match gui.draw_message_box("Unsaved Changes", &message, &buttons)? {
            Answer::Save if play_change_count > 0 => {
                let changes = self.context.take_play_changes();
                self.context.apply_play_changes(world, changes);
                self.save_and_continue(world, None, false, next_action.clone());
            }
            Answer::Save | Answer::SaveSceneOnly => {
                self.save_and_continue(world, None, false, next_action.clone())
            }
            Answer::Discard => self.run_pending_action(world, next_action.clone()),
            Answer::Cancel => {}
        }
        Some(())
    }
}
