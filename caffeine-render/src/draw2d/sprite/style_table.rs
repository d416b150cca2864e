//! A reference-counted table of quad styles, shared between sprites with equal components.

use std::hash::BuildHasher;

use caffeine_ecs::{Slot, SlotSet};
use caffeine_math::Rect2D;
use foldhash::fast::FixedState;

use super::{QuadStyle, SpriteRenderer};
use crate::{
    gpu::{device::RenderDevice, storage_buffer::StorageBuffer},
    texture::atlas::TextureAtlas,
};

const CACHE_SIZE: usize = 1 << 12;

/// Reference-counted styles, addressed by index. Deduplication is best-effort: a small
/// direct-mapped cache finds most duplicates, and is cheaper than a full hash map when all sprites
/// differ.
pub(super) struct StyleTable {
    pub(super) styles: StorageBuffer<QuadStyle>,
    /// The component that each style was built from. `None` for a free entry and for a quad's
    /// style, which is never shared.
    sources: Vec<Option<SpriteRenderer>>,
    reference_counts: Vec<u32>,
    free_indices: Vec<u32>,
    /// The index of the latest style created for each hash bucket.
    cache: Box<[u32; CACHE_SIZE]>,
    pub(super) is_pixel_art: bool,
}

impl StyleTable {
    pub(super) fn new(device: &RenderDevice) -> Self {
        Self {
            styles: StorageBuffer::new(device),
            sources: Vec::new(),
            reference_counts: Vec::new(),
            free_indices: Vec::new(),
            cache: Box::new([0; CACHE_SIZE]),
            is_pixel_art: false,
        }
    }

    #[inline]
    pub(super) fn get_source(&self, style_index: u32) -> Option<&SpriteRenderer> {
        self.sources.get(style_index as usize)?.as_ref()
    }

    /// Returns the index of a cached or new style for `sprite`, and increments its reference count.
    #[inline]
    pub(super) fn acquire(&mut self, sprite: &SpriteRenderer, atlas: &mut TextureAtlas) -> u32 {
        let bucket = hash_sprite(sprite) as usize % CACHE_SIZE;
        let style_index = self.cache[bucket];
        if self.get_source(style_index) == Some(sprite) {
            self.reference_counts[style_index as usize] += 1;
            return style_index;
        }
        let style_index = self.add(self.build_style(sprite, atlas));
        self.sources[style_index as usize] = Some(*sprite);
        self.cache[bucket] = style_index;
        style_index
    }

    /// Returns whether the style at `style_index` matches `sprite`. If only the colour differs and
    /// the style is unshared, updates it in place and returns true.
    #[inline]
    pub(super) fn try_reuse(&mut self, style_index: u32, sprite: &SpriteRenderer) -> bool {
        let index = style_index as usize;
        let differs_in_color =
            |old: &&mut SpriteRenderer| SpriteRenderer { color: old.color, ..*sprite } == **old;
        match self.sources[index].as_mut().filter(differs_in_color) {
            Some(source) if source.color == sprite.color => true,
            Some(source) if self.reference_counts[index] == 1 => {
                source.color = sprite.color;
                self.styles.set(index, self.styles.items[index].with_color(sprite.color));
                true
            }
            _ => false,
        }
    }

    /// Adds `style` with a reference count of 1, and returns its index.
    #[inline]
    pub(super) fn add(&mut self, style: QuadStyle) -> u32 {
        let style_index = self.free_indices.pop().unwrap_or_else(|| {
            self.styles.items.push(style);
            self.sources.push(None);
            self.reference_counts.push(0);
            self.reference_counts.len() as u32 - 1
        });
        self.styles.set(style_index as usize, style);
        self.reference_counts[style_index as usize] = 1;
        style_index
    }

    /// Decrements a style's reference count. At 0, the next new style reuses its index.
    #[inline]
    pub(super) fn release(&mut self, style_index: u32) {
        self.reference_counts[style_index as usize] -= 1;
        if self.reference_counts[style_index as usize] == 0 {
            self.sources[style_index as usize] = None;
            self.free_indices.push(style_index);
        }
    }

    /// Rebuilds the styles whose source `is_stale`. Returns the indices of those whose extent
    /// changed.
    pub(super) fn rebuild_styles(
        &mut self,
        is_stale: impl Fn(&SpriteRenderer) -> bool,
        atlas: &mut TextureAtlas,
    ) -> SlotSet {
        let mut resized = SlotSet::default();
        for (style_index, source) in self.sources.iter().enumerate() {
            let Some(sprite) = source.as_ref().filter(|sprite| is_stale(sprite)) else { continue };
            let style = self.build_style(sprite, atlas);
            if style.max_extent() != self.styles.items[style_index].max_extent() {
                resized.insert(Slot(style_index as u32));
            }
            self.styles.set(style_index, style);
        }
        resized
    }

    #[inline]
    fn build_style(&self, sprite: &SpriteRenderer, atlas: &mut TextureAtlas) -> QuadStyle {
        let style = QuadStyle::new(sprite, atlas.resolve(sprite.texture));
        if self.is_pixel_art { style.with_pixel_art() } else { style }
    }
}

#[inline]
fn hash_sprite(sprite: &SpriteRenderer) -> u64 {
    let Rect2D { x, y, .. } = sprite.region.unwrap_or_default();
    let [r, g, b, a] = sprite.color.to_array();
    let bits = [(x, y), (r, g), (b, a)].map(|(a, b)| (a.to_bits(), b.to_bits()));
    FixedState::default().hash_one((sprite.texture, bits, sprite.layer, sprite.flip_x))
}
