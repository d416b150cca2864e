//! Per-frame render settings: background, ambient light, exposure, tone mapping and multisampling.

use caffeine_ecs::Field;
use caffeine_math::Color;

/// How one frame of a scene is drawn. Only the background affects sprites.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameSettings {
    /// Clears the whole target first.
    pub background: Color,
    /// Ambient luminance, in candela per square metre. It is slightly stronger from above than from
    /// below, so that shapes are distinguishable without other lights.
    pub ambient: f32,
    /// The exposure value at ISO 100: light is multiplied by 1 ÷ (1.2 · 2^`ev100`).
    pub ev100: f32,
    /// The tone mapping operator.
    pub tone_mapping: ToneMapping,
    /// Samples for each pixel. Anything above 1 means [`MULTISAMPLES`](Self::MULTISAMPLES).
    pub samples: u32,
    /// How far from the camera a directional light casts shadows.
    pub shadow_distance: f32,
    /// Draws a grid on the plane y = 0, which meshes hide and which fades with distance.
    pub ground_grid: bool,
    /// Adds a directional light attached to the camera while the scene has no enabled light.
    pub headlight: bool,
}

/// The operator that maps high dynamic range colour to the display's range.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ToneMapping {
    /// Highlights roll off, and other colours stay true.
    #[default]
    Neutral,
    /// Each channel is clamped.
    None,
}

impl FrameSettings {
    /// The only sample count above 1 that every adapter supports.
    pub const MULTISAMPLES: u32 = 4;

    /// Returns the factor that converts luminance to a linear pixel value.
    pub fn exposure(&self) -> f32 {
        let ev100 = if self.ev100.is_nan() { Self::default().ev100 } else { self.ev100 };
        1.0 / (1.2 * ev100.clamp(-40.0, 60.0).exp2())
    }
}

impl Default for FrameSettings {
    fn default() -> Self {
        Self {
            background: Color::BLACK,
            ambient: 200.0,
            ev100: 9.7,
            tone_mapping: ToneMapping::default(),
            samples: Self::MULTISAMPLES,
            shadow_distance: 100.0,
            ground_grid: false,
            headlight: false,
        }
    }
}
