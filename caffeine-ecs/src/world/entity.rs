//! Borrowed handles to one entity (`EntityRef` and `EntityMut`), and component impl_bundles.

use std::any::{Any, TypeId};

use caffeine_math::Affine;
use legion::storage::ComponentTypeId;

use super::{
    World, WorldError,
    table::{get_default_value, is_in_table, is_same_type},
};
use crate::{
    components::{NameComponent, Parent, Transform},
    id::EntityId,
    slot::Slot,
};

/// A read-only handle to an entity, which avoids repeated id lookups.
#[derive(Clone, Copy)]
pub struct EntityRef<'w> {
    world: &'w World,
    slot: Slot,
}

impl<'w> EntityRef<'w> {
    #[inline]
    pub(super) fn new(world: &'w World, slot: Slot) -> Self {
        Self { world, slot }
    }

    #[inline]
    fn with_slot(self, slot: Slot) -> Self {
        Self { slot, ..self }
    }

    /// The persistent id.
    #[inline]
    pub fn id(self) -> EntityId {
        self.world.table.ids[self.slot.index()]
    }

    /// The row in the world's table.
    #[inline]
    pub fn slot(self) -> Slot {
        self.slot
    }

    /// The name, which is empty if none was set.
    #[inline]
    pub fn name(self) -> &'w str {
        self.world.table.names.get(self.slot.index()).map_or("", |name| &name.0)
    }

    /// The local transform, relative to the parent.
    #[inline]
    pub fn transform(self) -> &'w Transform {
        &self.world.table.transform_storage.locals[self.slot.index()]
    }

    /// Returns the local-to-world transform.
    pub fn world_transform(self) -> Affine {
        self.world.table.transform_storage.world_from_local(&self.world.table.tree, self.slot)
    }

    /// Returns the component of type `T`, if the entity has one.
    #[inline]
    pub fn get<T: Send + Sync + 'static>(self) -> Option<&'w T> {
        match self.world.table.column::<T>() {
            Some(_) if is_same_type::<T, Parent>() && self.parent().is_none() => None,
            Some(column) => column.get(self.slot.index()).or(get_default_value()),
            None => {
                let entry = self.world.storage.entry(self.slot)?;
                // Scanning the short archetype layout first avoids a hash lookup for an absent
                // component.
                let is_present = entry.archetype().layout().has_component::<T>();
                is_present.then(|| entry.into_component().ok())?
            }
        }
    }

    /// Whether it is [hidden](EntityMut::set_hidden).
    #[inline]
    pub fn is_hidden(self) -> bool {
        self.world.table.hidden.contains(self.slot)
    }

    /// The parent, or `None` for a root.
    #[inline]
    pub fn parent(self) -> Option<Self> {
        self.world.table.tree.parent(self.slot).map(|slot| self.with_slot(slot))
    }

    /// The next sibling, if any.
    #[inline]
    pub fn next_sibling(self) -> Option<Self> {
        self.world.table.tree.next_sibling(self.slot).map(|slot| self.with_slot(slot))
    }

    /// The previous sibling, if any.
    #[inline]
    pub fn previous_sibling(self) -> Option<Self> {
        self.world.table.tree.previous_sibling(self.slot).map(|slot| self.with_slot(slot))
    }

    /// The component types in the entity's archetype, which excludes the table's components.
    #[inline]
    pub(crate) fn stored_types(self) -> &'w [ComponentTypeId] {
        self.world.storage.types(self.slot)
    }

    /// Iterates over the children in sibling order.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.world.table.tree.children(self.slot).map(move |slot| self.with_slot(slot))
    }

    /// Iterates over the entity and its ancestors, up to the root.
    pub fn ancestors_inclusive(self) -> impl Iterator<Item = Self> {
        self.world.table.tree.ancestors_inclusive(self.slot).map(move |slot| self.with_slot(slot))
    }

    /// Iterates over the entity and its descendants, in hierarchy order.
    pub fn subtree(self) -> impl Iterator<Item = Self> {
        self.world.table.tree.subtree(self.slot).map(move |slot| self.with_slot(slot))
    }
}

/// A mutable handle to an entity, which avoids repeated id lookups.
pub struct EntityMut<'w> {
    world: &'w mut World,
    slot: Slot,
}

impl<'w> EntityMut<'w> {
    #[inline]
    pub(super) fn new(world: &'w mut World, slot: Slot) -> Self {
        Self { world, slot }
    }

    /// Returns a read-only handle to the same entity.
    #[inline]
    pub fn as_ref(&self) -> EntityRef<'_> {
        EntityRef::new(self.world, self.slot)
    }

    /// Returns the component of type `T`, and marks it as changed. Always `None` for [`Parent`].
    #[inline]
    pub fn get_mut<T: Send + Sync + 'static>(&mut self) -> Option<&mut T> {
        EntityMut::new(self.world, self.slot).into_mut()
    }

    /// Returns the local transform, and marks it as changed.
    #[inline(always)]
    pub fn into_transform(self) -> &'w mut Transform {
        let World { table, tracker, .. } = self.world;
        table.transform_storage.dirty.insert(self.slot);
        tracker.record_writes(TypeId::of::<Transform>(), &[self.slot]);
        &mut table.transform_storage.locals[self.slot.index()]
    }

    #[inline]
    pub(super) fn into_mut<T: Send + Sync + 'static>(self) -> Option<&'w mut T> {
        if is_same_type::<T, Transform>() {
            return (self.into_transform() as &mut dyn Any).downcast_mut();
        }
        let World { table, storage, tracker, .. } = self.world;
        let component = if is_same_type::<T, NameComponent>() {
            table.resize_name_column(self.slot.index() + 1);
            (&mut table.names[self.slot.index()] as &mut dyn Any).downcast_mut()?
        } else {
            storage.get_mut(self.slot)?
        };
        tracker.record_writes(TypeId::of::<T>(), &[self.slot]);
        Some(component)
    }

    /// Sets the name.
    #[inline]
    pub fn set_name(&mut self, name: impl Into<String>) {
        self.insert_non_parent(NameComponent::new(name));
    }

    /// Sets whether the entity is hidden. A [`ChangeSet`](crate::ChangeSet) reports no components
    /// or pose for a hidden entity, so it is neither drawn nor picked. The flag is not inherited by
    /// children, and is not serialized.
    pub fn set_hidden(&mut self, is_hidden: bool) {
        let World { table, tracker, .. } = self.world;
        if table.hidden.contains(self.slot) != is_hidden {
            table.hidden.set(self.slot, is_hidden);
            tracker.mark_all_changed(self.slot);
        }
    }

    /// Disables interpolation for the entity and its descendants in this tick, so they are drawn at
    /// their final poses immediately.
    pub fn mark_teleported(&mut self) {
        let World { table, tracker, .. } = self.world;
        tracker.pending.teleported.extend(table.tree.subtree(self.slot));
    }

    /// Adds or replaces a component. Only a [`Parent`] can fail, with the errors of
    /// [`set_parent`](Self::set_parent).
    #[inline]
    pub fn insert<T: Send + Sync + 'static>(&mut self, component: T) -> Result<(), WorldError> {
        match (&component as &dyn Any).downcast_ref() {
            Some(&Parent(parent)) => self.set_parent(Some(parent), None),
            None => {
                self.insert_non_parent(component);
                Ok(())
            }
        }
    }

    /// Inserts a component that is not a `Parent`.
    #[inline]
    pub(crate) fn insert_non_parent<T: Send + Sync + 'static>(&mut self, component: T) {
        if is_in_table::<T>() {
            if let Some(existing) = self.get_mut() {
                *existing = component;
            }
        } else if self.world.storage.insert(self.slot, component) {
            self.world.tracker.record_insert(TypeId::of::<T>(), self.slot);
        } else {
            self.world.tracker.record_writes(TypeId::of::<T>(), &[self.slot]);
        }
    }

    /// Removes a component. Returns `true` if the entity had it.
    ///
    /// Removing [`Parent`] makes the entity a root. Every entity has a [`Transform`] and a
    /// [`NameComponent`], so those are reset to their defaults.
    pub fn remove<T: Send + Sync + 'static>(&mut self) -> bool {
        if is_same_type::<T, Parent>() {
            return self.as_ref().parent().is_some() && self.set_parent(None, None).is_ok();
        } else if is_same_type::<T, Transform>() {
            self.insert_non_parent(Transform::default());
        } else if is_same_type::<T, NameComponent>() {
            self.insert_non_parent(NameComponent::default());
        } else if self.world.storage.remove::<T>(self.slot) {
            self.world.tracker.record_remove(TypeId::of::<T>(), self.slot);
        } else {
            return false;
        }
        true
    }

    /// Reparents the entity under `parent`, or makes it a root for `None`. It is inserted ahead of
    /// the sibling `before`, or else last. The local transform is unchanged.
    ///
    /// # Errors
    /// If an id does not exist, the move would create a cycle, or `before` is not a child of
    /// `parent`.
    pub fn set_parent(
        &mut self,
        parent: Option<EntityId>,
        before: Option<EntityId>,
    ) -> Result<(), WorldError> {
        let parent = parent.map_or(Ok(Slot::SCENE), |id| self.world.resolve_slot(id))?;
        let before = before.map(|id| self.world.resolve_slot(id)).transpose()?;
        let World { table, tracker, .. } = self.world;
        if self.slot == Slot::SCENE || table.tree.is_in_subtree(parent, self.slot) {
            return Err(WorldError::ParentCycle(table.ids[self.slot.index()]));
        }
        match before {
            Some(next) if next == Slot::SCENE || table.tree.parents()[next.index()] != parent => {
                return Err(WorldError::NotASibling(table.ids[next.index()]));
            }
            Some(next) if next == self.slot => return Ok(()),
            _ => {}
        }
        table.tree.unlink(self.slot);
        table.link(self.slot, parent, before);
        tracker.record_writes(TypeId::of::<Parent>(), &[self.slot]);
        Ok(())
    }
}

/// A tuple of up to ten components to spawn together. One component is written `(component,)`.
pub trait Bundle {
    /// Adds the components to `entity`, skipping a [`Parent`] that does not exist.
    fn insert_into(self, entity: &mut EntityMut);
}

impl Bundle for () {
    fn insert_into(self, _: &mut EntityMut) {}
}

macro_rules! impl_bundles {
    () => {};
    ($first:ident $first_value:ident $($rest:ident $rest_value:ident)*) => {
        impl<$first: Send + Sync + 'static, $($rest: Send + Sync + 'static),*> Bundle
            for ($first, $($rest),*)
        {
            #[inline]
            fn insert_into(self, entity: &mut EntityMut) {
                let ($first_value, $($rest_value),*) = self;
                entity.insert($first_value).ok();
                $(entity.insert($rest_value).ok();)*
            }
        }
        impl_bundles!($($rest $rest_value)*);
    };
}
impl_bundles!(A a B b C c D d E e F f G g H h I i J j);
