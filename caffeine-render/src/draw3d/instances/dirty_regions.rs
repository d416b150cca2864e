//! World-space dirty regions, which invalidate cached shadow maps and draw lists.

use caffeine_math::{Aabb, Frustum};

/// Above this many boxes, the whole world is treated as dirty: testing them would cost more than it
/// saves.
const MAX_BOXES: usize = 512;

/// The bounding boxes of the changes since the last frame.
#[derive(Default)]
pub(crate) struct DirtyRegions {
    boxes: Vec<Aabb>,
    is_all_dirty: bool,
}

impl DirtyRegions {
    #[inline]
    pub(super) fn add(&mut self, bounds: &Aabb) {
        if !self.is_all_dirty && !bounds.is_empty() {
            self.boxes.push(*bounds);
            self.is_all_dirty = self.boxes.len() > MAX_BOXES;
        }
    }

    pub(super) fn add_all<'a>(&mut self, boxes: impl Iterator<Item = &'a Aabb>) {
        for bounds in boxes.take(MAX_BOXES + 1) {
            self.add(bounds);
        }
    }

    pub(crate) fn mark_all_dirty(&mut self) {
        self.is_all_dirty = true;
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.is_all_dirty && self.boxes.is_empty()
    }

    pub(crate) fn intersects_frustum(&self, frustum: &Frustum) -> bool {
        self.is_all_dirty || self.boxes.iter().any(|bounds| frustum.intersects(bounds))
    }

    pub(crate) fn clear(&mut self) {
        self.boxes.clear();
        self.is_all_dirty = false;
    }
}
