//! Collects warnings about unknown components, fields and keys while a scene loads.

use std::collections::BTreeSet;

use caffeine_assets::FormatError;
use caffeine_ecs::{EntityId, EntityRef, Registry};

use super::ENTITY_KEYS;
use crate::document::{
    conflict::MERGE_CONFLICTS, prefab::is_instance_key, references::describe_entity,
};

/// Reports each unknown name once, however many entities have it.
#[derive(Default)]
pub(super) struct LoadWarnings {
    seen: BTreeSet<String>,
    pub(super) entries: Vec<FormatError>,
    /// Whether any entity has a prefab key. If not, the search for instances is skipped.
    pub(super) has_instances: bool,
}

impl LoadWarnings {
    /// Adds warnings for the unknown data of `entity`. `locate` returns the location in the file of
    /// a component and field name.
    #[inline]
    pub(super) fn record_unknown(
        &mut self,
        registry: &Registry,
        entity: EntityRef,
        locate: impl Fn(&str, &str) -> String,
    ) {
        for (component, field, raw_value) in registry.iter_unknown_components(entity) {
            let mut add_warning = |description: String, field: &str| {
                // Finding the line is slow, and more than 100 warnings are not useful.
                if self.seen.len() < 100 && self.seen.insert(description.clone()) {
                    let cause = format!(
                        "{}: unknown {description}; it has no effect, but is kept",
                        describe_entity(entity)
                    );
                    self.entries.push(FormatError::at(locate(component, field), cause));
                }
            };
            match field {
                Some(field) => add_warning(
                    format!("field \"{component}.{field}\""),
                    field.split('.').next().unwrap_or_default(),
                ),
                None if entity.id() == EntityId::SCENE && component == MERGE_CONFLICTS => {}
                None if entity.id() == EntityId::SCENE => {
                    add_warning(format!("key {component:?}"), "")
                }
                None if component == ENTITY_KEYS => {
                    for (key, _) in raw_value.entries().iter().filter(|(key, _)| key != "parent") {
                        if is_instance_key(entity, registry, key) {
                            self.has_instances = true;
                        } else {
                            add_warning(format!("key {key:?}"), key);
                        }
                    }
                }
                None => add_warning(format!("component {component:?}"), ""),
            }
        }
    }
}
