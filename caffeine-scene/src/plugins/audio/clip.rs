//! Loads sound files as decoded or streamed clips, and reads their metadata.

use std::sync::Arc;

use caffeine_assets::{AssetReader, AssetType, FileError, FormatError};
use caffeine_ecs::AssetId;

use super::decoder::{SoundDecoder, StereoFrame};

/// A sound with more frames than this is always streamed. It is about 90 seconds, or 32 MiB
/// decoded.
const MAX_DECODED_FRAMES: u64 = 4 << 20;

/// The metadata of a sound file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SoundFacts {
    /// The duration, in seconds.
    pub seconds: f64,
    /// 1 for mono, and 2 for stereo.
    pub channels: usize,
    /// Samples per second, in each channel.
    pub sample_rate: u32,
}

impl SoundFacts {
    /// Decodes an entire WAV or OGG `file`, so that corruption anywhere in it returns an error.
    pub fn from_bytes(file: impl Into<Arc<[u8]>>) -> Result<Self, FormatError> {
        let mut decoder = SoundDecoder::open(&file.into())?;
        let mut packet = Vec::new();
        while decoder.read_packet(&mut packet)? {}
        Ok(Self::from_decoder(&decoder, decoder.frames_read))
    }

    fn from_decoder(decoder: &SoundDecoder, frame_count: u64) -> Self {
        let SoundDecoder { channels, sample_rate, .. } = *decoder;
        Self { seconds: frame_count as f64 / f64::from(sample_rate), channels, sample_rate }
    }
}

/// A sound that is ready to play. Clones share its data.
#[derive(Clone)]
pub(super) struct AudioClip {
    pub(super) facts: SoundFacts,
    pub(super) data: AudioClipData,
}

#[derive(Clone)]
#[cfg_attr(not(feature = "audio"), expect(dead_code, reason = "only the backend reads it"))]
pub(super) enum AudioClipData {
    Decoded(Arc<[StereoFrame]>),
    /// The encoded file, which is decoded during playback.
    Streamed(Arc<[u8]>),
}

impl AudioClip {
    pub(super) fn load(assets: &AssetReader, id: AssetId, stream: bool) -> Result<Self, FileError> {
        let file = assets.read_asset(id, AssetType::Audio)?.into();
        Self::decode(file, stream).map_err(|error| error.in_file(&assets.get_asset_path(id)))
    }

    pub(super) fn is_streamed(&self) -> bool {
        matches!(self.data, AudioClipData::Streamed(_))
    }

    fn decode(file: Arc<[u8]>, stream: bool) -> Result<Self, FormatError> {
        let mut decoder = SoundDecoder::open(&file)?;
        let mut packet = Vec::new();
        let mut frames = Vec::new();
        let declared_frame_count = decoder.count_declared_frames();
        while decoder.read_packet(&mut packet)? {
            if stream
                || declared_frame_count.unwrap_or(0).max(decoder.frames_read) > MAX_DECODED_FRAMES
            {
                let facts = match declared_frame_count {
                    Some(frames) => SoundFacts::from_decoder(&decoder, frames),
                    None => SoundFacts::from_bytes(Arc::clone(&file))?,
                };
                return Ok(Self { facts, data: AudioClipData::Streamed(file) });
            }
            frames.extend_from_slice(&packet);
        }
        let facts = SoundFacts::from_decoder(&decoder, decoder.frames_read);
        Ok(Self { facts, data: AudioClipData::Decoded(frames.into()) })
    }
}
