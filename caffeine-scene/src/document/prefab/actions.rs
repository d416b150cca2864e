//! Builds the edits that instantiate, revert and unpack prefab instances.

use caffeine_assets::FormatError;
use caffeine_ecs::{AssetId, EntityId, EntityRef, Registry, Transform, Value, World};
use caffeine_math::Vec3;

use super::{
    PrefabFiles, PrefabMember,
    cache::PrefabCache,
    diff::{ExpandedInstance, collapse_instances},
    expand::get_entity,
    keys::{
        EXPANDED, OVERRIDES, Overrides, PREFAB, build_entity_keys, encode_overrides, get_entry,
        get_prefab_id, get_stored_overrides, set_entry,
    },
    metrics::compute_world_size,
    override_path::{OverridePath, OverrideTarget, parse_field_path},
    template::is_inherited,
};
use crate::document::{
    edit::{Edit, EntityRecord},
    format::{ENTITY_KEYS, SceneSerializer, SceneSize},
    patch::{apply::apply_changes, diff::diff_values},
    references::describe_entity,
};

impl Edit {
    /// Returns the id of a new root instance of `prefab` at `position`, and the edit that adds it.
    /// The instance starts with the name, rotation and scale of the prefab's root.
    ///
    /// If `world` is itself a prefab, `host_prefab` is its id. Fails if it would contain itself.
    pub fn instantiate_prefab(
        world: &mut World,
        serializer: &SceneSerializer,
        prefab: AssetId,
        position: Vec3,
        host_prefab: Option<AssetId>,
    ) -> Result<(EntityId, Self), FormatError> {
        let prefabs = serializer.read_with_nested(world, [prefab]);
        if host_prefab.is_some_and(|host_prefab| prefabs.contains(host_prefab)) {
            return Err(FormatError::new("a prefab cannot contain itself"));
        }
        let cache = PrefabCache::new(prefabs.clone(), PrefabCache::from_world(world));
        compute_world_size(world, serializer.registry)?
            .add(cache.get_instance_size(prefab).map_err(FormatError::new)?)?;
        let template = cache.get_template(prefab, serializer.registry).map_err(FormatError::new)?;
        let id = world.generate_id();
        let mut root = EntityRecord::new(id, &template.nodes[0].name)
            .with(&Transform { position, ..template.root_transform });
        let keys = vec![(PREFAB.into(), Value::Asset(prefab))];
        root.components.push((ENTITY_KEYS.into(), Value::Map(keys)));
        let edits = vec![Self::Spawn { entities: vec![root], before: None }];
        Ok((id, Self::WithPrefabs { prefabs, edits }))
    }

    /// Returns the edits that reset one `(component, path)` of `entity` to the prefab's value, or
    /// remove the component if the prefab lacks it. The path is a field's name, the result of
    /// [`format_field_path`](super::format_field_path), or empty for the whole component. If
    /// `field` is `None`, they reset the whole instance.
    pub fn revert_overrides(
        world: &World,
        registry: &Registry,
        entity: EntityId,
        field: Option<(&str, &str)>,
    ) -> Result<Vec<Self>, FormatError> {
        let (member_entity, member, root) = resolve_instance_member(world, registry, entity)?;
        let Some((component, field)) = field else {
            if ExpandedInstance::from_root(root)
                .is_some_and(|instance| instance.is_unmodified(registry))
            {
                return Ok(Vec::new());
            }
            return Ok(respawn_as_instance(
                root,
                registry,
                member.template.prefab,
                Overrides::new(),
            ));
        };
        if !is_inherited(member.index, component) {
            return Ok(Vec::new());
        }
        let path = if field.is_empty() { Vec::new() } else { parse_field_path(field) };
        let value = get_entry(&member.get_inherited_components(), component).map(|inherited| {
            let mut value = inherited.clone();
            if let Some(own) = registry.read(member_entity, component) {
                let changes = diff_values(component, inherited, &own, &|_| false);
                let remaining = changes.iter().filter(|change| !change.path.starts_with(&path));
                apply_changes(component, &mut value, remaining);
            }
            value
        });
        let mut edits =
            vec![Self::SetComponent { entity, component: component.to_owned().into(), value }];
        let mut stored = get_stored_overrides(root, registry);
        let stored_count = stored.len();
        // Without the override of a whole list, each remaining difference is an override.
        stored.retain(|key, _| match OverridePath::parse(key) {
            Some(OverridePath { entity, target: OverrideTarget::Field(name, other, _) }) => {
                entity != member.local_id()
                    || name != component
                    || !(other.starts_with(&path) || path.starts_with(&other))
            }
            _ => true,
        });
        if stored.len() < stored_count {
            let keys = build_entity_keys(root, registry, [(OVERRIDES, encode_overrides(stored))]);
            edits.push(create_set_keys_edit(root, keys));
        }
        Ok(edits)
    }

    /// Returns the edit that turns the instance containing `entity` into plain entities with the
    /// same ids.
    pub fn unpack_prefab(
        world: &World,
        registry: &Registry,
        entity: EntityId,
    ) -> Result<Self, FormatError> {
        let (.., root) = resolve_instance_member(world, registry, entity)?;
        let changes = [PREFAB, OVERRIDES, EXPANDED].map(|key| (key, None));
        Ok(create_set_keys_edit(root, build_entity_keys(root, registry, changes)))
    }

    /// Wraps `edits` in one [`Edit::WithPrefabs`], unless `prefabs` is empty.
    pub fn with_prefabs(prefabs: PrefabFiles, edits: Vec<Self>) -> Vec<Self> {
        if prefabs.is_empty() { edits } else { vec![Self::WithPrefabs { prefabs, edits }] }
    }
}

/// Returns the edits that modify the keys of `entity`, such as its overrides, as they are saved.
/// An expanded instance is collapsed and expanded again.
pub(crate) fn build_entity_keys_edits(
    world: &World,
    registry: &Registry,
    entity: EntityRef,
    modify: impl FnOnce(Option<Value>) -> Result<Option<Value>, FormatError>,
) -> Result<Vec<Edit>, FormatError> {
    if ExpandedInstance::from_root(entity).is_none() {
        return Ok(vec![create_set_keys_edit(entity, modify(registry.read(entity, ENTITY_KEYS))?)]);
    }
    let mut subtree: Vec<_> = entity.subtree().collect();
    let mut collapsed =
        collapse_instances(world, registry, &mut subtree, &mut SceneSize::default())?;
    let create_record = |entity: EntityRef| match collapsed.remove(&entity.id()) {
        Some(saved) => EntityRecord {
            parent: saved.parent,
            components: saved.components,
            ..EntityRecord::new(entity.id(), entity.name())
        },
        None => EntityRecord::from_entity(entity, registry),
    };
    let mut entities: Vec<_> = subtree.into_iter().map(create_record).collect();
    let keys = modify(get_entry(&entities[0].components, ENTITY_KEYS).cloned())?;
    if keys.as_ref().is_none_or(|keys| keys.get(PREFAB).is_none()) {
        return Ok(vec![Edit::unpack_prefab(world, registry, entity.id())?]);
    }
    set_entry(&mut entities[0].components, ENTITY_KEYS.into(), keys);
    let before = entity.next_sibling().map(EntityRef::id);
    Ok(vec![Edit::Despawn { entity: entity.id() }, Edit::Spawn { entities, before }])
}

fn create_set_keys_edit(entity: EntityRef, keys: Option<Value>) -> Edit {
    Edit::SetComponent { entity: entity.id(), component: ENTITY_KEYS.into(), value: keys }
}

/// Returns the entity `id`, its [`PrefabMember`] and its instance's root. Fails unless it belongs
/// to an expanded instance.
pub(super) fn resolve_instance_member<'w>(
    world: &'w World,
    registry: &Registry,
    id: EntityId,
) -> Result<(EntityRef<'w>, &'w PrefabMember, EntityRef<'w>), FormatError> {
    let entity = get_entity(world, id).map_err(FormatError::new)?;
    let member = entity.get::<PrefabMember>().ok_or_else(|| {
        let cause = match get_prefab_id(entity, registry) {
            Some(_) => "its prefab is missing or invalid",
            None => "not part of a prefab instance",
        };
        FormatError::at(describe_entity(entity), cause)
    })?;
    Ok((entity, member, get_entity(world, member.root).map_err(FormatError::new)?))
}

/// Returns the edits that replace the subtree at `root` with a new instance that has the same id,
/// name, transform and position in the hierarchy.
pub(super) fn respawn_as_instance(
    root: EntityRef,
    registry: &Registry,
    prefab: AssetId,
    overrides: Overrides,
) -> Vec<Edit> {
    let mut record = EntityRecord::new(root.id(), root.name()).with(root.transform());
    record.parent = root.parent().map(EntityRef::id);
    let changes = [
        (PREFAB, Some(Value::Asset(prefab))),
        (OVERRIDES, encode_overrides(overrides)),
        (EXPANDED, None),
    ];
    let keys = build_entity_keys(root, registry, changes);
    record.components.extend(keys.map(|keys| (ENTITY_KEYS.into(), keys)));
    let before = root.next_sibling().map(EntityRef::id);
    vec![Edit::Despawn { entity: root.id() }, Edit::Spawn { entities: vec![record], before }]
}
