//! Converts the 2D world pose of a body to the local 3D transform of its entity.

use caffeine_ecs::{EntityRef, Transform};
use caffeine_math::{
    Affine, Quat, Rotation, Vec2, Vec3,
    nalgebra::{Matrix2, Quaternion},
};

/// Maps a body's world pose to its entity's transform, preserving the z position, scale and tilt.
#[derive(Clone, Copy)]
pub(super) struct PoseMapping {
    parent_from_world: Matrix2<f32>,
    /// The entity's world position when its local x and y are zero.
    origin: Vec2,
    /// The entity's local rotation when its Y axis is aligned with its parent's.
    base_rotation: Quat,
}

impl PoseMapping {
    /// Returns `None` if the parent's world transform is not invertible in the XY plane.
    pub(super) fn from_entity(entity: EntityRef) -> Option<Self> {
        let parent = entity.parent().map_or(Affine::IDENTITY, EntityRef::world_transform);
        let local = entity.transform();
        let world_from_parent = Matrix2::from_columns(&[0, 1].map(|i| parent.column(i).xy()));
        let up = local.to_affine().column(1).xy().try_normalize(0.0).unwrap_or(Vec2::y());
        Some(Self {
            parent_from_world: world_from_parent.try_inverse()?,
            origin: parent.transform_point(Vec3::z() * local.position.z).xy(),
            base_rotation: compute_z_rotation(up).inverse() * local.rotation.quat(),
        })
    }

    pub(super) fn has_same_parent(&self, other: &Self) -> bool {
        (self.parent_from_world, self.origin) == (other.parent_from_world, other.origin)
    }

    #[inline]
    pub(super) fn write_position(&self, transform: &mut Transform, position: Vec2) {
        let local = self.parent_from_world * (position - self.origin);
        // An extreme parent scale can overflow.
        if local.sum().is_finite() {
            (transform.position.x, transform.position.y) = (local.x, local.y);
        }
    }

    /// Points the entity's Y axis along `up`.
    #[inline]
    pub(super) fn write_rotation(&self, transform: &mut Transform, up: Vec2) {
        let rotation = compute_z_rotation(self.parent_from_world * up) * self.base_rotation;
        if (rotation.coords.norm_squared() - 1.0).abs() < 0.01 {
            transform.rotation = Rotation::from_quat(rotation);
        }
    }
}

/// Returns the rotation about Z from +Y to `up`, using half-angle identities instead of
/// trigonometry.
#[inline]
fn compute_z_rotation(up: Vec2) -> Quat {
    let (cos, sin) = (up.y, -up.x);
    let length = up.norm();
    let (w, z) = if cos >= 0.0 { (length + cos, sin) } else { (sin, length - cos) };
    Quat::new_normalize(Quaternion::new(w, 0.0, 0.0, z))
}
