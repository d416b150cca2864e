//! Renames that follow references, and the File menu's scene commands.

use caffeine_editor::imgui::Key;
use caffeine_scene::Scripts;

use crate::harness::{SCENE, StudioFixture, build_scene_text};

const TITLE_SCENE: &str = "Scenes/Title.caffeine.scene";

fn get_start_scene(ui: &mut StudioFixture) -> String {
    ui.context().project().unwrap().start_scene().to_string()
}

#[test]
fn literal_blocks_deletion_and_follows_a_rename_in_one_undo_step() {
    let mut ui = StudioFixture::new("");
    ui.add_file("a.lua", "\r\nx = 'Content/hero.png'");
    ui.click_sequence(&["folder:Content", "asset:hero.png"]);
    ui.press(&[Key::Delete]);
    assert!(ui.shows_text("cannot be deleted") && ui.shows_text("a.lua, line 2"));
    ui.click_sequence(&["Close", "asset:hero.png"]);
    ui.press(&[Key::F2]);
    ui.fill("New name", "ada");
    assert_eq!(ui.read_file("a.lua"), "\r\nx = 'Content/ada.png'");
    assert_eq!(ui.context().history().undo_count(), 1);
    ui.press_ctrl(Key::Z);
    assert_eq!(ui.read_file("a.lua"), "\r\nx = 'Content/hero.png'");
    assert!(ui.resolve_path("Content/hero.png").exists() && !ui.context().is_dirty());
}

#[test]
fn renamed_scene_keeps_its_references_and_its_journal() {
    let mut ui = StudioFixture::new("");
    ui.add_file("a.lua", format!("level:load_scene('{SCENE}')"));
    ui.click_sequence(&["File", "Rename Scene…"]);
    ui.fill("New name", "Title");
    assert_eq!(ui.project().editor.title(), "Title");
    assert_eq!(get_start_scene(&mut ui), TITLE_SCENE);
    assert!(ui.read_file("a.lua").contains(TITLE_SCENE) && !ui.resolve_path(SCENE).exists());
    ui.press_ctrl(Key::Z);
    assert_eq!(ui.project().editor.title(), "Main");
    assert_eq!(get_start_scene(&mut ui), SCENE);

    ui.click_sequence(&["Add an empty entity", "File", "Rename Scene…"]);
    ui.fill("New name", "Title");
    let mut ui = ui.crash_and_reopen(|_| ());
    ui.click("Recover");
    assert_eq!(ui.project().editor.title(), "Title*");
    assert_eq!(ui.format_hierarchy(), "Entity");
}

#[test]
fn scene_is_duplicated_and_is_deleted_only_when_unused() {
    let mut ui = StudioFixture::new(r#"{"id": #1, "name": "Hero"}"#);
    ui.click_sequence(&["File", "Delete Scene"]);
    assert!(ui.shows_text("The project, as its start scene"));
    ui.click_sequence(&["Close", "File", "Duplicate Scene…"]);
    ui.fill("New name", "Title");
    assert!(ui.read_file(TITLE_SCENE).contains("Hero"));
    ui.press_ctrl(Key::Z);
    assert!(!ui.resolve_path(TITLE_SCENE).exists());
    ui.press_ctrl(Key::Y);

    ui.click("folder:Scenes");
    ui.double_click("asset:Title.caffeine.scene");
    assert_eq!(ui.project().editor.title(), "Title");
    ui.click_sequence(&["File", "Delete Scene"]);
    assert!(!ui.resolve_path(TITLE_SCENE).exists());
    assert_eq!(ui.project().editor.title(), "Main");
    ui.press_ctrl(Key::Z);
    assert!(ui.read_file(TITLE_SCENE).contains("Hero"));
}

#[test]
fn hidden_and_locked_flags_follow_a_duplicated_or_renamed_scene() {
    let list_scenes_with_flags = |ui: &mut StudioFixture| {
        let text = ui.read_file(".caffeine/editor/visibility.json");
        let file: serde_json::Value = serde_json::from_str(&text).unwrap();
        let mut paths: Vec<_> = file["scenes"].as_object().unwrap().keys().cloned().collect();
        paths.sort();
        paths
    };
    let mut ui = StudioFixture::new(r#"{"id": #1, "name": "Hero"}, {"id": #2, "name": "Rock"}"#);
    ui.click_sequence(&["hide:Hero", "lock:Rock", "File", "Rename Scene…"]);
    ui.fill("New name", "Title");
    assert_eq!(list_scenes_with_flags(&mut ui), [TITLE_SCENE]);
    ui.press_ctrl(Key::Z);
    assert_eq!(list_scenes_with_flags(&mut ui), [SCENE]);

    ui.click_sequence(&["File", "Duplicate Scene…"]);
    ui.fill("New name", "Copy");
    assert_eq!(list_scenes_with_flags(&mut ui), ["Scenes/Copy.caffeine.scene", SCENE]);

    // The copy is renamed while it is not open.
    ui.click_sequence(&["folder:Scenes", "asset:Copy.caffeine.scene"]);
    ui.press(&[Key::F2]);
    ui.fill("New name", "Title");
    assert_eq!(list_scenes_with_flags(&mut ui), [SCENE, TITLE_SCENE]);
    ui.double_click("asset:Title.caffeine.scene");
    assert_eq!(ui.project().editor.title(), "Title");
    assert!(ui.entity("Hero").is_hidden());

    ui.click_sequence(&["File", "Save As…"]);
    ui.submit_text("Variant");
    assert_eq!(
        list_scenes_with_flags(&mut ui),
        [SCENE, TITLE_SCENE, "Scenes/Variant.caffeine.scene"]
    );
}

#[test]
fn action_in_use_is_renamed_in_scripts_and_cannot_be_removed() {
    let mut ui = StudioFixture::new("");
    ui.add_file("a.lua", "input.down('click')");
    ui.focus_panel("Project Settings");
    ui.resize(1600, 2400).unwrap();
    ui.click("remove:click");
    assert!(ui.shows_text("a.lua, line 1"));
    ui.click("Close");
    let remove_button = ui.wait_for_rect("remove:click");
    ui.click(remove_button.center() - caffeine_math::Vec2::x() * remove_button.width);
    ui.fill("New name", "tap");
    assert_eq!(ui.read_file("a.lua"), "input.down('tap')");
    assert!(ui.context().project().unwrap().settings().input.contains_key("tap"));
    ui.press_ctrl(Key::Z);
    assert_eq!(ui.read_file("a.lua"), "input.down('click')");
    assert!(ui.context().project().unwrap().settings().input.contains_key("click"));
}

#[test]
fn undeclared_property_is_carried_over_in_every_scene_and_undone() {
    let mut ui = StudioFixture::new("");
    ui.add_file("a.lua", "return { properties = { velocity = 1 } }");
    let script = ui.context().assets.catalog().id_of(&"a.lua".parse().unwrap()).unwrap();
    let scene = build_scene_text(&format!(
        r#"{{"id": #1, "name": "Hero", "components":
            {{"Scripts": {{"scripts": [{{"script": "{script}", "properties": {{"speed": 5}}}}]}}}}}}"#
    ));
    ui.add_file(TITLE_SCENE, &scene);
    ui.add_file(SCENE, &scene);
    ui.click_sequence(&["entity:Hero", "Carry Over To…", "velocity"]);
    let assert_property = |ui: &mut StudioFixture, name: &str| {
        let properties = ui.entity("Hero").get::<Scripts>().unwrap().scripts[0].properties.clone();
        assert_eq!((properties.len(), properties[name].as_f64()), (1, Some(5.0)));
        assert!([SCENE, TITLE_SCENE].iter().all(|path| ui.read_file(path).contains(name)));
        assert!(!ui.context().is_dirty());
    };
    assert_property(&mut ui, "velocity");
    ui.press_ctrl(Key::Z);
    assert_property(&mut ui, "speed");
    assert_eq!(ui.read_file(TITLE_SCENE), scene);
}
