//! Computes the world, HUD and letterbox views of a frame from the camera and the display settings.

use caffeine_math::{Mat4, Ray, Rect2D, Vec2, Vec3};

use super::{Camera2D, display::Display, staging::Staging, view::CameraView};

/// The coordinate space of a quad. Spaces are drawn in declaration order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Space {
    World,
    /// Design pixels from the top left of the camera's viewport, with Y up.
    Hud,
    /// Target pixels from the top left of the target, with Y up.
    Letterbox,
}

impl Space {
    pub(crate) const ALL: [Self; 3] = [Self::World, Self::Hud, Self::Letterbox];
}

/// The inputs of one view: its camera, display settings and staging.
#[derive(Clone, Copy)]
pub(crate) struct ViewState {
    /// Its viewport is in design pixels.
    pub(crate) view: CameraView,
    pub(crate) display: Display,
    /// Target pixels per logical pixel.
    pub(crate) scale_factor: f32,
    /// Set for an editor camera, which shows the HUD in world space.
    pub(crate) staging: Option<Staging>,
}

/// The camera of each [`Space`] in one view of a frame, with viewports in the target's pixels.
#[derive(Clone, Copy)]
pub(crate) struct FrameViews {
    views: [CameraView; 3],
    /// Pixel-snapping steps per unit for each space; 0 disables snapping.
    snap_steps: [f32; 3],
    pub(crate) target_size: [u32; 2],
    /// The part of the target inside the letterbox bars.
    pub(crate) content_rect: Rect2D,
}

impl ViewState {
    pub(crate) fn new() -> Self {
        Self {
            view: CameraView::from_camera(&Camera2D::new()),
            display: Display::default(),
            scale_factor: 1.0,
            staging: None,
        }
    }

    /// Returns the HUD rectangle in HUD space, or `None` if the HUD is hidden.
    pub(crate) fn get_hud_rect(&self) -> Option<Rect2D> {
        if let Some(staging) = self.staging {
            let half = staging.screen / 2.0;
            return (!self.view.is_perspective()).then(|| Rect2D::from_corners(-half, half));
        }
        let Rect2D { width, height, .. } = self.view.viewport;
        Some(Rect2D::new(0.0, -height, width, height))
    }

    /// Returns the camera position used for parallax.
    pub(crate) fn get_parallax_origin(&self) -> Vec2 {
        match self.compute_snap_steps() {
            _ if let Some(staging) = self.staging => staging.scroll,
            // Round as sprites do, so that a sprite that the camera follows does not jitter.
            Some(steps) => {
                self.view.eye.xy().map(|coordinate| (coordinate * steps + 0.5).floor() / steps)
            }
            None => self.view.eye.xy(),
        }
    }

    /// Converts the world-space `ray` to the HUD-space ray through the same screen point.
    pub(crate) fn convert_ray_to_hud(&self, ray: &Ray) -> Ray {
        if let Some(staging) = self.staging {
            let screen_from_world = staging.world_from_screen.inverse().unwrap_or_default();
            return Ray::new(screen_from_world.transform_point(ray.origin), ray.direction);
        }
        let clip = self.view.clip_from_world * ray.point_at(1.0).push(1.0);
        let from_corner = (clip.xy() / clip.w + Vec2::new(1.0, -1.0)) / 2.0;
        Ray::new(from_corner.component_mul(&self.view.viewport.size()).push(0.0), -Vec3::z())
    }

    pub(crate) fn compute_frame_views(&self, target_size: [u32; 2]) -> FrameViews {
        let fit = match self.staging {
            Some(_) => Display::default().fit(target_size),
            None => self.display.fit_scaled(target_size, self.scale_factor),
        };
        let design_viewport = self.view.viewport;
        let mut world =
            CameraView { viewport: fit.window_rect_from_design(design_viewport), ..self.view };
        if let Some(steps) = self.compute_snap_steps() {
            // The centre of an odd-sized viewport is not on a pixel boundary.
            let half_pixel_offset = Vec2::new(
                (design_viewport.width / 2.0).fract(),
                -(design_viewport.height / 2.0).fract(),
            );
            let shift =
                (self.get_parallax_origin() + half_pixel_offset / steps - world.eye.xy()).push(0.0);
            world.view_from_world *= Mat4::new_translation(&-shift);
            world.clip_from_world = world.clip_from_view * world.view_from_world;
            world.eye += shift;
        }
        let hud = match self.staging {
            Some(staging) => {
                let world_from_hud = staging.world_from_screen.to_matrix();
                let view_from_world = world.view_from_world * world_from_hud;
                CameraView {
                    view_from_world,
                    clip_from_world: world.clip_from_view * view_from_world,
                    ..world
                }
            }
            None => CameraView::new_2d(design_viewport.size(), world.viewport),
        };
        let full_viewport = Display::default().fit(target_size).viewport;
        let snaps_hud = self.display.pixel_art && self.staging.is_none();
        FrameViews {
            views: [world, hud, CameraView::new_2d(full_viewport.size(), full_viewport)],
            snap_steps: [self.compute_snap_steps().unwrap_or(0.0), f32::from(snaps_hud), 0.0],
            target_size,
            content_rect: fit.viewport,
        }
    }

    /// Returns the design pixels per world unit, or `None` if pixel snapping is off.
    fn compute_snap_steps(&self) -> Option<f32> {
        let zoom = self.view.clip_from_view.m22 * self.view.viewport.height / 2.0;
        // The projection matrix represents a zoom such as 3 only approximately.
        let exact = (zoom * 1024.0).round() / 1024.0;
        let is_enabled =
            self.display.pixel_art && self.staging.is_none() && !self.view.is_perspective();
        is_enabled.then_some(if (exact / zoom - 1.0).abs() < 1e-5 { exact } else { zoom })
    }
}

impl FrameViews {
    pub(crate) fn view(&self, space: Space) -> &CameraView {
        &self.views[space as usize]
    }

    pub(crate) fn get_snap_steps(&self, space: Space) -> f32 {
        self.snap_steps[space as usize]
    }

    /// Returns the matrix from `space` to the target's clip space. Only the world has depth; the
    /// other spaces are on the near plane.
    pub(crate) fn target_from(&self, space: Space) -> Mat4 {
        let mut matrix = self.view(space).target_from_world(self.target_size);
        if space != Space::World {
            matrix.set_row(2, &matrix.row(3).into_owned());
        }
        matrix
    }

    /// Returns the letterbox bars around `content_rect`, in [`Space::Letterbox`].
    pub(crate) fn compute_letterbox_bars(&self) -> impl Iterator<Item = Rect2D> {
        let [width, height] = self.target_size.map(|side| side as f32);
        let (min, max) = (self.content_rect.min(), self.content_rect.max());
        let bars = [
            Rect2D::new(0.0, -min.y, width, min.y),
            Rect2D::new(0.0, -height, width, height - max.y),
            Rect2D::new(0.0, -height, min.x, height),
            Rect2D::new(max.x, -height, width - max.x, height),
        ];
        bars.into_iter().filter(|bar| bar.size().min() > 0.0)
    }
}
