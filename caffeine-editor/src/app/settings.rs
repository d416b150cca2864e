//! The studio's user settings, stored in the user's configuration directory and never in a project.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use caffeine_assets::{
    ExpectedContent, FileError, WriteCause, check_version, decode_text, parse_json, read_file,
    save_file, write_file_with_cause,
};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
pub(super) const MAX_RECENT_PROJECTS: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum StartupMode {
    #[default]
    Navigator,
    LastProject,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct StudioSettings {
    pub(super) startup: StartupMode,
    pub(super) last_project: Option<PathBuf>,
    /// Manifests, the most recent first.
    pub(super) recent_projects: Vec<PathBuf>,
    /// Whether each panel is shown, by title.
    pub(super) panels: BTreeMap<String, bool>,
    /// The format version, and any unknown fields, which are preserved.
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

impl StudioSettings {
    pub(super) fn add_recent_project(&mut self, manifest: &Path) {
        // JSON strings must be UTF-8, and one non-UTF-8 path must not make the whole save fail.
        if manifest.to_str().is_some() {
            self.recent_projects.retain(|other| other != manifest && other.exists());
            self.recent_projects.insert(0, manifest.to_owned());
            self.recent_projects.truncate(MAX_RECENT_PROJECTS);
            self.last_project = Some(manifest.to_owned());
        }
    }
}

fn prepend_checksum(layout: &str) -> String {
    format!(
        "; {}\n{layout}",
        serde_json::json!(caffeine_assets::ContentHash::from_bytes(layout.as_bytes()))
    )
}

pub(super) struct SettingsStore(pub(super) PathBuf);

impl SettingsStore {
    fn settings_path(&self) -> PathBuf {
        self.0.join("engine-settings.json")
    }

    pub(super) fn read(&self) -> Result<StudioSettings, FileError> {
        let path = self.settings_path();
        if !path.exists() {
            return Ok(StudioSettings::default());
        }
        decode_text(&read_file(&path)?)
            .and_then(|text| parse_json(&text, VERSION))
            .map_err(|error| error.in_file(&path))
    }

    /// Rereads the file, applies `change` and saves it, since another editor may have written it. A
    /// corrupt file is replaced and kept in its history. A file from a newer version is an error.
    pub(super) fn update(&self, change: impl FnOnce(&mut StudioSettings)) -> Result<(), FileError> {
        let path = self.settings_path();
        let version = || {
            let bytes = read_file(&path).ok()?;
            let json: serde_json::Value = serde_json::from_str(&decode_text(&bytes).ok()?).ok()?;
            json["formatVersion"].as_f64()
        };
        check_version(version().or(Some(VERSION.into())), VERSION)
            .map_err(|error| error.in_file(&path))?;
        let mut settings = self.read().unwrap_or_default();
        change(&mut settings);
        settings.rest.insert("formatVersion".into(), VERSION.into());
        let text = serde_json::to_string_pretty(&settings)
            .map_err(|error| FileError::new(&path, error))?;
        self.create_directory()?;
        Ok(save_file(&path, (text + "\n").as_bytes(), ExpectedContent::Anything)?)
    }

    /// Reads ImGui's dock layout. ImGui aborts on an inconsistent layout, so this returns `None`
    /// unless the file's checksum matches.
    pub(super) fn read_layout(&self) -> Option<String> {
        let text = String::from_utf8(read_file(&self.0.join("layout.ini")).ok()?).ok()?;
        (prepend_checksum(text.split_once('\n')?.1) == text).then_some(text)
    }

    pub(super) fn write_layout(&self, layout: &str) -> Result<(), FileError> {
        self.create_directory().and_then(|()| {
            let text = prepend_checksum(layout);
            write_file_with_cause(
                &self.0.join("layout.ini"),
                text.as_bytes(),
                WriteCause::Untracked,
            )
        })
    }

    fn create_directory(&self) -> Result<(), FileError> {
        std::fs::create_dir_all(&self.0)
            .map_err(FileError::io(&self.0, "create the settings directory"))
    }
}
