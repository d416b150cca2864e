//! Tracks the other files and assets that a load depends on, so that it is repeated when they
//! change.

use std::collections::BTreeSet;

use crate::{
    AssetId,
    catalog::{Catalog, NamedFile},
    project_path::ProjectPath,
    registry::Fingerprint,
};

/// The file names and asset ids that a load looked up, whether or not they were found.
#[derive(Default)]
pub(crate) struct Dependencies {
    /// Lowercase file names.
    names: BTreeSet<String>,
    /// The assets whose paths the load depends on.
    assets: BTreeSet<AssetId>,
    /// The assets whose content the load depends on.
    contents: BTreeSet<AssetId>,
    /// The files that were looked up by their full paths.
    paths: BTreeSet<ProjectPath>,
}

/// The result of resolving [`Dependencies`] against one catalog.
#[derive(Default)]
pub(crate) struct ResolvedDependencies {
    files: Vec<(String, Vec<NamedFile>)>,
    assets: Vec<(AssetId, Option<ProjectPath>)>,
    contents: Vec<(AssetId, Option<Fingerprint>)>,
}

impl Dependencies {
    pub(crate) fn add_name(&mut self, name: &str) {
        self.names.insert(name.to_lowercase());
    }

    pub(crate) fn add_asset(&mut self, id: AssetId) {
        self.assets.insert(id);
    }

    pub(crate) fn add_content(&mut self, id: AssetId) {
        self.contents.insert(id);
    }

    pub(crate) fn add_path(&mut self, path: &ProjectPath) {
        self.add_name(path.name());
        self.paths.insert(path.clone());
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.names.extend(other.names);
        self.assets.extend(other.assets);
        self.contents.extend(other.contents);
        self.paths.extend(other.paths);
    }

    /// Returns the files that the load needs in a game's data file.
    pub(crate) fn into_required_files(self, catalog: &Catalog) -> BTreeSet<ProjectPath> {
        let assets = self.contents.into_iter().filter_map(|id| get_available_path(catalog, id));
        assets.cloned().chain(self.paths).collect()
    }

    pub(crate) fn resolve(self, catalog: &Catalog) -> ResolvedDependencies {
        let files = self
            .names
            .into_iter()
            .map(|name| (name.clone(), catalog.get_files_by_name(&name).to_vec()));
        let assets =
            self.assets.into_iter().map(|id| (id, get_available_path(catalog, id).cloned()));
        let contents = self.contents.into_iter().map(|id| (id, get_fingerprint(catalog, id)));
        ResolvedDependencies {
            files: files.collect(),
            assets: assets.collect(),
            contents: contents.collect(),
        }
    }
}

impl ResolvedDependencies {
    /// Returns whether the dependencies resolve to the same files in `catalog`.
    pub(crate) fn is_up_to_date(&self, catalog: &Catalog) -> bool {
        self.files.iter().all(|(name, files)| catalog.get_files_by_name(name) == files)
            && self
                .assets
                .iter()
                .all(|(id, path)| get_available_path(catalog, *id) == path.as_ref())
            && self.contents.iter().all(|(id, content)| get_fingerprint(catalog, *id) == *content)
    }
}

fn get_fingerprint(catalog: &Catalog, id: AssetId) -> Option<Fingerprint> {
    catalog.get_available_record(id)?.fingerprint
}

fn get_available_path(catalog: &Catalog, id: AssetId) -> Option<&ProjectPath> {
    catalog.get_available_record(id).map(|record| &record.path)
}
