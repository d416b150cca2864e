//! The studio application: switches between the project navigator and the editor, and opens,
//! creates and closes projects.

pub(crate) mod cli;
mod commands;
mod dialogs;
mod history_commands;
mod keyboard;
mod navigator;
mod pacing;
mod settings;
mod window;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use caffeine_assets::{Diagnostic, FileError};
use caffeine_ecs::World;
use caffeine_render::RenderDevice;
use caffeine_scene::{Game, Project, Template};

pub(crate) use self::window::run_window;
use self::{
    commands::StudioCommands,
    dialogs::StudioDialog,
    navigator::{NavigatorAction, draw_navigator},
    settings::{MAX_RECENT_PROJECTS, SettingsStore, StartupMode, StudioSettings},
};
use crate::{
    context::EditorRequest,
    gui::{App, Gui, ImGuiIntegration},
    panels::{ConsolePanel, ViewportCamera},
    workspace::SceneEditor,
};

/// Caffeine Studio without its window: the navigator, and the editor of the open project.
pub struct Studio {
    device: RenderDevice,
    game: Game,
    commands: StudioCommands,
    configure_editor: Box<dyn Fn(&mut SceneEditor)>,
    settings_store: SettingsStore,
    settings: StudioSettings,
    /// The recent projects in the settings that can still be opened.
    recent_projects: Vec<Project>,
    open_project: Option<OpenProject>,
    dialog: Option<StudioDialog>,
    /// The action to run once the editor confirms that it may close.
    pending_close: Option<CloseAction>,
    /// The error that the navigator shows.
    error: Option<String>,
    wake: Arc<dyn Fn() + Send + Sync>,
    has_loaded_layout: bool,
    has_quit: bool,
}

/// The project that a [`Studio`] has open.
pub struct OpenProject {
    /// The manifest at the time of opening. The editor's context has the current one.
    pub project: Project,
    /// The project's scene editor.
    pub editor: SceneEditor,
    /// The open scene.
    pub world: World,
    /// The editor's camera.
    pub camera: ViewportCamera,
}

enum CloseAction {
    ToNavigator,
    /// Opens the project at this path, and logs the diagnostics from its import.
    Open(PathBuf, Vec<Diagnostic>),
    Create(PathBuf, Template),
    Quit,
}

impl Studio {
    /// Creates a studio that shows the navigator, edits and plays `game`, and stores its settings
    /// in `settings_directory`. A background thread calls `wake` when a file change requires a new
    /// frame.
    pub fn new(
        device: &RenderDevice,
        game: Game,
        settings_directory: PathBuf,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let settings_store = SettingsStore(settings_directory);
        let (settings, error) = settings_store.read().map_or_else(
            |error| (StudioSettings::default(), Some(error.to_string())),
            |settings| (settings, None),
        );
        let recent = load_recent_projects(&settings);
        Self {
            device: device.clone(),
            game,
            commands: StudioCommands::new(),
            configure_editor: Box::new(|_| {}),
            settings_store,
            settings,
            recent_projects: recent,
            open_project: None,
            dialog: None,
            pending_close: None,
            error,
            wake: Arc::new(wake),
            has_loaded_layout: false,
            has_quit: false,
        }
    }

    /// Sets the callback that runs on the editor of each opened project, for example to register
    /// drawers, panels and commands.
    pub fn on_open(&mut self, configure_editor: impl Fn(&mut SceneEditor) + 'static) {
        self.configure_editor = Box::new(configure_editor);
    }

    /// Opens `project`, or else the last project if the startup setting selects that.
    pub fn start(&mut self, project: Option<&Path>) {
        let last = self
            .settings
            .last_project
            .clone()
            .filter(|_| self.settings.startup == StartupMode::LastProject);
        if let Some(path) = project.map(Path::to_owned).or(last) {
            self.open_or_import(path);
        }
    }

    /// The open project.
    pub fn project(&mut self) -> Option<&mut OpenProject> {
        self.open_project.as_mut()
    }

    /// Returns the window title.
    pub fn title(&self) -> String {
        let open = self
            .open_project
            .as_ref()
            .map(|open| format!("{} - {} - ", open.editor.title(), open.project.name()));
        format!("{}Caffeine Studio", open.unwrap_or_default()).replace(char::is_control, " ")
    }

    /// Quits, after asking about unsaved changes.
    pub fn request_quit(&mut self) {
        self.dialog = None;
        self.request_close(CloseAction::Quit);
    }

    /// Whether it has quit.
    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    /// Handles `files` dropped on the window: imports them, or in the navigator opens the last as a
    /// project.
    pub fn drop_files(&mut self, mut files: Vec<PathBuf>) {
        match &mut self.open_project {
            Some(open) => open.editor.import(files),
            None => {
                if let Some(path) = files.pop() {
                    self.open_or_import(path);
                }
            }
        }
    }

    fn request_close(&mut self, action: CloseAction) {
        match &mut self.open_project {
            Some(open) => {
                open.editor.request_close(&mut open.world);
                self.pending_close = Some(action);
            }
            None => self.run_close_action(action),
        }
    }

    /// The open project closes only once the next one has opened, so a failure loses nothing.
    fn run_close_action(&mut self, action: CloseAction) {
        let next = match action {
            CloseAction::Open(path, diagnostics) => Project::open(&path)
                .and_then(|project| self.load_project(project, diagnostics))
                .map(Some),
            CloseAction::Create(path, template) => Project::create_from_template(&path, template)
                .and_then(|project| self.load_project(project, Vec::new()))
                .map(Some),
            CloseAction::ToNavigator | CloseAction::Quit => {
                self.has_quit = matches!(action, CloseAction::Quit);
                Ok(None)
            }
        };
        match (next, &mut self.open_project) {
            (Ok(next), open) => {
                if let Some(open) = open {
                    open.editor.context.discard_journal();
                }
                let manifest = next.as_ref().map(|next| next.project.manifest_path().to_owned());
                self.open_project = next;
                self.error = None;
                if let Some(manifest) = manifest {
                    self.change_settings(|settings| settings.add_recent_project(&manifest));
                }
                self.recent_projects = load_recent_projects(&self.settings);
            }
            (Err(error), _) => self.show_open_error(error),
        }
    }

    fn show_open_error(&mut self, error: impl std::fmt::Display) {
        match &mut self.open_project {
            Some(open) => open.editor.show_error("The Project Did Not Open", error),
            None => self.error = Some(error.to_string()),
        }
    }

    fn load_project(
        &self,
        project: Project,
        diagnostics: Vec<Diagnostic>,
    ) -> Result<OpenProject, FileError> {
        let mut assets = self.game.open_assets(project.root())?;
        let wake = Arc::clone(&self.wake);
        assets.watch(move || wake());
        let mut editor = SceneEditor::new(&self.device, assets, project.root());
        let mut world = World::new();
        editor.context.set_game(self.game.clone());
        let studio_commands = self.commands.entries.iter().map(|(_, command)| command.clone());
        for command in studio_commands.chain([commands::create_git_setup_command()]) {
            let result = editor.add_command(command);
            editor.context.log.ok_or_log(result);
        }
        (self.configure_editor)(&mut editor);
        editor.context.set_project(project.clone());
        if !diagnostics.is_empty() {
            for diagnostic in diagnostics {
                editor.context.log.push_diagnostic(diagnostic);
            }
            editor.context.requests.push(EditorRequest::FocusPanel(ConsolePanel::TITLE));
        }
        editor.panels.restore_visibility(self.settings.panels.clone());
        match project.start_scene().resolve(project.root()) {
            Ok(scene) => editor.open_scene_or_show_error(&mut world, &scene),
            Err(error) => editor.show_error("The Scene Did Not Open", error),
        }
        Ok(OpenProject { project, editor, world, camera: ViewportCamera::new() })
    }

    /// Applies `change` to the settings in memory and on disk. A failed save keeps the in-memory
    /// change.
    fn change_settings(&mut self, change: impl Fn(&mut StudioSettings)) {
        change(&mut self.settings);
        let saved = self.settings_store.update(change);
        self.report_save_error(saved);
    }

    fn report_save_error(&mut self, result: Result<(), FileError>) {
        match (result, &mut self.open_project) {
            (Ok(()), _) => {}
            (Err(error), Some(open)) => open.editor.context.log.warn(error),
            (Err(error), None) => self.error = Some(error.to_string()),
        }
    }

    fn draw_editor(&mut self, gui: &Gui) {
        let Some(OpenProject { editor, world, camera, .. }) = &mut self.open_project else {
            return;
        };
        editor.render(gui, world, camera);
        let may_close = editor.may_close();
        if editor.panels.iter_visibility().any(|(title, is_visible)| {
            self.settings.panels.get(title).copied().unwrap_or(true) != is_visible
        }) {
            let panels: Vec<_> = editor.panels.iter_visibility().collect();
            // Extending the map keeps the entries of panels that this studio does not have.
            self.change_settings(|settings| {
                settings
                    .panels
                    .extend(panels.iter().map(|&(title, is_visible)| (title.into(), is_visible)))
            });
        }
        if let Some(action) = self.pending_close.take_if(|_| may_close) {
            self.run_close_action(action);
        }
        for action in self.commands.queue.take_actions() {
            self.run_action(action);
        }
    }
}

impl App for Studio {
    fn between_frames(&mut self, imgui: &mut ImGuiIntegration) {
        let context = imgui.context_mut();
        if !std::mem::replace(&mut self.has_loaded_layout, true) {
            self.settings_store.read_layout().inspect(|layout| context.load_ini_settings(layout));
        } else if std::mem::take(&mut context.io_mut().want_save_ini_settings) || self.has_quit {
            let mut layout = String::new();
            context.save_ini_settings(&mut layout);
            let saved = self.settings_store.write_layout(&layout);
            self.report_save_error(saved);
        }
    }

    fn draw_frame(&mut self, gui: &Gui) {
        if self.open_project.is_some() {
            self.draw_editor(gui);
        } else {
            match draw_navigator(gui, &self.commands, &self.recent_projects, self.error.as_deref())
            {
                Some(NavigatorAction::Open(path)) => self.open_or_import(path),
                Some(NavigatorAction::Run(action)) => self.run_action(action),
                None => {}
            }
            let pressed = self.commands.entries.iter().find(|(_, command)| command.is_pressed(gui));
            if let Some(&(action, _)) = pressed {
                self.run_action(action);
            }
        }
        self.draw_dialogs(gui);
    }
}

fn load_recent_projects(settings: &StudioSettings) -> Vec<Project> {
    let projects = settings.recent_projects.iter().flat_map(|manifest| Project::open(manifest));
    projects.take(MAX_RECENT_PROJECTS).collect()
}
