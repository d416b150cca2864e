//! The packed GPU record of a quad's size, texture region, colour and sampling flags.

use std::sync::LazyLock;

use caffeine_math::{Color, Rect2D, Vec2};

use super::{Filter, SpriteRenderer};
use crate::texture::atlas::AtlasEntry;

const NEAREST_BIT: u32 = 1 << 3;
const PAGE_SHIFT: u32 = 4;
const TRANSPOSED_BIT: u32 = 1 << 12;
const SHEET_SHIFT: u32 = 13;

/// All of a quad's data except its pose, laid out as `QuadStyle` in `sprite.wgsl`.
#[derive(Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct QuadStyle {
    /// The left, bottom, right and top edges in the sprite's own space.
    quad: [f32; 4],
    /// The sheet's texel coordinates at those edges.
    texels: [f32; 4],
    /// The range of texels that may be sampled: the inclusive minimum, then the exclusive maximum.
    bounds: [u16; 4],
    /// Linear and premultiplied.
    color: [u16; 4],
    /// From the lowest bit: the coarsest usable mip level, the filter, the page, whether it is
    /// transposed, the sheet.
    flags: u32,
}

impl QuadStyle {
    /// `texture` is `Ok` with the sprite's atlas entry, or `Err` with a placeholder to stretch over
    /// its region.
    pub(crate) fn new(sprite: &SpriteRenderer, texture: Result<&AtlasEntry, &AtlasEntry>) -> Self {
        let (Ok(entry) | Err(entry)) = texture;
        let region = get_sprite_region(sprite, entry);
        let sampled_region = if texture.is_ok() { region } else { get_full_region(entry) };
        let low = -region.size().component_mul(&sprite.pivot);
        let high = low + region.size();

        let mut texels = [0.0; 4];
        let mut bounds = [0; 4];
        let mut max_mip_level = entry.max_mip_level;
        let scale = 1.0 / (1 << entry.skipped_levels) as f32;
        // Texels run down the image, while a sprite's Y runs up.
        for (axis, reversed) in [sprite.flip_x, !sprite.flip_y].into_iter().enumerate() {
            let (start, end) = (sampled_region.min()[axis], sampled_region.max()[axis]);
            let (from, to) = if reversed { (end, start) } else { (start, end) };
            texels[axis] = entry.origin[axis] as f32 + from * scale;
            texels[axis + 2] = entry.origin[axis] as f32 + to * scale;

            let size = entry.size[axis];
            let first_texel = (start as u32).min(size - 1) >> entry.skipped_levels;
            // The padding repeats the image's edge, so a region that reaches the edge may use it.
            let end_texel = match end.ceil() as u32 {
                end_texel if end_texel >= size => entry.padded_size[axis],
                end_texel => (end_texel >> entry.skipped_levels).max(first_texel + 1),
            };
            while first_texel.next_multiple_of(1 << max_mip_level) + (1 << max_mip_level)
                > end_texel
            {
                max_mip_level -= 1;
            }
            bounds[axis] = (entry.origin[axis] + first_texel) as u16;
            bounds[axis + 2] = (entry.origin[axis] + end_texel) as u16;
        }
        let filter = if sprite.filter == Filter::Nearest { NEAREST_BIT } else { 0 };
        Self {
            quad: [low.x, low.y, high.x, high.y],
            texels,
            bounds,
            color: pack_color(sprite.color),
            flags: max_mip_level | filter | entry.page << PAGE_SHIFT | entry.sheet << SHEET_SHIFT,
        }
    }

    pub(super) fn sheet(&self) -> usize {
        (self.flags >> SHEET_SHIFT) as usize
    }

    /// The sprite's rectangle in its own space.
    pub(crate) fn quad(&self) -> Rect2D {
        let [left, bottom, right, top] = self.quad;
        Rect2D::new(left, bottom, right - left, top - bottom)
    }

    /// Returns the quad's maximum distance from the pivot along local X and Y.
    #[inline]
    pub(super) fn max_extent(&self) -> [f32; 2] {
        let [left, bottom, right, top] = self.quad.map(f32::abs);
        [left.max(right), bottom.max(top)]
    }

    /// Returns this style with the quad's corners at `min` and `max`.
    #[inline]
    pub(crate) fn with_corners(self, min: Vec2, max: Vec2) -> Self {
        Self { quad: [min.x, min.y, max.x, max.y], ..self }
    }

    #[inline]
    pub(super) fn with_color(self, color: Color) -> Self {
        Self { color: pack_color(color), ..self }
    }

    /// Returns this style with its colour multiplied by `tint`, which is linear and premultiplied.
    #[inline]
    pub(crate) fn with_tint(self, tint: [f32; 4]) -> Self {
        let channel = |i: usize| (f32::from(self.color[i]) * tint[i] + 0.5) as u16;
        Self { color: std::array::from_fn(channel), ..self }
    }

    /// Returns this style with the image's X and Y axes swapped.
    #[inline]
    pub(crate) fn with_transpose(self) -> Self {
        Self { flags: self.flags | TRANSPOSED_BIT, ..self }
    }

    /// Returns this style with nearest filtering and an integer corner, so that texels align with
    /// pixels.
    #[inline]
    pub(crate) fn with_pixel_art(self) -> Self {
        let low = self.quad().min().map(f32::floor);
        Self { flags: self.flags | NEAREST_BIT, ..self.with_corners(low, low + self.quad().size()) }
    }

    /// Returns whether the quad is opaque at the local `point`, or `None` if `point` is outside it.
    /// `entry` is its texture, if loaded.
    pub(crate) fn is_opaque_at(&self, point: Vec2, entry: Option<&AtlasEntry>) -> Option<bool> {
        let quad = self.quad();
        let uv = quad.contains(point).then(|| (point - quad.min()).component_div(&quad.size()))?;
        let uv = if self.flags & TRANSPOSED_BIT == 0 { uv } else { uv.yx() };
        let covers = |entry: &AtlasEntry| {
            let [x, y] = [0, 1].map(|i| {
                let texel = self.texels[i] + (self.texels[i + 2] - self.texels[i]) * uv[i];
                let texel = (texel - entry.origin[i] as f32) * (1 << entry.skipped_levels) as f32;
                (texel as u32).min(entry.size[i] - 1) as usize
            });
            entry.alpha_mask.is_opaque(y * entry.size[0] as usize + x)
        };
        Some(self.color[3] > 0 && entry.is_none_or(covers))
    }
}

/// Converts `color` to linear, premultiplied 16-bit channels. The lookup table is accurate to 16
/// bits and much faster than `powf`.
#[inline]
fn pack_color(color: Color) -> [u16; 4] {
    const STEPS: usize = 512;
    static LINEAR: LazyLock<[f32; STEPS + 2]> = LazyLock::new(|| {
        std::array::from_fn(|i| Color::new(i as f32 / STEPS as f32, 0.0, 0.0, 1.0).to_linear()[0])
    });
    let linear = &*LINEAR;
    let alpha = color.a.clamp(0.0, 1.0) * 65535.0;
    let channel = |srgb: f32| {
        let table_position = srgb.clamp(0.0, 1.0) * STEPS as f32;
        let (low, high) = (linear[table_position as usize], linear[table_position as usize + 1]);
        (low + (high - low) * (table_position - table_position as u32 as f32)) * alpha
    };
    [channel(color.r), channel(color.g), channel(color.b), alpha].map(|value| (value + 0.5) as u16)
}

fn get_full_region(entry: &AtlasEntry) -> Rect2D {
    Rect2D::new(0.0, 0.0, entry.size[0] as f32, entry.size[1] as f32)
}

fn get_sprite_region(sprite: &SpriteRenderer, entry: &AtlasEntry) -> Rect2D {
    sprite
        .region
        .filter(|region| region.width > 0.0 && region.height > 0.0)
        .unwrap_or_else(|| get_full_region(entry))
}
