//! The saved form of a table that is neither a JSON array nor a JSON object:
//! `{"$table": [[KEY, VALUE], …], "$length": N}`.

use caffeine_ecs::{Key, Value};
use rlua::{Lua, Result, Table};

use crate::script::convert::PersistentValue;

const TABLE_KEY: &str = "$table";
/// The result of Lua's `#`, which for a list with holes does not follow from the keys.
const LENGTH_KEY: &str = "$length";
/// Bounds the memory that a saved length can reserve.
const MAX_ARRAY_SLOTS_PER_ENTRY: usize = 64;

/// Returns whether a JSON object with the key `name` could be misread as an encoded value.
pub(in crate::script) fn is_reserved_key(name: &str) -> bool {
    name.starts_with('$')
}

/// Encodes the `(key, value)` pairs of a table whose `#` is `length`.
pub(in crate::script) fn encode_table(mut pairs: Vec<(Value, Value)>, length: usize) -> Value {
    // Lua's iteration order differs between runs.
    pairs.sort_by_cached_key(|(key, _)| match key {
        Value::Int(index) => (false, *index, String::new()),
        key => (true, 0, format!("{key:?}")),
    });
    let pairs = pairs.into_iter().map(|(key, value)| Value::List(vec![key, value])).collect();
    Value::Map(vec![
        (TABLE_KEY.into(), Value::List(pairs)),
        (LENGTH_KEY.into(), Value::Int(length as i128)),
    ])
}

/// Returns whether `entries` is the result of [`encode_table`].
pub(in crate::script) fn is_encoded_table(entries: &[(Key, Value)]) -> bool {
    entries.iter().any(|(key, value)| key == TABLE_KEY && matches!(value, Value::List(_)))
}

/// Creates the table that `entries` encodes.
pub(in crate::script) fn decode_table(lua: &Lua, entries: Vec<(Key, Value)>) -> Result<Table<'_>> {
    let mut pairs = Vec::new();
    let mut length = 0;
    for (key, value) in entries {
        match (&key[..], value) {
            (TABLE_KEY, Value::List(list)) => pairs = list,
            (LENGTH_KEY, Value::Int(number)) => length = usize::try_from(number).unwrap_or(0),
            _ => {}
        }
    }
    // `#` returns the size of a table's array part if its last slot is in use.
    let array_size = if length / MAX_ARRAY_SLOTS_PER_ENTRY <= pairs.len() { length } else { 0 };
    let table = lua.create_table_with_capacity(array_size, pairs.len())?;
    for pair in pairs {
        if let Value::List(pair) = pair
            && let Ok([key, value]) = <[Value; 2]>::try_from(pair)
            && key != Value::None
        {
            table.raw_set(PersistentValue(key), PersistentValue(value))?;
        }
    }
    Ok(table)
}

/// Encodes each object in `value` that has the key `$table`, which is an ordinary key in version 1.
pub(super) fn upgrade_version_1(value: &mut Value) {
    match value {
        Value::List(items) => {
            for item in items {
                upgrade_version_1(item);
            }
        }
        Value::Map(entries) => {
            for (_, entry_value) in entries.iter_mut() {
                upgrade_version_1(entry_value);
            }
            if is_encoded_table(entries) {
                let pairs = entries.drain(..).map(|(key, value)| (Value::Text(key.into()), value));
                *value = encode_table(pairs.collect(), 0);
            }
        }
        _ => {}
    }
}
