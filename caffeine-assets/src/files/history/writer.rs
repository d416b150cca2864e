//! Adds the content that a write is about to replace to a [`FileHistory`].

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Cursor, Seek, Write},
    path::Path,
};

use super::{
    FORMAT_VERSION, FileHistory, FileVersion, WriteCause, canonicalize_existing_part,
    eviction::select_evictions, parse_versions, version::get_unix_time_ms,
};
use crate::{
    DATA_DIRECTORY,
    diagnostic::FileError,
    files::{ContentHash, get_backup_path},
    project_path::file_name,
};

/// The name prefix of the temporary copies of committed files that git passes to a merge driver.
const GIT_MERGE_FILE_PREFIX: &str = ".merge_file_";

/// A write that is about to replace the content of a file.
pub(in crate::files) struct Replacement<'a> {
    /// The canonical path of the file.
    pub(in crate::files) path: &'a Path,
    pub(in crate::files) cause: WriteCause,
    pub(in crate::files) new_hash: ContentHash,
    /// Whether the writer had loaded the content that it replaces.
    pub(in crate::files) is_based_on_current: bool,
    /// Whether the write also replaces `NAME.bak`.
    pub(in crate::files) replaces_backup: bool,
}

impl Replacement<'_> {
    /// Adds `current_bytes` to the file's history, unless the file is temporary or internal.
    pub(in crate::files) fn keep_version(&self, current_bytes: &[u8]) -> Result<(), FileError> {
        if self.cause == WriteCause::Untracked
            || file_name(self.path).starts_with(GIT_MERGE_FILE_PREFIX)
        {
            return Ok(());
        }
        let history = FileHistory::for_path(self.path);
        if self.cause == WriteCause::Save
            && self.path.starts_with(history.root.join(DATA_DIRECTORY))
        {
            return Ok(());
        }
        let result = history.add_version(self, Cursor::new(current_bytes));
        result.map_err(history.to_write_error(self.path))
    }
}

impl FileHistory {
    /// Keeps the content of `path`, if it exists, before the caller renames the file `staged_path`
    /// over it. This is for output that is streamed, and so cannot use
    /// [`write_file`](crate::write_file). `path` may be outside the root.
    pub fn keep_version(
        &self,
        path: &Path,
        staged_path: &Path,
        cause: WriteCause,
    ) -> Result<(), FileError> {
        let add_version = || {
            let replacement = Replacement {
                path: &canonicalize_existing_part(path),
                cause,
                new_hash: ContentHash::from_reader(BufReader::new(File::open(staged_path)?))?,
                is_based_on_current: false,
                replaces_backup: false,
            };
            self.add_version(&replacement, BufReader::new(File::open(path)?))
        };
        if path.exists() { add_version().map_err(self.to_write_error(path)) } else { Ok(()) }
    }

    fn to_write_error(&self, path: &Path) -> impl Fn(io::Error) -> FileError {
        move |error| {
            let directory = self.directory.display();
            FileError::new(path, format!("cannot keep the current version in {directory}: {error}"))
        }
    }

    fn add_version(
        &self,
        replacement: &Replacement,
        mut content: impl BufRead + Seek,
    ) -> io::Result<()> {
        let hash = ContentHash::from_reader(&mut content)?;
        if hash == replacement.new_hash {
            return Ok(());
        }
        let mut writer = HistoryWriter::open(self)?;
        let path = self.to_stored_path(replacement.path);
        let last_write = writer.versions.iter().find(|version| version.path == path);
        let is_ordinary = !matches!(replacement.cause, WriteCause::Overwrite | WriteCause::Restore)
            && last_write.is_some_and(|last_write| {
                last_write.replacement_hash == hash
                    && (replacement.is_based_on_current || last_write.cause == replacement.cause)
            });
        let version = FileVersion {
            format_version: FORMAT_VERSION,
            id: 0,
            path,
            replaced_at_ms: get_unix_time_ms(),
            cause: replacement.cause,
            is_protected: !is_ordinary,
            size: content.stream_position()?,
            hash,
            replacement_hash: replacement.new_hash,
        };
        if replacement.replaces_backup {
            writer.insert_unknown_backup(&get_backup_path(replacement.path), &version)?;
        }
        writer.insert(version, content, fs::metadata(replacement.path)?.permissions())
    }
}

/// Exclusive write access to a history.
struct HistoryWriter<'a> {
    history: &'a FileHistory,
    _lock: File,
    /// Newest first.
    versions: Vec<FileVersion>,
    /// The highest id in any file name, including those of unreadable versions.
    last_id: u64,
}

impl<'a> HistoryWriter<'a> {
    /// Creates the history's directory if necessary, and waits for other writers.
    fn open(history: &'a FileHistory) -> io::Result<Self> {
        let lock_path = history.directory.join("lock");
        history.check_no_symlinks(&lock_path)?;
        fs::create_dir_all(&history.directory)?;
        let lock = File::options().write(true).create(true).truncate(false).open(lock_path)?;
        // A file system without locks must not make saving impossible.
        lock.lock().ok();
        // The directory ignores itself, so the project's own `.gitignore` needs no entry.
        let ignore_path = history.directory.join(".gitignore");
        if !ignore_path.symlink_metadata().is_ok_and(|metadata| metadata.len() > 0) {
            write_entry(&ignore_path, false, |file| file.write_all(b"*\n"))?;
        }
        let entries = history.list_entries()?;
        let parse_id = |entry: &fs::DirEntry| -> Option<u64> {
            entry.file_name().to_str()?.split(['-', '.']).next()?.parse().ok()
        };
        let last_id = entries.iter().filter_map(parse_id).max().unwrap_or(0);
        Ok(Self { history, _lock: lock, versions: parse_versions(&entries), last_id })
    }

    /// Keeps the file `backup_path` as a version before `current`, unless the history has its
    /// content. It may be a manual copy, or the only one left by an earlier release.
    fn insert_unknown_backup(
        &mut self,
        backup_path: &Path,
        current: &FileVersion,
    ) -> io::Result<()> {
        let Some(metadata) = backup_path.symlink_metadata().ok().filter(fs::Metadata::is_file)
        else {
            return Ok(());
        };
        let mut content = BufReader::new(File::open(backup_path)?);
        let backup = FileVersion {
            cause: WriteCause::Backup,
            is_protected: true,
            size: metadata.len(),
            hash: ContentHash::from_reader(&mut content)?,
            replacement_hash: current.hash,
            ..current.clone()
        };
        if backup.hash == current.hash || self.find_duplicate(&backup).is_some() {
            return Ok(());
        }
        self.insert(backup, content, metadata.permissions())
    }

    fn find_duplicate(&self, version: &FileVersion) -> Option<usize> {
        self.versions
            .iter()
            .position(|other| other.path == version.path && other.hash == version.hash)
    }

    /// Stores `version` and evicts others. It takes the id of a version with the same path and
    /// content, or else a new one.
    fn insert(
        &mut self,
        mut version: FileVersion,
        mut content: impl BufRead + Seek,
        permissions: fs::Permissions,
    ) -> io::Result<()> {
        // The order must hold within one millisecond, and after the clock is set back.
        if let Some(newest) = self.versions.first() {
            version.replaced_at_ms =
                version.replaced_at_ms.max(newest.replaced_at_ms.saturating_add(1));
        }
        if let Some(index) = self.find_duplicate(&version) {
            let duplicate = self.versions.remove(index);
            version.id = duplicate.id;
            version.is_protected |= duplicate.is_protected;
        } else {
            let id = self.last_id.checked_add(1);
            self.last_id = id.ok_or_else(|| io::Error::other("the version ids are exhausted"))?;
            version.id = self.last_id;
        }
        // An ordinary save does not wait for the disk a second time.
        let should_sync = version.is_protected;
        write_entry(&self.history.get_content_path(&version), should_sync, |file| {
            // The copy of a private file is private too. Not every file system has permissions.
            file.set_permissions(permissions).ok();
            content.rewind()?;
            io::copy(&mut content, file).map(drop)
        })?;
        let metadata = serde_json::to_vec_pretty(&version)?;
        let metadata_path = self.history.get_metadata_path(&version);
        write_entry(&metadata_path, should_sync, |file| file.write_all(&metadata))?;
        if should_sync {
            File::open(&self.history.directory).and_then(|directory| directory.sync_all()).ok();
        }

        let mut evicted_ids = Vec::new();
        for evicted in select_evictions(&self.versions, &version) {
            // The content goes first, so that an interruption leaves no unlisted content.
            fs::remove_file(self.history.get_content_path(evicted)).ok();
            fs::remove_file(self.history.get_metadata_path(evicted)).ok();
            evicted_ids.push(evicted.id);
        }
        self.versions.retain(|other| !evicted_ids.contains(&other.id));
        self.versions.insert(0, version);
        Ok(())
    }
}

/// Creates or replaces the file `path` atomically, without following a symbolic link. The caller
/// holds the lock, so one temporary name suffices, and an interrupted write's file is reused.
fn write_entry(
    path: &Path,
    should_sync: bool,
    write_content: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let temporary_path = path.with_file_name("entry.tmp");
    fs::remove_file(&temporary_path).ok();
    let mut file = File::create_new(&temporary_path)?;
    let result = write_content(&mut file)
        .and_then(|()| if should_sync { file.sync_all() } else { Ok(()) })
        .and_then(|()| fs::rename(&temporary_path, path));
    result.inspect_err(|_| _ = fs::remove_file(&temporary_path))
}
