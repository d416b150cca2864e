//! [`FileHistory`]: the bounded store of the content that writes have replaced.
//!
//! A version is two files, `ID.json` and `ID-NAME.bak`. There is no index, so a damaged file
//! affects only one version, and readers need no lock.

mod eviction;
mod restore;
mod version;
mod writer;

use std::{
    cmp::Reverse,
    fs::{self, DirEntry},
    io,
    path::{Path, PathBuf},
};

pub(super) use self::writer::Replacement;
pub use self::{
    restore::RestoreChange,
    version::{FileVersion, WriteCause},
};
use super::{FileStamp, list_manifests};
use crate::{DATA_DIRECTORY, diagnostic::FileError, registry::AssetRegistry};

const FORMAT_VERSION: u32 = 1;
const MAX_METADATA_BYTES: u64 = 64 << 10;
/// Several times the number of files that eviction allows.
const MAX_DIRECTORY_ENTRIES: usize = 10_000;

/// The replaced versions of the files under one root directory, in its `.caffeine/history/`.
/// [`save_file`](crate::save_file) and [`write_file`](crate::write_file) add them.
///
/// ```
/// use caffeine_assets::{FileHistory, write_file};
///
/// let directory = tempfile::tempdir()?;
/// let path = directory.path().join("notes.txt");
/// std::fs::write(&path, "first")?;
/// write_file(&path, b"second")?;
///
/// let history = FileHistory::for_path(&path);
/// history.restore_version(&history.list_file_versions(&path)?[0])?;
/// assert_eq!(std::fs::read(&path)?, b"first");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct FileHistory {
    root: PathBuf,
    directory: PathBuf,
}

impl FileHistory {
    /// Returns the history of the project directory `root`, which must be canonical.
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), directory: root.join(DATA_DIRECTORY).join("history") }
    }

    /// Returns the history for the file or directory `path`, which need not exist: that of the
    /// enclosing project, or outside any project that of the directory itself.
    pub fn for_path(path: &Path) -> Self {
        let path = canonicalize_existing_part(path);
        let directory = path.parent().filter(|_| !path.is_dir()).unwrap_or(&path);
        // An embedded editor has a registry but no manifest.
        let is_root = |ancestor: &&Path| {
            ancestor.join(AssetRegistry::PATH).is_file()
                || list_manifests(ancestor).is_ok_and(|manifests| !manifests.is_empty())
        };
        Self::new(directory.ancestors().find(is_root).unwrap_or(directory))
    }

    /// Returns a stamp that changes when a version is added or evicted.
    pub fn get_stamp(&self) -> Option<FileStamp> {
        FileStamp::from_path(&self.directory)
    }

    /// Returns all versions, newest first. One with unreadable metadata is skipped.
    pub fn list_versions(&self) -> Result<Vec<FileVersion>, FileError> {
        let entries =
            self.list_entries().map_err(FileError::io(&self.directory, "list versions"))?;
        Ok(parse_versions(&entries))
    }

    /// Returns the versions of the file `path`, or of the files in the directory `path`, newest
    /// first. For the root, that includes the files that were exported outside it.
    pub fn list_file_versions(&self, path: &Path) -> Result<Vec<FileVersion>, FileError> {
        let stored_path = self.to_stored_path(&canonicalize_existing_part(path));
        let mut versions = self.list_versions()?;
        versions.retain(|version| Path::new(&version.path).starts_with(&stored_path));
        Ok(versions)
    }

    /// Converts the canonical `path` to the form of [`FileVersion::path`].
    fn to_stored_path(&self, path: &Path) -> String {
        let Ok(relative_path) = path.strip_prefix(&self.root) else {
            return path.to_string_lossy().into_owned();
        };
        relative_path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    fn get_metadata_path(&self, version: &FileVersion) -> PathBuf {
        self.directory.join(format!("{}.json", version.id))
    }

    fn get_content_path(&self, version: &FileVersion) -> PathBuf {
        self.directory.join(format!("{}-{}.bak", version.id, version.get_file_name()))
    }

    /// Fails if `path`, or an ancestor of it below the root, is a symbolic link.
    fn check_no_symlinks(&self, path: &Path) -> io::Result<()> {
        let mut ancestors = path.ancestors().take_while(|&ancestor| ancestor != self.root);
        ancestors.find(|ancestor| ancestor.is_symlink()).map_or(Ok(()), |link| {
            Err(io::Error::other(format!("{} is a symbolic link", link.display())))
        })
    }

    fn list_entries(&self) -> io::Result<Vec<DirEntry>> {
        self.check_no_symlinks(&self.directory)?;
        match fs::read_dir(&self.directory) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries?.take(MAX_DIRECTORY_ENTRIES).collect(),
        }
    }
}

/// Returns the versions that the directory `entries` describe, newest first.
fn parse_versions(entries: &[DirEntry]) -> Vec<FileVersion> {
    let parse_version = |entry: &DirEntry| {
        let id = entry.file_name().to_str()?.strip_suffix(".json")?.parse().ok()?;
        // `DirEntry::metadata` does not follow a symbolic link.
        let metadata = entry.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_METADATA_BYTES {
            return None;
        }
        let version: FileVersion = serde_json::from_slice(&fs::read(entry.path()).ok()?).ok()?;
        (version.format_version == FORMAT_VERSION).then_some(FileVersion { id, ..version })
    };
    let mut versions: Vec<_> = entries.iter().filter_map(parse_version).collect();
    versions.sort_by_key(|version| Reverse((version.replaced_at_ms, version.id)));
    versions
}

/// Returns the absolute form of `path`, with its longest existing prefix canonicalized.
fn canonicalize_existing_part(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let canonical_path = path.ancestors().find_map(|ancestor| {
        let mut canonical_path = ancestor.canonicalize().ok()?;
        canonical_path.extend(path.strip_prefix(ancestor).ok()?);
        Some(canonical_path)
    });
    canonical_path.unwrap_or(path)
}
