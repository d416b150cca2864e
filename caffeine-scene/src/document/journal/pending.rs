//! Unsaved changes that are not yet steps of the scene's history.

use caffeine_ecs::Value;
use serde::{Deserialize, Serialize};

use crate::document::edit::Edit;

/// The unsaved changes that a [`Journal`](super::Journal) stores in addition to its steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PendingWork {
    /// The edits of the drag or text edit in progress. They apply after the last step.
    pub edits: Vec<Edit>,
    /// The edits made in play mode that have been neither kept nor discarded.
    pub play_changes: Vec<PlayChange>,
    /// The groups of the game's settings that are being edited, as a map of their new values.
    pub settings: Option<Value>,
}

/// A labelled group of edits from play mode that can be applied to the scene.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayChange {
    /// Its description, such as "Set Position".
    pub label: String,
    /// The edits, in the order that they were made.
    pub edits: Vec<Edit>,
}

impl PendingWork {
    /// Returns whether there are no pending changes.
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.play_changes.is_empty() && self.settings.is_none()
    }
}
