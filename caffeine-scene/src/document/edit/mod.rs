//! [`Edit`]: serializable, invertible commands that change a scene. Undo and the recovery journal
//! are built on them.

mod builders;
mod clipboard;
mod diff;
mod model;
mod tiles;

use caffeine_assets::FormatError;
use caffeine_ecs::{
    EntityId, EntityRef, FieldError, Key, PathSegment, Registry, Value, World, WorldError,
};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

pub use self::tiles::{LayerEdit, TileRun};
use super::{
    format::ENTITY_KEYS,
    prefab::{PrefabFiles, PrefabMember, sync_prefab_members},
    references::describe_entity,
};

/// A change to a scene, as plain data. Applying one returns the edit that undoes it.
///
/// Undo, the recovery journal and every panel share these, so no feature has undo code of its own.
/// Settings are edited as components of [`EntityId::SCENE`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Edit {
    /// Adds an entity and its descendants.
    Spawn {
        /// The subtree's root, then its descendants in hierarchy order.
        entities: Vec<EntityRecord>,
        /// The sibling to insert the root before. If `None`, it is appended.
        before: Option<EntityId>,
    },
    /// Removes an entity and its descendants. Undo restores their registered components, but not a
    /// game's unregistered ones.
    Despawn {
        /// The subtree's root.
        entity: EntityId,
    },
    /// Reparents or reorders an entity, keeping its local transform. A prefab member can only be
    /// reordered among its siblings.
    Move {
        /// The entity.
        entity: EntityId,
        /// Its new parent, if any.
        parent: Option<EntityId>,
        /// The sibling to insert it before. If `None`, it is appended.
        before: Option<EntityId>,
    },
    /// Renames an entity.
    Rename {
        /// The entity.
        entity: EntityId,
        /// Its new name.
        name: String,
    },
    /// Adds, replaces or removes a component.
    SetComponent {
        /// The entity.
        entity: EntityId,
        /// The component's saved name.
        component: Key,
        /// Its fields, of which any may be left out; or `None` to remove it.
        value: Option<Value>,
    },
    /// Sets a field, or a part of one.
    SetField {
        /// The entity.
        entity: EntityId,
        /// The component's saved name.
        component: Key,
        /// The field's name, then any path segments inside it.
        path: Vec<PathSegment>,
        /// The new value.
        value: Value,
    },
    /// Changes one layer of a tile map, without visiting unchanged cells.
    TileLayer {
        /// The entity.
        entity: EntityId,
        /// The layer's index in the map.
        layer: usize,
        /// The change.
        edit: LayerEdit,
    },
    /// Updates instances to these versions of their prefabs.
    UsePrefabs(PrefabFiles),
    /// Applies edits with instances temporarily at these prefab versions, then restores the world's
    /// own versions, where it has any. An old undo step thus finds the entities and values that it
    /// was recorded for, and prefab values that it restores do not become overrides.
    WithPrefabs {
        /// The prefab versions.
        prefabs: PrefabFiles,
        /// The edits.
        edits: Vec<Edit>,
    },
}

/// One entity as plain data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityRecord {
    /// Its id.
    pub id: EntityId,
    /// Its name.
    pub name: String,
    /// Its parent, if any.
    pub parent: Option<EntityId>,
    /// Its components by saved name, each a map of fields.
    pub components: Vec<(Key, Value)>,
}

impl EntityRecord {
    /// Copies an entity's saved data.
    pub fn from_entity(entity: EntityRef, registry: &Registry) -> Self {
        Self {
            id: entity.id(),
            name: entity.name().to_owned(),
            parent: entity.parent().map(EntityRef::id),
            components: registry.read_all(entity),
        }
    }

    fn spawn(
        &self,
        world: &mut World,
        registry: &Registry,
        before: Option<EntityId>,
    ) -> Result<(), EditError> {
        let mut entity = world.spawn_with_id(self.id)?;
        entity.set_name(&self.name);
        let mut initialize = || {
            entity.set_parent(self.parent, before)?;
            Ok(self
                .components
                .iter()
                .try_for_each(|(name, value)| registry.write(&mut entity, name, value))?)
        };
        initialize().inspect_err(|_| _ = world.despawn(self.id))
    }
}

/// The error of a rejected edit. The scene is unchanged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EditError {
    /// An entity does not exist, or the hierarchy change is invalid.
    #[error(transparent)]
    World(#[from] WorldError),
    /// A field does not accept the value.
    #[error(transparent)]
    Field(#[from] FieldError),
    /// The entities to spawn are not one root followed by its descendants.
    #[error("cannot spawn: the entities do not form one subtree")]
    NotASubtree,
    /// The edit violates a prefab constraint or a scene limit.
    #[error(transparent)]
    Prefab(#[from] FormatError),
}

impl Edit {
    /// Applies the edit, and returns its inverse.
    pub fn apply(&self, world: &mut World, registry: &Registry) -> Result<Self, EditError> {
        let get_hierarchy_position = |entity: EntityRef| {
            (entity.parent().map(EntityRef::id), entity.next_sibling().map(EntityRef::id))
        };
        match self {
            Self::Spawn { entities, before } => {
                let (root, descendants) = entities.split_first().ok_or(EditError::NotASubtree)?;
                let mut seen_ids = HashSet::from_iter([root.id]);
                let is_descendant = |record: &EntityRecord| {
                    record.parent.is_some_and(|id| seen_ids.contains(&id))
                        && seen_ids.insert(record.id)
                };
                descendants
                    .iter()
                    .all(is_descendant)
                    .then_some(())
                    .ok_or(EditError::NotASubtree)?;
                root.spawn(world, registry, *before)?;
                let spawned =
                    descendants.iter().try_for_each(|record| record.spawn(world, registry, None));
                let spawned = spawned.and_then(|()| sync_prefab_members(world, registry, root.id));
                spawned.inspect_err(|_| _ = world.despawn(root.id))?;
                Ok(Self::Despawn { entity: root.id })
            }
            &Self::Despawn { entity: id } => {
                let entity = world
                    .entity(id)
                    .filter(|_| id != EntityId::SCENE)
                    .ok_or(WorldError::NoSuchEntity(id))?;
                let entities = entity
                    .subtree()
                    .map(|entity| EntityRecord::from_entity(entity, registry))
                    .collect();
                let (_, before) = get_hierarchy_position(entity);
                world.despawn(id);
                Ok(Self::Spawn { entities, before })
            }
            &Self::Move { entity: id, parent, before } => {
                let mut entity = world.entity_mut(id)?;
                let old = get_hierarchy_position(entity.as_ref());
                let has_new_parent = parent.filter(|&id| id != EntityId::SCENE) != old.0;
                if has_new_parent
                    && entity.as_ref().get().and_then(PrefabMember::local_id).is_some()
                {
                    let cause = "cannot reparent an entity that is part of a prefab; \
                                 open that prefab, or unpack the instance first";
                    return Err(FormatError::at(describe_entity(entity.as_ref()), cause).into());
                }
                entity.set_parent(parent, before)?;
                Ok(Self::Move { entity: id, parent: old.0, before: old.1 })
            }
            Self::Rename { entity: id, name } => {
                let mut entity = world.entity_mut(*id)?;
                let old = entity.as_ref().name().to_owned();
                entity.set_name(name);
                Ok(Self::Rename { entity: *id, name: old })
            }
            Self::SetComponent { entity: id, component, value } => {
                let mut entity = world.entity_mut(*id)?;
                let old = registry.read(entity.as_ref(), component);
                match value {
                    Some(value) => registry.write(&mut entity, component, value)?,
                    None => registry.remove(&mut entity, component),
                }
                if component == ENTITY_KEYS {
                    sync_prefab_members(world, registry, *id)?;
                }
                Ok(Self::SetComponent { entity: *id, component: component.clone(), value: old })
            }
            Self::SetField { entity, component, path, value } => {
                let old = registry.write_field(
                    &mut world.entity_mut(*entity)?,
                    component,
                    path,
                    value.clone(),
                )?;
                Ok(Self::SetField {
                    entity: *entity,
                    component: component.clone(),
                    path: path.clone(),
                    value: old,
                })
            }
            Self::TileLayer { entity, layer, edit } => edit.apply(world, *entity, *layer),
            Self::UsePrefabs(prefabs) => {
                let old = PrefabFiles::from_world(world);
                prefabs.apply_to(world, registry).map(|_| Self::UsePrefabs(old))
            }
            Self::WithPrefabs { prefabs, edits } => {
                let world_prefabs = PrefabFiles::from_world(world);
                prefabs.apply_to(world, registry)?;
                let prefabs = PrefabFiles::from_world(world);
                let undo = Self::apply_each(edits, world, registry);
                if let Err(error) = world_prefabs.apply_to(world, registry) {
                    Self::apply_each(&undo?, world, registry)?;
                    return world_prefabs.apply_to(world, registry).and(Err(error));
                }
                Ok(Self::WithPrefabs { prefabs, edits: undo? })
            }
        }
    }

    /// Applies `edits` atomically, and returns their inverses in the order to apply them.
    ///
    /// In a world with prefabs, the result is one [`Edit::WithPrefabs`], so it stays valid when
    /// they change.
    pub fn apply_all(
        edits: &[Self],
        world: &mut World,
        registry: &Registry,
    ) -> Result<Vec<Self>, EditError> {
        let undo = Self::apply_each(edits, world, registry)?;
        let prefabs = PrefabFiles::from_world(world);
        // No-op edits are not wrapped, so that they still equal their inverses.
        let is_wrapping_unneeded = prefabs.is_empty()
            || matches!(undo[..], [Self::WithPrefabs { .. }])
            || edits.iter().eq(undo.iter().rev());
        Ok(if is_wrapping_unneeded { undo } else { Self::with_prefabs(prefabs, undo) })
    }

    fn apply_each(
        edits: &[Self],
        world: &mut World,
        registry: &Registry,
    ) -> Result<Vec<Self>, EditError> {
        let mut undo = Vec::with_capacity(edits.len());
        for edit in edits {
            match edit.apply(world, registry) {
                Ok(inverse) => undo.push(inverse),
                Err(error) => {
                    undo.iter()
                        .rev()
                        .try_for_each(|inverse| inverse.apply(world, registry).map(drop))?;
                    return Err(error);
                }
            }
        }
        undo.reverse();
        Ok(undo)
    }
}
