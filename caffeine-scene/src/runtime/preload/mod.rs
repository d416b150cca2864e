//! Scene preloading: the current request, and its progress as the simulation sees it.
//!
//! The actual progress depends on the disk and the presenter, so the simulation never reads it. A
//! driver measures it and passes it to the tick as input, which is recorded like any other.

mod handle;
mod job;
mod worker;

use caffeine_assets::{FormatError, ProjectPath};

pub use self::handle::PreloadHandle;
pub(crate) use self::job::{PreloadHooks, PreloadInstaller};
use self::{
    job::{PreloadJob, PreloadedScene},
    worker::PreloadWorker,
};
use super::{Input, InputChange, Level, clone_world_for_play};

/// The shares of the progress that reading the scene and uploading its assets account for. The
/// remainder is added when everything is complete.
const READ_WEIGHT: f32 = 0.2;
const UPLOAD_WEIGHT: f32 = 0.75;

#[derive(Default)]
pub(super) struct PreloadState {
    request: Option<PreloadRequest>,
    /// The worker of a replaced request. The next one waits for it, which bounds the thread count.
    replaced_worker: Option<PreloadWorker>,
}

struct PreloadRequest {
    path: ProjectPath,
    /// `None` until the first tick after the request.
    progress: Option<f32>,
    handle: PreloadHandle,
    worker: Option<PreloadWorker>,
}

impl PreloadState {
    pub(super) fn get_handle(&self) -> Option<PreloadHandle> {
        self.request.as_ref().map(|request| request.handle.clone())
    }

    /// Waits for the preloaded scene at `path` and takes it. Returns `None` if it was not requested
    /// or failed to load.
    pub(super) fn take_scene(&mut self, path: &ProjectPath) -> Option<PreloadedScene> {
        let request = self.request.as_mut().filter(|request| request.path == *path)?;
        request.worker.as_mut()?.wait().take()
    }

    /// Ends the request if it is for `path`, the scene that has started.
    pub(super) fn end_request(&mut self, path: &ProjectPath) {
        self.request.take_if(|request| request.path == *path);
    }
}

impl Level {
    /// Starts loading the scene at `path` and its assets in the background, for a later
    /// [`load_scene`](Self::load_scene). Fails if there is no such scene.
    ///
    /// It replaces a request for another path, and leaves one for the same path unchanged. A request
    /// persists across scene loads until its own scene starts.
    pub fn preload_scene(&mut self, path: ProjectPath) -> Result<(), FormatError> {
        let path = self.resolve_scene_path(path)?;
        let PreloadState { request, replaced_worker } = &mut self.preload;
        if request.as_ref().is_none_or(|request| request.path != path) {
            let handle = PreloadHandle::new();
            let replaced =
                request.replace(PreloadRequest { path, progress: None, handle, worker: None });
            if let Some(worker) = replaced.and_then(|replaced| replaced.worker) {
                *replaced_worker = Some(worker);
            }
        }
        Ok(())
    }

    /// Returns the progress of [`preload_scene`](Self::preload_scene), from 0 to 1, or 0 without a
    /// request. It never decreases for one request, and is exactly 1 once the scene has loaded or
    /// has failed to; [`load_scene`](Self::load_scene) then logs the error.
    pub fn preload_progress(&self) -> f32 {
        self.preload.request.as_ref().and_then(|request| request.progress).unwrap_or(0.0)
    }

    /// Returns the actual progress as input for the next tick, unless the simulation already has it.
    pub(super) fn measure_preload_progress(&self) -> Option<InputChange> {
        let request = self.preload.request.as_ref()?;
        let is_worker_finished = request.worker.as_ref().is_some_and(PreloadWorker::is_finished);
        let progress = match request.handle.get_upload_fraction() {
            // A finished worker that published no references has failed.
            None | Some(1.0) if is_worker_finished => 1.0,
            None => 0.0,
            Some(fraction) => READ_WEIGHT + UPLOAD_WEIGHT * fraction,
        };
        (request.progress < Some(progress))
            .then(|| InputChange::new(Input::PRELOAD_PROGRESS, progress))
    }

    /// Applies the progress in a tick's `input`. A request whose first tick has none completes in
    /// that tick.
    pub(super) fn advance_preload(&mut self, input: &[InputChange]) {
        let Some(request) = &mut self.preload.request else { return };
        let reported = (input.iter())
            .filter(|change| change.action == Input::PRELOAD_PROGRESS && change.value.is_finite())
            .map(|change| change.value.clamp(0.0, 1.0));
        let progress = reported.chain(request.progress).reduce(f32::max).unwrap_or(1.0);
        request.progress = Some(progress);
        let is_complete = progress == 1.0;
        self.preload.replaced_worker.take_if(|worker| worker.is_finished());
        if is_complete || self.preload.replaced_worker.is_none() {
            self.start_preload_worker();
        }
        // A replay can report completion before the worker has finished.
        if is_complete
            && let Some(PreloadRequest { worker: Some(worker), .. }) = &mut self.preload.request
        {
            worker.wait();
        }
    }

    fn start_preload_worker(&mut self) {
        let Some(request) = &mut self.preload.request else { return };
        request.worker.get_or_insert_with(|| {
            let snapshot = self.scenes.get_snapshot(&request.path);
            PreloadWorker::start(PreloadJob {
                path: request.path.clone(),
                snapshot: snapshot.map(|world| clone_world_for_play(world, &self.game.registry)),
                game: self.game.clone(),
                assets: self.assets.clone(),
                handle: request.handle.clone(),
            })
        });
    }
}
