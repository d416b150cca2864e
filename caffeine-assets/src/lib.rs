//! Discovers a project's assets, keeps their ids stable, loads them, and writes files atomically.
//!
//! Assets are CPU data, so this crate needs no graphics adapter. It does not depend on scenes.
//!
//! ```
//! use caffeine_assets::{AssetManager, save_png};
//! use caffeine_render::Image;
//!
//! let directory = tempfile::tempdir()?;
//! save_png(&directory.path().join("hero.png"), &Image::filled(4, 2, [255; 4])?)?;
//!
//! let mut assets = AssetManager::open(directory.path())?;
//! assets.refresh();
//! let hero = assets.catalog().id_of(&"hero.png".parse()?).unwrap();
//! assert_eq!(assets.load_texture(hero)?.width(), 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod asset_type;
mod caf;
mod catalog;
mod custom_types;
mod database;
mod diagnostic;
mod event;
mod files;
mod foreign_format;
mod game_data;
mod loading;
mod logging;
mod manager;
mod model;
mod project_path;
mod reader;
mod registry;
mod text_encoding;
mod texture;
mod thumbnail;
mod watcher;

pub use asset_type::{AssetType, MANIFEST_SUFFIX, PREFAB_SUFFIX, SCENE_SUFFIX};
pub use caf::CafKind;
pub use caffeine_ecs::AssetId;
pub use catalog::{Catalog, CatalogEntry};
pub use custom_types::{AssetDescription, AssetTypes};
pub use database::{FileChange, IdHints};
pub use diagnostic::{Diagnostic, FileError, FormatError};
pub use event::AssetEvent;
pub use files::{
    ContentHash, ExpectedContent, FileHistory, FileStamp, FileVersion, MAX_FILE_BYTES,
    RestoreChange, SaveError, WriteCause, check_version, decode_text, describe_json_error,
    describe_json_syntax_error, detect_conflict_marker, find_project_root, find_unused_path,
    get_backup_path, import_into, list_manifests, parse_json, read_file, save_file,
    save_file_with_cause, strip_zero_fraction, write_file, write_file_with_cause,
};
pub use foreign_format::{describe_unsupported_content, describe_unsupported_file};
pub use game_data::{get_data_file_path, read_player_hash, write_game_data};
pub use loading::{
    AssetCache, AssetFacts, AssetLoader, AssetRequests, FontLoader, LoadContext, LoadProgress,
    MaterialTextureLoader, ModelLoader, PreparedModel, SpriteTextureLoader, ThumbnailLoader,
};
pub use logging::{Log, LogEntry, Severity};
pub use manager::AssetManager;
pub use model::{
    EmbeddedImage, MAX_TRIANGLES, Model, ModelNode, import_all, load_model, model_to_caf,
};
pub use project_path::{
    ProjectPath, check_file_name, file_name, has_suffix, is_hidden_name, normalize_unicode,
};
pub use reader::AssetReader;
pub use registry::{AssetRecord, AssetRegistry, Fingerprint, PathConflict};
pub use text_encoding::encode_text_like;
pub use texture::{decode_texture, load_texture, save_png, texture_to_caf};
pub use thumbnail::Thumbnail;

/// The directory inside a project where Caffeine stores its own files.
pub const DATA_DIRECTORY: &str = ".caffeine";
