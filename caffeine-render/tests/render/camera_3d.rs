//! Tests for `Camera3D` and for the `Camera` trait that both cameras implement.

use caffeine_ecs::{Parent, Transform, World};
use caffeine_math::{Aabb, Rect2D, Vec2, Vec3};
use caffeine_render::*;
use proptest::prelude::*;

use crate::fixture_3d::{make_transform, with_rotation, with_scale};

const SCREEN_CENTER: Vec2 = Vec2::new(640.0, 360.0);

#[track_caller]
fn assert_near(actual: Vec3, expected: [f32; 3]) {
    assert!((actual - Vec3::from(expected)).norm() < 2e-3, "{actual:?}, not {expected:?}");
}

#[test]
fn camera_looks_along_negative_z_with_zero_to_one_depth() {
    let mut camera = Camera3D::new();
    camera.set_fov(90.0);
    camera.set_near_far(1.0, 100.0);
    let depth = |z: f32| camera.view_projection_matrix().transform_point(&[0.0, 0.0, z].into()).z;
    assert!(depth(-1.0).abs() < 1e-6 && (depth(-100.0) - 1.0).abs() < 1e-6);
    assert_near(
        camera.world_to_screen(Vec3::new(5.0, 5.0, -5.0)).unwrap().push(0.0),
        [1000.0, 0.0, 0.0],
    );
    assert_eq!(camera.world_to_screen(Vec3::z()), None);
    assert!((camera.units_per_pixel(Vec3::new(3.0, 0.0, -36.0)) - 0.1).abs() < 1e-6);

    let is_visible = |camera: &Camera3D, x, z| {
        camera.is_visible(Aabb::from_center(Vec3::new(x, 0.0, z), Vec3::repeat(0.5)))
    };
    let positions = [(17.0, -10.0), (20.0, -10.0), (0.0, 0.0), (0.0, -101.0)];
    assert_eq!(positions.map(|(x, z)| is_visible(&camera, x, z)), [true, false, false, false]);
    camera.set_aspect_ratio(1.0);
    assert!(!is_visible(&camera, 17.0, -10.0));
}

proptest! {
    #[test]
    fn screen_to_ray_and_project_are_inverses_for_both_cameras(
        [x, y, z, yaw, pitch] in proptest::array::uniform5(-80.0_f32..80.0),
        screen in proptest::array::uniform2(0.0_f32..600.0),
    ) {
        let viewport = Rect2D::new(30.0, 50.0, 700.0, 600.0);
        let screen = Vec2::from(screen);
        let mut camera_2d = Camera2D::new();
        let mut camera_3d = Camera3D::new();
        camera_2d.set_viewport(viewport);
        camera_2d.set_position(Vec2::new(x, y));
        camera_2d.set_rotation(yaw);
        camera_3d.set_viewport(viewport);
        camera_3d.set_orbit(Vec3::new(x, y, z), yaw, pitch, 7.0);
        for camera in [&camera_2d as &dyn Camera, &camera_3d] {
            let point = camera.screen_to_ray(screen).point_at(40.0);
            prop_assert!((camera.project(point).unwrap() - screen).norm() < 0.05);
            prop_assert!(camera.frustum().contains(camera.eye() + camera.forward()));
        }
        prop_assert!((camera_2d.screen_to_ray(screen).origin.xy() - camera_2d.screen_to_world(screen)).norm() < 0.01);
        prop_assert!((camera_3d.screen_to_world(viewport.center(), 7.0) - Vec3::new(x, y, z)).norm() < 0.01);
    }
}

#[test]
fn orbit_keeps_pivot_and_fly_is_relative_to_camera() {
    let mut camera = Camera3D::new();
    camera.set_position(Vec3::new(1.0, 2.0, 5.0));
    camera.look_at(Vec3::new(1.0, 2.0, 0.0));
    camera.orbit(90.0, 0.0);
    assert_near(camera.position(), [6.0, 2.0, 0.0]);
    camera.orbit(0.0, -500.0);
    assert_near(camera.pivot(), [1.0, 2.0, 0.0]);
    assert!((camera.pitch() + 89.9).abs() < 0.01 && (camera.yaw() - 90.0).abs() < 0.01);

    camera.set_orbit(Vec3::zeros(), 0.0, 0.0, 0.0);
    camera.turn(90.0, -30.0);
    camera.fly(1.0, 3.0, 2.0);
    assert_near(camera.position(), [-(3.0_f32.sqrt()), 2.0, -1.0]);
}

#[test]
fn frame_fits_aabb_in_narrow_viewport() {
    let mut camera = Camera3D::new();
    let viewport = Rect2D::new(0.0, 0.0, 200.0, 800.0);
    camera.set_viewport(viewport);
    camera.turn(35.0, -25.0);
    let aabb = Aabb::from_corners(Vec3::new(10.0, 0.0, 3.0), Vec3::new(30.0, 2.0, 9.0));
    camera.frame(aabb);
    assert_near(camera.pivot(), [20.0, 1.0, 6.0]);
    assert!(
        aabb.corners()
            .iter()
            .all(|&corner| viewport.contains(camera.world_to_screen(corner).unwrap()))
    );
}

#[test]
fn follow_is_frame_rate_independent_respects_bounds_and_converges() {
    let mut world = World::new();
    let target = world.spawn((make_transform(100.0, 0.0, -10.0),));
    for rate in [30, 60, 144] {
        let mut camera = Camera3D::new();
        camera.follow(target, 0.1);
        for _ in 0..rate / 2 {
            camera.update(1.0 / rate as f32, &world);
        }
        assert_near(camera.position(), [95.761, 0.0, 0.0]);
        for _ in 0..rate * 10 {
            camera.update(1.0 / rate as f32, &world);
        }
        let revision = camera.revision();
        camera.update(1.0 / rate as f32, &world);
        assert_eq!(camera.revision(), revision);
        assert_near(camera.position(), [100.0, 0.0, 0.0]);
        camera.set_bounds(Aabb::from_center(Vec3::zeros(), Vec3::repeat(50.0)));
        let revision = camera.revision();
        camera.update(1.0, &world);
        assert_near(camera.position(), [50.0 - camera.size().x / 2.0, 0.0, 0.0]);
        assert_eq!(camera.revision(), revision);
    }
}

#[test]
fn zoom_scales_projection_and_size_is_view_extent_at_pivot() {
    let mut camera = Camera3D::new();
    camera.set_fov(90.0);
    camera.set_aspect_ratio(2.0);
    assert_near(camera.size().push(camera.zoom()), [40.0, 20.0, 1.0]);
    let offset = |camera: &Camera3D| {
        camera.world_to_screen(Vec3::new(1.0, 2.0, -30.0)).unwrap() - SCREEN_CENTER
    };
    let before = offset(&camera);
    camera.set_zoom(4.0);
    assert_near((offset(&camera) - before * 4.0).push(camera.fov()), [0.0, 0.0, 90.0]);
    assert_near(camera.size().push(0.0), [10.0, 5.0, 0.0]);
    assert_near(camera.screen_to_world(Vec2::zeros(), camera.distance()), [-5.0, 2.5, -10.0]);
}

#[test]
fn camera_centers_on_undersized_bounds_and_clamps_position_at_zero_distance() {
    let mut camera = Camera3D::new();
    camera.set_bounds(Aabb::from_corners(Vec3::zeros(), Vec3::new(100.0, 4.0, 0.0)));
    assert_near(camera.pivot(), [camera.size().x / 2.0, 2.0, 0.0]);
    camera.set_distance(0.0);
    camera.set_position(Vec3::repeat(500.0));
    assert_near(camera.position(), [100.0, 4.0, 0.0]);
}

proptest! {
    #[test]
    fn view_at_pivot_stays_in_bounds_after_any_operation(
        steps in proptest::collection::vec((0..8, proptest::array::uniform3(-1.0_f32..1.0)), 1..20),
    ) {
        let mut camera = Camera3D::new();
        let mut world = World::new();
        camera.set_bounds(Aabb::from_center(Vec3::zeros(), Vec3::repeat(100.0)));
        for (step, [a, b, c]) in steps {
            let far = Vec3::new(a, b, c) * 500.0;
            match step {
                0 => camera.set_position(far),
                1 => camera.set_zoom(1.5 + a),
                2 => camera.turn(a * 180.0, b * 90.0),
                3 => camera.set_viewport(Rect2D::new(a, b, 800.0 + c * 400.0, 600.0)),
                4 => camera.set_fov(50.0 + a * 40.0),
                5 => camera.set_distance(11.0 + a * 10.0),
                6 => camera.follow(world.spawn((make_transform(far.x, far.y, far.z),)), 0.5),
                _ => camera.shake(200.0, 1.0),
            }
            camera.update(0.05, &world);
            for corner in camera.viewport().corners() {
                prop_assert!(camera.screen_to_world(corner, camera.distance()).amax() < 100.02);
            }
        }
    }
}

#[test]
fn shake_expires_on_inactive_camera() {
    let mut world = World::new();
    let mut view = SceneCamera::start(&mut world, Rect2D::new(0.0, 0.0, 1280.0, 720.0));
    view.camera_3d.shake(50.0, 1.0);
    view.update(2.0, &mut world);
    world.spawn((Camera3DComponent::default(),));
    view.update(0.1, &mut world);
    assert_eq!(view.active().project(-Vec3::z()), Some(SCREEN_CENTER));
}

#[test]
fn shake_offsets_view_in_pixels_and_ends_at_zero() {
    let mut camera = Camera3D::new();
    let world = World::new();
    let initial_matrix = camera.view_projection_matrix();
    camera.shake(20.0, 1.0);
    camera.update(0.5, &world);
    let offset = camera.world_to_screen(Vec3::z() * -500.0).unwrap() - SCREEN_CENTER;
    assert!((offset.norm() - 10.0).abs() < 0.01);
    camera.update(0.5, &world);
    assert_eq!(camera.view_projection_matrix(), initial_matrix);
}

#[test]
fn invalid_values_keep_matrix_finite() {
    for number in [f32::NAN, f32::INFINITY, 0.0, -5.0] {
        let mut camera = Camera3D::new();
        camera.set_fov(number);
        camera.set_zoom(number);
        camera.set_near_far(number, number);
        camera.set_aspect_ratio(number);
        camera.look_at(Vec3::repeat(number));
        camera.orbit(number, number);
        camera.fly(number, number, number);
        camera.frame(Aabb::from_center(Vec3::zeros(), Vec3::repeat(number)));
        assert!(
            camera.view_projection_matrix().iter().all(|number| number.is_finite()),
            "{number}"
        );
    }
}

#[test]
fn scene_camera_uses_first_enabled_2d_or_3d_camera() {
    let mut world = World::new();
    let rig = world
        .spawn((with_scale(with_rotation(make_transform(0.0, 3.0, 0.0), 0.0, 90.0), [2.0; 3]),));
    let camera_2d = world.spawn((Camera2DComponent::default(),));
    let camera_3d = world.spawn((Parent(rig), Camera3DComponent::default()));
    let mut view = SceneCamera::start(&mut world, Rect2D::new(0.0, 0.0, 300.0, 200.0));
    assert_eq!((view.entity(), view.active().viewport().width), (Some(camera_3d), 300.0));
    assert_near(view.active().forward(), [-1.0, 0.0, 0.0]);

    *world.get_mut(camera_3d).unwrap() = Camera3DComponent {
        follow: Some(camera_2d),
        distance: 4.0,
        smoothing: 1.0,
        ..Default::default()
    };
    view.update(0.1, &mut world);
    assert_near(view.active().eye(), [4.0, 0.0, 0.0]);
    assert_near(world.get::<Transform>(camera_3d).unwrap().position, [0.0, -1.5, 2.0]);

    world.get_mut::<Camera3DComponent>(camera_3d).unwrap().enabled = false;
    view.update(0.1, &mut world);
    assert_eq!((view.entity(), view.active().eye().z), (Some(camera_2d), 1000.0));
}
