//! Routes edits to the document or to the running game, and ties transactions to ImGui widgets.

use caffeine_assets::{FileChange, FileError};
use caffeine_ecs::World;
use caffeine_scene::Edit;

use super::EditorContext;
use crate::{
    document::{Environment, history::UndoDirection, manifest::ManifestChange},
    gui::{Gui, raw},
    play::is_mirror,
};

impl EditorContext {
    /// Applies `edits` as one undo entry named `label`, and returns whether they succeeded. A
    /// failure changes nothing, and is logged.
    pub fn perform(&mut self, world: &mut World, label: &str, edits: Vec<Edit>) -> bool {
        self.commit_transaction();
        let accepted = self.begin_transaction(world, label, 0, edits);
        self.commit_transaction();
        accepted
    }

    /// Like [`perform`](Self::perform), for a widget that is being dragged or typed in. Each call
    /// replaces the previous call's edits. They are committed as one undo entry when the widget is
    /// released, and Escape rolls them back.
    pub fn preview(&mut self, gui: &Gui, world: &mut World, label: &str, edits: Vec<Edit>) {
        self.preview_for_widget(raw::get_active_item_id(gui), world, label, edits);
    }

    /// Like [`preview`](Self::preview), for the last widget. In the frame of its release, `edits`
    /// still replace its earlier ones.
    pub(crate) fn preview_last_item(
        &mut self,
        gui: &Gui,
        world: &mut World,
        label: &str,
        edits: Vec<Edit>,
    ) {
        self.preview_for_widget(raw::get_last_item_id(gui), world, label, edits);
        if !gui.is_item_active() {
            self.commit_transaction();
        }
    }

    fn preview_for_widget(
        &mut self,
        widget_id: u32,
        world: &mut World,
        label: &str,
        edits: Vec<Edit>,
    ) {
        if self.get_transaction_widget_id() == Some(widget_id) {
            self.roll_back(world);
        } else {
            self.commit_transaction();
        }
        self.begin_transaction(world, label, widget_id, edits);
        if widget_id == 0 {
            self.commit_transaction();
        }
    }

    /// Applies `change` to the project's files as one undo entry named `label`, or returns the
    /// error.
    pub fn change_files(&mut self, label: &str, change: FileChange) -> Result<(), FileError> {
        self.commit_transaction();
        let (document, mut env) = self.borrow_document();
        document.change_files(&mut env, label, change)
    }

    pub(crate) fn change_manifest(&mut self, label: &str, change: ManifestChange) {
        self.commit_transaction();
        let (document, mut env) = self.borrow_document();
        document.change_manifest(&mut env, label, change);
    }

    /// Reverts the last entry of the history.
    pub fn undo(&mut self, world: &mut World) {
        self.undo_or_redo(world, UndoDirection::Undo);
    }

    /// Reapplies the last entry that was undone.
    pub fn redo(&mut self, world: &mut World) {
        self.undo_or_redo(world, UndoDirection::Redo);
    }

    /// Commits the open transaction if its widget was released, or rolls it back if Escape was
    /// pressed.
    pub(super) fn end_transaction(&mut self, gui: &Gui, world: &mut World) {
        let widget_id = self.get_transaction_widget_id();
        if !gui.is_key_pressed(imgui::Key::Escape) {
            if widget_id.is_some_and(|id| id != raw::get_active_item_id(gui)) {
                self.commit_transaction();
            }
        } else if widget_id.is_some() {
            self.roll_back(world);
            raw::release_active_item(gui);
        } else {
            // ImGui does this only with its keyboard navigation, which would take the arrow keys.
            raw::close_menus(gui);
        }
    }

    /// Commits the open transaction, whether it belongs to the document or to the game.
    pub(crate) fn commit_transaction(&mut self) {
        self.pending_work.is_stale = true;
        self.play.commit_transaction();
        self.document.commit_transaction();
    }

    pub(crate) fn get_transaction_widget_id(&self) -> Option<u32> {
        let transaction =
            self.play.transaction.as_ref().or(self.document.history.transaction.as_ref());
        transaction.map(|transaction| transaction.widget_id)
    }

    fn begin_transaction(
        &mut self,
        world: &mut World,
        label: &str,
        widget_id: u32,
        edits: Vec<Edit>,
    ) -> bool {
        self.pending_work.is_stale = true;
        let Self { document, play, registry, assets, manifest, log, selection, .. } = self;
        let env = Environment { registry, assets, manifest, log, selection };
        document.edit_count += 1;
        if is_mirror(world) {
            play.begin_transaction(&env, world, label, widget_id, edits)
        } else {
            document.begin_transaction(&env, world, label, widget_id, edits)
        }
    }

    fn roll_back(&mut self, world: &mut World) {
        self.pending_work.is_stale = true;
        self.play.roll_back(world, &self.registry);
        let (document, env) = self.borrow_document();
        document.edit_count += 1;
        document.roll_back(&env, world);
    }

    fn undo_or_redo(&mut self, world: &mut World, direction: UndoDirection) {
        self.commit_transaction();
        if !is_mirror(world) {
            let (document, mut env) = self.borrow_document();
            document.undo_or_redo(&mut env, world, direction);
        }
    }
}
