//! 2D rendering: sprites, tile maps and text, batched as quads.

pub(crate) mod anchor;
pub(crate) mod sprite;
mod staged_transform;
pub(crate) mod text;
pub(crate) mod tile;
