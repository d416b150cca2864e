//! Editing tools for 2D components: colliders, animation, text, the HUD and audio.

use std::time::Duration;

use caffeine_editor::imgui::Key;
use caffeine_math::{Rect2D, Vec2, Vec3};
use caffeine_render::{Anchor, SpriteRenderer, Text};
use caffeine_scene::{
    animation::{FrameEvent, SpriteAnimator},
    audio::AudioSource,
    physics::Collider2D,
};

use crate::harness::StudioFixture;

fn start_with_hero() -> StudioFixture {
    let mut ui = StudioFixture::new("");
    ui.click("folder:Content");
    ui.double_click("asset:hero.png");
    ui
}

#[test]
fn new_collider_fits_its_sprite_and_handles_keep_the_opposite_edge_fixed() {
    let mut ui = start_with_hero();
    ui.fill("SpriteRenderer.pivot.y", "0");
    ui.fill("Transform.scale.x", "-2");
    ui.add_component("Collider");
    let shape = |ui: &mut StudioFixture| {
        let collider = ui.entity("hero").get::<Collider2D>().copied().unwrap();
        (collider.size, collider.offset)
    };
    let fitted = (Vec2::repeat(40.0), Vec2::new(0.0, 20.0));
    assert_eq!(shape(&mut ui), fitted);
    ui.drag_by("collider:top right", -20.0, 6.0);
    assert_eq!(shape(&mut ui), (Vec2::new(50.0, 34.0), Vec2::new(5.0, 17.0)));
    assert_eq!(ui.transform("hero").position, Vec3::zeros());
    ui.press_ctrl(Key::Z);
    assert_eq!(shape(&mut ui), fitted);
    ui.drag_by("collider:top", 0.0, 500.0);
    assert_eq!(shape(&mut ui).0, Vec2::new(40.0, 1.0));
    ui.click_sequence(&["Collider 2D options", "Fit to Sprite", "Collider2D.layers.3"]);
    assert_eq!(
        (shape(&mut ui), ui.entity("hero").get::<Collider2D>().unwrap().layers),
        (fitted, 5)
    );
}

#[test]
fn clips_are_created_from_sheet_cells_and_previewed() {
    let mut ui = start_with_hero();
    ui.add_component("Animator");
    ui.click("Open Animation");
    // The width passes through 9 and then 9.5, which give the same column count.
    ui.click("Sheet.frameSize.x");
    for digits in ["9", ".5"] {
        ui.type_text(digits);
    }
    ui.press(&[Key::Enter]);
    let sliced = ui.entity("hero").get::<SpriteAnimator>().unwrap();
    assert_eq!((sliced.frame_size.x, sliced.columns), (9.5, 4));
    ui.fill("Sheet.frameSize.x", "10");
    ui.fill("Sheet.frameSize.y", "20");
    ui.click("Add Clip");
    ui.drag("cell:4", "cell:7");
    ui.fill("Clip.name", "run");
    ui.click("frame:2");
    ui.fill("Frame event", "step");
    ui.click("Move the frame later");
    ui.right_click("frame:0");
    let animator = ui.entity("hero").get::<SpriteAnimator>().cloned().unwrap();
    let run = animator.find("run").unwrap();
    assert_eq!((animator.columns, &run.frames[..]), (4, &[5, 7, 6][..]));
    assert_eq!(run.events, [FrameEvent { frame: 2, name: "step".into() }]);

    ui.click_sequence(&["SpriteAnimator.clip", "run", "Preview the clip"]);
    let region = ui.entity("hero").get::<SpriteRenderer>().unwrap().region;
    assert_eq!(region, Some(Rect2D::new(10.0, 20.0, 10.0, 20.0)));
    let mut previewed_frames = std::collections::BTreeSet::new();
    for _ in 0..3 {
        ui.advance(Duration::from_millis(100));
        previewed_frames
            .extend(ui.labels().into_iter().filter(|label| label.starts_with("previewing:")));
    }
    assert_eq!(previewed_frames.len(), 3);
}

#[test]
fn hud_text_is_multiline_and_is_picked_and_moved_at_its_drawn_position() {
    let mut ui = StudioFixture::new("");
    ui.click_sequence(&["Create…", "HUD Text", "Text.text"]);
    ui.press_ctrl(Key::A);
    ui.submit_text("Score");
    ui.type_text("0");
    ui.click("viewport");
    let hud = ui.entity("HUD Text");
    assert_eq!(
        (hud.get::<Text>().unwrap().text.as_str(), hud.get()),
        ("Score\n0", Some(&Anchor::new(0.0, 1.0)))
    );

    let from = ui.world_to_screen(-615.0, 335.0, 0.0);
    ui.drag(from, from + Vec2::new(10.0, 20.0));
    assert_eq!(ui.transform("HUD Text").position, Vec3::new(26.0, -36.0, 0.0));
    assert!(
        (ui.wait_for_rect("gizmo:X").center() - ui.world_to_screen(-614.0 + 80.0, 324.0, 0.0))
            .norm()
            < 1.0
    );
}

#[test]
fn hud_and_parallax_are_positioned_relative_to_the_scene_camera() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Hero", "components": {"Transform": {"position": [300, 100, 0]}}},
        {"id": #2, "name": "Eye", "components": {"Camera2D": {"zoom": 4, "follow": #1}}},
        {"id": #3, "name": "Hill", "components": {"Parallax": {}, "SpriteRenderer": {}}},
        {"id": #4, "name": "Heart", "components": {"Anchor": {"point": [0, 1]}, "SpriteRenderer": {},
            "Transform": {"position": [40, -40, 0]}}}"#,
    );
    let hill = ui.world_to_screen(150.0, 50.0, 0.0);
    let heart = ui.world_to_screen(150.0, 180.0, 0.0);
    ui.drag(heart, heart + Vec2::new(10.0, 5.0));
    assert_eq!(ui.transform("Heart").position, Vec3::new(80.0, -60.0, 0.0));
    assert!((ui.wait_for_rect("gizmo:X").center() - heart - Vec2::new(90.0, 5.0)).norm() < 1.0);

    // Snapping applies to the entity's own position, not to where it is drawn.
    ui.click(hill);
    ui.set_key(Key::ModShift, true);
    ui.drag_by("gizmo:X", 19.0, 0.0);
    ui.set_key(Key::ModShift, false);
    assert_eq!(ui.transform("Hill").position, Vec3::new(16.0, 0.0, 0.0));

    ui.click("entity:Hero");
    ui.fill("Transform.position.x", "0");
    let hill = ui.world_to_screen(16.0, 50.0, 0.0);
    ui.click(hill);
    assert_eq!(ui.get_selected_name().as_deref(), Some("Hill"));
    assert_eq!(ui.transform("Eye").position, Vec3::zeros());
}

#[test]
fn reparenting_into_or_out_of_the_hud_preserves_the_drawn_position() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Eye", "components": {"Camera2D": {"zoom": 2}, "Transform": {"position": [5000, 0, 0]}}},
        {"id": #2, "name": "Panel", "components": {"Anchor": {"point": [1, 0.5]}}},
        {"id": #3, "name": "Icon", "components": {"Transform": {"position": [5300, 10, 0]}}}"#,
    );
    let before = ui.transform("Icon");
    ui.drag("entity:Icon", "entity:Panel");
    let in_hud = ui.transform("Icon");
    assert_eq!((in_hud.position, in_hud.scale.x), (Vec3::new(-40.0, 20.0, 0.0), 2.0));
    let below = ui.wait_for_rect("entity:Icon").center() + Vec2::new(0.0, 100.0);
    ui.drag("entity:Icon", below);
    assert_eq!((ui.format_hierarchy().as_str(), ui.transform("Icon")), ("Eye Panel Icon", before));
}

#[test]
fn drag_snaps_to_whole_pixels_in_pixel_art_mode() {
    let mut ui = start_with_hero().crash_and_reopen(|root| {
        let mut project = caffeine_scene::Project::open(root).unwrap();
        let mut settings = project.settings().clone();
        settings.display.pixel_art = true;
        project.set_settings(settings).unwrap();
    });
    ui.click_sequence(&["Recover", "entity:hero"]);
    ui.project().camera.camera_2d.set_zoom(2.5);
    ui.run_frame();
    ui.drag_by("gizmo:X", 33.0, 0.0);
    assert_eq!(ui.transform("hero").position.x, 13.0);
}

#[test]
fn dropped_sounds_and_fonts_spawn_entities_or_apply_to_the_drop_target() {
    let mut ui = start_with_hero();
    ui.add_file("Content/beep.wav", "not a sound");
    ui.add_file("Content/serif.ttf", dejavu::serif::regular());
    let screen_position = ui.world_to_screen(200.0, 0.0, 0.0);
    ui.drag("asset:beep.wav", screen_position);
    ui.drag("asset:beep.wav", "entity:hero");
    let sounds = ["beep", "hero"].map(|name| ui.entity(name).get::<AudioSource>().unwrap().sound);
    assert!(sounds[0].is_some() && sounds[0] == sounds[1]);
    ui.click("icon:beep");
    assert_eq!(ui.get_selected_name().as_deref(), Some("beep"));

    ui.click_sequence(&["Create…", "Text"]);
    ui.drag("asset:serif.ttf", "viewport");
    assert!(ui.entity("Text").get::<Text>().unwrap().font.is_some());
    assert_eq!(ui.format_hierarchy(), "hero beep Text");

    ui.double_click("asset:beep.wav");
    ui.wait_for_log("beep.wav");
}

#[test]
fn using_new_sheet_columns_keeps_each_frame_image() {
    let mut ui = start_with_hero();
    ui.add_component("Animator");
    ui.click("Open Animation");
    ui.fill("Sheet.frameSize.x", "10");
    ui.fill("Sheet.frameSize.y", "20");
    ui.click("Add Clip");
    ui.drag("cell:4", "cell:7");
    let before = ui.entity("hero").get::<SpriteAnimator>().cloned().unwrap();
    crate::harness::write_png(&ui.resolve_path("Content/hero.png"), 50, crate::harness::RED);
    ui.context().assets.request_scan();
    ui.wait_until("the wider sheet", |driver| driver.find("Use New Columns").is_some());
    assert_eq!(ui.entity("hero").get(), Some(&before));
    ui.click("Use New Columns");
    let after = ui.entity("hero").get::<SpriteAnimator>().unwrap();
    assert_eq!((after.columns, &after.clips[1].frames[..]), (5, &[5, 6, 7, 8][..]));
    assert_eq!(after.region(8), before.region(7));
}
