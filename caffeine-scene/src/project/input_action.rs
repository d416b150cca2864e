//! Named input actions and the controls that are bound to them.

use std::collections::BTreeMap;

use caffeine_ecs::Field;

/// The names of the mouse and window inputs, which no action may have.
pub(crate) const RESERVED_NAMES: [&str; 5] =
    ["mouse_x", "mouse_y", "mouse_wheel", "window_width", "window_height"];

/// A named input action and the controls that are bound to it. Its value ranges from −1 to 1.
#[derive(Field, Clone, Debug, Default, PartialEq)]
pub struct Action {
    /// The keys, buttons and stick directions that press it.
    pub positive: Vec<String>,
    /// The controls that give it a negative value, which makes it an axis.
    pub negative: Vec<String>,
}

impl Action {
    /// Returns the actions of a new project.
    pub fn defaults() -> BTreeMap<String, Self> {
        let split_names = |names: &str| names.split_whitespace().map(String::from).collect();
        let actions = [
            ("click", "MouseLeft", ""),
            ("confirm", "Enter NumpadEnter Space PadSouth PadStart", ""),
            ("fire", "X J PadWest", ""),
            ("jump", "Space PadSouth", ""),
            (
                "move_x",
                "D ArrowRight PadDPadRight PadLeftStickX+",
                "A ArrowLeft PadDPadLeft PadLeftStickX-",
            ),
            (
                "move_y",
                "W ArrowUp PadDPadUp PadLeftStickY+",
                "S ArrowDown PadDPadDown PadLeftStickY-",
            ),
            ("pause", "Escape PadStart", ""),
        ];
        let create_action = |(name, positive, negative): (&str, _, _)| {
            (
                name.to_owned(),
                Self { positive: split_names(positive), negative: split_names(negative) },
            )
        };
        actions.map(create_action).into()
    }

    /// Returns an error if `name` cannot be written in a recording, or is reserved for the mouse or
    /// window.
    pub fn check_name(name: &str) -> Result<(), String> {
        if name.is_empty()
            || name.trim() != name
            || name.contains(|character: char| character == '#' || character.is_control())
        {
            Err(format!(
                "{name:?} cannot name an action: it must not be empty, contain # or a control character, or start or end with a space"
            ))
        } else if RESERVED_NAMES.contains(&name) {
            Err(format!(
                "{name:?} cannot name an action: it is reserved for mouse and window input"
            ))
        } else {
            Ok(())
        }
    }

    /// Returns the error message for a `name` that is not in `actions`.
    pub(crate) fn format_unknown_error(name: &str, actions: &BTreeMap<String, Self>) -> String {
        let known = actions.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        format!("there is no input action {name:?}; the project has: {known}")
    }
}
