//! Input: maps keys, buttons and sticks to named actions, and records and replays them.

mod controls;
mod gamepads;
mod recording;
mod synthetic_keys;

use std::{collections::BTreeMap, ops::RangeInclusive};

use caffeine_math::Vec2;

pub use self::{
    controls::Controls, gamepads::Gamepads, recording::Recording,
    synthetic_keys::SyntheticKeyFilter,
};

/// The magnitude at or above which a stick or trigger counts as pressed.
const PRESS_THRESHOLD: f32 = 0.5;

/// A new value for an action, for one of the [`Input::RESERVED_NAMES`], or for
/// [`Input::PRELOAD_PROGRESS`] or [`Input::SCALE_FACTOR`].
#[derive(Clone, Debug, PartialEq)]
pub struct InputChange {
    /// The action's name.
    pub action: String,
    /// From −1 to 1; 0 is released.
    pub value: f32,
}

impl InputChange {
    /// Creates a change of `action` to `value`.
    pub fn new(action: impl Into<String>, value: f32) -> Self {
        Self { action: action.into(), value }
    }
}

/// The actions and the mouse, as of one tick.
#[derive(Clone, Debug, Default)]
pub struct Input {
    states: BTreeMap<String, ActionState>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ActionState {
    value: f32,
    was_pressed: bool,
    was_released: bool,
}

impl Input {
    /// The inputs that are recorded in addition to actions: the mouse position and window size in
    /// pixels, and wheel movement in notches.
    pub const RESERVED_NAMES: [&str; 5] = crate::project::input_action::RESERVED_NAMES;

    /// The input that sets [`Level::preload_progress`](super::Level::preload_progress). No action's
    /// name can contain `#`. A recording writes it as `preload TICK PROGRESS`.
    pub const PRELOAD_PROGRESS: &str = "#preload";

    /// The input that sets [`scale_factor`](Self::scale_factor). A recording writes it as
    /// `scale TICK FACTOR`.
    pub const SCALE_FACTOR: &str = "#scale";

    /// The valid scale factors.
    pub(super) const SCALE_FACTORS: RangeInclusive<f32> = 0.25..=16.0;

    /// The window size until an input change sets it, and therefore the size in a headless run.
    pub const DEFAULT_WINDOW_SIZE: [u32; 2] = [1280, 720];

    /// Returns whether `action` is held. A press that is shorter than a tick counts for that tick.
    pub fn down(&self, action: &str) -> bool {
        let state = self.get_state(action);
        state.value.abs() >= PRESS_THRESHOLD || state.was_pressed
    }

    /// Returns whether `action` was pressed since the last tick.
    pub fn pressed(&self, action: &str) -> bool {
        self.get_state(action).was_pressed
    }

    /// Returns whether `action` was released since the last tick.
    pub fn released(&self, action: &str) -> bool {
        self.get_state(action).was_released
    }

    /// Returns the value of `action`, from −1 to 1.
    pub fn axis(&self, action: &str) -> f32 {
        self.get_state(action).value
    }

    /// Returns the mouse position, in pixels from the window's top left.
    pub fn mouse(&self) -> Vec2 {
        Vec2::new(self.axis("mouse_x"), self.axis("mouse_y"))
    }

    /// Returns the wheel movement since the last tick, in notches. Positive is away from the
    /// player.
    pub fn wheel(&self) -> f32 {
        self.axis("mouse_wheel")
    }

    /// Returns the window size in pixels.
    pub fn window_size(&self) -> [u32; 2] {
        let get_dimension = |name, default| match self.axis(name) as u32 {
            0 => default,
            pixels => pixels,
        };
        let [width, height] = Self::DEFAULT_WINDOW_SIZE;
        [get_dimension("window_width", width), get_dimension("window_height", height)]
    }

    /// Returns the display's physical pixels per logical pixel. It is 1 in a headless run.
    pub fn scale_factor(&self) -> f32 {
        let factor = self.axis(Self::SCALE_FACTOR);
        if Self::SCALE_FACTORS.contains(&factor) { factor } else { 1.0 }
    }

    /// Begins a tick. `changes` are applied in order, so a press and release between two ticks is
    /// not lost.
    pub(super) fn advance(&mut self, changes: &[InputChange]) {
        for (action, state) in &mut self.states {
            let value = if action == "mouse_wheel" { 0.0 } else { state.value };
            *state = ActionState { value, ..ActionState::default() };
        }
        for InputChange { action, value } in
            changes.iter().filter(|change| change.value.is_finite())
        {
            let state = self.states.entry(action.clone()).or_default();
            let [was_down, is_down] =
                [state.value, *value].map(|value| value.abs() >= PRESS_THRESHOLD);
            let has_changed_sign = was_down && is_down && state.value * value < 0.0;
            state.was_pressed |= is_down && (!was_down || has_changed_sign);
            state.was_released |= was_down && (!is_down || has_changed_sign);
            state.value = if action == "mouse_wheel" { state.value + value } else { *value };
        }
    }

    fn get_state(&self, action: &str) -> ActionState {
        self.states.get(action).copied().unwrap_or_default()
    }
}
