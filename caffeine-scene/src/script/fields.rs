//! Reflection-based access from Lua to `actor.name`, components such as `actor.SpriteRenderer`, and
//! their fields.

use caffeine_ecs::{ComponentInfo, FieldInfo, Kind, Value};
use rlua::{IntoLua, Lua, Result, Value as LuaValue};

use super::{
    LuaFieldValue, api::create_lua_error, convert::TypedFieldValue, get_level, handle::ActorHandle,
    hints, overshoot,
};
use crate::runtime::Level;

const MAX_NAME_BYTES: usize = 1024;
/// Components are not counted in Lua's memory limit, so their text has its own limit.
const MAX_TEXT_BYTES: usize = 64 << 10;

pub(super) fn get_member<'lua>(
    lua: &'lua Lua,
    (handle, key): (ActorHandle, rlua::String),
) -> Result<LuaValue<'lua>> {
    let level = get_level(lua)?;
    let key = key.to_str()?;
    let level = level.borrow();
    let entity = handle.require_entity(&level)?;
    let components = level.registry().components();
    let Some(info) =
        handle.component_index().and_then(|component_index| components.get(component_index))
    else {
        if key == "name" {
            return entity.name().into_lua(lua);
        }
        let component_index = find_component_index(&level, key)?;
        let component_handle = components[component_index]
            .get(entity)
            .and_then(|_| handle.with_component(component_index));
        return component_handle.into_lua(lua);
    };
    let index = find_field_index(info, key)?;
    let record = info.get(entity).ok_or_else(|| create_removed_component_error(info))?;
    TypedFieldValue(record.get(index), info.fields[index].kind).into_lua(lua)
}

pub(super) fn set_member(
    lua: &Lua,
    (handle, key, LuaFieldValue(value)): (ActorHandle, rlua::String, LuaFieldValue),
) -> Result<()> {
    let level = get_level(lua)?;
    let key = key.to_str()?;
    let level = &mut *level.borrow_mut();
    let slot = handle.require_entity(level)?.slot();
    let Some(&info) = handle
        .component_index()
        .and_then(|component_index| level.registry().components().get(component_index))
    else {
        return set_actor_field(level, handle, key, value);
    };
    let index = find_field_index(&info, key)?;
    let field = &info.fields[index];
    let mut value = coerce_value(value, &field.kind, field.asset_type, level)?;
    overshoot::clamp_field(&mut value, field);
    let mut entity = level.world.entity_at_mut(slot);
    let record = entity
        .as_mut()
        .and_then(|entity| info.get_mut(entity))
        .ok_or_else(|| create_removed_component_error(&info))?;
    record.set(index, &value).map_err(|error| create_lua_error(error.with_parent(info.name)))
}

pub(super) fn format_handle(lua: &Lua, handle: ActorHandle) -> Result<String> {
    let level = get_level(lua)?;
    let level = level.borrow();
    let actor = handle
        .entity(&level)
        .map_or("a destroyed actor".into(), |entity| format!("actor {:?}", entity.name()));
    Ok(
        match handle
            .component_index()
            .and_then(|component_index| level.registry().components().get(component_index))
        {
            Some(info) => format!("{} of {actor}", info.name),
            None => actor,
        },
    )
}

/// Adds or replaces the component `name`, and returns its handle.
pub(super) fn add_component(
    level: &mut Level,
    handle: ActorHandle,
    name: &str,
    fields: Value,
) -> Result<Option<ActorHandle>> {
    let component_index = find_component_index(level, name)?;
    let field_infos = level.registry().components()[component_index].fields;
    let mut fields = match fields {
        Value::None => Value::Map(Vec::new()),
        fields => coerce_value(fields, &Kind::Record(field_infos), None, level)?,
    };
    overshoot::clamp_record(&mut fields, field_infos);
    let id = handle.require_entity(level)?.id();
    let Level { world, game, .. } = level;
    game.registry()
        .write(&mut world.entity_mut(id).map_err(create_lua_error)?, name, &fields)
        .map_err(create_lua_error)?;
    Ok(handle.with_component(component_index))
}

pub(super) fn remove_component(level: &mut Level, handle: ActorHandle, name: &str) -> Result<()> {
    find_component_index(level, name)?;
    let id = handle.require_entity(level)?.id();
    level.game.registry.remove(&mut level.world.entity_mut(id).map_err(create_lua_error)?, name);
    Ok(())
}

pub(super) fn validate_name(name: String) -> Result<String> {
    if name.len() > MAX_NAME_BYTES {
        return Err(create_lua_error(format_args!(
            "a name may be at most {MAX_NAME_BYTES} bytes, found {}",
            name.len()
        )));
    }
    Ok(name)
}

fn set_actor_field(level: &mut Level, handle: ActorHandle, key: &str, value: Value) -> Result<()> {
    match (key, coerce_value(value, &Kind::Text, None, level)?) {
        ("name", Value::Text(name)) => {
            let name = validate_name(name)?;
            if let Some(mut entity) = handle.entity_mut(level) {
                entity.set_name(&name);
            }
            Ok(())
        }
        ("name", other) => {
            Err(create_lua_error(format_args!("name: expected text, found {other}")))
        }
        (_, _) => Err(create_lua_error(format_args!(
            "an actor has no field {key:?} to set; use add_component, or keep it in the script's state"
        ))),
    }
}

/// Converts a script's `value` to what a field of type `kind` accepts. Fails on unknown record
/// fields, unknown assets and oversized text.
fn coerce_value(
    value: Value,
    kind: &Kind,
    asset_type: Option<&str>,
    level: &Level,
) -> Result<Value> {
    Ok(match (value, kind) {
        (Value::Text(bytes), Kind::Blob) => Value::Blob(bytes.into()),
        (Value::Blob(bytes), Kind::Text) => coerce_value(
            Value::Text(String::from_utf8_lossy(&bytes).into()),
            kind,
            asset_type,
            level,
        )?,
        (value, Kind::Optional(inner)) => coerce_value(value, inner, asset_type, level)?,
        (Value::Text(text), _) if text.len() > MAX_TEXT_BYTES => {
            return Err(create_lua_error(format_args!(
                "a field's text may be at most {} KiB, found {} bytes",
                MAX_TEXT_BYTES >> 10,
                text.len()
            )));
        }
        (Value::Text(path), Kind::Asset) => Value::Asset(
            level.resolve_asset_by_type_name(&path, asset_type).map_err(create_lua_error)?,
        ),
        (number @ (Value::Int(_) | Value::Double(_)), Kind::Text) => {
            Value::Text(number.to_string())
        }
        (Value::List(items), Kind::Map(_) | Kind::Record(_)) if items.is_empty() => {
            Value::Map(Vec::new())
        }
        (Value::List(items), Kind::List(inner)) => Value::List(
            items
                .into_iter()
                .map(|item| coerce_value(item, inner, asset_type, level))
                .collect::<Result<_>>()?,
        ),
        (Value::Map(mut entries), Kind::Map(_) | Kind::Record(_)) => {
            for (key, value) in &mut entries {
                let (kind, asset_type) = match kind {
                    Kind::Record(fields) => {
                        let field = fields.iter().find(|field| field.name == key);
                        let field = field
                            .ok_or_else(|| create_unknown_field_error("the record", fields, key))?;
                        (&field.kind, field.asset_type)
                    }
                    Kind::Map(inner) => (*inner, asset_type),
                    other => (other, None),
                };
                *value = coerce_value(std::mem::take(value), kind, asset_type, level)?;
            }
            Value::Map(entries)
        }
        (value, _) => value,
    })
}

fn find_component_index(level: &Level, component: &str) -> Result<usize> {
    let component_index =
        level.registry().components().iter().position(|info| info.name == component);
    component_index.ok_or_else(|| {
        let hint = hints::suggest_member(component, &level.game);
        create_lua_error(format_args!("an actor has no method or component {component:?}{hint}"))
    })
}

fn find_field_index(info: &ComponentInfo, field: &str) -> Result<usize> {
    info.fields
        .iter()
        .position(|candidate| candidate.name == field)
        .ok_or_else(|| create_unknown_field_error(info.name, info.fields, field))
}

fn create_unknown_field_error(owner: &str, fields: &[FieldInfo], name: &str) -> rlua::Error {
    let known = fields.iter().map(|field| field.name).collect::<Vec<_>>().join(", ");
    create_lua_error(format_args!("{owner} has no field {name:?}; it has: {known}"))
}

fn create_removed_component_error(info: &ComponentInfo) -> rlua::Error {
    create_lua_error(format_args!("this actor no longer has a {}", info.name))
}
