//! Preserves unregistered components and unknown fields, so that saving a scene loses no data.

use std::collections::BTreeMap;

use super::{Kind, Value};
use crate::world::{EntityMut, EntityRef};

/// The original value of each of an entity's components that is unregistered or has unknown fields,
/// keyed by component name.
#[derive(Clone, Default)]
pub(super) struct UnknownComponents(pub(super) BTreeMap<String, Value>);

impl UnknownComponents {
    #[inline]
    pub(super) fn get<'w>(entity: EntityRef<'w>, component: &str) -> Option<&'w Value> {
        entity.get::<Self>()?.0.get(component)
    }

    pub(super) fn insert(entity: &mut EntityMut, component: &str, value: Value) {
        match entity.get_mut::<Self>() {
            Some(unknown) => drop(unknown.0.insert(component.to_owned(), value)),
            None => entity.insert_non_parent(Self([(component.to_owned(), value)].into())),
        }
    }

    #[inline]
    pub(super) fn remove(entity: &mut EntityMut, component: &str) {
        let Some(unknown) = entity.get_mut::<Self>() else { return };
        unknown.0.remove(component);
        if unknown.0.is_empty() {
            entity.remove::<Self>();
        }
    }
}

/// Returns the path of the first field in `value` that `kind` does not declare.
pub(super) fn find_unknown_field(kind: &Kind, value: &Value) -> Option<String> {
    match (kind, value) {
        (Kind::Optional(inner), _) => find_unknown_field(inner, value),
        (Kind::List(inner), Value::List(items)) => {
            items.iter().find_map(|item| find_unknown_field(inner, item))
        }
        (Kind::Map(inner), Value::Map(entries)) => {
            entries.iter().find_map(|(_, item)| find_unknown_field(inner, item))
        }
        (Kind::Record(fields), Value::Map(entries)) => entries.iter().find_map(|(name, item)| {
            match fields.iter().find(|field| field.name == name) {
                Some(_) if !matches!(item, Value::List(_) | Value::Map(_)) => None,
                Some(field) => {
                    find_unknown_field(&field.kind, item).map(|path| format!("{name}.{path}"))
                }
                None => Some(name.to_string()),
            }
        }),
        _ => None,
    }
}

/// Copies the fields that `kind` does not declare from `original` into `current`.
pub(super) fn merge_unknown_fields(kind: &Kind, current: &mut Value, original: &Value) {
    match (kind, current, original) {
        (Kind::Optional(inner), current, _) => merge_unknown_fields(inner, current, original),
        (Kind::List(inner), Value::List(items), Value::List(original)) => {
            for (item, original) in items.iter_mut().zip(original) {
                merge_unknown_fields(inner, item, original);
            }
        }
        (Kind::Map(inner), Value::Map(entries), _) => {
            let original: foldhash::HashMap<_, _> =
                original.entries().iter().map(|(key, item)| (key, item)).collect();
            for (key, item) in entries {
                if let Some(original) = original.get(key) {
                    merge_unknown_fields(inner, item, original);
                }
            }
        }
        (Kind::Record(fields), Value::Map(entries), _) => {
            for (name, original) in original.entries() {
                match fields.iter().position(|field| field.name == name) {
                    Some(index) => {
                        merge_unknown_fields(&fields[index].kind, &mut entries[index].1, original)
                    }
                    None => entries.push((name.clone(), original.clone())),
                }
            }
        }
        _ => {}
    }
}
