//! [`Command`], the one declaration of an action that menus, shortcuts and the palette offer.

use std::rc::Rc;

use caffeine_ecs::World;
use lucide_icons::Icon;

use super::{
    EditorContext,
    shortcut::{Shortcut, ShortcutScope, are_shortcuts_enabled},
};
use crate::gui::{Gui, raw};

type Action = Rc<dyn Fn(&Gui, &mut World, &mut EditorContext)>;
type Predicate = Rc<dyn Fn(&EditorContext) -> bool>;

/// An action that the user runs from the command palette, a menu or a shortcut. Register it with
/// [`SceneEditor::add_command`](crate::SceneEditor::add_command).
#[derive(Clone)]
pub struct Command {
    pub(super) id: String,
    pub(super) label: String,
    palette_label: Option<String>,
    /// The menu's path, and the group within it.
    pub(super) menu: Option<(&'static str, u32)>,
    pub(super) toolbar_button: Option<ToolbarButton>,
    pub(super) shortcuts: Vec<Shortcut>,
    pub(super) scope: ShortcutScope,
    pub(super) active_widget_policy: ActiveWidgetPolicy,
    pub(super) is_active_in_game: bool,
    is_repeating: bool,
    is_enabled: Option<Predicate>,
    is_checked: Option<Predicate>,
    get_label_suffix: Option<fn(&EditorContext) -> Option<&str>>,
    pub(super) action: Action,
}

/// What a shortcut does while a widget is being pressed, dragged or typed in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ActiveWidgetPolicy {
    /// The shortcut is disabled.
    Disable,
    /// The shortcut ends a text edit, and the command runs once the text is committed.
    CommitText,
    /// The command runs at once. A running game may hold a mouse button indefinitely.
    Run,
}

/// A row of command buttons.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Toolbar {
    Play,
    Gizmo,
    Tiles,
}

#[derive(Clone)]
pub(super) struct ToolbarButton {
    pub(super) toolbar: Toolbar,
    pub(super) icon: Icon,
    pub(super) is_on: Predicate,
}

impl Command {
    /// Creates a command that is always enabled and appears only in the palette. `id` must be
    /// unique, such as `"game.spawn_wave"`.
    ///
    /// `action` receives the displayed world, which in play mode is the running game's. It should
    /// modify it through [`EditorContext::perform`], so that the change can be undone.
    pub fn new(
        id: impl Into<String>,
        label: impl Into<String>,
        action: impl Fn(&Gui, &mut World, &mut EditorContext) + 'static,
    ) -> Self {
        Self {
            id: id.into(),
            label: label.into(),
            palette_label: None,
            menu: None,
            toolbar_button: None,
            shortcuts: Vec::new(),
            scope: ShortcutScope::Global,
            active_widget_policy: ActiveWidgetPolicy::Disable,
            is_active_in_game: false,
            is_repeating: false,
            is_enabled: None,
            is_checked: None,
            get_label_suffix: None,
            action: Rc::new(action),
        }
    }

    /// Lists the command in `menu`, which is created if necessary. A path such as `"Edit/Create"`
    /// names a submenu. Items are sorted by `group`, with a separator between groups. The built-in
    /// groups are multiples of 10, up to 40.
    #[must_use]
    pub fn in_menu(self, menu: &'static str, group: u32) -> Self {
        Self { menu: Some((menu, group)), ..self }
    }

    /// Adds a shortcut. Menus show the first.
    #[must_use]
    pub fn with_shortcut(mut self, shortcut: Shortcut) -> Self {
        self.shortcuts.push(shortcut);
        self
    }

    /// Sets where the shortcuts work. The default is [`ShortcutScope::Global`].
    #[must_use]
    pub fn with_scope(self, scope: ShortcutScope) -> Self {
        Self { scope, ..self }
    }

    /// Sets the label in the palette, for a menu label that is ambiguous outside its menu.
    #[must_use]
    pub fn with_palette_label(self, label: impl Into<String>) -> Self {
        Self { palette_label: Some(label.into()), ..self }
    }

    /// Enables the command only while `predicate` returns `true`.
    #[must_use]
    pub fn enabled_when(self, predicate: impl Fn(&EditorContext) -> bool + 'static) -> Self {
        Self { is_enabled: Some(Rc::new(predicate)), ..self }
    }

    /// Shows a check mark in the menu while `predicate` returns `true`.
    #[must_use]
    pub fn checked_when(self, predicate: impl Fn(&EditorContext) -> bool + 'static) -> Self {
        Self { is_checked: Some(Rc::new(predicate)), ..self }
    }

    /// Repeats the command while its shortcut is held.
    #[must_use]
    pub fn with_key_repeat(self) -> Self {
        Self { is_repeating: true, ..self }
    }

    /// Keeps the shortcuts enabled while a running game has the keyboard.
    #[must_use]
    pub fn active_in_game(self) -> Self {
        Self { is_active_in_game: true, ..self }
    }

    pub(crate) fn with_active_widget_policy(self, policy: ActiveWidgetPolicy) -> Self {
        Self { active_widget_policy: policy, ..self }
    }

    /// Appends text to the menu label, such as the name of the entry that Undo would revert.
    pub(crate) fn with_label_suffix(self, get_suffix: fn(&EditorContext) -> Option<&str>) -> Self {
        Self { get_label_suffix: Some(get_suffix), ..self }
    }

    /// Adds a button to `toolbar`, which is highlighted while `is_on` returns `true`.
    pub(crate) fn in_toolbar(
        self,
        toolbar: Toolbar,
        icon: Icon,
        is_on: impl Fn(&EditorContext) -> bool + 'static,
    ) -> Self {
        Self {
            toolbar_button: Some(ToolbarButton { toolbar, icon, is_on: Rc::new(is_on) }),
            ..self
        }
    }

    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    pub(crate) fn label(&self) -> &str {
        &self.label
    }

    pub(crate) fn palette_label(&self) -> &str {
        self.palette_label.as_ref().unwrap_or(&self.label)
    }

    pub(crate) fn format_shortcut(&self) -> String {
        self.shortcuts.first().map(Shortcut::to_string).unwrap_or_default()
    }

    pub(crate) fn is_enabled(&self, context: &EditorContext) -> bool {
        self.is_enabled.as_ref().is_none_or(|predicate| predicate(context))
    }

    /// Returns whether one of the shortcuts was pressed, and no widget or popup blocks it.
    pub(crate) fn is_pressed(&self, gui: &Gui) -> bool {
        self.are_keys_pressed(gui)
            && match self.active_widget_policy {
                ActiveWidgetPolicy::Run => !raw::has_modal(gui),
                _ => are_shortcuts_enabled(gui),
            }
    }

    pub(super) fn are_keys_pressed(&self, gui: &Gui) -> bool {
        self.shortcuts.iter().any(|shortcut| shortcut.is_pressed(gui, self.is_repeating))
    }

    /// Draws the command's menu item, and returns whether it was chosen.
    pub(crate) fn draw_menu_item(
        &self,
        gui: &Gui,
        context: &EditorContext,
        is_enabled: bool,
    ) -> bool {
        let _id = gui.push_id(&self.id);
        let shortcut = self.format_shortcut();
        if let Some(get_suffix) = self.get_label_suffix {
            let text = format!("{} {}", self.label, get_suffix(context).unwrap_or_default());
            return gui.draw_text_menu_item(text.trim_end(), &shortcut, is_enabled);
        }
        let is_checked = self.is_checked.as_ref().is_some_and(|predicate| predicate(context));
        gui.draw_menu_item(&self.label, &shortcut, is_enabled, is_checked)
    }
}
