//! Forwards the editor's keyboard, mouse and gamepad input to the running game.

use caffeine_math::Rect2D;

use super::PlayState;
use crate::gui::{Gui, MOUSE_BUTTONS};

impl PlayState {
    /// Sends this frame's input to the game. `image_rect` is the screen rectangle of the game's
    /// image, which must be the last widget; with `None`, the game gets no mouse input. Gamepad
    /// input is always sent, so that values can be tuned during play.
    pub(crate) fn forward_input(
        &mut self,
        gui: &Gui,
        image_rect: Option<Rect2D>,
        has_keyboard: bool,
    ) {
        let gamepad_changes =
            if self.session.is_some() { self.poll_gamepads() } else { Vec::new() };
        let Some(session) = &mut self.session else { return };
        let controls = &mut session.controls;
        if std::mem::replace(&mut session.has_keyboard, has_keyboard) && !has_keyboard {
            controls.release_all();
        }
        for (control, value) in &gamepad_changes {
            controls.set(control, *value);
        }
        for (key, is_down) in has_keyboard.then(|| gui.key_changes()).into_iter().flatten() {
            controls.set(&key, is_down.into());
        }
        if let Some(image_rect) = image_rect {
            controls.set_window_size([image_rect.width as u32, image_rect.height as u32]);
            controls.set_scale_factor(gui.scale_factor);
            if gui.is_item_hovered() || gui.is_item_active() {
                controls.set_mouse(gui.mouse_position() - image_rect.min());
                controls.scroll(gui.io().mouse_wheel);
            }
        }
        for (button, name) in MOUSE_BUTTONS {
            let is_over_game =
                image_rect.is_some() && (gui.is_item_active() || gui.is_item_hovered());
            controls.set(name, (is_over_game && gui.is_mouse_down(button)).into());
        }
        session.logic.send_input(controls.take_changes());
    }
}
