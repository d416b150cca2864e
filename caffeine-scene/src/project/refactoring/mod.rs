//! [`Refactoring`]: renames a file, an input action or a script property together with every
//! reference to it.

mod scenes;
mod scripts;

use caffeine_assets::{
    AssetId, AssetManager, AssetReader, AssetType, CatalogEntry, ContentHash, FileChange,
    FileError, Log, ProjectPath, encode_text_like,
};
use caffeine_ecs::{Registry, World};
use foldhash::HashMap;

use self::scenes::{FieldHistory, SceneUpdate};
use super::{Project, input_action::Action, literals::ScannedScript};
use crate::document::{edit::EditError, format::SceneSerializer};

/// A rename that updates a project's scripts, scenes, prefabs and manifest. Applying one returns its
/// inverse.
///
/// The inverse restores the exact content of each file that has not changed since. It renames the
/// references in any other file back, so later work in that file is kept.
#[derive(Clone, Debug)]
pub struct Refactoring {
    rename: Rename,
    /// For an inverse: what the files were after the original, and before it.
    file_history: HashMap<ProjectPath, FileVersions>,
    field_history: FieldHistory,
}

#[derive(Clone, Debug)]
enum Rename {
    File { from: ProjectPath, to: ProjectPath },
    Action { from: String, to: String },
    Property { script: AssetId, from: String, to: String },
}

#[derive(Clone, Debug)]
struct FileVersions {
    current_hash: ContentHash,
    /// `None` if the file was not modified.
    previous_bytes: Option<Vec<u8>>,
}

/// A script, scene or prefab as it was before the refactoring, and how it must change.
struct FilePlan {
    /// The path after the refactoring.
    path: ProjectPath,
    bytes: Vec<u8>,
    update: FileUpdate,
}

enum FileUpdate {
    None,
    Bytes(Vec<u8>),
    Scene(SceneUpdate),
}

impl Rename {
    fn invert(&self) -> Self {
        match self.clone() {
            Self::File { from, to } => Self::File { from: to, to: from },
            Self::Action { from, to } => Self::Action { from: to, to: from },
            Self::Property { script, from, to } => Self::Property { script, from: to, to: from },
        }
    }
}

impl Refactoring {
    /// Renames or moves the asset or scene at `from` to `to`.
    pub fn move_file(from: ProjectPath, to: ProjectPath) -> Self {
        Self::new(Rename::File { from, to })
    }

    /// Renames the input action `from` to `to`.
    pub fn rename_action(from: &str, to: &str) -> Self {
        Self::new(Rename::Action { from: from.into(), to: to.into() })
    }

    /// Moves the values that entities set for the property `from` of `script` to the property `to`.
    /// An entity that already sets `to` keeps both values.
    pub fn rename_property(script: AssetId, from: &str, to: &str) -> Self {
        Self::new(Rename::Property { script, from: from.into(), to: to.into() })
    }

    fn new(rename: Rename) -> Self {
        Self { rename, file_history: HashMap::default(), field_history: FieldHistory::default() }
    }

    /// Returns the path that the file at `path` has afterwards.
    pub fn get_new_path<'a>(&'a self, path: &'a ProjectPath) -> &'a ProjectPath {
        match &self.rename {
            Rename::File { from, to } if from.is_equivalent(path) => to,
            _ => path,
        }
    }

    /// Updates the files of `assets` and the manifest of `project`, and returns the inverse. On
    /// error, every file is restored. The diagnostics of its scans go to `log`.
    pub fn apply_to_project(
        &self,
        assets: &mut AssetManager,
        project: Option<&mut Project>,
        registry: &Registry,
        log: &Log,
    ) -> Result<Self, FileError> {
        refresh_assets(assets, log);
        let mut undo_changes = Vec::new();
        let result = self.check_action_name(project.as_deref()).and_then(|()| {
            let inverse = self.write_files(assets, registry, log, &mut undo_changes)?;
            project.map_or(Ok(()), |project| self.write_manifest(project)).map(|()| inverse)
        });
        if result.is_err() {
            for change in undo_changes.into_iter().rev() {
                log.ok_or_log(assets.apply(change));
            }
        }
        refresh_assets(assets, log);
        result
    }

    /// Updates `world`, a scene that was loaded before [`apply_to_project`](Self::apply_to_project)
    /// returned `inverse`. Returns whether it changed other than through its prefabs.
    pub fn apply_to_world(
        &self,
        world: &mut World,
        serializer: &SceneSerializer,
        inverse: &mut Self,
    ) -> Result<bool, EditError> {
        let registry = serializer.registry;
        let catalog = serializer.catalog;
        let update = SceneUpdate::new(world, registry, catalog, &self.rename, &self.field_history);
        let previous_values = FieldHistory::read_values(world, registry, catalog, &self.rename);
        serializer.read_prefabs(world).apply_to(world, registry)?;
        let has_changed = update.apply(world, registry)?;
        inverse.field_history = FieldHistory::new(previous_values, world, registry);
        Ok(has_changed)
    }

    fn write_files(
        &self,
        assets: &mut AssetManager,
        registry: &Registry,
        log: &Log,
        undo_changes: &mut Vec<FileChange>,
    ) -> Result<Self, FileError> {
        let reader = assets.reader();
        let files = reader.catalog().entries();
        let mut plans: Vec<_> =
            files.filter_map(|entry| self.plan_file(entry, &reader, registry)).collect();
        // A scene's overrides are computed against its prefabs, so those are written before it.
        plans.sort_by_key(|plan| match &plan.update {
            FileUpdate::Scene(update) => Some(update.prefab_count),
            _ => None,
        });
        if let Rename::File { from, to } = &self.rename {
            undo_changes.push(assets.apply(FileChange::new_move(from.clone(), to.clone()))?);
            refresh_assets(assets, log);
        }

        let reader = assets.reader();
        let mut inverse = Self::new(self.rename.invert());
        for FilePlan { path, bytes, update } in plans {
            let new_bytes = match update {
                FileUpdate::None => None,
                FileUpdate::Bytes(new_bytes) => Some(new_bytes),
                FileUpdate::Scene(update) => update.serialize(&path, &bytes, &reader, registry)?,
            };
            let current_hash = ContentHash::from_bytes(new_bytes.as_ref().unwrap_or(&bytes));
            let is_modified = new_bytes.is_some();
            if let Some(new_bytes) = new_bytes {
                let expected = ContentHash::from_bytes(&bytes);
                let change = FileChange::Rewrite { path: path.clone(), expected, bytes: new_bytes };
                undo_changes.push(assets.apply(change)?);
                log.info(format_args!("Updated {path}"));
            }
            let previous_bytes = is_modified.then_some(bytes);
            inverse.file_history.insert(path, FileVersions { current_hash, previous_bytes });
        }
        Ok(inverse)
    }

    /// Returns `None` for a file that cannot contain references, or cannot be read.
    fn plan_file(
        &self,
        entry: &CatalogEntry,
        reader: &AssetReader,
        registry: &Registry,
    ) -> Option<FilePlan> {
        let is_relevant = match self.rename {
            Rename::File { .. } => entry.kind == AssetType::Script || entry.kind.has_entities(),
            Rename::Action { .. } => entry.kind == AssetType::Script,
            Rename::Property { .. } => entry.kind.has_entities(),
        };
        let bytes = is_relevant.then(|| reader.read(&entry.path))?.ok()?;
        let update = match self.file_history.get(&entry.path) {
            Some(versions) if versions.current_hash == ContentHash::from_bytes(&bytes) => {
                versions.previous_bytes.clone().map(FileUpdate::Bytes)
            }
            _ if entry.kind == AssetType::Script => {
                ScannedScript::new(&entry.path, &bytes, registry)
                    .and_then(|script| self.rewrite_script(&script, reader.catalog()))
                    .map(|text| FileUpdate::Bytes(encode_text_like(&bytes, &text)))
            }
            _ => SceneUpdate::from_file(&bytes, reader, registry, &self.rename)
                .map(FileUpdate::Scene),
        };
        let path = self.get_new_path(&entry.path).clone();
        Some(FilePlan { path, bytes, update: update.unwrap_or(FileUpdate::None) })
    }

    fn check_action_name(&self, project: Option<&Project>) -> Result<(), FileError> {
        let (Rename::Action { from, to }, Some(project)) = (&self.rename, project) else {
            return Ok(());
        };
        let actions = &project.settings().input;
        let result = if !actions.contains_key(from) {
            Err(Action::format_unknown_error(from, actions))
        } else if actions.contains_key(to) {
            Err(format!("there is already an input action {to:?}"))
        } else {
            Action::check_name(to)
        };
        result.map_err(|cause| FileError::new(project.manifest_path(), cause))
    }

    fn write_manifest(&self, project: &mut Project) -> Result<(), FileError> {
        match &self.rename {
            Rename::File { from, to } if from.is_equivalent(&project.start_scene()) => {
                project.set_start_scene(to.clone())
            }
            Rename::Action { from, to } => {
                let mut settings = project.settings().clone();
                let action = settings.input.remove(from).unwrap_or_default();
                settings.input.insert(to.clone(), action);
                project.set_settings(settings)
            }
            _ => Ok(()),
        }
    }
}

fn refresh_assets(assets: &mut AssetManager, log: &Log) {
    for diagnostic in assets.refresh() {
        log.push_diagnostic(diagnostic);
    }
}
