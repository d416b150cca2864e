//! Thin wrappers over wgpu: the device, the window surface, render targets, storage buffers and
//! pipeline helpers.

pub(crate) mod device;
pub(crate) mod error;
pub(crate) mod image;
pub(crate) mod pipeline;
pub(crate) mod stats;
pub(crate) mod storage_buffer;
pub(crate) mod surface;
pub(crate) mod target;
