//! Tests of the `render`, `convert`, `inspect` and `check` commands, and of their exit codes.

use std::fs;

use caffeine_assets::load_texture;

use crate::{CliFixture, SCENE, STUDIO, run_command};

const HERO_AND_CAMERA: &str = r#"
    {"id": "0000000000000001", "name": "Hero", "components": {"Transform": {"position": [900, 0, 0]}, "SpriteRenderer": {"texture": HERO}}},
    {"id": "0000000000000002", "components": {"Camera2D": {"zoom": 2, "follow": "0000000000000001"}}}"#;

#[test]
fn render_draws_through_the_scenes_camera_or_a_default_one() {
    let fixture = CliFixture::new();
    fixture.write_scene(HERO_AND_CAMERA);
    fixture.run("render Game --out a.png --size 100x60").assert_success();
    let image = load_texture(&fixture.path("a.png")).unwrap();
    let reds = [(10, 10), (89, 49), (9, 10), (89, 50)].map(|(x, y)| image.pixel(x, y)[0]);
    assert_eq!((image.width(), image.height(), reds), (100, 60, [255, 255, 0, 0]));

    fixture.write_scene(
        &HERO_AND_CAMERA.replace("\"zoom\"", "\"enabled\": false, \"zoom\"").replace("900", "600"),
    );
    fixture.run(&format!("convert {SCENE} Game/packed.caf")).assert_success();
    fixture.run("render Game/Game.caffeineproject --scene packed.caf --out a.png").assert_success();
    assert_eq!(load_texture(&fixture.path("a.png")).unwrap().pixel(1240, 360), [255, 0, 0, 255]);
}

#[test]
fn render_draws_lit_meshes_through_a_3d_camera() {
    let fixture = CliFixture::new();
    fixture.write_scene(
        r#"{"id": "0000000000000001", "components": {"MeshRenderer": {}, "Material": {"baseColorTexture": HERO}}},
           {"id": "0000000000000002", "components": {"Transform": {"position": [0, 0, 3]}, "Camera3D": {}, "Light": {}}}"#,
    );
    fixture.run("render Game --out a.png --size 64x64").assert_success();
    let image = load_texture(&fixture.path("a.png")).unwrap();
    assert!(matches!(
        [image.pixel(26, 26), image.pixel(2, 2)],
        [[120..=255, 0..=110, 0..=110, 255], [0, 0, 0, 255]]
    ));
}

#[test]
fn convert_and_inspect_round_trip() {
    let fixture = CliFixture::new();
    fixture.run("convert Game/hero.png hero.caf").assert_success();
    for file in ["Game/hero.png", "hero.caf"] {
        let metadata: serde_json::Value =
            fixture.run(&format!("inspect {file}")).assert_success().parse().unwrap();
        assert_eq!(metadata, serde_json::json!({"type": "Texture", "width": 40, "height": 20}));
    }
    fixture.run(&format!("convert {SCENE} main.caf")).assert_success();
    fixture.run("convert main.caf again.caffeine.scene").assert_success();
    assert_eq!(fixture.read("again.caffeine.scene"), fixture.read(SCENE));
    fixture.run("convert hero.caf hero.caffeine.scene").assert_failure("only to .caf");
}

/// Returns a WAV file with 0.25 s of silence, in 8-bit mono at 8 kHz.
fn build_wav() -> Vec<u8> {
    let encode = |numbers: &[u32]| {
        numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>()
    };
    let format = encode(&[16, 0x0001_0001, 8000, 8000, 0x0008_0001]);
    [b"RIFF", &encode(&[2036])[..], b"WAVEfmt ", &format, b"data", &encode(&[2000]), &[128; 2000]]
        .concat()
}

#[test]
fn sounds_fonts_and_scripts_are_inspected_and_checked() {
    let fixture = CliFixture::new();
    let files = [
        ("step.WAV", &build_wav()[..], r#""type":"Audio","seconds":0.25,"#),
        ("sans.ttf", dejavu::sans::regular(), r#""type":"Font","family":"DejaVu Sans","#),
        ("walk.lua", b"local walk = { speed = 1 }\nreturn walk", r#""type":"Script","lines":2"#),
    ];
    for (name, bytes, expected) in files {
        fs::write(fixture.path("Game").join(name), bytes).unwrap();
        let stdout = fixture.run(&format!("inspect Game/{name}")).assert_success();
        assert!(stdout.contains(expected), "{stdout}");
    }
    fixture.run("check Game").assert_success();
    for (name, bytes, _) in files {
        fs::write(fixture.path("Game").join(name), &bytes[..20]).unwrap();
        fixture.run(&format!("inspect Game/{name}")).assert_failure(name);
        fixture.run("check Game").assert_failure(name);
    }
}

#[test]
fn convert_imports_a_tiled_map_into_the_project_that_holds_it() {
    let fixture = CliFixture::new();
    let map = r#"<map orientation="orthogonal" width="2" height="1" tilewidth="20" tileheight="20">
        <tileset firstgid="1" tilewidth="20" tileheight="20"><image source="hero.png"/></tileset>
        <layer width="2" height="1"><data encoding="csv">0,2</data></layer></map>"#;
    for file in ["map.tmx", "Game/map.tmx"] {
        fs::write(fixture.path(file), map).unwrap();
    }
    fixture
        .run(&format!("convert map.tmx {SCENE}"))
        .assert_failure("a map that is not inside a project");
    fixture.run("convert Game/map.tmx Game/Room.caffeine.prefab").assert_success();
    fixture.run(&format!("convert Game/map.tmx {SCENE}")).assert_success();
    fixture.run("check Game").assert_success();
    fixture.run("render Game --out a.png --size 40x20").assert_success();
    let image = load_texture(&fixture.path("a.png")).unwrap();
    assert_eq!([19, 20, 39].map(|x| image.pixel(x, 0)[0]), [0, 255, 255]);
}

#[test]
fn convert_imports_a_lumin_project_whose_scripts_run() {
    let fixture = CliFixture::new();
    let id = "0f8fad5bd9cb469fa16570867728950e";
    let record = format!(r#"{{"id": "{id}", "type": "Script", "path": "Content/a.lua"}}"#);
    let scene =
        format!(r#"{{"formatVersion": 1, "actors": [{{"scripts": [{{"asset": "{id}"}}]}}]}}"#);
    for (file, text) in [
        ("Old.luminproject", r#"{"formatVersion": 1}"#),
        (".lumin/AssetRegistry.json", &format!(r#"{{"formatVersion": 1, "assets": [{record}]}}"#)),
        ("Scenes/Main.lumin.scene", &scene),
        ("Content/a.lua", "return {on_spawn = function(_, level) level:spawn_script('b.lua') end}"),
        ("Content/b.lua", "return {on_spawn = function() print('beside') end}"),
    ] {
        let file = fixture.path("Old").join(file);
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, text)).unwrap();
    }
    fixture.run("convert Old/Old.luminproject New").assert_success();
    assert_eq!(fixture.run("run New --headless --ticks 2").assert_success(), "beside\n");
    fixture.run("convert Old/Old.luminproject New").assert_failure("not empty");
}

#[test]
fn check_names_each_broken_file() {
    let fixture = CliFixture::new();
    fixture.write_scene(HERO_AND_CAMERA);
    assert_eq!(fixture.run("check Game").assert_success(), "0 errors, 0 warnings\n");
    fs::rename(fixture.path("Game/hero.png"), fixture.path("hero.png")).unwrap();
    fs::write(fixture.path("Game/cut.png"), &fs::read(fixture.path("hero.png")).unwrap()[..50])
        .unwrap();
    fs::write(fixture.path("Game/New.caffeine.scene"), r#"{"formatVersion": 7}"#).unwrap();
    let output = fixture.run("check Game");
    for expected in [
        "SpriteRenderer.texture: hero.png is missing",
        "cut.png: ",
        "New.caffeine.scene: formatVersion: format version 7",
    ] {
        output.assert_failure(expected);
    }
    fixture.run("render Game --out a.png").assert_failure("hero.png is missing");
}

#[test]
fn wrong_usage_is_status_2_and_a_wrong_path_is_status_1() {
    let fixture = CliFixture::new();
    for arguments in [
        "render Game",
        "render Game --out a.png --size 0x5",
        "render Game --out a.jpg",
        "new X --template nothing",
        "--frobnicate",
    ] {
        assert_eq!(fixture.run(arguments).status, 2, "{arguments}");
    }
    fixture.run("new Game").assert_failure("not empty");
    fixture.run("check Nowhere").assert_failure("Nowhere");
    fixture.run("render Game --out a.png --scene ../x").assert_failure("leaves the project");
}

#[test]
#[cfg(target_os = "linux")]
fn a_missing_display_or_adapter_is_reported_with_a_hint() {
    let fixture = CliFixture::new();
    fixture.run("Game").assert_failure("there is no display");
    let run_without_adapter = |arguments: &[&str]| {
        run_command(fixture.command(STUDIO).args(arguments).env("WGPU_BACKEND", "metal"))
    };
    run_without_adapter(&["render", "Game", "--out", "a.png"])
        .assert_failure("mesa-vulkan-drivers");
    run_without_adapter(&["check", "Game"]).assert_success();
}

#[test]
#[cfg(unix)]
fn a_write_that_runs_out_of_space_preserves_the_old_file() {
    let fixture = CliFixture::new();
    let before = fixture.read(SCENE);
    let entities: Vec<_> = (0..100).map(|number| format!(r#"{{"id": "{number:016x}"}}"#)).collect();
    fs::write(
        fixture.path("big.caffeine.scene"),
        format!(r#"{{"formatVersion": 1, "entities": [{}]}}"#, entities.join(",")),
    )
    .unwrap();
    // A file size limit fails a write partway, as a full disk does.
    let script =
        format!("trap '' XFSZ; ulimit -f 4; exec \"$0\" convert big.caffeine.scene {SCENE}");
    run_command(fixture.command("sh").args(["-c", &script, STUDIO]))
        .assert_failure("Main.caffeine.scene: cannot write the file");
    assert_eq!(
        (fixture.read(SCENE), fs::read_dir(fixture.path("Game/Scenes")).unwrap().count()),
        (before, 1)
    );
}
