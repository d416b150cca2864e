//! Renders a world to an image, for screenshots and the `render` command.

use caffeine_assets::{AssetReader, AssetRequests, Diagnostic};
use caffeine_ecs::World;
use caffeine_render::{
    Display, Image, RenderDevice, RenderError, RenderPasses, RenderTarget, SceneCamera,
    SceneRenderer,
};

use super::uploader::{AssetUploader, UploadEvent};
use crate::components::settings::frame_settings;

/// The camera of an image, and how its view is scaled to the image.
pub(crate) struct ImageView<'a> {
    pub(crate) camera: &'a SceneCamera,
    pub(crate) display: Display,
    /// The image's width and height in pixels.
    pub(crate) size: [u32; 2],
    /// Image pixels per logical pixel.
    pub(crate) scale_factor: f32,
}

/// Renders `world` once to an image.
///
/// An asset that fails to load is drawn as a placeholder, and is reported in `diagnostics`.
pub(crate) fn render_to_image(
    world: &mut World,
    ImageView { camera, display, size: [width, height], scale_factor }: ImageView,
    passes: &RenderPasses,
    assets: &AssetReader,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Image, RenderError> {
    let device = RenderDevice::new()?;
    let target = RenderTarget::new(&device, width, height)?;
    let mut renderer = SceneRenderer::with_passes(&device, passes);
    renderer.sprites_mut().set_display(display);
    renderer.sprites_mut().set_scale_factor(scale_factor);
    renderer.set_camera(camera.active());
    renderer.sync(world);

    let mut requests = AssetRequests::new(assets.clone());
    let events = AssetUploader::default().wait_until_ready(&mut renderer, &mut requests);
    let mut load_diagnostics: Vec<_> =
        events.into_iter().filter_map(UploadEvent::into_diagnostic).collect();
    // Loads finish in any order, and models that share an MTL file repeat its warnings.
    load_diagnostics.sort_by_cached_key(Diagnostic::to_string);
    load_diagnostics.dedup();
    diagnostics.extend(load_diagnostics);

    renderer.draw(&target, &frame_settings(world))?;
    target.read_back(&device)
}
