//! The cache of loaded audio clips.

use caffeine_assets::{AssetReader, FileError, Fingerprint};
use caffeine_ecs::AssetId;
use foldhash::{HashMap, HashSet};

use super::clip::AudioClip;
use crate::components::audio::AudioSource;

/// Keyed by asset and streaming mode. Each entry has the fingerprint of the file that it was read
/// from.
type ClipMap = HashMap<(AssetId, bool), (Option<Fingerprint>, Option<AudioClip>)>;

/// Caches loaded clips and failed loads.
#[derive(Default)]
pub(super) struct ClipCache {
    clips: ClipMap,
    /// The clips of the last preloaded scene. They outlast the clearing of `clips` when it starts.
    pub(super) preloaded: ClipMap,
    reported_errors: HashSet<String>,
    pub(super) errors: Vec<FileError>,
}

impl ClipCache {
    /// Returns the clip of `source`, loading it on first use and after its file changes.
    pub(super) fn get_or_load(
        &mut self,
        assets: &AssetReader,
        source: &AudioSource,
    ) -> Option<AudioClip> {
        let id = source.sound?;
        let fingerprint =
            assets.catalog().get_available_record(id).and_then(|record| record.fingerprint);
        let cached = [&self.clips, &self.preloaded].into_iter().find_map(|clips| {
            clips.get(&(id, source.stream)).filter(|entry| entry.0 == fingerprint)
        });
        if let Some((_, clip)) = cached {
            return clip.clone();
        }
        let clip = AudioClip::load(assets, id, source.stream)
            .map_err(|error| self.report_error(error))
            .ok();
        self.clips.insert((id, source.stream), (fingerprint, clip.clone()));
        clip
    }

    pub(crate) fn report_error(&mut self, error: FileError) {
        if self.reported_errors.insert(error.to_string()) {
            self.errors.push(error);
        }
    }

    pub(super) fn clear_clips(&mut self) {
        self.clips.clear();
    }
}
