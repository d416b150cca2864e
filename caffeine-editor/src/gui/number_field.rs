//! Number fields, which are dragged, or typed in after a click. Typed text may be arithmetic.

use std::fmt::LowerExp;

use imgui::{Drag, SliderFlags, StyleColor, internal::DataTypeKind};

use super::{Gui, expression::evaluate_expression, raw, theme};

/// A smaller magnitude is rounding error, and is shown as 0.
const MIN_SHOWN_MAGNITUDE: f64 = 1e-6;

/// The type of a floating-point field.
pub(crate) trait Float: DataTypeKind + LowerExp + Into<f64> + PartialEq {
    /// The number of significant digits that are shown, and that a drag rounds to.
    const DIGIT_COUNT: usize;

    fn from_f64(value: f64) -> Self;
}

impl Float for f32 {
    const DIGIT_COUNT: usize = 7;

    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    const DIGIT_COUNT: usize = 12;

    fn from_f64(value: f64) -> Self {
        value
    }
}

impl Gui<'_> {
    /// Draws a field that clamps its edits to `min` and `max`. Returns whether `number` changed.
    pub(crate) fn draw_float_field<T: Float>(
        &self,
        label: &str,
        number: &mut T,
        speed: f32,
        [min, max]: [T; 2],
    ) -> bool {
        let id = raw::compute_item_id(self, label);
        let new_value = if let Some(text) = raw::get_typed_number_text(self, id) {
            self.draw_typed_number(label, text, evaluate_expression)
        } else {
            let available_width = self.calc_item_width() - self.px(8.0);
            let shown = format_to_fit((*number).into(), T::DIGIT_COUNT, |text| {
                self.calc_text_size(text)[0] <= available_width
            });
            // Typing starts from text that parses to the exact value.
            let is_dragged = raw::get_active_item_id(self) == id && self.is_any_mouse_down();
            let exact_digit_count = if is_dragged { 0 } else { count_exact_digits(*number) };
            // ImGui shows the text before `##`, and edits and rounds with the format after it.
            let format = format!("{shown}##%.{}g", exact_digit_count.max(T::DIGIT_COUNT));
            let mut copy = *number;
            let drag = Drag::new(label).speed(speed).display_format(format);
            let is_edited = drag.build(self, &mut copy);
            self.mark(format_args!("number:{shown}"));
            Some(copy.into()).filter(|value: &f64| is_edited && !value.is_nan())
        };
        new_value.is_some_and(|value| {
            let clamped = T::from_f64(value.max(min.into()).min(max.into()));
            std::mem::replace(number, clamped) != clamped
        })
    }

    /// Like [`draw_float_field`](Self::draw_float_field). A typed fraction is rounded.
    pub(crate) fn draw_integer_field(
        &self,
        label: &str,
        number: &mut i64,
        speed: f32,
        [min, max]: [i64; 2],
    ) -> bool {
        let Some(text) = raw::get_typed_number_text(self, raw::compute_item_id(self, label)) else {
            let drag = Drag::new(label).speed(speed).range(min, max);
            return drag.flags(SliderFlags::ALWAYS_CLAMP).build(self, number);
        };
        // An `f64` cannot represent every `i64`, so a plain integer is parsed directly.
        let parse = |text: &str| {
            text.trim()
                .parse::<i64>()
                .ok()
                .or_else(|| Some(evaluate_expression(text)?.round() as i64))
        };
        self.draw_typed_number(label, text, parse).is_some_and(|value| {
            let clamped = value.max(min).min(max);
            std::mem::replace(number, clamped) != clamped
        })
    }

    /// Continues the text edit that ImGui's drag widget began, without its character filter and
    /// parser. If the text changed, returns its value, or the initial value while it is invalid.
    fn draw_typed_number<T>(
        &self,
        label: &str,
        raw::TypedText { mut current, initial }: raw::TypedText,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let is_invalid = parse(&current).is_none();
        let _color = is_invalid.then(|| self.push_style_color(StyleColor::Text, theme::ERROR));
        let is_edited = self.input_text(label, &mut current).build();
        is_edited.then(|| parse(&current).or_else(|| parse(&initial))).flatten()
    }
}

/// Returns the number of significant digits in the shortest text that parses to `number`.
fn count_exact_digits(number: impl LowerExp) -> usize {
    let text = format!("{number:e}");
    text.chars().take_while(|&character| character != 'e').filter(char::is_ascii_digit).count()
}

/// Formats `number` with the most significant digits, up to `max_digit_count`, that `fits` accepts.
/// Clipping the text instead would hide its sign or exponent.
fn format_to_fit(number: f64, max_digit_count: usize, fits: impl Fn(&str) -> bool) -> String {
    if number.abs() < MIN_SHOWN_MAGNITUDE {
        return "0".into();
    } else if !number.is_finite() {
        return number.to_string();
    }
    let exponent = number.abs().log10().floor() as i32;
    let mut text = String::new();
    for digit_count in (1..=max_digit_count).rev() {
        if exponent < 12 {
            let decimal_count = (digit_count as i32 - 1).saturating_sub(exponent).max(0) as usize;
            text = trim_trailing_zeros(&format!("{number:.decimal_count$}")).into();
            if fits(&text) {
                break;
            }
        }
        let scientific = format!("{number:.*e}", digit_count - 1);
        let (mantissa, power) = scientific.split_once('e').unwrap_or((&scientific, "0"));
        text = format!("{}e{power}", trim_trailing_zeros(mantissa));
        // A number such as −0.25 reads better with a digit less than with an exponent.
        if !(-3..4).contains(&exponent) && fits(&text) {
            break;
        }
    }
    text
}

fn trim_trailing_zeros(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}
