//! Tests for tile map data structures and for the `DrawStats` of tile rendering.

use std::collections::BTreeMap;

use caffeine_ecs::{AssetId, Field, Value};
use caffeine_math::{Rect2D, Vec2};
use caffeine_render::*;
use proptest::prelude::*;

use crate::fixture_2d::{RED, RenderFixture2D};

fn make_rows_value(rows: impl IntoIterator<Item = (i32, &'static str)>) -> Value {
    let row = |(y, text): (i32, &str)| (y.to_string().into(), Value::Text(text.into()));
    Value::Map(rows.into_iter().map(row).collect())
}

fn arbitrary_coordinate() -> impl Strategy<Value = i32> {
    prop_oneof![8 => -70..70, 1 => i32::MIN..i32::MIN + 40, 1 => i32::MAX - 40..=i32::MAX]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn grid_matches_btree_map_model(
        fills in prop::collection::vec(([arbitrary_coordinate(), arbitrary_coordinate()], [0..40, 0..40], any::<(u32, bool)>()), 1..10),
    ) {
        let mut grid = TileGrid::default();
        let mut model = BTreeMap::new();
        for (min, size, (bits, erases)) in fills {
            let area = CellRect { min, max: [0, 1].map(|i| min[i].saturating_add(size[i])) };
            let tile = Tile::from_bits(bits).filter(|_| !erases);
            let old_grid = grid.clone();
            let old_model = model.clone();
            grid.fill(area, tile).unwrap();
            model.retain(|&cell, _| !area.contains(cell));
            model.extend(area.cells().filter_map(|cell| Some((cell, tile?))));

            prop_assert_eq!(&old_grid.tiles().collect::<BTreeMap<_, _>>(), &old_model);
            let differing = area.cells().filter(|cell| model.get(cell) != old_model.get(cell));
            let mut expected: Vec<_> = differing.map(Chunk::get_origin).collect();
            let mut changed = grid.changed_chunks(&old_grid);
            expected.sort_unstable();
            expected.dedup();
            changed.sort_unstable();
            prop_assert_eq!(changed, expected);
            let bounds = model.keys().map(|&min| CellRect { min, max: min }).reduce(CellRect::union);
            prop_assert_eq!((grid.len(), grid.bounds()), (model.len() as u64, bounds));
        }
        prop_assert!(model.iter().all(|(&cell, &tile)| grid.get(cell) == Some(tile)));
        prop_assert_eq!(TileGrid::from_value(&grid.to_value()), Ok(grid));
    }

    #[test]
    fn arbitrary_row_text_parses_or_errors(text in "[-@.*:xyd0-9 é]{0,24}") {
        if let Ok(grid) = TileGrid::from_value(&Value::Map(vec![("0".into(), Value::Text(text))])) {
            prop_assert!(grid.bounds().is_none_or(|bounds| bounds.size()[1] == 1));
        }
    }
}

#[test]
fn cells_serialize_as_one_run_length_encoded_line_per_row() {
    let mut grid = TileGrid::default();
    grid.fill(CellRect::from_corners([-2, 3], [1, 2]), Tile::new(0, 7)).unwrap();
    grid.set([4, 3], Tile::new(1, 0).map(|tile| tile.with_flips(true, false, true))).unwrap();
    assert_eq!(grid.to_value(), make_rows_value([(3, "@-2 7*4 .*2 1:0xd"), (2, "@-2 7*4")]));

    let error = TileGrid::from_value(&make_rows_value([(5, "@0 1 2q")])).unwrap_err().to_string();
    assert!(error.starts_with("5: expected cells such as") && error.contains("2q"), "{error}");
}

#[test]
fn cell_limit_counts_all_layers_and_fails_before_mutation() {
    let mut map = TileMap::default();
    let tile = Tile::new(0, 0);
    assert_eq!(map.fill(0, CellRect::ALL, tile), Err(TooManyCells));
    assert_eq!(
        map.fill(0, CellRect::from_corners([0, 0], [9_000_000, 0]), tile),
        Err(TooManyCells)
    );
    assert_eq!(map, TileMap::default());

    // Clones share their chunks, so these 64 million cells take little memory.
    map.fill(0, CellRect::from_corners([0, 0], [1023, 1023]), tile).unwrap();
    map.layers = TileLayers(vec![map.layers[0].clone(); 64]);
    assert_eq!(map.set(3, [-1, 0], tile), Err(TooManyCells));
    assert_eq!(map.set(3, [1, 0], Tile::new(0, 1)), Ok(tile));
    assert_eq!(map.set(3, [1, 0], None), Ok(Tile::new(0, 1)));
    assert_eq!(map.set(4, [-1, 0], tile), Ok(None));

    let layer =
        Value::Map(vec![("cells".into(), make_rows_value((0..6000).map(|y| (y, "@0 1*6000"))))]);
    let error = TileLayers::from_value(&Value::List(vec![layer; 1000])).unwrap_err();
    assert!(error.to_string().contains("64 million cells"), "{error}");
}

#[test]
fn tile_set_regions_use_margin_and_spacing() {
    let mut set = TileSet { margin: 1, spacing: 2, ..TileSet::new(AssetId::random(), 16, 8) };
    assert_eq!(set.compute_grid_size([54, 20]), [3, 2]);
    assert_eq!(set.region(4, [54, 20]), Some(Rect2D::new(19.0, 11.0, 16.0, 8.0)));
    assert_eq!((set.region(6, [54, 20]), set.region(0, [8, 8])), (None, None));
    set.set_collision(4, TileCollision::Solid);
    set.set_collision(4, TileCollision::OneWay);
    assert_eq!((set.collision(4), set.collision(3)), (TileCollision::OneWay, TileCollision::None));
}

#[test]
fn remove_tile_set_remaps_remaining_cells() {
    let mut map = TileMap { tile_sets: vec![TileSet::default(); 3], ..TileMap::default() };
    for set in 0..3 {
        _ = map.set(0, [set, 0], Tile::new(set as usize, 9 + set as u32));
    }
    map.remove_tile_set(1).unwrap();
    assert_eq!([0, 1, 2].map(|x| map.get(0, [x, 0])), [Tile::new(0, 9), None, Tile::new(1, 11)]);
}

/// Returns the stats of four frames: the first, an unchanged one, one after setting a cell and one
/// after scrolling.
fn collect_frame_stats(side: i32, zoom: f32) -> [DrawStats; 4] {
    let mut fixture = RenderFixture2D::with_noop_device();
    let set = TileSet::new(fixture.add_texture(&Image::filled(64, 64, RED).unwrap()), 16, 16);
    let mut map = TileMap { tile_sets: vec![set], ..TileMap::default() };
    map.fill(0, CellRect::from_corners([-side / 2; 2], [side / 2 - 1; 2]), Tile::new(0, 1))
        .unwrap();
    let map = fixture.world.spawn((map,));
    fixture.camera.set_zoom(zoom);
    let first = fixture.draw();
    let unchanged = fixture.draw();
    fixture.get_mut::<TileMap>(map).set(0, [0, 0], Tile::new(0, 2)).unwrap();
    let edited = fixture.draw();
    fixture.camera.set_position(Vec2::new(40.0, 0.0));
    [first, unchanged, edited, fixture.draw()]
}

#[test]
fn draw_and_edit_cost_is_independent_of_map_size() {
    let large @ [first, unchanged, edited, scrolled] = collect_frame_stats(2048, 1.0);
    assert_eq!(large, collect_frame_stats(128, 1.0));
    assert!((80 * 45..84 * 48).contains(&first.tiles), "{first:?}");
    assert_eq!(unchanged, DrawStats { draw_calls: 1, tiles: first.tiles, ..DrawStats::default() });
    assert_eq!(edited.tiles_built, 32 * 32);
    assert_eq!((scrolled.tiles_built, scrolled.draw_calls), (0, 1));
}

#[test]
fn drawn_tile_count_is_bounded_at_any_zoom() {
    for zoom in [0.19, 0.18, 0.05, 0.02, 0.0001] {
        let [first, unchanged, edited, _] = collect_frame_stats(2048, zoom);
        assert!((1..110_000).contains(&first.tiles) && first.tiles_built < 600_000, "{first:?}");
        assert_eq!(
            (unchanged.tiles_built, unchanged.uploaded_bytes, edited.tiles_built),
            (0, 0, 1024)
        );
    }
}
