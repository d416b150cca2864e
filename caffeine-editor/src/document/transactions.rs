//! Applies edits to a document as transactions: begin, commit, roll back, undo and redo.

use caffeine_assets::{FileChange, FileError};
use caffeine_ecs::World;
use caffeine_scene::Edit;

use super::{
    Document, Environment,
    history::{Transaction, UndoDirection, UndoFollowUp},
    manifest::ManifestChange,
};

impl Drop for Document {
    /// Commits the open transaction, so that it is journalled when a panic or a lost device ends
    /// the editor.
    fn drop(&mut self) {
        self.commit_transaction();
    }
}

impl Document {
    /// Applies `edits` as the open transaction of `widget_id`, and returns whether they succeeded.
    pub(crate) fn begin_transaction(
        &mut self,
        env: &Environment,
        world: &mut World,
        label: &str,
        widget_id: u32,
        edits: Vec<Edit>,
    ) -> bool {
        self.ensure_base(env, world);
        let result = Edit::apply_all(&edits, world, env.registry);
        self.history.transaction = Transaction::from_result(env, label, widget_id, edits, result);
        self.history.transaction.is_some()
    }

    /// Commits the open transaction to the history and the journal.
    pub(crate) fn commit_transaction(&mut self) {
        if let Some(edits) = self.history.commit() {
            self.file.record_edits(edits, false);
        }
    }

    /// Reverts the open transaction, if there is one.
    pub(crate) fn roll_back(&mut self, env: &Environment, world: &mut World) {
        if let Some(transaction) = self.history.transaction.take() {
            env.log.ok_or_log(Edit::apply_all(&transaction.undo, world, env.registry));
        }
    }

    pub(crate) fn change_files(
        &mut self,
        env: &mut Environment,
        label: &str,
        change: FileChange,
    ) -> Result<(), FileError> {
        env.assets.apply(change).map(|undo| self.history.push_file_change(label.into(), undo))
    }

    pub(crate) fn change_manifest(
        &mut self,
        env: &mut Environment,
        label: &str,
        change: ManifestChange,
    ) {
        let result = env.manifest.project.as_mut().map(|project| change.apply(project));
        if let Some(undo) = result.and_then(|result| env.log.ok_or_log(result)) {
            self.history.push_manifest_change(label.into(), undo);
        }
    }

    pub(crate) fn undo_or_redo(
        &mut self,
        env: &mut Environment,
        world: &mut World,
        direction: UndoDirection,
    ) {
        let result = self.history.apply_next_entry(
            direction,
            world,
            env.registry,
            env.assets,
            env.manifest.project.as_mut(),
            env.selection,
        );
        match env.log.ok_or_log(result).flatten() {
            Some(UndoFollowUp::RecordEdits(edits)) => {
                self.file.record_edits(edits, self.history.is_at_saved_state())
            }
            Some(UndoFollowUp::ApplyRefactoring(label, refactoring)) => {
                let result = self.start_refactoring(env, &label, *refactoring, Some(direction));
                env.log.ok_or_log(result);
                self.finish_refactorings(env, world);
            }
            None => {}
        }
        self.edit_count += 1;
        env.selection.remove_missing(world);
    }
}
