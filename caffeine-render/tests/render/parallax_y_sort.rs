//! Tests for the `Parallax` and `YSort` components.

use caffeine_ecs::{Parent, Transform};
use caffeine_math::Vec2;
use caffeine_render::*;

use crate::fixture_2d::*;

#[test]
fn parallax_offsets_subtree_by_fraction_of_camera_position() {
    let mut fixture = RenderFixture2D::new(100, 100);
    let layer =
        fixture.world.spawn((Parallax { factor: Vec2::new(0.25, 1.0), ..Parallax::default() },));
    let red = fixture.make_solid_sprite(4, 4, RED);
    let hill = fixture.world.spawn((Parent(layer), make_transform(1010.0, 0.0), red));
    let mut map = TileMap::default();
    map.set(0, [0, 0], Tile::new(0, 0)).unwrap();
    fixture.world.spawn((Parent(layer), make_transform(970.0, 0.0), map));
    fixture.camera.set_position(Vec2::new(4000.0, 8.0));
    let screenshot = fixture.take_screenshot();
    assert_eq!(find_color_bounds(&screenshot, RED), Some([58, 56, 4, 4]));
    assert_eq!(find_color_bounds(&screenshot, [255; 4]), Some([20, 42, 16, 16]));
    assert_eq!(fixture.pick(60.0, 58.0), Some(hill));

    fixture.renderer.sprites_mut().set_editing(Some(Staging::default()));
    fixture.camera.set_position(Vec2::new(1010.0, 0.0));
    assert_eq!(find_color_bounds(&fixture.take_screenshot(), RED), Some([48, 48, 4, 4]));
}

#[test]
fn repeating_sprite_fills_view_without_gaps() {
    let mut fixture = RenderFixture2D::new(100, 100);
    let red = fixture.make_solid_sprite(7, 10, RED);
    let sky = fixture.world.spawn((Parallax { repeat_x: true, ..Parallax::default() }, red));
    fixture.camera.set_position(Vec2::new(-54_321.3, 0.0));
    let screenshot = fixture.take_screenshot();
    assert_eq!(screenshot.pixels().iter().filter(|&&pixel| pixel == RED).count(), 100 * 10);
    assert!(fixture.draw().sprites <= 16 && fixture.pick(3.0, 50.0) == Some(sky));

    fixture.get_mut::<Parallax>(sky).repeat_y = true;
    fixture.camera.set_rotation(20.0);
    assert_eq!(find_color_bounds(&fixture.take_screenshot(), BLACK), None);
    fixture.get_mut::<Parallax>(sky).period = Vec2::new(20.0, 50.0);
    fixture.camera.set_rotation(0.0);
    assert_eq!(
        fixture.take_screenshot().pixels().iter().filter(|&&pixel| pixel == RED).count(),
        5 * 2 * 70
    );
    fixture.get_mut::<Parallax>(sky).period = Vec2::repeat(1e-20);
    assert!(fixture.draw().sprites < 20_000);
}

#[test]
fn y_sort_draws_lower_entities_in_front_and_groups_subtrees() {
    let mut fixture = RenderFixture2D::new(16, 16);
    let [red, green, blue] =
        [RED, GREEN, BLUE].map(|pixel| fixture.make_solid_sprite(64, 64, pixel));
    let hero = fixture.world.spawn((YSort::default(), make_transform(0.0, -5.0), red));
    let tree = fixture.world.spawn((YSort::default(), make_transform(0.0, 0.0), green));
    fixture.world.spawn((make_transform(0.0, -20.0), blue));
    let sample_center = |fixture: &mut RenderFixture2D| {
        (fixture.take_screenshot().pixel(8, 8), fixture.pick(8.0, 8.0).unwrap())
    };
    assert_eq!(sample_center(&mut fixture), (RED, hero));
    fixture.get_mut::<Transform>(hero).position.y = 5.0;
    assert_eq!(sample_center(&mut fixture), (GREEN, tree));
    let shadow = fixture.world.spawn((Parent(hero), make_transform(0.0, -20.0), blue));
    assert_eq!(sample_center(&mut fixture), (GREEN, tree));
    fixture.get_mut::<YSort>(hero).offset = -10.0;
    assert_eq!(sample_center(&mut fixture), (BLUE, shadow));
    fixture.get_mut::<SpriteRenderer>(tree).layer = 1;
    assert_eq!(sample_center(&mut fixture), (GREEN, tree));
    assert!(!fixture.draw().sorted);
}

#[test]
fn y_sorted_tile_rows_interleave_with_sprites() {
    let mut fixture = RenderFixture2D::new(16, 16);
    let mut map = TileMap::default();
    map.layers[0].y_sort = true;
    map.set(0, [0, 0], Tile::new(0, 0)).unwrap();
    fixture.world.spawn((make_transform(-8.0, -8.0), map));
    let red = fixture.make_solid_sprite(64, 64, RED);
    let hero = fixture.world.spawn((YSort::default(), make_transform(0.0, -7.0), red));
    assert_eq!(fixture.take_screenshot().pixel(8, 8), [255; 4]);
    fixture.get_mut::<Transform>(hero).position.y = -9.0;
    assert_eq!(fixture.take_screenshot().pixel(8, 8), RED);
}
