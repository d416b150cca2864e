//! A cache of full-size textures, for the panels that divide a sprite sheet into tiles or frames.

use std::collections::HashMap;

use caffeine_assets::{AssetId, AssetManager, FileError, Fingerprint};
use caffeine_render::{Image, RenderDevice};

use super::thumbnails::PreviewImage;
use crate::gui::{Gui, task::BackgroundTask};

/// The number of frames that a sheet stays cached after it was last shown.
const RETENTION_FRAMES: i32 = 600;

pub(crate) struct SheetCache {
    /// The adapter's maximum texture dimension, in texels.
    max_side: u32,
    entries: HashMap<AssetId, CachedSheet>,
    /// The sizes of the textures that the viewport has loaded.
    pub(crate) sizes: HashMap<AssetId, [u32; 2]>,
}

#[derive(Default)]
struct CachedSheet {
    preview: Option<PreviewImage>,
    fingerprint: Option<Fingerprint>,
    loading: Option<BackgroundTask<Result<Image, FileError>>>,
    last_frame: i32,
}

impl SheetCache {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        Self {
            max_side: device.wgpu().limits().max_texture_dimension_2d,
            entries: HashMap::new(),
            sizes: HashMap::new(),
        }
    }

    pub(crate) fn free_unused(&mut self, gui: &Gui) {
        self.entries.retain(|_, entry| gui.frame_count() - entry.last_frame < RETENTION_FRAMES);
    }

    pub(super) fn get(
        &mut self,
        gui: &Gui,
        assets: &AssetManager,
        id: AssetId,
    ) -> Option<PreviewImage> {
        let fingerprint = assets.catalog().get_available_record(id)?.fingerprint;
        let entry = self.entries.entry(id).or_default();
        entry.last_frame = gui.frame_count();
        if std::mem::replace(&mut entry.fingerprint, fingerprint) != fingerprint {
            let reader = assets.reader();
            entry.loading = Some(BackgroundTask::spawn(move || reader.load_texture(id)));
        }
        if let Some(loaded) = entry.loading.as_ref().and_then(|task| task.poll(gui)) {
            // The viewport reports a texture that does not load.
            let image = loaded.and_then(Result::ok);
            let supported_image =
                image.filter(|image| image.width().max(image.height()) <= self.max_side);
            entry.loading = None;
            entry.preview = supported_image.map(|image| PreviewImage::from_image(gui, &image));
        }
        entry.preview.clone()
    }
}
