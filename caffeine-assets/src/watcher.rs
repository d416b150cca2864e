//! A background thread that scans the project directory: on request, after file system events, and
//! periodically.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    time::{Duration, Instant},
};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::{
    database::{AssetDatabase, is_cache_directory},
    project_path::{ProjectPath, is_hidden_name},
    registry::AssetRegistry,
};

/// The longest time between scans. Network file systems and some containers send no events.
const SCAN_INTERVAL: Duration = Duration::from_secs(1);
/// How long after the last event a scan starts, so that it does not read a half-written file.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(50);

/// A callback invoked from a worker thread when there are events to poll.
pub(crate) type Waker = Arc<dyn Fn() + Send + Sync>;

enum Message {
    ScanRequested,
    FileChanged,
    Stop,
}

/// The handle of the scanning thread, which stops when this is dropped.
pub(crate) struct AssetWatcher {
    database: Arc<AssetDatabase>,
    messages: Sender<Message>,
    pending_scan_count: Arc<AtomicUsize>,
}

impl AssetWatcher {
    pub(crate) fn start(database: Arc<AssetDatabase>, wake: Waker) -> Self {
        let (messages, receiver) = mpsc::channel();
        let watcher = Self {
            database: Arc::clone(&database),
            messages: messages.clone(),
            pending_scan_count: Arc::default(),
        };
        let pending_scan_count = Arc::clone(&watcher.pending_scan_count);
        let run = move || {
            let _subscription =
                subscribe_to_events(&database.root, messages).inspect_err(|error| {
                    log::debug!("cannot watch {}: {error}", database.root.display());
                });
            while let Some(request_count) = wait_until_scan_is_due(&receiver) {
                let has_changes = database.scan();
                pending_scan_count.fetch_sub(request_count, SeqCst);
                if has_changes || request_count > 0 {
                    wake();
                }
            }
        };
        std::thread::Builder::new().name("asset scan".into()).spawn(run).ok();
        watcher.request_scan();
        watcher
    }

    /// Requests a scan. It runs on this thread if the scanning thread could not start.
    pub(crate) fn request_scan(&self) {
        self.pending_scan_count.fetch_add(1, SeqCst);
        if self.messages.send(Message::ScanRequested).is_err() {
            self.database.scan();
            self.pending_scan_count.fetch_sub(1, SeqCst);
        }
    }

    /// Returns whether a requested scan has not finished yet.
    pub(crate) fn is_busy(&self) -> bool {
        self.pending_scan_count.load(SeqCst) > 0
    }
}

impl Drop for AssetWatcher {
    fn drop(&mut self) {
        self.messages.send(Message::Stop).ok();
    }
}

/// Returns the number of requests that the next scan answers, or `None` if the thread must stop.
fn wait_until_scan_is_due(messages: &Receiver<Message>) -> Option<usize> {
    let periodic_deadline = Instant::now() + SCAN_INTERVAL;
    let mut deadline = periodic_deadline;
    let mut request_count = 0;
    loop {
        match messages.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Message::ScanRequested) => {
                request_count += 1;
                deadline = Instant::now();
            }
            Ok(Message::FileChanged) if request_count > 0 => {}
            Ok(Message::FileChanged) => {
                deadline = periodic_deadline.min(Instant::now() + DEBOUNCE_DELAY);
            }
            Err(RecvTimeoutError::Timeout) => return Some(request_count),
            Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return None,
        }
    }
}

/// Sends a message for each change under `root` that a scan would see, until the result is dropped.
fn subscribe_to_events(
    root: &Path,
    messages: Sender<Message>,
) -> notify::Result<RecommendedWatcher> {
    let event_root = root.to_owned();
    let handle_event = move |event: notify::Result<Event>| {
        let is_relevant = |event: Event| {
            event.need_rescan() || event.paths.iter().any(|path| is_scanned(&event_root, path))
        };
        if event.is_ok_and(is_relevant) {
            messages.send(Message::FileChanged).ok();
        }
    };
    // `CORE` leaves out reads, which a scan itself causes.
    let config =
        Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
    let mut watcher = RecommendedWatcher::new(handle_event, config)?;
    watcher.watch(root, RecursiveMode::Recursive)?;
    Ok(watcher)
}

/// Returns whether a scan of `root` looks at `file`.
fn is_scanned(root: &Path, file: &Path) -> bool {
    ProjectPath::from_disk_path(root, file).is_some_and(|path| {
        let mut directories = file.ancestors().skip(1).take_while(|directory| *directory != root);
        (!path.is_internal() || path.as_str() == AssetRegistry::PATH)
            && !path.as_str().split('/').any(is_hidden_name)
            && !directories.any(is_cache_directory)
    })
}
