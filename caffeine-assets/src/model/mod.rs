//! Imports OBJ, glTF and `.caf` models into one [`Model`].

mod bundle;
mod caf;
mod caf_material;
mod gltf;
mod image_traits;
mod import;
mod link_cache;
mod part_builder;
mod path_resolver;
mod tangents;
mod texture_layout;
mod wavefront;

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use caffeine_ecs::Transform;
use caffeine_math::{Aabb, Affine};
use caffeine_render::{Material, Mesh, MeshPart};

pub use self::{bundle::import_all, caf::model_to_caf};
pub(crate) use self::{
    caf::{cook_model, read_cooked_model},
    import::ModelImport,
};
use crate::{
    AssetId,
    diagnostic::{FileError, FormatError},
};

/// The maximum number of triangles in a model, counting a part once for each node that draws it.
pub const MAX_TRIANGLES: usize = 20_000_000;
/// The maximum number of parts that a model's nodes draw in total. Each becomes an entity.
const MAX_PART_INSTANCES: usize = 1_000_000;

/// An imported model, independent of its file format.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// The triangles and materials. Each part is in the space of the nodes that draw it.
    pub mesh: Mesh,
    /// The hierarchy, depth first, so that a parent comes before its children. An OBJ has one node.
    pub nodes: Vec<ModelNode>,
    /// The embedded images that the materials use.
    pub images: Vec<EmbeddedImage>,
    /// Warnings about missing files, substitutions and unsupported features.
    pub warnings: Vec<FileError>,
}

/// A node in a model's hierarchy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelNode {
    /// The name, which may be empty.
    pub name: String,
    /// The index of the parent in [`Model::nodes`].
    pub parent: Option<usize>,
    /// The transform, relative to the parent.
    pub transform: Transform,
    /// The names of the parts that it draws.
    pub parts: Vec<String>,
}

/// An image embedded in a model's file.
#[derive(Clone, PartialEq, Eq)]
pub struct EmbeddedImage {
    /// Derived from the model's id, and loadable like any texture's.
    pub id: AssetId,
    /// The name used in messages.
    pub name: String,
    /// The encoded image, for [`decode_texture`](crate::decode_texture).
    pub bytes: Vec<u8>,
}

/// Loads the OBJ, glTF, GLB or `.caf` model at `path`. There is no catalog to provide ids, so the
/// referenced textures are embedded.
///
/// It reads only files in the enclosing project or, if there is none, in the model's directory.
pub fn load_model(path: &Path) -> Result<Model, FileError> {
    ModelImport::from_path(path)?.load_model()
}

impl Model {
    /// Returns the number of triangles that the nodes draw.
    pub fn triangle_count(&self) -> usize {
        self.part_instances().map(|(_, part)| part.indices.len() / 3).sum()
    }

    /// Returns the bounding box of the parts that the nodes draw, or `None` if there are none. It
    /// visits every vertex.
    pub fn bounds(&self) -> Option<Aabb> {
        Aabb::from_points(self.part_instances().flat_map(|(model_from_part, part)| {
            let vertices = part.vertices.iter();
            vertices.map(move |vertex| model_from_part.transform_point(vertex.position.into()))
        }))
    }

    /// Returns the ids of the textures that the materials use, embedded or not.
    pub fn textures(&self) -> BTreeSet<AssetId> {
        collect_textures(self.mesh.parts.iter().map(|part| part.material.clone()))
    }

    /// Iterates over each part once per node that draws it, with the transform from part space to
    /// model space.
    pub fn part_instances(&self) -> impl Iterator<Item = (Affine, &MeshPart)> {
        let parts: HashMap<_, _> = self.mesh.parts.iter().map(|part| (&part.name, part)).collect();
        let mut poses = Vec::<Affine>::new();
        let mut instances = Vec::new();
        for node in &self.nodes {
            let parent = node.parent.and_then(|parent| poses.get(parent).copied());
            let pose = parent.unwrap_or_default() * node.transform.to_affine();
            poses.push(pose);
            instances.extend(node.parts.iter().filter_map(|name| Some((pose, *parts.get(name)?))));
        }
        instances.into_iter()
    }
}

impl std::fmt::Debug for EmbeddedImage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "EmbeddedImage({}, {:?}, {} bytes)", self.id, self.name, self.bytes.len())
    }
}

/// Returns the id of an embedded image: a hash of the `model` id, with `image_index` in the low 32
/// bits.
pub(crate) fn compute_embedded_id(model: AssetId, image_index: u32) -> AssetId {
    let hash = xxhash_rust::xxh3::xxh3_128(&model.to_bits().to_be_bytes());
    AssetId::from_bits(hash << u32::BITS | u128::from(image_index))
}

/// Splits the result of [`compute_embedded_id`] into the id of the model's image 0 and the image
/// index.
pub(crate) fn split_embedded_id(id: AssetId) -> (AssetId, u32) {
    (AssetId::from_bits(id.to_bits() >> u32::BITS << u32::BITS), id.to_bits() as u32)
}

fn collect_textures(materials: impl IntoIterator<Item = Material>) -> BTreeSet<AssetId> {
    let mut textures = BTreeSet::new();
    for mut material in materials {
        textures.extend(material.iter_textures_mut().filter_map(|slot| *slot));
    }
    textures
}

/// Scales `channels` into 0 to 1, preserving their hue. Returns them with the divisor, which is at
/// least 1.
fn split_brightness(channels: [f32; 3]) -> ([f32; 3], f32) {
    let channels = channels.map(|channel| channel.max(0.0).min(f32::MAX.sqrt()));
    let brightness = channels.into_iter().fold(1.0, f32::max);
    (channels.map(|channel| channel / brightness), brightness)
}

/// Returns an error if `triangle_count` or `instance_count` exceeds its limit.
#[inline]
fn check_limits(triangle_count: usize, instance_count: usize) -> Result<(), FormatError> {
    let limit = if triangle_count > MAX_TRIANGLES {
        format!("{} million triangles", MAX_TRIANGLES / 1_000_000)
    } else if instance_count > MAX_PART_INSTANCES {
        format!("{MAX_PART_INSTANCES} parts")
    } else {
        return Ok(());
    };
    Err(FormatError::new(format_args!("the model exceeds the limit of {limit}")))
}

/// Allocates unique names by appending a number to repeated ones.
#[derive(Default)]
struct UniqueNames(HashMap<String, u32>);

impl UniqueNames {
    fn allocate(&mut self, requested: &str) -> String {
        let mut name = requested.to_owned();
        while self.0.contains_key(&name) {
            let last_number = self.0.entry(requested.to_owned()).or_default();
            *last_number += 1;
            name = format!("{requested} {last_number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
