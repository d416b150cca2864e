//! Integration tests of asset ids, importers and file writes, through the public API.
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod corpus;
mod custom_types;
mod file_changes;
mod file_history;
mod gltf;
mod gltf_materials;
mod gltf_poses;
mod ids;
mod logging;
mod model_files;
mod mtl;
mod obj;
mod registry;
mod reload;
mod saving;
mod support;
mod textures;
