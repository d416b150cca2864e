//! Clones scenes and prefabs into a running game, as plain entities with no link to a prefab.

use caffeine_ecs::{EntityId, EntityMut, EntityRef, Registry, Value, World};
use caffeine_math::Vec3;
use foldhash::HashMap;

use crate::document::{
    format::ENTITY_KEYS,
    prefab::remap_references,
    references::{ReferenceTarget, visit_entity_references},
};

/// Clones `scene` for play, keeping entity ids. Prefab instances become plain entities.
pub fn clone_world_for_play(scene: &World, registry: &Registry) -> World {
    let mut copy = World::new();
    copy.reserve(scene.len());
    registry.copy_components(scene.scene(), &mut copy.scene_mut());
    for entity in scene.entities() {
        if let Ok(mut destination) = copy.spawn_with_id(entity.id()) {
            copy_entity(&mut destination, entity, entity.parent().map(EntityRef::id), registry);
            registry.remove(&mut destination, ENTITY_KEYS);
        }
    }
    copy
}

fn copy_entity(
    destination: &mut EntityMut,
    source: EntityRef,
    parent: Option<EntityId>,
    registry: &Registry,
) {
    registry.copy_components(source, destination);
    if parent.is_some() {
        destination.set_parent(parent, None).ok();
    }
}

/// A prefab that is preprocessed for repeated spawning.
pub(super) struct PrefabSpawner {
    template: World,
    /// The components that refer to an entity of the prefab. Each spawn remaps their ids.
    components_to_remap: Vec<(EntityId, String)>,
}

impl PrefabSpawner {
    pub(super) fn new(prefab: &World, registry: &Registry) -> Self {
        let template = clone_world_for_play(prefab, registry);
        let mut components_to_remap = Vec::new();
        for entity in template.entities() {
            visit_entity_references(entity, registry, &mut |reference| {
                if matches!(reference.to, ReferenceTarget::Entity(id) if template.contains(id)) {
                    components_to_remap.push((entity.id(), reference.component.to_owned()));
                }
            });
        }
        components_to_remap.dedup();
        Self { template, components_to_remap }
    }

    pub(super) fn len(&self) -> usize {
        self.template.len()
    }

    pub(super) fn get_root_position(&self) -> Vec3 {
        self.template.entities().next().map(|root| root.transform().position).unwrap_or_default()
    }

    /// Spawns the prefab as a root of `world`, with new ids. Returns its root entity.
    pub(super) fn spawn(&self, world: &mut World, registry: &Registry) -> Option<EntityId> {
        let mut id_map = HashMap::<EntityId, EntityId>::default();
        for entity in self.template.entities() {
            let id = world.generate_id();
            let parent = entity.parent().map(|parent| id_map[&parent.id()]);
            copy_entity(&mut world.spawn_with_id(id).ok()?, entity, parent, registry);
            id_map.insert(entity.id(), id);
        }
        for (id, component) in &self.components_to_remap {
            let value: Value = registry.read(self.template.entity(*id)?, component)?;
            let mut components = [(component.clone().into(), value)];
            remap_references(&mut components, &|id| id_map.get(&id).copied());
            let mut spawned = world.entity_mut(id_map[id]).ok()?;
            registry.write(&mut spawned, component, &components[0].1).ok()?;
        }
        Some(id_map[&self.template.entities().next()?.id()])
    }
}
