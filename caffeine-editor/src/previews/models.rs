//! Renders thumbnails of models and prefabs.

use std::{collections::HashMap, fmt::Display, sync::Arc};

use caffeine_assets::{
    AssetId, AssetManager, AssetRecord, AssetType, FileError, Fingerprint, Thumbnail,
};
use caffeine_ecs::Registry;
use caffeine_render::{MeshPreview, RenderDevice, RenderError, RenderTarget};

use super::{
    preview_scene::PreviewScene,
    thumbnails::{PreviewImage, ThumbnailCache},
};
use crate::gui::{Gui, task::BackgroundTask};

/// Loads the visible models and prefabs one at a time in the background, and renders each thumbnail
/// once.
pub(crate) struct ModelPreviews {
    device: RenderDevice,
    renderer: Option<MeshPreview>,
    /// The fingerprint of the file that each thumbnail was rendered from.
    fingerprints: HashMap<AssetId, Option<Fingerprint>>,
    /// The first asset requested in this frame whose thumbnail is missing or stale.
    next_request: Option<AssetId>,
    loading: Option<(AssetId, BackgroundTask<Result<PreviewScene, FileError>>)>,
}

impl ModelPreviews {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        Self {
            device: device.clone(),
            renderer: None,
            fingerprints: HashMap::new(),
            next_request: None,
            loading: None,
        }
    }

    /// Invalidates the thumbnail of `id`, for example because its materials changed.
    pub(crate) fn invalidate(&mut self, id: AssetId) {
        self.fingerprints.remove(&id);
    }

    pub(crate) fn update(
        &mut self,
        gui: &Gui,
        assets: &AssetManager,
        registry: &Arc<Registry>,
        thumbnails: &mut ThumbnailCache,
    ) {
        if let Some((id, loaded)) =
            self.loading.as_ref().and_then(|(id, task)| Some((*id, task.poll(gui)?)))
        {
            self.loading = None;
            let to_error = |cause: &dyn Display| FileError::new(assets.root(), cause);
            let scene = loaded.unwrap_or_else(|| Err(to_error(&"the importer panicked")));
            let preview = scene.and_then(|scene| {
                self.render_preview(gui, scene).map_err(|error| to_error(&error))
            });
            thumbnails.set(id, preview);
        }
        let next = self.next_request.take().filter(|_| self.loading.is_none());
        if let Some(&AssetRecord { id, kind, fingerprint, .. }) =
            next.and_then(|id| assets.catalog().record(id))
        {
            let reader = assets.reader();
            let registry = Arc::clone(registry);
            let load = move || match kind {
                AssetType::Prefab => PreviewScene::from_prefab(&reader, &registry, id),
                _ => PreviewScene::from_model(&reader, id),
            };
            self.fingerprints.insert(id, fingerprint);
            self.loading = Some((id, BackgroundTask::spawn(load)));
            gui.request_redraw();
        }
    }

    fn render_preview(
        &mut self,
        gui: &Gui,
        scene: PreviewScene,
    ) -> Result<Option<PreviewImage>, RenderError> {
        Ok(match scene {
            PreviewScene::Mesh(mesh, mut textures) => {
                let side = Thumbnail::MAX_SIDE * 3 / 4;
                let target = RenderTarget::new(&self.device, side, side)?;
                let renderer = self.renderer.get_or_insert_with(|| MeshPreview::new(&self.device));
                renderer.draw(&mesh, |id| textures.remove(&id), &target)?;
                Some(PreviewImage {
                    image: gui.register_render_target(&target),
                    full_size: [side; 2],
                })
            }
            PreviewScene::Sprite(image) => Some(PreviewImage::from_image(gui, &image)),
            PreviewScene::Empty => None,
        })
    }
}

impl ModelPreviews {
    /// Requests the thumbnail of `record` if it is missing or stale.
    pub(super) fn request(&mut self, gui: &Gui, record: &AssetRecord) {
        if self.fingerprints.get(&record.id) != Some(&record.fingerprint) {
            self.next_request.get_or_insert(record.id);
            gui.request_redraw();
        }
    }
}
