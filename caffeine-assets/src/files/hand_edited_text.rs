//! Helpers for parsing hand-edited text files: git conflict markers and integers written as
//! decimals.

/// Returns an error message if `line` starts with a git conflict marker.
pub fn detect_conflict_marker(line: &str) -> Option<&'static str> {
    let is_marker = ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker));
    is_marker.then_some("a git conflict marker; finish the merge first")
}

/// Converts `30.0` to `30`, so that it parses as an integer. Any other text is returned unchanged.
pub fn strip_zero_fraction(number: &str) -> &str {
    let parts =
        number.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
    parts.map_or(number, |(integer, _)| integer)
}
