//! The table of fuzz targets. Each passes bytes to one file reader, and panics if the engine panics
//! or violates an invariant.
#![expect(clippy::unwrap_used, reason = "a panic is how a target fails")]

mod fixture;
mod game_data;
mod imports;
mod journal;
mod models;
mod scenes;

use caffeine_assets::{CafKind, decode_text, decode_texture, texture_to_caf};
use caffeine_scene::{Action, Recording};

pub use self::fixture::FuzzFixture;

/// A fuzz target for one file reader.
#[derive(Debug)]
pub struct FuzzTarget {
    /// The name that `scripts/fuzz` selects it by.
    pub name: &'static str,
    /// Generates valid inputs to mutate.
    pub seeds: fn(&FuzzFixture) -> Vec<Vec<u8>>,
    /// Reads an input. Returns `true` if it loaded.
    pub read: fn(&FuzzFixture, &[u8]) -> bool,
}

/// Every target.
pub const TARGETS: [FuzzTarget; 10] = [
    FuzzTarget { name: "scene", seeds: scenes::generate_text_seeds, read: scenes::read_text },
    FuzzTarget { name: "caf", seeds: generate_caf_seeds, read: read_caf },
    FuzzTarget { name: "data", seeds: game_data::generate_seeds, read: game_data::read },
    FuzzTarget { name: "journal", seeds: journal::generate_seeds, read: journal::read },
    FuzzTarget { name: "recording", seeds: |_| vec![RECORDING.into()], read: read_recording },
    FuzzTarget { name: "obj", seeds: |_| vec![models::OBJ.into()], read: models::read_obj },
    FuzzTarget { name: "mtl", seeds: |_| vec![models::MTL.into()], read: models::read_mtl },
    FuzzTarget { name: "gltf", seeds: |_| vec![models::GLTF.into()], read: models::read_gltf },
    FuzzTarget { name: "tiled", seeds: |_| vec![imports::MAP.into()], read: imports::read_tiled },
    FuzzTarget { name: "lumin", seeds: |_| vec![imports::LUMIN.into()], read: imports::read_lumin },
];

const RECORDING: &str =
    "seed 42\r\nrate 60\nticks 90\n# a comment\n0 move_x -0.5\n30\tjump 1 # up\n31 jump 0\n";

fn read_recording(_: &FuzzFixture, bytes: &[u8]) -> bool {
    let actions = Action::defaults();
    let recording = decode_text(bytes).and_then(|text| Recording::parse(&text, &actions));
    recording
        .inspect(|recording| {
            assert_eq!(&Recording::parse(&recording.to_string(), &actions).unwrap(), recording)
        })
        .is_ok()
}

fn generate_caf_seeds(fixture: &FuzzFixture) -> Vec<Vec<u8>> {
    let files =
        [texture_to_caf(&FuzzFixture::create_image()).unwrap(), models::generate_caf_seed(fixture)];
    let strip_header = |file: Vec<u8>| {
        let kind = CafKind::from_bytes(&file).unwrap();
        [&[kind as u8], kind.extract_content(&file).unwrap()].concat()
    };
    scenes::generate_caf_seeds(fixture).into_iter().chain(files).map(strip_header).collect()
}

/// The input is a kind byte followed by the content. A valid checksum is added, since otherwise
/// every mutation would be rejected.
fn read_caf(fixture: &FuzzFixture, bytes: &[u8]) -> bool {
    let add_header = |kind: CafKind| kind.encode_file(&[&bytes[1..]]).unwrap();
    match bytes.first() {
        Some(1) => scenes::read_caf(fixture, &add_header(CafKind::Scene)),
        Some(2) => decode_texture(&add_header(CafKind::Texture))
            .inspect(|texture| {
                assert!(decode_texture(&texture_to_caf(texture).unwrap()).unwrap() == *texture)
            })
            .is_ok(),
        Some(3) => models::read_model(fixture, "fuzzed.caf", &add_header(CafKind::Mesh)),
        _ => CafKind::Scene.extract_content(bytes).is_ok(),
    }
}
