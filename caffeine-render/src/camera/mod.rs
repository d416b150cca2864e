//! The 2D and 3D cameras, their components, and the [`Camera`] trait that both implement.

mod camera_2d;
mod camera_3d;
mod component;
pub(crate) mod display;
mod follow;
pub(crate) mod frame_views;
pub(crate) mod plane_projection;
mod scene_camera;
pub(crate) mod settings;
mod shake;
mod shared;
pub(crate) mod staging;
pub(crate) mod view;
mod viewport;

use caffeine_math::{Frustum, Mat4, Ray, Rect2D, Vec2, Vec3};

use self::view::CameraView;
pub use self::{
    camera_2d::Camera2D,
    camera_3d::Camera3D,
    component::{Camera2DComponent, Camera3DComponent},
    scene_camera::SceneCamera,
};

/// What a renderer or an editor needs from any camera. Screen points are pixels from the top left.
pub trait Camera {
    /// Returns the matrix from world space to view space, where the camera looks along −Z. It has
    /// no scale.
    fn view_matrix(&self) -> Mat4;

    /// Returns the matrix from view space to clip space, with depth from 0 (near plane) to 1 (far
    /// plane).
    fn projection_matrix(&self) -> Mat4;

    /// Returns the projection matrix times the view matrix.
    fn view_projection_matrix(&self) -> Mat4;

    /// The part of the target that the camera draws to.
    fn viewport(&self) -> Rect2D;

    /// Returns the eye position. For an orthographic camera, that is the centre of the near plane.
    fn eye(&self) -> Vec3;

    /// Returns the unit view direction.
    fn forward(&self) -> Vec3 {
        -self.view_matrix().row(2).transpose().xyz()
    }

    /// Returns the view frustum, in world space.
    fn frustum(&self) -> Frustum {
        Frustum::from_matrix(&self.view_projection_matrix())
    }

    /// Returns the world ray through a screen point. It starts on the near plane.
    fn screen_to_ray(&self, point: Vec2) -> Ray {
        let viewport = self.viewport();
        let clip = (point - viewport.center()).component_div(&viewport.size()) * 2.0;
        CameraView::from_camera(self).unproject_ray(Vec2::new(clip.x, -clip.y))
    }

    /// Converts a world point to screen pixels, which may be outside the viewport. Returns `None`
    /// if the point is behind the eye.
    fn project(&self, point: Vec3) -> Option<Vec2> {
        let clip = self.view_projection_matrix() * point.push(1.0);
        let viewport = self.viewport();
        let offset = Vec2::new(clip.x, -clip.y).component_mul(&viewport.size()) / (2.0 * clip.w);
        (clip.w > 1e-6).then(|| viewport.center() + offset)
    }

    /// The world length that one pixel of height covers at `point`, to draw things at a constant size.
    fn units_per_pixel(&self, point: Vec3) -> f32 {
        let depth = (self.view_projection_matrix() * point.push(1.0)).w.abs();
        2.0 * depth / (self.projection_matrix().m22 * self.viewport().height)
    }
}

/// Builds a perspective projection with depth from 0 to 1. `tan_half_fov` holds the tangents of
/// half the horizontal and vertical fields of view.
pub(crate) fn build_perspective_matrix(tan_half_fov: Vec2, near: f32, far: f32) -> Mat4 {
    let depth = far / (near - far);
    let rows = [
        [1.0 / tan_half_fov.x, 0.0, 0.0, 0.0],
        [0.0, 1.0 / tan_half_fov.y, 0.0, 0.0],
        [0.0, 0.0, depth, depth * near],
        [0.0, 0.0, -1.0, 0.0],
    ];
    Mat4::from(rows).transpose()
}
