//! A camera's viewport and aspect ratio.

use caffeine_math::{Rect2D, Vec2};

/// A viewport with an optional aspect ratio override. Setters ignore numbers that are not finite.
#[derive(Clone, Debug)]
pub(super) struct ViewportState {
    pub(super) viewport: Rect2D,
    aspect_ratio: Option<f32>,
}

impl ViewportState {
    pub(super) fn set_viewport(&mut self, Rect2D { x, y, width, height }: Rect2D) {
        if [x, y, width, height].iter().all(|number| number.is_finite()) {
            self.viewport = Rect2D::new(x, y, width.max(1.0), height.max(1.0));
            self.aspect_ratio = None;
        }
    }

    pub(super) fn aspect_ratio(&self) -> f32 {
        self.aspect_ratio.unwrap_or(self.viewport.width / self.viewport.height)
    }

    pub(super) fn set_aspect_ratio(&mut self, ratio: f32) {
        if ratio.is_finite() {
            self.aspect_ratio = Some(ratio.clamp(1e-4, 1e4));
        }
    }

    /// The viewport's height, and the width that the aspect ratio gives it.
    pub(super) fn size(&self) -> Vec2 {
        let Rect2D { width, height, .. } = self.viewport;
        Vec2::new(self.aspect_ratio.map_or(width, |ratio| ratio * height), height)
    }
}

impl Default for ViewportState {
    fn default() -> Self {
        Self { viewport: Rect2D::new(0.0, 0.0, 1280.0, 720.0), aspect_ratio: None }
    }
}
