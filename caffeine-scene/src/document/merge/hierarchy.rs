//! Merges the parents, the sibling order and the deletions of a scene's entities.

use caffeine_ecs::{EntityId, EntityRef, Field, Registry, Value, World};
use foldhash::{HashMap, HashSet};

use crate::document::{
    conflict::{BASE, ConflictKind, ConflictValue, HierarchyPosition, MergeConflict, OURS, THEIRS},
    edit::EditError,
    prefab::{compute_member_id, get_target_parent, set_target_parent},
};

/// The hierarchies of `[base, ours, theirs]` before the merge.
pub(super) struct HierarchyMerger<'a> {
    theirs: &'a World,
    registry: &'a Registry,
    positions: [HashMap<EntityId, HierarchyPosition>; 3],
    /// The entities that each side added, reparented or reordered.
    pub(super) moved: [HashSet<EntityId>; 3],
}

impl<'a> HierarchyMerger<'a> {
    pub(super) fn new(
        base: &World,
        ours: &World,
        theirs: &'a World,
        registry: &'a Registry,
    ) -> Self {
        let positions = [base, ours, theirs].map(|world| {
            world.entities().map(|entity| (entity.id(), get_position(entity, registry))).collect()
        });
        let moved = [
            HashSet::default(),
            find_moved_entities(base, ours, registry),
            find_moved_entities(base, theirs, registry),
        ];
        Self { theirs, registry, positions, moved }
    }

    fn contains(&self, side: usize, id: EntityId) -> bool {
        self.positions[side].contains_key(&id)
    }

    /// Inserts each entity that theirs added or moved directly after its previous sibling in
    /// theirs. Returns the entities that keep our position although theirs differs.
    pub(super) fn merge_positions(
        &self,
        ours: &mut World,
        added: &HashSet<EntityId>,
    ) -> Result<Vec<EntityId>, EditError> {
        let mut conflicting = Vec::new();
        for parent in self.theirs.scene().subtree() {
            let mut previous = None;
            for child in parent.children() {
                let id = child.id();
                let [base_parent, our_parent, their_parent] =
                    self.positions.each_ref().map(|side| Some(side.get(&id)?.parent));
                let keeps_our_position = !added.contains(&id)
                    && self.moved[OURS].contains(&id)
                    && (our_parent != base_parent || their_parent == base_parent);
                if keeps_our_position {
                    let is_conflict = if their_parent == our_parent {
                        self.moved[THEIRS].contains(&id)
                            && self.find_shared_next_sibling(OURS, id)
                                != self.find_shared_next_sibling(THEIRS, id)
                    } else {
                        their_parent != base_parent
                    };
                    conflicting.extend(is_conflict.then_some(id));
                } else if added.contains(&id) || self.moved[THEIRS].contains(&id) {
                    let siblings = match previous {
                        Some(previous) => ours.entity(previous).and_then(EntityRef::next_sibling),
                        None => {
                            ours.entity(parent.id()).and_then(|parent| parent.children().next())
                        }
                    };
                    // Our own additions at the same position stay before theirs.
                    let before = std::iter::successors(siblings, |other| other.next_sibling())
                        .map(EntityRef::id)
                        .find(|&other| self.contains(BASE, other) || self.contains(THEIRS, other));
                    let mut entity = ours.entity_mut(id)?;
                    if entity.set_parent(Some(parent.id()), before).is_ok() {
                        set_target_parent(
                            &mut entity,
                            self.registry,
                            get_target_parent(child, self.registry),
                        )?;
                    } else {
                        conflicting.push(id);
                    }
                }
                let is_position_final = !keeps_our_position || !self.contains(BASE, id);
                let merged_parent = ours
                    .entity(id)
                    .map(|entity| entity.parent().map_or(EntityId::SCENE, EntityRef::id));
                if is_position_final && merged_parent == Some(parent.id()) {
                    previous = Some(id);
                }
            }
        }
        Ok(conflicting)
    }

    /// Returns the first sibling after `id` on `side` that has the same parent on both sides.
    fn find_shared_next_sibling(&self, side: usize, id: EntityId) -> Option<EntityId> {
        let get_next = |id: &EntityId| self.positions[side].get(id)?.before;
        let get_parent = |side: usize, id: &EntityId| Some(self.positions[side].get(id)?.parent);
        std::iter::successors(get_next(&id), get_next)
            .find(|id| get_parent(OURS, id) == get_parent(THEIRS, id))
    }

    /// Deletes the entities that theirs deleted. A deleted subtree is kept whole if it contains an
    /// entity that is in `changed_in_ours`, or that theirs did not delete.
    pub(super) fn merge_deletions(&self, ours: &mut World, changed_in_ours: &HashSet<EntityId>) {
        let is_deleted = |id: EntityId| self.contains(BASE, id) && !self.contains(THEIRS, id);
        let mut kept = HashSet::default();
        let ids: Vec<_> = ours.entities().map(EntityRef::id).collect();
        let get_deleted_parent = |world: &World, id: EntityId| {
            world.entity(id)?.parent().map(EntityRef::id).filter(|&parent| is_deleted(parent))
        };
        for &id in ids.iter().rev() {
            if !is_deleted(id) || changed_in_ours.contains(&id) || kept.contains(&id) {
                kept.insert(id);
                kept.extend(get_deleted_parent(ours, id));
            }
        }
        for id in ids {
            if !kept.contains(&id) && get_deleted_parent(ours, id).is_none() {
                ours.despawn(id);
            }
        }
    }

    /// Returns the conflict of the entity `id`, whose position in `merged` is ours.
    pub(super) fn create_position_conflict(&self, merged: &World, id: EntityId) -> MergeConflict {
        // Under their parent, the entity would be its own ancestor unless these move too.
        let is_descendant = |ancestor: &EntityRef| {
            let merged = merged.entity(ancestor.id());
            merged.is_some_and(|entity| entity.ancestors_inclusive().any(|other| other.id() == id))
        };
        let ancestors = self.theirs.entity(id).into_iter().flat_map(EntityRef::ancestors_inclusive);
        let mut values: Vec<_> = ancestors
            .filter(is_descendant)
            .map(|entity| self.create_position_value(entity.id()))
            .collect();
        values.reverse();
        MergeConflict { entity: id, kind: ConflictKind::Position, values }
    }

    /// Returns a conflict for the root of each subtree of `merged` that one side deleted.
    pub(super) fn list_deletion_conflicts(&self, merged: &World) -> Vec<MergeConflict> {
        let mut conflicts = Vec::new();
        for deleter in [OURS, THEIRS] {
            let is_deleted = |entity: EntityRef| {
                self.contains(BASE, entity.id()) && !self.contains(deleter, entity.id())
            };
            let is_survivor = |entity: &EntityRef| {
                self.contains(deleter, entity.id())
                    && entity.parent().is_some_and(|parent| !self.contains(deleter, parent.id()))
            };
            for root in merged
                .entities()
                .filter(|&entity| is_deleted(entity) && !entity.parent().is_some_and(is_deleted))
            {
                let sides =
                    [BASE, OURS, THEIRS].map(|side| (side != deleter).then_some(Value::Bool(true)));
                let mut values = vec![ConflictValue { path: Vec::new(), sides }];
                values.extend(
                    root.subtree()
                        .filter(is_survivor)
                        .map(|entity| self.create_position_value(entity.id())),
                );
                conflicts.push(MergeConflict {
                    entity: root.id(),
                    kind: ConflictKind::Deletion,
                    values,
                });
            }
        }
        conflicts
    }

    fn create_position_value(&self, id: EntityId) -> ConflictValue {
        let sides = self.positions.each_ref().map(|side| side.get(&id).map(Field::to_value));
        ConflictValue { path: vec![id.to_string()], sides }
    }
}

/// Returns the position that `entity` has once the instance that it was added to is expanded.
fn get_position(entity: EntityRef, registry: &Registry) -> HierarchyPosition {
    let target = get_target_parent(entity, registry);
    let parent = entity.parent().map(EntityRef::id);
    HierarchyPosition {
        parent: parent
            .map(|parent| target.map_or(parent, |target| compute_member_id(parent, target))),
        before: entity.next_sibling().map(EntityRef::id),
    }
}

/// Returns the entities that `side` added, reparented or reordered. Among siblings, the longest
/// subsequence that kept its order counts as unmoved.
fn find_moved_entities(base: &World, side: &World, registry: &Registry) -> HashSet<EntityId> {
    let mut moved: HashSet<EntityId> = side.entities().map(EntityRef::id).collect();
    for parent in side.scene().subtree().filter(|parent| parent.children().next().is_some()) {
        let old_children = base.entity(parent.id()).into_iter().flat_map(EntityRef::children);
        let old_order: HashMap<EntityId, usize> =
            old_children.map(EntityRef::id).zip(0..).collect();
        let kept: Vec<(usize, EntityId)> = parent
            .children()
            .filter(|&child| {
                base.entity(child.id()).is_some_and(|old| {
                    get_target_parent(old, registry) == get_target_parent(child, registry)
                })
            })
            .filter_map(|child| Some((*old_order.get(&child.id())?, child.id())))
            .collect();
        // Longest increasing subsequence: `ends[n]` is the last item of the best one of length n +
        // 1.
        let mut ends = Vec::<usize>::new();
        let mut previous = Vec::new();
        for (index, (order, _)) in kept.iter().enumerate() {
            let length = ends.partition_point(|&end| kept[end].0 < *order);
            previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
            match ends.get_mut(length) {
                Some(end) => *end = index,
                None => ends.push(index),
            }
        }
        for index in std::iter::successors(ends.last().copied(), |&index| previous[index]) {
            moved.remove(&kept[index].1);
        }
    }
    moved
}
