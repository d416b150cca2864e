//! Evaluates the solid and gradient brushes of COLR version 1 glyphs at a point.

use caffeine_math::Vec2;
use cosmic_text::skrifa::{
    color::{Brush, Color, ColorStop, Extend},
    raw::types::Point,
};

/// The colours that a glyph's brushes index.
pub(super) struct Palette<'a> {
    pub(super) colors: &'a [Color],
    /// The grey level of the text's own colour, which any index outside `colors` selects.
    pub(super) foreground: u8,
}

impl Palette<'_> {
    /// Returns the premultiplied RGBA colour of `brush` at `point` in font units, from 0 to 255, or
    /// `None` where it does not paint.
    pub(super) fn sample_brush(&self, brush: &Brush, point: Vec2) -> Option<[f32; 4]> {
        let to_vector = |point: Point<f32>| Vec2::new(point.x, point.y);
        let (offset, stops, extend) = match *brush {
            Brush::Solid { palette_index, alpha } => {
                return Some(self.get_color(palette_index, alpha));
            }
            Brush::LinearGradient { p0, p1, color_stops, extend } => {
                let axis = to_vector(p1 - p0);
                ((point - to_vector(p0)).dot(&axis) / axis.norm_squared(), color_stops, extend)
            }
            Brush::RadialGradient { c0, r0, c1, r1, color_stops, extend } => {
                let offset =
                    compute_radial_offset(point - to_vector(c0), to_vector(c1 - c0), r0, r1)?;
                (offset, color_stops, extend)
            }
            Brush::SweepGradient { c0, start_angle, end_angle, color_stops, extend } => {
                let direction = point - to_vector(c0);
                // skrifa gives clockwise angles.
                let angle = (-direction.y).atan2(direction.x).to_degrees().rem_euclid(360.0);
                ((angle - start_angle) / (end_angle - start_angle), color_stops, extend)
            }
        };
        let offset = match extend {
            Extend::Repeat => offset.rem_euclid(1.0),
            Extend::Reflect => 1.0 - (offset.rem_euclid(2.0) - 1.0).abs(),
            _ => offset,
        };
        self.interpolate_stops(stops, offset)
    }

    fn interpolate_stops(&self, stops: &[ColorStop], offset: f32) -> Option<[f32; 4]> {
        let next_index = stops.partition_point(|stop| stop.offset <= offset);
        let previous = stops.get(next_index.saturating_sub(1))?;
        let next = stops.get(next_index).unwrap_or(previous);
        let span = next.offset - previous.offset;
        let weight = if span > 0.0 { (offset - previous.offset) / span } else { 0.0 };
        let [from, to] =
            [previous, next].map(|stop| self.get_color(stop.palette_index, stop.alpha));
        Some(std::array::from_fn(|i| from[i] + (to[i] - from[i]) * weight))
    }

    fn get_color(&self, palette_index: u16, alpha: f32) -> [f32; 4] {
        let [red, green, blue, palette_alpha] = match self.colors.get(usize::from(palette_index)) {
            Some(color) => [color.red, color.green, color.blue, color.alpha],
            None => [self.foreground, self.foreground, self.foreground, u8::MAX],
        };
        let alpha = alpha.clamp(0.0, 1.0) * f32::from(palette_alpha) / 255.0;
        [red, green, blue, u8::MAX].map(|channel| f32::from(channel) * alpha)
    }
}

/// Returns the greatest `t` for which `point` is on the circle with centre `t * end_center` and a
/// radius, interpolated from `start_radius` to `end_radius`, that is not negative.
fn compute_radial_offset(
    point: Vec2,
    end_center: Vec2,
    start_radius: f32,
    end_radius: f32,
) -> Option<f32> {
    let radius_change = end_radius - start_radius;
    // The coefficients of a t² − 2 b t + c = 0.
    let a = end_center.norm_squared() - radius_change * radius_change;
    let b = point.dot(&end_center) + start_radius * radius_change;
    let c = point.norm_squared() - start_radius * start_radius;
    // This form of the roots stays accurate as `a` approaches 0.
    let q = b + (b * b - a * c).sqrt().copysign(b);
    let is_valid = |t: &f32| t.is_finite() && start_radius + t * radius_change >= 0.0;
    [q / a, c / q].into_iter().filter(is_valid).reduce(f32::max)
}
