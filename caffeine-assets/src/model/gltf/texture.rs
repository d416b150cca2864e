//! Resolves glTF textures: their images, samplers and coordinate transforms.

use std::borrow::Cow;

use caffeine_math::{Mat3, Vec2};
use caffeine_render::{MipFilter, TextureFilter, TextureSampler, TextureWrap};
use gltf::json::{
    self, Index,
    root::Get,
    texture::{MagFilter, MinFilter, Sampler, WrappingMode},
};

use super::{
    document::{GltfDocument, UriTarget, get_valid_value},
    get_truncated_name,
    schema::{Texture, TextureInfo},
};
use crate::{
    AssetId,
    diagnostic::FormatError,
    model::{ModelImport, texture_layout::TextureLayout},
};

/// The bytes of an embedded image, or the path of an external one.
pub(super) enum ImageSource<'a> {
    Embedded(Cow<'a, [u8]>),
    File(String),
}

/// Reads textures, resolving each image once.
pub(super) struct TextureReader<'a> {
    pub(super) document: &'a GltfDocument<'a>,
    images: Vec<Option<Option<AssetId>>>,
}

impl<'a> TextureReader<'a> {
    pub(super) fn new(document: &'a GltfDocument<'a>) -> Self {
        Self { document, images: vec![None; document.root.images.len()] }
    }

    /// Returns the asset id of the texture `index`. On failure, reports a warning and returns
    /// `None`.
    pub(super) fn resolve_texture(
        &mut self,
        import: &mut ModelImport,
        index: Index<Texture>,
    ) -> Option<AssetId> {
        let texture =
            self.document.get("texture", index).map_err(|error| import.warn(error)).ok()?;
        let Some(source) = texture.source.filter(|source| source.value() < self.images.len())
        else {
            let location = format!("texture {}", index.value());
            import.warn(FormatError::at(location, "no PNG or JPEG source image"));
            return None;
        };
        *self.images[source.value()].get_or_insert_with(|| {
            resolve_image(self.document, import, source).unwrap_or_else(|error| {
                import.warn(error);
                None
            })
        })
    }

    pub(super) fn read_layout(&self, info: &TextureInfo) -> TextureLayout {
        let root = &self.document.root;
        let sampler = root.get(info.index).and_then(|texture| root.get(texture.sampler?));
        let transform = &info.extensions.transform;
        TextureLayout {
            uv_set: transform.tex_coord.unwrap_or(info.tex_coord),
            transform: Mat3::new_translation(&Vec2::from(transform.offset))
                * Mat3::new_rotation(-transform.rotation)
                * Mat3::new_nonuniform_scaling(&Vec2::from(transform.scale.unwrap_or([1.0; 2]))),
            sampler: sampler.map(convert_sampler).unwrap_or_default(),
        }
    }
}

fn convert_sampler(sampler: &Sampler) -> TextureSampler {
    let convert_wrap = |mode| match get_valid_value(mode) {
        Some(WrappingMode::ClampToEdge) => TextureWrap::Clamp,
        Some(WrappingMode::MirroredRepeat) => TextureWrap::Mirror,
        Some(WrappingMode::Repeat) | None => TextureWrap::Repeat,
    };
    let (min_filter, mip_filter) = match sampler.min_filter.as_ref().and_then(get_valid_value) {
        Some(MinFilter::Nearest) => (TextureFilter::Nearest, MipFilter::Off),
        Some(MinFilter::Linear) => (TextureFilter::Linear, MipFilter::Off),
        Some(MinFilter::NearestMipmapNearest) => (TextureFilter::Nearest, MipFilter::Nearest),
        Some(MinFilter::LinearMipmapNearest) => (TextureFilter::Linear, MipFilter::Nearest),
        Some(MinFilter::NearestMipmapLinear) => (TextureFilter::Nearest, MipFilter::Linear),
        Some(MinFilter::LinearMipmapLinear) | None => (TextureFilter::Linear, MipFilter::Linear),
    };
    TextureSampler {
        wrap_u: convert_wrap(&sampler.wrap_s),
        wrap_v: convert_wrap(&sampler.wrap_t),
        mag_filter: match sampler.mag_filter.as_ref().and_then(get_valid_value) {
            Some(MagFilter::Nearest) => TextureFilter::Nearest,
            Some(MagFilter::Linear) | None => TextureFilter::Linear,
        },
        min_filter,
        mip_filter,
    }
}

pub(super) fn read_image_source<'a>(
    document: &'a GltfDocument,
    import: &mut ModelImport,
    index: Index<json::Image>,
) -> Result<ImageSource<'a>, FormatError> {
    let image = document.get("image", index)?;
    let location = format!("image {}", index.value());
    match (image.buffer_view, &image.uri) {
        (Some(view), _) => {
            Ok(ImageSource::Embedded(document.read_buffer_view(import, view)?.0.into()))
        }
        (None, Some(uri)) => UriTarget::from_uri(&location, uri).map(|target| match target {
            UriTarget::Data(bytes) => ImageSource::Embedded(bytes.into()),
            UriTarget::File(name) => ImageSource::File(name),
        }),
        (None, None) => Err(FormatError::at(location, "no URI or buffer view")),
    }
}

fn resolve_image(
    document: &GltfDocument,
    import: &mut ModelImport,
    index: Index<json::Image>,
) -> Result<Option<AssetId>, FormatError> {
    let location = format!("image {}", index.value());
    match read_image_source(document, import, index)? {
        ImageSource::File(name) => {
            Ok(import.resolve_texture(&import.path.clone(), &location, &name))
        }
        ImageSource::Embedded(bytes) => {
            let name = get_truncated_name(&document.get("image", index)?.name).unwrap_or(location);
            import.embed_image(index.value() as u32, &name, &bytes).map(Some)
        }
    }
}
