//! The presenter's part of a scene preload.

use super::AssetUploader;
use crate::runtime::TickView;

impl AssetUploader {
    /// Preloads the assets of the scene that the game [preloads](crate::Level::preload_scene), if
    /// any, and reports their progress to it. Call it with the latest `view` before each
    /// [`update`](Self::update).
    pub fn sync_scene_preload(&mut self, view: &TickView) {
        let Some(handle) = &view.preload else { return };
        if let Some(references) = handle.take_references() {
            self.preload_references(references);
        }
        handle.report_progress(self.preload_progress());
    }
}
