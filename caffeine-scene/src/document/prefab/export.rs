//! Serializes scene entities as prefab text, to create a prefab or to apply overrides to one.

use std::{path::Path, sync::Arc};

use caffeine_assets::{AssetType, ContentHash, FormatError, ProjectPath};
use caffeine_ecs::{
    AssetId, Component, EntityId, EntityRef, Record, Registry, Transform, Value, World,
};
use caffeine_math::Vec3;
use foldhash::{HashMap, HashSet};

use super::{
    PrefabFiles, PrefabMember,
    actions::{resolve_instance_member, respawn_as_instance},
    cache::PrefabCache,
    diff::ExpandedInstance,
    expand::get_entity,
    field_overrides::ComponentOverrides,
    files::{PrefabContent, PrefabFile, check_single_root},
    ids::{compute_local_id, remap_references, remap_value},
    keys::{Overrides, UNDER, build_entity_keys, get_entry, get_stored_overrides, set_entry},
    override_path::{OverridePath, OverrideTarget, parse_field_path},
};
use crate::document::{
    edit::{Edit, EntityRecord},
    format::{ENTITY_KEYS, SceneFormat, SceneSerializer, create_scratch_world},
    patch::{Change, Operation, apply::apply_changes, diff::diff_values, get_at_path},
    references::describe_entity,
};

/// The text of a new prefab that has no file or asset id yet.
#[derive(Debug)]
pub struct PendingPrefab {
    /// The file's content.
    pub text: Vec<u8>,
    root: EntityId,
    /// Overrides for the fields that reference the rest of the scene, which a prefab cannot store.
    remaining_overrides: Overrides,
}

impl PendingPrefab {
    /// Returns the edit that turns the subtree into an instance of `prefab`, whose file must
    /// already contain `text`. Every entity keeps its id.
    pub fn into_edit(
        self,
        world: &World,
        serializer: &SceneSerializer,
        prefab: AssetId,
    ) -> Result<Edit, FormatError> {
        let prefabs = serializer.read_with_nested(world, [prefab]);
        PrefabCache::new(prefabs.clone(), None)
            .get_instance_size(prefab)
            .map_err(FormatError::new)?;
        let root = get_entity(world, self.root).map_err(FormatError::new)?;
        let edits =
            respawn_as_instance(root, serializer.registry, prefab, self.remaining_overrides);
        Ok(Edit::WithPrefabs { prefabs, edits })
    }
}

impl SceneSerializer<'_> {
    /// Serializes the subtree at `root` as a prefab, with `root` at the origin. Instances in the
    /// subtree become nested prefabs.
    pub fn serialize_prefab(
        &self,
        world: &World,
        root: EntityId,
    ) -> Result<PendingPrefab, FormatError> {
        let entity = get_entity(world, root).map_err(FormatError::new)?;
        if root == EntityId::SCENE
            || entity.get::<PrefabMember>().is_some_and(|member| member.index > 0)
        {
            let cause = "cannot create a prefab from an entity that is part of a prefab; \
                         open that prefab, or unpack the instance first";
            return Err(FormatError::at(describe_entity(entity), cause));
        }
        let mut prefab = create_scratch_world(world)?;
        let (mut entities, remaining_overrides) =
            export_subtree(entity, self.registry, compute_local_id(root, root), &prefab);
        let transform = Transform { position: Vec3::zeros(), ..*entity.transform() };
        let keys = build_entity_keys(entity, self.registry, [("parent", None), (UNDER, None)]);
        set_entry(&mut entities[0].components, Transform::NAME.into(), Some(transform.to_map()));
        set_entry(&mut entities[0].components, ENTITY_KEYS.into(), keys);
        let spawn = Edit::Spawn { entities, before: None };
        spawn.apply(&mut prefab, self.registry).map_err(FormatError::new)?;
        // No file has this id, so only the size and nesting limits can fail.
        let text = self.encode_prefab_text(&prefab, world, AssetId::from_bits(0))?;
        Ok(PendingPrefab { text, root, remaining_overrides })
    }

    /// Moves the override at one [`(component, path)`](Edit::revert_overrides) of `entity` into the prefab, or all overrides
    /// of its instance if `field` is `None`. Returns the expected current hash of the prefab's
    /// file, its new text, and the edits that remove the overrides from the instance. Apply those
    /// before updating the prefab.
    pub fn apply_overrides(
        &self,
        world: &World,
        entity: EntityId,
        field: Option<(&str, &str)>,
    ) -> Result<(ContentHash, Vec<u8>, Vec<Edit>), FormatError> {
        let (member_entity, member, root) = resolve_instance_member(world, self.registry, entity)?;
        let id = member.template.prefab;
        let (cache, old_hash) = PrefabCache::from_world(world)
            .and_then(|cache| Some((cache, cache.get_content(id)?.hash)))
            .ok_or_else(|| {
                FormatError::new(format_args!("cannot apply overrides: prefab {id} is missing"))
            })?;
        let mut prefab = cache.load_world(id, self.registry)?;
        let (prefab_edits, scene_edits) = match field {
            Some(field @ (component_name, field_name)) => (
                vec![export_field_override(
                    member_entity,
                    member,
                    self.registry,
                    &prefab,
                    component_name,
                    field_name,
                )?],
                Edit::revert_overrides(world, self.registry, entity, Some(field))?,
            ),
            None => {
                let (edits, remaining_overrides) =
                    export_all_overrides(root, member, self.registry, &prefab)?;
                (edits, respawn_as_instance(root, self.registry, id, remaining_overrides))
            }
        };
        Edit::apply_all(&prefab_edits, &mut prefab, self.registry).map_err(FormatError::new)?;
        Ok((old_hash, self.encode_prefab_text(&prefab, world, id)?, scene_edits))
    }

    /// Serializes `world` in the format of `path`. A prefab must have exactly one root. In a
    /// project it must also not contain itself or exceed a limit.
    pub fn to_file_bytes(&self, world: &World, path: &Path) -> Result<Vec<u8>, FormatError> {
        if AssetType::from_path(path) != Some(AssetType::Prefab) {
            return self.to_bytes(world, SceneFormat::from_path(path));
        }
        self.encode_prefab_text(
            world,
            world,
            self.find_asset_id(path).unwrap_or(AssetId::from_bits(0)),
        )
    }

    /// Returns the id of the project's asset at `path`.
    pub fn find_asset_id(&self, path: &Path) -> Option<AssetId> {
        self.catalog?.id_of(&ProjectPath::from_disk_path(self.source?.root(), path)?)
    }

    /// Validates and serializes `prefab`. `scene` supplies the last known paths of nested prefabs.
    fn encode_prefab_text(
        &self,
        prefab: &World,
        scene: &World,
        id: AssetId,
    ) -> Result<Vec<u8>, FormatError> {
        check_single_root(prefab)?;
        let text = self.to_text(prefab)?;
        let content = PrefabContent::parse(&text, self.registry)?;
        let mut files =
            Arc::unwrap_or_clone(self.read_with_nested(scene, content.nested.keys().copied()).0);
        files.insert(id, PrefabFile { name: "the prefab".into(), content: Ok(content) }.into());
        PrefabCache::new(PrefabFiles(files.into()), None)
            .get_instance_size(id)
            .map_err(FormatError::new)?;
        Ok(text)
    }
}

/// Returns the edit that copies the value at the path `field` of `entity` to `prefab`, or the whole component if
/// `prefab` lacks it.
fn export_field_override(
    entity: EntityRef,
    member: &PrefabMember,
    registry: &Registry,
    prefab: &World,
    component: &str,
    field: &str,
) -> Result<Edit, FormatError> {
    let create_error =
        |reason| FormatError::at(describe_entity(entity), format!("{component}.{field} {reason}"));
    let path = parse_field_path(field);
    let overrides = ComponentOverrides::from_entity(entity, registry, component);
    if !overrides.is_some_and(|overrides| overrides.is_overridden(&path)) {
        return Err(create_error("is not overridden"));
    }
    let template = &member.template;
    let to_prefab_id = |id| {
        let index = template
            .get_node_index((id != member.root).then(|| compute_local_id(member.root, id)))?;
        Some(template.nodes[index].id)
    };
    let id = member.node().id;
    let own = registry.read(entity, component).unwrap_or_default();
    let localize = |value: &mut Value| {
        if has_external_reference(value, &to_prefab_id) {
            return Err(create_error("refers to an entity outside the prefab"));
        }
        remap_value(value, &to_prefab_id);
        Ok(())
    };
    let old = prefab.entity(id).and_then(|entity| registry.read(entity, component));
    let inherited = member.get_inherited_components();
    let value = if let Some((mut value, inherited)) = old.zip(get_entry(&inherited, component)) {
        let mut changes = diff_values(component, inherited, &own, &|_| false);
        changes.retain(|change| change.path.starts_with(&path));
        for change in &mut changes {
            if let Operation::Set(value) = &mut change.operation {
                localize(value)?;
            }
        }
        if !apply_changes(component, &mut value, &changes).is_empty() {
            return Err(create_error(
                "uses a layer or tile set that the instance added; apply that first",
            ));
        }
        value
    } else {
        let mut value = own;
        localize(&mut value).map(|()| value)?
    };
    Ok(Edit::SetComponent {
        entity: id,
        component: component.to_owned().into(),
        value: Some(value),
    })
}

/// Returns the edits that make `prefab` match the instance `root`, and the overrides that must
/// remain on the instance.
fn export_all_overrides(
    root: EntityRef,
    member: &PrefabMember,
    registry: &Registry,
    prefab: &World,
) -> Result<(Vec<Edit>, Overrides), FormatError> {
    let instance =
        ExpandedInstance::from_root(root).filter(|instance| !instance.is_unmodified(registry));
    let instance = instance.ok_or_else(|| {
        FormatError::at(describe_entity(root), "the instance has no overrides to apply")
    })?;
    let old_root = get_entity(prefab, member.template.nodes[0].id).map_err(FormatError::new)?;
    let (mut entities, mut remaining_overrides) =
        export_subtree(root, registry, old_root.id(), prefab);
    let members: HashSet<_> = instance.members.iter().map(|(_, member)| member.node().id).collect();
    for record in entities.iter_mut().filter(|record| members.contains(&record.id)) {
        // The keys identify the instances that are nested in the prefab.
        let keys = prefab.entity(record.id).and_then(|old| registry.read(old, ENTITY_KEYS));
        set_entry(&mut record.components, ENTITY_KEYS.into(), keys);
    }
    entities[0].name = old_root.name().into();
    let transform = Some(old_root.transform().to_map());
    set_entry(&mut entities[0].components, Transform::NAME.into(), transform);

    let is_unmatched = |key: &str| {
        OverridePath::parse(key).is_none_or(|OverridePath { entity, target }| {
            let node =
                member.template.get_node_index(entity).map(|index| member.template.nodes[index].id);
            match (node.and_then(|id| prefab.entity(id)), target) {
                (Some(old), OverrideTarget::Field(component, path, _)) => {
                    let parent_path = &path[..path.len() - 1];
                    registry
                        .read(old, &component)
                        .is_none_or(|old| get_at_path(&old, parent_path).is_none())
                }
                (old, _) => old.is_none(),
            }
        })
    };
    remaining_overrides.extend(
        get_stored_overrides(root, registry).into_iter().filter(|(key, _)| is_unmatched(key)),
    );
    let edits =
        vec![Edit::Despawn { entity: old_root.id() }, Edit::Spawn { entities, before: None }];
    Ok((edits, remaining_overrides))
}

/// Returns the records of the subtree at `root`, with ids remapped into `prefab`, where the root's
/// id is `local_root`.
///
/// A field or script property that references the rest of the scene takes its value in `prefab`, or else its default,
/// and is returned as an override.
fn export_subtree(
    root: EntityRef,
    registry: &Registry,
    local_root: EntityId,
    prefab: &World,
) -> (Vec<EntityRecord>, Overrides) {
    let mut local_ids: HashMap<_, _> = root
        .subtree()
        .map(|entity| (entity.id(), compute_local_id(root.id(), entity.id())))
        .collect();
    local_ids.insert(root.id(), local_root);
    let to_prefab_id = |id| local_ids.get(&id).copied();
    let mut remaining_overrides = Overrides::new();
    let records = root.subtree().map(|entity| {
        let id = local_ids[&entity.id()];
        let own = EntityRecord::from_entity(entity, registry);
        let mut components = own.components.clone();
        remap_references(&mut components, &to_prefab_id);
        for info in registry.components() {
            let fields = get_entry(&own.components, info.name)
                .filter(|fields| has_external_reference(fields, &to_prefab_id));
            let Some(fields) = fields else { continue };
            let internal = strip_external_references(fields, &to_prefab_id).unwrap_or_default();
            let old = prefab.entity(id).and_then(|old| registry.read(old, info.name));
            let mut replacements = Vec::new();
            for change in diff_values(info.name, &internal, fields, &|_| false) {
                let kept = old.as_ref().and_then(|old| get_at_path(old, &change.path));
                let operation = kept.cloned().map_or(Operation::Remove, Operation::Set);
                replacements.push(Change { path: change.path.clone(), operation });
                let (target, value) = OverrideTarget::from_change(info.name, change);
                remaining_overrides.insert(target.to_key((id != local_root).then_some(id)), value);
            }
            if let Some((_, component)) = components.iter_mut().find(|(name, _)| name == info.name)
            {
                apply_changes(info.name, component, &replacements);
            }
        }
        EntityRecord { id, parent: own.parent.and_then(to_prefab_id), components, ..own }
    });
    (records.collect(), remaining_overrides)
}

/// Returns `value` without the map entries that reference an entity outside the prefab, or `None`
/// if it is such a reference or a list of them.
fn strip_external_references(
    value: &Value,
    to_prefab_id: &impl Fn(EntityId) -> Option<EntityId>,
) -> Option<Value> {
    let strip = |value| strip_external_references(value, to_prefab_id);
    match value {
        Value::Map(entries) => Some(Value::Map(
            entries.iter().filter_map(|(key, value)| Some((key.clone(), strip(value)?))).collect(),
        )),
        Value::List(items) => items.iter().map(strip).collect::<Option<_>>().map(Value::List),
        leaf => (!has_external_reference(leaf, to_prefab_id)).then(|| leaf.clone()),
    }
}

fn has_external_reference(
    value: &Value,
    to_prefab_id: &impl Fn(EntityId) -> Option<EntityId>,
) -> bool {
    let mut has_external = false;
    value.for_each_leaf(&mut |leaf| {
        has_external |= matches!(leaf, &Value::Entity(id) if to_prefab_id(id).is_none());
    });
    has_external
}
