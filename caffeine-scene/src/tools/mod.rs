//! The command-line tools as library functions. None needs a display, and only [`render`] needs a
//! GPU adapter.

pub(crate) mod check;
mod conflict_check;
pub(crate) mod convert;
pub mod export;
pub(crate) mod git_setup;
pub mod import;
pub(crate) mod inspect;
mod loaded_file;
pub(crate) mod merge;
mod property_check;
pub(crate) mod render;

use caffeine_assets::FileError;
use caffeine_render::RenderError;

pub(crate) use self::check::check_assets;
pub use self::{check::check, convert::convert, inspect::inspect, merge::merge, render::render};

/// The error of a failed tool.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// Drawing failed.
    #[error(transparent)]
    Render(#[from] RenderError),
}
