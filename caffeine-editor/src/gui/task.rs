//! Background tasks that the UI polls each frame.

use std::sync::mpsc::{self, TryRecvError};

use super::Gui;

/// A job on its own thread. Dropping it detaches the thread and discards the result.
pub(crate) struct BackgroundTask<T>(mpsc::Receiver<T>);

impl<T: Send + 'static> BackgroundTask<T> {
    pub(crate) fn spawn(job: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(job()).ok());
        Self(receiver)
    }

    /// Requests a redraw. Returns `None` while the job runs, `Some(None)` if it panicked, and
    /// otherwise its result.
    pub(crate) fn poll(&self, gui: &Gui) -> Option<Option<T>> {
        gui.request_redraw();
        match self.0.try_recv() {
            Err(TryRecvError::Empty) => None,
            result => Some(result.ok()),
        }
    }
}
