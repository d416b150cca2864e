//! The built-in components: transform, parent, name and the transient marker.

use caffeine_ecs_derive::Component;
use caffeine_math::{Affine, Quat, Rotation, Vec3};

use crate::id::EntityId;

/// The entity's position, rotation and scale, relative to its parent.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In pixels for 2D and metres for 3D. A greater z draws on top.
    #[field(step = 1)]
    pub position: Vec3,
    /// Degrees about each axis. Positive angles rotate anticlockwise.
    #[field(step = 0.5)]
    pub rotation: Rotation,
    /// The scale factor along each axis. A negative value mirrors.
    pub scale: Vec3,
}

impl Transform {
    /// Creates a transform at the given position, with identity rotation and scale.
    #[inline]
    pub fn from_xyz(x: f32, y: f32, z: f32) -> Self {
        Self {
            position: Vec3::new(x, y, z),
            rotation: Rotation::default(),
            scale: Vec3::repeat(1.0),
        }
    }

    /// Applies `rotation`, which is in the parent's space.
    #[inline]
    pub fn rotate(&mut self, rotation: Quat) {
        self.rotation = self.rotation.then(rotation);
    }

    /// Returns the matrix T·R·S that transforms local points to the parent's space.
    #[inline(always)]
    pub fn to_affine(&self) -> Affine {
        Affine::new(self.position, self.rotation.quat(), self.scale)
    }

    /// Decomposes `affine` into a transform, discarding any shear. The rotation and scale of `self`
    /// are retained exactly where they differ from the result only by rounding.
    pub fn fit_to_affine(&self, affine: &Affine) -> Self {
        let (quat, scale) = affine.to_rotation_and_scale(self.rotation.quat(), self.scale);
        let is_rotated = (quat.inverse() * self.rotation.quat()).imag().norm() > 1e-6;
        let keep_if_close =
            |new: f32, old: f32| if (new - old).abs() <= old.abs() * 1e-6 { old } else { new };
        Self {
            position: affine.translation(),
            rotation: if is_rotated { Rotation::from_quat(quat) } else { self.rotation },
            scale: scale.zip_map(&self.scale, keep_if_close),
        }
    }
}

impl Default for Transform {
    #[inline]
    fn default() -> Self {
        Self::from_xyz(0.0, 0.0, 0.0)
    }
}

/// The entity's parent in the hierarchy. Root entities have none.
///
/// Insert it to reparent. It cannot be borrowed mutably, since that would bypass the cycle check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parent(pub EntityId);

/// Excludes an entity and its descendants from saved scenes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transient;

/// An entity's display name. It need not be unique, and is empty by default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NameComponent(pub String);

impl NameComponent {
    /// Creates a name component.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }
}
