//! An incrementally updated index from entity names to entities.

use std::{collections::BTreeMap, rc::Rc};

use caffeine_ecs::{ChangeSet, EntityId, EntityRef, NameComponent, Slot, World};

/// A subtree of up to this size is searched directly, so that it does not cause the index to be built.
const MAX_SCANNED_DESCENDANTS: usize = 64;

/// Finds entities by name without traversing the world. It does no work before the first lookup.
pub(super) struct NameIndex {
    changes: ChangeSet,
    /// Sorted by name, then in hierarchy order.
    entities_by_key: BTreeMap<NameKey, EntityId>,
    keys_by_slot: Vec<Option<NameKey>>,
}

/// An entity's name and its rank in hierarchy order.
type NameKey = (Rc<str>, u64);

impl NameIndex {
    pub(super) fn new() -> Self {
        let changes = ChangeSet::new().without_poses().watch::<NameComponent>();
        Self { changes, entities_by_key: BTreeMap::new(), keys_by_slot: Vec::new() }
    }

    /// Iterates over the entities named `name`, in hierarchy order.
    pub(super) fn find(&mut self, world: &mut World, name: &str) -> impl Iterator<Item = EntityId> {
        self.synchronize_with_world(world);
        let name = Rc::<str>::from(name);
        self.entities_by_key.range((name.clone(), 0)..=(name, u64::MAX)).map(|(_, &id)| id)
    }

    /// Returns the first descendant of entity `root` that is named `name`, in hierarchy order.
    pub(super) fn find_descendant(
        &mut self,
        world: &mut World,
        root: EntityId,
        name: &str,
    ) -> Option<EntityId> {
        {
            let mut descendants = world.entity(root)?.subtree().skip(1);
            let found = descendants
                .by_ref()
                .take(MAX_SCANNED_DESCENDANTS)
                .find(|entity| entity.name() == name);
            if found.is_some() || descendants.next().is_none() {
                return found.map(EntityRef::id);
            }
        }
        self.synchronize_with_world(world);
        let get_rank =
            |entity: EntityRef| Some(self.keys_by_slot.get(entity.slot().index())?.as_ref()?.1);
        let root_rank = get_rank(world.entity(root)?)?;
        let name = Rc::<str>::from(name);
        // Descendants directly follow their root, so only the next match can be one.
        let (_, &id) =
            self.entities_by_key.range((name.clone(), root_rank + 1)..=(name, u64::MAX)).next()?;
        let mut ancestors = world.entity(id)?.ancestors_inclusive();
        (ancestors.find(|&ancestor| get_rank(ancestor) <= Some(root_rank))?.id() == root)
            .then_some(id)
    }

    fn synchronize_with_world(&mut self, world: &mut World) {
        let Self { changes, entities_by_key: sorted, keys_by_slot: by_slot } = self;
        world.take_changes(changes);
        if changes.is_reset() {
            (*sorted, *by_slot) = Default::default();
        }
        // Remove all old keys before inserting any, since a new rank may equal another entity's old
        // one.
        let mut remove_key = |slot: Slot| {
            let key = by_slot.get_mut(slot.index())?.take()?;
            sorted.remove(&key).map(|_| (slot, key.1))
        };
        for &slot in changes.despawned() {
            remove_key(slot);
        }
        for &(slot, _) in changes.ranks() {
            remove_key(slot);
        }
        let renamed = changes.components::<NameComponent>().iter();
        let renamed: Vec<_> = renamed.filter_map(|(slot, _)| remove_key(*slot)).collect();
        for &(slot, rank) in changes.ranks().iter().chain(&renamed) {
            let Some(entity) = world.entity_at(slot) else { continue };
            let key = (entity.name().into(), rank);
            by_slot.resize(by_slot.len().max(slot.index() + 1), None);
            sorted.insert(by_slot[slot.index()].insert(key).clone(), entity.id());
        }
    }
}
