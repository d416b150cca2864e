//! The asset database: the registry and file listing that scans and file changes share across
//! threads.

mod classifier;
mod file_change;
mod listing;
mod reconcile;
mod registry_file;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use walkdir::{DirEntry, WalkDir};

pub use self::file_change::FileChange;
pub(crate) use self::listing::{FileListing, ScanCounters, is_cache_directory};
use self::{
    classifier::FileClassifier, reconcile::reconcile_registry, registry_file::RegistryFile,
};
use crate::{
    AssetId, DATA_DIRECTORY,
    catalog::Catalog,
    custom_types::AssetTypes,
    diagnostic::{Diagnostic, FileError},
    project_path::ProjectPath,
};

/// Reads the id and path pairs that a scene file stores. They are used to rebuild a lost registry.
pub type IdHints = fn(scene: &Path) -> Vec<(AssetId, ProjectPath)>;

/// The maximum number of times that a scan repeats its walk because files changed during it.
const MAX_STABILIZATION_WALKS: usize = 3;

pub(crate) struct AssetDatabase {
    /// The canonical path of the project directory.
    pub(crate) root: PathBuf,
    pub(crate) counters: ScanCounters,
    hints: IdHints,
    state: Mutex<DatabaseState>,
    /// The result that the manager has not taken yet. It has its own lock, so that a frame never
    /// waits for a scan.
    scan_result: Mutex<ScanResult>,
}

struct DatabaseState {
    registry_file: RegistryFile,
    asset_types: AssetTypes,
    /// `None` before the first scan.
    listing: Option<Arc<FileListing>>,
    /// The number of changes to files or the registry. A walk during which it changed is discarded.
    change_count: u64,
    is_published: bool,
    /// Ensures that a persistent error is reported once, and not on every scan.
    last_error: Option<FileError>,
    /// The warnings about file names that have been reported and still apply.
    name_warnings: Vec<FileError>,
}

#[derive(Default)]
pub(crate) struct ScanResult {
    pub(crate) catalog: Option<Arc<Catalog>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Rejects symbolic links in `.caffeine` and its cache. Opening a project writes there, so a link
/// could overwrite any of the user's files. Links inside the trash are allowed.
fn check_no_symlinks(root: &Path) -> Result<(), FileError> {
    let walk = WalkDir::new(root.join(DATA_DIRECTORY)).follow_root_links(false).max_depth(2);
    let is_written_by_engine = |entry: &DirEntry| {
        entry.depth() < 2 || entry.path().parent().is_some_and(|parent| parent.ends_with("cache"))
    };
    let link =
        walk.into_iter().flatten().filter(is_written_by_engine).find(DirEntry::path_is_symlink);
    let cause = "Caffeine writes to this path, so it cannot be a symbolic link; remove the link";
    link.map_or(Ok(()), |link| Err(FileError::new(link.path(), cause)))
}

impl AssetDatabase {
    pub(crate) fn open(root: &Path, hints: IdHints) -> Result<Self, FileError> {
        let root =
            std::fs::canonicalize(root).map_err(FileError::io(root, "open the directory"))?;
        if !root.is_dir() {
            return Err(FileError::new(&root, "cannot open the project: not a directory"));
        }
        check_no_symlinks(&root)?;
        let mut scan_result = ScanResult::default();
        let file = RegistryFile::open(&root, &mut scan_result.diagnostics)?;
        let state = DatabaseState {
            registry_file: file,
            asset_types: AssetTypes::default(),
            listing: None,
            change_count: 0,
            is_published: false,
            last_error: None,
            name_warnings: Vec::new(),
        };
        Ok(Self {
            root,
            counters: ScanCounters::default(),
            hints,
            state: state.into(),
            scan_result: scan_result.into(),
        })
    }

    pub(crate) fn set_asset_types(&self, asset_types: AssetTypes) {
        let mut state = lock_ignoring_poison(&self.state);
        state.asset_types = asset_types;
        state.change_count += 1;
    }

    pub(crate) fn take_scan_result(&self) -> ScanResult {
        std::mem::take(&mut lock_ignoring_poison(&self.scan_result))
    }

    /// Scans for changes and updates the registry. Returns whether a scan result is waiting to be
    /// taken.
    pub(crate) fn scan(&self) -> bool {
        let mut diagnostics = Vec::new();
        let (known_listing, mut classifier, mut change_count) = {
            let state = lock_ignoring_poison(&self.state);
            (state.listing.clone(), state.create_classifier(), state.change_count)
        };
        let previous_listing =
            known_listing.clone().unwrap_or_else(|| FileListing::from_cache(&self.root).into());
        let mut listing = previous_listing.rescan(&self.root, &classifier, &self.counters);
        let (mut state, _registry_lock) = loop {
            // A file that moves during a walk is listed twice or missed, so repeat until two
            // listings match.
            for _ in 0..if listing == *previous_listing { 0 } else { MAX_STABILIZATION_WALKS } {
                let next_listing = listing.rescan(&self.root, &classifier, &self.counters);
                if std::mem::replace(&mut listing, next_listing) == listing {
                    break;
                }
            }
            let mut state = lock_ignoring_poison(&self.state);
            let registry_lock = state.registry_file.lock();
            match state.synchronize_registry(&mut diagnostics) {
                Ok(()) if state.change_count == change_count => break (state, registry_lock),
                Ok(()) => change_count = state.change_count,
                Err(error) => {
                    return self
                        .publish_result(None, state.append_new_error(Err(error), diagnostics));
                }
            }
            classifier = state.create_classifier();
            drop((state, registry_lock));
            listing = listing.rescan(&self.root, &classifier, &self.counters);
        };
        if state.is_published && listing == *previous_listing && state.registry_file.is_saved() {
            return self.publish_result(None, diagnostics);
        }

        let previous_registry = state.registry_file.registry.clone();
        let warnings = reconcile_registry(
            &mut state.registry_file.registry,
            &listing,
            &previous_listing,
            || {
                let scenes = listing.files.iter().filter(|(_, file)| file.kind.has_entities());
                scenes.flat_map(|(path, _)| (self.hints)(&path.to_disk_path(&self.root))).collect()
            },
        );
        diagnostics.extend(warnings.into_iter().map(|(path, error)| {
            Diagnostic::warning(error.in_file(&path.to_disk_path(&self.root)))
        }));
        let new_errors =
            listing.errors.iter().filter(|error| !previous_listing.errors.contains(error));
        diagnostics.extend(new_errors.cloned().map(Diagnostic::error));
        let name_warnings = listing.find_name_warnings(&self.root);
        let new_warnings =
            name_warnings.iter().filter(|warning| !state.name_warnings.contains(warning));
        diagnostics.extend(new_warnings.cloned().map(Diagnostic::warning));
        state.name_warnings = name_warnings;
        let save_result = state.registry_file.save();
        let diagnostics = state.append_new_error(save_result, diagnostics);

        let has_changed = !state.is_published
            || listing != *previous_listing
            || state.registry_file.registry != previous_registry;
        let catalog = has_changed.then(|| Catalog::new(&state.registry_file.registry, &listing));
        if listing.files != previous_listing.files {
            listing.save_cache(&self.root);
        }
        state.listing = Some(listing.into());
        state.is_published = true;
        self.publish_result(catalog, diagnostics)
    }

    /// Applies `change` to the files and the registry, and returns the inverse change.
    pub(crate) fn apply(&self, change: FileChange) -> Result<FileChange, FileError> {
        let mut state = lock_ignoring_poison(&self.state);
        let mut diagnostics = Vec::new();
        let _registry_lock = state.registry_file.lock();
        state.synchronize_registry(&mut diagnostics)?;
        let undo = change.apply(&self.root, &mut state.registry_file.registry)?;
        state.change_count += 1;
        state.is_published = false;
        let save_result = state.registry_file.save();
        self.publish_result(None, state.append_new_error(save_result, diagnostics));
        Ok(undo)
    }

    fn publish_result(&self, catalog: Option<Catalog>, diagnostics: Vec<Diagnostic>) -> bool {
        let mut scan_result = lock_ignoring_poison(&self.scan_result);
        scan_result.catalog = catalog.map(Arc::new).or(scan_result.catalog.take());
        scan_result.diagnostics.extend(diagnostics);
        drop(scan_result);
        self.has_changes()
    }

    pub(crate) fn has_changes(&self) -> bool {
        let scan_result = lock_ignoring_poison(&self.scan_result);
        scan_result.catalog.is_some() || !scan_result.diagnostics.is_empty()
    }
}

impl DatabaseState {
    fn create_classifier(&self) -> FileClassifier {
        FileClassifier::new(&self.asset_types, &self.registry_file.registry)
    }

    /// Reloads the registry if git or another editor has modified it.
    fn synchronize_registry(&mut self, diagnostics: &mut Vec<Diagnostic>) -> Result<(), FileError> {
        if self.registry_file.is_stale() {
            self.registry_file.reload(diagnostics)?;
            self.change_count += 1;
            self.is_published = false;
        }
        Ok(())
    }

    /// Appends the registry I/O error in `result` to `diagnostics`, unless it repeats the previous
    /// error.
    fn append_new_error(
        &mut self,
        result: Result<(), FileError>,
        mut diagnostics: Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        let error = result.err();
        diagnostics
            .extend(error.clone().filter(|_| error != self.last_error).map(Diagnostic::error));
        self.last_error = error;
        diagnostics
    }
}
