//! The asset registry, which maps ids to paths: parsing, serialization, recovery and three-way
//! merge.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use crate::{
    AssetId,
    asset_type::AssetType,
    diagnostic::FormatError,
    files::{ContentHash, parse_format_version, parse_json},
    project_path::{ProjectPath, has_suffix},
};

const VERSION: u32 = 2;
/// An upper bound on the serialized size of a record with the longest path.
const MAX_RECORD_BYTES: usize = 8192;

/// Identifies a file's content, so that an asset is recognised after a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The number of bytes hashed.
    #[serde(deserialize_with = "deserialize_size")]
    pub size: u64,
    /// The hash of those bytes.
    #[serde(with = "hex")]
    pub hash: ContentHash,
}

impl Fingerprint {
    /// Computes the fingerprint of the file `name`. Carriage returns are removed from text formats,
    /// so that a clone with different line endings has the same registry.
    pub(crate) fn from_file(name: &str, kind: AssetType, mut bytes: Vec<u8>) -> Self {
        let is_text = match kind {
            AssetType::Custom(_) => !bytes.contains(&0) && str::from_utf8(&bytes).is_ok(),
            _ => [".obj", ".gltf", ".lua", ".prefab"].iter().any(|suffix| has_suffix(name, suffix)),
        };
        if is_text {
            bytes.retain(|&byte| byte != b'\r');
        }
        Self::from_bytes(&bytes)
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        Self { size: bytes.len() as u64, hash: ContentHash::from_bytes(bytes) }
    }
}

/// Accepts a float, since tools that rewrite JSON turn `1` into `1.0`. A wrong size only causes the
/// file to be hashed again.
fn deserialize_size<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    f64::deserialize(deserializer).map(|number| number as u64)
}

mod hex {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use crate::ContentHash;

    pub(super) fn serialize<S: Serializer>(
        hash: &ContentHash,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:016x}", hash.0))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<ContentHash, D::Error> {
        u64::from_str_radix(&String::deserialize(deserializer)?, 16)
            .map(ContentHash)
            .map_err(D::Error::custom)
    }
}

/// The registry entry of one asset. It is kept when the file is deleted, in case the file is
/// restored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AssetRecord {
    /// The asset id.
    pub id: AssetId,
    /// The asset type.
    #[serde(rename = "type")]
    pub kind: AssetType,
    /// The last known path. After a relink or a merge, several ids may share a path.
    pub path: ProjectPath,
    /// The fingerprint of the last known content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Fingerprint>,
}

/// An unresolved merge conflict: both sides moved an asset, to different paths.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PathConflict {
    /// The asset id.
    pub id: AssetId,
    /// The path that both sides started from, unless both added the asset.
    pub base: Option<ProjectPath>,
    /// Our path.
    pub ours: ProjectPath,
    /// Their path.
    pub theirs: ProjectPath,
}

impl fmt::Display for PathConflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, base, ours, theirs } = self;
        let base = base.as_ref().map_or("absent", ProjectPath::as_str);
        write!(f, "asset {id}: path: ours is {ours}, theirs is {theirs}, base is {base}")
    }
}

/// The content of `.caffeine/AssetRegistry.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AssetRegistry {
    /// The records, by id.
    pub records: BTreeMap<AssetId, AssetRecord>,
    /// The unresolved merge conflicts, by id.
    pub conflicts: BTreeMap<AssetId, PathConflict>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RegistryFile<R> {
    assets: Vec<R>,
    #[serde(default)]
    merge_conflicts: Vec<PathConflict>,
}

impl AssetRegistry {
    /// The path of the registry file, relative to the project root.
    pub const PATH: &str = ".caffeine/AssetRegistry.json";

    /// Parses a registry of format version 1 or 2.
    pub fn parse(text: &str) -> Result<Self, FormatError> {
        let file: RegistryFile<AssetRecord> = parse_json(text, VERSION)?;
        let mut records = BTreeMap::new();
        for (record, number) in file.assets.into_iter().zip(1..) {
            if let Some(AssetRecord { id, .. }) = records.insert(record.id, record) {
                return Err(FormatError::at(
                    format_args!("record {number}"),
                    format_args!("the id {id} is used twice"),
                ));
            }
        }
        let conflicts = file.merge_conflicts.into_iter().map(|conflict| (conflict.id, conflict));
        Ok(Self { records, conflicts: conflicts.collect() })
    }

    /// Returns whether `text`, which [`parse`](Self::parse) rejected, is valid JSON that must be
    /// neither used nor overwritten: it has an unknown version, or a path outside the project.
    pub(crate) fn is_rejected(text: &str) -> bool {
        let Ok(file) = serde_json::from_str::<serde_json::Value>(text) else { return false };
        let version = file["formatVersion"].as_f64();
        let mut paths = file["assets"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|record| record["path"].as_str());
        (version.is_some() && crate::files::check_version(version, VERSION).is_err())
            || paths.any(|path| path.parse::<ProjectPath>().is_err())
    }

    pub(crate) fn is_outdated(text: &str) -> bool {
        parse_format_version(text).is_ok_and(|version| version < Some(VERSION.into()))
    }

    /// Recovers from damaged `text` the records whose id, type and path are intact, in any
    /// formatting.
    pub(crate) fn recover_records(text: &str) -> Self {
        let records = text.match_indices('{').filter_map(|(start, _)| {
            let rest = &text.as_bytes()[start..text.len().min(start + MAX_RECORD_BYTES)];
            let mut record: serde_json::Map<_, _> =
                serde_json::Deserializer::from_slice(rest).into_iter().next()?.ok()?;
            record.retain(|key, value| match key.as_str() {
                "fingerprint" => Fingerprint::deserialize(&*value).is_ok(),
                key => ["id", "type", "path"].contains(&key),
            });
            AssetRecord::deserialize(record).ok()
        });
        Self {
            records: records.map(|record: AssetRecord| (record.id, record)).collect(),
            ..Self::default()
        }
    }

    /// Serializes the registry with one record per line, sorted by id.
    pub fn to_text(&self) -> String {
        let mut text = format!("{{\n  \"formatVersion\": {VERSION},\n");
        if !self.conflicts.is_empty() {
            text += &format!("  \"mergeConflicts\": {},\n", format_lines(self.conflicts.values()));
        }
        text + &format!("  \"assets\": {}\n}}\n", format_lines(self.records.values()))
    }

    /// Merges the changes from `base` to `theirs`, and returns a message for each new conflict. A
    /// conflicting record keeps our path, and both paths are stored in `conflicts`.
    ///
    /// No record is removed, since scenes on either side may use it. Different fingerprints are not
    /// a conflict, since the next scan recomputes them from the merged file.
    pub fn merge(&mut self, base: &Self, theirs: &Self) -> Vec<String> {
        let mut messages = Vec::new();
        for (&id, their_record) in &theirs.records {
            let ours = self.records.entry(id).or_insert_with(|| their_record.clone());
            let base_record = base.records.get(&id);
            if base_record.is_some_and(|base| base.fingerprint == ours.fingerprint) {
                ours.fingerprint = their_record.fingerprint;
                ours.kind = their_record.kind;
            }
            let mut base_path = base_record.map(|base| &base.path);
            match (base.conflicts.get(&id), theirs.conflicts.get(&id)) {
                // Both sides resolved it, perhaps differently, as in a criss-cross history.
                (Some(old), None) if !self.conflicts.contains_key(&id) => {
                    base_path = old.base.as_ref()
                }
                (Some(_), None) => _ = self.conflicts.remove(&id),
                (None, Some(new)) => _ = self.conflicts.insert(id, new.clone()),
                _ => {}
            }
            if base_path == Some(&ours.path) {
                ours.path = their_record.path.clone();
            } else if ours.path != their_record.path && base_path != Some(&their_record.path) {
                let conflict = PathConflict {
                    id,
                    base: base_path.cloned(),
                    ours: ours.path.clone(),
                    theirs: their_record.path.clone(),
                };
                messages.push(conflict.to_string());
                self.conflicts.insert(id, conflict);
            }
        }
        messages
    }
}

/// Formats a JSON list with one item per line.
fn format_lines<T: Serialize>(items: impl Iterator<Item = T>) -> String {
    let lines =
        items.flat_map(|item| serde_json::to_string(&item)).map(|line| format!("\n    {line}"));
    format!("[{}\n  ]", lines.collect::<Vec<_>>().join(","))
}
