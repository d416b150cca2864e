//! Crash recovery: replays the journals of crashed editors, and opens the recovered scenes.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    thread::{self, JoinHandle},
};

use caffeine_assets::{AssetType, FileError, FileStamp, Log, ProjectPath, SCENE_SUFFIX};
use caffeine_ecs::{Registry, World};
use caffeine_scene::{RecoveredScene, Recovery, SceneBase, SceneFormat};

use super::{Document, Environment, scene_file::split_file_name};

type ReplayResult = (Recovery, Result<Option<RecoveredScene>, FileError>);

/// The journals that crashed editors left in a project, replayed one at a time in the background.
pub(crate) struct RecoveryQueue {
    /// The newest is last.
    journals: Vec<Recovery>,
    replay: Option<JoinHandle<ReplayResult>>,
}

impl RecoveryQueue {
    pub(crate) fn new(root: &Path) -> Self {
        Self { journals: Recovery::find(root).into_iter().rev().collect(), replay: None }
    }

    pub(crate) fn has_pending_journals(&self) -> bool {
        self.replay.is_some() || !self.journals.is_empty()
    }

    /// Starts or polls the next replay. Returns its journal and scene if it contains changes.
    pub(crate) fn poll(
        &mut self,
        registry: &Arc<Registry>,
        log: &Log,
    ) -> Option<(Recovery, RecoveredScene)> {
        if self.replay.is_none() {
            let journal = self.journals.pop()?;
            let registry = Arc::clone(registry);
            self.replay = Some(thread::spawn(move || {
                let result = journal.replay(&registry);
                (journal, result)
            }));
        }
        let (journal, result) = self.replay.take_if(|replay| replay.is_finished())?.join().ok()?;
        match result {
            Ok(Some(recovered)) => return Some((journal, recovered)),
            Ok(None) => _ = log.ok_or_log(journal.discard()),
            Err(error) => log.error(format_args!("Unsaved work could not be recovered. {error}")),
        }
        None
    }
}

/// Where the scene of a journal is recovered to.
pub(crate) enum RecoveryTarget {
    /// The scene's file already has its content.
    SavedFile(PathBuf),
    /// The scene opens unsaved, under its own path if it has one.
    Original,
    /// The file has changed or its path is unsafe to write, so this copy is written instead.
    Copy(PathBuf),
}

impl RecoveryTarget {
    pub(crate) fn select(recovered: &RecoveredScene, root: &Path) -> Self {
        match &recovered.scene {
            Some(path) if recovered.is_scene_saved => Self::SavedFile(path.clone()),
            Some(path) if recovered.unchanged_file_hash.is_none() && !can_recreate(path, root) => {
                Self::Copy(find_recovery_path(path, root))
            }
            _ => Self::Original,
        }
    }
}

impl Document {
    /// Opens the world of the `recovered` scene, and journals it again if it is unsaved.
    pub(crate) fn open_recovered_scene(
        &mut self,
        env: &mut Environment,
        world: &mut World,
        recovered: RecoveredScene,
    ) -> Result<(), FileError> {
        let target = RecoveryTarget::select(&recovered, env.assets.root());
        let RecoveredScene { world: scene, scene: mut path, unchanged_file_hash, warning, .. } =
            recovered;
        if let Some(warning) = warning {
            env.log.warn(warning);
        }
        match target {
            RecoveryTarget::SavedFile(path) => return self.load_scene(env, world, &path),
            RecoveryTarget::Original => {}
            RecoveryTarget::Copy(copy_path) => {
                env.log.warn(format_args!(
                    "{} was modified after the unsaved changes, so they were recovered into {}",
                    path.unwrap_or_default().display(),
                    copy_path.display()
                ));
                match env.serializer().save(&scene, &copy_path) {
                    Ok(()) => return self.load_scene(env, world, &copy_path),
                    // For example, a prefab with two roots can be edited but not saved.
                    Err(error) => env.log.warn(format_args!("{error}. The copy is not saved yet")),
                }
                path = Some(copy_path);
            }
        }
        let bytes = env.serializer().to_bytes(&scene, SceneFormat::Caf);
        let bytes =
            bytes.map_err(|error| error.in_file(path.as_deref().unwrap_or(env.assets.root())))?;
        self.replace_scene(env, world, scene, false);
        let stamp = path.as_deref().and_then(FileStamp::from_path);
        self.file.reset_base(
            world,
            SceneBase { path, file_hash: unchanged_file_hash, bytes: bytes.into() },
            stamp,
        );
        self.file.record_edits(Vec::new(), false);
        self.load_visibility(env);
        env.log.info("Recovered the unsaved work");
        Ok(())
    }
}

/// Returns whether `path` has the extension of a scene or prefab, in either format.
fn has_scene_extension(path: &Path) -> bool {
    AssetType::from_path(path).is_none_or(AssetType::has_entities)
}

/// Returns whether `path` is a missing scene file inside `root`. A journal can contain any path, and
/// the next save writes to it.
fn can_recreate(path: &Path, root: &Path) -> bool {
    let existing_ancestor = path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
    path.symlink_metadata().is_err()
        && has_scene_extension(path)
        && ProjectPath::from_disk_path(root, path).is_some()
        && existing_ancestor.is_some_and(|ancestor| ancestor.starts_with(root))
}

/// Returns an unused path for the recovered copy of `path`, with the same kind of extension. The
/// copy goes in the scene's directory only if that is inside `root`, and otherwise in `root`.
fn find_recovery_path(path: &Path, root: &Path) -> PathBuf {
    let (name, extension) = split_file_name(path);
    let extension = if has_scene_extension(path) { extension.as_str() } else { SCENE_SUFFIX };
    let directory = path
        .parent()
        .and_then(|directory| directory.canonicalize().ok())
        .filter(|directory| directory.starts_with(root));
    let build_path = |number| {
        let number = if number == 1 { String::new() } else { format!(" {number}") };
        directory.as_deref().unwrap_or(root).join(format!("{name} (recovered{number}){extension}"))
    };
    (1..).map(build_path).find(|candidate| !candidate.exists()).unwrap_or_default()
}
