//! The `host` table: Rust functions for the engine's own Lua code. Scripts cannot access it.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use caffeine_assets::{
    AssetType, Fingerprint, FormatError, Severity, decode_text, detect_conflict_marker,
};
use caffeine_ecs::{AssetId, EntityId};
use rlua::{ChunkMode, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, Table};

use super::{
    Actor, api::create_lua_error, errors, get_level, handle::ActorHandle, hints,
    message_log::MessageLog, panics, search::find_script_from,
};
use crate::{document::references::describe_entity, runtime::Level};

/// Tolerance in seconds for rounding errors in the sum of timesteps, so that a timer does not fire
/// a tick late.
const TIME_EPSILON: f64 = 1e-6;
/// Prepended to a script's first line, so that line numbers are unchanged.
const PROLOGUE: &str = "local _ENV = ...; ";

#[derive(Default)]
pub(super) struct LuaHost {
    /// Whether the scheduler has script instances to start or messages to deliver.
    pub(super) has_pending_work: Cell<bool>,
    /// The fingerprint of each compiled file at the time of compilation.
    pub(super) compiled_fingerprints: RefCell<BTreeMap<AssetId, Option<Fingerprint>>>,
    pub(super) messages: RefCell<MessageLog>,
    /// The message and traceback of the error that is being raised.
    last_error: RefCell<(String, String)>,
    /// Each timer's due time, as `f64` bits that sort like the time, and its id.
    timers: RefCell<BTreeSet<(u64, i64)>>,
}

impl LuaHost {
    /// Returns the ids of the timers that are due at `time`, earliest first.
    pub(super) fn list_due_timers(&self, time: f64) -> Vec<i64> {
        let timers = self.timers.borrow();
        timers
            .range(..((time + TIME_EPSILON).to_bits(), 0))
            .map(|&(_, timer_id)| timer_id)
            .collect()
    }

    pub(super) fn create_table<'lua>(
        self: &Rc<Self>,
        lua: &'lua Lua,
        seed: u64,
    ) -> Result<Table<'lua>> {
        let table = lua.create_table_from([("classes", lua.create_table()?)])?;
        table.raw_set("seed", seed.cast_signed())?;
        table.raw_set("convert_rust_error", lua.create_function(errors::convert_rust_error)?)?;
        let host = Rc::clone(self);
        let locate_error = move |lua, value| host.locate_error(lua, value);
        table.raw_set("add_error_location", lua.create_function(locate_error)?)?;
        table.raw_set("check_actor", lua.create_function(|_, _: Actor| Ok(()))?)?;
        let find_module = |lua, (name, dependent): (String, _)| {
            Ok(find_script_from(lua, &name, dependent)?.to_string())
        };
        table
            .raw_set("check_parameter_order", lua.create_function(hints::check_parameter_order)?)?;
        table.raw_set("find_module", lua.create_function(find_module)?)?;
        let host = Rc::clone(self);
        table.raw_set(
            "compile",
            lua.create_function(move |lua, id: String| host.compile_asset(lua, &id))?,
        )?;

        self.add_function(lua, &table, "request_flush", |host, _, ()| {
            host.has_pending_work.set(true)
        })?;
        self.add_function(
            lua,
            &table,
            "find_intended_callback",
            |_, level, name: rlua::String| {
                hints::find_intended_callback(&name.to_string_lossy(), &level.game)
            },
        )?;
        self.add_function(lua, &table, "get_time", |_, level, ()| level.time())?;
        self.add_function(
            lua,
            &table,
            "schedule_timer",
            |host, level, (timer_id, seconds): (i64, f64)| {
                let due = (level.time() + seconds).max(0.0);
                host.timers.borrow_mut().insert((due.to_bits(), timer_id));
                due
            },
        )?;
        self.add_function(lua, &table, "cancel_timer", |host, _, (timer_id, due): (i64, f64)| {
            host.timers.borrow_mut().remove(&(due.to_bits(), timer_id))
        })?;
        self.add_function(lua, &table, "get_actor_by_id", |_, _, id: String| {
            id.parse::<EntityId>().ok().map(Actor)
        })?;
        self.add_function(lua, &table, "get_asset_path", |_, level, id: String| {
            let record = id.parse().ok().and_then(|id| level.assets.catalog().record(id));
            record.map_or(id, |record| record.path.to_string())
        })?;
        self.add_function(
            lua,
            &table,
            "log",
            |host, level, (kind, text): (String, rlua::String)| {
                let kind = match &kind[..] {
                    "warn" => Severity::Warning,
                    "error" => Severity::Error,
                    _ => Severity::Info,
                };
                host.messages.borrow_mut().flush(&level.log);
                level.log.push(kind, text.to_string_lossy());
            },
        )?;
        self.add_function(lua, &table, "warn", |host, level, (actor, text): (_, rlua::String)| {
            let describe = |text: &str| (append_entity_name(text, actor, level), String::new());
            let text = text.to_string_lossy().into_owned();
            host.messages.borrow_mut().push(&level.log, Severity::Warning, text, describe);
        })?;
        self.add_function(
            lua,
            &table,
            "report_error",
            |host, level, (actor, path, error_value): (_, String, rlua::Value)| {
                // The panic is the cause of this error, and is reported when it resumes.
                if panics::has_pending_panic() {
                    return;
                }
                let message = match &error_value {
                    rlua::Value::Error(error) => errors::format_error(error),
                    other => other
                        .as_string()
                        .map(|text| text.to_string_lossy().into_owned())
                        .unwrap_or_default(),
                };
                host.report_error(level, actor, &path, &message);
            },
        )?;
        Ok(table)
    }

    /// Adds its location to the error `value`, and keeps its traceback for `report_error`.
    fn locate_error(&self, lua: &Lua, value: rlua::Value) -> Result<String> {
        let message = errors::add_error_location(lua, value)?;
        // `require` and coroutines raise an error again, with part of its stack unwound.
        if self.last_error.borrow().0 != message {
            self.last_error.replace((message.clone(), errors::format_traceback(lua)));
        }
        Ok(message)
    }

    /// Reports the error `message` of the script at `path`, and marks the run as failed.
    fn report_error(
        &self,
        level: &mut Level,
        actor: Option<ActorHandle>,
        path: &str,
        message: &str,
    ) {
        let (raised_message, traceback) = self.last_error.take();
        let traceback = if raised_message == message { traceback } else { String::new() };
        let text = errors::format_script_error(path, message);
        let mut messages = self.messages.borrow_mut();
        if path == errors::CONSOLE_PATH {
            // Each line that is entered gets its answer, even a repeated one.
            messages.flush(&level.log);
            return level.report_error(text + &traceback);
        }
        level.mark_failed();
        let describe = |text: &str| (append_entity_name(text, actor, level), traceback);
        messages.push(&level.log, Severity::Error, text, describe);
    }

    fn add_function<'lua, A: FromLuaMulti<'lua>, R: IntoLuaMulti<'lua>>(
        self: &Rc<Self>,
        lua: &'lua Lua,
        table: &Table<'lua>,
        name: &str,
        body: impl Fn(&Self, &mut Level, A) -> R + 'static,
    ) -> Result<()> {
        let host = Rc::clone(self);
        let level = get_level(lua)?;
        let call = move |_, arguments| Ok(body(&host, &mut level.borrow_mut(), arguments));
        table.raw_set(name, lua.create_function(call)?)
    }

    /// Compiles the script asset `id`. Returns its path, and its chunk or `None` after logging an
    /// error.
    fn compile_asset<'lua>(
        &self,
        lua: &'lua Lua,
        id: &str,
    ) -> Result<(String, Option<Function<'lua>>)> {
        let id: AssetId = id.parse().map_err(create_lua_error)?;
        let level = get_level(lua)?;
        let assets = level.borrow().assets.clone();
        let path = assets
            .catalog()
            .record(id)
            .map_or_else(|| format!("script {id}"), |record| record.path.to_string());
        let fingerprint =
            assets.catalog().get_available_record(id).and_then(|record| record.fingerprint);
        self.compiled_fingerprints.borrow_mut().insert(id, fingerprint);
        let bytes = assets.read_asset(id, AssetType::Script).map_err(|error| error.error);
        let chunk = bytes.and_then(|bytes| compile_script(lua, &path, &bytes)).map_err(|error| {
            level.borrow_mut().report_error(
                match error.location.as_deref().and_then(|location| location.strip_prefix("line "))
                {
                    Some(line) => format!("{path}:{line}: {}", error.cause),
                    None => format!("{path}: {error}"),
                },
            );
        });
        Ok((path, chunk.ok()))
    }
}

/// Compiles a script into a function that takes its environment as an argument, so that all
/// instances share the code.
pub(super) fn compile_script<'lua>(
    lua: &'lua Lua,
    path: &str,
    bytes: &[u8],
) -> std::result::Result<Function<'lua>, FormatError> {
    let source = format!("{PROLOGUE}{}", decode_text(bytes)?);
    let chunk = lua.load(&source).set_name(format!("@{path}")).set_mode(ChunkMode::Text);
    chunk.set_environment(lua.create_table().map_err(FormatError::new)?).into_function().map_err(
        |error| {
            let message = errors::format_error(&error);
            let Some((line, cause)) = errors::split_line_number(&message) else {
                return FormatError::new(message);
            };
            let text = source.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default();
            let cause = detect_conflict_marker(text.trim_start_matches(PROLOGUE)).unwrap_or(cause);
            FormatError::at(format_args!("line {line}"), hints::add_syntax_hint(cause, text))
        },
    )
}

fn append_entity_name(text: &str, actor: Option<ActorHandle>, level: &Level) -> String {
    match actor.and_then(|actor| actor.entity(level)) {
        Some(entity) => format!("{text}, on {}", describe_entity(entity)),
        None => text.to_owned(),
    }
}
