//! Maps keys and mouse buttons to the names that a game's input actions use.

use std::collections::BTreeSet;

use imgui::{Key, MouseButton};

use super::Gui;

pub(crate) const MOUSE_BUTTONS: [(MouseButton, &str); 5] = [
    (MouseButton::Left, "MouseLeft"),
    (MouseButton::Right, "MouseRight"),
    (MouseButton::Middle, "MouseMiddle"),
    (MouseButton::Extra1, "MouseBack"),
    (MouseButton::Extra2, "MouseForward"),
];

/// A window's key state by physical key. ImGui has only logical keys, which depend on the keyboard
/// layout.
#[derive(Default)]
pub(crate) struct PhysicalKeys {
    held: BTreeSet<String>,
    /// Presses and releases since the last frame, in order.
    pub(super) changes: Vec<(String, bool)>,
}

impl PhysicalKeys {
    pub(crate) fn set_key(&mut self, key: String, is_down: bool) {
        if if is_down { self.held.insert(key.clone()) } else { self.held.remove(&key) } {
            self.changes.push((key, is_down));
        }
    }

    pub(crate) fn release_all(&mut self) {
        self.changes.extend(std::mem::take(&mut self.held).into_iter().map(|key| (key, false)));
    }
}

impl Gui<'_> {
    /// Returns this frame's key presses and releases. Without a window they come from ImGui's
    /// logical keys.
    pub(crate) fn key_changes(&self) -> Vec<(String, bool)> {
        if let Some(keys) = self.physical_keys {
            return keys.changes.clone();
        }
        let changed =
            Key::VARIANTS.into_iter().filter(|&key| (key as u32) <= Key::KeypadEqual as u32);
        let changed =
            changed.filter(|&key| self.is_key_pressed_no_repeat(key) || self.is_key_released(key));
        changed.map(|key| (get_key_name(key), self.is_key_down(key))).collect()
    }
}

fn get_key_name(key: Key) -> String {
    let name = format!("{key:?}")
        .replace("Alpha", "")
        .replace("Keypad", "Numpad")
        .replace("Ctrl", "Control");
    let side_last = ["Left", "Right"]
        .into_iter()
        .find_map(|side| Some(format!("{}{side}", name.strip_prefix(side)?)));
    match key {
        Key::UpArrow => "ArrowUp".into(),
        Key::DownArrow => "ArrowDown".into(),
        Key::Apostrophe => "Quote".into(),
        Key::GraveAccent => "Backquote".into(),
        Key::Menu => "ContextMenu".into(),
        _ => side_last.unwrap_or(name),
    }
}
