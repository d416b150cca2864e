//! Parses and validates TTF and OTF fonts.

use std::sync::{Arc, LazyLock};

use cosmic_text::{
    fontdb::{Database, FaceInfo, Source},
    skrifa::{
        FontRef, MetadataProvider, Tag,
        prelude::{LocationRef, Size},
        raw::TableProvider,
    },
};

use crate::gpu::error::RenderError;

/// A TTF or OTF font whose tables have been checked. Clones share its bytes.
#[derive(Clone)]
pub struct Font {
    pub(super) face: FaceInfo,
    bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
    /// How far the baseline is below the middle of a line, in ems.
    pub(super) baseline: f32,
    facts: FontMetadata,
}

/// A font's metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FontMetadata {
    /// The name of its family.
    pub family: String,
    /// The number of glyphs.
    pub glyph_count: usize,
    /// Whether all glyphs have the same advance width.
    pub is_monospaced: bool,
}

impl Font {
    /// Parses a font, or the first font of a collection. It needs no device and can run on any
    /// thread.
    pub fn new(bytes: impl Into<Arc<[u8]>>) -> Result<Self, RenderError> {
        Self::parse(Arc::new(bytes.into())).map_err(RenderError::Font)
    }

    /// DejaVu Sans, which is built in.
    pub fn bundled() -> Self {
        static BUNDLED: LazyLock<Font> = LazyLock::new(|| {
            Font::parse(Arc::new(dejavu::sans::regular())).expect("the bundled font is valid")
        });
        BUNDLED.clone()
    }

    /// Returns its metadata.
    pub fn facts(&self) -> &FontMetadata {
        &self.facts
    }

    /// Returns whether its colour glyphs are only in an `SVG ` table, so that plain outlines are
    /// drawn in their place.
    pub fn has_only_svg_colors(&self) -> bool {
        self.read_tables().is_some_and(|font| has_only_svg_colors(&font))
    }

    pub(super) fn read_tables(&self) -> Option<FontRef<'_>> {
        FontRef::from_index((*self.bytes).as_ref(), 0).ok()
    }

    fn parse(bytes: Arc<dyn AsRef<[u8]> + Send + Sync>) -> Result<Self, String> {
        if matches!((*bytes).as_ref().first_chunk(), Some(b"wOFF" | b"wOF2")) {
            return Err("cannot read the WOFF format; convert the file to TTF or OTF".into());
        }
        let font = FontRef::from_index((*bytes).as_ref(), 0)
            .map_err(|error| format!("cannot parse the OpenType table directory: {error}"))?;
        let mut records =
            font.table_directory.table_records().iter().filter(|record| record.length() > 0);
        if let Some(record) = records.find(|record| font.table_data(record.tag()).is_none()) {
            return Err(format!("cannot read the `{}` table: the data is truncated", record.tag()));
        }
        let table_error =
            |table| format!("cannot read the `{table}` table: it is missing or invalid");
        let head = font.head().ok().filter(|head| (16..=16_384).contains(&head.units_per_em()));
        head.ok_or_else(|| table_error("head"))?;
        font.hmtx().map_err(|_| table_error("hmtx"))?;
        let glyphs = font.maxp().map_err(|_| table_error("maxp"))?.num_glyphs().into();
        if !font.charmap().has_map() {
            return Err(table_error("cmap"));
        }
        if font.outline_glyphs().format().is_none() && !has_bitmaps(&font) {
            return Err("cannot find glyph outlines or bitmaps".into());
        }
        if has_only_svg_colors(&font) && !has_visible_outlines(&font) {
            return Err("cannot draw glyphs that exist only in the `SVG ` table; use the font's COLR or bitmap version".into());
        }
        let metrics = font.metrics(Size::new(1.0), LocationRef::default());

        let mut database = Database::new();
        database.load_font_source(Source::Binary(bytes.clone()));
        let face =
            database.faces().find(|face| face.index == 0).ok_or_else(|| table_error("name"))?;
        let family = face.families.first().map(|(name, _)| name.clone()).unwrap_or_default();
        Ok(Self {
            face: face.clone(),
            bytes: Arc::clone(&bytes),
            baseline: (metrics.ascent + metrics.descent) / 2.0,
            facts: FontMetadata { family, glyph_count: glyphs, is_monospaced: face.monospaced },
        })
    }
}

fn has_bitmaps(font: &FontRef) -> bool {
    [b"CBDT", b"sbix"].iter().any(|tag| font.table_data(Tag::new(tag)).is_some())
}

fn has_only_svg_colors(font: &FontRef) -> bool {
    font.table_data(Tag::new(b"SVG ")).is_some() && !has_bitmaps(font) && font.colr().is_err()
}

fn has_visible_outlines(font: &FontRef) -> bool {
    let metrics = font.glyph_metrics(Size::unscaled(), LocationRef::default());
    let has_outline =
        |(_, glyph)| metrics.bounds(glyph).is_some_and(|bounds| bounds.x_max > bounds.x_min);
    font.charmap().mappings().any(has_outline)
}

impl std::fmt::Debug for Font {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Font({})", self.facts.family)
    }
}
