//! The `.caf` model format: bincode metadata, then the images, then each part's vertices,
//! secondary texture coordinates and indices.

use std::collections::{HashMap, HashSet};

use bytemuck::Pod;
use caffeine_ecs::Transform;
use caffeine_math::{Quat, Rotation, nalgebra::Quaternion};
use caffeine_render::{Material, Mesh, MeshPart, Vertex};
use serde::{Deserialize, Serialize};

use super::{
    EmbeddedImage, Model, ModelImport, ModelNode,
    caf_material::{MaterialV1, decode_material, encode_material, resolve_image_indices},
    check_limits,
};
use crate::{
    AssetId,
    caf::{CafKind, read_version},
    diagnostic::FormatError,
    files::MAX_FILE_BYTES,
};

/// Strings are borrowed, so that an untrusted length in the file never causes an allocation.
#[derive(Serialize, Deserialize)]
struct ModelMetadata<'a, S = DecodedSurface> {
    #[serde(borrow)]
    parts: Vec<PartRecord<'a, S>>,
    nodes: Vec<NodeRecord<'a>>,
    /// The name and byte length of each image.
    images: Vec<(&'a str, usize)>,
}

#[derive(Serialize, Deserialize)]
struct PartRecord<'a, S = DecodedSurface> {
    name: &'a str,
    vertices: usize,
    indices: usize,
    /// A [`MaterialV1`] or a [`SurfaceV2`] in a file.
    surface: S,
}

#[derive(Serialize, Deserialize)]
struct SurfaceV2<'a> {
    has_secondary_uvs: bool,
    /// The result of [`encode_material`].
    material: &'a str,
}

/// The surface of a part in any version. The material's texture ids are image indices.
struct DecodedSurface {
    has_secondary_uvs: bool,
    material: Material,
}

#[derive(Serialize, Deserialize)]
struct NodeRecord<'a> {
    name: &'a str,
    parent: Option<usize>,
    position: [f32; 3],
    rotation: [f32; 4],
    scale: [f32; 3],
    parts: Vec<usize>,
}

/// Encodes `model` as a self-contained `.caf` file. All of its textures must be embedded, as they
/// are after [`load_model`](crate::load_model).
pub fn model_to_caf(model: &Model) -> Result<Vec<u8>, FormatError> {
    encode_model(model, model.images.iter().map(|image| image.id), &model.images)
}

/// Encodes `model` for an exported game: its texture ids, then a `.caf` file without images.
pub(crate) fn cook_model(model: &Model) -> Result<Vec<u8>, FormatError> {
    let textures = model.textures();
    let ids: Vec<_> = textures.iter().map(|id| id.to_bits()).collect();
    let ids = bincode::encode_to_vec(ids, bincode::config::standard()).map_err(FormatError::new)?;
    Ok([ids, encode_model(model, textures, &[])?].concat())
}

pub(crate) fn read_cooked_model(bytes: &[u8]) -> Result<Model, FormatError> {
    let (ids, length): (Vec<u128>, _) =
        bincode::serde::decode_from_slice(bytes, bincode::config::standard())
            .map_err(|_| create_malformed_error())?;
    let (metadata, rest) = decode_metadata(&bytes[length..])?;
    let textures: Vec<_> = ids.into_iter().map(AssetId::from_bits).collect();
    let (mesh, nodes) = read_geometry(&metadata, rest, &textures)?;
    Ok(Model { mesh, nodes, ..Model::default() })
}

/// Materials reference textures by their index in `textures`.
fn encode_model(
    model: &Model,
    textures: impl IntoIterator<Item = AssetId>,
    images: &[EmbeddedImage],
) -> Result<Vec<u8>, FormatError> {
    let image_indices: HashMap<_, _> = textures.into_iter().zip(0..).collect();
    let parts = &model.mesh.parts;
    let materials = parts.iter().map(|part| encode_material(&part.material, &image_indices));
    let materials = materials.collect::<Result<Vec<_>, _>>()?;
    let has_secondary_uvs = |part: &MeshPart| part.secondary_uvs.len() == part.vertices.len();
    let part_records = parts.iter().zip(&materials).map(|(part, material)| PartRecord {
        name: &part.name,
        vertices: part.vertices.len(),
        indices: part.indices.len(),
        surface: SurfaceV2 { has_secondary_uvs: has_secondary_uvs(part), material },
    });
    let part_indices: HashMap<_, _> = parts.iter().map(|part| &part.name).zip(0..).collect();
    let nodes = model.nodes.iter().map(|node| NodeRecord {
        name: &node.name,
        parent: node.parent,
        position: node.transform.position.into(),
        rotation: node.transform.rotation.quat().coords.into(),
        scale: node.transform.scale.into(),
        parts: node.parts.iter().filter_map(|name| part_indices.get(name).copied()).collect(),
    });
    let metadata = ModelMetadata {
        parts: part_records.collect(),
        nodes: nodes.collect(),
        images: images.iter().map(|image| (&image.name[..], image.bytes.len())).collect(),
    };
    let metadata = bincode::serde::encode_to_vec(metadata, bincode::config::standard())
        .map_err(FormatError::new)?;
    let mut sections = vec![&metadata[..]];
    sections.extend(images.iter().map(|image| &image.bytes[..]));
    for part in parts {
        sections.push(bytemuck::cast_slice(&part.vertices));
        if has_secondary_uvs(part) {
            sections.push(bytemuck::cast_slice(&part.secondary_uvs));
        }
        sections.push(bytemuck::cast_slice(&part.indices));
    }
    CafKind::Mesh.encode_file(&sections)
}

pub(super) fn read_model(
    import: &mut ModelImport,
    file: &[u8],
) -> Result<(Mesh, Vec<ModelNode>), FormatError> {
    let (metadata, mut rest) = decode_metadata(file)?;
    let mut images = Vec::new();
    for (&(name, length), image_index) in metadata.images.iter().zip(0..) {
        images.push(import.embed_image(image_index, name, take_bytes(&mut rest, length)?)?);
    }
    read_geometry(&metadata, rest, &images)
}

fn read_geometry(
    metadata: &ModelMetadata,
    mut rest: &[u8],
    textures: &[AssetId],
) -> Result<(Mesh, Vec<ModelNode>), FormatError> {
    let parts = metadata.parts.iter().map(|part| part.to_mesh_part(&mut rest, textures));
    let parts = parts.collect::<Result<Vec<_>, _>>()?;
    let names: HashSet<_> = parts.iter().map(|part| &part.name).collect();
    ensure_valid(names.len() == parts.len())?;
    let nodes =
        metadata.nodes.iter().enumerate().map(|(index, node)| node.to_model_node(index, &parts));
    let nodes = nodes.collect::<Result<_, _>>()?;
    Ok((Mesh { parts }, nodes))
}

pub(super) fn read_image(file: &[u8], image_index: u32) -> Result<Option<Vec<u8>>, FormatError> {
    let (metadata, mut rest) = decode_metadata(file)?;
    let mut images = metadata.images.iter().map(|&(_, length)| take_bytes(&mut rest, length));
    images.by_ref().take(image_index as usize).try_for_each(|skipped| skipped.map(drop))?;
    Ok(images.next().transpose()?.map(<[u8]>::to_vec))
}

fn decode_metadata(file: &[u8]) -> Result<(ModelMetadata<'_>, &[u8]), FormatError> {
    let content = CafKind::Mesh.extract_content(file)?;
    if read_version(file) == Some(1) {
        return decode_metadata_with(content, |material: MaterialV1| {
            Some(DecodedSurface { has_secondary_uvs: false, material: material.to_material()? })
        });
    }
    decode_metadata_with(content, |SurfaceV2 { has_secondary_uvs, material }| {
        Some(DecodedSurface { has_secondary_uvs, material: decode_material(material)? })
    })
}

fn decode_metadata_with<'a, S: Deserialize<'a>>(
    content: &'a [u8],
    decode_surface: impl Fn(S) -> Option<DecodedSurface>,
) -> Result<(ModelMetadata<'a>, &'a [u8]), FormatError> {
    let (metadata, length): (ModelMetadata<S>, _) =
        bincode::serde::borrow_decode_from_slice(content, bincode::config::standard())
            .map_err(|_| create_malformed_error())?;
    metadata.check_limits()?;
    let ModelMetadata { parts, nodes, images } = metadata;
    check_limits(0, parts.len())?;
    let parts = parts.into_iter().map(|PartRecord { name, vertices, indices, surface }| {
        Some(PartRecord { name, vertices, indices, surface: decode_surface(surface)? })
    });
    let parts = parts.collect::<Option<_>>().ok_or_else(create_malformed_error)?;
    Ok((ModelMetadata { parts, nodes, images }, &content[length..]))
}

impl<S> ModelMetadata<'_, S> {
    /// Bounds the work of loading: one byte of the file can add a part instance, whose name is
    /// copied and whose vertices are visited.
    fn check_limits(&self) -> Result<(), FormatError> {
        let iter_instances = || {
            self.nodes
                .iter()
                .flat_map(|node| &node.parts)
                .flat_map(|&part_index| self.parts.get(part_index))
        };
        let sum_instances = |measure: fn(&PartRecord<S>) -> usize| {
            iter_instances().map(measure).fold(0, usize::saturating_add)
        };
        check_limits(
            sum_instances(|part| part.indices.max(part.vertices) / 3),
            iter_instances().count(),
        )?;
        ensure_valid(sum_instances(|part| part.name.len()) as u64 <= MAX_FILE_BYTES)
    }
}

impl PartRecord<'_> {
    fn to_mesh_part(&self, rest: &mut &[u8], images: &[AssetId]) -> Result<MeshPart, FormatError> {
        let vertices: Vec<Vertex> = take_items(rest, self.vertices)?;
        let secondary_uv_count = if self.surface.has_secondary_uvs { self.vertices } else { 0 };
        let secondary_uvs: Vec<[f32; 2]> = take_items(rest, secondary_uv_count)?;
        let indices: Vec<u32> = take_items(rest, self.indices)?;
        let is_finite = |Vertex { position, normal, tangent, uv, .. }: &Vertex| {
            are_finite(&[position, normal, tangent, uv])
        };
        ensure_valid(vertices.iter().all(is_finite) && indices.len().is_multiple_of(3))?;
        ensure_valid(indices.iter().all(|&index| (index as usize) < vertices.len()))?;
        ensure_valid(are_finite(&[secondary_uvs.as_flattened()]))?;
        let mut material = self.surface.material.clone();
        resolve_image_indices(&mut material, images);
        Ok(MeshPart { name: self.name.into(), vertices, secondary_uvs, indices, material })
    }
}

impl NodeRecord<'_> {
    fn to_model_node(&self, index: usize, parts: &[MeshPart]) -> Result<ModelNode, FormatError> {
        let rotation = Quaternion::from(self.rotation);
        ensure_valid(
            are_finite(&[&self.position, &self.scale]) && (rotation.norm() - 1.0).abs() < 1e-3,
        )?;
        ensure_valid(self.parent.is_none_or(|parent| parent < index))?;
        let names = self.parts.iter().map(|&part| Some(parts.get(part)?.name.clone()));
        Ok(ModelNode {
            name: self.name.into(),
            parent: self.parent,
            transform: Transform {
                position: self.position.into(),
                rotation: Rotation::from_quat(Quat::new_unchecked(rotation)),
                scale: self.scale.into(),
            },
            parts: names.collect::<Option<_>>().ok_or_else(create_malformed_error)?,
        })
    }
}

fn take_bytes<'a>(rest: &mut &'a [u8], length: usize) -> Result<&'a [u8], FormatError> {
    rest.split_off(..length).ok_or_else(create_malformed_error)
}

fn take_items<T: Pod>(rest: &mut &[u8], count: usize) -> Result<Vec<T>, FormatError> {
    let bytes = take_bytes(rest, count.saturating_mul(size_of::<T>()))?;
    Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
}

fn are_finite(lists: &[&[f32]]) -> bool {
    lists.iter().copied().flatten().all(|number| number.is_finite())
}

fn ensure_valid(condition: bool) -> Result<(), FormatError> {
    condition.then_some(()).ok_or_else(create_malformed_error)
}

fn create_malformed_error() -> FormatError {
    FormatError::new("the file is damaged: its content is not a valid model")
}
