//! Journals and recovers the unsaved changes that are not in the history: an open transaction,
//! edits made in play mode, and a game setting that is being edited.

use caffeine_assets::FileError;
use caffeine_ecs::{Record, Value, World};
use caffeine_scene::{GameSettings, PendingWork, PlayChange, RecoveredScene};

use super::EditorContext;
use crate::{
    document::{history::Transaction, manifest::ManifestChange},
    gui::Gui,
    play::is_mirror,
};

/// The minimum interval in seconds between journal updates during a drag, each of which copies the
/// drag's edits.
const DRAG_JOURNAL_INTERVAL: f64 = 0.25;

#[derive(Default)]
pub(super) struct PendingWorkState {
    /// Whether the pending work may have changed since it was journalled.
    pub(super) is_stale: bool,
    /// The time of the last journal update, on ImGui's clock.
    journalled_at: f64,
}

impl EditorContext {
    /// Replaces the draft of the game's settings, which differs from the manifest.
    pub(crate) fn set_settings_draft(&mut self, draft: Option<GameSettings>) {
        self.pending_work.is_stale |= self.manifest.draft != draft;
        self.manifest.draft = draft;
    }

    /// Saves the draft of the game's settings to the manifest, as one undo entry.
    pub(crate) fn commit_settings_draft(&mut self) {
        if let Some(settings) = self.manifest.draft.take() {
            self.change_manifest("Edit Game Settings", ManifestChange::Settings(settings.into()));
        }
    }

    /// Removes and returns the edits made in play mode.
    pub(crate) fn take_play_changes(&mut self) -> Vec<PlayChange> {
        self.commit_transaction();
        std::mem::take(&mut self.play.changes)
    }

    /// Opens the `recovered` work, and returns whether it has been written to disk again.
    pub(crate) fn open_recovered_scene(
        &mut self,
        world: &mut World,
        mut recovered: RecoveredScene,
    ) -> Result<bool, FileError> {
        let play_changes = std::mem::take(&mut recovered.play_changes);
        let settings = recovered.settings.take();
        let (document, mut env) = self.borrow_document();
        document.open_recovered_scene(&mut env, world, recovered)?;
        self.finish_scene_replacement(play_changes);
        if let Some(settings) = settings {
            self.recover_settings(&settings);
        }
        Ok(self.document.file.journal.flush())
    }

    /// Journals the pending work if it has changed.
    pub(super) fn update_pending_work(&mut self, gui: &Gui, world: &World) {
        let is_throttled = gui.is_any_mouse_down()
            && gui.time() - self.pending_work.journalled_at < DRAG_JOURNAL_INTERVAL;
        if !self.pending_work.is_stale || is_throttled {
            return;
        }
        self.pending_work.journalled_at = gui.time();
        if self.manifest.draft.is_some() && !is_mirror(world) {
            let (document, env) = self.borrow_document();
            document.ensure_base(&env, world);
        }
        self.journal_pending_work();
    }

    pub(super) fn journal_pending_work(&mut self) {
        self.pending_work.is_stale = false;
        let is_change = |transaction: &&Transaction| !transaction.is_noop();
        let scene_transaction = self.document.history.transaction.as_ref().filter(is_change);
        let open_play_change = self
            .play
            .transaction
            .as_ref()
            .filter(is_change)
            .map(|open| PlayChange { label: open.label.clone(), edits: open.edits.clone() });
        self.document.file.record_pending_work(PendingWork {
            edits: scene_transaction.map(|open| open.edits.clone()).unwrap_or_default(),
            play_changes: self.play.changes.iter().cloned().chain(open_play_change).collect(),
            settings: self.manifest.diff_draft(),
        });
    }

    /// Saves `groups`, a map of recovered settings, over the project's current settings.
    fn recover_settings(&mut self, groups: &Value) {
        let Some(mut settings) = self.project().map(|project| project.settings().clone()) else {
            return;
        };
        match settings.set_from_map(groups) {
            Ok(()) => self.manifest.draft = Some(settings),
            Err(error) => self.log.warn(format_args!("Cannot recover the game settings: {error}")),
        }
        self.commit_settings_draft();
    }
}
