//! The built-in primitive meshes: cube, sphere, plane and cylinder.

use std::f32::consts::{PI, TAU};

use caffeine_ecs::AssetId;
use caffeine_math::Vec3;

use super::{Mesh, MeshPart, Vertex};

/// The number of segments around a sphere or cylinder.
const SEGMENT_COUNT: u32 = 48;

/// A primitive mesh that is available without loading. Each is one metre across and centred on the
/// origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BuiltinMesh {
    /// A cube, with the whole texture on each face.
    Cube = 1,
    /// A sphere.
    Sphere = 2,
    /// A square that faces up.
    Plane = 3,
    /// A closed cylinder along Y.
    Cylinder = 4,
}

impl BuiltinMesh {
    /// Every shape.
    pub const ALL: [Self; 4] = [Self::Cube, Self::Sphere, Self::Plane, Self::Cylinder];

    /// Returns the asset id that scenes use for it. The id is stable, and no random id equals it.
    pub const fn id(self) -> AssetId {
        AssetId::from_bits(0xcaff_e14e << 96 | self as u128)
    }

    /// Returns its display name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Cube => "Cube",
            Self::Sphere => "Sphere",
            Self::Plane => "Plane",
            Self::Cylinder => "Cylinder",
        }
    }

    /// The shape with this id.
    pub fn from_id(id: AssetId) -> Option<Self> {
        Self::ALL.into_iter().find(|shape| shape.id() == id)
    }

    /// Builds its geometry as a mesh with one part, named after the shape.
    pub fn to_mesh(self) -> Mesh {
        let mut part = MeshPart { name: self.name().into(), ..MeshPart::default() };
        let (x, y, z) = (Vec3::x(), Vec3::y(), Vec3::z());
        match self {
            Self::Cube => {
                for (normal, right) in [(z, x), (-z, -x), (x, -z), (-x, z), (y, x), (-y, x)] {
                    add_square(&mut part, normal, right, 0.5);
                }
            }
            Self::Plane => add_square(&mut part, y, x, 0.0),
            Self::Sphere => add_quad_grid(&mut part, [SEGMENT_COUNT, SEGMENT_COUNT / 2], |u, v| {
                // The radius is exactly zero at both poles, so their degenerate triangles are
                // dropped.
                let normal =
                    compute_radial_direction(u) * (v.min(1.0 - v) * PI).sin() + y * (v * PI).cos();
                build_vertex(normal / 2.0, normal, y.cross(&compute_radial_direction(u)), [u, v])
            }),
            Self::Cylinder => {
                add_quad_grid(&mut part, [SEGMENT_COUNT, 1], |u, v| {
                    build_vertex(
                        compute_radial_direction(u) / 2.0 + y * (0.5 - v),
                        compute_radial_direction(u),
                        y.cross(&compute_radial_direction(u)),
                        [u, v],
                    )
                });
                for side in [1.0, -1.0] {
                    add_quad_grid(&mut part, [SEGMENT_COUNT, 1], |u, v| {
                        let position = (compute_radial_direction(u * side) * v + y * side) / 2.0;
                        build_vertex(
                            position,
                            y * side,
                            x,
                            [0.5 + position.x, 0.5 + position.z * side],
                        )
                    });
                }
            }
        }
        Mesh { parts: vec![part] }
    }
}

/// Returns the horizontal unit direction at `turn` (0 to 1 for a full turn), with the seam at −Z.
fn compute_radial_direction(turn: f32) -> Vec3 {
    let (sin, cos) = (turn.fract() * TAU).sin_cos();
    Vec3::new(-sin, 0.0, -cos)
}

fn build_vertex(position: Vec3, normal: Vec3, tangent: Vec3, uv: [f32; 2]) -> Vertex {
    let tangent = tangent.push(1.0).into();
    Vertex { position: position.into(), normal: normal.into(), tangent, uv, color: [255; 4] }
}

fn add_square(part: &mut MeshPart, normal: Vec3, right: Vec3, offset: f32) {
    add_quad_grid(part, [1, 1], |u, v| {
        let position = normal * offset + right * (u - 0.5) + normal.cross(&right) * (0.5 - v);
        build_vertex(position, normal, right, [u, v])
    });
}

/// Adds a grid of quads whose vertices are `create_vertex(u, v)`. Seen from the front, u increases
/// to the right and v downwards.
fn add_quad_grid(
    part: &mut MeshPart,
    [columns, rows]: [u32; 2],
    create_vertex: impl Fn(f32, f32) -> Vertex,
) {
    let first = part.vertices.len() as u32;
    for row in 0..=rows {
        let vertex_in_column =
            |column| create_vertex(column as f32 / columns as f32, row as f32 / rows as f32);
        part.vertices.extend((0..=columns).map(vertex_in_column));
    }
    for cell in 0..columns * rows {
        let top = first + cell + cell / columns;
        let bottom = top + columns + 1;
        for triangle in [[top, bottom, top + 1], [top + 1, bottom, bottom + 1]] {
            let [a, b, c] = triangle.map(|index| part.vertices[index as usize].position);
            if a != c && b != c {
                part.indices.extend(triangle);
            }
        }
    }
}
