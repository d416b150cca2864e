//! Tests for preloading a scene, and for its progress as recorded input.

use std::{
    sync::{
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};

use caffeine_assets::{LoadProgress, save_png};
use caffeine_ecs::{AssetId, Component, NameComponent, Transform};
use caffeine_render::{Image, RenderDevice, SpriteRenderer};
use caffeine_scene::{
    Action, ExitReason, GameScreen, InputChange, LogicThread, Recording, RunConfig, Simulation,
    StartScene, TickDriver, TickUpdate,
    audio::{Audio, AudioSource},
    clone_world_for_play,
};

use crate::{make_scene_json, save, script_fixture::ScriptFixture};

const NEXT: &str = "Next.caffeine.scene";
const OTHER: &str = "Other.caffeine.scene";

/// A loading screen that keeps each tick's progress.
const LOADING_SCREEN: &str = "return {
  on_spawn = function(actor, level)
    game.state.history = {}
    level:preload_scene('Next.caffeine.scene')
  end,
  on_tick = function(actor, level)
    table.insert(game.state.history, level:preload_progress())
    if level:preload_progress() == 1 then level:load_scene('Next.caffeine.scene') end
  end }";

/// Returns a fixture whose world is a loading screen. The next scene names an entity after the
/// progress history, and quits.
fn create_loading_fixture(mut fixture: ScriptFixture) -> ScriptFixture {
    fixture.spawn_scripted(
        "report",
        "return { on_spawn = function(actor, level)
           local history = table.concat(game.state.history, ' ')
           level:spawn_empty(history)
           print(history)
           level:quit()
         end }",
    );
    fixture.save_as(NEXT);
    fixture.spawn_scripted("loading", LOADING_SCREEN);
    fixture
}

fn save_named_entity(fixture: &mut ScriptFixture, path: &str, name: &str) -> Option<AssetId> {
    fixture.world.spawn((NameComponent::new(name),));
    fixture.save_as(path)
}

fn preload_fully(simulation: &mut Simulation, path: &str) {
    simulation.level_mut().preload_scene(path.parse().unwrap()).unwrap();
    assert_eq!(simulation.level().preload_progress(), 0.0);
    simulation.tick(&[]);
    assert_eq!(simulation.level().preload_progress(), 1.0);
}

fn switch_scene(simulation: &mut Simulation, path: &str) {
    simulation.level_mut().load_scene(path.parse().unwrap()).unwrap();
    simulation.tick(&[]);
}

fn has_entity(simulation: &mut Simulation, name: &str) -> bool {
    simulation.level_mut().find(name).next().is_some()
}

fn create_driver(fixture: &ScriptFixture, config: RunConfig) -> TickDriver {
    let world = clone_world_for_play(&fixture.world, fixture.game.registry());
    TickDriver::new(Simulation::new(fixture.launch(), world).unwrap(), config)
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn headless_loading_screen_completes_in_its_first_tick() {
    let mut fixture = create_loading_fixture(ScriptFixture::new());
    let world = std::mem::take(&mut fixture.world);
    let config = RunConfig { is_unthrottled: true, tick_limit: Some(9), ..RunConfig::default() };
    assert_eq!(
        LogicThread::start(fixture.launch(), world, (), config).join(),
        ExitReason::Finished
    );
    assert_eq!(fixture.take_log(), ["1.0"]);
}

#[test]
fn recorded_progress_replays_to_the_same_scene_bytes() {
    let fixture = create_loading_fixture(ScriptFixture::new());
    let (sender, results) = mpsc::channel();
    let create_config = |replay: Option<Recording>| {
        let sender = sender.clone();
        RunConfig {
            has_presenter: replay.is_none(),
            replay,
            on_exit: Some(Box::new(move |simulation, recording| {
                sender.send((save(&simulation.level().world), recording)).unwrap();
            })),
            ..RunConfig::default()
        }
    };
    let mut live = create_driver(&fixture, create_config(None));
    let mut update = TickUpdate::new(());
    live.write_update(&mut update, false);
    let handle = update.view.preload.unwrap();
    wait_until(|| {
        live.step();
        handle.take_references().is_some()
    });
    for done in [1, 3, 2, 4] {
        assert!(!live.is_finished());
        handle.report_progress(LoadProgress { done, total: 4 });
        live.step();
    }
    wait_until(|| {
        live.step();
        live.is_finished()
    });
    live.finish();
    let (expected, recording) = results.recv().unwrap();
    let history: Vec<f32> =
        fixture.take_log()[0].split(' ').map(|number| number.parse().unwrap()).collect();
    assert!(history.is_sorted() && history[0] == 0.0, "{history:?}");
    assert!(history.iter().any(|progress| (0.5..0.9).contains(progress)), "{history:?}");

    let text = recording.to_string();
    assert!(text.contains("preload 0 0\n"), "{text}");
    let parsed = Recording::parse(&text, &Action::defaults()).unwrap();
    let mut replay = create_driver(&fixture, create_config(Some(parsed)));
    for _ in 0..recording.ticks {
        replay.step();
    }
    replay.finish();
    assert_eq!(results.recv().unwrap(), (expected, recording));
}

#[test]
fn preload_lines_are_validated_and_do_not_clash_with_an_action() {
    let actions = [("preload".to_owned(), Action::default())].into();
    let recording = Recording::parse("2 preload 1\npreload 2 0.5", &actions).unwrap();
    assert_eq!(recording.get_changes(2)[0], InputChange::new("preload", 1.0));
    assert_eq!(recording.to_string(), "seed 0\nticks 3\n2 preload 1\npreload 2 0.5\n");
    assert!(Action::check_name(&recording.get_changes(2)[1].action).is_err());
    for (text, message) in [
        ("preload 2", "line 1: expected preload TICK PROGRESS"),
        ("preload 2 1.5", "line 1: the preload progress must be from 0 to 1, found 1.5"),
    ] {
        assert_eq!(Recording::parse(text, &actions).unwrap_err().to_string(), message);
    }
}

#[test]
fn screen_has_the_next_scenes_textures_before_the_switch() {
    let mut fixture = ScriptFixture::new();
    let file = fixture.project.root().join("a.png");
    save_png(&file, &Image::filled(4, 2, [9, 8, 7, 255]).unwrap()).unwrap();
    let texture = fixture.write("a.png", std::fs::read(file).unwrap());
    let damaged_texture = fixture.write("b.png", "damaged");
    for texture in [texture, damaged_texture] {
        let sprite = SpriteRenderer { texture, ..SpriteRenderer::default() };
        fixture.world.spawn((Transform::default(), sprite));
    }
    let fixture = create_loading_fixture(fixture);
    let mut driver =
        create_driver(&fixture, RunConfig { has_presenter: true, ..RunConfig::default() });
    let mut screen =
        GameScreen::new(&RenderDevice::noop(), fixture.launch().assets, fixture.log.clone());
    let mut update = TickUpdate::new(GameScreen::create_change_sink());
    wait_until(|| {
        screen.poll_assets();
        driver.step();
        driver.write_update(&mut update, false);
        screen.receive(&mut update);
        update.view.scene_number == 2
    });
    assert_eq!(screen.renderer.sprites().texture_size(texture.unwrap()), Some([4, 2]));
    assert!(screen.renderer.sprites().wanted_textures().is_empty());
    assert!(update.view.preload.is_none());
}

#[test]
fn switch_uses_the_preloaded_world_and_sounds_and_logs_warnings_then() {
    static CONSTRUCTION_COUNT: AtomicUsize = AtomicUsize::new(0);
    #[derive(Component, Clone)]
    struct Probe {
        value: f32,
    }
    impl Default for Probe {
        fn default() -> Self {
            CONSTRUCTION_COUNT.fetch_add(1, Ordering::Relaxed);
            Self { value: 0.0 }
        }
    }

    let mut fixture = ScriptFixture::new();
    fixture.game.register::<Probe>();
    let sound = fixture.write("tones.ogg", include_bytes!("audio/tones.ogg")).unwrap();
    let sprite = SpriteRenderer { texture: Some(AssetId::from_bits(77)), ..Default::default() };
    fixture.world.spawn((Probe { value: 1.0 }, sprite, AudioSource::new(sound)));
    fixture.save_as(NEXT);
    let mut simulation = fixture.start();
    let initial_count = CONSTRUCTION_COUNT.load(Ordering::Relaxed);
    preload_fully(&mut simulation, NEXT);
    let preloaded_count = CONSTRUCTION_COUNT.load(Ordering::Relaxed);
    assert!(preloaded_count > initial_count && fixture.take_log().is_empty());

    fixture.write("unrelated.lua", "return {}");
    simulation.set_assets(fixture.launch().assets);
    std::fs::remove_file(fixture.project.root().join("tones.ogg")).unwrap();
    switch_scene(&mut simulation, NEXT);
    assert_eq!(CONSTRUCTION_COUNT.load(Ordering::Relaxed), preloaded_count);
    let log = fixture.take_log();
    assert!(log.len() == 1 && log[0].contains("no asset has the id"), "{log:?}");
    simulation.tick(&[]);
    assert!(simulation.level().resources.get::<Audio>().unwrap().is_any_playing());
    assert!(fixture.take_log().is_empty());
    assert_eq!(simulation.level().preload_progress(), 0.0);
}

#[test]
fn changed_scene_or_prefab_file_is_read_again() {
    let mut fixture = ScriptFixture::new();
    let prefab = save_named_entity(&mut fixture, "Door.caffeine.prefab", "old").unwrap();
    save_named_entity(&mut fixture, NEXT, "old");
    let mut simulation = fixture.start();
    preload_fully(&mut simulation, NEXT);
    let instance = format!(r#"{{"id": #1, "name": "instance", "prefab": "{prefab}"}}"#);
    fixture.write(NEXT, make_scene_json(&instance));
    switch_scene(&mut simulation, NEXT);
    assert!(has_entity(&mut simulation, "instance"));

    preload_fully(&mut simulation, NEXT);
    let entities = r#"{"id": #2, "name": "Door"}, {"id": #3, "name": "Knob", "parent": #2}"#;
    fixture.write("Door.caffeine.prefab", make_scene_json(entities));
    switch_scene(&mut simulation, NEXT);
    assert!(has_entity(&mut simulation, "Knob"));
}

#[test]
fn broken_scene_completes_and_fails_at_the_switch() {
    let mut fixture = create_loading_fixture(ScriptFixture::new());
    fixture.write(NEXT, "{ broken");
    let mut driver =
        create_driver(&fixture, RunConfig { has_presenter: true, ..RunConfig::default() });
    wait_until(|| {
        assert!(fixture.take_log().is_empty());
        driver.step();
        driver.simulation().level().preload_progress() == 1.0
    });
    let log = fixture.take_log();
    assert!(log.len() == 1 && log[0].starts_with("error: ") && log[0].contains(NEXT), "{log:?}");
    assert_eq!(driver.simulation().level().scene_number(), 1);
    assert_eq!(driver.finish(), ExitReason::Failed);
}

#[test]
fn request_is_replaced_only_by_another_valid_path_and_outlasts_other_scenes() {
    let mut fixture = ScriptFixture::new();
    save_named_entity(&mut fixture, NEXT, "next");
    save_named_entity(&mut fixture, OTHER, "other");
    let mut simulation = fixture.start();
    preload_fully(&mut simulation, OTHER);
    preload_fully(&mut simulation, NEXT);
    simulation.level_mut().preload_scene(NEXT.parse().unwrap()).unwrap();
    let error = simulation.level_mut().preload_scene("Next".parse().unwrap()).unwrap_err();
    assert!(error.to_string().starts_with("there is no scene at \"Next\""), "{error}");
    switch_scene(&mut simulation, OTHER);
    assert!(has_entity(&mut simulation, "other"));
    assert_eq!(simulation.level().preload_progress(), 1.0);
}

#[test]
fn editor_snapshot_is_preloaded_instead_of_the_file() {
    let mut fixture = ScriptFixture::new();
    save_named_entity(&mut fixture, NEXT, "saved");
    fixture.world.spawn((NameComponent::new("unsaved"),));
    let start =
        StartScene::Snapshot(std::mem::take(&mut fixture.world).into(), NEXT.parse().unwrap());
    let mut simulation = Simulation::new(fixture.launch(), start).unwrap();
    preload_fully(&mut simulation, NEXT);
    switch_scene(&mut simulation, NEXT);
    assert_eq!(simulation.level().scene_number(), 2);
    assert!(has_entity(&mut simulation, "unsaved"));
}
