//! Tests for the Lua audio API.

use caffeine_scene::audio::MAX_VOICES;

use super::*;
use crate::script_fixture::run_spawn_script;

#[test]
fn one_shot_outlives_its_actor() {
    let mut fixture = ScriptFixture::new();
    add_sound(&mut fixture, "Sounds/coin.wav", &make_ramp(550));
    fixture.spawn_scripted(
        "coin",
        "return { on_tick = function(actor) audio.play('Sounds/coin.wav', {volume = 2}) actor:destroy() end }",
    );
    let mut session = AudioSession::start(&mut fixture);
    let mut expected: Vec<_> = make_ramp(550).iter().map(|sample| sample * 2.0).collect();
    expected.resize(800, 0.0);
    assert_samples_near(&session.record_left_channel(8), &expected, 1e-4);
    assert!(session.game.level().world.is_empty());
}

#[test]
fn scripts_modify_and_stop_sounds() {
    let mut fixture = ScriptFixture::new();
    let source =
        AudioSource { play_on_start: false, volume: 0.1, ..make_constant_source(&mut fixture) };
    fixture.world.spawn((caffeine_ecs::NameComponent::new("Radio"), source));
    let mut session = AudioSession::start(&mut fixture);
    for (code, expected) in [
        ("game.state.hum = audio.play('hum.wav', {looping = true})", [0.5, 0.5]),
        ("audio.set(game.state.hum, {position = vec2(50, 0), range = 100})", [0.025, 0.125]),
        ("audio.set_volume(audio.get_volume() * 2)", [0.05, 0.25]),
        ("audio.stop(game.state.hum) audio.set(game.state.hum, {volume = 1})", [0.0, 0.0]),
        ("level:find('Radio'):play_sound()", [0.1, 0.1]),
        ("level:find('Radio'):stop_sound()", [0.0, 0.0]),
        ("level:find('Radio'):play_sound() audio.play_music('hum.wav', 0.5)", [0.6, 0.6]),
        ("audio.stop_music()", [0.1, 0.1]),
        ("audio.play('hum.wav') audio.stop_all()", [0.0, 0.0]),
    ] {
        session.evaluate(code);
        assert_samples_near(&session.record_last_frame(), &expected, 1e-4);
    }
    assert_eq!(fixture.take_log(), [""; 0]);
}

#[test]
fn music_persists_across_scene_loads_and_sources_stop() {
    let mut fixture = ScriptFixture::new();
    add_sound(&mut fixture, "music.wav", &make_ramp(6000));
    let script = "return { on_spawn = function() audio.play_music('music.wav') end }";
    fixture.spawn_scripted("second", script);
    fixture.save_as("Scenes/Second.caffeine.scene");
    fixture.spawn_scripted("first", script);
    let source = make_constant_source(&mut fixture);
    fixture.world.spawn((source,));
    let mut session = AudioSession::start(&mut fixture);
    session.evaluate("level:load_scene('Scenes/Second.caffeine.scene')");
    let recorded = session.record_left_channel(10);
    assert_samples_near(&recorded[50..51], &[make_ramp(6000)[50] + 0.5], 1e-4);
    assert_samples_near(&recorded[200..], &make_ramp(6000)[200..1000], 1e-4);
}

#[test]
fn playback_state_is_independent_of_mixer_speed() {
    for frames_per_tick in [None, Some(0), Some(FRAMES_PER_TICK), Some(5000)] {
        let mut fixture = ScriptFixture::new();
        let sound = add_sound(&mut fixture, "beep.wav", &[0.5; 1550]);
        let id = fixture.spawn_scripted(
            "bell",
            "local loose
            return {
              on_spawn = function(actor)
                print(actor:is_sound_playing())
                loose = audio.play('beep.wav', {pitch = 2, stream = true})
              end,
              on_tick = function(actor, level)
                if loose and not audio.is_playing(loose) then print('loose', level:ticks()) loose = nil end
              end,
              on_sound_end = function(actor, level) print('source', level:ticks(), actor:is_sound_playing()) end }",
        );
        fixture.world.insert(id, AudioSource::new(sound)).unwrap();
        let mut game = fixture.start();
        let record = |frames| {
            (game.level_mut().resources.get_or_default::<Audio>().record(SAMPLE_RATE), frames)
        };
        let mut mixer = frames_per_tick.map(record);
        for _ in 0..30 {
            game.tick(&[]);
            if let Some((recorder, frames)) = &mut mixer {
                recorder.mix(*frames);
            }
        }
        assert_eq!(fixture.take_log(), ["true", "loose\t8", "source\t15\tfalse"]);
    }
}

#[test]
fn oldest_voice_is_stolen_at_voice_limit() {
    let mut fixture = ScriptFixture::new();
    add_sound(&mut fixture, "faint.wav", &[0.001; 50]);
    let mut session = AudioSession::start(&mut fixture);
    session.evaluate("for i = 1, 1000 do audio.play('faint.wav', {looping = true}) end");
    assert_samples_near(&session.record_last_frame(), &[0.001 * MAX_VOICES as f32; 2], 1e-4);
    session.evaluate("print(audio.is_playing(744), audio.is_playing(745))");
    assert_eq!(fixture.take_log(), ["false\ttrue"]);
}

#[test]
fn invalid_calls_report_cause() {
    for (call, cause) in [
        ("audio.play('nothing.wav')", "there is no asset at \"nothing.wav\""),
        ("audio.play_music('test.lua')", "is not an asset of type Audio"),
        ("audio.set(1, {loop = true})", "unknown sound option `loop`"),
        ("audio.set(1, {pitch = -2})", "pitch: expected 0.01 to 16"),
        ("audio.set(1, 0.5)", "expected a table of named options"),
        ("audio.set_volume(80)", "volume: expected 0 to 4"),
        ("actor:play_sound()", "this actor has no AudioSource"),
    ] {
        let lines = run_spawn_script(call);
        assert!(lines.len() == 1 && lines[0].contains(cause), "{call}: {lines:?}");
    }
}

#[test]
fn short_sounds_never_stop_looping_or_long_sounds() {
    let mut fixture = ScriptFixture::new();
    add_sound(&mut fixture, "music.wav", &[0.125; 60_000]);
    add_sound(&mut fixture, "short.wav", &[0.0; 3000]);
    let mut session = AudioSession::start(&mut fixture);
    session.evaluate("audio.play('music.wav', {looping = true}) audio.play('music.wav')");
    session.evaluate("for i = 1, 300 do audio.play('short.wav') end");
    assert_samples_near(&session.record_last_frame(), &[0.25; 2], 1e-4);
    // The mixer is full of short sounds now.
    session.evaluate("audio.play_music('music.wav')");
    assert_samples_near(&session.record_last_frame(), &[0.375; 2], 1e-4);

    session.evaluate(
        "audio.stop_all() for i = 1, 256 do audio.play('music.wav', {looping = true}) end",
    );
    session.evaluate("print(audio.is_playing(audio.play('short.wav')), audio.is_playing(303))");
    assert_eq!(fixture.take_log(), ["false\ttrue"]);
}
