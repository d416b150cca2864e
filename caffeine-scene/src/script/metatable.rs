//! The metatable shared by actors, their components and vectors. Methods, components, and boolean
//! or numeric fields are accessed through Lua's C API, under the rules of
//! [`transform_ffi`](super::transform_ffi). Everything else, including every error, falls back to
//! [`fields`].
#![expect(unsafe_code, reason = "Lua's C API")]

use std::{ffi::c_int, mem::ManuallyDrop};

use caffeine_ecs::{Kind, Registry, Value};
use rlua::{LightUserData, Lua, Result, Table, ffi, lua_State};

use super::{
    fields,
    handle::ActorHandle,
    panics::{catch_panic, run_guarded},
    transform_ffi::{raise_error, with_level},
    vector::{self, LuaStack, LuaVector},
};
use crate::runtime::Level;

/// Creates a table for frequent lookups, with enough capacity that keys rarely collide.
pub(super) fn create_presized_table(lua: &Lua) -> Result<Table<'_>> {
    lua.create_table_with_capacity(0, 1024)
}

/// Sets the metatable of all actors. `members` holds their methods, and receives each component's
/// registry index.
pub(super) fn install_metatable(
    lua: &Lua,
    registry: &Registry,
    members: &Table,
    globals: &Table,
    host: &Table,
) -> Result<()> {
    let fast_fields = lua.create_table()?;
    for (component_index, info) in registry.components().iter().enumerate() {
        if !members.contains_key(info.name)? {
            members.raw_set(info.name, component_index)?;
        }
        let fields = info.fields.iter().zip(0..);
        let fields = fields.filter(|(field, _)| {
            matches!(field.kind, Kind::Bool | Kind::Int | Kind::Float) || field.kind.is_vector()
        });
        fast_fields
            .raw_push(lua.create_table_from(fields.map(|(field, index)| (field.name, index)))?)?;
    }
    let metatable = create_presized_table(lua)?;
    metatable.raw_set("__metatable", false)?;
    metatable.raw_set("__tostring", lua.create_function(fields::format_handle)?)?;
    host.raw_set("shared_metatable", &metatable)?;
    let vector_members = vector::bind_vector_functions(lua, globals, host, &metatable)?;
    let get_fallback =
        lua.create_function(|lua, arguments| run_guarded(|| fields::get_member(lua, arguments)))?;
    let set_fallback =
        lua.create_function(|lua, arguments| run_guarded(|| fields::set_member(lua, arguments)))?;
    let any_handle = LightUserData(std::ptr::null_mut());
    // SAFETY: it is called once, with the arguments that it needs.
    unsafe { lua.create_c_function(set_metamethods) }?.call((
        any_handle,
        metatable,
        &fast_fields,
        get_fallback,
        members,
        vector_members,
        &fast_fields,
        set_fallback,
    ))
}

// The upvalues of `index`. `new_index` has the first two.
const FAST_FIELDS: c_int = ffi::lua_upvalueindex(1);
const FALLBACK: c_int = ffi::lua_upvalueindex(2);
const MEMBERS: c_int = ffi::lua_upvalueindex(3);
const VECTOR_MEMBERS: c_int = ffi::lua_upvalueindex(4);

/// # Safety
/// Only [`install_metatable`] may call this, through Lua.
unsafe extern "C-unwind" fn set_metamethods(state: *mut lua_State) -> c_int {
    // SAFETY: the arguments are a light userdata, its metatable, and the upvalues of both functions.
    unsafe {
        ffi::lua_pushcclosure(state, new_index, 2);
        ffi::lua_setfield(state, 2, c"__newindex".as_ptr());
        ffi::lua_pushcclosure(state, index, 4);
        ffi::lua_setfield(state, 2, c"__index".as_ptr());
        ffi::lua_setmetatable(state, 1);
    }
    0
}

/// The `__index` metamethod.
///
/// # Safety
/// Only Lua may call this, as the closure that [`set_metamethods`] creates.
unsafe extern "C-unwind" fn index(state: *mut lua_State) -> c_int {
    // SAFETY: scripts cannot reach the metatable, so only Lua calls this, with a handle or a vector, and a key. A C
    // function has 20 free slots.
    unsafe {
        let Some(handle) = ActorHandle::from_pointer(ffi::lua_touserdata(state, 1)) else {
            return LuaStack::new(state).push_member(VECTOR_MEMBERS);
        };
        let is_pushed = match handle.component_index() {
            None => {
                ffi::lua_pushvalue(state, 2);
                match ffi::lua_rawget(state, MEMBERS) {
                    ffi::LUA_TFUNCTION => return 1,
                    kind => kind == ffi::LUA_TNUMBER && push_component(state, handle).is_some(),
                }
            }
            Some(component_index) => push_field(state, handle, component_index).is_some(),
        };
        if is_pushed { 1 } else { call_fallback(state, 2, 1) }
    }
}

/// The `__newindex` metamethod.
///
/// # Safety
/// As for [`index`].
unsafe extern "C-unwind" fn new_index(state: *mut lua_State) -> c_int {
    // SAFETY: as in `index`, with a value after the key.
    unsafe {
        let Some(handle) = ActorHandle::from_pointer(ffi::lua_touserdata(state, 1)) else {
            raise_error(state, c"a vector cannot be changed; make a new one and assign that")
        };
        set_field(state, handle).map_or_else(|| call_fallback(state, 3, 0), |()| 0)
    }
}

/// Pushes the component whose registry index is on top of the stack, if the actor has it.
///
/// # Safety
/// `state` must be running [`index`].
#[inline(never)]
unsafe fn push_component(state: *mut lua_State, actor: ActorHandle) -> Option<()> {
    // SAFETY: guaranteed by the caller. Nothing here can raise an error.
    unsafe {
        let component_index = ffi::lua_tointeger(state, -1) as usize;
        with_level(state, |level| {
            level.registry().components().get(component_index)?.get(actor.entity(level)?).map(drop)
        })?;
        ffi::lua_pushlightuserdata(state, actor.with_component(component_index)?.to_pointer());
    }
    Some(())
}

/// Pushes the field that the key names, if it is boolean or numeric.
///
/// # Safety
/// `state` must be running [`index`].
#[inline(never)]
unsafe fn push_field(
    state: *mut lua_State,
    handle: ActorHandle,
    component_index: usize,
) -> Option<()> {
    // SAFETY: guaranteed by the caller. Nothing here has a destructor.
    unsafe {
        let index = find_fast_field(state, component_index)?;
        let read = |level: &mut Level| {
            let info = level.registry().components().get(component_index)?;
            let record = info.get(handle.entity(level)?)?;
            catch_panic(|| record.get(index))
        };
        // Pushing a vector can raise an error. No value of these kinds owns any memory.
        match *ManuallyDrop::new(with_level(state, read)?) {
            Value::Bool(flag) => ffi::lua_pushboolean(state, flag.into()),
            Value::Int(number) => ffi::lua_pushinteger(state, number.try_into().ok()?),
            Value::Vector(numbers) => LuaStack::new(state).push(LuaVector::from_field(numbers)?),
            ref other => ffi::lua_pushnumber(state, other.as_f64()?),
        }
    }
    Some(())
}

/// Sets the field that the key names, if it is boolean or numeric and accepts the value.
///
/// # Safety
/// `state` must be running [`new_index`].
unsafe fn set_field(state: *mut lua_State, handle: ActorHandle) -> Option<()> {
    // SAFETY: guaranteed by the caller. Nothing here can raise an error.
    unsafe {
        let component_index = handle.component_index()?;
        let index = find_fast_field(state, component_index)?;
        let value = match ffi::lua_type(state, 3) {
            ffi::LUA_TBOOLEAN => Value::Bool(ffi::lua_toboolean(state, 3) != 0),
            ffi::LUA_TNUMBER if ffi::lua_isinteger(state, 3) != 0 => {
                Value::Int(ffi::lua_tointeger(state, 3).into())
            }
            ffi::LUA_TNUMBER => Value::Double(ffi::lua_tonumber(state, 3)),
            _ => Value::Vector(LuaStack::new(state).try_read_numbers(3)?),
        };
        with_level(state, |level| {
            let info = *level.registry().components().get(component_index)?;
            let mut entity = handle.entity_mut(level)?;
            let record = info.get_mut(&mut entity)?;
            catch_panic(|| record.set(index, &value))?.ok()
        })
    }
}

/// Returns the index in its component of the field that the key names, if it is boolean or numeric.
///
/// # Safety
/// `state` must be running [`index`] or [`new_index`].
unsafe fn find_fast_field(state: *mut lua_State, component_index: usize) -> Option<usize> {
    // SAFETY: guaranteed by the caller. The indexed value is first checked to be a table.
    unsafe {
        (ffi::lua_rawgeti(state, FAST_FIELDS, component_index as i64 + 1) == ffi::LUA_TTABLE)
            .then_some(())?;
        ffi::lua_pushvalue(state, 2);
        (ffi::lua_rawget(state, -2) == ffi::LUA_TNUMBER)
            .then(|| ffi::lua_tointeger(state, -1) as usize)
    }
}

/// Forwards the call to the fallback function.
///
/// # Safety
/// `state` must be running [`index`] or [`new_index`], whose frames must hold no value with a
/// destructor.
unsafe fn call_fallback(
    state: *mut lua_State,
    argument_count: c_int,
    result_count: c_int,
) -> c_int {
    // SAFETY: guaranteed by the caller.
    unsafe {
        ffi::lua_settop(state, argument_count);
        ffi::lua_pushvalue(state, FALLBACK);
        ffi::lua_insert(state, 1);
        ffi::lua_call(state, argument_count, result_count);
    }
    result_count
}
