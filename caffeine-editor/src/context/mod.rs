//! [`EditorContext`], the state that all panels share, and its per-frame update.

mod brush;
mod command;
mod command_registry;
mod dispatch;
mod pending_work;
mod play_mode;
mod prefabs;
mod refactoring;
mod requests;
mod scene_file;
mod scripts;
mod shortcut;
mod tools;
mod transactions;

use std::sync::Arc;

use caffeine_assets::{AssetEvent, AssetManager, Log};
use caffeine_ecs::{EntityId, Registry, World};
use caffeine_render::RenderDevice;
use caffeine_scene::{Game, Project, SceneSerializer, builtin_registry};

pub(crate) use self::{
    brush::{Brush, StampTransform, TileStamp, TileTool},
    command::{ActiveWidgetPolicy, Toolbar},
    command_registry::check_name,
    requests::EditorRequest,
    shortcut::are_shortcuts_enabled,
};
pub use self::{
    command::Command,
    command_registry::RegistrationError,
    shortcut::{Shortcut, ShortcutScope},
    tools::{GizmoMode, GizmoSpace, Snap, Tools},
};
use self::{
    command_registry::CommandRegistry, pending_work::PendingWorkState, scripts::ScriptTasks,
};
use crate::{
    document::{
        Document, Environment, create_serializer, history::History, manifest::Manifest,
        selection::Selection,
    },
    gui::Gui,
    play::{self, PlayState},
    previews::Previews,
};

/// The state that the panels share: the selection, tools, undo history and scene file.
///
/// Panels modify a world only through this type, so every change can be undone and is journalled.
pub struct EditorContext {
    /// The selected entities.
    pub selection: Selection,
    /// The entity under the mouse, in the viewport or the hierarchy.
    pub hovered: Option<EntityId>,
    /// The transform tool that a drag in the viewport applies.
    pub gizmo_mode: GizmoMode,
    /// The coordinate space of the gizmo's axes.
    pub gizmo_space: GizmoSpace,
    /// The other tool settings.
    pub tools: Tools,
    /// The project's assets.
    pub assets: AssetManager,
    /// Messages for the user.
    pub log: Log,
    pub(crate) registry: Arc<Registry>,
    pub(crate) manifest: Manifest,
    pub(crate) document: Document,
    pub(crate) play: PlayState,
    pub(crate) previews: Previews,
    pub(crate) scripts: ScriptTasks,
    pub(crate) commands: CommandRegistry,
    /// Pending requests from panels to other panels or to the enclosing editor.
    pub(crate) requests: Vec<EditorRequest>,
    /// Incremented when the game's render passes change, so that the viewport creates them.
    pub(crate) render_pass_generation: u64,
    pending_work: PendingWorkState,
    last_update_frame: i32,
}

impl EditorContext {
    /// Creates a context for the built-in components. Starts watching `assets`, unless the caller
    /// has.
    pub fn new(device: &RenderDevice, mut assets: AssetManager) -> Self {
        if !assets.is_watching() {
            assets.watch(|| {});
        }
        Self {
            selection: Selection::default(),
            hovered: None,
            gizmo_mode: GizmoMode::default(),
            gizmo_space: GizmoSpace::default(),
            tools: Tools::default(),
            log: Log::buffered().with_project_directory(assets.root()),
            registry: builtin_registry().into(),
            manifest: Manifest::default(),
            document: Document::new(assets.root()),
            play: PlayState::default(),
            previews: Previews::new(device),
            scripts: ScriptTasks::default(),
            commands: CommandRegistry::new(),
            requests: Vec::new(),
            render_pass_generation: 0,
            pending_work: PendingWorkState::default(),
            last_update_frame: -1,
            assets,
        }
    }

    /// Returns the registry of components that can be edited and saved.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Returns the registry, so that a game can add its components before it opens a scene.
    pub fn registry_mut(&mut self) -> &mut Registry {
        Arc::make_mut(&mut self.registry)
    }

    /// Makes the components of `game` editable, adds its asset types and render passes, and makes
    /// Play run its systems. Call it before opening a scene.
    pub fn set_game(&mut self, game: Game) {
        self.registry = game.registry().clone().into();
        self.assets.set_asset_types(game.asset_types());
        if !(game.render_passes().is_empty() && self.play.game.render_passes().is_empty()) {
            self.render_pass_generation += 1;
        }
        self.play.game = game;
    }

    /// Returns the undo history.
    pub fn history(&self) -> &History {
        &self.document.history
    }

    /// Returns whether closing now would lose data: the history is not at the saved state, the
    /// scene's file was deleted, or edits made in play mode have been neither kept nor discarded.
    pub fn is_dirty(&self) -> bool {
        self.is_scene_dirty() || self.play.has_changes()
    }

    /// Returns whether the edited scene differs from its file.
    pub(crate) fn is_scene_dirty(&self) -> bool {
        self.document.has_unsaved_edits() || self.document.file.is_file_missing()
    }

    /// Returns the project that Play, Export and Project Settings use, if there is one.
    pub fn project(&self) -> Option<&Project> {
        self.manifest.project.as_ref()
    }

    /// Sets the project, and regenerates its Lua annotations.
    pub fn set_project(&mut self, project: Project) {
        let game = self.create_launch().game;
        self.manifest.set_project(project, &game, &self.log);
    }

    /// Returns the serializer for this project's scenes, which expands its prefabs.
    pub(crate) fn serializer(&self) -> SceneSerializer<'_> {
        create_serializer(&self.registry, &self.assets)
    }

    /// Borrows the document together with the state that its operations need.
    fn borrow_document(&mut self) -> (&mut Document, Environment<'_>) {
        let Self { document, registry, assets, manifest, log, selection, .. } = self;
        (document, Environment { registry, assets, manifest, log, selection })
    }

    /// Runs the per-frame update. Every panel calls it, so that any panel can be used alone.
    pub(crate) fn update(&mut self, gui: &Gui, world: &mut World) {
        if std::mem::replace(&mut self.last_update_frame, gui.frame_count()) != gui.frame_count() {
            self.begin_frame(gui, world);
        }
        self.document.sync_with_world(world, &mut self.selection);
    }

    fn begin_frame(&mut self, gui: &Gui, world: &mut World) {
        self.hovered = None;
        self.end_transaction(gui, world);
        for edits in self.scripts.poll_evaluations(gui, self.document.scene_generation) {
            self.perform(world, "Run Lua", edits);
        }
        if gui.frame_count() % 16 == 0 {
            self.manifest.reload_if_changed(&self.log);
        }
        self.receive_assets(gui);
        if !play::is_mirror(world) {
            let (document, env) = self.borrow_document();
            document.finish_refactorings(&env, world);
            document.update_prefabs(&env, world);
            document.check_references(&env, world);
            document.store_sheet_columns(&env, world);
        }
        self.update_pending_work(gui, world);
        let (document, env) = self.borrow_document();
        document.store_visibility(&env);
        self.log.ok_or_log(self.document.file.journal.take_failure().map_or(Ok(()), Err));
        // Limit the queue: nothing consumes requests when panels run without a `SceneEditor`.
        self.requests.drain(..self.requests.len().saturating_sub(16));
    }

    fn receive_assets(&mut self, gui: &Gui) {
        for event in self.assets.poll() {
            match event {
                AssetEvent::Diagnostic(diagnostic) => self.log.push_diagnostic(diagnostic),
                AssetEvent::CatalogChanged => {
                    self.scripts.invalidate_if_changed(self.assets.catalog());
                    self.requests.push(EditorRequest::CheckSceneFile);
                }
                AssetEvent::Model(..) | AssetEvent::MaterialTexture(..) => {}
            }
        }
        self.previews.update(gui, &mut self.assets, &self.registry);
        if self.assets.progress().is_some() {
            gui.request_redraw();
        }
    }
}
