//! The passes of a renderer, sorted by stage.

use std::any::Any;

use caffeine_ecs::{ChangeSet, Slot, profile};
use caffeine_math::Affine;

use super::{
    context::FrameInfo,
    pass::{RenderPass, RenderStage},
};

/// A [`RenderPass::watch_components`] function.
pub(super) type WatchComponents = fn(ChangeSet) -> ChangeSet;

pub(super) struct PassEntry {
    pub(super) pass: Box<dyn RenderPass>,
    pub(super) stage: RenderStage,
    pub(super) is_custom: bool,
    /// Whether the pass runs in the current frame.
    pub(super) is_active: bool,
    watch_components: WatchComponents,
}

impl PassEntry {
    pub(super) fn from_builtin<P: RenderPass>(pass: P) -> Self {
        Self {
            stage: pass.stage(),
            pass: Box::new(pass),
            is_custom: false,
            is_active: false,
            watch_components: P::watch_components,
        }
    }

    pub(super) fn from_custom(pass: impl RenderPass) -> Self {
        Self { is_custom: true, ..Self::from_builtin(pass) }
    }
}

/// Passes in stage order, and within a stage in insertion order.
#[derive(Default)]
pub(super) struct PassList {
    pub(super) entries: Vec<PassEntry>,
    /// Built-in passes hold no entities, so `apply` and `pose` visit only these entries.
    custom_indices: Vec<usize>,
}

impl PassList {
    pub(super) fn insert(&mut self, entry: PassEntry) {
        let index = self.entries.partition_point(|other| other.stage <= entry.stage);
        self.entries.insert(index, entry);
        self.custom_indices =
            (0..self.entries.len()).filter(|&index| self.entries[index].is_custom).collect();
    }

    pub(super) fn get_mut<P: RenderPass>(&mut self) -> Option<&mut P> {
        self.entries
            .iter_mut()
            .find_map(|entry| (entry.pass.as_mut() as &mut dyn Any).downcast_mut())
    }

    pub(super) fn watch_components(&self, changes: ChangeSet) -> ChangeSet {
        self.entries.iter().fold(changes, |changes, entry| (entry.watch_components)(changes))
    }

    pub(super) fn apply(&mut self, changes: &ChangeSet) {
        for &index in &self.custom_indices {
            let pass = &mut self.entries[index].pass;
            let _scope = profile::scope(pass.name());
            pass.apply(changes);
        }
    }

    #[inline]
    pub(super) fn pose(&self, slot: Slot) -> Option<Affine> {
        self.custom_indices.iter().find_map(|&index| self.entries[index].pass.pose(slot))
    }

    /// Decides which passes run in `frame`. The tone map stage runs only after a post pass.
    pub(super) fn update_activity(&mut self, frame: &FrameInfo) {
        let mut has_post_pass = false;
        for entry in &mut self.entries {
            entry.is_active = (has_post_pass || entry.stage != RenderStage::ToneMap)
                && entry.pass.is_active(frame);
            has_post_pass |= entry.is_active && entry.stage == RenderStage::Post;
        }
    }

    pub(super) fn iter_active(&self) -> impl Iterator<Item = &PassEntry> {
        self.entries.iter().filter(|entry| entry.is_active)
    }
}
