//! Generates the Lua API reference page and the annotations for the Lua language server.

use caffeine_assets::FileError;
use caffeine_ecs::{FieldInfo, Kind};

use super::api_entry::{ApiEntry, ApiEntryKind};
use crate::{project::Project, runtime::Game};

/// The namespaces that are classes, with their class names. The others are global tables.
const CLASSES: [(&str, &str); 3] = [("actor", "Actor"), ("vector", "Vector"), ("level", "Level")];

const PRELUDE: &str = "\
---@meta
-- The Lua API of Caffeine. Caffeine Studio writes this file, so changes to it are lost.

---@class Color
---@field r number
---@field g number
---@field b number
---@field a number

---@class Rect
---@field x number
---@field y number
---@field width number
---@field height number

---@class Timer
---@field cancel fun()

---@type Level
level = {}
";

impl Project {
    /// Regenerates the Lua language server annotations from the components and bindings of `game`.
    pub fn write_lua_annotations(&self, game: &Game) -> Result<(), FileError> {
        game.validate_lua_api().map_err(|error| error.in_file(self.root()))?;
        self.write_annotations_file(&generate_lua_annotations(game))
    }
}

/// Generates the Lua API reference of `game`, in Markdown.
pub fn generate_lua_reference(game: &Game) -> String {
    let mut page = "# Lua reference\n\nThis page is generated from the API itself. [Scripting](lua.md) explains how \
                    scripts run.\n"
        .to_owned();
    for ApiEntry { kind, signature, doc, .. } in game.get_lua_entries() {
        page += &match kind {
            ApiEntryKind::Section => {
                let gap = if doc.is_empty() { "" } else { "\n\n" };
                format!("\n## {signature}\n\n{doc}{gap}| Name | Does |\n|---|---|\n")
            }
            _ => {
                format!("| `{}` | {} |\n", signature.replace('|', "\\|"), collapse_whitespace(doc))
            }
        };
    }
    page
}

/// Generates Lua language server annotations for the API and the components of `game`.
pub fn generate_lua_annotations(game: &Game) -> String {
    let entries = game.get_lua_entries();
    let registry = game.registry();
    let mut text = PRELUDE.to_owned();
    for info in registry.components() {
        text += &format!(
            "\n---{}\n---@class {}\n",
            collapse_whitespace(info.doc),
            to_identifier(info.name)
        );
        for field in info.fields {
            text += &format_field(field);
        }
    }
    text += "\n---@class Script\n---@field properties? table<string, any>\n---@field state? table\n---@field [string] any\n";
    for entry in entries.iter().filter(|entry| entry.kind == ApiEntryKind::Callback) {
        let (name, rest) = entry.signature.split_at(entry.name().len());
        text += &format!("---@field {name}? fun{rest} {}\n", collapse_whitespace(entry.doc));
    }
    let mut namespaces: Vec<_> =
        entries.iter().filter_map(|entry| Some(split_member_name(entry)?.0)).collect();
    namespaces.sort_unstable();
    namespaces.dedup();
    for namespace in namespaces {
        let class = CLASSES.iter().find(|(name, _)| *name == namespace).map(|(_, class)| *class);
        let members = || {
            entries
                .iter()
                .filter(|entry| split_member_name(entry).is_some_and(|parts| parts.0 == namespace))
        };
        if namespace != "math" {
            text += &format!("\n---@class {}\n", class.unwrap_or(namespace));
            for field in members().filter(|entry| entry.kind == ApiEntryKind::Field) {
                let declaration = field.signature[namespace.len() + 1..].replacen(": ", " ", 1);
                text += &format!("---@field {declaration} {}\n", field.doc);
            }
            for info in registry.components().iter().filter(|_| namespace == "actor") {
                text += &format!("---@field {0} {0}\n", to_identifier(info.name));
            }
            text += &class
                .map_or(format!("{namespace} = {{}}\n"), |class| format!("local {class} = {{}}\n"));
        }
        for entry in members().filter(|entry| entry.kind == ApiEntryKind::Function) {
            text += &format_function(
                entry,
                &entry.name().replacen(namespace, class.unwrap_or(namespace), 1),
            );
        }
    }
    let is_global = |entry: &&ApiEntry| {
        entry.kind == ApiEntryKind::Function && split_member_name(entry).is_none()
    };
    for entry in entries.iter().filter(is_global) {
        text += &format_function(entry, entry.name());
    }
    text
}

/// Returns the namespace and name of a member.
fn split_member_name(entry: &ApiEntry) -> Option<(&str, &str)> {
    let is_member = matches!(entry.kind, ApiEntryKind::Function | ApiEntryKind::Field);
    entry.name().split_once(['.', ':']).filter(|_| is_member)
}

fn format_function(entry: &ApiEntry, name: &str) -> String {
    let mut text = format!("\n---{}\n", collapse_whitespace(entry.doc));
    let mut names = Vec::new();
    for (name, kind) in entry.parameters() {
        text += &format!("---@param {name} {kind}\n");
        names.push(name.trim_end_matches('?'));
    }
    for result in entry.results() {
        text += &format!("---@return {result}\n");
    }
    text + &format!("function {name}({}) end\n", names.join(", "))
}

fn format_field(field: &FieldInfo) -> String {
    format!(
        "---@field {} {} {}\n",
        to_identifier(field.name),
        format_type(&field.kind),
        collapse_whitespace(field.doc)
    )
}

fn format_type(kind: &Kind) -> String {
    match kind {
        Kind::Bool => "boolean".into(),
        Kind::Int => "integer".into(),
        Kind::Float => "number".into(),
        Kind::Text | Kind::Asset | Kind::Blob => "string".into(),
        Kind::Vec2 | Kind::Vec3 => "Vector|number[]".into(),
        Kind::Color => "Color|number[]".into(),
        Kind::Rect => "Rect|number[]".into(),
        Kind::Enum(names) => {
            names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join("|")
        }
        Kind::Entity => "Actor".into(),
        Kind::Optional(inner) => format!("{}|nil", format_type(inner)),
        Kind::List(inner) => format!("({})[]", format_type(inner)),
        Kind::Map(inner) => format!("table<string, {}>", format_type(inner)),
        Kind::Record(_) => "table".into(),
        Kind::Any => "any".into(),
    }
}

fn collapse_whitespace(doc: &str) -> String {
    doc.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn to_identifier(name: &str) -> String {
    name.replace(|character: char| !character.is_alphanumeric(), "_")
}
