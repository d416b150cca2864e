//! The Inspector's override marks and reset arrows on script properties and tile cells.

use caffeine_render::{SpriteRenderer, Tile, TileMap};
use caffeine_scene::{Edit, Scripts};

use crate::harness::StudioFixture;

fn make_prefab(ui: &mut StudioFixture, name: &str) {
    ui.right_click(&format!("entity:{name}"));
    ui.click("Make Prefab");
}

fn get_properties(ui: &mut StudioFixture) -> [Option<f64>; 2] {
    let properties = &ui.entity("Hero").get::<Scripts>().unwrap().scripts[0].properties;
    ["speed", "jump"].map(|name| properties.get(name)?.as_f64())
}

#[test]
fn script_property_is_marked_reset_and_applied_alone() {
    let mut ui = StudioFixture::with_script("return { properties = { speed = 1, jump = 1 } }");
    ui.fill("Scripts.scripts.0.speed", "5");
    make_prefab(&mut ui, "Hero");
    assert!(!ui.shows_text("Reset Speed") && !ui.shows_text("Reset Scripts"));
    ui.fill("Scripts.scripts.0.speed", "6");
    assert!(
        ui.shows_text("override:Scripts.scripts.0.speed")
            && !ui.shows_text("override:Scripts.scripts.0.jump")
    );
    ui.fill("Scripts.scripts.0.jump", "7");
    ui.click("Reset Speed");
    assert_eq!(get_properties(&mut ui), [Some(5.0), Some(7.0)]);

    ui.fill("Scripts.scripts.0.speed", "6");
    ui.right_click("override:Scripts.scripts.0.jump");
    ui.click("Apply to Prefab");
    assert_eq!(get_properties(&mut ui), [Some(6.0), Some(7.0)]);
    ui.click("Reset Scripts");
    assert_eq!(get_properties(&mut ui), [Some(5.0), Some(7.0)]);
    assert!(!ui.shows_text("override:"));
}

#[test]
fn resetting_a_field_or_a_component_of_an_instance_gives_the_prefab_s_value() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Coin", "components": {"SpriteRenderer": {"layer": 3}}}"#,
    );
    make_prefab(&mut ui, "Coin");
    for labels in [&["Reset Layer"][..], &["Sprite Renderer options", "Reset"]] {
        ui.fill("SpriteRenderer.layer", "7");
        ui.click_sequence(labels);
        assert_eq!(ui.entity("Coin").get::<SpriteRenderer>().unwrap().layer, 3);
    }
}

#[test]
fn painted_cell_is_listed_and_reverted_alone() {
    let mut ui = StudioFixture::new(r#"{"id": #1, "name": "Map", "components": {"TileMap": {}}}"#);
    make_prefab(&mut ui, "Map");
    let entity = ui.entity("Map").id();
    let cells = [[0, 0], [1, 0]];
    let paint =
        Edit::paint(entity, 0, &Default::default(), cells.map(|cell| (cell, Tile::new(0, 4))));
    let project = ui.project();
    project.editor.context.perform(&mut project.world, "Paint", paint.into_iter().collect());
    ui.right_click("override:TileMap.layers.Layer.cells.1,0");
    ui.click("Revert");
    let map = ui.entity("Map").get::<TileMap>().unwrap();
    assert_eq!(cells.map(|cell| map.get(0, cell)), [Tile::new(0, 4), None]);
}
