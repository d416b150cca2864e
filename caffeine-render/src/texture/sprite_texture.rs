//! Prepares an image for the sprite atlas: premultiplied mip levels and an alpha mask for picking.

use std::sync::Arc;

use caffeine_math::{Rect2D, Vec4, linear_from_srgb_byte, srgb_byte_from_linear};

use super::mip::MipLevel;
use crate::gpu::image::Image;

/// The coarsest mip level of any sprite texture.
pub(crate) const MAX_MIP_LEVEL: u32 = 6;
/// The coarsest level of a small image. Each level doubles the alignment that it needs in the atlas.
pub(crate) const SMALL_IMAGE_MAX_MIP_LEVEL: u32 = 4;

/// An image prepared for sprites: premultiplied in linear light, with its mip levels.
///
/// Creating one is the slow part of loading a texture. It needs no device and can run on any
/// thread.
#[derive(Clone)]
pub struct SpriteTexture {
    pub(crate) size: [u32; 2],
    /// Level 0 is padded with copies of its edge, so that every level is exactly half the one before.
    pub(crate) levels: Vec<MipLevel>,
    pub(crate) alpha_mask: AlphaMask,
    pub(crate) lowest_mip_copy: LowestMipCopy,
}

/// A CPU copy of one low-resolution mip level and its index, used for the colours of low-detail
/// tiles.
#[derive(Clone, Default)]
pub(crate) struct LowestMipCopy(Option<Arc<(usize, MipLevel)>>);

/// One bit per texel: whether it is opaque enough to be picked.
#[derive(Clone, Default)]
pub(crate) struct AlphaMask(Arc<[u64]>);

impl SpriteTexture {
    /// Prepares `image`.
    pub fn new(image: &Image) -> Self {
        let size = [image.width(), image.height()];
        let max_mip_level =
            if size[0].max(size[1]) < 256 { SMALL_IMAGE_MAX_MIP_LEVEL } else { MAX_MIP_LEVEL };
        let padded_size = size.map(|side| side.next_multiple_of(1 << max_mip_level));
        let base = MipLevel::from_rows(padded_size, |y, row| {
            let source = &image.pixels()[y.min(size[1] as usize - 1) * size[0] as usize..];
            let (inside, padding) = row.split_at_mut(size[0] as usize);
            inside.iter_mut().zip(source).for_each(|(texel, &pixel)| *texel = premultiply(pixel));
            padding.fill(inside[inside.len() - 1]);
        });
        let mut levels = vec![base];
        for level in 0..max_mip_level as usize {
            levels.push(levels[level].downsample_mip());
        }
        let words = image.pixels().chunks(64).map(|pixels| {
            pixels.iter().rev().fold(0, |bits, pixel| bits << 1 | u64::from(pixel[3] >= 16))
        });
        let small =
            levels.iter().enumerate().skip(2).find(|(_, level)| level.texels.len() <= 1 << 18);
        let lowest_mip_copy =
            LowestMipCopy(small.map(|(level_index, level)| Arc::new((level_index, level.clone()))));
        Self { size, levels, alpha_mask: AlphaMask(words.collect()), lowest_mip_copy }
    }

    /// Wraps already premultiplied texels, without further mip levels.
    pub(crate) fn from_level(level: MipLevel) -> Self {
        let (alpha_mask, lowest_mip_copy) = Default::default();
        Self { size: level.size, levels: vec![level], alpha_mask, lowest_mip_copy }
    }

    /// The image's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }
}

impl std::fmt::Debug for SpriteTexture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "SpriteTexture({}×{})", self.size[0], self.size[1])
    }
}

impl AlphaMask {
    pub(crate) fn is_opaque(&self, texel: usize) -> bool {
        self.0.get(texel / 64).is_some_and(|word| word >> (texel % 64) & 1 == 1)
    }
}

impl LowestMipCopy {
    /// Returns the approximate mean colour of `region`, as a premultiplied texel.
    pub(crate) fn compute_mean_color(&self, region: Rect2D) -> [u8; 4] {
        let Some((level_index, level)) = self.0.as_deref() else { return [0; 4] };
        let [columns, rows] = [0, 1].map(|i| {
            let texel = |coordinate: f32| (coordinate / (1 << level_index) as f32).round() as usize;
            let first = texel(region.min()[i]).min(level.size[i] as usize - 1);
            first..texel(region.max()[i]).clamp(first + 1, level.size[i] as usize)
        });
        let count = (columns.len() * rows.len()) as f32;
        let texels =
            rows.flat_map(|y| &level.texels[y * level.size[0] as usize..][columns.clone()]);
        let linear = texels.map(|&[r, g, b, a]| {
            let [r, g, b] = [r, g, b].map(linear_from_srgb_byte);
            Vec4::new(r, g, b, a.into())
        });
        let [r, g, b, a] = (linear.sum::<Vec4>() / count).into();
        let [r, g, b] = [r, g, b].map(srgb_byte_from_linear);
        [r, g, b, a.round() as u8]
    }
}

impl MipLevel {
    fn downsample_mip(&self) -> Self {
        let width = self.size[0] as usize;
        Self::from_rows(self.size.map(|side| side / 2), |y, row| {
            let (upper, lower) = self.texels[2 * y * width..][..2 * width].split_at(width);
            let blocks = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
            for (texel, (&[a, b], &[c, d])) in row.iter_mut().zip(blocks) {
                let block = [a, b, c, d];
                let mean = |channel: usize| {
                    let linear = block.map(|texel| linear_from_srgb_byte(texel[channel]));
                    srgb_byte_from_linear(linear.iter().sum::<f32>() / 4.0)
                };
                let alpha = block.iter().map(|texel| u16::from(texel[3])).sum::<u16>();
                *texel = [mean(0), mean(1), mean(2), ((alpha + 2) / 4) as u8];
            }
        })
    }
}

#[inline]
pub(crate) fn premultiply(pixel: [u8; 4]) -> [u8; 4] {
    let [r, g, b, alpha] = pixel;
    let scaled =
        |byte| srgb_byte_from_linear(linear_from_srgb_byte(byte) * f32::from(alpha) / 255.0);
    match alpha {
        255 => pixel,
        0 => [0; 4],
        _ => [scaled(r), scaled(g), scaled(b), alpha],
    }
}
