//! Walks the project directory, reading only the files that changed since the previous walk.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::classifier::FileClassifier;
use crate::{
    DATA_DIRECTORY,
    asset_type::AssetType,
    diagnostic::FileError,
    files::{FileStamp, read_file, write_file},
    project_path::{ProjectPath, fold_case, is_hidden_name},
    registry::Fingerprint,
};

/// The assumed resolution of file timestamps. A second write within it may not change the file's
/// stamp.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_millis(10);
const CACHE_PATH: &str = "cache/files.json";

/// All files and directories of a project that are not hidden.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileListing {
    pub(crate) files: BTreeMap<ProjectPath, ListedFile>,
    /// The errors from listing directories and reading files.
    #[serde(skip)]
    pub(crate) errors: Vec<FileError>,
    /// The directories and asset files that are skipped because their names are not valid project
    /// paths. Other files with such names are ignored.
    #[serde(skip)]
    skipped_paths: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ListedFile {
    pub(crate) kind: AssetType,
    /// `None` for directories, and for files that the next walk must examine again.
    pub(crate) stamp: Option<FileStamp>,
    /// `Some` only for readable assets.
    pub(crate) fingerprint: Option<Fingerprint>,
}

/// Scan progress, shared with the thread that displays it.
#[derive(Debug, Default)]
pub(crate) struct ScanCounters {
    /// The cumulative number of files queued for reading.
    pub(crate) queued_count: AtomicUsize,
    /// The cumulative number of files read.
    pub(crate) read_count: AtomicUsize,
}

impl FileListing {
    pub(crate) fn from_cache(root: &Path) -> Self {
        let bytes = read_file(&root.join(DATA_DIRECTORY).join(CACHE_PATH)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Creates a listing of archived `files`, given as path, type and size, and of their parent
    /// directories.
    pub(crate) fn from_files<'a>(
        files: impl Iterator<Item = (&'a ProjectPath, AssetType, u64)>,
    ) -> Self {
        let mut listed_files = BTreeMap::new();
        for (path, kind, size) in files {
            let fingerprint = kind.is_asset().then(|| Fingerprint::from_bytes(&[]));
            let stamp = Some(FileStamp::from_size(size));
            listed_files.insert(path.clone(), ListedFile { kind, stamp, fingerprint });
            let directories = std::iter::successors(path.parent(), ProjectPath::parent);
            listed_files.extend(directories.map(|directory| {
                (directory, ListedFile::without_fingerprint(AssetType::Folder, None))
            }));
        }
        listed_files.remove(&ProjectPath::default());
        Self { files: listed_files, ..Self::default() }
    }

    /// Writes the cache file. Errors are ignored, since a missing cache only slows the next open.
    pub(crate) fn save_cache(&self, root: &Path) {
        write_file(
            &root.join(DATA_DIRECTORY).join(CACHE_PATH),
            &serde_json::to_vec(self).unwrap_or_default(),
        )
        .ok();
    }

    /// Returns the type and fingerprint of the asset at `path`.
    pub(crate) fn get_asset(&self, path: &ProjectPath) -> Option<(AssetType, Fingerprint)> {
        self.files.get(path).and_then(|file| Some((file.kind, file.fingerprint?)))
    }

    /// Returns a new listing of `root`, which must be canonical, reusing this one for unchanged
    /// files.
    pub(crate) fn rescan(
        &self,
        root: &Path,
        classifier: &FileClassifier,
        counters: &ScanCounters,
    ) -> Self {
        let mut files = Vec::new();
        let mut errors = Vec::new();
        let mut skipped_paths = BTreeSet::new();
        let mut files_to_read = Vec::new();
        let mut walk = WalkDir::new(root).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    errors.push(FileError::io(&path, "list the directory")(error.into()));
                    continue;
                }
            };
            let is_directory = entry.file_type().is_dir();
            let is_hidden = is_hidden_name(&entry.file_name().to_string_lossy());
            let path = ProjectPath::from_disk_path(root, entry.path());
            if is_directory
                && (is_hidden
                    || path.as_ref().is_none_or(|path| should_skip_children(path, &entry)))
            {
                walk.skip_current_dir();
            }
            match path {
                _ if is_hidden => {}
                None => {
                    let kind = AssetType::from_path(entry.path());
                    if is_directory || kind != Some(AssetType::Unknown) {
                        skipped_paths.insert(entry.path().to_owned());
                    }
                }
                Some(path) if is_directory => {
                    files.push((path, ListedFile::without_fingerprint(AssetType::Folder, None)))
                }
                Some(path) => {
                    match self.classify_file(root, &path, classifier.get_type(&path), &entry) {
                        Ok(file) => files.push((path, file)),
                        Err(stamp) => files_to_read.push((path, stamp)),
                    }
                }
            }
        }
        counters.queued_count.fetch_add(files_to_read.len(), Relaxed);
        for (path, stamp) in files_to_read {
            let kind = classifier.get_type(&path);
            let file = ListedFile::read(root, &path, kind, stamp).unwrap_or_else(|error| {
                errors.push(error);
                ListedFile::without_fingerprint(kind.unwrap_or(AssetType::Unknown), None)
            });
            files.push((path, file));
            counters.read_count.fetch_add(1, Relaxed);
        }
        errors.sort_by(|a, b| a.path.cmp(&b.path));
        Self { files: files.into_iter().collect(), errors, skipped_paths }
    }

    /// Returns a warning for each name that is invalid, or that differs only in case from another.
    pub(crate) fn find_name_warnings(&self, root: &Path) -> Vec<FileError> {
        let cause = "skipped, because its name is not a valid project path; rename it";
        let mut warnings: Vec<_> =
            self.skipped_paths.iter().map(|path| FileError::new(path, cause)).collect();
        let mut first_paths = HashMap::new();
        for path in self.files.keys() {
            let first = *first_paths.entry((path.parent(), fold_case(path.name()))).or_insert(path);
            if first != path {
                let difference = if first.is_equivalent(path) { "Unicode form" } else { "case" };
                warnings.push(FileError::new(
                    &path.to_disk_path(root),
                    format_args!(
                        "the name differs only in {difference} from {first}, so a copy of the \
                         project on macOS or Windows may lose one of them; rename one"
                    ),
                ));
            }
        }
        warnings
    }

    /// Classifies a file without reading it. Returns `Err` with its stamp if its content must be
    /// read.
    fn classify_file(
        &self,
        root: &Path,
        path: &ProjectPath,
        kind: Option<AssetType>,
        entry: &DirEntry,
    ) -> Result<ListedFile, FileStamp> {
        let is_outside_root = || {
            !fs::canonicalize(entry.path())
                .is_ok_and(|canonical_path| canonical_path.starts_with(root))
        };
        let metadata = fs::metadata(entry.path()).ok().filter(fs::Metadata::is_file);
        let Some(metadata) = metadata.filter(|_| !(entry.path_is_symlink() && is_outside_root()))
        else {
            return Ok(ListedFile::without_fingerprint(AssetType::Unknown, None));
        };
        let stamp = FileStamp::from_metadata(&metadata);
        match kind {
            _ if path.is_internal() => {
                Ok(ListedFile::without_fingerprint(AssetType::Unknown, None))
            }
            Some(kind) if !kind.is_asset() => {
                Ok(ListedFile::without_fingerprint(kind, Some(stamp)))
            }
            _ => self
                .files
                .get(path)
                .filter(|previous| previous.stamp == Some(stamp))
                .filter(|previous| kind.is_none_or(|kind| previous.kind == kind))
                .copied()
                .ok_or(stamp),
        }
    }
}

impl ListedFile {
    fn without_fingerprint(kind: AssetType, stamp: Option<FileStamp>) -> Self {
        Self { kind, stamp, fingerprint: None }
    }

    fn read(
        root: &Path,
        path: &ProjectPath,
        kind: Option<AssetType>,
        stamp: FileStamp,
    ) -> Result<Self, FileError> {
        let age = (SystemTime::UNIX_EPOCH + Duration::from_nanos(stamp.modified)).elapsed();
        std::thread::sleep(
            age.map_or(Duration::ZERO, |age| TIMESTAMP_RESOLUTION.saturating_sub(age)),
        );
        let bytes = read_file(&path.to_disk_path(root))?;
        let kind = kind.unwrap_or_else(|| AssetType::from_name_and_bytes(path.name(), &bytes));
        Ok(Self {
            kind,
            stamp: Some(stamp),
            fingerprint: kind.is_asset().then(|| Fingerprint::from_file(path.name(), kind, bytes)),
        })
    }
}

/// Returns whether a directory is listed without its children: Caffeine's cache and trash, and any
/// directory with a `CACHEDIR.TAG`, such as Cargo's `target`.
fn should_skip_children(path: &ProjectPath, entry: &DirEntry) -> bool {
    (path.is_internal() && path.name() != DATA_DIRECTORY) || is_cache_directory(entry.path())
}

pub(crate) fn is_cache_directory(path: &Path) -> bool {
    path.join("CACHEDIR.TAG").exists()
}
