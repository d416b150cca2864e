//! Tests for references in string literals and script properties: checking, usage and renaming.

use std::fs;

use caffeine_assets::{FileError, Log, ProjectPath, encode_text_like};
use caffeine_ecs::Value;
use caffeine_scene::{
    AssetUsage, Refactoring, SceneSerializer, Scripts, builtin_registry, check, convert, inspect,
    open_assets,
};

use crate::{export::ProjectFixture, id, make_scene_json};

const MAIN: &str = "Scenes/Main.caffeine.scene";

fn parse_path(text: &str) -> ProjectPath {
    text.parse().unwrap()
}

fn create_move(from: &str, to: &str) -> Refactoring {
    Refactoring::move_file(parse_path(from), parse_path(to))
}

impl ProjectFixture {
    fn list_diagnostics(&self) -> Vec<String> {
        let log = Log::buffered().with_project_directory(self.project.root());
        let diagnostics = check(&self.project, &builtin_registry()).unwrap();
        diagnostics.iter().map(|diagnostic| log.strip_project_path(diagnostic)).collect()
    }

    fn read_text(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn refactor(&mut self, refactoring: &Refactoring) -> Result<Refactoring, FileError> {
        let mut assets = open_assets(self.project.root()).unwrap();
        let project = Some(&mut self.project);
        refactoring.apply_to_project(&mut assets, project, &builtin_registry(), &Log::buffered())
    }

    /// Returns the JSON of a `Scripts` component that attaches `script` with `properties`.
    fn format_scripts(&self, script: &str, properties: &str) -> String {
        let script = self.get_asset_id(script);
        format!(r#"{{"scripts": [{{"script": "{script}", "properties": {properties}}}]}}"#)
    }

    fn write_scripted_scene(&self, path: &str, script: &str, properties: &str) {
        let scripts = self.format_scripts(script, properties);
        let entity =
            format!(r#"{{"id": #1, "name": "A", "components": {{"Scripts": {scripts}}}}}"#);
        self.write(path, make_scene_json(&entity));
    }
}

#[test]
fn check_reports_the_line_of_each_broken_literal() {
    let fixture = ProjectFixture::new();
    let statements = [
        r#"require("gone")"#,
        "require 'lib.gone'",
        "level:spawn([[gone.caffeine.prefab]], 1, 2)",
        "level:load_scene [==[gone.caffeine.scene]==]",
        r#"level:preload_scene(x and "\103one\x2ecaffeine\u{2e}scene" or y)"#,
        r#"if input.down("gone") then end"#,
        r#"audio.play("gone.wav", { volume = 1 })"#,
        r#"actor:add_script("gone")"#,
        r#"actor:find_child("a").SpriteRenderer.texture = "gone.png""#,
        r#"actor:add_component("Text", { text = "a.ttf", font = "gone.ttf" })"#,
        r#"local sprite = actor.SpriteRenderer sprite.texture = "gone2.png""#,
        r#"local play <const> = audio.play play("gone3.wav")"#,
        r#"local NAME = "gone4" input.axis(NAME)"#,
        r#"M = { on_tick = function(a, l) l:spawn("gone5.caffeine.prefab") end }"#,
    ];
    fixture.write("a.lua", "--[[\r\n]] x = 'a\\z\r\n b'\r\n".to_owned() + &statements.join("\r\n"));
    let diagnostics = fixture.list_diagnostics();
    assert_eq!(diagnostics.len(), statements.len(), "{diagnostics:#?}");
    for (diagnostic, line) in diagnostics.iter().zip(4..) {
        let is_at_line = diagnostic.starts_with(&format!("error: a.lua: line {line}: "));
        assert!(is_at_line && diagnostic.contains("gone"), "{diagnostic}");
    }
}

#[test]
fn check_ignores_comments_other_text_computed_paths_and_shadowed_functions() {
    let fixture = ProjectFixture::new();
    fixture.write(
        "a.lua",
        r#"-- require("gone")
        --[==[ ]] audio.play("gone.wav") ]==]
        print("gone.png", 'require("gone")', [[input.down("gone")]], "\"", require("lib.lazy"))
        audio.play("Sounds/" .. name .. ".wav")
        audio.play(directory .. "gone.wav")
        audio.play(("gone%d.wav"):format(1))
        audio.play(string.format("gone%d.wav", 1))
        audio.play(sounds["gone"])
        input.down(mode == "gone" and "jump" or "fire")
        pcall(require, "gone")
        pcall(function() return require("gone") end)
        spawner:spawn("gone") my.audio.play("gone") pool:add_script("gone")
        theme.Text.font = "big"
        actor.Text.text = "gone.ttf"
        label, actor.Text.font = "gone.txt", nil
        do local input = Keys.new() input.down("gone") end
        for _, level in ipairs(levels) do level:spawn("gone") end
        local function run(audio) audio.play("gone") end
        local action = "" action = "jump" input.down(action)"#,
    );
    fixture.write("lib/lazy.lua", "return function() return require('beside') end");
    fixture.write("b.lua", "function require(name) end require('gone')");
    fixture.write("Cast/c.lua", "require('lib.lazy')()");
    fixture.write("Cast/beside.lua", "return {}");
    assert_eq!(fixture.list_diagnostics(), [""; 0]);
}

#[test]
fn move_updates_literals_and_preserves_encoding_and_line_endings() {
    let mut fixture = ProjectFixture::new();
    fixture.write_png("Art/a.png", 1, 1);
    let before = "-- \"Art/a.png\" é\r\nx = { \"Art/a.png\", 'Art\\x2fa.png',\n[[\r\nArt/a.png]], d .. \"Art/a.png\" }";
    let after = "-- \"Art/a.png\" é\r\nx = { \"it's.png\", 'it\\'s.png',\n[[\r\nit's.png]], d .. \"Art/a.png\" }";
    let marks: [&[u8]; 4] = [b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
    let assert_scripts = |fixture: &ProjectFixture, expected: &str| {
        for (index, mark) in marks.into_iter().enumerate() {
            let bytes = fs::read(fixture.path(&format!("{index}.lua"))).unwrap();
            assert!(bytes.starts_with(mark));
            assert_eq!(caffeine_assets::decode_text(&bytes).unwrap(), expected);
        }
    };
    for (index, mark) in marks.into_iter().enumerate() {
        fixture.write(&format!("{index}.lua"), encode_text_like(mark, before));
    }
    let usage = AssetUsage::new(fixture.reader(), &parse_path("Art/a.png"));
    let users = usage.find_in_scripts(&builtin_registry());
    assert_eq!((users.len(), users[1].to_string()), (8, "0.lua, line 3".into()));

    let undo = fixture.refactor(&create_move("Art/a.png", "it's.png")).unwrap();
    assert_scripts(&fixture, after);
    let redo = fixture.refactor(&undo).unwrap();
    assert_scripts(&fixture, before);

    let undo = fixture.refactor(&redo).unwrap();
    fixture.write("0.lua", "later_work(\"it's.png\")");
    fixture.refactor(&undo).unwrap();
    assert_eq!(fixture.read_text("0.lua"), "later_work(\"Art/a.png\")");
}

#[test]
fn moving_a_script_keeps_every_module_name_resolving_to_the_same_file() {
    let mut fixture = ProjectFixture::new();
    fixture.write("Content/Scripts/lib/util.lua", "require 'peer'");
    fixture.write("Content/Scripts/lib/peer.lua", "");
    fixture.write("math2.lua", "");
    let names = |dotted: &str, stem: &str| {
        let slashed = dotted.replace('.', "/");
        format!(
            "require('{dotted}') pcall(require, '{slashed}') level:spawn_script('{slashed}.lua') \
             other:get_state('{stem}') storage.load('lib.util')"
        )
    };
    fixture.write("Content/Scripts/a.lua", names("lib.util", "util"));
    fixture.write("Content/Scripts/core/b.lua", "require('math2')");
    let refactoring = create_move("Content/Scripts/lib/util.lua", "Content/Scripts/core/math2.lua");
    fixture.refactor(&refactoring).unwrap();
    assert_eq!(fixture.read_text("Content/Scripts/a.lua"), names("core.math2", "math2"));
    assert_eq!(fixture.read_text("Content/Scripts/core/math2.lua"), "require 'lib.peer'");
    assert_eq!(fixture.read_text("Content/Scripts/core/b.lua"), "require('../../../math2')");
    assert_eq!(fixture.list_diagnostics(), [""; 0]);
}

#[test]
fn scene_rename_updates_the_start_scene_literals_and_properties() {
    let mut fixture = ProjectFixture::new();
    fixture.write("door.lua", format!("return {{ properties = {{ next = '{MAIN}' }} }}"));
    fixture.write_scripted_scene(
        "B.caffeine.scene",
        "door.lua",
        &format!(r#"{{"next": "{MAIN}"}}"#),
    );
    let before = fixture.read_text("B.caffeine.scene");
    let usage = AssetUsage::new(fixture.reader(), &parse_path(MAIN));
    assert_eq!(usage.find_in_project(&builtin_registry()).unwrap()[0].name, "A");

    let undo = fixture.refactor(&create_move(MAIN, "Title.caffeine.scene")).unwrap();
    assert_eq!(fixture.project.start_scene().as_str(), "Title.caffeine.scene");
    for file in ["door.lua", "B.caffeine.scene"] {
        assert!(fixture.read_text(file).contains("Title.caffeine.scene"), "{file}");
    }
    assert_eq!(fixture.list_diagnostics(), [""; 0]);
    fixture.refactor(&undo).unwrap();
    assert_eq!(fixture.project.start_scene().as_str(), MAIN);
    assert_eq!(fixture.read_text("B.caffeine.scene"), before);
}

#[test]
fn failed_rename_changes_nothing() {
    let mut fixture = ProjectFixture::new();
    fixture.write_png("a.png", 1, 1);
    fixture.write("1.lua", "x = 'a.png'");
    fixture.write("2.lua", "x = 'a.png'");
    let mut permissions = fs::metadata(fixture.path("2.lua")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(fixture.path("2.lua"), permissions).unwrap();
    let error = fixture.refactor(&create_move("a.png", "b.png")).unwrap_err();
    assert!(error.to_string().contains("2.lua"), "{error}");
    assert!(fixture.path("a.png").exists() && fixture.read_text("1.lua") == "x = 'a.png'");
}

#[test]
fn action_rename_updates_only_action_arguments() {
    let mut fixture = ProjectFixture::new();
    let script = |name| {
        format!("local A = '{name}' input.down(A) input.pressed '{name}' actor:play('jump')")
    };
    fixture.write("a.lua", script("jump"));
    let error = fixture.refactor(&Refactoring::rename_action("jump", "fire")).unwrap_err();
    assert!(error.to_string().contains("already an input action \"fire\""), "{error}");
    fixture.refactor(&Refactoring::rename_action("jump", "leap")).unwrap();
    assert_eq!(fixture.read_text("a.lua"), script("leap"));
    assert_eq!(fixture.project.settings().input["leap"].positive, ["Space", "PadSouth"]);
    assert_eq!(fixture.list_diagnostics(), [""; 0]);
}

#[test]
fn undeclared_property_is_reported_and_carried_over_without_new_overrides() {
    let mut fixture = ProjectFixture::new();
    fixture.write("a.lua", "return { properties = { velocity = 1, route = {} } }");
    fixture.write_scripted_scene("P.caffeine.prefab", "a.lua", r#"{"speed": 5, "route": [1]}"#);
    let prefab = fixture.get_asset_id("P.caffeine.prefab");
    let instances =
        format!(r#"{{"id": #2, "prefab": "{prefab}"}}, {{"id": #3, "prefab": "{prefab}"}}"#);
    fixture.write(MAIN, make_scene_json(&instances));
    let registry = builtin_registry();
    let reader = fixture.reader();
    let serializer = SceneSerializer::new(&registry).with_reader(&reader);
    let mut world = serializer.read(&parse_path(MAIN)).unwrap().world;
    let mut scripts = world.get::<Scripts>(id(3)).unwrap().clone();
    scripts.scripts[0].properties.insert("speed".into(), Value::Int(7));
    world.insert(id(3), scripts).unwrap();
    serializer.save(&world, &fixture.path(MAIN)).unwrap();
    let diagnostics = fixture.list_diagnostics();
    let is_expected = |text: &String| {
        text.starts_with("warning")
            && text.contains("a.lua does not declare the property \"speed\"")
    };
    assert!(diagnostics.len() == 2 && diagnostics.iter().all(is_expected), "{diagnostics:#?}");

    let script = fixture.get_asset_id("a.lua");
    fixture.refactor(&Refactoring::rename_property(script, "speed", "velocity")).unwrap();
    assert_eq!(fixture.list_diagnostics(), [""; 0]);
    let world = serializer.read(&parse_path(MAIN)).unwrap().world;
    let get_velocity = |number| {
        world.get::<Scripts>(id(number)).unwrap().scripts[0].properties["velocity"].as_f64()
    };
    assert_eq!([2, 3].map(get_velocity), [Some(5.0), Some(7.0)]);
    assert_eq!(fixture.read_text(MAIN).matches("velocity").count(), 1);
}

#[test]
fn unsupported_format_is_named() {
    let fixture = ProjectFixture::new();
    fixture.write("theme.mp3", "");
    fixture.write("a.lua", "audio.play('theme.mp3')");
    fixture.write("c.png", "GIF89a....");
    fixture.write("d.ttf", "wOF2....");
    let diagnostics = fixture.list_diagnostics().join("\n");
    for format in ["MP3", "GIF", "WOFF2"] {
        assert!(diagnostics.contains(&format!("not read the {format} format")), "{diagnostics}");
    }
}

#[test]
fn inspect_and_convert_name_an_unsupported_format() {
    let fixture = ProjectFixture::new();
    let registry = builtin_registry();
    fixture.write("x.mp3", "ID3");
    fixture.write("x.webp", "RIFF....WEBPVP8 ");
    let error = inspect(&fixture.path("x.mp3"), &registry).unwrap_err();
    assert!(error.to_string().contains("the MP3 format"), "{error}");
    let error = convert(&fixture.path("x.webp"), &fixture.path("x.caf"), &registry).unwrap_err();
    assert!(error.to_string().contains("the WebP format"), "{error}");
}

#[test]
fn font_with_only_svg_colors_gets_a_warning() {
    let fixture = ProjectFixture::new();
    let mut font = include_bytes!("../../templates/platformer/Content/Fonts/bean.ttf").to_vec();
    fixture.write("plain.ttf", &font);
    // Retag the optional `post` table, and move its 16-byte record first to keep the directory sorted.
    let record_offset = font.windows(4).position(|tag| tag == b"post").unwrap();
    font[record_offset..record_offset + 4].copy_from_slice(b"SVG ");
    font[12..record_offset + 16].rotate_right(16);
    fixture.write("color.ttf", &font);

    let mut diagnostics = fixture.list_diagnostics();
    diagnostics.retain(|diagnostic| diagnostic.contains(".ttf"));
    assert_eq!(diagnostics.len(), 1, "{diagnostics:?}");
    assert!(diagnostics[0].contains("color.ttf: colour glyphs in the `SVG ` table"));
    let (_, warnings) = inspect(&fixture.path("color.ttf"), &builtin_registry()).unwrap();
    assert_eq!(warnings.len(), 1);
    assert!(warnings[0].to_string().contains("`SVG ` table"));
}

#[test]
fn composed_and_decomposed_names_are_equivalent() {
    let fixture = ProjectFixture::new();
    fixture.write("cafe\u{301}/a.lua", "");
    fixture.write("\u{e9}.caffeine.scene", make_scene_json(""));
    fixture.write("b.lua", "require('caf\u{e9}.a') level:load_scene('e\u{301}.caffeine.scene')");
    assert_eq!(fixture.list_diagnostics(), [""; 0]);

    let script = fixture.get_asset_id("caf\u{e9}/a.lua");
    fixture.write("cafe\u{301}/a.lua", "-- Changed.");
    fs::rename(fixture.path("cafe\u{301}"), fixture.path("caf\u{e9}")).unwrap();
    assert_eq!(fixture.get_asset_id("cafe\u{301}/a.lua"), script);
}

#[cfg(target_os = "linux")]
#[test]
fn stray_names_are_ignored_and_case_conflicts_are_warnings() {
    let fixture = ProjectFixture::new();
    fixture.write("Notes/a: todo.txt", "");
    fixture.write("Notes/back\\slash.txt", "");
    assert_eq!(fixture.list_diagnostics(), [""; 0]);
    fixture.write_png("Hero.png", 1, 1);
    fixture.write_png("hero.png", 2, 2);
    fixture.write_png("b: sketch.png", 3, 3);
    let warnings: Vec<_> =
        fixture.export().unwrap().warnings.iter().map(ToString::to_string).collect();
    assert!(
        matches!(&warnings[..], [skipped, conflict] if skipped.contains("sketch.png: skipped")
            && conflict.contains("hero.png: the name differs only in case from Hero.png")),
        "{warnings:?}"
    );
}
