//! Parses glTF and GLB files, and provides bounds-checked access to their objects and buffers.

use std::cell::OnceCell;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use gltf::json::{self, Index, root::Get, validation::Checked};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::schema::Root;
use crate::{
    diagnostic::FormatError,
    files::{decode_lossy, describe_json_syntax_error},
    model::ModelImport,
};

const GLB_HEADER_BYTES: usize = 12;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A glTF file's JSON, and its lazily loaded buffers.
///
/// The `gltf` crate's validation and readers panic on some invalid files, so every
/// index and range is checked here.
pub(super) struct GltfDocument<'a> {
    pub(super) root: Root,
    /// The binary chunk of a GLB file.
    binary_chunk: Option<&'a [u8]>,
    buffers: Vec<OnceCell<Vec<u8>>>,
}

/// The decoded content of a data URI, or the path of a file URI.
pub(super) enum UriTarget {
    Data(Vec<u8>),
    File(String),
}

impl<'a> GltfDocument<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let (json, binary_chunk) = match bytes.strip_prefix(b"glTF") {
            Some(_) => split_glb(bytes)?,
            None => (bytes, None),
        };
        let root = parse_root(decode_lossy(json).trim_end_matches('\0'))?;
        check_version(&root.asset.version)?;
        let buffers = vec![OnceCell::new(); root.buffers.len()];
        Ok(Self { root, binary_chunk, buffers })
    }

    /// Returns the object at `index`. `type_name` is used in the error if it does not exist.
    pub(super) fn get<T>(&self, type_name: &str, index: Index<T>) -> Result<&T, FormatError>
    where
        Root: Get<T>,
    {
        let number = index.value();
        self.root
            .get(index)
            .ok_or_else(|| FormatError::new(format_args!("{type_name} {number} does not exist")))
    }

    /// Returns the bytes and stride of the buffer view `index`.
    pub(super) fn read_buffer_view(
        &self,
        import: &mut ModelImport,
        index: Index<json::buffer::View>,
    ) -> Result<(&[u8], Option<usize>), FormatError> {
        let view = self.get("buffer view", index)?;
        let buffer = self.load_buffer(import, view.buffer)?;
        let rest = buffer.get(view.byte_offset.map_or(0, to_usize)..);
        let bytes = rest.and_then(|rest| rest.get(..to_usize(view.byte_length))).ok_or_else(|| {
            let cause = format!(
                "the byte range exceeds the buffer size of {} bytes; the buffer may be truncated",
                buffer.len()
            );
            FormatError::at(format_args!("buffer view {}", index.value()), cause)
        })?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }

    fn load_buffer(
        &self,
        import: &mut ModelImport,
        index: Index<json::Buffer>,
    ) -> Result<&[u8], FormatError> {
        let buffer = self.get("buffer", index)?;
        let loaded = &self.buffers[index.value()];
        if let Some(bytes) = loaded.get() {
            return Ok(bytes);
        }
        let location = format!("buffer {}", index.value());
        let Some(uri) = &buffer.uri else {
            let chunk = self.binary_chunk.filter(|_| index.value() == 0);
            return chunk.ok_or_else(|| FormatError::at(location, "no URI or binary chunk"));
        };
        let bytes = match UriTarget::from_uri(&location, uri)? {
            UriTarget::Data(bytes) => bytes,
            UriTarget::File(name) => {
                import
                    .read_companion_file(
                        &location,
                        &name,
                        (self.buffers.len() == 1).then_some(".bin"),
                    )?
                    .1
            }
        };
        Ok(loaded.get_or_init(|| bytes))
    }
}

impl UriTarget {
    pub(super) fn from_uri(location: &str, uri: &str) -> Result<Self, FormatError> {
        let Some(data) = uri.strip_prefix("data:") else {
            return Ok(Self::File(percent_decode_str(uri).decode_utf8_lossy().into_owned()));
        };
        let decode = |(_, text)| BASE64.decode(text).ok();
        let bytes = data.split_once(";base64,").and_then(decode);
        bytes
            .map(Self::Data)
            .ok_or_else(|| FormatError::at(location, "the data URI is not valid base64"))
    }
}

/// Converts a length or offset. It saturates at `usize::MAX`, which exceeds any buffer.
pub(super) fn to_usize(number: json::validation::USize64) -> usize {
    number.0.try_into().unwrap_or(usize::MAX)
}

/// Returns the value of an enumeration, or `None` if glTF does not define it.
pub(super) fn get_valid_value<T: Copy>(value: &Checked<T>) -> Option<T> {
    match *value {
        Checked::Valid(value) => Some(value),
        Checked::Invalid => None,
    }
}

fn parse_root(text: &str) -> Result<Root, FormatError> {
    serde_json::from_str(text).or_else(|error| {
        let syntax_error = || describe_json_syntax_error(text, &error);
        let mut json: Value = serde_json::from_str(text).map_err(|_| syntax_error())?;
        json["asset"]["version"].as_str().map_or(Ok(()), check_version)?;
        normalize_json(&mut json);
        serde_json::from_value(json).map_err(|_| syntax_error())
    })
}

/// Removes two things that glTF allows and the parser rejects: `1.0` as an integer, and `extras`
/// that are not an object.
fn normalize_json(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(normalize_json),
        Value::Object(map) => {
            map.remove("extras");
            map.values_mut().for_each(normalize_json);
        }
        _ => {
            if let Some(integer) =
                json.as_f64().filter(|&number| f64::from(number as u32) == number)
            {
                *json = (integer as u32).into();
            }
        }
    }
}

/// Returns the JSON chunk and the binary chunk of a GLB file. Chunks of other types are skipped.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), FormatError> {
    let read_word = |bytes: &[u8], offset: usize| {
        Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
    };
    let truncated_error =
        || FormatError::at(format_args!("byte {}", bytes.len()), "the file is truncated");
    let chunks = read_word(bytes, 8).and_then(|length| bytes.get(GLB_HEADER_BYTES..length));
    let mut rest = chunks.ok_or_else(truncated_error)?;
    check_version(&format!("{}.0", read_word(bytes, 4).unwrap_or_default()))?;
    let mut json = None;
    let mut binary = None;
    while let Some(header) = rest.split_off(..8) {
        let content = read_word(header, 0).and_then(|length| rest.split_off(..length));
        let content = content.ok_or_else(truncated_error)?;
        match &header[4..] {
            b"JSON" => json = json.or(Some(content)),
            b"BIN\0" => binary = binary.or(Some(content)),
            _ => {}
        }
    }
    Ok((json.ok_or_else(|| FormatError::new("invalid GLB file: it has no JSON chunk"))?, binary))
}

fn check_version(version: &str) -> Result<(), FormatError> {
    if version.is_empty() {
        return Err(FormatError::new("not a glTF file: asset.version is missing"));
    }
    (version.split('.').next() == Some("2")).then_some(()).ok_or_else(|| {
        FormatError::new(format_args!("glTF {version} is not supported; export it as glTF 2.0"))
    })
}
