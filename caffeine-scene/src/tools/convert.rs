//! The `convert` command: converts scenes, textures and models between formats, and imports Tiled
//! maps and Lumin projects.

use std::{fs, path::Path};

use caffeine_assets::{
    AssetReader, AssetType, Diagnostic, ExpectedContent, FileError, FormatError, PREFAB_SUFFIX,
    ProjectPath, SCENE_SUFFIX, WriteCause, find_project_root, model_to_caf, save_file_with_cause,
    texture_to_caf,
};
use caffeine_ecs::{Registry, World};

use super::{
    import,
    loaded_file::{LoadedFile, load_file},
};
use crate::{document::format::SceneSerializer, project::open_assets};

/// Converts `input` to `output` by extension: a scene or prefab to either or to `.caf`, or a
/// texture or model to `.caf`. A Tiled map becomes a scene or prefab of the project that contains
/// it, and a Lumin project becomes a new project directory. A replaced file is kept as a backup,
/// and in the file history.
///
/// A scene's `assets` table is filled from the project that contains `input`, or else `output`.
pub fn convert(
    input: &Path,
    output: &Path,
    registry: &Registry,
) -> Result<Vec<Diagnostic>, FileError> {
    if import::is_lumin_project(input) {
        return import::convert_lumin_project(input, output, registry)
            .map(|(_, warnings)| warnings);
    } else if import::is_tiled_map(input) {
        return convert_map(input, output, registry);
    }
    let loaded = load_file(input, registry)?;
    let mut diagnostics = Vec::new();
    let converted = match (&loaded, AssetType::from_path(output)) {
        (LoadedFile::Metadata(..), _) => {
            return Err(FileError::new(
                input,
                "cannot convert: this file type is used as it is, and has no other format",
            ));
        }
        (LoadedFile::Texture(image), None) => texture_to_caf(image),
        (LoadedFile::Texture(_), _) => Err(FormatError::new("a texture converts only to .caf")),
        (LoadedFile::Model(model), None) => model_to_caf(model),
        (LoadedFile::Model(_), _) => Err(FormatError::new("a model converts only to .caf")),
        (LoadedFile::Scene(scene), None | Some(AssetType::Scene | AssetType::Prefab)) => {
            let assets = match scan_enclosing_project(input, &mut diagnostics)? {
                None => scan_enclosing_project(output, &mut diagnostics)?,
                found => found,
            };
            serialize_scene(&scene.world, assets.as_ref(), output, registry)
        }
        (LoadedFile::Scene(_), _) => Err(create_output_type_error("a scene")),
    };
    save_output(output, converted)?;
    Ok([diagnostics, loaded.into_warnings(input)].concat())
}

fn convert_map(
    input: &Path,
    output: &Path,
    registry: &Registry,
) -> Result<Vec<Diagnostic>, FileError> {
    let kind = AssetType::from_path(output);
    let mut diagnostics = Vec::new();
    if !kind.is_none_or(AssetType::has_entities) {
        return Err(create_output_type_error("a Tiled map").in_file(output));
    }
    let canonical_path = fs::canonicalize(input).map_err(FileError::io(input, "read the map"))?;
    let assets = scan_enclosing_project(&canonical_path, &mut diagnostics)?;
    let map = assets
        .as_ref()
        .and_then(|assets| ProjectPath::from_disk_path(assets.root(), &canonical_path));
    let (assets, map) = assets.zip(map).ok_or_else(|| {
        FileError::new(
            input,
            "cannot convert a map that is not inside a project; copy it into one, with its tile sets and images",
        )
    })?;
    // A prefab has one root, so it gets no camera.
    let has_camera = kind != Some(AssetType::Prefab);
    let (world, warnings) = import::load_tiled_world(&assets, &map, registry, has_camera)?;
    save_output(output, serialize_scene(&world, Some(&assets), output, registry))?;
    Ok([diagnostics, warnings].concat())
}

/// Scans the project that contains `file`, which need not exist yet. The project's own errors are
/// added to `diagnostics` as warnings.
fn scan_enclosing_project(
    file: &Path,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Option<AssetReader>, FileError> {
    let directory =
        std::path::absolute(file).ok().and_then(|path| path.parent()?.canonicalize().ok());
    let canonical_path =
        directory.map(|directory| directory.join(file.file_name().unwrap_or_default()));
    let Some(root) = canonical_path.as_deref().and_then(find_project_root) else { return Ok(None) };
    let mut assets = open_assets(root)?;
    diagnostics.extend(
        assets.refresh().into_iter().map(|diagnostic| Diagnostic::warning(diagnostic.error)),
    );
    Ok(Some(assets.reader()))
}

fn serialize_scene(
    world: &World,
    assets: Option<&AssetReader>,
    output: &Path,
    registry: &Registry,
) -> Result<Vec<u8>, FormatError> {
    let serializer = SceneSerializer::new(registry);
    assets
        .map_or(serializer, |assets| serializer.with_catalog(assets.catalog()))
        .to_file_bytes(world, output)
}

fn save_output(output: &Path, converted: Result<Vec<u8>, FormatError>) -> Result<(), FileError> {
    let bytes = converted.map_err(|error| error.in_file(output))?;
    Ok(save_file_with_cause(output, &bytes, ExpectedContent::Anything, WriteCause::Convert)?)
}

fn create_output_type_error(input_type: &str) -> FormatError {
    FormatError::new(format_args!(
        "{input_type} converts only to .caf, {SCENE_SUFFIX} or {PREFAB_SUFFIX}"
    ))
}
