//! The 3D viewport: models, materials, lights, the transform gizmo and camera controls.

use std::fs;

use caffeine_editor::{
    GizmoMode,
    imgui::{Key, MouseButton},
};
use caffeine_math::{Vec2, Vec3};
use caffeine_render::{Light, LightKind, Material, MeshRenderer, RenderDevice};

use crate::harness::{SCENE, StudioFixture};

/// Two squares side by side, facing +Z, each with a material of its own.
const SIGN: &str = "mtllib sign.mtl\nv -1 -1 0\nv 0 -1 0\nv 0 1 0\nv -1 1 0\nv 1 -1 0\nv 1 1 0\nvt 0 0\n\
                    usemtl wood\nf 1/1 2/1 3/1 4/1\nusemtl iron\nf 2/1 5/1 6/1 3/1\n";
const MATERIALS: &str = "newmtl wood\nKd 1 1 1\nmap_Kd hero.png\nnewmtl iron\nKd 0 0 1\n";

fn start_with_cube() -> StudioFixture {
    let mut ui = StudioFixture::new("");
    ui.click_sequence(&["3D", "Create…", "Cube", "viewport"]);
    ui
}

fn add_sign(ui: &mut StudioFixture) {
    ui.add_file("Content/sign.mtl", MATERIALS);
    ui.add_file("Content/sign.obj", SIGN);
    ui.click("folder:Content");
}

#[track_caller]
fn assert_near(actual: Vec3, expected: [f32; 3], tolerance: f32) {
    assert!((actual - Vec3::from(expected)).amax() <= tolerance, "{actual:?} is not {expected:?}");
}

#[test]
fn model_spawns_one_entity_per_material_and_survives_an_external_rename() {
    let mut ui = StudioFixture::new("");
    add_sign(&mut ui);
    ui.double_click("asset:sign.obj");
    assert_eq!(
        (ui.format_hierarchy().as_str(), ui.project().camera.is_3d),
        ("sign(wood iron)", true)
    );
    assert!(
        ui.project()
            .editor
            .browser()
            .entries()
            .iter()
            .any(|entry| entry.path.name() == "sign.obj" && entry.thumbnail.is_some())
    );
    ui.press_ctrl(Key::S);
    let iron = ui.entity("iron").get::<MeshRenderer>().cloned().unwrap();

    let mut ui = ui.crash_and_reopen(|root| {
        fs::rename(root.join("Content/sign.obj"), root.join("Content/board.obj")).unwrap()
    });
    let screen_position = ui.world_to_screen(0.5, 0.0, 0.0);
    ui.click(screen_position);
    assert_eq!(
        (ui.get_selected_name().as_deref(), ui.entity("iron").get()),
        (Some("iron"), Some(&iron))
    );
    assert!(ui.shows_text("slot:board.obj") && ui.context().log.entries().is_empty());
    ui.click_sequence(&["MeshRenderer.meshPart", "wood"]);
    assert_eq!(ui.entity("iron").get::<MeshRenderer>().unwrap().mesh_part, "wood");
}

#[test]
fn dropped_model_spawns_on_the_ground_plane_and_blocks_texture_deletion() {
    let mut ui = StudioFixture::new("");
    add_sign(&mut ui);
    ui.click("3D");
    let screen_position = ui.world_to_screen(2.0, 0.0, -1.0);
    ui.drag("asset:sign.obj", screen_position);
    assert_near(ui.transform("sign").position, [2.0, 0.0, -1.0], 0.05);
    for file in ["hero.png", "sign.obj"] {
        ui.click(&*format!("asset:{file}"));
        ui.press(&[Key::Delete]);
        assert!(ui.shows_text("wood (MeshRenderer) in the open scene"));
        ui.click("Close");
        assert!(ui.resolve_path("Content").join(file).exists());
    }
}

#[test]
fn new_material_copies_the_model_material_and_accepts_dropped_textures() {
    let device = RenderDevice::new().unwrap();
    let mut ui = StudioFixture::with_device(&device, "");
    add_sign(&mut ui);
    ui.double_click("asset:sign.obj");
    ui.wait_for_pixel(&device, |[r, _, b, _]| b > 100 && r < 90);
    ui.click_sequence(&["entity:iron", "Add Component", "Material"]);
    assert_eq!(
        ui.entity("iron").get::<Material>().unwrap().base_color.to_array(),
        [0.0, 0.0, 1.0, 1.0]
    );
    ui.click("Reset Base Color");
    ui.drag("asset:hero.png", "Material.baseColorTexture");
    ui.wait_for_pixel(&device, |[r, _, b, _]| r > 100 && b < 90);
    for slot in ["Material.normalTexture", "Material.roughnessTexture"] {
        ui.drag("asset:hero.png", slot);
    }
    let material = ui.entity("iron").get::<Material>().cloned().unwrap();
    assert_eq!(
        [material.normal_texture, material.roughness_texture],
        [material.base_color_texture; 2]
    );
    ui.press(&[Key::Delete]);
    assert!(
        ui.shows_text("cannot be deleted") && ui.shows_text("iron (Material) in the open scene")
    );
}

#[test]
fn lights_are_created_from_the_menu_and_picked_by_icon() {
    let mut ui = start_with_cube();
    ui.click_sequence(&["Create…", "Point Light", "Create…", "Spot Light"]);
    ui.press_ctrl(Key::S);
    ui.click_sequence(&["Hierarchy background", "icon:Point Light"]);
    assert_eq!(ui.get_selected_name().as_deref(), Some("Point Light"));
    for (field, typed) in [
        ("range", "3"),
        ("intensity", "70"),
        ("innerAngle", "10"),
        ("outerAngle", "20"),
        ("color.y", "0.5"),
    ] {
        ui.fill(&format!("Light.{field}"), typed);
    }
    ui.click_sequence(&["Light.type", "Spot", "Light.castsShadows", "Light.enabled"]);
    let expected = Light {
        kind: LightKind::Spot,
        enabled: false,
        color: Vec3::new(1.0, 0.5, 1.0),
        intensity: 70.0,
        range: 3.0,
        inner_angle: 10.0,
        outer_angle: 20.0,
        casts_shadows: false,
    };
    assert_eq!((ui.context().is_dirty(), ui.entity("Point Light").get()), (true, Some(&expected)));

    for command in ["Duplicate", "Delete"] {
        ui.press_ctrl(Key::S);
        assert!(!ui.context().is_dirty());
        ui.click_sequence(&["Edit", command]);
        assert!(ui.context().is_dirty());
    }
}

#[test]
fn gizmo_translates_along_axes_and_planes_and_has_constant_screen_size() {
    let mut ui = start_with_cube();
    ui.set_key(Key::ModShift, true);
    for (handle_offset, translation) in [
        (Vec3::x(), Vec3::x()),
        (Vec3::y(), Vec3::y()),
        (Vec3::z(), Vec3::z() * -2.0),
        (Vec3::new(0.5, 0.0, 0.5), Vec3::new(-1.0, 0.0, 2.0)),
    ] {
        let start = ui.transform("Cube").position;
        let [from, to] = [start + handle_offset, start + handle_offset + translation]
            .map(|point| ui.world_to_screen(point.x, point.y, point.z));
        ui.drag(from, to);
        assert_eq!(ui.transform("Cube").position, start + translation);
    }
    ui.set_key(Key::ModShift, false);
    ui.press(&[Key::F]);
    let arm = |ui: &mut StudioFixture| {
        (ui.wait_for_rect("gizmo:Y").center() - ui.world_to_screen(0.0, 1.0, 0.0)).norm()
    };
    let near = arm(&mut ui);
    ui.scroll(-12.0);
    assert!((arm(&mut ui) - near).abs() < 1.0);
}

#[test]
fn gizmo_rotates_about_each_axis_relative_to_the_view_and_scales() {
    for (view, axis, sign) in
        [("view from +X", 0, 1.0), ("view from +Y", 1, 1.0), ("view from -Z", 2, -1.0)]
    {
        let mut ui = start_with_cube();
        ui.press(&[Key::E]);
        ui.click(view);
        let center = ui.world_to_screen(0.0, 0.0, 0.0);
        ui.drag(center + Vec2::new(56.6, 56.6), center + Vec2::new(56.6, -56.6));
        assert_near(
            ui.transform("Cube").rotation.degrees(),
            Vec3::ith(axis, 90.0 * sign).into(),
            1.5,
        );
    }
    let mut ui = start_with_cube();
    ui.press(&[Key::R]);
    let arm = ui.wait_for_rect("gizmo:Z").center() - ui.world_to_screen(0.0, 0.0, 0.0);
    ui.drag_by("gizmo:Z", arm.x, arm.y);
    ui.drag_by("gizmo:all", 100.0, 0.0);
    assert_near(ui.transform("Cube").scale, [2.0, 2.0, 4.0], 0.1);
}

#[test]
fn each_fly_key_moves_the_camera_in_its_direction() {
    let mut ui = start_with_cube();
    let center = ui.wait_for_rect("viewport").center();
    let rotation = ui.project().camera.camera_3d.rotation();
    ui.begin_drag(MouseButton::Middle, center, center);
    let right = rotation * Vec3::x();
    let up = Vec3::y();
    let forward = rotation * -Vec3::z();
    for (keys, direction) in
        [([Key::W, Key::S], forward), ([Key::D, Key::A], right), ([Key::Space, Key::LeftCtrl], up)]
    {
        for (key, direction) in keys.into_iter().zip([direction, -direction]) {
            let from = ui.project().camera.camera_3d.position();
            ui.press(&[key]);
            assert_near(
                (ui.project().camera.camera_3d.position() - from).normalize(),
                direction.into(),
                1e-3,
            );
        }
    }
}

#[test]
fn camera_orbits_flies_and_is_saved_without_dirtying_the_scene() {
    let mut ui = start_with_cube();
    ui.press_ctrl(Key::S);
    let start = ui.project().camera.camera_3d.clone();
    let center = ui.wait_for_rect("viewport").center();
    ui.set_key(Key::ModAlt, true);
    ui.drag(center, center + Vec2::new(80.0, 0.0));
    ui.set_key(Key::ModAlt, false);
    let orbited = ui.project().camera.camera_3d.clone();
    assert_near(orbited.pivot(), start.pivot().into(), 1e-3);
    assert!((orbited.yaw() - start.yaw() + 20.0).abs() < 0.1);

    ui.begin_drag(MouseButton::Middle, center, center + Vec2::new(0.0, -40.0));
    assert_near(ui.project().camera.camera_3d.position(), orbited.position().into(), 1e-3);
    assert!(ui.project().camera.camera_3d.pitch() > orbited.pitch() + 9.0);
    ui.press(&[Key::Space]);
    let raised_position = ui.project().camera.camera_3d.position();
    ui.press(&[Key::E, Key::W]);
    ui.set_button(MouseButton::Middle, false);
    let moved_camera = ui.project().camera.camera_3d.clone();
    assert!(
        raised_position.y > orbited.position().y
            && (moved_camera.position() - raised_position)
                .dot(&(moved_camera.pivot() - moved_camera.position()))
                > 0.0
    );
    assert_eq!((ui.context().gizmo_mode, ui.context().is_dirty()), (GizmoMode::Translate, false));

    ui.press_ctrl(Key::S);
    let saved = ui.read_file(SCENE);
    let mut ui = ui.crash_and_reopen(|_| {});
    assert_near(ui.project().camera.camera_3d.position(), moved_camera.position().into(), 0.01);
    ui.press_ctrl(Key::S);
    assert_eq!(ui.read_file(SCENE), saved);
}
