//! Fast composition of one parent transform with many child transforms.

use wide::f32x4;

use crate::{Affine, Quat, Vec3, affine::is_rotated};

/// A parent's world transform, with its columns cached for composing many child transforms.
#[derive(Clone, Copy, Debug)]
pub struct ParentSpace {
    world_from_parent: Affine,
    columns: [f32x4; 4],
}

impl ParentSpace {
    /// Caches the columns of `world_from_parent`.
    #[inline(always)]
    pub fn new(world_from_parent: Affine) -> Self {
        Self { world_from_parent, columns: world_from_parent.column_lanes() }
    }

    /// Returns `world_from_parent * Affine::new(position, rotation, scale)`, at half the cost if
    /// `rotation` is the identity.
    #[inline(always)]
    pub fn compose_child(&self, position: Vec3, rotation: Quat, scale: Vec3) -> Affine {
        if is_rotated(rotation) {
            return self.world_from_parent * Affine::new(position, rotation, scale);
        }
        let [x, y, z, origin] = self.columns;
        let [[sx, sy, sz]] = scale.data.0;
        let [[px, py, pz]] = position.data.0;
        let [a, b, c, _] =
            f32x4::transpose([x * sx, y * sy, z * sz, x * px + y * py + z * pz + origin]);
        Affine::from_lanes([a, b, c])
    }
}
