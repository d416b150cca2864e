//! 2D physics tests, and their fixture and component constructors.

#![cfg(feature = "physics")]

mod bodies;
mod characters;
mod contacts;
mod costs;
mod gaps;
mod lua;
mod motion;
mod queries;
mod robustness;
mod tiles;
mod triggers;

use caffeine_ecs::{Bundle, EntityId, Transform, World};
use caffeine_math::{Rotation, Vec2};
use caffeine_render::{CellRect, Tile, TileMap};
use caffeine_scene::physics::{
    BodyType, CharacterContacts, CharacterController2D, Collider2D, ColliderShape, Physics,
    PhysicsEvent, RigidBody2D,
};

const SHAPES: [ColliderShape; 3] =
    [ColliderShape::Box, ColliderShape::Circle, ColliderShape::Capsule];
const SOLID: u32 = 1;
const ONE_WAY: u32 = 2;

/// A world, its physics state and every event emitted so far.
struct PhysicsFixture {
    world: World,
    physics: Physics,
    events: Vec<PhysicsEvent>,
    tick_rate: u32,
}

impl PhysicsFixture {
    fn new() -> Self {
        Self {
            world: World::with_seed(7),
            physics: Physics::default(),
            events: Vec::new(),
            tick_rate: 60,
        }
    }

    /// Creates a fixture with a wide floor whose top is at y = 0, and returns the floor's id too.
    fn with_floor() -> (Self, EntityId) {
        let mut fixture = Self::new();
        let floor = fixture.spawn((make_transform(0.0, -50.0), make_box_collider(20_000.0, 100.0)));
        (fixture, floor)
    }

    fn spawn(&mut self, components: impl Bundle) -> EntityId {
        self.world.spawn(components)
    }

    /// Spawns a dynamic 16 × 16 box.
    fn spawn_box(&mut self, x: f32, y: f32) -> EntityId {
        self.spawn((make_transform(x, y), RigidBody2D::default(), make_box_collider(16.0, 16.0)))
    }

    /// Spawns a character 16 units tall whose bottom centre is at (`x`, `y`).
    fn spawn_character(&mut self, shape: ColliderShape, x: f32, y: f32) -> EntityId {
        let collider = Collider2D { offset: vec2(0.0, 8.0), ..Collider2D::new(shape, 12.0, 16.0) };
        self.spawn((make_transform(x, y), CharacterController2D::default(), collider))
    }

    fn tick(&mut self, count: u32) {
        for _ in 0..count {
            self.physics.step(&mut self.world, 1.0 / self.tick_rate as f32);
            self.events.extend(self.physics.events());
        }
    }

    /// Moves the character `id` at the horizontal `speed` for `tick_count` ticks, and returns its
    /// contacts after each tick.
    fn walk_character(
        &mut self,
        id: EntityId,
        speed: f32,
        tick_count: u32,
    ) -> Vec<CharacterContacts> {
        let step = |_| {
            self.get_mut::<CharacterController2D>(id).velocity.x = speed;
            self.tick(1);
            self.get_character(id).contacts
        };
        (0..tick_count).map(step).collect()
    }

    fn get_mut<T: Send + Sync + 'static>(&mut self, id: EntityId) -> &mut T {
        self.world.get_mut(id).unwrap()
    }

    fn get_position(&self, id: EntityId) -> Vec2 {
        self.world.world_transform(id).unwrap().translation().xy()
    }

    fn get_degrees(&self, id: EntityId) -> f32 {
        self.world.get::<Transform>(id).unwrap().rotation.degrees().z
    }

    fn get_body(&self, id: EntityId) -> RigidBody2D {
        *self.world.get(id).unwrap()
    }

    fn get_character(&self, id: EntityId) -> CharacterController2D {
        *self.world.get(id).unwrap()
    }

    #[track_caller]
    fn assert_position(&self, id: EntityId, x: f32, y: f32, tolerance: f32) {
        let position = self.get_position(id);
        assert!((position - vec2(x, y)).amax() <= tolerance, "{position:?} is not ({x}, {y})");
    }
}

fn vec2(x: f32, y: f32) -> Vec2 {
    Vec2::new(x, y)
}

fn make_transform(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}

fn make_rotated_transform(x: f32, y: f32, degrees: f32) -> Transform {
    Transform { rotation: Rotation::from_degrees(0.0, 0.0, degrees), ..make_transform(x, y) }
}

fn make_box_collider(width: f32, height: f32) -> Collider2D {
    Collider2D::new(ColliderShape::Box, width, height)
}

fn make_trigger(width: f32, height: f32) -> Collider2D {
    Collider2D { trigger: true, ..make_box_collider(width, height) }
}

fn make_zero_gravity_body(velocity: Vec2) -> RigidBody2D {
    RigidBody2D { velocity, gravity_scale: 0.0, ..RigidBody2D::default() }
}

fn make_kinematic_body(velocity: Vec2) -> RigidBody2D {
    RigidBody2D { velocity, ..RigidBody2D::new(BodyType::Kinematic) }
}

/// Returns a map of 16-unit cells. Each of `blocks` is two corner cells and the tile to fill with,
/// such as `SOLID` or `ONE_WAY`.
fn make_tile_map(blocks: &[([i32; 2], [i32; 2], u32)]) -> TileMap {
    let mut map = TileMap::default();
    (map.tile_sets[0].solid, map.tile_sets[0].one_way) = (vec![SOLID], vec![ONE_WAY]);
    for &(from, to, tile) in blocks {
        map.fill(0, CellRect::from_corners(from, to), Tile::new(0, tile)).unwrap();
    }
    map
}

#[track_caller]
fn assert_near(actual: f32, expected: f32, tolerance: f32) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}
