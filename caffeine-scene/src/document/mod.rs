//! A scene as a document: its edits, file formats, prefabs, journal, merging and references.

pub(crate) mod asset_references;
pub(crate) mod conflict;
pub(crate) mod edit;
pub(crate) mod format;
pub(crate) mod journal;
#[cfg(feature = "tools")]
pub(crate) mod merge;
pub(crate) mod patch;
pub(crate) mod prefab;
pub(crate) mod references;
pub(crate) mod text_references;
