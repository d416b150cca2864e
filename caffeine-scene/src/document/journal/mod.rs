//! The crash recovery journal, which stores unsaved edits on disk.
//!
//! A journal is a JSON header line that names the scene, then the scene's bytes as last loaded or
//! saved, then one JSON line per record: an array for a step (a batch of edits), or an object for
//! the [`PendingWork`], which supersedes any earlier one. It contains its own copy of the scene and
//! of the prefabs that its steps need, so replay does not depend on the project's files. The editor
//! holds a file lock on it until the process exits.

mod file;
mod pending;
mod recovery;
mod writer;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use caffeine_assets::{ContentHash, DATA_DIRECTORY};
use serde::{Deserialize, Serialize};

pub use self::{
    pending::{PendingWork, PlayChange},
    recovery::{RecoveredScene, Recovery},
    writer::Journal,
};

const VERSION: u32 = 2;
const EXTENSION: &str = "journal";

/// The scene snapshot that a journal's edits apply to.
#[derive(Clone, Debug)]
pub struct SceneBase {
    /// The scene's file, unless it has never been saved.
    pub path: Option<PathBuf>,
    /// The scene in either format.
    pub bytes: Arc<Vec<u8>>,
    /// The hash of the file's content. It differs from the hash of `bytes` after a recovery.
    pub file_hash: Option<ContentHash>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct JournalHeader {
    format_version: u32,
    /// Relative to the project root where possible, so that the project can be moved.
    scene: Option<String>,
    file_hash: Option<ContentHash>,
    base_length: usize,
}

fn get_recovery_directory(root: &Path) -> PathBuf {
    root.join(DATA_DIRECTORY).join("recovery")
}
