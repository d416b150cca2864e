//! Imports Wavefront OBJ models and their MTL material libraries.

mod faces;
mod material;
mod mtl;
mod normalise;
mod prescan;
mod statement;
mod texture_map;

use std::collections::HashMap;

use caffeine_render::{Material, Mesh};
use rayon::prelude::*;

use self::{
    material::{ObjMaterial, convert_material},
    prescan::ObjPrescan,
    statement::{quote_word, strip_quotes},
};
use super::{ModelImport, ModelNode, UniqueNames};
use crate::{
    diagnostic::FormatError,
    files::decode_lossy,
    project_path::{ProjectPath, has_suffix},
};

const LIBRARY_SUFFIX: &str = ".mtl";
/// The name of the part for faces that have no material.
const DEFAULT_PART_NAME: &str = "default";

pub(super) fn read_model(
    import: &mut ModelImport,
    bytes: &[u8],
) -> Result<(Mesh, Vec<ModelNode>), FormatError> {
    let text = decode_lossy(bytes);
    let prescan = ObjPrescan::from_text(&text)?;
    let geometry = normalise::read_geometry(import, &text, &prescan)?;
    let obj_materials = resolve_materials(import, &prescan);
    let builders = faces::build_parts(geometry, &obj_materials);

    let mut unique_names = UniqueNames::default();
    for name in prescan.materials.keys() {
        unique_names.allocate(name);
    }
    let get_part_name = |name: &String| {
        if name.is_empty() { unique_names.allocate(DEFAULT_PART_NAME) } else { name.clone() }
    };
    let names: Vec<_> = prescan.materials.keys().map(get_part_name).collect();
    let parts = (builders, &names, obj_materials).into_par_iter();
    let parts =
        parts.map(|(part, name, obj_material)| part.finish(name.clone(), obj_material.material));
    Ok((Mesh { parts: parts.collect() }, vec![ModelNode { parts: names, ..ModelNode::default() }]))
}

pub(super) fn read_materials(
    import: &mut ModelImport,
    bytes: &[u8],
) -> Result<Vec<Material>, FormatError> {
    let obj_materials = resolve_materials(import, &ObjPrescan::from_text(&decode_lossy(bytes))?);
    Ok(obj_materials.into_iter().map(|obj_material| obj_material.material).collect())
}

/// Returns one material for each name in `prescan.materials`.
fn resolve_materials(import: &mut ModelImport, prescan: &ObjPrescan) -> Vec<ObjMaterial> {
    let (files, is_library_missing) = read_libraries(import, prescan);
    let texts: Vec<_> = files.iter().map(|(path, bytes)| (path, decode_lossy(bytes))).collect();
    let definitions: Vec<_> =
        texts.iter().flat_map(|(path, text)| mtl::parse_definitions(import, path, text)).collect();
    // In reverse, so that the first of two definitions with the same name takes precedence.
    let by_exact_name: HashMap<_, _> =
        definitions.iter().rev().map(|definition| (&definition.name, definition)).collect();
    let by_normalized_name: HashMap<_, _> = definitions
        .iter()
        .rev()
        .map(|definition| (normalize_material_name(&definition.name), definition))
        .collect();
    let resolve_material = |(name, line): (&String, &usize)| {
        let definition = by_exact_name
            .get(name)
            .or_else(|| by_normalized_name.get(&normalize_material_name(name)));
        if definition.is_none() && !name.is_empty() && !is_library_missing {
            let cause = format_args!("no MTL file defines the material {}", quote_word(name));
            import.warn(FormatError::at(format_args!("line {line}"), cause));
        }
        definition.map(|definition| convert_material(import, definition)).unwrap_or_default()
    };
    prescan.materials.iter().map(resolve_material).collect()
}

/// Returns the material `name` in lowercase, without quotes or a comment that starts with a letter.
fn normalize_material_name(name: &str) -> String {
    let is_comment =
        |&(offset, _): &(usize, _)| name[offset + 2..].starts_with(char::is_alphabetic);
    let name =
        name.match_indices(" #").find(is_comment).map_or(name, |(offset, _)| &name[..offset]);
    strip_quotes(name.trim()).to_lowercase()
}

/// Returns the path and bytes of each MTL file, and whether any could not be read.
fn read_libraries(
    import: &mut ModelImport,
    prescan: &ObjPrescan,
) -> (Vec<(ProjectPath, Vec<u8>)>, bool) {
    let mut references = indexmap::IndexMap::new();
    for statement in &prescan.libraries {
        for name in parse_library_names(import, statement.name()) {
            references.entry(name).or_insert_with(|| statement.location());
        }
    }
    let default_name = format!("{}{LIBRARY_SUFFIX}", import.path.stem_and_extension().0);
    if references.is_empty() && import.is_file(&default_name) {
        references.insert(default_name, "line 1".into());
    }
    // With several libraries, it is unknown which one was renamed together with the model.
    let suffix = (references.len() == 1).then_some(LIBRARY_SUFFIX);
    let files = references.iter().filter_map(|(name, location)| {
        import.read_companion_file(location, name, suffix).map_err(|error| import.warn(error)).ok()
    });
    let files: Vec<_> = files.collect();
    let is_library_missing = files.len() < references.len();
    (files, is_library_missing)
}

/// Splits the argument of `mtllib`. Spaces separate names, but also occur inside them, escaped or
/// not.
fn parse_library_names(import: &mut ModelImport, text: &str) -> Vec<String> {
    if import.is_file(strip_quotes(text)) {
        return vec![strip_quotes(text).into()];
    }
    let mut names = vec![String::new()];
    for word in text.replace("\\ ", " ").split_inclusive(char::is_whitespace) {
        if let Some(name) = names.last_mut() {
            name.push_str(word);
        }
        if has_suffix(word.trim().trim_end_matches('"'), LIBRARY_SUFFIX) {
            names.push(String::new());
        }
    }
    let names = names.iter().map(|name| strip_quotes(name.trim()));
    names.filter(|name| !name.is_empty() && !name.starts_with('#')).map(Into::into).collect()
}
