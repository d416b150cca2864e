//! Suggestions for common scripting mistakes, such as misspelled names and other languages' syntax.

use std::ffi::c_int;

use rlua::{Function, Lua, Result, Variadic, ffi, lua_State};

use super::{
    api_entry::{ApiEntry, ApiEntryKind},
    get_level,
};
use crate::runtime::Game;

/// Longer names are not compared: no API name is similar to one, and edit distance costs the
/// product of the lengths.
const MAX_NAME_BYTES: usize = 64;

/// Other engines' names for our callbacks, in lower case and without underscores.
const FOREIGN_CALLBACKS: [(&str, &[&str]); 6] = [
    ("on_spawn", &["onstart", "onready", "oninit", "oncreate"]),
    ("on_tick", &["update", "onupdate"]),
    ("on_collision", &["oncollisionenter"]),
    ("on_collision_end", &["oncollisionexit"]),
    ("on_trigger", &["ontriggerenter"]),
    ("on_trigger_end", &["ontriggerexit"]),
];

/// Other languages' operators, each with the token at which Lua's parser fails and a hint.
const FOREIGN_SYNTAX: [(&str, &str, &str); 8] = [
    ("!=", "'!'", "Lua writes != as ~="),
    ("!", "'!'", "Lua writes ! as not"),
    ("&&", "'&'", "Lua writes && as and"),
    ("||", "'|'", "Lua writes || as or"),
    ("+=", "'+'", "Lua has no +=, so write x = x + 1"),
    ("++", "'+'", "Lua has no ++, so write x = x + 1"),
    ("-=", "'-'", "Lua has no -=, so write x = x - 1"),
    ("//", "'//'", "a comment starts with --"),
];

/// Suffixes of Lua's error messages, each with a hint.
const COMMON_ERRORS: [(&str, &str); 7] = [
    ("index a nil value", "a function such as level:find returned nil"),
    ("nil value (global 'unpack')", "use table.unpack"),
    (
        "nil value (global 'os')",
        "scripts have no os; see level:time, and math.random is seeded already",
    ),
    ("nil value (global 'io')", "scripts have no io; see storage.save"),
    (
        "nil value (global 'self')",
        "there is no self; use the table that the script returns, or actor",
    ),
    ("nil value (global 'actor')", "actor is the first parameter of each callback"),
    (
        "nil value (global 'properties')",
        "properties is a field of the table that the script returns",
    ),
];

/// Returns the callback that `name` equals or resembles. Any other name may be a message handler.
pub(super) fn find_intended_callback(name: &str, game: &Game) -> Option<&'static str> {
    let name = normalize_name(name)?;
    let foreign = FOREIGN_CALLBACKS.iter().find(|(_, aliases)| aliases.contains(&&name[..]));
    let is_similar = |callback: &&str| {
        normalize_name(callback).is_some_and(|callback| strsim::osa_distance(&name, &callback) <= 1)
    };
    let callbacks = || iter_callbacks(game).map(ApiEntry::name);
    // An exact match comes first, since a game's callback may resemble another name.
    callbacks()
        .find(|callback| normalize_name(callback).as_ref() == Some(&name))
        .or(foreign.map(|(callback, _)| *callback))
        .or_else(|| callbacks().find(is_similar))
}

/// Returns a warning if `function` declares one of the parameters of `callback` at the wrong index.
pub(super) fn check_parameter_order(
    lua: &Lua,
    (callback, function): (String, Function),
) -> Result<Option<String>> {
    let level = get_level(lua)?;
    let entry =
        iter_callbacks(&level.borrow().game).find(|entry| entry.name() == callback).copied();
    let Some(entry) = entry else {
        return Ok(None);
    };
    let expected: Vec<_> = entry.parameters().map(|(name, _)| name.trim_end_matches('?')).collect();
    let declared = get_parameter_names(lua, function)?;
    let is_misplaced = |(index, name): &(usize, &String)| {
        expected
            .iter()
            .position(|parameter| parameter == name)
            .is_some_and(|expected_index| expected_index != *index)
    };
    Ok(declared.iter().enumerate().find(is_misplaced).map(|(index, name)| {
        let colon = if declared[0] == "self" { "; declare it with a dot, not a colon" } else { "" };
        let expected = expected.join(", ");
        let index = index + 1;
        format!(
            "{callback} is called with ({expected}), but its {name} is parameter {index}{colon}"
        )
    }))
}

/// Returns a "did you mean" suffix with the methods and components most similar to `name`, or an
/// empty string.
pub(super) fn suggest_member(name: &str, game: &Game) -> String {
    let Some(name) = normalize_name(name).filter(|name| name.len() >= 4) else {
        return String::new();
    };
    let methods =
        game.get_lua_entries().iter().filter_map(|entry| entry.name().strip_prefix("actor:"));
    let with_distance = |member| {
        let normalized = normalize_name(member)?;
        let distance = strsim::osa_distance(&name, &normalized);
        (distance <= name.len() / 4 || normalized.contains(&name)).then_some((distance, member))
    };
    let members = methods.chain(game.registry().components().iter().map(|info| info.name));
    let candidates: Vec<_> = members.filter_map(with_distance).collect();
    let Some(&(min_distance, _)) = candidates.iter().min() else { return String::new() };
    let nearest: Vec<_> = candidates
        .iter()
        .filter(|candidate| candidate.0 == min_distance)
        .map(|candidate| candidate.1)
        .collect();
    format!("; did you mean {}?", nearest.join(" or "))
}

/// Returns `cause`, with a hint if `line` uses another language's syntax.
pub(super) fn add_syntax_hint(cause: &str, line: &str) -> String {
    let is_match =
        |(text, token, _): &&(&str, &str, _)| line.contains(text) && cause.ends_with(token);
    FOREIGN_SYNTAX
        .iter()
        .find(is_match)
        .map_or(cause.into(), |(.., hint)| format!("{cause}; {hint}"))
}

/// Returns Lua's error `message`, with a hint if it is a common mistake.
pub(super) fn add_error_hint(lua: &Lua, message: String) -> String {
    let common =
        COMMON_ERRORS.iter().find(|(end, _)| message.ends_with(end)).map(|entry| entry.1.into());
    let hint = common.or_else(|| {
        let field = message.strip_suffix("')")?.rsplit_once("index a nil value (field '")?.1;
        let level = get_level(lua).ok()?;
        let is_component =
            level.try_borrow().ok()?.registry().components().iter().any(|info| info.name == field);
        is_component.then(|| format!("this actor has no {field}"))
    });
    hint.map(|hint: String| format!("{message}; {hint}")).unwrap_or(message)
}

fn iter_callbacks(game: &Game) -> impl Iterator<Item = &ApiEntry> {
    game.get_lua_entries().iter().filter(|entry| entry.kind == ApiEntryKind::Callback)
}

fn normalize_name(name: &str) -> Option<String> {
    (name.len() <= MAX_NAME_BYTES).then(|| name.replace('_', "").to_ascii_lowercase())
}

/// Returns the names of the first five parameters of `function`.
#[expect(unsafe_code, reason = "only Lua's C API provides them")]
fn get_parameter_names(lua: &Lua, function: Function) -> Result<Variadic<String>> {
    /// # Safety
    /// Only Lua may call this, with a function as the only argument.
    unsafe extern "C-unwind" fn push_names(state: *mut lua_State) -> c_int {
        // SAFETY: the one argument is a function, and a C function has 20 free slots. Given no frame,
        // `lua_getlocal` only reads the function on top of the stack.
        unsafe {
            let names = [1, 2, 3, 4, 5].map(|n| ffi::lua_getlocal(state, std::ptr::null(), n));
            for name in names {
                if !name.is_null() {
                    ffi::lua_pushstring(state, name);
                }
            }
            ffi::lua_gettop(state) - 1
        }
    }
    // SAFETY: it follows the protocol of a Lua C function, and only this line calls it.
    unsafe { lua.create_c_function(push_names) }?.call(function)
}
