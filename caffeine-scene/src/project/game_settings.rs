//! Project-wide game settings (window, display and input actions), stored in the manifest.

use std::collections::BTreeMap;

use caffeine_ecs::{Component, Field};
use caffeine_render::Display;

use super::input_action::Action;

/// A game's window, display and input settings.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct GameSettings {
    /// The window of `run` and of the exported game.
    pub window: WindowSettings,
    /// How the rendered image is scaled to the window.
    pub display: Display,
    /// The input actions, by name.
    pub input: BTreeMap<String, Action>,
}

/// A game's window.
#[derive(Field, Clone, Debug, PartialEq)]
pub struct WindowSettings {
    /// The window's title. If empty, the project's name is used.
    pub title: String,
    /// The window's initial width.
    #[field(min = 64, max = 16_384)]
    pub width: u32,
    /// The window's initial height.
    #[field(min = 64, max = 16_384)]
    pub height: u32,
    /// Whether the player can resize the window.
    pub resizable: bool,
    /// Whether the game starts in fullscreen. F11 and Alt+Enter toggle it.
    pub fullscreen: bool,
}

impl GameSettings {
    /// Returns an error if an input action has an invalid name.
    pub fn validate(&self) -> Result<(), String> {
        self.input.keys().try_for_each(|name| Action::check_name(name))
    }
}

impl Default for GameSettings {
    fn default() -> Self {
        Self {
            window: WindowSettings::default(),
            display: Display::default(),
            input: Action::defaults(),
        }
    }
}

impl Default for WindowSettings {
    fn default() -> Self {
        Self { title: String::new(), width: 1280, height: 720, resizable: true, fullscreen: false }
    }
}
