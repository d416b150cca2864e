//! The physics system: steps the simulation, and dispatches its events to systems and scripts.

use std::cell::RefCell;

use caffeine_ecs::{EntityId, Field, Value};
use caffeine_math::Vec2;
use foldhash::{HashMap, HashSet};

use super::{Collision, Physics, PhysicsEvent, TriggerEntry};
use crate::{
    components::scripts::Scripts,
    runtime::{EngineSystem, Level, ScriptEngine},
};

#[derive(Default)]
pub(super) struct PhysicsSystem {
    scene_number: u64,
    /// The trigger pairs whose `on_trigger` was skipped, so that `on_trigger_end` is too.
    skipped_pairs: HashSet<[EntityId; 2]>,
}

impl EngineSystem for PhysicsSystem {
    fn run(&mut self, level: &RefCell<Level>, scripts: &mut dyn ScriptEngine) {
        let unobserved = update_trigger_filter(&mut level.borrow_mut());
        let observers = scripts.filter_by_callback(unobserved, &["on_trigger", "on_trigger_end"]);
        let (events, entries) = self.step(&mut level.borrow_mut(), &observers);
        let mut entries = entries.into_iter();
        let mut first_entry_times = HashMap::default();
        for event in events {
            level.borrow_mut().events.send(event);
            match event {
                PhysicsEvent::Collision(collision) => {
                    dispatch_collision(&mut level.borrow_mut(), &collision);
                    dispatch_collision(&mut level.borrow_mut(), &collision.swapped());
                }
                PhysicsEvent::CollisionEnd(pair) => {
                    dispatch_end(&mut level.borrow_mut(), "on_collision_end", pair)
                }
                PhysicsEvent::Trigger { trigger, other } => {
                    let Some(entry) = entries.next() else { continue };
                    level.borrow_mut().events.send(entry);
                    // An entity that an earlier entry destroys does not get this far on its path.
                    let is_destroyed = [0, 1].map(|side| {
                        let id = [trigger, other][side];
                        let first_time = *first_entry_times.entry(id).or_insert(entry.time);
                        entry.is_moving[side] && first_time < entry.time && {
                            scripts.flush_pending_calls();
                            level.borrow().is_pending_destroy(id)
                        }
                    });
                    if is_destroyed.contains(&true) {
                        self.skipped_pairs.insert([trigger, other]);
                    } else {
                        dispatch_entry(&mut level.borrow_mut(), &entry);
                    }
                }
                PhysicsEvent::TriggerEnd { trigger, other } => {
                    if !self.skipped_pairs.remove(&[trigger, other]) {
                        dispatch_end(&mut level.borrow_mut(), "on_trigger_end", [trigger, other]);
                    }
                }
            }
        }
    }
}

impl PhysicsSystem {
    /// Steps the simulation, and returns its events and trigger entries.
    fn step(
        &mut self,
        level: &mut Level,
        observers: &[EntityId],
    ) -> (Vec<PhysicsEvent>, Vec<TriggerEntry>) {
        if std::mem::replace(&mut self.scene_number, level.scene_number()) != self.scene_number {
            self.skipped_pairs.clear();
        }
        let dt = level.dt();
        let physics = level.resources.get_or_default::<Physics>();
        physics.observe_triggers(observers);
        physics.step(&mut level.world, dt);
        for warning in physics.take_warnings() {
            level.log.warn(warning);
        }
        physics.clone_events()
    }
}

fn update_trigger_filter(level: &mut Level) -> Vec<EntityId> {
    // In the first tick, a system that runs after physics has had no chance to read yet.
    let has_reader = level.events.has_reader::<PhysicsEvent>()
        || level.events.has_reader::<TriggerEntry>()
        || level.ticks() == 0 && level.game.has_custom_late_system;
    level.resources.get_or_default::<Physics>().update_trigger_filter(&mut level.world, has_reader)
}

fn dispatch_collision(level: &mut Level, collision: &Collision) {
    let Collision { entities: [own, other], colliders, point, normal, speed } = *collision;
    if level.world.get::<Scripts>(own).is_some() {
        let hit = Value::Map(vec![
            ("point".into(), point.to_value()),
            ("normal".into(), normal.to_value()),
            ("speed".into(), speed.to_value()),
            ("own_collider".into(), colliders[0].to_value()),
            ("collider".into(), colliders[1].to_value()),
        ]);
        level.call_scripts(own, "on_collision", vec![other.to_value(), hit]);
    }
}

fn dispatch_entry(level: &mut Level, entry: &TriggerEntry) {
    let TriggerEntry { trigger, other, point, normal, .. } = *entry;
    for (own, other, normal) in [(trigger, other, normal), (other, trigger, Vec2::zeros() - normal)]
    {
        if level.world.get::<Scripts>(own).is_some() {
            let hit = Value::Map(vec![
                ("point".into(), point.to_value()),
                ("normal".into(), normal.to_value()),
            ]);
            level.call_scripts(own, "on_trigger", vec![other.to_value(), hit]);
        }
    }
}

fn dispatch_end(level: &mut Level, callback: &'static str, [a, b]: [EntityId; 2]) {
    for (own, other) in [(a, b), (b, a)] {
        level.call_scripts(own, callback, vec![other.to_value()]);
    }
}
