//! Merges the overrides of a prefab instance. Most merge by key, but some depend on each other, such
//! as the removal of a script and a change to one of its properties.

use std::collections::{BTreeMap, BTreeSet};

use caffeine_ecs::Value;

use super::{lists::align_lists, values::ValueMerger};
use crate::document::{
    conflict::{BASE, ConflictKind, OURS, THEIRS},
    patch::{are_sides_equivalent, cells::TILE_SETS, items::list_keys},
    prefab::{ITEMS_SUFFIX, ORDER_SUFFIX, REMOVED_SUFFIX},
};

type OverridesByKey<'v> = BTreeMap<&'v str, &'v Value>;

/// The overrides of the three versions, and the keys that each side changed.
struct OverrideVersions<'v> {
    sides: [OverridesByKey<'v>; 3],
    /// It is empty for the base.
    changed_keys: [BTreeSet<&'v str>; 3],
}

impl ValueMerger {
    pub(super) fn merge_overrides(&mut self, maps: [&Value; 3]) -> Value {
        let mut sides: [OverridesByKey; 3] =
            maps.map(|map| map.entries().iter().map(|(key, value)| (&**key, value)).collect());
        let mut merged = take_item_keys(&mut sides);
        let mut versions = OverrideVersions::new(sides);
        for scope in versions.find_conflicting_scopes() {
            let keys: BTreeSet<&str> = versions
                .sides
                .iter()
                .flat_map(|side| {
                    iter_keys_in_scope(side.range(scope..).map(|(key, _)| *key), scope)
                })
                .collect();
            let mut values = Vec::new();
            for key in keys {
                let sides = versions.sides.each_mut().map(|side| side.remove(key));
                merged.extend(sides[OURS].map(|ours| (key, ours)));
                if !are_sides_equivalent(sides[OURS], sides[THEIRS]) {
                    values.push(self.create_conflict_value(&[key], sides));
                }
            }
            if !values.is_empty() {
                self.add_conflict_group(ConflictKind::Value, values);
            }
        }
        let to_entries = |overrides: &OverridesByKey| -> Vec<_> {
            overrides.iter().map(|(&key, &value)| (key.to_owned().into(), value.clone())).collect()
        };
        let independent = versions.sides.each_ref().map(|side| Value::Map(to_entries(side)));
        let mut entries = to_entries(&merged);
        entries.extend_from_slice(self.merge_entries(independent.each_ref()).entries());
        entries.sort_by(|(left, _), (right, _)| left.cmp(right));
        Value::Map(entries)
    }
}

/// Removes the saved item keys from `sides`, and returns the merged ones. They never conflict: the
/// older version is kept, since the newer one's overrides need no renaming.
fn take_item_keys<'v>(sides: &mut [OverridesByKey<'v>; 3]) -> OverridesByKey<'v> {
    let [base, mut ours, theirs]: [OverridesByKey; 3] = sides
        .each_mut()
        .map(|side| side.extract_if(.., |key, _| key.ends_with(ITEMS_SUFFIX)).collect());
    for (key, value) in theirs {
        if !ours.contains_key(key) || base.get(key) == Some(&value) {
            ours.insert(key, value);
        }
    }
    ours
}

/// Filters `keys`, which ascend from `scope`, to `scope` itself and the keys of its parts.
fn iter_keys_in_scope<'v>(
    keys: impl Iterator<Item = &'v str>,
    scope: &str,
) -> impl Iterator<Item = &'v str> {
    let keys = keys.take_while(move |key| key.starts_with(scope));
    keys.filter(move |key| matches!(key[scope.len()..].chars().next(), None | Some('/' | ':')))
}

fn is_same_override(left: &OverridesByKey, right: &OverridesByKey, key: &str) -> bool {
    are_sides_equivalent(left.get(key).copied(), right.get(key).copied())
}

impl<'v> OverrideVersions<'v> {
    fn new(sides: [OverridesByKey<'v>; 3]) -> Self {
        let changed_keys = sides.each_ref().map(|side| {
            let keys = side.keys().chain(sides[BASE].keys()).copied();
            keys.filter(|key| !is_same_override(side, &sides[BASE], key)).collect()
        });
        Self { sides, changed_keys }
    }

    fn iter_changed_keys<'s>(
        &'s self,
        side: usize,
        scope: &'s str,
    ) -> impl Iterator<Item = &'s str> {
        let keys: &'s BTreeSet<&'s str> = &self.changed_keys[side];
        iter_keys_in_scope(keys.range(scope..).copied(), scope)
    }

    /// Returns the key prefixes whose overrides must all come from one side, outermost first.
    fn find_conflicting_scopes(&self) -> BTreeSet<&'v str> {
        let mut scopes = BTreeSet::new();
        for (side, other) in [(OURS, THEIRS), (THEIRS, OURS)] {
            let changed_keys = self.changed_keys[side].iter().copied();
            for key in changed_keys
                .filter(|key| !is_same_override(&self.sides[OURS], &self.sides[THEIRS], key))
            {
                let scope = key.strip_suffix(REMOVED_SUFFIX).unwrap_or(key);
                let is_added_or_removed =
                    self.sides[side].contains_key(key) != self.sides[BASE].contains_key(key);
                if is_added_or_removed
                    && self.iter_changed_keys(other, scope).any(|part| part != key)
                {
                    scopes.insert(scope);
                }
                if let Some(index) = key.find("/TileMap/tileSets") {
                    let map = &key[..index + "/TileMap".len()];
                    scopes.extend(self.is_tile_set_conflict(map, key, side, other).then_some(map));
                }
            }
        }
        scopes
    }

    /// Returns whether the change of `side` to `key`, an override of the tile sets of `map`, can
    /// invalidate the cells that `other` painted. Without the prefab, they cannot be renumbered.
    fn is_tile_set_conflict(&self, map: &str, key: &str, side: usize, other: usize) -> bool {
        let layers_key = format!("{map}/layers");
        let sets_key = format!("{map}/{TILE_SETS}");
        if self.iter_changed_keys(other, &layers_key).next().is_none() {
            return false;
        }
        let [base, new] = [BASE, side].map(|side| self.sides[side].get(key).copied());
        let has_indexed_cells =
            self.sides.iter().any(|side| side.contains_key(layers_key.as_str()));
        let have_both_changed_sets = self.iter_changed_keys(other, &sets_key).next().is_some();
        let is_removal_or_move = if key == sets_key {
            let lists = align_lists(TILE_SETS, [base, new, new]).filter(|_| base.is_some());
            lists.is_none_or(|[base, new, _]| !list_keys(&new).starts_with(&list_keys(&base)))
        } else if key.ends_with(ORDER_SUFFIX) {
            has_indexed_cells
        } else {
            let is_whole_set = key.matches('/').count() == 3;
            is_whole_set && key.ends_with(REMOVED_SUFFIX) == new.is_some()
        };
        is_removal_or_move || (has_indexed_cells && have_both_changed_sets)
    }
}
