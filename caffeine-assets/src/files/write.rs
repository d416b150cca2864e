//! Atomic file writes through a temporary file and a rename, with backups and conflict detection.
//! The content that a write replaces goes to the file history.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::{Builder, NamedTempFile};

use super::{ContentHash, MAX_FILE_BYTES, WriteCause, history::Replacement};
use crate::diagnostic::FileError;

/// The existing content that [`save_file`] may overwrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpectedContent {
    /// Any content, or no file.
    Anything,
    /// The file must not exist.
    Nothing,
    /// Content with this hash, or no file.
    Content(ContentHash),
}

/// An error from [`save_file`]. The file is unchanged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SaveError {
    /// The file does not have the [`ExpectedContent`].
    #[error("{}: the file was modified externally, so it was not overwritten", .0.display())]
    Conflict(PathBuf),
    /// The write failed.
    #[error(transparent)]
    Failed(#[from] FileError),
}

impl From<SaveError> for FileError {
    fn from(error: SaveError) -> Self {
        match error {
            SaveError::Conflict(path) => Self::new(&path, "the file was modified externally"),
            SaveError::Failed(error) => error,
        }
    }
}

/// Writes `bytes` to `path` atomically, through a temporary file in the same directory. The previous
/// content goes to the [`FileHistory`](super::FileHistory); if that fails, so does the write.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    write_file_with_cause(path, bytes, WriteCause::Save)
}

/// Like [`write_file`], with the `cause` that the history records.
pub fn write_file_with_cause(
    path: &Path,
    bytes: &[u8],
    cause: WriteCause,
) -> Result<(), FileError> {
    let target = WriteTarget::resolve(path)?;
    let _lock = target.lock_directory();
    let staged = target.stage_content(bytes)?;
    if let Some(current_bytes) = target.read_current_bytes()? {
        let replacement = Replacement {
            path: &target.path,
            cause,
            new_hash: ContentHash::from_bytes(bytes),
            is_based_on_current: false,
            replaces_backup: false,
        };
        replacement.keep_version(&current_bytes)?;
    }
    target.replace_with(staged)
}

/// Like [`write_file`], for user documents: it overwrites only the `expected` content, and also
/// keeps the previous content as `NAME.bak`. It does nothing if the file already contains `bytes`.
pub fn save_file(path: &Path, bytes: &[u8], expected: ExpectedContent) -> Result<(), SaveError> {
    save_file_with_cause(path, bytes, expected, WriteCause::Save)
}

/// Like [`save_file`], with the `cause` that the history records.
pub fn save_file_with_cause(
    path: &Path,
    bytes: &[u8],
    expected: ExpectedContent,
    cause: WriteCause,
) -> Result<(), SaveError> {
    let target = WriteTarget::resolve(path)?;
    let lock = target.lock_directory();
    let current_bytes = target.read_current_bytes()?;
    match (&current_bytes, expected) {
        (Some(current_bytes), _) if current_bytes == bytes => return Ok(()),
        (Some(current_bytes), ExpectedContent::Content(hash))
            if ContentHash::from_bytes(current_bytes) == hash => {}
        (None, _) | (_, ExpectedContent::Anything) => {}
        _ => return Err(SaveError::Conflict(path.to_owned())),
    }
    if lock.is_ok() {
        target.remove_stale_temporaries();
    }
    let staged = target.stage_content(bytes)?;
    if let Some(current_bytes) = current_bytes {
        let replacement = Replacement {
            path: &target.path,
            cause,
            new_hash: ContentHash::from_bytes(bytes),
            is_based_on_current: matches!(expected, ExpectedContent::Content(_)),
            replaces_backup: true,
        };
        replacement.keep_version(&current_bytes)?;
        target.create_backup(&current_bytes).map_err(FileError::io(path, "create a backup"))?;
    }
    Ok(target.replace_with(staged)?)
}

/// Returns the path where [`save_file`] keeps the previous content of `path`.
pub fn get_backup_path(path: &Path) -> PathBuf {
    path.with_added_extension("bak")
}

/// The destination of a write, with symbolic links resolved so that a save does not replace the
/// link.
struct WriteTarget {
    path: PathBuf,
    directory: PathBuf,
    /// The name prefix of the temporary files.
    temporary_prefix: String,
}

impl WriteTarget {
    fn resolve(path: &Path) -> Result<Self, FileError> {
        let resolved_path = fs::canonicalize(path).or_else(|_| std::path::absolute(path));
        let resolved_path = resolved_path.map_err(FileError::io(path, "write the file"))?;
        let parts = resolved_path
            .parent()
            .zip(resolved_path.file_name())
            .filter(|_| !resolved_path.exists() || resolved_path.is_file());
        let (directory, name) = parts
            .ok_or_else(|| FileError::new(path, "cannot write the file: not a regular file"))?;
        let name: String = name.to_string_lossy().chars().take(50).collect();
        Ok(Self {
            directory: directory.to_owned(),
            temporary_prefix: format!(".{name}."),
            path: resolved_path,
        })
    }

    /// Blocks other writers in the directory until the result is dropped, so that none saves
    /// between reading the current content and the rename. Only Unix can lock a directory.
    fn lock_directory(&self) -> io::Result<File> {
        File::open(&self.directory).and_then(|directory| directory.lock().map(|()| directory))
    }

    fn read_current_bytes(&self) -> Result<Option<Vec<u8>>, FileError> {
        self.path.exists().then(|| super::read_file(&self.path)).transpose()
    }

    fn create_temporary_builder(&self) -> Builder<'_, '_> {
        let mut builder = Builder::new();
        builder.prefix(&self.temporary_prefix).suffix(".tmp");
        builder
    }

    /// Writes `bytes` to a temporary file with the target's permissions, and syncs it to disk.
    fn stage_content(&self, bytes: &[u8]) -> Result<NamedTempFile, FileError> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(FileError::new(
                &self.path,
                format_args!("cannot write {} bytes: exceeds the limit of 2 GiB", bytes.len()),
            ));
        }
        let permissions = fs::metadata(&self.path).ok().map(|metadata| metadata.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(FileError::new(&self.path, "cannot write the file: it is read-only"));
        }
        let staged = self.create_temporary(bytes).and_then(|staged| {
            permissions
                .map_or(Ok(()), |permissions| staged.as_file().set_permissions(permissions))
                .map(|()| staged)
        });
        staged.map_err(FileError::io(&self.path, "write the file"))
    }

    fn create_temporary(&self, bytes: &[u8]) -> io::Result<NamedTempFile> {
        // `make_in` gives the file default permissions, and keeps the temporary name out of errors.
        let mut staged = self
            .create_temporary_builder()
            .make_in(&self.directory, |path| File::create_new(path))?;
        staged.as_file_mut().write_all(bytes)?;
        staged.as_file().sync_all().map(|()| staged)
    }

    fn create_backup(&self, current_bytes: &[u8]) -> io::Result<()> {
        // A hard link needs no disk space, but not every file system supports one.
        let linked = self
            .create_temporary_builder()
            .make_in(&self.directory, |path| fs::hard_link(&self.path, path));
        let backup = match linked {
            Ok(linked) => linked.into_temp_path(),
            Err(_) => self.create_temporary(current_bytes)?.into_temp_path(),
        };
        fs::rename(&backup, get_backup_path(&self.path))
    }

    fn replace_with(&self, staged: NamedTempFile) -> Result<(), FileError> {
        staged.persist(&self.path).map_err(|persist_error| {
            FileError::io(&self.path, "replace the file")(persist_error.error)
        })?;
        // Sync the directory, where the platform allows it, so that the rename survives a power
        // failure.
        File::open(&self.directory).and_then(|directory| directory.sync_all()).ok();
        Ok(())
    }

    /// Removes the temporary files left by interrupted saves.
    fn remove_stale_temporaries(&self) {
        for entry in fs::read_dir(&self.directory).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let random_part = name
                .to_str()
                .and_then(|name| name.strip_prefix(&self.temporary_prefix)?.strip_suffix(".tmp"));
            if random_part
                .is_some_and(|random_part| random_part.len() == 6 && !random_part.contains('.'))
            {
                fs::remove_file(entry.path()).ok();
            }
        }
    }
}
