//! Collects the settings, asset table and entities of a world that the text and binary writers
//! save.

use std::collections::{BTreeMap, BTreeSet};

use caffeine_assets::{Catalog, FormatError, ProjectPath};
use caffeine_ecs::{
    AssetId, Component, EntityId, EntityRef, Key, Registry, SlotSet, Transient, Value, World,
};
use caffeine_render::MeshRenderer;
use foldhash::HashMap;
use rayon::prelude::*;

use super::{AssetPaths, ENTITIES_PER_TASK};
use crate::document::{
    prefab::{SerializedEntity, collapse_instances, compute_world_size, share_prefab_cache},
    references::{ReferenceTarget, describe_entity, get_last_known_path, visit_entity_references},
};

/// The input of both scene writers.
pub(super) struct SerializableScene<'a> {
    pub(super) registry: &'a Registry,
    pub(super) settings: Vec<(Key, Value)>,
    pub(super) assets: BTreeMap<AssetId, ProjectPath>,
    /// In hierarchy order.
    pub(super) entities: Vec<EntityRef<'a>>,
    collapsed: HashMap<EntityId, SerializedEntity>,
}

impl<'a> SerializableScene<'a> {
    /// Returns an error if `world` would exceed a scene limit when it is loaded again.
    pub(super) fn from_world(
        world: &'a World,
        registry: &'a Registry,
        catalog: Option<&Catalog>,
    ) -> Result<Self, FormatError> {
        let mut size = compute_world_size(world, registry)?;
        let mut entities = collect_persistent_entities(world);
        let collapsed = collapse_instances(world, registry, &mut entities, &mut size)?;
        let settings = collect_settings(world, registry)?;
        let mut scene = Self { registry, settings, assets: BTreeMap::new(), entities, collapsed };
        let used = scene.collect_used_assets(world, catalog).into_iter();
        scene.assets.extend(
            used.filter_map(|id| Some((id, get_last_known_path(world, catalog, id)?.clone()))),
        );
        Ok(scene)
    }

    /// Returns the parent and components to write for `entity`.
    #[inline]
    pub(super) fn serialize_entity(
        &self,
        entity: EntityRef,
    ) -> Result<SerializedEntity, FormatError> {
        self.collapsed.get(&entity.id()).cloned().map(Ok).unwrap_or_else(|| {
            let components = read_validated_components(self.registry, entity)?;
            Ok(SerializedEntity { parent: entity.parent().map(EntityRef::id), components })
        })
    }

    fn collect_used_assets(&self, world: &World, catalog: Option<&Catalog>) -> BTreeSet<AssetId> {
        let collect_used = |entities: &[EntityRef]| {
            let mut used = BTreeSet::new();
            let mut record_target = |target| {
                if let Some(ReferenceTarget::Asset(id)) = target {
                    // An embedded image is resolved through its model.
                    let embedding_model =
                        catalog.and_then(|catalog| catalog.get_embedding_model(id));
                    used.insert(embedding_model.map_or(id, |model| model.id));
                }
            };
            for &entity in entities {
                match self.collapsed.get(&entity.id()) {
                    Some(collapsed) => {
                        for (_, value) in &collapsed.components {
                            value.for_each_leaf(&mut |leaf| {
                                record_target(ReferenceTarget::from_value(leaf))
                            });
                        }
                    }
                    None => visit_entity_references(entity, self.registry, &mut |reference| {
                        record_target(Some(reference.to))
                    }),
                }
            }
            used
        };
        let mut used: BTreeSet<AssetId> =
            self.entities.par_chunks(ENTITIES_PER_TASK).flat_map_iter(collect_used).collect();
        used.extend(collect_used(&[world.scene()]));
        used
    }
}

/// Returns every registered settings group, with defaults for those that `world` lacks, followed by
/// the unknown groups.
fn collect_settings(world: &World, registry: &Registry) -> Result<Vec<(Key, Value)>, FormatError> {
    let mut settings = read_validated_components(registry, world.scene())?;
    for (index, info) in registry.get_allowed_types(EntityId::SCENE).iter().enumerate() {
        if info.get(world.scene()).is_none() {
            settings.insert(index, (info.name.into(), info.default_value()));
        }
    }
    Ok(settings)
}

/// Creates an empty world with the asset paths and prefabs of `world`, for saving a subset of its
/// entities.
pub(crate) fn create_scratch_world(world: &World) -> Result<World, FormatError> {
    let mut empty_world = World::new();
    let paths = world.scene().get::<AssetPaths>().cloned().unwrap_or_default();
    empty_world.insert(EntityId::SCENE, paths).map_err(FormatError::new)?;
    share_prefab_cache(world, &mut empty_world).map(|()| empty_world)
}

/// Returns the entities in hierarchy order, excluding transient entities and their descendants.
fn collect_persistent_entities(world: &World) -> Vec<EntityRef<'_>> {
    let transient_roots =
        world.query::<(EntityId, &Transient)>().filter_map(|(id, _)| world.entity(id));
    let mut excluded = SlotSet::default();
    excluded.extend(transient_roots.map(EntityRef::slot));
    let is_kept = |entity: &EntityRef| {
        if entity.parent().is_some_and(|parent| excluded.contains(parent.slot())) {
            excluded.insert(entity.slot());
        }
        !excluded.contains(entity.slot())
    };
    world.entities().filter(is_kept).collect()
}

/// Returns an entity's components, excluding a renderer of a procedural mesh. Fails if a field
/// value would not pass validation on load.
pub(crate) fn read_validated_components(
    registry: &Registry,
    entity: EntityRef,
) -> Result<Vec<(Key, Value)>, FormatError> {
    let mut components = registry.read_all(entity);
    components.retain(|(name, value)| {
        name != MeshRenderer::NAME
            || !matches!(value.get("mesh"), Some(Value::Asset(id)) if id.is_procedural())
    });
    for (name, value) in &components {
        let fields = registry.find(entity.id(), name).map_or(&[][..], |info| info.fields);
        for (field, (_, value)) in fields.iter().zip(value.entries()) {
            field.check(value).map_err(|error| {
                FormatError::at(describe_entity(entity), error.with_parent(name))
            })?;
        }
    }
    Ok(components)
}
