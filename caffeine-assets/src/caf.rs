//! The `.caf` binary container: a header with a version, a kind and a checksum, then the content.

use bincode::config::{self, Config};

use crate::{diagnostic::FormatError, files::MAX_FILE_BYTES};

/// Like the PNG signature, it detects a transfer that changes line endings or drops the high bit.
const MAGIC: [u8; 8] = *b"\x89CAF\r\n\x1a\n";
pub(crate) const HEADER_BYTES: usize = 28;

/// The magic number, version, kind, content length and content checksum.
type CafHeader = ([u8; 8], u32, u32, u64, u32);

/// The content type of a `.caf` file, which is a header followed by bincode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CafKind {
    /// A scene.
    Scene = 1,
    /// An image.
    Texture = 2,
    /// A model.
    Mesh = 3,
    /// The header of an exported game's data file, which the archive entries follow.
    Game = 4,
}

pub(crate) fn get_fixed_width_config() -> impl Config {
    config::standard().with_fixed_int_encoding()
}

fn decode_header(bytes: &[u8]) -> Option<CafHeader> {
    bincode::decode_from_slice(bytes, get_fixed_width_config()).ok().map(|(header, _)| header)
}

/// Returns the format version in the header of `file`, without validating it.
pub(crate) fn read_version(file: &[u8]) -> Option<u32> {
    decode_header(file).map(|(_, version, ..)| version)
}

impl CafKind {
    /// Returns the version that files of this kind are written in.
    fn get_current_version(self) -> u32 {
        if self == Self::Mesh { 2 } else { 1 }
    }

    /// Returns whether `bytes` start like a `.caf` file, even a truncated one.
    pub fn is_caf(bytes: &[u8]) -> bool {
        bytes.first() == MAGIC.first() && bytes.iter().zip(&MAGIC[..4]).all(|(a, b)| a == b)
    }

    /// Returns the kind in the header of `bytes`, without validating the content.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (_, _, kind, ..) = decode_header(bytes).filter(|header| header.0 == MAGIC)?;
        [Self::Scene, Self::Texture, Self::Mesh, Self::Game]
            .into_iter()
            .find(|&known| known as u32 == kind)
    }

    /// Returns a complete file of this kind, whose content is the concatenation of `parts`.
    pub fn encode_file(self, parts: &[&[u8]]) -> Result<Vec<u8>, FormatError> {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        if (HEADER_BYTES + length) as u64 > MAX_FILE_BYTES {
            return Err(FormatError::new(format_args!(
                "the content size of {length} bytes exceeds the limit of 2 GiB for one file"
            )));
        }
        let mut checksum = crc32fast::Hasher::new();
        for part in parts {
            checksum.update(part);
        }
        let header: CafHeader =
            (MAGIC, self.get_current_version(), self as u32, length as u64, checksum.finalize());
        let mut file =
            bincode::encode_to_vec(header, get_fixed_width_config()).map_err(FormatError::new)?;
        file.reserve_exact(length);
        for part in parts {
            file.extend_from_slice(part);
        }
        Ok(file)
    }

    /// Validates the magic number, version, kind, length and checksum of `file`, and returns its
    /// content.
    pub fn extract_content(self, file: &[u8]) -> Result<&[u8], FormatError> {
        let truncated_error =
            || FormatError::at(format_args!("byte {}", file.len()), "the file is truncated");
        if !file.iter().zip(MAGIC).all(|(&found, expected)| found == expected) {
            return Err(FormatError::at(
                "byte 0",
                "invalid magic number: not a .caf file, or it was transferred as text",
            ));
        }
        let (_, version, _, length, checksum) = decode_header(file).ok_or_else(truncated_error)?;
        // Each kind has its own versions, and a file of the wrong kind is reported as that.
        let current_version = Self::from_bytes(file).unwrap_or(self).get_current_version();
        crate::files::check_version(Some(version.into()), current_version)
            .map_err(|error| FormatError::at("byte 8", error))?;
        if Self::from_bytes(file) != Some(self) {
            let found = Self::from_bytes(file)
                .map_or("an unknown kind".into(), |kind| format!("a {kind:?}"));
            return Err(FormatError::at(
                "byte 12",
                format!("the file contains {found}, not a {self:?}").to_lowercase(),
            ));
        }
        let content = &file[HEADER_BYTES..];
        if (content.len() as u64) < length {
            return Err(truncated_error());
        }
        if content.len() as u64 > length || crc32fast::hash(content) != checksum {
            let location = format!("bytes {HEADER_BYTES} to {}", file.len());
            return Err(FormatError::at(
                location,
                "the file is damaged: its checksum does not match",
            ));
        }
        Ok(content)
    }
}
