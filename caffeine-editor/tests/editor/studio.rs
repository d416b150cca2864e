//! The studio application: the project navigator, menus, dock layout, engine settings and Console.

use std::fs;

use caffeine_editor::{ViewportCamera, imgui::Key};
use caffeine_render::RenderDevice;
use caffeine_scene::{Environment, Project, ProjectSettings};

use crate::harness::{SCENE, StudioFixture, start_studio};

#[test]
fn navigator_creates_projects_and_lists_the_ten_most_recent_valid_ones() {
    let home = tempfile::tempdir().unwrap();
    let device = RenderDevice::noop();
    let mut ui = start_studio(&device, home.path(), None);
    assert!(ui.shows_text("Recent projects") && !ui.shows_text("panel:"));
    for number in 1..=12 {
        ui.click("New Project…");
        ui.fill("File name", home.path().join(format!("P{number}")).to_str().unwrap());
        assert_eq!(ui.app.title(), format!("Main - P{number} - Caffeine Studio"));
        let project = ui.app.project().unwrap();
        let scene = project.world.scene();
        assert_eq!(scene.get(), Some(&ProjectSettings::default()));
        assert_eq!(scene.get(), Some(&Environment::default()));
        assert_eq!(project.camera.to_saved(), ViewportCamera::new().to_saved());
        ui.click("File");
        ui.click("Close Project");
    }
    let list_recent_projects = |labels: Vec<String>| {
        labels
            .iter()
            .filter_map(|label| label.strip_prefix("project:P"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(list_recent_projects(ui.labels()), "12 11 10 9 8 7 6 5 4 3");
    drop(ui);

    fs::remove_dir_all(home.path().join("P11")).unwrap();
    let mut ui = start_studio(&device, home.path(), None);
    assert_eq!(list_recent_projects(ui.labels()), "12 10 9 8 7 6 5 4 3");
    ui.click("Open Project…");
    ui.click("Open");
    assert!(ui.shows_text("this is not a project"));
    ui.click("project:P5");
    assert!(ui.app.title().contains("P5"));
}

#[test]
fn new_open_close_and_quit_prompt_for_unsaved_changes() {
    let mut ui = StudioFixture::new("");
    let other = Project::create(&ui.home.path().join("Other")).unwrap();
    ui.click("Add an empty entity");
    for entry in ["New Scene", "Close Project", "Quit"] {
        ui.click_sequence(&["File", entry, "Cancel"]);
        assert_eq!((ui.format_hierarchy().as_str(), ui.app.has_quit()), ("Entity", false));
    }
    ui.click_sequence(&["File", "Open Project…"]);
    ui.fill("File name", other.root().to_str().unwrap());
    ui.click("Save");
    assert!(
        ui.read_file(SCENE).contains("Entity")
            && ui.app.title().contains("Other")
            && ui.get_selected_name().is_none()
    );

    ui.click_sequence(&[
        "Add an empty entity",
        "File",
        "Close Project",
        "Discard",
        "project:Other",
    ]);
    assert!(
        ui.format_hierarchy().is_empty()
            && ui.get_selected_name().is_none()
            && !ui.shows_text("Unsaved Work")
    );
    ui.press_ctrl(Key::Q);
    assert!(ui.app.has_quit());
}

#[test]
fn closing_the_window_with_a_dialog_open_prompts_for_unsaved_changes() {
    let mut ui = StudioFixture::new("");
    ui.click("Add an empty entity");
    for entry in ["Save As…", "Configuration…"] {
        ui.click_sequence(&["File", entry]);
        ui.app.request_quit();
        ui.wait_for_rect("Unsaved Changes");
        ui.click("Cancel");
    }
    ui.app.request_quit();
    ui.wait_until_idle();
    ui.press(&[Key::Enter]);
    assert!(ui.app.has_quit() && ui.read_file(SCENE).contains("Entity"));
}

#[test]
fn dock_layout_is_persisted_and_can_be_reset() {
    let mut ui = StudioFixture::new("");
    let [left, center, right, below] = ["Hierarchy", "Viewport", "Inspector", "Assets"]
        .map(|title| ui.wait_for_rect(&format!("panel:{title}")));
    assert!(left.max().x <= center.x && center.max().x <= right.x && center.max().y <= below.y);
    let splitter = caffeine_math::Vec2::new(left.max().x + 1.0, left.center().y);
    ui.drag(splitter, splitter + caffeine_math::Vec2::x() * 100.0);
    ui.click_sequence(&[
        "View",
        "Inspector",
        "File",
        "Configuration…",
        "Open the last project",
        "Done",
    ]);
    let wider = ui.wait_for_rect("panel:Hierarchy");
    assert!(wider.width > left.width + 90.0);
    ui.press_ctrl(Key::Q);

    let home = std::mem::replace(&mut ui.home, tempfile::tempdir().unwrap());
    drop(ui);
    let mut ui = start_studio(&RenderDevice::noop(), home.path(), None);
    assert_eq!((ui.find("panel:Hierarchy"), ui.find("panel:Inspector")), (Some(wider), None));
    ui.click("View");
    ui.click("Reset Layout");
    assert_eq!(
        (ui.find("panel:Hierarchy"), ui.find("panel:Inspector"), ui.find("panel:Assets")),
        (Some(left), Some(right), Some(below))
    );
    assert!(
        fs::read_to_string(home.path().join("settings/engine-settings.json"))
            .unwrap()
            .contains("lastProject")
    );
}

#[test]
fn saved_layout_scales_to_a_smaller_window() {
    let mut ui = StudioFixture::new("");
    let large = ui.wait_for_rect("panel:Viewport");
    let project = ui.app.project().unwrap().project.root().to_owned();
    ui.press_ctrl(Key::Q);

    let home = std::mem::replace(&mut ui.home, tempfile::tempdir().unwrap());
    drop(ui);
    let mut ui = start_studio(&RenderDevice::noop(), home.path(), None);
    ui.resize(800, 450).unwrap();
    ui.app.drop_files(vec![project]);
    ui.wait_until_idle();
    let small = ui.wait_for_rect("panel:Viewport");
    assert!((small.width / large.width - 0.5).abs() < 0.02, "{small:?} after {large:?}");
    assert!((small.height / large.height - 0.5).abs() < 0.05, "{small:?} after {large:?}");
}

#[test]
fn corrupt_settings_are_reported_and_newer_versions_are_not_overwritten() {
    let home = tempfile::tempdir().unwrap();
    let project = Project::create(&home.path().join("Game")).unwrap();
    let settings = home.path().join("settings/engine-settings.json");
    fs::create_dir(home.path().join("settings")).unwrap();
    fs::write(
        home.path().join("settings/layout.ini"),
        "[Docking][Data]\nDockNode ID=0x1 Parent=0x1",
    )
    .unwrap();
    for (text, is_preserved) in [
        ("{\"formatVersion\": 1,", false),
        ("{\"formatVersion\": 9}", true),
        ("\u{feff}{\"formatVersion\": 9}", true),
    ] {
        fs::write(&settings, text).unwrap();
        let mut ui = start_studio(&RenderDevice::noop(), home.path(), None);
        assert!(ui.shows_text("engine-settings.json: "));
        ui.app.drop_files(vec![project.root().to_owned()]);
        ui.wait_for_rect("panel:Viewport");
        assert_eq!(fs::read_to_string(&settings).unwrap() == text, is_preserved);
    }
}

#[test]
fn console_filters_by_level_and_text() {
    let mut ui =
        StudioFixture::new(r#"{"id": #1, "components": {"Odd": {}, "Camera2D": {"follow": #2}}}"#);
    ui.press_ctrl(Key::S);
    ui.click("status:Saved Scenes/Main.caffeine.scene");
    let count =
        |ui: &StudioFixture| ui.labels().iter().filter(|label| label.starts_with("log:")).count();
    assert_eq!(count(&ui), 3);
    ui.click("Show messages");
    assert_eq!(count(&ui), 2);
    ui.fill("Filter the log", "FOLLOW");
    assert!(count(&ui) == 1 && ui.shows_text("entity 0000000000000002 does not exist"));
}

#[test]
#[cfg(unix)]
fn frozen_settings_file_round_trips_unchanged() {
    let home = tempfile::tempdir().unwrap();
    let device = RenderDevice::noop();
    for name in ["First", "Second"] {
        Project::create(&home.path().join(name)).unwrap();
    }
    let directory = home.path().canonicalize().unwrap().display().to_string();
    let frozen = include_str!("../frozen/engine-settings.json").replace("/home/ada", &directory);
    let file = home.path().join("settings/engine-settings.json");
    fs::create_dir(home.path().join("settings")).unwrap();
    fs::write(&file, frozen.replace('\n', "\r\n")).unwrap();

    let mut ui = start_studio(&device, home.path(), None);
    assert_eq!(ui.app.title(), "Main - Second - Caffeine Studio");
    assert!(ui.shows_text("panel:Hierarchy") && !ui.shows_text("panel:Inspector"));
    ui.click("File");
    ui.click("Close Project");
    assert!(ui.shows_text("project:First"));
    assert_eq!(fs::read_to_string(file).unwrap(), frozen);
}

#[test]
fn run_menu_controls_play_mode_and_tab_buttons_close_panels() {
    let mut ui = StudioFixture::new("");
    let menus = ["File", "Edit", "View", "Build", "Run"].map(|menu| ui.wait_for_rect(menu).x);
    assert!(menus.is_sorted());
    ui.click_sequence(&["Run", "Play", "Run", "Step"]);
    assert!(ui.shows_text("Paused at tick"));
    ui.click_sequence(&["Run", "Stop"]);
    assert!(!ui.context().is_playing());

    for title in
        ["Hierarchy", "Inspector", "Assets", "Console", "Profiler", "Project Settings", "Viewport"]
    {
        ui.focus_panel(title);
        let tab = ui.wait_for_rect(&format!("tab:{title}"));
        let panel = format!("panel:{title}");
        ui.click(caffeine_math::Vec2::new(tab.max().x - 14.0, tab.center().y));
        assert!(!ui.shows_text(&panel), "{title}");
        ui.click_sequence(&["View", title]);
        assert!(ui.shows_text(&panel), "{title}");
    }
}
