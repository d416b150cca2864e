//! Exact distance and sweep tests between collider shapes.
//!
//! A character rests a twentieth of a pixel above floors that are thousands of pixels long, and
//! needs exact normals. Iterative shape casts approximate both, which makes it catch on seams and
//! drift.

use caffeine_math::Vec2;

/// A rectangle dilated by a radius. A box has zero radius, a circle zero extents, and a capsule one
/// zero extent.
#[derive(Clone, Copy, Debug)]
pub(super) struct RoundedBox {
    pub(super) center: Vec2,
    /// The unit local Y axis.
    pub(super) up: Vec2,
    pub(super) half_extents: Vec2,
    pub(super) radius: f32,
}

/// The signed distance between two shapes, and its direction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Separation {
    /// Negative where they overlap.
    pub(super) distance: f32,
    /// The direction in which moving the first shape increases `distance` fastest.
    pub(super) normal: Vec2,
}

/// Returns `up` rotated 90° clockwise.
pub(super) fn rotate_clockwise(up: Vec2) -> Vec2 {
    Vec2::new(up.y, -up.x)
}

impl RoundedBox {
    pub(super) fn translate(&self, offset: Vec2) -> Self {
        Self { center: self.center + offset, ..*self }
    }

    /// Returns the distance that the shape extends from its centre along the unit `direction`.
    pub(super) fn compute_extent(&self, direction: Vec2) -> f32 {
        self.rotate_to_local(direction).abs().dot(&self.half_extents) + self.radius
    }

    /// Returns the separation along the unit `axis`, which points from `other` to `self`.
    pub(super) fn compute_axis_separation(&self, other: &Self, axis: Vec2) -> f32 {
        (self.center - other.center).dot(&axis)
            - self.compute_extent(axis)
            - other.compute_extent(axis)
    }

    /// Returns the separation from `other`. Between two boxes the normal is always a face normal,
    /// so that corners do not deflect motion.
    pub(super) fn compute_separation(&self, other: &Self) -> Separation {
        let sides = [other.up, rotate_clockwise(other.up), self.up, rotate_clockwise(self.up)].map(
            |axis| {
                let normal =
                    if (self.center - other.center).dot(&axis) < 0.0 { -axis } else { axis };
                Separation { distance: self.compute_axis_separation(other, normal), normal }
            },
        );
        let widest = |a: Separation, b: Separation| if b.distance > a.distance { b } else { a };
        let side = sides.into_iter().fold(sides[0], widest);
        let radii = self.radius + other.radius;
        if radii == 0.0 || side.distance + radii <= 0.0 {
            return side;
        }
        let from_other = self.corners().map(|corner| other.compute_inner_offset(corner));
        let to_self = other.corners().map(|corner| -self.compute_inner_offset(corner));
        let shortest = |a: Vec2, b: Vec2| if b.norm_squared() < a.norm_squared() { b } else { a };
        let closest_offset = from_other.into_iter().chain(to_self).fold(from_other[0], shortest);
        let to_separation = |normal| Separation { distance: closest_offset.norm() - radii, normal };
        closest_offset.try_normalize(0.0).map_or(side, to_separation)
    }

    /// Returns the fraction of `motion` at which the separation from `other` is `skin`, and the
    /// normal there. The fraction is negative if the shapes are already closer.
    ///
    /// Only an approach to about half of `skin` counts as a hit, so a shape that rests on one tile
    /// clears the edge of the next.
    pub(super) fn sweep(&self, motion: Vec2, other: &Self, skin: f32) -> Option<(f32, Vec2)> {
        let mut fraction = 0.0;
        // The separation is convex in the fraction, so Newton's method never steps past the hit.
        for _ in 0..32 {
            let Separation { distance, normal } =
                self.translate(motion * fraction).compute_separation(other);
            let approach = -normal.dot(&motion);
            if approach <= motion.norm() * 1e-4 {
                return None;
            } else if distance <= skin * 0.6 {
                return Some((fraction - (skin - distance) / approach, normal));
            }
            fraction += (distance - skin * 0.5) / approach;
            if fraction > 1.0 {
                return None;
            }
        }
        None
    }

    /// Returns whether `motion` in a straight line can overlap `other` by no more than `depth`.
    pub(super) fn is_grazing(&self, motion: Vec2, other: &Self, depth: f32) -> bool {
        let direction = motion.normalize();
        [rotate_clockwise(direction), other.up, rotate_clockwise(other.up)].into_iter().any(
            |axis| {
                let normal =
                    if (self.center - other.center).dot(&axis) < 0.0 { -axis } else { axis };
                normal.dot(&direction) >= -1e-4
                    && self.compute_axis_separation(other, normal) >= -depth
            },
        )
    }

    /// Returns the point of the shape that is closest to `point`.
    pub(super) fn find_closest_point(&self, point: Vec2) -> Vec2 {
        let offset = self.compute_inner_offset(point);
        point - offset + offset.cap_magnitude(self.radius)
    }

    /// Returns the vector to `point` from the closest point of the inner rectangle.
    fn compute_inner_offset(&self, point: Vec2) -> Vec2 {
        let local_point = self.rotate_to_local(point - self.center);
        let outside = local_point - local_point.sup(&-self.half_extents).inf(&self.half_extents);
        rotate_clockwise(self.up) * outside.x + self.up * outside.y
    }

    fn corners(&self) -> [Vec2; 4] {
        let (x, y) =
            (rotate_clockwise(self.up) * self.half_extents.x, self.up * self.half_extents.y);
        [x + y, x - y, y - x, -x - y].map(|corner| self.center + corner)
    }

    fn rotate_to_local(&self, vector: Vec2) -> Vec2 {
        Vec2::new(vector.dot(&rotate_clockwise(self.up)), vector.dot(&self.up))
    }
}
