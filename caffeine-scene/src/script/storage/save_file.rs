//! Reads and writes `save.json`, which may be damaged, or shared with another process.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::{Path, PathBuf},
};

use caffeine_assets::{
    ContentHash, ExpectedContent, FileError, FileStamp, FormatError, Log, WriteCause, decode_text,
    get_backup_path, parse_json, read_file, save_file_with_cause, write_file_with_cause,
};
use serde::{Deserialize, Serialize};

use super::{SavedValues, table_encoding::upgrade_version_1};

const SAVE_FILE_NAME: &str = "save.json";
const LOCK_FILE_NAME: &str = "save.lock";
/// Created by the first save. The former directory is not read after that, so that deleting
/// `save.json` resets the game.
const MIGRATION_MARKER_NAME: &str = "migrated";
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SaveDocument<V> {
    format_version: serde_json::Number,
    #[serde(default)]
    values: V,
}

/// The state of a save file that may be replaced.
enum FileState {
    Missing,
    Valid(SavedValues),
    Damaged(FileError),
}

/// The save file of one game.
pub(super) struct SaveFile {
    path: PathBuf,
    /// The hash of the valid content that this process last read or wrote.
    known_hash: Option<ContentHash>,
    stamp: Option<FileStamp>,
    is_migration_pending: bool,
}

impl SaveFile {
    pub(super) fn new(directory: &Path) -> Self {
        let path = directory.join(SAVE_FILE_NAME);
        Self { path, known_hash: None, stamp: None, is_migration_pending: false }
    }

    /// Returns the values in the file, or in its backup if it is damaged, which is logged. Until the
    /// game's first save, they come from `former_directory`, which is never written.
    pub(super) fn load(
        &mut self,
        former_directory: Option<&Path>,
        log: &Log,
    ) -> Result<SavedValues, FileError> {
        self.stamp = FileStamp::from_path(&self.path);
        let is_migrated =
            self.stamp.is_some() || self.path.with_file_name(MIGRATION_MARKER_NAME).exists();
        if let Some(former_directory) = former_directory.filter(|_| !is_migrated) {
            self.is_migration_pending = true;
            return Self::new(former_directory).load(None, log);
        }
        let bytes = read_if_exists(&self.path)?;
        Ok(match parse_state(&self.path, bytes.as_deref())? {
            FileState::Missing => SavedValues::new(),
            FileState::Valid(values) => {
                self.known_hash = bytes.as_deref().map(ContentHash::from_bytes);
                values
            }
            FileState::Damaged(error) => {
                let backup = self.read_backup();
                let outcome = match backup {
                    Some(_) => "Its backup was loaded instead",
                    None => "It has no valid backup, so the game starts without saved data",
                };
                log.warn(format_args!("{error}. {outcome}"));
                backup.unwrap_or_default()
            }
        })
    }

    /// Returns whether the file has changed since this process last read or wrote it.
    pub(super) fn is_stale(&self) -> bool {
        FileStamp::from_path(&self.path) != self.stamp
    }

    /// Writes `values`. If the file was modified externally, only `changed_names` replace its
    /// entries, and the merged values are returned.
    pub(super) fn save(
        &mut self,
        values: &SavedValues,
        changed_names: &BTreeSet<String>,
    ) -> Result<Option<SavedValues>, FileError> {
        let _lock = self.lock()?;
        let current_bytes = read_if_exists(&self.path)?;
        let is_known = current_bytes.as_deref().map(ContentHash::from_bytes) == self.known_hash;
        let state = (!is_known).then(|| parse_state(&self.path, current_bytes.as_deref()));
        let state = state.transpose()?;
        let is_damaged = matches!(state, Some(FileState::Damaged(_)));
        let mut merged_values = match state {
            None | Some(FileState::Missing) => None,
            Some(FileState::Valid(file_values)) => Some(file_values),
            Some(FileState::Damaged(_)) => {
                Some(self.read_backup().into_iter().flatten().chain(values.clone()).collect())
            }
        };
        if let Some(merged_values) = &mut merged_values {
            for name in changed_names {
                match values.get(name) {
                    Some(value) => merged_values.insert(name.clone(), value.clone()),
                    None => merged_values.remove(name),
                };
            }
        }
        self.write_values(merged_values.as_ref().unwrap_or(values), is_damaged)?;
        Ok(merged_values)
    }

    fn write_values(&mut self, values: &SavedValues, is_damaged: bool) -> Result<(), FileError> {
        let path = &self.path;
        let document = SaveDocument { format_version: VERSION.into(), values };
        let text =
            serde_json::to_vec_pretty(&document).map_err(|error| FileError::new(path, error))?;
        if is_damaged {
            // The damaged content goes to the file history, and the valid backup stays.
            write_file_with_cause(path, &text, WriteCause::Overwrite)?;
        } else {
            save_file_with_cause(path, &text, ExpectedContent::Anything, WriteCause::Untracked)?;
        }
        self.known_hash = Some(ContentHash::from_bytes(&text));
        self.stamp = FileStamp::from_path(path);
        if std::mem::take(&mut self.is_migration_pending) {
            File::create_new(path.with_file_name(MIGRATION_MARKER_NAME)).ok();
        }
        Ok(())
    }

    /// Creates the directory, and blocks other processes' saves until the result is dropped.
    fn lock(&self) -> Result<File, FileError> {
        let directory = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(directory).map_err(FileError::io(directory, "create the directory"))?;
        let path = directory.join(LOCK_FILE_NAME);
        let lock = File::options().write(true).create(true).truncate(false).open(&path);
        let lock = lock.map_err(FileError::io(&path, "open the lock file"))?;
        // A file system without locks must not make saving impossible.
        lock.lock().ok();
        Ok(lock)
    }

    fn read_backup(&self) -> Option<SavedValues> {
        parse_values(&read_file(&get_backup_path(&self.path)).ok()?).ok()
    }
}

fn read_if_exists(path: &Path) -> Result<Option<Vec<u8>>, FileError> {
    path.exists().then(|| read_file(path)).transpose()
}

/// Classifies the content of the file `path`. Fails if a newer Caffeine wrote it.
fn parse_state(path: &Path, bytes: Option<&[u8]>) -> Result<FileState, FileError> {
    let Some(bytes) = bytes else { return Ok(FileState::Missing) };
    let read_version = || {
        let json: serde_json::Value = serde_json::from_str(&decode_text(bytes).ok()?).ok()?;
        json["formatVersion"].as_f64()
    };
    match parse_values(bytes).map_err(|error| error.in_file(path)) {
        Ok(values) => Ok(FileState::Valid(values)),
        Err(error) if read_version() > Some(VERSION.into()) => Err(error),
        Err(error) => Ok(FileState::Damaged(error)),
    }
}

fn parse_values(bytes: &[u8]) -> Result<SavedValues, FormatError> {
    let mut document: SaveDocument<SavedValues> = parse_json(&decode_text(bytes)?, VERSION)?;
    if document.format_version.as_f64() == Some(1.0) {
        for value in document.values.values_mut() {
            upgrade_version_1(value);
        }
    }
    Ok(document.values)
}
