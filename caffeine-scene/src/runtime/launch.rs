//! The parameters that a run starts with.

use std::path::PathBuf;

use caffeine_assets::{AssetReader, Log};

use super::Game;
use crate::project::game_settings::GameSettings;

/// Everything that a run starts with, except its scene.
#[derive(Clone)]
pub struct Launch {
    /// The components and systems.
    pub game: Game,
    /// The project's files.
    pub assets: AssetReader,
    /// The window and the input actions.
    pub settings: GameSettings,
    /// The seed for spawned ids, `math.random` and camera shake.
    pub seed: u64,
    /// The destination of log messages.
    pub log: Log,
    /// Whether audio is sent to an output device.
    pub has_sound: bool,
    /// The directory that holds Lua's `storage`. With `None`, storage starts empty and is not
    /// persisted.
    pub save_directory: Option<PathBuf>,
    /// The directory whose saved data the game starts with, until it first saves to
    /// `save_directory`. It is never written.
    pub former_save_directory: Option<PathBuf>,
    /// Whether a thread watches for scripts that exceed their timeout. Without one, Lua checks the
    /// time every 100,000 instructions, which slows every script.
    pub has_watchdog_thread: bool,
}

impl Launch {
    /// Creates a launch with no audio output, seed 0, default settings and a terminal log.
    pub fn new(game: Game, assets: AssetReader) -> Self {
        Self {
            game,
            assets,
            settings: GameSettings::default(),
            seed: 0,
            log: Log::terminal(),
            has_sound: false,
            save_directory: None,
            former_save_directory: None,
            has_watchdog_thread: true,
        }
    }
}
