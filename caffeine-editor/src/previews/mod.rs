//! [`Previews`], the thumbnails, sprite sheets and metadata of assets that panels show.

mod models;
mod preview_scene;
mod sheets;
pub(crate) mod thumbnails;

use std::{collections::HashMap, sync::Arc};

use caffeine_assets::{AssetId, AssetManager, AssetType, Model, ThumbnailLoader};
use caffeine_ecs::Registry;
use caffeine_render::{Material, MeshRenderer, RenderDevice};
use caffeine_scene::UploadEvent;

use self::{
    models::ModelPreviews,
    sheets::SheetCache,
    thumbnails::{PreviewImage, ThumbnailCache},
};
use crate::gui::Gui;

pub(crate) struct Previews {
    pub(crate) thumbnails: ThumbnailCache,
    models: ModelPreviews,
    sheets: SheetCache,
    model_metadata: HashMap<AssetId, Model>,
}

impl Previews {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        Self {
            thumbnails: ThumbnailCache::default(),
            models: ModelPreviews::new(device),
            sheets: SheetCache::new(device),
            model_metadata: HashMap::new(),
        }
    }

    /// Records the size of a loaded texture, or the metadata of a loaded model.
    pub(crate) fn record_upload(&mut self, event: UploadEvent) {
        match event {
            UploadEvent::SpriteTexture(id, size) => _ = self.sheets.sizes.insert(id, size),
            UploadEvent::Model(id, metadata) => {
                let previous_metadata = self.model_metadata.insert(id, metadata);
                if previous_metadata.is_some() {
                    self.models.invalidate(id);
                }
            }
            _ => {}
        }
    }

    /// Receives thumbnails, frees unused images, and advances the rendering of model thumbnails.
    pub(crate) fn update(
        &mut self,
        gui: &Gui,
        assets: &mut AssetManager,
        registry: &Arc<Registry>,
    ) {
        for (id, thumbnail) in assets.take::<ThumbnailLoader>() {
            self.thumbnails.receive(gui, id, thumbnail);
        }
        self.thumbnails.free_unused(gui, |id| {
            assets.release::<ThumbnailLoader>(id);
            self.models.invalidate(id);
        });
        self.sheets.free_unused(gui);
        self.models.update(gui, assets, registry, &mut self.thumbnails);
    }

    /// Returns the thumbnail of asset `id`, and requests it if it is missing or stale.
    pub(crate) fn request_thumbnail(
        &mut self,
        gui: &Gui,
        assets: &mut AssetManager,
        id: AssetId,
        kind: AssetType,
    ) -> Option<PreviewImage> {
        match kind {
            AssetType::Texture => assets.request::<ThumbnailLoader>(id),
            AssetType::Mesh | AssetType::Prefab => {
                self.models.request(gui, assets.catalog().record(id)?)
            }
            _ => return None,
        }
        self.thumbnails.get(gui, id)
    }

    /// Returns the texture `id` at full size, or its thumbnail while it loads or if it exceeds the
    /// adapter's limit.
    pub(crate) fn request_sheet(
        &mut self,
        gui: &Gui,
        assets: &mut AssetManager,
        id: AssetId,
    ) -> Option<PreviewImage> {
        let full_size = self.sheets.get(gui, assets, id);
        full_size.or_else(|| self.request_thumbnail(gui, assets, id, AssetType::Texture))
    }

    /// Returns the size in texels of a texture that the viewport or a panel has shown.
    pub(crate) fn get_texture_size(&self, id: AssetId) -> Option<[u32; 2]> {
        self.sheets.sizes.get(&id).copied().or_else(|| self.thumbnails.full_size(id))
    }

    /// Returns the nodes, part names and materials of a model that the viewport has loaded.
    pub(crate) fn get_model_metadata(&self, id: AssetId) -> Option<&Model> {
        self.model_metadata.get(&id)
    }

    /// Returns the material that `renderer` uses when its entity has no `Material`.
    pub(crate) fn get_imported_material(&self, renderer: &MeshRenderer) -> Option<&Material> {
        let mut parts = self.get_model_metadata(renderer.mesh?)?.mesh.parts.iter();
        parts
            .find(|part| renderer.mesh_part.is_empty() || part.name == renderer.mesh_part)
            .map(|part| &part.material)
    }
}
