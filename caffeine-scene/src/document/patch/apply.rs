//! Applies [`Change`]s to a value.

use std::collections::BTreeMap;

use caffeine_ecs::{Field, Key, Value};
use caffeine_render::TileGrid;
use foldhash::{HashMap, HashSet};

use super::{
    Change, Operation,
    cells::{
        CELLS, TILE_SETS, decode_tile, is_tile_field_path, is_tile_map_path, list_tile_set_keys,
        parse_cell, renumber_cells,
    },
    get_entry_mut,
    items::{list_items, list_keys, sort_set_items},
};

/// Applies `changes` to `value`, which is called `name`, and returns the indices of those whose
/// target does not exist. Item keys are those of `value` before any change, so one change can
/// rename an item that another modifies.
pub(crate) fn apply_changes<'c>(
    name: &str,
    value: &mut Value,
    changes: impl IntoIterator<Item = &'c Change>,
) -> Vec<usize> {
    let mut patcher =
        Patcher { path: vec![name.into()], tile_set_keys: Vec::new(), unmatched: Vec::new() };
    let pending = changes.into_iter().enumerate().map(|(index, change)| PendingChange {
        index,
        path: &change.path,
        operation: &change.operation,
    });
    patcher.apply_to_value(value, pending.collect());
    patcher.unmatched.sort_unstable();
    patcher.unmatched
}

/// A change whose path is relative to the current value.
#[derive(Clone, Copy)]
struct PendingChange<'c> {
    index: usize,
    path: &'c [String],
    operation: &'c Operation,
}

impl PendingChange<'_> {
    fn is_replacement(&self) -> bool {
        self.path.is_empty() && matches!(self.operation, Operation::Set(_))
    }

    fn is_removal(&self) -> bool {
        self.path.is_empty() && *self.operation == Operation::Remove
    }
}

/// The changes to each part of a value, by the part's key.
type ChangesByKey<'c> = BTreeMap<&'c str, Vec<PendingChange<'c>>>;

struct Patcher {
    path: Vec<String>,
    /// The keys of the current map's tile sets, by index.
    tile_set_keys: Vec<String>,
    unmatched: Vec<usize>,
}

impl Patcher {
    fn reject<'c>(&mut self, changes: impl IntoIterator<Item = PendingChange<'c>>) {
        self.unmatched.extend(changes.into_iter().map(|change| change.index));
    }

    fn apply_to_part(&mut self, key: &str, part: &mut Value, changes: Vec<PendingChange>) {
        self.path.push(key.into());
        self.apply_to_value(part, changes);
        self.path.pop();
    }

    fn apply_to_value(&mut self, value: &mut Value, changes: Vec<PendingChange>) {
        let mut nested = ChangesByKey::new();
        let mut reordering = None;
        for change in changes {
            match (change.path.split_first(), change.operation) {
                (Some((key, path)), _) => {
                    nested.entry(key).or_default().push(PendingChange { path, ..change })
                }
                (None, Operation::Set(new)) => *value = new.clone(),
                (None, Operation::Reorder(_)) => reordering = Some(change),
                (None, Operation::Remove) => self.reject([change]),
            }
        }
        if nested.is_empty() && reordering.is_none() {
            return;
        } else if !matches!(value, Value::Map(_)) {
            return self.apply_to_list(value, nested, reordering);
        }
        self.reject(reordering);
        if is_tile_field_path(&self.path, CELLS) {
            return self.apply_to_cells(value, nested);
        } else if is_tile_map_path(&self.path) {
            self.apply_to_tile_sets(value, nested.remove(TILE_SETS).unwrap_or_default());
        }
        if let Value::Map(entries) = value {
            self.apply_to_entries(entries, nested);
        }
    }

    fn apply_to_entries(&mut self, entries: &mut Vec<(Key, Value)>, nested: ChangesByKey) {
        let indices: HashMap<Key, usize> =
            entries.iter().map(|(key, _)| key.clone()).zip(0..).collect();
        let mut removed = HashSet::default();
        for (key, changes) in nested {
            if changes.iter().any(PendingChange::is_removal) {
                removed.insert(key);
                self.reject(changes.into_iter().filter(|change| !change.is_removal()));
            } else if let Some(&index) = indices.get(key) {
                self.apply_to_part(key, &mut entries[index].1, changes);
            } else if changes.iter().any(PendingChange::is_replacement) {
                let mut added = Value::None;
                self.apply_to_part(key, &mut added, changes);
                entries.push((key.to_owned().into(), added));
            } else {
                self.reject(changes);
            }
        }
        entries.retain(|(key, _)| !removed.contains(&**key));
    }

    fn apply_to_list(
        &mut self,
        list: &mut Value,
        nested: ChangesByKey,
        reordering: Option<PendingChange>,
    ) {
        let field = self.path.last().cloned().unwrap_or_default();
        let keys = list_items(&field, list).map(|items| list_keys(&items));
        let (Some(keys), Value::List(values)) = (keys, list) else {
            return self.reject(nested.into_values().flatten().chain(reordering));
        };
        let mut items: Vec<(Key, Value)> =
            keys.into_iter().map(Key::from).zip(std::mem::take(values)).collect();
        self.apply_to_entries(&mut items, nested);
        sort_set_items(&field, &mut items, |(key, _)| &**key);
        if let Some(Operation::Reorder(order)) = reordering.map(|change| change.operation) {
            let ranks: HashMap<&str, usize> = order.iter().map(String::as_str).zip(0..).collect();
            items.sort_by_key(|(key, _)| ranks.get(&**key).copied().unwrap_or(usize::MAX));
        }
        if is_tile_field_path(&self.path, TILE_SETS) {
            self.tile_set_keys = items.iter().map(|(key, _)| key.to_string()).collect();
        }
        values.extend(items.into_iter().map(|(_, value)| value));
    }

    /// Changes the tile sets of `map`, and renumbers its cells unless the list is replaced whole.
    fn apply_to_tile_sets(&mut self, map: &mut Value, changes: Vec<PendingChange>) {
        let old_keys = list_tile_set_keys(map);
        self.tile_set_keys.clone_from(&old_keys);
        let is_replaced = changes.iter().any(PendingChange::is_replacement);
        match get_entry_mut(map, TILE_SETS) {
            Some(sets) => self.apply_to_part(TILE_SETS, sets, changes),
            None => self.reject(changes),
        }
        if is_replaced {
            self.tile_set_keys = list_tile_set_keys(map);
        } else {
            renumber_cells(map, &old_keys, &self.tile_set_keys);
        }
    }

    fn apply_to_cells(&mut self, cells: &mut Value, nested: ChangesByKey) {
        let Ok(mut grid) = TileGrid::from_value(cells) else {
            return self.reject(nested.into_values().flatten());
        };
        for (key, changes) in nested {
            for change in changes {
                let tile = match (change.path, change.operation) {
                    ([], Operation::Set(Value::None)) => Some(None),
                    ([], Operation::Set(tile)) => decode_tile(tile, &self.tile_set_keys).map(Some),
                    _ => None,
                };
                if parse_cell(key)
                    .zip(tile)
                    .is_none_or(|(cell, tile)| grid.set(cell, tile).is_err())
                {
                    self.reject([change]);
                }
            }
        }
        *cells = grid.to_value();
    }
}
