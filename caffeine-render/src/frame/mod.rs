//! The frame: its views, its ordered passes, and the public renderers that draw it.

mod attachments;
pub(crate) mod batch_renderer;
mod builtin_passes;
pub(crate) mod component_mirror;
pub(crate) mod context;
mod frame_renderer;
pub(crate) mod pass;
mod pass_list;
pub(crate) mod preview;
pub(crate) mod render_passes;
pub(crate) mod scene_renderer;
