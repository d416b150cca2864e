//! Math types for the engine: aliases for nalgebra's vectors and matrices, plus affine transforms,
//! bounding volumes, rays and colours.
//!
//! Space is right-handed, with Y up and forward along −Z.
//!
//! Results are the same on every platform. The standard library's `sin`, `powf` and similar
//! functions are not, so code that affects a game's state uses the re-exported [`libm`].
//!
//! ```
//! use caffeine_math::{Affine, Rotation, Vec3};
//!
//! let rotation = Rotation::from_degrees(0.0, 0.0, 90.0);
//! let world_from_local = Affine::new(Vec3::new(10.0, 0.0, 0.0), rotation.quat(), Vec3::repeat(1.0));
//! let point = world_from_local.transform_point(Vec3::x());
//! assert!((point - Vec3::new(10.0, 1.0, 0.0)).norm() < 1e-6);
//! ```

mod aabb;
mod affine;
mod color;
mod frustum;
mod parent_space;
mod ray;
mod rect;
mod rotation;

pub use aabb::Aabb;
pub use affine::Affine;
pub use color::{Color, linear_from_srgb_byte, srgb_byte_from_linear};
pub use frustum::Frustum;
pub use libm;
pub use nalgebra;
pub use parent_space::ParentSpace;
pub use ray::Ray;
pub use rect::Rect2D;
pub use rotation::Rotation;

/// A 2D vector or point.
pub type Vec2 = nalgebra::Vector2<f32>;
/// A 3D vector or point.
pub type Vec3 = nalgebra::Vector3<f32>;
/// A homogeneous vector.
pub type Vec4 = nalgebra::Vector4<f32>;
/// A 3×3 matrix.
pub type Mat3 = nalgebra::Matrix3<f32>;
/// A 4×4 matrix.
pub type Mat4 = nalgebra::Matrix4<f32>;
/// A unit quaternion.
pub type Quat = nalgebra::UnitQuaternion<f32>;

/// Rotates `vector` anticlockwise by `degrees`.
#[inline]
pub fn rotate_2d(vector: Vec2, degrees: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(degrees.to_radians());
    Vec2::new(cos * vector.x - sin * vector.y, sin * vector.x + cos * vector.y)
}
