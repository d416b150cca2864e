//! Applies a rename to the script properties and text fields of a scene.
//!
//! The new values are computed while instances are expanded from the old prefabs, and are assigned
//! once they are expanded from the new ones. So an inherited value does not become an override.

use caffeine_assets::{
    AssetId, AssetReader, Catalog, FileError, FormatError, ProjectPath, decode_text,
    encode_text_like,
};
use caffeine_ecs::{Component, EntityId, Field, Registry, Value, World};
use foldhash::HashMap;

use super::Rename;
use crate::{
    components::scripts::Scripts,
    document::{
        edit::{Edit, EditError},
        format::{SceneFormat, SceneSerializer},
        prefab::PrefabFiles,
        text_references::{TextField, is_path_text, visit_text_fields},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct FieldKey {
    entity: EntityId,
    component: &'static str,
    field: &'static str,
}

impl FieldKey {
    fn new(field: &TextField) -> Self {
        Self { entity: field.entity.id(), component: field.component, field: field.name }
    }

    fn read_value(self, world: &World, registry: &Registry) -> Option<Value> {
        registry.read(world.entity(self.entity)?, self.component)?.get(self.field).cloned()
    }
}

/// The values of fields in the open scene after a refactoring, and before it.
#[derive(Clone, Debug, Default)]
pub(super) struct FieldHistory(HashMap<FieldKey, FieldVersions>);

#[derive(Clone, Debug)]
struct FieldVersions {
    current: Value,
    previous: Value,
}

impl FieldHistory {
    /// Returns the values in `world` that `rename` or its inverse would change.
    pub(super) fn read_values(
        world: &World,
        registry: &Registry,
        catalog: Option<&Catalog>,
        rename: &Rename,
    ) -> Vec<(FieldKey, Value)> {
        let renames = [rename, &rename.invert()];
        let mut values = Vec::new();
        visit_text_fields(world, registry, |field| {
            if renames.iter().any(|rename| rename_value(&field, catalog, rename) != field.value) {
                values.push((FieldKey::new(&field), field.value));
            }
        });
        values
    }

    pub(super) fn new(
        previous_values: Vec<(FieldKey, Value)>,
        world: &World,
        registry: &Registry,
    ) -> Self {
        let versions = previous_values.into_iter().filter_map(|(key, previous)| {
            Some((key, FieldVersions { current: key.read_value(world, registry)?, previous }))
        });
        Self(versions.collect())
    }
}

/// The new values of the fields that a rename changes in one scene.
pub(super) struct SceneUpdate {
    values: Vec<(FieldKey, Value)>,
    /// The number of prefabs that the scene contains at any depth, which exceeds that of each of them.
    pub(super) prefab_count: usize,
}

impl SceneUpdate {
    pub(super) fn new(
        world: &World,
        registry: &Registry,
        catalog: Option<&Catalog>,
        rename: &Rename,
        history: &FieldHistory,
    ) -> Self {
        let mut values = Vec::new();
        visit_text_fields(world, registry, |field| {
            let key = FieldKey::new(&field);
            let value = match history.0.get(&key) {
                Some(versions) if versions.current == field.value => versions.previous.clone(),
                _ => rename_value(&field, catalog, rename),
            };
            if value != field.value {
                values.push((key, value));
            }
        });
        Self { values, prefab_count: PrefabFiles::from_world(world).ids().count() }
    }

    /// Returns the update for the scene or prefab file `bytes`, or `None` if it needs none or cannot
    /// be parsed.
    pub(super) fn from_file(
        bytes: &[u8],
        reader: &AssetReader,
        registry: &Registry,
        rename: &Rename,
    ) -> Option<Self> {
        let serializer = SceneSerializer::new(registry).with_reader(reader);
        let world =
            may_contain_name(bytes, rename).then(|| serializer.from_bytes(bytes))?.ok()?.world;
        let update =
            Self::new(&world, registry, Some(reader.catalog()), rename, &FieldHistory::default());
        (!update.values.is_empty()).then_some(update)
    }

    /// Assigns the values that `world` does not have yet, and returns whether there were any.
    pub(super) fn apply(self, world: &mut World, registry: &Registry) -> Result<bool, EditError> {
        let differs = |(key, value): &(FieldKey, Value)| {
            key.read_value(world, registry).is_some_and(|current| current != *value)
        };
        let edits: Vec<_> = (self.values.into_iter().filter(differs))
            .map(|(key, value)| Edit::set_field(key.entity, key.component, key.field, value))
            .collect();
        Edit::apply_all(&edits, world, registry).map(|_| !edits.is_empty())
    }

    /// Returns the updated content of the file `bytes`, which is now at `path`, or `None` if its
    /// prefabs supply all the new values.
    pub(super) fn serialize(
        self,
        path: &ProjectPath,
        bytes: &[u8],
        reader: &AssetReader,
        registry: &Registry,
    ) -> Result<Option<Vec<u8>>, FileError> {
        let file = path.to_disk_path(reader.root());
        let serializer = SceneSerializer::new(registry).with_reader(reader);
        let serialize = || -> Result<_, FormatError> {
            let mut world = serializer.from_bytes(bytes)?.world;
            if !self.apply(&mut world, registry).map_err(FormatError::new)? {
                return Ok(None);
            } else if SceneFormat::from_bytes(bytes) == SceneFormat::Caf {
                return serializer.to_bytes(&world, SceneFormat::Caf).map(Some);
            }
            let line_break = if decode_text(bytes)?.contains("\r\n") { "\r\n" } else { "\n" };
            let text = decode_text(&serializer.to_text(&world)?)?.replace('\n', line_break);
            Ok(Some(encode_text_like(bytes, &text)))
        };
        serialize().map_err(|error| error.in_file(&file))
    }
}

/// Returns `false` if the scene file `bytes` certainly lacks the old name, which saves parsing it.
fn may_contain_name(bytes: &[u8], rename: &Rename) -> bool {
    let name = match rename {
        Rename::File { from, .. } => from.name(),
        Rename::Action { from, .. } | Rename::Property { from, .. } => from,
    };
    let has_one_spelling =
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-. ".contains(&byte));
    !has_one_spelling || decode_text(bytes).map_or(true, |text| text.contains(name))
}

fn rename_value(field: &TextField, catalog: Option<&Catalog>, rename: &Rename) -> Value {
    let mut value = field.value.clone();
    match rename {
        Rename::File { from, to } => value.for_each_leaf_mut(&mut |leaf| {
            if let Value::Text(text) = leaf
                && is_path_text(field.component, text)
                && text.parse().is_ok_and(|path| from.is_equivalent(&path))
            {
                *text = to.to_string();
            }
        }),
        Rename::Property { script, from, to } if field.component == Scripts::NAME => {
            // Several ids may share the script's file.
            let get_path = |id| Some(&catalog?.record(id)?.path);
            let is_renamed_script = |id: AssetId| {
                id == *script || (get_path(id).is_some() && get_path(id) == get_path(*script))
            };
            let mut scripts = field
                .entity
                .get::<Scripts>()
                .map(|component| component.scripts.clone())
                .unwrap_or_default();
            for entry in &mut scripts {
                if entry.script.is_some_and(is_renamed_script)
                    && !entry.properties.contains_key(to)
                    && let Some(property_value) = entry.properties.remove(from)
                {
                    entry.properties.insert(to.clone(), property_value);
                }
            }
            value = scripts.to_value();
        }
        _ => {}
    }
    value
}
