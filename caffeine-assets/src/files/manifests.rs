//! Locates project manifests and project roots.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::asset_type::AssetType;

/// Returns the paths of the project manifests directly in `directory`.
pub fn list_manifests(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(directory)?.flatten().map(|entry| entry.path());
    Ok(paths.filter(|path| AssetType::from_path(path) == Some(AssetType::Manifest)).collect())
}

/// Returns the nearest ancestor of `path` that contains a manifest. `path` must be absolute and
/// contain no `..`.
pub fn find_project_root(path: &Path) -> Option<&Path> {
    path.ancestors()
        .skip(1)
        .find(|directory| list_manifests(directory).is_ok_and(|manifests| !manifests.is_empty()))
}
