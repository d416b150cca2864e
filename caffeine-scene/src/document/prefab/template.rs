//! A prefab's flattened entities ([`PrefabTemplate`]), and the component that links an instance's
//! entity to one of them ([`PrefabMember`]).

use std::{borrow::Cow, sync::Arc};

use caffeine_assets::FormatError;
use caffeine_ecs::{
    AssetId, Component, EntityId, EntityRef, Key, Registry, Transform, Value, World,
};
use foldhash::HashMap;

use super::ids::{compute_local_id, compute_member_id, parse_entity_id, remap_references};
use crate::document::format::ENTITY_KEYS;

/// A prefab's entities, with the instances among them expanded.
pub(super) struct PrefabTemplate {
    pub(super) prefab: AssetId,
    /// In hierarchy order, so the root is first.
    pub(super) nodes: Vec<TemplateNode>,
    pub(super) root_transform: Transform,
    /// The errors of nested instances that could not be expanded.
    pub(super) errors: Vec<FormatError>,
    indices: HashMap<EntityId, usize>,
}

pub(super) struct TemplateNode {
    pub(super) id: EntityId,
    pub(super) name: String,
    /// The parent's node index. The root is its own parent.
    pub(super) parent: usize,
    pub(super) children: Vec<usize>,
    components: Vec<(Key, Value)>,
    refers_to_entities: bool,
}

impl PrefabTemplate {
    /// `world` must have exactly one root.
    pub(super) fn new(
        prefab: AssetId,
        world: &World,
        registry: &Registry,
        errors: Vec<FormatError>,
    ) -> Self {
        let indices: HashMap<_, _> = world.entities().map(EntityRef::id).zip(0..).collect();
        let node = |(index, entity): (usize, EntityRef)| {
            let mut components = registry.read_all(entity);
            components.retain(|(name, _)| is_inherited(index, name));
            let mut refers_to_entities = false;
            for (_, value) in &components {
                value.for_each_leaf(&mut |leaf| {
                    refers_to_entities |= parse_entity_id(leaf).is_some()
                });
            }
            TemplateNode {
                id: entity.id(),
                name: entity.name().into(),
                parent: entity.parent().map_or(0, |parent| indices[&parent.id()]),
                children: entity.children().map(|child| indices[&child.id()]).collect(),
                components,
                refers_to_entities,
            }
        };
        let nodes = world.entities().enumerate().map(node).collect();
        let root_transform = world.entities().next().map(|root| *root.transform());
        Self { prefab, nodes, root_transform: root_transform.unwrap_or_default(), errors, indices }
    }

    /// Returns the node index of an [override path's
    /// entity](super::override_path::OverridePath::entity).
    pub(super) fn get_node_index(&self, local: Option<EntityId>) -> Option<usize> {
        local.map_or(Some(0), |local| self.indices.get(&local).copied())
    }

    /// The inverse of [`get_node_index`](Self::get_node_index).
    pub(super) fn get_local_id(&self, index: usize) -> Option<EntityId> {
        (index > 0).then(|| self.nodes[index].id)
    }

    /// Returns the entity id of node `index` in the instance `root`.
    pub(super) fn get_member_id(&self, root: EntityId, index: usize) -> EntityId {
        self.get_local_id(index).map_or(root, |local| compute_member_id(root, local))
    }
}

/// Returns whether instances inherit `component` of node `index`. Each instance has its own root
/// transform.
pub(super) fn is_inherited(index: usize, component: &str) -> bool {
    component != ENTITY_KEYS && (index > 0 || component != Transform::NAME)
}

/// A component of each entity that comes from a prefab. It is never saved or recorded, since it can
/// be derived from the entity's id and its parent's.
#[derive(Clone)]
pub(crate) struct PrefabMember {
    pub(crate) root: EntityId,
    pub(super) template: Arc<PrefabTemplate>,
    pub(super) index: usize,
}

impl PrefabMember {
    /// Returns the entity's id in the prefab, or `None` for the instance's root.
    pub(crate) fn local_id(&self) -> Option<EntityId> {
        self.template.get_local_id(self.index)
    }

    /// Returns the member data for the entity `id`, if the prefab has it as a child of this node.
    pub(super) fn find_child(&self, id: EntityId) -> Option<Self> {
        let index = self.template.get_node_index(Some(compute_local_id(self.root, id)))?;
        (index > 0 && self.template.nodes[index].parent == self.index)
            .then(|| Self { index, ..self.clone() })
    }

    pub(super) fn node(&self) -> &TemplateNode {
        &self.template.nodes[self.index]
    }

    /// Returns the components inherited from the prefab, with references remapped to this instance.
    pub(super) fn get_inherited_components(&self) -> Cow<'_, [(Key, Value)]> {
        let mut components = Cow::from(&self.node().components);
        if self.node().refers_to_entities {
            let to_instance_id = |id| {
                Some(
                    self.template.get_member_id(self.root, self.template.get_node_index(Some(id))?),
                )
            };
            remap_references(components.to_mut(), &to_instance_id);
        }
        components
    }
}
