//! The Console: following new entries, and Lua that edits the scene.

use caffeine_editor::imgui::Key;

use crate::harness::{SCENE, StudioFixture};

#[test]
fn list_follows_new_entries_unless_it_is_scrolled_up() {
    let mut ui = StudioFixture::new("");
    for number in 0..12 {
        ui.run_lua(&format!("'line ' .. {number}"));
        ui.wait_for_log(&format!("line {number}"));
        ui.wait_until_idle();
        let last_row = format!("log:{}", ui.context().log.last_entry().unwrap().text);
        assert!(ui.find(&last_row).is_some(), "{last_row} is not visible");
    }
    ui.move_to("panel:Console");
    ui.scroll(3.0);
    ui.context().log.error("first error");
    ui.wait_until_idle();
    assert!(ui.find("log:first error").is_none());
    ui.scroll(-100.0);
    for _ in 0..30 {
        ui.context().log.info("filler");
    }
    ui.context().log.error("second error");
    ui.wait_until_idle();
    assert!(ui.find("log:second error").is_some());
}

#[test]
fn spawn_with_no_game_running_creates_instances() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Tree"}, {"id": #2, "name": "Leaf", "parent": #1}"#,
    );
    ui.right_click("entity:Tree");
    ui.click("Make Prefab");
    ui.click("entity:Tree");
    ui.press(&[Key::Delete]);
    ui.press_ctrl(Key::S);
    let mut ui = ui.crash_and_reopen(|_| {});
    ui.run_lua(
        "for x = 1, 2 do level:spawn('Tree.caffeine.prefab', x, 0) end level:find('Leaf').name = 'Bud'",
    );
    assert_eq!(ui.format_hierarchy(), "Tree(Bud) Tree(Leaf)");
    ui.press_ctrl(Key::S);
    assert!(!ui.read_file(SCENE).contains("Leaf"));
    ui.press_ctrl(Key::Z);
    assert_eq!(ui.format_hierarchy(), "");

    let mut ui = ui.crash_and_reopen(|_| {});
    ui.click("Discard");
    assert_eq!(ui.format_hierarchy(), "Tree(Bud) Tree(Leaf)");
    let project = ui.project();
    let context = &project.editor.context;
    assert!(project.world.entities().all(|entity| context.prefab_link(entity).is_some()));
    let positions = project.world.scene().children().map(|root| root.transform().position.x);
    assert_eq!(positions.collect::<Vec<_>>(), [1.0, 2.0]);

    ui.focus_panel("Assets");
    ui.double_click("asset:Tree.caffeine.prefab");
    ui.run_lua("level:spawn('Tree.caffeine.prefab')");
    ui.wait_for_log("a prefab cannot contain itself");
    assert_eq!(ui.format_hierarchy(), "Tree(Leaf)");
}
