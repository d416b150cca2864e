//! Converts a Lumin project to a Caffeine project.

mod assets;
mod files;
mod format;
mod scene;

use std::{
    fs,
    path::{Path, PathBuf},
};

use caffeine_assets::{
    AssetRegistry, Diagnostic, FileError, FormatError, ProjectPath, SCENE_SUFFIX, WriteCause,
    file_name, find_unused_path, has_suffix, write_file_with_cause,
};
use caffeine_ecs::{Registry, World};

use self::assets::ImportedAssets;
use crate::{
    document::format::{AssetPaths, SceneSerializer},
    project::Project,
    tools::check,
};

const LUMIN_MANIFEST_SUFFIX: &str = ".luminproject";
const LUMIN_SCENE_SUFFIX: &str = ".lumin.scene";
const LUMIN_DEFAULT_SCENE: &str = "Scenes/Main.lumin.scene";

/// Returns whether `path` is a `.luminproject` file, or a directory that has one and is not a
/// Caffeine project.
pub fn is_lumin_project(path: &Path) -> bool {
    !find_lumin_manifests(path).is_empty() && Project::open(path).is_err()
}

/// Returns an unused path next to the directory of the Lumin project at `path`, to import it into.
pub fn suggest_lumin_destination(path: &Path) -> PathBuf {
    let canonical_path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let directory =
        canonical_path.parent().filter(|_| !canonical_path.is_dir()).unwrap_or(&canonical_path);
    let name = format!("{} (Caffeine)", file_name(directory));
    find_unused_path(directory.parent().unwrap_or(directory), &name, true)
}

/// Creates a project in `directory`, which must be new or empty, from the Lumin manifest or project
/// directory at `path`.
///
/// Assets keep their ids, and each entity's id is derived from its actor's. The warnings list what
/// was not converted. On failure, nothing is created.
pub fn convert_lumin_project(
    path: &Path,
    directory: &Path,
    registry: &Registry,
) -> Result<(Project, Vec<Diagnostic>), FileError> {
    let manifest_path = match &find_lumin_manifests(path)[..] {
        [manifest] => fs::canonicalize(manifest).map_err(FileError::io(manifest, "read the file")),
        [] => Err(FileError::new(path, format_args!("not a {LUMIN_MANIFEST_SUFFIX} file"))),
        _ => Err(FileError::new(
            path,
            format_args!("the directory has several {LUMIN_MANIFEST_SUFFIX} files; specify one"),
        )),
    }?;
    let manifest: format::LuminManifest = format::read_json(&manifest_path, 1)?;
    let source = manifest_path.parent().unwrap_or(path);
    let staging = files::StagingDirectory::new(source, directory)?;
    let mut import = LuminImport { source, target: staging.root(), registry, warnings: Vec::new() };
    let unknown = manifest.unknown_keys.keys().filter(|key| *key != "formatVersion");
    import.warn(
        &manifest_path,
        unknown.map(|key| FormatError::new(scene::describe_unknown_key(key))),
    );

    let empty_project = Project::create(import.target)?;
    fs::remove_file(empty_project.start_scene_path())
        .map_err(FileError::io(directory, "create the project"))?;
    let start_scene =
        manifest.default_scene.or(LUMIN_DEFAULT_SCENE.parse().ok()).unwrap_or_default();
    let (scenes, copied_files) = import.copy_files(&start_scene)?;
    let content_directory =
        manifest.content_directory.as_ref().map_or("Content", ProjectPath::as_str);
    let mut assets = ImportedAssets::read(&mut import, content_directory, &copied_files)?;
    let start_scene = import.convert_scenes(&scenes, &start_scene, &mut assets)?;
    // These two files replace the defaults that `Project::create` has just written.
    let replace_default = |path: &Path, text: String| {
        write_file_with_cause(path, text.as_bytes(), WriteCause::Untracked)
    };
    replace_default(&import.target.join(AssetRegistry::PATH), assets.registry.to_text())?;

    let name = manifest.name.filter(|name| !name.trim().is_empty()).unwrap_or(empty_project.name());
    let mut manifest_json: serde_json::Value =
        format::read_json(empty_project.manifest_path(), u8::MAX)?;
    manifest_json["name"] = name.into();
    manifest_json["defaultScene"] = start_scene.as_str().into();
    replace_default(empty_project.manifest_path(), format!("{manifest_json:#}\n"))?;
    let mut warnings = import.warnings;
    let project = Project::open(&staging.finish()?)?;
    // Errors that the source project already had are only warnings of the import.
    warnings.extend(check(&project, registry)?.into_iter().map(|diagnostic| diagnostic.error));
    Ok((project, warnings.into_iter().map(Diagnostic::warning).collect()))
}

struct LuminImport<'a> {
    source: &'a Path,
    target: &'a Path,
    registry: &'a Registry,
    warnings: Vec<FileError>,
}

impl LuminImport<'_> {
    fn warn(&mut self, file: &Path, errors: impl IntoIterator<Item = FormatError>) {
        self.warnings.extend(errors.into_iter().map(|error| error.in_file(file)));
    }

    /// Converts all `scenes`, and returns the new path of `start_scene`. Only an error in that
    /// scene is fatal.
    fn convert_scenes(
        &mut self,
        scenes: &[ProjectPath],
        start_scene: &ProjectPath,
        assets: &mut ImportedAssets,
    ) -> Result<ProjectPath, FileError> {
        let source_start_scene = start_scene.find_in(scenes);
        let mut new_start_scene = None;
        for path in scenes {
            match self.convert_scene(path, assets) {
                Ok(saved) if Some(path) == source_start_scene => new_start_scene = Some(saved),
                Ok(_) => {}
                Err(error) if Some(path) == source_start_scene => return Err(error),
                Err(mut error) => {
                    error.error.cause += "; the scene was copied, but not converted";
                    self.warnings.push(error);
                    self.copy_file(path)?;
                }
            }
        }
        new_start_scene.map(Ok).unwrap_or_else(|| {
            let cause = "the start scene is missing, so an empty one is created";
            self.warn(&start_scene.to_disk_path(self.source), [FormatError::new(cause)]);
            self.save_scene(&World::new(), start_scene)
        })
    }

    fn convert_scene(
        &mut self,
        path: &ProjectPath,
        assets: &mut ImportedAssets,
    ) -> Result<ProjectPath, FileError> {
        let file = path.to_disk_path(self.source);
        let converted = scene::convert_scene(format::read_json(&file, 1)?, assets, self.registry);
        let (mut world, warnings) =
            converted.map_err(|format_error| format_error.in_file(&file))?;
        let paths = assets.registry.records.values().map(|record| (record.id, record.path.clone()));
        let paths = AssetPaths(paths.collect());
        world.scene_mut().insert(paths).map_err(|error| FileError::new(&file, error))?;
        self.warn(&file, warnings);
        self.save_scene(&world, path)
    }

    /// Saves `world` under an unused Caffeine scene name derived from the source path `original`.
    fn save_scene(&self, world: &World, original: &ProjectPath) -> Result<ProjectPath, FileError> {
        let name = original.name();
        let stem = if has_suffix(name, LUMIN_SCENE_SUFFIX) {
            &name[..name.len() - LUMIN_SCENE_SUFFIX.len()]
        } else {
            original.stem_and_extension().0
        };
        let directory = original.parent().unwrap_or_default().to_disk_path(self.target);
        fs::create_dir_all(&directory)
            .map_err(FileError::io(&directory, "create the directory"))?;
        let file = find_unused_path(&directory, &format!("{stem}{SCENE_SUFFIX}"), false);
        SceneSerializer::new(self.registry).save(world, &file)?;
        Ok(ProjectPath::from_disk_path(self.target, &file).unwrap_or_default())
    }
}

fn find_lumin_manifests(path: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_manifest = |path: &PathBuf| {
        let name = file_name(path);
        has_suffix(&name, LUMIN_MANIFEST_SUFFIX) && !name.starts_with("._") && !path.is_dir()
    };
    children.chain([path.to_owned()]).filter(is_manifest).collect()
}
