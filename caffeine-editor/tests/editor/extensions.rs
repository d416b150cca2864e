//! A game's own panels and commands.

use std::{fs, path::Path};

use caffeine_ecs::{World, profile};
use caffeine_editor::{
    Command, DockArea, EditorContext, Gui, Panel, PanelFrame, RegistrationError, SceneEditor,
    Shortcut, ShortcutScope, Studio, imgui::Key, testing::Driver,
};
use caffeine_render::RenderDevice;
use caffeine_scene::{Edit, EntityRecord, Game};

use crate::harness::{StudioFixture, start_studio};

struct WavePanel {
    title: &'static str,
    is_boss_wave: bool,
}

impl WavePanel {
    fn new(title: &'static str) -> Self {
        Self { title, is_boss_wave: false }
    }
}

impl Panel for WavePanel {
    fn title(&self) -> &'static str {
        self.title
    }

    fn default_dock_area(&self) -> DockArea {
        DockArea::Right
    }

    fn draw(&mut self, gui: &Gui, frame: PanelFrame) {
        let _scope = profile::scope("Wave list");
        gui.draw_checkbox("Boss wave", &mut self.is_boss_wave);
        if gui.draw_button("Spawn") {
            frame.context.run_command(gui, frame.world, "game.spawn_enemy");
        }
    }
}

fn spawn_enemy(_: &Gui, world: &mut World, context: &mut EditorContext) {
    let entities = vec![EntityRecord::new(world.generate_id(), "Enemy")];
    context.perform(world, "Spawn Enemy", vec![Edit::Spawn { entities, before: None }]);
}

fn extend_editor(editor: &mut SceneEditor) {
    editor.add_panel(WavePanel::new("Waves")).unwrap();
    let command = Command::new("game.spawn_enemy", "Spawn Enemy", spawn_enemy)
        .in_menu("Game/Enemies", 10)
        .with_shortcut(Shortcut::ctrl(Key::G))
        .enabled_when(|context| context.selection.is_empty());
    editor.add_command(command).unwrap();
}

fn create_extended_fixture() -> StudioFixture {
    let mut ui = StudioFixture::new("");
    extend_editor(&mut ui.project().editor);
    ui.wait_until_idle();
    ui
}

fn start_extended_studio(home: &Path) -> Driver<Studio> {
    let device = RenderDevice::noop();
    let mut studio = Studio::new(&device, Game::new(), home.join("settings"), || {});
    studio.on_open(extend_editor);
    studio.start(Some(&home.join("Game")));
    Driver::new(&device, studio)
}

#[test]
fn custom_command_runs_from_menu_shortcut_and_palette_and_is_undone() {
    let mut ui = create_extended_fixture();
    ui.click_sequence(&["Game", "Enemies", "Spawn Enemy"]);
    ui.press_ctrl(Key::G);
    ui.press(&[Key::ModCtrl, Key::ModShift, Key::P]);
    ui.submit_text("spawn en");
    assert_eq!(ui.format_hierarchy(), "Enemy Enemy Enemy");
    ui.click_sequence(&["Edit", "Undo Spawn Enemy"]);
    assert_eq!(ui.format_hierarchy(), "Enemy Enemy");

    // A selection disables the command.
    ui.click("entity:Enemy");
    ui.press_ctrl(Key::G);
    ui.press(&[Key::ModCtrl, Key::ModShift, Key::P]);
    assert!(ui.find("command:Save").is_some());
    ui.submit_text("spawn en");
    assert_eq!(ui.format_hierarchy(), "Enemy Enemy");
}

#[test]
fn custom_panel_edits_the_scene_and_has_scoped_shortcuts_and_a_profiler_scope() {
    let mut ui = create_extended_fixture();
    let command = Command::new("game.quick_spawn", "Quick Spawn", spawn_enemy)
        .with_shortcut(Shortcut::new(Key::W))
        .with_scope(ShortcutScope::Panels(&["Waves"]));
    ui.project().editor.add_command(command).unwrap();
    ui.focus_panel("Waves");
    ui.click_sequence(&["Boss wave", "Spawn"]);
    ui.press(&[Key::W]);
    ui.click("viewport");
    ui.press(&[Key::W]);
    assert_eq!(ui.format_hierarchy(), "Enemy Enemy");
    assert!(ui.project().editor.get_panel_mut::<WavePanel>().unwrap().is_boss_wave);

    ui.focus_panel("Profiler");
    ui.move_to("Scope, in ms: Average Most");
    ui.scroll(-30.0);
    ui.wait_until_idle();
    let labels = ui.labels();
    let index = labels.iter().position(|label| label.starts_with("  Waves: ")).unwrap();
    assert!(labels[index + 1].starts_with("    Wave list: "), "{labels:?}");

    ui.press(&[Key::ModCtrl, Key::ModShift, Key::P]);
    ui.submit_text("hide waves");
    assert!(ui.find("panel:Waves").is_none());
}

#[test]
fn custom_panel_is_docked_in_an_older_layout_and_its_visibility_is_remembered() {
    let device = RenderDevice::noop();
    let home = tempfile::tempdir().unwrap();
    let project = caffeine_scene::Project::create(&home.path().join("Game")).unwrap();
    let mut ui = start_studio(&device, home.path(), Some(project.root()));
    let inspector_area = ui.wait_for_rect("panel:Inspector");
    ui.app.request_quit();
    ui.wait_until_idle();
    drop(ui);
    assert!(
        fs::read_to_string(home.path().join("settings/layout.ini")).unwrap().contains("Inspector")
    );

    let mut ui = start_extended_studio(home.path());
    for label in ["View", "Waves", "View", "Waves"] {
        ui.click(label);
    }
    assert_eq!(ui.wait_for_rect("panel:Waves"), inspector_area);
    ui.click("View");
    ui.click("Waves");
    drop(ui);

    // A studio without the panel saves its settings in between.
    let mut ui = start_studio(&device, home.path(), Some(project.root()));
    ui.click("View");
    ui.click("History");
    drop(ui);

    let mut ui = start_extended_studio(home.path());
    let editor = &ui.app.project().unwrap().editor;
    let visibility = ["Waves", "History", "Console"].map(|title| editor.is_panel_visible(title));
    assert_eq!(visibility, [false, false, true]);
}

#[test]
fn duplicate_and_invalid_registrations_are_rejected() {
    let mut ui = create_extended_fixture();
    let editor = &mut ui.project().editor;
    let create_command = |id: &str| Command::new(id, "Other", spawn_enemy);
    assert_eq!(
        editor.add_command(create_command("file.save")),
        Err(RegistrationError::DuplicateCommand("file.save".into()))
    );
    assert_eq!(
        editor.add_panel(WavePanel::new("Console")),
        Err(RegistrationError::DuplicatePanel("Console"))
    );
    let error =
        editor.add_command(create_command("game.other").with_shortcut(Shortcut::new(Key::W)));
    assert_eq!(
        error.unwrap_err().to_string(),
        r#"add_command: the shortcut W of "game.other" is already bound to "tool.move""#
    );
    for result in [
        editor.add_panel(WavePanel::new("")),
        editor.add_command(create_command("game.other").in_menu("Game/", 0)),
    ] {
        assert!(matches!(result, Err(RegistrationError::InvalidName { .. })), "{result:?}");
    }
    assert_eq!(editor.add_command(create_command("game.other")), Ok(()));
}

#[test]
fn profiler_lists_tick_scopes_as_a_tree() {
    let mut ui = StudioFixture::new("");
    let milliseconds = std::time::Duration::from_millis;
    let timings =
        [("Physics", 0, 3), ("Contacts", 1, 2), ("Scripts", 0, 1)].map(|(name, depth, time)| {
            profile::ScopeTiming { name, depth, duration: milliseconds(time) }
        });
    ui.project().editor.profiler().record_tick(milliseconds(5), &timings);
    ui.focus_panel("Profiler");
    let expected = [
        "Logic tick: 5.00 5.00",
        "  Physics: 3.00 3.00",
        "    Contacts: 2.00 2.00",
        "  Scripts: 1.00 1.00",
    ];
    let labels = ui.labels();
    assert!(labels.windows(4).any(|rows| rows == expected), "{labels:?}");
}
