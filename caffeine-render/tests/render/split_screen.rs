//! Tests for frames with several views.

use caffeine_ecs::{AssetId, Transform};
use caffeine_math::{Affine, Color, Rect2D, Vec2, Vec3};
use caffeine_render::*;

use crate::{fixture_3d::*, fixture_passes::*};

/// Two viewports with a gap between them.
fn get_viewport(view_index: usize) -> Rect2D {
    Rect2D::new(view_index as f32 * 136.0, 0.0, 120.0, 256.0)
}

#[test]
fn each_view_matches_a_frame_with_only_its_camera() {
    for (samples, has_post_pass) in [(1, false), (4, false), (4, true)] {
        let mut fixture = RenderFixture3D::new();
        fixture.settings.samples = samples;
        fixture.settings.background = Color::new(0.0, 0.0, 1.0, 1.0);
        fixture.renderer.add_pass(MarkerPass::new(RenderStage::Opaque));
        if has_post_pass {
            fixture.renderer.add_pass(ExpressionPass::new("color.gbra"));
        }
        fixture.spawn_floor(make_matte_material());
        fixture.spawn_mesh(
            BuiltinMesh::Cube,
            make_transform(-3.0, 1.0, 0.0),
            make_matte_material(),
        );
        fixture.spawn_sun(-50.0, 20.0);
        fixture.world.spawn((make_transform(3.0, 1.0, 0.0), Marker));
        fixture.world.spawn((Anchor::new(0.5, 1.0), SpriteRenderer::default()));
        let cameras = [0, 1].map(|view_index| {
            let mut camera = fixture.camera.clone();
            camera.set_viewport(get_viewport(view_index));
            camera.set_position(Vec3::new(view_index as f32 * 6.0 - 3.0, 10.0, 0.0));
            camera
        });
        let [left, right] = cameras.clone().map(|camera| {
            fixture.camera = camera;
            fixture.take_screenshot().image
        });
        assert_ne!(left.pixel(60, 128), right.pixel(196, 128));

        fixture
            .renderer
            .draw_views(&fixture.target, &fixture.settings, &[&cameras[0], &cameras[1]])
            .unwrap();
        let image = fixture.target.read_back(&fixture.device).unwrap();
        for (x, y) in (0..256).flat_map(|y| (0..256).map(move |x| (x, y))) {
            let expected = if x < 128 { &left } else { &right };
            assert_eq!(
                image.pixel(x, y),
                expected.pixel(x, y),
                "pixel ({x}, {y}), {samples} samples"
            );
        }
    }
}

#[test]
fn views_share_submitted_sprites_and_keep_cached_tiles() {
    let mut fixture = RenderFixture3D::with_device(RenderDevice::noop());
    let cameras = [0, 1].map(|view_index| {
        let mut camera = Camera2D::new();
        camera.set_viewport(get_viewport(view_index));
        camera.set_position(Vec2::new(view_index as f32 * 10_000.0, 0.0));
        camera
    });
    let sheet = AssetId::random();
    fixture
        .renderer
        .sprites_mut()
        .set_texture(sheet, &SpriteTexture::new(&Image::filled(8, 8, [255; 4]).unwrap()));
    let mut map = TileMap { tile_sets: vec![TileSet::new(sheet, 8, 8)], ..TileMap::default() };
    map.fill(0, CellRect::from_corners([0; 2], [0; 2]), Tile::new(0, 0)).unwrap();
    for camera in &cameras {
        fixture.world.spawn((Transform::from_xyz(camera.position().x, 0.0, 0.0), map.clone()));
    }
    fixture.renderer.sync(&mut fixture.world);
    let [first, second] = [(); 2].map(|()| {
        for camera in &cameras {
            let pose = Affine::from_translation(camera.position().push(0.0));
            fixture.renderer.sprites_mut().submit(&SpriteRenderer::default(), &pose);
        }
        let stats = fixture
            .renderer
            .draw_views(&fixture.target, &fixture.settings, &[&cameras[0], &cameras[1]])
            .unwrap();
        (stats.sprites, stats.tiles, stats.tiles_built)
    });
    assert_eq!([first, second], [(2, 2, 2), (2, 2, 0)]);
}

#[test]
fn frame_without_views_is_only_cleared() {
    let mut fixture = RenderFixture3D::new();
    fixture.settings.background = Color::WHITE;
    let stats = fixture.renderer.draw_views(&fixture.target, &fixture.settings, &[]).unwrap();
    assert_eq!(stats, DrawStats::default());
    assert_eq!(fixture.target.read_back(&fixture.device).unwrap().pixel(9, 9), [255; 4]);
}
