//! Copies models into a project together with the files that they reference.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use super::ModelImport;
use crate::{
    asset_type::AssetType,
    diagnostic::FileError,
    files::{find_name_collisions, find_unused_path, import_into, read_file},
};

/// Like [`import_into`] for each of `sources`, but also copies each model's MTL files, buffers and
/// textures.
///
/// Each referenced file is copied once, even if it is also in `sources` or already exists. If one
/// collides with a different file, the model is imported into a new subdirectory.
pub fn import_all(directory: &Path, sources: &[PathBuf]) -> Vec<Result<PathBuf, FileError>> {
    let is_model =
        |source: &Path| AssetType::from_path(source) == Some(AssetType::Mesh) && source.is_file();
    let mut copied_files = HashMap::new();
    let models = sources
        .iter()
        .map(|source| is_model(source).then(|| import_model(directory, source, &mut copied_files)));
    let models: Vec<_> = models.collect();
    let import_other = |source: &PathBuf| {
        let destination = fs::canonicalize(source)
            .ok()
            .and_then(|canonical_path| copied_files.get(&canonical_path).cloned());
        destination.map_or_else(|| import_into(directory, source), Ok)
    };
    sources
        .iter()
        .zip(models)
        .map(|(source, model)| model.unwrap_or_else(|| import_other(source)))
        .collect()
}

/// Imports `model`, and adds the source and destination of each referenced file to `copied_files`.
fn import_model(
    directory: &Path,
    model: &Path,
    copied_files: &mut HashMap<PathBuf, PathBuf>,
) -> Result<PathBuf, FileError> {
    let files =
        ModelImport::from_path(model).map(ModelImport::into_referenced_files).unwrap_or_default();
    let has_collision = |(source, destination): &(PathBuf, PathBuf)| {
        find_name_collisions(&directory.join(destination))
            .any(|other| read_file(&other) != read_file(source))
    };
    let mut model_directory = directory.to_owned();
    if files.iter().any(has_collision) {
        model_directory = find_unused_path(
            directory,
            &model.file_stem().unwrap_or_default().to_string_lossy(),
            true,
        );
    }
    for (source, destination) in files {
        let destination = model_directory.join(destination);
        let parent_directory = destination.parent().unwrap_or(&model_directory);
        fs::create_dir_all(parent_directory).map_err(FileError::io(&source, "import"))?;
        let copy = find_name_collisions(&destination)
            .next()
            .map_or_else(|| import_into(parent_directory, &source), Ok)?;
        copied_files.insert(source, copy);
    }
    import_into(&model_directory, model)
}
