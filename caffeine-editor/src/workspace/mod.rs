//! `SceneEditor`, which owns the panels, menus and dialogs and draws them each frame.

mod apply_play_changes;
mod builtins;
mod command_palette;
mod export;
mod files;
mod initial_camera;
pub(crate) mod launcher;
mod merge_conflicts;
mod panel_set;
mod play_controls;
mod recovery;
mod status_bar;
mod unsaved_dialog;

use std::path::Path;

use caffeine_assets::{AssetManager, FileError, ProjectPath, SaveError};
use caffeine_ecs::{EntityId, World, profile};
use caffeine_render::RenderDevice;
use caffeine_scene::EditorCamera;

use self::{
    apply_play_changes::ApplyPlayChangesDialog, command_palette::CommandPalette,
    export::GameExporter, files::SceneFileState, merge_conflicts::MergeConflictsDialog,
    panel_set::PanelSet,
};
use crate::{
    commands::ActionQueue,
    context::{Command, EditorContext, EditorRequest, RegistrationError},
    gui::Gui,
    panels::{
        AssetBrowser, HierarchyPanel, InspectorPanel, Panel, PanelFrame, ProfilerPanel,
        SceneViewport, ViewportCamera,
    },
};

/// A command's action that needs the editor. It receives the edited scene, also in play mode.
type EditorAction = fn(&mut SceneEditor, &mut World);

const FRAME_SCOPE_NAME: &str = "Editor frame";

/// The whole editor of one scene: menus, docked panels and dialogs, over a world that the caller owns.
///
/// It needs no project, so a game can call [`render`](Self::render) inside its own ImGui frame.
pub struct SceneEditor {
    /// The state that the panels share.
    pub context: EditorContext,
    pub(crate) panels: PanelSet,
    actions: ActionQueue<EditorAction>,
    command_palette: CommandPalette,
    files: SceneFileState,
    exporter: GameExporter,
    play_changes_dialog: Option<ApplyPlayChangesDialog>,
    conflicts_dialog: MergeConflictsDialog,
    /// The copy of a running game's world that the panels show.
    mirror: Option<World>,
    /// The camera of the last frame, which is saved with the scene, or the one to restore if
    /// `should_restore_camera` is set.
    saved_camera: Option<EditorCamera>,
    should_restore_camera: bool,
}

impl SceneEditor {
    /// Creates an editor whose browser shows `assets_path`: the root directory of `assets`, or one
    /// inside it.
    pub fn new(device: &RenderDevice, assets: AssetManager, assets_path: impl AsRef<Path>) -> Self {
        let browser_root = [assets.root().join(&assets_path), assets_path.as_ref().to_owned()]
            .into_iter()
            .find_map(|directory| {
                ProjectPath::from_disk_path(assets.root(), &directory.canonicalize().ok()?)
            });
        let mut editor = Self {
            panels: PanelSet::default(),
            actions: ActionQueue::new(),
            command_palette: CommandPalette::default(),
            exporter: GameExporter::default(),
            play_changes_dialog: None,
            conflicts_dialog: MergeConflictsDialog::default(),
            mirror: None,
            files: SceneFileState::new(assets.root()),
            context: EditorContext::new(device, assets),
            saved_camera: None,
            should_restore_camera: false,
        };
        builtins::register_builtins(&mut editor, device, browser_root.unwrap_or_default())
            .expect("the built-in panels and commands are valid and distinct");
        editor.profiler().declare_scopes(&[FRAME_SCOPE_NAME, SceneViewport::TITLE]);
        editor
    }

    /// Adds `panel`, with an entry in the View menu and the command palette, default docking and a
    /// profiler scope. A [`Studio`](crate::Studio) also remembers whether it is visible.
    ///
    /// # Errors
    /// Fails if its title is invalid, or another panel has the same title.
    pub fn add_panel(&mut self, panel: impl Panel) -> Result<(), RegistrationError> {
        self.panels.add(Box::new(panel), |command| self.context.commands.add(command))
    }

    /// Adds `command` to the command palette, its menu and the shortcuts.
    ///
    /// # Errors
    /// Fails if its id, label or menu is invalid, or another command has the same id, or the same
    /// shortcut in an overlapping scope.
    pub fn add_command(&mut self, command: Command) -> Result<(), RegistrationError> {
        self.context.commands.add(command)
    }

    /// Returns the first panel of type `P`.
    pub fn get_panel_mut<P: Panel>(&mut self) -> Option<&mut P> {
        self.panels.get_mut()
    }

    /// Returns whether there is a panel `title` and it is not hidden. It may be behind another tab.
    pub fn is_panel_visible(&self, title: &str) -> bool {
        self.panels.get_visibility(title).is_some_and(|is_visible| is_visible.get())
    }

    /// Shows or hides the panel `title`, and returns whether there is one.
    pub fn set_panel_visible(&mut self, title: &str, is_visible: bool) -> bool {
        self.panels.get_visibility(title).inspect(|cell| cell.set(is_visible)).is_some()
    }

    /// Draws the editor for one frame. Opening a scene replaces `world` and moves `camera`.
    ///
    /// In play mode the panels show a mirror of the game's world, and `world` is only saved or
    /// replaced.
    pub fn render(&mut self, gui: &Gui, world: &mut World, camera: &mut ViewportCamera) {
        let ((), timings) = profile::record(|| {
            let _scope = profile::scope(FRAME_SCOPE_NAME);
            self.draw_frame(gui, world, camera);
        });
        self.profiler().record_timings(&timings);
    }

    /// Replaces `world` with the scene in a file, and clears the selection. If that fails, the open
    /// scene stays as it was.
    pub fn load_scene(
        &mut self,
        world: &mut World,
        path: impl AsRef<Path>,
    ) -> Result<(), FileError> {
        self.context.load_scene(world, path.as_ref())?;
        self.restore_saved_camera(world);
        Ok(())
    }

    /// Saves `world` and the camera as text, or as binary if `path` ends in `.caf`. On failure the
    /// scene stays dirty. It never overwrites external changes to the scene's own file.
    pub fn save_scene(
        &mut self,
        world: &mut World,
        path: impl AsRef<Path>,
    ) -> Result<(), SaveError> {
        self.write_scene(world, path.as_ref(), false)
    }

    /// Sets the player `executable` to export with, for a game with its own Rust code. The default
    /// is the `caffeine-player` beside the running program.
    pub fn set_player(&mut self, executable: std::path::PathBuf) {
        self.exporter.player = Some(executable);
    }

    /// The Inspector, to register drawers with.
    pub fn inspector(&mut self) -> &mut InspectorPanel {
        self.get_builtin_panel()
    }

    /// The viewport.
    pub fn viewport(&mut self) -> &mut SceneViewport {
        self.get_builtin_panel()
    }

    /// The Profiler, to record the game's own scopes in.
    pub fn profiler(&mut self) -> &mut ProfilerPanel {
        self.get_builtin_panel()
    }

    /// The asset browser.
    pub fn browser(&mut self) -> &mut AssetBrowser {
        self.get_builtin_panel()
    }

    /// Returns the scene's name, with an asterisk while it has unsaved changes.
    pub fn title(&self) -> String {
        format!("{}{}", self.context.scene_name(), if self.context.is_dirty() { "*" } else { "" })
    }

    /// Copies external `files` into the browser's current directory.
    pub fn import(&mut self, files: Vec<std::path::PathBuf>) {
        if let Some(browser) = self.panels.get_mut::<AssetBrowser>() {
            browser.import(&self.context, files);
        }
        self.panels.focus(AssetBrowser::TITLE);
    }

    fn get_builtin_panel<P: Panel>(&mut self) -> &mut P {
        self.panels.get_mut().expect("`new` adds the built-in panels, and none is ever removed")
    }

    fn draw_frame(&mut self, gui: &Gui, world: &mut World, camera: &mut ViewportCamera) {
        self.sync_game(gui);
        self.with_displayed_world(world, |editor, displayed_world, _| {
            editor.context.update(gui, displayed_world);
            gui.main_menu_bar(|| {
                editor.context.draw_command_menus(gui, displayed_world);
                editor.draw_play_buttons(gui, displayed_world);
            });
            editor.context.handle_shortcuts(gui, displayed_world, None);
        });
        for action in self.actions.take_actions() {
            action(self, world);
        }
        self.handle_requests(gui, world);
        self.draw_status_bar(gui, self.game_world().unwrap_or(world).len());
        self.panels.update_layout(gui);
        if let Some(view) =
            self.saved_camera.filter(|_| std::mem::take(&mut self.should_restore_camera))
        {
            *camera = ViewportCamera::from_saved(&view);
        }
        self.profiler().stats = self.viewport().stats();
        self.with_displayed_world(world, |editor, world, edited_scene| {
            let context = &mut editor.context;
            editor
                .panels
                .draw(gui, PanelFrame { world, context, camera: Some(camera), edited_scene });
            if let Some(id) = editor.command_palette.draw(gui, context) {
                context.run_command(gui, world, &id);
            }
        });
        self.context.finish_refactorings(world);

        self.saved_camera = Some(camera.to_saved());
        self.play_changes_dialog = self
            .play_changes_dialog
            .take()
            .and_then(|dialog| dialog.draw(gui, world, &mut self.context));
        self.exporter.update(gui, &mut self.context);
        self.draw_file_dialogs(gui, world);
        self.conflicts_dialog.update(gui, world, &mut self.context);
        if !self.context.requests.is_empty() || self.should_restore_camera {
            gui.request_redraw();
        }
    }

    fn write_scene(
        &mut self,
        world: &mut World,
        path: &Path,
        overwrite: bool,
    ) -> Result<(), SaveError> {
        if let Some(view) = self.saved_camera {
            self.context.log.ok_or_log(world.insert(EntityId::SCENE, view));
        }
        self.context.save_scene(world, path, overwrite)
    }

    fn handle_requests(&mut self, gui: &Gui, world: &mut World) {
        let mut has_files_changed = false;
        for request in std::mem::take(&mut self.context.requests) {
            match request {
                EditorRequest::OpenScene(path) => self.request_open(world, path),
                EditorRequest::ReplaceDeletedScene(path) => {
                    self.open_scene_or_show_error(world, &path)
                }
                EditorRequest::CheckSceneFile => has_files_changed = true,
                EditorRequest::FocusPanel(title) => self.panels.focus(title),
                EditorRequest::RenameSelection | EditorRequest::FindEntity => {
                    self.panels.focus(HierarchyPanel::TITLE);
                    self.context.requests.push(request);
                }
                panel_request => self.context.requests.push(panel_request),
            }
        }
        self.watch_scene_file(gui, world, has_files_changed);
    }
}
