//! Audio preview in the asset browser.

use caffeine_assets::AssetId;
use caffeine_scene::audio;

use crate::{context::EditorContext, gui::Gui};

/// Plays one sound of the project at a time.
#[derive(Default)]
pub(super) struct SoundPreview {
    /// The audio device stays open only during playback.
    playing: Option<(AssetId, audio::Preview)>,
}

impl SoundPreview {
    pub(super) fn is_playing(&self, sound: Option<AssetId>) -> bool {
        self.playing.as_ref().is_some_and(|(id, _)| Some(*id) == sound)
    }

    /// Plays `sound`, or stops it if it is already playing.
    pub(super) fn toggle(&mut self, sound: AssetId, context: &mut EditorContext) {
        let was_playing = self.is_playing(Some(sound));
        self.playing = None;
        if !was_playing {
            let mut preview = audio::Preview::new();
            let started = preview.play(&context.assets.reader(), sound);
            if context.log.ok_or_log(started).is_some() && !preview.is_playing() {
                context.log.warn("Cannot preview the sound: no audio output device");
            }
            self.playing = Some((sound, preview));
        }
    }

    pub(super) fn update(&mut self, gui: &Gui) {
        self.playing.take_if(|(_, preview)| !preview.is_playing());
        if self.playing.is_some() {
            gui.request_continuous_redraw();
        }
    }
}
