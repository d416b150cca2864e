//! The `SpriteRenderer` component and its texture filter.

use caffeine_ecs::{AssetId, Component, Field};
use caffeine_math::{Color, Rect2D, Vec2};

/// Draws an image, one unit for each texel.
///
/// Sprites are drawn by layer, then by z, then in hierarchy order.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct SpriteRenderer {
    /// The image. Without one, the sprite is a square of its colour, 32 units a side.
    #[field(asset = "Texture")]
    pub texture: Option<AssetId>,
    /// Tints the image. White leaves it as it is.
    pub color: Color,
    /// Mirrors the image left to right, in place.
    pub flip_x: bool,
    /// Mirrors the image top to bottom, in place.
    pub flip_y: bool,
    /// A higher layer draws on top, whatever its z.
    pub layer: i32,
    /// The part of the image to draw, in texels from its top left. Off, or empty, draws all of it.
    pub region: Option<Rect2D>,
    /// The point that sits on the entity's position, from 0 at the bottom left to 1 at the top right.
    pub pivot: Vec2,
    /// Nearest keeps pixel art crisp when it is enlarged; linear smooths it.
    pub filter: Filter,
}

/// How a texture is sampled between its texels.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// Takes the nearest texel.
    Nearest,
    /// Blends the four nearest texels.
    #[default]
    Linear,
}

impl SpriteRenderer {
    /// Creates a sprite that shows the whole of `texture`, centred and untinted.
    pub fn new(texture: AssetId) -> Self {
        Self { texture: Some(texture), ..Self::default() }
    }
}

impl Default for SpriteRenderer {
    fn default() -> Self {
        Self {
            texture: None,
            color: Color::WHITE,
            flip_x: false,
            flip_y: false,
            layer: 0,
            region: None,
            pivot: Vec2::new(0.5, 0.5),
            filter: Filter::default(),
        }
    }
}
