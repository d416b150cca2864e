//! Order maintenance for the hierarchy: a sort key (rank) per entity, updated incrementally.

use super::tree::EntityTree;
use crate::slot::{Slot, SlotSet};

/// The difference between adjacent ranks after a full renumbering.
const RENUMBER_GAP: u64 = 1 << 36;
/// The maximum difference between inserted ranks, so that one gap has room for many appends.
const MAX_INSERTION_GAP: u64 = 1 << 16;

/// Sort keys that increase in hierarchy order. They have gaps, so that most spawns and moves
/// renumber only the affected entities. The renderer uses them to break depth ties.
#[derive(Default)]
pub(super) struct Ranks {
    pub(super) ranks: Vec<u64>,
    /// The roots of the subtrees that were added or moved since the last update.
    pub(super) stale: SlotSet,
}

impl Ranks {
    /// Ranks every stale slot, and adds those whose rank changed to `reordered`.
    pub(super) fn update(&mut self, tree: &EntityTree, reordered: &mut SlotSet) {
        if self.stale.is_clear() {
            return;
        }
        tree.add_descendants(&mut self.stale, &mut Vec::new());
        reordered.union_with(&self.stale);
        let mut cursor = HierarchyCursor { tree, steps_left: self.ranks.len() };
        let is_ranked = (self.stale.clone().iter())
            .all(|slot| !self.stale.contains(slot) || self.rank_run(slot, &mut cursor).is_some());
        if !is_ranked {
            for (index, slot) in tree.subtree(Slot::SCENE).enumerate().skip(1) {
                self.ranks[slot.index()] = index as u64 * RENUMBER_GAP;
                reordered.insert(slot);
            }
        }
        self.stale.clear();
    }

    /// Assigns evenly spaced ranks to the run of stale slots that contains `slot`. Returns `None`
    /// if the gap between its neighbours is too small, or if `cursor` exhausts its step budget,
    /// which is the cost of a full renumbering.
    fn rank_run(&mut self, slot: Slot, cursor: &mut HierarchyCursor) -> Option<()> {
        let (mut first, mut before) = (slot, cursor.previous(slot)?);
        while self.stale.contains(before) {
            (first, before) = (before, cursor.previous(before)?);
        }
        let (mut after, mut length) = (first, 0);
        while self.stale.contains(after) {
            (after, length) = (cursor.next(after)?, length + 1);
        }
        let low = self.ranks[before.index()];
        let (high, max_gap) = match after {
            Slot::SCENE => (u64::MAX, RENUMBER_GAP),
            after => (self.ranks[after.index()], MAX_INSERTION_GAP),
        };
        let gap = ((high - low) / (length + 1)).min(max_gap);
        let mut slot = first;
        let mut unlimited_cursor = HierarchyCursor { steps_left: usize::MAX, ..*cursor };
        for index in 1..=length {
            self.ranks[slot.index()] = low + index * gap;
            self.stale.remove(slot);
            slot = unlimited_cursor.next(slot)?;
        }
        (gap > 0).then_some(())
    }
}

/// Traverses hierarchy order with a step budget. The scene's slot is the sentinel at both ends.
struct HierarchyCursor<'a> {
    tree: &'a EntityTree,
    steps_left: usize,
}

impl HierarchyCursor<'_> {
    fn consume_step(&mut self) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        Some(())
    }

    fn previous(&mut self, slot: Slot) -> Option<Slot> {
        let Some(mut previous) = self.tree.previous_sibling(slot) else {
            return Some(self.tree.parents()[slot.index()]);
        };
        while let Some(child) = self.tree.last_child(previous) {
            self.consume_step()?;
            previous = child;
        }
        Some(previous)
    }

    fn next(&mut self, slot: Slot) -> Option<Slot> {
        if let Some(child) = self.tree.first_child(slot) {
            return Some(child);
        }
        for ancestor in self.tree.ancestors_inclusive(slot) {
            if let Some(sibling) = self.tree.next_sibling(ancestor) {
                return Some(sibling);
            }
            self.consume_step()?;
        }
        Some(Slot::SCENE)
    }
}
