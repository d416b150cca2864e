//! Tests of exporting a game, and of running it without its project.

use std::{env::consts::EXE_SUFFIX, fs};

use caffeine_assets::load_texture;

use crate::{CliFixture, SCENE, run_command};

const WALK_SCRIPT: &str = r#"
local walk = { properties = { speed = 1 } }
function walk.on_tick(actor, level, dt)
  actor:translate(walk.properties.speed * dt * math.random(), 0, 0)
  if not level:find("Coin") then level:spawn("Co" .. "in.caffeine.prefab") end
end
return walk"#;

#[test]
fn an_exported_game_plays_as_its_project_did_after_it_is_moved() {
    let fixture = CliFixture::new();
    let script = "7c9e6679742540de944be07fc1f90ae7";
    let model = "944be07fc1f90ae77c9e6679742540de";
    let scene = format!(
        r#"{{"formatVersion": 1, "assets": {{"{script}": "walk.lua", "{model}": "wall.obj"}}, "entities": [
            {{"id": "0000000000000001", "components": {{"MeshRenderer": {{"mesh": "{model}"}},
                "Scripts": {{"scripts": [{{"script": "{script}", "properties": {{"speed": 0.7}}}}]}}}}}},
            {{"id": "0000000000000002",
             "components": {{"Transform": {{"position": [0, 0, 3]}}, "Camera3D": {{}}, "Light": {{}}}}}}]}}"#
    );
    let wall = "mtllib wall.mtl\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0 0\nusemtl red\nf 1/1 2/1 3/1";
    let coin = r#"{"formatVersion": 1, "entities": [{"id": "0000000000000003", "name": "Coin"}]}"#;
    for (file, text) in [
        (SCENE, &scene[..]),
        ("Game/walk.lua", WALK_SCRIPT),
        ("Game/wall.obj", wall),
        ("Game/wall.mtl", "newmtl red\nKd 1 1 1\nmap_Kd hero.png"),
        ("Game/Coin.caffeine.prefab", coin),
    ] {
        fs::write(fixture.path(file), text).unwrap();
    }
    let capture_options =
        |name| format!("--headless --ticks 9 --save-scene {name}.scene --screenshot {name}.png");
    fixture
        .run(&format!("run Game {} --record moves", capture_options("project")))
        .assert_success();
    let export = fixture.run("export Game --out Build");
    for line in ["Included walk.lua", "Left out wall.mtl (not an asset or a scene)"] {
        assert!(export.stderr.contains(line), "{}", export.stderr);
    }
    export.assert_success();
    assert!(fixture.run("inspect Build/Game.caf").assert_success().contains("\"walk.lua\""));

    fs::remove_dir_all(fixture.path("Game")).unwrap();
    fs::rename(fixture.path("Build"), fixture.path("Moved")).unwrap();
    let game = fixture.path(format!("Moved/Game{EXE_SUFFIX}"));
    let play = |arguments: &str| {
        run_command(fixture.command(game.to_str().unwrap()).args(arguments.split_whitespace()))
    };
    play(&format!("{} --replay moves", capture_options("game"))).assert_success();
    assert_eq!(fixture.read("game.scene"), fixture.read("project.scene"));
    assert!(fixture.read("game.scene").contains("Coin"));
    let [game_image, project_image] =
        ["game.png", "project.png"].map(|file| load_texture(&fixture.path(file)).unwrap());
    assert!(
        game_image == project_image
            && matches!(game_image.pixel(600, 450), [100..=255, 0..=99, 0..=99, 255])
    );

    let data = fixture.path("Moved/Game.caf");
    fs::write(&data, &fs::read(&data).unwrap()[..500]).unwrap();
    play("--headless --ticks 1").assert_failure("Game.caf: byte 500: the file is truncated");
}

#[test]
fn export_fails_on_a_broken_project_or_an_unrelated_output_file() {
    let fixture = CliFixture::new();
    fs::write(fixture.path("Game/walk.lua"), "return {").unwrap();
    fixture.run("export Game --out Build").assert_failure("walk.lua");
    assert!(!fixture.path("Build").exists());

    fs::remove_file(fixture.path("Game/walk.lua")).unwrap();
    fs::write(fixture.path("Game.caf"), "mine").unwrap();
    fixture
        .run("export Game --out .")
        .assert_failure("cannot replace a file that no earlier export wrote");
    assert_eq!(fixture.read("Game.caf"), "mine");
}
