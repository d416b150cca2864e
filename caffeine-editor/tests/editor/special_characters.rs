//! Names that contain `##` (ImGui's id separator), `%s` (a format specifier) and slashes.

use std::fs;

use caffeine_ecs::Value;
use caffeine_editor::imgui::Key;
use caffeine_render::RenderDevice;
use caffeine_scene::Scripts;

use crate::harness::StudioFixture;

/// Gives `name` to one object of each kind, and returns a row of pixels from each widget that
/// displays it.
fn capture_name_rows(name: &str) -> Vec<(&'static str, Vec<[u8; 4]>)> {
    let entities = format!(r#"{{"id": #1, "name": "{name}", "components": {{"TileMap": {{}}}}}}"#);
    let mut ui = StudioFixture::with_device(&RenderDevice::new().unwrap(), &entities);
    let mut pixel_rows = vec![];
    let mut capture_row = |ui: &mut StudioFixture, label: &'static str| {
        let area = ui.wait_for_rect(&label.replace('*', name));
        let screen = ui.screenshot().unwrap();
        let row =
            (0..area.width as u32).map(|x| screen.pixel(area.x as u32 + x, area.center().y as u32));
        pixel_rows.push((label, row.collect()));
    };
    ui.click(&*format!("entity:{name}"));
    capture_row(&mut ui, "entity:*");
    ui.focus_panel("Tile Palette");
    ui.click_sequence(&["Layer settings", "Add Tile Set"]);
    ui.fill("TileLayer.name", name);
    ui.fill("TileSet.name", name);
    capture_row(&mut ui, "layer:*");
    capture_row(&mut ui, "Tile set");

    ui.focus_panel("Inspector");
    ui.click("folder:Content");
    ui.double_click("asset:hero.png");
    ui.add_component("Animator");
    ui.click("Open Animation");
    ui.fill("Frame event", name);
    ui.fill("Clip.name", name);
    for label in ["clip:*", "Frame event", "SpriteAnimator.clip"] {
        capture_row(&mut ui, label);
    }

    ui.run_lua(&format!("print('{name}')"));
    capture_row(&mut ui, "log:*");
    capture_row(&mut ui, "status:*");
    ui.click_sequence(&[&format!("entity:{name}"), "Edit", "Duplicate", "Edit"]);
    capture_row(&mut ui, "Undo Duplicate *");
    ui.click_sequence(&[&format!("Undo Duplicate {name}"), "Play (F5)"]);
    ui.fill("Transform.position.x", "5");
    ui.click_sequence(&["Stop (F8)", "Keep Changes… (F9)"]);
    capture_row(&mut ui, "keep:Set Position");
    pixel_rows
}

#[test]
fn every_panel_draws_names_untruncated() {
    let [first, second] = ["##%s/I", "##%s/W"].map(capture_name_rows);
    for ((label, first), (_, second)) in first.into_iter().zip(second) {
        assert!(first != second, "{label} does not show the end of its name");
    }
}

#[test]
fn files_properties_and_actions_store_names_verbatim_or_reject_them() {
    let mut ui = StudioFixture::new(r#"{"id": #1, "name": "../a ## %s"}"#);
    ui.right_click("entity:../a ## %s");
    ui.click("Make Prefab");
    assert!(ui.resolve_path("___a ## %s.caffeine.prefab").exists());

    ui.click_sequence(&["Add Component", "New Script…"]);
    for name in ["../up", "a/b", r"a\b"] {
        ui.fill("New name", name);
        assert!(ui.shows_text("cannot contain"), "{name}");
    }
    ui.fill("New name", "## 100%s");
    assert!(ui.shows_text("slot:## 100%s.lua"));
    ui.add_file("Content/Scripts/## 100%s.lua", "return { properties = { ['a##%s/b'] = '' } }");
    ui.fill("Scripts.scripts.0.a##%s/b", "%n##");
    let saved = &ui.entity("../a ## %s").get::<Scripts>().unwrap().scripts[0].properties;
    assert_eq!(saved.get("a##%s/b"), Some(&Value::Text("%n##".into())));
    assert!(ui.shows_text("Reset a##%s/b"));

    // In a recording, `#` starts a comment.
    ui.resize(1600, 2000).unwrap();
    ui.focus_panel("Project Settings");
    ui.fill("New action", "a##b");
    ui.wait_for_log("\"a##b\" cannot name an action");
    ui.fill("New action", "%s/b");
    ui.click("control:PadEast");
    assert_eq!(ui.context().project().unwrap().settings().input["%s/b"].positive, ["PadEast"]);

    let player = ui.home.path().join("player");
    fs::write(&player, "").unwrap();
    ui.project().editor.set_player(player);
    ui.press_ctrl(Key::S);
    ui.click_sequence(&["Build", "Export…"]);
    ui.fill("File name", "## 100%s");
    ui.wait_for_log("Exported");
    assert!(ui.home.path().join("## 100%s/Game.caf").exists());
}
