//! Project templates, Lumin import, and export from the Build menu.

use std::fs;

use caffeine_editor::imgui::Key;
use caffeine_scene::Template;

use crate::harness::{SCENE, StudioFixture};

fn start_with_stub_player(entities: &str) -> StudioFixture {
    let mut ui = StudioFixture::new(entities);
    let player = ui.home.path().join("player");
    fs::write(&player, "#!/bin/sh\ntouch \"$0.ran\"\n").unwrap();
    ui.project().editor.set_player(player);
    ui
}

#[test]
fn export_prompts_to_save_and_export_and_run_launches_the_game() {
    let mut ui = start_with_stub_player("");
    ui.click_sequence(&["Add an empty entity", "Build", "Export…", "Save", "Export"]);
    ui.wait_for_log("Exported");
    ui.wait_for_log("Included Content/hero.png");
    let output_directory = ui.home.path().join("Game Export");
    assert!(ui.read_file(SCENE).contains("Entity") && output_directory.join("Game.caf").exists());
    if cfg!(unix) {
        ui.press(&[Key::ModCtrl, Key::F5]);
        ui.wait_until("the game to start", |_| output_directory.join("Game.ran").exists());
    }
}

#[test]
fn export_of_an_invalid_project_fails_and_lists_its_errors() {
    let missing_id = "0f8fad5bd9cb469fa16570867728950e";
    let mut ui = start_with_stub_player(&format!(
        r#"{{"id": #1, "name": "Ghost", "components": {{"SpriteRenderer": {{"texture": "{missing_id}"}}}}}}"#
    ));
    ui.click_sequence(&["Build", "Export…", "Export"]);
    let labels = ui.labels();
    let dialog = labels.iter().skip_while(|label| *label != "The Game Was Not Exported");
    assert_eq!(dialog.filter(|label| label.contains("Ghost")).count(), 1, "{labels:?}");
    assert!(!ui.home.path().join("Game Export/Game.caf").exists());
}

#[test]
fn new_project_offers_every_template() {
    let mut ui = StudioFixture::new("");
    for template in Template::ALL {
        ui.click_sequence(&["File", "New Project…", template.title()]);
        assert!(ui.shows_text(template.description()));
        ui.fill("File name", template.title());
        assert_eq!(ui.project().project.name(), template.title());
        assert_eq!(ui.project().world.is_empty(), *template == Template::Empty);
    }
}

#[test]
fn opening_a_lumin_project_imports_it_into_a_sibling_directory() {
    let mut ui = StudioFixture::new("");
    let lumin_root = ui.home.path().join("Old");
    fs::create_dir_all(lumin_root.join("Scenes")).unwrap();
    fs::write(lumin_root.join("Old.luminproject"), r#"{"formatVersion": 1, "name": "Old"}"#)
        .unwrap();
    let mesh = "0f8fad5bd9cb469fa16570867728950e";
    fs::write(lumin_root.join("lamp.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3").unwrap();
    fs::create_dir(lumin_root.join(".lumin")).unwrap();
    let record = format!(r#"{{"id": "{mesh}", "type": "Mesh", "path": "lamp.obj"}}"#);
    let registry = format!(r#"{{"formatVersion": 1, "assets": [{record}]}}"#);
    fs::write(lumin_root.join(".lumin/AssetRegistry.json"), registry).unwrap();
    let actor = format!(r#"{{"name": "Lamp", "mesh": "{mesh}", "cloth": {{}}}}"#);
    let scene = format!(r#"{{"formatVersion": 1, "actors": [{actor}]}}"#);
    fs::write(lumin_root.join("Scenes/Main.lumin.scene"), scene).unwrap();
    ui.click_sequence(&["File", "Open Project…"]);
    ui.fill("File name", "Old");
    ui.click("Import");
    ui.click("entity:Lamp");
    assert!(ui.shows_text("slot:lamp.obj") && ui.shows_text("\"cloth\""));
    assert_eq!(
        ui.context().assets.catalog().id_of(&"lamp.obj".parse().unwrap()),
        mesh.parse().ok()
    );
    assert_ne!(ui.project().project.root(), lumin_root);
    assert_eq!(fs::read_dir(lumin_root).unwrap().count(), 4);
}
