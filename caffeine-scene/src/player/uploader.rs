//! [`AssetUploader`], which supplies a renderer with the textures, models and fonts that it needs.

use caffeine_assets::{
    AssetLoader, AssetRequests, AssetType, Diagnostic, FileError, FontLoader, LoadProgress,
    MaterialTextureLoader, Model, ModelLoader, PreparedModel, SpriteTextureLoader,
};
use caffeine_ecs::AssetId;
use caffeine_render::SceneRenderer;
use foldhash::{HashMap, HashSet};

use super::preload::PrefabReferencesLoader;
use crate::document::{asset_references::AssetReferences, references::is_asset_missing};

/// Requests the assets that one renderer needs, and uploads them when they have loaded or reloaded.
///
/// An asset that fails to reload keeps its last good version. One that never loaded is marked as
/// missing in the renderer.
#[derive(Default)]
pub struct AssetUploader {
    states: HashMap<UploadKey, UploadState>,
    /// The last error of each asset, so that one that is used in two ways is reported once.
    errors: HashMap<AssetId, (Usage, FileError)>,
    is_waiting: bool,
    /// Preloads that have not been requested yet.
    preload_queue: AssetReferences,
    /// Every preload since all were last complete.
    preloads: HashSet<UploadKey>,
    pending_preloads: HashSet<UploadKey>,
    events: Vec<UploadEvent>,
}

/// What [`AssetUploader::update`] did.
#[derive(Debug)]
pub enum UploadEvent {
    /// A sprite texture with this width and height was uploaded.
    SpriteTexture(AssetId, [u32; 2]),
    /// A material texture was uploaded.
    MaterialTexture(AssetId),
    /// A font was set.
    Font(AssetId),
    /// A model with this [metadata](PreparedModel::metadata) was uploaded.
    Model(AssetId, Model),
    /// An asset failed to load or reload.
    Failed(AssetId),
    /// A warning or an error to log. A missing file has none, since loading a scene reports it.
    Diagnostic(Diagnostic),
}

type UploadKey = (AssetId, Usage);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Usage {
    SpriteTexture,
    MaterialTexture,
    Font,
    Model,
    /// Only preloaded: the assets that it references are uploaded.
    Prefab,
}

#[derive(Clone, Copy, PartialEq)]
enum UploadState {
    Pending,
    Uploaded,
    Failed,
}

impl UploadEvent {
    /// Returns the diagnostic, if this event is one.
    pub fn into_diagnostic(self) -> Option<Diagnostic> {
        match self {
            Self::Diagnostic(diagnostic) => Some(diagnostic),
            _ => None,
        }
    }
}

impl AssetUploader {
    /// Uploads the results in `requests`, and requests what `renderer` lacks. It does not block.
    pub fn update(
        &mut self,
        renderer: &mut SceneRenderer,
        requests: &mut AssetRequests,
    ) -> Vec<UploadEvent> {
        // A new request needs a poll to start, and that poll can yield a result.
        loop {
            requests.poll();
            self.upload_results(renderer, requests);
            let has_requested = self.request_required_assets(renderer, requests);
            if !(self.request_preloads(requests) || has_requested) {
                return std::mem::take(&mut self.events);
            }
        }
    }

    /// Like [`update`](Self::update), but blocks until the renderer [is ready](Self::is_ready).
    pub fn wait_until_ready(
        &mut self,
        renderer: &mut SceneRenderer,
        requests: &mut AssetRequests,
    ) -> Vec<UploadEvent> {
        let mut events = self.update(renderer, requests);
        while self.is_waiting && requests.wait_for_load() {
            events.extend(self.update(renderer, requests));
        }
        events
    }

    /// Returns whether, at the last update, every asset that the renderer uses had loaded or failed.
    pub fn is_ready(&self) -> bool {
        !self.is_waiting
    }

    /// Loads the assets `ids` before anything uses them, starting at the next update: textures for
    /// sprites, fonts, models with their textures, and what prefabs reference. Other ids are ignored.
    pub fn preload(&mut self, ids: impl IntoIterator<Item = AssetId>) {
        self.preload_references(AssetReferences {
            assets: ids.into_iter().collect(),
            ..AssetReferences::default()
        });
    }

    /// Like [`preload`](Self::preload), with textures for materials too.
    pub fn preload_references(&mut self, references: AssetReferences) {
        if self.pending_preloads.is_empty() {
            self.preloads.clear();
        }
        self.enqueue_preloads(references);
    }

    /// Returns how many preloads have loaded or failed, counted since all were last complete. The
    /// total grows as models and prefabs reveal their references.
    pub fn preload_progress(&self) -> LoadProgress {
        let AssetReferences { assets, material_textures } = &self.preload_queue;
        LoadProgress {
            done: self.preloads.len() - self.pending_preloads.len(),
            total: self.preloads.len() + assets.len() + material_textures.len(),
        }
    }

    fn enqueue_preloads(&mut self, references: AssetReferences) {
        self.preload_queue.assets.extend(references.assets);
        self.preload_queue.material_textures.extend(references.material_textures);
    }

    /// Returns whether it made a new request.
    fn request_required_assets(
        &mut self,
        renderer: &SceneRenderer,
        requests: &mut AssetRequests,
    ) -> bool {
        let required = [
            (Usage::Model, renderer.wanted_meshes()),
            (Usage::SpriteTexture, renderer.sprites().wanted_textures()),
            (Usage::MaterialTexture, renderer.wanted_material_textures()),
            (Usage::Font, renderer.sprites().wanted_fonts()),
        ];
        self.is_waiting = required.iter().any(|(_, ids)| !ids.is_empty());
        let mut has_requested = false;
        for (usage, ids) in required {
            for id in ids {
                has_requested |= self.request((id, usage), requests);
            }
        }
        has_requested
    }

    /// Returns whether it made a new request.
    fn request_preloads(&mut self, requests: &mut AssetRequests) -> bool {
        let Some(reader) = requests.reader() else { return false };
        let AssetReferences { assets, material_textures } = std::mem::take(&mut self.preload_queue);
        let get_usage = |id| match reader.catalog().get_available_record(id)?.kind {
            AssetType::Texture => Some(Usage::SpriteTexture),
            AssetType::Font => Some(Usage::Font),
            AssetType::Mesh => Some(Usage::Model),
            AssetType::Prefab => Some(Usage::Prefab),
            _ => None,
        };
        let keys: Vec<_> = (assets.into_iter().filter_map(|id| Some((id, get_usage(id)?))))
            .chain(material_textures.into_iter().map(|id| (id, Usage::MaterialTexture)))
            .collect();
        let mut has_requested = false;
        for key in keys {
            let state = self.states.get(&key);
            if self.preloads.insert(key) && state.is_none_or(|&state| state == UploadState::Pending)
            {
                self.pending_preloads.insert(key);
                has_requested |= self.request(key, requests);
            }
        }
        has_requested
    }

    /// Requests an asset unless it is pending, and returns whether it did.
    fn request(&mut self, key: UploadKey, requests: &mut AssetRequests) -> bool {
        /// An existing request has already delivered its result, so it is replaced.
        fn restart<L: AssetLoader>(requests: &mut AssetRequests, id: AssetId) {
            requests.release::<L>(id);
            requests.request::<L>(id);
        }

        if self.states.insert(key, UploadState::Pending) == Some(UploadState::Pending) {
            return false;
        }
        match key {
            (id, Usage::SpriteTexture) => restart::<SpriteTextureLoader>(requests, id),
            (id, Usage::MaterialTexture) => restart::<MaterialTextureLoader>(requests, id),
            (id, Usage::Font) => restart::<FontLoader>(requests, id),
            (id, Usage::Model) => restart::<ModelLoader>(requests, id),
            (id, Usage::Prefab) => restart::<PrefabReferencesLoader>(requests, id),
        }
        true
    }

    fn upload_results(&mut self, renderer: &mut SceneRenderer, requests: &mut AssetRequests) {
        for (id, result) in requests.take::<ModelLoader>() {
            let uploaded =
                result.and_then(|model| self.upload_model(id, model, renderer, requests));
            self.record_result((id, Usage::Model), uploaded, renderer, requests);
        }
        for (id, result) in requests.take::<SpriteTextureLoader>() {
            let uploaded = result.map(|texture| {
                renderer.sprites_mut().set_texture(id, &texture);
                UploadEvent::SpriteTexture(id, texture.size())
            });
            self.record_result((id, Usage::SpriteTexture), uploaded, renderer, requests);
        }
        for (id, result) in requests.take::<MaterialTextureLoader>() {
            let uploaded = result.map(|texture| {
                renderer.set_material_texture(id, &texture);
                UploadEvent::MaterialTexture(id)
            });
            self.record_result((id, Usage::MaterialTexture), uploaded, renderer, requests);
        }
        for (id, result) in requests.take::<FontLoader>() {
            let uploaded = result.map(|font| {
                renderer.sprites_mut().set_font(id, &font);
                UploadEvent::Font(id)
            });
            self.record_result((id, Usage::Font), uploaded, renderer, requests);
        }
        for (id, result) in requests.take::<PrefabReferencesLoader>() {
            requests.release::<PrefabReferencesLoader>(id);
            self.states.remove(&(id, Usage::Prefab));
            self.pending_preloads.remove(&(id, Usage::Prefab));
            // The error of a broken prefab is reported when it is spawned.
            self.enqueue_preloads(result.unwrap_or_default());
        }
    }

    fn upload_model(
        &mut self,
        id: AssetId,
        PreparedModel { mesh, metadata, .. }: PreparedModel,
        renderer: &mut SceneRenderer,
        requests: &AssetRequests,
    ) -> Result<UploadEvent, FileError> {
        let warnings = metadata.warnings.iter().cloned().map(Diagnostic::warning);
        self.events.extend(warnings.map(UploadEvent::Diagnostic));
        if let Err(error) = renderer.set_mesh(id, &mesh) {
            // The renderer has dropped the previous version.
            self.states.remove(&(id, Usage::Model));
            let path = requests.reader().map(|reader| reader.get_asset_path(id));
            return Err(FileError::new(&path.unwrap_or_default(), error));
        }
        if self.pending_preloads.contains(&(id, Usage::Model)) {
            self.preload_queue.material_textures.extend(metadata.textures());
        }
        Ok(UploadEvent::Model(id, metadata))
    }

    fn record_result(
        &mut self,
        key @ (id, usage): UploadKey,
        result: Result<UploadEvent, FileError>,
        renderer: &mut SceneRenderer,
        requests: &AssetRequests,
    ) {
        self.pending_preloads.remove(&key);
        let mut error = match result {
            Ok(event) => {
                self.states.insert(key, UploadState::Uploaded);
                self.errors.remove(&id);
                return self.events.push(event);
            }
            Err(error) => error,
        };
        self.events.push(UploadEvent::Failed(id));
        let is_duplicate = (self.errors.get(&id))
            .is_some_and(|(last_usage, last_error)| *last_usage != usage && *last_error == error);
        if !is_duplicate {
            self.errors.insert(id, (usage, error.clone()));
        }
        if self.states.get(&key) == Some(&UploadState::Uploaded) {
            error.error.cause += ". The last good version is still shown";
        } else {
            self.states.insert(key, UploadState::Failed);
            match usage {
                Usage::SpriteTexture => renderer.sprites_mut().set_texture_missing(id),
                Usage::MaterialTexture => renderer.set_material_texture_missing(id),
                Usage::Font => renderer.sprites_mut().set_font_missing(id),
                Usage::Model => renderer.set_mesh_missing(id),
                Usage::Prefab => {}
            }
        }
        let is_missing =
            requests.reader().is_some_and(|reader| is_asset_missing(reader.catalog(), id));
        if !is_duplicate && !is_missing {
            self.events.push(UploadEvent::Diagnostic(Diagnostic::error(error)));
        }
    }
}
