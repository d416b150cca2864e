//! Requests from a panel or command to another panel or to the editor.

use std::path::PathBuf;

use caffeine_assets::{AssetId, ProjectPath};
use caffeine_ecs::EntityId;

/// A request from a panel to another panel or to the editor.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum EditorRequest {
    /// Start renaming the primary selection in the Hierarchy.
    RenameSelection,
    /// Give the keyboard focus to the Hierarchy's search field.
    FindEntity,
    OpenScene(PathBuf),
    /// Open this scene without a question, since the user deleted the open one with no unsaved edits.
    ReplaceDeletedScene(PathBuf),
    /// Something in the project has changed on disk.
    CheckSceneFile,
    /// Show the panel with this title, in front.
    FocusPanel(&'static str),
    /// Create an entity from an asset, at the centre of the view.
    Instantiate(AssetId),
    /// Add a Tiled map's content, at the origin.
    ImportMap(ProjectPath),
    /// Ask for a name, write a script, and attach it to this entity if there is one.
    NewScript(Option<EntityId>),
    FrameSelection,
    /// Frame the open scene once its assets have loaded and their sizes are known.
    FrameOnceLoaded,
    /// Pan the 2D view to an entity, if it is off screen.
    Reveal(EntityId),
}
