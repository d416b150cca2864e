//! The `check` command: loads every scene and asset of a project, and reports errors and warnings.

use std::path::Path;

use caffeine_assets::{
    AssetId, AssetReader, AssetType, CafKind, Catalog, CatalogEntry, Diagnostic, FileError,
    FormatError, ProjectPath, decode_texture, read_file, read_player_hash,
};
use caffeine_ecs::{Registry, World};
use caffeine_render::MeshRenderer;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{
    conflict_check::{check_project_conflicts, check_scene_conflicts},
    export::{ExclusionReason, selection::FileSelection},
    loaded_file::read_metadata,
    property_check::PropertyCheck,
};
use crate::{
    document::{
        format::SceneSerializer,
        references::{describe_entity, validate_references},
    },
    project::{Project, literals::ScannedScript},
    runtime::Game,
};

/// The part names of each model that loads.
type PartNames = HashMap<AssetId, HashSet<String>>;

/// The number of files checked between two progress reports.
const FILES_PER_BATCH: usize = 64;

/// Updates a project's asset registry, loads every scene and asset, and returns the diagnostics.
/// Hidden and git-ignored files and `node_modules` are skipped unless the game refers to them.
///
/// `game` is a `&Game`, or the `&Registry` of one that defines only components.
pub fn check(project: &Project, game: impl Into<Game>) -> Result<Vec<Diagnostic>, FileError> {
    let game = game.into();
    let mut assets = game.open_assets(project.root())?;
    let diagnostics = assets.refresh();
    let reader = assets.reader();
    let selection = FileSelection::new(project, &game, &reader);
    let is_skipped = |file: &Path| {
        use ExclusionReason::{GitIgnored, Hidden, NodeModules};
        let exclusion = selection.get_file_exclusion(file);
        exclusion
            .is_some_and(|exclusion| matches!(exclusion.reason, GitIgnored | Hidden | NodeModules))
    };
    Ok(check_assets(project, &game, &reader, diagnostics, &is_skipped, &mut |_| ()))
}

/// The part of [`check`] after the scan, which returned `diagnostics`. It ignores the files that
/// `is_skipped` accepts. `progress` receives the number of catalog entries checked.
pub(crate) fn check_assets(
    project: &Project,
    game: &Game,
    reader: &AssetReader,
    mut diagnostics: Vec<Diagnostic>,
    is_skipped: &dyn Fn(&Path) -> bool,
    progress: &mut dyn FnMut(usize),
) -> Vec<Diagnostic> {
    diagnostics.retain(|diagnostic| !is_skipped(&diagnostic.error.path));
    let mut done = 0;
    let mut advance = |file_count: usize| {
        done += file_count;
        progress(done);
    };
    diagnostics.extend(project.collect_settings_warnings().map(Diagnostic::warning));
    diagnostics.extend(check_project_conflicts(project, reader.catalog()));
    diagnostics.extend(check_start_scene(project, reader.catalog()).err().map(Diagnostic::error));

    let (models, others): (Vec<_>, Vec<_>) = (reader.catalog().entries())
        .filter(|entry| !is_skipped(&entry.path.to_disk_path(reader.root())))
        .partition(|entry| entry.kind == AssetType::Mesh);
    let mut parts = PartNames::default();
    for models in models.chunks(FILES_PER_BATCH) {
        let checked = models.par_iter().filter_map(|entry| {
            let id = entry.id?;
            Some((id, check_model(reader, id, &entry.path.to_disk_path(reader.root()))))
        });
        for (id, checked) in checked.collect::<Vec<_>>() {
            match checked {
                Ok((names, model_diagnostics)) => {
                    parts.insert(id, names);
                    diagnostics.extend(model_diagnostics);
                }
                Err(error) => diagnostics.push(Diagnostic::error(error)),
            }
        }
        advance(models.len());
    }
    let properties = PropertyCheck::new(game, reader);
    for others in others.chunks(FILES_PER_BATCH) {
        diagnostics.par_extend(others.par_iter().flat_map_iter(|entry| {
            check_file(reader, entry, game, &parts, &properties)
                .unwrap_or_else(|error| vec![Diagnostic::error(error)])
        }));
        advance(others.len());
    }
    let scripts = ScannedScript::read_all(reader, game.registry());
    for script in &scripts {
        let file = script.path.to_disk_path(reader.root());
        if !is_skipped(&file) {
            let errors =
                script.find_broken_references(&scripts, reader.catalog(), project.settings());
            diagnostics
                .extend(errors.into_iter().map(|error| Diagnostic::error(error.in_file(&file))));
        }
    }
    // Models that share an MTL file report its errors more than once.
    let mut seen = HashSet::default();
    diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
    diagnostics
}

fn check_start_scene(project: &Project, catalog: &Catalog) -> Result<(), FileError> {
    let start = project.start_scene();
    Project::validate_start_scene(&start)
        .map_err(|error| error.in_file(project.manifest_path()))?;
    let file = start.resolve(project.root())?;
    if catalog.find_entry(&start).is_some_and(|entry| entry.kind.has_entities()) {
        return Ok(());
    }
    let cause = if file.exists() { "not a scene" } else { "missing" };
    Err(FormatError::at("defaultScene", format_args!("{start} is {cause}"))
        .in_file(project.manifest_path()))
}

/// Returns a model's part names, and diagnostics for its warnings and undecodable embedded images.
fn check_model(
    reader: &AssetReader,
    id: AssetId,
    path: &Path,
) -> Result<(HashSet<String>, Vec<Diagnostic>), FileError> {
    let model = reader.load_model(id)?;
    let image_errors = model.images.iter().filter_map(|image| {
        let error = decode_texture(&image.bytes).err()?;
        Some(Diagnostic::error(FormatError::at(&image.name, error).in_file(path)))
    });
    let diagnostics =
        model.warnings.into_iter().map(Diagnostic::warning).chain(image_errors).collect();
    Ok((model.mesh.parts.into_iter().map(|part| part.name).collect(), diagnostics))
}

fn check_file(
    reader: &AssetReader,
    entry: &CatalogEntry,
    game: &Game,
    parts: &PartNames,
    properties: &PropertyCheck,
) -> Result<Vec<Diagnostic>, FileError> {
    let registry = game.registry();
    let path = entry.path.to_disk_path(reader.root());
    match (entry.kind, entry.id) {
        (AssetType::Texture, Some(id)) => reader.load_texture(id).map(|_| Vec::new()),
        (AssetType::Script | AssetType::Audio | AssetType::Font, Some(_)) => {
            let metadata = read_metadata(entry.kind, reader.read(&entry.path)?);
            metadata.map(|loaded| loaded.into_warnings(&path)).map_err(|error| error.in_file(&path))
        }
        (AssetType::Custom(_), Some(id)) => {
            game.asset_types().describe(reader, id).transpose().map(|_| Vec::new())
        }
        (AssetType::Scene | AssetType::Prefab, _) => {
            let (world, mut diagnostics) = load_scene(&path, registry, reader)?;
            diagnostics.extend(check_scene_conflicts(&world, registry, &path));
            if entry.kind == AssetType::Prefab {
                let serializer =
                    SceneSerializer::new(registry).with_project(reader.root(), reader.catalog());
                let save_error = serializer.to_file_bytes(&world, &path).err();
                diagnostics.extend(save_error.map(|error| Diagnostic::error(error.in_file(&path))));
            }
            let missing = find_missing_parts(&world, reader.catalog(), parts);
            diagnostics.extend(missing.map(|error| Diagnostic::error(error.in_file(&path))));
            let undeclared = properties.find_undeclared(&world).into_iter();
            diagnostics.extend(undeclared.map(|error| Diagnostic::warning(error.in_file(&path))));
            Ok(diagnostics)
        }
        // A `.caf` file with an unreadable header: decoding the container gives the specific error.
        (AssetType::Unknown, _)
            if AssetType::from_name(entry.path.name()).is_none()
                && path
                    .symlink_metadata()
                    .is_ok_and(|metadata| metadata.is_file() && metadata.len() == entry.size)
                && read_player_hash(&path).is_none() =>
        {
            let bytes = read_file(&path)?;
            CafKind::Scene
                .extract_content(&bytes)
                .map(|_| Vec::new())
                .map_err(|error| error.in_file(&path))
        }
        _ => Ok(Vec::new()),
    }
}

/// Returns an error for each entity that references a part that its model lacks.
fn find_missing_parts(
    world: &World,
    catalog: &Catalog,
    parts: &PartNames,
) -> impl Iterator<Item = FormatError> {
    world.entities().filter_map(|entity| {
        let MeshRenderer { mesh, mesh_part } = entity.get()?;
        let path = &catalog.get_available_record((*mesh)?)?.path;
        let has_part =
            mesh_part.is_empty() || parts.get(&catalog.id_of(path)?)?.contains(mesh_part);
        let cause = || format!("MeshRenderer.meshPart: {path} has no part {mesh_part:?}");
        (!has_part).then(|| FormatError::at(describe_entity(entity), cause()))
    })
}

/// Loads a scene, with warnings for unknown data and errors for invalid references.
pub(super) fn load_scene(
    path: &Path,
    registry: &Registry,
    reader: &AssetReader,
) -> Result<(World, Vec<Diagnostic>), FileError> {
    let catalog = reader.catalog();
    let serializer = SceneSerializer::new(registry).with_reader(reader);
    let scene = match ProjectPath::from_disk_path(reader.root(), path) {
        Some(project_path) => serializer.read(&project_path)?,
        None => serializer.load(path)?,
    };
    let warnings = scene.warnings.into_iter().map(|error| Diagnostic::warning(error.in_file(path)));
    let errors = validate_references(&scene.world, registry, catalog)
        .into_iter()
        .map(|error| Diagnostic::error(error.in_file(path)));
    Ok((scene.world, warnings.chain(errors).collect()))
}
