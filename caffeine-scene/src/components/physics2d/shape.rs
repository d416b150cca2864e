//! Collider shapes in world space, and the 2D part of a world transform.

use caffeine_math::{Affine, Vec2, rotate_2d};

use super::ColliderShape;

/// A shape in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorldShape {
    /// The kind of shape.
    pub shape: ColliderShape,
    /// The centre, in world space.
    pub center: Vec2,
    /// The anticlockwise rotation, in degrees.
    pub degrees: f32,
    /// The width and height before rotation. They are equal for a circle.
    pub size: Vec2,
}

impl WorldShape {
    /// Creates an axis-aligned rectangle.
    pub fn rectangle(center: Vec2, size: Vec2) -> Self {
        Self { shape: ColliderShape::Box, center, degrees: 0.0, size }
    }

    /// Creates a circle. A `radius` of 0 gives a point.
    pub fn circle(center: Vec2, radius: f32) -> Self {
        Self {
            shape: ColliderShape::Circle,
            center,
            degrees: 0.0,
            size: Vec2::repeat(radius * 2.0),
        }
    }

    /// Returns the points of the outline in anticlockwise order, for drawing.
    pub fn outline(&self) -> Vec<Vec2> {
        let half_size = self.size / 2.0;
        let (radius, steps) =
            if self.shape == ColliderShape::Box { (0.0, 0) } else { (half_size.min(), 12) };
        let corners = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)];
        let points = (0..).zip(corners).flat_map(|(quarter, (x, y))| {
            let pivot = Vec2::new(x * (half_size.x - radius), y * (half_size.y - radius));
            (0..=steps).map(move |step| {
                let quarter_turns = quarter as f32 + step as f32 / steps.max(1) as f32;
                pivot + rotate_2d(Vec2::x() * radius, quarter_turns * 90.0)
            })
        });
        let mut points: Vec<_> =
            points.map(|point| self.center + rotate_2d(point, self.degrees)).collect();
        points.dedup_by(|a, b| (*a - *b).norm() <= half_size.min() * 1e-4);
        points
    }
}

/// A world transform projected onto the XY plane, without shear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PlanarTransform {
    pub(crate) position: Vec2,
    /// The direction of the local Y axis. It defines the angle, so that a flip in X is not a 180°
    /// rotation.
    pub(crate) up: Vec2,
    /// X is negative if the transform is mirrored.
    pub(crate) scale: Vec2,
}

impl PlanarTransform {
    #[inline]
    pub(crate) fn from_affine(world_from_local: &Affine) -> Self {
        let (x, y) = (world_from_local.column(0).xy(), world_from_local.column(1).xy());
        Self {
            position: world_from_local.translation().xy(),
            up: y.try_normalize(0.0).unwrap_or(Vec2::y()),
            scale: Vec2::new(x.norm().copysign(x.perp(&y)), y.norm()),
        }
    }
}
