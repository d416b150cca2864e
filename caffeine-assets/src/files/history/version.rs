//! The metadata of one replaced version of a file, and the operation that replaced it.

use std::{
    fmt,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::files::ContentHash;

/// The operation that writes a file. The file history records it with the replaced version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum WriteCause {
    /// An ordinary save.
    Save,
    /// A save that replaces content which the writer did not load.
    Overwrite,
    /// A save replaced `NAME.bak`, whose content was not in the history.
    Backup,
    /// The `convert` command.
    Convert,
    /// The `merge` command.
    Merge,
    /// The `export` command.
    Export,
    /// A rendered image or screenshot.
    Render,
    /// An input recording.
    Record,
    /// The final state of a run, saved as a scene.
    SceneCapture,
    /// A change to a prefab from another scene, such as Apply.
    PrefabUpdate,
    /// A change to any other asset.
    AssetUpdate,
    /// A change to the asset registry.
    RegistryUpdate,
    /// A change to the manifest.
    ManifestUpdate,
    /// The restoration of a version, or its undo.
    Restore,
    /// A write of the program's own state, such as the window layout. It keeps no version.
    Untracked,
}

impl fmt::Display for WriteCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Save => "Save",
            Self::Overwrite => "Overwrite",
            Self::Backup => "Backup rotation",
            Self::Convert => "Convert",
            Self::Merge => "Merge",
            Self::Export => "Export",
            Self::Render => "Render",
            Self::Record => "Record",
            Self::SceneCapture => "Scene capture",
            Self::PrefabUpdate => "Prefab update",
            Self::AssetUpdate => "Asset update",
            Self::RegistryUpdate => "Registry update",
            Self::ManifestUpdate => "Manifest update",
            Self::Restore => "Restore",
            Self::Untracked => "Untracked write",
        })
    }
}

/// The content that a file had before a write replaced it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileVersion {
    pub(super) format_version: u32,
    /// The version's number, which is unique in its history. It is stored in the file names.
    #[serde(skip)]
    pub id: u64,
    /// The file's path relative to the history's root, with `/` separators. It is absolute for a
    /// file outside the root.
    pub path: String,
    /// The time of the replacement, in milliseconds since the Unix epoch.
    pub replaced_at_ms: u64,
    /// The operation that replaced the content.
    pub cause: WriteCause,
    /// Whether the replacing write did not derive from this content, so that it may be the only
    /// copy of someone's work. Ordinary saves never evict such a version.
    #[serde(rename = "protected")]
    pub is_protected: bool,
    /// The size of the content in bytes.
    pub size: u64,
    pub(super) hash: ContentHash,
    /// The hash of the new content, by which the next write recognizes Caffeine's own output.
    pub(super) replacement_hash: ContentHash,
}

impl FileVersion {
    /// Returns the time since the content was replaced.
    pub fn get_age(&self) -> Duration {
        Duration::from_millis(get_unix_time_ms().saturating_sub(self.replaced_at_ms))
    }

    /// Returns the last component of [`path`](Self::path). The metadata is untrusted, so characters
    /// that are special in a path are replaced.
    pub(super) fn get_file_name(&self) -> String {
        let name = self.path.rsplit(['/', '\\']).next().unwrap_or_default();
        // The end of a long name is kept, since it has the extension.
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(150))..];
        let is_special =
            |character: char| character.is_control() || r#":*?"<>|"#.contains(character);
        match name.replace(is_special, "_").trim_matches(['.', ' ']) {
            "" => "file".into(),
            name => name.into(),
        }
    }
}

pub(super) fn get_unix_time_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
