//! Prefab operations, driven through the methods of `EditorContext`.

use std::fs;

use caffeine_ecs::{AssetId, EntityId, World};
use caffeine_editor::EditorContext;
use caffeine_math::Vec3;
use caffeine_scene::Edit;

use crate::harness::{SCENE, StudioFixture, build_scene_text};

const DOOR: &str = r#"{"id": #1, "name": "Door"},
    {"id": #2, "name": "Hinge", "parent": #1, "components": {"Transform": {"position": [5, 0, 0]}}},
    {"id": #3, "name": "Camera", "components": {"Camera2D": {"follow": #2}}}"#;
const PREFAB_PATH: &str = "Content/Door.caffeine.prefab";
const POSITION: Option<(&str, &str)> = Some(("Transform", "position"));
const DOOR_ROOT: EntityId = EntityId::from_bits(1);
const HINGE: EntityId = EntityId::from_bits(2);

fn with_context<T>(
    ui: &mut StudioFixture,
    action: impl FnOnce(&mut EditorContext, &mut World) -> T,
) -> T {
    let project = ui.project();
    let result = action(&mut project.editor.context, &mut project.world);
    ui.run_frame();
    result
}

fn create_prefab(ui: &mut StudioFixture, entity: EntityId) -> Option<EntityId> {
    with_context(ui, |context, world| {
        context.make_prefab(world, entity, &"Content".parse().unwrap())
    })
}

fn perform_edit(ui: &mut StudioFixture, edit: Edit) {
    assert!(with_context(ui, |context, world| context.perform(world, "Edit", vec![edit])));
}

fn move_hinge(ui: &mut StudioFixture, x: f32) {
    perform_edit(ui, Edit::set_field(HINGE, "Transform", "position", [x, 0.0, 0.0].into()));
}

fn save_scene(ui: &mut StudioFixture, project_path: &str) -> Result<(), String> {
    let path = ui.resolve_path(project_path);
    with_context(ui, |context, world| context.save_scene(world, &path, false))
        .map_err(|error| error.to_string())
}

fn load_scene(ui: &mut StudioFixture, project_path: &str) {
    let path = ui.resolve_path(project_path);
    with_context(ui, |context, world| context.load_scene(world, &path)).unwrap();
}

fn get_hinge_positions(world: &World) -> Vec<f32> {
    let hinges = world.entities().filter(|entity| entity.name() == "Hinge");
    hinges.map(|hinge| hinge.transform().position.x).collect()
}

fn wait_for_hinges(ui: &mut StudioFixture, expected: [f32; 2]) {
    ui.wait_until("the hinges", |ui| {
        get_hinge_positions(&ui.app.project().unwrap().world) == expected
    });
}

fn is_overridden(ui: &mut StudioFixture) -> bool {
    with_context(ui, |context, world| {
        context.overridden_fields(world.entity(HINGE).unwrap(), "Transform") == ["position"]
    })
}

fn modify_prefab_file(ui: &mut StudioFixture, from: &str, to: &str) {
    let text = ui.read_file(PREFAB_PATH).replace(from, to);
    ui.add_file(PREFAB_PATH, text);
}

/// Starts with the door as a prefab, and a second instance of it.
fn start_with_two_doors() -> (StudioFixture, AssetId) {
    let mut ui = StudioFixture::new(DOOR);
    assert_eq!(create_prefab(&mut ui, DOOR_ROOT), Some(DOOR_ROOT));
    let link =
        with_context(&mut ui, |context, world| context.prefab_link(world.entity(HINGE).unwrap()));
    let prefab = link.filter(|link| link.root == DOOR_ROOT).unwrap().prefab;
    with_context(&mut ui, |context, world| context.instantiate_prefab(world, prefab, Vec3::x()))
        .unwrap();
    (ui, prefab)
}

#[test]
fn creating_a_prefab_is_one_undo_step_keeps_ids_and_overwrites_no_file() {
    let mut ui = StudioFixture::new(DOOR);
    save_scene(&mut ui, SCENE).unwrap();
    let original_text = ui.read_file(SCENE);
    fs::write(ui.resolve_path("Content/door.caffeine.prefab"), build_scene_text(r#"{"id": #1}"#))
        .unwrap();
    create_prefab(&mut ui, DOOR_ROOT).unwrap();
    assert!(ui.read_file("Content/Door 2.caffeine.prefab").contains("Hinge"));
    assert_eq!(create_prefab(&mut ui, HINGE), None);
    ui.wait_for_log("part of a prefab");
    save_scene(&mut ui, SCENE).unwrap();
    assert!(!ui.read_file(SCENE).contains("Hinge"));
    with_context(&mut ui, |context, world| context.undo(world));
    save_scene(&mut ui, SCENE).unwrap();
    assert_eq!(ui.read_file(SCENE), original_text);

    for (name, file) in [("../a:b?", "___a_b_"), ("CON", "CON 2"), (" ", "Prefab")] {
        perform_edit(&mut ui, Edit::Rename { entity: DOOR_ROOT, name: name.into() });
        create_prefab(&mut ui, DOOR_ROOT).unwrap();
        assert!(ui.resolve_path(&format!("Content/{file}.caffeine.prefab")).is_file());
    }
    save_scene(&mut ui, SCENE).unwrap();
    let mut ui = ui.crash_and_reopen(|_| {});
    assert_eq!(ui.entity("Hinge").id(), HINGE);
}

#[test]
fn prefab_file_change_updates_instances_and_undo_stays_correct() {
    let (mut ui, _) = start_with_two_doors();
    save_scene(&mut ui, SCENE).unwrap();
    move_hinge(&mut ui, 7.0);
    perform_edit(&mut ui, Edit::Despawn { entity: DOOR_ROOT });
    modify_prefab_file(&mut ui, "[5, 0, 0]", "[9, 0, 0]");
    ui.wait_until("the change", |ui| {
        get_hinge_positions(&ui.app.project().unwrap().world) == [9.0]
    });
    for (expected, expected_override) in [([7.0, 9.0], true), ([9.0; 2], false)] {
        with_context(&mut ui, |context, world| context.undo(world));
        assert_eq!(get_hinge_positions(&ui.project().world), expected);
        assert_eq!(is_overridden(&mut ui), expected_override);
    }
    assert!(!ui.context().is_dirty());
}

#[test]
fn applying_overrides_writes_the_prefab_and_is_undoable() {
    for field in [POSITION, None] {
        let (mut ui, _) = start_with_two_doors();
        let before = ui.read_file(PREFAB_PATH);
        move_hinge(&mut ui, 7.0);
        with_context(&mut ui, |context, world| context.apply_overrides(world, HINGE, field));
        assert_eq!(
            (get_hinge_positions(&ui.project().world), is_overridden(&mut ui)),
            (vec![7.0; 2], false)
        );
        with_context(&mut ui, |context, world| {
            for _ in 0..2 {
                context.undo(world);
            }
        });
        wait_for_hinges(&mut ui, [7.0, 5.0]);
        assert_eq!(ui.read_file(PREFAB_PATH), before);
        with_context(&mut ui, |context, world| context.revert_overrides(world, HINGE, field));
        assert_eq!(get_hinge_positions(&ui.project().world), [5.0; 2]);
    }
}

#[test]
fn unpacked_instance_ignores_prefab_changes() {
    let (mut ui, _) = start_with_two_doors();
    with_context(&mut ui, |context, world| context.unpack_prefab(world, HINGE));
    modify_prefab_file(&mut ui, "[5, 0, 0]", "[9, 0, 0]");
    wait_for_hinges(&mut ui, [5.0, 9.0]);
    with_context(&mut ui, |context, world| context.undo(world));
    assert_eq!(get_hinge_positions(&ui.project().world), [9.0; 2]);
}

#[test]
fn edited_prefab_requires_one_root_and_rejects_self_nesting() {
    let (mut ui, prefab) = start_with_two_doors();
    save_scene(&mut ui, SCENE).unwrap();
    load_scene(&mut ui, PREFAB_PATH);
    assert_eq!((&*ui.context().scene_name(), &*ui.format_hierarchy()), ("Door", "Door(Hinge)"));
    let added = with_context(&mut ui, |context, world| {
        context.instantiate_prefab(world, prefab, Vec3::x())
    });
    assert_eq!(added, None);
    ui.wait_for_log("cannot contain itself");

    let entity = ui.entity("Hinge").id();
    perform_edit(&mut ui, Edit::Move { entity, parent: None, before: None });
    assert!(save_scene(&mut ui, PREFAB_PATH).unwrap_err().contains("exactly one root entity"));
    with_context(&mut ui, |context, world| context.undo(world));
    perform_edit(&mut ui, Edit::Rename { entity, name: "Pivot".into() });
    save_scene(&mut ui, PREFAB_PATH).unwrap();
    load_scene(&mut ui, SCENE);
    assert_eq!(ui.format_hierarchy(), "Door(Pivot) Camera Door(Pivot)");
}

#[test]
fn instance_edits_are_recovered_after_the_prefab_changes() {
    let (mut ui, _) = start_with_two_doors();
    save_scene(&mut ui, SCENE).unwrap();
    perform_edit(&mut ui, Edit::Rename { entity: HINGE, name: "Undone".into() });
    move_hinge(&mut ui, 6.0);
    modify_prefab_file(&mut ui, "[5, 0, 0]", "[8, 0, 0]");
    ui.wait_until("the change", |ui| {
        get_hinge_positions(&ui.app.project().unwrap().world) == [8.0]
    });
    perform_edit(&mut ui, Edit::Rename { entity: HINGE, name: "Hinge".into() });
    with_context(&mut ui, |context, world| {
        for _ in 0..2 {
            context.undo(world);
        }
    });
    perform_edit(&mut ui, Edit::Rename { entity: HINGE, name: "Hinge".into() });
    move_hinge(&mut ui, 7.0);

    let text = ui.read_file(PREFAB_PATH).replace("[8, 0, 0]", "[9, 0, 0]");
    let mut ui = ui.crash_and_reopen(|root| fs::write(root.join(PREFAB_PATH), text).unwrap());
    ui.click("Recover");
    wait_for_hinges(&mut ui, [7.0, 9.0]);
}

#[test]
fn missing_prefab_is_reported_and_instances_expand_when_it_returns() {
    let (mut ui, _) = start_with_two_doors();
    move_hinge(&mut ui, 7.0);
    let text = ui.read_file(PREFAB_PATH);
    fs::remove_file(ui.resolve_path(PREFAB_PATH)).unwrap();
    ui.click("Refresh");
    ui.wait_for_log("Door.caffeine.prefab is missing");
    save_scene(&mut ui, SCENE).unwrap();
    load_scene(&mut ui, SCENE);
    assert_eq!(ui.format_hierarchy(), "Door Camera Door");
    ui.add_file(PREFAB_PATH, text);
    wait_for_hinges(&mut ui, [7.0, 5.0]);
}
