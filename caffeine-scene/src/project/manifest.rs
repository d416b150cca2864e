//! Parses and serializes the project manifest, the `.caffeineproject` file.

use caffeine_assets::{FormatError, ProjectPath, decode_text, parse_json};
use caffeine_ecs::{Component, Kind, Record, Value};
use serde::{Deserialize, Serialize};

use super::game_settings::GameSettings;
use crate::document::conflict::{MERGE_CONFLICTS, MergeConflict};

const VERSION: u32 = 1;
const SETTINGS_KIND: Kind = Kind::Record(GameSettings::FIELDS);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Manifest {
    format_version: serde_json::Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) project_id: Option<String>,
    /// The name that the project's data was saved under before it had an id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) former_save_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) default_scene: Option<ProjectPath>,
    /// The raw JSON of the settings, together with any unknown keys.
    #[serde(flatten)]
    raw_fields: serde_json::Map<String, serde_json::Value>,
    #[serde(skip)]
    settings: GameSettings,
}

impl Manifest {
    pub(crate) fn new(name: String, default_scene: Option<ProjectPath>) -> Self {
        Self {
            format_version: VERSION.into(),
            name: Some(name),
            project_id: Some(format!("{:016x}", fastrand::u64(..))),
            former_save_name: None,
            default_scene,
            raw_fields: serde_json::Map::default(),
            settings: GameSettings::default(),
        }
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, FormatError> {
        let mut manifest: Self = parse_json(&decode_text(bytes)?, VERSION)?;
        let raw_settings = manifest.get_raw_settings();
        manifest.settings.set_from_map(&raw_settings).map_err(FormatError::new)?;
        manifest.settings.validate().map_err(|cause| FormatError::at("input", cause))?;
        Ok(manifest)
    }

    pub(crate) fn to_text(&self) -> Result<String, FormatError> {
        serde_json::to_string_pretty(self).map(|text| text + "\n").map_err(FormatError::new)
    }

    /// Returns the manifest as a map, with the defaults of the settings that it omits.
    pub(crate) fn to_value(&self) -> Result<Value, FormatError> {
        let mut complete = self.clone();
        complete.set_settings(self.settings.clone())?;
        serde_json::from_str(&complete.to_text()?).map_err(FormatError::new)
    }

    /// The inverse of [`to_value`](Self::to_value). `conflicts` replaces those in `value`.
    pub(crate) fn from_value(
        mut value: Value,
        conflicts: &[MergeConflict],
    ) -> Result<Self, FormatError> {
        if let Value::Map(entries) = &mut value {
            entries.retain(|(key, _)| key != MERGE_CONFLICTS);
            entries.extend(
                MergeConflict::encode_all(conflicts).map(|stored| (MERGE_CONFLICTS.into(), stored)),
            );
        }
        let mut manifest = Self::parse(&serde_json::to_vec(&value).map_err(FormatError::new)?)?;
        manifest.set_settings(manifest.settings.clone()).map(|()| manifest)
    }

    pub(crate) fn list_conflicts(&self) -> Vec<MergeConflict> {
        let stored =
            self.raw_fields.get(MERGE_CONFLICTS).and_then(|stored| Value::deserialize(stored).ok());
        MergeConflict::decode_all(stored.as_ref())
    }

    pub(crate) fn settings(&self) -> &GameSettings {
        &self.settings
    }

    /// Replaces the settings. Returns an error if they would fail validation when loaded.
    pub(crate) fn set_settings(&mut self, settings: GameSettings) -> Result<(), FormatError> {
        let mut value = settings.to_map();
        GameSettings::default().set_from_map(&value).map_err(FormatError::new)?;
        settings.validate().map_err(|cause| FormatError::at("input", cause))?;
        SETTINGS_KIND.merge_unknown_fields(&mut value, &self.get_raw_settings());
        self.raw_fields = serde_json::to_value(value)
            .and_then(serde_json::from_value)
            .map_err(FormatError::new)?;
        self.settings = settings;
        Ok(())
    }

    /// Returns the unknown keys. One nested in a setting is given as its path.
    pub(crate) fn find_unknown_keys(&self) -> Vec<String> {
        let find_unknown =
            |entry: &(_, Value)| SETTINGS_KIND.find_unknown_field(&Value::Map(vec![entry.clone()]));
        let raw_settings = self.get_raw_settings();
        raw_settings
            .entries()
            .iter()
            .filter(|(key, _)| key != MERGE_CONFLICTS)
            .filter_map(find_unknown)
            .collect()
    }

    fn get_raw_settings(&self) -> Value {
        Value::deserialize(&self.raw_fields).unwrap_or_default()
    }
}
