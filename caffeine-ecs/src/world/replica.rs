//! Incremental replication of a world into a mirror world on another thread.

use super::{ChangeSet, EntityMut, EntityRef, World};
use crate::{components::NameComponent, id::EntityId, reflect::Registry, slot::Slot};

/// Maintains a mirror of a world that another thread owns: its entities, their ids, names and
/// order, and every registered component. The cost of an update is proportional to what changed.
///
/// The mirror may be edited ahead of the source world, provided that the same edits are later
/// applied to the source.
pub struct Replica {
    changes: ChangeSet,
    /// The entities that are new or were moved in the hierarchy, in hierarchy order.
    positions: Vec<HierarchyPosition>,
    entity_map: ReplicaEntityMap,
}

struct HierarchyPosition {
    id: EntityId,
    slot: Slot,
    parent: Option<EntityId>,
    previous_sibling: Option<EntityId>,
}

/// Maps each slot of the source world to the entity's id and its last known slot in the mirror.
#[derive(Default)]
pub(super) struct ReplicaEntityMap(Vec<Option<(EntityId, Slot)>>);

impl ReplicaEntityMap {
    #[inline]
    pub(super) fn find<'w>(&mut self, slot: Slot, mirror: &'w mut World) -> Option<EntityMut<'w>> {
        if slot == Slot::SCENE {
            return Some(mirror.scene_mut());
        }
        let (id, replica_slot) = self.0.get_mut(slot.index())?.as_mut()?;
        if mirror.entity_at(*replica_slot).map(EntityRef::id) != Some(*id) {
            *replica_slot = mirror.entity(*id)?.slot();
        }
        mirror.entity_at_mut(*replica_slot)
    }
}

impl Replica {
    /// Creates a replica that copies the component types of `registry`.
    pub fn new(registry: &Registry) -> Self {
        let changes = registry.watch_all(ChangeSet::new().without_poses().watch::<NameComponent>());
        Self { changes, positions: Vec::new(), entity_map: ReplicaEntityMap::default() }
    }

    /// Collects the changes to `world`. If `is_unapplied`, they are merged with the previously
    /// collected changes.
    pub fn collect_changes(&mut self, world: &mut World, is_unapplied: bool) {
        if is_unapplied {
            world.merge_changes(&mut self.changes);
        } else {
            world.take_changes(&mut self.changes);
        }
        let mut ranks = self.changes.ranks().to_vec();
        ranks.sort_unstable_by_key(|&(_, rank)| rank);
        let entities = ranks.into_iter().filter_map(|(slot, _)| world.entity_at(slot));
        self.positions = (entities.map(|entity| HierarchyPosition {
            id: entity.id(),
            slot: entity.slot(),
            parent: entity.parent().map(EntityRef::id),
            previous_sibling: entity.previous_sibling().map(EntityRef::id),
        }))
        .collect();
    }

    /// Applies the collected changes to `mirror`. Returns `true` if `mirror` was reset to a new
    /// world.
    pub fn apply(&mut self, mirror: &mut World) -> bool {
        if self.changes.is_reset() {
            (*mirror, self.entity_map) = Default::default();
        }
        for slot in self.changes.despawned() {
            if let Some((id, _)) = self.entity_map.0.get_mut(slot.index()).and_then(Option::take) {
                despawn_without_children(mirror, id);
            }
        }
        for position in self.positions.drain(..) {
            let replica_entity =
                position.apply_to(mirror).map(|replica_entity| (position.id, replica_entity));
            self.entity_map.0.resize(self.entity_map.0.len().max(position.slot.index() + 1), None);
            self.entity_map.0[position.slot.index()] = replica_entity;
        }
        for list in &mut self.changes.components {
            list.replicate_to(mirror, &mut self.entity_map);
        }
        for slot in self.changes.teleported.iter() {
            let replica_entity = self
                .entity_map
                .find(slot, mirror)
                .map(|replica_entity| replica_entity.as_ref().slot());
            mirror.tracker.pending.teleported.extend(replica_entity);
        }
        self.changes.release_snapshot();
        self.changes.is_reset()
    }
}

impl HierarchyPosition {
    /// Spawns or reparents the entity in `mirror`, and returns its slot there. Its parent and
    /// previous siblings must already be in position.
    fn apply_to(&self, mirror: &mut World) -> Option<Slot> {
        mirror.spawn_with_id(self.id).ok();
        let get_id = |entity: Option<EntityRef>| entity.map(EntityRef::id);
        let before = match self.previous_sibling.and_then(|after| mirror.entity(after)) {
            Some(after) => get_id(after.next_sibling()),
            None => {
                get_id(mirror.entity(self.parent.unwrap_or(EntityId::SCENE))?.children().next())
            }
        };
        let mut replica_entity = mirror.entity_mut(self.id).ok()?;
        // An edit of the mirror may have reparented the sibling.
        replica_entity
            .set_parent(self.parent, before)
            .or_else(|_| replica_entity.set_parent(self.parent, None))
            .ok();
        Some(replica_entity.as_ref().slot())
    }
}

/// Despawns `id` but makes its children roots, since they may have been reparented first. Children
/// that were despawned with it are listed separately.
fn despawn_without_children(mirror: &mut World, id: EntityId) {
    while let Some(child) =
        mirror.entity(id).and_then(|entity| entity.children().next()).map(EntityRef::id)
    {
        mirror.entity_mut(child).and_then(|mut child| child.set_parent(None, None)).ok();
    }
    mirror.despawn(id);
}
