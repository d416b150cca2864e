//! Tests that every command's output leaves the replaced content restorable.

use std::{env::consts::EXE_SUFFIX, fs};

use crate::{CliFixture, SCENE, run_command};

#[test]
fn every_output_option_leaves_the_old_content_restorable() {
    let fixture = CliFixture::new();
    let run = "run Game --headless --ticks";
    for directory in ["", "Game/Content/"] {
        for (command, name, cause) in [
            (format!("{run} 1 --record"), "walk.txt", "Record"),
            (format!("{run} 1 --save-scene"), "end.scene", "Scene capture"),
            (format!("{run} 1 --screenshot"), "shot.png", "Render"),
            ("render Game --size 8x8 --out".into(), "art.png", "Render"),
            (format!("convert {SCENE}"), "level.caf", "Convert"),
        ] {
            let path = format!("{directory}{name}");
            fs::write(fixture.path(&path), "original").unwrap();
            fixture.run(&format!("{command} {path}"));
            assert_ne!(fs::read(fixture.path(&path)).unwrap(), b"original", "{command}");
            let listing = fixture.run(&format!("history {path}")).assert_success();
            assert!(listing.contains(&format!("by {cause}, 8 B, protected")), "{listing}");
            fixture.run(&format!("restore {path}")).assert_success();
            assert_eq!(fixture.read(&path), "original");
            fs::remove_file(fixture.path(&path)).unwrap();
        }
    }
}

#[test]
fn entity_added_to_a_converted_map_survives_further_conversions() {
    let fixture = CliFixture::new();
    let convert = |width: u32| {
        let map = format!(
            r#"<map version="1.10" orientation="orthogonal" width="{width}" height="1" tilewidth="8" tileheight="8"></map>"#
        );
        fs::write(fixture.path("Game/map.tmx"), map).unwrap();
        fixture.run(&format!("convert Game/map.tmx {SCENE}")).assert_success();
    };
    convert(1);
    fixture.write_scene(r#"{"id": "0000000000000001", "name": "Added"}"#);
    convert(2);
    convert(3);
    let listing = fixture.run(&format!("history {SCENE}")).assert_success();
    let line = listing.lines().find(|line| line.ends_with("protected")).unwrap();
    let id = line.trim_start_matches("  Version ").split(':').next().unwrap();
    fixture.run(&format!("restore Game {id} --out copy.scene")).assert_success();
    assert!(fixture.read("copy.scene").contains("Added") && !fixture.read(SCENE).contains("Added"));

    fixture.run(&format!("restore Game {id} --out copy.scene")).assert_failure("the file exists");
    fixture.run("restore Game").assert_failure("VERSION is required");
    fixture.run("restore Game 999").assert_failure("no version 999");
    fixture.run("restore Game/hero.png").assert_failure("no version of this file");
    fixture.run("history Missing").assert_failure("cannot list versions");
}

#[test]
fn export_keeps_the_previous_build_outside_the_output_directory() {
    let fixture = CliFixture::new();
    fixture.run("export Game --out Build").assert_success();
    let first_data = fs::read(fixture.path("Build/Game.caf")).unwrap();
    fixture.write_scene(r#"{"id": "0000000000000001"}"#);
    fixture.run("export Game --out Build").assert_success();
    assert_eq!(fs::read_dir(fixture.path("Build")).unwrap().count(), 2);
    let listing = fixture.run("history Game").assert_success();
    let line = listing.lines().find(|line| line.contains("by Export")).unwrap();
    let id = line.trim_start_matches("  Version ").split(':').next().unwrap();
    fixture.run(&format!("restore Game {id} --out old.caf")).assert_success();
    assert_eq!(fs::read(fixture.path("old.caf")).unwrap(), first_data);

    fs::write(fixture.path("walk.txt"), "original").unwrap();
    let game = fixture.path(format!("Build/Game{EXE_SUFFIX}"));
    let arguments = ["--headless", "--ticks", "1", "--record", "walk.txt"];
    run_command(fixture.command(game.to_str().unwrap()).args(arguments)).assert_success();
    fixture.run("restore walk.txt").assert_success();
    assert_eq!(fixture.read("walk.txt"), "original");
}

#[test]
fn git_ignores_the_history_without_a_gitignore_entry() {
    let fixture = CliFixture::new();
    fs::remove_file(fixture.path("Game/.gitignore")).unwrap();
    fixture.run("check Game").assert_success();
    assert!(fixture.run("history Game").assert_success().contains("by Registry update"));
    let run_git = |arguments: &[&str]| {
        run_command(fixture.command("git").args(["-C", "Game"]).args(arguments)).assert_success()
    };
    run_git(&["init"]);
    let status = run_git(&["status", "--short", "--untracked-files=all"]);
    assert!(status.contains("AssetRegistry.json") && !status.contains("history"), "{status}");
}
