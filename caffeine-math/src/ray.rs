//! Rays, and their intersection tests against planes, boxes and triangles.

use crate::{Aabb, Affine, Vec3};

/// A half-line. Distances along it are in multiples of the length of `direction`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// The start point.
    pub origin: Vec3,
    /// The direction. [`new`](Self::new) normalizes it.
    pub direction: Vec3,
}

impl Ray {
    /// Creates a ray and normalizes `direction`. A zero direction becomes −Z.
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, direction: direction.try_normalize(0.0).unwrap_or(-Vec3::z()) }
    }

    /// Returns `origin + direction * distance`.
    #[inline]
    pub fn point_at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// Returns the ray after applying `transform`. The direction is not renormalized, so distances
    /// are the same in both spaces.
    pub fn transform_by(&self, transform: &Affine) -> Self {
        Self {
            origin: transform.transform_point(self.origin),
            direction: transform.transform_vector(self.direction),
        }
    }

    /// Returns the distance to the two-sided plane through `point`, or `None` on a miss.
    pub fn intersect_plane(&self, point: Vec3, normal: Vec3) -> Option<f32> {
        let distance = (point - self.origin).dot(&normal) / self.direction.dot(&normal);
        (distance >= 0.0 && distance.is_finite()).then_some(distance)
    }

    /// Returns the distance at which the ray enters `aabb` (0 if it starts inside), or `None` on a
    /// miss.
    #[inline]
    pub fn intersect_aabb(&self, aabb: &Aabb) -> Option<f32> {
        let (mut entry_distance, mut exit_distance) = (0.0_f32, f32::MAX);
        for axis in 0..3 {
            let inverse_direction = 1.0 / self.direction[axis];
            let (near, far) =
                if inverse_direction < 0.0 { (aabb.max, aabb.min) } else { (aabb.min, aabb.max) };
            // A ray in the plane of a face gives NaN, which `max` and `min` ignore.
            entry_distance =
                entry_distance.max((near[axis] - self.origin[axis]) * inverse_direction);
            exit_distance = exit_distance.min((far[axis] - self.origin[axis]) * inverse_direction);
        }
        // The tolerance keeps rounding from losing a hit on the edge of a flat box.
        (entry_distance * 0.999_999 <= exit_distance && !aabb.is_empty()).then_some(entry_distance)
    }

    /// Returns the distance to a two-sided triangle, or `None` on a miss.
    #[inline]
    pub fn intersect_triangle(&self, [a, b, c]: [Vec3; 3]) -> Option<f32> {
        // Without a tolerance, a ray could pass between two triangles that share an edge.
        const EDGE_TOLERANCE: f32 = 1e-5;
        let (barycentric, distance) = self.intersect_parametric_plane(a, b - a, c - a);
        let is_inside = barycentric[0] >= -EDGE_TOLERANCE && barycentric[1] >= -EDGE_TOLERANCE;
        (is_inside && barycentric[0] + barycentric[1] <= 1.0 + EDGE_TOLERANCE && distance >= 0.0)
            .then_some(distance)
    }

    /// Intersects the ray's line with the plane `corner + u·u_axis + v·v_axis`. Returns `[u, v]`
    /// and the distance, which may be negative. They are not finite if the ray is parallel to the
    /// plane.
    #[inline]
    pub fn intersect_parametric_plane(
        &self,
        corner: Vec3,
        u_axis: Vec3,
        v_axis: Vec3,
    ) -> ([f32; 2], f32) {
        let normal = u_axis.cross(&v_axis);
        let offset = corner - self.origin;
        let determinant = self.direction.dot(&normal);
        let cross = offset.cross(&self.direction);
        (
            [v_axis.dot(&cross) / determinant, -u_axis.dot(&cross) / determinant],
            offset.dot(&normal) / determinant,
        )
    }
}
