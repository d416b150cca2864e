//! Parses versioned JSON files, and converts parser errors to messages with a line and column.

use serde::{Deserialize, de::DeserializeOwned};

use super::detect_conflict_marker;
use crate::diagnostic::FormatError;

/// Returns an error if the format version `found` is missing or is not an integer in
/// `1..=max_version`.
pub fn check_version(found: Option<f64>, max_version: u32) -> Result<(), FormatError> {
    let cause = match found {
        Some(version) if (1..=max_version).any(|known| f64::from(known) == version) => {
            return Ok(());
        }
        Some(version) if version > max_version.into() => format!(
            "format version {version} is from a newer Caffeine; this one reads up to {max_version}. Update Caffeine to open it"
        ),
        Some(version) => format!("format version {version} is unknown"),
        None => "\"formatVersion\" is missing".into(),
    };
    Err(FormatError::new(cause))
}

/// Parses a small JSON file whose `formatVersion` is at most `max_version`.
pub fn parse_json<T: DeserializeOwned>(text: &str, max_version: u32) -> Result<T, FormatError> {
    let version = parse_format_version(text)
        .map_err(|error| describe_json_error(text, &error, max_version))?;
    check_version(version, max_version).map_err(|error| FormatError::at("formatVersion", error))?;
    serde_json::from_str(text).map_err(|error| describe_json_error(text, &error, max_version))
}

/// Converts the parser's `error` for `text` to a [`FormatError`]. An unsupported version or a git
/// conflict marker takes precedence over the parser's own message.
pub fn describe_json_error(text: &str, error: &serde_json::Error, max_version: u32) -> FormatError {
    if let Ok(Some(version)) = parse_format_version(text)
        && let Err(version_error) = check_version(Some(version), max_version)
    {
        return FormatError::at("formatVersion", version_error);
    }
    describe_json_syntax_error(text, error)
}

/// Converts the parser's `error` for any JSON `text` to a [`FormatError`] with a line and column.
pub fn describe_json_syntax_error(text: &str, error: &serde_json::Error) -> FormatError {
    let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let line_start: usize = lines.map(str::len).sum();
    let error_offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let (before, rest) = text.split_at(error_offset);
    let message = error
        .to_string()
        .replace("expected f64", "expected a number")
        .replace("expected f32", "expected a number");
    let cause = if let Some(cause) = detect_conflict_marker(&text[line_start..]) {
        cause
    } else if error.is_eof() {
        if text.trim().is_empty() { "the file is empty" } else { "the file is truncated" }
    } else if error.is_syntax() && rest.starts_with([']', '}']) && before.trim_end().ends_with(',')
    {
        "trailing comma"
    } else if error.is_syntax() && (rest.starts_with("//") || rest.starts_with("/*")) {
        "JSON cannot have comments"
    } else {
        message.rsplit_once(" at line ").map_or(&message[..], |(cause, _)| cause)
    };
    FormatError::at(format_args!("line {}, column {}", error.line(), error.column()), cause)
}

pub(crate) fn parse_format_version(text: &str) -> serde_json::Result<Option<f64>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", expecting = "an object with a \"formatVersion\"")]
    struct Versioned {
        format_version: Option<f64>,
    }
    serde_json::from_str(text).map(|file: Versioned| file.format_version)
}
