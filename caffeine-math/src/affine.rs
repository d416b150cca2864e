//! 3D affine transforms, stored as 3×4 matrices and computed with SIMD.

use std::ops::Mul;

use wide::f32x4;

use crate::{Mat3, Mat4, Quat, Vec3};

/// A 3D affine transform: the top three rows of a 4×4 matrix.
///
/// Unlike position, rotation and scale, it can represent the shear that a rotated child inherits
/// from a non-uniformly scaled parent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(16))]
pub struct Affine {
    /// The matrix rows. The last element of each is the translation.
    pub rows: [[f32; 4]; 3],
}

impl Affine {
    /// The identity transform.
    pub const IDENTITY: Self =
        Self { rows: [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]] };

    /// Creates the transform T·R·S, which scales, then rotates, then translates.
    #[inline(always)]
    pub fn new(position: Vec3, rotation: Quat, scale: Vec3) -> Self {
        let [mut a, mut b, mut c] = Self::IDENTITY.row_lanes();
        if is_rotated(rotation) {
            // Each row of the rotation matrix is the identity's row plus two of `p`, `q` and `r`,
            // multiplied by x, y or z.
            let quat = f32x4::from_array(rotation.coords.into());
            let p = swizzle(quat, [1, 0, 3, 2]) * f32x4::from_array([-2.0, 2.0, 2.0, 0.0]);
            let q = swizzle(quat, [2, 3, 0, 1]) * f32x4::from_array([-2.0, -2.0, 2.0, 0.0]);
            let r = swizzle(quat, [3, 2, 1, 0]) * f32x4::from_array([2.0, -2.0, 2.0, 0.0]);
            let (x, y, z) = (swizzle(quat, [0; 4]), swizzle(quat, [1; 4]), swizzle(quat, [2; 4]));
            (a, b, c) = (a + (y * p + z * q), b + (z * r - x * p), c - (x * q + y * r));
        }
        let [[sx, sy, sz]] = scale.data.0;
        let [[px, py, pz]] = position.data.0;
        let scale = f32x4::from_array([sx, sy, sz, 0.0]);
        let row =
            |row: f32x4, translation| row * scale + f32x4::from_array([0.0, 0.0, 0.0, translation]);
        Self::from_lanes([row(a, px), row(b, py), row(c, pz)])
    }

    /// Creates a pure translation.
    #[inline]
    pub fn from_translation(position: Vec3) -> Self {
        Self::new(position, Quat::identity(), Vec3::repeat(1.0))
    }

    /// Interpolates linearly from `self` (`factor` 0.0) to the nearby transform `previous`
    /// (`factor` 1.0).
    ///
    /// Elements that are equal in both stay exact, so a sprite's depth does not jitter. If an axis
    /// has flipped, only the translation is interpolated, since a sprite would have zero width
    /// halfway through the flip.
    #[inline(always)]
    pub fn lerp_to_previous(&self, previous: &Self, factor: f32) -> Self {
        let [a, b, c] = previous.row_lanes();
        let [x, y, z] = self.row_lanes();
        let has_flipped = (a * x + b * y + c * z).simd_lt(f32x4::ZERO).to_bitmask() & 0b111 != 0;
        let factors = if has_flipped {
            f32x4::from_array([0.0, 0.0, 0.0, factor])
        } else {
            f32x4::splat(factor)
        };
        let row = |from: f32x4, to: f32x4| to + (from - to) * factors;
        Self::from_lanes([row(a, x), row(b, y), row(c, z)])
    }

    #[inline(always)]
    fn row_lanes(&self) -> [f32x4; 3] {
        let [a, b, c] = self.rows;
        [f32x4::from_array(a), f32x4::from_array(b), f32x4::from_array(c)]
    }

    #[inline(always)]
    pub(crate) fn from_lanes([a, b, c]: [f32x4; 3]) -> Self {
        Self { rows: [a.to_array(), b.to_array(), c.to_array()] }
    }

    /// Returns the three basis vectors and the translation, each with a zero fourth lane.
    #[inline(always)]
    pub(crate) fn column_lanes(&self) -> [f32x4; 4] {
        let [a, b, c] = self.row_lanes();
        f32x4::transpose([a, b, c, f32x4::ZERO])
    }

    /// Whether the determinant is negative, which reverses handedness and triangle winding.
    #[inline(always)]
    pub fn is_mirrored(&self) -> bool {
        let [x, y, z, _] = self.column_lanes();
        let rotate_lanes = |axis| swizzle(axis, [1, 2, 0, 3]);
        (rotate_lanes(x * rotate_lanes(y) - rotate_lanes(x) * y) * z).reduce_add() < 0.0
    }

    /// The translation column.
    #[inline]
    pub fn translation(&self) -> Vec3 {
        self.column(3)
    }

    /// The scaled basis vector for X (`index` 0), Y (1) or Z (2), or the translation (3).
    #[inline]
    pub fn column(&self, index: usize) -> Vec3 {
        self.rows.map(|row| row[index]).into()
    }

    /// The rotation, scale and shear, without the translation.
    #[inline]
    pub fn linear(&self) -> Mat3 {
        Mat3::from_fn(|row, column| self.rows[row][column])
    }

    /// Transforms a direction, ignoring the translation.
    #[inline]
    pub fn transform_vector(&self, vector: Vec3) -> Vec3 {
        self.linear() * vector
    }

    /// Transforms a point.
    #[inline]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.transform_vector(point) + self.translation()
    }

    /// Returns the inverse, or `None` if the transform is singular or the inverse is not finite.
    pub fn inverse(&self) -> Option<Self> {
        Self::from_inverse_linear(self.linear().try_inverse()?, self.translation())
    }

    /// Creates the transform that subtracts `origin` and then applies `linear`, if it is finite.
    fn from_inverse_linear(linear: Mat3, origin: Vec3) -> Option<Self> {
        let translation = -(linear * origin);
        let row = |i: usize| [linear[(i, 0)], linear[(i, 1)], linear[(i, 2)], translation[i]];
        let rows = [row(0), row(1), row(2)];
        rows.as_flattened().iter().all(|number| number.is_finite()).then_some(Self { rows })
    }

    /// Returns the inverse, or a substitute if the transform flattens space, as a scale of zero
    /// does. Returns `None` if the result is not finite.
    ///
    /// The substitute maps each point that the transform can reach to one that it comes from, and
    /// treats each flattened direction as if its scale were 1.
    pub fn generalized_inverse(&self) -> Option<Self> {
        let mut linear = self.linear().cast::<f64>();
        // Gram–Schmidt: each column of `basis` is zero, or a unit vector orthogonal to the others.
        let mut basis = nalgebra::Matrix3::<f64>::zeros();
        for axis in 0..3 {
            let column = linear.column(axis).into_owned();
            let residual = column - basis * basis.tr_mul(&column);
            let direction = residual.try_normalize(column.norm() * 1e-6);
            basis.set_column(axis, &direction.unwrap_or_default());
        }
        let is_flattened = [0, 1, 2].map(|axis| basis.column(axis).norm() == 0.0);
        if is_flattened == [false; 3]
            && let Some(inverse) = self.inverse()
        {
            return Some(inverse);
        }
        for axis in (0..3).filter(|&axis| is_flattened[axis]) {
            let normal = (axis..axis + 3).find_map(|index| {
                let unit = nalgebra::Vector3::<f64>::ith(index % 3, 1.0);
                (unit - basis * basis.tr_mul(&unit)).try_normalize(0.5)
            })?;
            basis.set_column(axis, &normal);
            linear.set_column(axis, &(linear.column(axis) + normal));
        }
        Self::from_inverse_linear(linear.try_inverse()?.cast(), self.translation())
    }

    /// Returns the inverse or, if only depth is flattened, the
    /// [generalized inverse](Self::generalized_inverse). Returns `None` if X and Y cannot be
    /// recovered.
    pub fn planar_inverse(&self) -> Option<Self> {
        let has_area = self.column(0).xy().perp(&self.column(1).xy()) != 0.0;
        if has_area { self.generalized_inverse() } else { self.inverse() }
    }

    /// Converts the transform to a 4×4 matrix.
    pub fn to_matrix(&self) -> Mat4 {
        let [x, y, z] = self.rows;
        Mat4::from([x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose()
    }

    /// Decomposes the linear part into a rotation and a scale, discarding any shear.
    ///
    /// A reflection has several decompositions. This returns the one nearest to `rotation_hint` and
    /// `scale_hint`, so that a sprite flipped in X is not returned as rotated and flipped in Y.
    pub fn to_rotation_and_scale(&self, rotation_hint: Quat, scale_hint: Vec3) -> (Quat, Vec3) {
        let linear = self.linear();
        let scale = Vec3::from_fn(|i, _| linear.column(i).norm().copysign(scale_hint[i]));
        let extract_rotation = |scale: Vec3| {
            let x = (linear.column(0) / scale.x).try_normalize(0.0)?;
            let z = x.cross(&(linear.column(1) / scale.y)).try_normalize(0.0)?;
            let rotation = Quat::from_basis_unchecked(&[x, z.cross(&x), z]);
            rotation.coords.iter().all(|number| number.is_finite()).then_some(rotation)
        };
        let decompose = |scale: Vec3| (extract_rotation(scale).unwrap_or(rotation_hint), scale);
        if linear.determinant() * scale.product() >= 0.0 {
            return decompose(scale);
        }
        let decompose_mirrored = |axis: usize| {
            let mut scale = scale;
            scale[axis] = -scale[axis];
            decompose(scale)
        };
        let similarity = |(rotation, _): &(Quat, Vec3)| rotation.dot(&rotation_hint).abs();
        [decompose_mirrored(1), decompose_mirrored(2)].into_iter().fold(
            decompose_mirrored(0),
            |best, other| {
                if similarity(&other) > similarity(&best) + 1e-4 { other } else { best }
            },
        )
    }
}

impl Default for Affine {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Mul for Affine {
    type Output = Self;

    /// Applies `inner` first: `world_from_parent * parent_from_local`.
    #[inline(always)]
    fn mul(self, inner: Self) -> Self {
        let [a, b, c] = inner.row_lanes();
        let [x, y, z] = self.row_lanes();
        let row = |row: f32x4| {
            let [x, y, z, w] = row.to_array();
            a * x + b * y + c * z + f32x4::from_array([0.0, 0.0, 0.0, w])
        };
        Self::from_lanes([row(x), row(y), row(z)])
    }
}

#[inline(always)]
pub(crate) fn is_rotated(rotation: Quat) -> bool {
    f32x4::from_array(rotation.coords.into()).simd_ne(f32x4::from_array([0.0, 0.0, 0.0, 1.0])).any()
}

/// Permutes `lanes`. With constant indices it compiles to one instruction.
#[inline(always)]
fn swizzle(lanes: f32x4, [a, b, c, d]: [usize; 4]) -> f32x4 {
    let lanes = lanes.to_array();
    f32x4::from_array([lanes[a], lanes[b], lanes[c], lanes[d]])
}
