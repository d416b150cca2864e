//! Converts a rasterised glyph, or its outline, to an image for the atlas.

use cosmic_text::{SwashContent, SwashImage};

use crate::texture::{mip::MipLevel, sprite_texture::premultiply};

pub(super) struct GlyphImage {
    pub(super) level: MipLevel,
    /// The offset of its bottom left corner from the glyph's origin, in pixels with Y up.
    pub(super) corner: [i32; 2],
    /// Whether it has colours of its own, as an emoji does.
    pub(super) is_colored: bool,
}

impl GlyphImage {
    /// Converts `image`, dilated by `outline` pixels if that is positive. Returns `None` for a
    /// blank glyph.
    pub(super) fn new(image: &SwashImage, outline: f32, is_dark: bool) -> Option<Self> {
        let bounds = image.placement;
        let (width, height) = (bounds.width as usize, bounds.height as usize);
        let channels = if image.content == SwashContent::Mask { 1 } else { 4 };
        if width * height == 0 || image.data.len() != width * height * channels {
            return None;
        }
        // A transparent border antialiases the edges of a rotated glyph.
        let border = outline.ceil() as usize + 1;
        let size = [width, height].map(|side| side + 2 * border);
        let mut texels = vec![[0; 4]; size[0] * size[1]];
        let is_colored = channels == 4 && outline == 0.0;
        for (y, source) in image.data.chunks(width * channels).enumerate() {
            let row = &mut texels[(y + border) * size[0] + border..];
            for (texel, pixel) in row.iter_mut().zip(source.chunks(channels)) {
                *texel = match *pixel {
                    [r, g, b, a] if is_colored => [r, g, b, a],
                    _ => [255, 255, 255, pixel[channels - 1]],
                };
            }
        }
        if outline > 0.0 {
            texels = dilate_mask(&texels, size[0], outline);
        }
        for texel in &mut texels {
            // Blending in linear light makes dark strokes look thinner than they were designed.
            if is_dark && !is_colored {
                texel[3] = 255 - (u16::from(255 - texel[3]).pow(2) / 255) as u8;
            }
            *texel = premultiply(*texel);
        }
        let corner =
            [bounds.left, bounds.top - height as i32].map(|coordinate| coordinate - border as i32);
        let level = MipLevel { size: size.map(|side| side as u32), texels };
        Some(Self { level, corner, is_colored })
    }
}

/// Dilates the shape by `radius`, drawing an antialiased disc at each edge texel. `texels` must
/// have a border wider than `radius`.
fn dilate_mask(texels: &[[u8; 4]], width: usize, radius: f32) -> Vec<[u8; 4]> {
    let extent = radius.ceil() as isize;
    let offsets = (-extent..=extent).flat_map(|y| (-extent..=extent).map(move |x| (x, y)));
    let disc = offsets.map(|(x, y)| (y * width as isize + x, (x as f32).hypot(y as f32)));
    let disc: Vec<_> = disc.filter(|&(_, distance)| distance < radius + 1.0).collect();
    let mut dilated: Vec<_> = texels.iter().map(|texel| [255, 255, 255, texel[3]]).collect();
    for (index, texel) in texels.iter().enumerate().filter(|(_, texel)| texel[3] > 0) {
        if [index, index - 1, index + 1, index - width, index + width]
            .iter()
            .all(|&neighbor| texels[neighbor][3] == 255)
        {
            continue;
        }
        // A texel's coverage gives the subpixel position of the edge.
        let edge = radius + f32::from(texel[3]) / 255.0;
        for &(offset, distance) in &disc {
            let alpha = &mut dilated[index.wrapping_add_signed(offset)][3];
            *alpha = (*alpha).max(((edge - distance) * 255.0) as u8);
        }
    }
    dilated
}
