//! The new, open, save and close flows for scenes, with the confirmation dialogs that prevent data
//! loss.

use std::path::{Path, PathBuf};

use caffeine_assets::SaveError;
use caffeine_ecs::World;
use caffeine_scene::{RecoveredScene, Recovery};

use super::SceneEditor;
use crate::{
    document::recovery::RecoveryQueue,
    gui::{FileDialog, FileDialogKind, Gui},
};

pub(super) struct SceneFileState {
    pub(super) dialog: Option<SceneDialog>,
    pub(super) recovery: RecoveryQueue,
    /// The time of the last check of the scene's file, on ImGui's clock.
    checked_at: f64,
    may_close: bool,
}

/// The action to run once unsaved changes have been saved or discarded.
#[derive(Clone)]
pub(super) enum PendingAction {
    None,
    NewScene,
    Open(PathBuf),
    Close,
    Export { runs_after: bool },
}

pub(super) enum SceneDialog {
    Unsaved(PendingAction),
    Open(FileDialog),
    SaveAs(FileDialog, PendingAction),
    /// Saving would overwrite an external change.
    Conflict(PendingAction),
    /// The file has changed externally while there are unsaved edits.
    ChangedOnDisk,
    Recover(Recovery, Box<RecoveredScene>),
    Failed(&'static str, String),
}

impl SceneFileState {
    pub(super) fn new(root: &Path) -> Self {
        Self { dialog: None, recovery: RecoveryQueue::new(root), checked_at: 0.0, may_close: false }
    }
}

impl SceneEditor {
    /// Prompts to save any unsaved changes. [`may_close`](Self::may_close) returns the outcome.
    pub fn request_close(&mut self, world: &mut World) {
        self.confirm_unsaved_changes(world, PendingAction::Close);
    }

    /// Returns whether a [`request_close`](Self::request_close) has been confirmed since the last
    /// call. The caller then calls [`discard_journal`](crate::EditorContext::discard_journal) as it
    /// closes.
    pub fn may_close(&mut self) -> bool {
        std::mem::take(&mut self.files.may_close)
    }

    pub(super) fn request_open(&mut self, world: &mut World, path: PathBuf) {
        self.confirm_unsaved_changes(world, PendingAction::Open(path));
    }

    pub(super) fn show_open_dialog(&mut self) {
        self.files.dialog =
            Some(SceneDialog::Open(self.create_file_dialog(FileDialogKind::OpenScene)));
    }

    /// Reloads the scene if its file has changed externally, or prompts if that would lose edits.
    pub(super) fn watch_scene_file(
        &mut self,
        gui: &Gui,
        world: &mut World,
        has_files_changed: bool,
    ) {
        if has_files_changed {
            self.files.checked_at = f64::NEG_INFINITY;
        }
        let is_busy =
            self.files.dialog.is_some() || gui.is_any_mouse_down() || self.context.is_playing();
        if has_files_changed && is_busy {
            self.context.document.file.detect_deletion();
        }
        if gui.time() - self.files.checked_at < 1.0 || is_busy {
            return;
        }
        self.files.checked_at = gui.time();
        match self.context.document.take_file_change() {
            true if self.context.document.has_unsaved_edits() => {
                self.files.dialog = Some(SceneDialog::ChangedOnDisk)
            }
            true => self.reload_scene(world),
            false => {}
        }
    }

    pub(super) fn draw_file_dialogs(&mut self, gui: &Gui, world: &mut World) {
        self.offer_recovery(gui);
        let Some(mut dialog) = self.files.dialog.take() else { return };
        let name = self.context.scene_name();
        // Each arm returns `None` while its dialog is still open.
        let closed = match &mut dialog {
            SceneDialog::Unsaved(next_action) => self.draw_unsaved_dialog(gui, world, next_action),
            SceneDialog::Open(file_dialog) => file_dialog.draw(gui).map(|path| {
                if let Some(path) = path {
                    self.request_open(world, path);
                }
            }),
            SceneDialog::SaveAs(file_dialog, next_action) => file_dialog.draw(gui).map(|path| {
                if path.is_some() {
                    self.save_and_continue(world, path, true, next_action.clone());
                }
            }),
            SceneDialog::Conflict(next_action) => {
                let message = format!(
                    "Something else has changed {name} since you opened it. Overwriting keeps that version in File History."
                );
                gui.draw_message_box(
                    "Changed on Disk",
                    &message,
                    &[("Save As…", Some(false)), ("Overwrite", Some(true)), ("Cancel", None)],
                )
                .map(|answer| match answer {
                    Some(true) => self.save_and_continue(world, None, true, next_action.clone()),
                    Some(false) => self.open_save_as_dialog(next_action.clone()),
                    None => {}
                })
            }
            SceneDialog::ChangedOnDisk => {
                let message = format!(
                    "Something else has changed {name}, and you have unsaved changes. Reloading drops yours."
                );
                gui.draw_message_box(
                    "Changed on Disk",
                    &message,
                    &[("Save Mine As…", Some(false)), ("Reload", Some(true)), ("Keep Mine", None)],
                )
                .map(|answer| match answer {
                    Some(true) => self.reload_scene(world),
                    Some(false) => self.open_save_as_dialog(PendingAction::None),
                    None => {}
                })
            }
            SceneDialog::Failed(title, message) => {
                gui.draw_message_box(title, message, &[("OK", ())])
            }
            SceneDialog::Recover(journal, recovered) => {
                let buttons = [("Recover", Some(true)), ("Discard", Some(false)), ("Later", None)];
                if let Some(answer) = gui.draw_message_box(
                    "Unsaved Work Found",
                    &self.format_recovery_message(journal, recovered),
                    &buttons,
                ) {
                    return self.handle_recovery_choice(world, dialog, answer);
                }
                None
            }
        };
        if closed.is_none() {
            self.files.dialog = Some(dialog);
        }
    }

    pub(super) fn confirm_unsaved_changes(
        &mut self,
        world: &mut World,
        next_action: PendingAction,
    ) {
        self.context.commit_transaction();
        self.context.commit_settings_draft();
        self.context.document.file.detect_deletion();
        if self.context.is_scene_dirty() || self.count_lost_play_changes(&next_action) > 0 {
            self.files.dialog = Some(SceneDialog::Unsaved(next_action))
        } else {
            self.run_pending_action(world, next_action)
        }
    }

    /// Returns the number of edits made in play mode that `next_action` would discard.
    pub(super) fn count_lost_play_changes(&self, next_action: &PendingAction) -> usize {
        match next_action {
            PendingAction::None | PendingAction::Export { .. } => 0,
            _ => self.context.play.changes.len(),
        }
    }

    pub(super) fn run_pending_action(&mut self, world: &mut World, next_action: PendingAction) {
        match next_action {
            PendingAction::None => {}
            PendingAction::Export { runs_after } => self.exporter.start(&self.context, runs_after),
            PendingAction::Close => self.files.may_close = true,
            PendingAction::NewScene => {
                self.context.new_scene(world);
                self.restore_saved_camera(world);
            }
            PendingAction::Open(path) => self.open_scene_or_show_error(world, &path),
        }
    }

    pub(crate) fn open_scene_or_show_error(&mut self, world: &mut World, path: &Path) {
        if let Err(error) = self.load_scene(world, path) {
            self.show_error("The Scene Did Not Open", error);
        }
    }

    pub(crate) fn show_error(&mut self, title: &'static str, error: impl std::fmt::Display) {
        self.files.dialog =
            Some(SceneDialog::Failed(title, self.context.log.strip_project_path(&error)));
        self.context.log.error(error);
    }

    /// Saves to `path`, or else to the scene's own file, and runs `next_action` only on success.
    pub(super) fn save_and_continue(
        &mut self,
        world: &mut World,
        path: Option<PathBuf>,
        overwrite: bool,
        next_action: PendingAction,
    ) {
        let Some(path) = path.or_else(|| self.context.scene_path().map(Path::to_owned)) else {
            return self.open_save_as_dialog(next_action);
        };
        match self.write_scene(world, &path, overwrite) {
            Ok(()) => {
                if matches!(next_action, PendingAction::None) && self.context.play.has_changes() {
                    self.context.log.warn(
                        "Saved the scene without your edits from Play. Run > Keep Changes… adds them",
                    );
                }
                self.run_pending_action(world, next_action)
            }
            Err(SaveError::Conflict(_)) => {
                self.files.dialog = Some(SceneDialog::Conflict(next_action))
            }
            Err(SaveError::Failed(error)) => {
                let state = if path.is_file() {
                    "The old file is intact, and your changes are still here."
                } else {
                    "No file was written, and your changes are still here."
                };
                self.show_error("The Scene Was Not Saved", format_args!("{error}. {state}"))
            }
        }
    }

    pub(super) fn open_save_as_dialog(&mut self, next_action: PendingAction) {
        self.files.dialog = Some(SceneDialog::SaveAs(
            self.create_file_dialog(FileDialogKind::SaveScene),
            next_action,
        ));
    }

    fn create_file_dialog(&self, kind: FileDialogKind) -> FileDialog {
        let directory = self
            .context
            .scene_path()
            .and_then(Path::parent)
            .map_or_else(|| self.context.assets.root().join("Scenes"), Path::to_owned);
        FileDialog::new(
            kind,
            &directory,
            &if kind == FileDialogKind::SaveScene {
                self.context.scene_name()
            } else {
                String::new()
            },
        )
    }

    /// Reloads the scene from its file, preserving the camera and the selection.
    fn reload_scene(&mut self, world: &mut World) {
        let Some(path) = self.context.scene_path().map(Path::to_owned) else { return };
        let selection = self.context.selection.clone();
        match self.context.reload_scene(world, &path) {
            Ok(()) => self
                .context
                .log
                .info(format_args!("Reloaded {}, which changed on disk", path.display())),
            Err(error) => self.context.log.error(format_args!("{error}. The open scene was kept")),
        }
        self.context.selection.set(selection.entities(world).map(|entity| entity.id()));
    }
}
