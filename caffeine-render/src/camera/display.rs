//! Scales a game's design resolution to a window of any size.

use caffeine_ecs::Field;
use caffeine_math::{Rect2D, Vec2};

/// A game's design resolution, and how it scales to the window.
///
/// Cameras, the HUD and the mouse work in design pixels. Give a camera
/// [`ScreenFit::camera_viewport`] and the renderer this record, and the two agree.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Display {
    /// The width that the game is designed for.
    #[field(min = 1, max = 16_384)]
    pub width: u32,
    /// The height that the game is designed for.
    #[field(min = 1, max = 16_384)]
    pub height: u32,
    /// How the game scales in a window of another size.
    pub scaling: Scaling,
    /// Turns on nearest filtering and whole-number scales, and snaps the camera and sprites to pixels.
    pub pixel_art: bool,
}

/// How a game scales in a window whose size differs from the design resolution.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scaling {
    /// A design pixel is a logical pixel of the display, so a larger window shows more.
    #[default]
    None,
    /// The design size is scaled to fit, between black bars.
    Letterbox,
    /// The design size is scaled to fit, and more is shown in place of the bars.
    Expand,
}

/// The viewport and scale of a game in one window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScreenFit {
    /// The part of the window that is drawn to, in its pixels from the top left.
    pub viewport: Rect2D,
    /// Window pixels per design pixel.
    pub scale: f32,
    /// The visible size in design pixels. With letterboxing it is exactly the design size.
    pub size: Vec2,
}

impl Display {
    /// The design width and height.
    pub fn size(&self) -> Vec2 {
        Vec2::new(self.width.max(1) as f32, self.height.max(1) as f32)
    }

    /// Computes the viewport and scale for a window or target of `window` pixels.
    pub fn fit(&self, window: [u32; 2]) -> ScreenFit {
        self.fit_scaled(window, 1.0)
    }

    /// Like [`fit`](Self::fit), on a display with `scale_factor` physical pixels per logical pixel.
    /// `window` is in physical pixels. A factor that is not positive and finite counts as 1.
    pub fn fit_scaled(&self, window: [u32; 2], scale_factor: f32) -> ScreenFit {
        let window = Vec2::from(window.map(|side| side.max(1) as f32));
        let max_scale = match self.scaling {
            Scaling::None if scale_factor.is_normal() && scale_factor > 0.0 => scale_factor,
            Scaling::None => 1.0,
            Scaling::Letterbox | Scaling::Expand => window.component_div(&self.size()).min(),
        };
        // A window smaller than the design still shows all of it.
        let scale = if self.pixel_art && max_scale >= 1.0 { max_scale.floor() } else { max_scale };
        let (size, pixels) = match self.scaling {
            Scaling::Letterbox => {
                (self.size(), (self.size() * scale).map(|side| side.round().max(1.0)))
            }
            Scaling::None | Scaling::Expand => (window / scale, window),
        };
        let corner = ((window - pixels) / 2.0).map(f32::floor);
        ScreenFit { viewport: Rect2D::from_corners(corner, corner + pixels), scale, size }
    }
}

impl Default for Display {
    fn default() -> Self {
        Self { width: 1280, height: 720, scaling: Scaling::default(), pixel_art: false }
    }
}

impl ScreenFit {
    /// Returns the viewport of a full-screen camera, in design pixels.
    pub fn camera_viewport(&self) -> Rect2D {
        Rect2D::from_corners(Vec2::zeros(), self.size)
    }

    /// Converts `point` from window pixels to design pixels, measured from the viewport's top left.
    pub fn design_from_window(&self, point: Vec2) -> Vec2 {
        (point - self.viewport.min()).component_div(&self.axis_scales())
    }

    /// The inverse of [`design_from_window`](Self::design_from_window).
    pub fn window_from_design(&self, point: Vec2) -> Vec2 {
        point.component_mul(&self.axis_scales()) + self.viewport.min()
    }

    pub(crate) fn window_rect_from_design(&self, design: Rect2D) -> Rect2D {
        let corner = self.window_from_design(design.min());
        let size = design.size().component_mul(&self.axis_scales());
        Rect2D::new(corner.x, corner.y, size.x, size.y)
    }

    /// Returns the scale on each axis. It can differ slightly from `scale`, since the viewport is
    /// rounded to whole pixels.
    fn axis_scales(&self) -> Vec2 {
        self.viewport.size().component_div(&self.size)
    }
}
