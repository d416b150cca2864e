//! Tests for rigid bodies and colliders.

use caffeine_ecs::Parent;
use caffeine_math::Vec3;
use caffeine_scene::physics::{PhysicsSettings, TileCollider2D};

use super::*;

#[test]
fn physics_components_and_settings_round_trip() {
    let text = crate::make_scene_json(
        r#"{"id": #1, "components": {
            "RigidBody2D": {"type": "kinematic", "mass": 2, "velocity": [3, 4]},
            "Collider2D": {"shape": "capsule", "size": [5, 6], "trigger": true},
            "TileCollider2D": {"layers": 4}}}"#,
    );
    let world = crate::load(&text.replacen('{', r#"{"physics": {"gravity": [1, 2]},"#, 1));
    let world = crate::load(&crate::save(&world));
    let id = crate::id(1);
    assert_eq!(
        world.get(id),
        Some(&RigidBody2D { mass: 2.0, ..make_kinematic_body(vec2(3.0, 4.0)) })
    );
    let capsule = Collider2D::new(ColliderShape::Capsule, 5.0, 6.0);
    assert_eq!(world.get(id), Some(&Collider2D { trigger: true, ..capsule }));
    assert_eq!(world.get::<TileCollider2D>(id).unwrap().layers, 4);
    assert_eq!(world.scene().get::<PhysicsSettings>().unwrap().gravity, vec2(1.0, 2.0));
}

#[test]
fn body_falls_under_gravity_at_any_tick_rate() {
    for tick_rate in [15, 60, 240] {
        let mut fixture = PhysicsFixture { tick_rate, ..PhysicsFixture::new() };
        let falling = fixture.spawn_box(0.0, 0.0);
        let light = RigidBody2D { gravity_scale: 0.5, ..RigidBody2D::default() };
        let shapeless = fixture.spawn((make_transform(100.0, 0.0), light));
        fixture.tick(tick_rate);
        assert_near(fixture.get_body(falling).velocity.y, -980.0, 0.1);
        assert_near(fixture.get_position(falling).y, -490.0, 9.0);
        assert_near(fixture.get_body(shapeless).velocity.y, -490.0, 0.1);
    }
}

#[test]
fn every_shape_rests_on_floor_at_scaled_size() {
    for (shape, height) in SHAPES.into_iter().zip([10.0, 30.0, 10.0]) {
        let (mut fixture, _) = PhysicsFixture::with_floor();
        let transform =
            Transform { scale: Vec3::new(-3.0, 2.0, 1.0), ..make_transform(0.0, 100.0) };
        let id =
            fixture.spawn((transform, RigidBody2D::default(), Collider2D::new(shape, 20.0, 10.0)));
        fixture.tick(180);
        fixture.assert_position(id, 0.0, height, 0.3);
        assert_eq!(fixture.get_body(id).velocity, vec2(0.0, 0.0), "{shape:?} is asleep");
        assert_eq!(fixture.get_mut::<Transform>(id).scale, transform.scale);
        assert_near(fixture.get_degrees(id), 0.0, 0.1);
    }
}

#[test]
fn component_and_gravity_writes_wake_sleeping_body() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let id = fixture.spawn_box(0.0, 8.0);
    fixture.tick(90);
    fixture.get_mut::<RigidBody2D>(id).velocity.y = 300.0;
    fixture.tick(18);
    assert_near(fixture.get_position(id).y, 54.0, 2.0);

    fixture.tick(120);
    *fixture.get_mut(id) = make_rotated_transform(500.0, 200.0, 30.0);
    fixture.tick(1);
    fixture.assert_position(id, 500.0, 200.0, 0.5);
    assert_near(fixture.get_degrees(id), 30.0, 0.01);

    fixture.tick(300);
    let upwards = PhysicsSettings { gravity: vec2(0.0, 100.0), ..PhysicsSettings::default() };
    fixture.world.scene_mut().insert(upwards).unwrap();
    fixture.tick(60);
    assert_near(fixture.get_position(id).y, 58.0, 2.0);
}

#[test]
fn body_falls_when_floor_is_removed_and_stops_when_made_static() {
    for remove_floor in [
        |fixture: &mut PhysicsFixture, floor| _ = fixture.world.despawn(floor),
        |fixture: &mut PhysicsFixture, floor| _ = fixture.world.remove::<Collider2D>(floor),
        |fixture: &mut PhysicsFixture, floor| fixture.get_mut::<Collider2D>(floor).enabled = false,
        |fixture: &mut PhysicsFixture, floor| fixture.get_mut::<Collider2D>(floor).trigger = true,
        |fixture: &mut PhysicsFixture, floor| fixture.get_mut::<Collider2D>(floor).mask = 2,
        |fixture: &mut PhysicsFixture, floor| {
            fixture.get_mut::<Transform>(floor).position.y = -900.0
        },
    ] {
        let (mut fixture, floor) = PhysicsFixture::with_floor();
        let id = fixture.spawn_box(0.0, 8.0);
        fixture.tick(90);
        remove_floor(&mut fixture, floor);
        fixture.tick(30);
        let fallen = fixture.get_position(id);
        assert!(fallen.y < -100.0, "{fallen}");
        fixture.get_mut::<RigidBody2D>(id).body_type = BodyType::Static;
        fixture.tick(30);
        assert_eq!(fixture.get_position(id), fallen);
    }
}

#[test]
fn bodies_simulate_in_world_space_and_parent_moves_teleport_them() {
    let mut fixture = PhysicsFixture::new();
    let mirrored =
        Transform { scale: Vec3::new(-2.0, 1.0, 1.0), ..make_rotated_transform(10.0, 0.0, 90.0) };
    let parent = fixture.spawn((mirrored,));
    let spinning =
        RigidBody2D { angular_velocity: 30.0, ..make_zero_gravity_body(vec2(60.0, 0.0)) };
    let id = fixture.spawn((
        Transform::from_xyz(1.0, 0.0, 5.0),
        Parent(parent),
        spinning,
        make_box_collider(4.0, 4.0),
    ));
    fixture.tick(60);
    fixture.assert_position(id, 70.0, -2.0, 0.01);
    let pose = fixture.world.world_transform(id).unwrap();
    assert_near(make_box_collider(1.0, 1.0).to_world_shape(&pose).degrees, 120.0, 0.05);
    assert_eq!(pose.translation().z, 5.0);

    fixture.get_mut::<Transform>(parent).position.y += 1000.0;
    fixture.tick(1);
    fixture.assert_position(id, 71.0, 998.0, 0.01);
}

#[test]
fn dynamic_child_ignores_moving_parent_body_and_kinematic_child_follows() {
    let mut fixture = PhysicsFixture::new();
    let ship = fixture
        .spawn(
            (RigidBody2D { angular_velocity: 90.0, ..make_zero_gravity_body(vec2(60.0, 0.0)) },),
        );
    let dynamic_child = fixture.spawn((
        make_transform(0.0, 50.0),
        Parent(ship),
        make_zero_gravity_body(vec2(0.0, 0.0)),
    ));
    let kinematic_child = fixture.spawn((
        make_transform(20.0, 0.0),
        Parent(ship),
        make_kinematic_body(vec2(0.0, 0.0)),
    ));
    fixture.tick(60);
    fixture.assert_position(dynamic_child, 0.0, 50.0, 0.01);
    fixture.assert_position(kinematic_child, 60.0, 20.0, 0.05);
}

#[test]
fn child_colliders_attach_to_body_until_reparented() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let table = fixture.spawn((
        make_transform(0.0, 100.0),
        RigidBody2D::default(),
        make_box_collider(60.0, 4.0),
    ));
    let frame = fixture.spawn((make_transform(0.0, -10.0), Parent(table)));
    for x in [-25.0, 25.0] {
        fixture.spawn((make_transform(x, -10.0), Parent(frame), make_box_collider(6.0, 40.0)));
    }
    fixture.tick(120);
    fixture.assert_position(table, 0.0, 40.0, 0.3);

    fixture.world.remove::<Parent>(frame);
    fixture.get_mut::<Transform>(frame).position.x = 500.0;
    fixture.tick(120);
    fixture.assert_position(table, 0.0, 2.0, 0.3);
}

#[test]
fn adding_and_removing_ancestor_body_reassigns_colliders() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let top = fixture.spawn((make_transform(0.0, 100.0),));
    fixture.spawn((Parent(top), make_box_collider(40.0, 20.0)));
    fixture.tick(5);
    fixture.world.insert(top, RigidBody2D::default()).unwrap();
    fixture.tick(120);
    fixture.assert_position(top, 0.0, 10.0, 0.3);

    fixture.world.remove::<RigidBody2D>(top);
    let id = fixture.spawn_box(0.0, 60.0);
    fixture.tick(120);
    fixture.assert_position(id, 0.0, 28.0, 0.5);
}

#[test]
fn forces_and_impulses_follow_newtons_second_law() {
    let mut fixture = PhysicsFixture::new();
    let heavy = RigidBody2D { mass: 4.0, ..make_zero_gravity_body(vec2(0.0, 0.0)) };
    let id = fixture.spawn((heavy, make_box_collider(6.0, 6.0)));
    fixture.spawn((
        make_transform(500.0, 0.0),
        Parent(id),
        Collider2D { trigger: true, ..make_box_collider(90.0, 90.0) },
    ));
    let PhysicsFixture { physics, world, .. } = &mut fixture;
    assert!(physics.apply_impulse(world, id, vec2(40.0, 0.0), None));
    assert_eq!(fixture.get_body(id).velocity, vec2(10.0, 0.0));

    // The box's moment of inertia is 4 × (6² + 6²) ÷ 12 = 24; its trigger has no mass.
    for _ in 0..60 {
        fixture.physics.apply_force(&mut fixture.world, id, vec2(0.0, 80.0), None);
        fixture.physics.apply_torque(&mut fixture.world, id, 24.0);
        fixture.tick(1);
    }
    fixture.tick(30);
    assert_near(fixture.get_body(id).velocity.y, 20.0, 0.01);
    assert_near(fixture.get_body(id).angular_velocity, 57.296, 0.01);

    let offset_point = fixture.get_position(id) + vec2(3.0, 0.0);
    fixture.physics.apply_impulse(&mut fixture.world, id, vec2(0.0, 8.0), Some(offset_point));
    fixture.physics.apply_torque_impulse(&mut fixture.world, id, 24.0);
    assert_near(fixture.get_body(id).angular_velocity, 3.0 * 57.296, 0.05);

    let wall = fixture.spawn((make_box_collider(1.0, 1.0),));
    assert!(!fixture.physics.apply_force(&mut fixture.world, wall, vec2(1.0, 0.0), None));
}

#[test]
fn friction_bounce_damping_and_fixed_rotation_take_effect() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let moving = RigidBody2D { velocity: vec2(140.0, 0.0), ..RigidBody2D::default() };
    let rough = fixture.spawn((make_transform(0.0, 8.0), moving, make_box_collider(32.0, 16.0)));
    let frictionless = fixture.spawn((
        make_transform(1000.0, 8.0),
        moving,
        Collider2D { friction: 0.0, ..make_box_collider(16.0, 16.0) },
    ));
    let damped = RigidBody2D { linear_damping: 1.0, ..make_zero_gravity_body(vec2(100.0, 0.0)) };
    let damped = fixture.spawn((make_transform(2000.0, 500.0), damped));
    let upright = RigidBody2D { fixed_rotation: true, ..RigidBody2D::default() };
    let tilted = fixture.spawn((
        make_rotated_transform(3000.0, 30.0, 20.0),
        upright,
        make_box_collider(16.0, 16.0),
    ));
    let bouncy = Collider2D { bounce: 0.8, ..Collider2D::new(ColliderShape::Circle, 16.0, 16.0) };
    let ball = fixture.spawn((make_transform(4000.0, 108.0), RigidBody2D::default(), bouncy));
    fixture.tick(49);
    assert_near(fixture.get_position(ball).y, 8.0 + 64.0, 8.0);
    fixture.tick(11);
    fixture.assert_position(rough, 20.0, 8.0, 1.5);
    fixture.assert_position(frictionless, 1140.0, 8.0, 0.3);
    assert_near(fixture.get_body(damped).velocity.x, 37.0, 0.5);
    assert_eq!(fixture.get_degrees(tilted), 20.0);
}

#[test]
fn fast_body_does_not_tunnel_through_thin_wall() {
    for (wall, continuous) in [(BodyType::Static, false), (BodyType::Kinematic, true)] {
        let mut fixture = PhysicsFixture::new();
        fixture.spawn((
            make_transform(1010.0, 0.0),
            RigidBody2D::new(wall),
            make_box_collider(2.0, 200.0),
        ));
        let id = fixture.spawn((
            RigidBody2D { continuous, ..make_zero_gravity_body(vec2(6000.0, 0.0)) },
            make_box_collider(4.0, 4.0),
        ));
        fixture.tick(30);
        assert!(fixture.get_position(id).x < 1010.0, "{wall:?}");
    }
}

#[test]
fn kinematic_platform_carries_body_when_moved_by_velocity_or_transform() {
    for is_moved_by_transform in [false, true] {
        let mut fixture = PhysicsFixture::new();
        let velocity = if is_moved_by_transform { vec2(0.0, 0.0) } else { vec2(30.0, 30.0) };
        let platform = fixture.spawn((
            make_transform(0.0, -5.0),
            make_kinematic_body(velocity),
            make_box_collider(200.0, 10.0),
        ));
        let id = fixture.spawn_box(0.0, 8.0);
        for _ in 0..120 {
            if is_moved_by_transform {
                fixture.get_mut::<Transform>(platform).position += Vec3::new(0.5, 0.5, 0.0);
            }
            fixture.tick(1);
        }
        fixture.assert_position(platform, 60.0, 55.0, 0.001);
        fixture.assert_position(id, 60.0, 68.0, 1.5);
        assert_eq!(fixture.get_body(platform).velocity, velocity);
    }
}

#[test]
fn one_way_platform_blocks_only_from_above() {
    for (shape, speed) in SHAPES.into_iter().flat_map(|shape| [(shape, 400.0), (shape, 1500.0)]) {
        let mut fixture = PhysicsFixture::new();
        fixture.spawn((
            make_transform(0.0, 40.0),
            Collider2D { one_way: true, ..make_box_collider(100.0, 8.0) },
        ));
        let thrown = RigidBody2D { velocity: vec2(0.0, speed), ..RigidBody2D::default() };
        let up = fixture.spawn((thrown, Collider2D::new(shape, 20.0, 20.0)));
        let across = fixture.spawn((
            make_transform(-200.0, 36.0),
            make_zero_gravity_body(vec2(100.0, 0.0)),
            make_box_collider(6.0, 6.0),
        ));
        fixture.tick(5);
        assert_near(fixture.get_body(up).velocity.y, speed - 980.0 / 12.0, 0.1);
        assert_near(fixture.get_position(up).y, speed / 12.0 - 3.5, 0.5);
        fixture.tick(295);
        fixture.assert_position(up, 0.0, 54.0, 0.3);
        fixture.assert_position(across, 300.0, 36.0, 0.1);
    }
}
