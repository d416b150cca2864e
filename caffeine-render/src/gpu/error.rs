//! The renderer's error type.

/// An error from creating a render resource or drawing a frame.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RenderError {
    /// No graphics adapter can be used.
    #[error(
        "no graphics adapter was found. Install your GPU's Vulkan driver, or Mesa's software one \
         (on Debian or Ubuntu: apt install libvulkan1 mesa-vulkan-drivers). Details: {0}"
    )]
    NoAdapter(String),
    /// The device rejected a command, ran out of memory or was lost.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// An image or target is empty or too large.
    #[error("invalid size {width}×{height}: width and height must be from 1 to {limit} pixels")]
    Size {
        /// The requested width.
        width: u32,
        /// The requested height.
        height: u32,
        /// The maximum width and height.
        limit: u32,
    },
    /// An image's bytes do not match its size.
    #[error("invalid image data: expected {expected} bytes (4 per pixel), found {found}")]
    PixelCount {
        /// Width × height × 4.
        expected: usize,
        /// The number of bytes given.
        found: usize,
    },
    /// The font data is invalid or unsupported.
    #[error("invalid font: {0}")]
    Font(String),
    /// There are more sprites than the adapter's buffers can hold.
    #[error("too many sprites: the graphics adapter supports at most {0}")]
    TooManySprites(usize),
    /// There are more entities with meshes than the adapter's buffers can hold.
    #[error("too many entities with meshes: the graphics adapter supports at most {0}")]
    TooManyMeshes(usize),
    /// One part of a mesh does not fit in a buffer of the adapter.
    #[error(
        "the mesh part {part:?} needs {bytes} bytes in one buffer, but this graphics adapter allows {limit}"
    )]
    MeshTooLarge {
        /// The part's name.
        part: String,
        /// The size of its vertices or indices.
        bytes: u64,
        /// The adapter's maximum buffer size in bytes.
        limit: u64,
    },
}

impl RenderError {
    pub(crate) fn check_size(width: u32, height: u32, limit: u32) -> Result<(), Self> {
        let fits = width.min(height) > 0 && width.max(height) <= limit;
        fits.then_some(()).ok_or(Self::Size { width, height, limit })
    }

    pub(crate) fn device(cause: impl ToString) -> Self {
        Self::Device(cause.to_string())
    }
}
