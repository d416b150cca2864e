//! Tests for mixer output: volume, pitch, looping, spatial audio and pausing.

use std::time::{Duration, Instant};

use caffeine_ecs::Transform;
use caffeine_math::Rotation;
use caffeine_render::Camera2DComponent;
use caffeine_scene::audio::{MAX_VOICES, Preview};

use super::*;

#[test]
fn source_plays_once_at_its_volume() {
    for stream in [false, true] {
        let mut fixture = ScriptFixture::new();
        let sound = add_sound(&mut fixture, "ramp.wav", &make_ramp(2550));
        fixture.world.spawn((AudioSource { volume: 0.5, stream, ..AudioSource::new(sound) },));
        fixture.world.spawn((AudioSource { play_on_start: false, ..AudioSource::new(sound) },));
        fixture.world.spawn((AudioSource::default(),));
        let mut expected: Vec<_> = make_ramp(2550).iter().map(|sample| sample / 2.0).collect();
        expected.resize(3000, 0.0);
        assert_samples_near(
            &AudioSession::start(&mut fixture).record_left_channel(30),
            &expected,
            1e-4,
        );
        assert_eq!(fixture.take_log(), [""; 0]);
    }
}

#[test]
fn pitch_and_sample_rate_set_playback_speed() {
    for (rate, pitch) in [(SAMPLE_RATE, 2.0), (SAMPLE_RATE * 4, 0.5)] {
        let mut fixture = ScriptFixture::new();
        let sound = fixture.write("ramp.wav", encode_wav(rate, 1, &make_ramp(1000))).unwrap();
        fixture.world.spawn((AudioSource { pitch, ..AudioSource::new(sound) },));
        let mut expected: Vec<_> = make_ramp(1000).into_iter().step_by(2).collect();
        expected.resize(700, 0.0);
        assert_samples_near(
            &AudioSession::start(&mut fixture).record_left_channel(7),
            &expected,
            1e-4,
        );
    }
}

#[test]
fn loop_is_gapless_and_ends_when_looping_is_cleared() {
    for stream in [false, true] {
        let mut fixture = ScriptFixture::new();
        let sound = add_sound(&mut fixture, "ramp.wav", &make_ramp(1730));
        let id =
            fixture
                .world
                .spawn((AudioSource { looping: true, stream, ..AudioSource::new(sound) },));
        let mut session = AudioSession::start(&mut fixture);
        let mut recorded = session.record_left_channel(60);
        session.edit_component(id, |source: &mut AudioSource| source.looping = false);
        recorded.extend(session.record_left_channel(20));
        let mut expected = make_ramp(1730).repeat(4);
        expected.resize(8000, 0.0);
        assert_samples_near(&recorded, &expected, 1e-3);
    }
}

#[test]
fn ogg_keeps_channels_separate_and_loops_in_phase() {
    for stream in [false, true] {
        let mut fixture = ScriptFixture::new();
        let sound = fixture.write("Music.OGG", TONES).unwrap();
        fixture.world.spawn((AudioSource { looping: true, stream, ..AudioSource::new(sound) },));
        let recorded = AudioSession::start(&mut fixture).record_stereo(120);
        for (channel, hertz, peak) in [(0, 400.0, 0.5), (1, 200.0, 0.25)] {
            let tone = |index: usize| {
                (index as f32 * hertz / SAMPLE_RATE as f32 * std::f32::consts::TAU).sin() * peak
            };
            let error = recorded
                .iter()
                .enumerate()
                .map(|(index, frame)| (frame[channel] - tone(index)).powi(2));
            let error = (error.sum::<f32>() / recorded.len() as f32).sqrt();
            assert!(error < 0.02, "side {channel}, streamed {stream}: {error}");
        }
    }
}

#[test]
fn sources_are_summed_and_track_component_changes_without_clicks() {
    let mut fixture = ScriptFixture::new();
    let source = AudioSource { volume: 0.5, ..make_constant_source(&mut fixture) };
    let other = add_sound(&mut fixture, "other.wav", &[-0.2; 77]);
    let [a, b] = [0; 2].map(|_| fixture.world.spawn((source,)));
    let mut session = AudioSession::start(&mut fixture);
    assert_samples_near(&session.record_last_frame(), &[0.5; 2], 1e-5);

    session.edit_component(a, |source: &mut AudioSource| source.volume = 1.0);
    let rising = session.record_left_channel(1);
    assert!(rising.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.02) && rising[0] < 0.52);
    assert_samples_near(&session.record_last_frame(), &[0.75; 2], 1e-5);

    session.edit_component(a, |source: &mut AudioSource| source.sound = Some(other));
    assert_samples_near(&session.record_last_frame(), &[0.05; 2], 1e-5);
    session.game.level_mut().destroy(a);
    assert_samples_near(&session.record_last_frame(), &[0.25; 2], 1e-5);
    session.game.level_mut().world.remove::<AudioSource>(b);
    assert_eq!(session.record_last_frame(), [0.0; 2]);
}

#[test]
fn spatial_sound_is_attenuated_and_panned_relative_to_camera() {
    let mut fixture = ScriptFixture::new();
    let source = AudioSource { spatial: true, range: 400.0, ..make_constant_source(&mut fixture) };
    let id = fixture.world.spawn((Transform::from_xyz(1000.0, 0.0, 0.0), source));
    let camera =
        fixture.world.spawn((Transform::from_xyz(1000.0, 0.0, 0.0), Camera2DComponent::default()));
    let mut session = AudioSession::start(&mut fixture);
    for (x, y, expected) in [
        (1000.0, 0.0, [0.5, 0.5]),
        (1000.0, 200.0, [0.125, 0.125]),
        (1400.0, 0.0, [0.0, 0.0]),
        (800.0, 0.0, [0.125, 0.025]),
        (1200.0, 0.0, [0.025, 0.125]),
    ] {
        session.edit_component(id, |transform| *transform = Transform::from_xyz(x, y, 0.0));
        assert_samples_near(&session.record_last_frame(), &expected, 1e-4);
    }
    session.edit_component(camera, |transform: &mut Transform| {
        transform.rotation = Rotation::from_degrees(0.0, 0.0, 180.0)
    });
    assert_samples_near(&session.record_last_frame(), &[0.125, 0.025], 1e-4);
}

#[test]
fn spatial_sound_uses_3d_camera_position_and_rotation() {
    let mut fixture = ScriptFixture::new();
    let source = AudioSource { spatial: true, range: 40.0, ..make_constant_source(&mut fixture) };
    let id = fixture.world.spawn((source,));
    let rotation = Rotation::from_degrees(0.0, 90.0, 0.0);
    let transform = Transform { rotation, ..Transform::from_xyz(100.0, 0.0, 50.0) };
    fixture.world.spawn((transform, caffeine_render::Camera3DComponent::default()));
    let mut session = AudioSession::start(&mut fixture);
    for (x, z, expected) in [
        (100.0, 50.0, [0.5, 0.5]),
        (80.0, 50.0, [0.125, 0.125]),
        (100.0, 30.0, [0.025, 0.125]),
        (100.0, 90.0, [0.0, 0.0]),
    ] {
        session.edit_component(id, |transform| *transform = Transform::from_xyz(x, 0.0, z));
        assert_samples_near(&session.record_last_frame(), &expected, 1e-4);
    }
    session.evaluate("audio.play('hum.wav', {position = vec3(100, 0, 70), range = 40})");
    assert_samples_near(&session.record_last_frame(), &[0.125, 0.025], 1e-4);
}

#[test]
fn out_of_range_sounds_use_no_voice_and_keep_playback_position() {
    let mut fixture = ScriptFixture::new();
    let source = AudioSource {
        spatial: true,
        ..AudioSource::new(add_sound(&mut fixture, "ramp.wav", &make_ramp(6000)))
    };
    let far = (0..MAX_VOICES * 2)
        .map(|_| fixture.world.spawn((Transform::from_xyz(5000.0, 0.0, 0.0), source)));
    let last = far.max().unwrap();
    let mut session = AudioSession::start(&mut fixture);
    assert_samples_near(&session.record_left_channel(30), &[0.0; 3000], 0.0);
    session.edit_component(last, |transform| *transform = Transform::default());
    assert_samples_near(&session.record_left_channel(1)[50..], &make_ramp(6000)[3050..3100], 2e-4);
}

#[test]
fn audio_pauses_and_stops_with_simulation() {
    let mut fixture = ScriptFixture::new();
    let sound = add_sound(&mut fixture, "ramp.wav", &make_ramp(6000));
    fixture.world.spawn((AudioSource::new(sound),));
    let mut session = AudioSession::start(&mut fixture);
    let before = session.record_stereo(30)[2999][0];

    session.game.set_paused(true);
    assert!(session.recorder.mix(9000)[40..].iter().all(|frame| *frame == [0.0; 2]));
    session.game.set_paused(false);
    assert_samples_near(&[session.record_last_frame()[0]], &[before + 130.0 / 12_000.0], 1e-3);

    let AudioSession { game, mut recorder } = session;
    drop(game);
    assert!(recorder.mix(1000)[40..].iter().all(|frame| *frame == [0.0; 2]));
}

#[test]
fn modified_file_is_reloaded_on_next_play() {
    let mut fixture = ScriptFixture::new();
    add_sound(&mut fixture, "beep.wav", &[0.5; 150]);
    let mut session = AudioSession::start(&mut fixture);
    for sample in [0.5, 0.125] {
        add_sound(&mut fixture, "beep.wav", &vec![sample; (sample * 100.0) as usize + 140]);
        session.game.set_assets(fixture.launch().assets);
        session.evaluate("audio.play('beep.wav')");
        assert_samples_near(&session.record_stereo(3)[50], &[sample; 2], 1e-5);
    }
}

#[test]
fn preview_plays_one_sound_at_a_time() {
    let mut fixture = ScriptFixture::new();
    let [low, high] = [0.125, 0.5]
        .map(|amplitude| add_sound(&mut fixture, &format!("{amplitude}.wav"), &[amplitude; 500]));
    let broken = fixture.write("broken.ogg", "no sound").unwrap();
    let assets = fixture.launch().assets;
    let (mut preview, mut recorder) = Preview::with_recorder(SAMPLE_RATE);
    for (sound, sample) in [(low, 0.125), (high, 0.5)] {
        preview.play(&assets, sound).unwrap();
        assert_samples_near(&recorder.mix(100)[99], &[sample; 2], 1e-5);
        assert!(preview.is_playing());
    }
    recorder.mix(500);
    assert!(!preview.is_playing());

    preview.play(&assets, high).unwrap();
    preview.stop();
    assert_eq!(recorder.mix(100)[99], [0.0; 2]);
    let error = preview.play(&assets, broken).unwrap_err().to_string();
    assert!(
        error.ends_with("broken.ogg: invalid sound: expected a WAV or OGG file header"),
        "{error}"
    );
}

#[test]
fn lost_device_is_reopened_and_loops_resume_at_their_position() {
    for stream in [false, true] {
        let mut fixture = ScriptFixture::new();
        let ramp = make_ramp(6000);
        let sound = add_sound(&mut fixture, "ramp.wav", &ramp);
        fixture.world.spawn((AudioSource { looping: true, stream, ..AudioSource::new(sound) },));
        let mut game = fixture.start();
        let timeout = Duration::from_millis(50);
        let recorders = game
            .level_mut()
            .resources
            .get_or_default::<Audio>()
            .record_with_reconnection(SAMPLE_RATE, timeout);
        let deadline = Instant::now() + Duration::from_secs(30);
        let mut recorder = None;
        let mut connection_count = 0;
        let mut tick_count = 0;
        while connection_count < 3 {
            assert!(Instant::now() < deadline, "only {connection_count} connections");
            game.tick(&[]);
            recorder = recorders.try_iter().last().or(recorder);
            let sample =
                recorder.as_mut().map_or(0.0, |recorder| recorder.mix(FRAMES_PER_TICK)[50][0]);
            if sample != 0.0 {
                let expected = ramp[tick_count * FRAMES_PER_TICK % ramp.len() + 50];
                assert_samples_near(&[sample], &[expected], 3e-4);
                connection_count += 1;
                // The device stops requesting samples.
                recorder = None;
            }
            tick_count += 1;
            std::thread::sleep(Duration::from_millis(2));
        }
        assert_eq!(fixture.take_log(), [""; 0]);
    }
}
