//! Renames that update the whole project, as one undo entry.

use caffeine_assets::{FileError, ProjectPath};
use caffeine_ecs::World;
use caffeine_scene::Refactoring;

use super::EditorContext;
use crate::play::is_mirror;

impl EditorContext {
    /// Applies `refactoring` to the project's files and to the open scene as one undo entry named
    /// `label`. On error, nothing changes.
    pub fn refactor(
        &mut self,
        world: &mut World,
        label: &str,
        refactoring: Refactoring,
    ) -> Result<(), FileError> {
        self.start_refactoring(label, refactoring).inspect(|()| self.finish_refactorings(world))
    }

    /// Like [`refactor`](Self::refactor), for a caller that cannot modify the edited scene. That is
    /// updated before the panels are next drawn.
    pub(crate) fn start_refactoring(
        &mut self,
        label: &str,
        refactoring: Refactoring,
    ) -> Result<(), FileError> {
        self.commit_transaction();
        let (document, mut env) = self.borrow_document();
        document.start_refactoring(&mut env, label, refactoring, None)
    }

    pub(crate) fn finish_refactorings(&mut self, world: &mut World) {
        if !is_mirror(world) {
            let (document, env) = self.borrow_document();
            document.finish_refactorings(&env, world);
        }
    }

    /// Returns the path of the open scene's file, if that is in the project.
    pub(crate) fn get_scene_project_path(&self) -> Option<ProjectPath> {
        ProjectPath::from_disk_path(self.assets.root(), self.scene_path()?)
    }
}
