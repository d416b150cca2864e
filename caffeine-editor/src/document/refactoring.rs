//! Keeps the open scene, its file and its journal consistent with a project-wide rename.

use std::path::PathBuf;

use caffeine_assets::{ContentHash, FileError, FileStamp, ProjectPath, read_file};
use caffeine_ecs::World;
use caffeine_scene::{Refactoring, SceneBase, SceneFormat};

use super::{Document, Environment, history::UndoDirection};

/// A refactoring that has changed the project's files, but not yet the open scene.
pub(super) struct PendingRefactoring {
    label: String,
    refactoring: Refactoring,
    inverse: Refactoring,
    /// `None` for a new entry of the history.
    direction: Option<UndoDirection>,
    /// Whether the scene's file had no external change before the refactoring.
    was_file_current: bool,
}

impl Document {
    pub(crate) fn start_refactoring(
        &mut self,
        env: &mut Environment,
        label: &str,
        refactoring: Refactoring,
        direction: Option<UndoDirection>,
    ) -> Result<(), FileError> {
        let was_file_current = self.file.base.as_ref().is_some_and(|base| {
            let bytes = base.path.as_deref().and_then(|path| read_file(path).ok());
            bytes.is_some_and(|bytes| base.file_hash == Some(ContentHash::from_bytes(&bytes)))
        });
        let project = env.manifest.project.as_mut();
        let inverse = refactoring.apply_to_project(env.assets, project, env.registry, env.log)?;
        self.move_visibility(env, &refactoring);
        self.pending_refactorings.push(PendingRefactoring {
            label: label.into(),
            refactoring,
            inverse,
            direction,
            was_file_current,
        });
        Ok(())
    }

    /// Applies the started refactorings to `world`, and adds them to the history.
    pub(crate) fn finish_refactorings(&mut self, env: &Environment, world: &mut World) {
        for mut pending in std::mem::take(&mut self.pending_refactorings) {
            self.ensure_base(env, world);
            let result =
                pending.refactoring.apply_to_world(world, &env.serializer(), &mut pending.inverse);
            let has_world_changed = env.log.ok_or_log(result).unwrap_or_default();
            self.rebase_journal(env, world, &pending, has_world_changed);
            self.history.push_refactoring(pending.label, pending.inverse, pending.direction);
            self.edit_count += 1;
        }
    }

    /// Restarts the journal if the scene's path, file or content has changed.
    fn rebase_journal(
        &mut self,
        env: &Environment,
        world: &World,
        pending: &PendingRefactoring,
        has_world_changed: bool,
    ) {
        let Some(base) = self.file.base.clone() else { return };
        let root = env.assets.root();
        let get_new_path = |file: PathBuf| match ProjectPath::from_disk_path(root, &file) {
            Some(path) => pending.refactoring.get_new_path(&path).to_disk_path(root),
            None => file,
        };
        let path = base.path.clone().map(get_new_path);
        // An external change keeps the old hash and stamp, so that it is still noticed.
        let current_path = path.as_deref().filter(|_| pending.was_file_current);
        let file_bytes = current_path.and_then(|path| read_file(path).ok());
        let file_hash = file_bytes.as_deref().map(ContentHash::from_bytes).or(base.file_hash);
        let stamp = current_path.map_or(self.file.stamp, FileStamp::from_path);
        let is_rewritten = file_hash != base.file_hash;
        if path == base.path && !is_rewritten && !has_world_changed {
            return;
        }

        self.visibility.is_modified |= path != base.path;
        let matches_file = !self.has_unsaved_edits() && (is_rewritten || !has_world_changed);
        if let Some(bytes) = file_bytes.filter(|_| matches_file) {
            self.file.reset_base(world, SceneBase { path, file_hash, bytes: bytes.into() }, stamp);
        } else if let Some(bytes) =
            env.log.ok_or_log(env.serializer().to_bytes(world, SceneFormat::Caf))
        {
            self.history.forget_saved_state();
            self.file.reset_base(world, SceneBase { path, file_hash, bytes: bytes.into() }, stamp);
            self.file.record_edits(Vec::new(), false);
        }
    }
}
