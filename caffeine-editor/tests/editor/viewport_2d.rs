//! The 2D viewport: picking, panning, zooming, the grid and the transform gizmo.

use caffeine_assets::texture_to_caf;
use caffeine_editor::{
    GizmoMode, GizmoSpace,
    imgui::{Key, MouseButton},
};
use caffeine_math::{Vec2, Vec3};
use caffeine_render::{Image, RenderDevice};

use crate::harness::{RED, StudioFixture};

fn start_with_sprite(transform: &str) -> StudioFixture {
    let mut ui = StudioFixture::new(&format!(
        r#"{{"id": #1, "name": "Box", "components": {{"SpriteRenderer": {{}}, "Transform": {{{transform}}}}}}}"#
    ));
    ui.click("viewport");
    ui
}

fn start_with_parent_and_child(parent: &str, child: &str) -> StudioFixture {
    let mut ui = StudioFixture::new(&format!(
        r#"{{"id": #1, "name": "Parent", "components": {{"Transform": {{{parent}}}}}}},
           {{"id": #2, "name": "Child", "parent": #1, "components": {{"Transform": {{{child}}}}}}}"#
    ));
    ui.click("entity:Child");
    ui
}

#[test]
fn dropped_png_or_caf_spawns_a_selected_sprite_under_the_cursor() {
    let device = RenderDevice::new().unwrap();
    let mut ui = StudioFixture::with_device(&device, "");
    ui.add_file(
        "Content/gem.caf",
        texture_to_caf(&Image::filled(20, 20, [0, 90, 200, 255]).unwrap()).unwrap(),
    );
    ui.click("folder:Content");
    for (file, name, x, pixel) in
        [("asset:hero.png", "hero", 5.0, RED), ("asset:gem.caf", "gem", -2.0, [0, 90, 200, 255])]
    {
        let screen_position = ui.world_to_screen(x, 1.0, 0.0);
        ui.drag(file, screen_position);
        assert_eq!(
            (ui.get_selected_name().as_deref(), ui.transform(name).position),
            (Some(name), Vec3::new(x, 1.0, 0.0))
        );
        ui.wait_for_pixel(&device, |actual| actual == pixel);
    }
    let files = ui.project().editor.browser().entries();
    assert!(files.iter().any(|file| file.path.name() == "gem.caf" && file.thumbnail.is_some()));
    let screen_position = ui.world_to_screen(-8.0, -5.0, 0.0);
    assert_eq!(
        ui.screenshot().unwrap().pixel(screen_position.x as u32, screen_position.y as u32),
        [0, 90, 200, 255]
    );
}

#[test]
fn grid_has_a_line_every_64_units_unless_disabled() {
    let mut ui = StudioFixture::with_device(&RenderDevice::new().unwrap(), "");
    let find_grid_lines = |ui: &mut StudioFixture| {
        let start = ui.world_to_screen(0.0, 30.0, 0.0);
        let screen = ui.screenshot().unwrap();
        let pixel = |x: u32| screen.pixel(start.x as u32 + x, start.y as u32);
        (10..200).filter(|&x| pixel(x) != pixel(10)).collect::<Vec<_>>()
    };
    assert_eq!(find_grid_lines(&mut ui), [64, 128, 192]);
    ui.click("Show the grid");
    assert_eq!(find_grid_lines(&mut ui), [0; 0]);
}

#[test]
fn click_picks_the_topmost_sprite_and_right_click_opens_a_context_menu() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Top", "components": {"SpriteRenderer": {}, "Transform": {"position": [20, 0, 1]}}},
           {"id": #2, "name": "Under", "components": {"SpriteRenderer": {}}}"#,
    );
    for (x, expected) in [(10.0, Some("Top")), (-10.0, Some("Under")), (-100.0, None)] {
        let screen_position = ui.world_to_screen(x, -10.0, 0.0);
        ui.click(screen_position);
        assert_eq!(ui.get_selected_name().as_deref(), expected);
        assert!(ui.project().editor.viewport().is_hovered());
        let context = ui.context();
        assert_eq!(context.hovered, context.selection.primary());
    }
    assert!(!ui.context().is_dirty());
    ui.click_sequence(&["View", "Inspector"]);
    for entry in ["Details", "Delete"] {
        let screen_position = ui.world_to_screen(-10.0, -10.0, 0.0);
        ui.click_with(MouseButton::Right, 1, screen_position);
        ui.click(entry);
    }
    assert_eq!(
        (ui.format_hierarchy().as_str(), ui.find("panel:Inspector").is_some()),
        ("Top", true)
    );
}

#[test]
fn middle_button_pans_and_wheel_zooms_about_the_cursor() {
    let mut ui = start_with_sprite("");
    let start = ui.world_to_screen(100.0, 50.0, 0.0);
    ui.begin_drag(MouseButton::Middle, start, start + Vec2::new(30.0, 20.0));
    ui.set_button(MouseButton::Middle, false);
    assert_eq!(ui.project().camera.camera_2d.position(), Vec2::new(-30.0, 20.0));
    ui.scroll(4.0);
    assert_eq!(ui.project().camera.camera_2d.zoom(), 2.0);
    assert!((ui.world_to_screen(100.0, 50.0, 0.0) - start - Vec2::new(30.0, 20.0)).norm() < 0.01);
    assert!(!ui.context().is_dirty());
    ui.press(&[Key::F]);
    assert_eq!(ui.project().camera.camera_2d.position(), Vec2::zeros());
}

#[test]
fn tool_shortcuts_require_viewport_focus() {
    let mut ui = start_with_sprite("");
    assert_eq!(
        (ui.context().gizmo_mode, ui.context().gizmo_space),
        (GizmoMode::Translate, GizmoSpace::World)
    );
    for (key, mode) in [
        (Key::E, GizmoMode::Rotate),
        (Key::R, GizmoMode::Scale),
        (Key::W, GizmoMode::Translate),
        (Key::Q, GizmoMode::None),
    ] {
        ui.press(&[key]);
        assert_eq!(
            (ui.context().gizmo_mode, ui.shows_text("gizmo:")),
            (mode, mode != GizmoMode::None)
        );
    }
    ui.click("entity:Box");
    ui.press(&[Key::W]);
    assert_eq!(ui.context().gizmo_mode, GizmoMode::None);
}

#[test]
fn translation_is_constrained_to_an_axis_or_plane_and_shift_snaps() {
    let mut ui = start_with_sprite(r#""position": [0.25, 0, 3]"#);
    ui.drag_by("gizmo:X", 30.0, 17.0);
    ui.drag_by("gizmo:XY", -5.0, -11.0);
    assert_eq!(ui.transform("Box").position, Vec3::new(25.25, 11.0, 3.0));
    ui.set_key(Key::ModShift, true);
    ui.click("gizmo:XY");
    assert_eq!(ui.transform("Box").position, Vec3::new(25.25, 11.0, 3.0));
    ui.drag_by("gizmo:XY", 20.0, -20.0);
    assert_eq!(ui.transform("Box").position, Vec3::new(48.0, 32.0, 3.0));
    ui.set_key(Key::ModShift, false);

    let body = ui.world_to_screen(40.0, 24.0, 0.0);
    ui.drag(body, body + Vec2::new(-8.0, 0.0));
    ui.begin_drag(MouseButton::Left, "gizmo:Y", Vec2::new(700.0, 100.0));
    ui.press(&[Key::Escape]);
    ui.set_button(MouseButton::Left, false);
    assert_eq!(ui.transform("Box").position, Vec3::new(40.0, 32.0, 3.0));
    for _ in 0..4 {
        ui.press_ctrl(Key::Z);
    }
    assert!(!ui.context().is_dirty());
}

#[test]
fn snap_increment_is_configurable() {
    let mut ui = start_with_sprite("");
    ui.click("Snapping");
    let field = ui.wait_for_rect("pixels, in 2D").min().add_scalar(10.0);
    ui.click(field);
    ui.submit_text("10");
    ui.press(&[Key::Escape]);
    ui.set_key(Key::ModShift, true);
    ui.drag_by("gizmo:X", 33.0, 0.0);
    assert_eq!(ui.transform("Box").position.x, 30.0);
}

#[test]
fn local_space_gizmo_uses_the_entity_axes() {
    let mut ui = start_with_sprite(r#""rotation": [0, 0, 90]"#);
    ui.click("World");
    ui.drag_by("gizmo:X", 9.0, -20.0);
    assert_eq!(ui.transform("Box").position, Vec3::new(0.0, 20.0, 0.0));
}

#[test]
fn world_space_drag_is_converted_to_parent_space() {
    let mut ui = start_with_parent_and_child(
        r#""position": [10, 0, 0], "rotation": [0, 0, 90], "scale": [2, 1, 1]"#,
        r#""position": [1, 0, 0]"#,
    );
    ui.click("gizmo:X");
    assert!(!ui.context().is_dirty());
    ui.drag_by("gizmo:X", 3.0, 0.0);
    assert_eq!(ui.transform("Child").position, Vec3::new(1.0, -3.0, 0.0));
    assert!(
        (ui.entity("Child").world_transform().translation() - Vec3::new(13.0, 2.0, 0.0)).norm()
            < 1e-4
    );
}

#[test]
fn rotation_changes_only_the_angle_under_scaled_or_mirrored_parents() {
    for (parent_scale, expected) in [("[2, 1, 1]", 45.0), ("[-1, 1, 1]", -45.0)] {
        let mut ui = start_with_parent_and_child(&format!(r#""scale": {parent_scale}"#), "");
        ui.click("Rotate (E)");
        let from = ui.world_to_screen(80.0, 0.0, 0.0);
        let to = ui.world_to_screen(60.0, 60.0, 0.0);
        ui.drag(from, to);
        let child = ui.transform("Child");
        assert_eq!(
            (child.rotation.degrees(), child.scale),
            (Vec3::new(0.0, 0.0, expected), Vec3::repeat(1.0))
        );
    }
}

#[test]
fn scaling_is_per_axis_or_uniform() {
    let mut ui = start_with_sprite("");
    ui.press(&[Key::R]);
    ui.drag_by("gizmo:X", 40.0, 10.0);
    assert_eq!(ui.transform("Box").scale, Vec3::new(1.5, 1.0, 1.0));
    ui.drag_by("gizmo:all", 50.0, -50.0);
    assert_eq!(ui.transform("Box").scale, Vec3::new(3.0, 2.0, 1.0));
}

#[test]
fn gizmo_applies_the_movement_that_arrives_with_the_release() {
    let mut ui = StudioFixture::new(r#"{"id": #1, "name": "Hero"}"#);
    ui.click("entity:Hero");
    let start = ui.wait_for_rect("gizmo:X").center();
    ui.begin_drag(MouseButton::Left, start, start + Vec2::x() * 20.0);
    ui.end_drag(MouseButton::Left, start + Vec2::x() * 70.0);
    assert_eq!(ui.transform("Hero").position.x, 70.0);
    assert_eq!(ui.context().history().undo_count(), 1);
}
