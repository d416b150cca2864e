//! The game-side state of one playing sound.

use caffeine_ecs::AssetId;
use caffeine_math::Vec3;

use super::{AudioListener, backend::Output, clip::AudioClip, controls::Voice};
use crate::components::audio::AudioSource;

/// A playing sound. It advances in game time, whether or not it has a voice in the mixer.
pub(super) struct ActiveSound {
    pub(super) asset: AssetId,
    pub(super) settings: AudioSource,
    pub(super) position: Vec3,
    pub(super) voice: Option<Voice>,
    clip: AudioClip,
    elapsed_seconds: f64,
}

impl ActiveSound {
    pub(super) fn new(clip: AudioClip, settings: AudioSource, position: Vec3) -> Option<Self> {
        Some(Self {
            asset: settings.sound?,
            settings,
            position,
            voice: None,
            clip,
            elapsed_seconds: 0.0,
        })
    }

    /// Starts or updates the sound's voice. A decoded sound that is out of range releases its
    /// voice.
    pub(super) fn update_voice(
        &mut self,
        output: &mut Output,
        listener: AudioListener,
        master_volume: f32,
    ) {
        let AudioSource { spatial, range, .. } = self.settings;
        let spatial_gains =
            if spatial { listener.compute_gains(self.position, range) } else { [1.0; 2] };
        let gains = spatial_gains
            .map(|gain| gain * clamp_or_min(self.settings.volume, 0.0, 4.0) * master_volume);
        let configure_voice =
            |voice: &Voice, pitch| voice.set_parameters(gains, pitch, self.settings.looping);
        if spatial_gains == [0.0; 2] && !self.clip.is_streamed() {
            self.voice = None;
        } else if let Some(voice) = &self.voice {
            configure_voice(voice, self.pitch());
        } else {
            let voice = Voice::new();
            configure_voice(&voice, self.pitch());
            self.voice = output.play(&self.clip, self.elapsed_seconds, voice);
        }
    }

    /// Advances by `dt` seconds, and returns whether the sound is still playing.
    pub(super) fn advance(&mut self, dt: f32) -> bool {
        let duration = self.clip.facts.seconds;
        self.elapsed_seconds += f64::from(dt * self.pitch());
        if self.settings.looping && duration > 0.0 {
            self.elapsed_seconds %= duration;
        }
        let has_ended = self.elapsed_seconds >= duration;
        if let Some(voice) = &mut self.voice {
            voice.plays_to_end = has_ended;
        }
        !has_ended
    }

    /// Returns the playback time until the sound ends, which is infinite if it loops.
    pub(super) fn compute_remaining_seconds(&self) -> f64 {
        if self.settings.looping {
            return f64::INFINITY;
        }
        (self.clip.facts.seconds - self.elapsed_seconds) / f64::from(self.pitch())
    }

    fn pitch(&self) -> f32 {
        clamp_or_min(self.settings.pitch, 0.01, 16.0)
    }
}

/// Like `clamp`, but NaN gives `min`. Writes from Rust code bypass the fields' range checks.
pub(super) fn clamp_or_min(number: f32, min: f32, max: f32) -> f32 {
    if number >= min { number.min(max) } else { min }
}
