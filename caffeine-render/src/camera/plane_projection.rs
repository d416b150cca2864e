//! Projects an entity's local XY plane to the screen, for culling quads and choosing their level of
//! detail.

use caffeine_math::{Affine, Mat3, Mat4, Rect2D, Vec2, Vec3};

use super::view::CameraView;

/// The projection of one entity's XY plane through a view.
pub(crate) struct PlaneProjection {
    /// Maps local (x, y, 1) to clip-space (x, y, w).
    clip_from_local: Mat3,
    viewport: Rect2D,
}

impl PlaneProjection {
    #[inline]
    pub(crate) fn new(view: &CameraView, world_from_local: &Affine) -> Self {
        let full: Mat4 = view.clip_from_world * world_from_local.to_matrix();
        let xyw_indices = [0, 1, 3];
        let clip_from_local =
            Mat3::from_fn(|row, column| full[(xyw_indices[row], xyw_indices[column])]);
        Self { clip_from_local, viewport: view.viewport }
    }

    /// Returns whether `rect` may intersect the view. Always false for a non-finite pose.
    #[inline]
    pub(crate) fn intersects_rect(&self, rect: Rect2D) -> bool {
        let (center, half_size) = (rect.center().push(1.0), rect.size().abs() / 2.0);
        let [x, y, w] = [0, 1, 2].map(|row| self.clip_from_local.row(row).transpose());
        let is_inside_edge =
            |edge: Vec3| edge.dot(&center) + edge.xy().abs().dot(&half_size) >= 0.0;
        [w + x, w - x, w + y, w - y].into_iter().all(is_inside_edge)
    }

    /// Returns the maximum pixel area of a unit square within `rect`.
    pub(crate) fn compute_pixels_per_area(&self, rect: Rect2D) -> f32 {
        let area_scale =
            self.clip_from_local.determinant().abs() * self.viewport.size().product() / 4.0;
        area_scale / self.compute_min_clip_w(rect).powi(3)
    }

    /// Returns the maximum pixel length of a unit along X or Y within `rect`.
    #[inline]
    pub(crate) fn compute_pixels_per_unit(&self, rect: Rect2D) -> f32 {
        self.get_screen_axis(0).norm().max(self.get_screen_axis(1).norm())
            / self.compute_min_clip_w(rect)
    }

    /// Returns the local offset that snaps the origin to a pixel corner, or `None` if the plane is
    /// not axis-aligned or has perspective.
    #[inline]
    pub(crate) fn compute_pixel_snap_offset(&self) -> Option<Vec2> {
        let x_axis = self.get_screen_axis(0);
        let y_axis = self.get_screen_axis(1);
        let matrix = &self.clip_from_local;
        let is_axis_aligned =
            x_axis.y.abs() < x_axis.x.abs() * 1e-4 && y_axis.x.abs() < y_axis.y.abs() * 1e-4;
        let origin = self.viewport.center() + self.get_screen_axis(2);
        let offset = origin.map(|coordinate| (coordinate + 0.5).floor()) - origin;
        (is_axis_aligned && matrix.m33 == 1.0 && matrix.m31 == 0.0 && matrix.m32 == 0.0)
            .then(|| offset.component_div(&Vec2::new(x_axis.x, y_axis.y)))
    }

    /// Returns the local bounds of the visible part of the plane, or `None` if its horizon is in
    /// view.
    pub(crate) fn get_visible_rect(&self) -> Option<Rect2D> {
        let local_from_clip = self.clip_from_local.cast::<f64>().try_inverse()?;
        let corners = Rect2D::new(-1.0, -1.0, 2.0, 2.0).corners();
        let corners = corners.map(|corner| local_from_clip * corner.push(1.0).cast());
        let points = corners.map(|point| (point.xy() / point.z).cast());
        Rect2D::from_points(points).filter(|_| corners.iter().all(|point| point.z > 0.0))
    }

    /// Returns a column of `clip_from_local`, in pixels with Y down.
    #[inline]
    fn get_screen_axis(&self, column: usize) -> Vec2 {
        let Rect2D { width, height, .. } = self.viewport;
        self.clip_from_local.column(column).xy().component_mul(&Vec2::new(width, -height)) / 2.0
    }

    #[inline]
    fn compute_min_clip_w(&self, rect: Rect2D) -> f32 {
        let w = self.clip_from_local.row(2).transpose();
        (w.dot(&rect.center().push(1.0)) - w.xy().abs().dot(&rect.size().abs()) / 2.0).max(1e-6)
    }
}
