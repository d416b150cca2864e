//! `AssetManager`, the entry point for scanning, loading and modifying a project's assets.

use std::{
    marker::PhantomData,
    path::Path,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use caffeine_render::Image;

use crate::{
    AssetId,
    asset_type::AssetType,
    catalog::Catalog,
    custom_types::AssetTypes,
    database::{AssetDatabase, FileChange, IdHints},
    diagnostic::{Diagnostic, FileError},
    event::AssetEvent,
    loading::{
        AssetLoader, AssetRequests, LoadContext, LoadProgress, MaterialTextureLoader, ModelLoader,
    },
    model::Model,
    reader::AssetReader,
    watcher::{AssetWatcher, Waker},
};

/// Manages the assets in a directory: their ids, their loading, and changes to their files.
///
/// A command-line tool calls [`refresh`](Self::refresh) and [`load_texture`](Self::load_texture),
/// which block. An interactive program calls [`watch`](Self::watch) once, requests the assets that
/// it needs, and calls [`poll`](Self::poll) each frame; none of those blocks on I/O.
pub struct AssetManager {
    database: Arc<AssetDatabase>,
    /// `None` before the first scan.
    catalog: Option<Arc<Catalog>>,
    empty_catalog: Arc<Catalog>,
    has_catalog_changed: bool,
    requests: AssetRequests,
    watcher: Option<AssetWatcher>,
    /// The number of files that had been read when scanning was last idle.
    idle_read_count: usize,
}

impl AssetManager {
    /// Opens the directory `root` and its registry, if any, without scanning.
    ///
    /// A damaged registry is rebuilt by the first scan. A registry from a newer version, or with a
    /// path outside `root`, is an error.
    pub fn open(root: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::open_with_hints(root.as_ref(), |_| Vec::new())
    }

    /// Like [`open`](Self::open), but calls `hints` on scene files to recover ids that are missing
    /// from the registry.
    pub fn open_with_hints(root: &Path, hints: IdHints) -> Result<Self, FileError> {
        let database = Arc::new(AssetDatabase::open(root, hints)?);
        Ok(Self {
            requests: AssetRequests::without_reader(),
            database,
            catalog: None,
            empty_catalog: Arc::default(),
            has_catalog_changed: false,
            watcher: None,
            idle_read_count: 0,
        })
    }

    /// Sets the asset types that a game defines. It takes effect at the next scan.
    pub fn set_asset_types(&mut self, asset_types: &AssetTypes) {
        self.database.set_asset_types(asset_types.clone());
        if let Some(watcher) = &self.watcher {
            watcher.request_scan();
        }
    }

    /// Returns the canonical path of the project directory.
    pub fn root(&self) -> &Path {
        &self.database.root
    }

    /// Returns the catalog of the last applied scan. It is empty before the first scan.
    pub fn catalog(&self) -> &Arc<Catalog> {
        self.catalog.as_ref().unwrap_or(&self.empty_catalog)
    }

    /// Returns whether a scan result has been applied.
    pub fn is_scanned(&self) -> bool {
        self.catalog.is_some()
    }

    /// Returns the number of files that scans have read. Unchanged files are not read, even after a
    /// restart.
    pub fn read_file_count(&self) -> usize {
        self.database.counters.read_count.load(Relaxed)
    }

    /// Scans synchronously, assigns ids to new files, saves the registry if it changed, and returns
    /// the diagnostics.
    pub fn refresh(&mut self) -> Vec<Diagnostic> {
        self.database.scan();
        self.apply_scan_result()
    }

    /// Starts scanning in the background: when the file system reports a change, and every second.
    /// `wake` is called from another thread whenever [`poll`](Self::poll) has new events or results.
    /// Where no thread can start, it scans once.
    pub fn watch(&mut self, wake: impl Fn() + Send + Sync + 'static) {
        let wake: Waker = Arc::new(wake);
        self.watcher = Some(AssetWatcher::start(Arc::clone(&self.database), Arc::clone(&wake)));
        self.requests.wake = Some(wake);
    }

    /// Returns whether [`watch`](Self::watch) has been called.
    pub fn is_watching(&self) -> bool {
        self.watcher.is_some()
    }

    /// Requests a scan, whose result a later [`poll`](Self::poll) applies. The scan runs in the
    /// background if watching, and otherwise synchronously.
    pub fn request_scan(&self) {
        match &self.watcher {
            Some(watcher) => watcher.request_scan(),
            None => _ = self.database.scan(),
        }
    }

    /// Returns the events of completed scans and loads, and starts pending loads.
    pub fn poll(&mut self) -> Vec<AssetEvent> {
        let mut events: Vec<_> =
            self.apply_scan_result().into_iter().map(AssetEvent::Diagnostic).collect();
        events.extend(
            std::mem::take(&mut self.has_catalog_changed).then_some(AssetEvent::CatalogChanged),
        );
        self.requests.poll();
        self.take_events::<MaterialTextureLoader>(&mut events, AssetEvent::MaterialTexture);
        self.take_events::<ModelLoader>(&mut events, AssetEvent::Model);
        let counters = &self.database.counters;
        if counters.queued_count.load(Relaxed) == self.read_file_count() {
            self.idle_read_count = self.read_file_count();
        }
        events
    }

    /// Returns the progress of scans and loads, or `None` if all are complete.
    pub fn progress(&self) -> Option<LoadProgress> {
        let read_count = self.read_file_count();
        let queued_count = self.database.counters.queued_count.load(Relaxed);
        let loads = self.requests.progress();
        let is_busy = read_count < queued_count
            || self.watcher.as_ref().is_some_and(AssetWatcher::is_busy)
            || loads.is_some()
            || self.database.has_changes();
        is_busy.then(|| LoadProgress {
            done: read_count - self.idle_read_count + loads.map_or(0, |loads| loads.done),
            total: queued_count - self.idle_read_count + loads.map_or(0, |loads| loads.total),
        })
    }

    /// Returns a reader that loads the assets of the current catalog on any thread.
    pub fn reader(&self) -> AssetReader {
        AssetReader::new(self.root(), self.catalog())
    }

    /// Loads a texture, or an image that is embedded in a model, on this thread.
    pub fn load_texture(&self, id: AssetId) -> Result<Image, FileError> {
        self.reader().load_texture(id)
    }

    /// Loads a model on this thread.
    pub fn load_model(&self, id: AssetId) -> Result<Model, FileError> {
        self.reader().load_model(id)
    }

    /// Loads asset `id` with `L` in the background, now and whenever its files change. Repeated
    /// requests are ignored. After a [`poll`](Self::poll), [`take`](Self::take) has the results.
    pub fn request<L: AssetLoader>(&mut self, id: AssetId) {
        self.requests.request::<L>(id);
    }

    /// Cancels a [`request`](Self::request), and discards the results that were not taken.
    pub fn release<L: AssetLoader>(&mut self, id: AssetId) {
        self.requests.release::<L>(id);
    }

    /// Removes and returns the results of the requests for `L`. See [`AssetRequests::take`].
    pub fn take<L: AssetLoader>(&mut self) -> Vec<(AssetId, Result<L::Output, FileError>)> {
        self.requests.take::<L>()
    }

    /// Returns the requests, for code that also works without a project directory.
    pub fn requests_mut(&mut self) -> &mut AssetRequests {
        &mut self.requests
    }

    /// Requests an [`AssetEvent::Model`] now and after each change, for a program that handles
    /// events instead of calling [`take`](Self::take).
    pub fn request_model(&mut self, id: AssetId) {
        self.request::<EventLoader<ModelLoader>>(id);
    }

    /// Like [`request_model`](Self::request_model), for an [`AssetEvent::MaterialTexture`].
    pub fn request_material_texture(&mut self, id: AssetId) {
        self.request::<EventLoader<MaterialTextureLoader>>(id);
    }

    /// Applies `change` to the project's files, and returns the inverse change. It also requests a
    /// scan, which updates the catalog.
    pub fn apply(&mut self, change: FileChange) -> Result<FileChange, FileError> {
        self.database.apply(change).inspect(|_| self.request_scan())
    }

    fn take_events<L: AssetLoader>(
        &mut self,
        events: &mut Vec<AssetEvent>,
        create_event: fn(AssetId, Result<L::Output, FileError>) -> AssetEvent,
    ) {
        let results = self.take::<EventLoader<L>>().into_iter();
        events.extend(results.map(|(id, result)| create_event(id, result)));
    }

    fn apply_scan_result(&mut self) -> Vec<Diagnostic> {
        let scan_result = self.database.take_scan_result();
        if scan_result.catalog.is_some() {
            self.catalog = scan_result.catalog;
            self.has_catalog_changed = true;
            self.requests.set_reader(self.reader());
        }
        scan_result.diagnostics
    }
}

/// Loads like `L`, under separate requests whose results `poll` returns as events.
struct EventLoader<L>(PhantomData<L>);

impl<L: AssetLoader> AssetLoader for EventLoader<L> {
    const ASSET_TYPE: AssetType = L::ASSET_TYPE;
    type Output = L::Output;

    fn load(context: &mut LoadContext) -> Result<L::Output, FileError> {
        L::load(context)
    }
}
