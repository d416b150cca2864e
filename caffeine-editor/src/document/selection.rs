//! The ordered set of selected entities.

use std::sync::Arc;

use caffeine_ecs::{EntityId, EntityRef, World};
use indexmap::IndexSet;

/// The selected entities, in the order that they were selected. A clone is cheap.
#[derive(Clone, Debug, Default)]
pub struct Selection(Arc<IndexSet<EntityId, foldhash::fast::RandomState>>);

impl Selection {
    /// Returns the entity that was selected last. It has the gizmo, and the Inspector shows its
    /// values.
    pub fn primary(&self) -> Option<EntityId> {
        self.0.last().copied()
    }

    /// Returns whether `id` is selected.
    pub fn contains(&self, id: EntityId) -> bool {
        self.0.contains(&id)
    }

    /// Returns the number of selected entities.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns whether nothing is selected.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Iterates over the selected ids, the primary one last.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = EntityId> + '_ {
        self.0.iter().copied()
    }

    /// Replaces the selection with `ids`. An `Option` selects one entity or none.
    pub fn set(&mut self, ids: impl IntoIterator<Item = EntityId>) {
        self.0 = Arc::new(ids.into_iter().collect());
    }

    /// Adds `ids` to the selection.
    pub fn extend(&mut self, ids: impl IntoIterator<Item = EntityId>) {
        Arc::make_mut(&mut self.0).extend(ids);
    }

    /// Deselects `id` if it is selected, and otherwise adds it as the primary entity.
    pub fn toggle(&mut self, id: EntityId) {
        let ids = Arc::make_mut(&mut self.0);
        _ = ids.shift_remove(&id) || ids.insert(id);
    }

    /// Makes `id` the primary entity. If it is not selected, it replaces the selection.
    pub(crate) fn set_primary(&mut self, id: EntityId) {
        match self.0.get_index_of(&id) {
            Some(index) if index + 1 < self.len() => {
                let last = self.len() - 1;
                Arc::make_mut(&mut self.0).move_index(index, last);
            }
            Some(_) => {}
            None => self.set([id]),
        }
    }

    /// Returns whether `other` is a clone of this selection and neither has been modified since.
    pub(crate) fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn entities<'w>(
        &self,
        world: &'w World,
    ) -> impl DoubleEndedIterator<Item = EntityRef<'w>> {
        self.iter().filter_map(|id| world.entity(id))
    }

    /// Returns the selected entities that have no selected ancestor, in hierarchy order.
    pub(crate) fn collect_roots(&self, world: &World) -> Vec<EntityId> {
        if self.len() <= 1 {
            return self.entities(world).map(EntityRef::id).collect();
        }
        let mut roots = Vec::new();
        let mut stack = vec![world.scene().children()];
        while let Some(siblings) = stack.last_mut() {
            match siblings.next() {
                Some(entity) if self.contains(entity.id()) => roots.push(entity.id()),
                Some(entity) => stack.push(entity.children()),
                None => _ = stack.pop(),
            }
        }
        roots
    }

    pub(crate) fn remove_missing(&mut self, world: &World) {
        let exists = |id: &EntityId| world.contains(*id) && *id != EntityId::SCENE;
        if !self.0.iter().all(exists) {
            Arc::make_mut(&mut self.0).retain(exists);
        }
    }
}
