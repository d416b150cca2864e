//! [`SceneSerializer`], the entry point for loading and saving scenes.

use std::path::Path;

use caffeine_assets::{
    AssetReader, Catalog, ExpectedContent, FileError, FormatError, ProjectPath, decode_text,
    read_file, save_file,
};
use caffeine_ecs::{AssetId, Registry, World};

use super::{
    PartialScene, SceneFormat, binary, serializable_scene::SerializableScene, text_parser,
    text_writer,
};

/// The result of loading a scene.
#[derive(Debug)]
pub struct LoadedScene {
    /// Its entities and settings.
    pub world: World,
    /// Unknown components, fields and keys, and overrides that no longer match their prefab. That
    /// data is preserved, and saved again.
    pub warnings: Vec<FormatError>,
}

/// Reads and writes scenes.
///
/// Loading creates a new world, so a failure leaves the caller's unchanged. Saving fails for a
/// world that could not be loaded again.
#[derive(Clone, Copy)]
pub struct SceneSerializer<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) catalog: Option<&'a Catalog>,
    pub(crate) source: Option<ProjectSource<'a>>,
}

/// Where a project's prefabs and scenes are read from.
#[derive(Clone, Copy)]
pub(crate) enum ProjectSource<'a> {
    Directory(&'a Path),
    Reader(&'a AssetReader),
}

impl ProjectSource<'_> {
    pub(crate) fn root(&self) -> &Path {
        match self {
            Self::Directory(root) => root,
            Self::Reader(reader) => reader.root(),
        }
    }

    pub(crate) fn read(self, path: &ProjectPath) -> Result<Vec<u8>, FileError> {
        match self {
            Self::Directory(root) => read_file(&path.resolve(root)?),
            Self::Reader(reader) => reader.read(path),
        }
    }
}

impl<'a> SceneSerializer<'a> {
    /// Creates a serializer for the components in `registry`.
    pub fn new(registry: &'a Registry) -> Self {
        Self { registry, catalog: None, source: None }
    }

    /// Writes assets' current paths into scenes, rather than those that they were loaded with.
    #[must_use]
    pub fn with_catalog(self, catalog: &'a Catalog) -> Self {
        Self { catalog: Some(catalog), ..self }
    }

    /// Like [`with_catalog`](Self::with_catalog), and expands prefab instances from the project at
    /// `root`. Without a project, each instance stays one entity, and is saved unchanged.
    #[must_use]
    pub fn with_project(self, root: &'a Path, catalog: &'a Catalog) -> Self {
        Self { source: Some(ProjectSource::Directory(root)), ..self.with_catalog(catalog) }
    }

    /// Like [`with_project`](Self::with_project), for a project directory or an exported game's
    /// data.
    #[must_use]
    pub fn with_reader(self, reader: &'a AssetReader) -> Self {
        Self { source: Some(ProjectSource::Reader(reader)), ..self.with_catalog(reader.catalog()) }
    }

    /// Loads the scene or prefab at `path` in this serializer's project.
    pub fn read(&self, path: &ProjectPath) -> Result<LoadedScene, FileError> {
        let no_project = || {
            FileError::new(Path::new(path.as_str()), "cannot load the scene: no project is open")
        };
        let files = self.source.ok_or_else(no_project)?;
        let scene = self.from_bytes(&files.read(path)?);
        scene.map_err(|error| error.in_file(&path.to_disk_path(files.root())))
    }

    /// Loads a scene file in either format.
    pub fn load(&self, path: &Path) -> Result<LoadedScene, FileError> {
        self.from_bytes(&read_file(path)?).map_err(|error| error.in_file(path))
    }

    /// Saves `world` in the format given by the extension of `path`, keeping a backup of the old
    /// file.
    pub fn save(&self, world: &World, path: &Path) -> Result<(), FileError> {
        let bytes = self.to_file_bytes(world, path).map_err(|error| error.in_file(path))?;
        Ok(save_file(path, &bytes, ExpectedContent::Anything)?)
    }

    /// Parses a scene in either format.
    pub fn from_bytes(&self, bytes: &[u8]) -> Result<LoadedScene, FormatError> {
        let partial_scene = PartialScene::read(bytes, self.registry)?;
        let prefabs =
            partial_scene.has_instances().then(|| self.read_prefabs(&partial_scene.world));
        let mut scene = partial_scene.decode_cells(prefabs.as_ref(), self.registry)?;
        if let Some(prefabs) = prefabs {
            let override_warnings = prefabs.apply_to(&mut scene.world, self.registry);
            scene.warnings.extend(override_warnings.map_err(FormatError::new)?);
        }
        Ok(scene)
    }

    /// Serializes `world` as UTF-8 text.
    pub fn to_text(&self, world: &World) -> Result<Vec<u8>, FormatError> {
        self.to_bytes(world, SceneFormat::Text)
    }

    /// Serializes `world` in `format`.
    pub fn to_bytes(&self, world: &World, format: SceneFormat) -> Result<Vec<u8>, FormatError> {
        let scene = SerializableScene::from_world(world, self.registry, self.catalog)?;
        match format {
            SceneFormat::Text => text_writer::write_scene(&scene),
            SceneFormat::Caf => binary::write_scene(&scene),
        }
    }

    /// Returns the `assets` table of the scene file at `path`, or an empty list if it cannot be
    /// parsed.
    pub(crate) fn read_asset_table(path: &Path) -> Vec<(AssetId, ProjectPath)> {
        let bytes = read_file(path).unwrap_or_default();
        let table = match SceneFormat::from_bytes(&bytes) {
            SceneFormat::Caf => binary::read_assets(&bytes).ok(),
            SceneFormat::Text => {
                decode_text(&bytes).ok().and_then(|text| text_parser::parse_assets(&text))
            }
        };
        table.unwrap_or_default().into_iter().collect()
    }
}
