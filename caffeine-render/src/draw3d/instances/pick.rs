//! Ray casts against mesh instances.

use caffeine_ecs::Slot;
use caffeine_math::{Affine, Ray};

use super::MeshInstances;
use crate::draw3d::mesh::MeshCache;

/// The result of [`SceneRenderer::cast_ray`](crate::SceneRenderer::cast_ray).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayCast {
    /// The hit, if any.
    pub hit: Option<RayHit>,
    /// The number of bounding box and triangle intersection tests.
    pub intersection_test_count: usize,
}

/// The intersection of a ray with a mesh or a sprite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    /// The entity.
    pub slot: Slot,
    /// The distance along the ray.
    pub distance: f32,
}

impl MeshInstances {
    /// Finds the nearest visible triangle along `ray` among the entities that pass `filter`. At
    /// equal distances, the entity that is later in the hierarchy wins.
    pub(crate) fn cast_ray(
        &self,
        ray: &Ray,
        mesh_cache: &MeshCache,
        filter: &dyn Fn(Slot) -> bool,
    ) -> RayCast {
        let mut best = None;
        let mut triangle_test_count = 0;
        let box_test_count = self.spatial_index.cast_ray(ray, |instance_index| {
            let slot = self.allocator.get_owner(instance_index).filter(|&slot| filter(slot))?;
            let key = self.batches.key(self.shapes[instance_index as usize]?.batch);
            let local_ray = ray.transform_by(&invert_pose(self.pose(instance_index))?);
            let mesh = mesh_cache.get_mesh(key.part.mesh)?;
            let distance = mesh.cast_ray(
                key.part.index,
                &local_ray,
                key.double_sided,
                &mut triangle_test_count,
            )?;
            let score = (-distance, self.ranks[instance_index as usize]);
            if best.is_none_or(|(best_score, _)| score > best_score) {
                best = Some((score, RayHit { slot, distance }));
            }
            Some(distance)
        });
        RayCast {
            hit: best.map(|(_, hit)| hit),
            intersection_test_count: box_test_count + triangle_test_count,
        }
    }
}

/// Returns the inverse of `pose`. An instance with zero scale on one axis is still visible, so that
/// axis is given a small thickness.
fn invert_pose(pose: Affine) -> Option<Affine> {
    pose.inverse().or_else(|| {
        let zero_axis = (0..3).find(|&axis| pose.column(axis).norm() == 0.0)?;
        let normal = pose.column((zero_axis + 1) % 3).cross(&pose.column((zero_axis + 2) % 3));
        let thickness = normal.try_normalize(0.0)? * 1e-4;
        let mut thickened = pose;
        for row in 0..3 {
            thickened.rows[row][zero_axis] = thickness[row];
        }
        thickened.inverse()
    })
}
