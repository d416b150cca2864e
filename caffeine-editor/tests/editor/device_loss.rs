//! Robustness against GPU device loss and degenerate window sizes.

use std::time::Duration;

use caffeine_editor::imgui::Key;
use caffeine_render::RenderDevice;

use crate::harness::{SCENE, StudioFixture, serialize_world};

const ENTITIES: &str = r#"{"id": #1, "name": "Hero", "components": {"TileMap": {}, "Collider2D": {}}},
    {"id": #2, "name": "Cube", "components": {"MeshRenderer": {}}}"#;

#[test]
fn tiny_window_sizes_preserve_unsaved_edits() {
    let mut ui = StudioFixture::new(ENTITIES);
    ui.click("folder:Content");
    ui.double_click("asset:hero.png");
    ui.add_component("Animator");
    let unsaved_text = serialize_world(&ui.project().world);
    let resize_to_extremes = |ui: &mut StudioFixture| {
        assert!(ui.resize(0, 0).is_err());
        for (width, height) in [(1, 1), (1, 900), (1600, 1), (90, 90), (200, 160), (1600, 900)] {
            ui.resize(width, height).unwrap();
        }
    };
    for panel in ["Animation", "Console", "Profiler", "History", "Project Settings", "Assets"] {
        ui.focus_panel(panel);
        resize_to_extremes(&mut ui);
        ui.click_sequence(&["View", "Reset Layout"]);
    }
    ui.click_sequence(&["entity:Hero", "3D"]);
    ui.focus_panel("Tile Palette");
    resize_to_extremes(&mut ui);
    ui.press(&[Key::F5]);
    resize_to_extremes(&mut ui);
    ui.press(&[Key::F8]);
    ui.press_ctrl(Key::O);
    resize_to_extremes(&mut ui);
    ui.click("Cancel");
    assert_eq!(
        (serialize_world(&ui.project().world), ui.context().is_dirty()),
        (unsaved_text, true)
    );
}

#[test]
fn undetected_device_loss_fails_the_imgui_draw_and_edits_are_recoverable() {
    let device = RenderDevice::noop();
    let mut ui = StudioFixture::with_device(&device, ENTITIES);
    ui.click_sequence(&["Create…", "Sprite"]);
    ui.submit_text("Kept");

    // The loss is not polled for, and the new rows require larger buffers.
    device.wgpu().destroy();
    let long_name = || (caffeine_ecs::NameComponent::new("m".repeat(40)),);
    for _ in 0..100 {
        ui.project().world.spawn(long_name());
    }
    let error = (0..3).find_map(|_| ui.try_advance(Duration::from_millis(16)).err()).unwrap();
    assert!(error.to_string().contains("lost while ImGui was rendering"), "{error}");

    let mut ui = ui.crash_and_reopen(|_| {});
    ui.click("Recover");
    assert_eq!(ui.project().world.len(), 3);
}

#[test]
fn device_loss_fails_every_frame_and_edits_are_recoverable() {
    for device in [RenderDevice::noop(), RenderDevice::new().unwrap()] {
        let mut ui = StudioFixture::with_device(&device, ENTITIES);
        ui.click_sequence(&["Create…", "Sprite", "Name"]);
        ui.type_text("Half typ");

        device.wgpu().destroy();
        assert!(device.wait().is_err());
        // These require new buffers, so the viewport hits the loss before the end of the frame.
        for _ in 0..3 {
            let sprites = std::iter::repeat_n((caffeine_render::SpriteRenderer::default(),), 500);
            for sprite in sprites {
                ui.project().world.spawn(sprite);
            }
            let error = ui.try_advance(Duration::from_millis(16)).unwrap_err();
            assert!(error.to_string().contains("the device was lost"), "{error}");
        }

        let mut ui = ui.crash_and_reopen(|_| {});
        ui.click("Recover");
        assert_eq!(ui.format_hierarchy(), "Hero Cube Half typ");
        assert!(!ui.read_file(SCENE).contains("Half"));
    }
}
