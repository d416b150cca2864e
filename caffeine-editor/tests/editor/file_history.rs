//! Tests of the File History panel.

use std::fs;

use caffeine_assets::{FileHistory, WriteCause};
use caffeine_editor::imgui::Key;

use crate::harness::{SCENE, StudioFixture, build_scene_text};

#[test]
fn overwritten_version_is_restorable_after_further_saves() {
    let mut ui = StudioFixture::new(r#"{"id": #1, "name": "Hero"}"#);
    ui.click("Add an empty entity");
    let theirs = build_scene_text(r#"{"id": #2, "name": "Theirs"}"#);
    fs::write(ui.resolve_path(SCENE), &theirs).unwrap();
    ui.click("Keep Mine");
    ui.press_ctrl(Key::S);
    ui.click("Overwrite");
    ui.click("Add an empty entity");
    ui.press_ctrl(Key::S);
    let mine = ui.read_file(SCENE);

    let path = ui.resolve_path(SCENE);
    let versions = FileHistory::for_path(&path).list_file_versions(&path).unwrap();
    let classes: Vec<_> =
        versions.iter().map(|version| (version.cause, version.is_protected)).collect();
    assert_eq!(classes, [(WriteCause::Save, false), (WriteCause::Overwrite, true)]);
    let id = versions[1].id;
    let row = format!("version:{id}");
    ui.focus_panel("File History");
    ui.click_sequence(&[&row, "Restore as Copy"]);
    assert_eq!(ui.read_file(&format!("Scenes/Main (version {id}).caffeine.scene")), theirs);
    assert_eq!(ui.read_file(SCENE), mine);

    ui.click("Restore");
    ui.wait_for_rect("entity:Theirs");
    assert_eq!(ui.read_file(SCENE), theirs);
    ui.press_ctrl(Key::Z);
    ui.wait_for_rect("entity:Hero");
    assert_eq!(ui.read_file(SCENE), mine);

    ui.click(format!("versions:{SCENE}").as_str());
    assert!(ui.find(&row).is_none());
    ui.fill("Filter the files", "nothing");
    assert!(ui.shows_text("No file matches"));
}

#[test]
fn play_adds_an_id_to_a_manifest_without_one() {
    let ui = StudioFixture::new("");
    let mut ui = ui.crash_and_reopen(|root| {
        fs::write(root.join("Game.caffeineproject"), r#"{"formatVersion": 1}"#).unwrap()
    });
    assert!(!ui.read_file("Game.caffeineproject").contains("projectId"));
    ui.press(&[Key::F5]);
    assert!(ui.context().is_playing());
    assert!(ui.read_file("Game.caffeineproject").contains(r#""formerSaveName": "Game""#));
}
