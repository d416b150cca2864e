//! Tests for ticks, `TickClock`, the logic thread and its updates to the render thread.

use std::{sync::mpsc, time::Duration};

use caffeine_ecs::{ChangeSet, EntityId, NameComponent, Replica, Transform, World};
use caffeine_render::SpriteRenderer;
use caffeine_scene::{
    Edit, ExitReason, Level, LogicThread, Phase, ProjectSettings, RunConfig, Simulation,
    StartScene, TickClock, clone_world_for_play,
};

use crate::script_fixture::ScriptFixture;

const MOVER: &str = "return { on_tick = function(actor) actor:translate(1, 0, 0) end }";

fn make_paused_config() -> RunConfig {
    RunConfig { starts_paused: true, ..RunConfig::default() }
}

#[test]
fn tick_clock_does_not_drift_with_late_wakeups() {
    for rate in [15, 60, 240] {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut clock = TickClock::new(rate, Duration::ZERO);
        let mut ticks = 0;
        let hour = Duration::from_secs(3600);
        while clock.deadline() < hour {
            let now = clock.deadline() + Duration::from_micros(rng.u64(..100_000));
            ticks +=
                std::iter::from_fn(|| clock.take_due_tick(now.min(hour - Duration::from_nanos(1))))
                    .count();
        }
        assert_eq!((ticks, clock.deadline()), (rate as usize * 3600, hour));
    }
}

#[test]
fn tick_backlog_is_capped_and_new_rate_applies_immediately() {
    let mut clock = TickClock::new(60, Duration::ZERO);
    let count_due_ticks = |clock: &mut TickClock, ms| {
        std::iter::from_fn(|| clock.take_due_tick(Duration::from_millis(ms))).count()
    };
    assert_eq!(count_due_ticks(&mut clock, 10_000), 16);
    clock.set_rate(240);
    assert_eq!(count_due_ticks(&mut clock, 10_118), 25);
}

#[test]
fn logic_thread_runs_without_reader_and_loses_no_changes() {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted(
        "maker",
        "return { on_tick = function(_, level)
           local new = level:spawn_empty('tick ' .. level:ticks())
           if level:ticks() % 2 == 0 then timer.after(0, function() new:destroy() end) end
           if level:ticks() == 19 then print('done') end
         end }",
    );
    let mut world = std::mem::take(&mut fixture.world);
    world.scene_mut().insert(ProjectSettings { logic_tick_hz: 240, ..Default::default() }).unwrap();
    let config = RunConfig { tick_limit: Some(20), ..RunConfig::default() };
    let logic =
        LogicThread::start(fixture.launch(), world, Replica::new(fixture.game.registry()), config);
    while logic.get_exit_reason().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    let mut replica_world = World::new();
    assert_eq!(
        logic.receive(|update| (update.changes.apply(&mut replica_world), update.tick_count)),
        Some((true, 20))
    );
    let names: Vec<_> =
        replica_world.entities().skip(1).map(|entity| entity.name().to_owned()).collect();
    assert_eq!(names, (1..20).step_by(2).map(|tick| format!("tick {tick}")).collect::<Vec<_>>());
    assert_eq!((logic.receive(|_| ()), logic.stop()), (None, ExitReason::Finished));
}

#[test]
fn large_world_is_delivered_in_parts_within_one_receive() {
    let mut fixture = ScriptFixture::new();
    for _ in 0..25 {
        fixture.world.spawn((SpriteRenderer::default(),));
    }
    let feed = ChangeSet::new().watch::<SpriteRenderer>().with_batch_size(10);
    let logic = LogicThread::start(fixture.launch(), fixture.world, feed, make_paused_config());
    let mut parts = Vec::new();
    logic.wait_and_receive(|update| {
        parts.push((update.changes.is_reset(), update.changes.poses().len()))
    });
    assert_eq!(parts, [(true, 10), (false, 10), (false, 5)]);
    assert_eq!((logic.receive(|_| ()), logic.stop()), (None, ExitReason::Finished));
}

#[test]
fn paused_game_steps_and_applies_edits_without_modifying_source_world() {
    let mut fixture = ScriptFixture::new();
    let entity = fixture.spawn_scripted("mover", MOVER);
    let before = crate::save(&fixture.world);
    let copy = clone_world_for_play(&fixture.world, fixture.game.registry());
    let start = StartScene::Snapshot(copy.into(), Default::default());
    let logic = LogicThread::start(
        fixture.launch(),
        start,
        Replica::new(fixture.game.registry()),
        make_paused_config(),
    );
    let mut replica_world = World::new();
    let mut receive_state = || {
        logic.wait_and_receive(|update| update.changes.apply(&mut replica_world)).unwrap();
        let entity = replica_world.entity(entity).unwrap();
        (entity.name().to_owned(), entity.transform().position.x)
    };
    assert_eq!(receive_state(), ("mover".into(), 0.0));
    logic.step();
    assert_eq!(receive_state(), ("mover".into(), 1.0));
    logic.run(move |game| game.apply(&[Edit::Rename { entity, name: "Ada".into() }]));
    assert_eq!(receive_state(), ("Ada".into(), 1.0));
    logic.run(|game| game.scripts().evaluate("level:load_scene(level:scene())", None));
    receive_state();
    logic.step();
    assert_eq!(receive_state(), ("mover".into(), 0.0));
    assert_eq!((logic.stop(), crate::save(&fixture.world)), (ExitReason::Finished, before));
}

#[test]
fn panic_in_system_aborts_only_the_run() {
    let mut fixture = ScriptFixture::new();
    fixture.game.add_system(Phase::Update, || |_: &mut Level| panic!("a game's own bug"));
    let exit_reason =
        LogicThread::start(fixture.launch(), World::new(), ChangeSet::new(), RunConfig::default())
            .join();
    assert_eq!(
        exit_reason,
        ExitReason::Aborted("the game's code panicked: a game's own bug".into())
    );
}

#[test]
fn every_system_reads_each_event_once_and_can_call_scripts() {
    struct Ping(u64);
    let mut fixture = ScriptFixture::new();
    let entity = fixture.spawn_scripted(
        "ear",
        "return { on_ping = function(_, _, from, it) print(from.name, it) end }",
    );
    let (sender, receiver) = mpsc::channel();
    for (phase, name) in [(Phase::Last, "last"), (Phase::Early, "early"), (Phase::Update, "sender")]
    {
        let sender = sender.clone();
        fixture.game.add_system(phase, move || {
            let sender = sender.clone();
            move |level: &mut Level| {
                if name == "sender" && level.ticks() < 2 {
                    level.events.send(Ping(level.ticks()));
                    level.call_scripts(
                        entity,
                        "on_ping",
                        vec![caffeine_ecs::Value::Entity(entity), [1.0, 2.0].into()],
                    );
                }
                for ping in level.events.read::<Ping>() {
                    sender.send(format!("{name} {}", ping.0)).unwrap();
                }
            }
        });
    }
    fixture.run_ticks(5);
    let expected = ["last 0", "early 0", "sender 0", "last 1", "early 1", "sender 1"];
    assert_eq!(receiver.try_iter().collect::<Vec<_>>(), expected);
    assert_eq!(fixture.take_log(), ["ear\t(1, 2)"; 2]);
}

#[test]
fn failed_scene_load_keeps_current_scene_running() {
    let mut fixture = ScriptFixture::new();
    fixture.write("Bad.caffeine.scene", "{");
    let mover = fixture.spawn_scripted("mover", MOVER);
    let mut game = fixture.start();
    game.level_mut().load_scene("Bad.caffeine.scene".parse().unwrap()).unwrap();
    for _ in 0..2 {
        game.tick(&[]);
    }
    assert!(fixture.take_log()[0].contains("Bad.caffeine.scene"));
    assert_eq!(game.level().world.get::<Transform>(mover).unwrap().position.x, 2.0);
}

#[test]
fn spawn_and_destroy_reuse_slots_and_free_lua_memory() {
    let mut fixture = ScriptFixture::new();
    let spark = fixture.spawn_scripted(
        "spark",
        "return { on_spawn = function(actor) timer.after(1e6, print) actor:destroy() end }",
    );
    fixture.world.insert(spark, SpriteRenderer::default()).unwrap();
    fixture.save_as("Spark.caffeine.prefab");
    fixture.spawn_scripted("fire", "return { on_tick = function() for _ = 1, 100 do level:spawn('Spark.caffeine.prefab') end level:find('x') end }");
    let mut game = fixture.start();
    let mut measure_after = |ticks| {
        for _ in 0..ticks {
            Simulation::tick(&mut game, &[]);
        }
        let probe: EntityId = game.level_mut().world.spawn((NameComponent::default(),));
        let slot = game.level().world.entity(probe).unwrap().slot();
        (slot.0, game.scripts().measure_memory())
    };
    let (_, early) = measure_after(20);
    let (slot, late) = measure_after(200);
    assert!(slot <= 103 && late < early + 20_000, "slot {slot}, {early} then {late} bytes");
    assert_eq!(fixture.take_log(), [""; 0]);
}
