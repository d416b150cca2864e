//! Owns a game's audio output, and replaces it after its device is lost.

use std::{
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::backend::Output;

/// A function that opens an output. It runs on a background thread, since that is slow.
pub(super) type OutputOpener = Arc<dyn Fn() -> Result<Output, String> + Send + Sync>;

/// The current output, if any, and the state of the attempts to replace it.
#[derive(Default)]
pub(super) struct OutputSlot {
    pub(super) output: Option<Output>,
    reconnection: Option<Reconnection>,
}

struct Reconnection {
    open_output: OutputOpener,
    retry_interval: Duration,
    last_attempt_time: Instant,
    attempt: Option<JoinHandle<Result<Output, String>>>,
}

impl OutputSlot {
    /// Makes `poll_reconnection` call `open_output` every `retry_interval` while there is no working
    /// output.
    pub(super) fn enable_reconnection(
        &mut self,
        open_output: OutputOpener,
        retry_interval: Duration,
    ) {
        self.reconnection = Some(Reconnection {
            open_output,
            retry_interval,
            last_attempt_time: Instant::now(),
            attempt: None,
        });
    }

    /// Drops a lost output, and returns its replacement once that is open. It never blocks.
    pub(super) fn poll_reconnection(&mut self) -> Option<Output> {
        let reconnection = self.reconnection.as_mut()?;
        self.output.take_if(|output| output.is_lost());
        if let Some(attempt) = reconnection.attempt.take_if(|attempt| attempt.is_finished()) {
            return attempt.join().ok()?.ok();
        }
        if self.output.is_none()
            && reconnection.attempt.is_none()
            && reconnection.last_attempt_time.elapsed() >= reconnection.retry_interval
        {
            let open_output = Arc::clone(&reconnection.open_output);
            let builder = thread::Builder::new().name("audio device".into());
            reconnection.attempt = builder.spawn(move || open_output()).ok();
            reconnection.last_attempt_time = Instant::now();
        }
        None
    }
}
