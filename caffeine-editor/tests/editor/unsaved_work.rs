//! Unsaved changes outside the undo history: they are journalled, recovered, and asked about.

use std::{
    fs,
    path::{Path, PathBuf},
};

use caffeine_editor::imgui::{Key, MouseButton};
use caffeine_math::Vec2;

use crate::harness::{SCENE, StudioFixture, build_scene_text};

const HERO: &str = r#"{"id": #1, "name": "Hero"}, {"id": #2, "name": "Rock"}"#;
const PREFAB: &str = "Hero.caffeine.prefab";
const RECOVERY_DIRECTORY: &str = ".caffeine/recovery";

fn read_journal_containing(directory: &Path, text: &str) -> Option<(PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(directory).ok()?.flatten().map(|entry| entry.path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "journal"))
        .filter_map(|path| fs::read(&path).ok().map(|bytes| (path, bytes)))
        .find(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
}

/// Waits until a journal contains `text`, and reopens the project with that journal. Unlike dropping
/// the studio, this gives it no chance to write more.
fn kill_once_journalled(mut ui: StudioFixture, text: &str) -> StudioFixture {
    let directory = ui.resolve_path(RECOVERY_DIRECTORY);
    let mut journal = None;
    ui.wait_until("the journal", |_| {
        journal = read_journal_containing(&directory, text);
        journal.is_some()
    });
    let (path, bytes) = journal.unwrap();
    ui.crash_and_reopen(|_| {
        fs::remove_dir_all(&directory).unwrap();
        fs::create_dir(&directory).unwrap();
        fs::write(path, bytes).unwrap();
    })
}

fn start_with_play_edit() -> StudioFixture {
    let mut ui = StudioFixture::new(HERO);
    ui.click_sequence(&["entity:Hero", "Play (F5)"]);
    ui.fill("Name", "Owl");
    ui
}

fn start_with_open_prefab() -> StudioFixture {
    let mut ui = StudioFixture::new(HERO);
    ui.right_click("entity:Hero");
    ui.click("Make Prefab");
    ui.press_ctrl(Key::S);
    ui.double_click(&format!("asset:{PREFAB}"));
    ui
}

#[test]
fn deleted_journal_is_written_again_without_another_edit() {
    let mut ui = StudioFixture::new(HERO);
    ui.click("entity:Hero");
    ui.fill("Name", "Ada");
    let directory = ui.resolve_path(RECOVERY_DIRECTORY);
    ui.wait_until("the journal", |_| read_journal_containing(&directory, "Ada").is_some());
    fs::remove_dir_all(&directory).unwrap();
    let mut ui = kill_once_journalled(ui, "Ada");
    ui.click("Recover");
    assert_eq!(ui.format_hierarchy(), "Ada Rock");
}

#[test]
fn text_being_typed_is_recovered() {
    for (label, click_count) in [("Name", 1), ("entity:Hero", 2)] {
        let mut ui = StudioFixture::new(HERO);
        ui.click("entity:Hero");
        ui.click_with(MouseButton::Left, click_count, label);
        ui.type_text("Grace");
        let mut ui = kill_once_journalled(ui, "Grace");
        ui.click("Recover");
        assert_eq!(ui.format_hierarchy(), "Grace Rock");
    }
}

#[test]
fn closing_the_window_during_a_rename_asks_to_save() {
    let mut ui = StudioFixture::new(HERO);
    ui.fill("Search the entities", "Hero");
    ui.double_click("entity:Hero");
    ui.type_text("Gr");
    ui.type_text("ace");
    ui.app.request_quit();
    ui.click("Save");
    assert!(ui.app.has_quit() && ui.read_file(SCENE).contains("Grace"));
}

#[test]
fn cancelled_text_edit_is_not_recovered() {
    let mut ui = StudioFixture::new(HERO);
    ui.double_click("entity:Hero");
    ui.type_text("Grace");
    ui.press(&[Key::Escape]);
    assert!(!ui.crash_and_reopen(|_| {}).shows_text("Unsaved Work"));
}

#[test]
fn drag_of_a_prefab_member_in_progress_is_recovered() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Tree"}, {"id": #2, "name": "Leaf", "parent": #1}"#,
    );
    ui.right_click("entity:Tree");
    ui.click("Make Prefab");
    ui.press_ctrl(Key::S);
    let leaf = ui.entity("Leaf").id();
    ui.context().selection.set([leaf]);
    let start = ui.wait_for_rect("gizmo:X").center();
    ui.begin_drag(MouseButton::Left, start, start + Vec2::x() * 73.0);
    let mut ui = kill_once_journalled(ui, "73.0");
    ui.click("Recover");
    assert_eq!(ui.transform("Leaf").position.x, 73.0);
}

#[test]
fn play_edits_survive_save_stop_play_and_reload_and_are_asked_about() {
    let mut ui = start_with_play_edit();
    ui.press_ctrl(Key::S);
    ui.click_sequence(&["Stop (F8)", "Play (F5)", "Stop (F8)"]);
    fs::write(ui.resolve_path(SCENE), build_scene_text(r#"{"id": #1, "name": "Pulled"}"#)).unwrap();
    ui.wait_for_rect("entity:Pulled");
    ui.press_ctrl(Key::N);
    assert!(ui.shows_text("1 edit that you made during Play"));
    ui.click("Cancel");
    ui.app.request_quit();
    ui.click("Save");
    assert!(ui.app.has_quit() && ui.read_file(SCENE).contains("Owl"));
    assert!(!ui.crash_and_reopen(|_| {}).shows_text("Unsaved Work"));
}

#[test]
fn scene_can_be_saved_without_the_play_edits() {
    let mut ui = start_with_play_edit();
    ui.click_sequence(&["Stop (F8)", "Add an empty entity"]);
    ui.app.request_quit();
    ui.click("Save Scene Only");
    assert!(ui.read_file(SCENE).contains("Entity") && !ui.read_file(SCENE).contains("Owl"));
    assert!(!ui.crash_and_reopen(|_| {}).shows_text("Unsaved Work"));
}

#[test]
fn play_edits_are_recovered_for_keep_changes() {
    let mut ui = start_with_play_edit();
    for _ in 0..2 {
        ui = kill_once_journalled(ui, "Owl");
        ui.click("Recover");
        assert_eq!(ui.format_hierarchy(), "Hero Rock");
    }
    ui.click("Keep");
    assert_eq!(ui.format_hierarchy(), "Owl Rock");
}

#[test]
fn game_setting_being_typed_is_recovered_and_saved_on_quit() {
    let type_title = |ui: &mut StudioFixture, title: &str| {
        ui.resize(1600, 2000).unwrap();
        ui.focus_panel("Project Settings");
        ui.click("window.title");
        ui.press_ctrl(Key::A);
        ui.type_text(title);
    };
    let mut ui = StudioFixture::new(HERO);
    type_title(&mut ui, "Frogs");
    let mut ui = kill_once_journalled(ui, "Frogs");
    ui.click("Recover");
    assert!(ui.read_file("Game.caffeineproject").contains("Frogs") && !ui.context().is_dirty());

    type_title(&mut ui, "Toads");
    fs::remove_file(ui.resolve_path("Game.caffeineproject")).unwrap();
    ui.app.request_quit();
    ui.wait_until_idle();
    assert!(ui.app.has_quit() && ui.read_file("Game.caffeineproject").contains("Toads"));
}

#[test]
fn deleted_prefab_is_recovered_under_its_own_path() {
    let ui = start_with_open_prefab();
    fs::remove_file(ui.resolve_path(PREFAB)).unwrap();
    let mut ui = kill_once_journalled(ui, PREFAB);
    ui.click("Recover");
    assert!(ui.context().is_dirty());
    ui.press_ctrl(Key::S);
    assert!(ui.read_file(PREFAB).contains("Hero"));
}

#[test]
fn externally_changed_prefab_is_recovered_into_a_prefab() {
    let mut ui = start_with_open_prefab();
    ui.click("entity:Hero");
    ui.fill("Name", "Ada");
    let mut ui = ui.crash_and_reopen(|root| {
        fs::write(root.join(PREFAB), build_scene_text(r#"{"id": #3}"#)).unwrap()
    });
    ui.click("Recover");
    assert!(ui.read_file("Hero (recovered).caffeine.prefab").contains("Ada"));
}

#[test]
fn removed_scene_directory_is_asked_about_and_recreated_by_saving() {
    let mut ui = StudioFixture::new(HERO);
    fs::remove_dir_all(ui.resolve_path("Scenes")).unwrap();
    fs::write(ui.resolve_path("Scenes"), "not a directory").unwrap();
    ui.app.request_quit();
    ui.click("Save");
    assert!(ui.shows_text("No file was written") && !ui.shows_text("intact"));
    ui.click("OK");
    fs::remove_file(ui.resolve_path("Scenes")).unwrap();
    ui.press_ctrl(Key::S);
    assert!(ui.read_file(SCENE).contains("Hero") && !ui.context().is_dirty());
}

#[test]
fn discarding_a_deleted_scene_leaves_no_journal() {
    let mut ui = StudioFixture::new(HERO);
    fs::remove_file(ui.resolve_path(SCENE)).unwrap();
    ui.app.request_quit();
    ui.click("Discard");
    assert!(read_journal_containing(&ui.resolve_path(RECOVERY_DIRECTORY), "").is_none());
}

#[test]
fn hidden_and_locked_entities_are_remembered_for_each_scene() {
    const FILE: &str = ".caffeine/editor/visibility.json";
    let mut ui = StudioFixture::new(HERO);
    ui.click_sequence(&["hide:Hero", "lock:Rock"]);
    let sample = include_str!("../frozen/visibility.json");
    assert_eq!(ui.read_file(FILE), sample);
    ui.add_file("Copy.caffeine.scene", build_scene_text(HERO));
    let mut ui = ui.crash_and_reopen(|_| {});
    assert!(ui.entity("Hero").is_hidden() && !ui.context().is_dirty());
    ui.click("entity:Rock");
    assert!(!ui.shows_text("gizmo:X"));
    ui.double_click("asset:Copy.caffeine.scene");
    assert!(!ui.entity("Hero").is_hidden());
}
