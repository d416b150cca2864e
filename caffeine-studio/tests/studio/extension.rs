//! Runs the `extension` example: its asset type, Lua function, render pass and panel.

#[path = "../../../examples/extension/glow/mod.rs"]
mod glow;

use std::fs;

use caffeine_assets::{Severity, load_texture};
use caffeine_editor::{Studio, imgui::Key, testing::Driver};
use caffeine_render::{Image, RenderDevice};
use caffeine_scene::{Game, Project, RunOptions};

use crate::CliFixture;

const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

fn create_game() -> Game {
    let mut game = Game::new();
    game.add_plugin(glow::GlowPlugin);
    game
}

/// Creates a project with a white glow, whose script picks the palette's green in the first tick.
fn create_project() -> CliFixture {
    let fixture = CliFixture::new();
    fs::write(fixture.path("Game/neon.palette"), "#ff0000\n#00ff00\n#0000ff\n").unwrap();
    let script = "return { on_tick = function(actor) actor:set_glow_color(2) end }";
    fs::write(fixture.path("Game/lamp.lua"), script).unwrap();
    let mut assets = create_game().open_assets(&fixture.path("Game")).unwrap();
    assets.refresh();
    let [palette, script] = ["neon.palette", "lamp.lua"]
        .map(|path| assets.catalog().id_of(&path.parse().unwrap()).unwrap());
    fixture.write_scene(&format!(
        r#"{{"id": "00000000000000a1", "name": "Lamp", "components": {{
            "Glow": {{"palette": "{palette}"}},
            "Scripts": {{"scripts": [{{"script": "{script}"}}]}}
        }}}}"#
    ));
    fixture
}

fn count_pixels(image: &Image, color: [u8; 4]) -> usize {
    image.pixels().iter().filter(|&&pixel| pixel == color).count()
}

#[test]
fn a_script_picks_a_color_from_the_asset_and_the_pass_draws_it() {
    let fixture = create_project();
    let screenshot = fixture.path("end.png");
    let options = RunOptions {
        headless: true,
        ticks: Some(1),
        screenshot: Some(screenshot.clone()),
        ..RunOptions::default()
    };
    assert!(caffeine_scene::run(create_game(), &fixture.path("Game"), &options).unwrap());
    let image = load_texture(&screenshot).unwrap();
    assert_eq!(image.pixel(640, 360), GREEN);
    assert_eq!(image.pixel(640 + 100, 360), image.pixel(0, 0));
}

#[test]
fn check_reports_the_loaders_error() {
    let fixture = create_project();
    let project = Project::open(&fixture.path("Game")).unwrap();
    assert_eq!(caffeine_scene::check(&project, create_game()).unwrap(), []);

    fs::write(fixture.path("Game/neon.palette"), "#ff0000\nteal\n").unwrap();
    let diagnostics = caffeine_scene::check(&project, create_game()).unwrap();
    let [diagnostic] = &diagnostics[..] else { panic!("{diagnostics:?}") };
    assert_eq!(diagnostic.severity, Severity::Error);
    assert!(diagnostic.to_string().contains("neon.palette: line 2: expected a colour"));
}

#[test]
fn the_panel_changes_the_glow_in_the_viewport_and_is_undone() {
    let fixture = create_project();
    let device = RenderDevice::new().unwrap();
    let mut studio = Studio::new(&device, create_game(), fixture.path("settings"), || {});
    studio.on_open(glow::extend_editor);
    studio.start(Some(&fixture.path("Game")));
    let mut driver = Driver::new(&device, studio);
    let count_blue_pixels = |driver: &mut Driver<Studio>| {
        // The Inspector shows the colour too, so only the viewport is counted.
        let viewport = driver.wait_for_rect("viewport");
        let screenshot = driver.screenshot().unwrap();
        let image = Image::from_fn(viewport.width as u32, viewport.height as u32, |x, y| {
            screenshot.pixel(viewport.x as u32 + x, viewport.y as u32 + y)
        });
        count_pixels(&image.unwrap(), BLUE)
    };

    driver.click("entity:Lamp");
    // Hiding and showing the panel brings its tab to the front.
    for label in ["View", "Palette", "View", "Palette"] {
        driver.click(label);
    }
    assert_eq!(count_blue_pixels(&mut driver), 0);
    driver.click("Colour 3");
    driver.wait_until_idle();
    assert!(count_blue_pixels(&mut driver) > 100);
    driver.press(&[Key::ModCtrl, Key::Z]);
    driver.wait_until_idle();
    assert_eq!(count_blue_pixels(&mut driver), 0);
}
