//! The `inspect` command: summarizes an asset, scene or game data file as JSON.

use std::{collections::HashMap, path::Path};

use caffeine_assets::{
    AssetFacts, AssetReader, AssetType, Diagnostic, FileError, Model, ProjectPath, file_name,
    find_project_root,
};
use caffeine_ecs::Value;
use caffeine_math::Vec3;
use serde_json::json;

use super::loaded_file::{LoadedFile, load_file};
use crate::{document::prefab::PrefabLink, runtime::Game};

/// Loads an asset, a scene or a game's data file, and returns its metadata as one line of JSON,
/// with its warnings.
pub fn inspect(path: &Path, game: impl Into<Game>) -> Result<(String, Vec<Diagnostic>), FileError> {
    let game = game.into();
    if let Some(facts) = describe_custom_asset(path, &game)? {
        return Ok((serde_json::Value::from(facts).to_string(), Vec::new()));
    }
    let registry = game.registry();
    let loaded = load_file(path, registry)?;
    let metadata = match &loaded {
        LoadedFile::Texture(image) => {
            json!({"type": "Texture", "width": image.width(), "height": image.height()})
        }
        LoadedFile::Model(model) => summarize_model(model),
        LoadedFile::Metadata(metadata, _) => metadata.clone(),
        LoadedFile::Scene(scene) => {
            let kind = AssetType::from_path(path).unwrap_or(AssetType::Scene);
            let mut metadata = json!({"type": kind.name(), "entities": scene.world.len()});
            let links = scene
                .world
                .entities()
                .filter_map(|entity| PrefabLink::from_entity(entity, registry));
            if let instances @ 1.. = links.count() {
                metadata["instances"] = instances.into();
            }
            metadata
        }
    };
    Ok((metadata.to_string(), loaded.into_warnings(path)))
}

/// Returns `None` if the file at `path` is not of a type that `game` defines. A file in a project
/// is loaded with that project's assets, since its loader may refer to them.
fn describe_custom_asset(path: &Path, game: &Game) -> Result<Option<AssetFacts>, FileError> {
    let Some(kind) = game.asset_types().find_by_file_name(&file_name(path)) else {
        return Ok(None);
    };
    let file = path.canonicalize().map_err(FileError::io(path, "read the file"))?;
    let mut project_asset = None;
    if let Some(root) = find_project_root(&file) {
        let mut assets = game.open_assets(root)?;
        assets.refresh();
        let project_path = ProjectPath::from_disk_path(assets.root(), &file);
        let id = project_path.and_then(|path| assets.catalog().id_of(&path));
        project_asset = id.map(|id| (assets.reader(), id));
    }
    let (reader, id) = project_asset.map_or_else(|| AssetReader::open_file(&file, kind), Ok)?;
    let description = game.asset_types().describe(&reader, id).transpose()?;
    Ok(description.map(|description| description.facts))
}

fn summarize_model(model: &Model) -> serde_json::Value {
    // Through text, so that 0.1 is not widened to 0.10000000149011612.
    let to_json_numbers = |point: Vec3| -> Vec<_> {
        point.iter().map(|number| number.to_string().parse::<serde_json::Number>().ok()).collect()
    };
    let parts = &model.mesh.parts;
    let bounds = model.bounds();
    json!({
        "type": "Mesh",
        "triangles": model.triangle_count(),
        "parts": parts.iter().map(|part| &part.name).collect::<Vec<_>>(),
        "min": bounds.map(|bounds| to_json_numbers(bounds.min)),
        "max": bounds.map(|bounds| to_json_numbers(bounds.max)),
        "vertices": parts.iter().map(|part| part.vertices.len()).sum::<usize>(),
        "nodes": model.nodes.len(),
        "textures": model.images.iter().map(|image| &image.name).collect::<Vec<_>>(),
        "materials": summarize_materials(model),
    })
}

/// Returns the non-default `Material` fields of each part, with image names in place of ids.
fn summarize_materials(model: &Model) -> Vec<Option<serde_json::Value>> {
    let image_names: HashMap<_, _> =
        model.images.iter().map(|image| (image.id, &image.name)).collect();
    let summaries = model.mesh.parts.iter().map(|part| {
        let mut fields = part.material.collect_non_default_fields();
        fields.for_each_leaf_mut(&mut |leaf| {
            if let Value::Asset(id) = leaf
                && let Some(&name) = image_names.get(id)
            {
                *leaf = Value::Text(name.clone());
            }
        });
        // Through text, so that `f32` values are not widened.
        serde_json::from_str(&serde_json::to_string(&fields).ok()?).ok()
    });
    summaries.collect()
}
