//! View frustums, for visibility culling.

use crate::{Aabb, Mat4, Vec3, Vec4};

/// A camera's view volume, as six planes.
///
/// The intersection tests are conservative: they have no false negatives, but may accept a shape
/// just outside an edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frustum {
    /// Left, right, bottom, top, near and far. Each is a unit normal that points inwards, and the
    /// signed distance of the origin.
    pub planes: [Vec4; 6],
}

impl Frustum {
    /// Extracts the planes from a view-projection matrix whose depth range is 0 to 1.
    pub fn from_matrix(clip_from_world: &Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row).transpose());
        let normalize = |plane: Vec4| plane / plane.xyz().norm().max(1e-30);
        Self { planes: [w + x, w - x, w + y, w - y, z, w - z].map(normalize) }
    }

    /// Whether `point` is inside.
    pub fn contains(&self, point: Vec3) -> bool {
        self.intersects_sphere(point, 0.0)
    }

    /// Whether the sphere may intersect the frustum.
    #[inline]
    pub fn intersects_sphere(&self, center: Vec3, radius: f32) -> bool {
        self.planes.iter().all(|plane| plane.dot(&center.push(1.0)) >= -radius)
    }

    /// Whether `aabb` may intersect the frustum.
    #[inline]
    pub fn intersects(&self, aabb: &Aabb) -> bool {
        self.test_planes(aabb.center(), aabb.half_size()) & !aabb.is_empty()
    }

    /// Whether `aabb` is entirely inside.
    #[inline]
    pub fn contains_aabb(&self, aabb: &Aabb) -> bool {
        self.test_planes(aabb.center(), -aabb.half_size())
    }

    /// Whether the box reaches the inner side of every plane. With `half_size` negated, whether it
    /// lies entirely on that side.
    #[inline(always)]
    fn test_planes(&self, center: Vec3, half_size: Vec3) -> bool {
        self.planes.iter().fold(true, |inside, plane| {
            let distance = plane.x * center.x + plane.y * center.y + plane.z * center.z + plane.w;
            let radius = plane.x.abs() * half_size.x
                + plane.y.abs() * half_size.y
                + plane.z.abs() * half_size.z;
            inside & (distance + radius >= 0.0)
        })
    }
}
