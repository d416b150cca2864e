//! The Lua `game` and `storage` tables, whose state persists across scenes and runs.

use crate::script::{LuaApi, convert::PersistentValue, storage::SaveStorage};

pub(super) fn bind(api: &mut LuaApi) {
    api.add_section("The game", "");
    api.describe_field(
        "game.state: table",
        "One table that all scripts share, and that lasts across scenes.",
    );
    api.bind_function(
        "game.is_fullscreen(): boolean",
        "Whether the game has asked for the whole screen.",
        |level, ()| Ok(level.settings.window.fullscreen),
    );
    api.bind_function(
        "game.set_fullscreen(on: boolean)",
        "Fills the screen, or goes back to a window.",
        |level, is_fullscreen: bool| {
            level.settings.window.fullscreen = is_fullscreen;
            Ok(())
        },
    );
    api.bind_function(
        "storage.save(name: string, value: any)",
        "Keeps a number, string, boolean, vector, colour, rectangle or table of those in the player's \
         data folder. `nil` removes it.",
        |level, (name, PersistentValue(value))| SaveStorage::from_level(level).set(name, value),
    );
    api.bind_function(
        "storage.load(name: string): any",
        "What was saved under this name, or `nil`.",
        |level, name: String| {
            Ok(PersistentValue(SaveStorage::from_level(level).get(&name).clone()))
        },
    );
}
