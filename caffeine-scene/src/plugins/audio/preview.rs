//! Sound playback outside a game, for the editor's asset previews.

use caffeine_assets::{AssetReader, FileError};
use caffeine_ecs::AssetId;

use super::{backend::Output, clip::AudioClip, controls::Voice};

/// Plays one sound at a time outside a game, as an asset browser does.
///
/// It opens the audio device on the first `play`. Without a device, `is_playing` is always `false`.
#[derive(Default)]
pub struct Preview {
    output: Option<Output>,
    voice: Option<Voice>,
}

impl Preview {
    /// Creates a preview without opening the device.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates a preview that plays into a recorder instead of a device.
    #[cfg(feature = "audio")]
    pub fn with_recorder(sample_rate: u32) -> (Self, super::Recorder) {
        let (output, recorder) = Output::with_recorder(sample_rate, std::time::Duration::MAX);
        (Self { output: Some(output), voice: None }, recorder)
    }

    /// Plays `sound` once, replacing the current sound.
    pub fn play(&mut self, assets: &AssetReader, sound: AssetId) -> Result<(), FileError> {
        self.stop();
        let clip = AudioClip::load(assets, sound, true)?;
        let voice = Voice::new();
        voice.set_parameters([1.0; 2], 1.0, false);
        let output = self.output.take().filter(|output| !output.is_lost());
        self.output = output.or_else(|| Output::open_device().ok());
        self.voice = self.output.as_mut().and_then(|output| output.play(&clip, 0.0, voice));
        Ok(())
    }

    /// Stops the sound.
    pub fn stop(&mut self) {
        self.voice = None;
    }

    /// Returns whether the sound is still playing.
    pub fn is_playing(&self) -> bool {
        self.output.as_ref().is_some_and(|output| !output.is_lost())
            && self.voice.as_ref().is_some_and(|voice| !voice.controls.has_ended.get())
    }
}

impl std::fmt::Debug for Preview {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Preview").field("is_playing", &self.is_playing()).finish_non_exhaustive()
    }
}
