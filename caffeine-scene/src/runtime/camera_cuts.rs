//! Camera cuts: updates in which the camera snaps to its target and is not interpolated.

use caffeine_ecs::World;
use caffeine_render::SceneCamera;

#[derive(Default)]
pub(super) struct CameraCuts {
    count: u64,
    is_pending: bool,
}

impl CameraCuts {
    /// Returns the number of cuts so far.
    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn request_cut(&mut self) {
        self.is_pending = true;
    }

    /// Snaps `camera` to its target if a cut has been requested.
    pub(super) fn apply_pending_cut(&mut self, camera: &mut SceneCamera, world: &mut World) {
        if std::mem::take(&mut self.is_pending) {
            self.count += 1;
            camera.update(0.0, world);
            camera.camera.snap_to_target(world);
            camera.camera_3d.snap_to_target(world);
        }
    }
}
