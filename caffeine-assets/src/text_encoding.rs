//! Encodes edited text in the encoding of the file that it was read from.

/// Encodes `text` like `original`, a file that [`decode_text`](crate::decode_text) accepts: as UTF-8
/// or UTF-16, with the same byte-order mark.
pub fn encode_text_like(original: &[u8], text: &str) -> Vec<u8> {
    let code_units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match original {
        [0xff, 0xfe, ..] => code_units().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => code_units().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf, ..] => format!("\u{feff}{text}").into_bytes(),
        _ => text.as_bytes().to_vec(),
    }
}
