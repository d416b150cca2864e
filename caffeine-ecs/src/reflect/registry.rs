//! The registry of component types, and type-erased access to components by name.

use std::any::TypeId;

use super::{
    Component, FieldError, FieldInfo, Key, Kind, PathSegment, Record, Value,
    unknown::{UnknownComponents, find_unknown_field, merge_unknown_fields},
};
use crate::{
    components::Transform,
    id::EntityId,
    world::{ChangeSet, EntityMut, EntityRef},
};

/// The metadata and type-erased accessors of a registered component type.
#[derive(Clone, Copy, Debug)]
pub struct ComponentInfo {
    /// The serialized name.
    pub name: &'static str,
    /// The first paragraph of the doc comment.
    pub doc: &'static str,
    /// The metadata of each field.
    pub fields: &'static [FieldInfo],
    /// The Rust type's id.
    pub type_id: TypeId,
    get: fn(EntityRef<'_>) -> Option<&dyn Record>,
    get_mut: for<'a> fn(&'a mut EntityMut) -> Option<&'a mut dyn Record>,
    insert: fn(&mut EntityMut, &Value) -> Result<(), FieldError>,
    remove: fn(&mut EntityMut) -> bool,
    copy: fn(EntityRef<'_>, &mut EntityMut),
    watch: fn(ChangeSet) -> ChangeSet,
}

impl ComponentInfo {
    fn new<T: Component>() -> Self {
        Self {
            name: T::NAME,
            doc: T::DOC,
            fields: T::FIELDS,
            type_id: TypeId::of::<T>(),
            get: |entity| Some(entity.get::<T>()?),
            get_mut: |entity| Some(entity.get_mut::<T>()?),
            insert: |entity, fields| {
                let mut component = T::default();
                component.set_from_map(fields)?;
                entity.insert_non_parent(component);
                Ok(())
            },
            remove: |entity| entity.remove::<T>(),
            copy: copy_component::<T>,
            watch: ChangeSet::watch::<T>,
        }
    }

    /// Returns the component of this type on `entity`, if it has one.
    #[inline]
    pub fn get<'w>(&self, entity: EntityRef<'w>) -> Option<&'w dyn Record> {
        (self.get)(entity)
    }

    /// The mutable version of [`get`](Self::get). It marks the component as changed.
    #[inline]
    pub fn get_mut<'a>(&self, entity: &'a mut EntityMut) -> Option<&'a mut dyn Record> {
        (self.get_mut)(entity)
    }

    /// Returns the default value of every field, as a [`Value::Map`].
    pub fn default_value(&self) -> Value {
        self.kind().default_value()
    }

    fn kind(&self) -> Kind {
        Kind::Record(self.fields)
    }
}

/// The component types that can be saved, inspected and edited by name.
///
/// Reads and writes also preserve *unregistered* components and fields, so a scene with a game's
/// own components round-trips through an editor that lacks them.
#[derive(Clone, Debug)]
pub struct Registry {
    /// `Transform`, then the others by name, so that files do not depend on the order of registration.
    components: Vec<ComponentInfo>,
    settings: Vec<ComponentInfo>,
}

impl Registry {
    /// Creates a registry that contains only [`Transform`].
    pub fn new() -> Self {
        Self { components: vec![ComponentInfo::new::<Transform>()], settings: Vec::new() }
    }

    /// Registers component type `T`, replacing any type with the same name.
    pub fn register<T: Component>(&mut self) -> &mut Self {
        self.components.retain(|info| info.name != T::NAME);
        self.components.push(ComponentInfo::new::<T>());
        self.components.sort_by_key(|info| get_sort_key(info.name));
        self
    }

    /// Registers a group of scene settings: a component of [`EntityId::SCENE`], saved at the top
    /// level.
    pub fn register_settings<T: Component>(&mut self) -> &mut Self {
        self.settings.retain(|info| info.name != T::NAME);
        self.settings.push(ComponentInfo::new::<T>());
        self
    }

    /// The component types, in serialization order.
    #[inline]
    pub fn components(&self) -> &[ComponentInfo] {
        &self.components
    }

    /// Returns the types that entity `id` can have: settings for the scene entity, otherwise
    /// components.
    #[inline]
    pub fn get_allowed_types(&self, id: EntityId) -> &[ComponentInfo] {
        if id == EntityId::SCENE { &self.settings } else { &self.components }
    }

    /// Returns the type called `name` among those that entity `id` can have.
    #[inline]
    pub fn find(&self, id: EntityId, name: &str) -> Option<&ComponentInfo> {
        self.get_allowed_types(id).iter().find(|info| info.name == name)
    }

    /// Iterates over the registered components of `entity`, in serialization order.
    #[inline]
    pub fn iter_components<'w>(
        &self,
        entity: EntityRef<'w>,
    ) -> impl Iterator<Item = (&ComponentInfo, &'w dyn Record)> {
        self.iter_component_types(entity).filter_map(move |info| Some((info, info.get(entity)?)))
    }

    /// Iterates over the registered types that `entity` has. Reading its archetype once is cheaper
    /// than one lookup per registered type.
    #[inline]
    fn iter_component_types(&self, entity: EntityRef) -> impl Iterator<Item = &ComponentInfo> {
        let stored = entity.stored_types();
        let has_type = |id| {
            id == TypeId::of::<Transform>()
                || stored.iter().any(|stored_type| stored_type.type_id() == id)
        };
        // `stored` includes `Slot` but not `Transform`, so its length still bounds the count.
        let types = self.get_allowed_types(entity.id()).iter();
        types.filter(move |info| has_type(info.type_id)).take(stored.len().max(1))
    }

    /// Returns all fields of `component`, including unknown ones, or `None` if `entity` lacks it.
    pub fn read(&self, entity: EntityRef, component: &str) -> Option<Value> {
        let original = UnknownComponents::get(entity, component);
        let Some(info) = self.find(entity.id(), component) else { return original.cloned() };
        let mut value = info.get(entity)?.to_map();
        if let Some(original) = original {
            merge_unknown_fields(&info.kind(), &mut value, original);
        }
        Some(value)
    }

    /// Returns all components of `entity`, including unknown ones, in serialization order.
    pub fn read_all(&self, entity: EntityRef) -> Vec<(Key, Value)> {
        let known =
            self.iter_components(entity).map(|(info, record)| (info.name.into(), record.to_map()));
        let mut components: Vec<(Key, Value)> = known.collect();
        let Some(unknown) = entity.get::<UnknownComponents>() else { return components };
        for (name, original) in &unknown.0 {
            match (
                self.find(entity.id(), name),
                components.iter_mut().find(|(known, _)| known == name),
            ) {
                (Some(info), Some((_, value))) => {
                    merge_unknown_fields(&info.kind(), value, original)
                }
                (Some(_), None) => {}
                (None, _) => components.push((name.clone().into(), original.clone())),
            }
        }
        if entity.id() != EntityId::SCENE {
            components.sort_by(|(a, _), (b, _)| get_sort_key(a).cmp(&get_sort_key(b)));
        }
        components
    }

    /// Adds or replaces `component`. Fields that `value` omits take their defaults.
    #[inline]
    pub fn write(
        &self,
        entity: &mut EntityMut,
        component: &str,
        value: &Value,
    ) -> Result<(), FieldError> {
        let info = self.find(entity.as_ref().id(), component);
        if let Some(info) = info {
            (info.insert)(entity, value).map_err(|error| error.with_parent(component))?;
        }
        if info.is_some_and(|info| find_unknown_field(&info.kind(), value).is_none()) {
            UnknownComponents::remove(entity, component);
        } else {
            UnknownComponents::insert(entity, component, value.clone());
        }
        Ok(())
    }

    /// Sets the value at `path` in `component`, and returns the previous value. The first segment
    /// of `path` names a field.
    pub fn write_field(
        &self,
        entity: &mut EntityMut,
        component: &str,
        path: &[PathSegment],
        new_value: Value,
    ) -> Result<Value, FieldError> {
        let no_such_field =
            || FieldError::new(format_args!("no field at path {path:?}")).with_parent(component);
        let info = self.find(entity.as_ref().id(), component);
        let fully_known =
            info.filter(|_| UnknownComponents::get(entity.as_ref(), component).is_none());
        // Fast path: converts only one field, which matters when the others are large.
        if let (Some(info), [PathSegment::Key(name), rest @ ..]) = (fully_known, path) {
            let index = info.fields.iter().position(|field| field.name == name);
            let (index, record) = index.zip((info.get_mut)(entity)).ok_or_else(no_such_field)?;
            let mut value = record.get(index);
            let old_value = value.replace_at(rest, new_value.clone()).ok_or_else(no_such_field)?;
            if find_unknown_field(&info.fields[index].kind, &value).is_none() {
                return record
                    .set(index, &value)
                    .map(|()| old_value)
                    .map_err(|error| error.with_parent(component));
            }
        }
        let mut value = self.read(entity.as_ref(), component).ok_or_else(no_such_field)?;
        let old_value = value.replace_at(path, new_value).ok_or_else(no_such_field)?;
        self.write(entity, component, &value).map(|()| old_value)
    }

    /// Removes a component, if the entity has it.
    pub fn remove(&self, entity: &mut EntityMut, component: &str) {
        if let Some(info) = self.find(entity.as_ref().id(), component) {
            (info.remove)(entity);
        }
        UnknownComponents::remove(entity, component);
    }

    /// Copies the name and every serializable component from `source` to `destination`.
    pub fn copy_components(&self, source: EntityRef, destination: &mut EntityMut) {
        destination.set_name(source.name());
        for info in self.iter_component_types(source) {
            (info.copy)(source, destination);
        }
        copy_component::<UnknownComponents>(source, destination);
    }

    /// Makes `changes` watch every serializable component and setting.
    pub(crate) fn watch_all(&self, changes: ChangeSet) -> ChangeSet {
        let types = self.components.iter().chain(&self.settings);
        types.fold(changes, |changes, info| (info.watch)(changes)).watch::<UnknownComponents>()
    }

    /// Iterates over the components of `entity` that are unregistered or have unknown fields. Each
    /// item is the component's name, the path of its first unknown field if it is registered, and
    /// its original value.
    pub fn iter_unknown_components<'w>(
        &self,
        entity: EntityRef<'w>,
    ) -> impl Iterator<Item = (&'w str, Option<String>, &'w Value)> {
        entity.get::<UnknownComponents>().into_iter().flat_map(|unknown| &unknown.0).map(
            move |(name, value)| {
                let field = self
                    .find(entity.id(), name)
                    .and_then(|info| find_unknown_field(&info.kind(), value));
                (name.as_str(), field, value)
            },
        )
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

fn copy_component<T: Clone + Send + Sync + 'static>(
    source: EntityRef,
    destination: &mut EntityMut,
) {
    if let Some(component) = source.get::<T>() {
        destination.insert_non_parent(component.clone());
    }
}

fn get_sort_key(name: &str) -> (bool, &str) {
    (name != Transform::NAME, name)
}
