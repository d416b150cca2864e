//! A dynamic BVH over mesh instances, for frustum culling and ray casts.

use caffeine_ecs::{Slot, SlotSet};
use caffeine_math::{Aabb, Frustum, Ray, Vec3};

use crate::spatial::bvh::Bvh;

const NO_LEAF: u32 = u32::MAX;
const PENDING_INSERTION: u32 = u32::MAX - 1;
/// Beyond these bounds sums overflow, and one instance would cause all others to be culled.
const MAX_WORLD_BOUNDS: Aabb =
    Aabb { min: Vec3::new(-1e15, -1e15, -1e15), max: Vec3::new(1e15, 1e15, 1e15) };
/// The margin around a moving instance's box, as a fraction of its largest half extent.
const MARGIN_FRACTION: f32 = 0.25;

/// Finds the instances in a frustum or along a ray, and supports insertion, removal and movement.
///
/// A moving instance gets an enlarged (fat) box, so most moves need no update. When one leaves its
/// box, its branch is refitted. The tree is rebuilt once refitting has degraded it too much.
#[derive(Default)]
pub(crate) struct SpatialIndex {
    /// Empty for an instance that is not drawn.
    boxes: Vec<Aabb>,
    /// The leaf index of each instance.
    leaves: Vec<u32>,
    tree: Bvh,
    /// Instances added since the tree was built. Queries test them linearly.
    pending_insertions: Vec<u32>,
    stale_leaves: SlotSet,
    initial_extent_sum: f64,
    extent_growth: f64,
}

impl SpatialIndex {
    pub(super) fn push(&mut self) {
        self.boxes.push(Aabb::EMPTY);
        self.leaves.push(NO_LEAF);
    }

    #[inline]
    pub(super) fn get_bounds(&self, instance_index: u32) -> &Aabb {
        &self.boxes[instance_index as usize]
    }

    /// Sets an instance's box to enclose `tight`. Empty or out-of-range bounds hide the instance.
    pub(super) fn set_bounds(&mut self, instance_index: u32, tight: &Aabb) {
        let index = instance_index as usize;
        self.boxes[index] = if tight.is_empty() || !MAX_WORLD_BOUNDS.contains_aabb(tight) {
            Aabb::EMPTY
        } else if self.boxes[index].is_empty() {
            *tight
        } else {
            let margin = tight.half_size().max() * MARGIN_FRACTION;
            Aabb { min: tight.min.add_scalar(-margin), max: tight.max.add_scalar(margin) }
        };
        match self.leaves[index] {
            NO_LEAF if !self.boxes[index].is_empty() => {
                self.leaves[index] = PENDING_INSERTION;
                self.pending_insertions.push(instance_index);
            }
            NO_LEAF | PENDING_INSERTION => {}
            leaf => _ = self.stale_leaves.insert(Slot(leaf)),
        }
    }

    /// Refits the stale leaves, so that queries use the new boxes.
    pub(super) fn refit(&mut self) {
        if !self.stale_leaves.is_clear() {
            let leaves = self.stale_leaves.iter().map(Slot::index).collect();
            self.extent_growth +=
                self.tree.refit(leaves, |instance_index| self.boxes[instance_index as usize]);
            self.stale_leaves.clear();
        }
    }

    /// Refits, and rebuilds the tree if it has degraded or too many instances are pending.
    pub(super) fn commit_changes(&mut self) {
        self.refit();
        let has_degraded = self.extent_growth > self.initial_extent_sum
            || -self.extent_growth > self.initial_extent_sum / 2.0;
        if has_degraded || self.pending_insertions.len() > 32 + self.boxes.len() / 64 {
            let drawn = (0..self.boxes.len() as u32)
                .filter(|&instance_index| !self.get_bounds(instance_index).is_empty());
            self.tree = Bvh::new(drawn, |instance_index| *self.get_bounds(instance_index));
            self.leaves.fill(NO_LEAF);
            for (instance_index, leaf) in self.tree.leaves() {
                self.leaves[instance_index as usize] = leaf as u32;
            }
            self.pending_insertions.clear();
            self.initial_extent_sum = self.tree.compute_leaf_extent_sum();
            self.extent_growth = 0.0;
        }
    }

    /// Returns the bounding box of all drawn instances.
    pub(crate) fn bounds(&self) -> Aabb {
        self.pending_insertions.iter().fold(self.tree.bounds(), |all, &instance_index| {
            all.union(self.get_bounds(instance_index))
        })
    }

    /// Adds to `found` the indices of the instances that may intersect `frustum`. It may include
    /// hidden ones.
    pub(super) fn cull(&self, frustum: &Frustum, found: &mut SlotSet) {
        let mut found = found.inserter(self.boxes.len());
        let mut add = |instance_indices: &[u32], are_inside: bool| {
            let visible = instance_indices
                .iter()
                .filter(|&&index| are_inside || frustum.intersects(self.get_bounds(index)));
            visible.for_each(|&instance_index| found.insert(Slot(instance_index)));
        };
        add(&self.pending_insertions, false);
        self.tree.cull(frustum, add);
    }

    /// Calls `test` with the instances that `ray` may hit, as [`Bvh::cast_ray`] does. Returns the
    /// number of instance boxes tested.
    pub(super) fn cast_ray(&self, ray: &Ray, mut test: impl FnMut(u32) -> Option<f32>) -> usize {
        let mut nearest = f32::MAX;
        let mut test_count = 0;
        let mut test = |instance_index: u32| {
            test_count += 1;
            ray.intersect_aabb(self.get_bounds(instance_index))
                .filter(|&entry| entry <= nearest)?;
            test(instance_index).inspect(|&distance| nearest = nearest.min(distance))
        };
        let limit = self
            .pending_insertions
            .iter()
            .filter_map(|&instance_index| test(instance_index))
            .fold(f32::MAX, f32::min);
        self.tree.cast_ray(ray, limit, test);
        test_count
    }
}
