//! The size limits of a scene, enforced on both load and save.

use caffeine_assets::FormatError;
use caffeine_render::TileGrid;

/// The maximum number of entities in a scene.
pub const MAX_ENTITIES: usize = 2_000_000;
/// At 4 KiB per chunk, this equals the 2 GiB limit on a decompressed file.
const MAX_CHUNKS: u64 = 2 * TileGrid::MAX_CHUNKS;
/// The maximum number of components per entity or fields per component. It bounds linear searches.
pub(super) const MAX_KEYS: usize = 1024;

/// The counts that are checked against a scene's limits. One line of a file can add a lot to
/// either.
#[derive(Clone, Copy, Default)]
pub(crate) struct SceneSize {
    pub(crate) entity_count: usize,
    /// The total over all tile maps.
    pub(crate) chunk_count: u64,
}

impl SceneSize {
    pub(crate) fn from_entity_count(entities: usize) -> Self {
        Self { entity_count: entities, chunk_count: 0 }
    }

    /// Adds `other`, and fails if the sum exceeds a limit.
    #[inline]
    pub(crate) fn add(&mut self, other: Self) -> Result<(), FormatError> {
        self.entity_count = self.entity_count.saturating_add(other.entity_count);
        self.chunk_count = self.chunk_count.saturating_add(other.chunk_count);
        check_entity_count(self.entity_count)?;
        (self.chunk_count <= MAX_CHUNKS).then_some(()).ok_or_else(|| {
            FormatError::new(format_args!(
                "the scene's tile maps are past the limit of 2 GiB, or {MAX_CHUNKS} chunks of 32×32: found at least {}", self.chunk_count
            ))
        })
    }

    /// Returns whether `map_count` more tile maps fit, even if each has the maximum size.
    pub(super) fn has_capacity_for_maps(&self, map_count: usize) -> bool {
        self.chunk_count + map_count as u64 * TileGrid::MAX_CHUNKS <= MAX_CHUNKS
    }

    pub(crate) fn add_chunks(&mut self, chunks: u64) -> Result<(), FormatError> {
        self.add(Self { entity_count: 0, chunk_count: chunks })
    }
}

#[inline]
pub(crate) fn check_entity_count(count: usize) -> Result<(), FormatError> {
    (count <= MAX_ENTITIES)
        .then_some(())
        .ok_or_else(|| FormatError::new("the scene is past the limit of 2 million entities"))
}

#[inline]
pub(super) fn check_key_count(count: usize) -> Result<(), FormatError> {
    (count <= MAX_KEYS).then_some(()).ok_or_else(|| {
        FormatError::new(format_args!(
            "{count} entries are past the limit of {MAX_KEYS} components or fields"
        ))
    })
}
