//! The open scene's file: loading, saving, detection of external changes, and the crash recovery
//! journal.

use std::{
    fs,
    path::{Path, PathBuf},
};

use caffeine_assets::{
    ContentHash, ExpectedContent, FileError, FileStamp, PREFAB_SUFFIX, SCENE_SUFFIX, SaveError,
    WriteCause, read_file, save_file_with_cause,
};
use caffeine_ecs::World;
use caffeine_scene::{
    Edit, Journal, PendingWork, PrefabFiles, SceneBase, SceneFormat, validate_references,
};

use super::{Document, Environment};

pub(crate) struct SceneFile {
    /// `None` until the scene is loaded, saved or first edited.
    pub(super) base: Option<SceneBase>,
    /// The file's stamp at the last check for external changes.
    pub(super) stamp: Option<FileStamp>,
    /// Whether the scene's references still need validation, which waits for the first asset scan.
    pub(crate) needs_reference_check: bool,
    /// The prefab files that the scene's instances were expanded from.
    prefabs: PrefabFiles,
    /// Whether the journal contains the current `prefabs`.
    are_prefabs_journalled: bool,
    pub(crate) journal: Journal,
}

impl SceneFile {
    pub(crate) fn new(root: &Path) -> Self {
        Self {
            base: None,
            stamp: None,
            needs_reference_check: false,
            prefabs: PrefabFiles::default(),
            are_prefabs_journalled: false,
            journal: Journal::new(root),
        }
    }

    /// Returns whether the scene's file was deleted, so that the editor holds the only copy.
    pub(crate) fn is_file_missing(&self) -> bool {
        self.stamp.is_none() && self.base.as_ref().is_some_and(|base| base.file_hash.is_some())
    }

    /// Updates [`is_file_missing`](Self::is_file_missing), without consuming an external change.
    pub(crate) fn detect_deletion(&mut self) {
        let path = self.base.as_ref().and_then(|base| base.path.as_ref());
        self.stamp.take_if(|_| path.is_some_and(|path| !path.exists()));
    }

    /// Replaces the journal's pending work.
    pub(crate) fn record_pending_work(&self, mut pending: PendingWork) {
        if !(pending.edits.is_empty() || self.are_prefabs_journalled || self.prefabs.is_empty()) {
            pending.edits.insert(0, Edit::UsePrefabs(self.prefabs.clone()));
        }
        self.journal.set_pending(pending);
    }

    pub(super) fn reset_base(&mut self, world: &World, base: SceneBase, stamp: Option<FileStamp>) {
        self.journal.restart(base.clone());
        self.base = Some(base);
        self.stamp = stamp;
        self.prefabs = PrefabFiles::from_world(world);
        self.are_prefabs_journalled = false;
    }

    /// Sets the prefab files that subsequent edits apply to.
    pub(crate) fn set_prefabs(&mut self, prefabs: PrefabFiles) {
        self.are_prefabs_journalled &= self.prefabs == prefabs;
        self.prefabs = prefabs;
    }

    /// Appends `edits` to the journal. If `is_saved` is set, the scene matches its file again, and
    /// the journal is cleared instead.
    pub(crate) fn record_edits(&mut self, mut edits: Vec<Edit>, is_saved: bool) {
        let Some(base) = &self.base else { return };
        let were_prefabs_journalled =
            std::mem::replace(&mut self.are_prefabs_journalled, !is_saved);
        if is_saved {
            return self.journal.restart(base.clone());
        }
        // The journal needs the prefabs' text once, not with each undo.
        if let [Edit::WithPrefabs { prefabs, edits: inner }] = &mut edits[..]
            && *prefabs == self.prefabs
        {
            edits = std::mem::take(inner);
        }
        if !were_prefabs_journalled && !self.prefabs.is_empty() {
            edits.insert(0, Edit::UsePrefabs(self.prefabs.clone()));
        }
        self.journal.append(edits);
    }
}

impl Document {
    pub(crate) fn scene_path(&self) -> Option<&Path> {
        self.file.base.as_ref()?.path.as_deref()
    }

    pub(crate) fn scene_name(&self) -> String {
        self.scene_path().map_or("Untitled".into(), |path| split_file_name(path).0)
    }

    pub(crate) fn load_scene(
        &mut self,
        env: &mut Environment,
        world: &mut World,
        path: &Path,
    ) -> Result<(), FileError> {
        let stamp = FileStamp::from_path(path);
        let path = normalize_path(path);
        let bytes = read_file(&path)?;
        let scene = env.serializer().from_bytes(&bytes).map_err(|error| error.in_file(&path))?;
        for warning in scene.warnings {
            env.log.warn(warning.in_file(&path));
        }
        let base = SceneBase {
            path: Some(path),
            file_hash: Some(ContentHash::from_bytes(&bytes)),
            bytes: bytes.into(),
        };
        self.replace_scene(env, world, scene.world, true);
        self.file.reset_base(world, base, stamp);
        self.load_visibility(env);
        Ok(())
    }

    pub(crate) fn new_scene(&mut self, env: &mut Environment, world: &mut World) {
        self.replace_scene(env, world, World::new(), true);
        self.file.base = None;
        self.visibility = Default::default();
        self.ensure_base(env, world);
    }

    pub(crate) fn save_scene(
        &mut self,
        env: &mut Environment,
        world: &World,
        path: &Path,
        overwrite: bool,
    ) -> Result<(), SaveError> {
        let path = normalize_path(path);
        let bytes =
            env.serializer().to_file_bytes(world, &path).map_err(|error| error.in_file(&path))?;
        let checked_base =
            self.file.base.as_ref().filter(|base| !overwrite && base.path.as_ref() == Some(&path));
        let cause = if checked_base.is_some() { WriteCause::Save } else { WriteCause::Overwrite };
        let expected = checked_base.map_or(ExpectedContent::Anything, |base| {
            base.file_hash.map_or(ExpectedContent::Nothing, ExpectedContent::Content)
        });
        if let Some(directory) = path.parent() {
            fs::create_dir_all(directory)
                .map_err(FileError::io(directory, "create the directory"))?;
        }
        // A directory can be canonicalized only once it exists.
        let path = normalize_path(&path);
        save_file_with_cause(&path, &bytes, expected, cause)?;
        self.visibility.is_modified |= self.scene_path() != Some(&path);
        self.history.mark_saved();
        env.log.info(format_args!("Saved {}", path.display()));
        let stamp = FileStamp::from_path(&path);
        self.file.reset_base(
            world,
            SceneBase {
                path: Some(path),
                file_hash: Some(ContentHash::from_bytes(&bytes)),
                bytes: bytes.into(),
            },
            stamp,
        );
        env.assets.request_scan();
        Ok(())
    }

    pub(crate) fn discard_journal(&mut self) {
        self.history.transaction = None;
        self.file.are_prefabs_journalled = false;
        self.file.journal.discard();
    }

    /// Returns whether the scene's file was modified externally since the last call.
    pub(crate) fn take_file_change(&mut self) -> bool {
        let Some(SceneBase { path: Some(path), file_hash, .. }) = &self.file.base else {
            return false;
        };
        let stamp = FileStamp::from_path(path);
        std::mem::replace(&mut self.file.stamp, stamp) != stamp
            && read_file(path)
                .is_ok_and(|bytes| Some(ContentHash::from_bytes(&bytes)) != *file_hash)
    }

    /// Logs the scene's broken references after it was opened or a prefab changed, once the assets
    /// have been scanned.
    pub(crate) fn check_references(&mut self, env: &Environment, world: &World) {
        if env.assets.is_scanned() && std::mem::take(&mut self.file.needs_reference_check) {
            let path = self.scene_path().unwrap_or(Path::new("Untitled")).to_owned();
            for error in validate_references(world, env.registry, env.assets.catalog()) {
                env.log.error(error.in_file(&path));
            }
        }
    }

    /// Creates the journal's base snapshot for a world that was not loaded from a file.
    pub(crate) fn ensure_base(&mut self, env: &Environment, world: &World) {
        if self.file.base.is_none()
            && let Ok(bytes) = env.serializer().to_bytes(world, SceneFormat::Caf)
        {
            self.file.reset_base(
                world,
                SceneBase { path: None, file_hash: None, bytes: bytes.into() },
                None,
            );
        }
    }

    pub(super) fn replace_scene(
        &mut self,
        env: &mut Environment,
        world: &mut World,
        scene: World,
        is_saved: bool,
    ) {
        *world = scene;
        *env.selection = Default::default();
        self.file.needs_reference_check = true;
        self.invalidate_world_state();
        self.history.reset_for_scene(is_saved);
    }
}

/// Returns an absolute path with a canonical parent directory. The file itself need not exist.
fn normalize_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let canonicalize_parent = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    canonicalize_parent().unwrap_or(path)
}

/// Splits a scene's file name into its stem and its extension, which may have two parts.
pub(super) fn split_file_name(path: &Path) -> (String, String) {
    let mut name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let lowercase_name = name.to_ascii_lowercase();
    let suffix_index = lowercase_name.rfind(SCENE_SUFFIX).or(lowercase_name.rfind(PREFAB_SUFFIX));
    let dot_index = suffix_index.or(name.rfind('.')).unwrap_or(name.len());
    let extension = name.split_off(dot_index);
    (name, extension)
}
