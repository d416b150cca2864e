//! Axis-aligned bounding boxes in 3D.

use wide::f32x4;

use crate::{Affine, Vec3};

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The corner with the lowest coordinates.
    pub min: Vec3,
    /// The corner with the highest coordinates.
    pub max: Vec3,
}

impl Aabb {
    /// The empty box: the identity of [`union`](Self::union). No ray intersects it.
    pub const EMPTY: Self = Self {
        min: Vec3::new(f32::MAX, f32::MAX, f32::MAX),
        max: Vec3::new(f32::MIN, f32::MIN, f32::MIN),
    };

    /// Creates a box from two opposite corners, in either order.
    #[inline]
    pub fn from_corners(a: Vec3, b: Vec3) -> Self {
        Self { min: component_min(a, b), max: component_max(a, b) }
    }

    /// Creates a box that extends `half_size` in each direction from `center`.
    #[inline]
    pub fn from_center(center: Vec3, half_size: Vec3) -> Self {
        Self { min: center - half_size, max: center + half_size }
    }

    /// Returns the bounding box of `points`, or `None` if there are none.
    #[inline]
    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(|a, b| a.union(&b))
    }

    /// Returns the smallest box that contains `self` and `other`.
    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self { min: component_min(self.min, other.min), max: component_max(self.max, other.max) }
    }

    /// Whether the box contains no point. A box with a NaN coordinate is empty.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !is_less_or_equal(self.min, self.max)
    }

    /// The center point.
    #[inline]
    pub fn center(&self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    /// The extent along each axis.
    #[inline]
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// Half of the extent along each axis.
    #[inline]
    pub fn half_size(&self) -> Vec3 {
        self.max * 0.5 - self.min * 0.5
    }

    /// The eight corners. Bits 0, 1 and 2 of the index select the maximum X, Y and Z.
    pub fn corners(&self) -> [Vec3; 8] {
        std::array::from_fn(|corner| {
            Vec3::from_fn(|i, _| if corner >> i & 1 == 1 { self.max[i] } else { self.min[i] })
        })
    }

    /// Whether `point` is inside or on the surface.
    #[inline]
    pub fn contains(&self, point: Vec3) -> bool {
        self.contains_aabb(&Self { min: point, max: point })
    }

    /// Whether all of `other` is inside or on the surface.
    #[inline]
    pub fn contains_aabb(&self, other: &Self) -> bool {
        is_less_or_equal(self.min, other.min) & is_less_or_equal(other.max, self.max)
    }

    /// Whether `self` and `other` overlap or touch.
    #[inline]
    pub fn intersects(&self, other: &Self) -> bool {
        is_less_or_equal(self.min, other.max) & is_less_or_equal(other.min, self.max)
    }

    /// Returns the axis-aligned bounds of this box after applying `transform`.
    #[inline(always)]
    pub fn transform_by(&self, transform: &Affine) -> Self {
        let [min, max] = self.transform_lanes(transform);
        let corner = |lanes: f32x4| {
            let [x, y, z, _] = lanes.to_array();
            Vec3::new(x, y, z)
        };
        Self { min: corner(min), max: corner(max) }
    }

    /// Equivalent to `self.contains_aabb(&other.transform_by(transform))`, in SIMD registers.
    #[inline(always)]
    pub fn contains_transformed_aabb(&self, other: &Self, transform: &Affine) -> bool {
        let [min, max] = self.load_lanes();
        let [other_min, other_max] = other.transform_lanes(transform);
        (min.simd_le(other_min) & other_max.simd_le(max)).to_bitmask() & 0b111 == 0b111
    }

    /// Returns `min` and `max` as SIMD vectors. The fourth lanes are unspecified.
    #[inline(always)]
    fn load_lanes(&self) -> [f32x4; 2] {
        let [[a, b, c]] = self.min.data.0;
        let [[x, y, z]] = self.max.data.0;
        [f32x4::from_array([a, b, c, x]), f32x4::from_array([x, y, z, z])]
    }

    #[inline(always)]
    fn transform_lanes(&self, transform: &Affine) -> [f32x4; 2] {
        let [min, max] = self.load_lanes();
        let [x, y, z, origin] = transform.column_lanes();
        let [cx, cy, cz, _] = (min * 0.5 + max * 0.5).to_array();
        let [hx, hy, hz, _] = (max * 0.5 - min * 0.5).to_array();
        let center = x * cx + y * cy + z * cz + origin;
        let half_size = x.abs() * hx + y.abs() * hy + z.abs() * hz;
        [center - half_size, center + half_size]
    }
}

// Plain comparisons compile to one instruction each, which `f32::min` and `max` do not.
#[inline(always)]
fn component_min(a: Vec3, b: Vec3) -> Vec3 {
    let min = |a: f32, b: f32| if b < a { b } else { a };
    Vec3::new(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z))
}

#[inline(always)]
fn component_max(a: Vec3, b: Vec3) -> Vec3 {
    -component_min(-a, -b)
}

#[inline(always)]
fn is_less_or_equal(a: Vec3, b: Vec3) -> bool {
    (a.x <= b.x) & (a.y <= b.y) & (a.z <= b.z)
}
