//! Filters out the keys that were already held when a window gained the focus.

use winit::{event::WindowEvent, keyboard::PhysicalKey};

/// Rejects the presses of a key that was held when the window gained the focus, until its release.
///
/// winit reports such a key with a synthetic press, and on X11 its first auto-repeat then looks like
/// a new press. Both were meant for another window.
#[derive(Debug, Default)]
pub struct SyntheticKeyFilter {
    held_keys: Vec<PhysicalKey>,
}

impl SyntheticKeyFilter {
    /// Returns whether the application should handle `event`. Pass it every event of the window.
    pub fn accepts_event(&mut self, event: &WindowEvent) -> bool {
        match event {
            WindowEvent::KeyboardInput { event, is_synthetic, .. } => {
                let key = event.physical_key;
                if !event.state.is_pressed() {
                    self.held_keys.retain(|&other| other != key);
                } else if *is_synthetic {
                    self.held_keys.push(key);
                }
                !self.held_keys.contains(&key)
            }
            WindowEvent::Focused(false) => {
                self.held_keys.clear();
                true
            }
            _ => true,
        }
    }
}
