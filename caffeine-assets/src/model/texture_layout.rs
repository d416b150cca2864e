//! Reconciles the coordinates and samplers of a material's textures, for both importers.

use caffeine_math::{Mat3, Vec2};
use caffeine_render::{TextureMapping, TextureSampler};

/// The coordinates and sampler that a file specifies for one texture.
#[derive(Clone, Copy)]
pub(super) struct TextureLayout {
    pub(super) uv_set: u32,
    pub(super) transform: Mat3,
    pub(super) sampler: TextureSampler,
}

/// The texture coordinates that a part's vertices store.
///
/// The primary transform is baked into the vertices, so a material whose textures share one layout
/// needs no [`TextureMapping`].
#[derive(Clone, Copy, Default)]
pub(super) struct MaterialLayout {
    pub(super) primary: TextureLayout,
    /// The file's set that becomes `MeshPart::secondary_uvs`, untransformed.
    pub(super) secondary_uv_set: Option<u32>,
    /// A third set that a texture uses. That texture gets the primary set instead.
    pub(super) unsupported_uv_set: Option<u32>,
}

impl MaterialLayout {
    pub(super) fn new(mut primary: TextureLayout) -> Self {
        // Other textures could not recover their coordinates after a singular transform.
        if !primary.transform.determinant().is_normal() {
            primary.transform = Mat3::identity();
        }
        Self { primary, ..Self::default() }
    }

    /// Returns the mapping that gives a texture `layout`, or `None` if it needs none.
    pub(super) fn create_mapping(&mut self, layout: TextureLayout) -> Option<TextureMapping> {
        let is_primary = layout.uv_set == self.primary.uv_set;
        let is_secondary =
            !is_primary && *self.secondary_uv_set.get_or_insert(layout.uv_set) == layout.uv_set;
        if !is_primary && !is_secondary {
            self.unsupported_uv_set = Some(layout.uv_set);
        }
        let transform = if is_secondary {
            layout.transform
        } else if layout.transform == self.primary.transform {
            Mat3::identity()
        } else {
            layout.transform * self.primary.transform.try_inverse()?
        };
        let mapping = TextureMapping {
            uv_set: is_secondary.into(),
            sampler: (layout.sampler != self.primary.sampler).then_some(layout.sampler),
            ..TextureMapping::from_matrix(&transform).unwrap_or_default()
        };
        (mapping != TextureMapping::default()).then_some(mapping)
    }

    /// Applies the primary transform to `uv`. The result is finite.
    #[inline]
    pub(super) fn transform_uv(&self, uv: [f32; 2]) -> [f32; 2] {
        let [u, v, _] = (self.primary.transform * Vec2::from(uv).push(1.0)).into();
        [u, v].map(|number: f32| if number.is_finite() { number } else { 0.0 })
    }
}

impl Default for TextureLayout {
    fn default() -> Self {
        Self { uv_set: 0, transform: Mat3::identity(), sampler: TextureSampler::default() }
    }
}
