//! Diffs entities and worlds into edits, and converts edits, to transfer changes between a scene
//! and a running copy of it.

use caffeine_ecs::{EntityId, EntityRef, Registry, World};
use caffeine_render::TileMap;

use super::{Edit, EditError, EntityRecord};
use crate::document::{format::ENTITY_KEYS, prefab::PrefabFiles};

impl Edit {
    /// Returns the entity that this edit adds, removes or changes.
    pub fn entity(&self) -> Option<EntityId> {
        match self {
            Self::Spawn { entities, .. } => entities.first().map(|root| root.id),
            Self::Despawn { entity }
            | Self::Move { entity, .. }
            | Self::Rename { entity, .. }
            | Self::SetComponent { entity, .. }
            | Self::SetField { entity, .. }
            | Self::TileLayer { entity, .. } => Some(*entity),
            Self::UsePrefabs(_) => None,
            Self::WithPrefabs { edits, .. } => edits.first()?.entity(),
        }
    }

    /// Returns the edits that turn `old` into `new`, the same entity in another world: one each for
    /// a differing parent, name, and registered component or field.
    pub fn diff_entities(old: EntityRef, new: EntityRef, registry: &Registry) -> Vec<Self> {
        let entity = old.id();
        let parent = new.parent().map(EntityRef::id);
        let mut edits = Vec::new();
        if old.parent().map(EntityRef::id) != parent {
            edits.push(Self::Move { entity, parent, before: None });
        }
        if old.name() != new.name() {
            edits.push(Self::Rename { entity, name: new.name().into() });
        }
        // Comparing tile maps as `Value`s would visit every cell.
        let unchanged_map =
            (old.get::<TileMap>() == new.get()).then(std::any::TypeId::of::<TileMap>);
        for info in registry
            .get_allowed_types(entity)
            .iter()
            .filter(|info| Some(info.type_id) != unchanged_map)
        {
            match (info.get(old), info.get(new)) {
                (Some(old), Some(new)) => {
                    let fields = info
                        .fields
                        .iter()
                        .enumerate()
                        .map(|(index, field)| (index, field.name, new.get(index)));
                    let changed = fields.filter(|(index, _, value)| *value != old.get(*index));
                    edits.extend(
                        changed.map(|(_, name, value)| {
                            Self::set_field(entity, info.name, name, value)
                        }),
                    );
                }
                (None, None) => {}
                (_, new) => {
                    let value = new.map(|component| component.to_map());
                    edits.push(Self::SetComponent { entity, component: info.name.into(), value });
                }
            }
        }
        edits
    }

    /// Returns the edits that turn `old` into `new`, which began as a copy of it. Sibling order is
    /// not changed.
    pub fn diff_worlds(old: &World, new: &World, registry: &Registry) -> Vec<Self> {
        let diff_entity = |entity: EntityRef| match old.entity(entity.id()) {
            Some(before) => Self::diff_entities(before, entity, registry),
            None => vec![Self::Spawn {
                entities: vec![EntityRecord::from_entity(entity, registry)],
                before: None,
            }],
        };
        let is_despawned = |entity: EntityRef| !new.contains(entity.id());
        let despawned = old
            .entities()
            .filter(|&entity| is_despawned(entity) && !entity.parent().is_some_and(is_despawned));
        let changes = std::iter::once(new.scene()).chain(new.entities()).flat_map(diff_entity);
        changes.chain(despawned.map(|entity| Self::Despawn { entity: entity.id() })).collect()
    }

    /// Converts `edits` for a running game, which has no prefabs: an instance is spawned as plain
    /// entities.
    pub fn flatten_prefabs(edits: &[Self], registry: &Registry) -> Result<Vec<Self>, EditError> {
        let mut converted = Vec::new();
        for edit in edits {
            match edit {
                Self::UsePrefabs(_) => {}
                Self::WithPrefabs { prefabs, edits } => {
                    for edit in edits {
                        converted.push(edit.expand_spawn(prefabs, registry)?);
                    }
                }
                edit => converted.push(edit.clone()),
            }
        }
        Ok(converted)
    }

    fn expand_spawn(&self, prefabs: &PrefabFiles, registry: &Registry) -> Result<Self, EditError> {
        let Self::Spawn { entities, before } = self else { return Ok(self.clone()) };
        let mut entities = entities.clone();
        let mut scratch = World::new();
        let parent = entities.first_mut().ok_or(EditError::NotASubtree)?.parent.take();
        prefabs.apply_to(&mut scratch, registry)?;
        Self::Spawn { entities, before: None }.apply(&mut scratch, registry)?;
        let record = |entity: EntityRef| {
            let mut record = EntityRecord::from_entity(entity, registry);
            record.components.retain(|(name, _)| name != ENTITY_KEYS);
            EntityRecord { parent: record.parent.or(parent), ..record }
        };
        Ok(Self::Spawn { entities: scratch.entities().map(record).collect(), before: *before })
    }
}
