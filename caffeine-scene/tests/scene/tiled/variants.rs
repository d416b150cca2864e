//! Tests for the attributes of old Tiled versions, and for rarely used ones.

use super::*;

fn import_content(content: &str) -> ImportedMap {
    let imported = ImportedMap::from_tmx(&create_fixture(), make_map_xml("", content)).unwrap();
    assert_eq!(imported.1, "");
    imported
}

#[test]
fn old_layer_positions_are_offsets() {
    let image = r#"<image source="../Art/sheet.png"/>"#;
    let imported = import_content(&format!(
        r#"{}<imagelayer name="Old" x="32" y="16">{image}</imagelayer>
           <imagelayer name="New" x="32" y="16" offsetx="3">{image}</imagelayer>"#,
        make_layer_xml(r#"name="L" x="2" y="1""#, "1,0,0,0,0,0")
    ));
    assert_eq!(imported.format_cells("L"), "2,0=0 ");
    assert_eq!(["Old", "New"].map(|name| imported.get_position(name)), [[32.0, 0.0], [3.0, 16.0]]);
}

#[test]
fn diagonal_flip_transposes_tile_object_and_keeps_its_corner() {
    // The id also has the flag that only hexagonal maps use.
    let gid = 2 | 3 << 28;
    let imported = import_content(&format!(
        r#"<objectgroup><object name="A" gid="{gid}" x="8" y="16" width="24" height="8"/></objectgroup>"#
    ));
    let sprite = imported.get::<SpriteRenderer>("A");
    assert_eq!([sprite.flip_x, sprite.flip_y], [false, true]);
    let world_from_local = imported.find_entity("A").world_transform();
    let corners = [0.0, 1.0].map(|corner| {
        let local = (Vec2::repeat(corner) - sprite.pivot) * 8.0;
        world_from_local.transform_point(local.push(0.0)).xy().map(f32::round)
    });
    assert_eq!(corners, [Vec2::new(8.0, 24.0), Vec2::new(16.0, 0.0)]);
}

#[test]
fn animation_starts_on_its_first_frame_and_stops_on_a_frame_without_duration() {
    let imported = import_content(
        r#"<tileset firstgid="20" name="t" tilewidth="8" tileheight="8"><image source="../Art/sheet.png"/>
           <tile id="0"><animation><frame tileid="1" duration="100"/><frame tileid="2" duration="0"/>
           <frame tileid="3" duration="30"/></animation></tile></tileset>
           <objectgroup><object name="A" gid="20"/></objectgroup>"#,
    );
    let clip = &imported.get::<SpriteAnimator>("A").clips[0];
    assert_eq!(
        [0.05, 0.15, 0.25, 9.0].map(|seconds| clip.frame_at(seconds).unwrap()),
        [1, 2, 2, 2]
    );
    assert_eq!(imported.get::<SpriteRenderer>("A").region, Some(Rect2D::new(8.0, 0.0, 8.0, 8.0)));
}

#[test]
fn sheet_widened_after_tiled_saved_it_keeps_its_tile_numbers() {
    let imported = import_content(&format!(
        r#"<tileset firstgid="20" name="t" tilewidth="8" tileheight="8" columns="3">
           <image source="../Art/sheet.png" width="24" height="16"/></tileset>{}"#,
        make_layer_xml(r#"name="L""#, "23,0,0,0,0,0")
    ));
    let set = &imported.get::<TileMap>("L").tile_sets[1];
    assert_eq!(set.region(3, [36, 18]), Some(Rect2D::new(0.0, 8.0, 8.0, 8.0)));
}

#[test]
fn json_map_is_refused_by_format_name() {
    let fixture = create_fixture();
    fixture.write("map.json", r#"{"orientation": "orthogonal", "tilesets": []}"#);
    let error = ImportedMap::convert(&fixture, &fixture.path("map.json")).err().unwrap();
    assert!(error.contains("Tiled's JSON formats are not supported"), "{error}");
}
