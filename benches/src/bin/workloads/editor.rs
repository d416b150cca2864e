//! Times editor operations through real ImGui input, on the no-op device. It has no counterpart in
//! `benches/peers`.
//!
//! An operation's metric is its slowest frame, as the median of several repetitions.

use caffeine_ecs::{NameComponent, Parent, Transform, World};
use caffeine_editor::{Studio, imgui::Key, testing::Driver};
use caffeine_math::Vec2;
use caffeine_render::{RenderDevice, SpriteRenderer};
use caffeine_scene::{Project, SceneSerializer, builtin_registry};

use crate::{WorkloadResult, measure_time};

type Ui = Driver<Studio>;
type Operation = fn(&mut Ui);

/// The number of sprites in the view, independent of the entity count.
const VISIBLE_SPRITE_COUNT: u32 = 500;

const DRAG: Operation = |ui| {
    let handle = ui.wait_for_rect("gizmo:X").center();
    ui.drag(handle, handle + Vec2::x() * 30.0);
};
const DELETE: Operation = |ui| ui.press(&[Key::Delete]);
const UNDO: Operation = |ui| ui.press(&[Key::ModCtrl, Key::Z]);

pub(crate) fn run(count: u32) -> WorkloadResult<String> {
    let home = tempfile::tempdir()?;
    let project = Project::create(&home.path().join("Game"))?;
    SceneSerializer::new(&builtin_registry())
        .save(&build_sprite_world(count), &project.start_scene_path())?;
    let device = RenderDevice::noop();
    let mut ui = Driver::new(
        &device,
        Studio::new(&device, caffeine_scene::Game::new(), home.path().join("settings"), || {}),
    );
    let ((), open_ms) = measure_time(|| {
        ui.app.start(Some(project.root()));
        ui.run_frame();
        ui.run_frame();
    });
    ui.wait_until_idle();

    let idle_ms = measure_slowest_operation(&mut ui, 201, &[Ui::run_frame]);
    let rename: Operation = |ui| {
        ui.press(&[Key::F2]);
        ui.type_text("Other");
        ui.press(&[Key::Enter]);
    };
    let select: Operation = |ui| {
        for row in ["entity:Sprite 0", "entity:Sprite 1"] {
            ui.click(row);
        }
    };
    let one_entity_ms =
        measure_slowest_operation(&mut ui, 15, &[select, DRAG, rename, DELETE, UNDO, UNDO, UNDO]);
    let search: Operation = |ui| {
        for text in ["sprite 77", " "] {
            ui.fill("Search the entities", text);
        }
    };
    let search_ms = measure_slowest_operation(&mut ui, 5, &[search]);
    let select_all: Operation = |ui| {
        ui.click("entity:Sprite 0");
        ui.press(&[Key::ModCtrl, Key::A]);
        // The gizmo attaches to the entity that was selected last, which must be in view.
        for _ in 0..2 {
            ui.set_key(Key::ModCtrl, true);
            ui.click("viewport");
            ui.set_key(Key::ModCtrl, false);
        }
    };
    let all_entities_ms =
        measure_slowest_operation(&mut ui, 3, &[select_all, DRAG, DELETE, UNDO, UNDO]);
    let open = ui.app.project().ok_or("the project did not open")?;
    assert!(
        open.world.len() == count as usize
            && !open.editor.context.is_dirty()
            && open.editor.context.history().entry_count() == 2
    );
    Ok(format!(
        r#""idle_ms":{idle_ms:.3},"one_entity_ms":{one_entity_ms:.3},"search_ms":{search_ms:.3},"all_entities_ms":{all_entities_ms:.1},"open_ms":{open_ms:.1}"#
    ))
}

/// Builds `count` sprites in groups of ten. The first is at the center of the view, and those past
/// [`VISIBLE_SPRITE_COUNT`] are off screen.
fn build_sprite_world(count: u32) -> World {
    let mut world = World::new();
    let mut group = None;
    for i in 0..count {
        let get_position = |i: u32| match i.checked_sub(VISIBLE_SPRITE_COUNT) {
            None => {
                Vec2::new(((i + 12) % 25) as f32 - 12.0, ((i / 25 + 10) % 20) as f32 - 10.0) * 18.0
            }
            Some(offscreen_index) => Vec2::new(
                5000.0 + (offscreen_index % 300) as f32 * 40.0,
                (offscreen_index / 300) as f32 * 40.0,
            ),
        };
        let local =
            if i % 10 == 0 { get_position(i) } else { get_position(i) - get_position(i - i % 10) };
        let sprite = (
            NameComponent::new(format!("Sprite {i}")),
            Transform::from_xyz(local.x, local.y, 0.0),
            SpriteRenderer::default(),
        );
        match group.filter(|_| i % 10 != 0) {
            Some(parent) => _ = world.spawn((sprite.0, sprite.1, sprite.2, Parent(parent))),
            None => group = Some(world.spawn(sprite)),
        }
    }
    world
}

/// Runs `operations` in sequence `repetitions` times, and returns the largest of their median times
/// in milliseconds.
fn measure_slowest_operation(ui: &mut Ui, repetitions: usize, operations: &[Operation]) -> f64 {
    let mut times = vec![Vec::new(); operations.len()];
    for (index, operation) in
        operations.iter().enumerate().cycle().take(repetitions * operations.len())
    {
        ui.take_slowest_frame();
        operation(ui);
        times[index].push(ui.take_slowest_frame());
    }
    let median =
        |mut times: Vec<std::time::Duration>| *times.select_nth_unstable(repetitions / 2).1;
    times.into_iter().map(median).max().unwrap_or_default().as_secs_f64() * 1e3
}
