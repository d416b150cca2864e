//! Tests for `Camera2D` and `SceneCamera`: projection, following, bounds and shake.

use caffeine_ecs::{EntityId, Parent, Transform, World};
use caffeine_math::{Rect2D, Vec2, Vec4};
use caffeine_render::{Camera2D, Camera2DComponent, SceneCamera};
use proptest::prelude::*;

const BOUNDS: Rect2D = Rect2D::new(0.0, 0.0, 5000.0, 3000.0);

#[track_caller]
fn assert_near(actual: Vec2, [x, y]: [f32; 2]) {
    assert!((actual - Vec2::new(x, y)).amax() < 0.01, "{actual:?} is not ({x}, {y})");
}

fn create_world_with_target(x: f32, y: f32) -> (World, EntityId) {
    let mut world = World::new();
    let target = world.spawn((Transform::from_xyz(x, y, 0.0),));
    (world, target)
}

#[test]
fn default_state_and_projection_matrix() {
    let mut camera = Camera2D::new();
    assert_eq!((camera.position(), camera.zoom(), camera.rotation()), (Vec2::zeros(), 1.0, 0.0));
    assert_eq!(camera.viewport(), Rect2D::new(0.0, 0.0, 1280.0, 720.0));
    camera.set_zoom(2.0);
    assert_eq!(camera.size(), Vec2::new(640.0, 360.0));
    let clip = |z| camera.view_projection_matrix() * Vec4::new(320.0, -180.0, z, 1.0);
    assert!((clip(1000.0) - Vec4::new(1.0, -1.0, 0.0, 1.0)).amax() < 1e-6);
    assert!((clip(-1000.0).z - 1.0).abs() < 1e-6);
}

#[test]
fn screen_y_points_down_and_includes_viewport_offset() {
    let mut camera = Camera2D::new();
    camera.set_viewport(Rect2D::new(100.0, 50.0, 200.0, 100.0));
    assert_near(camera.world_to_screen(Vec2::new(10.0, 20.0)), [210.0, 80.0]);
}

#[test]
fn set_aspect_ratio_keeps_height_until_next_set_viewport() {
    let mut camera = Camera2D::new();
    camera.set_aspect_ratio(1.0);
    assert_eq!((camera.size(), camera.aspect_ratio()), (Vec2::new(720.0, 720.0), 1.0));
    camera.set_viewport(Rect2D::new(0.0, 0.0, 400.0, 200.0));
    assert_eq!((camera.size(), camera.aspect_ratio()), (Vec2::new(400.0, 200.0), 2.0));
}

#[test]
fn rotation_is_anticlockwise_about_camera_position() {
    let mut camera = Camera2D::new();
    camera.set_position(Vec2::new(100.0, 0.0));
    camera.set_rotation(90.0);
    assert_near(camera.world_to_screen(Vec2::new(100.0, 0.0)), [640.0, 360.0]);
    assert_near(camera.world_to_screen(Vec2::new(100.0, 10.0)), [650.0, 360.0]);
}

#[test]
fn is_visible_uses_rotated_view() {
    let mut camera = Camera2D::new();
    camera.set_rotation(45.0);
    assert!(camera.is_visible(Rect2D::new(400.0, 400.0, 10.0, 10.0)));
    assert!(!camera.is_visible(Rect2D::new(-400.0, 400.0, 10.0, 10.0)));
    assert!(camera.is_visible(Rect2D::new(-1e5, -1e5, 2e5, 2e5)));
}

#[test]
fn bounds_account_for_zoom_and_rotation() {
    let compute_center = |zoom, rotation, [x, y]: [f32; 2]| {
        let (world, target) = create_world_with_target(x, y);
        let mut camera = Camera2D::new();
        camera.set_bounds(BOUNDS);
        camera.set_zoom(zoom);
        camera.set_rotation(rotation);
        camera.follow(target, 1.0);
        camera.update(1.0 / 60.0, &world);
        camera.center()
    };
    assert_near(compute_center(2.0, 0.0, [0.0, 0.0]), [320.0, 180.0]);
    assert_near(compute_center(2.0, 0.0, [5000.0, 3000.0]), [4680.0, 2820.0]);
    assert_near(compute_center(1.0, 45.0, [0.0, 0.0]), [707.11, 707.11]);
    assert_near(compute_center(0.25, 0.0, [0.0, 0.0]), [2500.0, 1440.0]);
}

#[test]
fn follow_is_frame_rate_independent_and_never_overshoots() {
    let (world, target) = create_world_with_target(100.0, 0.0);
    let simulate_follow = |dt, step_count| {
        let mut camera = Camera2D::new();
        camera.follow(target, Camera2D::DEFAULT_SMOOTHING);
        for _ in 0..step_count {
            camera.update(dt, &world);
        }
        camera.position()
    };
    for rate in [30, 60, 144] {
        assert_near(simulate_follow(1.0 / rate as f32, rate / 2), [95.76, 0.0]);
    }
    assert!((99.9..=100.0).contains(&simulate_follow(2.0, 1).x));
}

#[test]
fn shake_is_deterministic_and_decays_linearly_to_zero() {
    let sample_offsets = || {
        let world = World::new();
        let mut camera = Camera2D::new();
        camera.set_zoom(2.0);
        camera.shake(10.0, 0.5);
        [(); 5].map(|()| {
            camera.update(0.1, &world);
            camera.center() * camera.zoom()
        })
    };
    let offsets = sample_offsets();
    assert_eq!(offsets, sample_offsets());
    for (offset, expected_length) in offsets.iter().zip([8.0, 6.0, 4.0, 2.0]) {
        assert!((offset.norm() - expected_length).abs() < 1e-3);
    }
    assert!(offsets[0].angle(&offsets[1]) > 0.01);
    assert_eq!(offsets[4], Vec2::zeros());
}

#[test]
fn revision_is_stable_while_following_stationary_target() {
    let (world, target) = create_world_with_target(12_345.6, -7.0);
    let mut camera = Camera2D::new();
    camera.follow(target, 0.1);
    for _ in 0..600 {
        camera.update(1.0 / 144.0, &world);
    }
    let revision = camera.revision();
    for _ in 0..10 {
        camera.update(1.0 / 144.0, &world);
    }
    camera.set_zoom(1.0);
    assert_eq!(camera.revision(), revision);
    camera.set_zoom(2.0);
    assert_eq!(camera.revision(), revision + 1);
}

#[test]
fn scene_camera_starts_at_target_of_first_enabled_camera_and_updates_its_transform() {
    let (mut world, platform) = create_world_with_target(1000.0, 0.0);
    let hero = world.spawn((Transform::from_xyz(50.0, 2000.0, 0.0), Parent(platform)));
    world.spawn((Camera2DComponent { enabled: false, ..Default::default() },));
    let later = world.spawn((Camera2DComponent::default(),));
    let following =
        Camera2DComponent { follow: Some(hero), bounds: Some(BOUNDS), ..Default::default() };
    let entity = world.spawn((following, Parent(platform)));

    let mut view = SceneCamera::start(&mut world, Rect2D::new(0.0, 0.0, 1280.0, 720.0));
    assert_eq!((view.entity(), view.camera.center()), (Some(entity), Vec2::new(1050.0, 2000.0)));
    assert_eq!(world.get::<Transform>(entity), Some(&Transform::from_xyz(50.0, 2000.0, 0.0)));
    view.update(0.1, &mut world);
    let revision = view.camera.revision();
    view.update(0.1, &mut world);
    assert_eq!(view.camera.revision(), revision);

    world.despawn(entity);
    view.update(0.1, &mut world);
    assert_eq!((view.entity(), view.camera.center()), (Some(later), Vec2::zeros()));
}

#[test]
fn follow_target_bounds_and_shake_seed_can_be_changed() {
    let (world, target) = create_world_with_target(-900.0, 0.0);
    let mut camera = Camera2D::new();
    camera.set_bounds(BOUNDS);
    camera.follow(target, 1.0);
    camera.clear_bounds();
    camera.update(0.1, &world);
    assert_near(camera.position(), [-900.0, 0.0]);
    camera.stop_following();
    camera.set_position(Vec2::zeros());
    camera.update(0.1, &world);
    assert_eq!((camera.position(), camera.target()), (Vec2::zeros(), None));

    let [first, repeated, other] = [1, 1, 2].map(|seed| {
        camera.set_shake_seed(seed);
        camera.shake(10.0, 1.0);
        camera.update(0.1, &world);
        camera.center()
    });
    assert!(first == repeated && first != other);
}

fn arbitrary_vec2(extent: f32) -> impl Strategy<Value = Vec2> {
    proptest::array::uniform2(-extent..extent).prop_map(Vec2::from)
}

fn arbitrary_viewport() -> impl Strategy<Value = Rect2D> {
    (arbitrary_vec2(500.0), 16.0..4000.0_f32, 16.0..4000.0_f32)
        .prop_map(|(origin, width, height)| Rect2D::new(origin.x, origin.y, width, height))
}

proptest! {
    #[test]
    fn screen_and_world_conversions_are_inverses_and_match_matrix(
        position in arbitrary_vec2(2000.0), zoom in 0.05..20.0_f32, rotation in -720.0..720.0_f32,
        viewport in arbitrary_viewport(), aspect in proptest::option::of(0.5..3.0_f32), screen in arbitrary_vec2(2000.0),
    ) {
        let mut camera = Camera2D::new();
        camera.set_position(position);
        camera.set_zoom(zoom);
        camera.set_rotation(rotation);
        camera.set_viewport(viewport);
        if let Some(ratio) = aspect {
            camera.set_aspect_ratio(ratio);
        }
        let tolerance = 0.03 * (viewport.width / camera.size().x / zoom).max(1.0) * (camera.size().x * zoom / viewport.width).max(1.0);

        let world = camera.screen_to_world(screen);
        prop_assert!((camera.world_to_screen(world) - screen).amax() < tolerance);
        let clip = camera.view_projection_matrix() * Vec4::new(world.x, world.y, 0.0, 1.0);
        let projected = viewport.center() + Vec2::new(clip.x * viewport.width, -clip.y * viewport.height) / 2.0;
        prop_assert!((projected - screen).amax() < tolerance);
    }

    #[test]
    fn view_stays_in_bounds_after_any_operation(
        steps in proptest::collection::vec((0..7, arbitrary_vec2(9000.0), 0.0..1.0_f32, arbitrary_viewport()), 1..40),
    ) {
        let (mut world, target) = create_world_with_target(0.0, 0.0);
        let mut camera = Camera2D::new();
        camera.set_bounds(BOUNDS);
        for (action, point, amount, viewport) in steps {
            match action {
                0 => camera.set_position(point),
                1 => camera.set_zoom(0.1 + amount * 4.0),
                2 => camera.set_rotation(point.x),
                3 => camera.set_viewport(viewport),
                4 => camera.shake(point.x, amount * 3.0),
                5 => camera.set_aspect_ratio(0.3 + amount * 3.0),
                _ => {
                    world.get_mut::<Transform>(target).unwrap().position = point.push(0.0);
                    camera.follow(target, amount);
                    camera.update(0.05, &world);
                }
            }
            let visible_rect = Rect2D::from_points(camera.viewport().corners().map(|corner| camera.screen_to_world(corner))).unwrap();
            for axis in 0..2 {
                let is_inside = visible_rect.min()[axis] > -0.05 && visible_rect.max()[axis] < BOUNDS.max()[axis] + 0.05;
                let is_centred = (visible_rect.center() - BOUNDS.center())[axis].abs() < 0.05;
                let fits = visible_rect.size()[axis] <= BOUNDS.size()[axis];
                prop_assert!((fits && is_inside) || (!fits && is_centred));
            }
        }
    }
}

#[test]
fn camera_is_stationary_while_target_is_in_dead_zone() {
    let (mut world, hero) = create_world_with_target(500.0, 0.0);
    let dead_zone = Vec2::new(100.0, 40.0);
    let component =
        Camera2DComponent { follow: Some(hero), smoothing: 1.0, dead_zone, ..Default::default() };
    world.spawn((component,));
    let mut view = SceneCamera::start(&mut world, Rect2D::new(0.0, 0.0, 1280.0, 720.0));
    let steps = [
        ([540.0, -20.0], [500.0, 0.0]),
        ([600.0, -30.0], [550.0, -10.0]),
        ([510.0, 0.0], [550.0, -10.0]),
    ];
    for ([x, y], expected) in steps {
        *world.get_mut(hero).unwrap() = Transform::from_xyz(x, y, 0.0);
        view.update(1.0 / 60.0, &mut world);
        assert_near(view.camera.position(), expected);
    }
}
