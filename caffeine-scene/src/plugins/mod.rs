//! The built-in game features, each with its systems and Lua bindings.

pub mod animation;
pub mod audio;
pub(crate) mod builtin;
mod new_project;
pub mod physics2d;
mod tile_maps;
pub(crate) mod ui;
