//! Size-limited file reads, text decoding, and change detection by content hash or metadata.

use std::{
    borrow::Cow,
    fmt, fs,
    io::{self, BufRead},
    path::Path,
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

use crate::diagnostic::{FileError, FormatError};

/// The maximum size of a file: 2 GiB.
pub const MAX_FILE_BYTES: u64 = 2 << 30;

/// Reads a whole file. A file larger than [`MAX_FILE_BYTES`] is rejected before any of it is read.
pub fn read_file(path: &Path) -> Result<Vec<u8>, FileError> {
    let metadata = fs::metadata(path).map_err(FileError::io(path, "read the file"))?;
    if !metadata.is_file() {
        return Err(FileError::new(path, "cannot read the file: not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        let cause =
            format_args!("the file size of {} bytes exceeds the limit of 2 GiB", metadata.len());
        return Err(FileError::new(path, cause));
    }
    fs::read(path).map_err(FileError::io(path, "read the file"))
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark. Other encodings are an error, since saving the
/// decoded text would lose characters.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, FormatError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => {
            let line =
                text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count()
                    + 1;
            Err(FormatError::at(
                format_args!("line {line}"),
                "invalid UTF-8; save the file as UTF-8",
            ))
        }
    }
}

/// Like [`decode_text`], but replaces invalid bytes. Use it only for text that is never written
/// back.
pub(crate) fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A 64-bit hash of a file's content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ContentHash(pub(crate) u64);

impl ContentHash {
    /// Computes the XXH3 hash of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(bytes))
    }

    /// Computes the hash of the remaining bytes of `reader`.
    pub(crate) fn from_reader(mut reader: impl BufRead) -> io::Result<Self> {
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        while let bytes @ [_, ..] = reader.fill_buf()? {
            hasher.update(bytes);
            let byte_count = bytes.len();
            reader.consume(byte_count);
        }
        Ok(Self(hasher.digest()))
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// File metadata for change detection. A file whose stamp is unchanged is assumed to have the same
/// content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    pub(crate) size: u64,
    /// The modification time, in nanoseconds since the Unix epoch.
    pub(crate) modified: u64,
    /// The inode change time. It detects a replacement with the same size and modification time,
    /// such as a file extracted from an archive.
    inode_changed: i64,
}

impl FileStamp {
    /// Returns the stamp of the file at `path`, or `None` if its metadata cannot be read.
    pub fn from_path(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from_metadata)
    }

    /// Creates the stamp of an immutable file of `size` bytes.
    pub(crate) fn from_size(size: u64) -> Self {
        Self { size, modified: 0, inode_changed: 0 }
    }

    pub(crate) fn from_metadata(metadata: &fs::Metadata) -> Self {
        #[cfg(unix)]
        let inode_changed = {
            use std::os::unix::fs::MetadataExt;
            metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode_changed = 0;
        let modified = metadata
            .modified()
            .ok()
            .and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        Self {
            size: metadata.len(),
            modified: modified.unwrap_or_default().as_nanos() as u64,
            inode_changed,
        }
    }
}
