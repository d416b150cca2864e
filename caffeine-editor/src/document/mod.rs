//! [`Document`], an open scene's file, history, journal and prefab state. Nothing here uses ImGui.

pub(crate) mod history;
pub(crate) mod labels;
pub(crate) mod manifest;
pub(crate) mod prefabs;
pub(crate) mod recovery;
mod refactoring;
pub(crate) mod scene_file;
pub(crate) mod selection;
pub(crate) mod sheet_columns;
mod transactions;
pub(crate) mod version_labels;
pub(crate) mod visibility;
mod visibility_file;

use std::path::Path;

use caffeine_assets::{AssetManager, Log};
use caffeine_ecs::{Registry, World};
use caffeine_scene::SceneSerializer;

use self::{
    history::History, manifest::Manifest, prefabs::PrefabSyncState,
    refactoring::PendingRefactoring, scene_file::SceneFile, selection::Selection,
    visibility::EditorVisibility,
};

/// The editing state of one open scene. It holds nothing that belongs to the project, so several
/// can exist at once.
pub(crate) struct Document {
    pub(crate) history: History,
    pub(crate) file: SceneFile,
    pub(crate) visibility: EditorVisibility,
    /// Incremented when the world is replaced, so that panels can invalidate their state.
    pub(crate) scene_generation: u64,
    /// Incremented on each change to the world, so that panels can invalidate derived data.
    pub(crate) edit_count: u64,
    /// The selection and hierarchy revision at the last removal of missing entities.
    validated_selection: Option<(Selection, u64)>,
    prefabs: PrefabSyncState,
    sheet_columns: sheet_columns::SheetColumnState,
    pending_refactorings: Vec<PendingRefactoring>,
}

/// What a document operation borrows: the project's shared state, and the document's selection,
/// which is a public field of the editor's context.
pub(crate) struct Environment<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) assets: &'a mut AssetManager,
    pub(crate) manifest: &'a mut Manifest,
    pub(crate) log: &'a Log,
    pub(crate) selection: &'a mut Selection,
}

impl Environment<'_> {
    fn serializer(&self) -> SceneSerializer<'_> {
        create_serializer(self.registry, self.assets)
    }
}

/// Returns the serializer for the scenes of the project of `assets`, which expands its prefabs.
pub(crate) fn create_serializer<'a>(
    registry: &'a Registry,
    assets: &'a AssetManager,
) -> SceneSerializer<'a> {
    SceneSerializer::new(registry).with_project(assets.root(), assets.catalog())
}

impl Document {
    /// Creates an empty document, whose journal is stored in the project at `root`.
    pub(crate) fn new(root: &Path) -> Self {
        Self {
            history: History::new(),
            file: SceneFile::new(root),
            visibility: EditorVisibility::default(),
            scene_generation: 0,
            edit_count: 0,
            validated_selection: None,
            prefabs: PrefabSyncState::default(),
            sheet_columns: Default::default(),
            pending_refactorings: Vec::new(),
        }
    }

    pub(crate) fn has_unsaved_edits(&self) -> bool {
        !self.history.is_at_saved_state()
    }

    /// Removes missing entities from `selection`, and applies the hidden flags to `world`.
    pub(crate) fn sync_with_world(&mut self, world: &mut World, selection: &mut Selection) {
        let revision = world.hierarchy_revision();
        if !self.validated_selection.as_ref().is_some_and(|(validated, last_revision)| {
            validated.ptr_eq(selection) && *last_revision == revision
        }) {
            selection.remove_missing(world);
            self.validated_selection = Some((selection.clone(), revision));
        }
        self.visibility.apply(world, self.scene_generation);
    }

    /// Invalidates the state that was cached for the previous world.
    pub(crate) fn invalidate_world_state(&mut self) {
        self.validated_selection = None;
        self.scene_generation += 1;
    }
}
