//! sRGB colours, and conversions to and from linear RGB.

/// An sRGB colour with straight alpha, each channel from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color {
    /// Red.
    pub r: f32,
    /// Green.
    pub g: f32,
    /// Blue.
    pub b: f32,
    /// Opacity.
    pub a: f32,
}

impl Color {
    /// Opaque white, the identity tint.
    pub const WHITE: Self = Self::new(1.0, 1.0, 1.0, 1.0);
    /// Opaque black.
    pub const BLACK: Self = Self::new(0.0, 0.0, 0.0, 1.0);

    /// Creates a colour from sRGB channels and alpha.
    pub const fn new(r: f32, g: f32, b: f32, a: f32) -> Self {
        Self { r, g, b, a }
    }

    /// Creates a colour from `linear` RGB and `alpha`, clamping each to 0..=1.
    pub fn from_linear(linear: [f32; 3], alpha: f32) -> Self {
        let [r, g, b] = linear.map(|channel| match channel {
            1.0.. => 1.0,
            0.003_130_8.. => 1.055 * libm::powf(channel, 1.0 / 2.4) - 0.055,
            _ => channel.max(0.0) * 12.92,
        });
        Self::new(r, g, b, alpha.clamp(0.0, 1.0))
    }

    /// Returns `[r, g, b, a]`.
    pub const fn to_array(self) -> [f32; 4] {
        [self.r, self.g, self.b, self.a]
    }

    /// Converts to linear RGB, without alpha.
    #[inline]
    pub fn to_linear(self) -> [f32; 3] {
        [self.r, self.g, self.b].map(|channel| match channel {
            1.0.. => 1.0,
            ..=0.04045 => channel.max(0.0) / 12.92,
            _ => ((channel + 0.055) / 1.055).powf(2.4),
        })
    }

    /// Converts to linear RGBA with premultiplied alpha, for blending.
    #[inline]
    pub fn to_premultiplied_linear(self) -> [f32; 4] {
        let [r, g, b] = self.to_linear();
        let alpha = self.a.clamp(0.0, 1.0);
        [r * alpha, g * alpha, b * alpha, alpha]
    }
}

impl Default for Color {
    fn default() -> Self {
        Self::WHITE
    }
}

/// Decodes one 8-bit sRGB channel to linear light.
#[inline]
pub fn linear_from_srgb_byte(channel: u8) -> f32 {
    fast_srgb8::srgb8_to_f32(channel)
}

/// Encodes linear light as one 8-bit sRGB channel, clamping it first.
#[inline]
pub fn srgb_byte_from_linear(linear: f32) -> u8 {
    fast_srgb8::f32_to_srgb8(linear)
}
