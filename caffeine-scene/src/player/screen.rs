//! Renders the updates of a logic thread, with interpolation between ticks.

use caffeine_assets::{AssetReader, AssetRequests, Log};
use caffeine_ecs::{ChangeSet, Interpolator};
use caffeine_render::{
    DrawStats, RenderDevice, RenderError, RenderPasses, RenderTarget, SceneRenderer,
};

use super::uploader::{AssetUploader, UploadEvent};
use crate::runtime::{CameraInterpolator, TickUpdate};

/// Renders the updates of a [`LogicThread`](crate::LogicThread), interpolating between the last
/// two.
///
/// Assets load on worker threads, and nothing is ever drawn without its texture: [`draw`](Self::draw)
/// waits for those that it needs. To never block, draw only when [`poll_assets`](Self::poll_assets)
/// returns `true`.
pub struct GameScreen {
    /// The renderer, for supplying textures and meshes that do not come from files.
    pub renderer: SceneRenderer,
    /// The uploader, for loading assets ahead of time.
    pub uploader: AssetUploader,
    interpolator: Interpolator,
    camera_interpolator: CameraInterpolator,
    requests: AssetRequests,
    log: Log,
}

impl GameScreen {
    /// Creates a screen that loads from `assets` and reports load errors to `log`.
    pub fn new(device: &RenderDevice, assets: AssetReader, log: Log) -> Self {
        Self::with_passes(device, &RenderPasses::new(), assets, log)
    }

    /// Like [`new`](Self::new), with a game's [custom passes](crate::Game::render_passes). Start the
    /// logic thread with [`RenderPasses::create_change_set`] as its sink.
    pub fn with_passes(
        device: &RenderDevice,
        passes: &RenderPasses,
        assets: AssetReader,
        log: Log,
    ) -> Self {
        Self {
            renderer: SceneRenderer::with_passes(device, passes),
            interpolator: Interpolator::default(),
            camera_interpolator: CameraInterpolator::default(),
            uploader: AssetUploader::default(),
            requests: AssetRequests::new(assets),
            log,
        }
    }

    /// Creates the change sink to start the logic thread with.
    pub fn create_change_sink() -> ChangeSet {
        SceneRenderer::change_set()
    }

    /// Applies the next `update` to the renderer.
    pub fn receive(&mut self, update: &mut TickUpdate<ChangeSet>) {
        self.camera_interpolator.advance(update);
        self.interpolator.advance(&mut update.changes, |slot| self.renderer.pose(slot));
        self.renderer.apply(&update.changes);
    }

    /// Returns the camera interpolator, which computes the interpolation factor for a given time.
    pub fn camera_interpolator(&self) -> &CameraInterpolator {
        &self.camera_interpolator
    }

    /// Uploads the assets that have loaded, without blocking. Returns whether the latest update can
    /// be drawn without waiting.
    pub fn poll_assets(&mut self) -> bool {
        self.uploader.sync_scene_preload(self.camera_interpolator.view());
        let events = self.uploader.update(&mut self.renderer, &mut self.requests);
        self.log_diagnostics(events);
        self.uploader.is_ready()
    }

    /// Draws the game to `target`. An `interpolation_factor` of 0.0 is the previous update and 1.0
    /// the latest.
    pub fn draw(
        &mut self,
        target: &RenderTarget,
        interpolation_factor: f32,
    ) -> Result<DrawStats, RenderError> {
        if let Some(poses) = self.interpolator.interpolate(interpolation_factor) {
            self.renderer.apply(poses);
        }
        self.uploader.sync_scene_preload(self.camera_interpolator.view());
        let events = self.uploader.wait_until_ready(&mut self.renderer, &mut self.requests);
        self.log_diagnostics(events);
        self.renderer.sprites_mut().set_display(self.camera_interpolator.view().display);
        self.renderer
            .set_camera(self.camera_interpolator.interpolate_camera(interpolation_factor).active());
        self.renderer.draw(target, &self.camera_interpolator.view().settings)
    }

    /// Replaces the asset reader with a newer one, and reloads the assets that have changed.
    pub fn set_assets(&mut self, assets: AssetReader) {
        self.requests.set_reader(assets);
    }

    fn log_diagnostics(&self, events: Vec<UploadEvent>) {
        for diagnostic in events.into_iter().filter_map(UploadEvent::into_diagnostic) {
            self.log.warn(diagnostic.error);
        }
    }
}
