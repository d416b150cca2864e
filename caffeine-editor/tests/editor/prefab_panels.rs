//! Prefab operations, driven through the panels' menus and buttons.

use caffeine_editor::imgui::Key;
use caffeine_math::Vec3;
use caffeine_render::SpriteRenderer;

use crate::harness::StudioFixture;

fn get_sprite_layers(ui: &mut StudioFixture) -> Vec<i32> {
    ui.project()
        .world
        .entities()
        .filter_map(|entity| Some(entity.get::<SpriteRenderer>()?.layer))
        .collect()
}

/// Starts with two instances of `Coin`, whose child has a sprite. The second is selected.
fn start_with_two_coins() -> StudioFixture {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Coin"}, {"id": #2, "name": "Face", "parent": #1, "components": {"SpriteRenderer": {}}}"#,
    );
    ui.click("folder:Content");
    ui.right_click("entity:Coin");
    ui.click("Make Prefab");
    let screen_position = ui.world_to_screen(100.0, 20.0, 0.0);
    ui.drag("asset:Coin.caffeine.prefab", screen_position);
    ui
}

#[test]
fn browser_shows_a_prefab_with_its_short_name_and_thumbnail() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Box", "components": {"MeshRenderer": {}}}, {"id": #2, "name": "Idea"}"#,
    );
    ui.click("folder:Content");
    ui.double_click("asset:hero.png");
    for name in ["Box", "Idea", "hero"] {
        ui.right_click(&format!("entity:{name}"));
        ui.click("Make Prefab");
        ui.wait_for_rect(&format!("caption:{name}"));
    }
    ui.add_file("Content/Torn.caffeine.prefab", "{");
    let entries =
        ui.project().editor.browser().entries().iter().filter(|entry| entry.thumbnail.is_some());
    let with_thumbnails: Vec<_> = entries.map(|entry| entry.path.name()).collect();
    assert_eq!(with_thumbnails, ["Box.caffeine.prefab", "hero.caffeine.prefab", "hero.png"]);
    assert!(
        ui.shows_text("Idea.caffeine.prefab:Package")
            && ui.shows_text("Torn.caffeine.prefab:AlertTriangle")
    );
}

#[test]
fn opened_prefab_is_framed_and_uses_the_3d_view_if_it_has_meshes() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Box", "components": {"MeshRenderer": {}, "Transform": {"scale": [50, 50, 50]}}}"#,
    );
    ui.click("folder:Content");
    ui.double_click("asset:hero.png");
    for name in ["Box", "hero"] {
        ui.right_click(&format!("entity:{name}"));
        ui.click("Make Prefab");
    }
    ui.press_ctrl(Key::S);
    ui.double_click("asset:Box.caffeine.prefab");
    assert!(ui.project().camera.is_3d && ui.project().camera.camera_3d.distance() > 50.0);
    ui.double_click("asset:hero.caffeine.prefab");
    assert_eq!((ui.project().camera.is_3d, ui.project().camera.camera_2d.zoom()), (false, 8.0));
}

#[test]
fn dropped_prefab_spawns_under_the_cursor_unless_anchored() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Eye", "components": {"Camera2D": {}, "Transform": {"position": [100, 0, 0]}}},
        {"id": #2, "name": "Hill", "components": {"Parallax": {}}},
        {"id": #3, "name": "Bar", "components": {"Anchor": {}}}"#,
    );
    ui.click("folder:Content");
    for (name, expected) in [("Hill", [150.0, 20.0, 0.0]), ("Bar", [0.0; 3])] {
        ui.right_click(&format!("entity:{name}"));
        ui.click("Make Prefab");
        let screen_position = ui.world_to_screen(200.0, 20.0, 0.0);
        ui.drag(format!("asset:{name}.caffeine.prefab").as_str(), screen_position);
        let last = ui.project().world.entities().last().unwrap();
        assert_eq!(last.transform().position, Vec3::from(expected));
    }
}

#[test]
fn prefab_is_created_instantiated_overridden_reverted_and_applied() {
    let mut ui = start_with_two_coins();
    let project = ui.project();
    let name = "prefab:Coin.caffeine.prefab";
    let second = project
        .world
        .entity(project.editor.context.selection.primary().unwrap())
        .unwrap()
        .transform()
        .position;
    assert_eq!(
        (second, ui.format_hierarchy().as_str(), ui.shows_text(name)),
        (Vec3::new(100.0, 20.0, 0.0), "Coin(Face) Coin(Face)", true)
    );

    ui.click("entity:Face");
    for (entry, expected) in [("Revert", [0, 0]), ("Apply to Prefab", [7, 7])] {
        ui.fill("SpriteRenderer.layer", "7");
        assert_eq!(get_sprite_layers(&mut ui), [0, 7]);
        ui.right_click("override:SpriteRenderer.layer");
        ui.click(entry);
        assert_eq!(
            (get_sprite_layers(&mut ui), ui.shows_text("override:Sprite")),
            (expected.into(), false)
        );
    }
    ui.click("Unpack");
    assert!(!ui.shows_text(name));
}

#[test]
fn opened_prefab_is_editable_and_cannot_contain_itself() {
    let mut ui = start_with_two_coins();
    ui.click_sequence(&["Open", "Save", "entity:Face"]);
    assert_eq!(ui.app.title(), "Coin - Game - Caffeine Studio");
    ui.fill("SpriteRenderer.layer", "3");
    ui.drag("asset:Coin.caffeine.prefab", "viewport");
    assert_eq!(ui.format_hierarchy(), "Coin(Face)");
    ui.press_ctrl(Key::S);
    ui.click("folder:Scenes");
    ui.double_click("asset:Main.caffeine.scene");
    assert_eq!(get_sprite_layers(&mut ui), [3, 3]);
}

#[test]
fn instances_start_collapsed_in_the_hierarchy() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Tree"}, {"id": #2, "name": "Leaf", "parent": #1}"#,
    );
    ui.right_click("entity:Tree");
    ui.click("Make Prefab");
    ui.press_ctrl(Key::S);
    let mut ui = ui.crash_and_reopen(|_| {});
    ui.click("entity:Tree");
    assert!(!ui.shows_text("entity:Leaf"));
    ui.press(&[Key::RightArrow]);
    ui.click_sequence(&["Play (F5)", "Stop (F8)"]);
    assert!(ui.shows_text("entity:Leaf"));
}
