//! Stores each scene's hidden and locked entities in `.caffeine/editor/`, which git ignores.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use caffeine_assets::{
    DATA_DIRECTORY, FileError, ProjectPath, decode_text, parse_json, read_file, write_file,
};
use caffeine_ecs::EntityId;
use caffeine_scene::Refactoring;
use serde::{Deserialize, Serialize};

use super::{Document, Environment, visibility::EditorVisibility};

const VERSION: u32 = 1;
/// Enough for several million entities.
const MAX_BYTES: u64 = 64 << 20;

/// Keyed by the scene's project path, or by its absolute path if it is outside the project.
type FlagsByScene = BTreeMap<String, SceneFlags>;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct VisibilityFile {
    format_version: u32,
    scenes: FlagsByScene,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct SceneFlags {
    hidden: Vec<EntityId>,
    locked: Vec<EntityId>,
}

impl Document {
    /// Replaces the hidden and locked flags with those that are stored for the open scene.
    pub(super) fn load_visibility(&mut self, env: &Environment) {
        self.visibility = EditorVisibility::default();
        let root = env.assets.root();
        let Some(key) = self.scene_path().map(|path| format_scene_key(root, path)) else { return };
        match read_visibility_file(&get_file_path(root)) {
            Ok(mut file) => {
                let flags = file.scenes.remove(&key).unwrap_or_default();
                self.visibility.hidden.extend(flags.hidden);
                self.visibility.locked.extend(flags.locked);
            }
            Err(error) => env.log.warn(error),
        }
    }

    /// Stores the hidden and locked flags, if they were modified and the scene has a path.
    pub(crate) fn store_visibility(&mut self, env: &Environment) {
        if std::mem::take(&mut self.visibility.is_modified)
            && let Some(scene) = self.scene_path()
        {
            let key = format_scene_key(env.assets.root(), scene);
            let EditorVisibility { hidden, locked, .. } = &self.visibility;
            let flags = SceneFlags { hidden: sort_ids(hidden), locked: sort_ids(locked) };
            update_stored_flags(env, |scenes| _ = scenes.insert(key, flags));
        }
    }

    /// Gives the scene `copy` the stored flags of the scene `source`.
    pub(crate) fn copy_visibility(
        &mut self,
        env: &Environment,
        source: &ProjectPath,
        copy: &ProjectPath,
    ) {
        self.store_visibility(env);
        update_stored_flags(env, |scenes| {
            let flags = scenes.get(source.as_str()).cloned().unwrap_or_default();
            scenes.insert(copy.to_string(), flags);
        });
    }

    /// Moves the stored flags of the scene or prefab that `refactoring` moves, if there is one.
    pub(super) fn move_visibility(&mut self, env: &Environment, refactoring: &Refactoring) {
        self.store_visibility(env);
        update_stored_flags(env, |scenes| {
            let moved = scenes.keys().find_map(|key| {
                let path: ProjectPath = key.parse().ok()?;
                let new_path = refactoring.get_new_path(&path);
                (*new_path != path).then(|| (key.clone(), new_path.to_string()))
            });
            if let Some((old_key, new_key)) = moved
                && let Some(flags) = scenes.remove(&old_key)
            {
                scenes.insert(new_key, flags);
            }
        });
    }
}

fn get_file_path(root: &Path) -> PathBuf {
    root.join(DATA_DIRECTORY).join("editor").join("visibility.json")
}

fn format_scene_key(root: &Path, scene: &Path) -> String {
    ProjectPath::from_disk_path(root, scene)
        .map_or_else(|| scene.display().to_string(), |path| path.to_string())
}

fn read_visibility_file(path: &Path) -> Result<VisibilityFile, FileError> {
    match fs::metadata(path).map(|metadata| metadata.len()) {
        Err(_) => Ok(VisibilityFile::default()),
        Ok(length) if length > MAX_BYTES => Err(FileError::new(
            path,
            format_args!("cannot read {length} bytes: exceeds the limit of {MAX_BYTES}"),
        )),
        Ok(_) => decode_text(&read_file(path)?)
            .and_then(|text| parse_json(&text, VERSION))
            .map_err(|error| error.in_file(path)),
    }
}

/// Applies `update` to the stored flags, and writes them if they changed. It rereads the file,
/// since another editor may have written it.
fn update_stored_flags(env: &Environment, update: impl FnOnce(&mut FlagsByScene)) {
    let root = env.assets.root();
    // An invalid file was reported when the scene opened, and is replaced.
    let old_scenes = read_visibility_file(&get_file_path(root)).unwrap_or_default().scenes;
    let mut scenes = old_scenes.clone();
    update(&mut scenes);
    scenes.retain(|_, flags| *flags != SceneFlags::default());
    if scenes != old_scenes
        && let Err(error) =
            write_visibility_file(root, &VisibilityFile { format_version: VERSION, scenes })
    {
        env.log.warn(error);
    }
}

fn write_visibility_file(root: &Path, file: &VisibilityFile) -> Result<(), FileError> {
    let path = get_file_path(root);
    if path.ancestors().take_while(|&ancestor| ancestor != root).any(Path::is_symlink) {
        let cause =
            "cannot store the hidden and locked entities: the path contains a symbolic link";
        return Err(FileError::new(&path, cause));
    }
    let directory = path.parent().unwrap_or(root);
    fs::create_dir_all(directory).map_err(FileError::io(directory, "create the directory"))?;
    // The `.gitignore` of an existing project does not list this directory.
    let ignore_path = directory.join(".gitignore");
    if ignore_path.symlink_metadata().is_err() {
        write_file(&ignore_path, b"*\n")?;
    }
    write_file(&path, &serde_json::to_vec(file).map_err(|error| FileError::new(&path, error))?)
}

fn sort_ids(ids: &HashSet<EntityId>) -> Vec<EntityId> {
    let mut ids: Vec<_> = ids.iter().copied().collect();
    ids.sort_unstable_by_key(|id| id.to_bits());
    ids
}
