//! Builds indexed mesh parts from triangles, with vertex deduplication and normal helpers.

use caffeine_math::{Vec3, nalgebra::Vector3};
use caffeine_render::{Material, MeshPart, Vertex};
use indexmap::IndexSet;

use super::tangents::add_tangents;

/// A vertex as plain bits, which can be hashed.
type VertexBits = [u32; size_of::<Vertex>() / 4];

/// The placeholder tangent of a vertex for which the file has none.
pub(super) const NO_TANGENT: [f32; 4] = [0.0; 4];

/// Collects the triangles of a part, and deduplicates equal vertices.
#[derive(Default)]
pub(super) struct PartBuilder {
    vertices: IndexSet<VertexBits, foldhash::fast::RandomState>,
    /// Indices into `vertices`, each with the bits of its secondary texture coordinates. Unless it
    /// is empty, `indices` refers to these.
    secondary_uvs: IndexSet<(u32, [u32; 2]), foldhash::fast::RandomState>,
    indices: Vec<u32>,
}

impl PartBuilder {
    pub(super) fn add_vertex(&mut self, vertex: Vertex) -> u32 {
        self.vertices.insert_full(bytemuck::cast(vertex)).0 as u32
    }

    /// Returns the index of the vertex `index` combined with the secondary coordinates `uv`. Call
    /// it for every vertex of the part, or for none.
    pub(super) fn add_secondary_uv(&mut self, index: u32, uv: [f32; 2]) -> u32 {
        self.secondary_uvs.insert_full((index, uv.map(f32::to_bits))).0 as u32
    }

    pub(super) fn add_triangle(&mut self, vertices: [u32; 3]) {
        self.indices.extend(vertices);
    }

    /// Returns the part, generating tangents if any vertex lacks one.
    pub(super) fn finish(self, name: String, material: Material) -> MeshPart {
        let (vertices, secondary_uvs): (Vec<Vertex>, _) = if self.secondary_uvs.is_empty() {
            (self.vertices.into_iter().map(bytemuck::cast).collect(), Vec::new())
        } else {
            let expand_vertex = |&(index, uv): &(u32, [u32; 2])| -> (Vertex, _) {
                (bytemuck::cast(self.vertices[index as usize]), uv.map(f32::from_bits))
            };
            self.secondary_uvs.iter().map(expand_vertex).unzip()
        };
        let normal_mapping = material.advanced.as_ref().and_then(|maps| maps.normal_mapping);
        let mut part = MeshPart { name, vertices, secondary_uvs, indices: self.indices, material };
        if part.vertices.iter().any(|vertex| vertex.tangent == NO_TANGENT) {
            // Tangents follow the coordinates that the normal map uses.
            if normal_mapping.is_some_and(|mapping| mapping.uv_set == 1) {
                swap_uv_sets(&mut part);
                add_tangents(&mut part);
                swap_uv_sets(&mut part);
            } else {
                add_tangents(&mut part);
            }
        }
        part
    }
}

fn swap_uv_sets(part: &mut MeshPart) {
    for (vertex, secondary_uv) in part.vertices.iter_mut().zip(&mut part.secondary_uvs) {
        std::mem::swap(&mut vertex.uv, secondary_uv);
    }
}

/// Returns `vector` normalized, or `None` if its length is zero or not finite.
pub(super) fn try_normalize(vector: Vec3) -> Option<Vec3> {
    try_normalize_f64(vector.cast())
}

/// Returns the normal of a polygon with anticlockwise `corners`, or +Y if its area is zero.
pub(super) fn compute_face_normal(corners: &[Vec3]) -> Vec3 {
    let from_first = |corner: &Vec3| corner.cast::<f64>() - corners[0].cast();
    let areas = corners.windows(2).map(|edge| from_first(&edge[0]).cross(&from_first(&edge[1])));
    try_normalize_f64(areas.sum()).unwrap_or(Vec3::y())
}

/// Uses `f64`, since squaring very large or very small coordinates overflows or underflows `f32`.
fn try_normalize_f64(vector: Vector3<f64>) -> Option<Vec3> {
    let length = vector.norm();
    // Adding zero turns −0 into 0, so that equal vertices have equal bits.
    length.is_normal().then(|| (vector / length).cast().add_scalar(0.0))
}
