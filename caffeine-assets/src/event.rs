//! The events that the asset manager reports.

use caffeine_render::MeshTexture;

use crate::{
    AssetId,
    diagnostic::{Diagnostic, FileError},
    loading::PreparedModel,
};

/// An event returned by [`AssetManager::poll`](crate::AssetManager::poll).
#[derive(Debug)]
pub enum AssetEvent {
    /// The [catalog](crate::AssetManager::catalog) was replaced.
    CatalogChanged,
    /// A scan reported a warning or an error.
    Diagnostic(Diagnostic),
    /// A result of [`request_model`](crate::AssetManager::request_model).
    Model(AssetId, Result<PreparedModel, FileError>),
    /// A result of [`request_material_texture`](crate::AssetManager::request_material_texture).
    MaterialTexture(AssetId, Result<MeshTexture, FileError>),
}
