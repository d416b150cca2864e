//! Tests for sound file metadata and for invalid sound files.

use caffeine_scene::audio::SoundFacts;

use super::*;

fn make_truncated_wav() -> Vec<u8> {
    encode_wav(SAMPLE_RATE, 1, &[0.5; 9000])[..24_000].to_vec()
}

#[test]
fn facts_match_file_contents() {
    let facts = |seconds, channels, sample_rate| Ok(SoundFacts { seconds, channels, sample_rate });
    assert_eq!(SoundFacts::from_bytes(TONES), facts(0.5, 2, 8000));
    assert_eq!(SoundFacts::from_bytes(encode_wav(100, 1, &[0.0; 42])), facts(0.42, 1, 100));
    assert_eq!(SoundFacts::from_bytes(encode_wav(100, 6, &[0.0; 600])), facts(1.0, 6, 100));
    assert_eq!(SoundFacts::from_bytes(encode_wav(100, 2, &[])), facts(0.0, 2, 100));

    let mut piped = encode_wav(100, 1, &[0.0; 5000]);
    for offset in [4, 40] {
        piped[offset..offset + 4].fill(0xff);
    }
    assert_eq!(SoundFacts::from_bytes(piped), facts(50.0, 1, 100));
}

#[test]
fn invalid_file_is_rejected_with_cause() {
    let mut mp3 = encode_wav(SAMPLE_RATE, 1, &[0.0; 9]);
    mp3[20] = 0x55;
    for (file, cause) in [
        (Vec::new(), "invalid sound: expected a WAV or OGG file header"),
        (b"ID3 and so on".to_vec(), "unsupported sound format: MP3; convert"),
        (b"fLaC and so on".to_vec(), "unsupported sound format: FLAC; convert"),
        ([&TONES[..28], b"OpusHead"].concat(), "unsupported sound format: Opus in OGG; convert"),
        (make_truncated_wav(), "invalid sound: the file is truncated"),
        (TONES[..100].to_vec(), "invalid sound: the file is truncated"),
        (
            encode_wav(1 << 30, 1, &[0.0; 9]),
            "invalid sound: the sample rate must be from 1 to 768000 Hz, but is 1073741824",
        ),
        (mp3, "unsupported sound format: MP3 in WAV; convert"),
    ] {
        let error = SoundFacts::from_bytes(file).unwrap_err();
        assert!(error.cause.starts_with(cause), "{error} is not {cause}");
    }
}

#[test]
fn corrupted_file_never_panics() {
    let mut rng = fastrand::Rng::with_seed(3);
    for file in [encode_wav(SAMPLE_RATE, 2, &make_ramp(100)), TONES.to_vec()] {
        let results = (0..300).map(|_| {
            let mut corrupted =
                file[..file.len() - rng.usize(..file.len() / 4) * rng.usize(..2)].to_vec();
            let max_offset = if rng.bool() { 44 } else { corrupted.len() };
            corrupted[rng.usize(..max_offset)] = [0, 255, rng.u8(..)][rng.usize(..3)];
            SoundFacts::from_bytes(corrupted)
        });
        assert!(results.filter(Result::is_err).count() > 50);
    }
}

#[test]
fn each_invalid_sound_logs_one_error_and_others_keep_playing() {
    let mut fixture = ScriptFixture::new();
    let text = fixture.write("text.wav", "hello").unwrap();
    let truncated = fixture.write("cut.wav", make_truncated_wav()).unwrap();
    let non_finite = add_sound(&mut fixture, "odd.wav", &[f32::NAN; 9]);
    let empty = add_sound(&mut fixture, "empty.wav", &[]);
    for (sound, stream) in [
        (text, false),
        (text, true),
        (truncated, true),
        (non_finite, false),
        (empty, false),
        (empty, true),
    ] {
        fixture.world.spawn((AudioSource { stream, looping: true, ..AudioSource::new(sound) },));
    }
    fixture.spawn_scripted("noisy", "return { on_tick = function() audio.play('text.wav') end }");
    let source = make_constant_source(&mut fixture);
    fixture.world.spawn((source,));
    fixture.world.spawn((AudioSource { volume: f32::NAN, pitch: f32::INFINITY, ..source },));
    let mut session = AudioSession::start(&mut fixture);
    session.record_stereo(120);
    assert_samples_near(&session.record_last_frame(), &[0.5; 2], 1e-5);

    let lines = fixture.take_log();
    assert_eq!(lines.len(), 2, "{lines:?}");
    assert!(
        lines[0].starts_with("error: ")
            && lines[0].ends_with("text.wav: invalid sound: expected a WAV or OGG file header")
    );
    assert!(lines[1].ends_with("cut.wav: invalid sound: the file is truncated"));
    assert!(!session.game.level().has_failed());
}

#[test]
#[ignore = "needs the directory of real files that CAFFEINE_CORPUS names"]
fn corpus_sounds_match_when_streamed_and_decoded() {
    let corpus = std::env::var_os("CAFFEINE_CORPUS").expect("CAFFEINE_CORPUS is not set");
    let mut sound_count = 0;
    for entry in walkdir::WalkDir::new(std::path::Path::new(&corpus).join("audio")) {
        let path = entry.unwrap().into_path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if !(name.ends_with(".wav") || name.ends_with(".ogg")) {
            continue;
        }
        let file = std::fs::read(&path).unwrap();
        let facts =
            SoundFacts::from_bytes(&file[..]).unwrap_or_else(|error| panic!("{name}: {error}"));
        let [decoded, streamed] = [false, true].map(|stream| {
            let mut fixture = ScriptFixture::new();
            let source =
                AudioSource { stream, ..AudioSource::new(fixture.write(name, &file).unwrap()) };
            fixture.world.spawn((source,));
            let recorded = AudioSession::start(&mut fixture)
                .record_left_channel((facts.seconds * 60.0) as usize + 3);
            assert_eq!(fixture.take_log(), [""; 0]);
            recorded
        });
        println!("{name}: {facts:?}");
        assert!(decoded == streamed && decoded.ends_with(&[0.0; FRAMES_PER_TICK]), "{name}");
        assert!(
            facts.seconds < 0.001 || decoded.iter().any(|sample| sample.abs() > 0.01),
            "{name}"
        );
        sound_count += 1;
    }
    assert!(sound_count > 0, "the corpus has no WAV or Ogg file");
}
