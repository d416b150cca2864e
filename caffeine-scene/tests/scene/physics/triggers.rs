//! Tests for the order and the entry points of trigger events.

use caffeine_ecs::NameComponent;

use super::*;
use crate::script_fixture::ScriptFixture;

/// Inserts a thin wall whose face is at x = 100, and an enemy whose face is at x = 106. The enemy
/// is first in the world.
fn spawn_wall_and_enemy(world: &mut World) -> [EntityId; 2] {
    let named = NameComponent::new;
    let enemy =
        world.spawn((named("Enemy"), make_transform(111.0, 0.0), make_box_collider(10.0, 16.0)));
    let wall =
        world.spawn((named("Wall"), make_transform(102.0, 0.0), make_box_collider(4.0, 90.0)));
    [wall, enemy]
}

#[test]
fn bullet_enters_colliders_in_path_order_at_their_surfaces() {
    let velocity = vec2(1500.0, 0.0);
    for shot in 0..150 {
        let mut fixture = PhysicsFixture::new();
        let [wall, enemy] = spawn_wall_and_enemy(&mut fixture.world);
        let bullet =
            fixture.spawn((make_transform(shot as f32 * 0.167, 3.0), make_trigger(4.0, 4.0)));
        let character = CharacterController2D { velocity, top_down: true, ..Default::default() };
        match shot % 3 {
            0 => fixture.world.insert(bullet, make_kinematic_body(velocity)),
            1 => fixture.world.insert(bullet, make_zero_gravity_body(velocity)),
            _ => fixture.world.insert(bullet, character),
        }
        .unwrap();
        let mut entries = Vec::new();
        for _ in 0..8 {
            fixture.tick(1);
            entries.extend_from_slice(fixture.physics.trigger_entries());
        }
        assert_eq!(fixture.events.len(), 4, "shot {shot}: {:?}", fixture.events);
        for (entry, (other, x)) in entries.iter().zip([(wall, 100.0), (enemy, 106.0)]) {
            assert_eq!(
                (entry.trigger, entry.other, entry.normal),
                (bullet, other, vec2(-1.0, 0.0))
            );
            assert!((entry.point - vec2(x, 3.0)).norm() < 0.01, "shot {shot}: {entry:?}");
        }
    }
}

#[test]
fn fast_triggers_on_crossing_paths_meet() {
    let mut fixture = PhysicsFixture::new();
    for direction in [vec2(1.0, 0.0), vec2(0.0, 1.0)] {
        let start = direction * -40.0;
        let body = make_kinematic_body(direction * 6000.0);
        fixture.spawn((make_transform(start.x, start.y), body, make_trigger(4.0, 4.0)));
    }
    fixture.tick(3);
    assert!(matches!(
        fixture.events[..],
        [PhysicsEvent::Trigger { .. }, PhysicsEvent::TriggerEnd { .. }]
    ));
}

#[test]
fn bullet_that_a_wall_destroys_does_not_reach_enemy_behind_it() {
    for shot in 0..10 {
        let mut fixture = ScriptFixture::new();
        let [_, enemy] = spawn_wall_and_enemy(&mut fixture.world);
        let bullet = fixture.spawn_scripted(
            "Bullet",
            "return { on_trigger = function(actor, level, other, hit)
               print(other.name, math.round(hit.point.x), hit.normal.x)
               actor:destroy()
             end }",
        );
        let source = "return { on_trigger = function() print('hit') end,
                               on_trigger_end = function() print('end') end }";
        let scripts =
            caffeine_scene::Scripts::from_script(fixture.write("enemy.lua", source).unwrap());
        fixture.world.insert(enemy, scripts).unwrap();
        let body = make_kinematic_body(vec2(1500.0, 0.0));
        (make_transform(shot as f32 * 2.5, 0.0), body, make_trigger(4.0, 4.0))
            .insert_into(&mut fixture.world.entity_mut(bullet).unwrap());
        fixture.run_ticks(8);
        assert_eq!(fixture.take_log(), ["Wall\t100\t-1.0"], "shot {shot}");
    }
}

#[test]
fn explosion_that_destroys_itself_reaches_everything_that_it_overlaps() {
    let mut fixture = ScriptFixture::new();
    // The first has only just moved into the explosion's area.
    for x in [-31.0, 0.0, 10.0] {
        let body = make_kinematic_body(vec2(120.0, 0.0));
        fixture.world.spawn((make_transform(x, 0.0), body, make_box_collider(4.0, 4.0)));
    }
    fixture.world.spawn((make_transform(900.0, 0.0), make_trigger(4.0, 4.0)));
    fixture.spawn_scripted(
        "Bomb",
        "return {
           on_tick = function(actor, level)
             if level:ticks() == 5 then actor:add_component('Collider2D', {trigger = true, size = {40, 40}}) end
           end,
           on_trigger = function(actor) print('hit') actor:destroy() end }",
    );
    fixture.run_ticks(8);
    assert_eq!(fixture.take_log(), ["hit"; 3]);
}
