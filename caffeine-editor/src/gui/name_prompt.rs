//! A dialog that asks for a name until it is accepted or cancelled.

use super::{Gui, theme};

pub(crate) struct NamePrompt {
    name: String,
    error: Option<String>,
    should_focus: bool,
}

impl NamePrompt {
    pub(crate) fn new(name: String) -> Self {
        Self { name, error: None, should_focus: true }
    }

    /// Draws the dialog, and returns `Some` once it closes. The button `verb` passes the trimmed
    /// name to `accept`, whose error is shown and keeps the dialog open.
    pub(crate) fn draw(
        &mut self,
        gui: &Gui,
        title: &str,
        verb: &str,
        accept: impl FnOnce(&str) -> Result<(), String>,
    ) -> Option<()> {
        gui.draw_dialog(title, 420.0, || {
            let should_focus = std::mem::take(&mut self.should_focus);
            let is_entered = gui.draw_text_field("New name", "Name", &mut self.name, should_focus);
            if let Some(error) = &self.error {
                gui.draw_paragraph(theme::ERROR, error);
            }
            let pressed = gui.draw_dialog_buttons(&[(verb, true), ("Cancel", false)]);
            if !pressed.or(is_entered.then_some(true))? {
                return Some(());
            }
            self.error = accept(self.name.trim()).err();
            self.should_focus = true;
            self.error.is_none().then_some(())
        })
    }
}
