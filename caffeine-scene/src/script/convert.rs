//! Conversions between reflected field values and Lua values.

use caffeine_ecs::{Key, Kind, Value};
use rlua::{FromLua, IntoLua, Lua, Result, Table, Value as LuaValue};

use super::{
    api::create_lua_error,
    get_level,
    handle::{Actor, AnyActor},
    storage::table_encoding::{decode_table, encode_table, is_encoded_table, is_reserved_key},
    vector::LuaVector,
};

/// The maximum size of one value read from Lua. It also bounds the traversal of a table that
/// contains itself.
const MAX_VALUE_BYTES: usize = 16 << 20;
const MAX_DEPTH: usize = 32;
const VECTOR_KEY: &str = "$vector";
/// A vector, colour or rectangle is saved as a map with one of these as its only key.
const CLASS_KEYS: [&str; 3] = [VECTOR_KEY, "$color", "$rect"];

/// A [`Value`] as an argument or result. Entities are actors, assets are their paths, lists and maps
/// are tables, and two or three numbers in a [`Value::Vector`] are a vector.
#[derive(Clone, Debug, Default)]
pub struct LuaFieldValue(pub Value);

/// Like [`LuaFieldValue`], with the field's kind, which distinguishes a colour from a rectangle.
pub(super) struct TypedFieldValue(pub(super) Value, pub(super) Kind);

/// A value that round-trips through a JSON file unchanged. Conversion of any other value fails.
pub(super) struct PersistentValue(pub(super) Value);

impl LuaFieldValue {
    /// Returns the entries of an optional table of named options.
    pub fn into_options(self) -> Result<Vec<(Key, Value)>> {
        match self.0 {
            Value::Map(entries) => Ok(entries),
            Value::None => Ok(Vec::new()),
            Value::List(items) if items.is_empty() => Ok(Vec::new()),
            other => Err(create_lua_error(format_args!(
                "expected a table of named options, found {other}"
            ))),
        }
    }
}

impl<'lua> IntoLua<'lua> for LuaFieldValue {
    fn into_lua(self, lua: &'lua Lua) -> Result<LuaValue<'lua>> {
        TypedFieldValue(self.0, Kind::Any).into_lua(lua)
    }
}

impl<'lua> IntoLua<'lua> for TypedFieldValue {
    fn into_lua(self, lua: &'lua Lua) -> Result<LuaValue<'lua>> {
        let kind = if let Kind::Optional(inner) = self.1 { *inner } else { self.1 };
        let element_kind = |key: &str| match kind {
            Kind::List(inner) | Kind::Map(inner) => *inner,
            Kind::Record(fields) => {
                fields.iter().find(|field| field.name == key).map_or(Kind::Any, |field| field.kind)
            }
            _ => Kind::Any,
        };
        match self.0 {
            Value::None => Ok(LuaValue::Nil),
            Value::Bool(flag) => flag.into_lua(lua),
            Value::Int(number) => number.into_lua(lua),
            Value::Float(number) => number.into_lua(lua),
            Value::Double(number) => number.into_lua(lua),
            Value::Text(text) => text.into_lua(lua),
            Value::Blob(bytes) => lua.create_string(bytes)?.into_lua(lua),
            Value::Entity(id) => Actor(id).into_lua(lua),
            Value::Asset(id) => {
                let path = get_level(lua)?
                    .borrow()
                    .assets
                    .catalog()
                    .record(id)
                    .map(|record| record.path.to_string());
                path.unwrap_or_else(|| id.to_string()).into_lua(lua)
            }
            Value::Vector(numbers) => {
                if let Some(vector) = LuaVector::from_field(numbers) {
                    return vector.into_lua(lua);
                }
                let table = lua.create_sequence_from(numbers.iter().copied())?;
                let class = if matches!(kind, Kind::Rect) { "rect" } else { "color" };
                table.set_metatable(lua.named_registry_value(class)?);
                table.into_lua(lua)
            }
            Value::List(items) => lua
                .create_sequence_from(
                    items.into_iter().map(|item| TypedFieldValue(item, element_kind(""))),
                )?
                .into_lua(lua),
            Value::Map(entries) => {
                let typed = entries.iter().map(|(key, value)| {
                    (&key[..], TypedFieldValue(value.clone(), element_kind(key)))
                });
                lua.create_table_from(typed)?.into_lua(lua)
            }
        }
    }
}

impl<'lua> FromLua<'lua> for LuaFieldValue {
    fn from_lua(value: LuaValue<'lua>, lua: &'lua Lua) -> Result<Self> {
        LuaValueReader { lua, remaining_bytes: MAX_VALUE_BYTES, is_persistent: false }
            .read_value(value, MAX_DEPTH)
            .map(Self)
    }
}

impl<'lua> FromLua<'lua> for PersistentValue {
    fn from_lua(value: LuaValue<'lua>, lua: &'lua Lua) -> Result<Self> {
        LuaValueReader { lua, remaining_bytes: MAX_VALUE_BYTES, is_persistent: true }
            .read_value(value, MAX_DEPTH)
            .map(Self)
    }
}

impl<'lua> IntoLua<'lua> for PersistentValue {
    fn into_lua(self, lua: &'lua Lua) -> Result<LuaValue<'lua>> {
        let table = match self.0 {
            Value::List(items) => lua.create_sequence_from(items.into_iter().map(Self))?,
            Value::Map(entries) if is_encoded_table(&entries) => decode_table(lua, entries)?,
            Value::Map(entries) => match &entries[..] {
                [(key, Value::List(numbers))]
                    if key == VECTOR_KEY
                        && let Some(vector) =
                            LuaVector::from_numbers(numbers.iter().map_while(Value::as_f64)) =>
                {
                    return vector.into_lua(lua);
                }
                [(key, Value::List(numbers))] if CLASS_KEYS.contains(&&key[..]) => {
                    let table =
                        lua.create_sequence_from(numbers.iter().cloned().map(LuaFieldValue))?;
                    table.set_metatable(lua.named_registry_value(&key[1..])?);
                    table
                }
                _ => lua.create_table_from(
                    entries.into_iter().map(|(key, value)| (key, Self(value))),
                )?,
            },
            other => return LuaFieldValue(other).into_lua(lua),
        };
        table.into_lua(lua)
    }
}

struct LuaValueReader<'lua> {
    lua: &'lua Lua,
    remaining_bytes: usize,
    is_persistent: bool,
}

impl<'lua> LuaValueReader<'lua> {
    fn read_value(&mut self, value: LuaValue<'lua>, remaining_depth: usize) -> Result<Value> {
        self.consume_bytes(size_of::<Value>())?;
        if let Some(vector) = LuaVector::from_value(&value, self.lua)? {
            return self.read_vector(vector);
        }
        Ok(match value {
            LuaValue::Nil => Value::None,
            LuaValue::Boolean(flag) => Value::Bool(flag),
            LuaValue::Integer(number) => Value::Int(number.into()),
            LuaValue::Number(number) if number.is_finite() => Value::Double(number),
            LuaValue::Number(number) => {
                return Err(create_lua_error(format_args!(
                    "expected a finite number, found {number}"
                )));
            }
            LuaValue::String(bytes) if !self.is_persistent && bytes.to_str().is_err() => {
                self.consume_bytes(bytes.as_bytes().len())?;
                Value::Blob(bytes.as_bytes().into())
            }
            LuaValue::String(text) => Value::Text(self.read_text(&text)?),
            LuaValue::LightUserData(_) if self.is_persistent => {
                return Err(create_lua_error("an actor cannot be saved"));
            }
            LuaValue::LightUserData(_) => {
                AnyActor::from_lua(value, self.lua)?.0.map_or(Value::None, Value::Entity)
            }
            LuaValue::Table(table) if remaining_depth > 0 => {
                self.read_table(table, remaining_depth - 1)?
            }
            LuaValue::Table(_) => {
                return Err(create_lua_error(format_args!(
                    "the table contains itself, or is nested more than {MAX_DEPTH} levels deep"
                )));
            }
            other => {
                return Err(create_lua_error(format_args!(
                    "a {} cannot be stored",
                    other.type_name()
                )));
            }
        })
    }

    fn read_table(&mut self, table: Table<'lua>, remaining_depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        let mut entries = Vec::new();
        // The entries that a JSON array or object cannot hold.
        let mut other_pairs = Vec::new();
        table.for_each(|key: LuaValue, value| {
            let value = self.read_value(value, remaining_depth)?;
            match key {
                LuaValue::String(key) => match self.read_text(&key)? {
                    key if self.is_persistent && is_reserved_key(&key) => {
                        other_pairs.push((Value::Text(key), value));
                    }
                    key => entries.push((key.into(), value)),
                },
                LuaValue::Integer(index) => items.push((index, value)),
                // Only these keys are compared by value. A light userdata is a 2D vector or an actor.
                LuaValue::Boolean(_) | LuaValue::Number(_) | LuaValue::LightUserData(_)
                    if self.is_persistent =>
                {
                    other_pairs.push((self.read_value(key, 0)?, value));
                }
                other if self.is_persistent => {
                    return Err(create_lua_error(format_args!(
                        "a saved table's keys must be strings, numbers, booleans or 2D vectors, found {}",
                        other.type_name()
                    )));
                }
                other => {
                    return Err(create_lua_error(format_args!(
                        "a stored table's keys must be strings or integers, found {}",
                        other.type_name()
                    )));
                }
            }
            Ok(())
        })?;
        // Lua's iteration order differs between runs.
        items.sort_by_key(|(index, _)| *index);
        entries.sort_by(|(a, _): &(Key, _), (b, _)| a.cmp(b));
        let is_sequence = items.iter().zip(1..).all(|((index, _), expected)| *index == expected);
        match (items.is_empty(), entries.is_empty()) {
            (true, false) if other_pairs.is_empty() => Ok(Value::Map(entries)),
            (_, true) if is_sequence && other_pairs.is_empty() => {
                let list = Value::List(items.into_iter().map(|item| item.1).collect());
                Ok(match self.get_class_key(&table) {
                    Some(key) => Value::Map(vec![(key.into(), list)]),
                    None => list,
                })
            }
            _ if self.is_persistent && self.get_class_key(&table).is_none() => {
                let items = items.into_iter().map(|(index, item)| (Value::Int(index.into()), item));
                let entries =
                    entries.into_iter().map(|(key, item)| (Value::Text(key.into()), item));
                other_pairs.extend(items.chain(entries));
                Ok(encode_table(other_pairs, table.raw_len()))
            }
            _ => Err(create_lua_error(
                "a stored table's keys must be all strings, or consecutive integers from 1",
            )),
        }
    }

    fn read_vector(&self, vector: LuaVector) -> Result<Value> {
        vector.to_finite_tuple().ok_or_else(|| {
            create_lua_error(format_args!(
                "expected a finite number on each axis, found {:?}",
                vector.numbers()
            ))
        })?;
        let numbers = vector.to_field();
        let list = || Value::List(numbers.iter().copied().map(Value::Float).collect());
        Ok(match self.is_persistent {
            true => Value::Map(vec![(VECTOR_KEY.into(), list())]),
            false => Value::Vector(numbers),
        })
    }

    fn get_class_key(&self, table: &Table) -> Option<&'static str> {
        let metatable = self.is_persistent.then(|| table.get_metatable())??;
        let class: String = metatable.raw_get("__metatable").ok()?;
        CLASS_KEYS.into_iter().find(|key| key[1..] == class)
    }

    fn read_text(&mut self, text: &rlua::String) -> Result<String> {
        self.consume_bytes(text.as_bytes().len())?;
        text.to_str()
            .map(str::to_owned)
            .map_err(|_| create_lua_error("a stored string must be valid UTF-8"))
    }

    fn consume_bytes(&mut self, bytes: usize) -> Result<()> {
        let too_large = || {
            create_lua_error(format_args!(
                "a stored value may be at most {} MiB",
                MAX_VALUE_BYTES >> 20
            ))
        };
        self.remaining_bytes = self.remaining_bytes.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }
}
