//! Tests for post passes, the HDR target and the tone map pass.

use caffeine_math::Color;
use caffeine_render::*;

use crate::{fixture_3d::*, fixture_passes::*};

/// Spawns a sprite that faces the fixture's camera and is 1.6 m wide.
fn spawn_sprite(fixture: &mut RenderFixture3D, x: f32, z: f32, color: Color) {
    let transform = with_scale(with_rotation(make_transform(x, 1.0, z), -90.0, 0.0), [0.05; 3]);
    fixture.world.spawn((transform, SpriteRenderer { color, ..Default::default() }));
}

/// Returns a scene whose floor has the linear value `brightness`, and covers the view's middle.
fn create_lit_scene(brightness: f32) -> RenderFixture3D {
    let mut fixture = RenderFixture3D::new();
    let transform = with_scale(make_transform(0.0, 0.0, 0.0), [4.0; 3]);
    fixture.spawn_mesh(BuiltinMesh::Plane, transform, make_matte_material());
    let sun = fixture.spawn_sun(-90.0, 0.0);
    let light = fixture.get_mut::<Light>(sun);
    light.intensity *= brightness;
    light.casts_shadows = false;
    fixture
}

#[track_caller]
fn assert_identity_pass_keeps_image(mut fixture: RenderFixture3D, tolerance: u8) {
    let direct = fixture.take_screenshot().image;
    fixture.renderer.add_pass(ExpressionPass::new("color"));
    let difference = compute_max_difference(&direct, &fixture.take_screenshot().image);
    assert!(difference <= tolerance, "the images differ by {difference} levels");
}

#[test]
fn identity_pass_keeps_meshes_sprites_and_background() {
    // Multisampling resolves before tone mapping, so it changes the edges of highlights.
    for (tone_mapping, brightness, samples) in [
        (ToneMapping::Neutral, 3.0, 1),
        (ToneMapping::None, 3.0, 1),
        (ToneMapping::Neutral, 0.5, 4),
    ] {
        let mut fixture = create_lit_scene(brightness);
        fixture.settings.tone_mapping = tone_mapping;
        fixture.settings.samples = samples;
        fixture.settings.background = if samples == 1 {
            Color::new(1.0, 0.9, 0.0, 1.0)
        } else {
            Color::new(0.2, 0.4, 0.6, 1.0)
        };
        spawn_sprite(&mut fixture, -1.0, -1.0, Color::WHITE);
        spawn_sprite(&mut fixture, 1.0, 2.0, Color::new(1.0, 0.0, 0.0, 1.0));
        spawn_sprite(&mut fixture, -3.5, 3.5, Color::new(1.0, 1.0, 1.0, 0.5));
        assert_identity_pass_keeps_image(fixture, if samples == 1 { 2 } else { 4 });
    }
}

#[test]
fn identity_pass_keeps_a_transparent_background() {
    let mut fixture = create_lit_scene(3.0);
    fixture.settings.tone_mapping = ToneMapping::Neutral;
    fixture.settings.background = Color::new(0.0, 0.0, 0.0, 0.0);
    spawn_sprite(&mut fixture, -3.5, 3.5, Color::new(0.5, 0.5, 0.5, 0.5));
    assert_identity_pass_keeps_image(fixture, 2);
}

#[test]
fn post_passes_are_chained_on_unclamped_light_below_the_hud() {
    let mut fixture = create_lit_scene(4.0);
    fixture.world.spawn((Anchor::new(0.0, 1.0), SpriteRenderer::default()));
    fixture.renderer.add_pass(ExpressionPass::new("color * vec4(0.125, 0.125, 0.125, 1.0)"));
    fixture.renderer.add_pass(ExpressionPass::new("color + vec4(0.25, 0.0, 0.0, 0.0)"));
    fixture.renderer.add_pass(ExpressionPass::new("color.gbra"));
    let screenshot = fixture.take_screenshot();
    screenshot.assert_color([0.0; 3], [0.5, 0.5, 0.75]);
    assert_eq!(screenshot.image.pixel(4, 4), [255; 4]);
}

#[test]
fn hdr_textures_exist_only_while_a_post_pass_is_active() {
    let mut fixture = RenderFixture3D::new();
    fixture.settings.samples = 4;
    fixture.world.spawn((SpriteRenderer::default(),));
    fixture.renderer.add_pass(ExpressionPass::new("color"));
    fixture.renderer.add_pass(MarkerPass::new(RenderStage::Opaque));
    let measure_bytes_per_pixel = |fixture: &mut RenderFixture3D, is_enabled| {
        fixture.renderer.get_pass_mut::<ExpressionPass>().unwrap().is_enabled = is_enabled;
        fixture.draw();
        fixture.renderer.get_attachment_bytes() / (256 * 256)
    };
    assert_eq!(measure_bytes_per_pixel(&mut fixture, false), 0);
    assert_eq!(measure_bytes_per_pixel(&mut fixture, true), 2 * 8);
    assert_eq!(measure_bytes_per_pixel(&mut fixture, false), 0);
    fixture.spawn_floor(make_matte_material());
    assert_eq!(measure_bytes_per_pixel(&mut fixture, true), 2 * 8 + 4 * (8 + 4));
    assert_eq!(measure_bytes_per_pixel(&mut fixture, false), 4 * (4 + 4));
}

#[test]
fn hdr_frame_fits_the_default_limits_of_webgpu() {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let mut fixture = RenderFixture3D::with_device(RenderDevice::from_wgpu(device, queue));
    fixture.settings.samples = 4;
    fixture.spawn_floor(make_emissive_material(1.0, 0.0, 0.0));
    spawn_sprite(&mut fixture, 2.0, 2.0, Color::WHITE);
    fixture.renderer.add_pass(ExpressionPass::new("color.gbra"));
    fixture.take_screenshot().assert_color([0.0; 3], [0.0, 0.0, 1.0]);
}
