//! The editor's windows. Each can be used alone, with an [`EditorContext`](crate::EditorContext).

mod animation;
mod browser;
mod console;
mod drag;
mod file_history;
mod hierarchy;
mod history;
mod inspector;
mod panel;
mod profiler;
mod settings;
mod sheet;
mod tiles;
mod viewport;

use imgui::WindowFocusedFlags;

pub(crate) use self::browser::FileOperation;
pub use self::{
    animation::AnimationPanel,
    browser::{AssetBrowser, BrowserEntry},
    console::ConsolePanel,
    file_history::FileHistoryPanel,
    hierarchy::HierarchyPanel,
    history::HistoryPanel,
    inspector::InspectorPanel,
    panel::{Panel, PanelFrame},
    profiler::ProfilerPanel,
    settings::SettingsPanel,
    tiles::TilePalette,
    viewport::{Config, SceneViewport, ViewportCamera},
};
use crate::{document::labels::format_title, gui::Gui};

/// Returns `stem`, with the lowest free number appended if it is taken.
fn make_unique_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{stem} {number}"));
    std::iter::once(stem.to_owned())
        .chain(numbered)
        .find(|name| !is_taken(name))
        .unwrap_or_default()
}

/// Returns whether the current panel has keyboard focus.
fn has_keyboard_focus(gui: &Gui) -> bool {
    gui.is_window_focused_with_flags(WindowFocusedFlags::CHILD_WINDOWS)
}
