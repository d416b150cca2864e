//! Cache files under `.caffeine/cache/`. They are optional: write failures are ignored, and readers
//! validate the content.

use std::{
    fmt::Display,
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use crate::DATA_DIRECTORY;

pub(crate) fn get_cache_path(root: &Path, directory: &str, name: impl Display) -> PathBuf {
    root.join(DATA_DIRECTORY).join("cache").join(directory).join(name.to_string())
}

/// Writes `bytes` to a `path` from [`get_cache_path`], without syncing to disk.
pub(crate) fn write_cache(path: &Path, bytes: &[u8]) {
    // Not `create_dir_all`, which would recreate a project that was moved or deleted.
    let directories: Vec<_> = path.ancestors().skip(1).take(3).collect();
    for directory in directories.iter().rev() {
        fs::create_dir(directory).ok();
    }
    // Create a new file, so that a symbolic link at `path` is not followed.
    fs::remove_file(path).ok();
    fs::File::create_new(path).and_then(|mut file| file.write_all(bytes)).ok();
}
