//! The `Text` component and its alignment.

use caffeine_ecs::{AssetId, Component, Field};
use caffeine_math::{Color, Vec2};

/// Draws text. It is sorted with sprites, and drawn over its own entity's sprite.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Text {
    /// The text to draw. A line break starts a new line.
    pub text: String,
    /// A TTF or OTF font. Without one, and for characters that it lacks, DejaVu Sans is used.
    #[field(asset = "Font")]
    pub font: Option<AssetId>,
    /// The height of an em, in the entity's units.
    #[field(min = 0.001, max = 10_000, step = 0.25)]
    pub size: f32,
    /// The colour of the letters. Its opacity also fades the outline and the shadow.
    pub color: Color,
    /// The horizontal alignment of lines within the block.
    pub align: TextAlign,
    /// The width of the block, at which lines break between words. At 0 it fits the longest line.
    #[field(min = 0, step = 1)]
    pub wrap_width: f32,
    /// The distance between lines, as a multiple of the size.
    #[field(min = 0.1, max = 100, step = 0.01)]
    pub line_spacing: f32,
    /// The point of the block that sits on the entity, from 0 at the bottom left to 1 at the top right.
    pub pivot: Vec2,
    /// A higher layer draws on top, whatever its z.
    pub layer: i32,
    /// The thickness of a line around the letters, up to a quarter of the size.
    #[field(min = 0, step = 0.05)]
    pub outline: f32,
    /// The colour of the outline.
    pub outline_color: Color,
    /// The shadow's offset to the right and up. At (0, 0) there is no shadow.
    pub shadow: Vec2,
    /// The colour of the shadow.
    pub shadow_color: Color,
}

/// The horizontal alignment of the lines of a [`Text`] within its block.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextAlign {
    /// Against the left edge.
    Left,
    /// In the middle.
    #[default]
    Center,
    /// Against the right edge.
    Right,
}

impl Text {
    /// White, centred text in the bundled font.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            font: None,
            size: 24.0,
            color: Color::WHITE,
            align: TextAlign::default(),
            wrap_width: 0.0,
            line_spacing: 1.2,
            pivot: Vec2::new(0.5, 0.5),
            layer: 0,
            outline: 0.0,
            outline_color: Color::BLACK,
            shadow: Vec2::zeros(),
            shadow_color: Color::new(0.0, 0.0, 0.0, 0.6),
        }
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::new("Text")
    }
}
