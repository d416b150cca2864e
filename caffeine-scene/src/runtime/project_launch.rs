//! Prepares a [`Project`] for a run: checks its controls and creates its [`Launch`].

use caffeine_assets::{AssetReader, FileError};

use super::{Controls, Game, Launch};
use crate::project::{Project, game_settings::GameSettings};

impl Project {
    /// Returns a warning for each unknown key and each unknown control name in the manifest.
    pub fn collect_settings_warnings(&self) -> impl Iterator<Item = FileError> {
        let controls = self.settings().find_unknown_controls().map(|(action, control)| {
            format!("input.{action}: no key or button is called {control:?}")
        });
        let keys = self.unknown_keys().map(|key| format!("unknown key {key:?}"));
        keys.chain(controls).map(|cause| FileError::new(self.manifest_path(), cause))
    }

    /// Returns the launch configuration for normal play: the project's settings, a random seed,
    /// sound, and save data in the user's data directory. Call [`ensure_id`](Self::ensure_id)
    /// first, or a project without an id shares its saved data with others of the same name.
    pub fn launch(&self, game: Game, assets: AssetReader) -> Launch {
        Launch {
            settings: self.settings().clone(),
            seed: fastrand::u64(..),
            has_sound: true,
            save_directory: self.get_save_directory(),
            former_save_directory: self.get_former_save_directory(),
            ..Launch::new(game, assets)
        }
    }
}

impl GameSettings {
    /// Returns `(action, control)` for each control name that matches no key or button.
    pub fn find_unknown_controls(&self) -> impl Iterator<Item = (&str, &str)> {
        self.input.iter().flat_map(|(name, action)| {
            let controls = action.positive.iter().chain(&action.negative);
            controls
                .filter(|control| !Controls::is_valid_name(control))
                .map(|control| (name.as_str(), control.as_str()))
        })
    }
}
