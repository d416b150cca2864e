//! Dear ImGui on wgpu, and the theme and widgets that all panels share.

mod dialog;
mod drawing;
mod expression;
mod file_dialog;
mod fonts;
mod frame;
mod images;
mod integration;
mod keys;
mod name_prompt;
mod number_field;
pub(crate) mod raw;
mod system_fonts;
pub(crate) mod task;
pub(crate) mod theme;
mod widgets;

pub(crate) use self::name_prompt::NamePrompt;
pub(crate) use self::{
    file_dialog::{FileDialog, FileDialogKind},
    frame::{Point, WidgetRecord},
    images::UiImage,
    keys::{MOUSE_BUTTONS, PhysicalKeys},
};
pub use self::{
    frame::Gui,
    images::UiImages,
    integration::{App, ImGuiIntegration},
    raw::DockArea,
};
