//! A three-way merge of reflected values: maps by key, and lists by item.

use caffeine_ecs::{EntityId, Value};

use crate::document::{
    conflict::{ConflictKind, ConflictValue, MergeConflict},
    format::ENTITY_KEYS,
    patch::{
        are_sides_equivalent,
        cells::{CELLS, is_tile_field_path, is_tile_map_path},
        items::{index_items, list_entries},
    },
    prefab::OVERRIDES,
};

/// `[base, ours, theirs]`, with `None` where the value is absent.
pub(crate) type Sides<'v> = [Option<&'v Value>; 3];

/// Merges the values of one entity or manifest, and collects their conflicts.
pub(crate) struct ValueMerger {
    entity: EntityId,
    /// The path of the current value.
    pub(super) path: Vec<String>,
    /// The keys of the current map's merged tile sets, by index.
    pub(super) tile_set_keys: Vec<String>,
    pub(crate) conflicts: Vec<MergeConflict>,
}

impl ValueMerger {
    pub(crate) fn new(entity: EntityId) -> Self {
        Self { entity, path: Vec::new(), tile_set_keys: Vec::new(), conflicts: Vec::new() }
    }

    /// Returns the merged value, or `None` if it is removed. In a conflict, it is ours unless ours
    /// is absent.
    pub(crate) fn merge_value(&mut self, sides: Sides) -> Option<Value> {
        let [base, ours, theirs] = sides;
        if are_sides_equivalent(ours, theirs) || are_sides_equivalent(theirs, base) {
            return ours.cloned();
        } else if are_sides_equivalent(ours, base) {
            return theirs.cloned();
        }
        self.merge_parts(sides).or_else(|| {
            self.add_conflict(ConflictKind::Value, sides);
            ours.or(theirs).cloned()
        })
    }

    /// Returns `None` if the values have no addressable parts.
    fn merge_parts(&mut self, sides: Sides) -> Option<Value> {
        let [base, ours, theirs] = sides;
        let is_map = |value: &Value| matches!(value, Value::Map(_));
        if !(is_map(ours?) && is_map(theirs?)) {
            return self.merge_list(sides);
        }
        let empty_map = Value::Map(Vec::new());
        let maps = [base.filter(|base| is_map(base)).unwrap_or(&empty_map), ours?, theirs?];
        if is_tile_field_path(&self.path, CELLS) {
            self.merge_cells(maps)
        } else if is_tile_map_path(&self.path) {
            self.merge_tile_map(maps)
        } else if self.path == [ENTITY_KEYS, OVERRIDES] {
            Some(self.merge_overrides(maps))
        } else {
            Some(self.merge_entries(maps))
        }
    }

    pub(super) fn merge_entries(&mut self, maps: [&Value; 3]) -> Value {
        let entries = maps.map(list_entries);
        let indices = entries.each_ref().map(|entries| index_items(entries));
        let only_theirs =
            entries[2].iter().filter(|(key, _)| !indices[1].contains_key(key.as_str()));
        let merged = entries[1].iter().chain(only_theirs).filter_map(|(key, _)| {
            let sides = indices.each_ref().map(|index| index.get(key.as_str()).copied());
            Some((key.clone().into(), self.with_key(key, |merger| merger.merge_value(sides))?))
        });
        Value::Map(merged.collect())
    }

    pub(super) fn with_key<T>(&mut self, key: &str, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(key.into());
        let result = visit(self);
        self.path.pop();
        result
    }

    /// Adds a conflict about the current value.
    pub(super) fn add_conflict(&mut self, kind: ConflictKind, sides: Sides) {
        let value = self.create_conflict_value(&[], sides);
        self.add_conflict_group(kind, vec![value]);
    }

    pub(super) fn add_conflict_group(&mut self, kind: ConflictKind, values: Vec<ConflictValue>) {
        self.conflicts.push(MergeConflict { entity: self.entity, kind, values });
    }

    /// Returns the `sides` of the value at `keys` within the current one.
    pub(super) fn create_conflict_value(&self, keys: &[&str], sides: Sides) -> ConflictValue {
        let path = self.path.iter().cloned().chain(keys.iter().map(|&key| key.into())).collect();
        ConflictValue { path, sides: sides.map(|side| side.cloned()) }
    }
}
