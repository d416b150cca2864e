//! Copies a Lumin project's files to a staging directory, which is moved to the destination when
//! the import succeeds.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use caffeine_assets::{FileError, FormatError, ProjectPath, file_name, has_suffix, is_hidden_name};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::{LUMIN_MANIFEST_SUFFIX, LUMIN_SCENE_SUFFIX, LuminImport};
use crate::project::{check_new_project_directory, is_manifest};

/// A new project in a temporary directory, which is removed unless `finish` is called.
pub(super) struct StagingDirectory {
    _temporary_directory: TempDir,
    root: PathBuf,
    destination: PathBuf,
}

impl StagingDirectory {
    pub(super) fn new(source: &Path, directory: &Path) -> Result<Self, FileError> {
        let to_file_error = FileError::io(directory, "create the project");
        let absolute = std::path::absolute(directory).map_err(to_file_error)?;
        let existing_ancestor =
            absolute.ancestors().find(|path| path.exists()).unwrap_or(&absolute);
        let canonical_ancestor = fs::canonicalize(existing_ancestor).map_err(to_file_error)?;
        let mut destination = canonical_ancestor.clone();
        destination.extend(absolute.strip_prefix(existing_ancestor).into_iter().flatten());
        if canonical_ancestor.starts_with(source) || destination.iter().any(|name| name == "..") {
            return Err(FileError::new(
                directory,
                "the destination directory must be outside the Lumin project",
            ));
        }
        let name = file_name(&destination);
        check_new_project_directory(directory, &name)?;
        let temporary_directory = tempfile::Builder::new()
            .prefix(".")
            .suffix(".importing")
            .tempdir_in(canonical_ancestor);
        let temporary_directory = temporary_directory.map_err(to_file_error)?;
        Ok(Self {
            root: temporary_directory.path().join(&*name),
            _temporary_directory: temporary_directory,
            destination,
        })
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// Moves the project to its destination, and returns that path.
    pub(super) fn finish(self) -> Result<PathBuf, FileError> {
        let move_all = || -> io::Result<()> {
            fs::create_dir_all(&self.destination)?;
            let mut entries = fs::read_dir(&self.root)?.collect::<io::Result<Vec<_>>>()?;
            // Move the manifest last, so that a directory with a manifest is always a complete
            // project.
            entries.sort_by_key(|entry| is_manifest(&entry.path()));
            let get_destination = |entry: &fs::DirEntry| self.destination.join(entry.file_name());
            entries.iter().try_for_each(|entry| fs::rename(entry.path(), get_destination(entry)))
        };
        move_all().map_err(FileError::io(&self.destination, "create the project"))?;
        Ok(self.destination)
    }
}

impl LuminImport<'_> {
    /// Copies all files except scenes and engine-specific files. Returns the scenes and the copied
    /// files.
    pub(super) fn copy_files(
        &mut self,
        start_scene: &ProjectPath,
    ) -> Result<(Vec<ProjectPath>, Vec<ProjectPath>), FileError> {
        let source = self.source;
        let mut scenes = Vec::new();
        let mut copied = Vec::new();
        let is_content = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_engine_file = [".lumin", ".caffeine"].contains(&&*name)
                || has_suffix(&name, LUMIN_MANIFEST_SUFFIX);
            !(is_engine_file || is_hidden_name(&name) || name.starts_with("._"))
        };
        let walk = WalkDir::new(source).min_depth(1).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_content) {
            let entry =
                entry.map_err(|error| FileError::io(source, "list the directory")(error.into()))?;
            let is_file_inside = |canonical_path: PathBuf| {
                canonical_path.starts_with(source) && canonical_path.is_file()
            };
            let reason = match ProjectPath::from_disk_path(source, entry.path()) {
                None => "the file name is not a valid project path",
                Some(path) if entry.file_type().is_dir() => {
                    let to_file_error = FileError::io(entry.path(), "copy the directory");
                    fs::create_dir_all(path.to_disk_path(self.target)).map_err(to_file_error)?;
                    continue;
                }
                Some(_) if !fs::canonicalize(entry.path()).is_ok_and(is_file_inside) => {
                    "not a regular file inside the project"
                }
                Some(path)
                    if path.to_disk_path(self.target).exists() || is_manifest(entry.path()) =>
                {
                    "the new project has its own version of this file"
                }
                Some(path)
                    if has_suffix(path.name(), LUMIN_SCENE_SUFFIX) || path == *start_scene =>
                {
                    scenes.push(path);
                    continue;
                }
                Some(path) => {
                    self.copy_file(&path)?;
                    copied.push(path);
                    continue;
                }
            };
            self.warn(entry.path(), [FormatError::new(format_args!("not copied: {reason}"))]);
        }
        Ok((scenes, copied))
    }

    /// Copies the file `path` to the new project. Unlike `fs::copy`, it does not preserve the
    /// read-only permission.
    pub(super) fn copy_file(&self, path: &ProjectPath) -> Result<(), FileError> {
        let original = path.to_disk_path(self.source);
        let copy = |mut from| {
            io::copy(&mut from, &mut fs::File::create_new(path.to_disk_path(self.target))?)
        };
        fs::File::open(&original)
            .and_then(copy)
            .map(drop)
            .map_err(FileError::io(&original, "copy the file"))
    }
}
