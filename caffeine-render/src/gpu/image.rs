//! An RGBA8 image in CPU memory.

use super::error::RenderError;

/// Pixels in memory: 8-bit sRGB with straight alpha, in rows from the top.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    bytes: Vec<u8>,
}

impl Image {
    /// The maximum width and height of an image.
    pub const MAX_SIDE: u32 = 16_384;

    /// Wraps RGBA bytes.
    pub fn new(width: u32, height: u32, bytes: Vec<u8>) -> Result<Self, RenderError> {
        Self::check_size(width, height)?;
        let expected = width as usize * height as usize * 4;
        let found = bytes.len();
        (found == expected)
            .then_some(Self { width, height, bytes })
            .ok_or(RenderError::PixelCount { expected, found })
    }

    /// Creates an image of one colour.
    pub fn filled(width: u32, height: u32, pixel: [u8; 4]) -> Result<Self, RenderError> {
        Self::from_fn(width, height, |_, _| pixel)
    }

    /// Creates an image by calling `pixel` with each x and y.
    pub fn from_fn(
        width: u32,
        height: u32,
        mut pixel: impl FnMut(u32, u32) -> [u8; 4],
    ) -> Result<Self, RenderError> {
        Self::check_size(width, height)?;
        let pixels: Vec<_> =
            (0..width * height).map(|index| pixel(index % width, index / width)).collect();
        Self::new(width, height, pixels.into_flattened())
    }

    /// Returns an error if `width` or `height` is outside 1 to [`MAX_SIDE`](Self::MAX_SIDE). Call
    /// it before allocating pixels.
    pub fn check_size(width: u32, height: u32) -> Result<(), RenderError> {
        RenderError::check_size(width, height, Self::MAX_SIDE)
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The RGBA bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The pixels, row by row.
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.bytes.as_chunks().0
    }

    /// Returns the pixel at `x`, `y` from the top left. Coordinates are clamped to the image.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        self.pixels()[(y.min(self.height - 1) * self.width + x.min(self.width - 1)) as usize]
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({}×{})", self.width, self.height)
    }
}

/// Returns a texel of the magenta checkerboard that replaces a texture that failed to load.
pub(crate) fn get_checkerboard_texel(x: u32, y: u32) -> [u8; 4] {
    if (x / 8 + y / 8).is_multiple_of(2) { [255, 0, 255, 255] } else { [40, 0, 40, 255] }
}
