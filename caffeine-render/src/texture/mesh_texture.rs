//! Prepares an image for materials by generating its colour and data mip chains.

use std::sync::Arc;

use caffeine_math::{linear_from_srgb_byte, srgb_byte_from_linear};

use super::mip::MipLevel;
use crate::gpu::image::Image;

/// An image prepared for materials, with mip levels filtered both as colour and as data.
///
/// Creating one is the slow part of loading a texture. It needs no device and can run on any
/// thread. Clones share the pixels.
#[derive(Clone)]
pub struct MeshTexture(Arc<MipChains>);

struct MipChains {
    base: MipLevel,
    /// The smaller levels for each [`TextureEncoding`]. Those of `ColorWithOpacity` are empty if
    /// alpha is constant, since they would equal those of `Color`.
    downsampled: [Vec<MipLevel>; 3],
}

/// How a texture's bytes are interpreted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum TextureEncoding {
    /// sRGB, which must be averaged in linear light.
    Color,
    /// sRGB whose alpha is an opacity, which weights the average.
    ColorWithOpacity,
    /// Linear values, such as normals and roughness.
    Data,
}

impl MeshTexture {
    /// Prepares `image`.
    pub fn new(image: &Image) -> Self {
        let base =
            MipLevel { size: [image.width(), image.height()], texels: image.pixels().to_vec() };
        let has_varying_alpha = base.texels.iter().any(|texel| texel[3] != base.texels[0][3]);
        let encodings =
            [TextureEncoding::Color, TextureEncoding::ColorWithOpacity, TextureEncoding::Data];
        let downsampled = encodings.map(|encoding| {
            if encoding == TextureEncoding::ColorWithOpacity && !has_varying_alpha {
                return Vec::new();
            }
            std::iter::successors(downsample_mip(&base, encoding), |level| {
                downsample_mip(level, encoding)
            })
            .collect()
        });
        Self(Arc::new(MipChains { base, downsampled }))
    }

    /// The image's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.0.base.size
    }

    /// Returns whether the texture has levels for [`TextureEncoding::ColorWithOpacity`].
    pub(crate) fn has_varying_alpha(&self) -> bool {
        !self.0.downsampled[TextureEncoding::ColorWithOpacity as usize].is_empty()
    }

    /// Returns all mip levels, from the largest to 1×1.
    pub(crate) fn levels(&self, encoding: TextureEncoding) -> impl Iterator<Item = &MipLevel> {
        std::iter::once(&self.0.base).chain(&self.0.downsampled[encoding as usize])
    }
}

impl std::fmt::Debug for MeshTexture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [width, height] = self.size();
        write!(f, "MeshTexture({width}×{height})")
    }
}

fn downsample_mip(level: &MipLevel, encoding: TextureEncoding) -> Option<MipLevel> {
    let size = level.size.map(|side| (side / 2).max(1));
    // Two source texels per axis, or three for the last texel of an odd-sized axis.
    let source_range = |axis: usize, coordinate: usize| {
        let (from, to) = (level.size[axis] as usize, size[axis] as usize);
        coordinate * 2..if coordinate + 1 == to { from } else { coordinate * 2 + 2 }
    };
    (size != level.size).then(|| {
        MipLevel::from_rows(size, |y, row| {
            for (x, texel) in row.iter_mut().enumerate() {
                let block = source_range(1, y)
                    .flat_map(|y| &level.texels[y * level.size[0] as usize..][source_range(0, x)]);
                *texel = average_texels(block, encoding);
            }
        })
    })
}

#[inline]
fn average_texels<'a>(
    block: impl Iterator<Item = &'a [u8; 4]>,
    encoding: TextureEncoding,
) -> [u8; 4] {
    let mut sums = [0.0; 3];
    let mut weight_sum = 0.0;
    let mut alpha_sum = 0;
    let mut count = 0;
    block.for_each(|&[r, g, b, alpha]| {
        let (values, weight) = match encoding {
            TextureEncoding::Color => ([r, g, b].map(linear_from_srgb_byte), 1.0),
            // The colour of transparent texels must not bleed into cutout edges.
            TextureEncoding::ColorWithOpacity => {
                ([r, g, b].map(linear_from_srgb_byte), f32::from(alpha) + 0.01)
            }
            TextureEncoding::Data => ([r, g, b].map(f32::from), 1.0),
        };
        (0..3).for_each(|i| sums[i] += values[i] * weight);
        weight_sum += weight;
        alpha_sum += u32::from(alpha);
        count += 1;
    });
    let [r, g, b] = sums.map(|sum| match encoding {
        TextureEncoding::Color | TextureEncoding::ColorWithOpacity => {
            srgb_byte_from_linear(sum / weight_sum)
        }
        TextureEncoding::Data => (sum / weight_sum + 0.5) as u8,
    });
    [r, g, b, ((alpha_sum + count / 2) / count) as u8]
}
