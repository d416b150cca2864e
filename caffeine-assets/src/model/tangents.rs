//! MikkTSpace tangents, which are the ones that normal maps are baked against.

use bevy_mikktspace::{Geometry, TangentSpace, generate_tangents};
use caffeine_math::{Vec2, Vec3};
use caffeine_render::{MeshPart, Vertex};
use rayon::prelude::*;

use super::part_builder::try_normalize;

/// MikkTSpace is quadratic in the number of triangles around one vertex, so a part is processed in
/// batches. A vertex shared by several batches gets the mean tangent.
const BATCH_TRIANGLES: usize = 2048;

/// Generates a tangent for every vertex, splitting vertices where the texture is mirrored.
pub(super) fn add_tangents(part: &mut MeshPart) {
    let mut corners = vec![[[0.0; 4]; 3]; part.indices.len() / 3];
    let triangles = part.indices.as_chunks().0.par_chunks(BATCH_TRIANGLES);
    triangles.zip(corners.par_chunks_mut(BATCH_TRIANGLES)).for_each(|(triangles, tangents)| {
        let vertices = &part.vertices[..];
        let has_tangent =
            |&face: &usize| is_nondegenerate(triangles[face].map(|i| &vertices[i as usize]));
        let faces = (0..triangles.len()).filter(has_tangent).collect();
        generate_tangents(&mut TangentBatch { vertices, triangles, faces, tangents }).ok();
    });

    for vertex in &mut part.vertices {
        vertex.tangent = [0.0; 4];
    }
    let mut mirrored_indices = vec![None; part.vertices.len()];
    for (index, &[x, y, z, sign]) in part.indices.iter_mut().zip(corners.as_flattened()) {
        let vertex = part.vertices[*index as usize];
        if vertex.tangent[3] * sign < 0.0 {
            let secondary_uv = part.secondary_uvs.get(*index as usize).copied();
            *index = *mirrored_indices[*index as usize].get_or_insert_with(|| {
                part.secondary_uvs.extend(secondary_uv);
                part.vertices.push(Vertex { tangent: [0.0; 4], ..vertex });
                part.vertices.len() as u32 - 1
            });
        }
        let sum = &mut part.vertices[*index as usize].tangent;
        *sum = [sum[0] + x, sum[1] + y, sum[2] + z, sum[3] + sign];
    }
    for vertex in &mut part.vertices {
        let [x, y, z, sign] = vertex.tangent;
        let normal = Vec3::from(vertex.normal);
        let orthonormalize = |vector: Vec3| try_normalize(normal.cross(&vector).cross(&normal));
        let fallback_axis = if normal.x.abs() < 0.9 { Vec3::x() } else { Vec3::z() };
        let tangent = orthonormalize(Vec3::new(x, y, z)).or_else(|| orthonormalize(fallback_axis));
        vertex.tangent = tangent.unwrap_or(fallback_axis).push(sign.signum()).into();
    }
}

/// Returns whether a triangle has a nonzero area in both model space and UV space.
fn is_nondegenerate(corners: [&Vertex; 3]) -> bool {
    let [a, b, c] = corners.map(|corner| Vec3::from(corner.position));
    let [p, q, r] = corners.map(|corner| Vec2::from(corner.uv));
    (q - p).perp(&(r - p)).is_normal() && (b - a).cross(&(c - a)).norm_squared().is_normal()
}

struct TangentBatch<'a> {
    vertices: &'a [Vertex],
    triangles: &'a [[u32; 3]],
    /// The indices in `triangles` that are passed to MikkTSpace.
    faces: Vec<usize>,
    tangents: &'a mut [[[f32; 4]; 3]],
}

impl TangentBatch<'_> {
    fn vertex(&self, face: usize, corner: usize) -> &Vertex {
        &self.vertices[self.triangles[self.faces[face]][corner] as usize]
    }
}

impl Geometry for TangentBatch<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertex(face, corner).position
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertex(face, corner).normal
    }

    /// Negates v: MikkTSpace's bitangent points along +v, and the engine's points up the image.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [u, v] = self.vertex(face, corner).uv;
        [u, -v]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.tangents[self.faces[face]][corner] =
            space.map_or([0.0; 4], |space| space.tangent_encoded());
    }
}
