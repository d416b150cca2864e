//! The editor for a game's input actions, which binds a control when it is pressed.

use std::collections::BTreeMap;

use caffeine_scene::{Action, Controls, Refactoring, find_action_users};
use imgui::MouseButton;
use lucide_icons::Icon;

use crate::{
    context::EditorContext,
    gui::{Gui, NamePrompt, theme},
};

#[derive(Default)]
pub(super) struct InputActionEditor {
    new_name: String,
    /// The binding that the next pressed control is assigned to.
    pending_binding: Option<PendingBinding>,
    dialog: Option<ActionDialog>,
}

enum ActionDialog {
    Rename {
        action: String,
        prompt: NamePrompt,
    },
    /// The message that lists the users of an action that cannot be removed.
    InUse(String),
}

struct PendingBinding {
    action: String,
    is_negative: bool,
    /// The index of the control to replace. An index past the end appends.
    index: usize,
}

impl InputActionEditor {
    pub(super) fn draw(
        &mut self,
        gui: &Gui,
        context: &mut EditorContext,
        actions: &mut BTreeMap<String, Action>,
    ) {
        actions.retain(|name, action| {
            let _id = gui.push_id(format!("/{name}"));
            let is_axis = !action.negative.is_empty();
            let buttons = [
                (Icon::Minus, "Add a control for the other way", false),
                (Icon::Pencil, "Rename the action, also in scripts", false),
                (Icon::Trash2, "Remove the action", false),
            ];
            let pressed = gui
                .draw_heading(name, &buttons[usize::from(is_axis)..])
                .map(|button_index| button_index + usize::from(is_axis));
            gui.mark(format_args!("remove:{name}"));
            for (is_negative, controls) in
                [(false, &mut action.positive), (true, &mut action.negative)]
            {
                let _id = gui.push_id_usize(is_negative.into());
                let sign = ["+", "-"][usize::from(is_negative)];
                let index = match is_negative && !is_axis {
                    true => (pressed == Some(0)).then_some(0),
                    false => draw_control_buttons(
                        gui,
                        &format!("{name}{sign}"),
                        is_axis.then_some(is_negative),
                        controls,
                    ),
                };
                let binding =
                    index.map(|index| PendingBinding { action: name.clone(), is_negative, index });
                self.pending_binding = binding
                    .inspect(|_| _ = context.play.poll_gamepads())
                    .or(self.pending_binding.take());
            }
            if pressed == Some(1) {
                let prompt = NamePrompt::new(name.clone());
                self.dialog = Some(ActionDialog::Rename { action: name.clone(), prompt });
            } else if pressed == Some(2) {
                self.dialog = describe_users(name, context).map(ActionDialog::InUse);
                return self.dialog.is_some();
            }
            true
        });
        if gui.draw_text_field("New action", "Name of a new action", &mut self.new_name, false) {
            let name = std::mem::take(&mut self.new_name).trim().to_owned();
            if context.log.ok_or_log(Action::check_name(&name)).is_some() {
                let index = actions.entry(name.clone()).or_default().positive.len();
                self.pending_binding =
                    Some(PendingBinding { action: name, is_negative: false, index });
            }
        }
    }

    /// Draws the dialog that renames an action or refuses to remove it, while one is open.
    pub(super) fn draw_dialog(&mut self, gui: &Gui, context: &mut EditorContext) {
        let closed = match &mut self.dialog {
            Some(ActionDialog::Rename { action, prompt }) => {
                prompt.draw(gui, "Rename Action", "Rename", |name| {
                    if name == action.as_str() {
                        return Ok(());
                    }
                    let refactoring = Refactoring::rename_action(action, name);
                    let result =
                        context.start_refactoring(&format!("Rename {action}"), refactoring);
                    result.map_err(|error| context.log.strip_project_path(error))
                })
            }
            Some(ActionDialog::InUse(message)) => {
                gui.draw_message_box("Remove Action", message, &[("Close", ())])
            }
            None => None,
        };
        self.dialog.take_if(|_| closed.is_some());
    }

    /// Draws the dialog that waits for a control to be pressed, while a binding is pending.
    pub(super) fn draw_binding_dialog(
        &mut self,
        gui: &Gui,
        context: &mut EditorContext,
        actions: &mut BTreeMap<String, Action>,
    ) {
        let Some(PendingBinding { action, is_negative, index }) = &self.pending_binding else {
            return;
        };
        let result = gui.draw_dialog("Bind a Control", 420.0, || {
            // Gamepad input generates no window events, so keep redrawing.
            gui.request_continuous_redraw();
            gui.draw_paragraph(
                theme::TEXT,
                format_args!("Press a key or a gamepad control for {action}, or choose:"),
            );
            let key = gui
                .key_changes()
                .into_iter()
                .find(|(_, is_down)| *is_down && !gui.is_window_appearing());
            let gamepad_control =
                context.play.poll_gamepads().into_iter().find(|(_, value)| *value > 0.6);
            let mut chosen = key.map(|(name, _)| name).or(gamepad_control.map(|(name, _)| name));
            gui.child_window("others").size([0.0, gui.frame_height() * 8.0]).build(|| {
                for name in Controls::list_non_key_names() {
                    let _id = gui.push_id(&name);
                    let icon = if name.starts_with("Mouse") { Icon::Mouse } else { Icon::Gamepad2 };
                    let is_clicked = gui.draw_list_row(icon, &name, false, 0.0);
                    gui.mark(format_args!("control:{name}"));
                    chosen = is_clicked.then_some(name).or(chosen.take());
                }
            });
            // Escape can be bound, so it is not a shortcut for Cancel.
            if gui.draw_button("Cancel") { Some(None) } else { chosen.map(Some) }
        });
        let Some(chosen) = result else { return };
        if let Some((control, action)) = chosen.zip(actions.get_mut(action)) {
            let controls = if *is_negative { &mut action.negative } else { &mut action.positive };
            if !controls.contains(&control) {
                controls
                    .splice(controls.len().min(*index)..controls.len().min(index + 1), [control]);
            }
        }
        self.pending_binding = None;
    }
}

/// Returns the message that lists the script lines that use `action`, or `None` if none does.
fn describe_users(action: &str, context: &EditorContext) -> Option<String> {
    const MAX_LISTED_USERS: usize = 12;
    let users = find_action_users(&context.assets.reader(), context.registry(), action);
    let mut lines = vec![format!("{action} cannot be removed while these use it:")];
    lines.extend(users.iter().take(MAX_LISTED_USERS).map(ToString::to_string));
    if users.len() > MAX_LISTED_USERS {
        lines.push(format!("and {} more", users.len() - MAX_LISTED_USERS));
    }
    (!users.is_empty()).then(|| lines.join("\n"))
}

/// Draws a button for each control, and one that adds another. Returns the index of the clicked
/// button.
fn draw_control_buttons(
    gui: &Gui,
    label: &str,
    is_negative: Option<bool>,
    controls: &mut Vec<String>,
) -> Option<usize> {
    let side = gui.frame_height();
    let right = gui.cursor_screen_pos()[0] + gui.content_region_avail()[0];
    gui.dummy([side; 2]);
    if let Some(is_negative) = is_negative {
        gui.draw_icon(
            if is_negative { Icon::Minus } else { Icon::Plus },
            gui.item_rect().center(),
            theme::DIM,
        );
    }
    let wrap = |width: f32| {
        if gui.item_rect_max()[0] + gui.px(3.0) + width > right {
            gui.dummy([side; 2]);
        }
        gui.same_line_with_spacing(0.0, gui.px(3.0));
    };
    let mut clicked = None;
    let mut removed = None;
    let _fill = gui.push_style_color(imgui::StyleColor::Button, theme::FIELD);
    for (index, control) in controls.iter().enumerate() {
        let _id = gui.push_id_usize(index);
        let width = gui.calc_text_size(control)[0] + gui.px(14.0);
        wrap(width);
        clicked = gui.button_with_size("##control", [width, 0.0]).then_some(index).or(clicked);
        removed = gui.is_item_clicked_with_button(MouseButton::Right).then_some(index).or(removed);
        gui.draw_truncated_text(
            control,
            gui.item_rect(),
            0.5,
            if Controls::is_valid_name(control) { theme::TEXT } else { theme::ERROR },
        );
        gui.mark(format_args!("{label}{control}"));
        gui.draw_tooltip("Click to bind another control in its place, or right-click to remove it");
    }
    wrap(side);
    clicked = gui
        .draw_icon_button(Icon::Plus, "Add a control", false)
        .then_some(controls.len())
        .or(clicked);
    gui.mark(label);
    removed.map(|index| controls.remove(index));
    clicked
}
