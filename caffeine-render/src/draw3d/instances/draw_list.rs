//! Frustum-culls mesh instances and sorts them into instanced draw calls.

use std::ops::Range;

use caffeine_ecs::{Slot, SlotSet};
use caffeine_math::{Frustum, Vec4};

use super::{BatchKey, MeshInstances};
use crate::{
    draw3d::mesh::AlphaMode,
    spatial::radix_sort::{RadixSorter, float_to_sort_key},
};

/// Instance indices in draw order, and the draw calls that cover them.
#[derive(Default)]
pub(crate) struct DrawList {
    pub(crate) instance_indices: Vec<u32>,
    pub(crate) runs: Vec<DrawRun>,
}

/// Consecutive instances of a [`DrawList`] that share one draw call.
#[derive(Clone)]
pub(crate) struct DrawRun {
    pub(crate) key: BatchKey,
    pub(crate) is_mirrored: bool,
    pub(crate) instances: Range<u32>,
}

/// Builds draw lists, reusing its buffers.
#[derive(Default)]
pub(crate) struct Culler {
    candidates: SlotSet,
    opaque: Vec<u32>,
    blended: Vec<u32>,
    sorter: RadixSorter,
}

impl Culler {
    /// Appends the instances in `frustum` to `list`: opaque ones by batch, then blended ones from
    /// far to near.
    pub(crate) fn collect_visible(
        &mut self,
        instances: &MeshInstances,
        frustum: &Frustum,
        depth_plane: Vec4,
        list: &mut DrawList,
    ) {
        self.cull_and_partition(instances, frustum, None);
        // Of coplanar faces the later one is visible, so the order must not depend on editing
        // history.
        self.sorter.sort_by_rank(&mut self.opaque, &instances.ranks);
        self.sorter
            .sort(&mut self.opaque, |instance_index| instances.get_draw_order_key(instance_index));
        self.sorter.sort_by_rank(&mut self.blended, &instances.ranks);
        self.sorter.sort(&mut self.blended, |instance_index| {
            let center =
                instances.shapes[instance_index as usize].map(|shape| shape.bounds.center());
            let center = instances.pose(instance_index).transform_point(center.unwrap_or_default());
            float_to_sort_key(-depth_plane.dot(&center.push(1.0)))
        });
        list.append(instances, &self.opaque);
        list.append(instances, &self.blended);
    }

    /// Appends the shadow casters in `frustum` to `list`, excluding blended instances and the
    /// entity `light`.
    pub(crate) fn collect_shadow_casters(
        &mut self,
        instances: &MeshInstances,
        frustum: &Frustum,
        light: Slot,
        list: &mut DrawList,
    ) {
        self.cull_and_partition(instances, frustum, instances.allocator.get_index(light));
        self.sorter
            .sort(&mut self.opaque, |instance_index| instances.get_draw_order_key(instance_index));
        list.append(instances, &self.opaque);
    }

    fn cull_and_partition(
        &mut self,
        instances: &MeshInstances,
        frustum: &Frustum,
        excluded: Option<u32>,
    ) {
        // Iterating over a bit set yields index order, which is usually also rank order.
        self.candidates.clear();
        instances.spatial_index.cull(frustum, &mut self.candidates);
        self.opaque.clear();
        self.blended.clear();
        self.candidates.iter().for_each(|Slot(instance_index)| {
            let is_drawn = excluded != Some(instance_index)
                && !instances.spatial_index.get_bounds(instance_index).is_empty();
            match instances.shapes[instance_index as usize].filter(|_| is_drawn) {
                Some(shape)
                    if instances.batches.key(shape.batch).alpha_mode == AlphaMode::Blend =>
                {
                    self.blended.push(instance_index);
                }
                Some(_) => self.opaque.push(instance_index),
                None => {}
            }
        });
    }
}

impl DrawList {
    pub(crate) fn clear(&mut self) {
        self.instance_indices.clear();
        self.runs.clear();
    }

    fn append(&mut self, instances: &MeshInstances, instance_indices: &[u32]) {
        let draw_state = |instance_index: u32| {
            instances.shapes[instance_index as usize].map(|shape| (shape.batch, shape.is_mirrored))
        };
        for run in instance_indices.chunk_by(|&a, &b| draw_state(a) == draw_state(b)) {
            let Some((batch, is_mirrored)) = draw_state(run[0]) else { continue };
            let start = self.instance_indices.len() as u32;
            self.instance_indices.extend_from_slice(run);
            let instance_range = start..self.instance_indices.len() as u32;
            self.runs.push(DrawRun {
                key: instances.batches.key(batch).clone(),
                is_mirrored,
                instances: instance_range,
            });
        }
    }
}

impl MeshInstances {
    #[inline]
    fn get_draw_order_key(&self, instance_index: u32) -> u32 {
        let shape = self.shapes[instance_index as usize];
        shape.map_or(0, |shape| self.batches.order(shape.batch) * 2 + u32::from(shape.is_mirrored))
    }
}
