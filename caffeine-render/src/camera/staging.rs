//! Places the HUD and parallax layers in world space, for an editor's camera.

use caffeine_math::{Affine, Rotation, Vec2};

use super::SceneCamera;

/// The world-space placement of the HUD and parallax layers under a game's camera, so that an
/// editor can view them through its own camera.
///
/// The HUD fills a 2D camera's view. With a 3D camera it is centred on the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Staging {
    /// The size of the game's screen, in design pixels.
    pub screen: Vec2,
    /// The transform from design pixels (origin at the screen centre, Y up) to world space.
    pub world_from_screen: Affine,
    /// The camera position that parallax follows.
    pub(crate) scroll: Vec2,
}

impl Staging {
    /// Computes the placement from the current state of `scene_camera`.
    pub fn from_camera(scene_camera: &SceneCamera) -> Self {
        let world_from_screen = scene_camera.active_2d().map_or(Affine::IDENTITY, |camera| {
            let rotation = Rotation::from_degrees(0.0, 0.0, camera.rotation()).quat();
            let scale = Vec2::repeat(camera.zoom().recip()).push(1.0);
            Affine::new(camera.center().push(0.0), rotation, scale)
        });
        let camera = scene_camera.active();
        Self { screen: camera.viewport().size(), world_from_screen, scroll: camera.eye().xy() }
    }
}

impl Default for Staging {
    fn default() -> Self {
        Self::from_camera(&SceneCamera::default())
    }
}
