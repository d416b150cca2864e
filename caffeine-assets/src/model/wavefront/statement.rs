//! Tokenizes the line-based syntax that OBJ and MTL share.

use std::{borrow::Cow, str::SplitWhitespace};

use crate::diagnostic::FormatError;

/// A line that is neither empty nor a comment, joined with its continuation lines.
pub(super) struct Statement<'a> {
    pub(super) line: usize,
    text: Cow<'a, str>,
    keyword_end: usize,
}

pub(super) fn parse_statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let lines = text.lines().flat_map(|line| line.trim_end().split('\r'));
    // Some exporters pad the end with NULs, and old editors close a file with Ctrl+Z.
    let is_blank = |c: char| c <= ' ' || c == '\u{feff}' || c.is_whitespace();
    let mut lines = lines.map(move |line| line.trim_matches(is_blank)).zip(1..);
    std::iter::from_fn(move || {
        let (first, line) = lines.find(|(text, _)| !text.is_empty() && !text.starts_with('#'))?;
        let mut text = Cow::Borrowed(first);
        while text.ends_with('\\') {
            let joined = text.to_mut();
            joined.pop();
            joined.push(' ');
            joined.extend(lines.next().map(|(next, _)| next));
        }
        Some(Statement {
            line,
            keyword_end: text.find(char::is_whitespace).unwrap_or(text.len()),
            text,
        })
    })
}

impl Statement<'_> {
    /// Returns the first word, in lowercase.
    pub(super) fn keyword(&self) -> Cow<'_, str> {
        let keyword = self.written_keyword();
        match keyword.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => keyword.to_ascii_lowercase().into(),
            false => keyword.into(),
        }
    }

    /// Returns the first word, in the case that the file uses.
    pub(super) fn written_keyword(&self) -> &str {
        &self.text[..self.keyword_end]
    }

    /// Returns the words after the keyword, up to any comment.
    pub(super) fn words(&self) -> SplitWhitespace<'_> {
        let rest = &self.text[self.keyword_end..];
        // Microsoft's C library writes NaN as `1.#IND`, which must not be read as 1.
        let comment = rest.match_indices('#').find(|&(offset, _)| !rest[..offset].ends_with('.'));
        comment.map_or(rest, |(offset, _)| &rest[..offset]).split_whitespace()
    }

    /// Returns the text after the keyword as one name. Only a `#` surrounded by whitespace starts a
    /// comment, since 3ds Max writes material names such as `Material #25`.
    pub(super) fn name(&self) -> &str {
        let rest = &self.text[self.keyword_end..];
        let is_comment_start = |&(offset, _): &(usize, _)| {
            rest[..offset].ends_with(char::is_whitespace)
                && rest[offset + 1..].chars().next().is_none_or(char::is_whitespace)
        };
        rest.match_indices('#')
            .find(is_comment_start)
            .map_or(rest, |(offset, _)| &rest[..offset])
            .trim()
    }

    /// Returns the first `N` words as numbers, and the total word count. Missing values are zero.
    pub(super) fn parse_numbers<const N: usize>(&self) -> Result<([f32; N], usize), FormatError> {
        let mut numbers = [0.0; N];
        let mut count = 0;
        for word in self.words() {
            if let Some(slot) = numbers.get_mut(count) {
                *slot = parse_number(word).ok_or_else(|| {
                    self.create_error(format_args!("{} is not a number", quote_word(word)))
                })?;
            }
            count += 1;
        }
        Ok((numbers, count))
    }

    pub(super) fn location(&self) -> String {
        format!("line {}", self.line)
    }

    pub(super) fn create_error(&self, cause: impl ToString) -> FormatError {
        FormatError::at(self.location(), cause)
    }
}

/// Parses a finite number. It accepts a decimal comma, which locale-dependent exporters write.
pub(super) fn parse_number(word: &str) -> Option<f32> {
    let parsed = word.parse().or_else(|_| word.replace(',', ".").parse());
    parsed.ok().filter(|number: &f32| number.is_finite())
}

/// Returns the first 40 characters of `word` in quotes, for a message.
pub(super) fn quote_word(word: &str) -> String {
    format!("{:?}", word.chars().take(40).collect::<String>())
}

pub(super) fn strip_quotes(name: &str) -> &str {
    name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name)
}
