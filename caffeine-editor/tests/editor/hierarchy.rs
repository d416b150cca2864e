//! The Hierarchy panel: creating, renaming, duplicating, deleting and reparenting entities.

use caffeine_editor::imgui::Key;
use caffeine_math::{Vec2, Vec3};

use crate::harness::{StudioFixture, serialize_world};

const THREE_ROOTS: &str = r#"{"id": #1, "name": "A", "components": {"Transform": {"position": [100, 0, 0]}}}, {"id": #2, "name": "B"}, {"id": #3, "name": "C"}"#;

#[test]
fn add_rename_duplicate_and_delete_support_undo_and_redo() {
    let mut ui = StudioFixture::new(THREE_ROOTS);
    let before = serialize_world(&ui.project().world);
    ui.click("Add an empty entity");
    ui.press(&[Key::F2]);
    ui.submit_text("Porta ## 100%s");
    ui.right_click("entity:Porta ## 100%s");
    ui.click_sequence(&["Create Child", "Sprite", "entity:Porta ## 100%s"]);
    ui.press_ctrl(Key::D);
    ui.click("entity:B");
    ui.press(&[Key::Delete]);
    assert_eq!(ui.format_hierarchy(), "A C Porta ## 100%s(Sprite) Porta ## 100%s(Sprite)");
    assert!(ui.app.title().starts_with("Main* - Game"));

    let after = serialize_world(&ui.project().world);
    ui.press_ctrl(Key::Z);
    assert_eq!(ui.get_selected_name().as_deref(), Some("B"));
    for _ in 0..4 {
        ui.press_ctrl(Key::Z);
    }
    assert_eq!(
        (serialize_world(&ui.project().world), ui.app.title()),
        (before, "Main - Game - Caffeine Studio".into())
    );
    ui.click_sequence(&["Edit", "Redo Create Entity"]);
    for _ in 0..4 {
        ui.press_ctrl(Key::Y);
    }
    assert_eq!(serialize_world(&ui.project().world), after);
}

#[test]
fn drag_reparents_keeping_world_position_reorders_and_rejects_cycles() {
    let mut ui = StudioFixture::new(THREE_ROOTS);
    ui.drag("entity:B", "entity:A");
    assert_eq!(
        (ui.format_hierarchy(), ui.transform("B").position),
        ("A(B) C".into(), Vec3::new(-100.0, 0.0, 0.0))
    );
    ui.drag("entity:A", "entity:B");
    let row = ui.wait_for_rect("entity:A");
    ui.drag("entity:C", Vec2::new(row.center().x, row.y + 2.0));
    assert_eq!(ui.format_hierarchy(), "C A(B)");
    ui.drag("entity:B", "Hierarchy background");
    assert_eq!(
        (ui.format_hierarchy(), ui.transform("B").position),
        ("C A B".into(), Vec3::zeros())
    );
    assert!(ui.context().log.entries().is_empty());
}

#[test]
fn escape_cancels_rename_and_shortcuts_are_disabled_while_typing() {
    let mut ui = StudioFixture::new(THREE_ROOTS);
    ui.double_click("entity:B");
    ui.press(&[Key::Delete]);
    ui.type_text("other");
    ui.press(&[Key::Escape]);
    assert_eq!((ui.format_hierarchy(), ui.context().is_dirty()), ("A B C".into(), false));
    ui.right_click("entity:B");
    ui.press(&[Key::Escape]);
    assert!(!ui.shows_text("Duplicate"));
}

#[test]
fn picking_a_child_expands_its_collapsed_parent() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "A"}, {"id": #2, "name": "B", "parent": #1, "components": {"SpriteRenderer": {}}}"#,
    );
    let row = ui.wait_for_rect("entity:A");
    ui.click(Vec2::new(row.x + 8.0, row.center().y));
    assert!(ui.find("entity:B").is_none());
    ui.click("viewport");
    assert_eq!(ui.get_selected_name().as_deref(), Some("B"));
    assert!(ui.find("entity:B").is_some());
}

#[test]
fn search_results_follow_renames() {
    let mut ui = StudioFixture::new(THREE_ROOTS);
    ui.click("entity:A");
    ui.fill("Search the entities", "door");
    assert!(ui.find("entity:A").is_none());
    ui.fill("Name", "Door");
    assert!(ui.find("entity:Door").is_some());

    ui.click("hide:Door");
    ui.press_ctrl(Key::Z);
    assert_eq!(ui.format_hierarchy(), "A B C");
    assert!(ui.find("entity:A").is_none());
}
