//! The `render` command: renders a scene to an image without a window.

use std::path::Path;

use caffeine_assets::Diagnostic;
use caffeine_render::{Image, SceneCamera};

use super::{ToolError, check::load_scene};
use crate::{
    player::{ImageView, render_to_image},
    project::Project,
    runtime::Game,
};

/// Renders `scene` at `size` pixels through its first enabled camera, or a default camera.
///
/// A texture or model that cannot be loaded is drawn in magenta, and reported in the diagnostics.
pub fn render(
    project: &Project,
    scene: &Path,
    size: [u32; 2],
    game: impl Into<Game>,
) -> Result<(Image, Vec<Diagnostic>), ToolError> {
    let game = game.into();
    let mut assets = game.open_assets(project.root())?;
    let mut diagnostics = assets.refresh();
    let (mut world, scene_diagnostics) = load_scene(scene, game.registry(), &assets.reader())?;
    diagnostics.extend(scene_diagnostics);

    let display = project.settings().display;
    let camera = SceneCamera::start(&mut world, display.fit(size).camera_viewport());
    let image = render_to_image(
        &mut world,
        ImageView { camera: &camera, display, size, scale_factor: 1.0 },
        game.render_passes(),
        &assets.reader(),
        &mut diagnostics,
    )?;
    Ok((image, diagnostics))
}
