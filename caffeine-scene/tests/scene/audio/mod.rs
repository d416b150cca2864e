//! Audio tests, and their helpers for building WAV files and recording mixer output.

#![cfg(feature = "audio")]

mod files;
mod formats;
mod lua;
mod mixing;

use caffeine_ecs::{AssetId, EntityId};
use caffeine_scene::{
    Simulation,
    audio::{Audio, AudioSource, Recorder},
};

use crate::script_fixture::ScriptFixture;

const SAMPLE_RATE: u32 = 6000;
const FRAMES_PER_TICK: usize = SAMPLE_RATE as usize / 60;

/// Half a second at 8 kHz: 400 Hz at 0.5 on the left, and 200 Hz at 0.25 on the right.
const TONES: &[u8] = include_bytes!("tones.ogg");

/// Encodes `samples` as a 32-bit float WAV file.
fn encode_wav(rate: u32, channels: u16, samples: &[f32]) -> Vec<u8> {
    let length = samples.len() as u32 * 4;
    let block = channels * 4;
    let mut file =
        [&b"RIFF"[..], &(length + 36).to_le_bytes(), b"WAVEfmt \x10\0\0\0\x03\0"].concat();
    file.extend(channels.to_le_bytes());
    file.extend([rate, rate.wrapping_mul(block.into())].into_iter().flat_map(u32::to_le_bytes));
    file.extend([block, 32].into_iter().flat_map(u16::to_le_bytes));
    file.extend([*b"data", length.to_le_bytes()].as_flattened());
    file.extend(samples.iter().flat_map(|sample| sample.to_le_bytes()));
    file
}

/// Returns samples that rise linearly from just above 0 to 0.5, so each value identifies its frame.
fn make_ramp(frame_count: usize) -> Vec<f32> {
    (1..=frame_count).map(|index| index as f32 / frame_count as f32 / 2.0).collect()
}

fn add_sound(fixture: &mut ScriptFixture, path: &str, samples: &[f32]) -> AssetId {
    fixture.write(path, encode_wav(SAMPLE_RATE, 1, samples)).unwrap()
}

/// Returns a looping source whose samples are all 0.5.
fn make_constant_source(fixture: &mut ScriptFixture) -> AudioSource {
    AudioSource { looping: true, ..AudioSource::new(add_sound(fixture, "hum.wav", &[0.5; 250])) }
}

/// A simulation and a recorder of its mixer output.
struct AudioSession {
    game: Simulation,
    recorder: Recorder,
}

impl AudioSession {
    fn start(fixture: &mut ScriptFixture) -> Self {
        let mut game = fixture.start();
        let recorder = game.level_mut().resources.get_or_default::<Audio>().record(SAMPLE_RATE);
        Self { game, recorder }
    }

    fn record_stereo(&mut self, tick_count: usize) -> Vec<[f32; 2]> {
        let tick = |_| {
            self.game.tick(&[]);
            self.recorder.mix(FRAMES_PER_TICK)
        };
        (0..tick_count).flat_map(tick).collect()
    }

    fn record_left_channel(&mut self, tick_count: usize) -> Vec<f32> {
        self.record_stereo(tick_count).iter().map(|frame| frame[0]).collect()
    }

    /// Runs one tick and returns its last stereo frame, by which time any change has faded in.
    fn record_last_frame(&mut self) -> [f32; 2] {
        self.record_stereo(1)[FRAMES_PER_TICK - 1]
    }

    fn edit_component<T: Send + Sync + 'static>(
        &mut self,
        id: EntityId,
        change: impl FnOnce(&mut T),
    ) {
        change(self.game.level_mut().world.get_mut(id).unwrap());
    }

    fn evaluate(&mut self, code: &str) {
        self.game.scripts().evaluate(code, None);
    }
}

#[track_caller]
fn assert_samples_near(actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (actual - expected).abs() <= tolerance,
            "sample {index} is {actual}, not {expected}"
        );
    }
}
