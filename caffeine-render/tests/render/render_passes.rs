//! Tests for the order of passes, and for custom geometry passes.

use std::sync::{Arc, Mutex};

use caffeine_ecs::{Interpolator, Transform, profile};
use caffeine_render::*;

use crate::{fixture_3d::*, fixture_passes::*};

const MARKER_COLOR: [f32; 3] = [0.0, 0.5, 0.0];

/// Logs its stage and the attachment format each time it is recorded.
struct LoggingPass(RenderStage, Arc<Mutex<Vec<(RenderStage, PassFormat)>>>);

impl RenderPass for LoggingPass {
    fn name(&self) -> &'static str {
        "Log"
    }

    fn stage(&self) -> RenderStage {
        self.0
    }

    fn record(&mut self, context: &mut FrameContext, _: &mut wgpu::RenderPass) {
        self.1.lock().unwrap().push((self.0, context.format()));
    }
}

#[test]
fn passes_run_in_stage_order_inside_profiling_scopes() {
    let mut fixture = RenderFixture3D::new();
    fixture.settings.ground_grid = true;
    fixture.spawn_floor(make_matte_material());
    fixture.world.spawn((Marker,));
    fixture.renderer.add_pass(ExpressionPass::new("color"));
    fixture.renderer.add_pass(MarkerPass::new(RenderStage::Opaque));
    let (_, timings) = profile::record(|| fixture.draw());
    let names = timings.iter().filter(|timing| timing.depth == 0).map(|timing| timing.name);
    let expected = [
        "Apply changes",
        "Shadows",
        "Opaque meshes",
        "Ground grid",
        "Markers",
        "Sprites",
        "Sprite depth",
        "Blended meshes",
        "color",
        "Tone map",
        "HUD",
        "Letterbox",
        "Submit",
    ];
    assert_eq!(names.skip_while(|&name| name != expected[0]).collect::<Vec<_>>(), expected);
}

#[test]
fn each_stage_receives_its_attachment_format() {
    use RenderStage::*;
    let mut fixture = RenderFixture3D::new();
    fixture.settings.samples = 4;
    let log = Arc::default();
    for stage in [Ui, ToneMap, Post, Transparent, Sprites, Opaque, Shadows] {
        fixture.renderer.add_pass(LoggingPass(stage, Arc::clone(&log)));
    }
    fixture.draw();
    let log = log.lock().unwrap();
    let formats = log
        .iter()
        .map(|(stage, format)| (*stage, format.color.unwrap(), format.samples, format.has_depth));
    let hdr = wgpu::TextureFormat::Rgba16Float;
    let expected = [
        (Opaque, hdr, 4, true),
        (Sprites, hdr, 4, true),
        (Transparent, hdr, 4, true),
        (Post, hdr, 1, false),
        (ToneMap, RenderTarget::FORMAT, 1, false),
        (Ui, RenderTarget::FORMAT, 1, false),
    ];
    assert_eq!(formats.collect::<Vec<_>>(), expected);
}

#[test]
fn geometry_pass_follows_its_component_and_shares_the_depth_buffer() {
    let mut fixture = RenderFixture3D::new();
    fixture.spawn_floor(make_emissive_material(1.0, 0.0, 0.0));
    let marker = fixture.world.spawn((make_transform(-2.0, 1.0, 0.0), Marker));
    fixture.draw();
    fixture.renderer.add_pass(MarkerPass::new(RenderStage::Opaque));
    fixture.take_screenshot().assert_color([-2.0, 1.0, 0.0], MARKER_COLOR);

    *fixture.get_mut(marker) = make_transform(2.0, 1.0, 0.0);
    let screenshot = fixture.take_screenshot();
    screenshot.assert_color([2.0, 1.0, 0.0], MARKER_COLOR);
    screenshot.assert_color([-2.0, 1.0, 0.0], [1.0, 0.0, 0.0]);

    *fixture.get_mut(marker) = make_transform(2.0, -1.0, 0.0);
    fixture.take_screenshot().assert_color([2.0, -1.0, 0.0], [1.0, 0.0, 0.0]);
    assert_eq!(fixture.draw().draw_calls, 2);
    fixture.world.despawn(marker);
    assert_eq!(fixture.draw().draw_calls, 1);
}

#[test]
fn sprites_hide_custom_transparent_geometry_behind_them() {
    let mut fixture = RenderFixture3D::new();
    fixture.renderer.add_pass(MarkerPass::new(RenderStage::Transparent));
    let sprite_transform = with_rotation(make_transform(0.0, 0.0, 0.0), -90.0, 0.0);
    fixture.world.spawn((sprite_transform, SpriteRenderer::default()));
    fixture.world.spawn((make_transform(-2.0, -1.0, 0.0), Marker));
    fixture.world.spawn((make_transform(2.0, 1.0, 0.0), Marker));
    let screenshot = fixture.take_screenshot();
    screenshot.assert_grey([-2.0, -1.0, 0.0], 1.0);
    screenshot.assert_color([2.0, 1.0, 0.0], MARKER_COLOR);
}

#[test]
fn pass_from_a_factory_receives_interpolated_poses() {
    let mut passes = RenderPasses::new();
    passes.add(|_| MarkerPass::new(RenderStage::Opaque));
    let logic_passes = passes.clone();
    let mut changes = std::thread::spawn(move || logic_passes.create_change_set()).join().unwrap();
    let RenderFixture3D { mut world, device, .. } = RenderFixture3D::new();
    let mut renderer = SceneRenderer::with_passes(&device, &passes);
    let marker = world.spawn((Transform::default(), Marker));
    let mut interpolator = Interpolator::new();
    for x in [2.0, 4.0] {
        world.get_mut::<Transform>(marker).unwrap().position.x = x;
        world.take_changes(&mut changes);
        interpolator.advance(&mut changes, |slot| renderer.pose(slot));
        renderer.apply(&changes);
    }
    renderer.apply(interpolator.interpolate(0.5).unwrap());
    let pose = renderer.pose(world.entity(marker).unwrap().slot()).unwrap();
    assert_eq!(pose.translation().x, 3.0);
}

#[test]
fn prepare_error_ends_the_frame() {
    struct FailingPass;
    impl RenderPass for FailingPass {
        fn name(&self) -> &'static str {
            "Failing"
        }

        fn stage(&self) -> RenderStage {
            RenderStage::Shadows
        }

        fn prepare(
            &mut self,
            _: &mut FrameContext,
            _: &mut wgpu::CommandEncoder,
        ) -> Result<(), RenderError> {
            Err(RenderError::TooManyMeshes(7))
        }
    }
    let mut fixture = RenderFixture3D::new();
    fixture.renderer.add_pass(FailingPass);
    assert_eq!(
        fixture.renderer.draw(&fixture.target, &fixture.settings),
        Err(RenderError::TooManyMeshes(7))
    );
}
