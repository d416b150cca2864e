//! The `Anchor` component, which positions entities in screen space.

use caffeine_ecs::{Component, EntityRef};
use caffeine_math::Vec2;

/// Puts the sprites and text of this entity and its descendants on the screen, above the world.
///
/// Their world position is then their offset from `point`, in design pixels with Y up, and the camera
/// does not move them. So a label under an anchored panel needs no anchor, and moves with the panel.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    /// The screen point that positions are relative to: 0 at the bottom left, 1 at the top right.
    #[field(min = 0, max = 1, step = 0.005)]
    pub point: Vec2,
}

impl Anchor {
    /// An anchor at `x` from the left and `y` from the bottom, each from 0 to 1.
    pub fn new(x: f32, y: f32) -> Self {
        Self { point: Vec2::new(x, y) }
    }

    /// Returns the anchor of `entity`, or else that of its nearest anchored ancestor.
    pub fn find_inherited(entity: EntityRef) -> Option<Self> {
        entity.ancestors_inclusive().find_map(|entity| entity.get().copied())
    }

    /// Returns the anchor point's offset from the centre of a screen of `screen_size`, with Y up.
    pub fn offset(&self, screen_size: Vec2) -> Vec2 {
        self.point.add_scalar(-0.5).component_mul(&screen_size)
    }
}

impl Default for Anchor {
    fn default() -> Self {
        Self::new(0.5, 0.5)
    }
}
