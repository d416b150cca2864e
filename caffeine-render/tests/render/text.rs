//! Tests for text layout, shaping, rasterisation, fonts and the glyph cache.

use caffeine_ecs::{AssetId, Transform};
use caffeine_math::{Color, Vec2};
use caffeine_render::*;

use crate::fixture_2d::*;

fn measure_text_bounds(fixture: &mut RenderFixture2D) -> [u32; 4] {
    find_pixel_bounds(&fixture.take_screenshot(), |pixel| pixel != BLACK).unwrap()
}

fn render_text(text: Text) -> Image {
    let mut fixture = RenderFixture2D::new(256, 128);
    fixture.world.spawn((text,));
    fixture.take_screenshot()
}

fn measure_width(text: &str) -> f32 {
    let mut fixture = RenderFixture2D::with_noop_device();
    let label = fixture.world.spawn((Text::new(text),));
    fixture.get_local_bounds(label).width
}

#[test]
fn text_is_positioned_by_pivot_and_picked_by_bounds() {
    let mut fixture = RenderFixture2D::new(256, 128);
    let label = fixture.world.spawn((Text { size: 40.0, ..Text::new("HH") },));
    let [left, top, width, height] = measure_text_bounds(&mut fixture);
    // DejaVu's capitals are 0.73 em high.
    assert!((28..=31).contains(&height) && (left + width / 2).abs_diff(128) <= 1);
    assert!((top + height / 2).abs_diff(64) <= 2);
    assert_eq!((fixture.pick(128.0, 64.0), fixture.pick(128.0, 20.0)), (Some(label), None));

    fixture.get_mut::<Text>(label).pivot = Vec2::new(0.0, 1.0);
    let [left, top, ..] = measure_text_bounds(&mut fixture);
    let bounds = fixture.get_local_bounds(label);
    assert!((128..136).contains(&left) && (64..78).contains(&top));
    assert_eq!((bounds.x, bounds.y, bounds.height), (0.0, -48.0, 48.0));
}

#[test]
fn lines_wrap_at_word_boundaries_and_align() {
    let render_wrapped =
        |text, align| render_text(Text { wrap_width: 120.0, align, ..Text::new(text) });
    for align in [TextAlign::Left, TextAlign::Center, TextAlign::Right] {
        let explicit_breaks = render_wrapped("one two\r\nthree\nfourteen", align);
        assert!(render_wrapped("one two three fourteen", align) == explicit_breaks, "{align:?}");
    }
    let left_edge =
        |align| find_pixel_bounds(&render_wrapped("I", align), |pixel| pixel != BLACK).unwrap()[0];
    assert!(left_edge(TextAlign::Left) < 72 && left_edge(TextAlign::Right) > 180);
    assert!(
        find_pixel_bounds(&render_wrapped("mmmmmmmmmmmm", TextAlign::Left), |pixel| pixel != BLACK)
            .unwrap()[2]
            <= 120
    );
}

#[test]
fn shaping_applies_kerning_ligatures_and_bidi() {
    assert!(measure_width("AV") < measure_width("A") + measure_width("V") - 1.0, "kerning");
    // A zero-width space forces the line through the full shaper.
    for line in ["AVATAR To. 1,234/56", "Очки: 17", "office"] {
        assert!(
            (measure_width(line) - measure_width(&format!("{line}\u{200b}"))).abs() < 0.01,
            "{line}"
        );
    }
    let mut fixture = RenderFixture2D::with_noop_device();
    fixture.world.spawn((Text::new("fi"),));
    fixture.world.spawn((Text::new("لا"),));
    assert_eq!(fixture.draw().glyphs, 2, "ligatures");
    assert!(render_text(Text::new("אב")) == render_text(Text::new("\u{202d}בא")), "right to left");
}

#[test]
fn text_is_rasterized_at_screen_resolution_for_any_zoom_scale_or_position() {
    let expected = render_text(Text { size: 48.0, ..Text::new("Crisp") });
    let mut fixture = RenderFixture2D::new(256, 128);
    fixture.world.spawn((make_transform(0.02, -0.03), Text { size: 6.0, ..Text::new("Crisp") }));
    fixture.draw();
    fixture.set_display(Display {
        width: 128,
        height: 64,
        scaling: Scaling::Letterbox,
        pixel_art: false,
    });
    fixture.camera.set_zoom(4.0);
    assert!(fixture.take_screenshot() == expected);
}

#[test]
fn outline_surrounds_glyphs_and_shadow_is_drawn_behind() {
    let red = Color::new(1.0, 0.0, 0.0, 1.0);
    let blue = Color::new(0.0, 0.0, 1.0, 1.0);
    let letter = Text { size: 60.0, outline_color: red, shadow_color: blue, ..Text::new("I") };
    let [left, top, width, height] =
        find_pixel_bounds(&render_text(letter.clone()), |pixel| pixel[0] > 127).unwrap();
    let screenshot = render_text(Text { outline: 3.0, shadow: Vec2::new(20.0, -5.0), ..letter });
    assert_eq!(screenshot.pixel(left + width / 2, top + height / 2), [255; 4]);
    assert_eq!(
        find_pixel_bounds(&screenshot, |pixel| pixel[0] > 127),
        Some([left - 3, top - 3, width + 6, height + 6])
    );
    let shadow = find_pixel_bounds(&screenshot, |pixel| pixel[2] > 127 && pixel[0] == 0);
    assert_eq!(shadow, Some([left + 17, top + 2, width + 6, height + 6]));
}

#[test]
fn text_is_sorted_with_sprites() {
    let mut fixture = RenderFixture2D::new(64, 64);
    let panel = fixture.make_solid_sprite(64, 64, BLUE);
    let label = fixture.world.spawn((panel, Text::new("█")));
    assert_eq!((fixture.take_screenshot().pixel(32, 32), fixture.draw().draw_calls), ([255; 4], 1));
    fixture.world.spawn((panel,));
    assert_eq!(fixture.take_screenshot().pixel(32, 32), BLUE);
    fixture.get_mut::<Text>(label).layer = 1;
    assert_eq!(fixture.take_screenshot().pixel(32, 32), [255; 4]);
    fixture.world.remove::<Text>(label);
    assert_eq!(fixture.take_screenshot().pixel(32, 32), BLUE);
}

#[test]
fn font_is_requested_and_bundled_font_is_fallback() {
    let mut fixture = RenderFixture2D::new(256, 128);
    let id = AssetId::random();
    let label = fixture.world.spawn((Text { font: Some(id), ..Text::new("illicit") },));
    let bundled = fixture.take_screenshot();
    assert!(bundled == render_text(Text::new("illicit")));
    assert_eq!(fixture.renderer.sprites().wanted_fonts(), [id]);

    let mono = Font::new(dejavu::sans_mono::bold()).unwrap();
    assert_eq!((&*mono.facts().family, mono.facts().is_monospaced), ("DejaVu Sans Mono", true));
    fixture.renderer.sprites_mut().set_font(id, &mono);
    assert!((fixture.get_local_bounds(label).width - 7.0 * 24.0 * 0.602).abs() < 0.1);
    assert!(
        fixture.take_screenshot() != bundled
            && fixture.renderer.sprites().wanted_fonts().is_empty()
    );

    // The monospaced font has no Hebrew.
    fixture.get_mut::<Text>(label).text = "אב".into();
    assert_eq!(fixture.get_local_bounds(label).width, measure_width("אב"));
    fixture.get_mut::<Text>(label).text = "illicit".into();
    fixture.renderer.sprites_mut().set_font_missing(id);
    assert!(
        fixture.take_screenshot() == bundled
            && fixture.renderer.sprites().wanted_fonts().is_empty()
    );
    fixture.renderer.sprites_mut().remove_font(id);
    assert_eq!(fixture.renderer.sprites().wanted_fonts(), [id]);
}

#[test]
fn corrupt_font_is_rejected_or_drawn_without_panic() {
    let font_bytes = dejavu::sans_mono::regular();
    for bytes in
        [&[][..], b"not a font at all", &font_bytes[..100], &font_bytes[..font_bytes.len() / 2]]
    {
        let error = Font::new(bytes).unwrap_err().to_string();
        assert!(error.starts_with("invalid font: cannot "), "{error}");
    }
    let mut fixture = RenderFixture2D::with_noop_device();
    let id = AssetId::random();
    let mut rng = fastrand::Rng::with_seed(1);
    fixture.world.spawn((Text {
        font: Some(id),
        outline: 1.0,
        ..Text::new("Sphinx of black quartz é")
    },));
    let mut glyph_count = 0;
    for _ in 0..30 {
        let mut bytes = font_bytes.to_vec();
        for _ in 0..2000 {
            bytes[rng.usize(300..font_bytes.len())] = rng.u8(..);
        }
        if let Ok(font) = Font::new(bytes) {
            fixture.renderer.sprites_mut().set_font(id, &font);
            glyph_count += fixture.draw().glyphs;
        }
    }
    assert!(glyph_count > 0);
}

#[test]
fn unusual_text_and_invalid_values_draw_without_panic() {
    let mut fixture = RenderFixture2D::with_noop_device();
    let label = fixture.world.spawn((Text::default(),));
    let long = "é".repeat(100_000);
    for text in ["", "\n\n", "\t\0\u{7}", "a\u{2029}א\rb\u{85}ب", "\u{301}\u{10ffff}🙂", &long]
    {
        fixture.get_mut::<Text>(label).text = text.into();
        assert!(fixture.draw().glyphs <= 1 << 16);
    }
    for value in [0.0, -1.0, 1e-30, 1e30, f32::NAN, f32::INFINITY] {
        let text = Text::new("odd text");
        *fixture.get_mut(label) = Text { size: value, ..text.clone() };
        fixture.draw();
        *fixture.get_mut(label) =
            Text { wrap_width: value, outline: value, shadow: Vec2::repeat(value), ..text };
        assert!(fixture.draw().glyphs <= 3 * 7);
    }
}

#[test]
fn changing_labels_are_not_reshaped_or_rerasterized() {
    let mut fixture = RenderFixture2D::with_noop_device();
    for i in 0..1000 {
        fixture.world.spawn((
            make_transform((i % 25 * 50 - 600) as f32, (i / 25 * 17 - 340) as f32),
            Text::default(),
        ));
    }
    fixture.world.spawn((make_transform(9000.0, 0.0), Text::default()));
    let mut draw_frame = |frame_index: usize| {
        for (i, (text, _)) in fixture.world.query_mut::<(&mut Text, &Transform)>().enumerate() {
            text.text = format!("HP {}", 10_000 + (i * 89 + frame_index * 7) % 90_000);
        }
        fixture.draw()
    };
    for frame_index in 0..3 {
        draw_frame(frame_index);
    }
    let stats = draw_frame(3);
    assert_eq!((stats.glyphs, stats.draw_calls, stats.sorted), (7000, 1, false));
    assert_eq!((stats.lines_shaped, stats.glyphs_rasterized), (0, 0));
    assert_eq!(fixture.draw().uploaded_bytes, 0);
}

#[test]
fn glyph_cache_is_bounded_and_eviction_preserves_output() {
    let mut fixture = RenderFixture2D::new(256, 128);
    fixture.world.spawn((Text::new("Stays"),));
    let before = fixture.take_screenshot();
    let growing =
        Text { color: Color::new(0.0, 0.0, 0.0, 0.0), ..Text::new("ABCDEFGHKMNOPQRSUVWXYZ") };
    let growing = fixture.world.spawn((growing,));
    let texels = (0..32).map(|step| {
        fixture.get_mut::<Text>(growing).size = 128.0 + step as f32 * 4.0;
        fixture.draw().glyph_texels
    });
    let texels: Vec<_> = texels.collect();
    assert!(!texels.is_sorted() && texels.iter().all(|&count| count < 6 << 20), "{texels:?}");
    assert!(fixture.take_screenshot() == before);
}

#[test]
fn dark_on_light_text_has_similar_weight_to_light_on_dark() {
    let measure_weight = |color, background, background_value: u8| {
        let mut fixture = RenderFixture2D::new(256, 32);
        fixture.background = background;
        fixture.world.spawn((Text { color, size: 14.0, ..Text::new("The quick brown fox") },));
        fixture
            .take_screenshot()
            .pixels()
            .iter()
            .map(|pixel| f32::from(pixel[0].abs_diff(background_value)))
            .sum::<f32>()
    };
    let ratio = measure_weight(Color::BLACK, Color::WHITE, 255)
        / measure_weight(Color::WHITE, Color::BLACK, 0);
    assert!((0.7..1.1).contains(&ratio), "{ratio}");
}
