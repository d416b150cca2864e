//! The Project Settings panel: the scene's settings and the manifest's game settings.

mod actions;

use caffeine_ecs::{EntityId, World};
use caffeine_scene::{Edit, GameSettings, Project};

use self::actions::InputActionEditor;
use super::{
    Panel, PanelFrame, format_title,
    inspector::{FieldForm, draw_header},
};
use crate::{
    context::EditorContext,
    document::manifest::ManifestChange,
    gui::{DockArea, Gui, theme},
};

/// Edits the settings of the open scene and of the whole game.
pub struct SettingsPanel {
    form: FieldForm,
    actions: InputActionEditor,
    /// The copy of the game's settings that the widgets edit in this frame.
    draft: Option<GameSettings>,
}

impl SettingsPanel {
    /// The window title.
    pub const TITLE: &str = "Project Settings";

    /// Creates the panel.
    pub fn new() -> Self {
        Self { form: FieldForm::default(), actions: InputActionEditor::default(), draft: None }
    }

    /// Draws the panel alone for one frame.
    pub fn render(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        PanelFrame::new(world, context).render(gui, self);
    }

    fn draw_scene_settings(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        let registry = context.registry.clone();
        let entity = EntityId::SCENE;
        for info in registry
            .get_allowed_types(entity)
            .iter()
            .filter(|candidate| candidate.fields.iter().any(|field| !field.hidden))
        {
            let _group = gui.push_id(info.name);
            let title = format_title(info.name);
            let reset = || {
                if gui.draw_simple_menu_item("Reset") {
                    let edit = Edit::SetComponent {
                        entity,
                        component: info.name.into(),
                        value: Some(info.default_value()),
                    };
                    context.perform(world, &format!("Reset {title}"), vec![edit]);
                }
            };
            if draw_header(gui, &title, info.doc, reset) {
                self.form.edit_component(gui, world, context, entity, info);
            }
        }
    }

    fn draw_game_settings(
        &mut self,
        gui: &Gui,
        world: &World,
        context: &mut EditorContext,
        settings: &mut GameSettings,
    ) {
        let GameSettings { window, display, input } = settings;
        if draw_section_header(
            gui,
            "Window",
            "The window of the exported game.",
            window,
            Default::default,
        ) && let Some((new, _)) = self.form.edit_copy(gui, world, context, "window", window, &[])
        {
            *window = new;
        }
        if draw_section_header(
            gui,
            "Display",
            "How the picture fits the window.",
            display,
            Default::default,
        ) && let Some((new, _)) =
            self.form.edit_copy(gui, world, context, "display", display, &[])
        {
            *display = new;
        }
        if draw_section_header(
            gui,
            "Input",
            "The actions that scripts ask about by name.",
            input,
            caffeine_scene::Action::defaults,
        ) {
            self.actions.draw(gui, context, input);
        }
    }
}

impl Panel for SettingsPanel {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn default_dock_area(&self) -> DockArea {
        DockArea::Right
    }

    fn update(&mut self, gui: &Gui, PanelFrame { context, .. }: PanelFrame) {
        let draft = context.manifest.draft.as_ref();
        let draft = draft.filter(|_| !gui.is_key_pressed(imgui::Key::Escape));
        self.draft = draft.or(context.project().map(Project::settings)).cloned();
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { world, context, .. }: PanelFrame) {
        let mut settings = self.draft.take();
        gui.draw_paragraph(theme::DIM, "Saved with the open scene");
        self.draw_scene_settings(gui, world, context);
        if let Some(settings) = &mut settings {
            gui.dummy([0.0, gui.px(8.0)]);
            gui.draw_paragraph(theme::DIM, "Saved at once, for the whole game");
            draw_start_scene(gui, context);
            self.draw_game_settings(gui, world, context, settings);
        }
        self.draft = settings;
    }

    fn finish_frame(&mut self, gui: &Gui, PanelFrame { context, .. }: PanelFrame) {
        let mut settings = self.draft.take();
        if let Some(settings) = &mut settings {
            self.actions.draw_binding_dialog(gui, context, &mut settings.input);
        }
        let saved = context.project().map(|project| project.settings());
        context.set_settings_draft(settings.filter(|settings| Some(settings) != saved));
        if !gui.is_any_item_active() {
            context.commit_settings_draft();
        }
        self.actions.draw_dialog(gui, context);
    }
}

impl Default for SettingsPanel {
    fn default() -> Self {
        Self::new()
    }
}

/// Draws the header of a settings `group`, whose menu resets it to `default`. Returns whether it is
/// expanded.
fn draw_section_header<T>(
    gui: &Gui,
    title: &str,
    doc: &str,
    group: &mut T,
    default: fn() -> T,
) -> bool {
    let _id = gui.push_id(title);
    draw_header(gui, title, doc, || {
        _ = gui.draw_simple_menu_item("Reset").then(|| *group = default())
    })
}

fn draw_start_scene(gui: &Gui, context: &mut EditorContext) {
    let Some(start_path) = context.project().map(|project| project.start_scene()) else { return };
    gui.draw_paragraph(theme::TEXT, format_args!("The game starts with {start_path}"));
    let open_scene = context.get_scene_project_path();
    if let Some(open_scene) = open_scene.filter(|open_scene| *open_scene != start_path)
        && Project::validate_start_scene(&open_scene).is_ok()
        && gui.draw_button_with_width("Start with the Open Scene", -f32::MIN_POSITIVE)
    {
        context.change_manifest("Set Start Scene", ManifestChange::StartScene(open_scene));
    }
}
