//! Resolves the file references in a model, with a fallback search for moved or renamed files.

use std::{cell::OnceCell, cmp::Reverse, collections::HashMap, fs, path::PathBuf};

use walkdir::WalkDir;

use super::link_cache::{LinkCache, LinkTarget};
use crate::{
    catalog::Catalog,
    files::read_file,
    loading::dependencies::Dependencies,
    project_path::{ProjectPath, fold_case},
    registry::Fingerprint,
};

/// No operating system supports longer paths.
const MAX_PATH_BYTES: usize = 4096;
/// The depth limit of a search without a catalog, since the model may be in a home directory.
const MAX_SEARCH_DEPTH: usize = 6;
/// The maximum number of files that such a search visits.
const MAX_SEARCH_FILES: usize = 50_000;

pub(super) struct PathResolver<'a> {
    /// The canonical root directory. Files outside it are never returned.
    pub(super) root: PathBuf,
    pub(super) catalog: Option<&'a Catalog>,
    pub(super) link_cache: LinkCache,
    /// The file names and assets that the results so far depend on.
    pub(super) dependencies: Dependencies,
    /// Replaces the catalog's name index when there is no catalog.
    files_by_name: OnceCell<HashMap<String, Vec<ProjectPath>>>,
}

pub(super) struct ResolvedPath {
    pub(super) path: ProjectPath,
    /// Whether the file was found by a fallback, and not at the referenced path.
    pub(super) is_substitute: bool,
}

impl<'a> PathResolver<'a> {
    pub(super) fn new(root: PathBuf, catalog: Option<&'a Catalog>, links: LinkCache) -> Self {
        Self {
            root,
            catalog,
            link_cache: links,
            dependencies: Dependencies::default(),
            files_by_name: OnceCell::new(),
        }
    }

    /// Resolves `reference`, which appears in the file `from`. `fallback_name` is the name that the
    /// target would have if it had been renamed together with `from`.
    pub(super) fn resolve(
        &mut self,
        from: &ProjectPath,
        reference: &str,
        fallback_name: Option<&str>,
    ) -> Option<ResolvedPath> {
        let directory = from.parent().unwrap_or_default();
        let to_substitute = |path| ResolvedPath { path, is_substitute: true };
        let found = self
            .resolve_literal(&directory, reference)
            .map(|path| ResolvedPath { path, is_substitute: false })
            .or_else(|| self.resolve_literal(&directory, fallback_name?).map(to_substitute))
            .or_else(|| {
                self.search_moved_file(&directory, reference, fallback_name).map(to_substitute)
            })?;
        self.dependencies.add_name(found.path.name());
        Some(found)
    }

    /// Resolves `reference` relative to `directory`, ignoring case and accepting either slash. For
    /// a path from the exporter's machine, the longest suffix that exists in `directory` is used.
    pub(super) fn resolve_literal(
        &mut self,
        directory: &ProjectPath,
        reference: &str,
    ) -> Option<ProjectPath> {
        self.dependencies.add_name(&get_lowercase_file_name(reference));
        if reference.len() > MAX_PATH_BYTES {
            return None;
        }
        let join_to_directory =
            |rest: &str| format!("./{directory}/{rest}").parse::<ProjectPath>().ok();
        let relative = join_to_directory(reference).filter(|_| !reference.starts_with(['/', '\\']));
        if let Some(path) = relative.as_ref().filter(|path| self.is_project_file(path)) {
            return Some(path.clone());
        }
        let suffixes =
            reference.match_indices(['/', '\\']).map(|(slash, _)| &reference[slash + 1..]);
        let candidates = relative
            .map_or_else(|| suffixes.filter_map(join_to_directory).collect(), |path| vec![path]);
        let same_name_paths = self.find_by_name(reference);
        candidates.iter().find_map(|candidate| {
            let candidate = candidate.to_case_folded();
            let is_match = |path: &&ProjectPath| path.to_case_folded() == candidate;
            same_name_paths.iter().filter(is_match).find(|path| self.is_project_file(path)).cloned()
        })
    }

    /// Returns the file that `reference` resolved to previously, or else the nearest file with its
    /// name.
    fn search_moved_file(
        &mut self,
        directory: &ProjectPath,
        reference: &str,
        fallback_name: Option<&str>,
    ) -> Option<ProjectPath> {
        let mut moved_copies = Vec::new();
        match self.link_cache.get(reference).zip(self.catalog) {
            // A missing asset stays missing until it is restored or relinked. Only an identical
            // copy may replace it.
            Some((LinkTarget::Asset(id), catalog)) if let Some(record) = catalog.record(*id) => {
                self.dependencies.add_asset(*id);
                let content =
                    |path: &ProjectPath| catalog.record(catalog.id_of(path)?)?.fingerprint;
                let mut copies = self.find_by_name(reference);
                copies.retain(|path| content(path) == record.fingerprint);
                let recorded_path =
                    Some(record.path.clone()).filter(|path| self.is_project_file(path));
                return recorded_path.or_else(|| self.select_nearest(copies, directory, reference));
            }
            Some((LinkTarget::File(path, _), _)) if self.is_project_file(path) => {
                return Some(path.clone());
            }
            Some((LinkTarget::File(path, content), catalog)) => {
                moved_copies = self.find_copies(catalog, path, content)
            }
            _ => {}
        }
        let find_nearest_by_name =
            |name| self.select_nearest(self.find_by_name(name), directory, name);
        self.select_nearest(moved_copies, directory, reference)
            .or_else(|| find_nearest_by_name(reference))
            .or_else(|| find_nearest_by_name(fallback_name?))
    }

    /// Returns the files that have the extension of `path` and the fingerprint `content`.
    fn find_copies(
        &self,
        catalog: &Catalog,
        path: &ProjectPath,
        content: &Fingerprint,
    ) -> Vec<ProjectPath> {
        let is_copy = |other: &ProjectPath| {
            other.stem_and_extension().1.eq_ignore_ascii_case(path.stem_and_extension().1)
                && read_file(&other.to_disk_path(&self.root))
                    .is_ok_and(|bytes| Fingerprint::from_bytes(&bytes) == *content)
        };
        let same_size = catalog.entries().filter(|entry| entry.size == content.size);
        same_size.map(|entry| entry.path.clone()).filter(is_copy).collect()
    }

    /// Returns the path with the longest common prefix with `directory`, and then the longest
    /// common suffix with `reference`.
    fn select_nearest(
        &self,
        mut paths: Vec<ProjectPath>,
        directory: &ProjectPath,
        reference: &str,
    ) -> Option<ProjectPath> {
        paths.sort_by_cached_key(|path| {
            let names = || path.as_str().split('/');
            let common_prefix =
                names().zip(directory.as_str().split('/')).take_while(|(a, b)| a == b);
            let common_suffix = names().rev().zip(reference.rsplit(['/', '\\']));
            let common_suffix = common_suffix.take_while(|(a, b)| a.eq_ignore_ascii_case(b));
            (Reverse((common_prefix.count(), common_suffix.count())), names().count(), path.clone())
        });
        paths.into_iter().find(|path| self.is_project_file(path))
    }

    /// Returns the files whose name is the last component of `reference`, ignoring case.
    fn find_by_name(&self, reference: &str) -> Vec<ProjectPath> {
        let name = get_lowercase_file_name(reference);
        match self.catalog {
            Some(catalog) => {
                catalog.get_files_by_name(&name).iter().map(|file| file.path.clone()).collect()
            }
            None => self
                .files_by_name
                .get_or_init(|| self.build_name_index())
                .get(&name)
                .cloned()
                .unwrap_or_default(),
        }
    }

    fn build_name_index(&self) -> HashMap<String, Vec<ProjectPath>> {
        let walk =
            WalkDir::new(&self.root).min_depth(1).max_depth(MAX_SEARCH_DEPTH).sort_by_file_name();
        let is_visible =
            |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let entries = walk.into_iter().filter_entry(is_visible).flatten().take(MAX_SEARCH_FILES);
        let mut files = HashMap::<_, Vec<_>>::new();
        for path in
            entries.filter_map(|entry| ProjectPath::from_disk_path(&self.root, entry.path()))
        {
            files.entry(fold_case(path.name())).or_default().push(path);
        }
        files
    }

    /// Returns whether `path` is a non-internal file that is inside the root after resolving
    /// symbolic links.
    fn is_project_file(&self, path: &ProjectPath) -> bool {
        let canonical_path = fs::canonicalize(path.to_disk_path(&self.root));
        !path.is_internal()
            && canonical_path.is_ok_and(|canonical_path| {
                canonical_path.starts_with(&self.root) && canonical_path.is_file()
            })
    }
}

fn get_lowercase_file_name(reference: &str) -> String {
    fold_case(reference.rsplit(['/', '\\']).next().unwrap_or_default())
}
