//! The Project Navigator: the start screen, with the list of recent projects.

use std::path::PathBuf;

use caffeine_math::{Rect2D, Vec2};
use caffeine_scene::Project;
use imgui::{Condition, StyleColor, StyleVar, WindowFlags};
use lucide_icons::Icon;

use super::commands::{StudioAction, StudioCommands};
use crate::gui::{Gui, theme};

pub(super) enum NavigatorAction {
    Open(PathBuf),
    Run(StudioAction),
}

/// Draws the screen that is shown while no project is open, and returns the user's action.
pub(super) fn draw_navigator(
    gui: &Gui,
    commands: &StudioCommands,
    recent: &[Project],
    error: Option<&str>,
) -> Option<NavigatorAction> {
    let [screen_width, screen_height] = gui.io().display_size;
    let fill = gui.push_style_color(StyleColor::WindowBg, theme::BACKDROP);
    let rounding = gui.push_style_var(StyleVar::WindowRounding(0.0));
    let flags = WindowFlags::NO_DECORATION
        | WindowFlags::NO_MOVE
        | WindowFlags::NO_SAVED_SETTINGS
        | WindowFlags::NO_DOCKING
        | WindowFlags::NO_BRING_TO_FRONT_ON_FOCUS;
    let window = gui
        .window("Project Navigator")
        .position([0.0; 2], Condition::Always)
        .size([screen_width, screen_height], Condition::Always);
    let window = window.flags(flags).begin();
    drop((rounding, fill));
    let _window = window?;
    let width = gui.px(600.0).min(screen_width - gui.px(32.0));
    gui.set_cursor_pos([
        ((screen_width - width) / 2.0).round(),
        ((screen_height - gui.px(640.0)) / 2.0).max(gui.px(16.0)).round(),
    ]);
    gui.child_window("column")
        .size([width, 0.0])
        .build(|| draw_content(gui, commands, recent, error))
        .flatten()
}

fn draw_content(
    gui: &Gui,
    commands: &StudioCommands,
    recent: &[Project],
    error: Option<&str>,
) -> Option<NavigatorAction> {
    let mut action = None;
    if let Some(_font) = gui.push_large_font() {
        gui.text_colored(theme::ACCENT, Icon::Coffee.unicode().to_string());
        gui.same_line_with_spacing(0.0, gui.px(12.0));
        gui.text("Caffeine Studio");
    }
    gui.text_colored(theme::DIM, concat!("Version ", env!("CARGO_PKG_VERSION")));
    gui.dummy([0.0, gui.px(14.0)]);
    let padding = gui.push_style_var(StyleVar::FramePadding([gui.px(10.0), gui.px(9.0)]));
    if gui.draw_primary_button(commands.get_label(StudioAction::NewProject), gui.px(160.0)) {
        action = Some(NavigatorAction::Run(StudioAction::NewProject));
    }
    gui.same_line();
    if gui.draw_button_with_width(commands.get_label(StudioAction::OpenProject), gui.px(160.0)) {
        action = Some(NavigatorAction::Run(StudioAction::OpenProject));
    }
    gui.same_line_at_right(gui.frame_height());
    if gui.draw_icon_button(Icon::Settings, commands.get_label(StudioAction::Configuration), false)
    {
        action = Some(NavigatorAction::Run(StudioAction::Configuration));
    }
    padding.end();
    if let Some(error) = error {
        gui.draw_paragraph(theme::ERROR, error);
    }

    gui.dummy([0.0, gui.px(14.0)]);
    gui.draw_paragraph(theme::DIM, "Recent projects");
    gui.separator();
    if recent.is_empty() {
        gui.draw_hint("None yet. Make a project to begin.");
    }
    for (index, project) in recent.iter().enumerate() {
        let _id = gui.push_id_usize(index);
        if gui.selectable_config("##project").size([0.0, gui.px(40.0)]).build() {
            action = Some(NavigatorAction::Open(project.manifest_path().to_owned()));
        }
        gui.mark(format_args!("project:{}", project.name()));
        let row = gui.item_rect();
        let indent = gui.px(40.0);
        gui.draw_icon(Icon::Folder, Vec2::new(row.x + indent / 2.0, row.center().y), theme::ACCENT);
        let line = |top_fraction: f32| {
            Rect2D::new(
                row.x + indent,
                row.y + row.height * top_fraction,
                row.width - indent,
                row.height * 0.4,
            )
        };
        gui.draw_truncated_text(&project.name(), line(0.1), 0.0, theme::TEXT);
        gui.draw_truncated_text(&project.root().display().to_string(), line(0.5), 0.0, theme::DIM);
    }
    action
}
