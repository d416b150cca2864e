//! A cache of the asset thumbnails that are uploaded to ImGui.

use std::collections::HashMap;

use caffeine_assets::{AssetId, FileError, Thumbnail};
use caffeine_math::{Rect2D, Vec2};
use caffeine_render::Image;

use crate::gui::{Gui, Point, UiImage};

/// Above this entry count, thumbnails that were not shown in the last frames are freed.
const MAX_ENTRIES: usize = 1024;

/// The thumbnails that panels have shown recently.
#[derive(Default)]
pub(crate) struct ThumbnailCache {
    entries: HashMap<AssetId, CachedThumbnail>,
}

#[derive(Default)]
struct CachedThumbnail {
    preview: Option<PreviewImage>,
    /// The error from generating a thumbnail of the file's current content.
    error: Option<String>,
    last_frame: i32,
}

#[derive(Clone)]
pub(crate) struct PreviewImage {
    pub(crate) image: UiImage,
    /// The asset's full size in texels. `image` has the same aspect ratio.
    pub(crate) full_size: [u32; 2],
}

impl ThumbnailCache {
    pub(crate) fn get(&mut self, gui: &Gui, id: AssetId) -> Option<PreviewImage> {
        let entry = self.entries.entry(id).or_default();
        entry.last_frame = gui.frame_count();
        entry.preview.clone()
    }

    pub(crate) fn full_size(&self, id: AssetId) -> Option<[u32; 2]> {
        Some(self.entries.get(&id)?.preview.as_ref()?.full_size)
    }

    pub(crate) fn error(&self, id: AssetId) -> Option<&str> {
        self.entries.get(&id)?.error.as_deref()
    }

    pub(crate) fn receive(
        &mut self,
        gui: &Gui,
        id: AssetId,
        thumbnail: Result<Thumbnail, FileError>,
    ) {
        let to_preview = |loaded: Thumbnail| PreviewImage {
            full_size: loaded.full_size,
            ..PreviewImage::from_image(gui, &loaded.image)
        };
        self.set(id, thumbnail.map(to_preview).map(Some));
    }

    pub(crate) fn set(&mut self, id: AssetId, preview: Result<Option<PreviewImage>, FileError>) {
        let entry = self.entries.entry(id).or_default();
        entry.error = preview.as_ref().err().map(|error| error.error.to_string());
        entry.preview = preview.unwrap_or_else(|_| entry.preview.take());
    }

    pub(crate) fn free_unused(&mut self, gui: &Gui, mut on_free: impl FnMut(AssetId)) {
        if self.entries.len() > MAX_ENTRIES {
            let unused =
                self.entries.extract_if(|_, entry| entry.last_frame < gui.frame_count() - 2);
            for (id, _) in unused {
                on_free(id);
            }
        }
    }
}

impl PreviewImage {
    pub(crate) fn from_image(gui: &Gui, image: &Image) -> Self {
        Self { image: gui.upload_image(image), full_size: [image.width(), image.height()] }
    }

    /// Draws the texels of `region` as a quad with the screen positions `corners`, in the order of
    /// [`Rect2D::corners`].
    pub(crate) fn draw_region(&self, gui: &Gui, region: Rect2D, corners: [Vec2; 4], alpha: f32) {
        let size = Vec2::from(self.full_size.map(|side| side as f32));
        let [a, b, c, d] = corners.map(Point::from);
        let [u, v, w, x] = region.corners().map(|texel| Point::from(texel.component_div(&size)));
        let draw_list = gui.get_window_draw_list();
        draw_list
            .add_image_quad(self.image.id, a, b, c, d)
            .uv(u, v, w, x)
            .col([1.0, 1.0, 1.0, alpha])
            .build();
    }

    /// Draws the image at the largest size that fits in `area`. Magnification uses integer factors
    /// only.
    pub(crate) fn draw(&self, gui: &Gui, area: Rect2D) {
        let size = Vec2::from(self.full_size.map(|side| side as f32));
        let scale = area.size().component_div(&size).min();
        let size = size * if scale > 1.0 { scale.floor() } else { scale };
        let corner = (area.center() - size / 2.0).map(f32::round);
        gui.get_window_draw_list()
            .add_image(self.image.id, Point::from(corner), Point::from(corner + size))
            .build();
    }
}
