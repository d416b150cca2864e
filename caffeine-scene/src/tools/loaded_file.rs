//! Loads one file of any supported type without its project, for `inspect` and `convert`.

use std::path::Path;

use caffeine_assets::{
    AssetReader, AssetType, CafKind, Diagnostic, FileError, FormatError, Model, PREFAB_SUFFIX,
    SCENE_SUFFIX, decode_text, decode_texture, describe_unsupported_content,
    describe_unsupported_file, file_name, load_model, read_file, read_player_hash,
};
use caffeine_ecs::Registry;
use caffeine_render::{Font, FontMetadata, Image};
use serde_json::json;

use crate::{
    document::format::{LoadedScene, SceneFormat, SceneSerializer},
    plugins::audio::SoundFacts,
    script::check_script,
};

pub(super) enum LoadedFile {
    Texture(Image),
    Model(Model),
    Scene(Box<LoadedScene>),
    /// The metadata of a file type that has no other format to convert to, and its warning.
    Metadata(serde_json::Value, Option<FormatError>),
}

impl LoadedFile {
    pub(super) fn into_warnings(self, path: &Path) -> Vec<Diagnostic> {
        let warnings = match self {
            Self::Texture(_) => Vec::new(),
            Self::Metadata(_, warning) => Vec::from_iter(warning.map(|error| error.in_file(path))),
            Self::Model(model) => model.warnings,
            Self::Scene(scene) => {
                scene.warnings.into_iter().map(|error| error.in_file(path)).collect()
            }
        };
        warnings.into_iter().map(Diagnostic::warning).collect()
    }
}

pub(super) fn load_file(path: &Path, registry: &Registry) -> Result<LoadedFile, FileError> {
    let bytes = read_file(path)?;
    let scene = || {
        SceneSerializer::new(registry)
            .from_bytes(&bytes)
            .map(|scene| LoadedFile::Scene(scene.into()))
    };
    let loaded = match AssetType::from_name_and_bytes(&file_name(path), &bytes) {
        AssetType::Texture => decode_texture(&bytes).map(LoadedFile::Texture),
        AssetType::Mesh => {
            drop(bytes);
            return load_model(path).map(LoadedFile::Model);
        }
        AssetType::Scene | AssetType::Prefab => scene(),
        kind @ (AssetType::Script | AssetType::Audio | AssetType::Font) => {
            read_metadata(kind, bytes)
        }
        AssetType::TiledMap => {
            Err(FormatError::new("a Tiled map is not an asset; convert it to a scene"))
        }
        _ if read_player_hash(path).is_some() => {
            let reader = AssetReader::open_data(path)?;
            let files = reader.catalog().entries().filter(|entry| entry.kind != AssetType::Folder);
            let files: Vec<_> = files.map(|entry| &entry.path).collect();
            Ok(LoadedFile::Metadata(json!({"type": "Game", "files": files}), None))
        }
        // A `.caf` file with an unreadable header: decoding the container gives the specific error.
        _ if SceneFormat::from_path(path) == SceneFormat::Caf => {
            CafKind::Scene.extract_content(&bytes).and_then(|_| scene())
        }
        _ => {
            let format = describe_unsupported_file(&file_name(path)).map(|cause| cause + ". It ");
            Err(FormatError::new(format_args!(
                "{}expected a .png, .jpg, .obj, .gltf, .glb, .wav, .ogg, .ttf, .otf, .lua, .caf, \
                 {SCENE_SUFFIX} or {PREFAB_SUFFIX} file",
                format.unwrap_or_default()
            )))
        }
    };
    loaded.map_err(|error| error.in_file(path))
}

/// Returns the metadata of a sound, font or script. A script is compiled, but not run.
pub(super) fn read_metadata(kind: AssetType, bytes: Vec<u8>) -> Result<LoadedFile, FormatError> {
    let mut warning = None;
    let metadata = match kind {
        AssetType::Audio => {
            let SoundFacts { seconds, channels, sample_rate } = SoundFacts::from_bytes(bytes)?;
            json!({"type": "Audio", "seconds": seconds, "channels": channels, "sampleRate": sample_rate})
        }
        AssetType::Font => {
            if let Some(cause) = describe_unsupported_content(&bytes) {
                return Err(FormatError::new(cause));
            }
            let font = Font::new(bytes).map_err(FormatError::new)?;
            warning = font.has_only_svg_colors().then(|| {
                FormatError::new(
                    "colour glyphs in the `SVG ` table are not supported, and are drawn as plain outlines; use the font's COLR or bitmap version",
                )
            });
            let FontMetadata { family, glyph_count: glyphs, is_monospaced } = font.facts();
            json!({"type": "Font", "family": family, "glyphs": glyphs, "monospaced": is_monospaced})
        }
        _ => {
            check_script(&bytes)?;
            let lines = decode_text(&bytes).map_or(0, |text| text.lines().count());
            json!({"type": "Script", "lines": lines})
        }
    };
    Ok(LoadedFile::Metadata(metadata, warning))
}
