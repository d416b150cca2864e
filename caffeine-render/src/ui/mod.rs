//! Interactive UI components.

mod button;

pub use self::button::{Button, ButtonState};
