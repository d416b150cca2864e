//! Expands a prefab instance into entities, and rebuilds them when the prefab changes.

use std::{collections::BTreeMap, sync::Arc};

use caffeine_assets::FormatError;
use caffeine_ecs::{EntityId, EntityRef, Registry, Value, World, WorldError};
use foldhash::HashSet;

use super::{
    PrefabMember,
    cache::PrefabCache,
    diff::{ExpandedInstance, parse_child_ranks},
    field_overrides::{AppliedOverride, FieldOverrides},
    ids::parse_entity_id,
    keys::{
        EXPANDED, OVERRIDES, Overrides, UNDER, encode_overrides, get_entity_key, get_prefab_id,
        get_stored_overrides, update_entity_keys,
    },
    override_path::{ORDER_SUFFIX, OverridePath, OverrideTarget},
    template::{PrefabTemplate, is_inherited},
};
use crate::document::{edit::EditError, references::describe_entity};

/// Updates the [`PrefabMember`] of `subtree_root` and its descendants after an edit has spawned
/// them or changed their keys, and expands the collapsed instances among them.
pub(crate) fn sync_prefab_members(
    world: &mut World,
    registry: &Registry,
    subtree_root: EntityId,
) -> Result<(), EditError> {
    let Some(cache) = PrefabCache::from_world(world).cloned() else { return Ok(()) };
    let ids: Vec<_> = get_entity(world, subtree_root)?.subtree().map(EntityRef::id).collect();
    for id in ids {
        let entity = get_entity(world, id)?;
        let member = match get_prefab_id(entity, registry)
            .map(|prefab| cache.get_template(prefab, registry))
        {
            Some(Ok(template)) if get_entity_key(entity, registry, EXPANDED).is_none() => {
                expand_instance(world, registry, id, template)?;
                continue;
            }
            Some(template) => {
                template.ok().map(|template| PrefabMember { root: id, template, index: 0 })
            }
            None => entity.parent().and_then(|parent| parent.get::<PrefabMember>()?.find_child(id)),
        };
        match member {
            Some(member) => world.insert(id, member)?,
            None => drop(world.remove::<PrefabMember>(id)),
        }
    }
    Ok(())
}

/// Collapses the instance at `root`, and expands it again from `template` if that is `Some`.
pub(super) fn rebase_instance(
    world: &mut World,
    registry: &Registry,
    root: EntityId,
    template: Option<Arc<PrefabTemplate>>,
) -> Result<Option<FormatError>, EditError> {
    let Some(instance) = ExpandedInstance::from_root(get_entity(world, root)?) else {
        return Ok(None);
    };
    let overrides = encode_overrides(instance.compute_overrides(registry));
    let added: Vec<_> = instance.added.iter().map(|(child, _)| child.id()).collect();
    let parent_targets: Vec<_> = instance
        .compute_parent_targets(registry)
        .into_iter()
        .map(|(child, under)| (child.id(), under))
        .collect();
    let members = instance.members[1..].iter().map(|(entity, _)| (entity.id(), entity.is_hidden()));
    let members: Vec<_> = members.collect();

    for child in added {
        world.entity_mut(child)?.set_parent(Some(root), None)?;
    }
    for (child, under) in parent_targets {
        update_entity_keys(&mut world.entity_mut(child)?, registry, [(UNDER, under)])?;
    }
    for &(id, _) in &members {
        world.despawn(id);
    }
    let mut root_entity = world.entity_mut(root)?;
    let components = registry.read_all(root_entity.as_ref());
    for (name, _) in components.iter().filter(|(name, _)| is_inherited(0, name)) {
        registry.remove(&mut root_entity, name);
    }
    root_entity.remove::<PrefabMember>();
    update_entity_keys(&mut root_entity, registry, [(OVERRIDES, overrides), (EXPANDED, None)])?;

    let warning =
        template.map(|template| expand_instance(world, registry, root, template)).transpose()?;
    for (id, _) in members.into_iter().filter(|&(_, was_hidden)| was_hidden) {
        if let Ok(mut entity) = world.entity_mut(id) {
            entity.set_hidden(true);
        }
    }
    Ok(warning.flatten())
}

/// Expands the collapsed instance at `root`. Returns a warning if some overrides or added children
/// do not match the prefab; those are preserved.
pub(super) fn expand_instance(
    world: &mut World,
    registry: &Registry,
    root: EntityId,
    template: Arc<PrefabTemplate>,
) -> Result<Option<FormatError>, EditError> {
    let root_entity = get_entity(world, root)?;
    let overrides = get_stored_overrides(root_entity, registry);
    let added: Vec<_> = root_entity.children().map(EntityRef::id).collect();
    let mut expansion = InstanceExpander { world, registry, root, template, members: Vec::new() };
    let mut unmatched = Vec::new();
    expansion.spawn_members(&overrides, added, &mut unmatched)?;

    let mut stored = Overrides::new();
    let mut applied = Overrides::new();
    let mut field_overrides = BTreeMap::<_, FieldOverrides>::new();
    for (key, value) in overrides {
        let address = match OverridePath::parse(&key) {
            Some(OverridePath { entity, target: OverrideTarget::Field(component, path, kind) }) => {
                field_overrides
                    .entry((entity, component.into_owned()))
                    .or_default()
                    .add(path, kind, &value);
                continue;
            }
            address => address,
        };
        match address.and_then(|path| expansion.apply_override(&path, &value).map(|()| path.target))
        {
            // The entity now holds the added component. A stored copy would mask later field edits.
            Some(OverrideTarget::Component(_)) if value != Value::None => {}
            Some(_) => drop(applied.insert(key, value)),
            None => {
                unmatched.push(key.to_string());
                stored.insert(key, value);
            }
        }
    }
    for ((local_id, component), overrides) in field_overrides {
        let id = expansion.find_member(local_id);
        let entity = id.and_then(|id| expansion.world.entity_mut(id).ok());
        for AppliedOverride { key, value, is_matched } in
            overrides.apply_to(entity, registry, local_id, &component)
        {
            if !is_matched {
                unmatched.push(key.to_string());
                stored.insert(key, value);
            } else if !key.ends_with(ORDER_SUFFIX) {
                applied.insert(key, value);
            }
        }
    }
    // An override that a diff would not produce is stored, to survive the prefab's next change.
    if let Some(instance) =
        ExpandedInstance::from_root(get_entity(world, root)?).filter(|_| !applied.is_empty())
    {
        let differences = instance.compute_differences(registry, &Overrides::new());
        stored.extend(applied.into_iter().filter(|(key, value)| {
            let is_order = matches!(
                OverridePath::parse(key).map(|path| path.target),
                Some(OverrideTarget::Children)
            );
            differences.get(key).is_none_or(|differences| {
                is_order && parse_child_ranks(differences) != parse_child_ranks(value)
            })
        }));
    }
    let mut root_entity = world.entity_mut(root)?;
    let changes = [(OVERRIDES, encode_overrides(stored)), (EXPANDED, Some(Value::Bool(true)))];
    update_entity_keys(&mut root_entity, registry, changes)?;
    Ok(unmatched.first().map(|first| {
        let more = if unmatched.len() > 1 {
            format!(" and {} more", unmatched.len() - 1)
        } else {
            "".into()
        };
        let cause = format!("kept overrides that no longer match the prefab: {first}{more}");
        FormatError::at(describe_entity(root_entity.as_ref()), cause)
    }))
}

struct InstanceExpander<'a> {
    world: &'a mut World,
    registry: &'a Registry,
    root: EntityId,
    template: Arc<PrefabTemplate>,
    /// The entity of each template node spawned so far, or `None` if the instance lacks it.
    members: Vec<Option<EntityId>>,
}

impl InstanceExpander<'_> {
    /// Spawns the members, and reparents the root's `added` children to their target nodes.
    /// Children whose node is absent are listed in `unmatched`.
    fn spawn_members(
        &mut self,
        overrides: &Overrides,
        added: Vec<EntityId>,
        unmatched: &mut Vec<String>,
    ) -> Result<(), EditError> {
        let mut parent_targets = Vec::with_capacity(added.len());
        for id in added {
            let under = get_entity_key(get_entity(self.world, id)?, self.registry, UNDER)
                .map(parse_entity_id);
            parent_targets
                .push((id, under.map_or(Some(0), |id| self.template.get_node_index(Some(id?)))));
        }
        let added_targets: HashSet<_> = parent_targets.iter().copied().collect();
        for index in 0..self.template.nodes.len() {
            let is_removed = !overrides.is_empty()
                && index > 0
                && overrides.contains_key(
                    &OverrideTarget::Entity.to_key(self.template.get_local_id(index)),
                );
            let member = if is_removed { None } else { self.spawn_member(index, &added_targets)? };
            self.members.push(member);
        }
        for (id, index) in parent_targets {
            let parent = index.and_then(|index| self.members[index]);
            let mut child = self.world.entity_mut(id)?;
            if child.as_ref().get::<PrefabMember>().is_none_or(|member| member.root != self.root) {
                child.set_parent(parent.or(Some(self.root)), None)?;
            }
            match parent {
                Some(_) => update_entity_keys(&mut child, self.registry, [(UNDER, None)])?,
                None => {
                    unmatched.push(format!("the parent of {}", describe_entity(child.as_ref())))
                }
            }
        }
        Ok(())
    }

    /// `added` holds the instance's added children, each with the index of its target parent node.
    fn spawn_member(
        &mut self,
        index: usize,
        added: &HashSet<(EntityId, Option<usize>)>,
    ) -> Result<Option<EntityId>, EditError> {
        let member = PrefabMember { root: self.root, template: Arc::clone(&self.template), index };
        let id = self.template.get_member_id(self.root, index);
        let node = member.node();
        let parent = self.members.get(node.parent).copied().flatten();
        let mut entity = match self.world.entity(id) {
            _ if index == 0 => self.world.entity_mut(id)?,
            _ if parent.is_none() => return Ok(None),
            None => {
                let mut entity = self.world.spawn_with_id(id)?;
                entity.set_name(&node.name);
                entity.set_parent(parent, None)?;
                entity
            }
            // It was added to the instance, and applied to the prefab after the scene was saved.
            Some(existing) => {
                let has_expected_parent = existing.parent().map(EntityRef::id) == parent
                    || added.contains(&(id, Some(node.parent)));
                if !has_expected_parent || get_prefab_id(existing, self.registry).is_some() {
                    return Ok(None);
                }
                let mut existing = self.world.entity_mut(id)?;
                existing.set_parent(parent, None)?;
                return Ok(existing.insert(member).map(|()| Some(id))?);
            }
        };
        for (name, value) in member.get_inherited_components().iter() {
            // Components that the root was given while its prefab was missing are kept.
            if index > 0 || self.registry.read(entity.as_ref(), name).is_none() {
                self.registry.write(&mut entity, name, value)?;
            }
        }
        Ok(entity.insert(member).map(|()| Some(id))?)
    }

    /// Returns the entity whose id in the prefab is `local_id`, if the instance has it.
    fn find_member(&self, local_id: Option<EntityId>) -> Option<EntityId> {
        self.members[self.template.get_node_index(local_id)?]
    }

    /// Applies one override, other than a field's. Returns `None` if its target does not exist or
    /// rejects `value`.
    fn apply_override(&mut self, address: &OverridePath, value: &Value) -> Option<()> {
        let registry = self.registry;
        if let OverrideTarget::Entity = address.target {
            return Some(());
        }
        let id = self.find_member(address.entity)?;
        let mut entity = self.world.entity_mut(id).ok()?;
        match (&address.target, value) {
            (OverrideTarget::Name, Value::Text(name)) => entity.set_name(name),
            (OverrideTarget::Children, Value::List(_)) => self.reorder_children(id, value)?,
            (OverrideTarget::Component(name), Value::None) => registry.remove(&mut entity, name),
            (OverrideTarget::Component(name), _) => {
                registry.write(&mut entity, name, value).ok()?
            }
            _ => return None,
        }
        Some(())
    }

    /// Sorts the children of `parent` by `order`. Unlisted children go last.
    fn reorder_children(&mut self, parent: EntityId, order: &Value) -> Option<()> {
        let ranks = parse_child_ranks(order);
        let mut children: Vec<_> =
            self.world.entity(parent)?.children().map(EntityRef::id).collect();
        children.sort_by_key(|id| ranks.get(id).copied().unwrap_or(usize::MAX));
        let mut move_last = |id| self.world.entity_mut(id)?.set_parent(Some(parent), None);
        children.into_iter().try_for_each(&mut move_last).ok()
    }
}

pub(super) fn get_entity(world: &World, id: EntityId) -> Result<EntityRef<'_>, WorldError> {
    world.entity(id).ok_or(WorldError::NoSuchEntity(id))
}
