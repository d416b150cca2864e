//! [`Project`]: opens a project directory, and reads and updates its manifest.

mod conflicts;
mod create;
pub(crate) mod game_settings;
mod identity;
pub(crate) mod input_action;
pub(crate) mod literals;
pub(crate) mod manifest;
pub(crate) mod refactoring;
pub(crate) mod resolution;
pub(crate) mod template;
pub(crate) mod usage;

use std::{
    fs,
    path::{Path, PathBuf},
};

use caffeine_assets::{
    AssetManager, AssetReader, AssetType, ExpectedContent, FileError, FormatError, MANIFEST_SUFFIX,
    ProjectPath, WriteCause, list_manifests, read_file, save_file_with_cause, write_file,
};

#[cfg(feature = "tools")]
pub(crate) use self::create::{GITATTRIBUTES, check_new_project_directory};
use self::{game_settings::GameSettings, manifest::Manifest};
use crate::document::format::SceneSerializer;

const LUA_ANNOTATIONS: &str = ".caffeine/lua/caffeine.lua";
const MAIN_SCENE: &str = "Scenes/Main.caffeine.scene";

/// A directory with a manifest.
#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
    manifest_path: PathBuf,
    manifest: Manifest,
    /// Whether the project was read from an exported game's data file.
    is_exported: bool,
}

impl Project {
    /// Opens the project stored in an exported game's data file. Its paths are valid only for
    /// messages.
    pub fn from_game_data(assets: &AssetReader) -> Result<Self, FileError> {
        let root = assets.root().to_owned();
        let mut entries = assets.catalog().entries();
        let entry = entries.find(|entry| entry.kind == AssetType::Manifest);
        let path = &entry
            .ok_or_else(|| FileError::new(&root, "the game data has no project manifest"))?
            .path;
        let manifest_path = path.to_disk_path(&root);
        let manifest =
            Manifest::parse(&assets.read(path)?).map_err(|error| error.in_file(&manifest_path))?;
        Ok(Self { root, manifest_path, manifest, is_exported: true })
    }

    /// Opens a project. `path` is its directory or its manifest.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let manifest_path = if path.is_dir() { find_manifest(path)? } else { path.to_owned() };
        let bytes = read_file(&manifest_path)?;
        if !is_manifest(&manifest_path) {
            return Err(FileError::new(
                path,
                format_args!(
                    "this is not a project: expected a project directory or a {MANIFEST_SUFFIX} file"
                ),
            ));
        }
        let manifest = Manifest::parse(&bytes).map_err(|error| error.in_file(&manifest_path))?;
        let manifest_path = fs::canonicalize(&manifest_path)
            .map_err(FileError::io(path, "resolve the manifest's path"))?;
        Ok(Self {
            root: manifest_path.parent().unwrap_or(path).to_owned(),
            manifest_path,
            manifest,
            is_exported: false,
        })
    }

    /// Returns the absolute path of the project directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the absolute path of the manifest.
    pub fn manifest_path(&self) -> &Path {
        &self.manifest_path
    }

    /// Returns the name in the manifest, or else the manifest's file stem.
    pub fn name(&self) -> String {
        let stem =
            || self.manifest_path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.manifest.name.clone().unwrap_or_else(stem)
    }

    /// Returns the project path of the start scene.
    pub fn start_scene(&self) -> ProjectPath {
        self.manifest.default_scene.clone().or(MAIN_SCENE.parse().ok()).unwrap_or_default()
    }

    /// Returns the absolute path of the start scene.
    pub fn start_scene_path(&self) -> PathBuf {
        let scene = self.start_scene();
        scene.resolve(&self.root).unwrap_or_else(|_| scene.to_disk_path(&self.root))
    }

    /// Returns the window, display and input settings.
    pub fn settings(&self) -> &GameSettings {
        self.manifest.settings()
    }

    /// Saves new settings in the manifest.
    pub fn set_settings(&mut self, settings: GameSettings) -> Result<(), FileError> {
        self.update_manifest(|manifest| manifest.set_settings(settings))
    }

    /// Saves `scene` as the start scene in the manifest. Fails if it is a prefab.
    pub fn set_start_scene(&mut self, scene: ProjectPath) -> Result<(), FileError> {
        self.update_manifest(|manifest| {
            Self::validate_start_scene(&scene)?;
            manifest.default_scene = Some(scene);
            Ok(())
        })
    }

    /// Returns an error if `scene` is a prefab, which a game cannot start with.
    pub fn validate_start_scene(scene: &ProjectPath) -> Result<(), FormatError> {
        if AssetType::from_name(scene.name()) == Some(AssetType::Prefab) {
            let cause = format!(
                "{scene} is a prefab, but the game must start with a scene; \
                 add an instance of it to a scene, and start with that"
            );
            return Err(FormatError::at("defaultScene", cause));
        }
        Ok(())
    }

    /// Returns the manifest's unknown keys.
    pub fn unknown_keys(&self) -> impl Iterator<Item = String> {
        self.manifest.find_unknown_keys().into_iter()
    }

    /// Writes `text` to the annotations file of the Lua language server, unless it is unchanged.
    pub(crate) fn write_annotations_file(&self, text: &str) -> Result<(), FileError> {
        let path = self.root.join(LUA_ANNOTATIONS);
        if path.ancestors().take_while(|&ancestor| ancestor != self.root).any(Path::is_symlink) {
            return Err(FileError::new(
                &path,
                "cannot write the Lua annotations: the path contains a symbolic link",
            ));
        } else if read_file(&path).is_ok_and(|old| old == text.as_bytes()) {
            return Ok(());
        }
        let directory = path.parent().unwrap_or(&self.root);
        fs::create_dir_all(directory).map_err(FileError::io(directory, "create the directory"))?;
        write_file(&path, text.as_bytes())
    }

    /// Applies `change` and saves. It rereads the file first, so that external changes are kept.
    fn update_manifest(
        &mut self,
        change: impl FnOnce(&mut Manifest) -> Result<(), FormatError>,
    ) -> Result<(), FileError> {
        let in_file = |error: FormatError| error.in_file(&self.manifest_path);
        let mut manifest = if self.manifest_path.exists() {
            Manifest::parse(&read_file(&self.manifest_path)?).map_err(in_file)?
        } else {
            self.manifest.clone()
        };
        let text = change(&mut manifest).and_then(|()| manifest.to_text()).map_err(in_file)?;
        let cause = WriteCause::ManifestUpdate;
        save_file_with_cause(
            &self.manifest_path,
            text.as_bytes(),
            ExpectedContent::Anything,
            cause,
        )?;
        self.manifest = manifest;
        Ok(())
    }
}

/// Opens the assets in `root`. If the asset registry is lost, ids are restored from the scenes'
/// `assets` tables.
pub fn open_assets(root: &Path) -> Result<AssetManager, FileError> {
    AssetManager::open_with_hints(root, SceneSerializer::read_asset_table)
}

pub(crate) fn is_manifest(path: &Path) -> bool {
    AssetType::from_path(path) == Some(AssetType::Manifest)
}

fn find_manifest(directory: &Path) -> Result<PathBuf, FileError> {
    let mut manifests =
        list_manifests(directory).map_err(FileError::io(directory, "read the directory"))?;
    match (manifests.pop(), manifests.is_empty()) {
        (Some(manifest), true) => Ok(manifest),
        (Some(_), false) => Err(FileError::new(
            directory,
            format_args!(
                "the directory has several {MANIFEST_SUFFIX} files; specify the one to open"
            ),
        )),
        (None, _) => Err(FileError::new(
            directory,
            format_args!("this is not a project: the directory has no {MANIFEST_SUFFIX} file"),
        )),
    }
}
