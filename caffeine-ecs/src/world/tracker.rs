//! Change tracking: records which slots changed, and which changes each reader has consumed.

use std::{
    any::TypeId,
    sync::{Arc, Weak},
};

use crate::{
    components::Transform,
    slot::{Slot, SlotSet},
};

/// Records which slots changed, separately for each [`ChangeSet`](super::ChangeSet) that reads the
/// world. A component type is tracked only once a reader watches it.
#[derive(Default)]
pub(super) struct ChangeTracker {
    /// The changes that have not been distributed to the readers yet.
    pub(super) pending: DirtySets,
    pub(super) types: Vec<TrackedType>,
    /// The index of `Transform` in `types`, cached because it is written far more often than any
    /// other type.
    transform_index: Option<usize>,
    readers: Vec<ChangeReader>,
}

pub(super) struct TrackedType {
    pub(super) id: TypeId,
    /// Whether the type is stored in the table, so that every entity counts as an owner.
    pub(super) is_in_table: bool,
    pub(super) owners: SlotSet,
}

#[derive(Default)]
pub(super) struct DirtySets {
    pub(super) despawned: SlotSet,
    pub(super) spawned: SlotSet,
    pub(super) moved: SlotSet,
    /// The moved slots whose poses must not be interpolated.
    pub(super) teleported: SlotSet,
    pub(super) reordered: SlotSet,
    /// One set for each tracked type.
    pub(super) written: Vec<SlotSet>,
}

struct ChangeReader {
    token: Weak<()>,
    unread: DirtySets,
    /// The changes that the reader's change set was last built from.
    taken: DirtySets,
    /// The number of new entities that were deferred from `taken` to a later batch.
    backlog: usize,
}

impl DirtySets {
    fn iter_sets_mut(&mut self) -> impl Iterator<Item = &mut SlotSet> {
        let Self { despawned, spawned, moved, teleported, reordered, written } = self;
        [despawned, spawned, moved, teleported, reordered].into_iter().chain(written)
    }

    fn clear(&mut self) {
        for set in self.iter_sets_mut() {
            set.clear();
        }
    }

    fn merge(&mut self, other: &mut Self) {
        self.written.resize_with(self.written.len().max(other.written.len()), SlotSet::default);
        for (own, other) in self.iter_sets_mut().zip(other.iter_sets_mut()) {
            own.union_with(other);
        }
    }
}

impl ChangeTracker {
    #[inline]
    pub(super) fn find_type_index(&self, id: TypeId) -> Option<usize> {
        if id == TypeId::of::<Transform>() {
            return self.transform_index;
        }
        self.types.iter().position(|tracked| tracked.id == id)
    }

    /// Starts tracking a type, and returns its index in `types`.
    pub(super) fn track_type(&mut self, tracked: TrackedType) -> usize {
        if tracked.id == TypeId::of::<Transform>() {
            self.transform_index = Some(self.types.len());
        }
        self.types.push(tracked);
        self.pending.written.push(SlotSet::default());
        self.types.len() - 1
    }

    #[inline]
    pub(super) fn record_spawn(&mut self, slot: Slot) {
        self.pending.spawned.insert(slot);
        self.pending.teleported.insert(slot);
        for (tracked, written) in self.types.iter_mut().zip(&mut self.pending.written) {
            if tracked.is_in_table {
                tracked.owners.insert(slot);
                written.insert(slot);
            }
        }
    }

    pub(super) fn record_despawn(&mut self, slot: Slot) {
        self.pending.despawned.insert(slot);
        for tracked in &mut self.types {
            tracked.owners.remove(slot);
        }
    }

    pub(super) fn record_insert(&mut self, id: TypeId, slot: Slot) {
        if let Some(index) = self.find_type_index(id) {
            self.types[index].owners.insert(slot);
            self.pending.written[index].insert(slot);
            // A reader that ignored this entity until now needs its pose and rank.
            self.pending.moved.insert(slot);
            self.pending.teleported.insert(slot);
            self.pending.reordered.insert(slot);
        }
    }

    /// Marks everything about `slot` as changed.
    pub(super) fn mark_all_changed(&mut self, slot: Slot) {
        for index in 0..self.types.len() {
            if self.types[index].owners.contains(slot) {
                self.record_insert(self.types[index].id, slot);
            }
        }
    }

    pub(super) fn record_remove(&mut self, id: TypeId, slot: Slot) {
        if let Some(index) = self.find_type_index(id) {
            self.types[index].owners.remove(slot);
            self.pending.written[index].insert(slot);
        }
    }

    #[inline]
    pub(super) fn record_writes(&mut self, id: TypeId, slots: &[Slot]) {
        if let Some(index) = self.find_type_index(id) {
            self.pending.written[index].extend(slots.iter().copied());
        }
    }

    /// Merges the pending changes into every reader's unread changes. Returns the index of the
    /// reader that holds `token`, or `None` if `token` is not from this world.
    pub(super) fn distribute_pending(&mut self, token: &Arc<()>) -> Option<usize> {
        self.readers.retain(|reader| reader.token.strong_count() > 0);
        // Several readers ask after each system, and usually nothing has changed in between.
        let has_changes = self.pending.iter_sets_mut().any(|set| !set.is_clear());
        for reader in &mut self.readers {
            let lacks_types = reader.unread.written.len() < self.pending.written.len();
            if has_changes || lacks_types {
                reader.unread.merge(&mut self.pending);
            }
        }
        if has_changes {
            self.pending.clear();
        }
        self.readers.iter().position(|reader| reader.token.as_ptr() == Arc::as_ptr(token))
    }

    /// Moves the unread changes of `reader` to `taken`. They are merged with the previous contents
    /// if `should_merge`, and otherwise replace them.
    pub(super) fn take_unread(&mut self, reader: usize, should_merge: bool) {
        let ChangeReader { unread, taken, .. } = &mut self.readers[reader];
        if should_merge {
            taken.merge(unread)
        } else {
            std::mem::swap(taken, unread)
        }
        unread.clear();
    }

    /// Moves the changes of the new entities beyond the first `batch_size` from `taken` back to
    /// `unread`. Returns `true` if any were deferred.
    pub(super) fn defer_new_entities(
        &mut self,
        reader: usize,
        batch_size: usize,
        should_merge: bool,
    ) -> bool {
        let ChangeReader { unread, taken, backlog, .. } = &mut self.readers[reader];
        let spawned_count = taken.spawned.count();
        // The backlog only shrinks, so a reader catches up at any spawn rate.
        let max_backlog = match *backlog {
            0 => usize::MAX,
            backlog => backlog.saturating_sub(if should_merge { 0 } else { batch_size }),
        };
        *backlog = spawned_count.saturating_sub(batch_size).min(max_backlog);
        if *backlog == 0 {
            return false;
        }
        let Some(first) = taken.spawned.iter().nth(spawned_count - *backlog) else { return false };
        let deferred = taken.spawned.copy_tail(first);
        unread.written.resize_with(taken.written.len(), SlotSet::default);
        // Skips `despawned`, which refers to the previous entities in these slots.
        for (taken, unread) in taken.iter_sets_mut().zip(unread.iter_sets_mut()).skip(1) {
            taken.move_masked(unread, |word| deferred.word(word));
        }
        true
    }

    pub(super) fn get_taken_changes(&self, reader: usize) -> &DirtySets {
        &self.readers[reader].taken
    }

    /// Adds a reader for which every slot in `alive` is new. Returns its token and index.
    pub(super) fn add_reader(&mut self, alive: &SlotSet) -> (Arc<()>, usize) {
        let unread = DirtySets {
            despawned: SlotSet::default(),
            spawned: alive.clone(),
            moved: alive.clone(),
            teleported: alive.clone(),
            reordered: alive.clone(),
            written: self.types.iter().map(|tracked| tracked.owners.clone()).collect(),
        };
        let token = Arc::new(());
        self.readers.push(ChangeReader {
            token: Arc::downgrade(&token),
            unread,
            taken: DirtySets::default(),
            backlog: 0,
        });
        (token, self.readers.len() - 1)
    }
}
