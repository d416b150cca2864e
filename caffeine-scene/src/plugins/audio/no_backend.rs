//! A stub of the audio backend, for builds without the `audio` feature.

use super::{clip::AudioClip, controls::Voice};

pub(super) enum Output {}

impl Output {
    pub(super) fn open_device() -> Result<Self, String> {
        Err("this build does not have the `audio` feature".into())
    }

    pub(super) fn play(&mut self, _: &AudioClip, _: f64, _: Voice) -> Option<Voice> {
        match *self {}
    }

    pub(super) fn is_lost(&self) -> bool {
        match *self {}
    }

    pub(super) fn set_paused(&self, _: bool) {
        match *self {}
    }
}
