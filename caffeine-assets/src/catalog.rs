//! The asset catalog: an immutable index of a project's files by path, id, directory and name.

use std::collections::{BTreeMap, HashMap};

use crate::{
    AssetId,
    asset_type::AssetType,
    database::FileListing,
    files::FileStamp,
    model::{compute_embedded_id, split_embedded_id},
    project_path::{ProjectPath, fold_case, normalize_unicode},
    registry::{AssetRecord, AssetRegistry, PathConflict},
};

/// An immutable snapshot of a project's files and assets. A scan that finds changes creates a new
/// one.
#[derive(Debug, Default)]
pub struct Catalog {
    registry: AssetRegistry,
    /// The ids of each asset whose file exists, in ascending order.
    ids_by_path: HashMap<ProjectPath, Vec<AssetId>>,
    directories: BTreeMap<ProjectPath, Vec<CatalogEntry>>,
    /// Each entry's index in its directory.
    entry_indices: HashMap<ProjectPath, usize>,
    /// The paths that are not ASCII, keyed by their Unicode NFC.
    paths_by_normalized: HashMap<String, ProjectPath>,
    /// Keyed by case-folded file name, for resolving the file references in models.
    files_by_name: HashMap<String, Vec<NamedFile>>,
    /// Model ids, keyed by the id of the model's embedded image 0.
    models_by_image: HashMap<AssetId, AssetId>,
}

/// The state of a file that a model references. The model is reloaded when it changes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NamedFile {
    pub(crate) path: ProjectPath,
    id: Option<AssetId>,
    /// `None` for assets, since a model depends only on a texture's id and not on its content.
    stamp: Option<FileStamp>,
}

/// A file or directory in a project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CatalogEntry {
    /// The path, relative to the project root.
    pub path: ProjectPath,
    /// The file type.
    pub kind: AssetType,
    /// The asset id, or `None` if the entry is not an asset.
    pub id: Option<AssetId>,
    /// The file size in bytes.
    pub size: u64,
}

impl Catalog {
    pub(crate) fn new(registry: &AssetRegistry, listing: &FileListing) -> Self {
        let mut ids = HashMap::<_, Vec<_>>::new();
        for record in
            registry.records.values().filter(|record| listing.get_asset(&record.path).is_some())
        {
            ids.entry(record.path.clone()).or_default().push(record.id);
        }
        let mut directories = BTreeMap::from([(ProjectPath::default(), Vec::new())]);
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (path, file) in &listing.files {
            let id = ids.get(path).map(|ids| ids[0]);
            if file.kind == AssetType::Folder {
                directories.entry(path.clone()).or_default();
            } else if file.stamp.is_some() {
                let stamp = file.stamp.filter(|_| id.is_none());
                let named_file = NamedFile { path: path.clone(), id, stamp };
                by_name.entry(fold_case(path.name())).or_default().push(named_file);
            }
            let entry = CatalogEntry {
                path: path.clone(),
                kind: file.kind,
                id,
                size: file.stamp.map_or(0, |stamp| stamp.size),
            };
            directories.entry(path.parent().unwrap_or_default()).or_default().push(entry);
        }
        for entries in directories.values_mut() {
            entries.sort_by_cached_key(|entry| {
                (entry.kind != AssetType::Folder, compute_natural_sort_key(entry.path.name()))
            });
        }
        let indexed_entries = directories.values().flat_map(|entries| entries.iter().enumerate());
        let entry_indices =
            indexed_entries.map(|(index, entry)| (entry.path.clone(), index)).collect();
        let paths_by_normalized = (listing.files.keys().filter(|path| !path.as_str().is_ascii()))
            .map(|path| (normalize_unicode(path.as_str()).into_owned(), path.clone()))
            .collect();
        let models = registry.records.values().filter(|record| record.kind == AssetType::Mesh);
        let models_by_image =
            models.map(|model| (compute_embedded_id(model.id, 0), model.id)).collect();
        Self {
            registry: registry.clone(),
            ids_by_path: ids,
            directories,
            entry_indices,
            paths_by_normalized,
            files_by_name: by_name,
            models_by_image,
        }
    }

    /// Returns the record of asset `id`, whether or not its file exists.
    pub fn record(&self, id: AssetId) -> Option<&AssetRecord> {
        self.registry.records.get(&id)
    }

    /// Iterates over the registry's unresolved merge conflicts.
    pub fn iter_path_conflicts(&self) -> impl Iterator<Item = &PathConflict> {
        self.registry.conflicts.values()
    }

    /// Returns the record of asset `id` if its file exists.
    pub fn get_available_record(&self, id: AssetId) -> Option<&AssetRecord> {
        self.record(id).filter(|record| self.ids_by_path.contains_key(&record.path))
    }

    /// Returns the record of the model that the embedded image `id` derives from, whether or not
    /// the model's file exists.
    pub fn get_embedding_model(&self, id: AssetId) -> Option<&AssetRecord> {
        self.record(*self.models_by_image.get(&split_embedded_id(id).0)?)
    }

    /// Returns the lowest id of the asset at `path`.
    pub fn id_of(&self, path: &ProjectPath) -> Option<AssetId> {
        self.get_ids(path).first().copied()
    }

    /// Returns all ids of the asset at `path`. There are several after a relink, or after a merge
    /// in which both sides added the same file.
    pub fn get_ids(&self, path: &ProjectPath) -> &[AssetId] {
        self.ids_by_path.get(self.get_stored_path(path)).map_or(&[], Vec::as_slice)
    }

    /// Returns the file or directory at `path`. Like every lookup of a file by path, it treats
    /// composed and decomposed Unicode alike.
    pub fn find_entry(&self, path: &ProjectPath) -> Option<&CatalogEntry> {
        let path = self.get_stored_path(path);
        let index = *self.entry_indices.get(path)?;
        self.directories.get(&path.parent()?)?.get(index)
    }

    /// Returns the normalization form that `path` has on disk, or `path` if it does not exist.
    pub(crate) fn get_stored_path<'a>(&'a self, path: &'a ProjectPath) -> &'a ProjectPath {
        if path.as_str().is_ascii() || self.entry_indices.contains_key(path) {
            return path;
        }
        self.paths_by_normalized.get(&*normalize_unicode(path.as_str())).unwrap_or(path)
    }

    /// Returns the entries of the directory `path`: subdirectories first, each group in natural
    /// sort order. Returns `None` if the directory does not exist.
    pub fn list_directory(&self, path: &ProjectPath) -> Option<&[CatalogEntry]> {
        self.directories.get(path).map(Vec::as_slice)
    }

    /// Iterates over every file and directory.
    pub fn entries(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.directories.values().flatten()
    }

    /// Returns the files, in any directory, whose name is `name`, ignoring case.
    pub(crate) fn get_files_by_name(&self, name: &str) -> &[NamedFile] {
        self.files_by_name.get(&fold_case(name)).map_or(&[], Vec::as_slice)
    }
}

/// Returns a case-insensitive sort key that orders `walk2` before `walk10`.
fn compute_natural_sort_key(name: &str) -> Vec<u8> {
    let name = name.to_lowercase();
    let mut key = Vec::with_capacity(name.len() + 4);
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let run_without_zeros = &run[run.iter().take_while(|&&byte| byte == b'0').count()..];
        if run[0].is_ascii_digit() {
            key.extend([b'0', run_without_zeros.len() as u8]);
        }
        key.extend(run_without_zeros);
    }
    key
}
