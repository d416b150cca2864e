//! Runs a preload job on its own thread.

use std::{sync::mpsc, thread::JoinHandle};

use super::job::{PreloadJob, PreloadedScene};

/// The logic thread's stack size, so that every scene that loads there loads here.
const STACK_BYTES: usize = 16 << 20;

pub(super) struct PreloadWorker {
    /// `None` once it has been joined, or if the job ran inline.
    thread: Option<JoinHandle<Option<PreloadedScene>>>,
    scene: Option<PreloadedScene>,
}

impl PreloadWorker {
    /// Starts `job`, or runs it inline if no thread can start.
    pub(super) fn start(job: PreloadJob) -> Self {
        // The job is sent rather than captured, because a failed spawn drops its closure.
        let (sender, receiver) = mpsc::channel::<PreloadJob>();
        let builder = std::thread::Builder::new().name("preload".into()).stack_size(STACK_BYTES);
        match builder.spawn(move || receiver.recv().ok()?.run()) {
            Ok(thread) => {
                sender.send(job).ok();
                Self { thread: Some(thread), scene: None }
            }
            Err(_) => Self { thread: None, scene: job.run() },
        }
    }

    pub(super) fn is_finished(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Blocks until the job has finished, and returns its scene, or `None` if it failed.
    pub(super) fn wait(&mut self) -> &mut Option<PreloadedScene> {
        if let Some(thread) = self.thread.take() {
            // A panic recurs on the logic thread when it loads the scene, and is reported there.
            self.scene = thread.join().ok().flatten();
        }
        &mut self.scene
    }
}
