//! CPU-side mesh geometry, and the `MeshRenderer` component that references it.

use caffeine_ecs::{AssetId, Component};

use super::{BuiltinMesh, Material};

/// Draws one part of a model.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct MeshRenderer {
    /// The model, or a built-in shape.
    #[field(asset = "Mesh")]
    pub mesh: Option<AssetId>,
    /// The name of the part to draw. Empty draws the first.
    pub mesh_part: String,
}

impl MeshRenderer {
    /// Draws the first part of `mesh`.
    pub fn new(mesh: AssetId) -> Self {
        Self { mesh: Some(mesh), mesh_part: String::new() }
    }
}

impl Default for MeshRenderer {
    fn default() -> Self {
        Self::new(BuiltinMesh::Cube.id())
    }
}

/// Triangles in memory, grouped into parts that each have one material.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The parts, in a stable order. Their names are unique.
    pub parts: Vec<MeshPart>,
}

/// The triangles of a [`Mesh`] that share a material.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshPart {
    /// The name that [`MeshRenderer::mesh_part`] refers to.
    pub name: String,
    /// The vertices.
    pub vertices: Vec<Vertex>,
    /// A second pair of texture coordinates for each vertex, or empty. See
    /// [`TextureMapping::uv_set`](super::TextureMapping::uv_set).
    pub secondary_uvs: Vec<[f32; 2]>,
    /// Three vertex indices per triangle, anticlockwise from the front.
    pub indices: Vec<u32>,
    /// The material used by entities that have no [`Material`] component.
    pub material: Material,
}

/// A mesh vertex.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// In metres.
    pub position: [f32; 3],
    /// Of unit length.
    pub normal: [f32; 3],
    /// The direction of increasing u, then the handedness: `cross(normal, tangent) * sign` points
    /// up the image, along a normal map's green channel.
    pub tangent: [f32; 4],
    /// From the image's top left corner.
    pub uv: [f32; 2],
    /// Multiplies the base colour: sRGB with straight alpha.
    pub color: [u8; 4],
}
