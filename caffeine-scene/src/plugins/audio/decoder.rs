//! Decodes WAV and OGG files to stereo samples, one packet at a time.
//!
//! kira's loaders report no channel count, and its streams loop forever on a truncated file.

use std::sync::Arc;

use caffeine_assets::FormatError;
use symphonia::core::{codecs::audio::AudioDecoder, errors::Error};

use super::segment::{Segment, catch_decoder_panic, to_format_error};

/// The maximum factor by which a later segment of a chained file is upsampled. It bounds the length
/// of a resampled packet.
const MAX_UPSAMPLING_FACTOR: u32 = 96;

/// A left and a right sample.
pub(super) type StereoFrame = [f32; 2];

pub(super) struct SoundDecoder {
    /// The sample rate of the first segment. Later segments are resampled to it.
    pub(super) sample_rate: u32,
    /// The maximum channel count of the segments so far.
    pub(super) channels: usize,
    pub(super) frames_read: u64,
    /// The duration at the start that is still to be discarded.
    pub(super) seconds_to_skip: f64,
    file: Arc<[u8]>,
    segment: Segment,
    codec: Box<dyn AudioDecoder>,
    interleaved: Vec<f32>,
    resampler: LinearResampler,
}

#[derive(Default)]
struct LinearResampler {
    previous_frame: StereoFrame,
    /// The position of the next output frame, in input frames after `previous_frame`.
    position: f64,
}

impl SoundDecoder {
    pub(super) fn open(file: &Arc<[u8]>) -> Result<Self, FormatError> {
        let segment = Segment::open(file, 0)?;
        Ok(Self {
            sample_rate: segment.sample_rate,
            channels: segment.parameters.channels.as_ref().map_or(0, |channels| channels.count()),
            frames_read: 0,
            seconds_to_skip: 0.0,
            file: Arc::clone(file),
            codec: create_codec(&segment)?,
            segment,
            interleaved: Vec::new(),
            resampler: LinearResampler::default(),
        })
    }

    /// Returns the sum of the frame counts in the headers of the current and later segments, or
    /// `None` if one has no count.
    pub(super) fn count_declared_frames(&self) -> Option<u64> {
        let mut frame_count = self.segment.declared_frame_count?;
        let mut next_offset = self.segment.next_offset;
        while let Some(offset) = next_offset {
            let segment = Segment::open(&self.file, offset).ok()?;
            let scaled_count =
                segment.declared_frame_count?.checked_mul(self.sample_rate.into())?;
            frame_count = frame_count.checked_add(scaled_count / u64::from(segment.sample_rate))?;
            next_offset = segment.next_offset;
        }
        Some(frame_count)
    }

    /// Replaces `frames` with the next packet's frames. Returns `false` at the end of the file.
    pub(super) fn read_packet(
        &mut self,
        frames: &mut Vec<StereoFrame>,
    ) -> Result<bool, FormatError> {
        frames.clear();
        while frames.is_empty() {
            let has_packet = match catch_decoder_panic(|| self.decode_packet(frames)) {
                Err(Error::IoError(_)) if self.segment.is_open_ended => false,
                // Corrupt data hid the start of the next link from `Segment::open`.
                Err(Error::ResetRequired) => false,
                result => result.map_err(to_format_error)?,
            };
            if !has_packet {
                let Some(offset) = self.segment.next_offset else { return Ok(false) };
                self.open_segment(offset)?;
            }
        }
        self.frames_read += frames.len() as u64;
        Ok(true)
    }

    fn open_segment(&mut self, offset: usize) -> Result<(), FormatError> {
        let segment = Segment::open(&self.file, offset)?;
        if segment.sample_rate * MAX_UPSAMPLING_FACTOR < self.sample_rate {
            return Err(FormatError::new(format_args!(
                "invalid sound: cannot resample a chained stream of {} Hz to {} Hz",
                segment.sample_rate, self.sample_rate
            )));
        }
        self.codec = create_codec(&segment)?;
        self.segment = segment;
        Ok(())
    }

    /// Appends the frames of the segment's next packet. Returns `false` at the end of the segment.
    fn decode_packet(&mut self, frames: &mut Vec<StereoFrame>) -> Result<bool, Error> {
        let Some(packet) = self.segment.container.next_packet()? else { return Ok(false) };
        if packet.track_id != self.segment.track_id {
            return Ok(true);
        }
        let segment_rate = f64::from(self.segment.sample_rate);
        let mut max_frame_count = usize::MAX;
        if let Some(remaining) = &mut self.segment.max_frame_count {
            max_frame_count = *remaining as usize;
            *remaining = remaining.saturating_sub(packet.dur.get());
        }
        let packet_seconds = packet.dur.get() as f64 / segment_rate;
        if self.seconds_to_skip > packet_seconds {
            self.seconds_to_skip -= packet_seconds;
            return Ok(true);
        }
        let skipped_count = (std::mem::take(&mut self.seconds_to_skip) * segment_rate) as usize;
        let samples = self.codec.decode(&packet)?;
        let channel_count = samples.num_planes().max(1);
        self.channels = self.channels.max(channel_count);
        samples.copy_to_vec_interleaved(&mut self.interleaved);
        let decoded = self.interleaved.chunks_exact(channel_count);
        let decoded = decoded.take(max_frame_count).skip(skipped_count).map(to_stereo);
        if self.segment.sample_rate == self.sample_rate {
            frames.extend(decoded);
        } else {
            self.resampler.resample(decoded, segment_rate / f64::from(self.sample_rate), frames);
        }
        Ok(true)
    }
}

impl LinearResampler {
    /// Appends one frame to `output` for each `step` frames of `input`.
    fn resample(
        &mut self,
        input: impl Iterator<Item = StereoFrame>,
        step: f64,
        output: &mut Vec<StereoFrame>,
    ) {
        for frame in input {
            let previous = std::mem::replace(&mut self.previous_frame, frame);
            while self.position < 1.0 {
                let weight = self.position as f32;
                output.push([0, 1].map(|i| previous[i] + (frame[i] - previous[i]) * weight));
                self.position += step;
            }
            self.position -= 1.0;
        }
    }
}

fn create_codec(segment: &Segment) -> Result<Box<dyn AudioDecoder>, FormatError> {
    let codecs = symphonia::default::get_codecs();
    catch_decoder_panic(|| codecs.make_audio_decoder(&segment.parameters, &Default::default()))
        .map_err(to_format_error)
}

/// Downmixes one frame, adding extra channels to both sides. NaN becomes 0, since it would silence
/// the mix.
fn to_stereo(samples: &[f32]) -> StereoFrame {
    let stereo = match samples {
        [left, right, others @ ..] => {
            let shared = others.iter().sum::<f32>() / 2.0;
            [left + shared, right + shared]
        }
        mono => [mono.iter().sum(); 2],
    };
    stereo.map(|sample| if sample.is_nan() { 0.0 } else { sample.clamp(-4.0, 4.0) })
}
