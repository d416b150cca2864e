//! The identity of Lua's tables and functions, for scripts and for the engine's own Lua code.

use std::ffi::{c_int, c_void};

use rlua::{Lua, Result, Table, Value, ffi, lua_State};

/// The registry index of the weak table of display ids, which `sandbox.lua` creates. Its item 0 is
/// the last id.
const DISPLAY_IDS_INDEX: ffi::lua_Integer = -3;

unsafe extern "C" {
    /// Makes Lua log each key that `table` gains in its cached order. See `key_order.lua`.
    fn caffeine_lua_watch_table(table: *const c_void);
}

/// Adds `debug`, `get_address` and `watch_table` to `host`.
pub(in crate::script) fn bind_object_functions(lua: &Lua, host: &Table) -> Result<()> {
    // SAFETY: this is Lua's own C function. Scripts cannot reach `host`, and so the debug library.
    let open_debug = unsafe { lua.create_c_function(ffi::luaopen_debug) }?;
    host.raw_set("debug", open_debug.call::<_, Table>(())?)?;
    let get_address = |_, value: Value| Ok(value.to_pointer().addr());
    host.raw_set("get_address", lua.create_function(get_address)?)?;
    let watch_table = |_, table: Table| {
        // SAFETY: `table` keeps the object alive. Only `key_order.lua` calls this, after it has
        // created the registry's table of orders.
        unsafe { caffeine_lua_watch_table(table.to_pointer()) };
        Ok(())
    };
    host.raw_set("watch_table", lua.create_function(watch_table)?)
}

/// Replaces `lua_topointer` in `tostring` and `string.format`. Numbers objects in the order in
/// which they are first shown.
///
/// # Safety
/// `state` must be running a C function that may raise an error, and `index` must be valid.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn caffeine_lua_get_display_id(
    state: *mut lua_State,
    index: c_int,
) -> *const c_void {
    // SAFETY: guaranteed by the caller. The stack is grown first, and restored at the end. Nothing
    // here has a destructor.
    unsafe {
        let index = ffi::lua_absindex(state, index);
        let top = ffi::lua_gettop(state);
        let ids = top + 1;
        let mut id = 0;
        ffi::luaL_checkstack(state, 5, std::ptr::null());
        if !ffi::lua_topointer(state, index).is_null()
            && ffi::lua_rawgeti(state, ffi::LUA_REGISTRYINDEX, DISPLAY_IDS_INDEX) == ffi::LUA_TTABLE
        {
            ffi::lua_pushvalue(state, index);
            ffi::lua_rawget(state, ids);
            id = ffi::lua_tointeger(state, -1);
            if id == 0 {
                ffi::lua_rawgeti(state, ids, 0);
                id = ffi::lua_tointeger(state, -1) + 1;
                ffi::lua_pushinteger(state, id);
                ffi::lua_rawseti(state, ids, 0);
                ffi::lua_pushvalue(state, index);
                ffi::lua_pushinteger(state, id);
                ffi::lua_rawset(state, ids);
            }
        }
        ffi::lua_settop(state, top);
        std::ptr::without_provenance(id as usize)
    }
}
