//! [`AssetRequests`]: asynchronous loading on a thread pool, with hot reloading.

use std::{
    any::{Any, TypeId},
    sync::{LazyLock, mpsc},
};

use foldhash::HashMap;

use super::{
    AssetLoader, LoadContext,
    dependencies::{Dependencies, ResolvedDependencies},
};
use crate::{
    AssetId, asset_type::AssetType, diagnostic::FileError, reader::AssetReader,
    registry::Fingerprint, watcher::Waker,
};

/// Separate from rayon's global pool, so that a directory of thumbnails cannot delay a save.
static WORKER_POOL: LazyLock<Option<rayon::ThreadPool>> =
    LazyLock::new(|| rayon::ThreadPoolBuilder::new().build().ok());

/// An asset, and the type of its loader.
type RequestKey = (AssetId, TypeId);
type ErasedResult = Result<Box<dyn Any + Send>, FileError>;

/// The progress of background scans and loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoadProgress {
    /// The number of files scanned or loaded.
    pub done: usize,
    /// The number of files to scan or load that are known so far.
    pub total: usize,
}

/// Loads requested assets on worker threads, and reloads them when their files change.
///
/// Where no thread can start, [`poll`](Self::poll) runs the loads itself.
pub struct AssetRequests {
    pub(crate) wake: Option<Waker>,
    /// `None` until an `AssetManager` has its first catalog.
    reader: Option<AssetReader>,
    requests: HashMap<RequestKey, Request>,
    /// Requests to compare with the catalog at the next poll.
    unchecked_keys: Vec<RequestKey>,
    sender: mpsc::Sender<FinishedLoad>,
    receiver: mpsc::Receiver<FinishedLoad>,
    results: Vec<(RequestKey, ErasedResult)>,
    last_generation: u64,
    /// The loads that have finished and started since all were last complete.
    loads: LoadProgress,
}

/// A request, with the inputs of its most recent load, which may still be running.
struct Request {
    asset_type: AssetType,
    load: fn(&AssetReader, AssetId, &mut Dependencies) -> ErasedResult,
    source: SourceState,
    /// Distinguishes the most recent load from those that it superseded.
    generation: u64,
    dependencies: ResolvedDependencies,
}

#[derive(Clone, Copy, PartialEq)]
enum SourceState {
    Unchecked,
    Missing,
    Content(Option<Fingerprint>),
}

struct FinishedLoad {
    key: RequestKey,
    generation: u64,
    dependencies: ResolvedDependencies,
    result: ErasedResult,
}

impl AssetRequests {
    /// Creates an empty set of requests that loads from `reader`.
    pub fn new(reader: AssetReader) -> Self {
        Self { reader: Some(reader), ..Self::without_reader() }
    }

    pub(crate) fn without_reader() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            wake: None,
            reader: None,
            requests: HashMap::default(),
            unchecked_keys: Vec::new(),
            sender,
            receiver,
            results: Vec::new(),
            last_generation: 0,
            loads: LoadProgress { done: 0, total: 0 },
        }
    }

    /// Returns the reader. An [`AssetManager`](crate::AssetManager) has none before its first scan.
    pub fn reader(&self) -> Option<&AssetReader> {
        self.reader.as_ref()
    }

    /// Replaces the reader. The next poll reloads the assets whose files differ in its catalog.
    pub fn set_reader(&mut self, reader: AssetReader) {
        self.reader = Some(reader);
        self.unchecked_keys = self.requests.keys().copied().collect();
        self.unchecked_keys.sort_unstable();
    }

    /// Loads asset `id` with `L`, starting at the next poll. Repeated requests are ignored.
    pub fn request<L: AssetLoader>(&mut self, id: AssetId) {
        let key = (id, TypeId::of::<L>());
        self.requests.entry(key).or_insert_with(|| {
            self.unchecked_keys.push(key);
            Request {
                asset_type: L::ASSET_TYPE,
                load: |reader, id, dependencies| {
                    Ok(Box::new(LoadContext::run_loader::<L>(reader, id, dependencies)?))
                },
                source: SourceState::Unchecked,
                generation: 0,
                dependencies: ResolvedDependencies::default(),
            }
        });
    }

    /// Cancels a [`request`](Self::request), and discards the results that were not taken.
    pub fn release<L: AssetLoader>(&mut self, id: AssetId) {
        let key = (id, TypeId::of::<L>());
        if self.requests.remove(&key).is_some() {
            self.results.retain(|(result_key, _)| *result_key != key);
        }
    }

    /// Removes and returns the results of `L` that polls have collected, oldest first. There is one
    /// for each load and reload. After an error, the caller should keep the previous version.
    pub fn take<L: AssetLoader>(&mut self) -> Vec<(AssetId, Result<L::Output, FileError>)> {
        let downcast = |asset: Box<dyn Any + Send>| {
            *asset.downcast::<L::Output>().expect("the key has the loader's type id")
        };
        (self.results.extract_if(.., |((_, loader), _)| *loader == TypeId::of::<L>()))
            .map(|((id, _), result)| (id, result.map(downcast)))
            .collect()
    }

    /// Collects the results of finished loads, and starts the pending ones.
    pub fn poll(&mut self) {
        while let Ok(load) = self.receiver.try_recv() {
            self.finish_load(load);
        }
        if self.reader.is_some() {
            for key in std::mem::take(&mut self.unchecked_keys) {
                self.check_request(key);
            }
        }
        if self.loads.done == self.loads.total {
            self.loads = LoadProgress { done: 0, total: 0 };
        }
    }

    /// Blocks until a running load finishes. Returns `false` at once if none is running.
    pub fn wait_for_load(&mut self) -> bool {
        let is_running = self.loads.done < self.loads.total;
        if is_running && let Ok(load) = self.receiver.recv() {
            self.finish_load(load);
        }
        is_running
    }

    /// Returns the progress of the loads, or `None` if all are complete.
    pub fn progress(&self) -> Option<LoadProgress> {
        let is_busy = self.loads.done < self.loads.total || !self.unchecked_keys.is_empty();
        is_busy.then_some(self.loads)
    }

    fn finish_load(
        &mut self,
        FinishedLoad { key, generation, dependencies, result }: FinishedLoad,
    ) {
        self.loads.done += 1;
        if let Some(request) =
            self.requests.get_mut(&key).filter(|request| request.generation == generation)
        {
            request.dependencies = dependencies;
            self.results.push((key, result));
            // The dependencies may have changed during the load.
            self.unchecked_keys.push(key);
        }
    }

    /// Starts a load if the asset or its dependencies changed. An asset that is unavailable at the
    /// first check gets an error result.
    fn check_request(&mut self, key: RequestKey) {
        let (Some(reader), Some(request)) = (&self.reader, self.requests.get_mut(&key)) else {
            return;
        };
        let (id, _) = key;
        let source = match reader.resolve_record(id, request.asset_type) {
            Ok(record) => SourceState::Content(record.fingerprint),
            // Image editors delete a file before rewriting it, so the removal of a loaded file is
            // not an error.
            Err(error) => {
                if request.source == SourceState::Unchecked {
                    self.results.push((key, Err(error)));
                }
                request.source = SourceState::Missing;
                return;
            }
        };
        if source == request.source && request.dependencies.is_up_to_date(reader.catalog()) {
            return;
        }
        self.last_generation += 1;
        self.loads.total += 1;
        request.source = source;
        request.generation = self.last_generation;
        request.dependencies = ResolvedDependencies::default();

        let Request { load, generation, .. } = *request;
        let reader = reader.clone();
        let sender = self.sender.clone();
        let wake = self.wake.clone();
        let job = move || {
            let mut dependencies = Dependencies::default();
            let result = load(&reader, id, &mut dependencies);
            let dependencies = dependencies.resolve(reader.catalog());
            sender.send(FinishedLoad { key, generation, dependencies, result }).ok();
            if let Some(wake) = wake {
                wake();
            }
        };
        match &*WORKER_POOL {
            Some(workers) => workers.spawn_fifo(job),
            None => job(),
        }
    }
}
