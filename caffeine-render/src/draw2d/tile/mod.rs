//! Tile maps: components, sparse cell storage, serialisation and rendering.

mod cell;
mod grid;
mod map;
mod patch;
mod renderer;
mod serialization;
mod style_resolver;
mod tile_set;
mod trie;

pub(crate) use self::renderer::TileMapRenderer;
pub use self::{
    cell::{Cell, CellRect, Tile},
    grid::{Chunk, TileGrid, TooManyCells},
    map::{TileLayer, TileLayers, TileMap},
    tile_set::{TileCollision, TileSet},
};
