//! Text rendering: fonts, shaping, layout and the glyph cache.

mod color_brush;
mod color_glyph;
mod component;
mod context_rules;
mod font;
mod glyph_cache;
mod glyph_image;
mod layout;
mod renderer;
mod shaper;

pub(crate) use self::renderer::TextRenderer;
pub use self::{
    component::{Text, TextAlign},
    font::{Font, FontMetadata},
};
