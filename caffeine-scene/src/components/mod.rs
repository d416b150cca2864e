//! The built-in components and scene settings, as plain data.

pub(crate) mod animation;
pub(crate) mod audio;
pub(crate) mod physics2d;
pub(crate) mod scripts;
pub(crate) mod settings;
