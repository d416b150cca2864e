//! The orthographic camera for 2D scenes.

use caffeine_ecs::{EntityId, World};
use caffeine_math::{Mat3, Mat4, Rect2D, Vec2, Vec3, libm, rotate_2d};

use super::{
    Camera,
    follow::FollowState,
    shake::Shake,
    shared::{clamp_box_center, impl_shared_methods},
    viewport::ViewportState,
};

const NEAR: f32 = -1000.0;
const FAR: f32 = 1000.0;

/// An orthographic camera that can follow an entity, shake, and stay within bounds.
///
/// World Y is up and screen Y is down. Setters ignore numbers that are not finite.
#[derive(Clone, Debug)]
pub struct Camera2D {
    position: Vec2,
    zoom: f32,
    rotation: f32,
    viewport_state: ViewportState,
    bounds: Option<Rect2D>,
    follow: FollowState,
    dead_zone: Vec2,
    shake: Shake,
    /// The inputs of the cached matrix.
    view: ViewParameters2D,
    clip_from_world: Mat4,
    revision: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct ViewParameters2D {
    center: Vec2,
    size: Vec2,
    rotation: f32,
}

impl_shared_methods!(Camera2D);

impl Camera2D {
    /// Creates a camera at the origin, at zoom 1, with a 1280×720 viewport.
    pub fn new() -> Self {
        let mut camera = Self {
            position: Vec2::zeros(),
            zoom: 1.0,
            rotation: 0.0,
            viewport_state: ViewportState::default(),
            bounds: None,
            follow: FollowState::default(),
            dead_zone: Vec2::zeros(),
            shake: Shake::new(),
            view: ViewParameters2D::default(),
            clip_from_world: Mat4::identity(),
            revision: 0,
        };
        camera.update_view();
        camera
    }

    /// Returns the world position, without shake.
    pub fn position(&self) -> Vec2 {
        self.position
    }

    /// Sets the world position, clamped to the bounds.
    pub fn set_position(&mut self, position: Vec2) {
        self.apply_change(position.as_slice(), |camera| camera.position = position);
    }

    /// Returns the world point at the centre of the view: the position plus shake.
    pub fn center(&self) -> Vec2 {
        self.view.center
    }

    /// Returns the anticlockwise rotation, in degrees.
    pub fn rotation(&self) -> f32 {
        self.rotation
    }

    /// Sets the anticlockwise rotation about the camera's position.
    pub fn set_rotation(&mut self, degrees: f32) {
        self.apply_change(&[degrees], |camera| camera.rotation = degrees);
    }

    /// The width and height of the view, in world units.
    pub fn size(&self) -> Vec2 {
        self.viewport_state.size() / self.zoom
    }

    /// Returns the world rectangle that the view is clamped to.
    pub fn bounds(&self) -> Option<Rect2D> {
        self.bounds
    }

    /// Keeps everything outside `bounds` out of view. On an axis where they are smaller than the
    /// view, the camera centres on them.
    pub fn set_bounds(&mut self, bounds: Rect2D) {
        let Rect2D { x, y, width, height } = bounds;
        self.apply_change(&[x, y, width, height], |camera| camera.bounds = Some(bounds));
    }

    /// Returns the size of the box around the position in which the target moves without moving the
    /// camera.
    pub fn dead_zone(&self) -> Vec2 {
        self.dead_zone
    }

    /// Sets the dead zone's width and height, in world units. The camera then moves only far enough
    /// to keep its target at the zone's edge.
    pub fn set_dead_zone(&mut self, size: Vec2) {
        self.apply_change(size.as_slice(), |camera| camera.dead_zone = size.abs());
    }

    /// Moves to the follow target immediately.
    pub fn snap_to_target(&mut self, world: &World) {
        self.set_position(self.target_position(world).unwrap_or(self.position));
    }

    /// Advances following and shaking by `dt` seconds. A missing target leaves the position
    /// unchanged.
    pub fn update(&mut self, dt: f32, world: &World) {
        let dt = dt.max(0.0);
        if let Some(target) = self.target_position(world) {
            let half_extents = self.dead_zone / 2.0;
            let target = self.position.sup(&(target - half_extents)).inf(&(target + half_extents));
            let remaining = self.follow.compute_remaining_fraction(dt);
            let offset = ((self.position - target).cast::<f64>() * remaining).cast::<f32>();
            // Snap when within 0.001 pixels, so that the cached matrix stops changing.
            let has_arrived = offset.amax() * self.zoom < 1e-3;
            self.position = if has_arrived { target } else { target + offset };
        }
        self.shake.update(dt);
        self.update_view();
    }

    /// Returns the matrix from world space to view space.
    pub fn view_matrix(&self) -> Mat4 {
        let (sin, cos) = libm::sincosf(-self.view.rotation.to_radians());
        Mat3::new(cos, -sin, 0.0, sin, cos, 0.0, 0.0, 0.0, 1.0).to_homogeneous()
            * Mat4::new_translation(&-self.view.center.push(0.0))
    }

    /// Returns the matrix from view space to clip space. It maps z = 1000 to depth 0, and z = −1000
    /// to depth 1.
    pub fn projection_matrix(&self) -> Mat4 {
        let scale = Vec3::new(2.0 / self.view.size.x, 2.0 / self.view.size.y, 1.0 / (NEAR - FAR));
        Mat4::new_nonuniform_scaling(&scale).append_translation(&(Vec3::z() * NEAR / (NEAR - FAR)))
    }

    /// Converts a world point to screen pixels.
    pub fn world_to_screen(&self, point: Vec2) -> Vec2 {
        let in_view = rotate_2d(point - self.view.center, -self.rotation);
        self.viewport_state.viewport.center() + in_view.component_mul(&self.pixels_per_unit())
    }

    /// Converts a point in screen pixels to world space.
    pub fn screen_to_world(&self, point: Vec2) -> Vec2 {
        let in_view =
            (point - self.viewport_state.viewport.center()).component_div(&self.pixels_per_unit());
        self.view.center + rotate_2d(in_view, self.rotation)
    }

    /// Returns whether the world rectangle `rect` intersects the view.
    pub fn is_visible(&self, rect: Rect2D) -> bool {
        let distance = rect.center() - self.view.center;
        let half_size = rect.size().abs() / 2.0;
        let is_within = |distance: Vec2, half_extents: Vec2| distance.abs() <= half_extents;
        // Separating axis test on the four edge directions of the two rectangles.
        is_within(
            distance,
            half_size + compute_rotated_extents(self.view.size / 2.0, self.rotation),
        ) && is_within(
            rotate_2d(distance, -self.rotation),
            self.view.size / 2.0 + compute_rotated_extents(half_size, self.rotation),
        )
    }

    fn pixels_per_unit(&self) -> Vec2 {
        Vec2::new(self.viewport_state.viewport.width, -self.viewport_state.viewport.height)
            .component_div(&self.view.size)
    }

    fn target_position(&self, world: &World) -> Option<Vec2> {
        Some(self.follow.target_position(world)?.xy())
    }

    /// Returns the point nearest to `center` at which the view lies within the bounds.
    fn clamp_to_bounds(&self, center: Vec2) -> Vec2 {
        let Some(bounds) = self.bounds else { return center };
        let half_extents = compute_rotated_extents(self.size() / 2.0, self.rotation);
        clamp_box_center(center, half_extents, [bounds.min(), bounds.max()])
    }

    /// Clamps to the bounds and updates the cached matrix. Every mutation must end with this call.
    fn update_view(&mut self) {
        self.position = self.clamp_to_bounds(self.position);
        let center = if self.shake.offset == Vec2::zeros() {
            self.position
        } else {
            self.clamp_to_bounds(
                self.position + rotate_2d(self.shake.offset / self.zoom, self.rotation),
            )
        };
        let view = ViewParameters2D { center, size: self.size(), rotation: self.rotation };
        if view != self.view {
            self.view = view;
            self.clip_from_world = self.projection_matrix() * self.view_matrix();
            self.revision += 1;
        }
    }
}

/// Returns the half extents of the axis-aligned bounds of a box rotated by `degrees`.
fn compute_rotated_extents(half_size: Vec2, degrees: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(degrees.to_radians());
    half_size * cos.abs() + half_size.yx() * sin.abs()
}

impl Default for Camera2D {
    fn default() -> Self {
        Self::new()
    }
}

impl Camera for Camera2D {
    fn view_matrix(&self) -> Mat4 {
        self.view_matrix()
    }

    fn projection_matrix(&self) -> Mat4 {
        self.projection_matrix()
    }

    fn eye(&self) -> Vec3 {
        self.view.center.push(-NEAR)
    }

    fn view_projection_matrix(&self) -> Mat4 {
        self.clip_from_world
    }

    fn viewport(&self) -> Rect2D {
        self.viewport_state.viewport
    }
}
