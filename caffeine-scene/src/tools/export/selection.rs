//! Selects the project files that go into an exported game.

use std::path::Path;

use caffeine_assets::{AssetId, AssetReader, AssetType, CatalogEntry, ProjectPath};
use foldhash::{HashMap, HashSet};

use super::{
    exclusion::{Exclusion, ExclusionReason, find_exclusions},
    path_pattern::PathPattern,
};
use crate::{
    document::{
        format::SceneSerializer,
        references::{ReferenceTarget, visit_scene_references},
        text_references::visit_path_texts,
    },
    project::{
        Project,
        literals::{ScannedScript, find_named_file},
    },
    runtime::Game,
};

/// The files of a game: every scene and asset that has no [`Exclusion`], since a script may compute
/// any path, and whatever those refer to.
pub(in crate::tools) struct FileSelection<'a> {
    reader: &'a AssetReader,
    exclusions: HashMap<&'a ProjectPath, Exclusion>,
    selected: HashSet<&'a ProjectPath>,
    /// The selected files whose references have not been followed yet.
    unvisited: Vec<&'a CatalogEntry>,
    /// The scenes and assets that have an exclusion.
    candidates: Vec<&'a CatalogEntry>,
    matched_patterns: HashSet<PathPattern>,
}

impl<'a> FileSelection<'a> {
    /// A file that does not load is selected without its references. Checking it reports the error.
    pub(in crate::tools) fn new(project: &Project, game: &Game, reader: &'a AssetReader) -> Self {
        let exclusions = find_exclusions(reader);
        let is_loadable =
            |entry: &&CatalogEntry| entry.id.is_some() || entry.kind == AssetType::Scene;
        let (candidates, unvisited): (Vec<_>, Vec<_>) = (reader.catalog().entries())
            .filter(is_loadable)
            .partition(|entry| exclusions.contains_key(&entry.path));
        let mut selection = Self {
            reader,
            exclusions,
            selected: unvisited.iter().map(|entry| &entry.path).collect(),
            unvisited,
            candidates,
            matched_patterns: HashSet::default(),
        };
        let manifest = ProjectPath::from_disk_path(reader.root(), project.manifest_path());
        for path in manifest.into_iter().chain([project.start_scene()]) {
            selection.select_path(&path);
        }
        while let Some(entry) = selection.unvisited.pop() {
            selection.follow_references(entry, game);
        }
        selection
    }

    pub(super) fn contains(&self, path: &ProjectPath) -> bool {
        self.selected.contains(path)
    }

    /// Returns the exclusion that keeps `path` out of the game, if there is one.
    pub(in crate::tools) fn get_exclusion(&self, path: &ProjectPath) -> Option<&Exclusion> {
        self.exclusions.get(path).filter(|_| !self.contains(path))
    }

    /// Like [`get_exclusion`](Self::get_exclusion), for a file system path whose name may not be a
    /// valid project path.
    pub(in crate::tools) fn get_file_exclusion(&self, file: &Path) -> Option<&Exclusion> {
        let root = self.reader.root();
        let path = file.ancestors().find_map(|file| ProjectPath::from_disk_path(root, file))?;
        self.get_exclusion(&path).filter(|_| !path.is_internal())
    }

    fn follow_references(&mut self, entry: &CatalogEntry, game: &Game) {
        let reader = self.reader;
        match (entry.kind, entry.id) {
            (AssetType::Custom(_), Some(id)) => {
                let description = game.asset_types().describe(reader, id).and_then(Result::ok);
                for path in description.into_iter().flat_map(|description| description.files) {
                    self.select_path(&path);
                }
            }
            _ if self.candidates.is_empty() => {}
            (AssetType::Mesh, Some(id)) => {
                for texture in reader.model_textures(id).unwrap_or_default() {
                    self.select_asset(texture);
                }
            }
            (AssetType::Script, _) => self.follow_script(&entry.path, game),
            (AssetType::Scene | AssetType::Prefab, _) => self.follow_scene(&entry.path, game),
            _ => {}
        }
    }

    fn follow_script(&mut self, path: &ProjectPath, game: &Game) {
        let reader = self.reader;
        let bytes = reader.read(path).unwrap_or_default();
        let Some(script) = ScannedScript::new(path, &bytes, game.registry()) else { return };
        for literal in &script.strings.literals {
            if let Some(target) = script.find_target(literal, reader.catalog()) {
                self.select_path(target);
            }
        }
        self.select_matches(PathPattern::from_script(&script, reader.catalog()));
    }

    fn follow_scene(&mut self, path: &ProjectPath, game: &Game) {
        let reader = self.reader;
        let registry = game.registry();
        let bytes = reader.read(path).unwrap_or_default();
        let Ok(scene) = SceneSerializer::new(registry).from_bytes(&bytes) else { return };
        visit_scene_references(&scene.world, registry, |reference| {
            if let ReferenceTarget::Asset(id) = reference.to {
                self.select_asset(id);
            }
        });
        visit_path_texts(&scene.world, registry, |_, _, text| {
            match find_named_file(reader.catalog(), text) {
                Some(target) => self.select_path(target),
                None => self.select_matches(PathPattern::from_property(text)),
            }
        });
    }

    fn select_matches(&mut self, patterns: impl IntoIterator<Item = PathPattern>) {
        for pattern in patterns {
            if !self.matched_patterns.insert(pattern.clone()) {
                continue;
            }
            let is_match = |entry: &&CatalogEntry| {
                self.get_exclusion(&entry.path).is_some_and(|exclusion| {
                    exclusion.reason != ExclusionReason::RecoveredCopy
                        && pattern.matches(&entry.path, exclusion.directory.as_ref())
                })
            };
            let matches: Vec<_> = self.candidates.iter().copied().filter(is_match).collect();
            for entry in matches {
                self.select_path(&entry.path);
            }
        }
    }

    fn select_asset(&mut self, id: AssetId) {
        let catalog = self.reader.catalog();
        if let Some(record) = catalog.record(id).or_else(|| catalog.get_embedding_model(id)) {
            self.select_path(&record.path);
        }
    }

    fn select_path(&mut self, path: &ProjectPath) {
        let entry = self.reader.catalog().find_entry(path);
        self.unvisited.extend(entry.filter(|entry| self.selected.insert(&entry.path)));
    }
}
