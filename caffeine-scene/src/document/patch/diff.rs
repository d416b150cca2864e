//! Computes the [`Change`]s between two versions of a component.

use std::borrow::Cow;

use caffeine_ecs::Value;

use super::{
    Change, Operation,
    cells::{
        CELLS, LAYERS, TILE_SETS, decode_differing_rows, encode_tile, format_cell,
        is_tile_field_path, is_tile_map_path, iter_changed_cells, list_tile_set_keys,
        renumber_cells,
    },
    get_entry_mut, is_equivalent,
    items::{Item, align_items, index_items, list_entries, list_items, list_keys, sort_set_items},
};

/// The maximum number of cells that one map's changes list individually. Past it, they replace the
/// map's layers and tile sets, whose rows are run-length encoded.
const MAX_CELL_CHANGES: usize = 65_536;

/// Returns the changes that turn `base` into `new`, two values of `component`. A value for whose
/// path `is_atomic` returns `true` is replaced whole.
pub(crate) fn diff_values(
    component: &str,
    base: &Value,
    new: &Value,
    is_atomic: &dyn Fn(&[String]) -> bool,
) -> Vec<Change> {
    let mut differ = Differ {
        is_atomic,
        path: vec![component.into()],
        tile_set_keys: Vec::new(),
        cell_count: 0,
        changes: Vec::new(),
    };
    let mut comparable_base = Cow::Borrowed(base);
    if is_tile_map_path(&differ.path) {
        differ.align_tile_sets(&mut comparable_base, new);
    }
    differ.diff_value(&comparable_base, new);
    if differ.cell_count <= MAX_CELL_CHANGES {
        return differ.changes;
    }
    diff_values(component, base, new, &|path| !path.is_empty())
}

struct Differ<'a> {
    is_atomic: &'a dyn Fn(&[String]) -> bool,
    /// The component's name, then the path of the current value.
    path: Vec<String>,
    /// The keys of the new map's tile sets, by index.
    tile_set_keys: Vec<String>,
    cell_count: usize,
    changes: Vec<Change>,
}

impl Differ<'_> {
    /// Renumbers the cells of the map `base` as applying the changes to its tile sets will.
    fn align_tile_sets(&mut self, base: &mut Cow<Value>, new: &Value) {
        let is_atomic = |field: &str| (self.is_atomic)(&[field.into()]);
        let base_sets = base.get(TILE_SETS).and_then(|sets| list_items(TILE_SETS, sets));
        let keys = base_sets.filter(|_| !is_atomic(TILE_SETS)).and_then(|base_sets| {
            let new_sets = align_items(TILE_SETS, &base_sets, new.get(TILE_SETS)?)?;
            Some((list_keys(&base_sets), list_keys(&new_sets)))
        });
        self.tile_set_keys = match keys {
            Some((base_keys, new_keys)) => {
                if !new_keys.starts_with(&base_keys) && !is_atomic(LAYERS) {
                    renumber_cells(base.to_mut(), &base_keys, &new_keys);
                }
                new_keys
            }
            None => list_tile_set_keys(new),
        };
    }

    fn add_change(&mut self, operation: Operation) {
        self.changes.push(Change { path: self.path[1..].to_vec(), operation });
    }

    fn with_key(&mut self, key: &str, visit: impl FnOnce(&mut Self)) {
        self.path.push(key.into());
        visit(self);
        self.path.pop();
    }

    fn diff_value(&mut self, base: &Value, new: &Value) {
        if !is_equivalent(base, new)
            && ((self.is_atomic)(&self.path[1..]) || self.diff_parts(base, new).is_none())
        {
            self.add_change(Operation::Set(new.clone()));
        }
    }

    /// Returns `None` if the values have no addressable parts.
    fn diff_parts(&mut self, base: &Value, new: &Value) -> Option<()> {
        if is_tile_field_path(&self.path, CELLS) {
            return self.diff_cells(base, new);
        } else if let (Value::Map(_), Value::Map(_)) = (base, new) {
            self.diff_items(&list_entries(base), &list_entries(new));
            return Some(());
        }
        let field = self.path.last()?.clone();
        let base_items = list_items(&field, base)?;
        let new_items = align_items(&field, &base_items, new)?;
        let mut default_order = self.diff_items(&base_items, &new_items);
        sort_set_items(&field, &mut default_order, String::as_str);
        let order = list_keys(&new_items);
        if order != default_order {
            self.add_change(Operation::Reorder(order));
        }
        Some(())
    }

    /// Returns the keys in the order that the changes produce: the remaining ones, then the added
    /// ones in ascending order.
    fn diff_items(&mut self, base: &[Item], new: &[Item]) -> Vec<String> {
        let mut added = index_items(new);
        let mut order = Vec::new();
        for (key, base_value) in base {
            match added.remove(key.as_str()) {
                Some(new_value) => {
                    self.with_key(key, |differ| differ.diff_value(base_value, new_value));
                    order.push(key.clone());
                }
                None => self.with_key(key, |differ| differ.add_change(Operation::Remove)),
            }
        }
        let mut added: Vec<_> = added.into_iter().collect();
        added.sort_unstable_by_key(|&(key, _)| key);
        let is_layer_list = is_tile_field_path(&self.path, LAYERS);
        for (key, value) in added {
            self.with_key(key, |differ| differ.add_item(value, is_layer_list));
            order.push(key.into());
        }
        order
    }

    /// A layer is added empty and then painted, so that its cells reference tile sets by key.
    fn add_item(&mut self, item: &Value, is_layer: bool) {
        let empty_grid = Value::Map(Vec::new());
        let mut item = item.clone();
        let cells = get_entry_mut(&mut item, CELLS).filter(|_| is_layer);
        let cells = cells.map(|cells| std::mem::replace(cells, empty_grid.clone()));
        self.add_change(Operation::Set(item));
        if let Some(cells) = cells {
            self.with_key(CELLS, |differ| differ.diff_value(&empty_grid, &cells));
        }
    }

    fn diff_cells(&mut self, base: &Value, new: &Value) -> Option<()> {
        let [base_grid, new_grid] = decode_differing_rows(base, new)?;
        for cell in iter_changed_cells(&base_grid, &new_grid) {
            self.cell_count += 1;
            if self.cell_count > MAX_CELL_CHANGES {
                break;
            }
            let tile = encode_tile(new_grid.get(cell), &self.tile_set_keys);
            self.with_key(&format_cell(cell), |differ| differ.add_change(Operation::Set(tile)));
        }
        Some(())
    }
}
