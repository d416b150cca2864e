//! Builds the ImGui font atlas from the bundled text and icon fonts and any system fallback fonts.

use std::sync::LazyLock;

use imgui::{FontAtlas, FontConfig, FontGlyphRanges, FontSource};
use lucide_icons::Icon;

use super::system_fonts::SystemFonts;

/// The height of ordinary text at scale 1, in pixels.
pub(super) const TEXT_SIZE: f32 = 15.0;
const HEADING_SIZE: f32 = 30.0;

/// Latin, Greek, Cyrillic, Vietnamese, punctuation, arrows and the replacement character, as pairs of
/// first and last.
const TEXT_RANGES: &[u32] =
    &[0x20, 0x24f, 0x370, 0x52f, 0x1e00, 0x1eff, 0x2010, 0x2027, 0x2190, 0x2193, 0xfffd, 0xfffd, 0];
const ICON_RANGES: &[u32] = &[0xe000, 0xefff, 0];

/// The few icons that are also drawn large. All of them would fill the atlas.
static LARGE_ICON_RANGES: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let icons = [
        Icon::Coffee,
        Icon::Folder,
        Icon::File,
        Icon::Image,
        Icon::Box,
        Icon::Package,
        Icon::FileCode,
        Icon::Clapperboard,
        Icon::Settings,
        Icon::Volume2,
        Icon::Square,
        Icon::Type,
        Icon::Map,
        Icon::AlertTriangle,
    ];
    let mut codes = icons.map(|icon| u32::from(icon.unicode()));
    codes.sort_unstable();
    codes.into_iter().flat_map(|code| [code, code]).chain([0]).collect()
});

pub(super) fn is_bundled(character: char) -> bool {
    let mut ranges = TEXT_RANGES.as_chunks().0.iter().chain(ICON_RANGES.as_chunks().0);
    character.is_ascii() || ranges.any(|&[first, last]| (first..=last).contains(&character.into()))
}

/// Rebuilds `atlas` with the text font, into which icons and fallback glyphs are merged, and then
/// the heading font.
pub(super) fn build_atlas(atlas: &mut FontAtlas, scale: f32, system_fonts: &SystemFonts) {
    let source = |data, size: f32, ranges: &'static [u32], y_offset: f32| FontSource::TtfData {
        data,
        size_pixels: (size * scale).round(),
        config: Some(FontConfig {
            glyph_ranges: FontGlyphRanges::from_slice(ranges),
            glyph_offset: [0.0, (y_offset * scale).round()],
            oversample_h: if ranges == TEXT_RANGES { 2 } else { 1 },
            rasterizer_multiply: 1.1,
            ..FontConfig::default()
        }),
    };
    let text = dejavu::sans::regular();
    let icons = lucide_icons::LUCIDE_FONT_BYTES;
    let mut sources =
        vec![source(text, TEXT_SIZE, TEXT_RANGES, 0.0), source(icons, TEXT_SIZE, ICON_RANGES, 3.0)];
    // The binding requires `'static` ranges. This leaks a few bytes for each new Unicode block.
    sources.extend(
        system_fonts
            .sources()
            .map(|(file, ranges)| source(file, TEXT_SIZE + 2.0, ranges.leak(), 0.0)),
    );
    atlas.clear();
    atlas.add_font(&sources);
    atlas.add_font(&[
        source(text, HEADING_SIZE, &[0x20, 0x7e, 0], 0.0),
        source(icons, HEADING_SIZE, &LARGE_ICON_RANGES, 5.0),
    ]);
}
