//! Finds the components and scripts that reference an asset, a scene or an input action, so that
//! one in use is not deleted.

use std::fmt;

use caffeine_assets::{AssetReader, AssetType, CatalogEntry, FileError, ProjectPath, read_file};
use caffeine_ecs::{AssetId, EntityId, EntityRef, Registry, World};

use super::literals::{Literal, Role, ScannedScript, find_named_file};
use crate::document::{
    format::{ENTITY_KEYS, SceneSerializer},
    references::{ReferenceTarget, SceneReference, visit_scene_references},
    text_references::visit_path_texts,
};

/// A component that uses an asset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssetUser {
    /// The scene or prefab file, or `None` for a world in memory.
    pub scene: Option<ProjectPath>,
    /// The entity.
    pub entity: EntityId,
    /// The entity's name.
    pub name: String,
    /// The component's name, or `Prefab` for an instance and its saved overrides.
    pub component: String,
}

/// The line of a script that has a reference in a string literal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptLocation {
    /// The script.
    pub script: ProjectPath,
    /// The line number, from 1.
    pub line: usize,
}

impl fmt::Display for ScriptLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", self.script, self.line)
    }
}

/// A query for the users of one asset or scene. A texture's users include those of every model that
/// references it. A file is not its own user.
#[derive(Clone, Debug)]
pub struct AssetUsage {
    reader: AssetReader,
    /// The asset's own ids, and those of the models that reference it.
    ids: Vec<AssetId>,
    /// The paths of the same files.
    paths: Vec<ProjectPath>,
}

impl AssetUsage {
    /// Creates the query for the file at `path`. For a texture, this reads the project's models.
    pub fn new(reader: AssetReader, path: &ProjectPath) -> Self {
        let catalog = reader.catalog();
        let own_ids = catalog.get_ids(path);
        let is_texture = own_ids
            .iter()
            .filter_map(|&id| catalog.record(id))
            .any(|record| record.kind == AssetType::Texture);
        let models = catalog.entries().filter(|entry| is_texture && entry.kind == AssetType::Mesh);
        let dependent_models = models.filter(|model| {
            model
                .id
                .into_iter()
                .flat_map(|id| reader.model_textures(id))
                .flatten()
                .any(|id| own_ids.contains(&id))
        });
        let files = catalog.find_entry(path).into_iter().chain(dependent_models);
        let paths: Vec<_> = files.map(|entry| entry.path.clone()).collect();
        let ids = paths.iter().flat_map(|path| catalog.get_ids(path)).copied().collect();
        Self { reader, ids, paths }
    }

    /// Returns the asset's users in `world`.
    pub fn find_in_world(&self, world: &World, registry: &Registry) -> Vec<AssetUser> {
        let catalog = self.reader.catalog();
        let mut users = Vec::new();
        let mut add_user = |entity: EntityRef, component: &str| {
            users.push(AssetUser {
                scene: None,
                entity: entity.id(),
                name: entity.name().into(),
                component: if component == ENTITY_KEYS { "Prefab" } else { component }.into(),
            });
        };
        visit_scene_references(
            world,
            registry,
            |SceneReference { from, component, to, .. }| {
                let ReferenceTarget::Asset(id) = to else { return };
                if self.ids.contains(&catalog.get_embedding_model(id).map_or(id, |model| model.id))
                {
                    add_user(from, component);
                }
            },
        );
        visit_path_texts(world, registry, |entity, component, text| {
            let is_path = text.parse::<AssetId>().is_err();
            if is_path
                && find_named_file(catalog, text).is_some_and(|path| self.paths.contains(path))
            {
                add_user(entity, component);
            }
        });
        users.dedup();
        users
    }

    /// Returns the lines of the project's scripts that name the asset in a string literal.
    pub fn find_in_scripts(&self, registry: &Registry) -> Vec<ScriptLocation> {
        find_literals(&self.reader, registry, |script, literal| {
            let target = script.find_target(literal, self.reader.catalog());
            target.is_some_and(|path| self.paths.contains(path) && *path != script.path)
        })
    }

    /// Returns the asset's users in the project's scenes and prefabs. Fails if a file that cannot
    /// be parsed contains the asset's path or one of its ids.
    pub fn find_in_project(&self, registry: &Registry) -> Result<Vec<AssetUser>, FileError> {
        let mut users = Vec::new();
        // A prefab that contains itself must not block its own deletion.
        let is_other = |entry: &&CatalogEntry| !self.paths.contains(&entry.path);
        let files = self.reader.catalog().entries().filter(|entry| entry.kind.has_entities());
        for entry in files.filter(is_other) {
            let path = entry.path.to_disk_path(self.reader.root());
            let bytes = read_file(&path)?;
            let scene_users = match SceneSerializer::new(registry).from_bytes(&bytes) {
                Ok(scene) => self.find_in_world(&scene.world, registry),
                Err(error) if self.is_mentioned_in(&bytes) => {
                    return Err(error.in_file(&path));
                }
                Err(_) => continue,
            };
            users.extend(
                scene_users
                    .into_iter()
                    .map(|user| AssetUser { scene: Some(entry.path.clone()), ..user }),
            );
        }
        Ok(users)
    }

    fn is_mentioned_in(&self, bytes: &[u8]) -> bool {
        let contains_path =
            |path: &ProjectPath| memchr::memmem::find(bytes, path.as_str().as_bytes()).is_some();
        self.paths.iter().any(contains_path)
            || self.ids.iter().any(|&id| contains_asset_id(bytes, id))
    }
}

/// Returns the lines of the scripts of `reader` that query the input action `name`.
pub fn find_action_users(
    reader: &AssetReader,
    registry: &Registry,
    name: &str,
) -> Vec<ScriptLocation> {
    find_literals(reader, registry, |_, literal| {
        literal.role == Role::Action && literal.value == name
    })
}

fn find_literals(
    reader: &AssetReader,
    registry: &Registry,
    is_match: impl Fn(&ScannedScript, &Literal) -> bool,
) -> Vec<ScriptLocation> {
    let mut locations = Vec::new();
    for script in ScannedScript::read_all(reader, registry) {
        for literal in script.strings.literals.iter().filter(|literal| is_match(&script, literal)) {
            locations.push(ScriptLocation { script: script.path.clone(), line: literal.line });
        }
    }
    locations.dedup();
    locations
}

fn contains_asset_id(bytes: &[u8], id: AssetId) -> bool {
    let text = id.to_string();
    let binary = id.to_bits().to_be_bytes();
    bytes.windows(text.len()).any(|window| window.eq_ignore_ascii_case(text.as_bytes()))
        || bytes.windows(binary.len()).any(|window| window == binary)
}
