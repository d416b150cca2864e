//! Duplicates, copies and pastes entity subtrees, remapping their ids.

use caffeine_assets::FormatError;
use caffeine_ecs::{
    Component, EntityId, EntityRef, Record, Registry, Transform, World, WorldError,
};
use caffeine_math::Affine;
use foldhash::HashMap;

use super::{Edit, EntityRecord};
use crate::document::{
    format::{SceneSerializer, create_scratch_world},
    prefab::{PrefabFiles, PrefabMember, compute_member_id, remap_references},
};

impl Edit {
    /// Returns the ids of copies of the subtrees at `roots`, and the edits that insert each copy
    /// after its original. References among the copied entities are remapped; others are unchanged.
    ///
    /// `roots` must be in hierarchy order, and none may be a descendant of another.
    pub fn duplicate_all(
        world: &mut World,
        registry: &Registry,
        roots: &[EntityId],
    ) -> (Vec<EntityId>, Vec<Self>) {
        let subtrees = iter_existing_entities(world, roots).map(|root| SubtreeCopy {
            before: root.next_sibling().map(EntityRef::id),
            ..SubtreeCopy::from_root(root, registry)
        });
        let subtrees = subtrees.collect();
        spawn_copies(world, subtrees)
    }

    /// Returns the new root ids and the edits that add the entities of the scene `text` under
    /// `parent`, or as roots. They keep their world transforms, and references are remapped as by
    /// [`duplicate_all`](Self::duplicate_all).
    pub fn paste(
        world: &mut World,
        serializer: &SceneSerializer,
        text: &str,
        parent: Option<EntityId>,
    ) -> Result<(Vec<EntityId>, Vec<Self>), FormatError> {
        let get_world_transform =
            |id| world.world_transform(id).ok_or(WorldError::NoSuchEntity(id));
        let world_from_parent =
            parent.map(get_world_transform).transpose().map_err(FormatError::new)?;
        let parent_from_world = world_from_parent.and_then(|pose| pose.generalized_inverse());
        let source = serializer.from_bytes(text.as_bytes())?.world;
        let subtrees = source.scene().children().map(|root| {
            let pose = parent_from_world.map(|inverse| inverse * root.world_transform());
            SubtreeCopy::from_root_with_pose(root, serializer.registry, pose)
        });
        let (roots, mut edits) = spawn_copies(world, subtrees.collect());
        // Set after remapping, since `parent` may be the original of a copy.
        for edit in &mut edits {
            if let Self::Spawn { entities, .. } = edit {
                entities[0].parent = parent;
            }
        }
        Ok((roots, Self::with_prefabs(PrefabFiles::from_world(&source), edits)))
    }
}

impl SceneSerializer<'_> {
    /// Serializes the subtrees at `roots` as scene text for [`Edit::paste`], with their world
    /// transforms.
    ///
    /// `roots` must be in hierarchy order, and none may be a descendant of another.
    pub fn copy_entities(&self, world: &World, roots: &[EntityId]) -> Result<String, FormatError> {
        let mut scene = create_scratch_world(world)?;
        for root in iter_existing_entities(world, roots) {
            let pose = root.parent().map(|_| root.world_transform());
            let spawn = SubtreeCopy::from_root_with_pose(root, self.registry, pose).into_edit();
            spawn.apply(&mut scene, self.registry).map_err(FormatError::new)?;
        }
        String::from_utf8(self.to_text(&scene)?).map_err(FormatError::new)
    }
}

/// Entities to be spawned together.
struct SubtreeCopy {
    /// For each entity that is a prefab member: its instance's root and its id in the prefab.
    origins: Vec<Option<(EntityId, EntityId)>>,
    entities: Vec<EntityRecord>,
    before: Option<EntityId>,
}

impl SubtreeCopy {
    fn from_root(root: EntityRef, registry: &Registry) -> Self {
        let entities =
            root.subtree().map(|entity| EntityRecord::from_entity(entity, registry)).collect();
        let origin = |member: &PrefabMember| Some((member.root, member.local_id()?));
        let origins = root.subtree().map(|entity| entity.get().and_then(origin)).collect();
        Self { origins, entities, before: None }
    }

    /// Copies the subtree with `root` unparented, and with the transform `pose` if that is `Some`.
    fn from_root_with_pose(root: EntityRef, registry: &Registry, pose: Option<Affine>) -> Self {
        let mut subtree = Self::from_root(root, registry);
        let record = &mut subtree.entities[0];
        record.parent = None;
        let transform = record.components.iter_mut().find(|(name, _)| name == Transform::NAME);
        if let Some((pose, (_, value))) = pose.zip(transform) {
            *value = root.transform().fit_to_affine(&pose).to_map();
        }
        subtree
    }

    fn into_edit(self) -> Edit {
        Edit::Spawn { entities: self.entities, before: self.before }
    }
}

fn iter_existing_entities<'w>(
    world: &'w World,
    ids: &[EntityId],
) -> impl Iterator<Item = EntityRef<'w>> {
    ids.iter().filter(|&&id| id != EntityId::SCENE).filter_map(|&id| world.entity(id))
}

fn spawn_copies(world: &mut World, mut subtrees: Vec<SubtreeCopy>) -> (Vec<EntityId>, Vec<Edit>) {
    let mut copy_ids = HashMap::default();
    for (record, origin) in
        subtrees.iter().flat_map(|subtree| subtree.entities.iter().zip(&subtree.origins))
    {
        let in_copied_instance =
            origin.and_then(|(root, local)| Some(compute_member_id(*copy_ids.get(&root)?, local)));
        copy_ids.insert(record.id, in_copied_instance.unwrap_or_else(|| world.generate_id()));
    }
    let get_copy_id = |id| copy_ids.get(&id).copied();
    for record in subtrees.iter_mut().flat_map(|subtree| &mut subtree.entities) {
        record.id = copy_ids[&record.id];
        record.parent = record.parent.map(|parent| get_copy_id(parent).unwrap_or(parent));
        remap_references(&mut record.components, &get_copy_id);
    }
    subtrees.into_iter().map(|subtree| (subtree.entities[0].id, subtree.into_edit())).unzip()
}
