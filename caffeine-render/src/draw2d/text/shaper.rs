//! Shapes lines of text into glyphs with cosmic-text. All lengths are in ems.

use std::panic::{AssertUnwindSafe, catch_unwind};

use caffeine_math::Vec2;
use cosmic_text::{
    Align, Attrs, AttrsList, BufferLine, CacheKey, CacheKeyFlags, Command, Ellipsize, Family,
    FontSystem, Hinting, LineEnding, Shaping, SwashCache, SwashImage, Wrap,
    fontdb::{self, Database, FaceInfo, Language},
    skrifa::{GlyphId16, MetadataProvider},
};
use foldhash::HashMap;

use super::{Font, color_glyph::rasterize_color_glyph, context_rules::is_in_context_rule};

const PRIMARY_FAMILY: &str = "own";
const SPACES_PER_TAB: u16 = 4;
const MAX_CACHED_PAIRS: usize = 1 << 16;
/// The maximum distance of an outline point from its origin, in ems. Only a corrupt glyph exceeds
/// it, and its image could exhaust memory.
const MAX_GLYPH_EXTENT: f32 = 8.0;

/// A shaper for one font, with the bundled font as the only fallback. System fonts are not used.
pub(super) struct Shaper {
    /// Unique among the shapers of a renderer.
    pub(super) id: u32,
    pub(super) baseline: f32,
    /// Lines that went through cosmic-text since this was last reset.
    pub(super) lines_shaped: usize,
    font_system: FontSystem,
    /// The primary and the fallback font, as in `faces`.
    fonts: [Font; 2],
    faces: [fontdb::ID; 2],
    weight: fontdb::Weight,
    /// The cached shaping result for each (previous, current) character pair, or `None` if the pair
    /// needs full shaping, as a ligature does.
    pair_cache: HashMap<(Option<char>, char), Option<PairMetrics>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct GlyphId {
    is_fallback: bool,
    index: u16,
}

#[derive(Clone, Copy)]
pub(super) struct Glyph {
    pub(super) id: GlyphId,
    /// Its origin on the baseline relative to `row_origin`, with Y up.
    pub(super) position: Vec2,
    /// The left end of its row's baseline, which layout sets.
    pub(super) row_origin: Vec2,
}

/// The end index of a row in the glyph list, and its width.
#[derive(Clone, Copy)]
pub(super) struct GlyphRow {
    pub(super) end: usize,
    pub(super) width: f32,
}

#[derive(Clone, Copy)]
struct PairMetrics {
    id: GlyphId,
    offset_from_previous: f32,
    advance: f32,
}

impl Shaper {
    pub(super) fn new(font: &Font, id: u32) -> Self {
        let mut database = Database::new();
        let faces =
            [(font, PRIMARY_FAMILY), (&Font::bundled(), "bundled")].map(|(source, family)| {
                // Register both faces with the requested style, so that neither is skipped or
                // synthetically slanted.
                database.push_face_info(FaceInfo {
                    families: vec![(family.into(), Language::English_UnitedStates)],
                    weight: font.face.weight,
                    style: fontdb::Style::Normal,
                    stretch: fontdb::Stretch::Normal,
                    ..source.face.clone()
                })
            });
        Self {
            id,
            baseline: font.baseline,
            lines_shaped: 0,
            font_system: FontSystem::new_with_locale_and_db("en-US".into(), database),
            fonts: [font.clone(), Font::bundled()],
            faces,
            weight: font.face.weight,
            pair_cache: HashMap::default(),
        }
    }

    /// Shapes `line`, wrapping at `width`, and appends the result to `glyphs` and `rows`.
    pub(super) fn shape_line(
        &mut self,
        line: &str,
        width: Option<f32>,
        glyphs: &mut Vec<Glyph>,
        rows: &mut Vec<GlyphRow>,
    ) {
        let start = glyphs.len();
        match self
            .shape_by_pairs(line, glyphs)
            .filter(|&line_width| width.is_none_or(|max_width| line_width <= max_width))
        {
            Some(width) => rows.push(GlyphRow { end: glyphs.len(), width }),
            None => {
                glyphs.truncate(start);
                self.shape_fully(line, width, glyphs, rows);
            }
        }
    }

    /// Rasterises a glyph at `size` pixels per em, offset by `subpixel_offset` pixels to the right.
    pub(super) fn rasterize(
        &mut self,
        id: GlyphId,
        size: f32,
        subpixel_offset: f32,
        is_dark: bool,
        cache: &mut SwashCache,
    ) -> Option<SwashImage> {
        let face = self.faces[usize::from(id.is_fallback)];
        let (key, ..) = CacheKey::new(
            face,
            id.index,
            size,
            (subpixel_offset, 0.0),
            self.weight,
            CacheKeyFlags::empty(),
        );
        let is_in_range = |command: &Command| {
            let points = match *command {
                Command::MoveTo(a) | Command::LineTo(a) => [a; 3],
                Command::QuadTo(a, b) => [a, b, b],
                Command::CurveTo(a, b, c) => [a, b, c],
                Command::Close => return true,
            };
            points.iter().all(|point| point.length() <= size * MAX_GLYPH_EXTENT)
        };
        catch_font_panic(|| {
            let tables = self.fonts[usize::from(id.is_fallback)].read_tables()?;
            if let Some(image) =
                rasterize_color_glyph(&tables, id.index, size, subpixel_offset, is_dark)
            {
                return Some(image);
            }
            let outline = cache.get_outline_commands_uncached(&mut self.font_system, key);
            outline.unwrap_or_default().iter().all(is_in_range).then_some(())?;
            cache.get_image_uncached(&mut self.font_system, key)
        })?
    }

    /// The fast path: lays out `line` from cached character pairs and returns its width, or `None`
    /// if it needs full shaping. It is sufficient for text such as scores and timers.
    fn shape_by_pairs(&mut self, line: &str, glyphs: &mut Vec<Glyph>) -> Option<f32> {
        let (mut previous, mut x, mut width) = (None, 0.0, 0.0);
        for character in line.chars() {
            let metrics = self.get_pair_metrics(previous.replace(character), character)?;
            x += metrics.offset_from_previous;
            width = x + metrics.advance;
            glyphs.push(Glyph {
                id: metrics.id,
                position: Vec2::new(x, 0.0),
                row_origin: Vec2::zeros(),
            });
        }
        Some(width)
    }

    #[inline]
    fn get_pair_metrics(&mut self, previous: Option<char>, character: char) -> Option<PairMetrics> {
        // Latin, Greek and Cyrillic, without controls, soft hyphens or combining marks.
        let is_simple = matches!(
            character,
            ' '..='~' | '\u{a0}'..='\u{ac}' | '\u{ae}'..='\u{24f}' | '\u{386}'..='\u{481}'
        );
        let pair = is_simple.then_some((previous, character))?;
        self.pair_cache.get(&pair).copied().unwrap_or_else(|| {
            if self.pair_cache.len() >= MAX_CACHED_PAIRS {
                self.pair_cache.clear();
            }
            let metrics = self.compute_pair_metrics(previous, character);
            *self.pair_cache.entry(pair).or_insert(metrics)
        })
    }

    fn compute_pair_metrics(
        &mut self,
        previous: Option<char>,
        character: char,
    ) -> Option<PairMetrics> {
        let (mut glyphs, mut rows) = (Vec::new(), Vec::new());
        let line: String = previous.into_iter().chain([character]).collect();
        self.shape_fully(&line, None, &mut glyphs, &mut rows);
        match (previous, &glyphs[..], &rows[..]) {
            (None, [only], [row]) if only.position == Vec2::zeros() => {
                Some(PairMetrics { id: only.id, offset_from_previous: 0.0, advance: row.width })
            }
            (Some(previous), [first, second], _)
                if first.position == Vec2::zeros() && second.position.y == 0.0 =>
            {
                let (before, alone) = (
                    self.get_pair_metrics(None, previous)?,
                    self.get_pair_metrics(None, character)?,
                );
                ((first.id, second.id) == (before.id, alone.id)
                    && !self.depends_on_context([previous, character], [first.id, second.id]))
                .then_some(PairMetrics { offset_from_previous: second.position.x, ..alone })
            }
            _ => None,
        }
    }

    /// Returns whether further characters can change the shaping of `characters`, whose glyphs in
    /// isolation are `glyphs`. That is so for the first two letters of a longer ligature.
    fn depends_on_context(&self, characters: [char; 2], glyphs: [GlyphId; 2]) -> bool {
        let test_rules = || {
            let tables = self.fonts[usize::from(glyphs[0].is_fallback)].read_tables()?;
            // A rule may run before or after the substitutions of single glyphs.
            let [firsts, seconds] = [0, 1].map(|i| {
                let nominal = tables.charmap().map(characters[i]).unwrap_or_default();
                [GlyphId16::new(glyphs[i].index), GlyphId16::new(nominal.to_u32() as u16)]
            });
            let mut pairs: Vec<_> = firsts
                .into_iter()
                .flat_map(|first| seconds.map(|second| [first, second]))
                .collect();
            pairs.dedup();
            Some(pairs.into_iter().any(|pair| is_in_context_rule(&tables, pair)))
        };
        glyphs[0].is_fallback == glyphs[1].is_fallback
            && catch_font_panic(test_rules).flatten().unwrap_or(true)
    }

    fn shape_fully(
        &mut self,
        line: &str,
        width: Option<f32>,
        glyphs: &mut Vec<Glyph>,
        rows: &mut Vec<GlyphRow>,
    ) {
        self.lines_shaped += 1;
        let attrs = Attrs::new().family(Family::Name(PRIMARY_FAMILY)).weight(self.weight);
        let mut line =
            BufferLine::new(line, LineEnding::None, AttrsList::new(&attrs), Shaping::Advanced);
        line.set_align(Some(Align::Left));
        let wrap = if width.is_some() { Wrap::WordOrGlyph } else { Wrap::None };
        catch_font_panic(|| {
            line.layout(
                &mut self.font_system,
                1.0,
                width,
                wrap,
                Ellipsize::None,
                None,
                SPACES_PER_TAB,
                Hinting::Disabled,
            );
        });
        for row in line.layout_opt().into_iter().flatten() {
            // A right-to-left row need not start at 0.
            let left = row.glyphs.iter().map(|glyph| glyph.x).fold(f32::MAX, f32::min);
            glyphs.extend(row.glyphs.iter().map(|glyph| Glyph {
                id: GlyphId { is_fallback: glyph.font_id != self.faces[0], index: glyph.glyph_id },
                position: Vec2::new(glyph.x - left + glyph.x_offset, glyph.y_offset - glyph.y),
                row_origin: Vec2::zeros(),
            }));
            rows.push(GlyphRow { end: glyphs.len(), width: row.w });
        }
    }
}

/// Returns `None` if `operation` panics. The font libraries can panic on corrupt table contents,
/// which validation cannot rule out.
fn catch_font_panic<T>(operation: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(operation)).ok()
}
