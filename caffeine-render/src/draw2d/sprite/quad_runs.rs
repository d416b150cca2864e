//! Quads that are not in the sprite grid: tiles, glyphs, parallax repeats and letterbox bars. They
//! share the sprites' buffers and draw calls, but are culled and sorted in runs.

use std::ops::Range;

use caffeine_math::Affine;

use super::{DrawModifiers, QuadStyle, SpriteStore};
use crate::{
    camera::frame_views::{FrameViews, Space, ViewState},
    gpu::stats::DrawStats,
    texture::atlas::TextureAtlas,
};

/// The draw order of a quad. Fields are compared in declaration order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SortKey {
    pub(crate) space: Space,
    pub(crate) layer: i32,
    pub(crate) z: u32,
    /// 0 for an entity that is not y-sorted.
    pub(crate) y: u32,
    pub(crate) rank: u64,
    pub(crate) kind: QuadKind,
}

/// The source of a quad, which determines the draw order within one entity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum QuadKind {
    Tiles,
    Sprite,
    Text,
}

/// The quad runs of one frame. A run is a sequence of quads with one sort key.
#[derive(Default, PartialEq)]
pub(crate) struct QuadRuns {
    pub(super) instance_indices: Vec<u32>,
    pub(super) runs: Vec<(SortKey, Range<usize>)>,
}

/// Quads that share a pose. Their owner must [release](SpriteStore::release_quads) them.
#[derive(Default)]
pub(crate) struct QuadGroup {
    pub(crate) instance_indices: Vec<u32>,
    pose: Affine,
}

/// The state that tile maps, text and view-dependent sprites need to build a frame's quads.
pub(crate) struct QuadBuildContext<'a> {
    pub(crate) store: &'a mut SpriteStore,
    pub(crate) atlas: &'a mut TextureAtlas,
    pub(crate) quad_runs: &'a mut QuadRuns,
    pub(crate) modifiers: &'a DrawModifiers,
    pub(crate) view_state: &'a ViewState,
    pub(crate) frame: &'a FrameViews,
    /// Cached quads are evicted only in a frame's last view, if no view showed them.
    pub(crate) is_last_view: bool,
    pub(crate) stats: &'a mut DrawStats,
}

impl QuadRuns {
    /// Appends `instance_indices` as a run. Runs with equal sort keys are drawn in insertion order.
    #[inline]
    pub(crate) fn add(&mut self, sort_key: SortKey, instance_indices: &[u32]) {
        let start = self.instance_indices.len();
        self.instance_indices.extend(instance_indices);
        match self.runs.last_mut() {
            Some((last, range)) if *last == sort_key => range.end = self.instance_indices.len(),
            _ if instance_indices.is_empty() => {}
            _ => self.runs.push((sort_key, start..self.instance_indices.len())),
        }
    }

    pub(super) fn clear(&mut self) {
        self.instance_indices.clear();
        self.runs.clear();
    }
}

impl SpriteStore {
    /// Sets `quads` to one quad per element of `styles`, and uploads only those that differ.
    pub(crate) fn set_quads(&mut self, quads: &mut QuadGroup, styles: &[QuadStyle], pose: &Affine) {
        self.truncate_quads(quads, styles.len());
        self.set_quads_pose(quads, pose);
        for (&instance_index, style) in quads.instance_indices.iter().zip(styles) {
            if self.get_style(instance_index) != style {
                self.sort_keys_changed |= self.get_style(instance_index).sheet() != style.sheet();
                self.style_table
                    .styles
                    .set(self.style_indices.items[instance_index as usize] as usize, *style);
            }
        }
        for style in &styles[quads.instance_indices.len()..] {
            let style_index = self.style_table.add(*style);
            let instance_index = self.allocate_instance(None, style_index);
            self.write_quad_pose(instance_index, pose);
            quads.instance_indices.push(instance_index);
        }
    }

    #[inline]
    pub(crate) fn set_quads_pose(&mut self, quads: &mut QuadGroup, pose: &Affine) {
        if std::mem::replace(&mut quads.pose, *pose) != *pose {
            for &instance_index in &quads.instance_indices {
                self.write_quad_pose(instance_index, pose);
            }
        }
    }

    pub(crate) fn release_quads(&mut self, quads: &mut QuadGroup) {
        self.truncate_quads(quads, 0);
    }

    fn truncate_quads(&mut self, quads: &mut QuadGroup, len: usize) {
        let removed = quads.instance_indices.drain(len.min(quads.instance_indices.len())..);
        for instance_index in removed.rev() {
            self.free_instance(instance_index);
        }
    }

    #[inline]
    fn write_quad_pose(&mut self, instance_index: u32, pose: &Affine) {
        let [[xx, yx, _, x], [xy, yy, _, y], [xz, yz, _, z]] = pose.rows;
        self.positions.set(instance_index as usize, [x, y, z]);
        if self.axes.items[instance_index as usize] != [xx, yx, xy, yy, xz, yz] {
            self.axes.set(instance_index as usize, [xx, yx, xy, yy, xz, yz]);
        }
    }
}
