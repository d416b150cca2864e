//! Tests for characters in gaps of their own size.

use super::*;

fn spawn_tile_sized_character(
    fixture: &mut PhysicsFixture,
    shape: ColliderShape,
    position: Vec2,
    top_down: bool,
) -> EntityId {
    let character = CharacterController2D { top_down, ..Default::default() };
    let collider = Collider2D::new(shape, 16.0, 16.0);
    fixture.spawn((make_transform(position.x, position.y), character, collider))
}

/// Returns a floor whose top is at y = 0, with a tunnel one tile high from x = 64 to x = 160.
fn make_tunnel() -> TileMap {
    make_tile_map(&[([-9, -1], [30, -1], SOLID), ([4, 1], [9, 5], SOLID)])
}

#[test]
fn character_walks_through_tunnel_of_its_own_height_and_rests_in_it() {
    for (shape, speed) in SHAPES.into_iter().flat_map(|shape| [(shape, 30.0), (shape, 210.0)]) {
        let mut fixture = PhysicsFixture::new();
        fixture.spawn((make_tunnel(),));
        let hero = spawn_tile_sized_character(&mut fixture, shape, vec2(0.0, 12.0), false);
        fixture.tick(30);
        let tick_count = (105.0 * 60.0 / speed) as u32;
        let mut contacts = fixture.walk_character(hero, speed, tick_count);
        fixture.walk_character(hero, 0.0, 2);
        let resting = fixture.get_position(hero);
        contacts.extend(fixture.walk_character(hero, 0.0, 31));
        assert_eq!(fixture.get_position(hero), resting, "{shape:?}");
        contacts.extend(fixture.walk_character(hero, speed, tick_count));
        fixture.assert_position(hero, 210.0, 8.0, 0.2);
        assert!(
            contacts.iter().all(|contacts| contacts.floor.is_some() && contacts.wall.is_none())
        );
    }
}

#[test]
fn character_does_not_enter_lower_tunnel() {
    let mut fixture = PhysicsFixture::new();
    fixture.spawn((make_tunnel(),));
    let hero = spawn_tile_sized_character(&mut fixture, ColliderShape::Box, vec2(0.0, 12.0), false);
    fixture.get_mut::<Collider2D>(hero).size.y = 16.2;
    fixture.walk_character(hero, 100.0, 120);
    fixture.assert_position(hero, 56.0, 8.1, 0.1);
}

#[test]
fn character_falls_down_shaft_of_its_own_width() {
    // It starts above the shaft, or walks into the wall that the shaft continues.
    for (shape, x) in SHAPES.into_iter().flat_map(|shape| [(shape, 8.0), (shape, -20.0)]) {
        let mut fixture = PhysicsFixture::new();
        let blocks = [([-9, -9], [9, -1], SOLID), ([0, -8], [0, -1], 0), ([1, 0], [1, 3], SOLID)];
        fixture.spawn((make_tile_map(&blocks),));
        let hero = spawn_tile_sized_character(&mut fixture, shape, vec2(x, 12.0), false);
        fixture.walk_character(hero, if x < 0.0 { 70.0 } else { 0.0 }, 120);
        fixture.assert_position(hero, 8.0, -120.0, 0.1);
    }
}

#[test]
fn top_down_character_slides_into_corridor_of_its_own_width() {
    for (shape, y) in SHAPES.into_iter().flat_map(|shape| [(shape, 8.0), (shape, 70.0)]) {
        let mut fixture = PhysicsFixture::new();
        fixture.spawn((make_tunnel(),));
        let hero = spawn_tile_sized_character(&mut fixture, shape, vec2(40.0, y), true);
        for _ in 0..150 {
            fixture.get_mut::<CharacterController2D>(hero).velocity = vec2(100.0, -100.0);
            fixture.tick(1);
        }
        assert!(fixture.get_position(hero).x > 200.0, "{shape:?}: {}", fixture.get_position(hero));
    }
}
