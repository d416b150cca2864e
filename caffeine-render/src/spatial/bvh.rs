//! A bounding volume hierarchy (BVH), used for the triangles of a mesh and the mesh instances of a
//! scene.

use std::ops::Range;

use caffeine_math::{Aabb, Frustum, Ray, Vec3};

/// The number of children per node and of items per leaf.
const BRANCHING_FACTOR: usize = 8;
/// The minimum item count for which the build spawns a parallel task.
const ITEMS_PER_TASK: usize = 1 << 13;

/// An implicit complete tree over spatially sorted items. Node `i` covers nodes `i *
/// BRANCHING_FACTOR..(i + 1) * BRANCHING_FACTOR` of the level below, so the items of any node form
/// one slice.
#[derive(Default)]
pub(crate) struct Bvh {
    items: Vec<u32>,
    /// Node bounds by level, from the leaves to the root.
    levels: Vec<Vec<Aabb>>,
}

impl Bvh {
    pub(crate) fn new(items: impl Iterator<Item = u32>, bounds: impl Fn(u32) -> Aabb) -> Self {
        let mut centers: Vec<_> = items.map(|item| (bounds(item).center(), item)).collect();
        sort_spatially(&mut centers);
        let mut levels = Vec::new();
        let mut count = centers.len();
        while count > 1 || (count == 1 && levels.is_empty()) {
            count = count.div_ceil(BRANCHING_FACTOR);
            levels.push(vec![Aabb::EMPTY; count]);
        }
        let mut bvh = Self { items: centers.iter().map(|&(_, item)| item).collect(), levels };
        bvh.refit((0..bvh.items.len().div_ceil(BRANCHING_FACTOR)).collect(), bounds);
        bvh
    }

    /// Iterates over (item, leaf index) pairs.
    pub(crate) fn leaves(&self) -> impl Iterator<Item = (u32, usize)> {
        self.items.iter().enumerate().map(|(position, &item)| (item, position / BRANCHING_FACTOR))
    }

    /// Returns the bounding box of all items.
    pub(crate) fn bounds(&self) -> Aabb {
        self.levels.last().map_or(Aabb::EMPTY, |root| root[0])
    }

    /// Recomputes the bounds of the leaves in `nodes` (ascending indices) and of their ancestors.
    /// Returns the change in the sum of leaf extents, which measures how much the tree degraded.
    pub(crate) fn refit(&mut self, mut nodes: Vec<usize>, bounds: impl Fn(u32) -> Aabb) -> f64 {
        let mut growth = 0.0;
        for level in 0..self.levels.len() {
            for &node in &nodes {
                let children = self.children(level, node);
                let mut fitted = Aabb::EMPTY;
                if level == 0 {
                    for &item in &self.items[children] {
                        fitted = fitted.union(&bounds(item));
                    }
                    growth += sum_half_extents(&fitted) - sum_half_extents(&self.levels[0][node]);
                } else {
                    for child_bounds in &self.levels[level - 1][children] {
                        fitted = fitted.union(child_bounds);
                    }
                }
                self.levels[level][node] = fitted;
            }
            nodes.iter_mut().for_each(|node| *node /= BRANCHING_FACTOR);
            nodes.dedup();
        }
        growth
    }

    /// Returns the sum of the half extents of all leaves. Lower means a tighter tree.
    pub(crate) fn compute_leaf_extent_sum(&self) -> f64 {
        self.levels.first().map_or(0.0, |leaves| leaves.iter().map(sum_half_extents).sum())
    }

    /// Calls `visit` with each slice of items that may intersect `frustum`, and whether the slice
    /// is entirely inside it.
    pub(crate) fn cull(&self, frustum: &Frustum, mut visit: impl FnMut(&[u32], bool)) {
        let mut pending = Vec::from_iter(self.root());
        while let Some((level, node)) = pending.pop() {
            let bounds = &self.levels[level][node];
            if !frustum.intersects(bounds) {
                continue;
            }
            let is_inside = frustum.contains_aabb(bounds);
            if is_inside || level == 0 {
                let span = BRANCHING_FACTOR.pow(level as u32 + 1);
                visit(&self.items[node * span..self.items.len().min((node + 1) * span)], is_inside);
            } else {
                pending.extend(self.children(level, node).map(|child| (level - 1, child)));
            }
        }
    }

    /// Calls `intersect` with the items that `ray` may hit within `max_distance`, roughly nearest
    /// first. `intersect` returns the hit distance, and farther nodes are then skipped. Returns the
    /// nearest hit distance.
    pub(crate) fn cast_ray(
        &self,
        ray: &Ray,
        mut max_distance: f32,
        mut intersect: impl FnMut(u32) -> Option<f32>,
    ) -> Option<f32> {
        let mut nearest = None;
        let mut pending = Vec::from_iter(self.root().map(|(level, node)| (0.0, level, node)));
        while let Some((entry_distance, level, node)) = pending.pop() {
            if entry_distance > max_distance {
                continue;
            }
            let children = self.children(level, node);
            if level == 0 {
                for distance in self.items[children].iter().filter_map(|&item| intersect(item)) {
                    if distance <= max_distance {
                        (max_distance, nearest) = (distance, Some(distance));
                    }
                }
            } else {
                let first = pending.len();
                pending.extend(children.filter_map(|child| {
                    Some((ray.intersect_aabb(&self.levels[level - 1][child])?, level - 1, child))
                }));
                pending[first..].sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            }
        }
        nearest
    }

    fn root(&self) -> Option<(usize, usize)> {
        Some((self.levels.len().checked_sub(1)?, 0))
    }

    fn children(&self, level: usize, node: usize) -> Range<usize> {
        let count = if level == 0 { self.items.len() } else { self.levels[level - 1].len() };
        node * BRANCHING_FACTOR..count.min((node + 1) * BRANCHING_FACTOR)
    }
}

fn sum_half_extents(bounds: &Aabb) -> f64 {
    if bounds.is_empty() { 0.0 } else { bounds.half_size().cast::<f64>().sum() }
}

/// Sorts `items` so that each aligned power-of-two run is spatially coherent.
fn sort_spatially(items: &mut [(Vec3, u32)]) {
    if items.len() <= BRANCHING_FACTOR {
        return;
    }
    // Estimate the longest axis from a sample of the centres.
    let sample = items.iter().step_by(items.len().div_ceil(64)).map(|(center, _)| *center);
    let axis = Aabb::from_points(sample).map_or(0, |bounds| bounds.size().imax());
    let middle = items.len().next_power_of_two() / 2;
    items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (low, high) = items.split_at_mut(middle);
    if high.len() < ITEMS_PER_TASK {
        sort_spatially(low);
        sort_spatially(high);
    } else {
        rayon::join(|| sort_spatially(low), || sort_spatially(high));
    }
}
