//! Accessors for the non-component keys of a prefab instance or of a child added to one.

use std::collections::BTreeMap;

#[cfg(feature = "tools")]
use caffeine_ecs::EntityId;
use caffeine_ecs::{AssetId, EntityMut, EntityRef, FieldError, Key, Registry, Value};

use crate::document::{format::ENTITY_KEYS, references::ReferenceTarget};

/// The prefab's id.
pub(super) const PREFAB: &str = "prefab";
/// All overrides of a collapsed instance. An expanded instance stores only those that a diff cannot
/// recover: overrides that have no effect, that equal the prefab's value, or that replace a whole
/// list or record. The last are stored with the prefab's value, which any difference replaces.
pub(crate) const OVERRIDES: &str = "overrides";
/// Marks an expanded instance, so that a record of it is not expanded again. It is never saved.
pub(super) const EXPANDED: &str = "expanded";
/// The prefab-local id of an added child's target parent.
pub(crate) const UNDER: &str = "under";

/// Values by [override path](super::override_path::OverridePath), in save and application order.
pub(super) type Overrides = BTreeMap<Key, Value>;

/// Returns whether `key` is a prefab key on `entity`.
pub(crate) fn is_instance_key(entity: EntityRef, registry: &Registry, key: &str) -> bool {
    key == UNDER
        || ([PREFAB, OVERRIDES].contains(&key) && get_prefab_id(entity, registry).is_some())
}

fn get_entity_keys<'w>(entity: EntityRef<'w>, registry: &Registry) -> Option<&'w Value> {
    // `ENTITY_KEYS` is the empty string, so it sorts first.
    let (name, _, keys) = registry.iter_unknown_components(entity).next()?;
    (name == ENTITY_KEYS).then_some(keys)
}

pub(super) fn get_entity_key<'w>(
    entity: EntityRef<'w>,
    registry: &Registry,
    key: &str,
) -> Option<&'w Value> {
    get_entity_keys(entity, registry)?.get(key)
}

/// Returns the prefab's id if `entity` is the root of an instance.
pub(super) fn get_prefab_id(entity: EntityRef, registry: &Registry) -> Option<AssetId> {
    let keys = get_entity_keys(entity, registry)?;
    match (ReferenceTarget::from_value(keys.get(PREFAB)?)?, keys.get(OVERRIDES)) {
        (ReferenceTarget::Asset(prefab), None | Some(Value::Map(_))) => Some(prefab),
        _ => None,
    }
}

/// Returns the [`UNDER`] key of a child that was added to a collapsed instance.
#[cfg(feature = "tools")]
pub(crate) fn get_target_parent(entity: EntityRef, registry: &Registry) -> Option<EntityId> {
    super::ids::parse_entity_id(get_entity_key(entity, registry, UNDER)?)
}

/// Sets or removes the [`UNDER`] key of `entity`.
#[cfg(feature = "tools")]
pub(crate) fn set_target_parent(
    entity: &mut EntityMut,
    registry: &Registry,
    target: Option<EntityId>,
) -> Result<(), FieldError> {
    update_entity_keys(entity, registry, [(UNDER, target.map(Value::Entity))])
}

pub(super) fn get_stored_overrides(root: EntityRef, registry: &Registry) -> Overrides {
    get_entity_key(root, registry, OVERRIDES)
        .into_iter()
        .flat_map(Value::entries)
        .cloned()
        .collect()
}

pub(super) fn encode_overrides(overrides: Overrides) -> Option<Value> {
    Some(Value::Map(overrides.into_iter().collect()))
}

/// Returns the keys of `entity` with `changes` applied, or `None` if no key remains.
pub(super) fn build_entity_keys<const N: usize>(
    entity: EntityRef,
    registry: &Registry,
    changes: [(&'static str, Option<Value>); N],
) -> Option<Value> {
    let mut keys = get_entity_keys(entity, registry).map_or(&[][..], Value::entries).to_vec();
    for (key, value) in changes {
        set_entry(&mut keys, key.into(), value);
    }
    (!keys.is_empty()).then_some(Value::Map(keys))
}

pub(super) fn update_entity_keys<const N: usize>(
    entity: &mut EntityMut,
    registry: &Registry,
    changes: [(&'static str, Option<Value>); N],
) -> Result<(), FieldError> {
    match build_entity_keys(entity.as_ref(), registry, changes) {
        Some(keys) => registry.write(entity, ENTITY_KEYS, &keys)?,
        None => registry.remove(entity, ENTITY_KEYS),
    }
    Ok(())
}

/// Replaces, appends or removes an entry.
pub(super) fn set_entry(entries: &mut Vec<(Key, Value)>, key: Key, value: Option<Value>) {
    match (entries.iter().position(|(name, _)| *name == key), value) {
        (Some(index), Some(value)) => entries[index].1 = value,
        (Some(index), None) => drop(entries.remove(index)),
        (None, value) => entries.extend(value.map(|value| (key, value))),
    }
}

pub(super) fn get_entry<'a>(entries: &'a [(Key, Value)], key: &str) -> Option<&'a Value> {
    entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
}
