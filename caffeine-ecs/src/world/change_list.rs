//! The type-erased list of changes that a change set holds for each watched component type.

use std::any::{Any, TypeId};

use super::{
    EntityRef, World, changes::clear_for_reuse, replica::ReplicaEntityMap, table::is_in_table,
    tracker::TrackedType,
};
use crate::slot::{Slot, SlotSet};

/// The list of changes to one component type.
pub(super) trait ComponentChangeList: Any + Send + Sync {
    /// Makes `world` track the type, and returns the type's index in its tracker.
    fn track(&self, world: &mut World) -> usize;

    /// Replaces the contents with the current values of the changed components.
    fn collect_changes(
        &mut self,
        world: &World,
        written: &SlotSet,
        reordered: &SlotSet,
        owners: &SlotSet,
    );

    fn is_empty(&self) -> bool;

    /// Frees the allocation.
    fn release(&mut self);

    /// Drains the changes and applies them to `mirror`.
    fn replicate_to(&mut self, mirror: &mut World, entity_map: &mut ReplicaEntityMap);
}

impl<T: Clone + Send + Sync + 'static> ComponentChangeList for Vec<(Slot, Option<T>)> {
    fn track(&self, world: &mut World) -> usize {
        let id = TypeId::of::<T>();
        world.tracker.find_type_index(id).unwrap_or_else(|| {
            let mut owners =
                if is_in_table::<T>() { world.table.alive.clone() } else { SlotSet::default() };
            let chunks = world.storage.chunks().filter(|chunk| chunk.column::<T>().is_some());
            owners.extend(chunks.flat_map(|chunk| chunk.slots).copied());
            owners.extend(
                world.scene().get::<T>().filter(|_| !is_in_table::<T>()).map(|_| Slot::SCENE),
            );
            world.tracker.track_type(TrackedType { id, is_in_table: is_in_table::<T>(), owners })
        })
    }

    fn is_empty(&self) -> bool {
        self.as_slice().is_empty()
    }

    fn release(&mut self) {
        *self = Self::new();
    }

    fn replicate_to(&mut self, mirror: &mut World, entity_map: &mut ReplicaEntityMap) {
        for (slot, component) in self.drain(..) {
            match (entity_map.find(slot, mirror), component) {
                (Some(mut replica_entity), Some(component)) => {
                    replica_entity.insert_non_parent(component)
                }
                (Some(mut replica_entity), None) => _ = replica_entity.remove::<T>(),
                (None, _) => {}
            }
        }
    }

    fn collect_changes(&mut self, world: &World, written: &SlotSet, _: &SlotSet, owners: &SlotSet) {
        clear_for_reuse(self);
        if written.is_clear() {
            return;
        }
        let hidden = &world.table.hidden;
        let look_up = |slot| {
            (
                slot,
                EntityRef::new(world, slot).get::<T>().filter(|_| !hidden.contains(slot)).cloned(),
            )
        };
        let existing = |word| world.table.alive.word(word) | u64::from(word == 0);
        // One lookup in legion costs about as much as scanning a few dozen rows of a column.
        if is_in_table::<T>() || written.count() < world.len() / 32 {
            return self.extend(written.iter_masked(existing).map(look_up));
        }
        let not_in_columns = |word| existing(word) & (!owners.word(word) | u64::from(word == 0));
        self.extend(written.iter_masked(not_in_columns).map(look_up));
        for chunk in world.storage.chunks() {
            let rows = chunk.slots.iter().zip(chunk.column::<T>().unwrap_or_default());
            let changed = rows.filter(|&(&slot, _)| written.contains(slot));
            self.extend(changed.map(|(&slot, component)| {
                (slot, (!hidden.contains(slot)).then(|| component.clone()))
            }));
        }
    }
}
