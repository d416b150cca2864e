//! Creates the Lua state, and loads the API, the scheduler and the sandbox into it.

use std::{cell::RefCell, rc::Rc};

use rlua::{Function, Lua, LuaOptions, RegistryKey, Result, StdLib, Table};

use super::{
    LuaApi, MEMORY_LIMIT,
    host::LuaHost,
    metatable::{self, create_presized_table},
    transform_ffi, vm,
    watchdog::{SCHEDULER_CHUNK_NAME, Watchdog},
};
use crate::runtime::{Level, WatchdogConfig};

/// The chunk name of the engine's Lua code that the watchdog may interrupt.
const LIBRARY_CHUNK_NAME: &str = "=library";

/// Creates the Lua state. Returns it with its scheduler and watchdog.
pub(super) fn create_state(
    level: &Rc<RefCell<Level>>,
    host: &Rc<LuaHost>,
    watchdog_config: WatchdogConfig,
) -> Result<(Lua, RegistryKey, Watchdog)> {
    let libraries =
        StdLib::COROUTINE | StdLib::TABLE | StdLib::STRING | StdLib::UTF8 | StdLib::MATH;
    let lua = Lua::new_with(libraries, LuaOptions::default())?;
    let (scheduler, watchdog) = load_environment(&lua, level, host, watchdog_config)?;
    // Use the smallest incremental steps, so that a collection is spread over many ticks. With
    // Lua's default step size, or in generational mode, a large game pauses for a whole collection.
    lua.gc_inc(160, 4, 0);
    lua.set_memory_limit(MEMORY_LIMIT)?;
    Ok((lua, scheduler, watchdog))
}

/// Builds the table of globals for scripts, which never see the state's own globals.
fn load_environment(
    lua: &Lua,
    level: &Rc<RefCell<Level>>,
    host: &Rc<LuaHost>,
    watchdog_config: WatchdogConfig,
) -> Result<(RegistryKey, Watchdog)> {
    let globals = create_presized_table(lua)?;
    let methods = create_presized_table(lua)?;
    globals.raw_set("actor", &methods)?;
    let mut api = LuaApi::for_binding(lua, level, globals.clone());
    level.borrow().game.bind_lua_api(&mut api);
    api.result?;
    globals.raw_remove("actor")?;
    transform_ffi::store_level_pointer(lua, level);
    let host = host.create_table(lua, level.borrow().seed())?;
    metatable::install_metatable(lua, level.borrow().registry(), &methods, &globals, &host)?;
    let watchdog = Watchdog::new(lua, &host, watchdog_config)?;
    vm::bind_object_functions(lua, &host)?;

    // Each module receives the earlier ones in `modules`.
    let modules = lua.create_table()?;
    let scheduler_chunk_name = &*SCHEDULER_CHUNK_NAME.to_string_lossy();
    for (name, chunk_name, source) in [
        ("key_order", LIBRARY_CHUNK_NAME, include_str!("key_order.lua")),
        ("migration", LIBRARY_CHUNK_NAME, include_str!("migration.lua")),
        ("properties", LIBRARY_CHUNK_NAME, include_str!("properties.lua")),
        ("files", scheduler_chunk_name, include_str!("files.lua")),
        ("listeners", scheduler_chunk_name, include_str!("listeners.lua")),
        ("scheduler", scheduler_chunk_name, include_str!("scheduler.lua")),
        ("sandbox", LIBRARY_CHUNK_NAME, include_str!("sandbox.lua")),
        ("values", LIBRARY_CHUNK_NAME, include_str!("values.lua")),
    ] {
        let chunk = lua.load(source).set_name(chunk_name);
        let module: Option<Table> = chunk.call((&host, &globals, &methods, &modules))?;
        modules.raw_set(name, module)?;
    }
    let scheduler: Table = modules.raw_get("scheduler")?;
    scheduler.raw_get::<_, Function>("freeze_globals")?.call::<_, ()>(())?;

    let classes: Table = host.raw_get("classes")?;
    classes.for_each(|name: String, class: Table| lua.set_named_registry_value(&name, class))?;
    Ok((lua.create_registry_value(scheduler)?, watchdog))
}
