//! Spreads window input events over frames, so that ImGui sees them in the right order.

use std::collections::VecDeque;

use winit::{event::WindowEvent, keyboard::ModifiersState};

use crate::gui::{Gui, raw};

/// A queue of window events, released no faster than ImGui processes them. Given all events of a
/// slow frame at once, ImGui could combine Ctrl's release with S's press, or a button's release
/// with the whole drag.
#[derive(Default)]
pub(super) struct PacedInput {
    pub(super) events: VecDeque<WindowEvent>,
    is_imgui_behind: bool,
    frames_to_wait: u8,
    modifiers: ModifiersState,
}

impl PacedInput {
    /// Pops the next event, unless it must wait for a later frame.
    pub(super) fn pop_ready_event(&mut self, is_typing: bool) -> Option<WindowEvent> {
        let event = self.events.pop_front_if(|_| !self.is_imgui_behind)?;
        if let WindowEvent::ModifiersChanged(modifiers) = &event {
            self.modifiers = modifiers.state();
        }
        self.is_imgui_behind = match &event {
            WindowEvent::KeyboardInput { event, .. } => {
                let is_typed = is_typing
                    && event.text.is_some()
                    && (self.modifiers - ModifiersState::SHIFT).is_empty();
                event.state.is_pressed() && !event.repeat && !is_typed
            }
            WindowEvent::CursorMoved { .. } => {
                let next =
                    self.events.iter().find(|next| !matches!(next, WindowEvent::AxisMotion { .. }));
                matches!(next, Some(WindowEvent::MouseInput { .. }))
            }
            _ => false,
        };
        Some(event)
    }

    /// Records whether ImGui is ready for more events after the frame just built.
    pub(super) fn end_frame(&mut self, gui: &Gui) {
        // Text typed before a field receives focus must wait for it.
        self.frames_to_wait =
            if gui.is_focus_pending.get() { 2 } else { self.frames_to_wait.saturating_sub(1) };
        self.is_imgui_behind = raw::has_queued_input(gui) || self.frames_to_wait > 0;
    }
}
