//! Lua's conversions between floats and text. They follow `printf` and `strtod` in the "C" locale,
//! except that NaN has no sign, since that differs between processors.

use std::ffi::{CStr, c_char, c_int};

const DEFAULT_PRECISION: usize = 6;
/// The hexadecimal digits in the fraction of an `f64`.
const FRACTION_DIGITS: usize = 13;

/// Writes `number` to `buffer` as a C string, and returns its length.
///
/// # Safety
/// `buffer` must have `size` writable bytes, at least one, and `format` must be a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn caffeine_lua_format_float(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    number: f64,
) -> c_int {
    // SAFETY: guaranteed by the caller. At most `size` bytes are written.
    unsafe {
        let format = CStr::from_ptr(format).to_string_lossy();
        let text = Conversion::parse(&format).format_number(number);
        let length = text.len().min(size - 1);
        buffer.copy_from_nonoverlapping(text.as_ptr().cast(), length);
        buffer.add(length).write(0);
        length as c_int
    }
}

/// Parses the decimal number that `text` starts with. Sets `end` to the first byte after it, or to
/// `text` if there is none.
///
/// # Safety
/// `text` must be a C string, and `end` must be writable.
#[unsafe(no_mangle)]
unsafe extern "C" fn caffeine_lua_parse_float(text: *const c_char, end: *mut *const c_char) -> f64 {
    // SAFETY: guaranteed by the caller. `length` is within the string.
    unsafe {
        let (number, length) = parse_prefix(CStr::from_ptr(text).to_bytes()).unwrap_or_default();
        end.write(text.add(length));
        number
    }
}

/// Returns the number after any white space in `text`, and the index of its end.
fn parse_prefix(text: &[u8]) -> Option<(f64, usize)> {
    let start = text.iter().take_while(|byte| matches!(byte, b'\t'..=b'\r' | b' ')).count();
    let is_numeral = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E');
    let end = start + text[start..].iter().take_while(is_numeral).count();
    Some((str::from_utf8(&text[start..end]).ok()?.parse().ok()?, end))
}

/// A `printf` conversion of a float, such as `%-8.3f`.
struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    specifier: char,
}

impl<'a> Conversion<'a> {
    /// Parses `format`, which Lua has validated.
    fn parse(format: &'a str) -> Self {
        let mut characters = format.trim_start_matches('%').chars();
        let specifier = characters.next_back().unwrap_or('g');
        let options = characters.as_str();
        let sizes = options.trim_start_matches(['-', '+', ' ', '#', '0']);
        let mut numbers = sizes.split('.').map(|digits| digits.parse().unwrap_or(0));
        Self {
            flags: &options[..options.len() - sizes.len()],
            width: numbers.next().unwrap_or(0),
            precision: numbers.next(),
            specifier,
        }
    }

    fn format_number(&self, number: f64) -> String {
        let sign = match number.is_sign_negative() && !number.is_nan() {
            true => "-",
            false if self.flags.contains('+') => "+",
            false if self.flags.contains(' ') => " ",
            false => "",
        };
        let magnitude = number.abs();
        let precision = self.precision.unwrap_or(DEFAULT_PRECISION);
        let (prefix, digits) = match self.specifier.to_ascii_lowercase() {
            _ if number.is_nan() => ("", "nan".into()),
            _ if number.is_infinite() => ("", "inf".into()),
            'a' => ("0x", self.format_hexadecimal(magnitude)),
            'e' => {
                let (mantissa, exponent) = split_exponent(magnitude, precision);
                ("", format!("{}e{exponent:+03}", self.add_forced_point(mantissa)))
            }
            'f' => ("", self.add_forced_point(format!("{magnitude:.precision$}"))),
            _ => ("", self.format_general(magnitude, precision.max(1))),
        };
        let padding = self.width.saturating_sub(sign.len() + prefix.len() + digits.len());
        let mut text = if self.flags.contains('-') {
            [sign, prefix, &digits, &" ".repeat(padding)].concat()
        } else if self.flags.contains('0') && number.is_finite() {
            [sign, prefix, &"0".repeat(padding), &digits].concat()
        } else {
            [&" ".repeat(padding), sign, prefix, &digits].concat()
        };
        if self.specifier.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        text
    }

    /// Formats `magnitude` as `%g` does, with `digit_count` significant digits.
    fn format_general(&self, magnitude: f64, digit_count: usize) -> String {
        let (mantissa, exponent) = split_exponent(magnitude, digit_count - 1);
        let (mut digits, suffix) = if (-4..digit_count as i32).contains(&exponent) {
            let precision = (digit_count as i32 - 1 - exponent) as usize;
            (format!("{magnitude:.precision$}"), String::new())
        } else {
            (mantissa, format!("e{exponent:+03}"))
        };
        if !self.flags.contains('#') {
            trim_fraction(&mut digits);
        }
        self.add_forced_point(digits) + &suffix
    }

    fn format_hexadecimal(&self, magnitude: f64) -> String {
        let biased_exponent = (magnitude.to_bits() >> 52) as i32;
        let exponent = if magnitude == 0.0 { 0 } else { biased_exponent.max(1) - 1023 };
        let significand =
            (magnitude.to_bits() & ((1 << 52) - 1)) | (u64::from(biased_exponent != 0) << 52);
        let precision = self.precision.unwrap_or(FRACTION_DIGITS);
        let kept_count = precision.min(FRACTION_DIGITS);
        let divisor = (1_u64 << (4 * (FRACTION_DIGITS - kept_count))) as f64;
        let rounded = (significand as f64 / divisor).round_ties_even() as u64;
        let mut digits = format!("{rounded:0width$x}", width = kept_count + 1);
        digits += &"0".repeat(precision - kept_count);
        if precision > 0 {
            digits.insert(1, '.');
        }
        if self.precision.is_none() {
            trim_fraction(&mut digits);
        }
        format!("{}p{exponent:+}", self.add_forced_point(digits))
    }

    /// Appends the radix point that the `#` flag requires.
    fn add_forced_point(&self, mut digits: String) -> String {
        if self.flags.contains('#') && !digits.contains('.') {
            digits.push('.');
        }
        digits
    }
}

/// Returns the mantissa of `magnitude`, with `precision` decimals, and its decimal exponent.
fn split_exponent(magnitude: f64, precision: usize) -> (String, i32) {
    let mut text = format!("{magnitude:.precision$e}");
    let index = text.rfind('e').expect("a finite number has an exponent");
    let exponent = text[index + 1..].parse().expect("the exponent is an integer");
    text.truncate(index);
    (text, exponent)
}

/// Removes the trailing zeros of a fraction, and its radix point if no digit remains.
fn trim_fraction(digits: &mut String) {
    if digits.contains('.') {
        digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
    }
}
