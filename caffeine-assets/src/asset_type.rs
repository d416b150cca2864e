//! Classifies project files by file name suffix and `.caf` header.

use std::{
    collections::BTreeSet,
    path::Path,
    sync::{Mutex, PoisonError},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    caf::CafKind,
    project_path::{file_name, has_suffix},
};

/// The file name suffix of a project manifest.
pub const MANIFEST_SUFFIX: &str = ".caffeineproject";
/// The file name suffix of a text scene.
pub const SCENE_SUFFIX: &str = ".caffeine.scene";
/// The file name suffix of a prefab.
pub const PREFAB_SUFFIX: &str = ".caffeine.prefab";

/// The type of a file or directory in a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AssetType {
    /// A PNG, JPEG or `.caf` image.
    Texture,
    /// An OBJ, glTF, GLB or `.caf` model.
    Mesh,
    /// A Lua script.
    Script,
    /// A WAV or Ogg Vorbis sound.
    Audio,
    /// A TrueType or OpenType font.
    Font,
    /// A map made in Tiled, which can be imported into a scene.
    TiledMap,
    /// A scene, as text or `.caf`.
    Scene,
    /// A scene with one root, which other scenes instantiate.
    Prefab,
    /// A project's manifest.
    Manifest,
    /// A directory.
    Folder,
    /// A type that a game defines, by name. See [`AssetTypes`](crate::AssetTypes). A registry's
    /// record keeps such a type even in a program that does not define it.
    Custom(&'static str),
    /// Any other file.
    Unknown,
}

impl AssetType {
    /// Returns the type whose [`name`](Self::name) is `name`: a built-in one, or else a custom one.
    pub fn from_type_name(name: &str) -> Self {
        /// Each distinct name is allocated once and never freed, so that the type is `Copy`.
        static CUSTOM_NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());

        let builtin_types = [
            Self::Texture,
            Self::Mesh,
            Self::Script,
            Self::Audio,
            Self::Font,
            Self::TiledMap,
            Self::Scene,
            Self::Prefab,
            Self::Manifest,
            Self::Folder,
            Self::Unknown,
        ];
        builtin_types.into_iter().find(|kind| kind.name() == name).unwrap_or_else(|| {
            let mut names = CUSTOM_NAMES.lock().unwrap_or_else(PoisonError::into_inner);
            let interned = names.get(name).copied().unwrap_or_else(|| String::from(name).leak());
            names.insert(interned);
            Self::Custom(interned)
        })
    }

    /// Returns the built-in type for the file `name`, ignoring case. Returns `None` for a `.caf` file, whose
    /// type is in its header.
    pub fn from_name(name: &str) -> Option<Self> {
        let suffixes = [
            (".png", Self::Texture),
            (".jpg", Self::Texture),
            (".jpeg", Self::Texture),
            (".obj", Self::Mesh),
            (".gltf", Self::Mesh),
            (".glb", Self::Mesh),
            (".lua", Self::Script),
            (".wav", Self::Audio),
            (".ogg", Self::Audio),
            (".ttf", Self::Font),
            (".otf", Self::Font),
            (".tmx", Self::TiledMap),
            (".scene", Self::Scene),
            (PREFAB_SUFFIX, Self::Prefab),
            (MANIFEST_SUFFIX, Self::Manifest),
        ];
        // macOS writes a `._name` metadata file next to each file in zips and on non-Apple file
        // systems.
        if name.starts_with("._") {
            return Some(Self::Unknown);
        }
        let known = suffixes.into_iter().find(|(suffix, _)| has_suffix(name, suffix));
        known.map(|(_, kind)| kind).or((!has_suffix(name, ".caf")).then_some(Self::Unknown))
    }

    /// Applies [`from_name`](Self::from_name) to the last component of `path`.
    pub fn from_path(path: &Path) -> Option<Self> {
        Self::from_name(&file_name(path))
    }

    /// Returns the type for the file `name`. For `.caf`, it is read from the header in `bytes`.
    pub fn from_name_and_bytes(name: &str, bytes: &[u8]) -> Self {
        Self::from_name(name).unwrap_or_else(|| match CafKind::from_bytes(bytes) {
            Some(CafKind::Scene) => Self::Scene,
            Some(CafKind::Texture) => Self::Texture,
            Some(CafKind::Mesh) => Self::Mesh,
            Some(CafKind::Game) | None => Self::Unknown,
        })
    }

    /// Returns whether files of this type get an id.
    pub fn is_asset(self) -> bool {
        matches!(
            self,
            Self::Texture
                | Self::Mesh
                | Self::Script
                | Self::Audio
                | Self::Font
                | Self::Prefab
                | Self::Custom(_)
        )
    }

    /// Returns whether files of this type are in a scene format, and so can reference assets.
    pub fn has_entities(self) -> bool {
        matches!(self, Self::Scene | Self::Prefab)
    }

    /// Returns the name used in the registry and in `#[field(asset = "…")]`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Texture => "Texture",
            Self::Mesh => "Mesh",
            Self::Script => "Script",
            Self::Audio => "Audio",
            Self::Font => "Font",
            Self::TiledMap => "TiledMap",
            Self::Scene => "Scene",
            Self::Prefab => "Prefab",
            Self::Manifest => "Manifest",
            Self::Folder => "Folder",
            Self::Custom(name) => name,
            Self::Unknown => "Unknown",
        }
    }
}

impl Serialize for AssetType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for AssetType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self::from_type_name(&name))
    }
}
