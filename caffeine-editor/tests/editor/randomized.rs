//! Randomized tests with fixed seeds: edits checked against a reference model, and random UI input.

use caffeine_assets::AssetManager;
use caffeine_ecs::{EntityId, EntityRef, Value, World};
use caffeine_editor::{
    EditorContext,
    imgui::{Key, MouseButton},
};
use caffeine_math::Vec2;
use caffeine_render::{RenderDevice, SpriteRenderer};
use caffeine_scene::{Edit, EntityRecord};

use crate::harness::{StudioFixture, serialize_world};

/// An entity of the reference model, which is one flat list with siblings in order.
#[derive(Clone, Debug, PartialEq)]
struct ModelEntity {
    id: EntityId,
    parent: Option<EntityId>,
    name: String,
    x: f32,
    sprite_layer: Option<i32>,
}

fn is_in_subtree(model: &[ModelEntity], id: Option<EntityId>, root: EntityId) -> bool {
    std::iter::successors(id, |&id| model.iter().find(|node| node.id == id)?.parent)
        .any(|ancestor| ancestor == root)
}

fn collect_depth_first(model: &[ModelEntity], parent: Option<EntityId>) -> Vec<ModelEntity> {
    let children = model.iter().filter(|node| node.parent == parent);
    children
        .flat_map(|node| [vec![node.clone()], collect_depth_first(model, Some(node.id))].concat())
        .collect()
}

fn collect_model_entities(world: &World) -> Vec<ModelEntity> {
    let node = |entity: EntityRef| ModelEntity {
        id: entity.id(),
        parent: entity.parent().map(EntityRef::id),
        name: entity.name().into(),
        x: entity.transform().position.x,
        sprite_layer: entity.get::<SpriteRenderer>().map(|sprite| sprite.layer),
    };
    world.entities().map(node).collect()
}

/// Generates a random edit, and applies it to `model` if it is valid. Returns the edit and whether
/// it is valid.
fn generate_edit(model: &mut Vec<ModelEntity>, random: &mut fastrand::Rng) -> (Edit, bool) {
    let other = random.choice(0..model.len()).map(|index| (index, model[index].clone()));
    let (parent, before, insert_index) = match other {
        Some((index, other)) if random.bool() => (other.parent, Some(other.id), index),
        other => {
            (other.filter(|_| random.u8(..4) > 0).map(|(_, other)| other.id), None, model.len())
        }
    };
    let Some(index) = random.choice(0..model.len()).filter(|_| random.u8(..4) > 0) else {
        let id = EntityId::from_bits(random.u64(..));
        model.insert(
            insert_index,
            ModelEntity { id, parent, name: "new".into(), x: 0.0, sprite_layer: None },
        );
        return (
            Edit::Spawn {
                entities: vec![EntityRecord { parent, ..EntityRecord::new(id, "new") }],
                before,
            },
            true,
        );
    };
    let entity = model[index].id;
    let number = random.i32(-99..99);
    match random.u8(..9) {
        0 => {
            *model = model
                .iter()
                .filter(|node| !is_in_subtree(model, Some(node.id), entity))
                .cloned()
                .collect();
            (Edit::Despawn { entity }, true)
        }
        1..=3 if is_in_subtree(model, parent, entity) => {
            (Edit::Move { entity, parent, before }, false)
        }
        1..=3 => {
            let moved = ModelEntity { parent, ..model.remove(index) };
            model.insert(insert_index - usize::from(index < insert_index), moved);
            (Edit::Move { entity, parent, before }, true)
        }
        4 => {
            model[index].name = format!("\"{number}\"\n");
            (Edit::Rename { entity, name: model[index].name.clone() }, true)
        }
        5 => {
            model[index].x = number as f32 / 7.0;
            (
                Edit::set_field(entity, "Transform", "position", [model[index].x, 0.0, 0.0].into()),
                true,
            )
        }
        6 => {
            model[index].sprite_layer = (number > -30).then_some(0);
            let value = model[index]
                .sprite_layer
                .map(|_| Value::Map(vec![("unknown".into(), Value::Int(number.into()))]));
            (Edit::SetComponent { entity, component: "SpriteRenderer".into(), value }, true)
        }
        7 => (
            Edit::set_field(entity, "Transform", "rotation", [number as f32 * 7.3; 3].into()),
            true,
        ),
        _ => {
            model[index].sprite_layer = model[index].sprite_layer.map(|_| number);
            (
                Edit::set_field(entity, "SpriteRenderer", "layer", Value::Int(number.into())),
                model[index].sprite_layer.is_some(),
            )
        }
    }
}

#[test]
fn random_edits_match_a_reference_model_and_undo_and_redo_round_trip() {
    let directory = tempfile::tempdir().unwrap();
    let device = RenderDevice::noop();
    for seed in 0..12 {
        let mut context =
            EditorContext::new(&device, AssetManager::open(directory.path()).unwrap());
        let mut world = World::new();
        let mut model = Vec::new();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut saved = vec![serialize_world(&world)];
        for step in 0..250 {
            let (edit, is_valid) = generate_edit(&mut model, &mut random);
            let label = step.to_string();
            assert_eq!(
                context.perform(&mut world, &label, vec![edit.clone()]),
                is_valid,
                "seed {seed}: {edit:?}"
            );
            assert_eq!(
                collect_model_entities(&world),
                collect_depth_first(&model, None),
                "seed {seed}: {edit:?}"
            );
            if context.history().undo_label() == Some(&label) {
                saved.push(serialize_world(&world));
            }
        }
        for expected in saved.iter().rev() {
            assert_eq!(&serialize_world(&world), expected);
            context.undo(&mut world);
        }
        assert!(!context.is_dirty());
        for expected in &saved {
            assert_eq!(&serialize_world(&world), expected);
            context.redo(&mut world);
        }
    }
}

#[test]
fn random_input_causes_no_panic_and_full_undo_restores_the_scene() {
    // These widgets close the scene or the project, which clears the undo history.
    const EXCLUDED_LABELS: [&str; 7] =
        ["File", "Scene", "scene", "panel:", "prefab", "Apply", "Build"];
    let seed_count = std::env::var("CAFFEINE_MONKEYS").map_or(4, |count| count.parse().unwrap());
    for seed in 0..seed_count {
        let mut ui = StudioFixture::new(
            r#"{"id": #1, "name": "A", "components": {"SpriteRenderer": {}}}, {"id": #2, "name": "B", "parent": #1, "components": {"Light": {}, "MeshRenderer": {}}},
               {"id": #3, "name": "C", "components": {"TileMap": {}}},
               {"id": #4, "name": "D", "components": {"SpriteRenderer": {}, "SpriteAnimator": {}, "Collider2D": {}, "RigidBody2D": {}}}"#,
        );
        ui.add_file("Content/mover.lua", caffeine_scene::SCRIPT_TEMPLATE);
        let before = serialize_world(&ui.project().world);
        let mut random = fastrand::Rng::with_seed(seed);
        ui.click_sequence(&["folder:Content", "entity:D"]);
        ui.drag("asset:hero.png", "SpriteRenderer.texture");
        // Panels behind other tabs would never receive input.
        match seed % 4 {
            1 => {
                ui.click_sequence(&["entity:C", "Open Tile Palette"]);
                ui.drag("asset:hero.png", "Tile set drop");
                ui.click("cell:0");
            }
            2 => ui.click_sequence(&["View", "Animation", "View", "Animation"]),
            3 => ui.click_sequence(&[
                "message",
                "View",
                "Project Settings",
                "View",
                "Project Settings",
            ]),
            _ => {}
        }
        for _ in 0..400 {
            let labels: Vec<_> = ui
                .labels()
                .into_iter()
                .filter(|label| {
                    label != "Open" && !EXCLUDED_LABELS.iter().any(|word| label.contains(word))
                })
                .collect();
            let [from, to] = [(); 2].map(|()| {
                let area = ui.find(random.choice(&labels).unwrap()).unwrap();
                area.min() + area.size().component_mul(&Vec2::new(random.f32(), random.f32()))
            });
            let keys = [
                Key::Delete,
                Key::Enter,
                Key::Escape,
                Key::F2,
                Key::F,
                Key::W,
                Key::E,
                Key::R,
                Key::Tab,
                Key::DownArrow,
                Key::LeftArrow,
            ];
            let tools = [Key::B, Key::U, Key::G, Key::D, Key::I, Key::X, Key::Z];
            let play_keys = [Key::F4, Key::F5, Key::F6, Key::F7, Key::F8, Key::F8, Key::F9];
            match random.u8(..16) {
                14 => ui.press(&[random.choice(tools).unwrap()]),
                15 => ui.press(&[random.choice(play_keys).unwrap()]),
                0..=4 => ui.click_with(MouseButton::Left, random.usize(1..3), from),
                5 => ui.click_with(MouseButton::Right, 1, from),
                6..=8 => ui.drag(from, to),
                9 => ui.type_text(
                    random
                        .choice(["0", "-1e39", "nan", "99999999999999999999", "é##%s", " "])
                        .unwrap(),
                ),
                10 => ui.press_ctrl(
                    random
                        .choice([Key::Z, Key::Y, Key::D, Key::A, Key::X, Key::C, Key::V])
                        .unwrap(),
                ),
                11 => ui.scroll(random.f32() * 60.0 - 30.0),
                _ => ui.press(&[random.choice(keys).unwrap()]),
            }
        }
        for key in [Key::Escape, Key::Escape, Key::Escape, Key::F8] {
            ui.press(&[key]);
        }
        let project = ui.project();
        project.editor.context.undo(&mut project.world);
        while project.editor.context.history().undo_label().is_some() {
            project.editor.context.undo(&mut project.world);
        }
        assert_eq!(serialize_world(&project.world), before, "seed {seed}");
    }
}
