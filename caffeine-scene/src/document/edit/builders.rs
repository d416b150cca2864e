//! Constructors for common edits and for entity records.

use caffeine_ecs::{
    Component, EntityId, EntityRef, Key, PathSegment, Record, Registry, Transform, Value,
};

use super::{Edit, EntityRecord};
use crate::document::patch::{apply::apply_changes, diff::diff_values};

impl Edit {
    /// Returns the edit that sets one top-level field.
    pub fn set_field(
        entity: EntityId,
        component: impl Into<Key>,
        field: impl Into<Key>,
        value: Value,
    ) -> Self {
        Self::SetField {
            entity,
            component: component.into(),
            path: vec![PathSegment::Key(field.into())],
            value,
        }
    }

    /// Returns the edit that changes `field` of `entity` as another entity's changed from `old` to
    /// `new`. The list items and script properties that did not change keep their own values. If
    /// nothing changed, it sets the whole field.
    pub fn repeat_field_change(
        entity: EntityRef,
        registry: &Registry,
        component: &'static str,
        field: &'static str,
        old: &Value,
        new: &Value,
    ) -> Self {
        let changes = diff_values(field, old, new, &|_| false);
        let own = registry.read(entity, component).and_then(|own| own.get(field).cloned());
        let mut value = own.filter(|_| !changes.is_empty()).unwrap_or_else(|| new.clone());
        apply_changes(field, &mut value, &changes);
        Self::set_field(entity.id(), component, field, value)
    }

    /// Returns the edit that adds or replaces a component.
    pub fn insert<T: Component>(entity: EntityId, component: &T) -> Self {
        Self::SetComponent { entity, component: T::NAME.into(), value: Some(component.to_map()) }
    }

    /// Returns an edit for each field in which `new` differs from `old`.
    pub fn diff_components<T: Component>(entity: EntityId, old: &T, new: &T) -> Vec<Self> {
        let changed = (0..T::FIELDS.len())
            .map(|index| (index, new.get(index)))
            .filter(|(index, value)| *value != old.get(*index));
        changed
            .map(|(index, value)| Self::set_field(entity, T::NAME, T::FIELDS[index].name, value))
            .collect()
    }

    /// Returns the edits that move `entity` in the hierarchy and preserve its world transform.
    pub fn reparent(
        entity: EntityRef,
        parent: Option<EntityRef>,
        before: Option<EntityId>,
    ) -> Vec<Self> {
        let mut edits =
            vec![Self::Move { entity: entity.id(), parent: parent.map(EntityRef::id), before }];
        let has_new_parent = parent.map(EntityRef::id) != entity.parent().map(EntityRef::id);
        let parent_from_world =
            parent.map(EntityRef::world_transform).unwrap_or_default().generalized_inverse();
        if let Some(parent_from_world) = parent_from_world.filter(|_| has_new_parent) {
            let local_transform =
                entity.transform().fit_to_affine(&(parent_from_world * entity.world_transform()));
            edits.extend(Self::diff_components::<Transform>(
                entity.id(),
                entity.transform(),
                &local_transform,
            ));
        }
        edits
    }
}

impl EntityRecord {
    /// Creates a root entity with a default transform and no other components.
    pub fn new(id: EntityId, name: impl Into<String>) -> Self {
        Self { id, name: name.into(), parent: None, components: Vec::new() }
    }

    /// Returns this record with `component` added.
    #[must_use]
    pub fn with<T: Component>(mut self, component: &T) -> Self {
        self.components.push((T::NAME.into(), Record::to_map(component)));
        self
    }
}
