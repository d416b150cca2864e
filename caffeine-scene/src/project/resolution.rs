//! Resolves the names that scripts use to assets, scenes and modules. The running game and the
//! analysis of string literals share it, so they cannot disagree.

use caffeine_assets::{
    AssetId, AssetType, Catalog, CatalogEntry, FormatError, ProjectPath, describe_unsupported_file,
};

const SCRIPT_DIRECTORY: &str = "Content/Scripts";

/// Returns the id of the asset that `path_or_id` names. Fails unless its type name is `kind`. An id
/// that is not in the catalog is accepted, because built-in meshes have such ids.
pub(crate) fn resolve_asset(
    catalog: &Catalog,
    path_or_id: &str,
    kind: Option<&str>,
) -> Result<AssetId, FormatError> {
    let id = match path_or_id.parse() {
        Ok(id) => id,
        Err(_) => {
            let path = path_or_id.parse()?;
            catalog
                .id_of(&path)
                .ok_or_else(|| create_lookup_error(catalog, "asset", &path, kind))?
        }
    };
    match (catalog.record(id), kind) {
        (Some(record), Some(kind)) if record.kind.name() != kind => {
            Err(FormatError::new(format_args!("{path_or_id:?} is not an asset of type {kind}")))
        }
        _ => Ok(id),
    }
}

/// Returns the catalog's spelling of the scene `path`.
pub(crate) fn resolve_scene<'a>(
    catalog: &'a Catalog,
    path: &ProjectPath,
) -> Result<&'a ProjectPath, FormatError> {
    let scene = catalog.find_entry(path).filter(|entry| entry.kind == AssetType::Scene);
    let kind = Some(AssetType::Scene.name());
    scene.map(|entry| &entry.path).ok_or_else(|| create_lookup_error(catalog, "scene", path, kind))
}

/// Returns the script that `require(name)` loads when one of the scripts `callers` calls it.
pub(crate) fn resolve_module(
    catalog: &Catalog,
    name: &str,
    callers: &[ProjectPath],
) -> Result<AssetId, FormatError> {
    let found = list_module_paths(name, callers).find_map(|path| catalog.id_of(&path));
    let kind = Some(AssetType::Script.name());
    found.map_or_else(|| resolve_asset(catalog, &to_script_path(name), kind), Ok)
}

/// Iterates over the directories that are searched for the modules of `callers`, in order.
pub(crate) fn list_module_directories(
    callers: &[ProjectPath],
) -> impl Iterator<Item = ProjectPath> {
    let fixed_directories = ["", SCRIPT_DIRECTORY].into_iter().flat_map(str::parse);
    callers.iter().filter_map(ProjectPath::parent).chain(fixed_directories)
}

/// Iterates over the paths that the module `name` may have, in search order.
pub(crate) fn list_module_paths(
    name: &str,
    callers: &[ProjectPath],
) -> impl Iterator<Item = ProjectPath> {
    let path = to_script_path(name);
    let is_relative = !path.starts_with(['/', '\\']);
    list_module_directories(callers)
        .filter(move |_| is_relative)
        .filter_map(move |directory| format!("./{directory}/{path}").parse().ok())
}

/// `lib.util` and `lib/util` both name `lib/util.lua`.
fn to_script_path(name: &str) -> String {
    match name {
        _ if name.to_ascii_lowercase().ends_with(".lua") => name.to_owned(),
        _ if name.contains(['/', '\\']) => format!("{name}.lua"),
        _ => format!("{}.lua", name.replace('.', "/")),
    }
}

/// Creates the error for a `path` that is no `noun`. It names the format of a file that exists, and
/// otherwise suggests a file that differs only in directory, case or extension.
fn create_lookup_error(
    catalog: &Catalog,
    noun: &str,
    path: &ProjectPath,
    kind: Option<&str>,
) -> FormatError {
    let text = path.as_str();
    if let Some(cause) = catalog.find_entry(path).and_then(describe_unloadable_entry) {
        return FormatError::new(format_args!("cannot load {text:?}: {cause}"));
    }
    let has_same_stem = |file: &&CatalogEntry| {
        kind.is_none_or(|kind| file.kind.name() == kind)
            && file.path.stem_and_extension().0.eq_ignore_ascii_case(path.stem_and_extension().0)
    };
    let similar_file = catalog.entries().find(has_same_stem);
    let hint = similar_file.map(|file| format!("; did you mean {:?}?", file.path.as_str()));
    FormatError::new(format_args!("there is no {noun} at {text:?}{}", hint.unwrap_or_default()))
}

fn describe_unloadable_entry(entry: &CatalogEntry) -> Option<String> {
    match entry.kind {
        AssetType::Unknown => describe_unsupported_file(entry.path.name()),
        AssetType::TiledMap => Some("it is a Tiled map; import it into a scene".into()),
        _ => None,
    }
}
