//! Reads gamepads through gilrs, and names their buttons and axes as controls.

use gilrs::{Axis, Button, EventType, Gilrs};

const BUTTONS: [(Button, &str); 16] = [
    (Button::South, "PadSouth"),
    (Button::East, "PadEast"),
    (Button::West, "PadWest"),
    (Button::North, "PadNorth"),
    (Button::DPadUp, "PadDPadUp"),
    (Button::DPadDown, "PadDPadDown"),
    (Button::DPadLeft, "PadDPadLeft"),
    (Button::DPadRight, "PadDPadRight"),
    (Button::LeftTrigger, "PadLeftBumper"),
    (Button::RightTrigger, "PadRightBumper"),
    (Button::LeftTrigger2, "PadLeftTrigger"),
    (Button::RightTrigger2, "PadRightTrigger"),
    (Button::LeftThumb, "PadLeftThumb"),
    (Button::RightThumb, "PadRightThumb"),
    (Button::Select, "PadSelect"),
    (Button::Start, "PadStart"),
];
const AXES: [(Axis, [&str; 2]); 4] = [
    (Axis::LeftStickX, ["PadLeftStickX+", "PadLeftStickX-"]),
    (Axis::LeftStickY, ["PadLeftStickY+", "PadLeftStickY-"]),
    (Axis::RightStickX, ["PadRightStickX+", "PadRightStickX-"]),
    (Axis::RightStickY, ["PadRightStickY+", "PadRightStickY-"]),
];

/// All connected gamepads, including those connected later, merged into one.
pub struct Gamepads(Option<Gilrs>);

impl Gamepads {
    /// Opens the gamepad backend. If that fails, no gamepads are reported.
    pub fn open() -> Self {
        Self(Gilrs::new().ok())
    }

    /// Calls `set` with the name of each control that has changed, and its value from 0 to 1.
    pub fn poll(&mut self, mut set: impl FnMut(&str, f32)) {
        while let Some(event) = self.0.as_mut().and_then(Gilrs::next_event) {
            match event.event {
                EventType::ButtonChanged(button, value, _) => {
                    for (_, name) in BUTTONS.iter().filter(|entry| entry.0 == button) {
                        set(name, value);
                    }
                }
                EventType::AxisChanged(axis, value, _) => {
                    for (_, [positive, negative]) in AXES.iter().filter(|entry| entry.0 == axis) {
                        set(positive, value.max(0.0));
                        set(negative, (-value).max(0.0));
                    }
                }
                EventType::Disconnected => {
                    Self::list_control_names().for_each(|name| set(&name, 0.0))
                }
                _ => {}
            }
        }
    }

    pub(super) fn list_control_names() -> impl Iterator<Item = String> {
        let buttons = BUTTONS.into_iter().map(|(_, name)| name);
        buttons.chain(AXES.into_iter().flat_map(|(_, names)| names)).map(String::from)
    }
}
