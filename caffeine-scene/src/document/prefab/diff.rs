//! Diffs an expanded instance against its prefab to compute its overrides and its collapsed form.

use std::cell::LazyCell;

use caffeine_assets::FormatError;
use caffeine_ecs::{EntityId, EntityRef, Key, Registry, SlotSet, Value, World};
use foldhash::{HashMap, HashSet};

use super::{
    PrefabMember,
    cache::PrefabCache,
    ids::parse_entity_id,
    item_renames::add_item_keys,
    keys::{
        EXPANDED, OVERRIDES, Overrides, UNDER, build_entity_keys, encode_overrides, get_entity_key,
        get_entry, get_stored_overrides, set_entry,
    },
    metrics::add_override_chunks,
    override_path::{FieldOverride, OverridePath, OverrideTarget},
    template::is_inherited,
};
use crate::document::{
    format::{ENTITY_KEYS, SceneSize, read_validated_components},
    patch::{diff::diff_values, is_equivalent},
};

/// The entities of an expanded instance, split into prefab members and added children.
pub(super) struct ExpandedInstance<'w> {
    /// The entities that come from the prefab, in hierarchy order.
    pub(super) members: Vec<(EntityRef<'w>, &'w PrefabMember)>,
    /// Their other children, in hierarchy order, each with its parent's id in the prefab.
    pub(super) added: Vec<(EntityRef<'w>, Option<EntityId>)>,
}

impl<'w> ExpandedInstance<'w> {
    /// Returns `None` unless `root` is the root of an expanded instance.
    pub(super) fn from_root(root: EntityRef<'w>) -> Option<Self> {
        let root_member = root.get::<PrefabMember>().filter(|member| member.index == 0)?;
        let mut expanded = Self { members: vec![(root, root_member)], added: Vec::new() };
        let mut path = vec![(root_member, root.children())];
        while let Some((parent, children)) = path.last_mut() {
            match children.next().map(|child| (child, get_child_member(parent, child))) {
                Some((child, Some(member))) => {
                    expanded.members.push((child, member));
                    path.push((member, child.children()));
                }
                Some((child, None)) => expanded.added.push((child, parent.local_id())),
                None => drop(path.pop()),
            }
        }
        Some(expanded)
    }

    /// Returns whether the instance has no overrides and no added children.
    pub(super) fn is_unmodified(&self, registry: &Registry) -> bool {
        self.added.is_empty() && self.compute_overrides(registry).is_empty()
    }

    /// Returns the added children whose [`UNDER`] key changes when they are reparented to the root,
    /// each with the new value.
    pub(super) fn compute_parent_targets(
        &self,
        registry: &Registry,
    ) -> Vec<(EntityRef<'w>, Option<Value>)> {
        let present: LazyCell<HashSet<_>, _> =
            LazyCell::new(|| self.members.iter().map(|(_, member)| member.node().id).collect());
        let get_target = |&(child, parent): &(EntityRef<'w>, Option<EntityId>)| match parent {
            Some(parent) => Some((child, Some(Value::Entity(parent)))),
            // Its target parent was absent from another instance, and it has since been moved to
            // this one.
            None => {
                let target_parent = parse_entity_id(get_entity_key(child, registry, UNDER)?)?;
                present.contains(&target_parent).then_some((child, None))
            }
        };
        self.added.iter().filter_map(get_target).collect()
    }

    /// Returns the differences between the members and the prefab's entities. A list or record that
    /// has a key in `stored` is compared as a whole.
    pub(super) fn compute_differences(&self, registry: &Registry, stored: &Overrides) -> Overrides {
        let mut differences = Overrides::new();
        for &(entity, member) in &self.members {
            let mut on_difference = |target: OverrideTarget, value| {
                drop(differences.insert(target.to_key(member.local_id()), value))
            };
            if member.index > 0 && entity.name() != member.node().name {
                on_difference(OverrideTarget::Name, Value::Text(entity.name().into()));
            }
            let inherited = member.get_inherited_components();
            let own = registry.read_all(entity);
            for (name, _) in inherited.iter().filter(|(name, _)| get_entry(&own, name).is_none()) {
                on_difference(OverrideTarget::Component(name.clone()), Value::None);
            }
            for (name, value) in own.iter().filter(|(name, _)| is_inherited(member.index, name)) {
                let is_atomic = |path: &[String]| {
                    let target =
                        OverrideTarget::Field(name.clone(), path.to_vec(), FieldOverride::Value);
                    !path.is_empty() && stored.contains_key(&target.to_key(member.local_id()))
                };
                diff_component(
                    name,
                    get_entry(&inherited, name),
                    value,
                    &is_atomic,
                    &mut on_difference,
                );
            }
            diff_children(entity, member, &mut differences);
        }
        differences
    }

    /// Returns the differences, plus the stored overrides that no difference replaces.
    pub(super) fn compute_overrides(&self, registry: &Registry) -> Overrides {
        let mut stored = get_stored_overrides(self.members[0].0, registry);
        let mut differences = self.compute_differences(registry, &stored);
        stored.retain(|key, _| !is_superseded(key, &differences));
        for &(entity, member) in if stored.is_empty() { &[][..] } else { &self.members } {
            // A stored order that also lists absent children is preferred while it matches the
            // actual order.
            let key = OverrideTarget::Children.to_key(member.local_id());
            let Some(ranks) = stored.get(&key).map(parse_child_ranks) else { continue };
            let get_sort_key = |child: EntityRef| {
                (
                    ranks.get(&child.id()).copied().unwrap_or(usize::MAX),
                    get_default_rank(member, child),
                )
            };
            let is_stored_preferred = entity.children().map(get_sort_key).is_sorted()
                && differences.get(&key).is_none_or(|actual| parse_child_ranks(actual) != ranks);
            if is_stored_preferred { &mut differences } else { &mut stored }.remove(&key);
        }
        stored.append(&mut differences);
        add_item_keys(&mut stored, self.members.iter().map(|&(_, member)| member));
        stored
    }
}

/// Returns whether one of `differences` replaces or removes the target of the field override `key`,
/// or a value that contains it.
fn is_superseded(key: &str, differences: &Overrides) -> bool {
    let Some(OverridePath { entity, target: OverrideTarget::Field(component, path, _) }) =
        OverridePath::parse(key)
    else {
        return false;
    };
    let containing = (1..=path.len()).flat_map(|length| {
        [FieldOverride::Value, FieldOverride::Removed]
            .map(|kind| OverrideTarget::Field(component.clone(), path[..length].to_vec(), kind))
    });
    let mut targets = containing.chain([OverrideTarget::Component(component.clone())]);
    targets.any(|target| differences.contains_key(&target.to_key(entity)))
}

/// Returns the member data of `child` if `parent` is its parent in the prefab. Code can reparent an
/// entity without an edit, and it is then no longer a member.
fn get_child_member<'w>(parent: &PrefabMember, child: EntityRef<'w>) -> Option<&'w PrefabMember> {
    child.get::<PrefabMember>().filter(|member| {
        member.root == parent.root && member.index > 0 && member.node().parent == parent.index
    })
}

/// Calls `on_difference` for each part of `own` that differs from `inherited`, or once for the
/// whole component if they cannot be compared by field. `is_atomic` is that of [`diff_values`].
pub(super) fn diff_component(
    name: &str,
    inherited: Option<&Value>,
    own: &Value,
    is_atomic: &dyn Fn(&[String]) -> bool,
    on_difference: &mut impl FnMut(OverrideTarget, Value),
) {
    match (inherited, own) {
        (Some(inherited), own) if is_equivalent(inherited, own) => {}
        (Some(inherited @ Value::Map(old)), Value::Map(_))
            if old.iter().all(|(field, _)| own.get(field).is_some()) =>
        {
            for change in diff_values(name, inherited, own, is_atomic) {
                let (target, value) = OverrideTarget::from_change(name, change);
                on_difference(target, value);
            }
        }
        _ => on_difference(OverrideTarget::Component(name.into()), own.clone()),
    }
}

/// Maps each entity in a child order override to its index.
pub(super) fn parse_child_ranks(order: &Value) -> HashMap<EntityId, usize> {
    let mut ranks = HashMap::default();
    order.for_each_leaf(&mut |leaf| {
        let rank = ranks.len();
        ranks.extend(parse_entity_id(leaf).map(|id| (id, rank)));
    });
    ranks
}

/// Without an override, children are in the prefab's order, followed by the added ones.
fn get_default_rank(parent: &PrefabMember, child: EntityRef) -> usize {
    get_child_member(parent, child).map_or(usize::MAX, |child| child.index)
}

/// Adds overrides for removed children, and for a non-default child order.
fn diff_children(entity: EntityRef, member: &PrefabMember, differences: &mut Overrides) {
    let mut ranks: Vec<_> =
        entity.children().map(|child| get_default_rank(member, child)).collect();
    if !ranks.is_sorted() {
        let order = entity.children().map(|child| Value::Entity(child.id())).collect();
        differences.insert(OverrideTarget::Children.to_key(member.local_id()), Value::List(order));
        ranks.sort_unstable();
    }
    for &index in member.node().children.iter().filter(|index| ranks.binary_search(index).is_err())
    {
        differences.insert(
            OverrideTarget::Entity.to_key(member.template.get_local_id(index)),
            Value::None,
        );
    }
}

/// An entity's parent and components as written to a file. For instances they differ from the
/// world's.
#[derive(Clone)]
pub(crate) struct SerializedEntity {
    pub(crate) parent: Option<EntityId>,
    pub(crate) components: Vec<(Key, Value)>,
}

/// Removes the prefab members from `entities`, which lists the entities of `world`. Returns the
/// serialized form of the instance roots and reparented added children, and adds their overrides to
/// `size`.
pub(crate) fn collapse_instances(
    world: &World,
    registry: &Registry,
    entities: &mut Vec<EntityRef>,
    size: &mut SceneSize,
) -> Result<HashMap<EntityId, SerializedEntity>, FormatError> {
    let mut collapsed = HashMap::<_, SerializedEntity>::default();
    if PrefabCache::from_world(world).is_none() {
        return Ok(collapsed);
    }
    let mut excluded = SlotSet::default();
    // In reverse, so that an instance added to another is collapsed before it is reparented.
    for (root, expanded) in entities
        .iter()
        .rev()
        .filter_map(|&entity| Some((entity, ExpandedInstance::from_root(entity)?)))
    {
        for &(entity, _) in &expanded.members[1..] {
            read_validated_components(registry, entity)?;
            excluded.insert(entity.slot());
        }
        let mut components = read_validated_components(registry, root)?;
        components.retain(|(name, _)| !is_inherited(0, name));
        let overrides = encode_overrides(expanded.compute_overrides(registry));
        add_override_chunks(size, overrides.as_ref())?;
        let changes = [(OVERRIDES, overrides), (EXPANDED, None)];
        set_entry(&mut components, ENTITY_KEYS.into(), build_entity_keys(root, registry, changes));
        let parent = root.parent().map(EntityRef::id);
        collapsed.insert(root.id(), SerializedEntity { parent, components });

        for (child, under) in expanded.compute_parent_targets(registry) {
            let mut components = match collapsed.remove(&child.id()) {
                Some(instance) => instance.components,
                None => read_validated_components(registry, child)?,
            };
            let mut keys =
                get_entry(&components, ENTITY_KEYS).map_or(&[][..], Value::entries).to_vec();
            set_entry(&mut keys, UNDER.into(), under);
            let keys = (!keys.is_empty()).then_some(Value::Map(keys));
            set_entry(&mut components, ENTITY_KEYS.into(), keys);
            // Restores the order of a loaded entity: the keys follow the transform.
            components[1..].sort_by_key(|(name, _)| name != ENTITY_KEYS);
            collapsed.insert(child.id(), SerializedEntity { parent: Some(root.id()), components });
        }
    }
    entities.retain(|entity| !excluded.contains(entity.slot()));
    Ok(collapsed)
}
