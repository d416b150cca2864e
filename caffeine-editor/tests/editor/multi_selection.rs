//! Selecting and editing several entities at once.

use caffeine_editor::imgui::Key;
use caffeine_math::{Vec2, Vec3};
use caffeine_render::{Camera2DComponent, RenderDevice, SpriteRenderer};

use crate::harness::{StudioFixture, serialize_world};

/// Sprites in a row: A, then B with its child C, then D.
const SPRITE_ROW: &str = r#"
    {"id": #1, "name": "A", "components": {"SpriteRenderer": {}, "Transform": {"position": [-200, 0, 0]}}},
    {"id": #2, "name": "B", "components": {"SpriteRenderer": {"layer": 2}, "Camera2D": {"follow": #3}}},
    {"id": #3, "name": "C", "parent": #2, "components": {"SpriteRenderer": {}, "Transform": {"position": [0, -100, 0]}}},
    {"id": #4, "name": "D", "components": {"SpriteRenderer": {}, "Camera2D": {"follow": #1}, "Transform": {"position": [200, 50, 0]}}}"#;

fn get_selected_names(ui: &mut StudioFixture) -> String {
    let open = ui.project();
    open.world
        .entities()
        .filter(|entity| open.editor.context.selection.contains(entity.id()))
        .map(|entity| entity.name())
        .collect()
}

fn with_key_held(ui: &mut StudioFixture, key: Key, action: impl FnOnce(&mut StudioFixture)) {
    ui.set_key(key, true);
    action(ui);
    ui.set_key(key, false);
}

fn select_entities(ui: &mut StudioFixture, names: &str) {
    ui.click("Hierarchy background");
    with_key_held(ui, Key::ModCtrl, |ui| {
        for name in names.chars() {
            ui.click(&*format!("entity:{name}"));
        }
    });
}

fn drag_box(ui: &mut StudioFixture, [left, top, right, bottom]: [f32; 4]) {
    let from = ui.world_to_screen(left, top, 0.0);
    let to = ui.world_to_screen(right, bottom, 0.0);
    ui.drag(from, to);
}

#[test]
fn ctrl_shift_and_box_drag_select_multiple_entities() {
    let mut ui = StudioFixture::new(SPRITE_ROW);
    select_entities(&mut ui, "ADCD");
    assert_eq!(get_selected_names(&mut ui), "AC");
    ui.click("entity:D");
    with_key_held(&mut ui, Key::ModShift, |ui| ui.click("entity:B"));
    assert_eq!(
        (get_selected_names(&mut ui).as_str(), ui.shows_text("3 selected of 4 entities")),
        ("BCD", true)
    );

    drag_box(&mut ui, [-300.0, 120.0, 60.0, -95.0]);
    assert_eq!(get_selected_names(&mut ui), "AB");
    with_key_held(&mut ui, Key::ModShift, |ui| drag_box(ui, [300.0, 150.0, 150.0, 10.0]));
    let on_a = ui.world_to_screen(-205.0, -5.0, 0.0);
    with_key_held(&mut ui, Key::ModCtrl, |ui| ui.click(on_a));
    assert_eq!(get_selected_names(&mut ui), "BD");
    ui.press_ctrl(Key::A);
    assert_eq!(get_selected_names(&mut ui), "ABCD");
    ui.click(on_a);
    assert_eq!((get_selected_names(&mut ui).as_str(), ui.context().is_dirty()), ("A", false));
}

#[test]
fn gizmo_translates_rotates_and_scales_the_selection_in_one_undo_step() {
    let mut ui = StudioFixture::new(SPRITE_ROW);
    let before = serialize_world(&ui.project().world);
    select_entities(&mut ui, "ACB");
    ui.drag_by("gizmo:Y", 0.0, -10.0);
    let positions =
        |ui: &mut StudioFixture| ["A", "B", "C"].map(|name| ui.transform(name).position.xy());
    assert_eq!(positions(&mut ui), [[-200.0, 10.0], [0.0, 10.0], [0.0, -100.0]].map(Vec2::from));
    ui.press(&[Key::E]);
    let from = ui.world_to_screen(80.0, 10.0, 0.0);
    let to = ui.world_to_screen(0.0, 90.0, 0.0);
    ui.drag(from, to);
    assert_eq!(
        (positions(&mut ui)[0], ui.transform("A").rotation.degrees().z),
        (Vec2::new(0.0, -190.0), 90.0)
    );
    ui.press(&[Key::R]);
    ui.drag_by("gizmo:all", -100.0, 0.0);
    assert_eq!(
        (positions(&mut ui)[0], ui.transform("A").scale),
        (Vec2::new(0.0, -90.0), Vec3::new(0.5, 0.5, 1.0))
    );
    for _ in 0..3 {
        ui.press_ctrl(Key::Z);
    }
    assert_eq!(serialize_world(&ui.project().world), before);
}

#[test]
fn inspector_shows_mixed_values_and_edits_all_selected_entities() {
    let mut ui = StudioFixture::new(SPRITE_ROW);
    select_entities(&mut ui, "ABD");
    let mixed: Vec<_> = ui
        .labels()
        .into_iter()
        .filter_map(|label| label.strip_prefix("mixed:").map(str::to_owned))
        .collect();
    assert_eq!(mixed, ["Transform.position.x", "Transform.position.y", "SpriteRenderer.layer"]);
    assert!(!ui.shows_text("Camera2D"));
    ui.fill("Transform.position.y", "50");
    ui.click("SpriteRenderer.flipY");
    assert_eq!(
        ["A", "B", "D"].map(|name| ui.transform(name).position.xy()),
        [[-200.0, 50.0], [0.0, 50.0], [200.0, 50.0]].map(Vec2::from)
    );
    assert_eq!(
        ["A", "B", "C"].map(|name| ui.entity(name).get::<SpriteRenderer>().unwrap().flip_y),
        [true, true, false]
    );
    ui.click_sequence(&["Add Component", "Camera 2D"]);
    assert!(ui.shows_text("mixed:Camera2D.follow") && !ui.shows_text("mixed:Transform.position.y"));
}

#[test]
fn selection_is_reparented_duplicated_and_deleted_together() {
    let mut ui = StudioFixture::new(SPRITE_ROW);
    select_entities(&mut ui, "DA");
    ui.drag("entity:A", "entity:C");
    assert_eq!(
        (ui.format_hierarchy().as_str(), ui.transform("D").position),
        ("B(C(A D))", Vec3::new(200.0, 150.0, 0.0))
    );
    ui.press_ctrl(Key::D);
    let [copy_of_a, copy_of_d] =
        ui.context().selection.iter().collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(
        ui.project().world.get::<Camera2DComponent>(copy_of_d).unwrap().follow,
        Some(copy_of_a)
    );
    assert_eq!(ui.format_hierarchy(), "B(C(A A D D))");
    ui.press_ctrl(Key::A);
    ui.press(&[Key::Delete]);
    assert_eq!(ui.format_hierarchy(), "");
    ui.press_ctrl(Key::Z);
    assert_eq!(get_selected_names(&mut ui), "BCAADD");
}

#[test]
fn paste_into_another_scene_remaps_internal_references() {
    let mut ui = StudioFixture::new(SPRITE_ROW);
    ui.click("Hierarchy background");
    ui.press_ctrl(Key::V);
    ui.wait_for_log("Paste: cannot read entities from the clipboard");
    let old_child = ui.entity("C").id();
    select_entities(&mut ui, "B");
    ui.press_ctrl(Key::X);
    assert_eq!(ui.format_hierarchy(), "A D");
    ui.press_ctrl(Key::N);
    ui.click_sequence(&["Discard", "Edit", "Paste"]);
    let child = ui.entity("C").id();
    assert_eq!(
        (ui.format_hierarchy().as_str(), ui.entity("B").get::<Camera2DComponent>().unwrap().follow),
        ("B(C)", Some(child))
    );
    assert_ne!(child, old_child);
}

#[test]
fn keyboard_navigates_the_tree_and_search_includes_collapsed_branches() {
    let mut ui = StudioFixture::new(SPRITE_ROW);
    ui.click("entity:A");
    let steps = [
        (Key::DownArrow, "B"),
        (Key::RightArrow, "C"),
        (Key::LeftArrow, "B"),
        (Key::LeftArrow, "B"),
        (Key::DownArrow, "D"),
        (Key::Home, "A"),
    ];
    for (key, expected) in steps {
        ui.press(&[key]);
        assert_eq!(get_selected_names(&mut ui), expected);
    }
    ui.press(&[Key::ModShift, Key::End]);
    assert_eq!(get_selected_names(&mut ui), "ABD");
    ui.click("viewport");
    ui.press_ctrl(Key::F);
    ui.submit_text("c");
    assert_eq!(
        ui.labels().iter().filter(|label| label.starts_with("entity:")).collect::<Vec<_>>(),
        ["entity:C"]
    );
}

#[test]
fn hidden_entities_are_not_drawn_and_locked_entities_are_not_picked() {
    let device = RenderDevice::new().unwrap();
    let mut ui = StudioFixture::with_device(
        &device,
        r#"{"id": #1, "name": "Back", "components": {"SpriteRenderer": {"color": [0, 0, 1]}}},
           {"id": #2, "name": "Group"}, {"id": #3, "name": "Front", "parent": #2, "components": {"SpriteRenderer": {}}}"#,
    );
    ui.click_sequence(&["lock:Group", "viewport"]);
    assert_eq!(get_selected_names(&mut ui), "Back");
    ui.click("entity:Front");
    assert!(!ui.shows_text("gizmo:"));
    ui.click("hide:Group");
    ui.wait_for_pixel(&device, |pixel| pixel == [0, 0, 255, 255]);
    assert!(!ui.context().is_dirty());
    ui.drag("entity:Front", "Hierarchy background");
    ui.wait_for_pixel(&device, |pixel| pixel == [255; 4]);
}

#[test]
fn rows_match_hierarchy_order_after_random_edits() {
    let mut ui = StudioFixture::new(SPRITE_ROW);
    let mut random = fastrand::Rng::with_seed(2);
    for step in 0..60 {
        let rows: Vec<_> =
            ui.labels().into_iter().filter(|label| label.starts_with("entity:")).collect();
        let expected: Vec<_> = ui
            .project()
            .world
            .entities()
            .map(|entity| format!("entity:{}", entity.name()))
            .collect();
        assert_eq!(rows, expected);
        let [from, to] =
            [(); 2].map(|()| random.choice(&rows).map_or("Hierarchy background", String::as_str));
        match random.u8(..6) {
            0 if rows.len() < 12 => {
                ui.click("Add an empty entity");
                ui.fill("Name", &step.to_string());
            }
            1 => {
                ui.click(from);
                ui.press(&[Key::Delete]);
            }
            2 => ui.press_ctrl(Key::Z),
            _ => {
                let row = ui.wait_for_rect(to);
                ui.drag(from, Vec2::new(row.center().x, row.y + row.height * random.f32()));
            }
        }
    }
}

#[test]
fn editing_one_script_keeps_the_other_scripts_and_properties_of_each_entity() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "A", "components": {"Scripts": {"scripts": [{"properties": {"speed": 1}}, {}]}}},
        {"id": #2, "name": "B", "components": {"Scripts": {"scripts": [{"properties": {"speed": 2}}]}}}"#,
    );
    select_entities(&mut ui, "AB");
    ui.click("Scripts.scripts.0.enabled");
    let summaries = ["A", "B"].map(|name| {
        let scripts = &ui.entity(name).get::<caffeine_scene::Scripts>().unwrap().scripts;
        (scripts.len(), scripts[0].enabled, scripts[0].properties["speed"].as_f64())
    });
    assert_eq!(summaries, [(2, false, Some(1.0)), (1, false, Some(2.0))]);
}
