//! Allocates dense, stable instance indices, which address the per-instance arrays of the sprite,
//! text and mesh stores.

use caffeine_ecs::{ChangeSet, Slot};

const INVALID_INDEX: u32 = u32::MAX;
/// The owner of a free index, or of one that belongs to no entity.
const NO_OWNER: Slot = Slot::SCENE;

/// Maps entity slots to dense instance indices. An index is stable until it is released.
#[derive(Default)]
pub(crate) struct InstanceAllocator {
    owners: Vec<Slot>,
    index_by_slot: Vec<u32>,
    free_indices: Vec<u32>,
}

impl InstanceAllocator {
    #[inline]
    pub(crate) fn get_index(&self, slot: Slot) -> Option<u32> {
        self.get_lookup()(slot)
    }

    /// Returns [`get_index`](Self::get_index) as a closure that a hot loop can keep in registers.
    #[inline(always)]
    pub(crate) fn get_lookup(&self) -> impl Fn(Slot) -> Option<u32> {
        let index_by_slot = &self.index_by_slot[..];
        move |slot| {
            Some(*index_by_slot.get(slot.index()).unwrap_or(&INVALID_INDEX))
                .filter(|&index| index != INVALID_INDEX)
        }
    }

    pub(crate) fn get_owner(&self, instance_index: u32) -> Option<Slot> {
        Some(self.owners[instance_index as usize]).filter(|&owner| owner != NO_OWNER)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.free_indices.len() == self.owners.len()
    }

    /// Returns a free index, or appends a new one, and assigns it to `owner`.
    pub(crate) fn allocate(&mut self, owner: Option<Slot>) -> u32 {
        let instance_index = self.free_indices.pop().unwrap_or_else(|| {
            self.owners.push(NO_OWNER);
            self.owners.len() as u32 - 1
        });
        if let Some(slot) = owner {
            self.index_by_slot
                .resize(self.index_by_slot.len().max(slot.index() + 1), INVALID_INDEX);
            self.index_by_slot[slot.index()] = instance_index;
            self.owners[instance_index as usize] = slot;
        }
        instance_index
    }

    pub(crate) fn release(&mut self, instance_index: u32) {
        if let Some(slot) = self.get_owner(instance_index) {
            self.index_by_slot[slot.index()] = INVALID_INDEX;
            self.owners[instance_index as usize] = NO_OWNER;
        }
        self.free_indices.push(instance_index);
    }

    /// Returns the indices of the entities that `changes` despawns, in reverse order, so that
    /// releasing them makes them reallocate in order.
    pub(crate) fn list_despawned_indices(&self, changes: &ChangeSet) -> Vec<u32> {
        if changes.is_reset() {
            (0..self.owners.len() as u32)
                .rev()
                .filter(|&index| self.get_owner(index).is_some())
                .collect()
        } else {
            changes.despawned().iter().rev().filter_map(|&slot| self.get_index(slot)).collect()
        }
    }
}
