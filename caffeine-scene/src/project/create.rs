//! Creates a new project's directories, default files and manifest.

use std::{collections::BTreeMap, fs, path::Path};

use caffeine_assets::{
    AssetRegistry, FileError, MANIFEST_SUFFIX, check_file_name, file_name, write_file,
};
use caffeine_ecs::{Registry, World};

use super::{MAIN_SCENE, Project, is_manifest, manifest::Manifest, template::Template};
use crate::document::format::SceneSerializer;

const DEFAULT_DIRECTORIES: [&str; 5] =
    ["Content/Meshes", "Content/Textures", "Content/Scripts", "Scenes", ".caffeine"];

const GITIGNORE: &str = "\
/.caffeine/cache/
/.caffeine/lua/
/.caffeine/recovery/
/.caffeine/trash/
*.bak
*.tmp
*.importing
";

pub(crate) const GITATTRIBUTES: &str = "\
# To merge scenes by entity and field, run `caffeine-studio setup-git .` once in each clone.
*.caffeineproject merge=caffeine text eol=lf
*.caffeine.scene merge=caffeine text eol=lf
*.caffeine.prefab merge=caffeine text eol=lf
/.caffeine/AssetRegistry.json merge=caffeine text eol=lf
*.caf binary
";

const LUARC: &str = r#"{
  "runtime.version": "Lua 5.4",
  "runtime.path": ["?.lua", "Content/Scripts/?.lua"],
  "workspace.library": [".caffeine/lua"]
}
"#;

impl Project {
    /// Writes the directories, files and manifest of a new project, and opens it.
    pub(crate) fn write_template(
        directory: &Path,
        template: Template,
        registry: &Registry,
    ) -> Result<Self, FileError> {
        let to_file_error = FileError::io(directory, "create the project");
        let absolute = fs::canonicalize(directory)
            .or_else(|_| std::path::absolute(directory))
            .map_err(to_file_error)?;
        let name = file_name(&absolute);
        check_new_project_directory(directory, &name)?;
        DEFAULT_DIRECTORIES
            .iter()
            .try_for_each(|subdirectory| fs::create_dir_all(directory.join(subdirectory)))
            .map_err(to_file_error)?;
        let empty_scene = SceneSerializer::new(registry).to_text(&World::new());
        let empty_scene = empty_scene.map_err(|error| error.in_file(directory))?;
        let registry = AssetRegistry::default().to_text();
        let mut files = BTreeMap::from([
            (MAIN_SCENE.to_owned(), &empty_scene[..]),
            (AssetRegistry::PATH.to_owned(), registry.as_bytes()),
            (".gitignore".to_owned(), GITIGNORE.as_bytes()),
            (".gitattributes".to_owned(), GITATTRIBUTES.as_bytes()),
            (".luarc.json".to_owned(), LUARC.as_bytes()),
        ]);
        files.extend(template.list_files());
        let template_manifest = files.extract_if(.., |path, _| is_manifest(path.as_ref())).last();
        for (path, bytes) in files {
            let path = directory.join(path);
            fs::create_dir_all(path.parent().unwrap_or(directory)).map_err(to_file_error)?;
            write_file(&path, bytes)?;
        }

        // Written last, so that a directory with a manifest is a complete project.
        let path = directory.join(format!("{name}{MANIFEST_SUFFIX}"));
        let text = || {
            let mut manifest = Manifest::new(name.into(), MAIN_SCENE.parse().ok());
            let source = template_manifest.map(|(_, bytes)| Manifest::parse(bytes)).transpose()?;
            let source = source.unwrap_or_else(|| manifest.clone());
            manifest.set_settings(source.settings().clone())?;
            manifest.default_scene = source.default_scene;
            manifest.to_text()
        };
        write_file(&path, text().map_err(|error| error.in_file(&path))?.as_bytes())?;
        Self::open(&path)
    }
}

/// Fails if `directory` contains anything except `.git`, or if `name` is not a valid file name.
pub(crate) fn check_new_project_directory(directory: &Path, name: &str) -> Result<(), FileError> {
    check_file_name(name).map_err(|error| error.in_file(directory))?;
    let mut entries = fs::read_dir(directory).into_iter().flatten().flatten();
    if directory.is_file() || entries.any(|entry| entry.file_name() != ".git") {
        return Err(FileError::new(
            directory,
            "cannot create the project: the directory is not empty; choose a new or empty one",
        ));
    }
    Ok(())
}
