//! Reports a project's unresolved merge conflicts as errors.

use std::{fmt::Display, path::Path};

use caffeine_assets::{AssetRegistry, Catalog, Diagnostic, FileError};
use caffeine_ecs::{Registry, World};

use crate::{document::conflict::MergeConflict, project::Project};

/// Returns an error for each conflict in the manifest and in the asset registry.
pub(super) fn check_project_conflicts(project: &Project, catalog: &Catalog) -> Vec<Diagnostic> {
    let registry_path = project.root().join(AssetRegistry::PATH);
    let manifest_errors = (project.list_merge_conflicts().into_iter())
        .map(|conflict| create_error(project.manifest_path(), conflict.describe(None)));
    let registry_errors =
        catalog.iter_path_conflicts().map(|conflict| create_error(&registry_path, conflict));
    manifest_errors.chain(registry_errors).collect()
}

/// Returns an error for each conflict in `world`, the scene or prefab at `path`.
pub(super) fn check_scene_conflicts(
    world: &World,
    registry: &Registry,
    path: &Path,
) -> Vec<Diagnostic> {
    let conflicts = MergeConflict::from_world(world, registry);
    conflicts.iter().map(|conflict| create_error(path, conflict.describe(Some(world)))).collect()
}

fn create_error(path: &Path, description: impl Display) -> Diagnostic {
    Diagnostic::error(FileError::new(
        path,
        format_args!("unresolved merge conflict: {description}"),
    ))
}
