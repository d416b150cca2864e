//! Resolves merge conflicts by applying one side's values.

use std::ops::Range;

use caffeine_assets::FormatError;
use caffeine_ecs::{EntityId, EntityRef, Field, Registry, Value, World};

use super::{
    BASE, ConflictChoice, ConflictKind, ConflictValue, HierarchyPosition, MERGE_CONFLICTS,
    MergeConflict, OURS, THEIRS,
};
use crate::document::{
    edit::Edit,
    format::ENTITY_KEYS,
    patch::{Change, Operation, apply::apply_changes, decode_texts},
    prefab::build_entity_keys_edits,
};

impl Edit {
    /// Returns the edits that resolve the conflicts at `indices` of [`MergeConflict::from_world`]
    /// with `choice`, and remove them from the scene. `world` is restored before it returns.
    pub fn resolve_conflicts(
        world: &mut World,
        registry: &Registry,
        indices: Range<usize>,
        choice: ConflictChoice,
    ) -> Result<Vec<Self>, FormatError> {
        let mut conflicts = MergeConflict::from_world(world, registry);
        let mut edits = Vec::new();
        let mut undo_stack = Vec::new();
        let result = resolve_each(&mut conflicts, indices, choice, |conflict, side| {
            let conflict_edits = conflict.build_edits(world, registry, side)?;
            let undo = Self::apply_all(&conflict_edits, world, registry)
                .map_err(|error| conflict.create_error(Some(world), error))?;
            undo_stack.push(undo);
            edits.extend(conflict_edits);
            Ok(())
        });
        // Choosing a deletion also settles the conflicts of the deleted entities.
        conflicts.retain(|conflict| world.contains(conflict.entity) || conflict.entity().is_none());
        for undo in undo_stack.iter().rev() {
            Self::apply_all(undo, world, registry).map_err(FormatError::new)?;
        }
        let value = MergeConflict::encode_all(&conflicts);
        edits.push(Self::SetComponent {
            entity: EntityId::SCENE,
            component: MERGE_CONFLICTS.into(),
            value,
        });
        result.map(|()| edits)
    }
}

/// Calls `apply_side` for each of the `conflicts` at `indices`, unless `choice` keeps the current
/// values, and removes those conflicts.
pub(crate) fn resolve_each(
    conflicts: &mut Vec<MergeConflict>,
    indices: Range<usize>,
    choice: ConflictChoice,
    mut apply_side: impl FnMut(&MergeConflict, usize) -> Result<(), FormatError>,
) -> Result<(), FormatError> {
    if conflicts.get(indices.clone()).is_none() {
        return Err(FormatError::new(format_args!(
            "no merge conflicts at indices {indices:?}: the conflict count is {}",
            conflicts.len()
        )));
    }
    if let Some(side) = choice.get_side() {
        for index in indices.clone() {
            apply_side(&conflicts[index], side)?;
            follow_item_rename(conflicts, index, side);
        }
    }
    conflicts.drain(indices);
    Ok(())
}

/// If the conflict at `index` renames a list item, updates the paths of that item's conflicts.
fn follow_item_rename(conflicts: &mut [MergeConflict], index: usize, side: usize) {
    let entity = conflicts[index].entity;
    let [ConflictValue { path, sides }] = &conflicts[index].values[..] else { return };
    let (Some((field, item_path)), Some(Value::Text(name))) = (path.split_last(), &sides[side])
    else {
        return;
    };
    let is_item_name =
        matches!(&sides[OURS], Some(Value::Text(old)) if item_path.last() == Some(old));
    if field != "name" || !is_item_name {
        return;
    }
    let item_path = item_path.to_vec();
    let name = name.clone();
    let same_entity = conflicts.iter_mut().filter(|conflict| conflict.entity == entity);
    for value in same_entity.flat_map(|conflict| &mut conflict.values) {
        if value.path.starts_with(&item_path) {
            value.path[item_path.len() - 1].clone_from(&name);
        }
    }
}

impl MergeConflict {
    /// Returns the edits that give `world` the values of `side`.
    pub(crate) fn build_edits(
        &self,
        world: &World,
        registry: &Registry,
        side: usize,
    ) -> Result<Vec<Edit>, FormatError> {
        let (Some(entity), Some(first)) = (world.entity(self.entity), self.values.first()) else {
            return Ok(Vec::new());
        };
        let build_move = |value: &ConflictValue| build_move_edit(world, value, side);
        Ok(match (self.kind, &first.sides[side]) {
            (ConflictKind::Name, Some(Value::Text(name))) => {
                vec![Edit::Rename { entity: self.entity, name: name.clone() }]
            }
            (ConflictKind::Name, _) | (ConflictKind::Deletion, Some(_)) => Vec::new(),
            (ConflictKind::Deletion, None) => {
                let moves = self.values[1..].iter().filter_map(build_move);
                moves.chain([Edit::Despawn { entity: self.entity }]).collect()
            }
            (ConflictKind::Position, _) if side == THEIRS => {
                self.values.iter().filter_map(build_move).collect()
            }
            (ConflictKind::Position, _) => {
                self.values.iter().rev().filter_map(build_move).collect()
            }
            (ConflictKind::Value | ConflictKind::Order, _) => {
                let Some(component) = first.path.first() else { return Ok(Vec::new()) };
                let modify = |old: Option<Value>| {
                    let entry = old.map(|old| (component.clone().into(), old));
                    let mut components = Value::Map(entry.into_iter().collect());
                    self.apply_to_value(&mut components, side, Some(world))?;
                    Ok(components.get(component).cloned())
                };
                if component == ENTITY_KEYS {
                    return build_entity_keys_edits(world, registry, entity, modify);
                }
                let value = modify(registry.read(entity, component))?;
                vec![Edit::SetComponent {
                    entity: self.entity,
                    component: component.clone().into(),
                    value,
                }]
            }
        })
    }

    /// Gives `root`, a manifest or a map of components, the values of `side`.
    pub(crate) fn apply_to_value(
        &self,
        root: &mut Value,
        side: usize,
        world: Option<&World>,
    ) -> Result<(), FormatError> {
        // The merge kept the modified item or component, which may have been edited since.
        if let [ConflictValue { path, sides }] = &self.values[..]
            && side != BASE
            && path.first().is_some_and(|key| key != ENTITY_KEYS)
            && matches!(sides[side], Some(Value::Map(_)))
            && (sides[OURS].is_none() || sides[THEIRS].is_none())
        {
            return Ok(());
        }
        let create_change = |value: &ConflictValue| {
            let operation = match &value.sides[side] {
                Some(order) if self.kind == ConflictKind::Order => {
                    Operation::Reorder(decode_texts(order))
                }
                Some(new) => Operation::Set(new.clone()),
                None => Operation::Remove,
            };
            Change { path: value.path.clone(), operation }
        };
        let changes: Vec<_> = self.values.iter().map(create_change).collect();
        let unmatched = apply_changes("", root, &changes);
        if unmatched.iter().all(|&index| changes[index].operation == Operation::Remove) {
            return Ok(());
        }
        Err(self.create_error(world, "its target no longer exists"))
    }

    fn create_error(&self, world: Option<&World>, cause: impl std::fmt::Display) -> FormatError {
        FormatError::at(
            self.describe(world).subject,
            format_args!("cannot apply the chosen value: {cause}"),
        )
    }
}

/// Returns the edit that moves the entity of `value` to its position on `side`, unless it is there.
/// A parent or sibling that no longer exists is ignored.
fn build_move_edit(world: &World, value: &ConflictValue, side: usize) -> Option<Edit> {
    let entity = world.entity(value.path.first()?.parse().ok()?)?;
    let position = HierarchyPosition::from_value(value.sides[side].as_ref()?).ok()?;
    let get_parent_id = |entity: EntityRef| entity.parent().map(EntityRef::id);
    let parent = position.parent.filter(|&id| world.contains(id));
    let sibling = position.before.and_then(|id| world.entity(id));
    let before = sibling.filter(|&sibling| get_parent_id(sibling) == parent).map(EntityRef::id);
    let is_in_position =
        get_parent_id(entity) == parent && entity.next_sibling().map(EntityRef::id) == before;
    (!is_in_position).then_some(Edit::Move { entity: entity.id(), parent, before })
}
