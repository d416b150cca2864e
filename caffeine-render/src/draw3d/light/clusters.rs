//! Clustered light culling: computes which lights may affect each pixel.
//!
//! The view frustum is divided into slabs along X, Y and depth, and a cluster is the intersection
//! of three slabs. Each slab has one bit per light, and a pixel ANDs the masks of its three slabs.
//! The cost therefore scales with the number of slabs, not the number of clusters.

use caffeine_math::{Vec3, Vec4};

use crate::camera::view::CameraView;

/// The number of slabs along each axis, as in `lighting.wgsl`.
const SLAB_COUNT: usize = 32;

/// Returns the factor that converts `log2(1 + depth)` to a slab index, so near slabs are thinner.
pub(crate) fn compute_depth_slabs_per_octave(view: &CameraView) -> f32 {
    SLAB_COUNT as f32 / (2.0 + view.compute_far_depth()).log2()
}

/// Returns the light bit masks: for every 32 `spheres`, one word per X slab, then per Y slab, then
/// per depth slab.
pub(crate) fn compute_cluster_masks(view: &CameraView, spheres: &[(Vec3, f32)]) -> Vec<u32> {
    let row = |row: usize| view.clip_from_world.row(row).transpose();
    let per_octave = compute_depth_slabs_per_octave(view);
    // The plane at which a slab starts, facing the later slabs.
    let slab_plane = |axis: usize, slab: f32| match axis {
        2 => view.depth_plane() - Vec4::w() * ((slab / per_octave).exp2() - 1.0),
        _ => {
            let plane = row(axis) - row(3) * (slab / SLAB_COUNT as f32 * 2.0 - 1.0);
            plane / plane.xyz().norm()
        }
    };
    let mut masks = vec![0; spheres.len().div_ceil(32) * 3 * SLAB_COUNT];
    for (axis, slab) in (0..3).flat_map(|axis| (0..SLAB_COUNT).map(move |slab| (axis, slab))) {
        let (start, end) = (slab_plane(axis, slab as f32), slab_plane(axis, slab as f32 + 1.0));
        for (index, (center, radius)) in spheres.iter().enumerate() {
            let center = center.push(1.0);
            let intersects = start.dot(&center) >= -radius && end.dot(&center) <= *radius;
            masks[(index / 32 * 3 + axis) * SLAB_COUNT + slab] |=
                u32::from(intersects) << (index % 32);
        }
    }
    masks
}
