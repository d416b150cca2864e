//! Caffeine Studio as a library: its panels, the [`SceneEditor`] that docks them, and the [`Studio`]
//! and command line around that.
//!
//! A game can show the editor over its own world, inside its own ImGui frame:
//!
//! ```
//! use caffeine_assets::AssetManager;
//! use caffeine_ecs::World;
//! use caffeine_editor::{ImGuiIntegration, SceneEditor, ViewportCamera};
//! use caffeine_render::{RenderDevice, RenderTarget};
//!
//! # let directory = tempfile::tempdir()?;
//! # let assets_path = directory.path();
//! let device = RenderDevice::noop();
//! let screen = RenderTarget::new(&device, 1280, 720)?;
//! let mut imgui = ImGuiIntegration::new(&device, RenderTarget::FORMAT);
//! let mut editor = SceneEditor::new(&device, AssetManager::open(assets_path)?, assets_path);
//! let (mut world, mut camera) = (World::new(), ViewportCamera::new());
//!
//! let gui = imgui.begin_frame(screen.size(), std::time::Duration::from_millis(16));
//! editor.render(&gui, &mut world, &mut camera);
//! imgui.end_frame(&screen)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod app;
mod commands;
mod context;
mod document;
mod gui;
mod panels;
mod play;
mod previews;
pub mod testing;
mod workspace;

pub use app::{OpenProject, Studio, cli::CommandLine};
pub use context::{
    Command, EditorContext, GizmoMode, GizmoSpace, RegistrationError, Shortcut, ShortcutScope,
    Snap, Tools,
};
pub use document::{history::History, selection::Selection};
pub use gui::{App, DockArea, Gui, ImGuiIntegration, UiImages};
pub use imgui;
pub use panels::{
    AnimationPanel, AssetBrowser, BrowserEntry, Config, ConsolePanel, FileHistoryPanel,
    HierarchyPanel, HistoryPanel, InspectorPanel, Panel, PanelFrame, ProfilerPanel, SceneViewport,
    SettingsPanel, TilePalette, ViewportCamera,
};
pub use workspace::SceneEditor;
