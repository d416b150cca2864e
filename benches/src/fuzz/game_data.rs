//! The fuzz target for exported game archives. An input is the archive's index as one line of JSON,
//! followed by its entries. The checksums are recomputed.

use std::{fs, io::Read};

use caffeine_assets::{AssetReader, AssetType, CafKind};
use caffeine_scene::{Project, SceneSerializer, export::export};
use serde_json::Value;

use super::FuzzFixture;

const HEADER_SIZE: usize = 64;

pub(super) fn generate_seeds(fixture: &FuzzFixture) -> Vec<Vec<u8>> {
    let player = fixture.write("player", b"a player");
    let output_directory = fixture.path("Out");
    let exported =
        export(&fixture.project, &fixture.registry, &player, &output_directory, &mut |_| {});
    let file = fs::read(exported.unwrap().data).unwrap();
    let index_start = u64::from_le_bytes(file[36..44].try_into().unwrap()) as usize;
    let mut index = Vec::new();
    flate2::read::DeflateDecoder::new(&file[index_start..]).read_to_end(&mut index).unwrap();
    vec![[&index, &b"\n"[..], &file[HEADER_SIZE..index_start]].concat()]
}

pub(super) fn read(fixture: &FuzzFixture, bytes: &[u8]) -> bool {
    let file = build_archive(bytes).unwrap_or_else(|| bytes.to_vec());
    let Ok(reader) = AssetReader::open_data(&fixture.write("fuzzed.caf", &file)) else {
        return false;
    };
    let serializer = SceneSerializer::new(&fixture.registry).with_reader(&reader);
    let failures = reader.catalog().entries().filter(|entry| match (entry.kind, entry.id) {
        (AssetType::Folder, _) => false,
        (AssetType::Scene | AssetType::Prefab, _) => serializer.read(&entry.path).is_err(),
        (AssetType::Texture, Some(id)) => reader.load_texture(id).is_err(),
        (AssetType::Mesh, Some(id)) => reader.model_textures(id).is_err(),
        _ => reader.read(&entry.path).is_err(),
    });
    failures.count() == 0 && Project::from_game_data(&reader).is_ok()
}

fn build_archive(bytes: &[u8]) -> Option<Vec<u8>> {
    let end = bytes.iter().position(|&byte| byte == b'\n')?;
    let mut file = [&[0; HEADER_SIZE], &bytes[end + 1..]].concat();
    let mut index = serde_json::from_slice(&bytes[..end]).ok()?;
    recompute_checksums(&mut index, &file);
    let index = index.to_string().into_bytes();
    let numbers =
        [0, file.len(), index.len(), index.len()].map(|number| (number as u64).to_le_bytes());
    let header = CafKind::Game
        .encode_file(&[numbers.as_flattened(), &crc32fast::hash(&index).to_le_bytes()]);
    file[..HEADER_SIZE].copy_from_slice(&header.unwrap());
    Some([file, index].concat())
}

fn recompute_checksums(index: &mut Value, file: &[u8]) {
    let number = |key| index[key].as_u64().map(|number| number as usize);
    let extent = number("offset").zip(number("stored"));
    if let Some(entry_bytes) = extent.and_then(|(offset, stored)| file.get(offset..)?.get(..stored))
    {
        index["checksum"] = crc32fast::hash(entry_bytes).into();
    }
    match index {
        Value::Array(items) => items.iter_mut().for_each(|item| recompute_checksums(item, file)),
        Value::Object(entries) => {
            entries.values_mut().for_each(|value| recompute_checksums(value, file))
        }
        _ => {}
    }
}
