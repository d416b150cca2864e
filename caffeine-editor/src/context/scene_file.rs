//! The public operations on the scene's file. Replacing the scene also ends play mode.

use std::path::Path;

use caffeine_assets::{FileError, ProjectPath, SaveError};
use caffeine_ecs::World;
use caffeine_scene::PlayChange;

use super::EditorContext;

impl EditorContext {
    /// Returns the path of the open scene's file, or `None` if it has never been saved.
    pub fn scene_path(&self) -> Option<&Path> {
        self.document.scene_path()
    }

    /// Returns the open scene's file name without its directory and extension.
    pub fn scene_name(&self) -> String {
        self.document.scene_name()
    }

    /// Replaces `world` with the scene or prefab at `path`. On error, nothing changes.
    pub fn load_scene(&mut self, world: &mut World, path: &Path) -> Result<(), FileError> {
        let (document, mut env) = self.borrow_document();
        document.load_scene(&mut env, world, path)?;
        document.store_sheet_columns(&env, world);
        self.finish_scene_replacement(Vec::new());
        Ok(())
    }

    /// Like [`load_scene`](Self::load_scene) for the open scene's own `path`. The edits made in play
    /// mode remain, since they refer to the same entities.
    pub(crate) fn reload_scene(&mut self, world: &mut World, path: &Path) -> Result<(), FileError> {
        let (document, mut env) = self.borrow_document();
        document.load_scene(&mut env, world, path)?;
        document.store_sheet_columns(&env, world);
        let play_changes = self.take_play_changes();
        self.finish_scene_replacement(play_changes);
        Ok(())
    }

    /// Replaces `world` with an empty scene that has no file.
    pub fn new_scene(&mut self, world: &mut World) {
        let (document, mut env) = self.borrow_document();
        document.new_scene(&mut env, world);
        self.finish_scene_replacement(Vec::new());
    }

    /// Writes `world` to `path`, which becomes the scene's file, and creates its directory if that
    /// is missing. On error, the scene stays dirty.
    ///
    /// If the scene's file was modified externally since it was loaded, this returns a conflict
    /// unless `overwrite` is set. Any other file is replaced; either way a backup is kept. A prefab
    /// is rejected unless it has one root and does not contain itself.
    pub fn save_scene(
        &mut self,
        world: &World,
        path: &Path,
        overwrite: bool,
    ) -> Result<(), SaveError> {
        self.commit_transaction();
        let (document, mut env) = self.borrow_document();
        document.save_scene(&mut env, world, path, overwrite)?;
        document.store_visibility(&env);
        Ok(())
    }

    /// Gives the scene `copy` the hidden and locked flags of the scene `source`.
    pub(crate) fn copy_visibility(&mut self, source: &ProjectPath, copy: &ProjectPath) {
        let (document, env) = self.borrow_document();
        document.copy_visibility(&env, source, copy);
    }

    /// Discards the journal of unsaved changes, so that the next launch does not offer to recover
    /// them.
    pub fn discard_journal(&mut self) {
        self.pending_work.is_stale = false;
        self.document.discard_journal();
    }

    /// Ends play mode. `play_changes` are the edits from it that apply to the new scene.
    pub(super) fn finish_scene_replacement(&mut self, play_changes: Vec<PlayChange>) {
        self.play.commit_transaction();
        self.play.stop();
        self.play.changes = play_changes;
        self.hovered = None;
        self.journal_pending_work();
    }
}
