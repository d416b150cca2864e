//! Mesh geometry, materials and textures, and the caches that hold them on the GPU.

mod advanced_maps;
mod builtin;
mod cache;
mod geometry;
mod material;
mod material_textures;
mod prepared;
mod sampler;
mod texture_set;

pub use self::{
    advanced_maps::{AdvancedMaps, ScalarMap, TextureChannel, TextureMapping},
    builtin::BuiltinMesh,
    geometry::{Mesh, MeshPart, MeshRenderer, Vertex},
    material::{AlphaMode, Material, ShadingModel},
    prepared::PreparedMesh,
    sampler::{MipFilter, TextureFilter, TextureSampler, TextureWrap},
};
pub(crate) use self::{
    cache::{MeshCache, MeshPartId},
    material_textures::MaterialTextureCache,
    texture_set::MaterialTextureSet,
};
