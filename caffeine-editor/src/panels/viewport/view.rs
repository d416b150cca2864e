//! Projection between world space and the viewport's screen rectangle, and drawing of world-space
//! lines.

use caffeine_ecs::EntityRef;
use caffeine_math::{Affine, Ray, Rect2D, Vec2, Vec3};
use caffeine_render::{Camera, Staging};

use crate::gui::{
    Gui,
    theme::{self, Rgba},
};

/// A camera and the screen rectangle of its image, for drawing overlays and casting mouse rays.
#[derive(Clone, Copy)]
pub(super) struct ViewportProjection<'a, 'frame> {
    pub(super) gui: &'a Gui<'frame>,
    pub(super) camera: &'a dyn Camera,
    pub(super) area: Rect2D,
    pub(super) is_3d: bool,
    pub(super) staging: Staging,
    /// Whether the game draws everything on whole pixels.
    pub(super) is_pixel_art: bool,
}

impl ViewportProjection<'_, '_> {
    pub(super) fn project(&self, point: Vec3) -> Option<Vec2> {
        let screen_point = self.camera.project(point)? + self.area.min();
        (screen_point.amax() < 1e7 && screen_point.sum().is_finite()).then_some(screen_point)
    }

    pub(super) fn screen_to_ray(&self, screen_point: Vec2) -> Ray {
        self.camera.screen_to_ray(screen_point - self.area.min())
    }

    pub(super) fn get_drawn_transform(&self, entity: EntityRef) -> Affine {
        self.staging.compute_drawn_transform(entity)
    }

    /// Returns the point of the local XY plane of `world_from_local` that is under `screen_point`.
    pub(super) fn screen_to_local(
        &self,
        world_from_local: &Affine,
        screen_point: Vec2,
    ) -> Option<Vec2> {
        let x_axis = world_from_local.column(0);
        let y_axis = world_from_local.column(1);
        let (local, _) = self.screen_to_ray(screen_point).intersect_parametric_plane(
            world_from_local.translation(),
            x_axis,
            y_axis,
        );
        local.iter().all(|number| number.is_finite()).then(|| local.into())
    }

    /// Returns the unit direction from the camera to `point`, which in 2D is the camera's forward
    /// direction.
    pub(super) fn get_view_direction(&self, point: Vec3) -> Vec3 {
        let from_eye = (point - self.camera.eye()).try_normalize(0.0).filter(|_| self.is_3d);
        from_eye.unwrap_or_else(|| self.camera.forward())
    }

    /// Draws the part of a world-space line that is in front of the camera.
    pub(super) fn draw_line(&self, from: Vec3, to: Vec3, color: Rgba, thickness: f32) {
        if let Some((from, to)) = self.project_segment(from, to) {
            self.gui.draw_line(from, to, color, thickness);
        }
    }

    fn project_segment(&self, from: Vec3, to: Vec3) -> Option<(Vec2, Vec2)> {
        let depth = |point: Vec3| (self.camera.view_projection_matrix() * point.push(1.0)).w - 1e-2;
        let clip_to_front = |point: Vec3, other: Vec3| match (depth(point), depth(other)) {
            (point_depth, _) if point_depth >= 0.0 => Some(point),
            (point_depth, other_depth) => (other_depth > 0.0)
                .then(|| point.lerp(&other, point_depth / (point_depth - other_depth))),
        };
        let project_end = |point, other| self.project(clip_to_front(point, other)?);
        project_end(from, to).zip(project_end(to, from))
    }

    /// Draws a closed polygon.
    pub(super) fn draw_polygon(&self, corners: &[Vec3], color: Rgba, thickness: f32) {
        let next = corners.iter().cycle().skip(1);
        let sides =
            corners.iter().zip(next).filter_map(|(&from, &to)| self.project_segment(from, to));
        self.gui.draw_outlined_lines(sides, color, thickness);
    }

    /// Draws a sphere as three circles, or in 2D as one.
    pub(super) fn draw_sphere(&self, center: Vec3, radius: f32, color: Rgba, thickness: f32) {
        for axis in 0..if self.is_3d { 3 } else { 1 } {
            let [x_axis, y_axis] = [axis, (axis + 1) % 3].map(|axis| Vec3::ith(axis, radius));
            self.draw_polygon(&compute_circle_points(center, x_axis, y_axis), color, thickness);
        }
    }

    /// Draws a wireframe box or frustum. Bits 0, 1 and 2 of a corner's index select its side along
    /// each axis.
    pub(super) fn draw_wire_box(&self, corners: [Vec3; 8], color: Rgba, thickness: f32) {
        let pairs = (0..8).flat_map(|corner| [1, 2, 4].map(|bit| (corner, corner | bit)));
        let edges = pairs
            .filter(|(a, b)| a != b)
            .filter_map(|(a, b)| self.project_segment(corners[a], corners[b]));
        self.gui.draw_outlined_lines(edges, color, thickness);
    }
}

/// Draws `text` along the bottom edge of `image_rect`.
pub(super) fn draw_caption(gui: &Gui, image_rect: Rect2D, text: &str) {
    let width = (gui.calc_text_size(text)[0] + gui.px(20.0)).min(image_rect.width);
    let area = Rect2D::new(
        image_rect.center().x - width / 2.0,
        image_rect.max().y - gui.px(34.0),
        width,
        gui.px(24.0),
    );
    gui.draw_rounded_rect(area, theme::with_alpha(theme::BACKDROP, 0.8), true);
    gui.draw_truncated_text(text, area, 0.5, theme::DIM);
    gui.mark_area(text, area);
}

/// Returns 64 points on the ellipse with the semi-axes `x_axis` and `y_axis`.
pub(super) fn compute_circle_points(center: Vec3, x_axis: Vec3, y_axis: Vec3) -> [Vec3; 64] {
    std::array::from_fn(|index| {
        let (sin, cos) = (index as f32 / 64.0 * std::f32::consts::TAU).sin_cos();
        center + x_axis * cos + y_axis * sin
    })
}
