//! The command palette, the History and Profiler panels, and non-ASCII text.

use caffeine_editor::imgui::Key;
use caffeine_render::RenderDevice;

use crate::harness::StudioFixture;

fn run_command(ui: &mut StudioFixture, text: &str) {
    ui.press(&[Key::ModCtrl, Key::ModShift, Key::P]);
    ui.submit_text(text);
}

fn show_panel(ui: &mut StudioFixture, panel: &str) {
    for _ in 0..2 {
        run_command(ui, &format!("hide {panel}"));
    }
}

#[test]
fn palette_runs_any_enabled_command() {
    let mut ui = StudioFixture::new("");
    run_command(&mut ui, "make prefab");
    run_command(&mut ui, "light spot");
    run_command(&mut ui, "dup");
    assert_eq!(ui.format_hierarchy(), "Spot Light Spot Light");
    ui.press(&[Key::ModCtrl, Key::ModShift, Key::P]);
    ui.type_text("create c");
    ui.press(&[Key::DownArrow]);
    ui.press(&[Key::Enter]);
    assert!(ui.format_hierarchy().ends_with("Cube"));
    run_command(&mut ui, "save");
    assert!(!ui.context().is_dirty());
    run_command(&mut ui, "quit");
    assert!(ui.app.has_quit());
}

#[test]
fn clicking_a_history_entry_restores_that_state() {
    let mut ui = StudioFixture::new("");
    for name in ["sprite", "cube", "sphere"] {
        run_command(&mut ui, name);
    }
    show_panel(&mut ui, "history");
    for (step, outline) in
        [("step:Create Sprite", "Sprite"), ("step:Start", ""), ("step:Create Cube", "Sprite Cube")]
    {
        ui.click(step);
        assert_eq!(ui.format_hierarchy(), outline);
    }
}

#[test]
fn profiler_lists_scopes_and_counters() {
    let mut ui =
        StudioFixture::new(r#"{"id": #1, "components": {"SpriteRenderer": {}}}, {"id": #2}"#);
    for time in [2, 6] {
        ui.project().editor.profiler().record("Enemies", std::time::Duration::from_millis(time));
    }
    show_panel(&mut ui, "profiler");
    for label in [
        "frame graph",
        "Editor frame: ",
        "Viewport: ",
        "Enemies: 4.00 6.00",
        "Entities: 2",
        "Draw calls: 1",
    ] {
        assert!(ui.shows_text(label), "{label}");
    }
}

/// Requires a system font with Chinese glyphs, which `scripts/test` installs.
#[test]
fn non_ascii_names_are_typed_and_drawn_with_distinct_glyphs() {
    let mut ui =
        StudioFixture::with_device(&RenderDevice::new().unwrap(), r#"{"id": #1, "name": "Hero"}"#);
    ui.click("entity:Hero");
    // If the glyphs were missing, both names of a pair would be drawn as the same replacement
    // characters.
    for pair in [["ação", "açõo"], ["Герой", "Город"], ["英雄", "城市"]] {
        let [first, second] = pair.map(|name| {
            ui.fill("Name", name);
            let row = ui.wait_for_rect(&format!("entity:{name}"));
            let screen = ui.screenshot().unwrap();
            (0..row.width as u32)
                .map(|x| screen.pixel(row.x as u32 + x, row.center().y as u32 - 3))
                .collect::<Vec<_>>()
        });
        assert_ne!(first, second, "{pair:?}");
    }
}
