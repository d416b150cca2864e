//! The dialog that offers to restore the unsaved changes of a crashed editor.

use caffeine_ecs::World;
use caffeine_scene::{RecoveredScene, Recovery};

use super::{SceneEditor, files::SceneDialog};
use crate::{document::recovery::RecoveryTarget, gui::Gui};

impl SceneEditor {
    /// Replays the next journal in the background, and offers recovery if it contains changes.
    pub(super) fn offer_recovery(&mut self, gui: &Gui) {
        // Recovery replaces the open scene, so wait until there are no unsaved changes.
        if self.files.dialog.is_some() || self.context.is_dirty() {
            return;
        }
        let context = &self.context;
        if let Some((journal, recovered)) =
            self.files.recovery.poll(&context.registry, &context.log)
        {
            self.files.dialog = Some(SceneDialog::Recover(journal, recovered.into()));
        } else if self.files.recovery.has_pending_journals() {
            gui.request_redraw();
        }
    }

    pub(super) fn format_recovery_message(
        &self,
        journal: &Recovery,
        recovered: &RecoveredScene,
    ) -> String {
        let scene = recovered.scene.as_ref().map_or("a new scene".into(), |path| {
            self.context.log.strip_project_path(path.display())
        });
        let age = match journal.time.elapsed().unwrap_or_default().as_secs() / 60 {
            ..2 => "a moment".into(),
            minutes @ ..120 => format!("{minutes} minutes"),
            minutes @ ..2880 => format!("{} hours", minutes / 60),
            minutes => format!("{} days", minutes / 1440),
        };
        let note = match RecoveryTarget::select(recovered, self.context.assets.root()) {
            RecoveryTarget::Copy(_) => {
                " The file has changed since, so they would be recovered into a copy."
            }
            _ if recovered.scene.as_ref().is_some_and(|path| !path.exists()) => {
                " The file is missing, and saving the recovered scene writes it again."
            }
            _ => "",
        };
        format!("The editor ended with unsaved changes to {scene}, last edited {age} ago.{note}")
    }

    pub(super) fn handle_recovery_choice(
        &mut self,
        world: &mut World,
        dialog: SceneDialog,
        should_recover: Option<bool>,
    ) {
        let (SceneDialog::Recover(journal, recovered), Some(should_recover)) =
            (dialog, should_recover)
        else {
            return;
        };
        match if should_recover {
            self.context.open_recovered_scene(world, *recovered)
        } else {
            Ok(true)
        } {
            Ok(may_discard_journal) if may_discard_journal => {
                _ = self.context.log.ok_or_log(journal.discard())
            }
            Ok(_) => {}
            Err(error) => {
                return self.show_error(
                    "The Work Was Not Recovered",
                    format_args!("{error}. It will be offered again next time."),
                );
            }
        }
        if should_recover {
            self.restore_saved_camera(world);
            if self.context.play.has_changes() {
                self.open_play_changes_dialog(world);
            }
        }
    }
}
