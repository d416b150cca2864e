//! A validated mesh with a triangle BVH per part, for bounds and ray casts.

use std::sync::Arc;

use caffeine_math::{Aabb, Ray, Vec3};

use super::{Mesh, MeshPart};
use crate::spatial::bvh::Bvh;

/// A mesh prepared for drawing and picking: validated, with bounds and a BVH over its triangles.
///
/// Creating one is slow for a large mesh. It needs no device and can run on any thread. Clones
/// share the data.
#[derive(Clone)]
pub struct PreparedMesh(Arc<(Mesh, Vec<Bvh>)>);

impl PreparedMesh {
    /// Prepares `mesh`, dropping triangles with an out-of-range index or a non-finite position.
    pub fn new(mut mesh: Mesh) -> Self {
        let prepare = |part: &mut MeshPart| {
            remove_invalid_triangles(part);
            Bvh::new(0..(part.indices.len() / 3) as u32, |index| {
                Aabb::from_points(get_triangle(part, index)).unwrap_or(Aabb::EMPTY)
            })
        };
        let bvhs = mesh.parts.iter_mut().map(prepare).collect();
        Self(Arc::new((mesh, bvhs)))
    }

    /// Its triangles and materials.
    pub fn mesh(&self) -> &Mesh {
        &self.0.0
    }

    /// Returns the bounding box of all parts, or `None` if there are no triangles.
    pub fn bounds(&self) -> Option<Aabb> {
        (0..self.0.1.len()).filter_map(|part| self.part_bounds(part)).reduce(|a, b| a.union(&b))
    }

    /// Returns the bounding box of `part`, or `None` if it does not exist or has no triangles.
    pub fn part_bounds(&self, part: usize) -> Option<Aabb> {
        Some(self.0.1.get(part)?.bounds()).filter(|bounds| !bounds.is_empty())
    }

    /// Returns the distance along `ray` to the nearest front-facing triangle of `part`, or to any
    /// triangle if `double_sided`. Adds the number of triangles tested to `test_count`.
    pub(crate) fn cast_ray(
        &self,
        part: usize,
        ray: &Ray,
        double_sided: bool,
        test_count: &mut usize,
    ) -> Option<f32> {
        self.0.1[part].cast_ray(ray, f32::MAX, |index| {
            *test_count += 1;
            let [a, b, c] = get_triangle(&self.mesh().parts[part], index);
            let is_visible = || double_sided || (b - a).cross(&(c - a)).dot(&ray.direction) < 0.0;
            ray.intersect_triangle([a, b, c]).filter(|_| is_visible())
        })
    }
}

impl std::fmt::Debug for PreparedMesh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "PreparedMesh({} parts)", self.mesh().parts.len())
    }
}

#[inline]
fn get_triangle(part: &MeshPart, index: u32) -> [Vec3; 3] {
    let corners = part.indices.as_chunks::<3>().0[index as usize];
    corners.map(|corner| part.vertices[corner as usize].position.into())
}

fn remove_invalid_triangles(MeshPart { vertices, indices, .. }: &mut MeshPart) {
    let is_valid = |&corner: &u32| {
        let vertex = vertices.get(corner as usize);
        vertex.is_some_and(|vertex| vertex.position.iter().all(|number| number.is_finite()))
    };
    if indices.len() % 3 != 0 || !indices.iter().all(is_valid) {
        let triangles = indices.as_chunks::<3>().0.iter();
        *indices =
            triangles.filter(|triangle| triangle.iter().all(is_valid)).flatten().copied().collect();
    }
}
