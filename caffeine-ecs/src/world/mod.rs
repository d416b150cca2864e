//! The `World`: entity storage, the hierarchy, queries and change tracking.

mod change_list;
mod changes;
mod entity;
mod fetch;
mod inherited;
mod interpolator;
mod query;
mod ranks;
mod replica;
mod storage;
mod table;
mod tracker;
mod transforms;
mod tree;

use caffeine_math::Affine;

pub use self::{
    changes::ChangeSet,
    entity::{Bundle, EntityMut, EntityRef},
    fetch::{Query, ReadOnlyQuery, Without},
    inherited::Inherited,
    interpolator::Interpolator,
    query::QueryIter,
    replica::Replica,
};
use self::{storage::ArchetypeStorage, table::EntityTable, tracker::ChangeTracker};
use crate::{id::EntityId, slot::Slot};

/// Entities, their hierarchy and their components.
///
/// Every write is tracked, so the cost of [`take_changes`](Self::take_changes) and of transform
/// propagation is proportional to what changed.
pub struct World {
    table: EntityTable,
    storage: ArchetypeStorage,
    tracker: ChangeTracker,
    id_generator: fastrand::Rng,
}

/// The error from a failed [`World`] operation. The world is left unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WorldError {
    /// No entity has this id.
    #[error("there is no entity {0}")]
    NoSuchEntity(EntityId),
    /// An entity already has this id.
    #[error("the id {0} is used by two entities")]
    DuplicateId(EntityId),
    /// Reparenting would make this entity its own ancestor.
    #[error("entity {0} would be its own ancestor (a parent cycle)")]
    ParentCycle(EntityId),
    /// The `before` entity of a reparent operation has a different parent.
    #[error("entity {0} is not a child of the new parent")]
    NotASibling(EntityId),
}

impl World {
    /// Creates an empty world that generates random entity ids.
    pub fn new() -> Self {
        let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
        Self::with_seed(high ^ low)
    }

    /// Creates an empty world that generates entity ids deterministically from `seed`.
    pub fn with_seed(seed: u64) -> Self {
        Self {
            table: EntityTable::new(),
            storage: ArchetypeStorage::default(),
            tracker: ChangeTracker::default(),
            id_generator: fastrand::Rng::with_seed(seed),
        }
    }

    /// Reseeds the id generator, so that subsequent entity ids are deterministic.
    pub fn set_seed(&mut self, seed: u64) {
        self.id_generator.seed(seed);
    }

    /// Reserves capacity for `additional` more entities.
    pub fn reserve(&mut self, additional: usize) {
        self.table.reserve(additional);
    }

    /// The number of entities.
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether an entity has this id.
    #[inline]
    pub fn contains(&self, id: EntityId) -> bool {
        self.table.find_slot(id).is_some()
    }

    /// Generates an id that no entity in this world has, for an entity that will be spawned later.
    pub fn generate_id(&mut self) -> EntityId {
        loop {
            let id = EntityId::from_bits(self.id_generator.u64(..));
            if !self.contains(id) {
                return id;
            }
        }
    }

    /// Adds an entity with a tuple of components, after its siblings.
    ///
    /// It is a root unless the tuple has a [`Parent`](crate::Parent) that exists.
    pub fn spawn(&mut self, components: impl Bundle) -> EntityId {
        loop {
            let id = EntityId::from_bits(self.id_generator.u64(..));
            if let Ok(mut entity) = self.spawn_with_id(id) {
                components.insert_into(&mut entity);
                return id;
            }
        }
    }

    /// Adds a root entity with the given `id`, for loading and undo. Fails if `id` is in use.
    #[inline]
    pub fn spawn_with_id(&mut self, id: EntityId) -> Result<EntityMut<'_>, WorldError> {
        let slot = self.table.add(id).ok_or(WorldError::DuplicateId(id))?;
        self.tracker.record_spawn(slot);
        Ok(EntityMut::new(self, slot))
    }

    /// Removes an entity and its descendants. Returns `true` if it existed.
    pub fn despawn(&mut self, id: EntityId) -> bool {
        let Some(root) = self.table.find_slot(id).filter(|_| id != EntityId::SCENE) else {
            return false;
        };
        for &slot in self.table.remove_subtree(root) {
            self.storage.remove_all(slot);
            self.tracker.record_despawn(slot);
        }
        true
    }

    /// Returns a read-only handle to entity `id`, if it exists.
    #[inline]
    pub fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        Some(EntityRef::new(self, self.table.find_slot(id)?))
    }

    /// Returns a mutable handle to entity `id`, or [`WorldError::NoSuchEntity`].
    #[inline]
    pub fn entity_mut(&mut self, id: EntityId) -> Result<EntityMut<'_>, WorldError> {
        let slot = self.resolve_slot(id)?;
        Ok(EntityMut::new(self, slot))
    }

    /// Returns a read-only handle to the live entity in `slot`, if any.
    #[inline]
    pub fn entity_at(&self, slot: Slot) -> Option<EntityRef<'_>> {
        self.table.alive.contains(slot).then(|| EntityRef::new(self, slot))
    }

    /// Returns a mutable handle to the live entity in `slot`, if any.
    #[inline]
    pub fn entity_at_mut(&mut self, slot: Slot) -> Option<EntityMut<'_>> {
        self.table.alive.contains(slot).then(|| EntityMut::new(self, slot))
    }

    /// Returns the scene entity. Its components are the scene's settings, and its children are the
    /// roots.
    pub fn scene(&self) -> EntityRef<'_> {
        EntityRef::new(self, Slot::SCENE)
    }

    /// Returns a mutable handle to the scene entity.
    pub fn scene_mut(&mut self) -> EntityMut<'_> {
        EntityMut::new(self, Slot::SCENE)
    }

    /// Iterates over all entities in hierarchy order: depth-first, with parents before their
    /// children.
    pub fn entities(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.scene().subtree().skip(1)
    }

    /// Returns the member of `ids` that is first in hierarchy order. It traverses the world only if
    /// one of them was spawned or moved in the hierarchy since changes were last taken.
    pub fn find_first_in_hierarchy(&self, ids: &[EntityId]) -> Option<EntityId> {
        let EntityTable { ranks, tree, .. } = &self.table;
        let slots = || ids.iter().filter_map(|&id| self.table.find_slot(id));
        if ids.len() > 1
            && slots()
                .flat_map(|slot| tree.ancestors_inclusive(slot))
                .any(|ancestor| ranks.stale.contains(ancestor))
        {
            return self.entities().map(EntityRef::id).find(|id| ids.contains(id));
        }
        slots()
            .min_by_key(|slot| ranks.ranks[slot.index()])
            .map(|slot| self.table.ids[slot.index()])
    }

    /// Returns the component of type `T` of entity `id`.
    #[inline]
    pub fn get<T: Send + Sync + 'static>(&self, id: EntityId) -> Option<&T> {
        self.entity(id)?.get()
    }

    /// Returns the component of type `T` of entity `id`, and marks it as changed. Always `None` for
    /// `Parent`.
    #[inline]
    pub fn get_mut<T: Send + Sync + 'static>(&mut self, id: EntityId) -> Option<&mut T> {
        self.entity_mut(id).ok()?.into_mut()
    }

    /// Adds a component to an entity, or replaces the one it has.
    pub fn insert<T: Send + Sync + 'static>(
        &mut self,
        id: EntityId,
        component: T,
    ) -> Result<(), WorldError> {
        self.entity_mut(id)?.insert(component)
    }

    /// Removes an entity's component; see [`EntityMut::remove`].
    pub fn remove<T: Send + Sync + 'static>(&mut self, id: EntityId) -> bool {
        self.entity_mut(id).is_ok_and(|mut entity| entity.remove::<T>())
    }

    /// Iterates over the entities that match `Q`, such as `(EntityId, &Transform,
    /// Option<&Health>)`. The order is deterministic, but it is not hierarchy order.
    pub fn query<Q: ReadOnlyQuery>(&self) -> QueryIter<'_, Q> {
        QueryIter::new_read_only(self)
    }

    /// Like [`query`](Self::query), with `&mut` allowed. Every match of a `&mut` is marked as
    /// changed.
    ///
    /// # Panics
    /// If `Q` has `&mut Parent`, or has `&mut T` and another borrow of `T`.
    pub fn query_mut<Q: Query>(&mut self) -> QueryIter<'_, Q> {
        QueryIter::new_mutable(self)
    }

    /// Returns the local-to-world transform of entity `id`.
    pub fn world_transform(&self, id: EntityId) -> Option<Affine> {
        Some(self.entity(id)?.world_transform())
    }

    /// Recomputes the world transforms that changed, which makes reading them a lookup instead of a
    /// walk to the root. [`take_changes`](Self::take_changes) does this too.
    pub fn propagate_transforms(&mut self) {
        self.table.transform_storage.propagate(&self.table.tree, &mut self.tracker.pending.moved);
    }

    /// Like [`world_transform`](Self::world_transform), but first propagates transforms if entity
    /// `id` is deep in the hierarchy. Alternating reads and edits of a long chain then cost linear
    /// time.
    pub fn compute_world_transform(&mut self, id: EntityId) -> Option<Affine> {
        /// Up to this depth, a walk to the root is cheaper than propagation.
        const MAX_WALKED_DEPTH: usize = 32;
        let slot = self.table.find_slot(id)?;
        if self.table.tree.ancestors_inclusive(slot).nth(MAX_WALKED_DEPTH).is_some() {
            self.propagate_transforms();
        }
        Some(EntityRef::new(self, slot).world_transform())
    }

    /// A number that changes whenever an entity is spawned, despawned, reparented or reordered.
    pub fn hierarchy_revision(&self) -> u64 {
        self.table.revision
    }

    #[inline]
    fn resolve_slot(&self, id: EntityId) -> Result<Slot, WorldError> {
        self.table.find_slot(id).ok_or(WorldError::NoSuchEntity(id))
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World").field("entities", &self.len()).finish_non_exhaustive()
    }
}
