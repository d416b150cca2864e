//! Importers for the formats of other tools: Lumin projects and Tiled maps.
//!
//! Source files are never modified, and anything that cannot be converted is reported as a warning.

mod builder;
mod lumin;
mod tiled;

pub(crate) use self::tiled::{is_tiled_map, load_tiled_world};
pub use self::{
    lumin::{convert_lumin_project, is_lumin_project, suggest_lumin_destination},
    tiled::{TiledMap, load_tiled_map},
};
