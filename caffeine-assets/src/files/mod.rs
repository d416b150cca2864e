//! File I/O, with the size limit and the atomic-write guarantees that all formats share.

mod cache;
mod hand_edited_text;
mod history;
mod import;
mod json;
mod manifests;
mod read;
mod write;

pub(crate) use self::{
    cache::{get_cache_path, write_cache},
    import::find_name_collisions,
    json::parse_format_version,
    read::decode_lossy,
};
pub use self::{
    hand_edited_text::{detect_conflict_marker, strip_zero_fraction},
    history::{FileHistory, FileVersion, RestoreChange, WriteCause},
    import::{find_unused_path, import_into},
    json::{check_version, describe_json_error, describe_json_syntax_error, parse_json},
    manifests::{find_project_root, list_manifests},
    read::{ContentHash, FileStamp, MAX_FILE_BYTES, decode_text, read_file},
    write::{
        ExpectedContent, SaveError, get_backup_path, save_file, save_file_with_cause, write_file,
        write_file_with_cause,
    },
};
