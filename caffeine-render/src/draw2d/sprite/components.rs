//! The `Parallax` and `YSort` components, which change the position or draw order of a subtree's
//! sprites.

use caffeine_ecs::{Component, EntityRef};
use caffeine_math::Vec2;

/// Makes this entity and its descendants scroll slower or faster than the world, as if far or near.
///
/// They are drawn at their world positions when the camera is at the origin. Colliders do not move.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Parallax {
    /// How fast they scroll on each axis: 1 with the world, 0 not at all, and more than 1 in front.
    #[field(step = 0.005)]
    pub factor: Vec2,
    /// Repeats their sprites infinitely to the left and right.
    pub repeat_x: bool,
    /// Repeats their sprites infinitely up and down.
    pub repeat_y: bool,
    /// The distance between repeats, in world units. At 0 each sprite repeats edge to edge.
    #[field(min = 0)]
    pub period: Vec2,
}

impl Parallax {
    /// Returns the parallax that applies to `entity`: its own, or else its nearest ancestor's.
    pub fn from_entity(entity: EntityRef) -> Option<Self> {
        entity.ancestors_inclusive().find_map(|entity| entity.get().copied())
    }

    /// Returns the offset from world position to drawn position, for a camera at `camera`.
    pub fn compute_offset(&self, camera: Vec2) -> Vec2 {
        camera - camera.component_mul(&self.factor)
    }
}

impl Default for Parallax {
    fn default() -> Self {
        Self { factor: Vec2::repeat(0.5), repeat_x: false, repeat_y: false, period: Vec2::zeros() }
    }
}

/// Draws this entity and its descendants as a group, in front of those with a greater y.
///
/// It applies within one layer and z. Entities without it are drawn behind.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct YSort {
    /// Added to the entity's world y, to sort by its feet rather than its middle.
    pub offset: f32,
}
