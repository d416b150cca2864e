//! Per-frame rendering statistics.

/// Counters for the work done to draw one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DrawStats {
    /// Draw calls issued, including those for shadows.
    pub draw_calls: usize,
    /// Sprites left after culling.
    pub sprites: usize,
    /// Tiles left after culling. A low-detail patch counts as one.
    pub tiles: usize,
    /// Tiles whose quads or low-detail colours were built.
    pub tiles_built: usize,
    /// Glyphs left after culling, counting outlines and shadows.
    pub glyphs: usize,
    /// Lines of text that needed full shaping since the last frame.
    pub lines_shaped: usize,
    /// Glyphs that were rasterised into the atlas.
    pub glyphs_rasterized: usize,
    /// Atlas texels occupied by glyphs.
    pub glyph_texels: usize,
    /// Entities with meshes left after culling.
    pub meshes: usize,
    /// The triangles of those meshes.
    pub triangles: usize,
    /// Lights left after culling.
    pub lights: usize,
    /// Shadow maps that were redrawn. A point light has six, and a directional light four.
    pub shadow_maps: usize,
    /// Bytes of sprite, entity and light data sent to the GPU.
    pub uploaded_bytes: usize,
    /// Whether a draw order was recomputed.
    pub sorted: bool,
}
