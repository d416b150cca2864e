//! Maps keyboard, mouse and gamepad controls to input actions.

use std::collections::BTreeMap;

use caffeine_math::Vec2;
use serde::{
    Deserialize,
    de::value::{Error, StrDeserializer},
};
use winit::{
    event::{MouseButton, MouseScrollDelta, WindowEvent},
    keyboard::{KeyCode, PhysicalKey},
};

use super::{Gamepads, Input, InputChange};
use crate::project::input_action::Action;

const MOUSE_BUTTONS: [MouseButton; 5] = [
    MouseButton::Left,
    MouseButton::Right,
    MouseButton::Middle,
    MouseButton::Back,
    MouseButton::Forward,
];
const PIXELS_PER_NOTCH: f32 = 40.0;

/// Converts keyboard, mouse and gamepad input to changes of action values.
///
/// A control is identified by name, such as `Space`, `MouseLeft` or `PadSouth`. Keys are named by
/// their physical position on a US keyboard, so WASD has the same position on any layout.
#[derive(Debug, Default)]
pub struct Controls {
    actions: BTreeMap<String, Action>,
    control_values: BTreeMap<String, f32>,
    /// The last value reported for each action and reserved input.
    reported_values: BTreeMap<String, f32>,
    changes: Vec<InputChange>,
}

impl Controls {
    /// Creates the mapping for `actions`, with all controls released.
    pub fn new(actions: BTreeMap<String, Action>) -> Self {
        Self { actions, ..Self::default() }
    }

    /// Returns the control name of `key`.
    pub fn get_key_name(key: KeyCode) -> String {
        let name = format!("{key:?}");
        name.strip_prefix("Key").or(name.strip_prefix("Digit")).unwrap_or(&name).to_owned()
    }

    /// Iterates over the names of all mouse and gamepad controls.
    pub fn list_non_key_names() -> impl Iterator<Item = String> {
        MOUSE_BUTTONS.into_iter().map(get_mouse_button_name).chain(Gamepads::list_control_names())
    }

    /// Returns whether `name` is the name of a control.
    pub fn is_valid_name(name: &str) -> bool {
        let is_key = |prefix| {
            let key =
                KeyCode::deserialize(StrDeserializer::<Error>::new(&format!("{prefix}{name}")));
            key.is_ok_and(|key| Self::get_key_name(key) == name)
        };
        ["", "Key", "Digit"].into_iter().any(is_key)
            || Self::list_non_key_names().any(|other_name| other_name == name)
    }

    /// Releases all controls and replaces the actions.
    pub fn set_actions(&mut self, actions: BTreeMap<String, Action>) {
        self.release_all();
        self.actions = actions;
    }

    /// Sets the value of `control`, from 0 (released) to 1 (fully pressed).
    pub fn set(&mut self, control: &str, value: f32) {
        if self.control_values.insert(control.to_owned(), value).unwrap_or(0.0) != value {
            self.update_actions();
        }
    }

    /// Sets the mouse position, in pixels from the top left of the game view.
    pub fn set_mouse(&mut self, position: Vec2) {
        self.report_value("mouse_x", position.x);
        self.report_value("mouse_y", position.y);
    }

    /// Sets the size of the game view, in pixels.
    pub fn set_window_size(&mut self, [width, height]: [u32; 2]) {
        self.report_value("window_width", width as f32);
        self.report_value("window_height", height as f32);
    }

    /// Sets the display's physical pixels per logical pixel. Give the renderer the same `factor`.
    pub fn set_scale_factor(&mut self, factor: f32) {
        if factor != self.get_scale_factor() {
            let factor = factor.clamp(*Input::SCALE_FACTORS.start(), *Input::SCALE_FACTORS.end());
            self.report_value(Input::SCALE_FACTOR, factor);
        }
    }

    /// Adds mouse wheel movement, in notches.
    pub fn scroll(&mut self, notches: f32) {
        self.changes.extend((notches != 0.0).then(|| InputChange::new("mouse_wheel", notches)));
    }

    /// Releases all controls, as when the game loses keyboard focus.
    pub fn release_all(&mut self) {
        self.control_values.clear();
        self.update_actions();
    }

    /// Handles an event of a window that the game view fills completely.
    pub fn handle_event(&mut self, event: &WindowEvent) {
        match event {
            WindowEvent::KeyboardInput { event, .. } => {
                if let PhysicalKey::Code(key) = event.physical_key {
                    self.set(&Self::get_key_name(key), event.state.is_pressed().into());
                }
            }
            WindowEvent::MouseInput { state, button, .. } => {
                self.set(&get_mouse_button_name(*button), state.is_pressed().into());
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.set_mouse(Vec2::new(position.x as f32, position.y as f32));
            }
            WindowEvent::MouseWheel { delta, .. } => self.scroll(match delta {
                MouseScrollDelta::LineDelta(_, notches) => *notches,
                MouseScrollDelta::PixelDelta(pixels) => {
                    pixels.y as f32 / (PIXELS_PER_NOTCH * self.get_scale_factor())
                }
            }),
            WindowEvent::Focused(false) => self.release_all(),
            _ => {}
        }
    }

    /// Removes and returns the changes since the last call, in order.
    pub fn take_changes(&mut self) -> Vec<InputChange> {
        std::mem::take(&mut self.changes)
    }

    fn get_scale_factor(&self) -> f32 {
        self.reported_values.get(Input::SCALE_FACTOR).copied().unwrap_or(1.0)
    }

    fn update_actions(&mut self) {
        let max_value = |controls: &[String]| {
            controls
                .iter()
                .filter_map(|control| self.control_values.get(control))
                .fold(0.0, |a, &b| b.max(a))
        };
        let value = |action: &Action| max_value(&action.positive) - max_value(&action.negative);
        let values: Vec<_> =
            self.actions.iter().map(|(name, action)| (name.clone(), value(action))).collect();
        for (action, value) in values {
            self.report_value(&action, value);
        }
    }

    fn report_value(&mut self, action: &str, value: f32) {
        if self.reported_values.get(action).copied().unwrap_or(0.0) != value {
            self.reported_values.insert(action.to_owned(), value);
            self.changes.push(InputChange::new(action, value));
        }
    }
}

fn get_mouse_button_name(button: MouseButton) -> String {
    format!("Mouse{button:?}")
}
