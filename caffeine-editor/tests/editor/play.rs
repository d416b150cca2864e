//! Play mode: running, pausing and stepping a game, and applying its changes to the scene.

use caffeine_assets::Severity;
use caffeine_ecs::World;
use caffeine_editor::{
    Studio,
    imgui::{Key, MouseButton},
    testing::Driver,
};
use caffeine_math::{Vec2, Vec3};
use caffeine_render::{RenderDevice, SpriteRenderer};
use caffeine_scene::{Game, Phase};

use crate::harness::{RED, SCENE, StudioFixture, build_scene_text, serialize_world};

pub(crate) const HERO: &str = r#"{"id": #1, "name": "Hero", "components": {"SpriteRenderer": {}}}, {"id": #2, "name": "Rock"}"#;
pub(crate) const COUNTER: &str =
    "return { on_tick = function(actor) actor:translate(1, 0, 0) end }";

impl StudioFixture {
    /// Starts a studio whose saved scene has a hero with `script` attached.
    pub(crate) fn with_script(script: &str) -> Self {
        let mut ui = Self::new(HERO);
        ui.click("folder:Content");
        ui.add_file("Content/hero.lua", script);
        ui.drag("asset:hero.lua", "entity:Hero");
        ui.press_ctrl(Key::S);
        ui
    }

    fn game_world(&mut self) -> &World {
        self.project().editor.game_world().unwrap()
    }

    fn get_game_position(&mut self, name: &str) -> Vec3 {
        self.game_world()
            .entities()
            .find(|entity| entity.name() == name)
            .unwrap()
            .transform()
            .position
    }

    fn wait_for_game(&mut self, is_done: impl Fn(&World) -> bool) {
        let is_done = |ui: &mut Driver<Studio>| {
            ui.app.project().unwrap().editor.game_world().is_some_and(&is_done)
        };
        self.wait_until("the game", is_done);
    }

    pub(crate) fn wait_for_hero(&mut self, predicate: impl Fn(Vec3) -> bool) {
        self.wait_for_game(|game| {
            game.entities()
                .any(|entity| entity.name() == "Hero" && predicate(entity.transform().position))
        });
    }

    pub(crate) fn get_logged_errors(&mut self) -> Vec<String> {
        let errors = self
            .context()
            .log
            .entries()
            .into_iter()
            .filter(|entry| entry.severity == Severity::Error);
        errors.map(|entry| entry.text.to_string()).collect()
    }
}

#[test]
fn a_loading_screen_waits_for_the_viewport_and_then_switches_scenes() {
    let mut ui = StudioFixture::with_script(
        "return {
           on_spawn = function(actor, level) level:preload_scene('Content/Next.caffeine.scene') end,
           on_tick = function(actor, level)
             assert(level:ticks() > 0 or level:preload_progress() == 0)
             if level:preload_progress() == 1 then level:load_scene('Content/Next.caffeine.scene') end
           end }",
    );
    ui.add_file("Content/Next.caffeine.scene", build_scene_text(r#"{"id": #3, "name": "Goal"}"#));
    ui.click("Play (F5)");
    ui.wait_for_game(|game| game.entities().any(|entity| entity.name() == "Goal"));
    assert_eq!(ui.get_logged_errors(), [""; 0]);
}

#[test]
fn play_pause_and_step_leave_the_scene_unchanged() {
    let mut ui = StudioFixture::with_script(COUNTER);
    let before = serialize_world(&ui.project().world);
    let steps = ui.context().history().entry_count();
    ui.click("Play (F5)");
    ui.wait_for_hero(|position| position.x >= 3.0);
    ui.click_sequence(&["Run", "Pause"]);
    let x = ui.get_game_position("Hero").x;
    assert!(ui.shows_text(&format!("Paused at tick {x}")));
    ui.press(&[Key::F7]);
    assert_eq!(ui.get_game_position("Hero").x, x + 1.0);

    ui.click("entity:Rock");
    ui.press(&[Key::Delete]);
    ui.press_ctrl(Key::Z);
    assert!(!ui.shows_text("entity:Rock") && ui.context().history().redo_label().is_none());
    ui.focus_panel("Profiler");
    let labels = ui.labels();
    let tick_index = labels.iter().position(|label| label.starts_with("Logic tick")).unwrap();
    assert!(labels[tick_index + 1].starts_with("  "), "the tick has no nested scope: {labels:?}");
    ui.press(&[Key::F8]);
    assert!(ui.shows_text("entity:Rock") && !ui.context().is_playing());
    assert_eq!(
        (serialize_world(&ui.project().world), ui.context().history().entry_count()),
        (before, steps)
    );
    ui.click_sequence(&["Keep Changes… (F9)", "Discard All"]);
    let directory = ui.resolve_path(".caffeine/recovery");
    ui.wait_until("the journal's removal", |_| std::fs::read_dir(&directory).unwrap().count() == 0);
}

#[test]
fn game_receives_input_only_when_the_game_view_has_focus() {
    let mut ui = StudioFixture::with_script(
        r#"return { on_tick = function(actor)
            if input.pressed("move_x") then actor:translate(1, 0, 0) end
            if input.pressed("click") then actor:translate(0, 1, 0) end
        end }"#,
    );
    ui.press(&[Key::F5]);
    ui.press(&[Key::RightArrow]);
    ui.press(&[Key::Delete]);
    ui.click("viewport");
    ui.wait_for_hero(|position| position.xy() == Vec2::new(1.0, 1.0));
    ui.click("entity:Hero");
    assert!(ui.shows_text("Click here to give the game the keyboard"));
    ui.press(&[Key::D]);
    ui.press(&[Key::F4]);
    ui.press(&[Key::D]);
    ui.press(&[Key::F7]);
    assert_eq!(ui.get_game_position("Hero").xy(), Vec2::new(1.0, 1.0));
    assert!(ui.shows_text("gizmo:X"));
}

#[test]
fn live_edits_reach_the_game_and_selected_ones_apply_as_one_undo_step() {
    let mut ui = StudioFixture::with_script(COUNTER);
    let before = serialize_world(&ui.project().world);
    ui.press(&[Key::F5]);
    ui.wait_for_hero(|position| position.x >= 1.0);
    ui.click_sequence(&["Pause (F6)", "Edit View", "entity:Rock"]);
    ui.drag_by("gizmo:Y", 0.0, -30.0);
    ui.click_sequence(&["Create…", "Sprite", "entity:Hero", "SpriteRenderer.flipX"]);
    ui.run_lua("level:find('Rock'):get_position()");
    ui.wait_for_log("30");
    let x = ui.get_game_position("Hero").x;
    ui.click_sequence(&["Keep Changes… (F9)", "keep:Set Flip X"]);
    ui.click(&*format!("keep:Transform: Position is [{x:?}, 0.0, 0.0]"));
    ui.click_sequence(&["Keep", "Stop (F8)"]);
    assert_eq!(ui.format_hierarchy(), "Hero Rock Sprite");
    assert_eq!((ui.transform("Rock").position.y, ui.transform("Hero").position.x), (30.0, x));
    assert!(!ui.entity("Hero").get::<SpriteRenderer>().unwrap().flip_x);

    // The changes that were not applied are still offered.
    ui.click_sequence(&["Keep Changes… (F9)", "Keep"]);
    assert!(ui.entity("Hero").get::<SpriteRenderer>().unwrap().flip_x);
    for _ in 0..2 {
        ui.press_ctrl(Key::Z);
    }
    assert_eq!(serialize_world(&ui.project().world), before);
}

#[test]
fn prefab_added_in_play_mode_is_flattened_and_applied_as_an_instance() {
    let mut ui = StudioFixture::new(
        r#"{"id": #1, "name": "Tree"}, {"id": #2, "name": "Leaf", "parent": #1}"#,
    );
    ui.right_click("entity:Tree");
    ui.click_sequence(&["Make Prefab", "Play (F5)", "Edit View"]);
    ui.drag("asset:Tree.caffeine.prefab", "viewport");
    ui.run_lua("'count ' .. level:actor_count()");
    ui.wait_for_log("count 4");
    ui.click_sequence(&["Stop (F8)", "Keep Changes… (F9)", "Keep"]);
    let project = ui.project();
    assert_eq!(
        project
            .world
            .entities()
            .filter_map(|entity| project.editor.context.prefab_link(entity))
            .count(),
        4
    );
}

#[test]
fn save_open_and_quit_in_play_mode_act_on_the_edited_scene() {
    let mut ui = StudioFixture::with_script(COUNTER);
    ui.fill("Transform.position.y", "7");
    ui.press(&[Key::F5]);
    ui.wait_for_hero(|position| position.x >= 1.0);
    ui.app.request_quit();
    ui.click("Cancel");
    ui.press_ctrl(Key::S);
    assert!(ui.read_file(SCENE).contains("[0, 7, 0]") && ui.context().is_playing());
    ui.click_sequence(&["File", "New Scene"]);
    assert!(!ui.context().is_playing() && !ui.shows_text("entity:Hero"));
}

#[test]
fn game_panic_or_infinite_loop_preserves_unsaved_edits() {
    let mut ui =
        StudioFixture::with_script("return { on_tick = function() while true do end end }");
    ui.fill("Name", "Ada");
    ui.click_sequence(&["Play (F5)", "Stop (F8)"]);
    let mut game = Game::new();
    game.add_system(Phase::Early, || |_: &mut caffeine_scene::Level| panic!("no luck"));
    ui.context().set_game(game);
    ui.press(&[Key::F5]);
    ui.wait_for_log("no luck");
    assert!(!ui.context().is_playing() && ui.context().is_dirty());
    assert_eq!(ui.format_hierarchy(), "Ada Rock");
}

#[test]
fn drag_is_cancelled_when_the_game_exits() {
    let mut ui = StudioFixture::with_script(
        "return { on_tick = function(actor, level) if actor:get_position() > 50 then level:quit() end end }",
    );
    ui.click_sequence(&["Play (F5)", "Edit View"]);
    let from = ui.wait_for_rect("gizmo:X").center();
    ui.begin_drag(MouseButton::Left, from, from + Vec2::x() * 60.0);
    ui.wait_for_log("The game has ended");
    ui.move_to(from + Vec2::x() * 90.0);
    ui.set_button(MouseButton::Left, false);
    assert_eq!(ui.transform("Hero").position.x, 0.0);
    ui.click_sequence(&["Keep Changes… (F9)", "Discard All"]);
    assert!(!ui.context().is_dirty());
}

#[test]
fn game_view_and_mouse_use_logical_pixels_on_a_scaled_display() {
    let mut ui = StudioFixture::with_script(
        "return { on_tick = function(actor) actor:set_position(input.mouse_world()) end }",
    );
    ui.set_scale(2.0);
    ui.press(&[Key::F5]);
    ui.wait_for_hero(|_| true);
    let center = ui.project().editor.viewport().area().center();
    ui.move_to(center + Vec2::new(100.0, -40.0));
    ui.wait_for_hero(|position| (position.xy() - Vec2::new(50.0, 20.0)).norm() < 0.01);
}

#[test]
fn panels_track_a_scene_load_in_play_mode_and_revert_on_stop() {
    let mut ui = StudioFixture::new(HERO);
    ui.add_file("Scenes/Cave.caffeine.scene", build_scene_text(r#"{"id": #3, "name": "Bat"}"#));
    ui.click_sequence(&["entity:Hero", "Play (F5)"]);
    ui.run_lua("level:load_scene('Scenes/Cave.caffeine.scene')");
    ui.click("entity:Bat");
    ui.fill("Name", "Owl");
    ui.click_sequence(&["Stop (F8)", "Keep Changes… (F9)", "Keep"]);
    ui.wait_for_log("Rename was not kept");
    assert_eq!((ui.format_hierarchy().as_str(), ui.context().is_dirty()), ("Hero Rock", false));
}

#[test]
fn game_view_renders_through_the_scene_camera() {
    let device = RenderDevice::new().unwrap();
    let far = r#""Transform": {"position": [5000, 0, 0]}"#;
    let mut ui = StudioFixture::with_device(
        &device,
        &format!(
            r#"{{"id": #1, "components": {{{far}, "Camera2D": {{}}, "SpriteRenderer": {{"color": [1, 0, 0, 1]}}}}}}"#
        ),
    );
    for (key, is_red) in [(Key::F5, true), (Key::F4, false), (Key::F4, true), (Key::F8, false)] {
        ui.press(&[key]);
        ui.wait_for_pixel(&device, |pixel| (pixel == RED) == is_red);
    }
}
