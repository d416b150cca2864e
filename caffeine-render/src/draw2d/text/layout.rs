//! Lays out the glyphs of a [`Text`], using the fonts that are set on the renderer.

use std::collections::BTreeSet;

use caffeine_ecs::AssetId;
use caffeine_math::{Rect2D, Vec2};
use foldhash::HashMap;

use super::{
    Font, Text, TextAlign,
    shaper::{Glyph, GlyphRow, Shaper},
};

/// Text past this many bytes is not drawn.
const MAX_TEXT_BYTES: usize = 1 << 16;
/// The paragraph separators, which must not be passed to the shaper.
const LINE_BREAKS: [char; 8] =
    ['\n', '\r', '\u{1c}', '\u{1d}', '\u{1e}', '\u{85}', '\u{2028}', '\u{2029}'];

#[derive(Default)]
pub(super) struct FontCache {
    /// The bundled font is under `None`, once some text has used it.
    shapers: HashMap<Option<AssetId>, Shaper>,
    pub(super) requested: BTreeSet<AssetId>,
    last_shaper_id: u32,
    rows: Vec<GlyphRow>,
}

/// Positioned glyphs and the rectangle of their block, in local space.
#[derive(Default)]
pub(super) struct TextLayout {
    pub(super) glyphs: Vec<Glyph>,
    pub(super) block: Rect2D,
}

impl FontCache {
    pub(super) fn set(&mut self, id: AssetId, font: Option<Font>) {
        self.requested.remove(&id);
        self.last_shaper_id += 1;
        match font {
            Some(font) => self.shapers.insert(Some(id), Shaper::new(&font, self.last_shaper_id)),
            None => self.shapers.remove(&Some(id)),
        };
    }

    /// Returns the shaper of `font`. If that is not set, adds it to `requested` and returns the
    /// bundled font's shaper.
    pub(super) fn get_shaper(&mut self, font: Option<AssetId>) -> &mut Shaper {
        let loaded = font.filter(|_| self.shapers.contains_key(&font));
        self.requested.extend(font.filter(|_| loaded.is_none()));
        self.shapers.entry(loaded).or_insert_with(|| Shaper::new(&Font::bundled(), 0))
    }

    pub(super) fn take_lines_shaped(&mut self) -> usize {
        self.shapers.values_mut().map(|shaper| std::mem::take(&mut shaper.lines_shaped)).sum()
    }

    pub(super) fn compute_layout(
        &mut self,
        text: &Text,
        TextLayout { glyphs, block }: &mut TextLayout,
    ) {
        let mut rows = std::mem::take(&mut self.rows);
        let shaper = self.get_shaper(text.font);
        let wrap_width = Some(text.wrap_width / text.size).filter(|&width| width > 0.0);
        glyphs.clear();
        let lines =
            text.text[..text.text.floor_char_boundary(MAX_TEXT_BYTES)].split_inclusive('\n');
        let lines = lines.map(|line| line.trim_end_matches('\n').trim_end_matches('\r'));
        for line in lines.flat_map(|line| line.split(LINE_BREAKS)) {
            shaper.shape_line(line, wrap_width, glyphs, &mut rows);
        }

        let width =
            wrap_width.unwrap_or_else(|| rows.iter().map(|row| row.width).fold(0.0, f32::max));
        let size = Vec2::new(width, rows.len().max(1) as f32 * text.line_spacing);
        let low = -size.component_mul(&text.pivot);
        let align_factor = match text.align {
            TextAlign::Left => 0.0,
            TextAlign::Center => 0.5,
            TextAlign::Right => 1.0,
        };
        let mut start = 0;
        for (index, row) in rows.drain(..).enumerate() {
            let baseline = size.y - (index as f32 + 0.5) * text.line_spacing - shaper.baseline;
            let origin = low + Vec2::new((width - row.width) * align_factor, baseline);
            let row = &mut glyphs[std::mem::replace(&mut start, row.end)..row.end];
            for glyph in row {
                glyph.position *= text.size;
                glyph.row_origin = origin * text.size;
            }
        }
        *block = Rect2D::from_corners(low * text.size, (low + size) * text.size);
        self.rows = rows;
    }
}

impl Text {
    /// Returns whether `self` and `other` produce the same glyph layout.
    pub(super) fn has_same_layout(&self, other: &Self) -> bool {
        let layout_inputs = |text: &Self| {
            (text.font, text.size, text.align, text.wrap_width, text.line_spacing, text.pivot)
        };
        layout_inputs(self) == layout_inputs(other) && self.text == other.text
    }
}
