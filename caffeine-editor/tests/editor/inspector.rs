//! The Inspector panel: field widgets, undo, and adding and removing components.

use caffeine_editor::imgui::{Key, MouseButton};
use caffeine_math::{Color, Rect2D, Vec2, Vec3};
use caffeine_render::{Camera2DComponent, Camera3DComponent, Filter, SpriteRenderer};
use caffeine_scene::{
    audio::AudioSource,
    physics::{BodyType, RigidBody2D},
};

use crate::harness::StudioFixture;

fn start_with_hero_selected() -> StudioFixture {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Hero"}, {"id": #2, "name": "Other", "components": {"Odd": {"a": 1}}}"#,
    );
    ui.click("entity:Hero");
    ui
}

#[test]
fn typed_numbers_are_stored_exactly_and_reset_to_defaults() {
    let mut ui = start_with_hero_selected();
    ui.fill("Transform.position.y", "-12.5");
    ui.fill("Transform.rotation.z", "370");
    ui.fill("Name", "Ada");
    let transform = ui.transform("Ada");
    assert_eq!((transform.position.y, transform.rotation.degrees().z), (-12.5, 370.0));
    ui.click("Reset Position");
    assert_eq!(ui.transform("Ada").position, Vec3::zeros());
    for _ in 0..4 {
        ui.press_ctrl(Key::Z);
    }
    assert!(!ui.context().is_dirty());
}

#[test]
fn field_drag_is_one_undo_step_and_escape_cancels_it() {
    let mut ui = start_with_hero_selected();
    ui.drag_by("Transform.position.x", 40.0, 0.0);
    let dragged = ui.transform("Hero").position.x;
    assert!(dragged >= 30.0);
    let field = ui.wait_for_rect("Transform.position.x").center();
    ui.begin_drag(MouseButton::Left, field, field + Vec2::x() * 40.0);
    assert!(ui.transform("Hero").position.x > dragged);
    ui.press(&[Key::Escape]);
    ui.move_to(field + Vec2::x() * 60.0);
    ui.set_button(MouseButton::Left, false);
    assert_eq!(ui.transform("Hero").position.x, dragged);
    ui.press_ctrl(Key::Z);
    assert!(!ui.context().is_dirty());
}

#[test]
fn pending_text_applies_to_its_entity_when_selection_changes() {
    let mut ui = start_with_hero_selected();
    ui.click("Transform.position.x");
    ui.type_text("77");
    ui.click("entity:Other");
    assert_eq!([ui.transform("Hero").position.x, ui.transform("Other").position.x], [77.0, 0.0]);
    assert!(ui.shows_text("does not know \"Odd\""));
}

#[test]
fn sprite_is_added_edited_with_every_widget_and_removed() {
    let mut ui = start_with_hero_selected();
    ui.click("Add Component");
    ui.submit_text("spri");
    ui.click_sequence(&[
        "SpriteRenderer.flipX",
        "SpriteRenderer.filter",
        "Nearest",
        "SpriteRenderer.region.on",
    ]);
    ui.fill("SpriteRenderer.region.width", "8");
    ui.fill("SpriteRenderer.layer", "-3");
    ui.click_sequence(&[
        "SpriteRenderer.texture",
        "pick:hero.png  (Content)",
        "SpriteRenderer.color",
    ]);
    let picker = ui.wait_for_rect("colour picker");
    ui.click(picker.min().add_scalar(60.0));
    ui.click("entity:Hero");
    let sprite = *ui.entity("Hero").get::<SpriteRenderer>().unwrap();
    let region = Some(Rect2D::new(0.0, 0.0, 8.0, 0.0));
    assert_eq!(
        sprite,
        SpriteRenderer {
            flip_x: true,
            filter: Filter::Nearest,
            layer: -3,
            region,
            pivot: Vec2::repeat(0.5),
            flip_y: false,
            ..sprite
        }
    );
    assert!(sprite.texture.is_some() && sprite.color != Color::WHITE);
    ui.click_sequence(&["Sprite Renderer options", "Remove"]);
    assert!(ui.entity("Hero").get::<SpriteRenderer>().is_none());
    ui.press_ctrl(Key::Z);
    assert_eq!(ui.entity("Hero").get(), Some(&sprite));
}

#[test]
fn camera_accepts_a_dropped_target_clamps_zoom_and_resolves_it_after_undo() {
    let mut ui = start_with_hero_selected();
    ui.click_sequence(&["Create…", "Camera 2D"]);
    ui.drag("entity:Hero", "Camera2D.follow");
    ui.fill("Camera2D.zoom", "0");
    let hero = ui.entity("Hero").id();
    let camera = ui.entity("Camera 2D").get::<Camera2DComponent>().cloned().unwrap();
    assert_eq!((camera.follow, camera.zoom), (Some(hero), 0.0001));
    ui.click("entity:Hero");
    ui.press(&[Key::Delete]);
    ui.click("entity:Camera 2D");
    assert!(ui.shows_text("slot:Missing"));
    ui.press_ctrl(Key::Z);
    ui.click("entity:Camera 2D");
    assert!(ui.shows_text("slot:Hero"));
}

#[test]
fn rigid_body_audio_source_and_3d_camera_are_added_edited_and_saved() {
    let mut ui = start_with_hero_selected();
    ui.resize(1600, 1600).unwrap();
    ui.add_file("beep.wav", "");
    for component in ["Rigid Body", "Audio Source", "Camera 3D"] {
        ui.add_component(component);
    }
    ui.click_sequence(&["RigidBody2D.type", "Kinematic", "AudioSource.looping"]);
    ui.drag("asset:beep.wav", "AudioSource.sound");
    for (field, typed) in [
        ("RigidBody2D.mass", "2.5"),
        ("RigidBody2D.velocity.y", "-8"),
        ("AudioSource.volume", "9"),
        ("Camera3D.fov", "45"),
    ] {
        ui.fill(field, typed);
    }
    ui.press_ctrl(Key::S);

    let mut ui = ui.crash_and_reopen(|_| {});
    let beep = ui.context().assets.catalog().id_of(&"beep.wav".parse().unwrap()).unwrap();
    let hero = ui.entity("Hero");
    let velocity = Vec2::new(0.0, -8.0);
    let body = RigidBody2D { mass: 2.5, velocity, ..RigidBody2D::new(BodyType::Kinematic) };
    let source = AudioSource { looping: true, volume: 4.0, ..AudioSource::new(beep) };
    assert_eq!((hero.get(), hero.get()), (Some(&body), Some(&source)));
    assert_eq!(hero.get::<Camera3DComponent>().unwrap().fov, 45.0);
}
