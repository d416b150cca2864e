//! Tests for the `DrawStats` and picking of `BatchRenderer`, on the no-op device.

use caffeine_ecs::{AssetId, EntityId, Transform, World};
use caffeine_math::{Color, Vec2, Vec3};
use caffeine_render::*;

struct StatsFixture {
    renderer: BatchRenderer,
    target: RenderTarget,
    world: World,
}

impl StatsFixture {
    fn new() -> Self {
        let device = RenderDevice::noop();
        let target = RenderTarget::new(&device, 1280, 720).unwrap();
        Self { renderer: BatchRenderer::new(&device), target, world: World::new() }
    }

    fn add_texture(&mut self, image: Result<Image, RenderError>) -> SpriteRenderer {
        let id = AssetId::random();
        self.renderer.set_texture(id, &SpriteTexture::new(&image.unwrap()));
        SpriteRenderer::new(id)
    }

    fn draw(&mut self) -> DrawStats {
        self.renderer.sync(&mut self.world);
        self.renderer.draw(&self.target, Color::BLACK).unwrap()
    }

    fn pick(&self, x: f32, y: f32) -> Option<EntityId> {
        Some(self.world.entity_at(self.renderer.pick(Vec2::new(x, y))?)?.id())
    }
}

#[test]
fn fifty_thousand_sprites_from_many_textures_take_one_draw_call() {
    let mut fixture = StatsFixture::new();
    let sprites: Vec<_> =
        (0..64).map(|_| fixture.add_texture(Image::filled(32, 32, [200; 4]))).collect();
    for i in 0..50_000 {
        fixture
            .world
            .spawn((Transform::from_xyz((i % 500) as f32, 0.0, (i % 97) as f32), sprites[i % 64]));
    }
    let stats = fixture.draw();
    assert_eq!((stats.sprites, stats.draw_calls), (50_000, 1));
}

#[test]
fn frame_cost_scales_with_changes_and_visible_sprites() {
    let mut fixture = StatsFixture::new();
    let at = |i: i32| {
        Transform::from_xyz((i % 300 - 150) as f32 * 64.0, (i / 300 - 150) as f32 * 64.0, 0.0)
    };
    let ids: Vec<_> =
        (0..90_000).map(|i| fixture.world.spawn((at(i), SpriteRenderer::default()))).collect();
    let visible_count = fixture.draw().sprites;
    assert!((21 * 12..21 * 12 * 2).contains(&visible_count), "{visible_count}");
    let static_stats = DrawStats { draw_calls: 1, sprites: visible_count, ..DrawStats::default() };
    assert_eq!(fixture.draw(), static_stats);

    let center_id = ids[150 * 300 + 150];
    fixture.world.get_mut::<Transform>(center_id).unwrap().position.x -= 100.0;
    assert_eq!(fixture.draw(), DrawStats { uploaded_bytes: 12, ..static_stats });
    fixture.world.get_mut::<Transform>(center_id).unwrap().position.z = 1.0;
    assert!(fixture.draw().sorted);
    fixture.world.get_mut::<Transform>(ids[0]).unwrap().scale = Vec3::repeat(1000.0);
    assert_eq!(fixture.draw().sprites, visible_count + 1);
    fixture.world = World::new();
    assert_eq!(fixture.draw().sprites, 0);
}

#[test]
fn replacing_texture_reuses_atlas_space() {
    let mut fixture = StatsFixture::new();
    let small = fixture.add_texture(Image::filled(8, 8, [9; 4]));
    let large = AssetId::random();
    let texture = SpriteTexture::new(&Image::filled(1100, 1100, [255; 4]).unwrap());
    fixture.world.spawn((small,));
    fixture.world.spawn((SpriteRenderer::new(large),));
    for _ in 0..300 {
        fixture.renderer.set_texture(large, &texture);
        assert_eq!(fixture.draw().draw_calls, 1);
    }
    fixture.renderer.remove_texture(large);
    fixture.draw();
    assert_eq!(fixture.renderer.wanted_textures(), [large]);
}

#[test]
fn pick_returns_topmost_sprite_with_opaque_texel() {
    let mut fixture = StatsFixture::new();
    let top_left_only =
        fixture.add_texture(Image::from_fn(64, 64, |x, y| [255 * u8::from(x < 32 && y < 32); 4]));
    let above = fixture.world.spawn((Transform::from_xyz(0.0, 0.0, 1.0), top_left_only));
    let below = fixture.world.spawn((SpriteRenderer::default(),));
    fixture.draw();
    let picked =
        [(-5.0, 5.0), (5.0, 5.0), (30.0, 30.0), (40.0, 0.0)].map(|(x, y)| fixture.pick(x, y));
    assert_eq!(picked, [Some(above), Some(below), Some(above), None]);
}

#[test]
fn non_finite_values_draw_without_panic() {
    let mut fixture = StatsFixture::new();
    let sprite = fixture.add_texture(Image::filled(8, 8, [9; 4]));
    for number in [f32::NAN, f32::INFINITY, -3e38, 3e38] {
        let region = Some(caffeine_math::Rect2D::new(number, number, 4.0, number));
        let transform =
            Transform { scale: Vec3::repeat(number), ..Transform::from_xyz(number, 0.0, number) };
        fixture
            .world
            .spawn((transform, SpriteRenderer { region, pivot: Vec2::repeat(number), ..sprite }));
    }
    let valid_sprite = fixture.world.spawn((sprite,));
    fixture.draw();
    assert_eq!(fixture.pick(0.0, 0.0), Some(valid_sprite));
}

#[test]
fn identical_sprites_share_style_data_until_one_changes() {
    let mut fixture = StatsFixture::new();
    let sprite = fixture.add_texture(Image::filled(32, 32, [200; 4]));
    let far = Transform::from_xyz(9000.0, 0.0, 0.0);
    let ids: Vec<_> = (0..10_000).map(|_| fixture.world.spawn((far, sprite))).collect();
    assert!(fixture.draw().uploaded_bytes < 10_000 * 41);

    fixture.world.get_mut::<SpriteRenderer>(ids[7]).unwrap().pivot = Vec2::zeros();
    assert_eq!(fixture.draw().uploaded_bytes, 4 + 52);
    let left =
        |id| fixture.renderer.local_bounds(fixture.world.entity(id).unwrap().slot()).unwrap().x;
    assert_eq!([ids[6], ids[7]].map(left), [-16.0, 0.0]);
}
