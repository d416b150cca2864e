//! Keyboard support that ImGui's winit backend lacks: non-Latin layouts, input methods and the
//! clipboard.

use caffeine_scene::Controls;
use imgui::{Io, Key};
use winit::{
    event::{Ime, WindowEvent},
    keyboard::{self, KeyCode, PhysicalKey},
    platform::modifier_supplement::KeyEventExtModifierSupplement,
};

use crate::gui::PhysicalKeys;

pub(super) fn handle_event(io: &mut Io, event: &WindowEvent) {
    match event {
        WindowEvent::Ime(Ime::Commit(text)) => {
            for character in text.chars() {
                io.add_input_character(character);
            }
        }
        // The backend maps keys by character, so in a Russian layout Ctrl+S would map to no key.
        WindowEvent::KeyboardInput { event, .. } => {
            let is_non_ascii = matches!(event.key_without_modifiers(), keyboard::Key::Character(text) if !text.is_ascii());
            if is_non_ascii
                && let PhysicalKey::Code(code) = event.physical_key
                && let Some(key) = get_letter_key(code)
            {
                io.add_key_event(key, event.state.is_pressed());
            }
        }
        _ => {}
    }
}

/// Records `event` in `keys` by physical key, as games name keys. This bypasses ImGui's input
/// queue.
pub(super) fn record_physical_key(keys: &mut PhysicalKeys, event: &WindowEvent) {
    match event {
        WindowEvent::KeyboardInput { event, .. }
            if let PhysicalKey::Code(code) = event.physical_key =>
        {
            keys.set_key(Controls::get_key_name(code), event.state.is_pressed())
        }
        WindowEvent::Focused(false) => keys.release_all(),
        _ => {}
    }
}

fn get_letter_key(code: KeyCode) -> Option<Key> {
    let name = format!("{code:?}");
    let letter = name.strip_prefix("Key").filter(|letter| letter.len() == 1)?;
    Key::VARIANTS.into_iter().find(|key| format!("{key:?}") == letter)
}

pub(super) struct SystemClipboard(pub(super) arboard::Clipboard);

impl imgui::ClipboardBackend for SystemClipboard {
    fn get(&mut self) -> Option<String> {
        self.0.get_text().ok().map(|text| text.replace('\0', ""))
    }

    fn set(&mut self, text: &str) {
        self.0.set_text(text).ok();
    }
}
