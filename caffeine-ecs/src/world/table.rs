//! The dense entity table: slot allocation, id lookup, and the columns that every entity has.

use std::{
    any::{Any, TypeId},
    hash::BuildHasher,
};

use foldhash::fast::RandomState;
use hashbrown::{HashTable, hash_table::Entry};

use super::{ranks::Ranks, transforms::TransformStorage, tree::EntityTree};
use crate::{
    components::{NameComponent, Parent, Transform},
    id::EntityId,
    slot::{Slot, SlotSet},
};

/// The data that every entity has, in columns indexed by slot. It is outside legion, which tracks
/// changes only per archetype and finds an entity through a hash map, so hierarchy updates there
/// could not be incremental.
#[derive(Default)]
pub(super) struct EntityTable {
    /// Hashed by the slot's entry in `ids`. At a quarter the size of a map from ids, it stays in
    /// the CPU cache.
    slots: HashTable<Slot>,
    hasher: RandomState,
    pub(super) ids: Vec<EntityId>,
    /// Ends at the last named slot, since entities that are spawned in bulk are seldom named.
    pub(super) names: Vec<NameComponent>,
    /// A copy of the tree's parent links, as the component that callers borrow. A root's entry is
    /// the scene's id, or is past the end of the column.
    pub(super) parents: Vec<Parent>,
    pub(super) tree: EntityTree,
    pub(super) transform_storage: TransformStorage,
    pub(super) ranks: Ranks,
    /// The slots of live entities, excluding the scene's.
    pub(super) alive: SlotSet,
    pub(super) hidden: SlotSet,
    /// Incremented whenever an entity is spawned, despawned, reparented or reordered.
    pub(super) revision: u64,
    free_slots: Vec<Slot>,
}

#[inline(always)]
pub(super) fn is_same_type<A: 'static, B: 'static>() -> bool {
    TypeId::of::<A>() == TypeId::of::<B>()
}

/// Whether `T` is stored in the table rather than in legion. It folds to a constant.
#[inline(always)]
pub(super) fn is_in_table<T: 'static>() -> bool {
    is_same_type::<T, Transform>()
        || is_same_type::<T, NameComponent>()
        || is_same_type::<T, Parent>()
}

/// Returns the value of `T` for slots past the end of its column: an empty name, or else `None`.
#[inline(always)]
pub(super) fn get_default_value<T: 'static>() -> Option<&'static T> {
    static UNNAMED: NameComponent = NameComponent(String::new());
    (&UNNAMED as &dyn Any).downcast_ref()
}

impl EntityTable {
    pub(super) fn new() -> Self {
        let mut table = Self::default();
        table.push_row(EntityId::SCENE);
        let hash = table.hasher.hash_one(EntityId::SCENE);
        table.slots.insert_unique(hash, Slot::SCENE, |_| hash);
        table
    }

    /// The number of entities, without the scene.
    pub(super) fn len(&self) -> usize {
        self.slots.len() - 1
    }

    #[inline]
    pub(super) fn find_slot(&self, id: EntityId) -> Option<Slot> {
        self.slots.find(self.hasher.hash_one(id), |slot| self.ids[slot.index()] == id).copied()
    }

    pub(super) fn reserve(&mut self, additional: usize) {
        self.slots.reserve(additional, |slot| self.hasher.hash_one(self.ids[slot.index()]));
        self.ids.reserve(additional);
        self.tree.reserve(additional);
        self.transform_storage.locals.reserve(additional);
        self.ranks.ranks.reserve(additional);
    }

    /// Returns the column of `T`, if it is stored in the table.
    #[inline(always)]
    pub(super) fn column<T: 'static>(&self) -> Option<&Vec<T>> {
        let [locals, names, parents]: [&dyn Any; 3] =
            [&self.transform_storage.locals, &self.names, &self.parents];
        locals.downcast_ref().or_else(|| names.downcast_ref()).or_else(|| parents.downcast_ref())
    }

    #[inline]
    pub(super) fn resize_name_column(&mut self, row_count: usize) {
        self.names.resize_with(self.names.len().max(row_count), NameComponent::default);
    }

    /// Adds `id` as the last root and returns its slot, or `None` if `id` is in use.
    #[inline]
    pub(super) fn add(&mut self, id: EntityId) -> Option<Slot> {
        let get_id = |slot: &Slot| self.ids[slot.index()];
        let hash = |id| self.hasher.hash_one(id);
        let entry =
            self.slots.entry(hash(id), |slot| get_id(slot) == id, |slot| hash(get_id(slot)));
        let Entry::Vacant(entry) = entry else { return None };
        let reused = self.free_slots.pop();
        let slot = *entry.insert(reused.unwrap_or(Slot(self.ids.len() as u32))).get();
        match reused {
            Some(_) => self.ids[slot.index()] = id,
            None => self.push_row(id),
        }
        self.alive.insert(slot);
        self.link(slot, Slot::SCENE, None);
        Some(slot)
    }

    #[inline]
    fn push_row(&mut self, id: EntityId) {
        self.ids.push(id);
        self.tree.push_row();
        self.transform_storage.locals.push(Transform::default());
        self.ranks.ranks.push(0);
    }

    /// Removes `root` and its descendants, and returns their slots.
    pub(super) fn remove_subtree(&mut self, root: Slot) -> &[Slot] {
        let start = self.free_slots.len();
        self.free_slots.extend(self.tree.subtree(root));
        self.tree.unlink(root);
        // The free list is a stack. Reversing it gives parents the lower slots again on reuse.
        self.free_slots[start..].reverse();
        for &slot in &self.free_slots[start..] {
            let hash = self.hasher.hash_one(self.ids[slot.index()]);
            self.slots.find_entry(hash, |&other| other == slot).map(|entry| entry.remove()).ok();
            self.names.get_mut(slot.index()).map(std::mem::take);
            self.transform_storage.locals[slot.index()] = Transform::default();
            self.tree.clear_row(slot);
            self.alive.remove(slot);
            self.hidden.remove(slot);
            self.transform_storage.dirty.remove(slot);
            self.ranks.stale.remove(slot);
        }
        self.revision += 1;
        &self.free_slots[start..]
    }

    /// Links the unlinked `slot` under `parent`: ahead of `before`, or else last.
    #[inline]
    pub(super) fn link(&mut self, slot: Slot, parent: Slot, before: Option<Slot>) {
        self.tree.link(slot, parent, before);
        if parent != Slot::SCENE || slot.index() < self.parents.len() {
            self.parents.resize(self.parents.len().max(slot.index() + 1), Parent(EntityId::SCENE));
            self.parents[slot.index()] = Parent(self.ids[parent.index()]);
        }
        self.transform_storage.dirty.insert(slot);
        self.ranks.stale.insert(slot);
        self.revision += 1;
    }
}
