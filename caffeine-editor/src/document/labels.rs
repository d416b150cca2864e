//! Display names of entities, components and undo entries.

use caffeine_ecs::{EntityRef, World};
use heck::ToTitleCase;

use super::selection::Selection;

/// Returns the entity's name, or a placeholder if it is blank.
pub(crate) fn get_display_name(entity: EntityRef<'_>) -> &str {
    Some(entity.name()).filter(|name| !name.trim().is_empty()).unwrap_or("(unnamed)")
}

/// Formats the label of an undo entry, such as "Move Hero" or "Move 3 Entities".
pub(crate) fn format_undo_label(verb: &str, selection: &Selection, world: &World) -> String {
    match selection.entities(world).next().filter(|_| selection.len() == 1) {
        Some(entity) => format!("{verb} {}", get_display_name(entity)),
        None => format!("{verb} {} Entities", selection.len()),
    }
}

/// Converts a serialized name to a label: `Camera2D` becomes "Camera 2D".
pub(crate) fn format_title(name: &str) -> String {
    match name.strip_suffix("2D").or(name.strip_suffix("3D")) {
        Some(stem) => format!("{} {}", stem.to_title_case(), &name[stem.len()..]),
        None if name == "ev100" => "Exposure (EV100)".into(),
        None => name.to_title_case(),
    }
}
