//! The Tile Palette: painting tools, layers, collision flags and Tiled import.

use caffeine_editor::imgui::{Key, MouseButton};
use caffeine_math::Vec2;
use caffeine_render::{CellRect, RenderDevice, Tile, TileMap};

use crate::harness::{RED, SCENE, StudioFixture, write_png};

/// Starts with a tile map of 10×10-pixel cells from `hero.png`, which has four rows of four tiles.
fn start_with_map_on_device(device: &RenderDevice) -> StudioFixture {
    let mut ui = StudioFixture::with_device(device, "");
    ui.click_sequence(&["folder:Content", "Create…", "Tile Map"]);
    ui.drag("asset:hero.png", "Tile set drop");
    ui.fill("TileSet.tileWidth", "10");
    ui.fill("TileSet.tileHeight", "10");
    ui.click("Tile set settings");
    ui
}

fn start_with_map() -> StudioFixture {
    start_with_map_on_device(&RenderDevice::noop())
}

impl StudioFixture {
    fn clone_tile_map(&mut self) -> TileMap {
        self.entity("Tile Map").get::<TileMap>().unwrap().clone()
    }

    fn cell_to_screen(&mut self, x: i32, y: i32) -> Vec2 {
        self.world_to_screen(x as f32 * 10.0 + 5.0, y as f32 * 10.0 + 5.0, 0.0)
    }

    fn paint_stroke(&mut self, from: [i32; 2], to: [i32; 2]) {
        let from = self.cell_to_screen(from[0], from[1]);
        let to = self.cell_to_screen(to[0], to[1]);
        self.drag(from, to);
    }

    /// Formats the first layer's rows from the top, such as `1 . / 4x 5`.
    fn format_tile_rows(&mut self) -> String {
        let grid = self.clone_tile_map().layers[0].cells.clone();
        let Some(CellRect { min, max }) = grid.bounds() else { return String::new() };
        let cell = |x, y| grid.get([x, y]).map_or(".".into(), |tile| tile.to_string());
        let row = |y| (min[0]..=max[0]).map(|x| cell(x, y)).collect::<Vec<_>>().join(" ");
        (min[1]..=max[1]).rev().map(row).collect::<Vec<_>>().join(" / ")
    }
}

#[test]
fn stroke_has_no_gaps_is_one_undo_step_and_escape_cancels_it() {
    let mut ui = start_with_map();
    assert_eq!(ui.clone_tile_map().cell_size, Vec2::repeat(10.0));
    ui.click("cell:6");
    let steps = ui.context().history().entry_count();
    ui.paint_stroke([-4, 0], [5, 0]);
    ui.paint_stroke([-4, 0], [5, 0]);
    assert_eq!(
        (ui.format_tile_rows().as_str(), ui.context().history().entry_count()),
        ("6 6 6 6 6 6 6 6 6 6", steps + 1)
    );

    let from = ui.cell_to_screen(0, 3);
    let to = ui.cell_to_screen(0, -3);
    ui.begin_drag(MouseButton::Left, from, to);
    assert_eq!(ui.clone_tile_map().layers[0].cells.len(), 16);
    ui.press(&[Key::Escape]);
    ui.set_button(MouseButton::Left, false);
    assert_eq!(ui.clone_tile_map().layers[0].cells.len(), 10);
    ui.press_ctrl(Key::Z);
    assert_eq!(ui.format_tile_rows(), "");
}

#[test]
fn colliding_layer_is_painted_by_default() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Tile Map", "components": {"TileMap": {"cellSize": [10, 10], "tileSets": [{}],
            "layers": [{"name": "Trees", "collides": false}, {"name": "Ground"}]}}}"#,
    );
    ui.click("entity:Tile Map");
    ui.focus_panel("Tile Palette");
    ui.press(&[Key::B]);
    ui.paint_stroke([0, 0], [2, 0]);
    assert_eq!([0, 1].map(|layer| ui.clone_tile_map().get(layer, [1, 0]).is_some()), [false, true]);
}

#[test]
fn multi_tile_brush_repeats_flips_and_rotates() {
    let mut ui = start_with_map();
    ui.drag("cell:0", "cell:5");
    ui.click("Rectangle (U)");
    for (key, expected) in [
        (Key::U, "0 1 0 / 4 5 4"),
        (Key::X, "1x 0x 1x / 5x 4x 5x"),
        (Key::X, "0 1 0 / 4 5 4"),
        (Key::Z, "4xd 0xd 4xd / 5xd 1xd 5xd"),
        (Key::Z, "5xy 4xy 5xy / 1xy 0xy 1xy"),
        (Key::Y, "1x 0x 1x / 5x 4x 5x"),
    ] {
        ui.press(&[key]);
        ui.paint_stroke([2, 1], [0, 0]);
        assert_eq!(ui.format_tile_rows(), expected);
    }
}

#[test]
fn flood_fill_is_bounded_and_eraser_and_picker_edit_cells() {
    let mut ui = start_with_map();
    ui.click_sequence(&["cell:1", "Rectangle (U)"]);
    ui.paint_stroke([0, 0], [3, 2]);
    ui.press(&[Key::D]);
    ui.paint_stroke([1, 1], [2, 1]);
    assert_eq!(ui.format_tile_rows(), "1 1 1 1 / 1 . . 1 / 1 1 1 1");
    ui.click_sequence(&["cell:2", "Fill (G)"]);
    ui.paint_stroke([1, 1], [1, 1]);
    assert_eq!(ui.format_tile_rows(), "1 1 1 1 / 1 2 2 1 / 1 1 1 1");
    let wall = ui.cell_to_screen(0, 0);
    ui.click_with(MouseButton::Right, 1, wall);
    ui.click("cell:9");
    ui.press(&[Key::I]);
    ui.paint_stroke([1, 1], [1, 1]);
    ui.paint_stroke([4, 1], [4, 1]);
    assert_eq!(ui.format_tile_rows(), "2 2 . 2");

    ui.press(&[Key::G]);
    ui.paint_stroke([0, 0], [0, 0]);
    let filled = ui.clone_tile_map().bounds().unwrap().size();
    let view = ui.wait_for_rect("viewport");
    assert!((filled[0] as f32 - view.width / 10.0).abs() <= 2.0, "{filled:?}");
    ui.press(&[Key::Escape]);
    assert!(ui.shows_text("gizmo:X"));
}

#[test]
fn layers_and_collisions_are_edited_undone_and_recovered_after_a_crash() {
    let mut ui = start_with_map();
    ui.click_sequence(&["Hierarchy background", "map:Tile Map", "Solid"]);
    ui.drag("cell:4", "cell:7");
    ui.click_sequence(&["cell:5", "One-Way", "cell:7", "Pick", "cell:3", "Add Layer"]);
    let set = ui.clone_tile_map().tile_sets.remove(0);
    assert_eq!((set.solid, set.one_way), (vec![4, 6], vec![7]));
    ui.paint_stroke([0, 0], [1, 0]);
    ui.click_sequence(&["Send Layer Back", "show:Layer 2", "Layer settings"]);
    ui.fill("TileLayer.name", "Ground");
    let ground = ui.clone_tile_map().layers[0].clone();
    assert_eq!(
        (ground.name.as_str(), ground.visible, ui.format_tile_rows().as_str()),
        ("Ground", false, "3 3")
    );
    ui.click("Remove Layer");
    assert_eq!(ui.clone_tile_map().layers.len(), 1);
    ui.press_ctrl(Key::Z);
    assert_eq!(ui.clone_tile_map().layers[0], ground);

    let before = ui.clone_tile_map();
    let mut ui = ui.crash_and_reopen(|_| {});
    ui.click("Recover");
    assert_eq!(ui.clone_tile_map(), before);
}

#[test]
fn stroke_on_a_large_map_changes_one_chunk_and_journals_only_its_cells() {
    let mut ui = start_with_map();
    let id = ui.entity("Tile Map").id();
    let map = ui.project().world.get_mut::<TileMap>(id).unwrap();
    map.fill(0, CellRect::from_corners([0, 0], [2047, 2047]), Tile::new(0, 1)).unwrap();
    ui.press_ctrl(Key::S);
    let before = ui.clone_tile_map();
    ui.click("cell:2");
    ui.paint_stroke([1, 1], [8, 1]);
    assert_eq!(
        ui.clone_tile_map().layers[0].cells.changed_chunks(&before.layers[0].cells),
        [[0, 0]]
    );
    let directory = ui.resolve_path(".caffeine/recovery");
    let base_size = ui.read_file(crate::harness::SCENE).len() as u64;
    let size = || Some(std::fs::read_dir(&directory).ok()?.next()?.ok()?.metadata().ok()?.len());
    ui.wait_until("the journal", |_| size() > Some(base_size));
    // The stroke is also journalled as pending work while it is in progress.
    assert!(size() < Some(base_size + 2000));
}

#[test]
fn tiles_painted_in_play_mode_reach_scripts_and_apply_to_the_scene() {
    let mut ui = start_with_map();
    ui.click_sequence(&["cell:6", "Play (F5)", "Edit View"]);
    ui.paint_stroke([0, 0], [2, 0]);
    ui.click("message");
    ui.fill("Lua line", "'tile ' .. actor:get_tile(2, 0)");
    ui.wait_for_log("tile 6");
    ui.click("Stop (F8)");
    assert_eq!(ui.format_tile_rows(), "");
    ui.click_sequence(&["Keep Changes… (F9)", "Keep"]);
    assert_eq!(ui.format_tile_rows(), "6 6 6");
}

#[test]
fn painted_tiles_are_drawn() {
    let device = RenderDevice::new().unwrap();
    let mut ui = start_with_map_on_device(&device);
    ui.click("cell:0");
    ui.paint_stroke([0, -1], [0, -1]);
    ui.wait_for_pixel(&device, |pixel| pixel == RED);
}

#[test]
fn dropped_tiled_map_is_one_undo_step_and_an_invalid_one_is_reported() {
    let mut ui = StudioFixture::new("");
    ui.add_file("Content/broken.tmx", "<map");
    ui.add_file(
        "Content/cave.tmx",
        r#"<map version="1.10" orientation="orthogonal" width="2" height="1" tilewidth="10" tileheight="10">
        <tileset firstgid="1" name="rock" tilewidth="10" tileheight="10" tilecount="16" columns="4">
        <image source="hero.png" width="40" height="40"/></tileset>
        <layer id="1" name="Ground" width="2" height="1"><data encoding="csv">1,2</data></layer></map>"#,
    );
    ui.click("folder:Content");
    ui.drag("asset:cave.tmx", "viewport");
    let cells: u64 =
        ui.project().world.query::<&TileMap>().map(|map| map.layers[0].cells.len()).sum();
    assert_eq!((cells, ui.context().history().entry_count()), (2, 1));
    ui.double_click("asset:broken.tmx");
    ui.wait_for_log("broken.tmx");
    assert_eq!(ui.context().history().entry_count(), 1);
}

#[test]
fn widening_a_sheet_keeps_tiles_and_new_columns_can_be_used() {
    let mut ui = start_with_map();
    ui.click("cell:6");
    ui.paint_stroke([0, 0], [1, 0]);
    ui.click_sequence(&["Solid", "cell:5"]);
    write_png(&ui.resolve_path("Content/hero.png"), 50, RED);
    ui.context().assets.request_scan();
    ui.wait_until("the wider sheet", |driver| driver.find("Use New Columns").is_some());
    let get_regions = |map: TileMap| {
        let set = &map.tile_sets[0];
        [map.get(0, [0, 0]).unwrap().index(), set.solid[0]]
            .map(|index| set.region(index, [50; 2]).unwrap().min())
    };
    let expected = [Vec2::new(20.0, 10.0), Vec2::new(10.0, 10.0)];
    assert_eq!(get_regions(ui.clone_tile_map()), expected);

    ui.click("Use New Columns");
    assert_eq!(
        (ui.format_tile_rows().as_str(), ui.clone_tile_map().tile_sets[0].columns),
        ("7 7", 5)
    );
    assert_eq!(get_regions(ui.clone_tile_map()), expected);
    ui.press_ctrl(Key::Z);
    assert_eq!(
        (ui.format_tile_rows().as_str(), ui.clone_tile_map().tile_sets[0].columns),
        ("6 6", 4)
    );
}

#[test]
fn scene_without_column_count_stores_it_when_opened_and_saved() {
    let mut ui = start_with_map();
    ui.press_ctrl(Key::S);
    let text = ui.read_file(SCENE);
    assert!(text.contains(r#""columns": 4"#));
    let mut ui = ui.crash_and_reopen(|root| {
        std::fs::write(root.join(SCENE), text.replace(r#""columns": 4"#, r#""columns": 0"#))
            .unwrap();
    });
    ui.wait_until("the column count", |driver| {
        let world = &driver.app.project().unwrap().world;
        world.query::<&TileMap>().any(|map| map.tile_sets[0].columns == 4)
    });
    assert!(!ui.context().is_dirty());
    ui.press_ctrl(Key::S);
    assert_eq!(ui.read_file(SCENE), text);
}

#[test]
fn stroke_includes_the_movement_that_arrives_with_the_release() {
    let mut ui = start_with_map();
    ui.click("cell:6");
    let [start, middle, end] = [0, 1, 3].map(|x| ui.cell_to_screen(x, 0));
    let undo_count = ui.context().history().undo_count();
    ui.begin_drag(MouseButton::Left, start, middle);
    ui.end_drag(MouseButton::Left, end);
    assert_eq!(ui.clone_tile_map().layers[0].cells.len(), 4);
    assert_eq!(ui.context().history().undo_count(), undo_count + 1);
}
