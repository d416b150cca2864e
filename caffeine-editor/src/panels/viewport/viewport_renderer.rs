//! The viewport's renderer: its render target, synchronization with the world, and asset uploads.

use std::time::Instant;

use caffeine_assets::AssetId;
use caffeine_ecs::{ChangeSet, EntityId, EntityRef, Interpolator, World};
use caffeine_math::{Mat4, Vec3};
use caffeine_render::{
    Camera, Display, DrawStats, FrameSettings, RayHit, RenderDevice, RenderError, RenderTarget,
    SceneRenderer, Staging,
};
use caffeine_scene::{AssetUploader, UploadEvent, frame_settings};
use imgui::TextureId;

use super::{drops::PendingDrops, view::ViewportProjection};
use crate::{
    context::EditorContext,
    gui::{Gui, UiImage},
    play::PlaySession,
};

/// The settings that an image is rendered with. The `Staging` is present in the edit view only.
type ViewportRenderSettings = (FrameSettings, Display, Option<Staging>);

pub(super) struct ViewportRenderer {
    device: RenderDevice,
    renderer: SceneRenderer,
    changes: ChangeSet,
    interpolator: Interpolator,
    /// The sequence number of the last game update that was applied.
    update_sequence: Option<u64>,
    /// The interpolation factor of the image: 0.0 is the previous update and 1.0 the latest.
    interpolation_factor: f32,
    render_target: Option<(RenderTarget, UiImage)>,
    /// The camera matrix and settings of the current image, or `None` once it is stale. An
    /// unchanged scene is not rendered again.
    image_key: Option<(Mat4, ViewportRenderSettings)>,
    /// The display's scale factor when the current image was rendered.
    scale_factor: f32,
    uploader: AssetUploader,
    /// The assets that failed to load since the last `receive_assets`.
    failed_assets: Vec<AssetId>,
    /// The context's generation of render passes that `renderer` has.
    render_pass_generation: u64,
    /// The last render error, so that a persistent error is logged once and not each frame.
    last_error: Option<RenderError>,
    pub(super) stats: DrawStats,
}

impl ViewportRenderer {
    pub(super) fn new(device: &RenderDevice) -> Self {
        Self {
            device: device.clone(),
            renderer: SceneRenderer::new(device),
            changes: SceneRenderer::change_set(),
            interpolator: Interpolator::new(),
            update_sequence: None,
            interpolation_factor: 1.0,
            render_target: None,
            image_key: None,
            scale_factor: 1.0,
            uploader: AssetUploader::default(),
            failed_assets: Vec::new(),
            render_pass_generation: 0,
            last_error: None,
            stats: DrawStats::default(),
        }
    }

    pub(super) fn target(&self) -> Option<&RenderTarget> {
        self.render_target.as_ref().map(|(target, _)| target)
    }

    /// Resizes the render target to `[width, height]`, and returns its ImGui texture id.
    pub(super) fn prepare_target(
        &mut self,
        gui: &Gui,
        [width, height]: [u32; 2],
        context: &mut EditorContext,
    ) -> Option<TextureId> {
        if self.target().map(RenderTarget::size) != Some([width, height]) {
            self.image_key = None;
            let target = RenderTarget::new(&self.device, width, height);
            self.render_target = self
                .log_new_error(target, context)
                .map(|target| (target.clone(), gui.register_render_target(&target)));
        }
        self.render_target.as_ref().map(|(_, image)| image.id)
    }

    /// Applies the changes in `world` to the renderer. During a play `session`, poses are
    /// interpolated between ticks.
    pub(super) fn sync(&mut self, world: &mut World, session: Option<&PlaySession>) {
        let update_sequence = session.map(|session| session.update_count);
        let is_new_tick =
            std::mem::replace(&mut self.update_sequence, update_sequence) != update_sequence;
        world.apply_changes(&mut self.changes, |changes| {
            if is_new_tick || !changes.is_empty() {
                self.image_key = None;
                if session.is_some() {
                    self.interpolator.advance(changes, |slot| self.renderer.pose(slot));
                }
                self.renderer.apply(changes);
            }
        });
        // The edit view shows the latest poses, since the gizmos are drawn there.
        let interpolation_factor = session.map(|session| {
            if session.is_displayed {
                session.camera_interpolator.compute_interpolation_factor(Instant::now())
            } else {
                1.0
            }
        });
        if let Some(poses) = interpolation_factor
            .and_then(|interpolation_factor| self.interpolator.interpolate(interpolation_factor))
        {
            self.renderer.apply(poses);
            self.image_key = None;
        }
        self.interpolation_factor = interpolation_factor.unwrap_or(1.0);
    }

    /// Renders `world` for editing.
    pub(super) fn draw_scene(
        &mut self,
        view: &ViewportProjection,
        world: &mut World,
        context: &mut EditorContext,
        show_grid: bool,
    ) {
        self.sync(world, context.play.active_session());
        let settings = FrameSettings {
            ground_grid: show_grid && view.is_3d,
            headlight: true,
            ..frame_settings(world)
        };
        let render_settings = (settings, context.manifest.display_settings(), Some(view.staging));
        self.draw_with_camera(view.gui, view.camera, render_settings, context);
    }

    /// Renders the running game through its own camera.
    pub(super) fn draw_game(&mut self, gui: &Gui, mirror: &mut World, context: &mut EditorContext) {
        let Some(session) = context.play.active_session() else { return };
        self.sync(mirror, Some(session));
        let camera = session.camera_interpolator.interpolate_camera(self.interpolation_factor);
        let view = session.camera_interpolator.view();
        let render_settings = (view.settings, view.display, None);
        // Keep the last image while assets load, as the player does, so that a spawned sprite is
        // never drawn without its texture.
        self.upload_assets(gui, context);
        if self.uploader.is_ready() {
            self.draw_with_camera(gui, camera.active(), render_settings, context);
        }
    }

    fn draw_with_camera(
        &mut self,
        gui: &Gui,
        camera: &dyn Camera,
        mut render_settings: ViewportRenderSettings,
        context: &mut EditorContext,
    ) {
        render_settings.0.background.a = 1.0;
        if std::mem::replace(&mut self.scale_factor, gui.scale_factor) != gui.scale_factor {
            self.image_key = None;
        }
        let image_key = (camera.view_projection_matrix(), render_settings);
        let (settings, display, staging) = render_settings;
        if self.image_key.replace(image_key) == Some(image_key) {
            return;
        }
        self.renderer.set_camera(camera);
        self.renderer.sprites_mut().set_display(display);
        self.renderer.sprites_mut().set_scale_factor(self.scale_factor);
        self.renderer.sprites_mut().set_editing(staging);
        let result =
            self.render_target.as_ref().map(|(target, _)| self.renderer.draw(target, &settings));
        self.stats =
            result.and_then(|result| self.log_new_error(result, context)).unwrap_or_default();
        self.upload_assets(gui, context);
    }

    /// Applies the game's render passes, uploads the assets that have loaded, and cancels the drops
    /// of those that failed.
    pub(super) fn receive_assets(
        &mut self,
        gui: &Gui,
        drops: &mut PendingDrops,
        context: &mut EditorContext,
    ) {
        if self.render_pass_generation != context.render_pass_generation {
            let passes = context.play.game.render_passes();
            self.render_pass_generation = context.render_pass_generation;
            self.renderer = SceneRenderer::with_passes(&self.device, passes);
            self.changes = passes.create_change_set();
            self.interpolator = Interpolator::new();
            self.uploader = AssetUploader::default();
            self.image_key = None;
        }
        if let Some(session) = context.play.active_session() {
            self.uploader.sync_scene_preload(session.camera_interpolator.view());
        }
        self.upload_assets(gui, context);
        for id in self.failed_assets.drain(..) {
            drops.cancel_model(id);
        }
    }

    fn upload_assets(&mut self, gui: &Gui, context: &mut EditorContext) {
        let events = self.uploader.update(&mut self.renderer, context.assets.requests_mut());
        if !events.is_empty() {
            self.image_key = None;
        }
        if !events.is_empty() || context.assets.progress().is_some() {
            gui.request_redraw();
        }
        for event in events {
            match event {
                UploadEvent::Diagnostic(diagnostic) => context.log.push_diagnostic(diagnostic),
                UploadEvent::Failed(id) => self.failed_assets.push(id),
                event => context.previews.record_upload(event),
            }
        }
    }

    /// Returns the entity under the mouse that `accepts` allows, and the hit point.
    pub(super) fn pick(
        &self,
        world: &World,
        view: &ViewportProjection,
        accepts: impl Fn(EntityRef) -> bool,
    ) -> Option<(EntityId, Vec3)> {
        let ray = view.screen_to_ray(view.gui.mouse_position());
        let RayHit { slot, distance } = self
            .renderer
            .cast_ray_filtered(ray, &|slot| world.entity_at(slot).is_some_and(&accepts))
            .hit?;
        Some((world.entity_at(slot)?.id(), ray.point_at(distance)))
    }

    /// Returns the world-space corners of the bounding box of the entity's sprite or mesh.
    pub(super) fn get_world_corners(
        &self,
        staging: &Staging,
        entity: EntityRef,
    ) -> Option<[Vec3; 8]> {
        let local = self.renderer.local_bounds(entity.slot())?;
        let pose = staging.compute_drawn_transform(entity);
        Some(local.corners().map(|corner| pose.transform_point(corner)))
    }

    fn log_new_error<T>(
        &mut self,
        result: Result<T, RenderError>,
        context: &mut EditorContext,
    ) -> Option<T> {
        let error = result.as_ref().err().cloned();
        if std::mem::replace(&mut self.last_error, error.clone()) != error
            && let Some(error) = error
        {
            context.log.error(error);
        }
        result.ok()
    }
}
