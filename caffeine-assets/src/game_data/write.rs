//! Writes the data file of an exported game, cooking and compressing entries in parallel.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    path::Path,
};

use flate2::{Compression, bufread::DeflateEncoder};
use rayon::prelude::*;

use super::{ARCHIVE_HEADER_BYTES, ArchiveEntry, ArchiveHeader, ArchiveIndex};
use crate::{
    AssetId,
    asset_type::AssetType,
    caf::{CafKind, get_fixed_width_config},
    catalog::CatalogEntry,
    diagnostic::{FileError, FormatError},
    files::ContentHash,
    model::cook_model,
    reader::AssetReader,
};

/// The signatures of PNG, JPEG and Ogg files, which are already compressed and are not deflated.
const COMPRESSED_SIGNATURES: [&[u8]; 3] = [b"\x89PNG", b"\xff\xd8\xff", b"OggS"];

/// The bytes to store, and their uncompressed size.
struct PackedContent(Vec<u8>, usize);

/// The archive entries of one file: several with ids for a model, and otherwise one without an id.
type PackedEntries = Vec<(Option<AssetId>, PackedContent)>;

/// Writes the project files in `entries` to the empty `file`, for [`AssetReader::open_data`].
/// `name` is the path used in errors. The output is deterministic.
///
/// Models are cooked, so that they load without an importer. The bytes of other files are passed
/// through `cook_file`. `on_entry_written` is called after each entry. `player` is the hash that
/// [`read_player_hash`](crate::read_player_hash) returns.
pub fn write_game_data(
    (mut file, name): (&File, &Path),
    reader: &AssetReader,
    entries: &[&CatalogEntry],
    player: ContentHash,
    cook_file: impl Fn(&CatalogEntry, Vec<u8>) -> Result<Vec<u8>, FormatError> + Sync,
    mut on_entry_written: impl FnMut(),
) -> Result<(), FileError> {
    let to_file_error = FileError::io(name, "write the file");
    file.write_all(&[0; ARCHIVE_HEADER_BYTES]).map_err(to_file_error)?;
    let catalog = reader.catalog();
    let mut index = ArchiveIndex::default();
    // Process the entries in chunks, to bound memory use.
    for entries in entries.chunks(4 * rayon::current_num_threads()) {
        let packed = entries.par_iter().map(|entry| pack_file(reader, entry, &cook_file));
        for (entry, packed_entries) in entries.iter().zip(packed.collect::<Vec<_>>()) {
            for (id, packed) in packed_entries? {
                let archive_entry = packed.append_to(file).map_err(to_file_error)?;
                index.files.entry(entry.path.clone()).or_insert((entry.kind, archive_entry));
                index.cooked.extend(id.map(|id| (id, archive_entry)));
            }
            let records = catalog.get_ids(&entry.path).iter().filter_map(|&id| catalog.record(id));
            index.records.extend(records.cloned());
            on_entry_written();
        }
    }
    write_index_and_header(file, &index, player).map_err(to_file_error)
}

fn pack_file(
    reader: &AssetReader,
    entry: &CatalogEntry,
    cook_file: impl Fn(&CatalogEntry, Vec<u8>) -> Result<Vec<u8>, FormatError>,
) -> Result<PackedEntries, FileError> {
    let to_file_error = |error: FormatError| error.in_file(&entry.path.to_disk_path(reader.root()));
    if entry.kind != AssetType::Mesh {
        let bytes = cook_file(entry, reader.read(&entry.path)?).map_err(to_file_error)?;
        return Ok(vec![(None, PackedContent::new(bytes))]);
    }
    let mut packed_entries = Vec::new();
    // Cook once per id, since the ids of the embedded images derive from the model's id.
    for &id in reader.catalog().get_ids(&entry.path) {
        let model = reader.load_model(id)?;
        packed_entries
            .push((Some(id), PackedContent::new(cook_model(&model).map_err(to_file_error)?)));
        packed_entries.extend(
            model.images.into_iter().map(|image| (Some(image.id), PackedContent::new(image.bytes))),
        );
    }
    Ok(packed_entries)
}

fn write_index_and_header(
    mut file: &File,
    index: &ArchiveIndex,
    player: ContentHash,
) -> io::Result<()> {
    let index = PackedContent::new(serde_json::to_vec(index)?).append_to(file)?;
    let header =
        bincode::serde::encode_to_vec(ArchiveHeader { player, index }, get_fixed_width_config());
    let header = CafKind::Game.encode_file(&[&header.map_err(io::Error::other)?]);
    file.rewind()?;
    file.write_all(&header.map_err(io::Error::other)?)
}

impl PackedContent {
    fn new(content: Vec<u8>) -> Self {
        let size = content.len();
        let mut deflated = Vec::new();
        let should_deflate =
            !COMPRESSED_SIGNATURES.iter().any(|signature| content.starts_with(signature))
                && DeflateEncoder::new(&content[..], Compression::default())
                    .read_to_end(&mut deflated)
                    .is_ok_and(|deflated_size| deflated_size < size - size / 8);
        Self(if should_deflate { deflated } else { content }, size)
    }

    fn append_to(self, mut file: &File) -> io::Result<ArchiveEntry> {
        let Self(bytes, size) = self;
        let offset = file.stream_position()?;
        file.write_all(&bytes)?;
        let checksum = crc32fast::hash(&bytes);
        Ok(ArchiveEntry { offset, stored: bytes.len() as u64, size: size as u64, checksum })
    }
}
