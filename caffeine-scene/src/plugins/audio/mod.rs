//! Audio playback.
//!
//! A running game has an [`Audio`] resource. Without a device, or without the `audio` feature, it
//! is silent but otherwise behaves the same.

mod active_sound;
#[cfg_attr(not(feature = "audio"), path = "no_backend.rs")]
mod backend;
mod clip;
mod clip_cache;
mod controls;
mod decoder;
mod device;
mod listener;
mod lua;
mod preload;
mod preview;
mod segment;
mod sounds;
mod system;
mod wav;

#[cfg(feature = "audio")]
pub use self::backend::Recorder;
pub use self::{
    clip::SoundFacts,
    listener::AudioListener,
    preview::Preview,
    sounds::{Audio, Playback, SoundEnded},
};
pub use crate::components::audio::AudioSource;
use crate::runtime::{Game, Phase, Plugin, PreloadHooks};

/// The maximum number of sounds that the mixer plays at once. As many more are reserved for looping
/// sounds.
pub const MAX_VOICES: usize = 256;

/// A device that requests no samples for this long is lost. It is also the interval between attempts
/// to open one.
const DEVICE_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(2);

/// Plays audio sources, and lets scripts play sounds.
pub(super) struct AudioPlugin;

impl Plugin for AudioPlugin {
    fn build(&self, game: &mut Game) {
        game.register::<AudioSource>()
            .add_named_system("Audio", Phase::Last, system::AudioSystem::default)
            .add_lua_bindings(lua::bind_lua_api);
        game.update_extension(|hooks: &mut PreloadHooks| hooks.0.push(preload::preload_clips));
    }
}
