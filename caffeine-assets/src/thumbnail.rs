//! Generates texture thumbnails, and caches them on disk by content hash.

use std::path::Path;

use caffeine_render::Image;
use image::{ImageBuffer, Rgba};

use crate::{
    diagnostic::FileError,
    files::{ContentHash, get_cache_path, read_file, write_cache},
    registry::AssetRecord,
    texture::{decode_texture, texture_to_caf},
};

/// A downscaled copy of a texture.
#[derive(Clone, Debug)]
pub struct Thumbnail {
    /// The image, at most [`MAX_SIDE`](Self::MAX_SIDE) pixels per side.
    pub image: Image,
    /// The width and height of the source texture, in pixels.
    pub full_size: [u32; 2],
}

impl Thumbnail {
    /// The maximum width and height of a thumbnail, in pixels.
    pub const MAX_SIDE: u32 = 256;

    pub(crate) fn from_image(image: Image) -> Self {
        let full_size = [image.width(), image.height()];
        Self { image: downscale_image(&image).unwrap_or(image), full_size }
    }

    /// Reads the thumbnail of `texture` from the project's cache, or generates it.
    pub(crate) fn load(root: &Path, texture: &AssetRecord) -> Result<Self, FileError> {
        let get_entry_path =
            |hash: ContentHash| get_cache_path(root, "thumbnails", format!("{:016x}", hash.0));
        let entry = texture
            .fingerprint
            .and_then(|fingerprint| read_file(&get_entry_path(fingerprint.hash)).ok());
        if let Some(thumbnail) = entry.and_then(|bytes| Self::from_cache(&bytes)) {
            return Ok(thumbnail);
        }
        let path = texture.path.to_disk_path(root);
        let bytes = read_file(&path)?;
        let thumbnail =
            Self::from_image(decode_texture(&bytes).map_err(|error| error.in_file(&path))?);
        if thumbnail.full_size.iter().any(|&side| side > Self::MAX_SIDE)
            && let Ok(caf) = texture_to_caf(&thumbnail.image)
        {
            // Keyed by the hash of the bytes just read, since the file may have changed after the
            // scan.
            let entry = [thumbnail.full_size.map(u32::to_le_bytes).as_flattened(), &caf].concat();
            write_cache(&get_entry_path(ContentHash::from_bytes(&bytes)), &entry);
        }
        Ok(thumbnail)
    }

    fn from_cache(bytes: &[u8]) -> Option<Self> {
        let (width, rest) = bytes.split_first_chunk()?;
        let (height, caf) = rest.split_first_chunk()?;
        Some(Self {
            image: decode_texture(caf).ok()?,
            full_size: [*width, *height].map(u32::from_le_bytes),
        })
    }
}

/// Returns `image` downscaled to [`Thumbnail::MAX_SIDE`], or `None` if it already fits.
fn downscale_image(image: &Image) -> Option<Image> {
    let longest_side =
        Some(image.width().max(image.height())).filter(|&side| side > Thumbnail::MAX_SIDE)?;
    let [width, height] = [image.width(), image.height()]
        .map(|side| (side * Thumbnail::MAX_SIDE / longest_side).max(1));
    let source =
        ImageBuffer::<Rgba<u8>, _>::from_raw(image.width(), image.height(), image.bytes())?;
    Image::new(width, height, image::imageops::thumbnail(&source, width, height).into_raw()).ok()
}
