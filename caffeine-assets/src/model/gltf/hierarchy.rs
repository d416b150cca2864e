//! Flattens the node hierarchy of a glTF scene in depth-first order.

use std::collections::HashSet;

use caffeine_ecs::Transform;
use caffeine_math::{Affine, Quat, Rotation, nalgebra::Quaternion};
use gltf::json::{Index, root::Get};

use super::{
    accessor::Accessor,
    document::GltfDocument,
    get_truncated_name,
    schema::{Attributes, Mesh, Node, Root},
};
use crate::{
    diagnostic::FormatError,
    model::{ModelImport, ModelNode, check_limits},
};

/// A node that has no parts yet.
#[derive(Default)]
pub(super) struct SceneNode<'a> {
    pub(super) node: ModelNode,
    pub(super) mesh: Option<Index<Mesh>>,
    /// The glTF node that it was made from.
    pub(super) source: Option<(Index<Node>, &'a Node)>,
    /// With `EXT_mesh_gpu_instancing`, the number of children that follow this node and draw `mesh`
    /// instead of it.
    pub(super) instance_count: Option<usize>,
}

/// Returns the nodes of the default scene, depth first. A file without nodes gets one for each
/// mesh.
pub(super) fn collect_nodes<'a>(
    document: &'a GltfDocument,
    import: &mut ModelImport,
) -> Result<Vec<SceneNode<'a>>, FormatError> {
    let root = &document.root;
    if root.nodes.is_empty() {
        let create_node = |(mesh, index): (&Mesh, u32)| SceneNode {
            node: ModelNode {
                name: get_truncated_name(&mesh.name).unwrap_or_default(),
                ..ModelNode::default()
            },
            mesh: Some(Index::new(index)),
            ..SceneNode::default()
        };
        return Ok(root.meshes.iter().zip(0..).map(create_node).collect());
    }
    let root_nodes = if root.scenes.is_empty() {
        find_parentless_nodes(root)
    } else {
        document.get("scene", root.scene.unwrap_or(Index::new(0)))?.nodes.clone()
    };
    let mut nodes = Vec::new();
    let mut is_visited = vec![false; root.nodes.len()];
    let mut stack: Vec<_> = root_nodes.into_iter().rev().map(|node| (node, None)).collect();
    while let Some((index, parent)) = stack.pop() {
        let source = document.get("node", index)?;
        let get_location = || format!("node {}", index.value());
        if std::mem::replace(&mut is_visited[index.value()], true) {
            return Err(FormatError::at(
                get_location(),
                "the node has two parents, or is its own ancestor",
            ));
        }
        let transform = convert_transform(source)
            .ok_or_else(|| FormatError::at(get_location(), "the transform is not finite"))?;
        let node_index = nodes.len();
        stack.extend(source.children.iter().rev().map(|&child| (child, Some(node_index))));
        let mesh_name = || get_truncated_name(&root.get(source.mesh?)?.name);
        let name = get_truncated_name(&source.name).or_else(mesh_name).unwrap_or_else(get_location);
        let instances = (source.extensions.instancing.as_ref().filter(|_| source.mesh.is_some()))
            .map(|instancing| read_instances(document, import, &instancing.attributes, node_index))
            .transpose()
            .map_err(|error| FormatError::at(get_location(), error))?
            .filter(|transforms| !transforms.is_empty());
        nodes.push(SceneNode {
            node: ModelNode { name: name.clone(), parent, transform, parts: Vec::new() },
            mesh: source.mesh,
            source: Some((index, source)),
            instance_count: instances.as_ref().map(Vec::len),
        });
        for (transform, number) in instances.into_iter().flatten().zip(1..) {
            let name = format!("{name} {number}");
            let node = ModelNode { name, parent: Some(node_index), transform, parts: Vec::new() };
            nodes.push(SceneNode { node, ..SceneNode::default() });
        }
    }
    if root.scenes.len() > 1 {
        import.warn(FormatError::new(
            "the file has several scenes; only the default scene is imported",
        ));
    }
    Ok(nodes)
}

/// Returns the model-space transform of every node, including those outside the default scene.
pub(super) fn compute_node_poses(root: &Root) -> Vec<Affine> {
    let mut poses = vec![None; root.nodes.len()];
    let mut stack: Vec<_> =
        find_parentless_nodes(root).into_iter().map(|node| (node, Affine::IDENTITY)).collect();
    while let Some((index, parent_pose)) = stack.pop() {
        if let Some(slot @ None) = poses.get_mut(index.value()) {
            let node = &root.nodes[index.value()];
            let pose = parent_pose * convert_transform(node).unwrap_or_default().to_affine();
            *slot = Some(pose);
            stack.extend(node.children.iter().map(|&child| (child, pose)));
        }
    }
    poses.into_iter().map(Option::unwrap_or_default).collect()
}

/// Converts a 4×4 matrix in column-major order.
pub(super) fn convert_matrix(columns: [f32; 16]) -> Affine {
    Affine { rows: [0, 1, 2].map(|row| [0, 4, 8, 12].map(|column| columns[column + row])) }
}

fn find_parentless_nodes(root: &Root) -> Vec<Index<Node>> {
    let children: HashSet<_> =
        root.nodes.iter().flat_map(|node| &node.children).map(Index::value).collect();
    let parentless = (0..root.nodes.len()).filter(|node| !children.contains(node));
    parentless.map(|node| Index::new(node as u32)).collect()
}

/// Reads the transforms of `EXT_mesh_gpu_instancing`. `node_count` nodes exist already.
fn read_instances(
    document: &GltfDocument,
    import: &mut ModelImport,
    attributes: &Attributes,
    node_count: usize,
) -> Result<Vec<Transform>, FormatError> {
    let [translations, rotations, scales] = ["TRANSLATION", "ROTATION", "SCALE"]
        .map(|name| Accessor::open_optional(document, import, attributes.get(name).copied()));
    let accessors = [translations?, rotations?, scales?];
    let count = accessors.iter().flatten().map(|accessor| accessor.count).max().unwrap_or(0);
    check_limits(0, node_count.saturating_add(count))?;
    let [translations, rotations, scales] = accessors.each_ref().map(Option::as_ref);
    let read_transform = |index| {
        compose_transform(
            translations.and_then(|accessor| accessor.get(index)),
            rotations.and_then(|accessor| accessor.get(index)),
            scales.and_then(|accessor| accessor.get(index)),
        )
    };
    Ok((0..count)
        .map(|index| validate_transform(read_transform(index)).unwrap_or_default())
        .collect())
}

fn convert_transform(node: &Node) -> Option<Transform> {
    validate_transform(match node.matrix {
        Some(columns) => Transform::default().fit_to_affine(&convert_matrix(columns)),
        None => compose_transform(node.translation, node.rotation, node.scale),
    })
}

fn compose_transform(
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
) -> Transform {
    let rotation = rotation.and_then(|rotation| Quat::try_new(Quaternion::from(rotation), 1e-6));
    Transform {
        position: translation.unwrap_or_default().into(),
        rotation: Rotation::from_quat(rotation.unwrap_or_default()),
        scale: scale.unwrap_or([1.0; 3]).into(),
    }
}

fn validate_transform(transform: Transform) -> Option<Transform> {
    let is_unit = (transform.rotation.quat().norm() - 1.0).abs() < 1e-3;
    let is_finite =
        transform.position.iter().chain(&transform.scale).all(|number| number.is_finite());
    (is_unit && is_finite).then_some(transform)
}
