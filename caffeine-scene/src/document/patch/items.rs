//! The identity of list items. An item's key is its script id or its name, with `#2`, `#3` and so
//! on appended to duplicates. In a list that is a set, it is the item's value.

use caffeine_ecs::{Key, Value};
use foldhash::{HashMap, HashSet};

use super::is_equivalent;

/// A longer list of records is atomic, since aligning two versions takes quadratic time.
const MAX_RECORD_COUNT: usize = 1024;
/// The fields that are sets of tile indices, in ascending order.
const SORTED_SET_FIELDS: [&str; 2] = ["solid", "oneWay"];
/// The fields that are sets of an input action's controls.
const CONTROL_SET_FIELDS: [&str; 2] = ["positive", "negative"];
/// The suffixes of the override keys whose values are lists of distinct ids or item keys.
const ORDER_SUFFIXES: [&str; 2] = [":children", ":order"];

/// A list item or map entry, with its key.
pub(crate) type Item<'v> = (String, &'v Value);

/// Returns the items of `list`, which is the value of `field`, or `None` if it is not a list or an
/// item has no identity.
pub(crate) fn list_items<'v>(field: &str, list: &'v Value) -> Option<Vec<Item<'v>>> {
    align_items(field, &[], list)
}

/// Like [`list_items`], for a modified version of `base`. An item that derives from one of `base`
/// has that item's key, even if it was moved or renamed. Any other has a key that `base` lacks.
pub(crate) fn align_items<'v>(
    field: &str,
    base: &[Item],
    list: &'v Value,
) -> Option<Vec<Item<'v>>> {
    let Value::List(values) = list else { return None };
    let identities: Vec<String> =
        values.iter().map(|value| get_identity(field, value)).collect::<Option<_>>()?;
    let mut generator = KeyGenerator::default();
    let mut origins = vec![None; values.len()];
    if values.iter().any(|value| matches!(value, Value::Map(_))) {
        if values.len().max(base.len()) > MAX_RECORD_COUNT {
            return None;
        }
        origins = find_origins(field, base, values, &identities);
        generator.used.extend(base.iter().map(|(key, _)| key.clone()));
    }
    let keys = origins.into_iter().zip(identities).map(|(origin, identity)| {
        origin
            .map_or_else(|| generator.generate_key(identity), |index: usize| base[index].0.clone())
    });
    Some(keys.zip(values).collect())
}

/// Returns the entries of `map` as items.
pub(crate) fn list_entries(map: &Value) -> Vec<Item<'_>> {
    map.entries().iter().map(|(key, value)| (key.to_string(), value)).collect()
}

/// Returns the keys of `items`.
pub(crate) fn list_keys(items: &[Item]) -> Vec<String> {
    items.iter().map(|(key, _)| key.clone()).collect()
}

/// Indexes `items` by key.
pub(crate) fn index_items<'i, 'v>(items: &'i [Item<'v>]) -> HashMap<&'i str, &'v Value> {
    items.iter().map(|(key, value)| (key.as_str(), *value)).collect()
}

/// Sorts `items` by the integer in their key if `field` is a set of tile indices.
pub(crate) fn sort_set_items<T>(field: &str, items: &mut [T], get_key: impl Fn(&T) -> &str) {
    if SORTED_SET_FIELDS.contains(&field) {
        items.sort_by_key(|item| get_key(item).parse::<u32>().ok());
    }
}

/// Generates distinct keys from identities.
#[derive(Default)]
pub(crate) struct KeyGenerator {
    pub(crate) used: HashSet<String>,
    /// The last number appended to each duplicate identity.
    last_numbers: HashMap<String, usize>,
}

impl KeyGenerator {
    /// Returns `identity`, with a number appended if it is already used.
    pub(crate) fn generate_key(&mut self, identity: String) -> String {
        let mut key = identity.clone();
        while !self.used.insert(key.clone()) {
            let number = self.last_numbers.entry(identity.clone()).or_insert(1);
            *number += 1;
            key = format!("{identity}#{number}");
        }
        key
    }
}

fn get_identity(field: &str, item: &Value) -> Option<String> {
    let is_set = SORTED_SET_FIELDS.contains(&field)
        || CONTROL_SET_FIELDS.contains(&field)
        || ORDER_SUFFIXES.iter().any(|suffix| field.ends_with(suffix));
    let identity = match item {
        Value::Map(_) => item.get("script").or_else(|| item.get("name"))?,
        _ if is_set => item,
        _ => return None,
    };
    match identity {
        Value::None => Some("none".into()),
        Value::Int(number) => Some(number.to_string()),
        Value::Text(text) => Some(text.clone()),
        Value::Entity(id) => Some(id.to_string()),
        Value::Asset(id) => Some(id.to_string()),
        _ => None,
    }
}

/// Returns, for each of `values`, the index of the item of `base` that it derives from.
fn find_origins(
    field: &str,
    base: &[Item],
    values: &[Value],
    identities: &[String],
) -> Vec<Option<usize>> {
    let base_identities: Vec<_> = base.iter().map(|item| get_identity(field, item.1)).collect();
    let has_same_identity =
        |old: usize, new: usize| base_identities[old].as_ref() == Some(&identities[new]);
    let is_unchanged = |old: usize, new: usize| {
        has_same_identity(old, new) && is_equivalent(base[old].1, &values[new])
    };
    // From the strongest evidence to the weakest.
    let rules: [&dyn Fn(usize, usize) -> bool; 5] = [
        &|old, new| old == new && is_unchanged(old, new),
        &is_unchanged,
        &|old, new| has_same_identity(old, new) && has_same_content(base[old].1, &values[new]),
        &has_same_identity,
        &|old, new| is_renamed(base[old].1, &values[new]),
    ];
    let mut origins = vec![None; values.len()];
    let mut unmatched: Vec<usize> = (0..base.len()).collect();
    for is_match in rules {
        for (new, origin) in origins.iter_mut().enumerate().filter(|(_, origin)| origin.is_none()) {
            let position = unmatched.iter().position(|&old| is_match(old, new));
            *origin = position.map(|position| unmatched.remove(position));
        }
    }
    origins
}

/// Returns whether `new` is `old` with another name. Another script is never the same item.
fn is_renamed(old: &Value, new: &Value) -> bool {
    let is_unchanged = |(key, old): &(Key, Value)| {
        key == "name" || new.get(key).is_some_and(|new| is_equivalent(old, new))
    };
    old.get("script").is_none()
        && (has_same_content(old, new) || old.entries().iter().all(is_unchanged))
}

/// Returns whether two tile sets have the same texture, or two layers share at least half of the
/// rows of `old`.
fn has_same_content(old: &Value, new: &Value) -> bool {
    if let Some((old, new)) = old.get("texture").zip(new.get("texture")) {
        return *old != Value::None && is_equivalent(old, new);
    }
    let [old_rows, new_rows] =
        [old, new].map(|layer| layer.get("cells").map_or(&[][..], Value::entries));
    let new_rows: HashMap<_, _> = new_rows.iter().map(|(key, row)| (key, row)).collect();
    let shared_count = old_rows.iter().filter(|(key, row)| new_rows.get(key) == Some(&row)).count();
    shared_count > 0 && shared_count * 2 >= old_rows.len()
}
