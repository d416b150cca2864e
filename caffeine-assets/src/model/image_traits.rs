//! Classifies an image by its pixels, for MTL statements whose meaning depends on them.

use caffeine_render::Image;

/// The largest mean difference between the channels of a grey image. It allows for JPEG noise.
const MAX_GREY_CHROMA: u64 = 8;

#[derive(Clone, Copy)]
pub(super) struct ImageTraits {
    pub(super) is_grey: bool,
    pub(super) has_transparency: bool,
}

impl ImageTraits {
    pub(super) fn from_image(image: &Image) -> Self {
        let pixels = image.pixels();
        let get_chroma = |&[r, g, b, _]: &[u8; 4]| u64::from(r.max(g).max(b) - r.min(g).min(b));
        Self {
            is_grey: pixels.iter().map(get_chroma).sum::<u64>()
                <= MAX_GREY_CHROMA * pixels.len() as u64,
            has_transparency: pixels.iter().any(|pixel| pixel[3] < u8::MAX),
        }
    }
}
