//! Imports glTF 2.0 models in their rest pose, from JSON or GLB files.

mod accessor;
mod document;
mod hierarchy;
mod material;
mod primitive;
mod schema;
mod skin;
mod texture;
mod variant;

use std::collections::{BTreeMap, BTreeSet};

use caffeine_render::{Material, Mesh};
use gltf::json::{Index, root::Get};
use rayon::prelude::*;

use self::{
    document::GltfDocument,
    hierarchy::SceneNode,
    material::read_material,
    primitive::Deformation,
    schema::{Primitive, Root},
    texture::{ImageSource, TextureReader},
    variant::{MeshVariant, VariantTable},
};
use super::{ModelImport, ModelNode, UniqueNames, check_limits};
use crate::diagnostic::FormatError;

const SUPPORTED_EXTENSIONS: [&str; 8] = [
    "EXT_mesh_gpu_instancing",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];
/// The name prefixes of extensions that do not affect the geometry. A model that requires one still
/// loads.
const COSMETIC_EXTENSION_PREFIXES: [&str; 8] = [
    "EXT_lights_",
    "EXT_materials_",
    "EXT_texture_",
    "KHR_animation_",
    "KHR_lights_",
    "KHR_materials_",
    "KHR_texture_",
    "KHR_xmp",
];
const MAX_NAME_CHARS: usize = 120;
/// The maximum number of triangles to deform, counting each once per morph target or set of joints.
const MAX_DEFORMATION_COUNT: usize = 200_000_000;

/// The triangle primitives of each mesh that a node draws, keyed by mesh index.
type PrimitivesByMesh<'a> = BTreeMap<usize, Vec<&'a Primitive>>;

pub(super) fn read_model(
    import: &mut ModelImport,
    bytes: &[u8],
) -> Result<(Mesh, Vec<ModelNode>), FormatError> {
    let document = GltfDocument::parse(bytes)?;
    check_unsupported_features(import, &document.root)?;
    let scene_nodes = hierarchy::collect_nodes(&document, import)?;
    let primitives_by_mesh = collect_primitives(&document, import, &scene_nodes)?;
    let mut table = VariantTable::new(&document, import, scene_nodes)?;
    check_variant_limits(&document, &table.variants, &primitives_by_mesh)?;
    let mut textures = TextureReader::new(&document);
    let mut unique_names = UniqueNames::default();
    let mut builders = Vec::new();
    for variant in &table.variants {
        let mesh = variant.mesh.value();
        let location = format!("mesh {mesh}");
        let mesh_name = get_truncated_name(&document.root.meshes[mesh].name)
            .unwrap_or_else(|| location.clone());
        let joint_matrices = table.compute_joint_matrices(&document, import, variant)?;
        let deformation =
            Deformation { morph_weights: variant.morph_weights, joint_matrices: &joint_matrices };
        let primitives = &primitives_by_mesh[&mesh];
        for primitive in primitives {
            let (material, layout) = read_material(&mut textures, import, primitive.material)?;
            let part = primitive::build_part(
                &document,
                import,
                &location,
                primitive,
                &layout,
                &deformation,
            )?;
            let source_material = primitive.material.and_then(|index| document.root.get(index));
            let name = match source_material.and_then(|material| get_truncated_name(&material.name))
            {
                Some(material) if primitives.len() > 1 => {
                    unique_names.allocate(&format!("{mesh_name}/{material}"))
                }
                _ => unique_names.allocate(&mesh_name),
            };
            for &node_index in &variant.node_indices {
                table.nodes[node_index].parts.push(name.clone());
            }
            builders.push((part, name, material));
        }
    }
    let parts = builders.into_par_iter().map(|(part, name, material)| part.finish(name, material));
    Ok((Mesh { parts: parts.collect() }, table.nodes))
}

pub(super) fn read_materials(
    import: &mut ModelImport,
    bytes: &[u8],
) -> Result<Vec<Material>, FormatError> {
    let document = GltfDocument::parse(bytes)?;
    let scene_nodes = hierarchy::collect_nodes(&document, import)?;
    let primitives = collect_primitives(&document, import, &scene_nodes)?.into_values().flatten();
    let mut textures = TextureReader::new(&document);
    primitives
        .map(|primitive| Ok(read_material(&mut textures, import, primitive.material)?.0))
        .collect()
}

pub(super) fn read_image(
    import: &mut ModelImport,
    bytes: &[u8],
    image_index: u32,
) -> Result<Option<Vec<u8>>, FormatError> {
    Ok(
        match texture::read_image_source(
            &GltfDocument::parse(bytes)?,
            import,
            Index::new(image_index),
        )? {
            ImageSource::Embedded(bytes) => Some(bytes.into_owned()),
            ImageSource::File(_) => None,
        },
    )
}

/// Collects the primitives with triangles that `scene_nodes` draw, and warns about the others.
fn collect_primitives<'a>(
    document: &'a GltfDocument,
    import: &mut ModelImport,
    scene_nodes: &[SceneNode],
) -> Result<PrimitivesByMesh<'a>, FormatError> {
    let mut primitives_by_mesh = PrimitivesByMesh::new();
    for mesh in BTreeSet::from_iter(scene_nodes.iter().filter_map(|node| node.mesh)) {
        let primitives = primitives_by_mesh.entry(mesh.value()).or_default();
        for primitive in &document.get("mesh", mesh)?.primitives {
            if primitive::count_triangles(document, primitive)? > 0 {
                primitives.push(primitive);
            } else if primitive.attributes.contains_key("POSITION") {
                import
                    .warn(FormatError::new("lines and points are not supported, and are ignored"));
            } else {
                let location = format_args!("mesh {}", mesh.value());
                import.warn(FormatError::at(location, "a primitive without POSITION is ignored"));
            }
        }
    }
    Ok(primitives_by_mesh)
}

/// Checks the limits from the declared counts, before any vertex is read.
fn check_variant_limits(
    document: &GltfDocument,
    variants: &[MeshVariant],
    primitives_by_mesh: &PrimitivesByMesh,
) -> Result<(), FormatError> {
    let mut triangle_count = 0_usize;
    let mut instance_count = 0;
    let mut deformation_count = 0_usize;
    let mut add_deformations = |count: usize| {
        deformation_count = deformation_count.saturating_add(count);
        (deformation_count <= MAX_DEFORMATION_COUNT).then_some(()).ok_or_else(|| {
            FormatError::new(format_args!(
                "the model's skins and morph targets exceed the limit of {} million triangle deformations",
                MAX_DEFORMATION_COUNT / 1_000_000
            ))
        })
    };
    for variant in variants {
        let skin = variant.skin.and_then(|skin| document.root.get(skin));
        add_deformations(skin.map_or(0, |skin| skin.joints.len()))?;
        for primitive in &primitives_by_mesh[&variant.mesh.value()] {
            let count = primitive::count_triangles(document, primitive)?;
            let use_count = variant.node_indices.len();
            triangle_count = triangle_count.saturating_add(count.saturating_mul(use_count));
            instance_count += use_count;
            check_limits(triangle_count, instance_count)?;

            let weights = variant.morph_weights.iter().take(primitive.targets.len());
            let target_count = weights.filter(|&&weight| weight != 0.0).count();
            let is_joint_set = |name: &&String| name.starts_with("JOINTS_");
            let joint_set_count =
                skin.map_or(0, |_| primitive.attributes.keys().filter(is_joint_set).count());
            add_deformations(primitive.targets.len() + primitive.attributes.len())?;
            add_deformations(count.saturating_mul(target_count + joint_set_count))?;
        }
    }
    Ok(())
}

fn check_unsupported_features(import: &mut ModelImport, root: &Root) -> Result<(), FormatError> {
    let is_unsupported = |name: &&String| !SUPPORTED_EXTENSIONS.contains(&name.as_str());
    let is_essential =
        |name: &&String| !COSMETIC_EXTENSION_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    if let Some(name) = root.extensions_required.iter().filter(is_unsupported).find(is_essential) {
        let cause = format_args!(
            "the required extension {name} is not supported; export the model without it"
        );
        return Err(FormatError::new(cause));
    }
    for name in root.extensions_used.iter().chain(&root.extensions_required).filter(is_unsupported)
    {
        import.warn(FormatError::new(format_args!(
            "the extension {name} is not supported, and is ignored"
        )));
    }
    if let Some(version) = root.asset.min_version.as_ref().filter(|&version| version != "2.0") {
        import.warn(FormatError::new(format_args!(
            "the features of minVersion {version} are not supported; the file is read as glTF 2.0"
        )));
    }
    let mut primitives = root.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let warnings = [
        (!root.animations.is_empty(), "animations are not supported, and are ignored"),
        (
            !root.skins.is_empty(),
            "skins are imported in their rest pose; moving their joints is not supported",
        ),
        (
            primitives.any(|primitive| !primitive.targets.is_empty()),
            "morph targets are imported at their default weights; changing the weights is not supported",
        ),
        (!root.cameras.is_empty(), "cameras are not supported, and are ignored"),
    ];
    for (_, warning) in warnings.into_iter().filter(|&(is_present, _)| is_present) {
        import.warn(FormatError::new(warning));
    }
    Ok(())
}

/// Returns `name` trimmed and truncated to [`MAX_NAME_CHARS`], or `None` if it is empty. The limit
/// exists because a name is copied for each node that draws its part.
fn get_truncated_name(name: &Option<String>) -> Option<String> {
    let name = name.as_deref().map(str::trim).filter(|name| !name.is_empty())?;
    Some(name.chars().take(MAX_NAME_CHARS).collect())
}
