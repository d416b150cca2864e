//! Converts a glTF primitive (a triangle list, strip or fan) to a mesh part.

use caffeine_math::{Affine, Vec3, srgb_byte_from_linear};
use caffeine_render::Vertex;
use gltf::json::mesh::Mode;

use super::{
    accessor::Accessor,
    document::{GltfDocument, get_valid_value, to_usize},
    schema::Primitive,
    skin::Skinner,
};
use crate::{
    diagnostic::FormatError,
    model::{
        ModelImport,
        part_builder::{NO_TANGENT, PartBuilder, compute_face_normal, try_normalize},
        texture_layout::MaterialLayout,
    },
};

/// The rest pose to bake into a primitive's vertices.
pub(super) struct Deformation<'a> {
    pub(super) morph_weights: &'a [f32],
    /// Empty if the primitive is not skinned.
    pub(super) joint_matrices: &'a [Affine],
}

/// A vertex attribute, and its morph targets that have a nonzero weight.
struct MorphedAttribute<'a> {
    base: Option<Accessor<'a>>,
    targets: Vec<(Accessor<'a>, f32)>,
}

/// A triangle's corner, after morphing and skinning.
struct Corner {
    /// The index of its glTF vertex.
    index: usize,
    position: Vec3,
    skin_matrix: Option<Affine>,
}

/// Returns the declared triangle count of `primitive`, which is 0 for lines and points.
pub(super) fn count_triangles(
    document: &GltfDocument,
    primitive: &Primitive,
) -> Result<usize, FormatError> {
    let Some(&positions) = primitive.attributes.get("POSITION") else {
        return Ok(0);
    };
    let corners = to_usize(document.get("accessor", primitive.indices.unwrap_or(positions))?.count);
    Ok(match get_valid_value(&primitive.mode) {
        Some(Mode::Triangles) => corners / 3,
        Some(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
        _ => 0,
    })
}

/// Reads the triangles of `primitive`. `location` is used in errors.
pub(super) fn build_part(
    document: &GltfDocument,
    import: &mut ModelImport,
    location: &str,
    primitive: &Primitive,
    layout: &MaterialLayout,
    deformation: &Deformation,
) -> Result<PartBuilder, FormatError> {
    let indices = Accessor::open_optional(document, import, primitive.indices)?;
    let skinner = Skinner::new(document, import, primitive, deformation.joint_matrices)?;
    let mut open_attribute = |name: &str| {
        MorphedAttribute::new(document, import, primitive, name, deformation.morph_weights)
    };
    let positions = open_attribute("POSITION")?;
    let normals = open_attribute("NORMAL")?;
    let tangents = normals.base.is_some().then(|| open_attribute("TANGENT")).transpose()?;
    let colors = open_attribute("COLOR_0")?;
    let mut open_uv_set = |set: u32| open_attribute(&format!("TEXCOORD_{set}"));
    let uvs = open_uv_set(layout.primary.uv_set)?;
    let secondary_uvs = layout.secondary_uv_set.map(open_uv_set).transpose()?;

    let read_corner = |index: usize| {
        let skin_matrix = skinner.as_ref().and_then(|skinner| skinner.blend_matrices(index));
        let position = (positions.get(index).map(Vec3::from))
            .map(|position| skin_matrix.map_or(position, |matrix| matrix.transform_point(position)))
            .filter(|position| position.iter().all(|number| number.is_finite()))
            .ok_or_else(|| {
                FormatError::at(location, format_args!("vertex {index} is missing or not finite"))
            })?;
        Ok::<_, FormatError>(Corner { index, position, skin_matrix })
    };
    let create_vertex = |&Corner { index, position, skin_matrix }: &Corner, flat_normal: Vec3| {
        let mut normal = normals.get(index).map(Vec3::from);
        let mut tangent = (tangents.as_ref().and_then(|tangents| tangents.get(index)))
            .map(|[x, y, z, sign]| (Vec3::new(x, y, z), sign.signum()));
        if let Some(matrix) = skin_matrix {
            normal = normal.and_then(|normal| Some(matrix.linear().try_inverse()?.tr_mul(&normal)));
            tangent = tangent.map(|(direction, sign)| {
                (
                    matrix.transform_vector(direction),
                    if matrix.is_mirrored() { -sign } else { sign },
                )
            });
        }
        let tangent =
            tangent.and_then(|(direction, sign)| Some(try_normalize(direction)?.push(sign)));
        let [r, g, b, alpha] = colors.get(index).unwrap_or([1.0; 4]);
        let [r, g, b] = [r, g, b].map(srgb_byte_from_linear);
        Vertex {
            position: position.into(),
            normal: normal.and_then(try_normalize).unwrap_or(flat_normal).into(),
            tangent: tangent.map_or(NO_TANGENT, Into::into),
            uv: layout.transform_uv(uvs.get(index).unwrap_or_default()),
            color: [r, g, b, (alpha * 255.0).round() as u8],
        }
    };
    let mut part = PartBuilder::default();
    for triangle in 0..count_triangles(document, primitive)? {
        let [a, b, c] =
            get_triangle_corners(get_valid_value(&primitive.mode), triangle).map(|corner| {
                read_corner(indices.as_ref().map_or(corner, |indices| indices.read_index(corner)))
            });
        let mut corners = [a?, b?, c?];
        if corners[0].skin_matrix.is_some_and(|matrix| matrix.is_mirrored()) {
            corners.swap(1, 2);
        }
        let flat_normal = compute_face_normal(&corners.each_ref().map(|corner| corner.position));
        let vertices = corners.each_ref().map(|corner| {
            let index = part.add_vertex(create_vertex(corner, flat_normal));
            secondary_uvs.as_ref().map_or(index, |uvs| {
                part.add_secondary_uv(index, uvs.get(corner.index).unwrap_or_default())
            })
        });
        part.add_triangle(vertices);
    }
    Ok(part)
}

impl<'a> MorphedAttribute<'a> {
    fn new(
        document: &'a GltfDocument,
        import: &mut ModelImport,
        primitive: &Primitive,
        name: &str,
        morph_weights: &[f32],
    ) -> Result<Self, FormatError> {
        let base =
            Accessor::open_optional(document, import, primitive.attributes.get(name).copied())?;
        let mut targets = Vec::new();
        for (target, &weight) in primitive.targets.iter().zip(morph_weights) {
            if let Some(&index) = target.get(name).filter(|_| weight != 0.0) {
                targets.push((Accessor::new(document, import, index)?, weight));
            }
        }
        Ok(Self { base, targets })
    }

    /// Returns the morphed value of vertex `index`, or `None` if it is missing or not finite.
    fn get<const N: usize>(&self, index: usize) -> Option<[f32; N]> {
        let mut value: [f32; N] = self.base.as_ref()?.get(index)?;
        for (target, weight) in &self.targets {
            let deltas = target.get::<N>(index)?.into_iter().take(target.component_count);
            for (component, delta) in value.iter_mut().zip(deltas) {
                *component = Some(*component + delta * weight).filter(|sum| sum.is_finite())?;
            }
        }
        Some(value)
    }
}

fn get_triangle_corners(mode: Option<Mode>, triangle: usize) -> [usize; 3] {
    match mode {
        Some(Mode::TriangleStrip) => [0, 1 + triangle % 2, 2 - triangle % 2].map(|i| triangle + i),
        Some(Mode::TriangleFan) => [triangle + 1, triangle + 2, 0],
        _ => [0, 1, 2].map(|i| 3 * triangle + i),
    }
}
