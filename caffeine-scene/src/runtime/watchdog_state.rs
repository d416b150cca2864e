//! The state that a run's scripts, their watchdog thread and the owner of the run share.

use std::{
    sync::{
        atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::Duration,
};

const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// If a script gives no heartbeat for this long, it hangs inside a library call.
const HANG_TIMEOUT: Duration = Duration::from_secs(5);

/// Tracks whether scripts are running and responsive, and whether the run must stop.
#[derive(Debug, Default)]
pub(crate) struct WatchdogState {
    /// Incremented on each entry to the script engine and each exit, so it is odd while that runs.
    entry_exit_count: AtomicU64,
    has_heartbeat: AtomicBool,
    hook_call_count: AtomicU64,
    poll_count: AtomicU32,
    missed_heartbeat_count: AtomicU32,
    is_stop_requested: AtomicBool,
}

impl WatchdogState {
    pub(crate) fn record_entry_or_exit(&self) {
        self.entry_exit_count.fetch_add(1, Relaxed);
    }

    pub(crate) fn record_heartbeat(&self) {
        self.has_heartbeat.store(true, Relaxed);
    }

    pub(crate) fn record_hook_call(&self) {
        self.hook_call_count.fetch_add(1, Relaxed);
    }

    pub(crate) fn get_hook_call_count(&self) -> u64 {
        self.hook_call_count.load(Relaxed)
    }

    /// Returns the total of the watchdog thread's poll intervals. Unlike the system's clocks, it
    /// does not advance while the process is suspended.
    pub(crate) fn get_polled_time(&self) -> Duration {
        POLL_INTERVAL * self.poll_count.load(Relaxed)
    }

    pub(super) fn request_stop(&self) {
        self.is_stop_requested.store(true, Relaxed);
    }

    pub(crate) fn is_stop_requested(&self) -> bool {
        self.is_stop_requested.load(Relaxed)
    }

    /// Returns whether a script has run without a heartbeat for longer than `timeout`, which
    /// defaults to `HANG_TIMEOUT`.
    pub(super) fn is_unresponsive(&self, timeout: Option<Duration>) -> bool {
        POLL_INTERVAL * self.missed_heartbeat_count.load(Relaxed) > timeout.unwrap_or(HANG_TIMEOUT)
    }

    /// Polls until `stopped` disconnects. Calls `interrupt` whenever one call into the script
    /// engine has lasted a whole poll interval.
    pub(crate) fn poll_until_stopped(&self, stopped: &Receiver<()>, interrupt: impl Fn()) {
        let mut last_count = 0;
        let mut missed_count = 0;
        while stopped.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            self.poll_count.fetch_add(1, Relaxed);
            let count = self.entry_exit_count.load(Relaxed);
            let is_same_call = count % 2 == 1 && std::mem::replace(&mut last_count, count) == count;
            let missed_heartbeat = is_same_call && !self.has_heartbeat.swap(false, Relaxed);
            missed_count = if missed_heartbeat { missed_count + 1 } else { 0 };
            self.missed_heartbeat_count.store(missed_count, Relaxed);
            if is_same_call {
                interrupt();
            }
        }
    }
}
