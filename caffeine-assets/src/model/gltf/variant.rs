//! Groups the nodes that draw a mesh with the same skin and morph weights, and can share parts.

use std::collections::{HashMap, hash_map::Entry};

use caffeine_math::Affine;
use gltf::json::Index;

use super::{
    document::GltfDocument,
    hierarchy::{SceneNode, compute_node_poses},
    schema::{Mesh, Node, Skin},
    skin::{is_bound_in_node_space, is_near_identity, iter_joint_matrices},
};
use crate::{
    diagnostic::FormatError,
    model::{ModelImport, ModelNode},
};

/// A mesh with one deformation.
pub(super) struct MeshVariant<'a> {
    pub(super) mesh: Index<Mesh>,
    pub(super) morph_weights: &'a [f32],
    pub(super) skin: Option<Index<Skin>>,
    /// The transform from model space to the space of the skinned vertices.
    part_from_model: Affine,
    /// The indices of the [`ModelNode`]s that draw it.
    pub(super) node_indices: Vec<usize>,
}

/// The nodes of a scene, and the variants that they draw.
pub(super) struct VariantTable<'a> {
    pub(super) nodes: Vec<ModelNode>,
    /// The first variant of each mesh in mesh order, then the second of each, and so on. Adding a
    /// variant therefore renames no other part.
    pub(super) variants: Vec<MeshVariant<'a>>,
    /// The model-space transform of every glTF node. It is empty if the file has no skins.
    node_poses: Vec<Affine>,
}

/// The mesh, the bits of the node's own morph weights, the skin, and the bits of `part_from_model`.
type VariantKey = (usize, Option<Vec<u32>>, Option<usize>, [[u32; 4]; 3]);

impl<'a> VariantTable<'a> {
    pub(super) fn new(
        document: &'a GltfDocument,
        import: &mut ModelImport,
        scene_nodes: Vec<SceneNode<'a>>,
    ) -> Result<Self, FormatError> {
        let root = &document.root;
        let node_poses = if root.skins.is_empty() { Vec::new() } else { compute_node_poses(root) };
        let mut table = Self { nodes: Vec::new(), variants: Vec::new(), node_poses };
        let mut variant_indices = HashMap::<VariantKey, usize>::new();
        let mut added_roots = Vec::new();
        let scene_node_count = scene_nodes.len();
        for SceneNode { node, mesh, source, instance_count } in scene_nodes {
            let mut first_index = table.nodes.len() + usize::from(instance_count.is_some());
            table.nodes.push(node);
            let Some(mesh) = mesh else { continue };
            let mut variant = MeshVariant {
                mesh,
                morph_weights: &document.get("mesh", mesh)?.weights,
                skin: None,
                part_from_model: Affine::IDENTITY,
                node_indices: Vec::new(),
            };
            let mut own_weights = None;
            if let Some((source_index, source)) = source {
                own_weights = source.weights.as_deref();
                variant.skin = source.skin.filter(|_| instance_count.is_none());
                if let Some(skin) = variant.skin {
                    match table.invert_bind_space(document, import, skin, source_index)? {
                        Some(part_from_model) => variant.part_from_model = part_from_model,
                        // The node's transform must not apply, though its children inherit it.
                        None => {
                            let name = table.nodes[first_index].name.clone();
                            first_index = scene_node_count + added_roots.len();
                            added_roots.push(ModelNode { name, ..ModelNode::default() });
                        }
                    }
                }
            }
            let own_weights = own_weights.filter(|&weights| weights != variant.morph_weights);
            variant.morph_weights = own_weights.unwrap_or(variant.morph_weights);
            let key = (
                mesh.value(),
                own_weights.map(|weights| bytemuck::cast_slice(weights).to_vec()),
                variant.skin.map(|skin| skin.value()),
                bytemuck::cast(variant.part_from_model.rows),
            );
            let variant_index = match variant_indices.entry(key) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    table.variants.push(variant);
                    *entry.insert(table.variants.len() - 1)
                }
            };
            let node_indices = first_index..first_index + instance_count.unwrap_or(1);
            table.variants[variant_index].node_indices.extend(node_indices);
        }
        table.nodes.append(&mut added_roots);
        table.sort_variants();
        Ok(table)
    }

    /// Returns the transform from the bind pose to part space for each joint of `variant`. It is
    /// empty if skinning would not move any vertex.
    pub(super) fn compute_joint_matrices(
        &self,
        document: &GltfDocument,
        import: &mut ModelImport,
        variant: &MeshVariant,
    ) -> Result<Vec<Affine>, FormatError> {
        let Some(skin) = variant.skin else { return Ok(Vec::new()) };
        let matrices = iter_joint_matrices(document, import, skin, &self.node_poses)?
            .map(|matrix| Ok(variant.part_from_model * matrix?))
            .collect::<Result<Vec<_>, FormatError>>()?;
        Ok(if matrices.iter().all(is_near_identity) { Vec::new() } else { matrices })
    }

    /// Returns the inverse of the pose of `node`, or `None` if its mesh is to be skinned in model
    /// space.
    fn invert_bind_space(
        &self,
        document: &GltfDocument,
        import: &mut ModelImport,
        skin: Index<Skin>,
        node: Index<Node>,
    ) -> Result<Option<Affine>, FormatError> {
        let mut joint_matrices = iter_joint_matrices(document, import, skin, &self.node_poses)?;
        let node_pose = self.node_poses[node.value()];
        let joint_matrix = joint_matrices.next().transpose()?.unwrap_or(node_pose);
        Ok(node_pose.inverse().filter(|_| is_bound_in_node_space(&joint_matrix, &node_pose)))
    }

    fn sort_variants(&mut self) {
        let mut counts_by_mesh = HashMap::<usize, usize>::new();
        let mut keyed_variants = Vec::from_iter(self.variants.drain(..).map(|variant| {
            let count = counts_by_mesh.entry(variant.mesh.value()).or_default();
            *count += 1;
            ((*count, variant.mesh.value()), variant)
        }));
        keyed_variants.sort_by_key(|(key, _)| *key);
        self.variants.extend(keyed_variants.into_iter().map(|(_, variant)| variant));
    }
}
