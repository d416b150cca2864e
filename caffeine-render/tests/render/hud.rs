//! Tests for display scaling, pixel snapping, screen anchors and buttons.

use caffeine_ecs::{Parent, Transform, World};
use caffeine_math::{Color, Rect2D, Vec2, Vec3};
use caffeine_render::*;

use crate::{fixture_2d::*, fixture_3d::RenderFixture3D};

fn make_display(width: u32, height: u32, scaling: Scaling) -> Display {
    Display { width, height, scaling, pixel_art: false }
}

#[test]
fn display_fits_design_size_to_window() {
    let fit = |display: Display, window| {
        let ScreenFit { viewport, scale, size } = display.fit(window);
        ([viewport.x, viewport.y, viewport.width, viewport.height], scale, [size.x, size.y])
    };
    let [unscaled, letterboxed, expanded] = [Scaling::None, Scaling::Letterbox, Scaling::Expand]
        .map(|scaling| make_display(320, 180, scaling));
    assert_eq!(fit(unscaled, [800, 600]), ([0.0, 0.0, 800.0, 600.0], 1.0, [800.0, 600.0]));
    assert_eq!(fit(letterboxed, [800, 600]), ([0.0, 75.0, 800.0, 450.0], 2.5, [320.0, 180.0]));
    assert_eq!(fit(expanded, [800, 600]), ([0.0, 0.0, 800.0, 600.0], 2.5, [320.0, 240.0]));
    let pixel_art_display = Display { pixel_art: true, ..letterboxed };
    assert_eq!(
        fit(pixel_art_display, [800, 600]),
        ([80.0, 120.0, 640.0, 360.0], 2.0, [320.0, 180.0])
    );
    assert_eq!(
        (pixel_art_display.fit([160, 600]).scale, pixel_art_display.fit([0, 0]).viewport.width),
        (0.5, 1.0)
    );
    assert_eq!(
        pixel_art_display.fit([800, 600]).design_from_window(Vec2::new(100.0, 480.0)),
        Vec2::new(10.0, 180.0)
    );
}

#[test]
fn default_scaling_follows_the_scale_factor() {
    let fit = Display::default().fit_scaled([2560, 1440], 2.0);
    assert_eq!((fit.scale, fit.size), (2.0, Vec2::new(1280.0, 720.0)));
    assert_eq!(fit.design_from_window(Vec2::new(200.0, 100.0)), Vec2::new(100.0, 50.0));
    let pixel_art_display = Display { pixel_art: true, ..Display::default() };
    assert_eq!(pixel_art_display.fit_scaled([800, 600], 2.5).scale, 2.0);
    let letterboxed = make_display(320, 180, Scaling::Letterbox);
    assert_eq!(letterboxed.fit_scaled([800, 600], 2.0), letterboxed.fit([800, 600]));
}

#[test]
fn letterbox_scaling_adds_black_bars() {
    let mut fixture = RenderFixture2D::new(200, 100);
    fixture.background = Color::new(0.0, 0.0, 1.0, 1.0);
    let red = fixture.make_solid_sprite(10, 10, RED);
    let green = fixture.make_solid_sprite(10, 10, GREEN);
    fixture.world.spawn((make_transform(25.0, 0.0), red));
    fixture.world.spawn((Anchor::new(0.0, 1.0), make_transform(5.0, -5.0), green));
    fixture.set_display(make_display(50, 50, Scaling::Letterbox));
    let screenshot = fixture.take_screenshot();
    assert_eq!(find_pixel_bounds(&screenshot, |pixel| pixel != BLACK), Some([50, 0, 100, 100]));
    assert_eq!(find_color_bounds(&screenshot, RED), Some([140, 40, 10, 20]));
    assert_eq!(find_color_bounds(&screenshot, GREEN), Some([50, 0, 20, 20]));

    fixture.set_display(make_display(50, 50, Scaling::Expand));
    let screenshot = fixture.take_screenshot();
    assert_eq!(
        (find_color_bounds(&screenshot, BLACK), find_color_bounds(&screenshot, RED)),
        (None, Some([140, 40, 20, 20]))
    );
    assert_eq!(find_color_bounds(&screenshot, GREEN), Some([0, 0, 20, 20]));
}

#[test]
fn pixel_art_snaps_camera_and_sprites_consistently() {
    for (width, scale) in [(64, 1), (63, 3)] {
        let mut fixture = RenderFixture2D::new(width * scale, 15 * scale);
        let checkerboard =
            Image::from_fn(3, 3, |x, y| if (x + y) % 2 == 0 { RED } else { BLUE }).unwrap();
        let checkerboard = SpriteRenderer::new(fixture.add_texture(&checkerboard));
        let green = fixture.make_solid_sprite(4, 4, GREEN);
        fixture.world.spawn((make_transform(10.3, 0.4), checkerboard));
        fixture.world.spawn((make_transform(20.6, 0.0), green));
        fixture.draw();
        fixture.set_display(Display {
            pixel_art: true,
            ..make_display(width, 15, Scaling::Letterbox)
        });
        for step in 0..=20 {
            fixture.camera.set_position(Vec2::repeat(step as f32 / 20.0));
            let screenshot = fixture.take_screenshot();
            let [red, green] =
                [RED, GREEN].map(|pixel| find_color_bounds(&screenshot, pixel).unwrap());
            assert_eq!((green[0] - red[0], red[2], green[2]), (11 * scale, 3 * scale, 4 * scale));
            assert!(red.iter().chain(&green).all(|edge| edge % scale == 0), "{red:?} {green:?}");
            assert!(
                screenshot.pixels().iter().all(|pixel| [RED, GREEN, BLUE, BLACK].contains(pixel))
            );
        }
    }
}

#[test]
fn sprite_followed_by_snapped_camera_does_not_jitter() {
    let mut fixture = RenderFixture2D::new(63, 64);
    fixture.set_display(Display { pixel_art: true, ..Display::default() });
    fixture.camera.set_zoom(3.0);
    let hero = fixture.make_solid_sprite(4, 4, RED);
    let hero = fixture.world.spawn((hero,));
    let first = fixture.take_screenshot();
    for step in -12..12 {
        let position = Vec3::new(step as f32 / 6.0, step as f32 * 100.25, 0.0);
        fixture.get_mut::<Transform>(hero).position = position;
        fixture.camera.set_position(position.xy());
        assert!(fixture.take_screenshot() == first, "{position}");
    }
}

#[test]
fn anchored_subtree_is_drawn_in_screen_space_over_world() {
    let mut fixture = RenderFixture2D::new(100, 100);
    let [wall, red, green] = [(400, BLUE), (20, RED), (4, GREEN)]
        .map(|(side, pixel)| fixture.make_solid_sprite(side, side, pixel));
    let panel = fixture.world.spawn((Anchor::new(1.0, 0.0), make_transform(-20.0, 15.0), red));
    let group = fixture.world.spawn((Parent(panel),));
    let icon = fixture.world.spawn((Parent(group), make_transform(4.0, 0.0), green));
    let wall = fixture.world.spawn((SpriteRenderer { layer: 9, ..wall },));
    fixture.camera.set_position(Vec2::new(30.0, 7.0));
    fixture.camera.set_zoom(2.0);
    fixture.camera.set_rotation(40.0);
    let screenshot = fixture.take_screenshot();
    assert_eq!(find_color_bounds(&screenshot, RED), Some([70, 75, 20, 20]));
    assert_eq!(find_color_bounds(&screenshot, GREEN), Some([82, 83, 4, 4]));
    let picked = [(72.0, 77.0), (84.0, 85.0), (50.0, 50.0)].map(|(x, y)| fixture.pick(x, y));
    assert_eq!(picked, [panel, icon, wall].map(Some));

    fixture.world.despawn(wall);
    fixture.camera = Camera2D::new();
    fixture.set_display(Display::default());
    fixture.world.remove::<Parent>(group);
    assert_eq!(find_color_bounds(&fixture.take_screenshot(), GREEN), Some([52, 48, 4, 4]));
    fixture.world.insert(group, Parent(panel)).unwrap();
    fixture.get_mut::<Anchor>(panel).point.y = 0.5;
    assert_eq!(find_color_bounds(&fixture.take_screenshot(), GREEN), Some([82, 33, 4, 4]));
    fixture.world.remove::<Anchor>(panel);
    assert_eq!(find_color_bounds(&fixture.take_screenshot(), GREEN), Some([32, 33, 4, 4]));
    fixture.world = World::new();
    assert_eq!(fixture.draw().sprites, 0);
}

#[test]
fn hud_is_drawn_over_meshes() {
    let mut fixture = RenderFixture3D::new();
    fixture.settings.samples = 4;
    fixture.spawn_floor(Material { alpha_mode: AlphaMode::Blend, ..Material::default() });
    fixture.spawn_mesh(BuiltinMesh::Cube, Transform::from_xyz(0.0, 9.0, 0.0), Material::default());
    let red = SpriteRenderer { color: Color::new(1.0, 0.0, 0.0, 1.0), ..SpriteRenderer::default() };
    let icon = fixture.world.spawn((Anchor::new(0.25, 0.75), red));
    fixture.world.spawn((Anchor::default(), Text::new("█")));
    let screenshot = fixture.take_screenshot().image;
    assert_eq!(
        (find_color_bounds(&screenshot, RED), screenshot.pixel(128, 128)),
        (Some([48, 48, 32, 32]), [255; 4])
    );
    let picked = fixture.renderer.pick(fixture.camera.screen_to_ray(Vec2::new(50.0, 50.0)));
    assert_eq!(picked, fixture.world.entity(icon).map(|entity| entity.slot()));
}

#[test]
fn editing_mode_draws_hud_in_world_space_at_anchor() {
    let mut fixture = RenderFixture2D::new(100, 100);
    let design = make_display(40, 20, Scaling::Letterbox);
    let red = fixture.make_solid_sprite(4, 4, RED);
    let anchor = Anchor::new(1.0, 1.0);
    let icon = fixture.world.spawn((anchor, make_transform(-2.0, -2.0), red));
    let screen = Rect2D::from_corners(Vec2::zeros(), design.size());
    let staging = Staging::from_camera(&SceneCamera::preview(&fixture.world, screen));
    fixture.renderer.sprites_mut().set_editing(Some(staging));
    fixture.camera.set_zoom(2.0);
    fixture.camera.set_position(Vec2::new(5.0, 0.0));
    let center = fixture.camera.world_to_screen(anchor.offset(design.size()).add_scalar(-2.0));
    assert_eq!(center, Vec2::new(76.0, 34.0));
    assert_eq!(find_color_bounds(&fixture.take_screenshot(), RED), Some([72, 30, 8, 8]));
    assert_eq!(fixture.pick(center.x, center.y), Some(icon));
}

#[test]
fn editing_mode_with_game_camera_matches_game_output() {
    let mut fixture = RenderFixture2D::new(100, 100);
    let red = fixture.make_solid_sprite(4, 8, RED);
    let green = fixture.make_solid_sprite(4, 8, [0, 255, 0, 255]);
    let icon = fixture.world.spawn((Anchor::new(1.0, 1.0), make_transform(-10.0, -10.0), red));
    let hill = fixture.world.spawn((Parallax::default(), make_transform(510.0, 100.0), green));
    let hero = fixture.world.spawn((make_transform(1000.0, 200.0),));
    let camera_component =
        Camera2DComponent { zoom: 2.0, follow: Some(hero), ..Default::default() };
    let rotation = caffeine_math::Rotation::from_degrees(0.0, 0.0, 90.0);
    fixture
        .world
        .spawn((caffeine_ecs::Transform { rotation, ..Default::default() }, camera_component));
    let game = SceneCamera::preview(&fixture.world, fixture.camera.viewport());
    fixture.camera = game.camera.clone();
    let game_screenshot = fixture.take_screenshot();
    assert_eq!(find_color_bounds(&game_screenshot, RED), Some([88, 6, 4, 8]));
    assert_eq!(find_color_bounds(&game_screenshot, [0, 255, 0, 255]), Some([42, 66, 16, 8]));

    let staging = Staging::from_camera(&game);
    fixture.renderer.sprites_mut().set_editing(Some(staging));
    assert!(fixture.take_screenshot().pixels() == game_screenshot.pixels());
    fixture.camera.set_rotation(0.0);
    fixture.camera.set_zoom(1.0);
    fixture.take_screenshot();
    for id in [icon, hill] {
        let drawn =
            staging.compute_drawn_transform(fixture.world.entity(id).unwrap()).translation();
        let point = fixture.camera.world_to_screen(drawn.xy());
        assert_eq!(fixture.pick(point.x, point.y), Some(id));
    }
}

#[test]
fn button_hit_test_finds_topmost_without_renderer() {
    let mut world = World::new();
    let mut camera = Camera2D::new();
    camera.set_position(Vec2::new(1000.0, 0.0));
    let sign = world.spawn((
        make_transform(1000.0, 0.0),
        Button { size: Vec2::repeat(600.0), ..Button::default() },
    ));
    let menu = world.spawn((Anchor::new(0.5, 1.0),));
    let back = world.spawn((Parent(menu), make_transform(0.0, -100.0), Button::default()));
    let corner = Text { pivot: Vec2::new(0.0, 1.0), ..Text::default() };
    let front = world.spawn((Parent(menu), make_transform(0.0, -100.0), Button::default(), corner));
    let hit_test = |world: &World, x, y| Button::at(world, &camera, Vec2::new(x, y));
    let hits = [(630.0, 110.0), (650.0, 110.0), (640.0, 400.0), (10.0, 10.0)]
        .map(|(x, y)| hit_test(&world, x, y));
    assert_eq!(hits, [Some(back), Some(front), Some(sign), None]);
    assert_eq!(
        Button::default().rect(world.entity(front).unwrap()),
        Rect2D::new(0.0, -48.0, 160.0, 48.0)
    );
    world.get_mut::<Button>(front).unwrap().enabled = false;
    assert_eq!(hit_test(&world, 650.0, 110.0), None);
}

#[test]
fn button_tints_its_sprite_and_text() {
    let mut fixture = RenderFixture2D::new(64, 64);
    let button = Button { pressed_tint: Color::new(0.0, 1.0, 0.0, 1.0), ..Button::default() };
    let face = fixture.make_solid_sprite(64, 64, [0, 255, 255, 255]);
    let button = fixture.world.spawn((button, face, Text::new("█")));
    let sample_colors = |fixture: &mut RenderFixture2D| {
        [(32, 32), (1, 1)].map(|(x, y)| fixture.take_screenshot().pixel(x, y))
    };
    assert_eq!(sample_colors(&mut fixture), [[255; 4], [0, 255, 255, 255]]);
    fixture.get_mut::<Button>(button).state = ButtonState::Pressed;
    assert_eq!(sample_colors(&mut fixture), [GREEN; 2]);
    fixture.world.remove::<Button>(button);
    assert_eq!(sample_colors(&mut fixture), [[255; 4], [0, 255, 255, 255]]);
}
