//! Assigns ids to files after a scan, detecting moves by content fingerprint.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::FileListing;
use crate::{
    AssetId,
    asset_type::AssetType,
    diagnostic::FormatError,
    project_path::ProjectPath,
    registry::{AssetRecord, AssetRegistry, Fingerprint},
};

/// Updates `registry` to match `listing`, and returns a warning for each file that may have lost
/// its id.
///
/// `previous_listing` is from the previous scan. `hints` is called only if some file has no id.
pub(super) fn reconcile_registry(
    registry: &mut AssetRegistry,
    listing: &FileListing,
    previous_listing: &FileListing,
    hints: impl FnOnce() -> Vec<(AssetId, ProjectPath)>,
) -> Vec<(ProjectPath, FormatError)> {
    // The ids of each path whose file is missing.
    let mut missing_ids = BTreeMap::<ProjectPath, Vec<AssetId>>::new();
    // Files at the path of a deleted file, which may have been moved there.
    let mut replacement_files = BTreeMap::new();
    for record in registry.records.values_mut() {
        match listing.get_asset(&record.path) {
            Some((kind, fingerprint)) => {
                if previous_listing.get_asset(&record.path).is_none()
                    && record.fingerprint != Some(fingerprint)
                {
                    replacement_files.insert(record.path.clone(), (kind, fingerprint));
                }
                (record.kind, record.fingerprint) = (kind, Some(fingerprint))
            }
            None if listing.files.contains_key(&record.path) => {}
            None => missing_ids.entry(record.path.clone()).or_default().push(record.id),
        }
    }
    let known_paths: HashSet<&ProjectPath> =
        registry.records.values().map(|record| &record.path).collect();
    let files = listing.files.iter().filter(|(path, _)| !known_paths.contains(path));
    let mut new_files: BTreeMap<_, _> =
        files.filter_map(|(path, file)| Some((path, (file.kind, file.fingerprint?)))).collect();
    if new_files.is_empty() && replacement_files.is_empty() {
        return Vec::new();
    }

    // A path that changed only its Unicode normalization form is the same file.
    new_files.retain(|&path, &mut content| {
        let old_path = (!path.as_str().is_ascii())
            .then(|| missing_ids.keys().find(|old_path| old_path.is_equivalent(path)).cloned());
        let ids = old_path.flatten().and_then(|old_path| missing_ids.remove(&old_path));
        for &id in ids.iter().flatten() {
            insert_record(registry, id, path, content);
        }
        ids.is_none()
    });
    let missing_by_content = group_by_key(missing_ids.iter().filter_map(|(path, ids)| {
        let record = &registry.records[&ids[0]];
        Some(((record.kind, record.fingerprint?), path))
    }));
    let mut ambiguous_matches = Vec::new();
    let mut moved_paths = HashSet::new();
    let added_files = new_files.iter().map(|(&path, &content)| (content, path));
    let added_files =
        added_files.chain(replacement_files.iter().map(|(path, &content)| (content, path)));
    for (content, paths) in group_by_key(added_files) {
        match (missing_by_content.get(&content).map_or(&[][..], Vec::as_slice), &paths[..]) {
            (&[from], &[to]) => {
                for &id in &missing_ids[from] {
                    insert_record(registry, id, to, content);
                }
                moved_paths.insert(from);
                new_files.remove(to);
            }
            (&[from, ..], _) => ambiguous_matches
                .extend(paths.into_iter().map(|path| (path, from, "has the same content as"))),
            ([], _) => {}
        }
    }
    if !new_files.is_empty() {
        apply_id_hints(registry, &mut new_files, listing, hints());
    }

    // A file that was both moved and modified cannot be matched by fingerprint.
    let newly_missing = missing_ids
        .keys()
        .filter(|path| previous_listing.get_asset(path).is_some() && !moved_paths.contains(path));
    let newly_missing: Vec<_> = newly_missing.collect();
    let missing_by_name = group_by_key(newly_missing.iter().map(|&path| (path.name(), path)));
    let ambiguous_paths: HashSet<_> = ambiguous_matches.iter().map(|&(path, ..)| path).collect();
    for &path in new_files.keys().filter(|path| !ambiguous_paths.contains(**path)) {
        let only_candidate =
            newly_missing.first().filter(|_| newly_missing.len() == 1 && new_files.len() == 1);
        let likely_source =
            missing_by_name.get(path.name()).map(|paths| &paths[0]).or(only_candidate);
        ambiguous_matches
            .extend(likely_source.map(|&from| (path, from, "may be a changed copy of")));
    }
    ambiguous_matches.retain(|(path, ..)| new_files.contains_key(path));
    ambiguous_matches.sort();
    for (path, content) in new_files {
        insert_record(registry, AssetId::random(), path, content);
    }
    let describe = |(path, from, relation): (&ProjectPath, _, _)| {
        let cause = format!(
            "the file {relation} the missing asset {from}, but the match is ambiguous, so it has a new id. \
             If it is the same asset, relink the missing asset to it"
        );
        (path.clone(), FormatError::new(cause))
    };
    ambiguous_matches.into_iter().map(describe).collect()
}

/// Assigns the ids in `hints`, which scenes store, to the files whose registry records were lost.
fn apply_id_hints(
    registry: &mut AssetRegistry,
    new_files: &mut BTreeMap<&ProjectPath, (AssetType, Fingerprint)>,
    listing: &FileListing,
    mut hints: Vec<(AssetId, ProjectPath)>,
) {
    // Scenes saved at different times may disagree. Hints whose path exists take precedence.
    hints.sort_by_key(|(_, path)| listing.get_asset(path).is_none());
    let hinted_paths: HashSet<_> = hints.iter().map(|(_, path)| path).collect();
    let unhinted_by_name = group_by_key(
        new_files
            .keys()
            .filter(|path| !hinted_paths.contains(**path))
            .map(|&path| (path.name(), path)),
    );
    for (id, path) in &hints {
        if registry.records.contains_key(id) {
            continue;
        }
        // A file that was moved after the scene was saved is matched by its name.
        let moved_paths = unhinted_by_name
            .get(path.name())
            .filter(|paths| paths.len() == 1 && !listing.files.contains_key(path));
        let path = moved_paths.map_or(path, |paths| paths[0]);
        new_files.remove(path);
        let content = listing.get_asset(path);
        let kind = content
            .map(|(kind, _)| kind)
            .or(AssetType::from_name(path.name()))
            .unwrap_or(AssetType::Unknown);
        let fingerprint = content.map(|(_, fingerprint)| fingerprint);
        registry
            .records
            .insert(*id, AssetRecord { id: *id, kind, path: path.clone(), fingerprint });
    }
}

fn insert_record(
    registry: &mut AssetRegistry,
    id: AssetId,
    path: &ProjectPath,
    (kind, fingerprint): (AssetType, Fingerprint),
) {
    registry
        .records
        .insert(id, AssetRecord { id, kind, path: path.clone(), fingerprint: Some(fingerprint) });
}

fn group_by_key<K: Eq + std::hash::Hash, V>(
    pairs: impl Iterator<Item = (K, V)>,
) -> HashMap<K, Vec<V>> {
    let mut groups = HashMap::<K, Vec<V>>::new();
    for (key, value) in pairs {
        groups.entry(key).or_default().push(value);
    }
    groups
}
