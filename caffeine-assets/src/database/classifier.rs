//! Determines the type of a file during a scan, including the types that a game defines.

use std::collections::HashMap;

use crate::{
    asset_type::AssetType, custom_types::AssetTypes, project_path::ProjectPath,
    registry::AssetRegistry,
};

pub(crate) struct FileClassifier {
    asset_types: AssetTypes,
    /// The custom types in the registry. They keep those files assets in a program that does not
    /// define the types.
    recorded_types: HashMap<ProjectPath, AssetType>,
}

impl FileClassifier {
    pub(super) fn new(asset_types: &AssetTypes, registry: &AssetRegistry) -> Self {
        let custom_records =
            registry.records.values().filter(|record| matches!(record.kind, AssetType::Custom(_)));
        Self {
            asset_types: asset_types.clone(),
            recorded_types: custom_records
                .map(|record| (record.path.clone(), record.kind))
                .collect(),
        }
    }

    /// Returns the type of the file at `path`, or `None` if it is in the file's `.caf` header.
    pub(super) fn get_type(&self, path: &ProjectPath) -> Option<AssetType> {
        (self.asset_types.find_by_file_name(path.name()))
            .or_else(|| self.recorded_types.get(path).copied())
            .or_else(|| AssetType::from_name(path.name()))
    }
}
