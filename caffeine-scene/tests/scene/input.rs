//! Tests for input controls, actions, recordings and buttons.

use std::time::Duration;

use caffeine_ecs::Transform;
use caffeine_render::{Button, ButtonState};
use caffeine_scene::{Action, Controls, InputChange, Project, Recording, TickClock};

use crate::script_fixture::ScriptFixture;

#[test]
fn short_tap_is_one_press_and_release_at_any_tick_and_frame_rate() {
    for (tick_rate, frame_rate) in [(15, 144), (240, 30)] {
        let mut fixture = ScriptFixture::new();
        fixture.spawn_scripted(
            "watch",
            "return { on_tick = function()
               if input.pressed('jump') then print('pressed', input.down('jump')) end
               if input.released('jump') then print('released') end
             end }",
        );
        let mut game = fixture.start();
        let mut controls = Controls::new(Action::defaults());
        let mut clock = TickClock::new(tick_rate, Duration::ZERO);
        for frame in 0..frame_rate {
            match frame {
                12 => controls.set("Space", 1.0),
                13 => controls.set("Space", 0.0),
                _ => {}
            }
            while clock.take_due_tick(Duration::from_secs(frame) / frame_rate as u32).is_some() {
                game.tick(&controls.take_changes());
            }
        }
        assert_eq!(
            fixture.take_log(),
            ["pressed\ttrue", "released"],
            "{tick_rate} ticks, {frame_rate} frames"
        );
    }
}

#[test]
fn keys_and_sticks_share_an_axis() {
    let mut controls = Controls::new(Action::defaults());
    for (control, value) in
        [("D", 1.0), ("ArrowRight", 1.0), ("D", 0.0), ("PadLeftStickX-", 0.25), ("Q", 1.0)]
    {
        controls.set(control, value);
    }
    controls.release_all();
    assert_eq!(
        controls.take_changes(),
        [1.0, 0.75, 0.0].map(|value| InputChange::new("move_x", value))
    );
    let names = Action::defaults()
        .into_values()
        .flat_map(|action| [action.positive, action.negative])
        .flatten();
    for name in names {
        assert!(Controls::is_valid_name(&name), "{name}");
    }
    assert!(
        Controls::is_valid_name("7")
            && !Controls::is_valid_name("Spcae")
            && !Controls::is_valid_name("KeyW")
    );
}

#[test]
fn recording_parses_manually_edited_text_and_reports_errors() {
    let parse = |text: &str| Recording::parse(text, &Action::defaults());
    let recording =
        parse("# walk\r\nSeed\t7\r\n\r\n  30 move_x 0  # stop\r\n0\tmove_x\t+1\r\n0 mouse_x 12.5")
            .unwrap();
    assert_eq!(
        recording.to_string(),
        "seed 7\nticks 31\n0 move_x 1\n0 mouse_x 12.5\n30 move_x 0\n"
    );
    assert_eq!(parse(&recording.to_string()).unwrap(), recording);
    assert_eq!(parse("rate 30.0\n2.00 jump 1.0"), parse("rate 30\n2 jump 1"));
    for (text, message) in [
        ("\n3 jupm 1", "line 2: there is no input action \"jupm\"; the project has: click"),
        ("3 jump 0,5", "line 1: \"0,5\" is not a number"),
        ("3 jump 2", "line 1: the value of \"jump\" must be from -1 to 1, found 2"),
        ("-3 jump 1", "line 1: \"-3\" is not a non-negative integer"),
        ("3.5 jump 1", "line 1: \"3.5\" is not a non-negative integer"),
        ("3 jump", "line 1: expected TICK ACTION VALUE"),
        ("", "the recording is empty"),
        (" \n# walk\n", "the recording is empty"),
        ("seed 7\nrate 30", "the recording has no length"),
        ("rate 1000", "line 1: the rate must be 15 to 240"),
        ("<<<<<<< HEAD", "line 1: a git conflict marker"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn press_that_loads_a_scene_is_not_seen_by_that_scene() {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted(
        "page",
        "return { on_spawn = function()
           print(input.down('confirm'))
           while not input.pressed('confirm') do wait() end
           print('pressed') level:load_scene(level:scene())
         end }",
    );
    fixture.save_as("Page.caffeine.scene");
    let scene: caffeine_assets::ProjectPath = "Page.caffeine.scene".parse().unwrap();
    let mut game = caffeine_scene::Simulation::new(fixture.launch(), scene).unwrap();
    game.tick(&[InputChange::new("confirm", 1.0)]);
    game.tick(&[]);
    assert_eq!(fixture.take_log(), ["false", "pressed", "true"]);
}

#[test]
fn button_clicks_on_release_while_hovered() {
    let mut fixture = ScriptFixture::new();
    let button = fixture
        .spawn_scripted("ok", "return { on_click = function() print(input.mouse_world()) end }");
    fixture.world.insert(button, Button::default()).unwrap();
    fixture.world.insert(button, Transform::from_xyz(100.0, 0.0, 0.0)).unwrap();
    let mut game = fixture.start();
    let mut step = |x, click| {
        game.tick(
            &[("mouse_x", x), ("mouse_y", 360.0), ("click", click)]
                .map(|(name, value)| InputChange::new(name, value)),
        );
        (game.level().world.get::<Button>(button).unwrap().state, fixture.take_log().len())
    };
    assert_eq!(step(740.0, 0.0), (ButtonState::Hovered, 0));
    assert_eq!(step(740.0, 1.0), (ButtonState::Pressed, 0));
    assert_eq!(step(10.0, 0.0), (ButtonState::Idle, 0));
    assert_eq!(step(740.0, 1.0), (ButtonState::Pressed, 0));
    assert_eq!(step(740.0, 0.0), (ButtonState::Hovered, 1));
}

#[test]
fn saving_settings_preserves_unknown_manifest_keys() {
    let mut fixture = ScriptFixture::new();
    let path = fixture.project.manifest_path().to_owned();
    let text = r#"{"formatVersion": 1, "studio": 5, "window": {"titel": "x"}, "input": {"dash": {"positive": ["Shfit"]}}}"#;
    std::fs::write(&path, text).unwrap();
    let mut settings = Project::open(&path).unwrap().settings().clone();
    settings.window.title = "Mine".into();
    fixture.project.set_settings(settings.clone()).unwrap();

    let reopened = Project::open(&path).unwrap();
    assert_eq!(reopened.settings(), &settings);
    let warnings: Vec<_> =
        reopened.collect_settings_warnings().map(|warning| warning.error.cause).collect();
    let control = "input.dash: no key or button is called \"Shfit\"";
    assert_eq!(warnings, ["unknown key \"window.titel\"", "unknown key \"studio\"", control]);
    settings.input.insert("mouse_x".into(), Action::default());
    assert!(fixture.project.set_settings(settings).is_err());
}
