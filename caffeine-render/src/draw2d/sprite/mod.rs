//! The 2D renderer: sprite storage, culling, sorting and batching. Tiles and glyphs are drawn as
//! quads through the same buffers.

mod components;
mod draw_modifiers;
mod picker;
mod pipeline;
mod quad_renderer;
mod quad_runs;
mod quad_sorter;
mod quad_style;
mod sprite_renderer;
mod store;
mod style_table;
mod transform_writer;
mod view_dependent;

pub use self::{
    components::{Parallax, YSort},
    sprite_renderer::{Filter, SpriteRenderer},
};
pub(crate) use self::{
    draw_modifiers::{DrawModifier, DrawModifiers},
    picker::QuadPicker,
    pipeline::SpriteOutput,
    quad_renderer::QuadRenderer,
    quad_runs::{QuadBuildContext, QuadGroup, QuadKind, QuadRuns, SortKey},
    quad_style::QuadStyle,
    store::SpriteStore,
};
