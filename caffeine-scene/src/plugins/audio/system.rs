//! The system that updates audio each tick.

use caffeine_assets::AssetType;

use super::{Audio, AudioListener, Playback};
use crate::runtime::{Level, System};

/// Updates a running game's sounds with the camera as the listener, and dispatches their end
/// events.
#[derive(Default)]
pub(crate) struct AudioSystem {
    has_started: bool,
    has_tried_device: bool,
}

impl System for AudioSystem {
    fn tick(&mut self, level: &mut Level) {
        let dt = level.dt();
        let may_open = level.has_sound() && !self.has_tried_device;
        let audio = level.resources.get_or_default::<Audio>();
        // Opening a device is slow, so do it on the first tick rather than at the first sound.
        let has_sounds =
            || level.assets.catalog().entries().any(|entry| entry.kind == AssetType::Audio);
        if may_open && (audio.is_any_playing() || !self.has_started && has_sounds()) {
            self.has_tried_device = true;
            if let Err(cause) = audio.open_device() {
                level.log.warn(format_args!("audio is disabled: {cause}"));
            }
        }
        self.has_started = true;
        let ended = audio.update(
            &mut level.world,
            &level.assets,
            AudioListener::from_camera(&level.camera),
            dt,
        );
        for error in audio.take_errors() {
            level.log.error(error);
        }
        for event in ended {
            level.events.send(event);
            if let Playback::Source(id) = event.0 {
                level.call_scripts(id, "on_sound_end", Vec::new());
            }
        }
    }

    fn set_paused(&mut self, level: &mut Level, is_paused: bool) {
        level.resources.get_or_default::<Audio>().set_paused(is_paused);
    }
}
