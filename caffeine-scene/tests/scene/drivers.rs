//! Tests for `TickDriver`, `InlineDriver` and the profiling of ticks.

use std::{
    sync::mpsc,
    time::{Duration, Instant},
};

use caffeine_ecs::{ChangeSet, World};
use caffeine_scene::{
    ExitReason, InlineDriver, InputChange, Launch, Level, LogicDriver, LogicThread, Phase,
    Recording, RunConfig, TickDriver, clone_world_for_play,
};

use crate::{save, script_fixture::ScriptFixture};

/// Returns a config that ends after 30 ticks, and the receiver of the final scene and recording.
fn create_recording_config(
    replay: Option<Recording>,
) -> (RunConfig, mpsc::Receiver<(String, Recording)>) {
    let (sender, receiver) = mpsc::channel();
    let config = RunConfig {
        tick_limit: Some(30),
        is_unthrottled: replay.is_some(),
        replay,
        on_exit: Some(Box::new(move |simulation, recording| {
            sender.send((save(&simulation.level().world), recording)).unwrap();
        })),
        ..RunConfig::default()
    };
    (config, receiver)
}

#[test]
fn threaded_and_inline_drivers_give_the_same_world_from_one_recording() {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted(
        "walker",
        "return { on_tick = function(actor, level)
           actor:translate(input.axis('move_x') * math.random(9), 0, 0)
           if input.pressed('jump') then level:spawn_empty('jump ' .. level:ticks()) end
         end }",
    );
    let clone_world = || clone_world_for_play(&fixture.world, fixture.game.registry());
    let threadless_launch = || Launch { has_watchdog_thread: false, ..fixture.launch() };
    let start_time = Instant::now();

    let (config, results) = create_recording_config(None);
    let mut live = InlineDriver::start(threadless_launch(), clone_world(), (), config);
    for frame in 0..20_u32 {
        let jump = InputChange::new("jump", (frame % 2) as f32);
        live.send_input(vec![InputChange::new("move_x", frame as f32 / 20.0), jump]);
        live.advance(start_time + Duration::from_millis(35) * frame);
    }
    assert_eq!(live.get_exit_reason(), Some(ExitReason::Finished));
    let (expected, recording) = results.recv().unwrap();
    assert!(expected.contains("jump 1"), "{expected}");

    let (config, results) = create_recording_config(Some(recording.clone()));
    let threaded = LogicThread::start(fixture.launch(), clone_world(), (), config);
    assert_eq!(threaded.join(), ExitReason::Finished);
    assert_eq!(results.recv().unwrap().0, expected);

    let (config, results) = create_recording_config(Some(recording));
    let mut inline = InlineDriver::start(threadless_launch(), clone_world(), (), config);
    while inline.get_exit_reason().is_none() {
        inline.advance(start_time);
    }
    assert_eq!(results.recv().unwrap().0, expected);
}

#[test]
fn tick_driver_is_paced_by_the_time_that_the_caller_passes() {
    let mut fixture = ScriptFixture::new();
    let mut driver = TickDriver::new(fixture.start(), RunConfig::default());
    let start_time = Instant::now();
    let count_due_ticks = |driver: &mut TickDriver, milliseconds| {
        let now = start_time + Duration::from_millis(milliseconds);
        (0..).take_while(|_| driver.tick_if_due(now)).count()
    };
    assert_eq!(count_due_ticks(&mut driver, 0), 1);
    assert_eq!(driver.get_time_until_tick(start_time), Some(Duration::from_secs(1) / 60));
    assert_eq!(count_due_ticks(&mut driver, 100), 6);
    driver.step();
    assert_eq!(driver.get_time_until_tick(start_time), None);
    assert_eq!(count_due_ticks(&mut driver, 5000), 0);
    driver.set_paused(false);
    assert_eq!(count_due_ticks(&mut driver, 9000), 1);
    assert_eq!(driver.simulation().level().ticks(), 9);
    assert_eq!(driver.finish(), ExitReason::Finished);
}

#[test]
fn inline_driver_merges_unread_ticks_and_survives_a_panic() {
    let fixture = ScriptFixture::new();
    let mut driver =
        InlineDriver::start(fixture.launch(), World::new(), ChangeSet::new(), RunConfig::default());
    driver.step();
    driver.step();
    assert_eq!(driver.receive(|update| (update.tick_count, update.view.tick)), Some((2, 2)));
    assert_eq!(driver.receive(|_| ()), None);
    driver.run(|_| {});
    assert_eq!(driver.receive(|update| update.tick_count), Some(0));
    driver.run(|_| panic!("task"));
    assert_eq!(driver.stop(), ExitReason::Aborted("the game's code panicked: task".into()));
}

#[test]
fn infinite_loop_times_out_without_a_watchdog_thread() {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted("loop", "return { on_spawn = function() while true do end end }");
    let launch = Launch { has_watchdog_thread: false, ..fixture.launch() };
    let world = std::mem::take(&mut fixture.world);
    let driver = InlineDriver::start(launch, world, (), RunConfig::default());
    assert_eq!(driver.stop(), ExitReason::Failed);
    assert!(fixture.take_log()[0].contains("more than 2 seconds"));
}

#[test]
fn profiled_run_reports_the_scopes_of_each_tick() {
    let mut fixture = ScriptFixture::new();
    fixture.game.add_named_system("Weather", Phase::Update, || {
        |_: &mut Level| drop(caffeine_ecs::profile::scope("Rain"))
    });
    let list_scopes = |is_profiled| {
        let config = RunConfig { is_profiled, ..RunConfig::default() };
        let mut driver = InlineDriver::start(fixture.launch(), World::new(), (), config);
        driver.step();
        let timings = driver.receive(|update| update.view.scope_timings.clone()).unwrap();
        timings.iter().map(|timing| (timing.name, timing.depth)).collect::<Vec<_>>()
    };
    assert_eq!(list_scopes(false), []);
    let scopes = list_scopes(true);
    for name in ["Scripts", "Weather", "Audio", "Destruction", "Camera", "Transforms"] {
        assert!(scopes.contains(&(name, 0)), "{name}: {scopes:?}");
    }
    assert!(scopes.contains(&("Rain", 1)));
}
