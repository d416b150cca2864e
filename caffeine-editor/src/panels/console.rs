//! The Console panel: the filtered log and the Lua command line.

use caffeine_assets::{LogEntry, Severity};
use caffeine_ecs::World;
use imgui::{
    FocusedWidget, HistoryDirection, InputTextCallback, InputTextCallbackHandler, TextCallbackData,
};
use lucide_icons::Icon;

use super::{Panel, PanelFrame};
use crate::{
    context::EditorContext,
    gui::{Gui, theme},
};

/// Shows the log, filtered by level and text, and a Lua command line.
pub struct ConsolePanel {
    /// Whether entries are listed, indexed by `Severity`.
    visible_levels: [bool; 3],
    filter: String,
    command_line: String,
    command_history: CommandHistory,
    /// The entries that pass the filters.
    rows: Vec<LogEntry>,
    /// The log revision, levels and filter text that `rows` was computed from.
    cache_key: Option<(u64, [bool; 3], String)>,
    /// Whether the list scrolls to new entries. Scrolling up clears it.
    is_following: bool,
    /// The list's scroll position in the last frame that drew it.
    last_scroll_y: f32,
}

/// The commands that have been run, which the up and down arrows recall.
#[derive(Default)]
struct CommandHistory {
    lines: Vec<String>,
    offset_from_end: usize,
}

impl InputTextCallbackHandler for &mut CommandHistory {
    fn on_history(&mut self, direction: HistoryDirection, mut field: TextCallbackData) {
        let step = if direction == HistoryDirection::Up { 1 } else { -1 };
        self.offset_from_end =
            self.offset_from_end.saturating_add_signed(step).min(self.lines.len());
        field.clear();
        field.push_str(
            self.lines.get(self.lines.len() - self.offset_from_end).map_or("", String::as_str),
        );
    }
}

impl ConsolePanel {
    /// The window title.
    pub const TITLE: &str = "Console";

    /// Creates the panel with no filters.
    pub fn new() -> Self {
        Self {
            visible_levels: [true; 3],
            filter: String::new(),
            command_line: String::new(),
            command_history: CommandHistory::default(),
            rows: Vec::new(),
            cache_key: None,
            is_following: true,
            last_scroll_y: 0.0,
        }
    }

    /// Draws the panel alone for one frame.
    pub fn render(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        PanelFrame::new(world, context).render(gui, self);
    }

    fn draw_command_line(&mut self, gui: &Gui, world: &World, context: &mut EditorContext) {
        let hint = if context.is_playing() {
            "Lua, in the game. `actor` is the selection"
        } else {
            "Lua, on the scene. `actor` is the selection"
        };
        gui.set_next_item_width(-f32::MIN_POSITIVE);
        let field =
            gui.input_text("##lua", &mut self.command_line).hint(hint).enter_returns_true(true);
        let is_entered =
            field.callback(InputTextCallback::HISTORY, &mut self.command_history).build();
        gui.mark("Lua line");
        gui.request_glyphs(&self.command_line);
        if is_entered {
            gui.set_keyboard_focus_here_with_offset(FocusedWidget::Previous);
            gui.is_focus_pending.set(true);
            let line = std::mem::take(&mut self.command_line);
            if !line.trim().is_empty() {
                self.command_history.lines.retain(|other| *other != line);
                self.command_history.lines.push(line.clone());
                context.evaluate_lua(world, line);
                self.is_following = true;
            }
            self.command_history.offset_from_end = 0;
        }
    }

    fn draw_entries(&mut self, gui: &Gui, context: &EditorContext) {
        let key = (context.log.revision(), self.visible_levels, self.filter.to_lowercase());
        let has_changed = self.cache_key.as_ref() != Some(&key);
        if has_changed {
            let matches_filters = |entry: &LogEntry| {
                self.visible_levels[entry.severity as usize]
                    && (key.2.is_empty() || entry.text.to_lowercase().contains(&key.2))
            };
            self.rows = context.log.entries().into_iter().filter(matches_filters).collect();
            self.cache_key = Some(key);
        }
        gui.draw_visible_rows(self.rows.len(), gui.frame_height(), |index| {
            let entry = &self.rows[index];
            let (icon, color) = theme::get_severity_style(entry.severity);
            if gui.draw_list_row(icon, &entry.text, false, 0.0) {
                gui.set_clipboard_text(entry.text.replace('\0', ""));
            }
            let row = gui.item_rect();
            gui.draw_icon(icon, row.min().add_scalar(row.height / 2.0), color);
            gui.mark(format_args!("log:{}", entry.text));
            gui.draw_tooltip(&format!("{}\n\nClick to copy.", entry.text));
        });
        if context.log.last_entry().is_none() {
            gui.draw_hint("Problems, and what scripts print, appear here.");
        }
        self.follow_last_entry(gui, has_changed);
    }

    /// Keeps the list at its end, unless the user has scrolled up.
    fn follow_last_entry(&mut self, gui: &Gui, have_rows_changed: bool) {
        let is_at_end = gui.scroll_y() >= gui.scroll_max_y() - 1.0;
        let last_scroll_y = std::mem::replace(&mut self.last_scroll_y, gui.scroll_y());
        self.is_following = is_at_end || (self.is_following && gui.scroll_y() >= last_scroll_y);
        if self.is_following && (have_rows_changed || !is_at_end) {
            // `scroll_max_y` excludes this frame's new rows. ImGui clamps the target next frame.
            gui.set_scroll_y(gui.cursor_pos()[1]);
            gui.request_redraw();
        }
    }
}

impl Panel for ConsolePanel {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { world, context, .. }: PanelFrame) {
        if gui.draw_icon_button(Icon::Trash2, "Clear the log", false) {
            context.log.take();
        }
        for (level, label) in [
            (Severity::Info, "Show messages"),
            (Severity::Warning, "Show warnings"),
            (Severity::Error, "Show errors"),
        ] {
            gui.same_line();
            self.visible_levels[level as usize] ^= gui.draw_icon_button(
                theme::get_severity_style(level).0,
                label,
                self.visible_levels[level as usize],
            );
        }
        gui.same_line();
        gui.draw_text_field("Filter the log", "Filter", &mut self.filter, false);
        let list_size = [0.0, -gui.frame_height_with_spacing()];
        gui.child_window("entries").size(list_size).build(|| self.draw_entries(gui, context));
        self.draw_command_line(gui, world, context);
    }
}

impl Default for ConsolePanel {
    fn default() -> Self {
        Self::new()
    }
}
