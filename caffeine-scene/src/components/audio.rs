//! The `AudioSource` component.

use caffeine_ecs::{AssetId, Component};

/// Plays a sound.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct AudioSource {
    /// A WAV or OGG file.
    #[field(asset = "Audio")]
    pub sound: Option<AssetId>,
    /// Linear gain: 0 is silent, and 1 is the recorded level.
    #[field(min = 0, max = 4)]
    pub volume: f32,
    /// Playback speed: 2 is an octave higher, and half as long.
    #[field(min = 0.01, max = 16)]
    pub pitch: f32,
    /// Starts again when it ends.
    pub looping: bool,
    /// Plays as soon as the entity is in a running game.
    pub play_on_start: bool,
    /// Decodes while it plays, which saves memory and loading time. Use it for music.
    pub stream: bool,
    /// Attenuates the sound with its distance from the camera, and pans it left or right.
    pub spatial: bool,
    /// The distance at which a spatial sound has faded to silence.
    #[field(min = 1, step = 5)]
    pub range: f32,
}

impl AudioSource {
    /// Creates a source that plays `sound` once, on start.
    pub fn new(sound: AssetId) -> Self {
        Self { sound: Some(sound), ..Self::default() }
    }
}

impl Default for AudioSource {
    fn default() -> Self {
        Self {
            sound: None,
            volume: 1.0,
            pitch: 1.0,
            looping: false,
            play_on_start: true,
            stream: false,
            spatial: false,
            range: 1000.0,
        }
    }
}
