//! Triangulates an OBJ's polygons, and generates the normals that the file omits.

use caffeine_math::{Vec2, Vec3};
use caffeine_render::Vertex;
use foldhash::HashMap;
use obj::raw::{RawObj, object::Polygon};

use super::{material::ObjMaterial, normalise::ObjGeometry};
use crate::model::part_builder::{NO_TANGENT, PartBuilder, compute_face_normal, try_normalize};

/// The corners of one polygon. The buffers are reused for each polygon.
#[derive(Default)]
struct PolygonCorners {
    positions: Vec<Vec3>,
    attributes: Vec<CornerAttributes>,
}

struct CornerAttributes {
    position_index: usize,
    uv: Vec2,
    normal: Option<Vec3>,
}

/// Returns one builder for each of `materials`.
pub(super) fn build_parts(geometry: ObjGeometry, materials: &[ObjMaterial]) -> Vec<PartBuilder> {
    let normal_sums = compute_smooth_normals(&geometry);
    let mut parts: Vec<_> = materials.iter().map(|_| PartBuilder::default()).collect();
    let mut corners = PolygonCorners::default();
    let mut vertices = Vec::new();
    for (polygon, face) in geometry.raw.polygons.iter().zip(&geometry.faces) {
        corners.read_polygon(&geometry.raw, polygon);
        let part = &mut parts[face.material];
        let material = &materials[face.material];
        let flat_normal = compute_face_normal(&corners.positions);
        vertices.clear();
        vertices.extend(corners.positions.iter().zip(&corners.attributes).map(
            |(&position, corner)| {
                let smoothed = || {
                    try_normalize(*normal_sums.get(&(corner.position_index, face.smoothing_group))?)
                };
                let [r, g, b] = geometry.colors[corner.position_index];
                part.add_vertex(Vertex {
                    position: position.into(),
                    normal: corner.normal.or_else(smoothed).unwrap_or(flat_normal).into(),
                    tangent: NO_TANGENT,
                    uv: material.layout.transform_uv([corner.uv.x, 1.0 - corner.uv.y]),
                    color: [r, g, b, u8::MAX],
                })
            },
        ));
        triangulate(&corners.positions, flat_normal, |triangle| {
            part.add_triangle(triangle.map(|corner| vertices[corner]));
        });
    }
    parts
}

/// Returns the sum of the adjacent face normals for each position and smoothing group. They are
/// weighted by corner angle, so that the result does not depend on the tessellation.
fn compute_smooth_normals(geometry: &ObjGeometry) -> HashMap<(usize, u32), Vec3> {
    let mut sums = HashMap::<_, Vec3>::default();
    let mut corners = PolygonCorners::default();
    let faces = geometry.raw.polygons.iter().zip(&geometry.faces);
    for (polygon, face) in faces.filter(|(_, face)| face.smoothing_group != 0) {
        corners.read_polygon(&geometry.raw, polygon);
        if corners.attributes.iter().all(|corner| corner.normal.is_some()) {
            continue;
        }
        let normal = compute_face_normal(&corners.positions);
        for ([to_previous, to_next], corner) in
            iter_corner_edges(&corners.positions).zip(&corners.attributes)
        {
            let sine = to_next.cross(&to_previous).dot(&normal);
            let angle = sine.atan2(to_next.dot(&to_previous)).rem_euclid(std::f32::consts::TAU);
            if sine.is_normal() {
                let key = (corner.position_index, face.smoothing_group);
                *sums.entry(key).or_default() += normal * angle;
            }
        }
    }
    sums
}

/// Yields, for each corner, the vectors to the previous and next corners.
fn iter_corner_edges(corners: &[Vec3]) -> impl Iterator<Item = [Vec3; 2]> {
    let count = corners.len();
    (0..count).map(move |i| [i + count - 1, i + 1].map(|other| corners[other % count] - corners[i]))
}

/// Calls `emit` for `corners.len() - 2` triangles, all with the winding of the polygon.
fn triangulate(corners: &[Vec3], normal: Vec3, mut emit: impl FnMut([usize; 3])) {
    let is_convex = || {
        iter_corner_edges(corners)
            .all(|[to_previous, to_next]| to_next.cross(&to_previous).dot(&normal) > 0.0)
    };
    if corners.len() == 3 || is_convex() {
        for last in 2..corners.len() {
            emit([0, last - 1, last]);
        }
        return;
    }
    let dominant_axis = normal.iamax();
    let flatten = |corner: &Vec3| [1, 2].map(|step| f64::from(corner[(dominant_axis + step) % 3]));
    let projected: Vec<_> = corners.iter().flat_map(flatten).collect();
    let ears = earcutr::earcut(&projected, &[], 2).unwrap_or_default();
    let ears = ears.as_chunks::<3>().0.iter().map(|&[a, b, c]| {
        let is_back_facing =
            compute_face_normal(&[corners[a], corners[b], corners[c]]).dot(&normal) < 0.0;
        if is_back_facing { [a, c, b] } else { [a, b, c] }
    });
    // Collinear corners produce no ear. Degenerate triangles keep the count equal to that of other
    // tools.
    ears.chain(std::iter::repeat([0; 3])).take(corners.len() - 2).for_each(emit);
}

impl PolygonCorners {
    fn read_polygon(&mut self, raw: &RawObj, polygon: &Polygon) {
        self.positions.clear();
        self.attributes.clear();
        let mut push = |position_index: usize, uv: Option<usize>, normal: Option<usize>| {
            let (x, y, z, _) = raw.positions[position_index];
            let (u, v, _) = uv.map(|index| raw.tex_coords[index]).unwrap_or_default();
            let normal = normal.map(|index| raw.normals[index]);
            let normal = normal.and_then(|(x, y, z)| try_normalize(Vec3::new(x, y, z)));
            self.positions.push(Vec3::new(x, y, z));
            self.attributes.push(CornerAttributes { position_index, uv: Vec2::new(u, v), normal });
        };
        match polygon {
            Polygon::P(indices) => indices.iter().for_each(|&p| push(p, None, None)),
            Polygon::PT(indices) => indices.iter().for_each(|&(p, t)| push(p, Some(t), None)),
            Polygon::PN(indices) => indices.iter().for_each(|&(p, n)| push(p, None, Some(n))),
            Polygon::PTN(indices) => {
                indices.iter().for_each(|&(p, t, n)| push(p, Some(t), Some(n)))
            }
        }
    }
}
