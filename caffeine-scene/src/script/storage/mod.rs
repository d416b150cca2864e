//! The saved data behind Lua's `storage`. All changes between two flushes are written at once.

mod save_file;
pub(super) mod table_encoding;

use std::collections::{BTreeMap, BTreeSet};

use caffeine_assets::Log;
use caffeine_ecs::Value;

use self::save_file::SaveFile;
use super::api::create_lua_error;
use crate::runtime::Level;

const MAX_SAVE_BYTES: usize = 16 << 20;

/// Saved values by name.
type SavedValues = BTreeMap<String, Value>;

/// A run's saved data.
pub(super) struct SaveStorage {
    values: SavedValues,
    byte_count: usize,
    /// `None` if the data is not persisted.
    file: Option<SaveFile>,
    /// The names that scripts have saved since the last write. Only these replace what another
    /// process has written.
    pending_names: BTreeSet<String>,
    /// Whether a value has changed since the last write.
    is_dirty: bool,
    /// Whether a script has saved since the last attempt to write.
    is_flush_pending: bool,
    log: Log,
}

impl SaveStorage {
    /// Returns the storage of `level`, reading the file on first use. A file that cannot be read, or
    /// that is from a newer version, is never overwritten.
    pub(super) fn from_level(level: &mut Level) -> &mut Self {
        let Level { resources, run, log, .. } = level;
        resources.get_or_insert_with(|| {
            let mut file = run.save_directory().map(SaveFile::new);
            let result = file.as_mut().map(|file| file.load(run.former_save_directory(), log));
            let values = result.transpose().unwrap_or_else(|error| {
                log.error(format_args!("{error}. Saving is disabled for this run"));
                file = None;
                None
            });
            let values = values.unwrap_or_default();
            Self {
                byte_count: estimate_total_size(&values),
                values,
                file,
                pending_names: BTreeSet::new(),
                is_dirty: false,
                is_flush_pending: false,
                log: log.clone(),
            }
        })
    }

    pub(super) fn get(&self, name: &str) -> &Value {
        self.values.get(name).unwrap_or(&Value::None)
    }

    /// Sets the entry `name`. [`Value::None`] removes it. Fails if the data would exceed
    /// `MAX_SAVE_BYTES`.
    pub(super) fn set(&mut self, name: String, value: Value) -> rlua::Result<()> {
        let bytes = self.byte_count - estimate_entry_size(&name, self.get(&name))
            + estimate_entry_size(&name, &value);
        if bytes > MAX_SAVE_BYTES.max(self.byte_count) {
            return Err(create_lua_error(format_args!(
                "saved data may be at most {} MiB",
                MAX_SAVE_BYTES >> 20
            )));
        }
        self.is_dirty |= *self.get(&name) != value;
        self.byte_count = bytes;
        self.is_flush_pending = true;
        if self.file.is_some() {
            self.pending_names.insert(name.clone());
        }
        match value {
            Value::None => self.values.remove(&name),
            value => self.values.insert(name, value),
        };
        Ok(())
    }

    /// Writes what scripts have saved since this was last called.
    pub(super) fn flush(&mut self) {
        if std::mem::take(&mut self.is_flush_pending) {
            self.write_pending();
        }
    }

    /// Writes the file if it is out of date. A failure is only logged, so that a full disk does not
    /// stop the script that saves.
    fn write_pending(&mut self) {
        let Some(file) = self.file.as_mut().filter(|_| !self.pending_names.is_empty()) else {
            return;
        };
        if self.is_dirty || file.is_stale() {
            match file.save(&self.values, &self.pending_names) {
                Err(error) => return self.log.error(error),
                Ok(None) => {}
                Ok(Some(merged_values)) => {
                    self.byte_count = estimate_total_size(&merged_values);
                    self.values = merged_values;
                }
            }
        }
        self.is_dirty = false;
        self.pending_names.clear();
    }
}

impl Drop for SaveStorage {
    fn drop(&mut self) {
        self.write_pending();
    }
}

fn estimate_total_size(values: &SavedValues) -> usize {
    values.iter().map(|(name, value)| estimate_entry_size(name, value)).sum()
}

/// Returns the approximate number of bytes that an entry adds to the file.
fn estimate_entry_size(name: &str, value: &Value) -> usize {
    match value {
        Value::None => 0,
        value => serde_json::to_vec_pretty(&(name, value)).map_or(0, |text| text.len()),
    }
}
