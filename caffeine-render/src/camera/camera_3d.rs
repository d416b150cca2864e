//! The perspective camera for 3D scenes.

use caffeine_ecs::{EntityId, World};
use caffeine_math::{Aabb, Mat4, Quat, Ray, Rect2D, Rotation, Vec2, Vec3, libm};

use super::{
    Camera, build_perspective_matrix,
    follow::FollowState,
    shake::Shake,
    shared::{clamp_box_center, impl_shared_methods},
    viewport::ViewportState,
};

/// The pitch limit, in degrees. Yaw is undefined at ±90°.
const MAX_PITCH: f32 = 89.9;

/// A perspective camera that can orbit, fly, follow an entity, shake, and stay within bounds.
///
/// It looks along its local −Z at its [pivot](Self::pivot). Shake is a rotation, so that distant
/// objects shake too. Angles are in degrees. Setters ignore numbers that are not finite.
#[derive(Clone, Debug)]
pub struct Camera3D {
    position: Vec3,
    rotation: Quat,
    distance: f32,
    fov: f32,
    zoom: f32,
    near: f32,
    far: f32,
    viewport_state: ViewportState,
    bounds: Option<Aabb>,
    follow: FollowState,
    shake: Shake,
    /// The inputs of the cached matrix.
    view: ViewParameters3D,
    clip_from_world: Mat4,
    revision: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct ViewParameters3D {
    eye: Vec3,
    rotation: Quat,
    tan_half_fov: Vec2,
    near_far: [f32; 2],
}

impl_shared_methods!(Camera3D);

impl Camera3D {
    /// Creates a camera at the origin with a 60° field of view, clip planes at 0.1 and 1000, a
    /// pivot distance of 10 and a 1280×720 viewport.
    pub fn new() -> Self {
        let mut camera = Self {
            position: Vec3::zeros(),
            rotation: Quat::identity(),
            distance: 10.0,
            fov: 60.0,
            zoom: 1.0,
            near: 0.1,
            far: 1000.0,
            viewport_state: ViewportState::default(),
            bounds: None,
            follow: FollowState::default(),
            shake: Shake::new(),
            view: ViewParameters3D::default(),
            clip_from_world: Mat4::identity(),
            revision: 0,
        };
        camera.update_view();
        camera
    }

    /// Returns the world position, without shake.
    pub fn position(&self) -> Vec3 {
        self.position
    }

    /// Sets the world position, clamped to the bounds.
    pub fn set_position(&mut self, position: Vec3) {
        self.apply_change(position.as_slice(), |camera| camera.position = position);
    }

    /// Returns the rotation, without shake.
    pub fn rotation(&self) -> Quat {
        self.rotation
    }

    /// Sets the rotation about the camera's position.
    pub fn set_rotation(&mut self, rotation: Quat) {
        self.apply_change(rotation.coords.as_slice(), |camera| camera.rotation = rotation);
    }

    /// Returns the angle to the left of −Z, from −180 to 180 degrees.
    pub fn yaw(&self) -> f32 {
        Rotation::from_quat(self.rotation).degrees().y
    }

    /// Returns the angle above the horizon, in degrees.
    pub fn pitch(&self) -> f32 {
        Rotation::from_quat(self.rotation).degrees().x
    }

    /// Returns the point ahead that the camera orbits, and keeps on its follow target.
    pub fn pivot(&self) -> Vec3 {
        self.position + self.pivot_offset()
    }

    /// Returns the distance to the pivot.
    pub fn distance(&self) -> f32 {
        self.distance
    }

    /// Sets the distance to the pivot, without moving the camera.
    pub fn set_distance(&mut self, distance: f32) {
        self.apply_change(&[distance], |camera| camera.distance = distance.max(0.0));
    }

    /// Rotates to face `point` with zero roll, and makes it the pivot.
    pub fn look_at(&mut self, point: Vec3) {
        let offset = point - self.position;
        let horizontal_distance = offset.xz().norm();
        let yaw = if horizontal_distance > 0.0 {
            libm::atan2f(-offset.x, -offset.z).to_degrees()
        } else {
            self.yaw()
        };
        let rotation = Rotation::from_degrees(
            libm::atan2f(offset.y, horizontal_distance).to_degrees(),
            yaw,
            0.0,
        )
        .quat();
        if offset.norm() > 0.0 {
            self.apply_change(&[offset.norm()], |camera| {
                camera.rotation = rotation;
                camera.distance = offset.norm();
            });
        }
    }

    /// Positions the camera to look at `pivot` from `distance` away, with zero roll.
    pub fn set_orbit(&mut self, pivot: Vec3, yaw: f32, pitch: f32, distance: f32) {
        self.apply_change(&[pivot.x, pivot.y, pivot.z, yaw, pitch, distance], |camera| {
            camera.rotation = compute_yaw_pitch_rotation(yaw, pitch);
            camera.distance = distance.max(0.0);
            camera.position = pivot - camera.pivot_offset();
        });
    }

    /// Orbits the pivot, adding `yaw` and `pitch` degrees.
    pub fn orbit(&mut self, yaw: f32, pitch: f32) {
        self.set_orbit(self.pivot(), self.yaw() + yaw, self.pitch() + pitch, self.distance);
    }

    /// Rotates about the camera's position, adding `yaw` and `pitch` degrees.
    pub fn turn(&mut self, yaw: f32, pitch: f32) {
        self.set_rotation(compute_yaw_pitch_rotation(self.yaw() + yaw, self.pitch() + pitch));
    }

    /// Moves along the camera's right axis, the world's up axis and the camera's forward axis.
    pub fn fly(&mut self, right: f32, up: f32, forward: f32) {
        let step = self.rotation * Vec3::new(right, 0.0, -forward) + Vec3::y() * up;
        self.set_position(self.position + step);
    }

    /// Moves, without rotating, so that all of `aabb` is in view and its centre is the pivot.
    pub fn frame(&mut self, aabb: Aabb) {
        let distance =
            aabb.half_size().norm() / libm::sinf(libm::atanf(self.view.tan_half_fov.min()));
        self.set_distance(distance.max(self.near * 2.0));
        self.set_position(aabb.center() - self.pivot_offset());
    }

    /// The width and height of the view at the pivot, in world units.
    pub fn size(&self) -> Vec2 {
        self.tan_half_fov() * (2.0 * self.distance)
    }

    /// Returns the vertical field of view at zoom 1, in degrees.
    pub fn fov(&self) -> f32 {
        self.fov
    }

    /// Sets the vertical field of view, between 1 and 179.
    pub fn set_fov(&mut self, degrees: f32) {
        self.apply_change(&[degrees], |camera| camera.fov = degrees.clamp(1.0, 179.0));
    }

    /// Returns the distance to the near clip plane.
    pub fn near(&self) -> f32 {
        self.near
    }

    /// Returns the distance to the far clip plane.
    pub fn far(&self) -> f32 {
        self.far
    }

    /// Sets the clip plane distances. `near` is clamped above zero, and `far` above `near`.
    pub fn set_near_far(&mut self, near: f32, far: f32) {
        self.apply_change(&[near, far], |camera| {
            camera.near = near.clamp(1e-4, 1e12);
            camera.far = far.max(camera.near * 1.001);
        });
    }

    /// Returns the box that the view rectangle at the pivot is clamped to.
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    /// Clamps the view rectangle at the pivot to `bounds` after every change. On an axis where
    /// `bounds` is smaller than that rectangle, the pivot is centred.
    ///
    /// No box can hold all of a perspective view, so what is nearer or farther may lie outside. With
    /// a [distance](Self::set_distance) of 0, it is the camera itself that stays inside.
    pub fn set_bounds(&mut self, bounds: Aabb) {
        let numbers = [bounds.min, bounds.max].map(<[f32; 3]>::from);
        let bounds = Aabb::from_corners(bounds.min, bounds.max);
        self.apply_change(numbers.as_flattened(), |camera| camera.bounds = Some(bounds));
    }

    /// Moves immediately so that the pivot is on the follow target.
    pub fn snap_to_target(&mut self, world: &World) {
        self.set_position(self.compute_follow_position(world).unwrap_or(self.position));
    }

    /// Advances following and shaking by `dt` seconds. A missing target leaves the position
    /// unchanged.
    pub fn update(&mut self, dt: f32, world: &World) {
        let dt = dt.max(0.0);
        if let Some(destination) = self.compute_follow_position(world) {
            let offset =
                (self.position - destination) * self.follow.compute_remaining_fraction(dt) as f32;
            // Snap when close, so that the cached matrix stops changing.
            self.position = if offset.amax() < 1e-5 { destination } else { destination + offset };
        }
        self.shake.update(dt);
        self.update_view();
    }

    /// Returns the matrix from world space to view space.
    pub fn view_matrix(&self) -> Mat4 {
        self.view.rotation.inverse().to_homogeneous() * Mat4::new_translation(&-self.view.eye)
    }

    /// Returns the matrix from view space to clip space, with depth from 0 at `near` to 1 at `far`.
    pub fn projection_matrix(&self) -> Mat4 {
        build_perspective_matrix(self.view.tan_half_fov, self.near, self.far)
    }

    /// Converts a world point to screen pixels. Returns `None` if it is behind the camera.
    pub fn world_to_screen(&self, point: Vec3) -> Option<Vec2> {
        self.project(point)
    }

    /// The world point under a screen point, `depth` ahead of the camera.
    pub fn screen_to_world(&self, point: Vec2, depth: f32) -> Vec3 {
        let direction = self.screen_to_ray(point).direction;
        self.view.eye + direction * (depth / direction.dot(&self.forward()))
    }

    /// Returns the world ray through a screen point. It starts on the near plane.
    pub fn screen_to_ray(&self, point: Vec2) -> Ray {
        Camera::screen_to_ray(self, point)
    }

    /// Returns whether the world box `aabb` may intersect the frustum. The test is conservative.
    pub fn is_visible(&self, aabb: Aabb) -> bool {
        self.frustum().intersects(&aabb)
    }

    fn pivot_offset(&self) -> Vec3 {
        self.rotation * Vec3::z() * -self.distance
    }

    fn compute_follow_position(&self, world: &World) -> Option<Vec3> {
        Some(self.follow.target_position(world)? - self.pivot_offset())
    }

    /// Returns the tangents of half the horizontal and vertical fields of view.
    fn tan_half_fov(&self) -> Vec2 {
        Vec2::new(self.aspect_ratio(), 1.0) * libm::tanf(self.fov.to_radians() / 2.0) / self.zoom
    }

    /// Returns the nearest position at which, with `rotation`, the view rectangle at the pivot lies
    /// within the bounds.
    fn clamp_to_bounds(&self, rotation: Quat) -> Vec3 {
        let Some(Aabb { min, max }) = self.bounds else { return self.position };
        let axes = rotation.to_rotation_matrix().into_inner();
        let half_extents = axes.abs() * (self.size() / 2.0).push(0.0);
        let pivot_to_eye = axes.column(2) * self.distance;
        clamp_box_center(self.position, half_extents, [min + pivot_to_eye, max + pivot_to_eye])
    }

    /// Clamps to the bounds and updates the cached matrix. Every mutation must end with this call.
    fn update_view(&mut self) {
        self.position = self.clamp_to_bounds(self.rotation);
        let tan_half_fov = self.tan_half_fov();
        let shake_angles =
            self.shake.offset.component_mul(&tan_half_fov).component_div(&self.viewport().size());
        let shake_degrees = shake_angles.map(|half_angle| (2.0 * half_angle).to_degrees());
        let rotation =
            self.rotation * Rotation::from_degrees(shake_degrees.y, -shake_degrees.x, 0.0).quat();
        let view = ViewParameters3D {
            eye: self.clamp_to_bounds(rotation),
            rotation,
            tan_half_fov,
            near_far: [self.near, self.far],
        };
        if view != self.view {
            self.view = view;
            self.clip_from_world = self.projection_matrix() * self.view_matrix();
            self.revision += 1;
        }
    }
}

fn compute_yaw_pitch_rotation(yaw: f32, pitch: f32) -> Quat {
    Rotation::from_degrees(pitch.clamp(-MAX_PITCH, MAX_PITCH), yaw, 0.0).quat()
}

impl Default for Camera3D {
    fn default() -> Self {
        Self::new()
    }
}

impl Camera for Camera3D {
    fn eye(&self) -> Vec3 {
        self.view.eye
    }

    fn viewport(&self) -> Rect2D {
        self.viewport_state.viewport
    }

    fn view_projection_matrix(&self) -> Mat4 {
        self.clip_from_world
    }

    fn view_matrix(&self) -> Mat4 {
        self.view_matrix()
    }

    fn projection_matrix(&self) -> Mat4 {
        self.projection_matrix()
    }
}
