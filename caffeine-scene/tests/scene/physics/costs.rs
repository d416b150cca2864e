//! Tests that physics work and memory grow in proportion to the scene, counted without a clock.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use caffeine_math::rotate_2d;
use caffeine_scene::{Level, Phase, Scripts, Simulation};

use super::*;
use crate::{allocations::measure_heap_growth, script_fixture::ScriptFixture};

#[test]
fn memory_is_constant_while_overlapping_bodies_are_replaced() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let mut alive = VecDeque::new();
    let mut replace_bodies = |tick_count| {
        for _ in 0..tick_count {
            for x in [0.0, 1.0, 2.0, 3.0] {
                alive.push_back(fixture.spawn_box(x, 8.0));
                alive.push_back(fixture.spawn((make_transform(x, 8.0), make_trigger(9.0, 9.0))));
            }
            while alive.len() > 24 {
                fixture.world.despawn(alive.pop_front().unwrap());
            }
            fixture.tick(1);
            fixture.events.clear();
        }
    };
    replace_bodies(200);
    let growth = measure_heap_growth(|| replace_bodies(1000));
    assert!(growth < 40_000, "{growth} bytes");
}

/// Returns the pairs that `count` characters from one point visit in 15 ticks.
fn count_crowd_pairs(count: u32, speed: f32) -> u64 {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let ids: Vec<_> =
        (0..count).map(|_| fixture.spawn_character(ColliderShape::Box, 0.0, 0.0)).collect();
    for _ in 0..15 {
        for &id in &ids {
            fixture.get_mut::<CharacterController2D>(id).velocity.x = speed;
        }
        fixture.tick(1);
    }
    assert!(ids.iter().all(|&id| fixture.get_position(id).y > -0.1));
    fixture.physics.pair_stats().character_pairs
}

#[test]
fn characters_at_one_spawn_point_cost_linear_work() {
    for speed in [0.0, 60.0] {
        let [few, many] = [20, 200].map(|count| count_crowd_pairs(count, speed));
        assert!(many < 20 * few, "{few} pairs, then {many}");
    }
}

#[test]
fn characters_at_one_spawn_point_separate() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    let ids: Vec<_> =
        (0..20).map(|_| fixture.spawn_character(ColliderShape::Box, 0.0, 0.0)).collect();
    fixture.tick(40);
    for (index, &a) in ids.iter().enumerate() {
        for &b in &ids[..index] {
            let distance = (fixture.get_position(a) - fixture.get_position(b)).abs();
            assert!(distance.x > 11.9 || distance.y > 15.9, "{distance}");
        }
    }
}

#[test]
fn characters_that_overlap_beside_wall_can_walk_apart() {
    let (mut fixture, _) = PhysicsFixture::with_floor();
    fixture.spawn((make_transform(16.0, 0.0), make_box_collider(20.0, 100.0)));
    let [walker, other] = [0; 2].map(|_| fixture.spawn_character(ColliderShape::Box, 0.0, 0.0));
    fixture.walk_character(walker, -60.0, 30);
    let [a, b] = [walker, other].map(|id| fixture.get_position(id).x);
    assert!((a - b).abs() > 11.9 && a.max(b) < 0.1, "{a} and {b}");
}

#[test]
fn crowd_does_not_push_characters_out_of_room() {
    for top_down in [false, true] {
        let mut fixture = PhysicsFixture::new();
        fixture.spawn((make_tile_map(&[([-3, -1], [2, 3], SOLID), ([-2, 0], [1, 2], 0)]),));
        let mut spawn = |_| {
            let id = fixture.spawn_character(ColliderShape::Box, 0.0, 1.0);
            fixture.get_mut::<CharacterController2D>(id).top_down = top_down;
            id
        };
        let ids: Vec<_> = (0..24).map(&mut spawn).collect();
        fixture.tick(20);
        for id in ids {
            let feet = fixture.get_position(id);
            assert!(feet.x.abs() < 26.1 && (-0.1..32.1).contains(&feet.y), "{feet}");
        }
    }
}

/// Creates `count` trigger bullets that fly apart from the origin, each with the script `source`.
fn create_bullet_ring(count: u32, source: &str) -> ScriptFixture {
    let mut fixture = ScriptFixture::new();
    let scripts = Scripts::from_script(fixture.write("bullet.lua", source).unwrap());
    for index in 0..count {
        let velocity = rotate_2d(vec2(600.0, 0.0), 360.0 * index as f32 / count as f32);
        fixture.world.spawn((
            make_kinematic_body(velocity),
            make_trigger(8.0, 8.0),
            scripts.clone(),
        ));
    }
    fixture
}

fn count_trigger_pairs(game: &Simulation) -> u64 {
    game.level().resources.get::<Physics>().unwrap().pair_stats().trigger_pairs
}

#[test]
fn unobserved_trigger_pairs_are_not_visited() {
    let class =
        "local Bullet = { on_tick = function() end } return setmetatable({}, { __index = Bullet })";
    for source in ["return { on_tick = function() end }", class] {
        let mut fixture = create_bullet_ring(500, source);
        fixture.game.add_system(Phase::Update, || |_: &mut Level| {});
        assert_eq!(count_trigger_pairs(&fixture.run_ticks(10)), 0);
    }
}

#[test]
fn script_observes_its_own_pairs_among_unobserved_triggers() {
    for (trigger, body_type) in
        [(false, BodyType::Static), (true, BodyType::Static), (true, BodyType::Kinematic)]
    {
        let mut fixture = create_bullet_ring(100, "return {}");
        let target = fixture.spawn_scripted(
            "Target",
            "local script = {}
             function script.on_tick(actor, level)
               if level:ticks() == 2 then script['on_' .. 'trigger'] = function() print('hit') end end
             end
             return script",
        );
        let collider = Collider2D { trigger, ..make_box_collider(2.0, 2.0) };
        (make_transform(105.0, 0.0), RigidBody2D::new(body_type), collider)
            .insert_into(&mut fixture.world.entity_mut(target).unwrap());
        let game = fixture.run_ticks(15);
        assert_eq!(fixture.take_log(), ["hit"], "{trigger} {body_type:?}");
        assert!(count_trigger_pairs(&game) < 1000);
    }
}

#[test]
fn system_that_reads_events_receives_every_pair() {
    for phase in [Phase::Early, Phase::Update, Phase::Physics, Phase::Late] {
        let mut fixture = create_bullet_ring(40, "return {}");
        let entry_count = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&entry_count);
        fixture.game.add_system(phase, move || {
            let counter = Arc::clone(&counter);
            move |level: &mut Level| {
                let events = level.events.read::<PhysicsEvent>();
                let entries = events.filter(|event| matches!(event, PhysicsEvent::Trigger { .. }));
                counter.fetch_add(entries.count(), Ordering::Relaxed);
            }
        });
        fixture.run_ticks(3);
        assert_eq!(entry_count.load(Ordering::Relaxed), 40 * 39 / 2, "{phase:?}");
    }
}
