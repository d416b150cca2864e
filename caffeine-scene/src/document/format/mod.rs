//! Scene serialization, in the JSON text format and the binary `.caf` format.

mod binary;
mod binary_value;
mod json_writer;
mod limits;
mod partial_scene;
mod serializable_scene;
mod serializer;
mod text_parser;
mod text_reader;
mod text_writer;
mod warnings;

use std::{collections::BTreeMap, path::Path};

use caffeine_assets::{AssetType, CafKind, ProjectPath};
use caffeine_ecs::AssetId;

pub use self::{
    limits::MAX_ENTITIES,
    serializer::{LoadedScene, SceneSerializer},
};
pub(crate) use self::{
    limits::{SceneSize, check_entity_count},
    partial_scene::PartialScene,
    serializable_scene::{create_scratch_world, read_validated_components},
    serializer::ProjectSource,
};

/// The name of the pseudo-component that stores an entity's non-component keys: unknown keys, a
/// dangling parent id, and an instance's prefab data.
pub(crate) const ENTITY_KEYS: &str = "";

/// The number of entities that one parallel task encodes.
const ENTITIES_PER_TASK: usize = 512;

/// A scene's `assets` table as it was loaded, kept on the scene entity.
#[derive(Clone, Default)]
pub(crate) struct AssetPaths(pub(crate) BTreeMap<AssetId, ProjectPath>);

/// The two formats of a scene file. They store the same data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SceneFormat {
    /// JSON with one field a line, for version control.
    Text,
    /// The binary container, which is smaller and loads faster.
    Caf,
}

impl SceneFormat {
    /// Returns `Caf` for a name that ends in `.caf`, and otherwise `Text`.
    pub fn from_path(path: &Path) -> Self {
        if AssetType::from_path(path).is_none() { Self::Caf } else { Self::Text }
    }

    /// Detects the format of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        if CafKind::is_caf(bytes) { Self::Caf } else { Self::Text }
    }
}
