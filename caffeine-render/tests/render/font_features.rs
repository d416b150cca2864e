//! Tests for pixel fonts, ligatures and colour glyphs, on fonts that are built here.

use caffeine_ecs::{AssetId, EntityId};
use caffeine_render::*;

use crate::fixture_2d::*;

/// Encodes big-endian 16-bit words. A negative value is stored in two's complement.
fn encode_words(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|&word| (word as u16).to_be_bytes()).collect()
}

fn encode_tag(tag: &[u8; 4]) -> [i32; 2] {
    [0, 2].map(|index| i32::from(tag[index]) << 8 | i32::from(tag[index + 1]))
}

/// Builds a font of 5 pixels per em, with 100 units each. `a` to `d` are glyphs 1 to 4: squares of 4
/// pixels, with an advance of 5. Glyph 5 is blank, and has an advance of 1.
fn build_font(extra_tables: &[(&[u8; 4], Vec<u8>)]) -> Result<Font, RenderError> {
    let square = [1, 0, 0, 400, 400, 3, 0, 0x101, 0x101, 0, 0, 400, 0, 0, 400, 0, -400];
    let mut head = [0; 27];
    head[0] = 1;
    head[6..10].copy_from_slice(&[0x5f0f, 0x3cf5, 3, 500]);
    let mut tables = vec![
        (
            b"cmap",
            encode_words(&[0, 1, 3, 10, 0, 12, 12, 0, 0, 28, 0, 0, 0, 1, 0, 97, 0, 100, 0, 1]),
        ),
        (b"glyf", encode_words(&square.repeat(4))),
        (b"head", encode_words(&head)),
        (b"hhea", encode_words(&[1, 0, 400, -100, 0, 500, 0, 0, 400, 1, 0, 0, 0, 0, 0, 0, 0, 6])),
        (b"hmtx", encode_words(&[[500, 0].repeat(5), vec![100, 0]].concat())),
        (b"loca", encode_words(&[0, 0, 17, 34, 51, 68, 68])),
        (b"maxp", encode_words(&[1, 0, 6, 4, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0])),
        (b"name", encode_words(&[0, 2, 30, 3, 1, 0x409, 1, 2, 0, 3, 1, 0x409, 6, 2, 0, 84])),
    ];
    tables.extend_from_slice(extra_tables);
    tables.sort();
    let mut file = encode_words(&[1, 0, tables.len() as i32, 0, 0, 0]);
    let mut offset = file.len() + 16 * tables.len();
    for (tag, table) in &tables {
        file.extend(*tag);
        file.extend(encode_words(&[0, 0, 0, offset as i32, 0, table.len() as i32]));
        offset += table.len();
    }
    file.extend(tables.into_iter().flat_map(|(_, table)| table));
    Font::new(file)
}

/// Builds a GSUB table whose `liga` feature is one `subtable` of `lookup_type`. Lookup 0, for
/// contextual rules, replaces `a` with glyph 5.
fn build_substitution_table(lookup_type: i32, subtable: &[i32]) -> Vec<u8> {
    let scripts = [&[1][..], &encode_tag(b"DFLT"), &[8, 4, 0, 0, 0xffff, 1, 0]].concat();
    let features = [&[1][..], &encode_tag(b"liga"), &[8, 0, 1, 1]].concat();
    let lookups = [2, 6, 26, 1, 0, 1, 8, 1, 6, 4, 1, 1, 1, lookup_type, 0, 1, 8];
    encode_words(&[&[1, 0, 10, 30, 44][..], &scripts, &features, &lookups, subtable].concat())
}

/// Builds a font whose `a` is its square filled with the COLR version 1 `paint`. The palette is red
/// and blue.
fn build_color_font(paint: &[u8]) -> Font {
    let header = encode_words(&[1, 0, 0, 0, 0, 0, 0, 0, 34, 0, 0, 0, 0, 0, 0, 0, 0]);
    let base_glyphs = encode_words(&[0, 1, 1, 0, 10]);
    let colr = [&header[..], &base_glyphs, &[10, 0, 0, 6, 0, 1], paint].concat();
    let cpal = encode_words(&[0, 2, 1, 2, 0, 14, 0, 0, 0xffff, 0xff00, 0xff]);
    build_font(&[(b"COLR", colr), (b"CPAL", cpal)]).unwrap()
}

/// Encodes a gradient paint of `format` from red to blue.
fn encode_gradient(format: u8, geometry: &[i32]) -> Vec<u8> {
    let stops = encode_words(&[2, 0, 0, 0x4000, 0x4000, 1, 0x4000]);
    [&[format, 0, 0, 4 + 2 * geometry.len() as u8][..], &encode_words(geometry), &[0], &stops]
        .concat()
}

fn spawn_text(fixture: &mut RenderFixture2D, font: &Font, text: &str, size: f32) -> EntityId {
    let id = AssetId::random();
    fixture.renderer.sprites_mut().set_font(id, font);
    fixture.world.spawn((Text { font: Some(id), size, ..Text::new(text) },))
}

#[test]
fn centred_pixel_font_of_odd_width_has_no_grey_pixels() {
    let font = build_font(&[]).unwrap();
    for (scale, pixel_art) in [(1, true), (3, true), (13, true), (1, false)] {
        let mut fixture = RenderFixture2D::new(24 * scale, 24 * scale);
        fixture.set_display(Display {
            width: 24,
            height: 24,
            scaling: Scaling::Letterbox,
            pixel_art,
        });
        spawn_text(&mut fixture, &font, "abc\nab", 5.0);
        let image = fixture.take_screenshot();
        let count_pixels = |color| image.pixels().iter().filter(|&&pixel| pixel == color).count();
        let expected_count = (5 * 16 * scale * scale) as usize;
        assert_eq!(count_pixels([255; 4]), expected_count, "scale {scale}");
        assert_eq!(count_pixels(BLACK), image.pixels().len() - expected_count, "scale {scale}");
        let bounds = find_color_bounds(&image, [255; 4]).unwrap();
        assert!(bounds.iter().all(|edge| edge % scale == 0), "{bounds:?} at scale {scale}");
    }
}

#[test]
fn ligatures_and_contextual_rules_longer_than_a_pair_apply() {
    let coverages = [1, 1, 1, 1, 1, 2, 1, 1, 3];
    let ligature = vec![1, 8, 1, 14, 1, 1, 1, 1, 4, 5, 3, 2, 3];
    let context = [&[3, 3, 1, 16, 22, 28, 0, 0][..], &coverages].concat();
    let lookahead = [&[3, 0, 1, 20, 2, 26, 32, 1, 0, 0][..], &coverages].concat();
    let backtrack = vec![1, 8, 1, 14, 1, 1, 1, 1, 4, 2, 2, 3, 1, 0, 1, 0, 0];
    for (lookup_type, subtable, text, expected_width) in [
        (4, &ligature, "dabc", 6.0),
        (4, &ligature, "abd", 15.0),
        (5, &context, "abc", 11.0),
        (6, &lookahead, "abc", 11.0),
        (6, &backtrack, "cba", 11.0),
    ] {
        let font = build_font(&[(b"GSUB", build_substitution_table(lookup_type, subtable))]);
        let mut fixture = RenderFixture2D::with_noop_device();
        let label = spawn_text(&mut fixture, &font.unwrap(), text, 5.0);
        let width = fixture.get_local_bounds(label).width;
        assert!(
            (width - expected_width).abs() < 0.01,
            "lookup type {lookup_type}, {text}: {width}"
        );
    }
}

#[test]
fn colr_v1_glyphs_are_drawn_with_solid_gradient_and_composite_paints() {
    let red = [2, 0, 0, 0x40, 0];
    let blue = [2, 0, 1, 0x40, 0];
    // The expected dominant channel at the left, right and top edges of the square, and near its centre.
    for (paint, expected) in [
        (red.to_vec(), "rrrr"),
        (encode_gradient(4, &[0, 0, 400, 0, 0, 400]), "rbrr"),
        (encode_gradient(6, &[200, 200, 0, 200, 200, 200]), "bbbr"),
        (encode_gradient(8, &[200, 200, -0x4000, 0x4000]), "rrrr"),
        (encode_gradient(8, &[200, 200, -0x4000, 0]), "brbb"),
        // Red is composited with the mode `DestOver` onto blue.
        ([&[32, 0, 0, 8, 4, 0, 0, 13][..], &red, &blue].concat(), "bbbb"),
    ] {
        let mut fixture = RenderFixture2D::new(64, 64);
        spawn_text(&mut fixture, &build_color_font(&paint), "a", 50.0);
        let image = fixture.take_screenshot();
        let [left, top, width, height] = find_pixel_bounds(&image, |pixel| pixel != BLACK).unwrap();
        assert_eq!([width, height], [40; 2]);
        let channels = [[1, 17], [38, 17], [16, 1], [17, 18]].map(|[x, y]| {
            match image.pixel(left + x, top + y) {
                [red, 0, blue, 255] if red > blue => 'r',
                [_, 0, 128..=255, 255] => 'b',
                _ => '?',
            }
        });
        assert_eq!(String::from_iter(channels), expected, "{paint:?}");
    }
}

#[test]
fn exponential_paint_graph_falls_back_to_plain_outline() {
    // Each composite paint uses the next as both its source and its backdrop.
    let paint = [[32, 0, 0, 8, 3, 0, 0, 8].repeat(28), vec![2, 0, 0, 0x40, 0]].concat();
    let mut fixture = RenderFixture2D::new(64, 64);
    spawn_text(&mut fixture, &build_color_font(&paint), "a", 50.0);
    assert_eq!(fixture.take_screenshot().pixel(32, 32), [255; 4]);
}

#[test]
fn unsupported_font_formats_are_named() {
    assert!(Font::new(&b"wOF2 and so on"[..]).unwrap_err().to_string().contains("WOFF"));
    assert!(build_font(&[(b"SVG ", vec![0; 12])]).is_ok(), "the outlines are the fallback");
}

#[test]
#[ignore = "needs the directory of real files that CAFFEINE_CORPUS names"]
fn corpus_color_fonts_draw_a_yellow_smiley() {
    let corpus = std::env::var_os("CAFFEINE_CORPUS").expect("CAFFEINE_CORPUS is not set");
    let directory = std::path::Path::new(&corpus).join("font/color-fonts");
    for name in ["glyf_colr_1.ttf", "cff_colr_1.otf", "sbix.ttf"] {
        let bytes = std::fs::read(directory.join(format!("twemoji_smiley-{name}"))).unwrap();
        let mut fixture = RenderFixture2D::new(96, 96);
        spawn_text(&mut fixture, &Font::new(bytes).unwrap(), "😊", 48.0);
        let image = fixture.take_screenshot();
        let is_yellow = |pixel: &&[u8; 4]| pixel[0] > 240 && pixel[1] > 190 && pixel[2] < 100;
        let yellow_count = image.pixels().iter().filter(is_yellow).count();
        assert!(yellow_count > 1000, "{name} has {yellow_count} yellow pixels");
    }
}
