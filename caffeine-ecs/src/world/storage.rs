//! Archetype storage, backed by legion, for the components that are not in the entity table.

use bytemuck::TransparentWrapper;
use legion::{
    EntityStore,
    storage::{Archetype, Component, ComponentStorage, ComponentTypeId, Components},
    world::{Allocate, EntryRef, StorageAccessor},
};

use crate::slot::Slot;

/// The legion component that links a legion entity to its row of the table.
///
/// Queries index the table with it unchecked. The type is private so that safe code cannot insert,
/// modify or remove it; a [`Slot`] that a caller inserts is an ordinary component.
#[derive(TransparentWrapper)]
#[repr(transparent)]
struct TableRow(Slot);

/// The components that are not in the table, stored in legion's archetypes.
///
/// An entity is added to legion with its first such component, together with its [`TableRow`].
/// The scene entity has no `TableRow`, which excludes it from queries.
#[derive(Default)]
pub(super) struct ArchetypeStorage {
    archetypes: legion::World,
    /// Each slot keeps its legion id permanently, because legion never frees the memory of an id.
    entities: Vec<legion::Entity>,
    allocator: Allocate,
}

impl ArchetypeStorage {
    #[inline]
    pub(super) fn entry(&self, slot: Slot) -> Option<EntryRef<'_>> {
        self.archetypes.entry_ref(*self.entities.get(slot.index())?).ok()
    }

    #[inline]
    pub(super) fn types(&self, slot: Slot) -> &[ComponentTypeId] {
        let Some(entry) = self.entry(slot) else { return &[] };
        self.access().archetypes()[entry.location().archetype()].layout().component_types()
    }

    #[inline]
    pub(super) fn get_mut<T: Component>(&mut self, slot: Slot) -> Option<&mut T> {
        let entity = *self.entities.get(slot.index())?;
        self.archetypes.entry_mut(entity).ok()?.into_component_mut().ok()
    }

    /// Adds or replaces a component. Returns `true` if it was added.
    pub(super) fn insert<T: Component>(&mut self, slot: Slot, component: T) -> bool {
        let missing_count = (slot.index() + 1).saturating_sub(self.entities.len());
        self.entities.extend(self.allocator.by_ref().take(missing_count));
        let entity = self.entities[slot.index()];
        match self.archetypes.entry(entity) {
            Some(mut entry) => match entry.get_component_mut() {
                Ok(existing) => {
                    *existing = component;
                    return false;
                }
                Err(_) => entry.add_component(component),
            },
            None if slot == Slot::SCENE => self.archetypes.push_with_id(entity, (component,)),
            None => self.archetypes.push_with_id(entity, (TableRow(slot), component)),
        }
        true
    }

    /// Removes a component. Returns `true` if the entity had it.
    pub(super) fn remove<T: Component>(&mut self, slot: Slot) -> bool {
        let entity = self.entities.get(slot.index());
        let Some(mut entry) = entity.and_then(|&entity| self.archetypes.entry(entity)) else {
            return false;
        };
        let was_present = entry.archetype().layout().has_component::<T>();
        entry.remove_component::<T>();
        was_present
    }

    pub(super) fn remove_all(&mut self, slot: Slot) {
        if let Some(&entity) = self.entities.get(slot.index()) {
            self.archetypes.remove(entity);
        }
    }

    /// Iterates over the archetypes that have a `TableRow` column.
    pub(super) fn chunks(&self) -> ArchetypeChunks<'_> {
        let access = self.access();
        ArchetypeChunks { components: access.components(), archetypes: access.archetypes().iter() }
    }

    #[inline]
    fn access(&self) -> StorageAccessor<'_> {
        let access = self.archetypes.get_component_storage::<legion::Read<TableRow>>();
        access.expect("an unsplit legion world permits access to every component")
    }
}

pub(super) struct ArchetypeChunks<'w> {
    components: &'w Components,
    archetypes: std::slice::Iter<'w, Archetype>,
}

/// The entities of one archetype.
pub(super) struct ArchetypeChunk<'w> {
    pub(super) components: &'w Components,
    pub(super) archetype: &'w Archetype,
    pub(super) slots: &'w [Slot],
}

impl<'w> ArchetypeChunk<'w> {
    /// Returns legion's storage for `T`, if this archetype has a `T`. legion does not check that.
    pub(super) fn storage<T: Component>(&self) -> Option<&'w T::Storage> {
        self.archetype.layout().has_component::<T>().then(|| self.components.get_downcast::<T>())?
    }

    pub(super) fn column<T: Component>(&self) -> Option<&'w [T]> {
        Some(self.storage::<T>()?.get(self.archetype.index())?.into_slice())
    }
}

impl<'w> Iterator for ArchetypeChunks<'w> {
    type Item = ArchetypeChunk<'w>;

    fn next(&mut self) -> Option<ArchetypeChunk<'w>> {
        self.archetypes.find_map(|archetype| {
            let chunk = ArchetypeChunk { components: self.components, archetype, slots: &[] };
            Some(ArchetypeChunk { slots: TableRow::peel_slice(chunk.column()?), ..chunk })
        })
    }
}
