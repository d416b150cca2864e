//! Computes the rest pose of skinned meshes from their joints and inverse bind matrices.

use caffeine_math::Affine;
use gltf::json::Index;

use super::{
    accessor::Accessor,
    document::GltfDocument,
    hierarchy::convert_matrix,
    schema::{Primitive, Skin},
};
use crate::{diagnostic::FormatError, model::ModelImport};

/// The largest difference between the elements of two matrices that count as equal.
const MATRIX_TOLERANCE: f32 = 1e-4;

/// Blends the joint matrices of a primitive's vertices.
pub(super) struct Skinner<'a> {
    joint_matrices: &'a [Affine],
    /// Each `JOINTS_n` with its `WEIGHTS_n`.
    influences: Vec<[Accessor<'a>; 2]>,
}

/// Iterates over the joints of the skin `index`, and yields the transform from the bind pose to
/// model space for each. `node_poses` has the model-space transform of every node.
pub(super) fn iter_joint_matrices<'a>(
    document: &'a GltfDocument,
    import: &mut ModelImport,
    index: Index<Skin>,
    node_poses: &'a [Affine],
) -> Result<impl Iterator<Item = Result<Affine, FormatError>> + use<'a>, FormatError> {
    let skin = document.get("skin", index)?;
    let inverse_binds = Accessor::open_optional(document, import, skin.inverse_bind_matrices)?;
    Ok(skin.joints.iter().enumerate().map(move |(joint_index, node)| {
        let create_error = |cause: &str| {
            FormatError::at(format_args!("skin {}, joint {joint_index}", index.value()), cause)
        };
        let pose =
            node_poses.get(node.value()).ok_or_else(|| create_error("the node does not exist"))?;
        let Some(inverse_binds) = &inverse_binds else { return Ok(*pose) };
        let columns = inverse_binds
            .get(joint_index)
            .ok_or_else(|| create_error("the inverse bind matrix is missing or not finite"))?;
        Ok(*pose * convert_matrix(columns))
    }))
}

/// Returns whether a mesh whose first joint has `joint_matrix` was modelled in the space of its
/// node, rather than in model space. Skinning it in that space moves its vertices least, so the
/// part keeps its orientation and size when it is drawn without the model's nodes.
pub(super) fn is_bound_in_node_space(joint_matrix: &Affine, node_pose: &Affine) -> bool {
    let measure_distance = |pose: &Affine| {
        let linear_distance = (joint_matrix.linear() - pose.linear()).norm();
        let translation_distance = (joint_matrix.translation() - pose.translation()).norm();
        ((linear_distance / MATRIX_TOLERANCE).round(), translation_distance)
    };
    measure_distance(node_pose) <= measure_distance(&Affine::IDENTITY)
}

pub(super) fn is_near_identity(matrix: &Affine) -> bool {
    let mut pairs = matrix.rows.as_flattened().iter().zip(Affine::IDENTITY.rows.as_flattened());
    pairs.all(|(actual, expected)| (actual - expected).abs() <= MATRIX_TOLERANCE)
}

impl<'a> Skinner<'a> {
    /// Returns `None` if `joint_matrices` is empty.
    pub(super) fn new(
        document: &'a GltfDocument,
        import: &mut ModelImport,
        primitive: &Primitive,
        joint_matrices: &'a [Affine],
    ) -> Result<Option<Self>, FormatError> {
        if joint_matrices.is_empty() {
            return Ok(None);
        }
        let mut influences = Vec::new();
        while let [Some(&joints), Some(&weights)] = ["JOINTS", "WEIGHTS"]
            .map(|name| primitive.attributes.get(&format!("{name}_{}", influences.len())))
        {
            influences.push([
                Accessor::new(document, import, joints)?,
                Accessor::new(document, import, weights)?,
            ]);
        }
        Ok(Some(Self { joint_matrices, influences }))
    }

    /// Returns the weighted mean of the joint matrices of vertex `index`, or `None` if no joint
    /// influences it.
    pub(super) fn blend_matrices(&self, index: usize) -> Option<Affine> {
        let mut rows = [[0.0; 4]; 3];
        let mut weight_sum = 0.0;
        for [joints, weights] in &self.influences {
            for (joint, weight) in joints.get::<4>(index)?.into_iter().zip(weights.get::<4>(index)?)
            {
                if let Some(matrix) =
                    self.joint_matrices.get(joint as usize).filter(|_| weight > 0.0)
                {
                    for (sum, element) in
                        rows.as_flattened_mut().iter_mut().zip(matrix.rows.as_flattened())
                    {
                        *sum += element * weight;
                    }
                    weight_sum += weight;
                }
            }
        }
        (weight_sum > 0.0).then(|| Affine { rows: rows.map(|row| row.map(|sum| sum / weight_sum)) })
    }
}
