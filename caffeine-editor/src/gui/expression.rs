//! Evaluates the arithmetic that is typed in a number field.

/// The maximum nesting of parentheses and signs, which bounds the recursion.
const MAX_DEPTH: usize = 64;

/// Evaluates `text`, which consists of decimal numbers, `+ - * /` and parentheses. Returns `None` if
/// it is malformed or divides by zero. The result may be infinite, but is never NaN.
pub(super) fn evaluate_expression(text: &str) -> Option<f64> {
    let text: String = text.chars().map(normalize_character).collect();
    let mut parser = Parser { rest: &text };
    let value = parser.parse_sum(0)?;
    // Adding zero turns −0 into 0.
    (parser.rest.trim().is_empty() && !value.is_nan()).then_some(value + 0.0)
}

/// Converts typographic operators, and the full-width forms that input methods produce, to ASCII.
fn normalize_character(character: char) -> char {
    match character {
        '−' => '-',
        '×' => '*',
        '÷' => '/',
        '\u{ff01}'..='\u{ff5e}' => char::from((character as u32 - 0xff01) as u8 + b'!'),
        other => other,
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn parse_sum(&mut self, depth: usize) -> Option<f64> {
        let mut value = self.parse_product(depth)?;
        while let Some(operator) = self.consume_any("+-") {
            let operand = self.parse_product(depth)?;
            value += if operator == '+' { operand } else { -operand };
        }
        Some(value)
    }

    fn parse_product(&mut self, depth: usize) -> Option<f64> {
        let mut value = self.parse_factor(depth)?;
        while let Some(operator) = self.consume_any("*/") {
            match self.parse_factor(depth)? {
                operand if operator == '*' => value *= operand,
                0.0 => return None,
                operand => value /= operand,
            }
        }
        Some(value)
    }

    fn parse_factor(&mut self, depth: usize) -> Option<f64> {
        match self.consume_any("+-(") {
            _ if depth > MAX_DEPTH => None,
            Some('+') => self.parse_factor(depth + 1),
            Some('-') => self.parse_factor(depth + 1).map(|value| -value),
            Some(_) => self.parse_sum(depth + 1).filter(|_| self.consume_any(")").is_some()),
            None => self.parse_number(),
        }
    }

    fn parse_number(&mut self) -> Option<f64> {
        let mut is_after_exponent = false;
        let is_end = |character: char| {
            let is_sign = is_after_exponent && matches!(character, '+' | '-');
            is_after_exponent = matches!(character, 'e' | 'E');
            !(is_sign || is_after_exponent || character == '.' || character.is_ascii_digit())
        };
        let (number, rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        self.rest = rest;
        number.parse().ok()
    }

    /// Skips whitespace, then consumes and returns the next character if it is in `characters`.
    fn consume_any(&mut self, characters: &str) -> Option<char> {
        self.rest = self.rest.trim_start();
        let next = self.rest.chars().next().filter(|&next| characters.contains(next))?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }
}
