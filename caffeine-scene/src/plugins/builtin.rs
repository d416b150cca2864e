//! The default [`Game`]: the core components and the built-in plugins.

use std::borrow::Borrow;

use caffeine_ecs::Registry;

use super::{
    animation::SpriteAnimationPlugin, audio::AudioPlugin, physics2d::PhysicsPlugin,
    tile_maps::TileMapPlugin, ui::ButtonPlugin,
};
use crate::{
    components::{
        scripts::Scripts,
        settings::{EditorCamera, Environment, ProjectSettings},
    },
    runtime::Game,
};

impl Game {
    /// Creates a game with only the built-in components and plugins.
    pub fn new() -> Self {
        let mut game = Self::with_lua();
        caffeine_render::register_components(game.registry_mut());
        // This order is that of the settings in saved scenes, and of the Lua reference's sections.
        game.register::<Scripts>()
            .add_plugin(TileMapPlugin)
            .add_plugin(PhysicsPlugin)
            .add_plugin(SpriteAnimationPlugin)
            .add_plugin(AudioPlugin)
            .add_plugin(ButtonPlugin)
            .register_settings::<ProjectSettings>()
            .register_settings::<Environment>()
            .register_settings::<EditorCamera>();
        game.has_custom_late_system = false;
        game
    }
}

impl Default for Game {
    fn default() -> Self {
        Self::new()
    }
}

/// Creates a game with the built-in plugins, and the components of a registry.
impl<R: Borrow<Registry>> From<&R> for Game {
    fn from(registry: &R) -> Self {
        let mut game = Self::new();
        game.registry_mut().clone_from(registry.borrow());
        game
    }
}

/// Returns a registry of all built-in components and settings. A game adds its own to it.
pub fn builtin_registry() -> Registry {
    Game::new().registry().clone()
}
