//! Decodes PNG, JPEG and `.caf` images, and encodes PNG and `.caf`.

use std::{io::Cursor, path::Path};

use caffeine_render::Image;
use image::{DynamicImage, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader};

use crate::{
    caf::CafKind,
    diagnostic::{FileError, FormatError},
    files::{MAX_FILE_BYTES, WriteCause, read_file, write_file_with_cause},
    foreign_format::describe_unsupported_content,
};

/// Loads a PNG, JPEG or `.caf` image, and applies its EXIF orientation.
pub fn load_texture(path: &Path) -> Result<Image, FileError> {
    decode_texture(&read_file(path)?).map_err(|error| error.in_file(path))
}

/// Decodes a PNG, JPEG or `.caf` image, and applies its EXIF orientation. The format is detected
/// from `bytes`.
pub fn decode_texture(bytes: &[u8]) -> Result<Image, FormatError> {
    if CafKind::is_caf(bytes) {
        let content = CafKind::Texture.extract_content(bytes)?;
        let ((width, height), header_length) =
            bincode::decode_from_slice(content, bincode::config::standard())
                .map_err(FormatError::new)?;
        Image::check_size(width, height).map_err(FormatError::new)?;
        return Image::new(width, height, content[header_length..].to_vec())
            .map_err(FormatError::new);
    }
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    let format = format.ok_or_else(|| {
        let cause = describe_unsupported_content(bytes);
        FormatError::new(cause.as_deref().unwrap_or("this is not a PNG, JPEG or .caf image"))
    })?;
    let to_format_error = |error| match error {
        ImageError::Limits(_) => FormatError::new(format_args!(
            "the image exceeds the limit of {} pixels per side, or of 2 GiB",
            Image::MAX_SIDE
        )),
        error => FormatError::new(format_args!(
            "cannot decode the image, which is damaged or truncated: {error}"
        )),
    };

    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(MAX_FILE_BYTES);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(to_format_error)?;
    let (width, height) = decoder.dimensions();
    Image::check_size(width, height).map_err(FormatError::new)?;
    if format == ImageFormat::Jpeg && !has_jpeg_end_marker(bytes) {
        return Err(FormatError::at(format_args!("byte {}", bytes.len()), "the file is truncated"));
    }
    let orientation = decoder.orientation().map_err(to_format_error)?;
    let mut decoded = DynamicImage::from_decoder(decoder).map_err(to_format_error)?;
    decoded.apply_orientation(orientation);
    Image::new(decoded.width(), decoded.height(), decoded.into_rgba8().into_raw())
        .map_err(FormatError::new)
}

/// Returns whether a JPEG has its end-of-image marker. The decoder fills a truncated image with
/// grey and reports no error.
fn has_jpeg_end_marker(bytes: &[u8]) -> bool {
    // Segments are skipped by their lengths, because an EXIF thumbnail has an end marker of its own.
    let mut rest = bytes.get(2..).unwrap_or_default();
    while let [0xff, 0xc0..=0xd9 | 0xdb..=0xfe, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).rev().any(|pair| pair == [0xff, 0xd9])
}

/// Encodes `image` as an uncompressed `.caf` file.
pub fn texture_to_caf(image: &Image) -> Result<Vec<u8>, FormatError> {
    let size = bincode::encode_to_vec((image.width(), image.height()), bincode::config::standard());
    CafKind::Texture.encode_file(&[&size.map_err(FormatError::new)?, image.bytes()])
}

/// Writes an image as a PNG file.
pub fn save_png(path: &Path, image: &Image) -> Result<(), FileError> {
    let mut png = Vec::new();
    image::codecs::png::PngEncoder::new(&mut png)
        .write_image(image.bytes(), image.width(), image.height(), image::ExtendedColorType::Rgba8)
        .map_err(|error| FileError::new(path, error))?;
    write_file_with_cause(path, &png, WriteCause::Render)
}
