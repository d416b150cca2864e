//! The components that configure a scene's 2D or 3D camera.

use caffeine_ecs::{Component, EntityId, EntityRef};
use caffeine_math::{Rect2D, Vec2, libm};

use super::{Camera2D, Camera3D};

/// Shows the scene from this entity. The first enabled camera in the hierarchy is the one used.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(name = "Camera2D")]
pub struct Camera2DComponent {
    /// Whether this camera can be chosen.
    pub enabled: bool,
    /// Screen pixels per world unit.
    #[field(min = 0.0001, max = 10_000)]
    pub zoom: f32,
    /// The entity to keep in the middle of the view.
    pub follow: Option<EntityId>,
    /// The fraction of the distance to the followed entity that is covered in 1/60 s.
    #[field(min = 0, max = 1, step = 0.002)]
    pub smoothing: f32,
    /// The width and height, in world units, of a box in the middle of the view where the followed
    /// entity moves without moving the camera.
    #[field(min = 0)]
    pub dead_zone: Vec2,
    /// The area that the view stays within, from its bottom left corner.
    pub bounds: Option<Rect2D>,
}

impl Default for Camera2DComponent {
    fn default() -> Self {
        Self {
            enabled: true,
            zoom: 1.0,
            follow: None,
            smoothing: Camera2D::DEFAULT_SMOOTHING,
            dead_zone: Vec2::zeros(),
            bounds: None,
        }
    }
}

impl Camera2DComponent {
    /// Applies these settings, and the position and rotation of `entity`, to `camera`.
    pub fn configure(&self, entity: EntityRef, camera: &mut Camera2D) {
        let pose = entity.world_transform();
        // Use the up axis, so that a camera on an entity mirrored in X does not turn upside down.
        let up = pose.column(1);
        camera.clear_bounds();
        camera.set_zoom(self.zoom);
        camera.set_dead_zone(self.dead_zone);
        camera.set_rotation(libm::atan2f(-up.x, up.y).to_degrees() + 0.0);
        camera.set_position(pose.translation().xy());
        if let Some(bounds) = self.bounds {
            camera.set_bounds(bounds);
        }
        match self.follow {
            Some(target) => camera.follow(target, self.smoothing),
            None => camera.stop_following(),
        }
    }
}

/// Shows the scene in perspective, along this entity's −Z. The first enabled camera in the hierarchy
/// is the one used.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(name = "Camera3D")]
pub struct Camera3DComponent {
    /// Whether this camera can be chosen.
    pub enabled: bool,
    /// The vertical field of view, in degrees.
    #[field(min = 1, max = 179, step = 0.2)]
    pub fov: f32,
    /// Nothing nearer than this is drawn, in metres.
    #[field(min = 0.0001, step = 0.005)]
    pub near: f32,
    /// Nothing farther than this is drawn, in metres.
    #[field(min = 0.001, step = 1)]
    pub far: f32,
    /// The entity to keep in the middle of the view. The camera moves, and does not turn.
    pub follow: Option<EntityId>,
    /// How far behind the followed entity the camera stays, in metres.
    #[field(min = 0, step = 0.05)]
    pub distance: f32,
    /// The fraction of the distance to its position behind the followed entity that is covered in
    /// 1/60 s.
    #[field(min = 0, max = 1, step = 0.002)]
    pub smoothing: f32,
}

impl Default for Camera3DComponent {
    fn default() -> Self {
        let camera = Camera3D::new();
        Self {
            enabled: true,
            fov: camera.fov(),
            near: camera.near(),
            far: camera.far(),
            follow: None,
            distance: camera.distance(),
            smoothing: Camera3D::DEFAULT_SMOOTHING,
        }
    }
}

impl Camera3DComponent {
    /// Applies these settings, and the position and rotation of `entity`, to `camera`. Scale is
    /// ignored.
    pub fn configure(&self, entity: EntityRef, camera: &mut Camera3D) {
        let pose = entity.world_transform();
        let local = entity.transform();
        camera.set_fov(self.fov);
        camera.set_near_far(self.near, self.far);
        camera.set_distance(self.distance);
        camera.set_rotation(pose.to_rotation_and_scale(local.rotation.quat(), local.scale).0);
        camera.set_position(pose.translation());
        match self.follow {
            Some(target) => camera.follow(target, self.smoothing),
            None => camera.stop_following(),
        }
    }
}
