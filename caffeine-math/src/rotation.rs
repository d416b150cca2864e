//! Rotations, stored as a quaternion together with the Euler angles that were entered.

use nalgebra::{Quaternion, UnitQuaternion, Vector3};

use crate::{Quat, Vec3};

/// A quaternion that retains the Euler angles it was created from.
///
/// All computation uses the quaternion. The angles are retained so that an entered 370 or 45 is
/// displayed and saved exactly, until the rotation is composed with a quaternion.
#[derive(Clone, Copy, Debug)]
pub struct Rotation {
    quat: Quat,
    /// NaN if the rotation was created from a quaternion.
    degrees: [f32; 3],
}

impl Rotation {
    /// Creates a rotation about Z, then X, then Y (the matrix Ry·Rx·Rz), so yaw and pitch never
    /// introduce roll.
    #[inline]
    pub fn from_degrees(x: f32, y: f32, z: f32) -> Self {
        let degrees = [x, y, z];
        if degrees == [0.0; 3] {
            return Self { quat: Quat::identity(), degrees };
        }
        let rotation_about = |axis: Vector3<f64>, angle: f32| {
            let (sin, cos) = libm::sincos(f64::from(angle).to_radians() / 2.0);
            UnitQuaternion::new_unchecked(Quaternion::from_parts(cos, axis * sin))
        };
        let quat = rotation_about(Vector3::y(), y)
            * rotation_about(Vector3::x(), x)
            * rotation_about(Vector3::z(), z);
        Self { quat: quat.cast(), degrees }
    }

    /// Wraps a quaternion.
    #[inline]
    pub fn from_quat(quat: Quat) -> Self {
        Self { quat, degrees: [f32::NAN; 3] }
    }

    /// The rotation as a quaternion.
    #[inline]
    pub fn quat(&self) -> Quat {
        self.quat
    }

    /// Returns the Euler angles in degrees: as given, or else computed from the quaternion and
    /// rounded to 0.0001.
    pub fn degrees(&self) -> Vec3 {
        if !self.degrees[0].is_nan() {
            return self.degrees.into();
        }
        let normalized = UnitQuaternion::new_normalize(self.quat.cast::<f64>().into_inner());
        let matrix = normalized.to_rotation_matrix().into_inner();
        let cos_pitch = libm::hypot(matrix.m21, matrix.m22);
        let pitch = libm::atan2(-matrix.m23, cos_pitch);
        // Gimbal lock: at a pitch of ±90°, yaw and roll share an axis.
        let (yaw, roll) = if cos_pitch < 1e-6 {
            (libm::atan2(-matrix.m31, matrix.m11), 0.0)
        } else {
            (libm::atan2(matrix.m13, matrix.m33), libm::atan2(matrix.m21, matrix.m22))
        };
        // Adding zero turns −0 into 0.
        [pitch, yaw, roll]
            .map(|angle| ((angle.to_degrees() * 1e4).round() / 1e4) as f32 + 0.0)
            .into()
    }

    /// Returns this rotation followed by `rotation`, which is in the parent's space.
    #[inline]
    pub fn then(&self, rotation: Quat) -> Self {
        let mut quat = rotation * self.quat;
        // Rounding error would otherwise accumulate into a scale over thousands of small rotations.
        quat.renormalize_fast();
        Self::from_quat(quat)
    }
}

impl Default for Rotation {
    #[inline]
    fn default() -> Self {
        Self::from_degrees(0.0, 0.0, 0.0)
    }
}

impl PartialEq for Rotation {
    fn eq(&self, other: &Self) -> bool {
        self.quat == other.quat
    }
}
