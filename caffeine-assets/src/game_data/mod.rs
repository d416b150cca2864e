//! The data file of an exported game: an archive of a `.caf` header, the entries, and an index.
//!
//! The header has checksums of itself and of the index, and the index has a checksum of each entry.
//! Entries are read on demand, and every byte is verified before use.

mod write;

use std::{
    collections::BTreeMap,
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use serde::{Deserialize, Serialize};

pub use self::write::write_game_data;
use crate::{
    AssetId,
    asset_type::AssetType,
    caf::{CafKind, HEADER_BYTES, get_fixed_width_config},
    catalog::Catalog,
    database::FileListing,
    diagnostic::{FileError, FormatError},
    files::{ContentHash, MAX_FILE_BYTES},
    project_path::ProjectPath,
    registry::{AssetRecord, AssetRegistry},
};

/// The size of the `.caf` header and an [`ArchiveHeader`].
const ARCHIVE_HEADER_BYTES: usize = HEADER_BYTES + 36;

#[derive(Serialize, Deserialize)]
struct ArchiveHeader {
    /// The hash of the player executable that was exported with the file.
    player: ContentHash,
    index: ArchiveEntry,
}

/// The byte range of one entry. The content is deflated if the `stored` length is less than `size`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct ArchiveEntry {
    offset: u64,
    stored: u64,
    size: u64,
    checksum: u32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct ArchiveIndex {
    records: Vec<AssetRecord>,
    files: BTreeMap<ProjectPath, (AssetType, ArchiveEntry)>,
    /// Cooked models and their embedded images.
    cooked: BTreeMap<AssetId, ArchiveEntry>,
}

/// An open data file.
#[derive(Debug)]
pub(crate) struct GameData {
    archive_file: Mutex<File>,
    length: u64,
    index: ArchiveIndex,
}

/// Returns the path of a game's data file: `Game.caf` for `Game` or `Game.exe`.
pub fn get_data_file_path(executable: &Path) -> PathBuf {
    match executable.extension() {
        Some(extension) if extension.eq_ignore_ascii_case("exe") => {
            executable.with_extension("caf")
        }
        _ => executable.with_added_extension("caf"),
    }
}

/// Returns the hash of the player executable that `data_file` was exported with, or `None` if it is
/// not a valid data file.
pub fn read_player_hash(data_file: &Path) -> Option<ContentHash> {
    Some(ArchiveHeader::read(&File::open(data_file).ok()?).ok()?.player)
}

impl ArchiveHeader {
    fn read(file: &File) -> Result<Self, FormatError> {
        let mut bytes = Vec::new();
        file.take(ARCHIVE_HEADER_BYTES as u64)
            .read_to_end(&mut bytes)
            .map_err(create_read_error)?;
        let header = bincode::serde::decode_from_slice(
            CafKind::Game.extract_content(&bytes)?,
            get_fixed_width_config(),
        );
        header.map(|(header, _)| header).map_err(FormatError::new)
    }
}

impl GameData {
    pub(crate) fn open(path: &Path) -> Result<(Self, Catalog), FileError> {
        let to_file_error = FileError::io(path, "read the file");
        let file = File::open(path).map_err(to_file_error)?;
        let length = file.metadata().map_err(to_file_error)?.len();
        let mut data = Self { archive_file: file.into(), length, index: ArchiveIndex::default() };
        data.index = data.read_index().map_err(|error| error.in_file(path))?;
        let ArchiveIndex { records, files, .. } = &mut data.index;
        let records = records.drain(..).map(|record| (record.id, record)).collect();
        let files = files.iter().map(|(path, (kind, entry))| (path, *kind, entry.size));
        let catalog = Catalog::new(
            &AssetRegistry { records, ..Default::default() },
            &FileListing::from_files(files),
        );
        Ok((data, catalog))
    }

    pub(crate) fn read_file(&self, path: &ProjectPath) -> Result<Vec<u8>, FormatError> {
        self.read_entry(self.index.files.get(path).ok_or_else(create_not_found_error)?.1)
    }

    pub(crate) fn read_cooked_asset(&self, id: AssetId) -> Result<Vec<u8>, FormatError> {
        self.read_entry(*self.index.cooked.get(&id).ok_or_else(create_not_found_error)?)
    }

    fn read_index(&mut self) -> Result<ArchiveIndex, FormatError> {
        let header = ArchiveHeader::read(
            self.archive_file.get_mut().unwrap_or_else(PoisonError::into_inner),
        )?;
        let end = header.index.offset.saturating_add(header.index.stored);
        if self.length > end {
            let cause = "the file is damaged: unexpected data after the index";
            return Err(FormatError::at(format_args!("byte {end}"), cause));
        }
        serde_json::from_slice(&self.read_entry(header.index)?)
            .map_err(|_| create_damaged_error(header.index))
    }

    fn read_entry(&self, entry: ArchiveEntry) -> Result<Vec<u8>, FormatError> {
        if entry.offset.saturating_add(entry.stored) > self.length {
            return Err(FormatError::at(
                format_args!("byte {}", self.length),
                "the file is truncated",
            ));
        } else if entry.size > MAX_FILE_BYTES || entry.stored > entry.size {
            return Err(create_damaged_error(entry));
        }
        let mut stored_bytes = vec![0; entry.stored as usize];
        let mut file = self.archive_file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(entry.offset)).map_err(create_read_error)?;
        file.read_exact(&mut stored_bytes).map_err(create_read_error)?;
        drop(file);
        if crc32fast::hash(&stored_bytes) != entry.checksum {
            return Err(create_damaged_error(entry));
        } else if entry.stored == entry.size {
            return Ok(stored_bytes);
        }
        let mut content = Vec::new();
        let mut inflater = flate2::bufread::DeflateDecoder::new(&stored_bytes[..]).take(entry.size);
        let size = inflater.read_to_end(&mut content).ok();
        (size == Some(entry.size as usize))
            .then_some(content)
            .ok_or_else(|| create_damaged_error(entry))
    }
}

fn create_not_found_error() -> FormatError {
    FormatError::new("not found in the game's data file")
}

fn create_read_error(error: std::io::Error) -> FormatError {
    FormatError::new(format_args!("cannot read the file: {error}"))
}

fn create_damaged_error(ArchiveEntry { offset, stored, .. }: ArchiveEntry) -> FormatError {
    let location = format!("bytes {offset} to {}", offset + stored);
    FormatError::at(location, "the game's data file is damaged")
}
