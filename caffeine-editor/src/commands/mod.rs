//! The built-in commands that need only an [`EditorContext`](crate::EditorContext), and their
//! actions. The workspace and the studio declare their own.

pub(crate) mod actions;
mod editing;
mod queue;
mod tools;

pub(crate) use self::{actions::EntityTemplate, queue::ActionQueue};
use crate::context::Command;

/// The ids of the commands that panels refer to.
pub(crate) mod ids {
    pub(crate) const CUT: &str = "edit.cut";
    pub(crate) const COPY: &str = "edit.copy";
    pub(crate) const PASTE: &str = "edit.paste";
    pub(crate) const DUPLICATE: &str = "edit.duplicate";
    pub(crate) const RENAME: &str = "edit.rename";
    pub(crate) const DELETE: &str = "edit.delete";
    pub(crate) const FIND_ENTITY: &str = "edit.find_entity";
    pub(crate) const MAKE_PREFAB: &str = "edit.make_prefab";
    pub(crate) const FRAME_SELECTION: &str = "view.frame_selection";
    pub(crate) const SWITCH_VIEW: &str = "run.switch_view";
}

/// The titles of the panels that commands refer to.
pub(crate) mod panel_titles {
    pub(crate) const HIERARCHY: &str = "Hierarchy";
    pub(crate) const VIEWPORT: &str = "Viewport";
    pub(crate) const TILE_PALETTE: &str = "Tile Palette";
}

/// The label of the command, and of the panels' menu items, that create a script.
pub(crate) const NEW_SCRIPT_LABEL: &str = "New Script…";

/// Returns the commands that work with or without a `SceneEditor`.
pub(crate) fn list_context_commands() -> impl Iterator<Item = Command> {
    editing::list_edit_commands()
        .into_iter()
        .chain(editing::list_create_commands())
        .chain(tools::list_tool_commands())
}
