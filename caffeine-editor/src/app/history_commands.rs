//! The `history` and `restore` subcommands.

use std::{
    error::Error,
    io::Write,
    path::{Path, PathBuf},
};

use caffeine_assets::{FileError, FileHistory};
use clap::Args;

use crate::document::version_labels::describe_version;

/// The arguments of `restore`.
#[derive(Args)]
pub(super) struct RestoreArguments {
    /// The file, or a directory that contains it
    path: PathBuf,
    /// The version's number, from `history` [default: the file's newest version]
    #[arg(value_name = "VERSION")]
    version_id: Option<u64>,
    /// Write the version to this new file, and leave the original as it is
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// Prints the versions of the file `path`, or of the files in the directory `path`, by file.
pub(super) fn print_history(path: &Path, output: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let mut versions = FileHistory::for_path(path).list_file_versions(path)?;
    if versions.is_empty() {
        path.metadata().map_err(FileError::io(path, "list versions"))?;
        writeln!(output, "No versions")?;
    }
    versions.sort_by(|a, b| a.path.cmp(&b.path));
    for file_versions in versions.chunk_by(|a, b| a.path == b.path) {
        writeln!(output, "{}", file_versions[0].path.replace(char::is_control, "?"))?;
        for version in file_versions {
            let suffix = if version.is_protected { ", protected" } else { "" };
            writeln!(output, "  {}{suffix}", describe_version(version))?;
        }
    }
    Ok(())
}

/// Restores a version, and returns the path of the file that it wrote.
pub(super) fn restore_version(arguments: RestoreArguments) -> Result<PathBuf, FileError> {
    let RestoreArguments { path, version_id, out: destination } = arguments;
    let history = FileHistory::for_path(&path);
    let versions = history.list_file_versions(&path)?;
    let version = match version_id {
        Some(id) => (versions.iter().find(|version| version.id == id))
            .ok_or_else(|| format!("the history has no version {id} for this path")),
        None if path.is_dir() => Err("the path is a directory, so VERSION is required".into()),
        None => versions.first().ok_or_else(|| "the history has no version of this file".into()),
    };
    let version =
        version.map_err(|cause| FileError::new(&path, format!("cannot restore: {cause}")))?;
    match destination {
        Some(destination) => history.copy_version(version, &destination).map(|()| destination),
        None => history.restore_version(version),
    }
}
