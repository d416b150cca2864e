//! The differences between two values as a list of [`Change`]s, at the granularity of map entries,
//! list items and tile cells. Prefab overrides are such changes, and merging shares their paths.

pub(crate) mod apply;
pub(crate) mod cells;
pub(crate) mod diff;
pub(crate) mod items;

use caffeine_ecs::Value;
use foldhash::HashMap;

use super::references::ReferenceTarget;

/// A change to one part of a value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change {
    /// Map keys, [item keys](items) and [cell keys](cells::format_cell), outermost first.
    pub(crate) path: Vec<String>,
    pub(crate) operation: Operation,
}

/// What a [`Change`] does at its path.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operation {
    /// Replaces the value, or adds the entry or item.
    Set(Value),
    /// Removes the entry or item.
    Remove,
    /// Sorts the list by these item keys. Unlisted items go last.
    Reorder(Vec<String>),
}

/// Returns whether `left` and `right` are saved as the same text, ignoring the order of map
/// entries. Untyped data, such as a script property, changes its variant when it is reloaded.
pub(crate) fn is_equivalent(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Map(left), Value::Map(right)) if left.len() == right.len() => {
            let mut pairs = left.iter().zip(right);
            if pairs.clone().all(|(left, right)| left.0 == right.0) {
                return pairs.all(|(left, right)| is_equivalent(&left.1, &right.1));
            }
            let right: HashMap<_, _> = right.iter().map(|(key, value)| (key, value)).collect();
            left.iter()
                .all(|(key, left)| right.get(key).is_some_and(|right| is_equivalent(left, right)))
        }
        (Value::List(left), Value::List(right)) => {
            left.len() == right.len()
                && left.iter().zip(right).all(|(left, right)| is_equivalent(left, right))
        }
        (Value::Vector(numbers), Value::List(items))
        | (Value::List(items), Value::Vector(numbers)) => {
            let elements = items.iter().map(|item| item.as_f64().map(|number| number as f32));
            elements.eq(numbers.iter().copied().map(Some))
        }
        (&Value::Float(number), other) | (other, &Value::Float(number)) => {
            other.as_f64().is_some_and(|other| other as f32 == number)
        }
        (&Value::Double(number), other) | (other, &Value::Double(number)) => {
            other.as_f64() == Some(number)
        }
        (Value::Entity(_) | Value::Asset(_), _) | (_, Value::Entity(_) | Value::Asset(_)) => {
            ReferenceTarget::from_value(left) == ReferenceTarget::from_value(right)
        }
        _ => left == right,
    }
}

/// Like [`is_equivalent`], for values that may be absent.
#[cfg(feature = "tools")]
pub(crate) fn are_sides_equivalent(left: Option<&Value>, right: Option<&Value>) -> bool {
    left.zip(right)
        .map_or(left.is_none() && right.is_none(), |(left, right)| is_equivalent(left, right))
}

/// Returns the part of `value` at `path`. A single tile cell is not addressable.
pub(crate) fn get_at_path<'v>(mut value: &'v Value, path: &[String]) -> Option<&'v Value> {
    let mut field = "";
    for key in path {
        value = match value {
            Value::Map(_) => value.get(key)?,
            list => items::list_items(field, list)?.into_iter().find(|item| item.0 == *key)?.1,
        };
        field = key;
    }
    Some(value)
}

/// The mutable version of [`Value::get`].
pub(crate) fn get_entry_mut<'v>(map: &'v mut Value, key: &str) -> Option<&'v mut Value> {
    let Value::Map(entries) = map else { return None };
    entries.iter_mut().find(|(name, _)| name == key).map(|(_, value)| value)
}

/// Converts `texts` to a list value.
pub(crate) fn encode_texts(texts: &[String]) -> Value {
    Value::List(texts.iter().cloned().map(Value::Text).collect())
}

/// The inverse of [`encode_texts`]. It skips whatever is not text.
pub(crate) fn decode_texts(list: &Value) -> Vec<String> {
    let mut texts = Vec::new();
    list.for_each_leaf(&mut |leaf| {
        if let Value::Text(text) = leaf {
            texts.push(text.clone());
        }
    });
    texts
}
