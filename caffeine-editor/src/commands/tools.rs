//! The commands that select the gizmo mode and the tile tool.

use heck::ToSnakeCase;
use imgui::Key;
use lucide_icons::Icon;

use super::panel_titles;
use crate::context::{
    Brush, Command, GizmoMode, Shortcut, ShortcutScope, StampTransform, TileTool, Toolbar,
};

pub(super) fn list_tool_commands() -> [Command; 12] {
    [
        create_gizmo_command(GizmoMode::None, "Select", Key::Q, Icon::MousePointer2),
        create_gizmo_command(GizmoMode::Translate, "Move", Key::W, Icon::Move),
        create_gizmo_command(GizmoMode::Rotate, "Rotate", Key::E, Icon::RotateCcw),
        create_gizmo_command(GizmoMode::Scale, "Scale", Key::R, Icon::Scaling),
        create_paint_command(TileTool::Brush, "Brush", Key::B, Icon::Paintbrush),
        create_paint_command(TileTool::Rectangle, "Rectangle", Key::U, Icon::RectangleHorizontal),
        create_paint_command(TileTool::Fill, "Fill", Key::G, Icon::PaintBucket),
        create_paint_command(TileTool::Eraser, "Eraser", Key::D, Icon::Eraser),
        create_paint_command(TileTool::Picker, "Picker", Key::I, Icon::Pipette),
        create_stamp_command(
            StampTransform::X,
            "Flip Left to Right",
            Key::X,
            Icon::FlipHorizontal2,
        ),
        create_stamp_command(StampTransform::Y, "Flip Top to Bottom", Key::Y, Icon::FlipVertical2),
        create_stamp_command(StampTransform::Clockwise, "Turn Clockwise", Key::Z, Icon::RotateCw),
    ]
}

fn create_gizmo_command(mode: GizmoMode, label: &str, key: Key, icon: Icon) -> Command {
    Command::new(format!("tool.{}", label.to_snake_case()), label, move |_, _, context| {
        context.gizmo_mode = mode;
        context.tools.brush.tool = None;
    })
    .with_palette_label(format!("{label} Tool"))
    .with_shortcut(Shortcut::new(key))
    .with_scope(ShortcutScope::Panels(&[panel_titles::VIEWPORT]))
    .in_toolbar(Toolbar::Gizmo, icon, move |context| {
        context.gizmo_mode == mode && context.tools.brush.tool.is_none()
    })
}

fn create_paint_command(tool: TileTool, label: &str, key: Key, icon: Icon) -> Command {
    create_tile_command(label, key, move |brush| brush.tool = Some(tool)).in_toolbar(
        Toolbar::Tiles,
        icon,
        move |context| context.tools.brush.tool == Some(tool),
    )
}

fn create_stamp_command(transform: StampTransform, label: &str, key: Key, icon: Icon) -> Command {
    create_tile_command(label, key, move |brush| {
        brush.stamp = brush.stamp.to_transformed(transform)
    })
    .in_toolbar(Toolbar::Tiles, icon, |_| false)
}

fn create_tile_command(
    label: &str,
    key: Key,
    change_brush: impl Fn(&mut Brush) + 'static,
) -> Command {
    Command::new(format!("tiles.{}", label.to_snake_case()), label, move |_, _, context| {
        change_brush(&mut context.tools.brush)
    })
    .with_palette_label(format!("Tiles: {label}"))
    .with_shortcut(Shortcut::new(key))
    .with_scope(ShortcutScope::Panels(&[panel_titles::VIEWPORT, panel_titles::TILE_PALETTE]))
}
