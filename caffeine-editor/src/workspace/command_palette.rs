//! The command palette.

use caffeine_math::Rect2D;
use imgui::Key;

use crate::{
    context::EditorContext,
    gui::{Gui, raw, theme},
};

pub(super) const PALETTE_COMMAND_ID: &str = "view.command_palette";
const POPUP_ID: &str = "palette";
const MAX_VISIBLE_ROWS: usize = 12;

/// A popup that finds and runs any command by part of its name.
#[derive(Default)]
pub(super) struct CommandPalette {
    should_open: bool,
    query: String,
    /// The index of the row that Enter runs.
    selected_index: usize,
}

impl CommandPalette {
    pub(super) fn open(&mut self) {
        *self = Self { should_open: true, ..Self::default() };
    }

    /// Draws the palette if it is open, and returns the chosen command's id.
    pub(super) fn draw(&mut self, gui: &Gui, context: &EditorContext) -> Option<String> {
        if std::mem::take(&mut self.should_open) {
            gui.open_popup(POPUP_ID);
        }
        let width = gui.io().display_size[0];
        raw::place_next_window(
            gui,
            [width / 2.0, gui.px(70.0)],
            [0.5, 0.0],
            gui.px(480.0).min(width),
        );
        let _popup = gui.begin_popup(POPUP_ID)?;
        let is_confirmed = gui.draw_text_field(
            "Command",
            "Type a command",
            &mut self.query,
            gui.is_window_appearing(),
        );
        self.selected_index *= usize::from(!gui.is_item_edited());

        let search = self.query.trim().to_lowercase();
        let mut matches: Vec<_> = context
            .commands
            .iter()
            .filter(|command| command.id() != PALETTE_COMMAND_ID && command.is_enabled(context))
            .map(|command| (command, command.palette_label().to_lowercase()))
            .collect();
        matches.retain(|(_, name)| search.split_whitespace().all(|word| name.contains(word)));
        // A one-word label precedes longer ones, so that "dup" is Duplicate, not Duplicate Scene.
        matches.sort_by_key(|(_, name)| {
            let is_prefix = name.starts_with(&search);
            let completes_word = is_prefix && !search.is_empty() && !name.contains(' ');
            (*name != search, !completes_word, !is_prefix)
        });
        let step = isize::from(gui.is_key_pressed(Key::DownArrow))
            - isize::from(gui.is_key_pressed(Key::UpArrow));
        self.selected_index =
            self.selected_index.saturating_add_signed(step).min(matches.len().saturating_sub(1));

        let mut chosen =
            matches.get(self.selected_index).filter(|_| is_confirmed).map(|&(command, _)| command);
        for (index, &(command, _)) in matches
            .iter()
            .enumerate()
            .skip((self.selected_index + 1).saturating_sub(MAX_VISIBLE_ROWS))
            .take(MAX_VISIBLE_ROWS)
        {
            let _id = gui.push_id_usize(index);
            chosen =
                gui.draw_selectable_row(index == self.selected_index).then_some(command).or(chosen);
            gui.mark(format_args!("command:{}", command.palette_label()));
            let row = gui.item_rect();
            let line = Rect2D { x: row.x + gui.px(7.0), width: row.width - gui.px(14.0), ..row };
            gui.draw_truncated_text(command.palette_label(), line, 0.0, theme::TEXT);
            gui.draw_truncated_text(&command.format_shortcut(), line, 1.0, theme::DIM);
        }
        if matches.is_empty() {
            gui.draw_hint("No command has that name.");
        }
        if is_confirmed || chosen.is_some() {
            gui.close_current_popup();
        }
        chosen.map(|command| command.id().into())
    }
}
