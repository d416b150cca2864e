//! Undoable operations on a project's files and registry: move, trash, rewrite and relink.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{
    AssetId, DATA_DIRECTORY,
    asset_type::AssetType,
    diagnostic::FileError,
    files::{
        ContentHash, ExpectedContent, RestoreChange, WriteCause, find_name_collisions, read_file,
        save_file, save_file_with_cause,
    },
    project_path::{ProjectPath, file_name, is_hidden_name},
    registry::{AssetRecord, AssetRegistry, PathConflict},
};

/// A change to a project's assets. Applying one returns the inverse change.
#[derive(Clone, Debug, PartialEq)]
pub enum FileChange {
    /// Renames or moves a scene or an asset, which keeps its id. It never overwrites another file.
    Move {
        /// The source path.
        from: ProjectPath,
        /// The destination path.
        to: ProjectPath,
        /// Ids that remain at `from`, because they belong to a missing file that previously had
        /// that path.
        retained_ids: Vec<AssetId>,
    },
    /// Creates a scene or an asset with this content. It never overwrites another file.
    Create(ProjectPath, Vec<u8>),
    /// Moves a scene or an asset to `.caffeine/trash/`.
    Trash(ProjectPath),
    /// Restores a file from the trash.
    Restore {
        /// The path of the file in the trash.
        from: PathBuf,
        /// The original path.
        to: ProjectPath,
    },
    /// Replaces the content of a scene or an asset, and keeps a backup.
    Rewrite {
        /// The path of the asset.
        path: ProjectPath,
        /// The required hash of the current content, so that external changes are not overwritten.
        expected: ContentHash,
        /// The new content.
        bytes: Vec<u8>,
    },
    /// Restores a version of any file from the [`FileHistory`](crate::FileHistory).
    RestoreVersion(RestoreChange),
    /// Creates a directory.
    CreateDirectory(ProjectPath),
    /// Removes an empty directory.
    RemoveDirectory(ProjectPath),
    /// Replaces or removes the record of an id. Pointing a missing asset's id at another file
    /// repairs every reference to it, in every scene.
    Relink(AssetId, Option<AssetRecord>),
    /// Sets the path in an asset's record, and stores or resolves its merge conflict. It moves no
    /// file.
    SetPathConflict {
        /// The asset id.
        id: AssetId,
        /// The record's new path.
        path: ProjectPath,
        /// The conflict, or `None` to resolve it.
        conflict: Option<PathConflict>,
    },
}

impl FileChange {
    /// Creates a change that renames or moves the asset at `from` to `to`.
    pub fn new_move(from: ProjectPath, to: ProjectPath) -> Self {
        Self::Move { from, to, retained_ids: Vec::new() }
    }

    /// Creates a change that makes `missing` an additional id of the asset `replacement`.
    pub fn new_relink(missing: AssetId, replacement: &AssetRecord) -> Self {
        Self::Relink(missing, Some(AssetRecord { id: missing, ..replacement.clone() }))
    }

    pub(super) fn apply(
        self,
        root: &Path,
        registry: &mut AssetRegistry,
    ) -> Result<Self, FileError> {
        let get_ids_at = |registry: &AssetRegistry, path: &ProjectPath| -> Vec<AssetId> {
            registry
                .records
                .values()
                .filter(|record| record.path == *path)
                .map(|record| record.id)
                .collect()
        };
        let resolve_asset_path = |path: &ProjectPath| {
            let file = resolve_writable_path(root, path)?;
            if file.is_dir() || (get_ids_at(registry, path).is_empty() && !is_scene_file(&file)) {
                return Err(FileError::new(
                    &file,
                    "only assets and scenes can be moved, deleted or rewritten",
                ));
            }
            file.is_file()
                .then(|| file.clone())
                .ok_or_else(|| FileError::new(&file, "the file is missing"))
        };
        match self {
            Self::Move { from, to, retained_ids } => {
                let source = resolve_asset_path(&from)?;
                let destination = resolve_writable_path(root, &to)?;
                if !has_same_format(&from, &to) {
                    return Err(FileError::new(
                        &destination,
                        "the new name must keep the file's extension",
                    ));
                }
                move_file(&source, &destination)?;
                let undo = Self::Move {
                    from: to.clone(),
                    to: from.clone(),
                    retained_ids: get_ids_at(registry, &to),
                };
                for record in registry.records.values_mut() {
                    if record.path == from && !retained_ids.contains(&record.id) {
                        record.path = to.clone();
                    }
                }
                Ok(undo)
            }
            Self::Create(path, bytes) => {
                let file = resolve_writable_path(root, &path)?;
                check_name_unused(&file, None)?;
                save_file(&file, &bytes, ExpectedContent::Nothing)?;
                Ok(Self::Trash(path))
            }
            Self::Trash(path) => {
                let file = resolve_asset_path(&path)?;
                let trash = root.join(DATA_DIRECTORY).join("trash");
                let timestamp_prefix =
                    format!("{}-", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
                let directory = fs::create_dir_all(&trash).and_then(|()| {
                    tempfile::Builder::new().prefix(&timestamp_prefix).tempdir_in(trash)
                });
                let trash_path = path.to_disk_path(
                    &directory.map_err(FileError::io(&file, "move the file to the trash"))?.keep(),
                );
                move_file(&file, &trash_path).map(|()| Self::Restore { from: trash_path, to: path })
            }
            Self::Restore { from, to } => {
                move_file(&from, &resolve_writable_path(root, &to)?).map(|()| Self::Trash(to))
            }
            Self::Rewrite { path, expected, bytes } => {
                let file = resolve_asset_path(&path)?;
                let previous_bytes = read_file(&file)?;
                let cause = match AssetType::from_name(path.name()) {
                    Some(AssetType::Prefab) => WriteCause::PrefabUpdate,
                    _ => WriteCause::AssetUpdate,
                };
                save_file_with_cause(&file, &bytes, ExpectedContent::Content(expected), cause)?;
                Ok(Self::Rewrite {
                    path,
                    expected: ContentHash::from_bytes(&bytes),
                    bytes: previous_bytes,
                })
            }
            Self::RestoreVersion(change) => change.apply().map(Self::RestoreVersion),
            Self::CreateDirectory(path) => {
                let directory = resolve_writable_path(root, &path)?;
                check_name_unused(&directory, None)?;
                fs::create_dir(&directory)
                    .map_err(FileError::io(&directory, "create the directory"))?;
                Ok(Self::RemoveDirectory(path))
            }
            Self::RemoveDirectory(path) => {
                let directory = resolve_writable_path(root, &path)?;
                fs::remove_dir(&directory)
                    .map_err(FileError::io(&directory, "remove the directory"))?;
                Ok(Self::CreateDirectory(path))
            }
            Self::Relink(id, Some(record)) => {
                Ok(Self::Relink(id, registry.records.insert(id, AssetRecord { id, ..record })))
            }
            Self::SetPathConflict { id, mut path, conflict } => {
                if let Some(record) = registry.records.get_mut(&id) {
                    std::mem::swap(&mut record.path, &mut path);
                }
                let conflict = match conflict {
                    Some(conflict) => registry.conflicts.insert(id, conflict),
                    None => registry.conflicts.remove(&id),
                };
                Ok(Self::SetPathConflict { id, path, conflict })
            }
            Self::Relink(id, None) => Ok(Self::Relink(id, registry.records.remove(&id))),
        }
    }
}

fn is_scene_file(file: &Path) -> bool {
    let read_type =
        || AssetType::from_name_and_bytes(&file_name(file), &read_file(file).unwrap_or_default());
    AssetType::from_path(file).unwrap_or_else(read_type) == AssetType::Scene
}

/// Returns whether a file renamed from `from` to `to` loads as the same format. An image's format
/// is detected from its content, but a model's from its extension.
fn has_same_format(from: &ProjectPath, to: &ProjectPath) -> bool {
    let kind = AssetType::from_name(from.name());
    let keeps_extension =
        from.stem_and_extension().1.eq_ignore_ascii_case(to.stem_and_extension().1);
    kind == AssetType::from_name(to.name()) && (keeps_extension || kind == Some(AssetType::Texture))
}

/// Returns the file system path of `path`. Fails if it is the root, is internal or hidden, or has a
/// symbolic link as an ancestor.
fn resolve_writable_path(root: &Path, path: &ProjectPath) -> Result<PathBuf, FileError> {
    let file = path.to_disk_path(root);
    let mut directories = file.ancestors().skip(1).take_while(|directory| *directory != root);
    if path.is_internal()
        || path.as_str().split('/').any(is_hidden_name)
        || path.parent().is_none()
        || directories.any(Path::is_symlink)
    {
        return Err(FileError::new(&file, "the path is read-only"));
    }
    Ok(file)
}

fn move_file(from: &Path, to: &Path) -> Result<(), FileError> {
    check_name_unused(to, Some(from))?;
    let create_result = to.parent().map_or(Ok(()), fs::create_dir_all);
    create_result.and_then(|()| fs::rename(from, to)).map_err(FileError::io(from, "move the file"))
}

fn check_name_unused(path: &Path, ignored_path: Option<&Path>) -> Result<(), FileError> {
    find_name_collisions(path)
        .find(|other| Some(other.as_path()) != ignored_path)
        .map_or(Ok(()), |other| Err(FileError::new(&other, "the name is already in use")))
}
