//! The editor's dark theme: its colour palette and ImGui style.

use caffeine_assets::Severity;
use imgui::{Direction, Style, StyleColor};
use lucide_icons::Icon;

pub(crate) type Rgba = [f32; 4];

const fn rgb(hex: u32) -> Rgba {
    [(hex >> 16) as f32 / 255.0, (hex >> 8 & 255) as f32 / 255.0, (hex & 255) as f32 / 255.0, 1.0]
}

pub(crate) const fn with_alpha([r, g, b, _]: Rgba, alpha: f32) -> Rgba {
    [r, g, b, alpha]
}

pub(crate) const TEXT: Rgba = rgb(0xe2e4e9);
pub(crate) const DIM: Rgba = rgb(0x8f949e);
pub(crate) const ACCENT: Rgba = rgb(0xe8a04c);
pub(crate) const WARNING: Rgba = rgb(0xecc660);
pub(crate) const ERROR: Rgba = rgb(0xf47c7c);
pub(crate) const PREFAB: Rgba = rgb(0x82b8ff);
pub(crate) const COLLIDER: Rgba = rgb(0x5fe0b0);
pub(crate) const BACKDROP: Rgba = rgb(0x17181c);
pub(crate) const FIELD: Rgba = rgb(0x191b1f);
pub(crate) const RAISED: Rgba = rgb(0x32353d);
pub(crate) const TRANSPARENT: Rgba = [0.0; 4];
/// X, Y and Z.
pub(crate) const AXES: [Rgba; 3] = [rgb(0xef5d62), rgb(0x7fd05a), rgb(0x559bf5)];

const PANEL: Rgba = rgb(0x23252b);
const HOVERED: Rgba = rgb(0x3d414b);
const PRESSED: Rgba = rgb(0x4a4f5b);
const LINE: Rgba = rgb(0x363941);

pub(super) fn apply_theme(style: &mut Style) {
    use StyleColor::*;

    style.window_padding = [8.0, 8.0];
    style.frame_padding = [7.0, 4.0];
    style.item_spacing = [6.0, 5.0];
    style.item_inner_spacing = [4.0, 4.0];
    style.cell_padding = [2.0, 2.0];
    style.indent_spacing = 14.0;
    style.scrollbar_size = 12.0;
    style.window_border_size = 0.0;
    style.window_menu_button_position = Direction::None;
    (style.frame_rounding, style.grab_rounding, style.tab_rounding) = (4.0, 4.0, 4.0);
    (style.window_rounding, style.popup_rounding, style.child_rounding) = (6.0, 6.0, 4.0);

    let colors: [(Rgba, &[StyleColor]); 14] = [
        (TEXT, &[Text]),
        (DIM, &[TextDisabled]),
        (PANEL, &[WindowBg, TabActive, TabUnfocusedActive]),
        (rgb(0x2a2c33), &[PopupBg]),
        (
            BACKDROP,
            &[
                MenuBarBg,
                TitleBg,
                TitleBgActive,
                TitleBgCollapsed,
                Tab,
                TabUnfocused,
                DockingEmptyBg,
            ],
        ),
        (FIELD, &[FrameBg]),
        (rgb(0x121317), &[FrameBgHovered, FrameBgActive]),
        (RAISED, &[Button, TabHovered]),
        (HOVERED, &[ButtonHovered, HeaderHovered, ScrollbarGrab]),
        (PRESSED, &[ButtonActive, HeaderActive, ScrollbarGrabHovered, ScrollbarGrabActive]),
        (LINE, &[Border, Separator, TableBorderLight, TableBorderStrong]),
        (
            ACCENT,
            &[
                CheckMark,
                SliderGrab,
                SliderGrabActive,
                SeparatorHovered,
                SeparatorActive,
                DragDropTarget,
                PlotHistogram,
                NavHighlight,
            ],
        ),
        (
            with_alpha(ACCENT, 0.28),
            &[Header, TextSelectedBg, DockingPreview, ResizeGripHovered, ResizeGripActive],
        ),
        (TRANSPARENT, &[ChildBg, ScrollbarBg, ResizeGrip, BorderShadow]),
    ];
    for (color, roles) in colors {
        for &role in roles {
            style[role] = color;
        }
    }
    style[ModalWindowDimBg] = [0.0, 0.0, 0.0, 0.55];
}

/// Returns the icon and the colour that mark a log entry of `severity`.
pub(crate) fn get_severity_style(severity: Severity) -> (Icon, Rgba) {
    match severity {
        Severity::Info => (Icon::Info, DIM),
        Severity::Warning => (Icon::AlertTriangle, WARNING),
        Severity::Error => (Icon::CircleX, ERROR),
    }
}
