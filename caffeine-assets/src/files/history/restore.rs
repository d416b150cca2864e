//! Restores a version from a [`FileHistory`], in place or as a copy.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{FileHistory, FileVersion, WriteCause};
use crate::{
    asset_type::AssetType,
    diagnostic::FileError,
    files::{
        ContentHash, ExpectedContent, SaveError, find_unused_path, read_file, save_file_with_cause,
    },
    project_path::{ProjectPath, is_hidden_name, split_extension},
    registry::AssetRegistry,
};

/// A reversible replacement of one file's content, from [`FileHistory::prepare_restore`].
#[derive(Clone, Debug, PartialEq)]
pub struct RestoreChange {
    path: PathBuf,
    /// The content that the file must have. `None` means that it does not exist.
    expected_bytes: Option<Vec<u8>>,
    /// The new content. `None` removes the file, which undoes the restoration of a deleted one.
    new_bytes: Option<Vec<u8>>,
}

impl RestoreChange {
    /// Writes the file, and returns the inverse change.
    pub(crate) fn apply(self) -> Result<Self, FileError> {
        let Self { path, expected_bytes, new_bytes } = self;
        if let Some(new_bytes) = &new_bytes {
            let expected_hash = expected_bytes.as_deref().map(ContentHash::from_bytes);
            let expected = expected_hash.map_or(ExpectedContent::Nothing, ExpectedContent::Content);
            create_parent_directory(&path)?;
            save_file_with_cause(&path, new_bytes, expected, WriteCause::Restore)?;
        } else if Some(read_file(&path)?) == expected_bytes {
            fs::remove_file(&path).map_err(FileError::io(&path, "remove the file"))?;
        } else {
            return Err(SaveError::Conflict(path).into());
        }
        Ok(Self { path, expected_bytes: new_bytes, new_bytes: expected_bytes })
    }
}

impl FileHistory {
    /// Returns the content of `version`. Fails if it was evicted or is damaged.
    pub fn read_version(&self, version: &FileVersion) -> Result<Vec<u8>, FileError> {
        let path = self.get_content_path(version);
        self.check_no_symlinks(&path).map_err(FileError::io(&path, "read the version"))?;
        let bytes = read_file(&path)?;
        if ContentHash::from_bytes(&bytes) != version.hash {
            let cause = format!("version {} is damaged: its hash does not match", version.id);
            return Err(FileError::new(&path, cause));
        }
        Ok(bytes)
    }

    /// Returns the change that restores `version` in place, for
    /// [`FileChange::RestoreVersion`](crate::FileChange::RestoreVersion).
    pub fn prepare_restore(&self, version: &FileVersion) -> Result<RestoreChange, FileError> {
        let path = self.resolve_original_path(version)?;
        let new_bytes = Some(self.read_version(version)?);
        let expected_bytes = path.exists().then(|| read_file(&path)).transpose()?;
        Ok(RestoreChange { path, expected_bytes, new_bytes })
    }

    /// Restores `version` in place, and returns the file's path. The content that this replaces
    /// becomes a version too.
    pub fn restore_version(&self, version: &FileVersion) -> Result<PathBuf, FileError> {
        self.prepare_restore(version)?.apply().map(|inverse| inverse.path)
    }

    /// Writes `version` to the new file `destination`, with the permissions of the original.
    pub fn copy_version(&self, version: &FileVersion, destination: &Path) -> Result<(), FileError> {
        let bytes = self.read_version(version)?;
        if destination.symlink_metadata().is_ok() {
            return Err(FileError::new(destination, "cannot restore a copy: the file exists"));
        }
        create_parent_directory(destination)?;
        save_file_with_cause(destination, &bytes, ExpectedContent::Nothing, WriteCause::Restore)?;
        // Not every file system has permissions.
        fs::metadata(self.get_content_path(version))
            .and_then(|metadata| fs::set_permissions(destination, metadata.permissions()))
            .ok();
        Ok(())
    }

    /// Returns an unused path for a copy of `version`, beside the original. It is in the history's
    /// `restored` directory if the original is outside the root, or if a project can have only one
    /// such file.
    pub fn find_copy_path(&self, version: &FileVersion) -> Result<PathBuf, FileError> {
        let name = version.get_file_name();
        let is_unique = version.path == AssetRegistry::PATH
            || AssetType::from_name(&name) == Some(AssetType::Manifest);
        let original_path = self.resolve_original_path(version).ok().filter(|_| !is_unique);
        if let Some(directory) = original_path.as_deref().and_then(Path::parent) {
            let (stem, extension) = split_extension(&name);
            let copy_name = format!("{stem} (version {}){extension}", version.id);
            return Ok(find_unused_path(directory, &copy_name, false));
        }
        let directory = self.directory.join("restored");
        self.check_no_symlinks(&directory).map_err(FileError::io(&directory, "restore a copy"))?;
        Ok(find_unused_path(&directory, &name, false))
    }

    /// Returns the path that `version` came from. A history can arrive with a downloaded project,
    /// so the path must stay inside the root and outside version control directories.
    fn resolve_original_path(&self, version: &FileVersion) -> Result<PathBuf, FileError> {
        let is_allowed = |path: &ProjectPath| {
            path.parent().is_some()
                && !path.as_str().to_ascii_lowercase().split('/').any(is_hidden_name)
        };
        let Some(path) = version.path.parse().ok().filter(is_allowed) else {
            let cause = format!(
                "cannot restore version {} in place: the path is hidden or outside {}; restore it as a copy",
                version.id,
                self.root.display()
            );
            return Err(FileError::new(Path::new(&version.path), cause));
        };
        let path = path.to_disk_path(&self.root);
        self.check_no_symlinks(&path).map_err(FileError::io(&path, "restore the version"))?;
        Ok(path)
    }
}

fn create_parent_directory(path: &Path) -> Result<(), FileError> {
    let result = path.parent().map_or(Ok(()), fs::create_dir_all);
    result.map_err(FileError::io(path, "create the parent directory"))
}
