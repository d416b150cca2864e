//! Loads the geometry or sprite that the thumbnail of a model or prefab shows.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use caffeine_assets::{AssetId, AssetReader, FileError, Thumbnail};
use caffeine_ecs::{Registry, World};
use caffeine_math::{Affine, Rect2D, Vec2, Vec3};
use caffeine_render::{
    BuiltinMesh, Image, Material, Mesh, MeshPart, MeshRenderer, MeshTexture, PreparedMesh,
    SpriteRenderer,
};
use caffeine_scene::SceneSerializer;

/// Once a prefab's preview exceeds this vertex count, its remaining meshes are skipped.
const MAX_VERTICES: usize = 1 << 21;

pub(crate) enum PreviewScene {
    Mesh(PreparedMesh, HashMap<AssetId, MeshTexture>),
    Sprite(Image),
    Empty,
}

impl PreviewScene {
    pub(crate) fn from_model(reader: &AssetReader, id: AssetId) -> Result<Self, FileError> {
        let model = reader.load_model(id)?;
        Ok(Self::from_parts(
            reader,
            model
                .part_instances()
                .map(|(transform, part)| transform_part(part, &transform))
                .collect(),
        ))
    }

    /// Loads the prefab's meshes, or its first sprite if it has none. Assets that fail to load are
    /// skipped; the viewport reports them.
    pub(crate) fn from_prefab(
        reader: &AssetReader,
        registry: &Registry,
        id: AssetId,
    ) -> Result<Self, FileError> {
        let Some(record) = reader.catalog().get_available_record(id) else {
            return Ok(Self::Empty);
        };
        let world = SceneSerializer::new(registry).with_reader(reader).read(&record.path)?.world;
        let parts = collect_mesh_parts(&world, reader);
        if !parts.is_empty() {
            return Ok(Self::from_parts(reader, parts));
        }
        let mut sprites = world.entities().filter_map(|entity| entity.get());
        Ok(sprites
            .find_map(|sprite| load_sprite_image(sprite, reader))
            .map_or(Self::Empty, Self::Sprite))
    }

    fn from_parts(reader: &AssetReader, mut parts: Vec<MeshPart>) -> Self {
        for (index, part) in parts.iter_mut().enumerate() {
            part.name = index.to_string();
        }
        let texture_ids: HashSet<_> =
            parts.iter().filter_map(|part| part.material.base_color_texture).collect();
        let load_texture = |id| Some((id, MeshTexture::new(&reader.load_texture(id).ok()?)));
        let textures = texture_ids.into_iter().filter_map(load_texture).collect();
        Self::Mesh(PreparedMesh::new(Mesh { parts }), textures)
    }
}

fn collect_mesh_parts(world: &World, reader: &AssetReader) -> Vec<MeshPart> {
    let mut meshes = HashMap::new();
    let mut parts = Vec::new();
    let mut vertex_count = 0;
    for entity in world.entities() {
        let Some(MeshRenderer { mesh: Some(id), mesh_part }) = entity.get() else { continue };
        if let Entry::Vacant(entry) = meshes.entry(*id) {
            let import_mesh = || reader.load_model(*id).map(|model| model.mesh).unwrap_or_default();
            entry.insert(BuiltinMesh::from_id(*id).map_or_else(import_mesh, BuiltinMesh::to_mesh));
        }
        let matches_name = |part: &&MeshPart| mesh_part.is_empty() || part.name == *mesh_part;
        if let Some(part) = meshes[id].parts.iter().find(matches_name) {
            let material = entity.get::<Material>().unwrap_or(&part.material).clone();
            parts.push(MeshPart { material, ..transform_part(part, &entity.world_transform()) });
            vertex_count += part.vertices.len();
        }
        if vertex_count > MAX_VERTICES {
            break;
        }
    }
    parts
}

fn transform_part(part: &MeshPart, transform: &Affine) -> MeshPart {
    let mut part = part.clone();
    let normal_matrix = transform.inverse().unwrap_or_default().linear().transpose();
    for vertex in &mut part.vertices {
        let normal = (normal_matrix * Vec3::from(vertex.normal)).try_normalize(0.0);
        vertex.normal = normal.map_or(vertex.normal, Into::into);
        vertex.position = transform.transform_point(vertex.position.into()).into();
    }
    if transform.linear().determinant() < 0.0 {
        part.indices.reverse();
    }
    part
}

/// Returns the sprite's texture region, downsampled to at most the thumbnail size.
fn load_sprite_image(sprite: &SpriteRenderer, reader: &AssetReader) -> Option<Image> {
    let sheet = reader.load_texture(sprite.texture?).ok()?;
    let (width, height) = (sheet.width(), sheet.height());
    let region = sprite.region.unwrap_or(Rect2D::new(0.0, 0.0, width as f32, height as f32));
    let step = (region.size().max() / Thumbnail::MAX_SIDE as f32).max(1.0);
    let size = (region.size() / step).map(|side| side as u32);
    let sample_texel = |x: u32, y: u32| {
        let source = region.min() + Vec2::new(x as f32, y as f32) * step;
        sheet.pixel((source.x as u32).min(width - 1), (source.y as u32).min(height - 1))
    };
    Image::from_fn(size.x, size.y, sample_texel).ok()
}
