//! Change sets: incremental descriptions of a world, for systems that keep their own copy of it.

use std::{any::Any, num::NonZero, sync::Arc};

use caffeine_math::Affine;

use super::{World, change_list::ComponentChangeList};
use crate::{
    components::Transform,
    slot::{Slot, SlotSet},
};

/// The changes to a world, as plain data that can be sent to another thread.
///
/// A system that mirrors a world keeps one, selects component types with [`watch`](Self::watch),
/// and passes it to [`World::take_changes`] each frame. Apply its contents in this order: reset,
/// despawned, spawned, components, poses (world transforms), ranks. Poses and ranks are reported
/// for the entities that have a watched component; watch [`Transform`] to include every entity.
#[derive(Default)]
pub struct ChangeSet {
    token: Arc<()>,
    reset: bool,
    despawned: Vec<Slot>,
    spawned: SlotSet,
    pub(super) moved: Vec<Slot>,
    pub(super) poses: Vec<Affine>,
    /// Between ticks: the moved entities' poses at the previous tick.
    pub(super) start_poses: Vec<Affine>,
    /// One minus the interpolation factor: the weight of `start_poses`.
    pub(super) start_weight: f32,
    pub(super) teleported: SlotSet,
    pub(super) local_transforms: Vec<(Slot, Transform)>,
    ranks: Vec<(Slot, u64)>,
    skips_poses: bool,
    /// The number of new entities to report per batch.
    batch_size: Option<NonZero<usize>>,
    is_partial: bool,
    /// The indices in `components` of the types whose owners' local transforms are reported.
    local_transform_types: Vec<usize>,
    pub(super) components: Vec<Box<dyn ComponentChangeList>>,
    /// For each watched type, its index in the tracker's `types`.
    type_indices: Vec<usize>,
}

impl ChangeSet {
    /// Creates a change set that watches no types.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also reports changes to components of type `T`.
    #[must_use]
    pub fn watch<T: Clone + Send + Sync + 'static>(self) -> Self {
        self.watch_list(Vec::<(Slot, Option<T>)>::new())
    }

    pub(super) fn watch_list(mut self, list: impl ComponentChangeList) -> Self {
        self.components.push(Box::new(list));
        Self { token: Arc::default(), ..self }
    }

    /// Disables pose reporting, which skips transform propagation for a system that needs only
    /// components.
    #[must_use]
    pub fn without_poses(self) -> Self {
        Self { skips_poses: true, ..self }
    }

    /// Reports new entities in batches of `entity_count`, plus any spawned since the previous
    /// batch, so that a large world is never copied at once. Take changes repeatedly while
    /// [`is_partial`](Self::is_partial) is true.
    #[must_use]
    pub fn with_batch_size(self, entity_count: usize) -> Self {
        Self { batch_size: NonZero::new(entity_count), ..self }
    }

    /// Like [`watch`](Self::watch), and also reports the
    /// [`local_transforms`](Self::local_transforms) of the entities that have a `T`.
    #[must_use]
    pub fn watch_with_locals<T: Clone + Send + Sync + 'static>(mut self) -> Self {
        self.local_transform_types.push(self.components.len());
        self.watch::<T>()
    }

    /// Whether this is a full snapshot, so that the reader must discard all earlier state. That is
    /// the case on first use, and when the world differs from the previous call's.
    pub fn is_reset(&self) -> bool {
        self.reset
    }

    /// Whether some new entities were deferred to the next [batch](Self::with_batch_size).
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Whether nothing that it watches has changed.
    pub fn is_empty(&self) -> bool {
        let counts = [self.despawned.len(), self.moved.len(), self.ranks.len()];
        !self.reset
            && self.spawned.is_clear()
            && counts == [0; 3]
            && self.components.iter().all(|list| list.is_empty())
    }

    /// The slots of despawned entities. A reused slot may be both despawned and spawned.
    pub fn despawned(&self) -> &[Slot] {
        &self.despawned
    }

    /// The slots of new entities.
    pub fn spawned(&self) -> &SlotSet {
        &self.spawned
    }

    /// The components of a watched type that were added or written, and `None` for those removed.
    pub fn components<T: 'static>(&self) -> &[(Slot, Option<T>)] {
        let mut lists = self.components.iter().map(|list| list.as_ref() as &dyn Any);
        lists.find_map(|list| list.downcast_ref::<Vec<_>>()).map_or(&[], Vec::as_slice)
    }

    /// Iterates over the changed world transforms.
    #[inline]
    pub fn poses(&self) -> impl ExactSizeIterator<Item = (Slot, Affine)> {
        let pose =
            |index, end| interpolate_pose(self.start_poses.get(index), end, self.start_weight);
        (self.moved.iter().zip(&self.poses).enumerate())
            .map(move |(index, (&slot, end))| (slot, pose(index, end)))
    }

    /// For each of the [`poses`](Self::poses) whose slot `find` maps to `Some`, calls `visit` with
    /// that value and the pose. Between ticks, this avoids interpolating the others.
    #[inline(always)]
    pub fn for_each_pose<T>(
        &self,
        find: impl Fn(Slot) -> Option<T>,
        mut visit: impl FnMut(T, &Affine),
    ) {
        let starts = &self.start_poses[..];
        let start_weight = self.start_weight;
        for (index, (&slot, end)) in self.moved.iter().zip(&self.poses).enumerate() {
            if let Some(found) = find(slot) {
                visit(found, &interpolate_pose(starts.get(index), end, start_weight));
            }
        }
    }

    /// Frees the buffers if this is a full snapshot. Call it after the snapshot has been applied.
    pub(super) fn release_snapshot(&mut self) {
        if self.reset {
            (self.spawned, self.moved, self.poses, self.ranks) = Default::default();
            for list in &mut self.components {
                list.release();
            }
        }
    }

    /// Whether the entity in `slot` was spawned or [teleported](crate::EntityMut::mark_teleported),
    /// so that its pose must not be interpolated.
    #[inline]
    pub fn is_teleported(&self, slot: Slot) -> bool {
        self.teleported.contains(slot)
    }

    /// The local transforms of the moved entities selected by
    /// [`watch_with_locals`](Self::watch_with_locals). A matrix alone does not determine which axis
    /// is mirrored.
    pub fn local_transforms(&self) -> &[(Slot, Transform)] {
        &self.local_transforms
    }

    /// The changed ranks: sort keys that increase in hierarchy order.
    pub fn ranks(&self) -> &[(Slot, u64)] {
        &self.ranks
    }
}

impl World {
    /// Propagates transforms, and fills `changes` with what changed since it was last filled.
    ///
    /// Any number of change sets can read one world, each at its own rate.
    pub fn take_changes(&mut self, changes: &mut ChangeSet) {
        self.collect_changes(changes, false);
    }

    /// Like [`take_changes`](Self::take_changes), and calls `apply` with each
    /// [batch](ChangeSet::with_batch_size).
    pub fn apply_changes(
        &mut self,
        changes: &mut ChangeSet,
        mut apply: impl FnMut(&mut ChangeSet),
    ) {
        loop {
            self.take_changes(changes);
            apply(changes);
            if !changes.is_partial {
                return;
            }
        }
    }

    /// Like [`take_changes`](Self::take_changes), for a change set whose contents have not been
    /// applied yet. The old and new changes are merged, so its size is bounded by the world's.
    pub fn merge_changes(&mut self, changes: &mut ChangeSet) {
        self.collect_changes(changes, true);
    }

    fn collect_changes(&mut self, changes: &mut ChangeSet, should_merge: bool) {
        if !changes.skips_poses {
            self.propagate_transforms();
        }
        self.table.ranks.update(&self.table.tree, &mut self.tracker.pending.reordered);
        changes.reset &= should_merge;
        let reader = self.tracker.distribute_pending(&changes.token).unwrap_or_else(|| {
            changes.type_indices = changes.components.iter().map(|list| list.track(self)).collect();
            let (token, reader) = self.tracker.add_reader(&self.table.alive);
            (changes.token, changes.reset) = (token, true);
            reader
        });
        self.tracker.take_unread(reader, should_merge);
        changes.is_partial = changes
            .batch_size
            .is_some_and(|size| self.tracker.defer_new_entities(reader, size.get(), should_merge));

        let table = &self.table;
        let types = &self.tracker.types;
        let dirty = self.tracker.get_taken_changes(reader);
        let watched_mask = |word| {
            let owners = changes.type_indices.iter().map(|&i| types[i].owners.word(word));
            owners.fold(0, |all, owners| all | owners) & table.alive.word(word)
        };
        clear_for_reuse(&mut changes.despawned).extend(dirty.despawned.iter());
        changes.spawned.clear();
        changes.spawned.extend(dirty.spawned.iter_masked(|word| table.alive.word(word)));
        changes.teleported.clear();
        changes.teleported.union_with(&dirty.teleported);
        let moved = clear_for_reuse(&mut changes.moved);
        let poses = clear_for_reuse(&mut changes.poses);
        if !changes.skips_poses {
            for run in dirty.moved.runs_masked(|word| watched_mask(word) & !table.hidden.word(word))
            {
                moved.extend(run.clone().map(|index| Slot(index as u32)));
                poses.extend(table.transform_storage.iter_world_transforms(&table.tree, run));
            }
        }
        let locals = clear_for_reuse(&mut changes.local_transforms);
        for owners in
            changes.local_transform_types.iter().map(|&i| &types[changes.type_indices[i]].owners)
        {
            let moved =
                owners.iter_masked(|word| dirty.moved.word(word) & !table.hidden.word(word));
            locals.extend(moved.map(|slot| (slot, table.transform_storage.locals[slot.index()])));
        }
        let reordered = dirty.reordered.iter_masked(watched_mask);
        clear_for_reuse(&mut changes.ranks)
            .extend(reordered.map(|slot| (slot, table.ranks.ranks[slot.index()])));
        for (list, &type_index) in changes.components.iter_mut().zip(&changes.type_indices) {
            list.collect_changes(
                self,
                &dirty.written[type_index],
                &dirty.reordered,
                &types[type_index].owners,
            );
        }
    }
}

#[inline(always)]
fn interpolate_pose(start: Option<&Affine>, end: &Affine, start_weight: f32) -> Affine {
    match start {
        Some(start) => end.lerp_to_previous(start, start_weight),
        None => *end,
    }
}

/// Clears `list` for reuse. Frees its allocation if it is mostly unused, as after one large load.
pub(super) fn clear_for_reuse<T>(list: &mut Vec<T>) -> &mut Vec<T> {
    if list.capacity() > (list.len() * 8).max(1 << 17) {
        *list = Vec::new();
    }
    list.clear();
    list
}
