//! Lock-free state shared between the game thread and the mixing thread.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

use caffeine_assets::FormatError;

/// A `bool` with relaxed atomic loads and stores.
#[derive(Default)]
pub(super) struct RelaxedBool(AtomicBool);

/// An `f32` with relaxed atomic loads and stores.
#[derive(Default)]
pub(super) struct RelaxedF32(AtomicU32);

/// The shared state of one voice.
#[derive(Default)]
pub(super) struct VoiceControls {
    /// The left and right channel gains.
    pub(super) gains: [RelaxedF32; 2],
    pub(super) pitch: RelaxedF32,
    pub(super) is_looping: RelaxedBool,
    pub(super) is_stopped: RelaxedBool,
    pub(super) has_ended: RelaxedBool,
    /// The decoding error that ended a stream early.
    pub(super) error: OnceLock<FormatError>,
}

/// A handle to a sound in the mixer. Dropping it fades the sound out within milliseconds.
pub(super) struct Voice {
    pub(super) controls: Arc<VoiceControls>,
    /// Whether the sound plays to its end after the drop instead, since the device lags the game.
    pub(super) plays_to_end: bool,
}

impl RelaxedBool {
    pub(super) fn get(&self) -> bool {
        self.0.load(Relaxed)
    }

    pub(super) fn set(&self, value: bool) {
        self.0.store(value, Relaxed);
    }
}

impl RelaxedF32 {
    #[cfg(feature = "audio")]
    pub(super) fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    pub(super) fn set(&self, value: f32) {
        self.0.store(value.to_bits(), Relaxed);
    }
}

impl Voice {
    pub(super) fn new() -> Self {
        Self { controls: Arc::default(), plays_to_end: false }
    }

    pub(super) fn set_parameters(&self, [left, right]: [f32; 2], pitch: f32, is_looping: bool) {
        self.controls.gains[0].set(left);
        self.controls.gains[1].set(right);
        self.controls.pitch.set(pitch);
        self.controls.is_looping.set(is_looping);
    }
}

impl Drop for Voice {
    fn drop(&mut self) {
        self.controls.is_stopped.set(!self.plays_to_end);
    }
}
