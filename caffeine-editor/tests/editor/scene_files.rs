//! Opening, saving and reloading scene files, and recovering unsaved edits.

use std::fs;

use caffeine_editor::imgui::Key;

use crate::harness::{SCENE, StudioFixture, build_scene_text, serialize_world};

const HERO: &str = r#"{"id": #1, "name": "Hero"}"#;

fn start_with_unsaved_edit() -> StudioFixture {
    let mut ui = StudioFixture::new(HERO);
    ui.click("Add an empty entity");
    ui
}

#[test]
fn scene_round_trips_as_text_and_caf_and_open_clears_the_selection() {
    let mut ui = start_with_unsaved_edit();
    for (typed, file) in [("Level 2", "Level 2.caffeine.scene"), ("packed.caf", "packed.caf")] {
        ui.click_sequence(&["File", "Save As…"]);
        ui.submit_text(typed);
        let saved = serialize_world(&ui.project().world);
        ui.press_ctrl(Key::N);
        assert_eq!(ui.app.title(), "Untitled - Game - Caffeine Studio");
        ui.click_sequence(&["File", "Open…"]);
        ui.double_click(&format!("file:{file}"));
        assert_eq!((serialize_world(&ui.project().world), ui.get_selected_name()), (saved, None));
        ui.click("entity:Hero");
    }
    assert!(fs::read(ui.resolve_path("Scenes/packed.caf")).unwrap().starts_with(b"\x89CAF"));
}

#[test]
fn save_and_quit_commit_the_active_text_field() {
    let mut ui = start_with_unsaved_edit();
    ui.run_lua("actor.name = 'Ada'");
    ui.press_ctrl(Key::S);
    assert!(ui.read_file(SCENE).contains("Ada"));
    for (name, key) in [("Grace", Key::S), ("Alan", Key::Q)] {
        let row = format!("entity:{}", ui.get_selected_name().unwrap());
        ui.double_click(&row);
        ui.type_text(name);
        ui.press_ctrl(key);
    }
    assert!(ui.read_file(SCENE).contains("Grace") && !ui.app.has_quit());
    ui.click("Save");
    assert!(ui.read_file(SCENE).contains("Alan") && ui.app.has_quit());
}

#[test]
fn overwriting_another_scene_requires_confirmation() {
    let mut ui = start_with_unsaved_edit();
    ui.add_file("Scenes/Other.caffeine.scene", "theirs");
    ui.press(&[Key::ModCtrl, Key::ModShift, Key::S]);
    ui.submit_text("Other");
    assert_eq!(ui.read_file("Scenes/Other.caffeine.scene"), "theirs");
    ui.click("Replace");
    assert_eq!(ui.read_file("Scenes/Other.caffeine.scene.bak"), "theirs");
}

#[test]
fn failed_open_keeps_the_scene_and_failed_save_keeps_it_dirty() {
    let mut ui = start_with_unsaved_edit();
    ui.add_file("Twins.caffeine.scene", build_scene_text(r#"{"id": #1}, {"id": #1}"#));
    ui.double_click("asset:Twins.caffeine.scene");
    ui.click("Discard");
    assert!(ui.shows_text(
        "Twins.caffeine.scene: line 1: the id 0000000000000001 is used by two entities"
    ));
    ui.click("OK");
    assert_eq!((ui.format_hierarchy().as_str(), ui.context().is_dirty()), ("Hero Entity", true));

    fs::create_dir_all(ui.resolve_path(&format!("{SCENE}.bak/in the way"))).unwrap();
    ui.press_ctrl(Key::Q);
    ui.click("Save");
    assert!(
        ui.shows_text("The Scene Was Not Saved") && ui.context().is_dirty() && !ui.app.has_quit()
    );
    assert_eq!(ui.read_file(SCENE), build_scene_text(HERO));
}

#[test]
fn externally_modified_scene_reloads_only_if_clean_and_valid() {
    let mut ui = StudioFixture::new(HERO);
    ui.click("entity:Hero");
    fs::write(ui.resolve_path(SCENE), build_scene_text(r#"{"id": #1, "name": "Pulled"}"#)).unwrap();
    ui.wait_for_rect("entity:Pulled");
    assert_eq!(ui.get_selected_name().as_deref(), Some("Pulled"));
    fs::write(ui.resolve_path(SCENE), "<<<<<<< HEAD").unwrap();
    ui.wait_for_log("git conflict marker");
    assert_eq!(ui.format_hierarchy(), "Pulled");
    fs::remove_file(ui.resolve_path(SCENE)).unwrap();
    ui.wait_until("the unsaved mark", |driver| driver.app.title().contains('*'));
}

#[test]
fn external_changes_are_overwritten_only_after_confirmation() {
    let mut ui = start_with_unsaved_edit();
    let theirs = build_scene_text(r#"{"id": #2, "name": "Theirs"}"#);
    fs::write(ui.resolve_path(SCENE), &theirs).unwrap();
    ui.click("Keep Mine");
    ui.press_ctrl(Key::S);
    ui.click("Cancel");
    assert_eq!((ui.read_file(SCENE), ui.context().is_dirty()), (theirs.clone(), true));
    ui.press_ctrl(Key::S);
    ui.click("Overwrite");
    assert!(
        ui.read_file(SCENE).contains("Entity") && ui.read_file(&format!("{SCENE}.bak")) == theirs
    );

    ui.click("Add an empty entity");
    fs::write(ui.resolve_path(SCENE), &theirs).unwrap();
    ui.click("Reload");
    assert_eq!((ui.format_hierarchy().as_str(), ui.context().is_dirty()), ("Theirs", false));
}

#[test]
fn recovery_is_offered_until_edits_are_saved_or_discarded() {
    let mut ui = start_with_unsaved_edit();
    ui.fill("Transform.position.x", "0.1");
    ui.click_sequence(&["Create…", "Sprite"]);
    ui.press_ctrl(Key::Z);
    let unsaved_text = serialize_world(&ui.project().world);
    let mut ui = ui.crash_and_reopen(|_| {});
    ui.click("Later");
    for _ in 0..2 {
        ui = ui.crash_and_reopen(|_| {});
        ui.click("Recover");
        assert_eq!(
            (serialize_world(&ui.project().world), ui.context().is_dirty()),
            (unsaved_text.clone(), true)
        );
    }
    ui.press_ctrl(Key::S);
    ui.click("Add an empty entity");
    let mut ui = ui.crash_and_reopen(|_| {});
    ui.click("Discard");
    let ui = ui.crash_and_reopen(|_| {});
    assert!(!ui.shows_text("Unsaved Work") && ui.read_file(SCENE) == unsaved_text);
}

#[test]
fn recovery_writes_a_copy_if_the_scene_file_changed() {
    let mut ui = start_with_unsaved_edit()
        .crash_and_reopen(|root| fs::write(root.join(SCENE), build_scene_text("")).unwrap());
    ui.click("Recover");
    assert_eq!(
        (ui.format_hierarchy().as_str(), ui.read_file(SCENE)),
        ("Hero Entity", build_scene_text(""))
    );
    assert!(ui.read_file("Scenes/Main (recovered).caffeine.scene").contains("Entity"));
}

#[test]
fn untitled_scene_is_recovered() {
    let mut ui = StudioFixture::new(HERO);
    ui.press_ctrl(Key::N);
    ui.click("Add an empty entity");
    let mut ui = ui.crash_and_reopen(|_| {});
    ui.click("Recover");
    assert_eq!(
        (ui.format_hierarchy().as_str(), ui.app.title().starts_with("Untitled*")),
        ("Entity", true)
    );
}

#[cfg(unix)]
#[test]
fn start_scene_symlinked_outside_the_project_is_rejected() {
    let mut ui = StudioFixture::new(r#"{"id": #1, "name": "Secret"}"#).crash_and_reopen(|root| {
        let inside = root.join(SCENE);
        let outside = root.join("../outside.caffeine.scene");
        std::fs::rename(&inside, &outside).unwrap();
        std::os::unix::fs::symlink(outside, inside).unwrap();
    });
    assert!(ui.shows_text("The Scene Did Not Open"));
    assert_eq!((ui.format_hierarchy().as_str(), ui.context().scene_path()), ("", None));
}
