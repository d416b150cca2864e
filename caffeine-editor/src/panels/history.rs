//! The History panel, which lists the undo history.

use caffeine_ecs::World;
use lucide_icons::Icon;

use super::{Panel, PanelFrame};
use crate::{
    context::EditorContext,
    gui::{Gui, theme},
};

/// Lists the undo and redo entries. Clicking one restores the state just after it.
pub struct HistoryPanel {
    /// The undo count when the list last scrolled to the current entry.
    last_undo_count: usize,
}

impl HistoryPanel {
    /// The window title.
    pub const TITLE: &str = "History";

    /// Creates the panel.
    pub fn new() -> Self {
        Self { last_undo_count: 0 }
    }

    /// Draws the panel alone for one frame.
    pub fn render(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        PanelFrame::new(world, context).render(gui, self);
    }
}

impl Panel for HistoryPanel {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { world, context, .. }: PanelFrame) {
        let history = context.history();
        let mut target = None;
        let undo_count = history.undo_count();
        let entry_count = history.entry_count();
        if std::mem::replace(&mut self.last_undo_count, undo_count) != undo_count {
            gui.scroll_row_into_view(undo_count);
        }
        gui.draw_visible_rows(entry_count + 1, gui.frame_height(), |row| {
            let label =
                row.checked_sub(1).and_then(|index| history.label(index)).unwrap_or("Start");
            target = gui.draw_selectable_row(row == undo_count).then_some(row).or(target);
            gui.mark(format_args!("step:{label}"));
            let icon = if row == undo_count { Icon::ChevronRight } else { Icon::Dot };
            gui.draw_row_content(
                icon,
                label,
                gui.item_rect(),
                row == undo_count,
                if row <= undo_count { theme::TEXT } else { theme::DIM },
            );
        });
        if entry_count == 0 {
            gui.draw_hint("Each change appears here. Click one to go back to it.");
        }
        let target = target.filter(|_| !context.is_playing()).unwrap_or(undo_count);
        for _ in target..undo_count {
            context.undo(world);
        }
        for _ in undo_count..target {
            context.redo(world);
        }
    }
}

impl Default for HistoryPanel {
    fn default() -> Self {
        Self::new()
    }
}
