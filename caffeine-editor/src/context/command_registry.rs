//! The registered commands, and the menus, toolbars and shortcut tables that derive from them.

use std::rc::Rc;

use super::{
    EditorContext,
    command::{Command, Toolbar},
    shortcut::{Shortcut, ShortcutScope},
};
use crate::gui::Gui;

/// The menus that precede any that a game adds.
const STANDARD_MENUS: [&str; 5] = ["File", "Edit", "View", "Build", "Run"];

/// The reason that a command or panel was not added. The editor is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegistrationError {
    /// Another command has this id.
    #[error("add_command: a command with the id {0:?} is already registered")]
    DuplicateCommand(String),
    /// Another panel has this title.
    #[error("add_panel: a panel with the title {0:?} is already registered")]
    DuplicatePanel(&'static str),
    /// Another command has the shortcut in an overlapping scope.
    #[error("add_command: the shortcut {shortcut} of {id:?} is already bound to {existing_id:?}")]
    DuplicateShortcut {
        /// The conflicting shortcut.
        shortcut: Shortcut,
        /// The id of the rejected command.
        id: String,
        /// The id of the command that has the shortcut.
        existing_id: String,
    },
    /// ImGui cannot use this text as a name.
    #[error(
        "{parameter} {value:?} is invalid: it must not be blank, or contain \"##\" or a control character"
    )]
    InvalidName {
        /// The operation and its parameter.
        parameter: &'static str,
        /// The rejected text.
        value: String,
    },
}

/// Checks that ImGui can use `value`, the value of `parameter`, as a label and an ID.
pub(crate) fn check_name(parameter: &'static str, value: &str) -> Result<(), RegistrationError> {
    if value.trim().is_empty() || value.contains("##") || value.contains(char::is_control) {
        return Err(RegistrationError::InvalidName { parameter, value: value.into() });
    }
    Ok(())
}

pub(crate) struct CommandRegistry {
    /// In registration order.
    commands: Vec<Rc<Command>>,
    menu_bar: Menu,
    global_shortcuts: Vec<Rc<Command>>,
    /// The commands with shortcuts in each panel, by its title.
    panel_shortcuts: Vec<(&'static str, Vec<Rc<Command>>)>,
    toolbar_commands: Vec<Rc<Command>>,
    /// A command deferred by one frame, so that the text edit that it ended can commit.
    pub(super) deferred: Option<Rc<Command>>,
}

#[derive(Default)]
struct Menu {
    label: &'static str,
    /// Each item's group and command, sorted by group.
    items: Vec<(u32, Rc<Command>)>,
    submenus: Vec<Menu>,
}

impl CommandRegistry {
    pub(super) fn new() -> Self {
        let submenus = STANDARD_MENUS.map(|label| Menu { label, ..Menu::default() }).into();
        Self {
            commands: Vec::new(),
            menu_bar: Menu { submenus, ..Menu::default() },
            global_shortcuts: Vec::new(),
            panel_shortcuts: Vec::new(),
            toolbar_commands: Vec::new(),
            deferred: None,
        }
    }

    pub(crate) fn add(&mut self, command: Command) -> Result<(), RegistrationError> {
        self.validate(&command)?;
        let command = Rc::new(command);
        if let Some((path, group)) = command.menu {
            let menu = path.split('/').fold(&mut self.menu_bar, Menu::get_or_insert_submenu);
            let index = menu.items.partition_point(|&(other_group, _)| other_group <= group);
            menu.items.insert(index, (group, Rc::clone(&command)));
        }
        match command.scope {
            _ if command.shortcuts.is_empty() => {}
            ShortcutScope::Global => self.global_shortcuts.push(Rc::clone(&command)),
            ShortcutScope::Panels(titles) => {
                for &title in titles {
                    match self.panel_shortcuts.iter_mut().find(|(other, _)| *other == title) {
                        Some((_, commands)) => commands.push(Rc::clone(&command)),
                        None => self.panel_shortcuts.push((title, vec![Rc::clone(&command)])),
                    }
                }
            }
        }
        if command.toolbar_button.is_some() {
            self.toolbar_commands.push(Rc::clone(&command));
        }
        self.commands.push(command);
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Command> {
        self.commands.iter().map(Rc::as_ref)
    }

    pub(crate) fn get(&self, id: &str) -> Option<&Rc<Command>> {
        self.commands.iter().find(|command| command.id == id)
    }

    /// Returns whether a shortcut of the command `id` was pressed, whatever its scope.
    pub(crate) fn is_pressed(&self, gui: &Gui, id: &str) -> bool {
        self.get(id).is_some_and(|command| command.is_pressed(gui))
    }

    /// Returns the commands with shortcuts in the panel `panel_title`, or else the global ones.
    pub(super) fn get_shortcut_commands(&self, panel_title: Option<&str>) -> &[Rc<Command>] {
        let Some(title) = panel_title else { return &self.global_shortcuts };
        let entry = self.panel_shortcuts.iter().find(|(other, _)| *other == title);
        entry.map_or(&[], |(_, commands)| commands)
    }

    /// Draws the menus of the menu bar, and returns the chosen command.
    pub(super) fn draw_menus(&self, gui: &Gui, context: &EditorContext) -> Option<Rc<Command>> {
        self.menu_bar.draw_items(gui, context).cloned()
    }

    /// Draws the buttons of `toolbar`, and returns the clicked command.
    pub(super) fn draw_toolbar(
        &self,
        gui: &Gui,
        context: &EditorContext,
        toolbar: Toolbar,
        after_button: impl Fn(usize),
    ) -> Option<Rc<Command>> {
        let buttons = self.toolbar_commands.iter().filter_map(|command| {
            let button = command.toolbar_button.as_ref()?;
            (button.toolbar == toolbar).then_some((command, button))
        });
        let mut clicked = None;
        for (index, (command, button)) in buttons.enumerate() {
            let _disabled = gui.begin_disabled(!command.is_enabled(context));
            let tooltip = format!("{} ({})", command.label, command.format_shortcut());
            if gui.draw_icon_button(button.icon, &tooltip, (button.is_on)(context)) {
                clicked = Some(Rc::clone(command));
            }
            after_button(index);
        }
        clicked
    }

    fn validate(&self, command: &Command) -> Result<(), RegistrationError> {
        check_name("add_command: the id", &command.id)?;
        check_name("add_command: the label", &command.label)?;
        for label in command.menu.iter().flat_map(|(path, _)| path.split('/')) {
            check_name("add_command: the menu name", label)?;
        }
        if self.get(&command.id).is_some() {
            return Err(RegistrationError::DuplicateCommand(command.id.clone()));
        }
        for existing in self.iter().filter(|existing| existing.scope.overlaps(command.scope)) {
            if let Some(&shortcut) =
                command.shortcuts.iter().find(|shortcut| existing.shortcuts.contains(shortcut))
            {
                return Err(RegistrationError::DuplicateShortcut {
                    shortcut,
                    id: command.id.clone(),
                    existing_id: existing.id.clone(),
                });
            }
        }
        Ok(())
    }
}

impl Menu {
    fn get_or_insert_submenu(&mut self, label: &'static str) -> &mut Self {
        let existing = self.submenus.iter().position(|submenu| submenu.label == label);
        let index = existing.unwrap_or_else(|| {
            self.submenus.push(Self { label, ..Self::default() });
            self.submenus.len() - 1
        });
        &mut self.submenus[index]
    }

    fn draw_items(&self, gui: &Gui, context: &EditorContext) -> Option<&Rc<Command>> {
        let mut chosen = None;
        let mut previous_group = None;
        for (group, command) in &self.items {
            if previous_group.replace(group).is_some_and(|previous| previous != group) {
                gui.separator();
            }
            if command.draw_menu_item(gui, context, command.is_enabled(context)) {
                chosen = Some(command);
            }
        }
        for submenu in &self.submenus {
            gui.draw_submenu(submenu.label, || {
                chosen = submenu.draw_items(gui, context).or(chosen)
            });
        }
        chosen
    }
}
