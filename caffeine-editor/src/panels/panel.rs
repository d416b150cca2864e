//! The [`Panel`] trait, and the window that a panel is drawn in.

use std::any::Any;

use caffeine_ecs::World;
use caffeine_math::Rect2D;
use imgui::{StyleVar, WindowFlags};

use super::{ViewportCamera, has_keyboard_focus};
use crate::{
    commands::list_context_commands,
    context::EditorContext,
    gui::{DockArea, Gui},
};

/// A dockable window of the editor. Register it with
/// [`SceneEditor::add_panel`](crate::SceneEditor::add_panel), which owns its visibility.
pub trait Panel: Any {
    /// Returns the window's title. It must be constant and unique, since the saved layout and
    /// visibility refer to it.
    fn title(&self) -> &'static str;

    /// Returns where the panel is docked until the user moves it.
    fn default_dock_area(&self) -> DockArea {
        DockArea::Bottom
    }

    /// Runs in every frame before the window, also while it is hidden: for example, to poll
    /// background work.
    fn update(&mut self, _gui: &Gui, _frame: PanelFrame) {}

    /// Draws the window's content. It is called only while that is visible.
    fn draw(&mut self, gui: &Gui, frame: PanelFrame);

    /// Runs in every frame after the window, also while it is hidden: for example, to draw a
    /// dialog.
    fn finish_frame(&mut self, _gui: &Gui, _frame: PanelFrame) {}
}

/// What a [`Panel`] works on in one frame.
#[non_exhaustive]
pub struct PanelFrame<'a> {
    /// The displayed world: the edited scene, or in play mode the running game's. Modify it through
    /// [`EditorContext::perform`], so that the change can be undone.
    pub world: &'a mut World,
    /// The state that the panels share.
    pub context: &'a mut EditorContext,
    /// The editor's camera. It is `None` for a panel that is drawn alone without one.
    pub camera: Option<&'a mut ViewportCamera>,
    /// The edited scene, while `world` is the running game's.
    pub edited_scene: Option<&'a World>,
}

impl<'a> PanelFrame<'a> {
    /// Creates the frame of a panel that is drawn alone, with no camera.
    pub fn new(world: &'a mut World, context: &'a mut EditorContext) -> Self {
        Self { world, context, camera: None, edited_scene: None }
    }

    /// Draws `panel` for one frame, without a [`SceneEditor`](crate::SceneEditor).
    pub fn render(mut self, gui: &Gui, panel: &mut dyn Panel) {
        if self.context.commands.is_empty() {
            for command in list_context_commands() {
                let result = self.context.commands.add(command);
                self.context.log.ok_or_log(result);
            }
        }
        self.run_panel(gui, panel, None);
    }

    /// Runs one frame of `panel`. With `is_visible`, its window has a close button that clears it.
    pub(crate) fn run_panel(
        &mut self,
        gui: &Gui,
        panel: &mut dyn Panel,
        is_visible: Option<&mut bool>,
    ) {
        self.context.update(gui, self.world);
        panel.update(gui, self.reborrow());
        if is_visible.as_deref() != Some(&false) {
            self.draw_window(gui, panel, is_visible);
        }
        panel.finish_frame(gui, self.reborrow());
    }

    fn draw_window(&mut self, gui: &Gui, panel: &mut dyn Panel, is_visible: Option<&mut bool>) {
        let title = panel.title();
        let mut window = gui
            .window(title)
            .size([gui.px(640.0), gui.px(480.0)], imgui::Condition::FirstUseEver)
            .flags(WindowFlags::NO_COLLAPSE | WindowFlags::NO_FOCUS_ON_APPEARING);
        if let Some(is_visible) = is_visible {
            window = window.opened(is_visible);
        }
        let padding = gui.push_style_var(StyleVar::WindowPadding([gui.px(6.0); 2]));
        let window = window.begin();
        padding.end();
        let Some(_window) = window else { return };
        let [x, y] = gui.window_pos();
        let [width, height] = gui.window_size();
        gui.mark_area(format_args!("panel:{title}"), Rect2D::new(x, y, width, height));
        gui.mark_area(format_args!("tab:{title}"), gui.item_rect());
        panel.draw(gui, self.reborrow());
        if has_keyboard_focus(gui) {
            self.context.handle_shortcuts(gui, self.world, Some(title));
        }
    }

    fn reborrow(&mut self) -> PanelFrame<'_> {
        PanelFrame {
            world: self.world,
            context: self.context,
            camera: self.camera.as_deref_mut(),
            edited_scene: self.edited_scene,
        }
    }
}
