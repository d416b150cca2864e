//! A snapshot of a camera's matrices and viewport, with derived frustum and projection queries.

use caffeine_math::{Frustum, Mat4, Ray, Rect2D, Vec2, Vec3, Vec4, nalgebra::Point3};

use super::Camera;

/// A camera's state at the time that it was set on a renderer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct CameraView {
    pub(crate) view_from_world: Mat4,
    pub(crate) clip_from_view: Mat4,
    pub(crate) clip_from_world: Mat4,
    pub(crate) viewport: Rect2D,
    pub(crate) eye: Vec3,
    pub(crate) forward: Vec3,
}

impl CameraView {
    pub(crate) fn from_camera(camera: &(impl Camera + ?Sized)) -> Self {
        Self {
            view_from_world: camera.view_matrix(),
            clip_from_view: camera.projection_matrix(),
            clip_from_world: camera.view_projection_matrix(),
            viewport: camera.viewport(),
            eye: camera.eye(),
            forward: camera.forward(),
        }
    }

    /// Creates a 2D view of a rectangle of `size`, with its top left at the origin and Y up. Z is
    /// ignored.
    pub(crate) fn new_2d(size: Vec2, viewport: Rect2D) -> Self {
        let clip_from_view = Mat4::new_nonuniform_scaling(&size.map(|side| 2.0 / side).push(0.0))
            .append_translation(&Vec3::new(-1.0, 1.0, 0.0));
        Self {
            view_from_world: Mat4::identity(),
            clip_from_view,
            clip_from_world: clip_from_view,
            viewport,
            eye: Vec3::zeros(),
            forward: -Vec3::z(),
        }
    }

    pub(crate) fn is_perspective(&self) -> bool {
        self.clip_from_view.m43 != 0.0
    }

    pub(crate) fn frustum(&self) -> Frustum {
        Frustum::from_matrix(&self.clip_from_world)
    }

    /// Returns the plane whose signed distance to a point is that point's view depth.
    pub(crate) fn depth_plane(&self) -> Vec4 {
        self.forward.push(-self.forward.dot(&self.eye))
    }

    /// Returns the view depth of the far plane, or 1e9 if rounding makes it invalid.
    pub(crate) fn compute_far_depth(&self) -> f32 {
        let far = self.frustum().planes[5].dot(&self.eye.push(1.0));
        if far > 0.0 { far.min(1e9) } else { 1e9 }
    }

    /// Returns the ray from the near plane through `clip`, whose coordinates range from −1 to 1.
    pub(crate) fn unproject_ray(&self, clip: Vec2) -> Ray {
        let clip_from_world =
            self.clip_from_view.cast::<f64>() * self.view_from_world.cast::<f64>();
        let world_from_clip = clip_from_world.try_inverse().unwrap_or_default();
        let unproject =
            |depth| world_from_clip.transform_point(&Point3::from(clip.push(depth).cast()));
        let near = unproject(0.0);
        Ray::new(near.coords.cast(), (unproject(0.5) - near).cast())
    }

    /// Returns the XY bounds of the view frustum in world space.
    pub(crate) fn get_visible_area(&self) -> Rect2D {
        // Unprojecting the far plane directly would divide by a near-zero w.
        let frustum_edge = |corner: Vec2| {
            let ray = self.unproject_ray(corner);
            let length = self.compute_far_depth().min(1e7) / ray.direction.dot(&self.forward);
            [ray.origin.xy(), ray.point_at(length).xy()]
        };
        let corners = Rect2D::new(-1.0, -1.0, 2.0, 2.0).corners();
        Rect2D::from_points(corners.into_iter().flat_map(frustum_edge)).unwrap_or_default()
    }

    /// Returns the matrix that maps world points into the viewport within the target's clip space,
    /// with reversed depth. Unlike a wgpu viewport, this one may extend past the target.
    pub(crate) fn target_from_world(&self, target_size: [u32; 2]) -> Mat4 {
        let size = Vec2::from(target_size.map(|side| side as f32));
        let center = self.viewport.center().component_div(&size) * 2.0;
        Mat4::new_nonuniform_scaling(&self.viewport.size().component_div(&size).push(1.0))
            .append_translation(&Vec3::new(center.x - 1.0, 1.0 - center.y, 0.0))
            * reverse_depth(self.clip_from_view)
            * self.view_from_world
    }

    /// Sets the scissor rectangle of `pass` to the viewport, clipped to the target. Returns false
    /// if that is empty.
    pub(crate) fn set_scissor(&self, pass: &mut wgpu::RenderPass, target_size: [u32; 2]) -> bool {
        let to_pixel =
            |corner: Vec2| [0, 1].map(|i| (corner[i].round() as u32).min(target_size[i]));
        let [left, top] = to_pixel(self.viewport.min());
        let [right, bottom] = to_pixel(self.viewport.max());
        let is_on_target = left < right && top < bottom;
        if is_on_target {
            pass.set_scissor_rect(left, top, right - left, bottom - top);
        }
        is_on_target
    }
}

/// Reverses the depth range of `projection`: 1 at the near plane and 0 at the far plane.
pub(crate) fn reverse_depth(mut projection: Mat4) -> Mat4 {
    projection.set_row(2, &(projection.row(3) - projection.row(2)));
    projection
}
