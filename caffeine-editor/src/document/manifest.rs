//! The project manifest: reloading it when its file changes, and undoable changes to it.

use caffeine_assets::{FileError, FileStamp, Log, ProjectPath};
use caffeine_ecs::{Record, Value};
use caffeine_render::Display;
use caffeine_scene::{Game, GameSettings, Project};

/// The open project, if there is one. All documents share it.
#[derive(Default)]
pub(crate) struct Manifest {
    pub(crate) project: Option<Project>,
    /// The game's settings while one is being dragged or typed. They are saved when that ends.
    pub(crate) draft: Option<GameSettings>,
    /// The manifest file's stamp when it was last read.
    stamp: Option<FileStamp>,
}

impl Manifest {
    /// Sets the project, and regenerates its Lua annotations for `game`.
    pub(crate) fn set_project(&mut self, project: Project, game: &Game, log: &Log) {
        let annotations_result = project.write_lua_annotations(game);
        for warning in project.collect_settings_warnings().chain(annotations_result.err()) {
            log.warn(warning);
        }
        self.stamp = FileStamp::from_path(project.manifest_path());
        self.project = Some(project);
    }

    /// Returns the project's display settings, which fit the game's image to its window.
    pub(crate) fn display_settings(&self) -> Display {
        self.project.as_ref().map(|project| project.settings().display).unwrap_or_default()
    }

    /// Gives the project the id that its saved data is stored under, before any script runs.
    pub(crate) fn ensure_project_id(&mut self, log: &Log) {
        if let Some(Err(error)) = self.project.as_mut().map(Project::ensure_id) {
            log.warn(error);
        }
    }

    /// Returns a map of the groups of settings in which the draft differs from the project.
    pub(crate) fn diff_draft(&self) -> Option<Value> {
        let draft = self.draft.as_ref()?.to_map();
        let saved = self.project.as_ref()?.settings().to_map();
        let changed = draft.entries().iter().filter(|(name, value)| saved.get(name) != Some(value));
        Some(Value::Map(changed.cloned().collect()))
    }

    /// Reloads the manifest if its file has changed. If it is invalid, logs the error and keeps the
    /// last valid one.
    pub(crate) fn reload_if_changed(&mut self, log: &Log) {
        let Some(path) = self.project.as_ref().map(Project::manifest_path) else { return };
        let stamp = FileStamp::from_path(path);
        if std::mem::replace(&mut self.stamp, stamp) != stamp {
            self.project = log.ok_or_log(Project::open(path)).or(self.project.take());
        }
    }
}

/// A change to the manifest. Applying one saves it, and returns the change that undoes it.
#[derive(Debug)]
pub(crate) enum ManifestChange {
    Settings(Box<GameSettings>),
    StartScene(ProjectPath),
    /// Replaces the whole manifest with that of another version of the project.
    Replace(Box<Project>),
}

impl ManifestChange {
    pub(crate) fn apply(self, project: &mut Project) -> Result<Self, FileError> {
        let old_settings = project.settings().clone();
        let old_scene = project.start_scene();
        match self {
            Self::Settings(new) => {
                project.set_settings(*new).map(|()| Self::Settings(old_settings.into()))
            }
            Self::Replace(new) => {
                let old = project.clone();
                project.replace_manifest(*new).map(|()| Self::Replace(old.into()))
            }
            Self::StartScene(new) => {
                project.set_start_scene(new).map(|()| Self::StartScene(old_scene))
            }
        }
    }
}
