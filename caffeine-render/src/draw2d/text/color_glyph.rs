//! Rasterises COLR version 1 glyphs, which swash does not support, with tiny-skia.

use caffeine_math::Vec2;
use cosmic_text::{
    Placement, SwashContent, SwashImage,
    skrifa::{
        FontRef, GlyphId, MetadataProvider, OutlineGlyphCollection,
        color::{self, Brush, ColorGlyphFormat, ColorPainter, CompositeMode},
        outline::OutlinePen,
        prelude::{LocationRef, Size},
        raw::{
            FontRead, TableProvider,
            tables::colr::{Colr, Paint},
            types::{BoundingBox, Uint24},
        },
    },
};
use tiny_skia::{BlendMode, FillRule, Mask, PathBuilder, Pixmap, PixmapPaint, Point, Transform};

use super::color_brush::Palette;

/// The region around a glyph's origin that can be painted, as left, bottom, right and top in ems.
const MAX_BOUNDS: [f32; 4] = [-1.0, -1.0, 3.0, 2.0];
/// The maximum depth of a paint graph. Each level can allocate two images.
const MAX_PAINT_DEPTH: usize = 32;
/// The maximum number of paints that one glyph visits. A paint graph can share nodes, so a small font
/// can describe exponentially many.
const MAX_PAINT_COUNT: usize = 1 << 14;

/// Rasterises glyph `index` at `size` pixels per em, offset by `subpixel_offset` pixels to the right.
/// Returns `None` if it has no valid COLR version 1 description within the limits.
pub(super) fn rasterize_color_glyph(
    font: &FontRef,
    index: u16,
    size: f32,
    subpixel_offset: f32,
    is_dark: bool,
) -> Option<SwashImage> {
    let glyph = font.color_glyphs().get_with_format(index.into(), ColorGlyphFormat::ColrV1)?;
    let table = font.colr().ok()?;
    count_paints(&table, &table.v1_base_glyph(index.into()).ok()??.0, 0)?;
    let max_bounds = MAX_BOUNDS.map(|ems| ems * size);
    let clip_box = glyph.bounding_box(LocationRef::default(), Size::new(size));
    let bounds =
        clip_box.map_or(max_bounds, |clip| [clip.x_min, clip.y_min, clip.x_max, clip.y_max]);
    let [left, bottom] = [0, 1].map(|i| bounds[i].max(max_bounds[i]).floor());
    let [right, top] = [2, 3].map(|i| (bounds[i].min(max_bounds[i]) + subpixel_offset).ceil());
    let scale = size / f32::from(font.head().ok()?.units_per_em());
    let palettes = font.color_palettes();
    let palette = palettes.get(0);
    let mut painter = GlyphPainter {
        outlines: font.outline_glyphs(),
        palette: Palette {
            colors: palette.as_ref().map_or(&[], |palette| palette.colors()),
            foreground: if is_dark { 0 } else { u8::MAX },
        },
        layer: Pixmap::new((right - left) as u32, (top - bottom) as u32)?,
        outer_layers: Vec::new(),
        clips: Vec::new(),
        pixel_from_font: Transform::from_row(scale, 0.0, 0.0, -scale, subpixel_offset - left, top),
        outer_transforms: Vec::new(),
    };
    glyph.paint(LocationRef::default(), &mut painter).ok()?;
    Some(crop_to_image(&painter.layer, left as i32, top as i32))
}

/// Returns the number of paints that skrifa visits for `paint`, or `None` if that or the depth exceeds
/// its limit. skrifa's own traversal cannot be cancelled.
fn count_paints(table: &Colr, paint: &Paint, depth: usize) -> Option<usize> {
    let count_child =
        |child: Paint| (depth < MAX_PAINT_DEPTH).then(|| count_paints(table, &child, depth + 1))?;
    let is_in_range = |count: &usize| *count < MAX_PAINT_COUNT;
    let descendant_count = match paint {
        Paint::ColrLayers(layers) => {
            (0..usize::from(layers.num_layers())).try_fold(0, |sum, index| {
                let (layer, _) =
                    table.v1_layer(layers.first_layer_index() as usize + index).ok()?;
                Some(sum + count_child(layer)?).filter(is_in_range)
            })?
        }
        Paint::ColrGlyph(glyph) => {
            count_child(table.v1_base_glyph(glyph.glyph_id().into()).ok()??.0)?
        }
        // skrifa visits the child again if it is more than a transformed brush.
        Paint::Glyph(glyph) => 2 * count_child(glyph.paint().ok()?)?,
        Paint::Composite(composite) => {
            count_child(composite.source_paint().ok()?)?
                + count_child(composite.backdrop_paint().ok()?)?
        }
        // Formats 12 to 31 are transforms, in which the child's offset follows the format.
        _ if paint.format() >= 12 => {
            let data = paint.offset_data();
            let offset = data.read_at::<Uint24>(1).ok()?.to_u32();
            count_child(Paint::read(data.split_off(offset as usize)?).ok()?)?
        }
        _ => 0,
    };
    Some(descendant_count + 1).filter(is_in_range)
}

/// Converts the part of `pixmap` that is not transparent. `left` and `top` locate `pixmap` relative to
/// the glyph's origin.
fn crop_to_image(pixmap: &Pixmap, left: i32, top: i32) -> SwashImage {
    let mut min = [u32::MAX; 2];
    let mut end = [0; 2];
    for (pixel, index) in pixmap.pixels().iter().zip(0..) {
        if pixel.alpha() > 0 {
            let position = [index % pixmap.width(), index / pixmap.width()];
            min = [0, 1].map(|i| min[i].min(position[i]));
            end = [0, 1].map(|i| end[i].max(position[i] + 1));
        }
    }
    let min = [0, 1].map(|i| min[i].min(end[i]));
    let positions = (min[1]..end[1]).flat_map(|y| (min[0]..end[0]).map(move |x| (x, y)));
    let colors = positions.filter_map(|(x, y)| Some(pixmap.pixel(x, y)?.demultiply()));
    SwashImage {
        content: SwashContent::Color,
        placement: Placement {
            left: left + min[0] as i32,
            top: top - min[1] as i32,
            width: end[0] - min[0],
            height: end[1] - min[1],
        },
        data: colors
            .flat_map(|color| [color.red(), color.green(), color.blue(), color.alpha()])
            .collect(),
        ..SwashImage::default()
    }
}

struct GlyphPainter<'a> {
    outlines: OutlineGlyphCollection<'a>,
    palette: Palette<'a>,
    layer: Pixmap,
    /// The enclosing layers, each with the mode that composites the next layer onto it.
    outer_layers: Vec<(Pixmap, CompositeMode)>,
    /// Each mask is already intersected with the previous one.
    clips: Vec<Mask>,
    pixel_from_font: Transform,
    outer_transforms: Vec<Transform>,
}

impl GlyphPainter<'_> {
    fn push_clip_path(&mut self, path: PathBuilder) {
        let Some(mut mask) = Mask::new(self.layer.width(), self.layer.height()) else { return };
        if let Some(path) = path.finish() {
            mask.fill_path(&path, FillRule::Winding, true, self.pixel_from_font);
        }
        if let Some(outer_mask) = self.clips.last() {
            for (coverage, &outer) in mask.data_mut().iter_mut().zip(outer_mask.data()) {
                *coverage = (u16::from(*coverage) * u16::from(outer) / 255) as u8;
            }
        }
        self.clips.push(mask);
    }
}

impl ColorPainter for GlyphPainter<'_> {
    fn push_transform(&mut self, color::Transform { xx, yx, xy, yy, dx, dy }: color::Transform) {
        self.outer_transforms.push(self.pixel_from_font);
        self.pixel_from_font =
            self.pixel_from_font.pre_concat(Transform::from_row(xx, yx, xy, yy, dx, dy));
    }

    fn pop_transform(&mut self) {
        self.pixel_from_font = self.outer_transforms.pop().unwrap_or(self.pixel_from_font);
    }

    fn push_clip_glyph(&mut self, glyph_id: GlyphId) {
        let mut pen = PathPen(PathBuilder::new());
        let outline = self.outlines.get(glyph_id);
        if outline.is_some_and(|outline| outline.draw(Size::unscaled(), &mut pen).is_err()) {
            pen.0.clear();
        }
        self.push_clip_path(pen.0);
    }

    fn push_clip_box(&mut self, BoundingBox { x_min, y_min, x_max, y_max }: BoundingBox<f32>) {
        let mut path = PathBuilder::new();
        if let Some(rect) = tiny_skia::Rect::from_ltrb(x_min, y_min, x_max, y_max) {
            path.push_rect(rect);
        }
        self.push_clip_path(path);
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn fill(&mut self, brush: Brush<'_>) {
        let Some(font_from_pixel) = self.pixel_from_font.invert() else { return };
        let width = self.layer.width() as usize;
        let mask = self.clips.last().map(Mask::data);
        for (index, pixel) in self.layer.data_mut().as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let coverage = mask.map_or(u8::MAX, |mask| mask[index]);
            if coverage == 0 {
                continue;
            }
            let mut point =
                Point::from_xy((index % width) as f32 + 0.5, (index / width) as f32 + 0.5);
            font_from_pixel.map_point(&mut point);
            if let Some(color) = self.palette.sample_brush(&brush, Vec2::new(point.x, point.y)) {
                let source = color.map(|channel| channel * f32::from(coverage) / 255.0);
                for (destination, channel) in pixel.iter_mut().zip(source) {
                    *destination =
                        (channel + f32::from(*destination) * (1.0 - source[3] / 255.0) + 0.5) as u8;
                }
            }
        }
    }

    fn push_layer(&mut self, mode: CompositeMode) {
        if let Some(layer) = Pixmap::new(self.layer.width(), self.layer.height()) {
            self.outer_layers.push((std::mem::replace(&mut self.layer, layer), mode));
        }
    }

    fn pop_layer(&mut self) {
        let Some((outer_layer, mode)) = self.outer_layers.pop() else { return };
        let source = std::mem::replace(&mut self.layer, outer_layer);
        let paint = PixmapPaint { blend_mode: to_blend_mode(mode), ..PixmapPaint::default() };
        self.layer.draw_pixmap(0, 0, source.as_ref(), &paint, Transform::identity(), None);
    }
}

struct PathPen(PathBuilder);

impl OutlinePen for PathPen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, cx0: f32, cy0: f32, x: f32, y: f32) {
        self.0.quad_to(cx0, cy0, x, y);
    }

    fn curve_to(&mut self, cx0: f32, cy0: f32, cx1: f32, cy1: f32, x: f32, y: f32) {
        self.0.cubic_to(cx0, cy0, cx1, cy1, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

fn to_blend_mode(mode: CompositeMode) -> BlendMode {
    match mode {
        CompositeMode::Src => BlendMode::Source,
        CompositeMode::Dest => BlendMode::Destination,
        CompositeMode::SrcOver => BlendMode::SourceOver,
        CompositeMode::DestOver => BlendMode::DestinationOver,
        CompositeMode::SrcIn => BlendMode::SourceIn,
        CompositeMode::DestIn => BlendMode::DestinationIn,
        CompositeMode::SrcOut => BlendMode::SourceOut,
        CompositeMode::DestOut => BlendMode::DestinationOut,
        CompositeMode::SrcAtop => BlendMode::SourceAtop,
        CompositeMode::DestAtop => BlendMode::DestinationAtop,
        CompositeMode::Xor => BlendMode::Xor,
        CompositeMode::Plus => BlendMode::Plus,
        CompositeMode::Screen => BlendMode::Screen,
        CompositeMode::Overlay => BlendMode::Overlay,
        CompositeMode::Darken => BlendMode::Darken,
        CompositeMode::Lighten => BlendMode::Lighten,
        CompositeMode::ColorDodge => BlendMode::ColorDodge,
        CompositeMode::ColorBurn => BlendMode::ColorBurn,
        CompositeMode::HardLight => BlendMode::HardLight,
        CompositeMode::SoftLight => BlendMode::SoftLight,
        CompositeMode::Difference => BlendMode::Difference,
        CompositeMode::Exclusion => BlendMode::Exclusion,
        CompositeMode::Multiply => BlendMode::Multiply,
        CompositeMode::HslHue => BlendMode::Hue,
        CompositeMode::HslSaturation => BlendMode::Saturation,
        CompositeMode::HslColor => BlendMode::Color,
        CompositeMode::HslLuminosity => BlendMode::Luminosity,
        // The specification treats an unknown mode as this one.
        _ => BlendMode::Clear,
    }
}
