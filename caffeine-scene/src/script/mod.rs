//! Lua scripting. Rust owns the world and the API. `scheduler.lua` runs the script instances,
//! because a Lua-to-Lua call costs a fraction of a call from Rust.

mod api;
mod api_entry;
mod api_validation;
mod bindings;
mod convert;
mod errors;
mod fields;
mod game_bindings;
mod handle;
mod hints;
mod host;
mod inspection;
mod message_log;
mod metatable;
pub(crate) mod overshoot;
mod panics;
mod reference;
mod search;
mod setup;
#[cfg(unix)]
mod signal;
mod storage;
mod transform_ffi;
mod vector;
mod vm;
mod watchdog;

use std::{
    any::Any,
    cell::{Cell, RefCell},
    rc::Rc,
};

use caffeine_assets::{AssetType, FileError, FormatError};
use caffeine_ecs::{AssetId, ChangeSet, EntityId, NameComponent, Slot, Value};
pub use rlua::{
    Error as LuaError, FromLua, IntoLua, Lua, Result as LuaResult, Value as LuaValue, Variadic,
};
use rlua::{FromLuaMulti, Function, IntoLuaMulti, RegistryKey, Table};

#[cfg(feature = "tools")]
pub(crate) use self::inspection::read_property_names;
pub use self::{
    api::{FiniteNumber, LuaApi, VectorArguments, create_lua_error},
    convert::LuaFieldValue,
    handle::Actor,
    inspection::{
        SCRIPT_TEMPLATE, ScriptProperty, check_script, evaluate_in_world, read_script_properties,
    },
    reference::{generate_lua_annotations, generate_lua_reference},
};
use self::{handle::ActorHandle, host::LuaHost, storage::SaveStorage, watchdog::Watchdog};
use crate::{
    components::scripts::{Script, Scripts},
    runtime::{Level, ScriptCall, ScriptEngine, Simulation, WatchdogConfig},
};

const MEMORY_LIMIT: usize = 512 << 20;

/// Maximum rounds of spawns and message delivery in one flush. The remainder is deferred until
/// after the next system, so that two scripts which message each other endlessly cannot stall the
/// game.
const MAX_FLUSH_ROUNDS: usize = 64;

/// The Lua scripts of a [`Simulation`], kept in sync with the [`Scripts`]
/// components.
pub struct ScriptRuntime {
    // Before `lua`, so that it is dropped first.
    watchdog: Watchdog,
    scheduler: RegistryKey,
    lua: Lua,
    host: Rc<LuaHost>,
    level: Rc<RefCell<Level>>,
    changes: ChangeSet,
    /// The actors that have scripts in the scheduler, indexed by slot.
    attached: Vec<Option<ActorHandle>>,
    /// Whether the scheduler itself ran out of memory. Each further call would cost a full garbage
    /// collection, so none is made.
    is_out_of_memory: Cell<bool>,
}

impl Simulation {
    /// Returns the Lua script runtime.
    pub fn scripts(&mut self) -> &mut ScriptRuntime {
        let engine: &mut dyn Any = self.script_engine.as_mut();
        engine.downcast_mut().expect("every game is created with the Lua script engine")
    }
}

impl ScriptRuntime {
    fn create_engine(
        level: &Rc<RefCell<Level>>,
        watchdog_config: WatchdogConfig,
    ) -> Result<Box<dyn ScriptEngine>, FileError> {
        let validation = level.borrow().game.validate_lua_api();
        validation.map_err(|error| error.in_file(level.borrow().assets.root()))?;
        let host = Rc::default();
        let (lua, scheduler, watchdog) = setup::create_state(level, &host, watchdog_config)
            .map_err(|error| {
                FileError::new(
                    level.borrow().assets.root(),
                    format_args!("cannot start Lua: {error}"),
                )
            })?;
        let changes = ChangeSet::new().without_poses().watch::<Scripts>();
        Ok(Box::new(Self {
            watchdog,
            scheduler,
            lua,
            host,
            level: Rc::clone(level),
            changes,
            attached: Vec::new(),
            is_out_of_memory: Cell::new(false),
        }))
    }

    /// Spawns an entity named after the script at the project path `path`, and attaches that
    /// script. Its `on_spawn` has run when this returns.
    pub fn spawn(&mut self, path: &str) -> Result<EntityId, FormatError> {
        let script = self.level.borrow().resolve_asset(path, AssetType::Script)?;
        let entity = spawn_script_entity(&mut self.level.borrow_mut(), Script::new(script))?;
        self.flush_pending_calls();
        Ok(entity)
    }

    /// Runs a `line` of Lua and logs its results, as the Console does. `actor` is available as a
    /// global, and globals persist between calls.
    pub fn evaluate(&mut self, line: &str, actor: Option<EntityId>) {
        self.call_scheduler::<()>("evaluate", (line, actor.map(Actor)));
        self.flush_pending_calls();
    }

    /// Runs a full garbage collection, and returns the number of bytes that Lua uses.
    pub fn measure_memory(&self) -> usize {
        self.lua.gc_collect().and_then(|()| self.lua.gc_collect()).ok();
        self.lua.used_memory()
    }

    /// Returns the number of Lua instructions that long callbacks have run, in multiples of
    /// 100,000. They are counted only without a [watchdog thread](crate::Launch::has_watchdog_thread).
    pub fn estimate_instruction_count(&self) -> u64 {
        self.watchdog.estimate_instruction_count()
    }

    fn detach_slot(&mut self, slot: Slot, is_alive: bool) -> bool {
        let actor = self.attached.get_mut(slot.index()).and_then(Option::take);
        actor.inspect(|&actor| _ = self.call_scheduler::<()>("detach", (actor, is_alive))).is_some()
    }

    fn sync_script_components(&mut self) {
        self.level.borrow_mut().world.take_changes(&mut self.changes);
        if self.changes.is_empty() {
            return;
        }
        let changes = std::mem::take(&mut self.changes);
        let reset_slots =
            (0..self.attached.len() as u32).map(Slot).take_while(|_| changes.is_reset());
        for slot in reset_slots.chain(changes.despawned().iter().copied()) {
            self.detach_slot(slot, false);
        }

        let mut written: Vec<_> = changes.components::<Scripts>().iter().collect();
        let ranks = changes.ranks();
        let rank = |slot| {
            ranks.binary_search_by_key(&slot, |entry| entry.0).map(|index| ranks[index].1).ok()
        };
        written.sort_by_cached_key(|(slot, _)| (rank(*slot), *slot));
        if changes.is_reset() && !written.is_empty() {
            // Stop the collector until the scheduler has created the scene's script instances, so
            // that they are not scattered over freed memory. With 100,000 instances, that
            // fragmentation doubles the cost of each tick.
            self.lua.gc_stop();
            self.host.has_pending_work.set(true);
        }
        for (slot, scripts) in written {
            let level = self.level.borrow();
            let actor = level
                .world
                .entity_at(*slot)
                .and_then(|entity| ActorHandle::from_entity(entity, &level));
            drop(level);
            self.attached.resize(self.attached.len().max(slot.index() + 1), None);
            self.attached[slot.index()] = actor;
            if let Some(actor) = actor {
                let scripts = scripts.iter().flat_map(|component| &component.scripts);
                self.call_scheduler::<()>(
                    "attach",
                    (actor, Variadic::from_iter(scripts.filter_map(encode_script_entry).flatten())),
                );
            }
        }
        self.changes = changes;
    }

    /// Calls the scheduler function `name`. The scheduler catches script errors itself.
    fn call_scheduler<'lua, R: FromLuaMulti<'lua>>(
        &'lua self,
        name: &str,
        arguments: impl IntoLuaMulti<'lua>,
    ) -> Option<R> {
        if self.is_out_of_memory.get() {
            return None;
        }
        let result = self.watchdog.run_with_timeout(|| {
            let scheduler: Table = self.lua.registry_value(&self.scheduler)?;
            scheduler.raw_get::<_, Function>(name)?.call(arguments)
        });
        let report = |error| {
            let message = errors::format_error(&error);
            let level = &mut *self.level.borrow_mut();
            self.host.messages.borrow_mut().flush(&level.log);
            self.is_out_of_memory.set(message == errors::OUT_OF_MEMORY);
            if self.is_out_of_memory.get() {
                level.quit();
            }
            let suffix = if self.is_out_of_memory.get() { ", so the run ends" } else { "" };
            level.report_error(errors::format_script_error("Lua", &message) + suffix);
        };
        result.map_err(report).ok()
    }
}

impl Drop for ScriptRuntime {
    fn drop(&mut self) {
        if let Ok(level) = self.level.try_borrow() {
            self.host.messages.borrow_mut().finish(&level.log);
        }
    }
}

impl ScriptEngine for ScriptRuntime {
    fn tick(&mut self) {
        let rate = self.level.borrow().tick_rate();
        let time = self.level.borrow().time();
        let due = Some(self.host.list_due_timers(time)).filter(|due| !due.is_empty());
        self.call_scheduler::<()>("tick", (1.0 / f64::from(rate), due));
        self.flush_pending_calls();
    }

    fn flush_pending_calls(&mut self) {
        for round in 0..MAX_FLUSH_ROUNDS {
            // Only a runaway chain is this long, and a stop request must not wait for it.
            if round >= 8 && self.watchdog.is_stop_requested() {
                break;
            }
            self.sync_script_components();
            let had_pending_work = self.host.has_pending_work.take();
            if had_pending_work && self.call_scheduler("flush_pending_calls", ()) != Some(true) {
                continue;
            }
            let calls = self.level.borrow_mut().take_script_calls();
            if calls.is_empty() && !had_pending_work {
                break;
            }
            for ScriptCall { entity, callback, arguments } in calls {
                let arguments: Variadic<_> = arguments.into_iter().map(LuaFieldValue).collect();
                self.call_scheduler::<()>("call", (Actor(entity), &callback[..], arguments));
            }
        }
        if self.host.messages.borrow().has_unlogged_messages() {
            self.host.messages.borrow_mut().flush(&self.level.borrow().log);
        }
        if let Some(saves) = self.level.borrow_mut().resources.get_mut::<SaveStorage>() {
            saves.flush();
        }
    }

    fn detach(&mut self, id: EntityId) -> bool {
        let slot = self.level.borrow().world.entity(id).map(|entity| entity.slot());
        slot.is_some_and(|slot| self.detach_slot(slot, true))
    }

    #[cfg(feature = "physics")]
    fn filter_by_callback(&mut self, entities: Vec<EntityId>, callbacks: &[&str]) -> Vec<EntityId> {
        if entities.is_empty() {
            return entities;
        }
        let actors: Vec<_> = entities.iter().copied().map(Actor).collect();
        let indices: Option<Vec<usize>> =
            self.call_scheduler("find_callback_owners", (actors, callbacks.to_vec()));
        indices.into_iter().flatten().map(|index| entities[index - 1]).collect()
    }

    fn reload_changed(&mut self) {
        let assets = self.level.borrow().assets.clone();
        let has_changed = |(&id, old): (&AssetId, _)| {
            let record = assets.catalog().get_available_record(id)?;
            (&record.fingerprint != old).then(|| id.to_string())
        };
        let changed: Vec<_> =
            self.host.compiled_fingerprints.borrow().iter().filter_map(has_changed).collect();
        if !changed.is_empty() {
            self.host.messages.borrow_mut().finish(&self.level.borrow().log);
            self.call_scheduler::<()>("reload", changed);
            self.flush_pending_calls();
        }
    }
}

/// Encodes an entry of a `Scripts` component for the scheduler: asset id, enabled flag and property
/// overrides.
fn encode_script_entry(script: &Script) -> Option<[LuaFieldValue; 3]> {
    let overrides =
        script.properties.iter().map(|(name, value)| (name.clone().into(), value.clone()));
    let overrides = if overrides.len() > 0 { Value::Map(overrides.collect()) } else { Value::None };
    Some(
        [Value::Text(script.script?.to_string()), Value::Bool(script.enabled), overrides]
            .map(LuaFieldValue),
    )
}

fn spawn_script_entity(level: &mut Level, script: Script) -> Result<EntityId, FormatError> {
    level.check_entity_limit(1)?;
    let record = script.script.and_then(|id| level.assets.catalog().record(id));
    let name = NameComponent::new(record.map_or("", |record| record.path.stem_and_extension().0));
    Ok(level.world.spawn((name, Scripts { scripts: vec![script] })))
}

fn get_level(lua: &Lua) -> rlua::Result<Rc<RefCell<Level>>> {
    lua.app_data_ref().as_deref().cloned().ok_or_else(|| create_lua_error("no level is running"))
}
