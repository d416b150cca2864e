//! Tests for which parts of an imported map collide.

use super::*;
use crate::script_fixture::ScriptFixture;

const TRIGGER: &str =
    r#"<properties><property name="trigger" type="bool" value="true"/></properties>"#;

/// Imports `content` after a tile set of `tile_size` pixels, whose first tile is 20 and contains `tile`.
fn import_with_tile([width, height]: [u32; 2], tile: &str, content: &str) -> ImportedMap {
    let set = format!(
        r#"<tileset firstgid="20" name="t" tilewidth="{width}" tileheight="{height}">
           <image source="../Art/sheet.png"/><tile id="0">{tile}</tile></tileset>"#
    );
    ImportedMap::from_tmx(&create_fixture(), make_map_xml("", &(set + content))).unwrap()
}

/// Runs `imported`, and returns the number of colliders at each of `points`.
fn count_colliders_at(imported: ImportedMap, points: &[[i32; 2]]) -> String {
    let mut fixture = ScriptFixture::new();
    fixture.world = imported.0;
    let mut game = fixture.start();
    game.tick(&[]);
    fixture.take_log();
    for [x, y] in points {
        game.scripts().evaluate(&format!("print(#physics.overlap_point({x}, {y}))"), None);
    }
    fixture.take_log().concat()
}

fn list_colliders(imported: &ImportedMap) -> Vec<Collider2D> {
    imported.0.entities().filter_map(|entity| entity.get().copied()).collect()
}

#[test]
fn large_solid_tile_blocks_every_cell_that_it_covers() {
    let shape = r#"<objectgroup><object width="16" height="16"/></objectgroup>"#;
    let property = r#"<properties><property name="collides" type="bool" value="1"/></properties>"#;
    // The tile is in the last column of a chunk.
    let layer = make_layer_xml(r#"name="L" x="31""#, "0,0,0,20,0,0");
    for tile in [shape, property] {
        let imported = import_with_tile([16, 16], tile, &layer);
        let map = imported.get::<TileMap>("L");
        assert_eq!(
            [[31, 0], [32, 1], [33, 1], [30, 0]].map(|cell| map.is_solid(cell)),
            [true, true, false, false]
        );
        assert_eq!((&*imported.1, list_colliders(&imported).len()), ("", 0));
        let points = [[252, 4], [260, 4], [252, 12], [260, 12], [268, 4], [252, 20]];
        assert_eq!(count_colliders_at(imported, &points), "111100");
    }
    let transposed = make_layer_xml("", &format!("0,0,0,{},0,0", 20 | 1 << 29));
    let imported = import_with_tile([8, 16], property, &transposed);
    assert_eq!(count_colliders_at(imported, &[[4, 4], [12, 4], [4, 12]]), "110");
}

#[test]
fn partial_tile_shapes_are_flipped_and_merged() {
    let lower_half = r#"<objectgroup><object y="4" width="8" height="4"/></objectgroup>"#;
    let cells = format!("{},0,{},20,20,20", 20 | 1 << 30, 20 | 1 << 29);
    let imported = import_with_tile([8, 8], lower_half, &make_layer_xml("", &cells));
    assert_eq!((&*imported.1, list_colliders(&imported).len()), ("", 3));
    let points = [[2, 2], [22, 2], [12, 6], [4, 14], [4, 10], [22, 12], [18, 12]];
    assert_eq!(count_colliders_at(imported, &points), "1101010");

    let slope = r#"<objectgroup><object><polygon points="0,8 8,0  8,8"/></object></objectgroup>"#;
    let imported = import_with_tile([8, 8], slope, &make_layer_xml("", "0,0,0,20,0,0"));
    assert!(imported.1.contains("only its edges collide"), "{}", imported.1);
    assert!((imported.find_entity("Edge 2").transform().rotation.degrees().z - 45.0).abs() < 0.01);
}

#[test]
fn tile_properties_reach_objects_and_cells() {
    let coin = format!(r#"{TRIGGER}<objectgroup><object width="8" height="8"/></objectgroup>"#);
    let content = r#"<objectgroup><object name="Coin" gid="20"/><object name="Block" gid="20">
        <properties><property name="trigger" type="bool" value="false"/></properties></object></objectgroup>"#;
    let imported = import_with_tile([8, 8], &coin, content);
    assert_eq!(imported.1, "");
    assert_eq!(
        ["Coin", "Block"].map(|name| imported.get::<Collider2D>(name).trigger),
        [true, false]
    );

    let imported = import_with_tile([8, 8], &coin, &make_layer_xml(r#"name="L""#, "20,20,0,0,0,0"));
    assert!(!imported.get::<TileMap>("L").is_solid([0, 1]));
    assert!(list_colliders(&imported).iter().map(|collider| collider.trigger).eq([true; 2]));
}

#[test]
fn shapes_are_solid_only_when_the_map_says_so() {
    let solid = r#"<properties><property name="solid" type="bool" value="true"/></properties>"#;
    let shapes = r#"<object name="Zone" width="8" height="8"/><object y="4" x="16"><polyline points="0,0 8,0"/></object>"#;
    for (content, expected) in [
        (format!(r#"<objectgroup name="Spawns">{shapes}</objectgroup>"#), "00"),
        (format!(r#"<objectgroup name="No collision">{shapes}</objectgroup>"#), "00"),
        (format!(r#"<objectgroup name="Collision Layer 2">{shapes}</objectgroup>"#), "11"),
        (format!("<objectgroup>{solid}{shapes}</objectgroup>"), "11"),
        (format!("<group>{solid}<objectgroup>{shapes}</objectgroup></group>"), "11"),
        (
            format!(
                "<objectgroup>{}</objectgroup>",
                shapes.replace("name=", r#"class="Wall" name="#)
            ),
            "10",
        ),
    ] {
        let imported =
            ImportedMap::from_tmx(&create_fixture(), make_map_xml("", &content)).unwrap();
        assert_eq!(
            (&*imported.1, imported.get::<Collider2D>("Zone").size),
            ("", Vec2::repeat(8.0))
        );
        assert_eq!(count_colliders_at(imported, &[[4, 12], [20, 12]]), expected, "{content}");
    }
}
