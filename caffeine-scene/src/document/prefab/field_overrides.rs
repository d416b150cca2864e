//! Applies the overrides of one component's fields, and lists them for an editor.

use std::collections::BTreeSet;

use caffeine_ecs::{EntityId, EntityMut, EntityRef, Key, Registry, Value};

use super::{
    PrefabMember,
    diff::diff_component,
    item_renames::{follow_item_renames, is_cell_path},
    keys::{OVERRIDES, get_entity_key, get_entry},
    override_path::{FieldOverride, OverridePath, OverrideTarget},
    template::is_inherited,
};
use crate::document::patch::{
    Change,
    apply::apply_changes,
    decode_texts, get_at_path,
    items::{Item, align_items, list_items, list_keys},
};

/// The saved overrides of the fields of one component of one entity.
#[derive(Default)]
pub(super) struct FieldOverrides {
    changes: Vec<Change>,
    /// The name and the saved item keys of each list.
    item_keys: Vec<(String, Vec<String>)>,
}

/// An override after [`FieldOverrides::apply_to`].
pub(super) struct AppliedOverride {
    pub(super) key: Key,
    /// The value to store for it in an expanded instance.
    pub(super) value: Value,
    pub(super) is_matched: bool,
}

impl FieldOverrides {
    pub(super) fn add(&mut self, mut path: Vec<String>, kind: FieldOverride, value: &Value) {
        match kind.to_operation(value) {
            Some(operation) => self.changes.push(Change { path, operation }),
            None => self.item_keys.push((path.swap_remove(0), decode_texts(value))),
        }
    }

    /// Applies the overrides to `component` of `entity`, whose id in the prefab is `local_id`. They
    /// are all unmatched if either is absent.
    pub(super) fn apply_to(
        mut self,
        entity: Option<EntityMut>,
        registry: &Registry,
        local_id: Option<EntityId>,
        component: &str,
    ) -> Vec<AppliedOverride> {
        let inherited =
            entity.as_ref().and_then(|entity| registry.read(entity.as_ref(), component));
        let mut is_matched = vec![false; self.changes.len()];
        if let Some((mut entity, inherited)) = entity.zip(inherited.as_ref()) {
            for (field, saved_keys) in &self.item_keys {
                follow_item_renames(component, inherited, field, saved_keys, &mut self.changes);
            }
            for index in write_changes(&mut entity, registry, component, inherited, &self.changes) {
                is_matched[index] = true;
            }
        }
        let describe = |(change, is_matched): (Change, bool)| {
            let (target, mut value) = OverrideTarget::from_change(component, change);
            // A stored override takes effect while the entity does not differ from the prefab.
            if let OverrideTarget::Field(_, path, FieldOverride::Value) = &target
                && matches!(value, Value::List(_) | Value::Map(_))
                && let Some(inherited) = inherited.as_ref().filter(|_| is_matched)
                && let Some(inherited) = get_at_path(inherited, path)
            {
                value = inherited.clone();
            }
            AppliedOverride { key: target.to_key(local_id), value, is_matched }
        };
        self.changes.into_iter().zip(is_matched).map(describe).collect()
    }
}

/// Writes `inherited` with `changes` to `component`, omitting those that it rejects. Returns the
/// indices of the changes that took effect.
fn write_changes(
    entity: &mut EntityMut,
    registry: &Registry,
    component: &str,
    inherited: &Value,
    changes: &[Change],
) -> Vec<usize> {
    let mut write = |indices: Vec<usize>| {
        let mut value = inherited.clone();
        let unmatched =
            apply_changes(component, &mut value, indices.iter().map(|&index| &changes[index]));
        registry.write(entity, component, &value).ok()?;
        let positions =
            (0..indices.len()).filter(|position| unmatched.binary_search(position).is_err());
        Some(positions.map(|position| indices[position]).collect::<Vec<_>>())
    };
    write((0..changes.len()).collect()).unwrap_or_else(|| {
        let is_valid = |&index: &usize| {
            is_cell_path(component, &changes[index].path) || write(vec![index]).is_some()
        };
        let valid = (0..changes.len()).filter(is_valid).collect();
        write(valid).or_else(|| write(Vec::new())).unwrap_or_default()
    })
}

/// The overrides of one component of a prefab instance's entity.
///
/// A path starts with a field's name, and continues with map keys,
/// [item keys](Self::list_item_keys) or a tile cell such as `3,-4`.
#[derive(Clone, Debug)]
pub struct ComponentOverrides {
    /// `None` if the instance added the component.
    inherited: Option<Value>,
    own: Value,
    paths: BTreeSet<Vec<String>>,
}

impl ComponentOverrides {
    /// Compares `component` of `entity` with the prefab's. Returns `None` if the entity lacks it,
    /// or instances do not inherit it. For a tile map, it visits every cell.
    pub fn from_entity(entity: EntityRef, registry: &Registry, component: &str) -> Option<Self> {
        let member =
            entity.get::<PrefabMember>().filter(|member| is_inherited(member.index, component))?;
        let own = registry.read(entity, component)?;
        let inherited = get_entry(&member.get_inherited_components(), component).cloned();
        let mut paths = BTreeSet::new();
        diff_component(component, inherited.as_ref(), &own, &|_| false, &mut |target, _| {
            match target {
                OverrideTarget::Field(_, path, _) => _ = paths.insert(path),
                _ => paths.extend(own.entries().iter().map(|(field, _)| vec![field.to_string()])),
            }
        });
        let root = entity.ancestors_inclusive().find(|other| other.id() == member.root);
        let stored = root.and_then(|root| get_entity_key(root, registry, OVERRIDES));
        for (key, _) in stored.into_iter().flat_map(Value::entries) {
            if let Some(OverridePath { entity, target: OverrideTarget::Field(name, path, kind) }) =
                OverridePath::parse(key)
                && entity == member.local_id()
                && name == component
                && kind != FieldOverride::Items
            {
                paths.insert(path);
            }
        }
        Some(Self { inherited, own, paths })
    }

    /// Iterates over the paths of the overrides, in ascending order.
    pub fn iter_paths(&self) -> impl Iterator<Item = &[String]> {
        self.paths.iter().map(Vec::as_slice)
    }

    /// Returns whether the value at `path`, or a part of it, is overridden.
    pub fn is_overridden(&self, path: &[String]) -> bool {
        self.paths.range(path.to_vec()..).next().is_some_and(|next| next.starts_with(path))
    }

    /// Returns whether the prefab has a value at `path`.
    pub fn is_inherited(&self, path: &[String]) -> bool {
        self.inherited.as_ref().is_some_and(|inherited| get_at_path(inherited, path).is_some())
    }

    /// Returns the key of each item of the entity's list at `path`, or `None` if that list is
    /// overridden only as a whole.
    pub fn list_item_keys(&self, path: &[String]) -> Option<Vec<String>> {
        let mut inherited = self.inherited.as_ref()?;
        let mut own = &self.own;
        let mut field = "";
        for key in path {
            (inherited, own) = if let Value::Map(_) = own {
                (inherited.get(key)?, own.get(key)?)
            } else {
                let inherited_items = list_items(field, inherited)?;
                let own_items = align_items(field, &inherited_items, own)?;
                (find_item(&inherited_items, key)?, find_item(&own_items, key)?)
            };
            field = key;
        }
        Some(list_keys(&align_items(field, &list_items(field, inherited)?, own)?))
    }
}

fn find_item<'v>(items: &[Item<'v>], key: &str) -> Option<&'v Value> {
    items.iter().find(|item| item.0 == key).map(|item| item.1)
}

/// Returns the fields of `component` that an instance overrides wholly or in part: all of them, if
/// it added the component.
pub fn list_overridden_fields(entity: EntityRef, registry: &Registry, component: &str) -> Vec<Key> {
    let Some(overrides) = ComponentOverrides::from_entity(entity, registry, component) else {
        return Vec::new();
    };
    let fields = overrides.own.entries().iter().map(|(field, _)| field);
    fields.filter(|field| overrides.is_overridden(&[field.to_string()])).cloned().collect()
}
