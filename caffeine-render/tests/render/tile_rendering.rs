//! Pixel tests for tile map rendering.

use caffeine_ecs::{AssetId, Transform};
use caffeine_math::{Color, Rect2D, Rotation, Vec2, Vec3};
use caffeine_render::*;

use crate::{fixture_2d::*, fixture_3d::RenderFixture3D};

fn make_tile_map(tile_set: TileSet, cell_size: f32) -> TileMap {
    TileMap { cell_size: Vec2::repeat(cell_size), tile_sets: vec![tile_set], ..TileMap::default() }
}

fn fill_square(mut map: TileMap, half_size: i32, tile_index: u32) -> TileMap {
    map.fill(
        0,
        CellRect::from_corners([-half_size; 2], [half_size - 1; 2]),
        Tile::new(0, tile_index),
    )
    .unwrap();
    map
}

fn add_red_green_tile_set(fixture: &mut RenderFixture2D) -> TileSet {
    let sheet = Image::from_fn(16, 8, |x, _| if x < 8 { RED } else { GREEN }).unwrap();
    TileSet::new(fixture.add_texture(&sheet), 8, 8)
}

#[test]
fn tiles_have_no_seams_and_do_not_bleed() {
    for filter in [Filter::Nearest, Filter::Linear] {
        let mut fixture = RenderFixture2D::new(320, 180);
        let set = TileSet { filter, ..add_red_green_tile_set(&mut fixture) };
        fixture
            .world
            .spawn((make_transform(0.3, 0.7), fill_square(make_tile_map(set, 8.0), 400, 0)));
        fixture.camera.set_position(Vec2::new(0.0, 230.124_91));
        for (zoom, degrees) in [(4.0, 0.0), (1.37, 0.0), (2.5, 31.0), (0.45, 0.0), (0.2, 10.0)] {
            fixture.camera.set_zoom(zoom);
            fixture.camera.set_rotation(degrees);
            assert_eq!(
                find_pixel_bounds(&fixture.take_screenshot(), |pixel| pixel != RED),
                None,
                "{filter:?} at {zoom}"
            );
        }
    }
}

/// Uses random tiles that are larger than their cells, around a corner shared by four chunks.
#[test]
fn flips_offsets_and_overlaps_match_tiled() {
    let mut fixture = RenderFixture2D::new(96, 96);
    let mut rng = fastrand::Rng::with_seed(3);
    let sheet = Image::from_fn(45, 43, |x, y| [x as u8 * 5, y as u8 * 5, 99, 255]).unwrap();
    let set = TileSet::new(fixture.add_texture(&sheet), 12, 19);
    let mut map =
        make_tile_map(TileSet { margin: 1, spacing: 2, offset: Vec2::new(-3.0, 2.0), ..set }, 8.0);
    let mut expected = vec![BLACK; 96 * 96];
    for (x, y) in (-10..10).rev().flat_map(|y| (-10..10).map(move |x| (x, y))) {
        if rng.u8(..3) > 0 {
            continue;
        }
        let index = rng.u32(..6);
        let [h, v, d] = [(); 3].map(|()| rng.bool());
        map.set(0, [x, y], Tile::new(0, index).map(|tile| tile.with_flips(h, v, d))).unwrap();
        let (width, height) = if d { (19, 12) } else { (12, 19) };
        for (u, w) in (0..height).flat_map(|w| (0..width).map(move |u| (u, w))) {
            let (left, top) = (48 + x * 8 - 3 + u, 48 - y * 8 - 2 - height + w);
            let (u, w) = (if h { width - 1 - u } else { u }, if v { height - 1 - w } else { w });
            let (u, w) = if d { (w as u32, u as u32) } else { (u as u32, w as u32) };
            if (0..96).contains(&left) && (0..96).contains(&top) {
                expected[(top * 96 + left) as usize] =
                    sheet.pixel(1 + index % 3 * 14 + u, 1 + index / 3 * 21 + w);
            }
        }
    }
    fixture.world.spawn((map,));
    assert!(fixture.take_screenshot().pixels() == expected);
}

#[test]
fn tile_layers_are_sorted_with_sprites() {
    let mut fixture = RenderFixture2D::new(16, 16);
    let mut map = fill_square(make_tile_map(add_red_green_tile_set(&mut fixture), 8.0), 1, 0);
    map.layers.push(TileLayer { layer: 1, ..TileLayer::new("Front") });
    map.set(1, [0, 0], Tile::new(0, 1)).unwrap();
    let sprite = fixture.make_solid_sprite(8, 8, BLUE);
    let under = fixture.world.spawn((make_transform(-4.0, -4.0), sprite));
    let map = fixture.world.spawn((map,));
    let over = fixture.world.spawn((sprite,));
    let screenshot = fixture.take_screenshot();
    let points = [(2, 13), (6, 9), (9, 6)];
    assert_eq!(points.map(|(x, y)| screenshot.pixel(x, y)), [RED, BLUE, GREEN]);
    assert_eq!(points.map(|(x, y)| fixture.pick(x as f32, y as f32)), [map, over, map].map(Some));
    assert_eq!(
        (fixture.draw().draw_calls, fixture.get_local_bounds(map)),
        (1, Rect2D::new(-8.0, -8.0, 16.0, 16.0))
    );

    fixture.get_mut::<Transform>(under).position.z = 1.0;
    fixture.get_mut::<TileMap>(map).layers[1].visible = false;
    fixture.get_mut::<TileMap>(map).layers[0].tint = Color::BLACK;
    let screenshot = fixture.take_screenshot();
    assert_eq!(
        [(2, 13), (9, 6), (14, 1)].map(|(x, y)| screenshot.pixel(x, y)),
        [BLUE, BLUE, BLACK]
    );
}

#[test]
fn output_tracks_edits_moves_and_despawn_at_any_zoom() {
    for (zoom, cell_pixels) in [(1.0, 8), (0.25, 2)] {
        let mut fixture = RenderFixture2D::new(64, 64);
        fixture.camera.set_zoom(zoom);
        let map = fill_square(make_tile_map(add_red_green_tile_set(&mut fixture), 8.0), 2, 0);
        let map = fixture.world.spawn((map,));
        let square = |left: i32, top: i32, side: i32| {
            Some(
                [
                    32 + left * cell_pixels,
                    32 + top * cell_pixels,
                    side * cell_pixels,
                    side * cell_pixels,
                ]
                .map(|value| value as u32),
            )
        };
        assert_eq!(find_color_bounds(&fixture.take_screenshot(), RED), square(-2, -2, 4));
        fixture.get_mut::<TileMap>(map).set(0, [1, 0], Tile::new(0, 1)).unwrap();
        assert_eq!(find_color_bounds(&fixture.take_screenshot(), GREEN), square(1, -1, 1));
        fixture.get_mut::<Transform>(map).position.x = -16.0;
        assert_eq!(find_color_bounds(&fixture.take_screenshot(), GREEN), square(-1, -1, 1));
        fixture.world.despawn(map);
        assert_eq!(find_pixel_bounds(&fixture.take_screenshot(), |pixel| pixel != BLACK), None);
    }
}

#[test]
fn tile_set_texture_is_requested_and_out_of_range_tile_is_drawn_as_missing() {
    let mut fixture = RenderFixture2D::new(16, 16);
    let sheet = AssetId::random();
    let mut map = fill_square(make_tile_map(TileSet::new(sheet, 8, 8), 8.0), 1, 0);
    map.set(0, [0, 0], Tile::new(0, 5)).unwrap();
    fixture.world.spawn((map,));
    fixture.draw();
    assert_eq!(fixture.renderer.sprites().wanted_textures(), [sheet]);
    let image = SpriteTexture::new(&Image::filled(8, 8, GREEN).unwrap());
    fixture.renderer.sprites_mut().set_texture(sheet, &image);
    assert_eq!(
        find_pixel_bounds(&fixture.take_screenshot(), |pixel| pixel != GREEN),
        Some([8, 0, 8, 8])
    );
}

#[test]
fn tile_floor_reaches_horizon_in_perspective() {
    let mut fixture = RenderFixture3D::new();
    let set = TileSet::default();
    let floor =
        Transform { rotation: Rotation::from_degrees(-90.0, 0.0, 0.0), ..make_transform(0.0, 0.0) };
    fixture.world.spawn((floor, fill_square(make_tile_map(set, 1.0), 900, 0)));
    fixture.camera.set_position(Vec3::y() * 2.0);
    fixture.camera.look_at(Vec3::new(0.0, 2.0, -1.0));
    assert!(fixture.draw().tiles < 20_000);
    let [left, top, width, height] =
        find_color_bounds(&fixture.take_screenshot().image, [255; 4]).unwrap();
    assert!(left == 0 && width == 256 && top + height == 256 && (128..131).contains(&top));
    assert_eq!(find_color_bounds(&fixture.take_screenshot().image, BLACK), Some([0, 0, 256, top]));
}

#[test]
fn invalid_maps_and_transforms_draw_without_panic() {
    let mut fixture = RenderFixture2D::with_noop_device();
    let mut map = fill_square(TileMap::default(), 2, 0);
    map.set(0, [i32::MAX; 2], Tile::new(7, 0)).unwrap();
    map.set(0, [i32::MIN; 2], Tile::new(0, 0)).unwrap();
    let map = fixture.world.spawn((map,));
    assert_eq!(fixture.draw().tiles, 16);
    for value in [0.0, -1.0, 1e-30, 1e30, f32::NAN, f32::INFINITY] {
        fixture.get_mut::<Transform>(map).scale = Vec3::new(value, 1.0, 1.0);
        assert!(fixture.draw().tiles < 10_000);
        fixture.pick(640.0, 360.0);
        fixture.get_mut::<Transform>(map).scale = Vec3::repeat(1.0);
        fixture.get_mut::<TileMap>(map).cell_size = Vec2::repeat(value);
        assert!(fixture.draw().tiles < 10_000);
        fixture.pick(640.0, 360.0);
        fixture.get_mut::<TileMap>(map).cell_size = Vec2::repeat(16.0);
    }
}
