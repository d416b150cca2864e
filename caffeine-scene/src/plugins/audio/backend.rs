//! The audio device and mixer, implemented with kira. No kira type is used outside this module.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use caffeine_assets::FormatError;
use kira::{
    AudioManager, AudioManagerSettings, DefaultBackend, Frame,
    backend::{Backend, Renderer},
    effect::Effect,
    info::Info,
    interpolate_frame,
    sound::{Sound, SoundData},
    track::MainTrackBuilder,
};

use super::{
    DEVICE_TIMEOUT, MAX_VOICES,
    clip::{AudioClip, AudioClipData},
    controls::{RelaxedBool, Voice, VoiceControls},
    decoder::{SoundDecoder, StereoFrame},
};

/// The minimum time in which a gain changes by 1, in seconds. A faster change causes a click.
const GAIN_RAMP_SECONDS: f32 = 0.005;

/// An output device or recorder. Dropping it stops all of its sounds.
pub(super) struct Output {
    manager: OutputManager,
    master: Arc<MasterControls>,
    heartbeat: Heartbeat,
    /// The time without mixing after which the output is lost.
    timeout: Duration,
}

/// Records when the mixer last ran. kira reports no loss that it cannot repair at once, and then
/// never opens a device again.
#[derive(Clone)]
struct Heartbeat {
    start_time: Instant,
    /// The milliseconds from `start_time` to the last mix.
    last_mix_milliseconds: Arc<AtomicU64>,
}

impl Heartbeat {
    fn new() -> Self {
        Self { start_time: Instant::now(), last_mix_milliseconds: Arc::default() }
    }

    fn record_mix(&self) {
        self.last_mix_milliseconds.store(self.start_time.elapsed().as_millis() as u64, Relaxed);
    }
}

impl Effect for Heartbeat {
    fn on_start_processing(&mut self) {
        self.record_mix();
    }

    fn process(&mut self, _: &mut [Frame], _: f64, _: &Info) {}
}

enum OutputManager {
    Device(Box<AudioManager<DefaultBackend>>),
    Recorded(Box<AudioManager<OfflineBackend>>),
}

#[derive(Default)]
struct MasterControls {
    is_paused: RelaxedBool,
    /// Silences all voices at once, since kira takes up to half a second to release a device.
    is_closed: RelaxedBool,
}

/// An offline output that mixes on demand. See [`Audio::record`](super::Audio::record).
pub struct Recorder(Renderer);

impl Recorder {
    /// Mixes and returns the next `frames` pairs of left and right samples.
    pub fn mix(&mut self, frames: usize) -> Vec<[f32; 2]> {
        let mut samples = vec![[0.0; 2]; frames];
        self.0.on_start_processing();
        self.0.process(samples.as_flattened_mut(), 2);
        samples
    }
}

/// A kira backend that exposes its renderer instead of opening a device.
struct OfflineBackend(Option<Renderer>);

impl Backend for OfflineBackend {
    type Settings = u32;
    type Error = Infallible;

    fn setup(sample_rate: u32, _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), sample_rate.max(1)))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

fn create_manager_settings<B: Backend<Settings: Default>>(
    heartbeat: &Heartbeat,
) -> AudioManagerSettings<B> {
    let main_track_builder = MainTrackBuilder::new()
        .sound_capacity(2 * MAX_VOICES)
        .with_built_effect(Box::new(heartbeat.clone()));
    AudioManagerSettings { main_track_builder, ..Default::default() }
}

impl Output {
    pub(super) fn open_device() -> Result<Self, String> {
        // ALSA prints each step of a failure to the terminal. This suppresses that on this thread.
        #[cfg(target_os = "linux")]
        alsa::Output::local_error_handler().ok();
        let heartbeat = Heartbeat::new();
        let manager = AudioManager::new(create_manager_settings(&heartbeat))
            .map_err(|error| format!("cannot open the default audio device: {error}"))?;
        Ok(Self::new(OutputManager::Device(Box::new(manager)), heartbeat, DEVICE_TIMEOUT))
    }

    pub(super) fn with_recorder(sample_rate: u32, timeout: Duration) -> (Self, Recorder) {
        let heartbeat = Heartbeat::new();
        let settings = AudioManagerSettings {
            backend_settings: sample_rate,
            ..create_manager_settings(&heartbeat)
        };
        let Ok(mut manager) = AudioManager::<OfflineBackend>::new(settings);
        let renderer = manager
            .backend_mut()
            .0
            .take()
            .expect("AudioManager::new starts the backend, which stores the renderer");
        (
            Self::new(OutputManager::Recorded(Box::new(manager)), heartbeat, timeout),
            Recorder(renderer),
        )
    }

    fn new(manager: OutputManager, heartbeat: Heartbeat, timeout: Duration) -> Self {
        // The time that opening took does not count towards `timeout`.
        heartbeat.record_mix();
        Self { manager, master: Arc::default(), heartbeat, timeout }
    }

    /// Returns whether the device has stopped requesting samples.
    pub(super) fn is_lost(&self) -> bool {
        let last_mix = Duration::from_millis(self.heartbeat.last_mix_milliseconds.load(Relaxed));
        self.heartbeat.start_time.elapsed().saturating_sub(last_mix) > self.timeout
    }

    /// Starts `clip` at `start_seconds`. Returns `None` if the mixer is full or the stream cannot be
    /// opened.
    pub(super) fn play(
        &mut self,
        clip: &AudioClip,
        start_seconds: f64,
        voice: Voice,
    ) -> Option<Voice> {
        let track = match &mut self.manager {
            OutputManager::Device(manager) => manager.main_track(),
            OutputManager::Recorded(manager) => manager.main_track(),
        };
        let capacity = if voice.controls.is_looping.get() { 2 * MAX_VOICES } else { MAX_VOICES };
        if track.num_sounds() >= capacity {
            return None;
        }
        let sample_rate = f64::from(clip.facts.sample_rate);
        let mut source = FrameReader {
            data: clip.data.clone(),
            decoder: None,
            packet: Vec::new(),
            next_index: 0,
        };
        match &clip.data {
            AudioClipData::Decoded(_) => source.next_index = (start_seconds * sample_rate) as usize,
            AudioClipData::Streamed(file) => {
                let decoder = source.decoder.insert(SoundDecoder::open(file).ok()?);
                if start_seconds > 0.0 {
                    // Skipping reads the file up to there, which is too slow for the mixing thread.
                    decoder.seconds_to_skip = start_seconds;
                    if let Err(error) = decoder.read_packet(&mut source.packet) {
                        voice.controls.error.set(error).ok();
                    }
                }
            }
        }
        let player = ClipPlayer {
            source,
            controls: Arc::clone(&voice.controls),
            master: Arc::clone(&self.master),
            sample_rate,
            window: [Frame::ZERO; 4],
            // Shifts the first frame to `window[1]` before the first sample is output.
            fraction: 3.0,
            gains: None,
            frames_past_end: 0,
        };
        track.play(player).ok().map(|()| voice)
    }

    pub(super) fn set_paused(&self, is_paused: bool) {
        self.master.is_paused.set(is_paused);
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.master.is_closed.set(true);
    }
}

/// Reads a clip's frames one at a time.
struct FrameReader {
    data: AudioClipData,
    decoder: Option<SoundDecoder>,
    packet: Vec<StereoFrame>,
    /// The index of the next frame in the decoded clip, or in `packet`.
    next_index: usize,
}

impl FrameReader {
    fn read_frame(&mut self) -> Result<Option<StereoFrame>, FormatError> {
        if let Some(decoder) =
            self.decoder.as_mut().filter(|_| self.next_index >= self.packet.len())
        {
            decoder.read_packet(&mut self.packet)?;
            self.next_index = 0;
        }
        let frames =
            if let AudioClipData::Decoded(frames) = &self.data { frames } else { &self.packet[..] };
        self.next_index += 1;
        Ok(frames.get(self.next_index - 1).copied())
    }

    /// Rewinds and reads the first frame. A stream is reopened, since Vorbis seeks are not
    /// sample-accurate.
    fn rewind_and_read_frame(&mut self) -> Result<Option<StereoFrame>, FormatError> {
        if let AudioClipData::Streamed(file) = &self.data {
            self.decoder = Some(SoundDecoder::open(file)?);
        }
        self.next_index = 0;
        self.read_frame()
    }
}

/// Plays one clip on the mixing thread. A streamed file is in memory, so decoding never blocks on
/// IO.
struct ClipPlayer {
    source: FrameReader,
    controls: Arc<VoiceControls>,
    master: Arc<MasterControls>,
    sample_rate: f64,
    /// The interpolation window. The playback position is `fraction` of a frame past `window[1]`.
    window: [Frame; 4],
    fraction: f64,
    gains: Option<[f32; 2]>,
    frames_past_end: usize,
}

impl ClipPlayer {
    fn shift_window(&mut self) {
        let frame = match self.frames_past_end {
            0 => self.source.read_frame().and_then(|frame| match frame {
                None if self.controls.is_looping.get() => self.source.rewind_and_read_frame(),
                frame => Ok(frame),
            }),
            _ => Ok(None),
        };
        let frame = frame.unwrap_or_else(|error| {
            self.controls.error.set(error).ok();
            None
        });
        self.frames_past_end += usize::from(frame.is_none());
        let [left, right] = frame.unwrap_or_default();
        self.window.rotate_left(1);
        self.window[3] = Frame::new(left, right);
    }
}

impl Sound for ClipPlayer {
    fn process(&mut self, out: &mut [Frame], dt: f64, _: &Info) {
        out.fill(Frame::ZERO);
        let is_stopping = self.controls.is_stopped.get() || self.master.is_closed.get();
        let is_fading_out = is_stopping || self.master.is_paused.get();
        let targets =
            self.controls.gains.each_ref().map(|gain| if is_fading_out { 0.0 } else { gain.get() });
        let mut gains = self.gains.unwrap_or(targets);
        let max_gain_change = dt as f32 / GAIN_RAMP_SECONDS;
        let step = f64::from(self.controls.pitch.get()) * self.sample_rate * dt;
        for frame in out {
            if is_fading_out && gains == [0.0; 2] {
                break;
            }
            while self.fraction >= 1.0 {
                self.fraction -= 1.0;
                self.shift_window();
            }
            gains = [0, 1].map(|channel| {
                targets[channel]
                    .clamp(gains[channel] - max_gain_change, gains[channel] + max_gain_change)
            });
            let [before, current, next, after] = self.window;
            let sample = interpolate_frame(before, current, next, after, self.fraction as f32);
            *frame = Frame::new(sample.left * gains[0], sample.right * gains[1]);
            self.fraction += step;
        }
        self.gains = Some(gains);
        if is_stopping && gains == [0.0; 2] || self.frames_past_end >= self.window.len() {
            self.controls.has_ended.set(true);
        }
    }

    fn finished(&self) -> bool {
        self.controls.has_ended.get()
    }
}

impl SoundData for ClipPlayer {
    type Error = Infallible;
    type Handle = ();

    fn into_sound(self) -> Result<(Box<dyn Sound>, ()), Infallible> {
        Ok((Box::new(self), ()))
    }
}
