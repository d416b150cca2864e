//! Textures prepared for upload: mip chains and the sprite atlas.

pub(crate) mod atlas;
pub(crate) mod mesh_texture;
pub(crate) mod mip;
pub(crate) mod sprite_texture;
