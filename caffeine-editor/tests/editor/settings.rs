//! The Project Settings panel.

use caffeine_editor::imgui::Key;
use caffeine_math::Vec2;
use caffeine_scene::{Environment, Project, ProjectSettings, ToneMapping};

use crate::harness::StudioFixture;

#[test]
fn settings_are_edited_and_undone_like_components() {
    let mut ui = StudioFixture::new("");
    ui.focus_panel("Project Settings");
    ui.click_sequence(&["projectSettings.render.toneMapping", "None"]);
    ui.fill("environment.ambient", "5");
    let scene = ui.project().world.scene();
    assert_eq!(
        (
            scene.get::<Environment>().unwrap().ambient,
            scene.get::<ProjectSettings>().unwrap().render.tone_mapping
        ),
        (5.0, ToneMapping::None)
    );
    for _ in 0..2 {
        ui.press_ctrl(Key::Z);
    }
    assert_eq!(ui.project().world.scene().get(), Some(&ProjectSettings::default()));
}

#[test]
fn settings_are_saved_undone_and_applied_to_a_running_game() {
    let mut ui = StudioFixture::with_script(
        r#"return { on_tick = function(actor, _, dt)
            actor:set_position(input.down("jump") and 1 or 0, math.floor(1 / dt + 0.5), 0)
        end }"#,
    );
    ui.resize(1600, 2000).unwrap();
    let load_settings =
        |ui: &StudioFixture| Project::open(&ui.resolve_path("")).unwrap().settings().clone();
    ui.focus_panel("Project Settings");
    ui.fill("window.title", "Caves");
    ui.click("display.pixelArt");
    assert!(load_settings(&ui).display.pixel_art);
    ui.press_ctrl(Key::Z);
    assert_eq!(
        (load_settings(&ui).window.title.as_str(), load_settings(&ui).display.pixel_art),
        ("Caves", false)
    );
    ui.fill("New action", "dash");
    ui.click("control:PadEast");
    ui.right_click("fire+X");
    ui.click("remove:pause");
    let input = load_settings(&ui).input;
    assert_eq!(input["dash"].positive, ["PadEast"]);
    assert!(input["fire"].positive[0] == "J" && !input.contains_key("pause"));

    ui.press(&[Key::F5]);
    ui.fill("projectSettings.logicTickHz", "30");
    ui.click("jump+Space");
    ui.press(&[Key::LeftShift]);
    assert_eq!(load_settings(&ui).input["jump"].positive[0], "ShiftLeft");
    ui.click("viewport");
    ui.set_key(Key::LeftShift, true);
    ui.wait_for_hero(|position| position.xy() == Vec2::new(1.0, 30.0));
    ui.click_sequence(&["Keep Changes… (F9)", "Discard All"]);
    assert!(!ui.context().is_dirty());
}

#[test]
fn tick_rate_is_clamped_only_after_typing_completes() {
    let mut ui = StudioFixture::new("");
    ui.press_ctrl(Key::N);
    ui.focus_panel("Project Settings");
    for (typed, rate) in [("120", 120), ("1000", 240), ("3", 15)] {
        ui.click("projectSettings.logicTickHz");
        for digit in typed.chars() {
            ui.type_text(&digit.to_string());
        }
        ui.press(&[Key::Enter]);
        assert_eq!(
            ui.project().world.scene().get::<ProjectSettings>().unwrap().logic_tick_hz,
            rate
        );
    }
    assert_eq!((ui.get_logged_errors(), ui.context().history().entry_count()), (vec![], 3));
}

#[test]
fn tick_rate_resets_to_60_in_the_next_project() {
    let script =
        "return { on_tick = function(_, _, dt) print('rate', math.floor(1 / dt + 0.5)) end }";
    let assert_play_rate = |ui: &mut StudioFixture, rate: u32| {
        std::fs::write(ui.project().project.root().join("rate.lua"), script).unwrap();
        ui.focus_panel("Assets");
        ui.click_sequence(&["Refresh", "Play (F5)"]);
        ui.run_lua("level:spawn_script('rate.lua')");
        ui.wait_for_log(&format!("rate\t{rate}"));
    };
    let mut ui = StudioFixture::new("");
    let other = Project::create(&ui.home.path().join("Other")).unwrap();
    ui.focus_panel("Project Settings");
    ui.fill("projectSettings.logicTickHz", "30");
    assert_play_rate(&mut ui, 30);

    ui.click_sequence(&["File", "Close Project", "Save"]);
    ui.app.drop_files(vec![other.root().to_owned()]);
    ui.wait_until_idle();
    assert!(!ui.context().is_playing());
    assert_play_rate(&mut ui, 60);
}

#[test]
fn prefab_is_neither_offered_nor_accepted_as_the_start_scene() {
    const PREFAB: &str = "Tree.caffeine.prefab";
    let mut ui = StudioFixture::new(r#"{"id": #1, "name": "Tree"}"#);
    ui.right_click("entity:Tree");
    ui.click("Make Prefab");
    ui.press_ctrl(Key::S);
    ui.double_click(&format!("asset:{PREFAB}"));
    ui.resize(1600, 2000).unwrap();
    ui.focus_panel("Project Settings");
    assert!(ui.shows_text("The game starts with") && !ui.shows_text("Start with the Open Scene"));

    let mut project = ui.context().project().unwrap().clone();
    assert!(project.set_start_scene(PREFAB.parse().unwrap()).is_err());
    let manifest = format!(r#"{{"formatVersion": 1, "defaultScene": "{PREFAB}"}}"#);
    std::fs::write(project.manifest_path(), manifest).unwrap();
    let project = caffeine_scene::Project::open(project.root()).unwrap();
    let diagnostics = caffeine_scene::check(&project, caffeine_scene::Game::new()).unwrap();
    let expected = "defaultScene: Tree.caffeine.prefab is a prefab";
    assert!(
        diagnostics.iter().any(|error| error.to_string().contains(expected)),
        "{diagnostics:?}"
    );
}
