//! Checks the signatures of the Lua API for syntax errors and name clashes.

use caffeine_assets::FormatError;
use caffeine_ecs::Registry;
use foldhash::HashSet;

use super::api_entry::{ApiEntry, ApiEntryKind, split_top_level};

const KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in",
    "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];

/// The globals that the engine's Lua code defines, and the classes of the annotations. A binding
/// can neither replace nor extend them.
const RESERVED_GLOBALS: [&str; 37] = [
    "_ENV",
    "_G",
    "_VERSION",
    "assert",
    "coroutine",
    "error",
    "getmetatable",
    "ipairs",
    "log",
    "math",
    "next",
    "pairs",
    "pcall",
    "print",
    "property",
    "rawequal",
    "rawget",
    "rawlen",
    "rawset",
    "select",
    "setmetatable",
    "string",
    "table",
    "timer",
    "tonumber",
    "tostring",
    "type",
    "utf8",
    "vector",
    "xpcall",
    "Actor",
    "Color",
    "Level",
    "Rect",
    "Script",
    "Timer",
    "Vector",
];

/// The fields of a script's table that are not callbacks.
const SCRIPT_FIELDS: [&str; 2] = ["properties", "state"];

/// The names that are in use.
#[derive(Default)]
struct DeclaredNames {
    callbacks: HashSet<&'static str>,
    global_functions: HashSet<&'static str>,
    tables: HashSet<&'static str>,
    /// Each member's table and name.
    members: HashSet<(&'static str, &'static str)>,
}

pub(super) fn validate_entries(
    entries: &[ApiEntry],
    registry: &Registry,
) -> Result<(), FormatError> {
    let mut names = DeclaredNames::default();
    names.callbacks.extend(SCRIPT_FIELDS);
    names.members.extend(registry.components().iter().map(|info| ("actor", info.name)));
    for entry in entries.iter().filter(|entry| entry.kind != ApiEntryKind::Section) {
        check_syntax(entry).and_then(|()| names.declare(entry)).map_err(|cause| {
            FormatError::new(format_args!("invalid Lua binding {:?}: {cause}", entry.signature))
        })?;
    }
    Ok(())
}

impl DeclaredNames {
    fn declare(&mut self, entry: &ApiEntry) -> Result<(), String> {
        let name = entry.name();
        let member = name.split_once(['.', ':']);
        let global = member.map_or(name, |(table, _)| table);
        if entry.is_bound && RESERVED_GLOBALS.contains(&global) {
            return Err(format!("the global {global:?} is reserved"));
        }
        let is_new = match member {
            _ if entry.kind == ApiEntryKind::Callback => self.callbacks.insert(name),
            None => !self.tables.contains(name) && self.global_functions.insert(name),
            Some(_) if self.global_functions.contains(global) => {
                return Err(format!("{global:?} is already a function"));
            }
            Some(member) => {
                self.tables.insert(global);
                self.members.insert(member)
            }
        };
        if is_new { Ok(()) } else { Err(format!("the name {name:?} is already in use")) }
    }
}

fn check_syntax(entry: &ApiEntry) -> Result<(), String> {
    if entry.kind == ApiEntryKind::Field {
        return Ok(());
    }
    let name = entry.name();
    let (parameters, results) = entry.split_signature();
    let separator = if results.is_empty() { "" } else { ": " };
    if entry.signature != format!("{name}({parameters}){separator}{results}")
        || entry.signature.contains('\n')
        || !has_balanced_brackets(parameters)
        || !has_balanced_brackets(results)
    {
        return Err("expected `name(parameter: type, ...)`, then optionally `: type`".into());
    }
    match name.split_once(['.', ':']).filter(|_| entry.kind == ApiEntryKind::Function) {
        None => check_identifier(name)?,
        Some((table, member)) => {
            check_identifier(table)?;
            check_identifier(member)?;
            if entry.is_bound && name.contains(':') != matches!(table, "actor" | "level") {
                return Err("members of actor and level take a colon, and others a dot".into());
            }
        }
    }
    for parameter in split_top_level(parameters) {
        match parameter.split_once(": ") {
            None => return Err(format!("expected `name: type`, found {parameter:?}")),
            Some(("...", _)) => {}
            Some((name, _)) => check_identifier(name.strip_suffix('?').unwrap_or(name))?,
        }
    }
    Ok(())
}

fn check_identifier(name: &str) -> Result<(), String> {
    let is_valid = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !KEYWORDS.contains(&name);
    if is_valid { Ok(()) } else { Err(format!("{name:?} is not a Lua identifier")) }
}

fn has_balanced_brackets(text: &str) -> bool {
    let final_depth = text.chars().try_fold(0_usize, |depth, character| match character {
        '(' | '{' | '<' | '[' => Some(depth + 1),
        ')' | '}' | '>' | ']' => depth.checked_sub(1),
        _ => Some(depth),
    });
    final_depth == Some(0)
}
