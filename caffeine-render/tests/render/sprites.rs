//! Pixel tests for sprite rendering with `BatchRenderer`.

use std::{collections::HashMap, sync::LazyLock};

use caffeine_ecs::{AssetId, EntityId, Parent, Transform, World};
use caffeine_math::{Affine, Color, Rect2D, Rotation, Vec2, Vec3};
use caffeine_render::*;

use crate::reference_rasterizer::rasterize_sprites;

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];

pub(crate) static DEVICE: LazyLock<RenderDevice> = LazyLock::new(|| RenderDevice::new().unwrap());

struct SpriteFixture {
    world: World,
    renderer: BatchRenderer,
    camera: Camera2D,
    target: RenderTarget,
    textures: HashMap<AssetId, Image>,
}

impl SpriteFixture {
    fn new(width: u32, height: u32) -> Self {
        let mut camera = Camera2D::new();
        camera.set_viewport(Rect2D::new(0.0, 0.0, width as f32, height as f32));
        let renderer = BatchRenderer::new(&DEVICE);
        let target = RenderTarget::new(&DEVICE, width, height).unwrap();
        Self { world: World::with_seed(1), renderer, camera, target, textures: HashMap::new() }
    }

    fn add_texture(
        &mut self,
        width: u32,
        height: u32,
        pixel: impl FnMut(u32, u32) -> [u8; 4],
    ) -> AssetId {
        let id = AssetId::random();
        let image = Image::from_fn(width, height, pixel).unwrap();
        self.renderer.set_texture(id, &SpriteTexture::new(&image));
        self.textures.insert(id, image);
        id
    }

    fn draw(&mut self, background: Color) -> Image {
        self.renderer.sync(&mut self.world);
        self.renderer.set_camera(&self.camera);
        self.renderer.draw(&self.target, background).unwrap();
        self.target.read_back(&DEVICE).unwrap()
    }

    fn assert_matches_reference(&mut self) {
        let background = Color::new(0.2, 0.3, 0.4, 1.0);
        let (actual, expected) = (
            self.draw(background),
            rasterize_sprites(&self.world, &self.textures, &self.camera, background),
        );
        assert!(expected.iter().flatten().count() > expected.len() / 2);
        for (index, (actual, expected)) in actual.pixels().iter().zip(expected).enumerate() {
            let is_close = |expected: [u8; 3]| (0..3).all(|i| actual[i].abs_diff(expected[i]) <= 4);
            assert!(expected.is_none_or(is_close), "pixel {index} is {actual:?}, not {expected:?}");
        }
    }
}

fn make_random_sprite(
    fixture: &SpriteFixture,
    texture: AssetId,
    rng: &mut fastrand::Rng,
) -> (Transform, SpriteRenderer) {
    let image = &fixture.textures[&texture];
    let (x, y) = (rng.u32(..image.width() / 2), rng.u32(..image.height() / 2));
    let region =
        Rect2D::new(x as f32, y as f32, (image.width() / 2) as f32, (image.height() / 2) as f32);
    let transform = Transform {
        position: Vec3::new(
            rng.f32() * 300.0 - 150.0,
            rng.f32() * 200.0 - 100.0,
            rng.i8(-2..2).into(),
        ),
        rotation: Rotation::from_degrees(0.0, 0.0, rng.f32() * 360.0),
        scale: Vec3::new(if rng.bool() { 1.5 } else { -2.0 }, 1.1 + rng.f32(), 1.0),
    };
    let sprite = SpriteRenderer {
        texture: Some(texture),
        color: Color::new(0.5 + rng.f32() / 2.0, 1.0, 0.5 + rng.f32() / 2.0, 0.5 + rng.f32() / 2.0),
        flip_x: rng.bool(),
        flip_y: rng.bool(),
        layer: rng.i32(-1..2),
        region: rng.bool().then_some(region),
        pivot: Vec2::new(rng.f32(), rng.f32()),
        filter: if rng.bool() { Filter::Nearest } else { Filter::Linear },
    };
    (transform, sprite)
}

#[test]
fn overlapping_translucent_sprites_match_reference_after_edits() {
    let mut fixture = SpriteFixture::new(200, 150);
    let mut rng = fastrand::Rng::with_seed(5);
    // The three large textures fill the first atlas page, add a second page and exceed the page
    // size.
    let sizes = (0..40).map(|i| (6 + i, 45 - i)).chain([(1900, 1100), (1500, 1300), (2500, 90)]);
    let mut ids: Vec<EntityId> = Vec::new();
    let mut textures = Vec::new();
    for (width, height) in sizes {
        let [r, g, b] = [(); 3].map(|()| rng.u32(40..200));
        let pixel = |x, y| {
            [r + x % 8 * 7, g + y % 8 * 7, b, 90 + (x + y) % 16 * 8].map(|channel| channel as u8)
        };
        textures.push(fixture.add_texture(width, height, pixel));
        for _ in 0..2 {
            ids.push(fixture.world.spawn(make_random_sprite(
                &fixture,
                textures[textures.len() - 1],
                &mut rng,
            )));
        }
    }
    fixture.assert_matches_reference();

    for round in 1..4 {
        for &id in ids.iter().skip(round).step_by(5) {
            let (transform, sprite) =
                make_random_sprite(&fixture, textures[rng.usize(..textures.len())], &mut rng);
            match rng.u8(..5) {
                0 => _ = fixture.world.despawn(id),
                1 => _ = fixture.world.insert(id, transform),
                2 => _ = fixture.world.insert(id, sprite),
                3 => {
                    _ = fixture
                        .world
                        .entity_mut(id)
                        .and_then(|mut entity| entity.set_parent(None, Some(ids[0])))
                }
                _ => _ = fixture.world.spawn((transform, sprite)),
            }
        }
        fixture.camera.set_position(Vec2::new(45.0, -30.0) * round as f32);
        fixture.camera.set_rotation(20.0 * round as f32);
        fixture.assert_matches_reference();
    }
}

#[test]
fn opaque_texels_are_drawn_exactly_and_upright() {
    for filter in [Filter::Nearest, Filter::Linear] {
        let mut fixture = SpriteFixture::new(16, 16);
        let texture = fixture
            .add_texture(16, 16, |x, y| [(y * 16 + x) as u8, (x * 9) as u8, (y * 3) as u8, 255]);
        fixture.world.spawn((SpriteRenderer { filter, ..SpriteRenderer::new(texture) },));
        assert_eq!(fixture.draw(Color::BLACK).pixels(), fixture.textures[&texture].pixels());
    }
}

#[test]
fn regions_do_not_bleed_and_adjacent_sprites_have_no_gaps() {
    for (filter, zoom) in [Filter::Nearest, Filter::Linear]
        .into_iter()
        .flat_map(|f| [4.0, 0.37, 0.11].map(|z| (f, z)))
    {
        for corner in [0, 3] {
            let mut fixture = SpriteFixture::new(40, 30);
            let inside = |n| (corner..corner + 8).contains(&n);
            let sheet = fixture
                .add_texture(16, 16, |x, y| if inside(x) && inside(y) { RED } else { GREEN });
            let region = Some(Rect2D::new(corner as f32, corner as f32, 8.0, 8.0));
            for (x, y) in (-30..30).flat_map(|x| (0..60).map(move |y| (x, y))) {
                let tile = SpriteRenderer { region, filter, ..SpriteRenderer::new(sheet) };
                fixture
                    .world
                    .spawn((Transform::from_xyz(x as f32 * 8.0, y as f32 * 8.0, 0.0), tile));
            }
            fixture.camera.set_zoom(zoom);
            fixture.camera.set_position(Vec2::new(0.0, 230.124_91));
            assert!(
                fixture.draw(Color::BLACK).pixels().iter().all(|&pixel| pixel == RED),
                "{filter:?} at {zoom}"
            );
        }
    }
}

#[test]
fn minified_checkerboard_averages_in_linear_space_without_dark_fringes() {
    let mut fixture = SpriteFixture::new(8, 8);
    let checker = fixture
        .add_texture(300, 300, |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 255, 0, 0] });
    fixture.world.spawn((SpriteRenderer::new(checker),));
    fixture.camera.set_zoom(0.07);
    let is_half_white =
        |pixel: &[u8; 4]| pixel[..3].iter().all(|channel| channel.abs_diff(188) <= 2);
    assert!(fixture.draw(Color::BLACK).pixels().iter().all(is_half_white));
}

#[test]
fn minification_interpolates_between_mip_levels() {
    let contrasts = [0.9, 0.7, 0.55, 0.5].map(|zoom| {
        let mut fixture = SpriteFixture::new(40, 4);
        let stripes = fixture.add_texture(128, 128, |x, _| if x % 2 == 0 { RED } else { GREEN });
        fixture.world.spawn((SpriteRenderer::new(stripes),));
        fixture.camera.set_zoom(zoom);
        let reds: Vec<_> =
            fixture.draw(Color::BLACK).pixels().iter().map(|pixel| pixel[0]).collect();
        reds.iter().max().unwrap() - reds.iter().min().unwrap()
    });
    assert!(contrasts.is_sorted_by(|a, b| a > b) && contrasts[3] <= 1, "{contrasts:?}");
}

#[test]
fn submitted_sprites_last_one_draw_and_sort_with_world_sprites() {
    let mut fixture = SpriteFixture::new(4, 4);
    let solid = |r, g| SpriteRenderer { color: Color::new(r, g, 0.0, 1.0), ..Default::default() };
    let parent = fixture.world.spawn((Transform::from_xyz(0.0, 0.0, 1.0),));
    fixture.world.spawn((solid(1.0, 0.0), Parent(parent)));
    for (z, expected) in [(1.0, GREEN), (0.0, RED), (2.0, GREEN)] {
        fixture.renderer.submit(&solid(0.0, 1.0), &Affine::from_translation(Vec3::z() * z));
        assert_eq!(fixture.draw(Color::BLACK).pixel(2, 2), expected);
    }
    assert_eq!(fixture.draw(Color::BLACK).pixel(2, 2), RED);
}

#[test]
fn texture_can_be_set_late_replaced_and_marked_missing() {
    let mut fixture = SpriteFixture::new(64, 64);
    let id = AssetId::random();
    fixture.world.spawn((SpriteRenderer::new(id),));
    fixture.draw(Color::BLACK);
    assert_eq!(fixture.renderer.wanted_textures(), [id]);
    for (side, pixel, corner) in [(8, RED, BLACK), (3000, GREEN, GREEN), (64, RED, RED)] {
        fixture.renderer.set_texture(
            id,
            &SpriteTexture::new(&Image::filled(side, side.min(64), pixel).unwrap()),
        );
        let screenshot = fixture.draw(Color::BLACK);
        assert_eq!((screenshot.pixel(32, 32), screenshot.pixel(0, 0)), (pixel, corner));
    }
    fixture.renderer.set_texture_missing(id);
    assert_eq!(fixture.draw(Color::BLACK).pixel(19, 19), [255, 0, 255, 255]);
    assert_eq!(fixture.renderer.wanted_textures(), []);
}

#[test]
fn draw_is_clipped_to_viewport_and_reads_back_straight_alpha() {
    let mut fixture = SpriteFixture::new(8, 8);
    fixture
        .world
        .spawn((SpriteRenderer { color: Color::new(1.0, 0.0, 0.0, 0.5), ..Default::default() },));
    fixture.camera.set_viewport(Rect2D::new(4.0, 0.0, 20.0, 4.0));
    let screenshot = fixture.draw(Color::new(0.0, 0.0, 0.0, 0.0));
    assert_eq!([screenshot.pixel(3, 1), screenshot.pixel(5, 4)], [[0; 4]; 2]);
    assert!(matches!(screenshot.pixel(5, 1), [254 | 255, 0, 0, 127 | 128]));
}

#[test]
fn texture_over_device_limit_is_downscaled() {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    assert!(device.limits().max_texture_dimension_2d < 10_000);
    let device = RenderDevice::from_wgpu(device, queue);
    let mut renderer = BatchRenderer::new(&device);
    let id = AssetId::random();
    let image = Image::from_fn(10_000, 20, |x, _| if x < 5100 { RED } else { GREEN }).unwrap();
    renderer.set_texture(id, &SpriteTexture::new(&image));
    renderer.submit(&SpriteRenderer::new(id), &Affine::IDENTITY);
    let target = RenderTarget::new(&device, 1280, 720).unwrap();
    renderer.draw(&target, Color::BLACK).unwrap();
    let screenshot = target.read_back(&device).unwrap();
    assert_eq!(
        [screenshot.pixel(736, 360), screenshot.pixel(744, 360), screenshot.pixel(744, 372)],
        [RED, GREEN, BLACK]
    );
}
