//! Distance attenuation and stereo panning for spatial sounds.

use caffeine_math::{Mat3, Vec3};
use caffeine_render::SceneCamera;

use super::active_sound::clamp_or_min;

/// The position and orientation from which spatial sounds are heard.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AudioListener {
    position: Vec3,
    /// Rotates a world direction into listener space, where +X is right.
    listener_from_world: Mat3,
}

impl AudioListener {
    /// Creates a listener at the active camera. A 2D listener ignores z, which only orders sprites.
    pub fn from_camera(scene_camera: &SceneCamera) -> Self {
        let camera = scene_camera.active();
        let mut listener_from_world: Mat3 = camera.view_matrix().fixed_view::<3, 3>(0, 0).into();
        if scene_camera.active_2d().is_some() {
            listener_from_world.m33 = 0.0;
        }
        Self { position: camera.eye(), listener_from_world }
    }

    /// Returns the left and right gains for a sound at `source` that is silent at distance `range`.
    /// Panning stops short of muting one channel, which sounds like a fault.
    pub(super) fn compute_gains(&self, source: Vec3, range: f32) -> [f32; 2] {
        let offset = self.listener_from_world * (source - self.position) / range;
        let attenuation = clamp_or_min(1.0 - offset.norm(), 0.0, 1.0);
        let pan = clamp_or_min(offset.x * 1.6, -0.8, 0.8);
        [1.0 - pan, 1.0 + pan].map(|gain| gain.min(1.0) * attenuation * attenuation)
    }
}
