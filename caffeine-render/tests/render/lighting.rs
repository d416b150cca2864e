//! Tests that compare lit pixels with analytically computed values.

use std::f32::consts::PI;

use caffeine_ecs::Transform;
use caffeine_math::{Color, Rect2D, Vec3};
use caffeine_render::*;

use crate::fixture_3d::*;

/// Returns a point light that gives a matte white surface the pixel value `strength` at 1 m.
fn make_point_light(strength: f32, range: f32) -> Light {
    Light { intensity: strength * PI, range, casts_shadows: false, ..Light::point() }
}

fn make_spot_light(inner_angle: f32, outer_angle: f32) -> Light {
    Light { kind: LightKind::Spot, inner_angle, outer_angle, ..make_point_light(16.0, 1000.0) }
}

fn create_floor_fixture() -> RenderFixture3D {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_floor(make_matte_material());
    fixture
}

#[test]
fn point_light_has_inverse_square_falloff_and_ends_at_range() {
    let mut fixture = create_floor_fixture();
    let light = fixture.world.spawn((make_transform(0.0, 2.0, 0.0), make_point_light(3.0, 1000.0)));
    fixture.take_screenshot().assert_grey([0.0; 3], 3.0 / 4.0);
    fixture.get_mut::<Transform>(light).position.y = 4.0;
    let screenshot = fixture.take_screenshot();
    screenshot.assert_grey([0.0; 3], 3.0 / 16.0);
    screenshot.assert_grey([3.0, 0.0, 0.0], 3.0 / 25.0 * 0.8);

    fixture.get_mut::<Light>(light).range = 5.0;
    let screenshot = fixture.take_screenshot();
    screenshot.assert_grey([0.0; 3], 3.0 / 16.0 * (1.0 - 0.8_f32.powi(4)).powi(2));
    assert_eq!(screenshot.get_color([3.05, 0.0, 0.0]), Vec3::zeros());

    fixture.get_mut::<Light>(light).enabled = false;
    fixture.take_screenshot().assert_grey([0.0; 3], 0.0);
}

#[test]
fn spot_light_fades_between_inner_and_outer_angle() {
    let mut fixture = create_floor_fixture();
    let light = fixture.world.spawn((
        with_rotation(make_transform(0.0, 4.0, 0.0), -90.0, 0.0),
        make_spot_light(15.0, 45.0),
    ));
    let cos = |degrees: f32| degrees.to_radians().cos();
    let floor_at = |degrees: f32| [4.0 * degrees.to_radians().tan(), 0.0, 0.0];
    let screenshot = fixture.take_screenshot();
    screenshot.assert_grey(floor_at(14.0), cos(14.0).powi(3));
    let attenuation = (cos(24.0) - cos(45.0)) / (cos(15.0) - cos(45.0));
    screenshot.assert_grey(floor_at(24.0), cos(24.0).powi(3) * attenuation * attenuation);
    assert_eq!(screenshot.get_color(floor_at(46.0)), Vec3::zeros());

    // An `inner_angle` above `outer_angle` gives a hard edge at `outer_angle`.
    *fixture.get_mut(light) = make_spot_light(60.0, 30.0);
    let screenshot = fixture.take_screenshot();
    screenshot.assert_grey(floor_at(29.0), cos(29.0).powi(3));
    screenshot.assert_grey(floor_at(31.0), 0.0);
}

#[test]
fn spot_light_points_along_negative_z_at_any_scale() {
    let mut fixture = create_floor_fixture();
    let light = fixture.world.spawn((make_spot_light(10.0, 12.0),));
    for scale in [[1.0; 3], [7.0, 0.1, 30.0], [1.0, 1.0, -2.0], [-1.0, 1.0, 1.0], [1.0, 1.0, 0.0]] {
        // Pitched down by 45°, then yawed left to face −X.
        *fixture.get_mut(light) =
            with_scale(with_rotation(make_transform(0.0, 3.0, 0.0), -45.0, 90.0), scale);
        let screenshot = fixture.take_screenshot();
        screenshot.assert_grey([-3.0, 0.0, 0.0], 16.0 / 18.0 * 0.5_f32.sqrt());
        for point in [[3.0, 0.0, 0.0], [0.0, 0.0, -3.0], [0.0; 3]] {
            screenshot.assert_grey(point, 0.0);
        }
    }
}

#[test]
fn directional_light_scales_linear_color_by_cosine_and_exposure() {
    let mut fixture = create_floor_fixture();
    let sun = fixture.spawn_sun(-30.0, 20.0);
    fixture.get_mut::<Light>(sun).color = Vec3::new(1.0, 0.5, 0.0);
    fixture.take_screenshot().assert_color([4.0, 0.0, 4.0], [0.5, 0.25, 0.0]);
    fixture.settings.ev100 += 1.0;
    fixture.take_screenshot().assert_color([0.0; 3], [0.25, 0.125, 0.0]);
}

#[test]
fn neutral_tone_mapping_compresses_values_that_none_clamps() {
    let mut fixture = create_floor_fixture();
    let sun = fixture.spawn_sun(-90.0, 0.0);
    fixture.get_mut::<Light>(sun).intensity *= 1.5;
    fixture.take_screenshot().assert_grey([0.0; 3], 1.0);
    fixture.settings.tone_mapping = ToneMapping::Neutral;
    fixture.take_screenshot().assert_grey([0.0; 3], 1.0 - 0.24 * 0.24 / (1.5 + 1.0 - 1.52));
}

#[test]
fn each_of_256_spot_lights_illuminates_its_own_area() {
    let mut fixture = create_floor_fixture();
    let position = |i: i32| [(i % 16) as f32 * 0.6 - 4.5, 0.0, (i / 16) as f32 * 0.6 - 4.5];
    let color = |i: i32| Vec3::ith(i as usize % 3, 0.3 + (i % 7) as f32 / 10.0);
    for i in 0..256 {
        let [x, _, z] = position(i);
        let light = Light { color: color(i), ..make_point_light(1.0, 2.0) };
        let light = Light { kind: LightKind::Spot, inner_angle: 14.0, outer_angle: 15.0, ..light };
        fixture.world.spawn((with_rotation(make_transform(x, 1.0, z), -90.0, 0.0), light));
    }
    assert_eq!(fixture.draw().lights, 256);
    let screenshot = fixture.take_screenshot();
    for i in 0..256 {
        screenshot.assert_color(position(i), (color(i) * (15.0_f32 / 16.0).powi(2)).into());
    }
}

#[test]
fn clustered_lighting_includes_every_light_from_any_viewpoint() {
    let mut fixture = create_floor_fixture();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random_signed = |size: f32| (rng.f32() * 2.0 - 1.0) * size;
    let positions: Vec<_> =
        (0..256).map(|_| Vec3::new(random_signed(6.0), 0.8, random_signed(6.0))).collect();
    for position in &positions {
        fixture.world.spawn((
            make_transform(position.x, position.y, position.z),
            make_point_light(0.08, 1.6),
        ));
    }
    fixture.camera.set_viewport(Rect2D::new(-40.0, 30.0, 280.0, 200.0));
    for _ in 0..4 {
        fixture.camera.set_orbit(
            Vec3::new(random_signed(1.0), 0.0, random_signed(1.0)),
            random_signed(180.0),
            -50.0,
            2.0,
        );
        let screenshot = fixture.take_screenshot();
        for (x, y) in (0..400).map(|i| (i % 20 * 12, i / 20 * 10 + 30)) {
            let ray = fixture.camera.screen_to_ray([x as f32 + 0.5, y as f32 + 0.5].into());
            let point = ray.point_at(ray.intersect_plane(Vec3::zeros(), Vec3::y()).unwrap());
            let contribution =
                |d: f32| 0.08 * 0.8 / d.powi(3) * (1.0 - (d / 1.6).powi(4)).max(0.0).powi(2);
            let total: f32 =
                positions.iter().map(|light| contribution((light - point).norm())).sum();
            if point.amax() < 4.9 {
                screenshot.assert_grey(point.into(), total.min(1.0));
            }
        }
    }
}

#[test]
fn default_settings_show_unlit_model_and_each_default_light() {
    let mut fixture =
        RenderFixture3D { settings: FrameSettings::default(), ..RenderFixture3D::new() };
    fixture.world.spawn((MeshRenderer::default(),));
    fixture.camera.set_orbit(Vec3::zeros(), 35.0, -25.0, 3.0);
    let sample_faces = |screenshot: Screenshot| {
        [[0.0, 0.5, 0.0], [0.5, 0.0, 0.0], [0.0, 0.0, 0.5]]
            .map(|point| screenshot.get_pixel(point)[0])
    };
    let [top, right, front] = sample_faces(fixture.take_screenshot());
    assert!(front > 70 && right > front + 6 && top > right + 6, "{top} {right} {front}");
    fixture.settings.headlight = true;
    assert!(sample_faces(fixture.take_screenshot())[2] > front + 60);

    let light = fixture.world.spawn((with_rotation(make_transform(0.0, 4.0, 0.0), -90.0, 0.0),));
    for kind in [Light::point(), Light::spot(), Light::directional()] {
        fixture.world.insert(light, kind).unwrap();
        let [lit, _, unlit] = sample_faces(fixture.take_screenshot());
        assert!(lit > top + 60 && lit < 255 && unlit == front, "{kind:?}: {lit} {unlit}");
    }
}

#[test]
fn light_with_invalid_values_does_not_affect_other_lights() {
    let mut fixture = create_floor_fixture();
    fixture.spawn_mesh(
        BuiltinMesh::Cube,
        make_transform(3.0, 0.5, 3.0),
        Material { base_color: Color::BLACK, ..make_matte_material() },
    );
    fixture.spawn_sun(-30.0, 0.0);
    let invalid_light = fixture.world.spawn(());
    for number in [f32::NAN, f32::INFINITY, -1.0, 0.0, 3e38] {
        for light in [Light::point(), Light::spot(), Light::directional()] {
            let lights = [
                Light { range: number, inner_angle: number, outer_angle: number, ..light },
                Light { intensity: number, color: Vec3::new(0.0, number, 1.0), ..light },
            ];
            for (light, transform) in lights
                .into_iter()
                .zip([make_transform(0.0, 0.0, 0.0), make_transform(number, 1.0, 0.0)])
            {
                fixture
                    .world
                    .insert(invalid_light, light)
                    .and(fixture.world.insert(invalid_light, transform))
                    .unwrap();
                assert!(fixture.take_screenshot().get_color([0.0; 3]).min() > 0.48, "{light:?}");
            }
        }
    }
}
