//! The loaders of the assets that are drawn: textures, thumbnails, models and fonts.

use caffeine_math::Aabb;
use caffeine_render::{Font, Mesh, MeshPart, MeshTexture, PreparedMesh, SpriteTexture};

use super::{AssetLoader, LoadContext};
use crate::{asset_type::AssetType, diagnostic::FileError, model::Model, thumbnail::Thumbnail};

/// Loads a texture for sprites and tiles.
pub struct SpriteTextureLoader;

impl AssetLoader for SpriteTextureLoader {
    const ASSET_TYPE: AssetType = AssetType::Texture;
    type Output = SpriteTexture;

    fn load(context: &mut LoadContext) -> Result<SpriteTexture, FileError> {
        Ok(SpriteTexture::new(&context.decode_image()?))
    }
}

/// Loads a texture for materials. The id may be that of an image that is embedded in a model.
pub struct MaterialTextureLoader;

impl AssetLoader for MaterialTextureLoader {
    const ASSET_TYPE: AssetType = AssetType::Texture;
    type Output = MeshTexture;

    fn load(context: &mut LoadContext) -> Result<MeshTexture, FileError> {
        Ok(MeshTexture::new(&context.decode_image()?))
    }
}

/// Loads the thumbnail of a texture, from the project's cache if it is there.
pub struct ThumbnailLoader;

impl AssetLoader for ThumbnailLoader {
    const ASSET_TYPE: AssetType = AssetType::Texture;
    type Output = Thumbnail;

    fn load(context: &mut LoadContext) -> Result<Thumbnail, FileError> {
        if context.record().id == context.id() && !context.reader().is_game_data() {
            return Thumbnail::load(context.reader().root(), context.record());
        }
        Ok(Thumbnail::from_image(context.decode_image()?))
    }
}

/// Loads a font.
pub struct FontLoader;

impl AssetLoader for FontLoader {
    const ASSET_TYPE: AssetType = AssetType::Font;
    type Output = Font;

    fn load(context: &mut LoadContext) -> Result<Font, FileError> {
        let bytes = context.read_bytes()?;
        if let Some(cause) = crate::foreign_format::describe_unsupported_content(&bytes) {
            return Err(context.create_error(cause));
        }
        Font::new(bytes).map_err(|error| context.create_error(error))
    }
}

/// Loads a model. It depends on the model's MTL and buffers, and on whether its textures exist. A
/// model without faces is an error.
pub struct ModelLoader;

impl AssetLoader for ModelLoader {
    const ASSET_TYPE: AssetType = AssetType::Mesh;
    type Output = PreparedModel;

    fn load(context: &mut LoadContext) -> Result<PreparedModel, FileError> {
        PreparedModel::new(context.import_model()?)
            .ok_or_else(|| context.create_error("the model has no faces"))
    }
}

/// A model prepared for rendering.
#[derive(Clone, Debug)]
pub struct PreparedModel {
    /// The triangles and materials, for the renderer.
    pub mesh: PreparedMesh,
    /// The nodes, warnings, part names and materials, without vertices or images. It is cheap to
    /// keep, and sufficient to create the model's entities.
    pub metadata: Model,
    /// The bounding box of the parts that the nodes draw.
    pub bounds: Aabb,
}

impl PreparedModel {
    /// Prepares `model`, or returns `None` if it has nothing to draw. This is slow for a large
    /// model.
    pub fn new(model: Model) -> Option<Self> {
        let bounds = model.bounds()?;
        let Model { mesh, nodes, warnings, .. } = model;
        let parts = mesh.parts.iter().map(|MeshPart { name, material, .. }| MeshPart {
            name: name.clone(),
            material: material.clone(),
            ..MeshPart::default()
        });
        let metadata =
            Model { mesh: Mesh { parts: parts.collect() }, nodes, images: Vec::new(), warnings };
        Some(Self { mesh: PreparedMesh::new(mesh), metadata, bounds })
    }
}
