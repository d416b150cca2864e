//! Keyboard shortcuts and their scopes.

use std::fmt;

use imgui::Key;

use crate::gui::{Gui, raw};

/// A key with its modifiers. Ctrl stands for Cmd on macOS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortcut {
    key: Key,
    ctrl: bool,
    shift: bool,
    alt: bool,
}

impl Shortcut {
    /// Creates the shortcut of `key` with no modifiers.
    pub const fn new(key: Key) -> Self {
        Self { key, ctrl: false, shift: false, alt: false }
    }

    /// Creates the shortcut of Ctrl and `key`.
    pub const fn ctrl(key: Key) -> Self {
        Self { ctrl: true, ..Self::new(key) }
    }

    /// Adds the Shift modifier.
    #[must_use]
    pub const fn with_shift(self) -> Self {
        Self { shift: true, ..self }
    }

    /// Adds the Alt modifier.
    #[must_use]
    pub const fn with_alt(self) -> Self {
        Self { alt: true, ..self }
    }

    pub(super) fn is_pressed(self, gui: &Gui, is_repeating: bool) -> bool {
        self.ctrl == gui.is_ctrl_down()
            && self.shift == gui.io().key_shift
            && self.alt == gui.io().key_alt
            && if is_repeating {
                gui.is_key_pressed(self.key)
            } else {
                gui.is_key_pressed_no_repeat(self.key)
            }
    }
}

impl fmt::Display for Shortcut {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let ctrl = if cfg!(target_os = "macos") { "Cmd+" } else { "Ctrl+" };
        for (is_held, prefix) in [(self.ctrl, ctrl), (self.shift, "Shift+"), (self.alt, "Alt+")] {
            if is_held {
                formatter.write_str(prefix)?;
            }
        }
        // ImGui names the digit keys `Alpha0` to `Alpha9`.
        formatter.write_str(format!("{:?}", self.key).trim_start_matches("Alpha"))
    }
}

/// Where a command's shortcuts work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShortcutScope {
    /// Anywhere in the editor.
    Global,
    /// While one of the panels with these titles has the keyboard focus.
    Panels(&'static [&'static str]),
}

impl ShortcutScope {
    pub(super) fn overlaps(self, other: Self) -> bool {
        match (self, other) {
            (Self::Panels(titles), Self::Panels(other_titles)) => {
                titles.iter().any(|title| other_titles.contains(title))
            }
            _ => true,
        }
    }
}

/// Returns whether shortcuts are enabled: `false` during typing, a drag, a menu or a dialog.
pub(crate) fn are_shortcuts_enabled(gui: &Gui) -> bool {
    !gui.is_any_item_active() && !raw::has_popup(gui)
}
