//! The Keep Changes dialog, which selects the play-mode changes to apply to the edited scene.

use caffeine_ecs::World;
use caffeine_math::Rect2D;
use caffeine_scene::PlayChange;
use lucide_icons::Icon;

use crate::{
    context::EditorContext,
    gui::{Gui, theme},
    play::get_entity_name,
};

pub(super) struct ApplyPlayChangesDialog {
    /// The user's edits, followed by the selection's differences from the scene.
    rows: Vec<PlayChangeRow>,
    edit_count: usize,
}

#[derive(Clone, Copy)]
enum Answer {
    Keep,
    DiscardAll,
    Cancel,
}

struct PlayChangeRow {
    change: PlayChange,
    entity_name: String,
    is_selected: bool,
}

impl ApplyPlayChangesDialog {
    pub(super) fn new(context: &EditorContext, scene: &World, mirror: Option<&World>) -> Self {
        let edit_count = context.play.changes.len();
        let worlds = [mirror.unwrap_or(scene), scene];
        let differences = mirror.into_iter().flat_map(|mirror| {
            context.play.collect_differences(&context.selection, &context.registry, scene, mirror)
        });
        let create_row = |(index, change): (usize, PlayChange)| PlayChangeRow {
            entity_name: get_entity_name(&change, worlds).into(),
            change,
            is_selected: index < edit_count,
        };
        Self {
            rows: context
                .play
                .changes
                .iter()
                .cloned()
                .chain(differences)
                .enumerate()
                .map(create_row)
                .collect(),
            edit_count,
        }
    }

    /// Draws the dialog. Returns it while it remains open, and `None` once it closes.
    pub(super) fn draw(
        mut self,
        gui: &Gui,
        scene: &mut World,
        context: &mut EditorContext,
    ) -> Option<Self> {
        let answer = gui.draw_dialog("Keep Changes", 620.0, || {
            gui.draw_paragraph(theme::TEXT, "Choose what goes back to the scene, as one step of Undo.");
            let height = (self.rows.len() + 3).min(14) as f32 * (gui.frame_height() + gui.px(2.0));
            gui.child_window("changes").size([0.0, height]).build(|| {
                let (edit_rows, differences) = self.rows.split_at_mut(self.edit_count);
                draw_change_list(gui, "Your edits", edit_rows);
                draw_change_list(gui, "The selection as it is in the game now", differences);
                if self.rows.is_empty() {
                    gui.draw_hint("You have edited nothing, and nothing that is selected differs from the scene.");
                }
            });
            gui.draw_dialog_buttons(&[
                ("Keep", Answer::Keep),
                ("Discard All", Answer::DiscardAll),
                ("Cancel", Answer::Cancel),
            ])
        });
        match answer {
            None => return Some(self),
            Some(Answer::Cancel) => return None,
            Some(Answer::DiscardAll) => {
                context.take_play_changes();
                return None;
            }
            Some(Answer::Keep) => {}
        }
        let mut edit_rows = self.rows.iter().take(self.edit_count);
        context.play.changes.retain(|_| !edit_rows.next().is_some_and(|row| row.is_selected));
        let selected = self.rows.into_iter().filter(|row| row.is_selected);
        context.apply_play_changes(scene, selected.map(|row| row.change).collect());
        None
    }
}

fn draw_change_list(gui: &Gui, title: &str, rows: &mut [PlayChangeRow]) {
    if rows.is_empty() {
        return;
    }
    let _id = gui.push_id(title);
    let are_all_selected = rows.iter().all(|row| row.is_selected);
    if gui
        .draw_heading(title, &[(Icon::CheckCheck, "Choose all or none", are_all_selected)])
        .is_some()
    {
        for row in rows.iter_mut() {
            row.is_selected = !are_all_selected;
        }
    }
    gui.draw_visible_rows(rows.len(), gui.frame_height(), |index| {
        let row = &mut rows[index];
        row.is_selected ^= gui.draw_selectable_row(false);
        gui.mark(format_args!("keep:{}", row.change.label));
        let area = gui.item_rect();
        let label_width = area.width * 0.72;
        let icon = if row.is_selected { Icon::CheckSquare } else { Icon::Square };
        gui.draw_row_content(
            icon,
            &row.change.label,
            Rect2D { width: label_width, ..area },
            row.is_selected,
            theme::TEXT,
        );
        gui.draw_truncated_text(
            &row.entity_name,
            Rect2D {
                x: area.x + label_width,
                width: area.width - label_width - gui.px(6.0),
                ..area
            },
            1.0,
            theme::DIM,
        );
    });
}
