//! Tests for sleeping and waking, the speed limits, and results that are equal on every platform.

use caffeine_math::{Vec3, rotate_2d};

use super::*;

#[test]
fn slow_body_keeps_drifting_and_spinning() {
    for (speed, tick_rate) in [(4.0, 60), (0.05, 60), (4.0, 15), (1.0, 240)] {
        let (mut fixture, _) = PhysicsFixture::with_floor();
        fixture.tick_rate = tick_rate;
        let collider = Collider2D { friction: 0.0, ..make_box_collider(16.0, 16.0) };
        let drifting = make_zero_gravity_body(vec2(speed, 0.0));
        let spinning =
            RigidBody2D { angular_velocity: speed, ..make_zero_gravity_body(vec2(0.0, 0.0)) };
        let sliding = RigidBody2D { velocity: vec2(speed.max(0.5), 0.0), ..RigidBody2D::default() };
        let drifting = fixture.spawn((make_transform(0.0, 100.0), drifting, collider));
        let spinning = fixture.spawn((make_transform(0.0, 200.0), spinning, collider));
        let sliding = fixture.spawn((make_transform(0.0, 8.0), sliding, collider));
        fixture.tick(10 * tick_rate);
        assert_near(fixture.get_position(drifting).x, 10.0 * speed, 0.02);
        assert_near(fixture.get_degrees(spinning), 10.0 * speed, 0.05);
        assert_near(fixture.get_position(sliding).x, 10.0 * speed.max(0.5), 0.1);
    }
}

#[test]
fn damped_body_and_stack_of_boxes_fall_asleep() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let damped = RigidBody2D { linear_damping: 5.0, ..make_zero_gravity_body(vec2(100.0, 0.0)) };
    let mut ids = vec![fixture.spawn((make_transform(0.0, 900.0), damped))];
    for row in 0..8 {
        for column in 0..8 - row {
            ids.push(fixture.spawn_box((column * 18 + row * 9) as f32, (9 + row * 17) as f32));
        }
    }
    fixture.tick(300);
    for id in ids {
        assert_eq!(fixture.get_body(id).velocity, vec2(0.0, 0.0));
    }
}

#[test]
fn sleeping_body_falls_when_its_gravity_scale_changes() {
    for tick_count in [28, 29, 30, 120] {
        let mut fixture = PhysicsFixture::new();
        let id =
            fixture.spawn((make_zero_gravity_body(vec2(0.0, 0.0)), make_box_collider(8.0, 8.0)));
        fixture.tick(tick_count);
        fixture.get_mut::<RigidBody2D>(id).gravity_scale = 1.0;
        fixture.tick(30);
        assert_near(fixture.get_position(id).y, -125.0, 6.0);
    }
}

#[test]
fn sleeping_body_wakes_on_every_change_that_moves_it() {
    type Change = fn(&mut PhysicsFixture, EntityId, EntityId);
    let changes: [(&str, Change); 11] = [
        ("own friction", |fixture, id, _| fixture.get_mut::<Collider2D>(id).friction = 0.0),
        ("floor friction", |fixture, _, floor| fixture.get_mut::<Collider2D>(floor).friction = 0.0),
        ("own size", |fixture, id, _| fixture.get_mut::<Collider2D>(id).size.y = 8.0),
        ("own offset", |fixture, id, _| fixture.get_mut::<Collider2D>(id).offset.y = 9.0),
        ("own trigger", |fixture, id, _| fixture.get_mut::<Collider2D>(id).trigger = true),
        ("own enabled", |fixture, id, _| fixture.get_mut::<Collider2D>(id).enabled = false),
        ("floor scale", |fixture, _, floor| {
            fixture.get_mut::<Transform>(floor).scale = Vec3::repeat(0.5)
        }),
        ("floor velocity", |fixture, _, floor| {
            fixture.get_mut::<RigidBody2D>(floor).velocity.y = -3.0
        }),
        ("floor position", |fixture, _, floor| {
            fixture.get_mut::<Transform>(floor).position.y -= 9.0
        }),
        ("moved wall", |fixture, id, _| {
            let wall = fixture.spawn((
                make_transform(0.0, 900.0),
                RigidBody2D::new(BodyType::Static),
                make_box_collider(16.0, 16.0),
            ));
            fixture.tick(1);
            let position = fixture.get_position(id);
            *fixture.get_mut(wall) = make_transform(position.x + 10.0, position.y);
        }),
        ("new wall", |fixture, id, _| {
            let position = fixture.get_position(id);
            fixture.spawn((
                make_transform(position.x + 10.0, position.y),
                make_box_collider(16.0, 16.0),
            ));
        }),
    ];
    for (name, change) in changes {
        let mut fixture = PhysicsFixture::new();
        let slope = make_box_collider(900.0, 20.0);
        let transform = make_rotated_transform(0.0, 0.0, 10.0);
        let floor = fixture.spawn((transform, make_kinematic_body(vec2(0.0, 0.0)), slope));
        let position = rotate_2d(vec2(0.0, 18.0), 10.0);
        let transform = make_rotated_transform(position.x, position.y, 10.0);
        let id = fixture.spawn((transform, RigidBody2D::default(), make_box_collider(16.0, 16.0)));
        fixture.tick(150);
        assert_eq!(fixture.get_body(id).velocity, vec2(0.0, 0.0));
        let start = fixture.get_position(id);
        change(&mut fixture, id, floor);
        fixture.tick(60);
        assert!((fixture.get_position(id) - start).norm() > 2.0, "{name}");
    }
}

#[test]
fn slow_kinematic_body_pushes_sleeping_body_without_sinking_into_it() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let id = fixture.spawn_box(0.0, 8.0);
    let body = make_kinematic_body(vec2(6.0, 0.0));
    let pusher = fixture.spawn((make_transform(-30.0, 8.0), body, make_box_collider(16.0, 12.0)));
    for _ in 0..300 {
        fixture.tick(1);
        assert!(fixture.get_position(id).x - fixture.get_position(pusher).x > 15.5);
    }
    fixture.assert_position(id, 16.0, 8.0, 0.5);
}

#[test]
fn sleeping_body_topples_when_its_rotation_is_freed() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let upright = RigidBody2D { fixed_rotation: true, ..RigidBody2D::default() };
    let id = fixture.spawn((
        make_rotated_transform(0.0, 11.0, 20.0),
        upright,
        make_box_collider(16.0, 16.0),
    ));
    fixture.tick(120);
    fixture.get_mut::<RigidBody2D>(id).fixed_rotation = false;
    fixture.tick(120);
    assert_near(fixture.get_degrees(id), 0.0, 0.5);
}

#[test]
fn body_reaches_any_speed_and_spin_within_the_limits() {
    for body_type in [BodyType::Dynamic, BodyType::Kinematic] {
        for angular_velocity in [1000.0, 7200.0, -50_000.0] {
            let mut fixture = PhysicsFixture::new();
            let moving = make_zero_gravity_body(vec2(19_800.0, 0.0));
            let body = RigidBody2D { body_type, angular_velocity, ..moving };
            let id = fixture.spawn((body, make_box_collider(32.0, 32.0)));
            fixture.tick(31);
            assert_near(fixture.get_body(id).angular_velocity, angular_velocity, 0.1);
            let error = fixture.get_degrees(id) - angular_velocity * 31.0 / 60.0;
            assert_near((error + 180.0).rem_euclid(360.0), 180.0, 0.5);
            fixture.assert_position(id, 10_230.0, 0.0, 0.2);
        }
    }
}

#[test]
fn fixed_rotation_stops_a_spin() {
    for body_type in [BodyType::Dynamic, BodyType::Kinematic] {
        let mut fixture = PhysicsFixture::new();
        let body = RigidBody2D {
            body_type,
            angular_velocity: 90.0,
            ..make_zero_gravity_body(vec2(0.0, 0.0))
        };
        let id = fixture.spawn((body, make_box_collider(32.0, 32.0)));
        fixture.tick(30);
        fixture.get_mut::<RigidBody2D>(id).fixed_rotation = true;
        fixture.tick(60);
        assert_near(fixture.get_degrees(id), 45.0, 0.01);
    }
}

#[test]
fn results_have_the_same_bits_on_every_platform() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    fixture.spawn((make_rotated_transform(60.0, 0.0, 23.0), make_box_collider(90.0, 20.0)));
    let spinning = RigidBody2D { angular_velocity: 3000.0, ..RigidBody2D::default() };
    let body = fixture.spawn((
        make_rotated_transform(-50.0, 60.0, 37.0),
        spinning,
        make_box_collider(16.0, 9.0),
    ));
    let hero = fixture.spawn_character(ColliderShape::Capsule, 0.0, 0.0);
    fixture.walk_character(hero, 70.0, 60);
    let rotation = Rotation::from_degrees(11.0, 222.0, -33.0).quat();
    let angles = Rotation::from_quat(rotation * rotation).degrees();
    let direction = rotate_2d(vec2(3.0, 4.0), 1234.5);
    let [body_position, hero_position] = [body, hero].map(|id| fixture.get_position(id));
    let numbers = [
        rotation.coords.as_slice(),
        angles.as_slice(),
        direction.as_slice(),
        body_position.as_slice(),
        &[fixture.get_degrees(body)],
        hero_position.as_slice(),
    ];
    let bits: Vec<_> =
        numbers.concat().iter().map(|number| format!("{:08x}", number.to_bits())).collect();
    assert_eq!(
        bits.join(" "),
        "be97fe90 3f619a30 3c7e4147 bebc215a c19bbda5 42abf965 c1830f28 \
         c08dc0ef c0146750 c2757de1 408fa41f 00000000 428c0002 417ae4a8"
    );
}
