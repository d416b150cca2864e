//! Tests of the project templates, as the `new` command creates them.

use std::{env::consts::EXE_SUFFIX, fs};

use caffeine_assets::{AssetRegistry, load_texture};
use caffeine_scene::{SceneSerializer, builtin_registry, open_assets};
use serde_json::Value;

use crate::{CliFixture, run_command};

const TEMPLATES: [&str; 2] = ["platformer", "showroom"];
const PLAYTHROUGH: &str = include_str!("playthrough.txt");

/// Creates a fixture with a project called `Demo`, from `template`.
fn create_from_template(template: &str) -> CliFixture {
    let fixture = CliFixture::new();
    fixture.run(&format!("new Demo --template {template}")).assert_success();
    fixture
}

/// Replays `recording` and returns the final scene. Asserts that the run succeeds without output.
#[track_caller]
fn replay(fixture: &CliFixture, options: &str, recording: &str) -> Value {
    fs::write(fixture.path("input"), recording).unwrap();
    let output = fixture
        .run(&format!("run Demo --headless --replay input --save-scene end.scene {options}"));
    assert_eq!((output.status, &output.stdout[..], &output.stderr[..]), (0, "", ""));
    serde_json::from_str(&fixture.read("end.scene")).unwrap()
}

fn replay_first_level(fixture: &CliFixture, recording: &str) -> Value {
    replay(fixture, "--scene Scenes/Level1.caffeine.scene", recording)
}

fn find_entity<'a>(scene: &'a Value, name: &str) -> Option<&'a Value> {
    scene["entities"].as_array().unwrap().iter().find(|entity| entity["name"] == name)
}

fn get_transform_field(scene: &Value, name: &str, field: &str) -> [f64; 3] {
    let numbers = &find_entity(scene, name).unwrap()["components"]["Transform"][field];
    serde_json::from_value(numbers.clone()).unwrap()
}

#[test]
fn a_template_passes_check_and_is_written_as_the_editor_would_save_it() {
    for template in TEMPLATES {
        let fixture = create_from_template(template);
        let registry_file = format!("Demo/{}", AssetRegistry::PATH);
        let shipped_registry = fixture.read(&registry_file);
        let check = fixture.run("check Demo");
        assert_eq!(
            (check.status, (check.stdout + &check.stderr).trim()),
            (0, "0 errors, 0 warnings")
        );
        assert_eq!(
            fixture.read(&registry_file),
            shipped_registry,
            "run scripts/templates/generate"
        );

        let mut assets = open_assets(&fixture.path("Demo")).unwrap();
        let registry = builtin_registry();
        assert!(assets.refresh().is_empty());
        let reader = assets.reader();
        let serializer = SceneSerializer::new(&registry).with_reader(&reader);
        let scenes: Vec<_> =
            reader.catalog().entries().filter(|entry| entry.kind.has_entities()).collect();
        assert!(scenes.len() >= 4);
        for entry in scenes {
            let saved = serializer.to_text(&serializer.read(&entry.path).unwrap().world).unwrap();
            let shipped = fixture.read(&format!("Demo/{}", entry.path));
            let saved = String::from_utf8(saved).unwrap();
            let first_difference =
                saved.lines().zip(shipped.lines()).find(|(actual, expected)| actual != expected);
            assert!(
                saved == shipped,
                "{}: {first_difference:?}; run scripts/templates/generate",
                entry.path
            );
        }
    }
}

#[test]
fn a_template_renders_without_a_warning() {
    for template in TEMPLATES {
        let fixture = create_from_template(template);
        let output = fixture.run("run Demo --headless --ticks 10 --screenshot start.png");
        assert!(output.status == 0 && !output.stderr.contains("warning"), "{}", output.stderr);
        let image = load_texture(&fixture.path("start.png")).unwrap();
        let mut diagonal: Vec<_> = (0..720).map(|y| image.pixel(y * 16 / 9, y)).collect();
        diagonal.sort_unstable();
        diagonal.dedup();
        assert!(diagonal.len() > 15, "{template} is nearly blank");
    }
}

#[test]
fn the_showroom_moves_and_its_camera_can_be_steered() {
    let fixture = create_from_template("showroom");
    let scene = replay(&fixture, "", "ticks 120\n0 move_x 1");
    assert!((get_transform_field(&scene, "Turntable", "rotation")[1] - 30.0).abs() < 0.01);
    assert!((get_transform_field(&scene, "Firefly", "position")[2] - 1.9).abs() < 0.01);
    assert!((get_transform_field(&scene, "Camera Rig", "rotation")[1] - 40.0).abs() < 0.01);
}

#[test]
fn the_playthrough_finishes_the_platformer_and_its_export_alike() {
    let fixture = create_from_template("platformer");
    let scene = replay(&fixture, "", PLAYTHROUGH);
    let results =
        find_entity(&scene, "Results").map(|entity| &entity["components"]["Text"]["text"]);
    let results = results.and_then(Value::as_str).unwrap_or_default();
    assert!(
        results.ends_with("\nA new record!"),
        "not at the ending; run scripts/templates/generate"
    );
    // Two flags and three slimes give 350, and the rest is coins.
    let score: u32 = results.split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(score > 600, "{results}");

    fixture.run("export Demo --out Build").assert_success();
    fs::remove_dir_all(fixture.path("Demo")).unwrap();
    fs::rename(fixture.path("Build"), fixture.path("Moved")).unwrap();
    let game = fixture.path(format!("Moved/Demo{EXE_SUFFIX}"));
    let arguments = ["--headless", "--replay", "input", "--save-scene", "game.scene"];
    let output = run_command(fixture.command(game.to_str().unwrap()).args(arguments));
    assert_eq!((output.status, &output.stderr[..]), (0, ""));
    assert_eq!(fixture.read("game.scene"), fixture.read("end.scene"));
}

#[test]
fn the_platformers_menus_work_without_a_mouse() {
    let fixture = create_from_template("platformer");
    let start = "5 confirm 1\n6 confirm 0";
    assert!(find_entity(&replay(&fixture, "--ticks 60", "seed 0"), "Logo").is_some());
    assert!(find_entity(&replay(&fixture, "--ticks 60", start), "Hero").is_some());
    assert!(
        find_entity(&replay(&fixture, "--ticks 90", &format!("{start}\n50 pause 1")), "Logo")
            .is_some()
    );
}

#[test]
fn the_heros_jump_is_buffered_and_has_variable_height() {
    let fixture = create_from_template("platformer");
    let get_height = |recording: &str| {
        get_transform_field(&replay_first_level(&fixture, recording), "Hero", "position")[1]
    };
    let ground = get_height("ticks 10");
    let held = get_height("ticks 28\n10 jump 1");
    let tapped = get_height("ticks 20\n10 jump 1\n12 jump 0");
    assert!(held - ground > 50.0 && (8.0..25.0).contains(&(tapped - ground)), "{held}, {tapped}");

    // The first jump lands at about tick 51.
    let get_second_jump_height =
        |tick| get_height(&format!("ticks 68\n10 jump 1\n35 jump 0\n{tick} jump 1")) - ground;
    assert!(get_second_jump_height(47) > 40.0 && get_second_jump_height(38) < 1.0);
}

#[test]
fn a_slime_hurts_a_hero_who_walks_into_it() {
    let fixture = create_from_template("platformer");
    let walk_to_slime = "0 move_x 1\n90 jump 1\n110 jump 0\n164 jump 1\n184 jump 0";
    let [before, after] = [250, 330]
        .map(|ticks| replay_first_level(&fixture, &format!("ticks {ticks}\n{walk_to_slime}")));
    assert!(get_transform_field(&before, "Hero", "position")[0] > 270.0);
    assert!(get_transform_field(&after, "Hero", "position")[0] < 0.0);
}

#[test]
fn a_hero_who_falls_in_the_water_respawns() {
    let fixture = create_from_template("platformer");
    let get_position = |recording: &str| {
        get_transform_field(&replay_first_level(&fixture, recording), "Hero", "position")
    };
    let walk_into_gap = "0 move_x 1\n90 jump 1\n110 jump 0\n200 move_x 0";
    assert!(get_position(&format!("ticks 205\n{walk_into_gap}"))[0] > 180.0);
    let [x, y, _] = get_position(&format!("ticks 300\n{walk_into_gap}"));
    let [start_x, start_y, _] = get_position("ticks 10");
    assert!((x - start_x).hypot(y - start_y) < 1.0, "{x}, {y}");
}
