//! Tests for collision and trigger events.

use caffeine_ecs::Parent;
use caffeine_scene::physics::Collision;

use super::*;

/// Functions that each spawn a different kind of moving entity at the origin.
const MOVER_SPAWNERS: [fn(&mut PhysicsFixture, Vec2) -> EntityId; 4] = [
    |fixture, speed| fixture.spawn((make_zero_gravity_body(speed), make_box_collider(8.0, 8.0))),
    |fixture, speed| fixture.spawn((make_kinematic_body(speed), make_box_collider(8.0, 8.0))),
    |fixture, velocity| {
        let character = CharacterController2D { velocity, top_down: true, ..Default::default() };
        fixture.spawn((character, make_box_collider(8.0, 8.0)))
    },
    |fixture, speed| {
        let body = fixture.spawn((make_zero_gravity_body(speed), make_box_collider(8.0, 8.0)));
        fixture.spawn((make_transform(5.0, 0.0), Parent(body), make_box_collider(8.0, 8.0)));
        body
    },
];

/// Takes the only recorded event, which must be a collision, with `entity` as its first entity.
#[track_caller]
fn take_collision(fixture: &mut PhysicsFixture, entity: EntityId) -> Collision {
    let events = std::mem::take(&mut fixture.events);
    let [PhysicsEvent::Collision(collision)] = events[..] else { panic!("{events:?}") };
    if collision.entities[0] == entity { collision } else { collision.swapped() }
}

fn make_collision_end(a: EntityId, b: EntityId) -> PhysicsEvent {
    PhysicsEvent::CollisionEnd([a.min(b), a.max(b)])
}

#[test]
fn landing_emits_one_collision_with_point_normal_and_speed() {
    for is_character in [false, true] {
        let (mut fixture, floor) = PhysicsFixture::with_floor();
        let id = match is_character {
            true => fixture.spawn_character(ColliderShape::Capsule, 40.0, 49.0),
            false => fixture.spawn_box(40.0, 57.0),
        };
        fixture.tick(120);
        let hit = take_collision(&mut fixture, id);
        assert_eq!((hit.entities, hit.normal), ([id, floor], vec2(0.0, 1.0)));
        assert!((hit.point - vec2(40.0, 0.0)).norm() < 3.0, "{}", hit.point);
        assert_near(hit.speed, 310.0, 15.0);

        fixture.physics.apply_impulse(&mut fixture.world, id, vec2(0.0, 500.0), None);
        fixture.tick(10);
        assert_eq!(fixture.events, [make_collision_end(id, floor)]);
    }
}

#[test]
fn compound_body_emits_one_collision_that_ends_on_despawn() {
    let (mut fixture, floor) = PhysicsFixture::with_floor();
    let cart = fixture.spawn((make_transform(0.0, 20.0), RigidBody2D::default()));
    let wheels = [-20.0, 20.0].map(|x| {
        fixture.spawn((make_transform(x, 0.0), Parent(cart), make_box_collider(8.0, 8.0)))
    });
    fixture.tick(90);
    let hit = take_collision(&mut fixture, cart);
    assert!(hit.entities == [cart, floor] && wheels.contains(&hit.colliders[0]));

    fixture.get_mut::<Collider2D>(floor).friction = 0.1;
    fixture.tick(5);
    fixture.world.despawn(cart);
    fixture.tick(5);
    assert_eq!(fixture.events, [make_collision_end(cart, floor)]);
}

#[test]
fn crossing_tile_seams_emits_no_event() {
    let mut fixture = PhysicsFixture::new();
    fixture.spawn((make_tile_map(&[([-5, -1], [99, -1], SOLID), ([9, -2], [12, -2], SOLID)]),));
    let sliding = RigidBody2D { velocity: vec2(200.0, 0.0), ..RigidBody2D::default() };
    fixture.spawn((
        make_transform(50.0, 8.0),
        sliding,
        Collider2D { friction: 0.0, ..make_box_collider(16.0, 16.0) },
    ));
    let hero = fixture.spawn_character(ColliderShape::Circle, 0.0, 0.0);
    fixture.walk_character(hero, 200.0, 300);
    assert!(matches!(fixture.events[..], [PhysicsEvent::Collision(_), PhysicsEvent::Collision(_)]));
}

#[test]
fn trigger_reports_enter_and_exit_for_every_body_type_without_blocking() {
    let speed = vec2(120.0, 0.0);
    for spawn in MOVER_SPAWNERS {
        let mut fixture = PhysicsFixture::new();
        let zone = fixture.spawn((make_transform(60.0, 0.0), make_trigger(20.0, 20.0)));
        fixture.spawn((make_transform(60.0, -12.0), make_box_collider(20.0, 8.0)));
        fixture
            .spawn((make_transform(30.0, 0.0), Collider2D { mask: 2, ..make_trigger(5.0, 5.0) }));
        let other = spawn(&mut fixture, speed);
        fixture.tick(30);
        let entered = PhysicsEvent::Trigger { trigger: zone, other };
        assert_eq!(fixture.events, [entered]);
        fixture.tick(30);
        assert_eq!(fixture.events, [entered, PhysicsEvent::TriggerEnd { trigger: zone, other }]);
        fixture.assert_position(other, 120.0, 0.0, 0.01);
    }
}

#[test]
fn moving_trigger_detects_static_colliders_and_new_trigger_detects_resting_ones() {
    let (mut fixture, floor) = PhysicsFixture::with_floor();
    let hero = fixture.spawn_character(ColliderShape::Box, 500.0, 0.0);
    fixture.tick(90);
    fixture.events.clear();
    let coin = fixture.spawn((make_transform(500.0, 10.0), make_trigger(8.0, 8.0)));
    let bullet = fixture.spawn((
        make_transform(0.0, 30.0),
        make_kinematic_body(vec2(0.0, -200.0)),
        make_trigger(4.0, 4.0),
    ));
    fixture.tick(15);
    fixture.world.despawn(coin);
    fixture.tick(1);
    assert_eq!(
        fixture.events,
        [
            PhysicsEvent::Trigger { trigger: coin, other: hero },
            PhysicsEvent::Trigger { trigger: bullet, other: floor },
            PhysicsEvent::TriggerEnd { trigger: coin, other: hero },
        ]
    );
}

#[test]
fn trigger_detects_crossing_within_one_tick() {
    for spawn in MOVER_SPAWNERS {
        let mut fixture = PhysicsFixture::new();
        let line = fixture.spawn((make_transform(150.0, 0.0), make_trigger(2.0, 100.0)));
        fixture.spawn((make_transform(250.0, 6.0), make_trigger(2.0, 2.0)));
        let other = spawn(&mut fixture, vec2(6000.0, 0.0));
        fixture.tick(5);
        let expected = [
            PhysicsEvent::Trigger { trigger: line, other },
            PhysicsEvent::TriggerEnd { trigger: line, other },
        ];
        assert_eq!(fixture.events, expected);
    }
}

#[test]
fn fast_trigger_detects_thin_wall_but_not_body_moving_ahead() {
    let mut fixture = PhysicsFixture::new();
    let wall = fixture.spawn((make_transform(250.0, 0.0), make_box_collider(2.0, 100.0)));
    let bullet = fixture.spawn((make_kinematic_body(vec2(6000.0, 0.0)), make_trigger(4.0, 4.0)));
    fixture.spawn((
        make_transform(20.0, 0.0),
        make_kinematic_body(vec2(6000.0, 0.0)),
        make_box_collider(4.0, 4.0),
    ));
    fixture.tick(5);
    assert_eq!(
        fixture.events[..fixture.events.len() - 1],
        [PhysicsEvent::Trigger { trigger: bullet, other: wall }]
    );
}
