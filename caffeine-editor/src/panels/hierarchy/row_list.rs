//! The flattened list of hierarchy rows. It is updated incrementally, so that deleting one of
//! 100,000 entities does not rebuild it.

use std::collections::HashSet;

use caffeine_ecs::{ChangeSet, EntityId, EntityRef, NameComponent, Parent, Slot, World};

/// Above this many changes, a rebuild is faster than shifting the rows for each change.
const MAX_INCREMENTAL_CHANGES: usize = 64;

pub(super) struct HierarchyRows {
    /// In hierarchy order, which is the order of `ranks`.
    slots: Vec<Slot>,
    ranks: Vec<u64>,
    changes: ChangeSet,
    collapsed: HashSet<EntityId>,
    /// The lowercase search text. If it is not empty, the rows are the matches at any depth.
    search: String,
    /// Tracks renames, only during a search.
    name_changes: Option<ChangeSet>,
    is_stale: bool,
}

impl HierarchyRows {
    pub(super) fn new() -> Self {
        let changes = ChangeSet::new().watch::<Parent>();
        Self {
            slots: Vec::new(),
            ranks: Vec::new(),
            changes,
            collapsed: HashSet::new(),
            search: String::new(),
            name_changes: None,
            is_stale: true,
        }
    }

    pub(super) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub(super) fn is_searching(&self) -> bool {
        !self.search.is_empty()
    }

    pub(super) fn set_search(&mut self, text: &str) {
        let search = text.trim().to_lowercase();
        self.is_stale |= search != self.search;
        self.search = search;
    }

    pub(super) fn is_expanded(&self, id: EntityId) -> bool {
        !self.collapsed.contains(&id)
    }

    pub(super) fn set_expanded(&mut self, id: EntityId, is_expanded: bool) {
        self.is_stale |=
            if is_expanded { self.collapsed.remove(&id) } else { self.collapsed.insert(id) };
    }

    pub(super) fn expand_ancestors(&mut self, entity: EntityRef) {
        if !self.collapsed.is_empty() {
            for ancestor in entity.ancestors_inclusive().skip(1) {
                self.set_expanded(ancestor.id(), true);
            }
        }
    }

    pub(super) fn position(&self, slot: Slot) -> Option<usize> {
        self.search_by_rank(slot).ok().filter(|&index| self.slots[index] == slot)
    }

    pub(super) fn update(&mut self, world: &mut World) {
        self.is_stale |= self.take_renames(world);
        world.take_changes(&mut self.changes);
        let despawned = self.changes.despawned();
        let ranks = self.changes.ranks();
        let needs_rebuild = std::mem::take(&mut self.is_stale)
            || self.changes.is_reset()
            || despawned.len() + ranks.len() > MAX_INCREMENTAL_CHANGES;
        for &slot in
            despawned.iter().chain(ranks.iter().map(|(slot, _)| slot)).filter(|_| !needs_rebuild)
        {
            self.position(slot).map(|index| self.slots.remove(index));
        }
        for &(slot, rank) in ranks {
            self.ranks.resize(self.ranks.len().max(slot.index() + 1), 0);
            self.ranks[slot.index()] = rank;
        }
        if needs_rebuild {
            return self.rebuild(world);
        }
        for entity in ranks.iter().filter_map(|&(slot, _)| world.entity_at(slot)) {
            if let Some(index) =
                self.search_by_rank(entity.slot()).err().filter(|_| self.has_row(entity))
            {
                self.slots.insert(index, entity.slot());
            }
        }
    }

    /// Returns whether a rename may have changed the search results since the last call.
    fn take_renames(&mut self, world: &mut World) -> bool {
        if !self.is_searching() {
            self.name_changes = None;
            return false;
        }
        let changes = self
            .name_changes
            .get_or_insert_with(|| ChangeSet::new().without_poses().watch::<NameComponent>());
        world.take_changes(changes);
        !changes.components::<NameComponent>().is_empty()
    }

    fn search_by_rank(&self, slot: Slot) -> Result<usize, usize> {
        self.slots.binary_search_by_key(&self.ranks.get(slot.index()), |other| {
            self.ranks.get(other.index())
        })
    }

    fn has_row(&self, entity: EntityRef) -> bool {
        if self.is_searching() {
            entity.name().to_lowercase().contains(&self.search)
        } else {
            self.collapsed.is_empty()
                || entity
                    .ancestors_inclusive()
                    .skip(1)
                    .all(|ancestor| self.is_expanded(ancestor.id()))
        }
    }

    fn rebuild(&mut self, world: &World) {
        if self.is_searching() || self.collapsed.is_empty() {
            self.slots = world
                .entities()
                .filter(|&entity| self.has_row(entity))
                .map(EntityRef::slot)
                .collect();
            return;
        }
        self.slots.clear();
        let mut stack = vec![world.scene().children()];
        while let Some(siblings) = stack.last_mut() {
            match siblings.next() {
                Some(entity) => {
                    self.slots.push(entity.slot());
                    stack.extend(self.is_expanded(entity.id()).then(|| entity.children()));
                }
                None => _ = stack.pop(),
            }
        }
    }
}
