//! Tests for the colliders that are generated from tile maps.

use caffeine_math::Vec3;
use caffeine_scene::physics::TileCollider2D;

use super::*;

/// Returns a flat floor that chunk borders, solid tiles below it and one-way sections split into
/// many colliders.
fn make_fragmented_floor() -> TileMap {
    let mut blocks = vec![([-200, -1], [200, -1], SOLID)];
    for x in (-200..200).step_by(9) {
        blocks.extend([([x, -4], [x + 1, -2], SOLID), ([x + 4, -1], [x + 6, -1], ONE_WAY)]);
    }
    make_tile_map(&blocks)
}

#[test]
fn bodies_slide_over_floor_seams_without_catching() {
    let cases =
        SHAPES.into_iter().flat_map(|shape| [45.0, 200.0, -700.0].map(|speed| (shape, speed)));
    for ((shape, speed), mirror) in cases.flat_map(|case| [(case, 1.0), (case, -1.0)]) {
        let mut fixture = PhysicsFixture::new();
        fixture.spawn((
            Transform { scale: Vec3::new(mirror, 1.0, 1.0), ..make_transform(0.0, 0.0) },
            make_fragmented_floor(),
        ));
        let body = RigidBody2D { velocity: vec2(speed, 0.0), ..RigidBody2D::default() };
        let collider = Collider2D { friction: 0.0, ..Collider2D::new(shape, 16.0, 12.0) };
        let height = if shape == ColliderShape::Circle { 8.0 } else { 6.0 };
        let id = fixture.spawn((make_transform(3.0, height), body, collider));
        for tick in 1..=240 {
            fixture.tick(1);
            let error = fixture.get_position(id) - vec2(3.0 + speed * tick as f32 / 60.0, height);
            assert!(
                error.x.abs() < 0.1 + (speed * tick as f32).abs() / 60_000.0 && error.y.abs() < 0.2,
                "{shape:?} at {speed}, mirror {mirror}, tick {tick}: {error}"
            );
        }
    }
}

#[test]
fn body_pressed_against_tile_wall_falls_past_seams() {
    let mut fixture = PhysicsFixture::new();
    let mut blocks = vec![([1, -200], [1, 5], SOLID)];
    blocks.extend((-200..0).step_by(3).map(|y| ([2, y], [3, y], SOLID)));
    fixture.spawn((make_tile_map(&blocks),));
    let upright = RigidBody2D { fixed_rotation: true, ..RigidBody2D::default() };
    let id = fixture.spawn((
        make_transform(8.0, 0.0),
        upright,
        Collider2D { friction: 0.0, ..make_box_collider(16.0, 16.0) },
    ));
    for _ in 0..120 {
        fixture.get_mut::<RigidBody2D>(id).velocity.x = 100.0;
        fixture.tick(1);
    }
    assert_near(fixture.get_body(id).velocity.y, -1960.0, 1.0);
    assert_near(fixture.get_position(id).x, 8.0, 0.5);
}

#[test]
fn bodies_land_on_seams_and_stop_at_walls() {
    for shape in SHAPES {
        let mut fixture = PhysicsFixture::new();
        let mut tile_map = make_fragmented_floor();
        tile_map.fill(0, CellRect::from_corners([40, -3], [40, 3]), Tile::new(0, SOLID)).unwrap();
        fixture.spawn((tile_map,));
        let collider = Collider2D { friction: 0.0, ..Collider2D::new(shape, 12.0, 12.0) };
        let drop_positions: Vec<_> = (0..40).map(|index| index as f32 * -16.0).collect();
        let ids: Vec<_> = drop_positions
            .iter()
            .map(|&x| {
                fixture.spawn((make_transform(x, 20.0 - x), RigidBody2D::default(), collider))
            })
            .collect();
        let thrown = RigidBody2D { velocity: vec2(900.0, -300.0), ..RigidBody2D::default() };
        let thrown = fixture.spawn((make_transform(100.0, 60.0), thrown, collider));
        fixture.tick(150);
        for (&id, x) in ids.iter().zip(drop_positions) {
            fixture.assert_position(id, x, 6.0, 1.0);
        }
        assert!(
            (560.0..634.3).contains(&fixture.get_position(thrown).x),
            "{shape:?}: {}",
            fixture.get_position(thrown)
        );
        assert_near(fixture.get_position(thrown).y, 6.0, 0.3);
    }
}

#[test]
fn only_changed_chunks_are_rebuilt() {
    let mut fixture = PhysicsFixture::new();
    let tile_map = fixture.spawn((make_tile_map(&[([0, -512], [511, -1], SOLID)]),));
    let id = fixture.spawn_box(88.0, 8.0);
    fixture.get_mut::<Collider2D>(id).size.x = 10.0;
    fixture.tick(90);
    assert_eq!(fixture.physics.stats().colliders_created, 16 * 16 + 1);

    fixture.get_mut::<TileMap>(tile_map).set(0, [5, 9], Tile::new(0, 77)).unwrap();
    fixture.tick(1);
    assert_eq!(fixture.physics.stats().colliders_created, 16 * 16 + 1, "that tile blocks nothing");

    fixture
        .get_mut::<TileMap>(tile_map)
        .fill(0, CellRect::from_corners([5, -1], [5, -3]), None)
        .unwrap();
    fixture.tick(60);
    assert_eq!(fixture.physics.stats().colliders_created, 16 * 16 + 3);
    fixture.assert_position(id, 88.0, -40.0, 0.3);
}

#[test]
fn layer_tile_set_and_mask_changes_disable_tile_collision() {
    for disable_collision in [
        |fixture: &mut PhysicsFixture, id| {
            fixture.get_mut::<TileMap>(id).layers[0].collides = false
        },
        |fixture: &mut PhysicsFixture, id| {
            fixture.get_mut::<TileMap>(id).tile_sets[0].solid.clear()
        },
        |fixture: &mut PhysicsFixture, id| fixture.get_mut::<TileMap>(id).cell_size.x = 1.0,
        |fixture: &mut PhysicsFixture, id| fixture.get_mut::<Transform>(id).position.x = 500.0,
        |fixture: &mut PhysicsFixture, id| _ = fixture.world.remove::<TileMap>(id),
        |fixture: &mut PhysicsFixture, id| {
            _ = fixture.world.insert(id, TileCollider2D { mask: 2, ..Default::default() })
        },
    ] {
        let mut fixture = PhysicsFixture::new();
        let tile_map = fixture.spawn((make_tile_map(&[([0, -1], [9, -1], SOLID)]),));
        let id = fixture.spawn_box(50.0, 8.0);
        let hero = fixture.spawn_character(ColliderShape::Box, 100.0, 0.0);
        fixture.tick(90);
        fixture.assert_position(id, 50.0, 8.0, 0.3);
        disable_collision(&mut fixture, tile_map);
        fixture.tick(30);
        assert!(fixture.get_position(id).y < -100.0 && fixture.get_position(hero).y < -100.0);
    }
}

#[test]
fn scaled_map_on_kinematic_body_acts_as_moving_platform() {
    let mut fixture = PhysicsFixture::new();
    let doubled = Transform { scale: Vec3::new(2.0, 2.0, 1.0), ..make_transform(0.0, 0.0) };
    fixture.spawn((
        doubled,
        make_kinematic_body(vec2(30.0, 30.0)),
        make_tile_map(&[([-2, 0], [2, 0], SOLID)]),
    ));
    let hero = fixture.spawn_character(ColliderShape::Capsule, 0.0, 32.0);
    fixture.tick(121);
    fixture.assert_position(hero, 60.0, 92.5, 0.1);
    assert_eq!(fixture.physics.stats().colliders_created, 3);
}
