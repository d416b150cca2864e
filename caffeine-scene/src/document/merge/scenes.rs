//! A three-way scene merge by entity and field. It edits our world in place, so the result cannot
//! have a parent cycle or a duplicate id.

use caffeine_ecs::{Component, EntityId, EntityRef, Registry, Value, World};
use foldhash::HashSet;

use super::{hierarchy::HierarchyMerger, stored_conflicts::StoredConflicts, values::ValueMerger};
use crate::{
    components::settings::EditorCamera,
    document::{
        conflict::{BASE, ConflictKind, MERGE_CONFLICTS, MergeConflict, OURS, THEIRS},
        edit::{Edit, EditError, EntityRecord},
        format::{AssetPaths, ENTITY_KEYS},
        prefab::{UNDER, get_target_parent, set_target_parent},
    },
};

/// Merges the changes from `base` to `theirs` into `ours`, and returns the new conflicts. They are
/// also stored in `ours`.
pub(crate) fn merge_scenes(
    mut base: World,
    ours: &mut World,
    theirs: &World,
    registry: &Registry,
) -> Result<Vec<MergeConflict>, EditError> {
    let stored = [&base, &*ours, theirs].map(|world| MergeConflict::from_world(world, registry));
    let StoredConflicts { mut unresolved, resolved_by_both } =
        StoredConflicts::from_versions(stored);
    for conflict in &resolved_by_both {
        // A base value that no longer applies leaves the base as it is.
        let edits = conflict.build_edits(&base, registry, BASE).unwrap_or_default();
        _ = Edit::apply_all(&edits, &mut base, registry);
    }
    let disputed_deletions =
        resolved_by_both.iter().filter(|conflict| conflict.kind == ConflictKind::Deletion);
    let disputed_ids: HashSet<_> = disputed_deletions.map(|conflict| conflict.entity).collect();

    let hierarchy = HierarchyMerger::new(&base, ours, theirs, registry);
    let find_changed = |world: &World, side: usize| -> HashSet<EntityId> {
        let differs = |entity: &EntityRef| {
            hierarchy.moved[side].contains(&entity.id())
                || disputed_ids.contains(&entity.id())
                || base.entity(entity.id()).is_none_or(|old| {
                    EntityRecord::from_entity(old, registry)
                        != EntityRecord::from_entity(*entity, registry)
                })
        };
        world.entities().filter(differs).map(EntityRef::id).collect()
    };
    let changed_in_ours = find_changed(ours, OURS);
    let changed_in_theirs = find_changed(theirs, THEIRS);

    let mut merger = SceneMerger { base: &base, theirs, registry, conflicts: Vec::new() };
    merger.merge_components(ours, theirs.scene())?;
    merger.merge_asset_paths(ours)?;
    let added = merger.add_entities(ours, &changed_in_theirs)?;
    for entity in theirs
        .entities()
        .filter(|entity| changed_in_theirs.contains(&entity.id()) && !added.contains(&entity.id()))
    {
        merger.merge_components(ours, entity)?;
    }
    let misplaced = hierarchy.merge_positions(ours, &added)?;
    hierarchy.merge_deletions(ours, &changed_in_ours);

    let mut conflicts = merger.conflicts;
    conflicts.extend(misplaced.into_iter().map(|id| hierarchy.create_position_conflict(ours, id)));
    conflicts.extend(hierarchy.list_deletion_conflicts(ours));
    unresolved.retain(|conflict| conflict.entity().is_none_or(|id| ours.contains(id)));
    unresolved.extend_from_slice(&conflicts);
    let value = MergeConflict::encode_all(&unresolved);
    Edit::SetComponent { entity: EntityId::SCENE, component: MERGE_CONFLICTS.into(), value }
        .apply(ours, registry)?;
    Ok(conflicts)
}

struct SceneMerger<'a> {
    base: &'a World,
    theirs: &'a World,
    registry: &'a Registry,
    conflicts: Vec<MergeConflict>,
}

impl SceneMerger<'_> {
    /// Adds the entities that theirs added, and restores each subtree that ours deleted if theirs
    /// changed an entity in it. Returns the ids of both.
    fn add_entities(
        &self,
        ours: &mut World,
        changed_in_theirs: &HashSet<EntityId>,
    ) -> Result<HashSet<EntityId>, EditError> {
        let mut added = HashSet::default();
        for entity in
            self.theirs.entities().filter(|entity| changed_in_theirs.contains(&entity.id()))
        {
            // An entity that we have too may have been moved under one that we deleted.
            for required in
                entity.ancestors_inclusive().skip(usize::from(ours.contains(entity.id())))
            {
                if ours.contains(required.id()) || !added.insert(required.id()) {
                    break;
                }
            }
        }
        for entity in self.theirs.entities() {
            let has_added_parent =
                entity.parent().is_some_and(|parent| added.contains(&parent.id()));
            if added.contains(&entity.id()) || (has_added_parent && !ours.contains(entity.id())) {
                added.insert(entity.id());
                self.registry.copy_components(entity, &mut ours.spawn_with_id(entity.id())?);
            }
        }
        Ok(added)
    }

    /// Merges the name and components of an entity that both sides have.
    fn merge_components(&mut self, ours: &mut World, theirs: EntityRef) -> Result<(), EditError> {
        let registry = self.registry;
        let mut entity = ours.entity_mut(theirs.id())?;
        let versions = [self.base.entity(theirs.id()), Some(entity.as_ref()), Some(theirs)];
        let names = versions.map(|entity| Some(Value::Text(entity?.name().into())));
        let contents = versions.map(|entity| Some(read_merged_content(entity?, registry)));
        let target_parent = get_target_parent(entity.as_ref(), registry);

        let mut merger = ValueMerger::new(theirs.id());
        if let Some(Value::Text(name)) = merger.merge_value(names.each_ref().map(Option::as_ref)) {
            entity.set_name(name);
        }
        for conflict in &mut merger.conflicts {
            conflict.kind = ConflictKind::Name;
        }
        let merged =
            merger.merge_value(contents.each_ref().map(Option::as_ref)).unwrap_or_default();
        for (name, _) in contents[OURS].iter().flat_map(Value::entries) {
            if merged.get(name).is_none() {
                registry.remove(&mut entity, name);
            }
        }
        for (name, value) in merged.entries() {
            registry.write(&mut entity, name, value)?;
        }
        set_target_parent(&mut entity, registry, target_parent)?;
        self.conflicts.append(&mut merger.conflicts);
        Ok(())
    }

    fn merge_asset_paths(&self, ours: &mut World) -> Result<(), EditError> {
        let paths =
            |world: &World| world.scene().get::<AssetPaths>().cloned().unwrap_or_default().0;
        let base = paths(self.base);
        let mut merged = paths(ours);
        for (id, path) in paths(self.theirs) {
            if merged.get(&id).is_none_or(|ours| base.get(&id) == Some(ours)) {
                merged.insert(id, path);
            }
        }
        Ok(ours.insert(EntityId::SCENE, AssetPaths(merged))?)
    }
}

/// Returns the components of `entity` that merge as values. The editor camera is per user, stored
/// conflicts merge as a list, and an added child's target parent is part of the hierarchy.
fn read_merged_content(entity: EntityRef, registry: &Registry) -> Value {
    let mut content = registry.read_all(entity);
    content.retain_mut(|(name, value)| match value {
        _ if entity.id() == EntityId::SCENE => {
            ![EditorCamera::NAME, MERGE_CONFLICTS].contains(&&**name)
        }
        Value::Map(keys) if *name == ENTITY_KEYS => {
            keys.retain(|(key, _)| key != UNDER);
            !keys.is_empty()
        }
        _ => true,
    });
    Value::Map(content)
}
