//! Copies external files and directories into a project without overwriting existing ones.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::{
    diagnostic::FileError,
    project_path::{file_name, fold_case, split_extension},
};

/// Copies the file or directory `source` into `directory`, and returns the path of the copy. A name
/// that is in use gets a numeric suffix. The copy appears only once it is complete.
pub fn import_into(directory: &Path, source: &Path) -> Result<PathBuf, FileError> {
    let to_file_error = FileError::io(source, "import");
    let canonical_source = fs::canonicalize(source).map_err(to_file_error)?;
    if fs::canonicalize(directory).map_err(to_file_error)?.starts_with(&canonical_source) {
        return Err(FileError::new(source, "cannot import a directory into itself"));
    }
    let staging_directory = tempfile::Builder::new()
        .prefix(".")
        .suffix(".importing")
        .tempdir_in(directory)
        .map_err(to_file_error)?;
    let staged_path = staging_directory.path().join("copy");
    copy_tree(&canonical_source, &staged_path).map_err(to_file_error)?;

    let name = source.file_name().or(canonical_source.file_name()).unwrap_or_default();
    let destination =
        find_unused_path(directory, &name.to_string_lossy(), canonical_source.is_dir());
    fs::rename(staged_path, &destination).map(|()| destination).map_err(to_file_error)
}

/// Returns an unused path for `name` in `directory`, adding a numeric suffix if `name` is in use.
pub fn find_unused_path(directory: &Path, name: &str, is_directory: bool) -> PathBuf {
    let (stem, extension) = if is_directory { (name, "") } else { split_extension(name) };
    let numbered_names = (2..).map(|number| format!("{stem} {number}{extension}"));
    let mut candidates =
        std::iter::once(name.to_owned()).chain(numbered_names).map(|name| directory.join(name));
    let is_unused = |candidate: &PathBuf| {
        candidate.symlink_metadata().is_err() && find_name_collisions(candidate).next().is_none()
    };
    candidates.find(is_unused).unwrap_or_default()
}

/// Returns the existing paths that collide with a new file at `path`. Names are compared
/// case-insensitively, as on Windows and macOS.
pub(crate) fn find_name_collisions(path: &Path) -> impl Iterator<Item = PathBuf> {
    let get_lowercase_name = |path: &Path| fold_case(&file_name(path));
    let name = get_lowercase_name(path);
    let siblings = path.parent().and_then(|directory| fs::read_dir(directory).ok());
    let siblings = siblings.into_iter().flatten().flatten().map(|entry| entry.path());
    siblings.filter(move |other| get_lowercase_name(other) == name)
}

/// Copies `source` recursively. Symbolic links are skipped, since they can point to any file on the
/// machine.
fn copy_tree(source: &Path, destination: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(source) {
        let entry = entry?;
        let mut target_path = destination.to_owned();
        target_path.extend(entry.path().strip_prefix(source).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir(target_path)?;
        } else if entry.file_type().is_file() {
            io::copy(&mut fs::File::open(entry.path())?, &mut fs::File::create_new(target_path)?)?;
        }
    }
    Ok(())
}
