//! The `merge` command: a git merge driver for scenes, prefabs, manifests and asset registries.

use std::{collections::BTreeMap, path::Path};

use caffeine_assets::{
    AssetRegistry, FileError, FormatError, WriteCause, decode_text, describe_json_syntax_error,
    read_file, write_file_with_cause,
};
use caffeine_ecs::{EntityId, Registry, Value, World};
use serde::de::IgnoredAny;

use crate::{
    document::{
        conflict::{BASE, MERGE_CONFLICTS, MergeConflict},
        format::{SceneFormat, SceneSerializer},
        merge::{scenes::merge_scenes, stored_conflicts::StoredConflicts, values::ValueMerger},
    },
    project::manifest::Manifest,
};

/// The merged file's content, and a message for each new conflict.
type MergeResult = Result<(Vec<u8>, Vec<String>), FileError>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum FileKind {
    Scene,
    Manifest,
    Registry,
}

/// One version of the file.
struct FileVersion<'p> {
    path: &'p Path,
    bytes: Vec<u8>,
}

/// Merges the changes from `base` to `theirs` into the file `ours`, and returns a message for each
/// new conflict. The files are scenes, prefabs, manifests or asset registries; an empty `base` means
/// that both sides added the file.
///
/// The result always loads, and stores its conflicts with both values. If a file cannot be read,
/// `ours` is unchanged.
pub fn merge(
    base: &Path,
    ours: &Path,
    theirs: &Path,
    registry: &Registry,
) -> Result<Vec<String>, FileError> {
    let base = Some(FileVersion::read(base)?).filter(|base| !base.bytes.is_empty());
    let ours = FileVersion::read(ours)?;
    let theirs = FileVersion::read(theirs)?;
    let kind = ours.parse(detect_file_kind)?;
    for version in base.iter().chain([&theirs]) {
        let other_kind = version.parse(detect_file_kind)?;
        if other_kind != kind {
            let cause =
                format!("cannot merge: the file type is {other_kind:?}, but ours is {kind:?}");
            return Err(FileError::new(version.path, cause));
        }
    }
    let (bytes, conflicts) = match kind {
        FileKind::Scene => merge_scene_files(base, &ours, &theirs, registry)?,
        FileKind::Manifest => merge_manifests(base, &ours, &theirs)?,
        FileKind::Registry => merge_registries(base, &ours, &theirs)?,
    };
    write_file_with_cause(ours.path, &bytes, WriteCause::Merge).map(|()| conflicts)
}

impl<'p> FileVersion<'p> {
    fn read(path: &'p Path) -> Result<Self, FileError> {
        Ok(Self { path, bytes: read_file(path)? })
    }

    fn parse<T>(&self, parse: impl Fn(&[u8]) -> Result<T, FormatError>) -> Result<T, FileError> {
        parse(&self.bytes).map_err(|error| error.in_file(self.path))
    }
}

/// Detects the type by the top-level keys, since git passes temporary file names.
fn detect_file_kind(bytes: &[u8]) -> Result<FileKind, FormatError> {
    if SceneFormat::from_bytes(bytes) == SceneFormat::Caf {
        return Ok(FileKind::Scene);
    }
    let text = decode_text(bytes)?;
    let keys: BTreeMap<String, IgnoredAny> =
        serde_json::from_str(&text).map_err(|error| describe_json_syntax_error(&text, &error))?;
    Ok(if keys.contains_key("entities") {
        FileKind::Scene
    } else if keys.contains_key("assets") {
        FileKind::Registry
    } else {
        FileKind::Manifest
    })
}

fn merge_scene_files(
    base: Option<FileVersion>,
    ours: &FileVersion,
    theirs: &FileVersion,
    registry: &Registry,
) -> MergeResult {
    let serializer = SceneSerializer::new(registry);
    let load = |bytes: &[u8]| serializer.from_bytes(bytes).map(|scene| scene.world);
    let base = base.map_or_else(|| Ok(World::new()), |base| base.parse(load))?;
    let mut merged = ours.parse(load)?;
    let conflicts = merge_scenes(base, &mut merged, &theirs.parse(load)?, registry)
        .map_err(|error| FileError::new(ours.path, error))?;
    let bytes = serializer.to_bytes(&merged, SceneFormat::from_bytes(&ours.bytes));
    let messages = conflicts.iter().map(|conflict| conflict.describe(Some(&merged)).to_string());
    Ok((bytes.map_err(|error| error.in_file(ours.path))?, messages.collect()))
}

fn merge_manifests(
    base: Option<FileVersion>,
    ours: &FileVersion,
    theirs: &FileVersion,
) -> MergeResult {
    let load = |bytes: &[u8]| Manifest::parse(bytes)?.to_value();
    let base = base.map_or(Ok(Value::Map(Vec::new())), |base| base.parse(load))?;
    let mut versions = [base, ours.parse(load)?, theirs.parse(load)?];
    let stored =
        versions.each_ref().map(|version| MergeConflict::decode_all(version.get(MERGE_CONFLICTS)));
    let StoredConflicts { mut unresolved, resolved_by_both } =
        StoredConflicts::from_versions(stored);
    for conflict in resolved_by_both {
        // A base value that no longer applies leaves the base as it is.
        _ = conflict.apply_to_value(&mut versions[BASE], BASE, None);
    }
    for version in &mut versions {
        if let Value::Map(entries) = version {
            entries.retain(|(key, _)| key != MERGE_CONFLICTS);
        }
    }
    let mut merger = ValueMerger::new(EntityId::SCENE);
    let merged = merger.merge_value(versions.each_ref().map(Some)).unwrap_or_default();
    unresolved.extend_from_slice(&merger.conflicts);
    let text = Manifest::from_value(merged, &unresolved).and_then(|manifest| manifest.to_text());
    let messages = merger.conflicts.iter().map(|conflict| conflict.describe(None).to_string());
    Ok((text.map_err(|error| error.in_file(ours.path))?.into_bytes(), messages.collect()))
}

fn merge_registries(
    base: Option<FileVersion>,
    ours: &FileVersion,
    theirs: &FileVersion,
) -> MergeResult {
    let load = |bytes: &[u8]| AssetRegistry::parse(&decode_text(bytes)?);
    let base = base.map(|base| base.parse(load)).transpose()?.unwrap_or_default();
    let mut merged = ours.parse(load)?;
    let conflicts = merged.merge(&base, &theirs.parse(load)?);
    Ok((merged.to_text().into_bytes(), conflicts))
}
