//! Caches rasterised glyphs in the atlas, per size and subpixel offset, and builds the quads of a
//! text.

use caffeine_math::{Color, Vec2};
use cosmic_text::SwashCache;
use foldhash::HashMap;

use super::{
    Text,
    glyph_image::GlyphImage,
    shaper::{Glyph, GlyphId, Shaper},
};
use crate::{
    draw2d::sprite::{QuadBuildContext, QuadStyle, SpriteRenderer},
    texture::atlas::{AtlasEntry, TextureAtlas},
};

/// The cache budget in texels: one atlas page. It grows to twice one frame's working set if that is
/// larger.
const TEXEL_BUDGET: usize = 2048 * 2048;
/// The hard limit in texels. Beyond it, new glyphs are not drawn.
const MAX_TEXELS: usize = 16 * TEXEL_BUDGET;
/// The atlas's allocation granularity in texels. A blank glyph counts as one cell.
const ATLAS_CELL_SIZE: u32 = 16;
/// The maximum raster size in pixels per em. Larger text is magnified.
const MAX_RASTER_SIZE: f32 = 256.0;
/// Below this raster size, glyphs are positioned to a quarter of a pixel.
const SUBPIXEL_SIZE_THRESHOLD: f32 = 40.0;

#[derive(Default)]
pub(super) struct GlyphCache {
    entries: HashMap<GlyphKey, Option<CachedGlyph>>,
    texel_count: usize,
    /// The texels used by the first frame after the last eviction, once that frame has ended.
    working_set_texels: Option<usize>,
    /// Incremented when the cache is cleared, which invalidates every style built from it.
    pub(super) generation: u32,
    rasterizer: Option<SwashCache>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GlyphKey {
    shaper_id: u32,
    id: GlyphId,
    size_bits: u32,
    /// In quarters of a pixel, as is `outline`.
    subpixel_offset: u8,
    outline: u16,
    is_dark: bool,
}

struct CachedGlyph {
    entry: AtlasEntry,
    style: QuadStyle,
    corner: Vec2,
    is_colored: bool,
}

/// The resolution at which one text is rasterised.
#[derive(Clone, Copy, Default)]
pub(super) struct RasterScale {
    /// Pixels per em.
    size: f32,
    texels_per_unit: f32,
    /// The resolution of the grid on which rows start: design pixels in pixel art, and else texels.
    row_steps_per_unit: f32,
}

impl RasterScale {
    /// Returns the scale for text of `size` units, or `None` if it is under one pixel. Sizes are
    /// quantised so that zooming reuses glyphs; without perspective, a texel is still exactly one
    /// pixel.
    pub(super) fn new(size: f32, pixels_per_unit: f32, is_perspective: bool) -> Option<Self> {
        let pixels = Some(size * pixels_per_unit).filter(|&pixels| pixels >= 1.0)?;
        if is_perspective || pixels > MAX_RASTER_SIZE {
            let stepped = ((pixels.log2() * 2.0).ceil() / 2.0).exp2().min(MAX_RASTER_SIZE);
            let texels_per_unit = stepped / size;
            return Some(Self {
                size: stepped,
                texels_per_unit,
                row_steps_per_unit: texels_per_unit,
            });
        }
        // A pixel font is sharp only at exact multiples of its size, so integer sizes are kept.
        let is_integer = (pixels - pixels.round()).abs() < 1e-3;
        let step = if is_integer { 1.0 } else { (pixels.log2().floor() - 5.0).exp2() };
        Some(Self {
            size: (pixels / step).round() * step,
            texels_per_unit: pixels_per_unit,
            row_steps_per_unit: pixels_per_unit,
        })
    }

    /// Returns this scale with rows that start on a grid of `steps_per_unit`, if that is positive.
    pub(super) fn with_row_snapping(self, steps_per_unit: f32) -> Self {
        if steps_per_unit > 0.0 {
            Self { row_steps_per_unit: steps_per_unit, ..self }
        } else {
            self
        }
    }

    /// Returns whether the scales differ only by rounding error, such as that caused by rotation.
    pub(super) fn is_approximately_equal(self, other: Self) -> bool {
        [
            self.texels_per_unit / other.texels_per_unit,
            self.row_steps_per_unit / other.row_steps_per_unit,
        ]
        .iter()
        .all(|ratio| (ratio - 1.0).abs() < 1e-5)
    }
}

impl GlyphCache {
    /// Clears the cache if it exceeds its budget. Call it before a frame's first glyph.
    pub(super) fn evict_if_over_budget(&mut self, atlas: &mut TextureAtlas) {
        let working_set = *self.working_set_texels.get_or_insert(self.texel_count);
        if self.texel_count > TEXEL_BUDGET.max(2 * working_set).min(MAX_TEXELS - 1) {
            let entries = self.entries.drain().filter_map(|(_, cached)| Some(cached?.entry));
            for entry in entries {
                atlas.free(entry);
            }
            self.texel_count = 0;
            self.working_set_texels = None;
            self.generation += 1;
        }
    }

    pub(super) fn texel_count(&self) -> usize {
        self.texel_count
    }

    /// Appends to `styles` the quads of the shadow, outline and fill of `text`, in that order.
    pub(super) fn append_styles(
        &mut self,
        (text, glyphs): (&Text, &[Glyph]),
        tint: Color,
        shaper: &mut Shaper,
        raster_scale: RasterScale,
        context: &mut QuadBuildContext,
        styles: &mut Vec<QuadStyle>,
    ) {
        let RasterScale { size, texels_per_unit, row_steps_per_unit } = raster_scale;
        let texels_per_step = texels_per_unit / row_steps_per_unit;
        // The bias keeps rounding error from moving a row that starts on exactly half a step.
        let snap_to_texel = |units: f32| {
            ((units * row_steps_per_unit + 0.501).floor() * texels_per_step + 0.5).floor()
        };
        let outline = ((text.outline * texels_per_unit).min(size / 4.0) * 4.0).round() as u16;
        let fade = |color: Color| Color { a: color.a * text.color.a, ..color };
        let layers = [
            (text.shadow != Vec2::zeros()).then(|| (fade(text.shadow_color), text.shadow, outline)),
            (outline > 0).then(|| (fade(text.outline_color), Vec2::zeros(), outline)),
            Some((text.color, Vec2::zeros(), 0)),
        ];
        let tint = tint.to_premultiplied_linear();
        let subpixel_steps = if size < SUBPIXEL_SIZE_THRESHOLD { 4.0 } else { 1.0 };
        for (layer_index, (color, offset, outline)) in
            layers.into_iter().enumerate().filter_map(|(i, layer)| Some((i, layer?)))
        {
            let is_dark = color.r.max(color.g).max(color.b) < 0.5;
            let color = color.to_premultiplied_linear();
            let color: [f32; 4] = std::array::from_fn(|i| color[i] * tint[i]);
            let offset = (offset * texels_per_unit).map(f32::round);
            // `floor` is a library call, so each row's origin is snapped only once.
            let mut row_origin = None;
            let mut snapped_origin = Vec2::zeros();
            for glyph in glyphs {
                if row_origin.replace(glyph.row_origin) != Some(glyph.row_origin) {
                    snapped_origin = glyph.row_origin.map(snap_to_texel);
                }
                let position = snapped_origin + glyph.position * texels_per_unit;
                let x = (position.x * subpixel_steps + 0.5).floor() / subpixel_steps;
                let left = x.floor();
                let subpixel_offset = ((x - left) * 4.0) as u8;
                let key = GlyphKey {
                    shaper_id: shaper.id,
                    id: glyph.id,
                    size_bits: size.to_bits(),
                    subpixel_offset,
                    outline,
                    is_dark,
                };
                let Some(cached) = self.get_or_rasterize(key, shaper, context) else { continue };
                let low = Vec2::new(left, (position.y + 0.5).floor()) + offset + cached.corner;
                let high = low + Vec2::from(cached.entry.size.map(|side| side as f32));
                let keeps_colors = cached.is_colored && layer_index == layers.len() - 1;
                let style =
                    cached.style.with_tint(if keeps_colors { [color[3]; 4] } else { color });
                styles.push(style.with_corners(low / texels_per_unit, high / texels_per_unit));
            }
        }
    }

    #[inline]
    fn get_or_rasterize(
        &mut self,
        key: GlyphKey,
        shaper: &mut Shaper,
        context: &mut QuadBuildContext,
    ) -> Option<&CachedGlyph> {
        use std::collections::hash_map::Entry::{Occupied, Vacant};

        let vacant = match self.entries.entry(key) {
            Occupied(found) => return found.into_mut().as_ref(),
            Vacant(_) if self.texel_count >= MAX_TEXELS => return None,
            Vacant(vacant) => vacant,
        };
        let size = f32::from_bits(key.size_bits);
        let subpixel_offset = f32::from(key.subpixel_offset) / 4.0;
        let image = shaper.rasterize(
            key.id,
            size,
            subpixel_offset,
            key.is_dark,
            self.rasterizer.get_or_insert_with(SwashCache::new),
        );
        let image = image
            .and_then(|image| GlyphImage::new(&image, f32::from(key.outline) / 4.0, key.is_dark));
        let [width, height] = image.as_ref().map_or([1; 2], |image| image.level.size);
        self.texel_count += (width.next_multiple_of(ATLAS_CELL_SIZE)
            * height.next_multiple_of(ATLAS_CELL_SIZE)) as usize;
        context.stats.glyphs_rasterized += 1;
        let cached = image.map(|GlyphImage { level, corner, is_colored }| {
            let entry = context.atlas.add_image(level);
            let style = QuadStyle::new(&SpriteRenderer::default(), Ok(&entry));
            CachedGlyph {
                entry,
                style,
                corner: corner.map(|coordinate| coordinate as f32).into(),
                is_colored,
            }
        });
        vacant.insert(cached).as_ref()
    }
}
