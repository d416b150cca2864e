//! A project's persistent id, and the directories of saved data that derive from it.

use std::path::PathBuf;

use caffeine_assets::{AssetRegistry, ContentHash, FileError, read_file};

use super::Project;

/// The maximum number of characters of the id that name a directory.
const MAX_ID_CHARS: usize = 60;

impl Project {
    /// Returns the manifest's `projectId`, which distinguishes projects that have the same name.
    pub fn id(&self) -> Option<&str> {
        self.manifest.project_id.as_deref().filter(|id| !id.trim().is_empty())
    }

    /// Adds a `projectId` to a manifest that has none, and returns whether it did. The project
    /// inherits the data that was saved under its name. Call it after an asset scan.
    pub fn ensure_id(&mut self) -> Result<bool, FileError> {
        if self.id().is_some() || self.is_exported {
            return Ok(false);
        }
        let name = self.name();
        // The id derives from the assets' ids and fingerprints, so that clones of one commit make
        // the same change to the manifest.
        let mut seed = read_file(&self.root.join(AssetRegistry::PATH))?;
        seed.retain(|&byte| byte != b'\r');
        seed.extend(name.as_bytes());
        let mut is_added = false;
        self.update_manifest(|manifest| {
            // Another process may have added one since the project was opened.
            is_added = manifest.project_id.as_deref().is_none_or(|id| id.trim().is_empty());
            if is_added {
                manifest.project_id = Some(ContentHash::from_bytes(&seed).to_string());
                manifest.former_save_name = Some(name);
            }
            Ok(())
        })?;
        Ok(is_added)
    }

    /// Returns the directory of the game's saved data. Without an id, it is named after the project.
    pub(crate) fn get_save_directory(&self) -> Option<PathBuf> {
        let games_directory = get_games_directory()?;
        let Some(id) = self.id() else {
            return Some(games_directory.join(sanitize_name(&self.name())));
        };
        let id: String = id.trim().chars().take(MAX_ID_CHARS).collect();
        let variant = if self.is_exported { "game" } else { "play" };
        // A sanitized name has no hyphen, so `by-id` is never another game's directory.
        Some(games_directory.join("by-id").join(sanitize_name(&id)).join(variant))
    }

    /// Returns the directory that the game saved to before it had an id.
    pub(crate) fn get_former_save_directory(&self) -> Option<PathBuf> {
        let name = self.id().and(self.manifest.former_save_name.as_deref())?;
        Some(get_games_directory()?.join(sanitize_name(name)))
    }
}

fn get_games_directory() -> Option<PathBuf> {
    directories::BaseDirs::new().map(|directories| directories.data_dir().join("caffeine-games"))
}

/// Converts the untrusted `name` to one path component.
fn sanitize_name(name: &str) -> String {
    let is_invalid = |character: char| !character.is_alphanumeric() && character != ' ';
    name.replace(is_invalid, "_").trim().to_owned()
}
