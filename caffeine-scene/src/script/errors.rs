//! Formats Lua errors as a line that starts with the script's file and line number, and a
//! traceback.

use rlua::{Error, IntoLua, Lua, Result, Value};

use super::hints;

pub(super) const OUT_OF_MEMORY: &str = "not enough memory";
/// The file name of a line that was entered in the Console.
pub(super) const CONSOLE_PATH: &str = "console";
const MAX_TRACEBACK_LINES: usize = 16;

/// Returns the message of `error`, without its traceback.
pub(super) fn format_error(error: &Error) -> String {
    match error {
        Error::CallbackError { cause, .. } => format_error(cause),
        Error::BadArgument { pos: 0, cause, .. } => format_error(cause),
        Error::BadArgument { to: Some(to), pos, cause, .. } => {
            format!("argument {pos} of {to}: {}", format_error(cause))
        }
        Error::BadArgument { cause, .. } => format_error(cause),
        Error::FromLuaConversionError { from, to, .. } => {
            let expected = match *to {
                "f32" | "f64" => "a number".into(),
                "String" | "string" => "a string".into(),
                to if to.starts_with(['i', 'u']) => "an integer in range".into(),
                to => format!("a {to}"),
            };
            format!("expected {expected}, found {from}")
        }
        Error::MemoryError(_) => OUT_OF_MEMORY.into(),
        Error::RuntimeError(text) | Error::SyntaxError { message: text, .. } => text.clone(),
        other => other.to_string(),
    }
}

/// Converts the error that a script's `pcall` returns: a Rust error becomes a string, and any other
/// value is unchanged.
pub(super) fn convert_rust_error<'lua>(lua: &'lua Lua, value: Value<'lua>) -> Result<Value<'lua>> {
    match value {
        Value::Error(error) => format_error(&error).into_lua(lua),
        other => Ok(other),
    }
}

/// The `xpcall` message handler. It runs before the failed script's stack unwinds, and prefixes the
/// message with the script's file and line.
pub(super) fn add_error_location(lua: &Lua, value: Value) -> Result<String> {
    let text = match &value {
        Value::Error(error) => format_error(error),
        Value::String(text) => text.to_string_lossy().into_owned(),
        Value::Integer(_) | Value::Number(_) => value.to_string()?,
        other => format!("a {} was raised as an error", other.type_name()),
    };
    let text = hints::add_error_hint(lua, restore_full_path(lua, &text).unwrap_or(text));
    Ok(match split_file_location(&text) {
        Some((file, _)) if is_script_file(file) => text,
        _ if text == OUT_OF_MEMORY => text,
        location => {
            let is_engine_chunk =
                |(file, _): &(&str, &str)| matches!(*file, "library" | "scheduler");
            let cause = location.filter(is_engine_chunk).map_or(&text[..], |(_, cause)| cause);
            find_script_caller(lua)
                .map_or(cause.to_owned(), |(file, line)| format!("{file}:{line}: {cause}"))
        }
    })
}

/// Formats the error `text` of the script at `path` for the log.
pub(super) fn format_script_error(path: &str, text: &str) -> String {
    match split_file_location(text) {
        Some((file, _)) if is_script_file(file) => text.to_owned(),
        _ if text == OUT_OF_MEMORY => {
            format!(
                "{path}: scripts have used up their {} MiB of memory",
                super::MEMORY_LIMIT >> 20
            )
        }
        _ if text.starts_with(path) => text.to_owned(),
        _ => format!("{path}: {text}"),
    }
}

/// Returns the lines of the running scripts' call stack, innermost first, each after a line break.
/// It is empty for a single location, which the message already has.
pub(super) fn format_traceback(lua: &Lua) -> String {
    let mut frames: Vec<_> = iter_script_frames(lua).collect();
    frames.dedup();
    if frames.len() < 2 {
        return String::new();
    }
    let lines = frames.iter().take(MAX_TRACEBACK_LINES);
    let lines: String = lines.map(|(file, line)| format!("\n  {file}:{line}")).collect();
    let ellipsis = if frames.len() > MAX_TRACEBACK_LINES { "\n  ..." } else { "" };
    format!("\nstack traceback:{lines}{ellipsis}")
}

/// Returns the file and line of the innermost running script code.
pub(super) fn find_script_caller(lua: &Lua) -> Option<(String, i32)> {
    iter_script_frames(lua).next()
}

/// Restores the full path in `text`, since Lua's own messages keep only the end of a long path.
fn restore_full_path(lua: &Lua, text: &str) -> Option<String> {
    let (shortened, _) = split_file_location(text)?;
    let end = shortened.strip_prefix("...")?.trim_start_matches(char::REPLACEMENT_CHARACTER);
    let (file, _) = iter_script_frames(lua).find(|(file, _)| file.ends_with(end))?;
    Some(file + &text[shortened.len()..])
}

fn iter_script_frames(lua: &Lua) -> impl Iterator<Item = (String, i32)> {
    (0..).map_while(|level| lua.inspect_stack(level)).take(64).filter_map(|frame| {
        Some((frame.source().source?.strip_prefix('@')?.to_owned(), frame.curr_line()))
    })
}

/// Splits `file:12: cause` into the line number and the cause.
pub(super) fn split_line_number(text: &str) -> Option<(u32, &str)> {
    let (location, cause) = text.split_once(": ")?;
    Some((location.rsplit_once(':')?.1.parse().ok()?, cause))
}

/// Splits `file:12: cause` into the file and the cause.
fn split_file_location(text: &str) -> Option<(&str, &str)> {
    let (_, cause) = split_line_number(text)?;
    Some((text.split_once(": ")?.0.rsplit_once(':')?.0, cause))
}

fn is_script_file(file: &str) -> bool {
    file == CONSOLE_PATH || file.to_ascii_lowercase().ends_with(".lua")
}
