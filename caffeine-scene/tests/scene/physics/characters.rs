//! Tests for `CharacterController2D`.

use caffeine_ecs::Parent;
use caffeine_math::rotate_2d;

use super::*;

fn has_only_floor_contact(contacts: &CharacterContacts) -> bool {
    contacts.floor.is_some() && contacts.wall.is_none() && contacts.ceiling.is_none()
}

/// Spawns a slope 200 units long whose top edge begins at `start`, and returns the end of that
/// edge.
fn spawn_ramp(fixture: &mut PhysicsFixture, start: Vec2, degrees: f32) -> Vec2 {
    let collider = Collider2D { offset: vec2(100.0, -10.0), ..make_box_collider(200.0, 20.0) };
    fixture.spawn((make_rotated_transform(start.x, start.y, degrees), collider));
    start + rotate_2d(vec2(200.0, 0.0), degrees)
}

#[test]
fn character_crosses_tile_seams_at_full_speed_without_wall_contacts() {
    let cases =
        SHAPES.into_iter().flat_map(|shape| [15, 60, 240].map(|tick_rate| (shape, tick_rate)));
    for ((shape, tick_rate), is_map) in cases.flat_map(|case| [(case, true), (case, false)]) {
        let mut fixture = PhysicsFixture { tick_rate, ..PhysicsFixture::new() };
        if is_map {
            fixture
                .spawn(
                    (make_tile_map(&[([-20, -1], [60, -1], SOLID), ([3, -3], [7, -2], SOLID)]),),
                );
        } else {
            for x in -20..60 {
                fixture.spawn((
                    make_transform(x as f32 * 16.0 + 8.0, -8.0),
                    make_box_collider(16.0, 16.0),
                ));
            }
        }
        let hero = fixture.spawn_character(shape, -100.0, 0.0);
        let contacts = fixture.walk_character(hero, 120.0, 5 * tick_rate);
        assert!(
            contacts.iter().all(has_only_floor_contact),
            "{shape:?} at {tick_rate}: {contacts:?}"
        );
        fixture.assert_position(hero, 500.0, 0.0, 0.1);
    }
}

#[test]
fn character_walks_far_from_origin() {
    for shape in SHAPES {
        let mut fixture = PhysicsFixture::new();
        fixture.spawn((make_tile_map(&[([9990, 4999], [10_100, 4999], SOLID)]),));
        let hero = fixture.spawn_character(shape, 160_000.0, 80_000.0);
        assert!(
            fixture.walk_character(hero, 120.0, 300).iter().all(has_only_floor_contact),
            "{shape:?}"
        );
        fixture.assert_position(hero, 160_600.0, 80_000.0, 0.3);
    }
}

#[test]
fn character_reports_floor_wall_and_ceiling_contacts() {
    for shape in SHAPES {
        let mut fixture = PhysicsFixture::new();
        let room = [([-9, -1], [9, -1], SOLID), ([5, 0], [5, 40], SOLID), ([-9, 3], [4, 3], SOLID)];
        fixture.spawn((make_tile_map(&room),));
        let hero = fixture.spawn_character(shape, 0.0, 20.0);
        assert_eq!(fixture.walk_character(hero, 0.0, 1), [CharacterContacts::default()]);

        let stopped = *fixture.walk_character(hero, 200.0, 60).last().unwrap();
        assert_eq!((stopped.floor, stopped.wall), (Some(vec2(0.0, 1.0)), Some(vec2(-1.0, 0.0))));
        assert_eq!(fixture.get_character(hero).velocity, vec2(0.0, 0.0));
        fixture.assert_position(
            hero,
            if shape == ColliderShape::Circle { 72.0 } else { 74.0 },
            0.0,
            0.1,
        );

        // Pressing against the wall does not reduce the jump velocity.
        fixture.get_mut::<CharacterController2D>(hero).velocity.y = 600.0;
        let jump = fixture.walk_character(hero, 200.0, 4);
        assert!(
            jump.iter().all(|contacts| contacts.floor.is_none() && contacts.wall.is_some()),
            "{jump:?}"
        );
        assert_eq!(jump[3].ceiling, Some(vec2(0.0, -1.0)));
        assert_eq!(fixture.get_character(hero).velocity.y, 0.0);
        assert_near(fixture.get_position(hero).y, 32.0, 0.1);
    }
}

#[test]
fn character_slides_down_wall_of_separate_colliders_without_landing() {
    for shape in SHAPES {
        let mut fixture = PhysicsFixture::new();
        for y in -60..2 {
            fixture.spawn((make_transform(16.0, y as f32 * 16.0), make_box_collider(16.0, 16.0)));
        }
        let hero = fixture.spawn_character(shape, 0.0, 0.0);
        assert!(
            fixture
                .walk_character(hero, 150.0, 60)
                .iter()
                .all(|contacts| contacts.floor.is_none() && contacts.wall.is_some())
        );
        assert_near(fixture.get_character(hero).velocity.y, -980.0, 0.1);
    }
}

#[test]
fn character_stays_grounded_and_keeps_speed_on_slopes() {
    for (shape, speed) in SHAPES.into_iter().flat_map(|shape| [(shape, 60.0), (shape, 300.0)]) {
        let (mut fixture, _) = PhysicsFixture::with_floor();
        let peak = spawn_ramp(&mut fixture, vec2(50.0, 0.0), 45.0);
        spawn_ramp(&mut fixture, peak, -45.0);
        let hero = fixture.spawn_character(shape, 0.0, 0.0);
        let half = (120.0 * 60.0 / speed) as u32;
        let mut contacts = fixture.walk_character(hero, speed, half);
        let resting = fixture.get_position(hero);
        assert!(
            resting.y > 69.0 && (contacts.last().unwrap().floor.unwrap().x + 0.707).abs() < 0.001
        );
        contacts.extend(fixture.walk_character(hero, 0.0, 120));
        assert_eq!(fixture.get_position(hero), resting, "{shape:?} stands still on a slope");
        contacts.extend(fixture.walk_character(hero, speed, half * 3));
        assert!(contacts.iter().all(has_only_floor_contact), "{shape:?} at {speed}: {contacts:?}");
        fixture.assert_position(hero, 480.0, 0.0, 0.3);
    }
}

#[test]
fn steep_slope_acts_as_wall() {
    for shape in SHAPES {
        let (mut fixture, _) = PhysicsFixture::with_floor();
        spawn_ramp(&mut fixture, vec2(50.0, 0.0), 65.0);
        let walker = fixture.spawn_character(shape, 0.0, 0.0);
        assert!(fixture.walk_character(walker, 200.0, 120).last().unwrap().wall.is_some());
        assert!(fixture.get_position(walker).y < 0.1, "{shape:?}");

        *fixture.get_mut(walker) = make_transform(100.0, 160.0);
        fixture.walk_character(walker, 0.0, 120);
        assert!(
            fixture.get_position(walker).x < 50.0 && fixture.get_position(walker).y < 0.1,
            "{shape:?}"
        );
    }
}

#[test]
fn character_is_grounded_between_two_steep_slopes() {
    let mut fixture = PhysicsFixture::new();
    spawn_ramp(&mut fixture, vec2(0.0, 0.0), 65.0);
    spawn_ramp(&mut fixture, rotate_2d(vec2(-200.0, 0.0), -65.0), -65.0);
    let hero = fixture.spawn_character(ColliderShape::Capsule, 10.0, 100.0);
    assert!(fixture.walk_character(hero, 0.0, 120).last().unwrap().floor.is_some());
    assert_eq!(fixture.get_character(hero).velocity, vec2(0.0, 0.0));
}

#[test]
fn character_steps_onto_low_ledge_and_falls_off_high_ledge() {
    for shape in SHAPES {
        let (mut fixture, _) = PhysicsFixture::with_floor();
        fixture.spawn((make_transform(100.0, 0.0), make_box_collider(100.0, 8.0)));
        fixture.spawn((make_transform(200.0, 0.0), make_box_collider(100.0, 40.0)));
        let hero = fixture.spawn_character(shape, 0.0, 0.0);
        fixture.get_mut::<CharacterController2D>(hero).step_height = 4.5;
        let contacts = fixture.walk_character(hero, 90.0, 120);
        assert!(contacts[..90].iter().all(has_only_floor_contact), "{shape:?}: {contacts:?}");
        fixture.assert_position(hero, 143.0, 4.0, 1.1);

        *fixture.get_mut(hero) = make_transform(240.0, 20.0);
        assert!(
            fixture
                .walk_character(hero, 90.0, 60)
                .iter()
                .filter(|contacts| contacts.floor.is_none())
                .count()
                > 5
        );
    }
}

#[test]
fn character_moves_with_platform() {
    let velocities = [vec2(90.0, 0.0), vec2(0.0, 400.0), vec2(-60.0, -400.0)];
    for (velocity, one_way) in
        velocities.into_iter().flat_map(|velocity| [(velocity, false), (velocity, true)])
    {
        for shape in SHAPES {
            let mut fixture = PhysicsFixture::new();
            let collider = Collider2D { one_way, ..make_box_collider(100.0, 4.0) };
            let platform = fixture.spawn((
                make_transform(0.0, -2.0),
                make_kinematic_body(vec2(0.0, 0.0)),
                collider,
            ));
            let hero = fixture.spawn_character(shape, 0.0, 0.0);
            fixture.tick(1);
            fixture.get_mut::<RigidBody2D>(platform).velocity = velocity;
            assert!(
                fixture.walk_character(hero, 20.0, 60).iter().all(has_only_floor_contact),
                "{shape:?} {velocity}"
            );
            fixture.assert_position(hero, velocity.x + 20.0, velocity.y, 0.1);
        }
    }
}

#[test]
fn rising_platform_lifts_character_and_moving_wall_pushes_it() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let collider = Collider2D { one_way: true, ..make_box_collider(100.0, 4.0) };
    fixture.spawn((make_transform(0.0, -32.0), make_kinematic_body(vec2(0.0, 120.0)), collider));
    fixture.spawn((
        make_transform(470.0, 20.0),
        make_kinematic_body(vec2(100.0, 0.0)),
        make_box_collider(20.0, 40.0),
    ));
    let [lifted, pushed] =
        [0.0, 500.0].map(|x| fixture.spawn_character(ColliderShape::Box, x, 0.0));
    fixture.tick(60);
    fixture.assert_position(lifted, 0.0, 90.0, 0.1);
    fixture.assert_position(pushed, 586.0, 0.0, 0.1);
}

#[test]
fn character_jumps_and_drops_through_one_way_platform() {
    for shape in SHAPES {
        let mut fixture = PhysicsFixture::new();
        fixture
            .spawn((make_tile_map(&[([-40, -1], [40, -1], SOLID), ([-40, 1], [40, 1], ONE_WAY)]),));
        let hero = fixture.spawn_character(shape, -30.0, 0.0);
        fixture.tick(1);
        assert!(!fixture.physics.drop_through(&mut fixture.world, hero));
        fixture.get_mut::<CharacterController2D>(hero).velocity.y = 300.0;
        assert!(
            fixture
                .walk_character(hero, 60.0, 60)
                .iter()
                .all(|contacts| contacts.wall.or(contacts.ceiling).is_none())
        );
        fixture.assert_position(hero, 30.0, 32.0, 0.1);

        assert!(fixture.physics.drop_through(&mut fixture.world, hero));
        fixture.walk_character(hero, 0.0, 30);
        fixture.assert_position(hero, 30.0, 0.0, 0.1);
    }
}

#[test]
fn character_pushes_light_body_but_not_heavy_body_and_stands_on_both() {
    for (mass, min_x, max_x) in [(1.0, 100.0, 125.0), (50.0, 15.0, 17.0)] {
        let (mut fixture, _) = PhysicsFixture::with_floor();
        let id = fixture.spawn_box(30.0, 8.0);
        fixture.get_mut::<RigidBody2D>(id).mass = mass;
        let hero = fixture.spawn_character(ColliderShape::Box, 0.0, 0.0);
        fixture.walk_character(hero, 60.0, 120);
        assert!(
            (min_x..max_x).contains(&fixture.get_position(hero).x),
            "{}",
            fixture.get_position(hero)
        );

        fixture.walk_character(hero, 0.0, 30);
        let x = fixture.get_position(id).x;
        *fixture.get_mut(hero) = make_transform(x, 40.0);
        assert!(fixture.walk_character(hero, 0.0, 60).last().unwrap().floor.is_some());
        fixture.assert_position(hero, x, 16.0, 0.3);
    }
}

#[test]
fn characters_collide_unless_masked_out() {
    for (mask, x) in [(u32::MAX, 38.0), (1, 100.0)] {
        let (mut fixture, _) = PhysicsFixture::with_floor();
        let [walker, other] =
            [0.0, 50.0].map(|x| fixture.spawn_character(ColliderShape::Box, x, 0.0));
        fixture.get_mut::<Collider2D>(other).layers = 2;
        fixture.get_mut::<Collider2D>(walker).mask = mask;
        fixture.walk_character(walker, 100.0, 60);
        fixture.assert_position(walker, x, 0.0, 0.1);
        fixture.assert_position(other, 50.0, 0.0, 0.1);
    }
}

#[test]
fn top_down_character_slides_along_walls() {
    let mut fixture = PhysicsFixture::new();
    fixture.spawn((make_tile_map(&[([2, -40], [2, 40], SOLID)]),));
    let hero = fixture.spawn((CharacterController2D { top_down: true, ..Default::default() },));
    fixture.spawn((Parent(hero), Collider2D::new(ColliderShape::Circle, 16.0, 16.0)));
    for _ in 0..60 {
        fixture.get_mut::<CharacterController2D>(hero).velocity = vec2(100.0, -100.0);
        fixture.tick(1);
    }
    fixture.assert_position(hero, 24.0, -100.0, 0.1);
    let CharacterController2D { contacts, velocity, .. } = fixture.get_character(hero);
    assert_eq!(
        (contacts.floor, contacts.wall, velocity),
        (None, Some(vec2(-1.0, 0.0)), vec2(0.0, -100.0))
    );
}

#[test]
fn negative_gravity_scale_makes_ceiling_the_floor() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let hero = fixture.spawn_character(ColliderShape::Box, 0.0, -200.0);
    fixture.get_mut::<CharacterController2D>(hero).gravity_scale = -1.0;
    assert_eq!(fixture.walk_character(hero, 60.0, 60).last().unwrap().floor, Some(vec2(0.0, -1.0)));
    fixture.assert_position(hero, 60.0, -116.0, 0.1);
}

#[test]
fn character_stays_in_closed_room_under_random_input() {
    for (shape, seed) in SHAPES.into_iter().flat_map(|shape| (0..4).map(move |seed| (shape, seed)))
    {
        let mut fixture = PhysicsFixture::new();
        let mut rng = fastrand::Rng::with_seed(seed);
        fixture.spawn((make_tile_map(&[([-11, -1], [10, 12], SOLID), ([-10, 0], [9, 11], 0)]),));
        for _ in 0..14 {
            let transform = make_rotated_transform(
                rng.f32() * 320.0 - 160.0,
                rng.f32() * 130.0,
                rng.f32() * 90.0,
            );
            let collider = Collider2D::new(SHAPES[rng.usize(..3)], 6.0 + rng.f32() * 50.0, 12.0);
            fixture.spawn((transform, Collider2D { one_way: rng.u8(..4) == 0, ..collider }));
        }
        let hero = fixture.spawn_character(shape, 0.0, 174.0);
        for _ in 0..150 {
            fixture.get_mut::<CharacterController2D>(hero).velocity.y += rng.f32().powi(4) * 2000.0;
            let speed = (rng.f32() * 2.0 - 1.0).powi(3) * 2000.0;
            for _ in 0..8 {
                fixture.walk_character(hero, speed, 1);
                let feet = fixture.get_position(hero);
                assert!(
                    feet.x.abs() < 154.1 && (-0.1..176.1).contains(&feet.y),
                    "{shape:?} {seed} {feet}"
                );
            }
        }
    }
}
