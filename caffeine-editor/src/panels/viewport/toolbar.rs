//! The viewport's toolbar: the transform tools, grid and snap settings, and the 2D/3D switch.

use caffeine_ecs::World;
use lucide_icons::Icon;

use super::{Config, ViewportCamera};
use crate::{
    commands::ids,
    context::{EditorContext, GizmoSpace, Toolbar},
    gui::{Gui, theme},
};

pub(super) fn draw_toolbar(
    gui: &Gui,
    world: &mut World,
    config: &mut Config,
    shows_colliders: &mut bool,
    camera: &mut ViewportCamera,
    context: &mut EditorContext,
) {
    let add_gap = |width: f32| gui.same_line_with_spacing(0.0, gui.px(width));
    if let Some(session) = &mut context.play.session {
        for (label, is_game, tip) in [
            ("Game", true, "Look through the scene's camera, and play"),
            ("Edit", false, "Look around the running game, and select and move things in it"),
        ] {
            if gui.draw_segment_button(&format!("{label} View"), session.is_displayed == is_game) {
                session.is_displayed = is_game;
            }
            if let Some(command) = context.commands.get(ids::SWITCH_VIEW) {
                gui.draw_tooltip(&format!("{tip} ({})", command.format_shortcut()));
            }
            add_gap(if is_game { 2.0 } else { 14.0 });
        }
        if session.is_displayed {
            return gui.dummy([0.0, gui.frame_height()]);
        }
    }
    context.draw_command_toolbar(gui, world, Toolbar::Gizmo, |_| add_gap(2.0));
    add_gap(14.0);
    let (label, other) = if context.gizmo_space == GizmoSpace::World {
        ("World", GizmoSpace::Local)
    } else {
        ("Local", GizmoSpace::World)
    };
    if gui.draw_button_with_width(label, gui.px(58.0)) {
        context.gizmo_space = other;
    }
    gui.draw_tooltip("Whether the gizmo follows the world's axes or the entity's own");
    add_gap(14.0);
    config.show_grid ^= gui.draw_icon_button(Icon::Grid, "Show the grid", config.show_grid);
    add_gap(2.0);
    *shows_colliders ^= gui.draw_icon_button(Icon::Scan, "Show every collider", *shows_colliders);
    add_gap(2.0);
    if gui.draw_icon_button(Icon::Magnet, "Snapping", false) {
        gui.open_popup("snapping");
    }
    gui.popup("snapping", || {
        gui.text_colored(theme::DIM, "Hold Shift while dragging to snap by");
        let snap = &mut context.tools.snap;
        let steps = [
            ("pixels, in 2D", &mut snap.pixels),
            ("metres, in 3D", &mut snap.metres),
            ("degrees", &mut snap.degrees),
            ("of scale", &mut snap.scale),
        ];
        for (label, step) in
            steps.into_iter().chain([("pixels between grid lines", &mut config.grid_spacing)])
        {
            gui.set_next_item_width(gui.px(70.0));
            let speed = *step / 50.0;
            gui.draw_float_field(label, step, speed, [0.001, 100_000.0]);
            gui.mark(label);
        }
    });
    add_gap(14.0);
    for (label, is_3d) in [("2D", false), ("3D", true)] {
        if gui.draw_segment_button(label, camera.is_3d == is_3d) {
            camera.is_3d = is_3d;
        }
        add_gap(2.0);
    }
    if camera.is_3d {
        return gui.dummy([0.0, gui.frame_height()]);
    }
    let percent = camera.camera_2d.zoom() * 100.0;
    gui.same_line_at_right(gui.px(70.0));
    let _fill = gui.push_style_color(imgui::StyleColor::Button, theme::TRANSPARENT);
    if gui.button_with_size(
        format!("{percent:.*}%###zoom", usize::from(percent < 10.0)),
        [gui.px(70.0), 0.0],
    ) {
        camera.camera_2d.set_zoom(1.0);
        camera.camera_2d.set_position(camera.camera_2d.position().map(f32::round));
    }
    gui.mark("Reset the zoom");
    gui.draw_tooltip("Reset the zoom");
}
