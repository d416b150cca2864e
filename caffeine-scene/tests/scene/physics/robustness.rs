//! Physics tests for invalid input, random edits, determinism and the cost of a tick.

use std::collections::BTreeSet;

use caffeine_ecs::{ChangeSet, NameComponent, Parent};
use caffeine_math::Vec3;
use caffeine_scene::physics::{PhysicsStats, QueryFilter, WorldShape};

use super::*;

#[test]
fn invalid_bodies_and_colliders_are_reported_once_and_skipped() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let named = NameComponent::new;
    let zero_width = fixture.spawn((
        named("Flat"),
        make_transform(0.0, 50.0),
        RigidBody2D::default(),
        make_box_collider(0.0, 9.0),
    ));
    fixture.spawn((named("Huge"), make_box_collider(1e30, 1.0)));
    fixture.spawn((named("Odd"), make_box_collider(f32::NAN, 1.0)));
    fixture.spawn((named("Far"), make_transform(1e30, 0.0), RigidBody2D::default()));
    let zero_scale =
        fixture.spawn((Transform { scale: Vec3::zeros(), ..make_transform(0.0, 0.0) },));
    fixture.spawn((named("Lost"), Parent(zero_scale), CharacterController2D::default()));
    fixture.spawn((
        make_transform(900.0, 900.0),
        make_zero_gravity_body(vec2(f32::MAX, f32::NAN)),
        make_box_collider(5.0, 5.0),
    ));
    let fast_character =
        CharacterController2D { velocity: vec2(f32::MAX, 0.0), ..Default::default() };
    fixture.spawn((make_transform(900.0, 1900.0), fast_character, make_box_collider(5.0, 5.0)));
    let valid_body = fixture.spawn_box(100.0, 50.0);
    for _ in 0..60 {
        fixture.get_mut::<Collider2D>(zero_width).friction += 0.001;
        fixture.tick(1);
    }
    fixture.assert_position(valid_body, 100.0, 8.0, 0.3);
    let mut problems = fixture.physics.take_warnings();
    problems.sort();
    assert_eq!(
        problems,
        [
            "the Collider2D of \"Flat\" is excluded from physics: its width or height is below 0.001 units",
            "the Collider2D of \"Huge\" is excluded from physics: its width or height exceeds 10 million units",
            "the Collider2D of \"Odd\" is excluded from physics: its width or height exceeds 10 million units",
            "the body of \"Far\" is excluded from physics: its position is more than 10 million units from the origin",
            "the body of \"Lost\" is excluded from physics: its parent has a scale of zero",
        ]
    );
    assert!(
        fixture.world.entities().all(|entity| entity
            .transform()
            .position
            .iter()
            .all(|value| value.is_finite()))
    );

    *fixture.get_mut(zero_width) = make_box_collider(10.0, 10.0);
    *fixture.get_mut(zero_width) = make_transform(0.0, 50.0);
    fixture.tick(90);
    fixture.assert_position(zero_width, 0.0, 5.0, 0.3);
}

fn create_body_pile(body_count: u32) -> PhysicsFixture {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    for index in 0..body_count {
        let transform = make_rotated_transform(
            (index % 20) as f32 * 15.0,
            20.0 + (index / 20) as f32 * 22.0,
            index as f32,
        );
        fixture.spawn((
            transform,
            RigidBody2D::default(),
            Collider2D::new(SHAPES[index as usize % 3], 10.0, 13.0),
        ));
    }
    fixture
}

#[test]
fn simulation_is_deterministic() {
    let run = || {
        let mut fixture = create_body_pile(200);
        fixture.spawn((make_tile_map(&[([-4, 0], [-3, 9], SOLID), ([5, 0], [9, 0], ONE_WAY)]),));
        let hero = fixture.spawn_character(ColliderShape::Capsule, 350.0, 0.0);
        fixture.walk_character(hero, -80.0, 150);
        (crate::save(&fixture.world), fixture.events)
    };
    let (first, second) = (run(), run());
    assert!(first.1.len() > 200 && first == second);
}

#[test]
fn tick_cost_scales_with_changes() {
    let mut fixture = PhysicsFixture::new();
    let sprite = fixture.spawn((make_transform(0.0, 0.0),));
    for _ in 0..10 {
        fixture.get_mut::<Transform>(sprite).position.x += 1.0;
        fixture.tick(1);
    }
    assert_eq!(fixture.physics.stats(), PhysicsStats::default());

    let mut fixture = create_body_pile(100);
    fixture.tick(30);
    assert_eq!(
        fixture.physics.stats(),
        PhysicsStats { steps: 30, entities_synced: 101, colliders_created: 101 }
    );

    let (mut fixture, _) = PhysicsFixture::with_floor();
    for index in 0..100 {
        fixture.spawn_box(index as f32 * 20.0, 8.0);
    }
    fixture.spawn_character(ColliderShape::Capsule, -100.0, 0.0);
    let falling = fixture.spawn_box(-20_000.0, 0.0);
    fixture.tick(90);
    let mut changes = ChangeSet::new().watch::<Transform>().watch::<CharacterController2D>();
    fixture.world.take_changes(&mut changes);
    fixture.tick(1);
    fixture.world.take_changes(&mut changes);
    let moved: Vec<_> = changes.poses().map(|(slot, _)| slot).collect();
    assert_eq!(moved, [fixture.world.entity(falling).unwrap().slot()]);
    assert!(changes.components::<CharacterController2D>().is_empty());
}

#[test]
fn maximum_impulse_and_force_are_clamped_to_velocity_limits() {
    let mut fixture = PhysicsFixture::new();
    let light = RigidBody2D { mass: 0.001, ..RigidBody2D::default() };
    let id = fixture.spawn((light, make_box_collider(1.0, 1.0)));
    let impulse = vec2(f32::MAX, 0.0);
    let point = Some(vec2(0.0, f32::MAX));
    let is_within_limits =
        |body: &RigidBody2D| body.velocity.norm() < 20_001.0 && body.angular_velocity.abs() < 6e4;
    fixture.physics.apply_impulse(&mut fixture.world, id, impulse, point);
    assert!(is_within_limits(fixture.get_mut(id)), "{:?}", fixture.get_mut::<RigidBody2D>(id));
    fixture.physics.apply_force(&mut fixture.world, id, impulse, point);
    fixture.tick(2);
    assert!(is_within_limits(fixture.get_mut(id)), "{:?}", fixture.get_mut::<RigidBody2D>(id));
    assert_eq!(fixture.physics.take_warnings(), [""; 0]);
}

#[test]
fn replacing_world_resets_physics_state() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    fixture.spawn_box(0.0, 8.0);
    fixture.tick(10);
    fixture.world = World::with_seed(7);
    let id = fixture.spawn_box(0.0, 8.0);
    fixture.tick(60);
    assert!(fixture.get_position(id).y < -400.0);
}

/// Applies one random operation that a script or a live edit could perform.
fn mutate_randomly(fixture: &mut PhysicsFixture, rng: &mut fastrand::Rng) {
    let ids: Vec<_> = fixture.world.entities().map(|entity| entity.id()).collect();
    let [id, other] =
        [0; 2].map(|_| rng.choice(&ids).copied().unwrap_or_else(|| fixture.spawn(())));
    let [x, y] = [0; 2].map(|_| match rng.u8(..40) {
        0 => [0.0, 1e-5, 9e6, -1e30][rng.usize(..4)],
        _ => rng.f32() * 200.0 - 100.0,
    });
    let PhysicsFixture { world, physics, .. } = fixture;
    let [trigger, one_way] = [0; 2].map(|_| rng.u8(..4) == 0);
    let shape = Collider2D::new(SHAPES[rng.usize(..3)], x.abs(), y.abs());
    let collider =
        Collider2D { trigger, one_way, layers: rng.u32(1..4), mask: rng.u32(1..8), ..shape };
    let body_type = [BodyType::Dynamic, BodyType::Kinematic, BodyType::Static][rng.usize(..3)];
    let body = RigidBody2D {
        velocity: vec2(x, y) * 8.0,
        angular_velocity: x,
        ..RigidBody2D::new(body_type)
    };
    let cell = [rng.i32(-6..6), rng.i32(-6..6)];
    match rng.u8(..20) {
        0..3 => {
            _ = world.spawn((
                make_transform(y, x),
                RigidBody2D { can_sleep: one_way, ..Default::default() },
                collider,
            ))
        }
        3 => _ = world.spawn((make_transform(x, y), Parent(id), collider)),
        4 => _ = world.despawn(id),
        5 => _ = world.insert(id, Parent(other)),
        6 => _ = world.remove::<Parent>(id),
        7 => _ = world.insert(id, collider),
        8 => _ = world.remove::<Collider2D>(id),
        9 => _ = world.insert(id, body),
        10 => _ = world.remove::<RigidBody2D>(id),
        11 => {
            _ = world.insert(
                id,
                CharacterController2D { velocity: vec2(x, y) * 8.0, ..Default::default() },
            )
        }
        12 => _ = world.remove::<CharacterController2D>(id),
        13 => _ = world.insert(id, make_rotated_transform(x, y, x)),
        14 => fixture.get_mut::<Transform>(id).scale = Vec3::new(x / 50.0, y / 50.0, 1.0),
        15 => {
            _ = world.insert(
                id,
                make_tile_map(&[([0, 0], cell, SOLID), ([-3, 2], [cell[1], 2], ONE_WAY)]),
            )
        }
        16 => _ = world.remove::<TileMap>(id),
        17 => _ = physics.apply_impulse(world, id, vec2(x, y), Some(vec2(y, x))),
        18 => _ = physics.cast_ray(world, vec2(x, y), vec2(y, x), QueryFilter::default()),
        _ => {
            _ = physics.overlap(
                world,
                &WorldShape::circle(vec2(x, y), x.abs()),
                QueryFilter::default(),
            )
        }
    }
}

#[test]
fn random_edits_never_panic_and_every_contact_begin_has_an_end() {
    for seed in 0..40 {
        let mut fixture = PhysicsFixture::new();
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..150 {
            for _ in 0..rng.u8(..8) {
                mutate_randomly(&mut fixture, &mut rng);
            }
            fixture.tick(1);
        }
        let ids: Vec<_> = fixture.world.entities().map(|entity| entity.id()).collect();
        for id in ids {
            fixture.world.despawn(id);
        }
        fixture.tick(1);
        let mut active_contacts = BTreeSet::new();
        for event in fixture.events {
            let solid = |[a, b]: [EntityId; 2]| (false, a.min(b), a.max(b));
            let is_balanced = match event {
                PhysicsEvent::Collision(collision) => {
                    active_contacts.insert(solid(collision.entities))
                }
                PhysicsEvent::CollisionEnd(pair) => active_contacts.remove(&solid(pair)),
                PhysicsEvent::Trigger { trigger, other } => {
                    active_contacts.insert((true, trigger, other))
                }
                PhysicsEvent::TriggerEnd { trigger, other } => {
                    active_contacts.remove(&(true, trigger, other))
                }
            };
            assert!(is_balanced, "seed {seed}: {event:?}");
        }
        assert!(active_contacts.is_empty(), "seed {seed}: {active_contacts:?}");
    }
}
