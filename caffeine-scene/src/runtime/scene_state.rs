//! Tracks the running scene and the one that is requested to replace it.

use caffeine_assets::ProjectPath;
use caffeine_ecs::World;

#[derive(Default)]
pub(super) struct SceneState {
    path: ProjectPath,
    /// The number of scenes that have started.
    number: u64,
    requested_path: Option<ProjectPath>,
    /// The editor's unsaved scene, which is loaded instead of the file at that path.
    snapshot: Option<(ProjectPath, World)>,
}

impl SceneState {
    pub(super) fn path(&self) -> &ProjectPath {
        &self.path
    }

    #[inline]
    pub(super) fn number(&self) -> u64 {
        self.number
    }

    /// Makes `path` the running scene, and discards any request.
    pub(super) fn start_scene(&mut self, path: ProjectPath) {
        self.path = path;
        self.number += 1;
        self.requested_path = None;
    }

    pub(super) fn request_scene(&mut self, path: ProjectPath) {
        self.requested_path = Some(path);
    }

    pub(super) fn take_request(&mut self) -> Option<ProjectPath> {
        self.requested_path.take()
    }

    pub(super) fn set_snapshot(&mut self, path: ProjectPath, world: World) {
        self.snapshot = Some((path, world));
    }

    pub(super) fn get_snapshot(&self, path: &ProjectPath) -> Option<&World> {
        let (snapshot_path, world) = self.snapshot.as_ref()?;
        (snapshot_path == path).then_some(world)
    }
}
