//! Keeps a document's prefab instances current with their files, and writes prefab files.

use std::{collections::HashSet, fs, sync::Arc};

use caffeine_assets::{
    Catalog, ExpectedContent, FileChange, FileError, FormatError, PREFAB_SUFFIX, ProjectPath,
    check_file_name, save_file,
};
use caffeine_ecs::{EntityId, World};
use caffeine_scene::{Edit, PrefabFiles, PrefabLink};

use super::{Document, Environment};

/// Short enough for any file system, even at four bytes a character.
const MAX_NAME_CHARS: usize = 48;

/// Tracks when the prefab files were last read.
#[derive(Default)]
pub(super) struct PrefabSyncState {
    /// The catalog and the scene generation at that time.
    last_read: Option<(Arc<Catalog>, u64)>,
}

impl Document {
    /// Reloads prefab instances if the catalog or scene has changed and no transaction is open.
    pub(crate) fn update_prefabs(&mut self, env: &Environment, world: &mut World) {
        let is_current = self.prefabs.last_read.as_ref().is_some_and(|(catalog, generation)| {
            Arc::ptr_eq(catalog, env.assets.catalog()) && *generation == self.scene_generation
        });
        if !is_current && self.history.transaction.is_none() {
            self.synchronize_prefabs(env, world);
        }
        self.file.set_prefabs(PrefabFiles::from_world(world));
    }

    /// Updates instances from the current prefab files. This adds no undo entry.
    pub(crate) fn synchronize_prefabs(&mut self, env: &Environment, world: &mut World) {
        self.prefabs.last_read = Some((Arc::clone(env.assets.catalog()), self.scene_generation));
        let files = env.serializer().read_prefabs(world);
        if files != PrefabFiles::from_world(world) {
            let result = files.apply_to(world, env.registry);
            let warnings = env.log.ok_or_log(result.map_err(|error| format!("Prefabs: {error}")));
            for warning in warnings.into_iter().flatten() {
                env.log.warn(warning);
            }
            self.file.needs_reference_check = true;
            self.edit_count += 1;
        }
        self.file.set_prefabs(PrefabFiles::from_world(world));
    }
}

/// Writes the overrides to the prefab's file. Returns its path, the change that restores it,
/// and the edits for the instance.
pub(crate) fn rewrite_prefab(
    env: &mut Environment,
    world: &World,
    entity: EntityId,
    field: Option<(&str, &str)>,
) -> Result<(ProjectPath, FileChange, Vec<Edit>), FormatError> {
    let (expected, bytes, edits) = env.serializer().apply_overrides(world, entity, field)?;
    let link =
        world.entity(entity).and_then(|entity| PrefabLink::from_entity(entity, env.registry));
    let record = link.and_then(|link| env.assets.catalog().get_available_record(link.prefab));
    let path = record
        .ok_or_else(|| FormatError::new("the instance's prefab is not in the asset catalog"))?
        .path
        .clone();
    let undo = env.assets.apply(FileChange::Rewrite { path: path.clone(), expected, bytes });
    Ok((path, undo.map_err(FormatError::new)?, edits))
}

/// Writes `text` to a new prefab file in `directory`, and returns its path. The file name is
/// `name`, sanitized and numbered if it is taken.
pub(crate) fn write_new_prefab(
    env: &Environment,
    directory: &ProjectPath,
    name: &str,
    text: &[u8],
) -> Result<ProjectPath, FileError> {
    let disk_path = directory.to_disk_path(env.assets.root());
    let entries =
        fs::read_dir(&disk_path).map_err(FileError::io(&disk_path, "open the directory"))?;
    let existing_names: HashSet<_> =
        entries.flatten().map(|entry| entry.file_name().to_string_lossy().to_lowercase()).collect();
    let stem = sanitize_file_stem(name);
    let names = (1..=existing_names.len() + 2).map(|number| match number {
        1 => format!("{stem}{PREFAB_SUFFIX}"),
        _ => format!("{stem} {number}{PREFAB_SUFFIX}"),
    });
    let mut unused_names = names.filter(|name| !existing_names.contains(&name.to_lowercase()));
    let path = unused_names.find_map(|name| directory.join(&name).ok());
    let path = path.ok_or_else(|| {
        FileError::new(&disk_path, format_args!("cannot form a valid prefab path for {stem:?}"))
    })?;
    save_file(&path.to_disk_path(env.assets.root()), text, ExpectedContent::Nothing)?;
    Ok(path)
}

fn sanitize_file_stem(name: &str) -> String {
    let is_valid =
        |character: char| character != '.' && check_file_name(&format!("a{character}a")).is_ok();
    let characters = name
        .chars()
        .take(MAX_NAME_CHARS)
        .map(|character| if is_valid(character) { character } else { '_' });
    match characters.collect::<String>().trim() {
        "" => "Prefab".into(),
        stem => stem.into(),
    }
}
