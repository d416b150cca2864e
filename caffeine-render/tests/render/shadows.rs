//! Pixel tests for the shadows of directional, point and spot lights.

use std::f32::consts::PI;

use caffeine_ecs::{AssetId, EntityId, Transform};
use caffeine_math::{Color, Rect2D, Vec3};
use caffeine_render::*;

use crate::fixture_3d::*;

/// Creates a floor and a 1 m square 2 m above its centre. The square faces down, so it is culled
/// for the camera but casts a shadow.
fn create_floor_with_caster() -> (RenderFixture3D, EntityId) {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_floor(make_matte_material());
    let caster = fixture.spawn_mesh(
        BuiltinMesh::Plane,
        with_rotation(make_transform(0.0, 2.0, 0.0), 180.0, 0.0),
        make_matte_material(),
    );
    (fixture, caster)
}

/// Asserts that the floor is dark just inside the square at `[x, z]` with `half_size`, and lit just
/// outside it.
#[track_caller]
fn assert_square_shadow(screenshot: &Screenshot, [x, z]: [f32; 2], half_size: f32) {
    for [dx, dz] in [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]] {
        let brightness =
            |distance: f32| screenshot.get_color([x + dx * distance, 0.0, z + dz * distance]).x;
        assert!(
            brightness(half_size - 0.12) == 0.0 && brightness(half_size + 0.12) > 0.1,
            "towards {dx}, {dz}"
        );
    }
}

#[test]
fn directional_shadow_is_caster_projected_along_light() {
    let (mut fixture, caster) = create_floor_with_caster();
    let sun = fixture.spawn_sun(-45.0, -90.0);
    assert_square_shadow(&fixture.take_screenshot(), [2.0, 0.0], 0.5);
    fixture.get_mut::<Transform>(caster).position += Vec3::new(-1.0, 0.0, 1.0);
    assert_square_shadow(&fixture.take_screenshot(), [1.0, 1.0], 0.5);
    // The caster is far outside the view frustum.
    fixture.get_mut::<Transform>(caster).position = Vec3::new(-300.0, 300.0, 0.0);
    assert_square_shadow(&fixture.take_screenshot(), [0.0, 0.0], 0.5);
    fixture.get_mut::<Light>(sun).casts_shadows = false;
    fixture.take_screenshot().assert_grey([0.0; 3], 0.5_f32.sqrt());
}

#[test]
fn shadow_is_present_in_every_cascade() {
    let (mut fixture, _) = create_floor_with_caster();
    fixture.spawn_sun(-45.0, 0.0);
    for height in [3.0_f32, 10.0, 30.0, 80.0] {
        fixture.camera.set_position(Vec3::new(0.0, height, -2.0));
        fixture.camera.set_fov(2.0 * (2.0 / height).atan().to_degrees());
        fixture.settings.shadow_distance = 90.0;
        let screenshot = fixture.take_screenshot();
        screenshot.assert_grey([0.0, 0.0, -2.0], 0.0);
        screenshot.assert_grey([1.0, 0.0, -2.0], 0.5_f32.sqrt());
    }
}

#[test]
fn directional_light_casts_shadows_with_2d_camera() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_mesh(
        BuiltinMesh::Plane,
        with_scale(with_rotation(make_transform(0.0, 0.0, 0.0), 90.0, 0.0), [200.0; 3]),
        make_matte_material(),
    );
    fixture.spawn_mesh(
        BuiltinMesh::Plane,
        with_scale(with_rotation(make_transform(0.0, 0.0, 50.0), 90.0, 0.0), [20.0; 3]),
        make_matte_material(),
    );
    fixture.spawn_sun(0.0, -45.0);
    let mut camera = Camera2D::new();
    camera.set_viewport(Rect2D::new(0.0, 0.0, 256.0, 256.0));
    fixture.renderer.sync(&mut fixture.world);
    fixture.renderer.set_camera(&camera);
    fixture.renderer.draw(&fixture.target, &fixture.settings).unwrap();
    let image = fixture.target.read_back(&fixture.device).unwrap();
    assert_eq!(
        [0, 37, 43, 57, 63].map(|x| image.pixel(128 + x, 128)[0] > 200),
        [true, true, false, false, true]
    );
}

#[test]
fn point_and_spot_shadows_use_perspective_projection() {
    let wide = Light { inner_angle: 79.0, outer_angle: 80.0, ..Light::spot() };
    for light in [Light::point(), Light { inner_angle: 49.0, outer_angle: 50.0, ..wide }, wide] {
        let (mut fixture, _) = create_floor_with_caster();
        let light = Light { intensity: 16.0 * PI, range: 100.0, ..light };
        fixture.world.spawn((with_rotation(make_transform(1.0, 4.0, -0.5), -90.0, 0.0), light));
        assert_square_shadow(&fixture.take_screenshot(), [-1.0, 0.5], 1.0);
    }
}

#[test]
fn point_light_casts_shadows_on_all_cube_faces_and_ignores_own_mesh() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_mesh(
        BuiltinMesh::Cube,
        with_scale(make_transform(0.0, 0.0, 0.0), [8.0; 3]),
        Material { double_sided: true, ..make_matte_material() },
    );
    let light_entity = fixture.spawn_mesh(
        BuiltinMesh::Sphere,
        with_scale(make_transform(0.0, 0.0, 0.0), [0.1; 3]),
        make_matte_material(),
    );
    fixture
        .world
        .insert(light_entity, Light { intensity: 8.0 * PI, range: 100.0, ..Light::point() })
        .unwrap();
    let occluder = fixture.spawn_mesh(
        BuiltinMesh::Sphere,
        make_transform(0.0, 0.0, 0.0),
        make_matte_material(),
    );
    for face in 0..6 {
        let axis = Vec3::ith(face / 2, [1.0, -1.0][face % 2]);
        let tangent = Vec3::ith((face / 2 + 1) % 3, 1.0);
        *fixture.get_mut(occluder) = Transform {
            position: axis + tangent * 0.25,
            scale: Vec3::repeat(0.2),
            ..Default::default()
        };
        fixture.camera.set_position(axis * 1.5 + Vec3::repeat(0.01));
        fixture.camera.look_at(axis * 4.0);
        let screenshot = fixture.take_screenshot();
        screenshot.assert_grey((axis * 4.0 + tangent).into(), 0.0);
        screenshot.assert_grey((axis * 4.0 - tangent).into(), 8.0 * 4.0 / 17_f32.powf(1.5));
    }
}

#[test]
fn surface_has_no_shadow_acne_at_any_angle() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_mesh(
        BuiltinMesh::Plane,
        with_scale(make_transform(0.0, 0.0, 0.0), [150.0; 3]),
        make_matte_material(),
    );
    fixture.camera.set_orbit(Vec3::zeros(), 20.0, -25.0, 5.0);
    let source = fixture.world.spawn(());
    for kind in [Light::point(), Light::spot(), Light::directional()] {
        for pitch in [-90.0_f32, -50.0, -20.0, -3.0] {
            let is_sun = kind.kind == LightKind::Directional;
            let light = Light { intensity: if is_sun { 3.0 } else { 60.0 }, range: 100.0, ..kind };
            *fixture.get_mut(source) =
                with_rotation(make_transform(1.0, -pitch / 20.0, 0.0), pitch, 33.0);
            let [shadowed, unshadowed] = [true, false].map(|casts_shadows| {
                fixture.world.insert(source, Light { casts_shadows, ..light }).unwrap();
                fixture.take_screenshot().image
            });
            let max_difference =
                shadowed.bytes().iter().zip(unshadowed.bytes()).map(|(a, b)| a.abs_diff(*b)).max();
            assert!(max_difference <= Some(1), "{:?} at {pitch}°: {max_difference:?}", kind.kind);
        }
    }
}

#[test]
fn light_does_not_leak_through_thin_walls() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_floor(make_matte_material());
    for axis in [0, 1, 2] {
        for side in [-1.0, 1.0] {
            let position = Vec3::ith(axis, side * 2.0) + Vec3::y() * 1.5;
            let scale = Vec3::repeat(4.1) - Vec3::ith(axis, 4.0);
            fixture.spawn_mesh(
                BuiltinMesh::Cube,
                Transform { position, scale, ..Default::default() },
                make_matte_material(),
            );
        }
    }
    fixture.spawn_sun(-40.0, 25.0);
    fixture
        .world
        .spawn((make_transform(2.6, 1.0, 0.5), Light { intensity: 30.0, ..Light::point() }));
    fixture.camera.set_position(Vec3::y() * 1.5);
    fixture.camera.set_fov(120.0);
    for corner in [[2.0, 0.0, 2.0], [-2.0, 0.0, -2.0], [2.0, 3.5, -2.0]] {
        fixture.camera.look_at(corner.into());
        assert!(
            fixture.take_screenshot().image.pixels().iter().all(|pixel| pixel[0] == 0),
            "{corner:?}"
        );
    }
}

#[test]
fn cutout_shadow_uses_texture_alpha_and_blended_material_casts_none() {
    let (mut fixture, caster) = create_floor_with_caster();
    fixture.spawn_sun(-90.0, 0.0);
    let id = AssetId::random();
    *fixture.get_mut(caster) = Material {
        base_color_texture: Some(id),
        alpha_mode: AlphaMode::Cutout,
        ..make_matte_material()
    };
    fixture.take_screenshot().assert_grey([0.25, 0.0, 0.0], 0.0);
    let left_half = Image::from_fn(32, 32, |x, _| [255 * u8::from(x < 16); 4]).unwrap();
    fixture.renderer.set_material_texture(id, &MeshTexture::new(&left_half));
    let screenshot = fixture.take_screenshot();
    screenshot.assert_grey([-0.25, 0.0, 0.0], 0.0);
    screenshot.assert_grey([0.25, 0.0, 0.0], 1.0);

    let base_color = Color::new(1.0, 1.0, 1.0, 0.5);
    *fixture.get_mut(caster) =
        Material { base_color, alpha_mode: AlphaMode::Blend, ..make_matte_material() };
    fixture.take_screenshot().assert_grey([-0.25, 0.0, 0.0], 1.0);
}
