//! Runs the commands that the user chooses from menus, toolbars and shortcuts.

use std::rc::Rc;

use caffeine_ecs::World;

use super::{
    EditorContext,
    command::{ActiveWidgetPolicy, Command, Toolbar},
};
use crate::gui::{Gui, raw};

impl EditorContext {
    /// Runs the command `id`, and returns whether it is registered and was enabled.
    pub fn run_command(&mut self, gui: &Gui, world: &mut World, id: &str) -> bool {
        self.run_if_enabled(gui, world, self.commands.get(id).cloned())
    }

    /// Draws a menu item for each registered command in `ids`, and runs the chosen one. Call it
    /// inside a menu or popup.
    pub fn draw_command_items(&mut self, gui: &Gui, world: &mut World, ids: &[&str]) {
        let mut chosen = None;
        for command in ids.iter().filter_map(|id| self.commands.get(id)) {
            if command.draw_menu_item(gui, self, command.is_enabled(self)) {
                chosen = Some(Rc::clone(command));
            }
        }
        self.run_if_enabled(gui, world, chosen);
    }

    pub(crate) fn draw_command_menus(&mut self, gui: &Gui, world: &mut World) {
        self.run_if_enabled(gui, world, self.commands.draw_menus(gui, self));
    }

    /// Draws the buttons of `toolbar`. `after_button` receives each one's index, for spacing.
    pub(crate) fn draw_command_toolbar(
        &mut self,
        gui: &Gui,
        world: &mut World,
        toolbar: Toolbar,
        after_button: impl Fn(usize),
    ) {
        let clicked = self.commands.draw_toolbar(gui, self, toolbar, after_button);
        self.run_if_enabled(gui, world, clicked);
    }

    /// Handles the shortcuts of the focused panel `panel_title`, or with `None` the global ones.
    pub(crate) fn handle_shortcuts(
        &mut self,
        gui: &Gui,
        world: &mut World,
        panel_title: Option<&str>,
    ) {
        let deferred = self.commands.deferred.take_if(|_| panel_title.is_none());
        self.run_if_enabled(gui, world, deferred);

        let game_has_keyboard =
            self.play.active_session().is_some_and(|session| session.has_keyboard);
        let pressed: Vec<_> = self
            .commands
            .get_shortcut_commands(panel_title)
            .iter()
            .filter(|command| command.is_active_in_game || !game_has_keyboard)
            .filter(|command| command.are_keys_pressed(gui))
            .cloned()
            .collect();
        for command in pressed {
            if command.is_pressed(gui) {
                self.run_if_enabled(gui, world, Some(command));
            } else if command.active_widget_policy == ActiveWidgetPolicy::CommitText
                && is_typing_in_panel(gui)
            {
                // Some fields commit their text only when they lose focus, later in this frame.
                raw::release_active_item(gui);
                gui.request_redraw();
                self.commands.deferred = Some(command);
            }
        }
    }

    fn run_if_enabled(
        &mut self,
        gui: &Gui,
        world: &mut World,
        command: Option<Rc<Command>>,
    ) -> bool {
        let Some(command) = command.filter(|command| command.is_enabled(self)) else {
            return false;
        };
        (command.action)(gui, world, self);
        // The panels that were drawn earlier in this frame have not seen the result.
        gui.request_redraw();
        true
    }
}

fn is_typing_in_panel(gui: &Gui) -> bool {
    gui.io().want_text_input && gui.is_any_item_active() && !raw::has_popup(gui)
}
