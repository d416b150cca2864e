//! Tests for the variants of WAV and OGG files that encoders write.

use caffeine_scene::audio::SoundFacts;

use super::*;

fn get_seconds(file: &[u8]) -> f64 {
    SoundFacts::from_bytes(file).unwrap().seconds
}

fn encode_chunks(chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let mut body = b"WAVE".to_vec();
    for (tag, content) in chunks {
        body.extend([&tag[..], &(content.len() as u32).to_le_bytes(), content].concat());
    }
    [&b"RIFF"[..], &(body.len() as u32).to_le_bytes(), &body].concat()
}

/// Encodes the format chunk of a mono file at 100 Hz.
fn encode_format(tag: u16, block_length: u16, bits_per_sample: u16) -> Vec<u8> {
    [tag, 1, 100, 0, 0, 0, block_length, bits_per_sample].map(u16::to_le_bytes).concat()
}

/// Returns `TONES` with another sample rate in its identification page, which has 58 bytes.
fn make_tones_with_rate(sample_rate: u32) -> Vec<u8> {
    let mut file = TONES.to_vec();
    file[40..44].copy_from_slice(&sample_rate.to_le_bytes());
    file[22..26].fill(0);
    let checksum = file[..58].iter().fold(0, |crc: u32, &byte| {
        (0..8).fold(crc ^ u32::from(byte) << 24, |crc, _| (crc << 1) ^ ((crc >> 31) * 0x04c1_1db7))
    });
    file[22..26].copy_from_slice(&checksum.to_le_bytes());
    file
}

#[test]
fn piped_wav_extends_to_end_of_file() {
    // The placeholders of SoX, arecord, FFmpeg and others.
    for (riff_length, data_length) in [
        (0x7fff_f024, 0x7fff_f000),
        (0x8000_0024, 0x8000_0000),
        (u32::MAX, u32::MAX),
        (0, 0),
        (36, 0),
    ] {
        let mut file = encode_wav(8000, 1, &[0.5; 8000]);
        file[4..8].copy_from_slice(&u32::to_le_bytes(riff_length));
        file[40..44].copy_from_slice(&u32::to_le_bytes(data_length));
        assert_eq!(get_seconds(&file), 1.0, "data length {data_length:#x}");
    }
}

#[test]
fn unusual_wav_headers_are_accepted() {
    let pcm = encode_format(1, 2, 16);
    let data = [0; 200];
    let rf64_lengths = [0, 200, 100].map(u64::to_le_bytes).concat();
    let mut rf64 = encode_chunks(&[(b"ds64", &rf64_lengths), (b"fmt ", &pcm), (b"data", &[])]);
    rf64[..4].copy_from_slice(b"RF64");
    rf64.extend([0; 300]);
    let files = [
        rf64,
        encode_chunks(&[(b"data", &data), (b"fmt ", &pcm)]),
        encode_chunks(&[(b"fmt ", &pcm), (b"LIST", b"INFOx"), (b"data", &data)]),
        encode_chunks(&[(b"fmt ", &[&pcm[..], &[0; 4]].concat()), (b"data", &data)]),
        encode_chunks(&[(b"fmt ", &encode_format(1, 2, 12)), (b"data", &data)]),
        encode_chunks(&[(b"fmt ", &encode_format(7, 1, 8)), (b"data", &data[..100])]),
    ];
    for (index, file) in files.iter().enumerate() {
        assert_eq!(get_seconds(file), 1.0, "file {index}");
    }
    assert_eq!(
        get_seconds(&encode_chunks(&[(b"fmt ", &pcm), (b"data", &[]), (b"id3 ", &data)])),
        0.0
    );
}

#[test]
fn adpcm_wav_plays_without_block_padding() {
    // Both blocks hold 121 or 122 samples of 0.25: the header's value, and then no differences.
    let ima_block = [&[0, 0x20, 0, 0][..], &[0; 60]].concat();
    let ms_block = [&[0, 16, 0, 0, 0x20, 0, 0x20][..], &[0; 60]].concat();
    for (tag, block, frames_per_block) in [(0x11, ima_block, 121), (2, ms_block, 122)] {
        let format = encode_format(tag, block.len() as u16, 4);
        let data = block.repeat(2);
        let partial = encode_chunks(&[(b"fmt ", &format), (b"data", &data[..data.len() - 10])]);
        assert_eq!(get_seconds(&partial), f64::from(2 * frames_per_block - 20) / 100.0);
        let file = encode_chunks(&[
            (b"fmt ", &format),
            (b"fact", &200u32.to_le_bytes()),
            (b"data", &data),
        ]);
        assert_eq!(get_seconds(&file), 2.0);

        let mut fixture = ScriptFixture::new();
        let sound = fixture.write("adpcm.wav", file).unwrap();
        fixture.world.spawn((AudioSource::new(sound),));
        assert_samples_near(
            &AudioSession::start(&mut fixture).record_stereo(9)[800],
            &[0.25; 2],
            1e-3,
        );
    }
}

#[test]
fn chained_ogg_plays_every_link_at_its_own_sample_rate() {
    assert_eq!(get_seconds(&TONES.repeat(4)), 2.0);
    let file = [TONES, &make_tones_with_rate(4000)].concat();
    assert_eq!(get_seconds(&file), 1.5);
    for stream in [false, true] {
        let mut fixture = ScriptFixture::new();
        let sound = fixture.write("chain.ogg", &file).unwrap();
        fixture.world.spawn((AudioSource { stream, ..AudioSource::new(sound) },));
        let mut session = AudioSession::start(&mut fixture);
        let samples = session.record_left_channel(85);
        // The tone of 400 Hz is an octave lower in the second link.
        let cycle_count =
            samples[4500..7500].windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
        assert!(cycle_count.abs_diff(100) <= 1, "{cycle_count} cycles");
        assert!(session.game.level_mut().resources.get_or_default::<Audio>().is_any_playing());
    }
}
