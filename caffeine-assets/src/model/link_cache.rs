//! A per-model disk cache of resolved file references, used to follow renamed files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    AssetId,
    files::{get_cache_path, read_file, write_cache},
    project_path::ProjectPath,
    registry::Fingerprint,
};

/// The target of each file reference in a model at its last load.
#[derive(Default)]
pub(super) struct LinkCache {
    /// `None` outside a project.
    cache_path: Option<PathBuf>,
    links: BTreeMap<String, LinkTarget>,
    has_changed: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum LinkTarget {
    Asset(AssetId),
    /// A file without an id, such as an MTL file, is identified by its fingerprint.
    File(ProjectPath, Fingerprint),
}

impl LinkCache {
    pub(super) fn load(root: &Path, model: AssetId) -> Self {
        let cache = get_cache_path(root, "links", model);
        let links = serde_json::from_slice(&read_file(&cache).unwrap_or_default());
        Self { cache_path: Some(cache), links: links.unwrap_or_default(), has_changed: false }
    }

    pub(super) fn insert(&mut self, reference: &str, link: LinkTarget) {
        self.has_changed |= self.links.insert(reference.to_owned(), link.clone()) != Some(link);
    }

    pub(super) fn get(&self, reference: &str) -> Option<&LinkTarget> {
        self.links.get(reference)
    }

    pub(super) fn save(&mut self) {
        if let Some(cache) =
            self.cache_path.as_ref().filter(|_| std::mem::take(&mut self.has_changed))
        {
            write_cache(cache, &serde_json::to_vec(&self.links).unwrap_or_default());
        }
    }
}
