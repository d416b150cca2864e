//! The parameters, progress and outcome of a run, which persist across scene loads.

use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct RunState {
    pub(super) seed: u64,
    pub(super) has_sound: bool,
    pub(super) save_directory: Option<PathBuf>,
    pub(super) former_save_directory: Option<PathBuf>,
    /// The number of completed ticks.
    pub(super) tick_count: u64,
    /// The game time in seconds at the end of the current tick.
    pub(super) time: f64,
    pub(super) has_failed: bool,
    pub(super) has_quit: bool,
}

impl RunState {
    pub(crate) fn save_directory(&self) -> Option<&Path> {
        self.save_directory.as_deref()
    }

    pub(crate) fn former_save_directory(&self) -> Option<&Path> {
        self.former_save_directory.as_deref()
    }
}
