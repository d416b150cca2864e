//! Steps the solver, and converts its contacts between colliders into events between entities.

use std::{
    collections::hash_map::Entry,
    sync::{Mutex, PoisonError},
};

use caffeine_ecs::EntityId;
use caffeine_math::Vec2;
use foldhash::HashMap;
use rapier2d::prelude::{
    Collider, ColliderHandle, ColliderSet, CollisionEvent, ContactPair, EventHandler, RigidBodySet,
    SoftBodySet, SoftBodyTearEvent,
};

use super::{
    PhysicsState,
    convert::{ColliderIds, to_vec2},
    hooks::{ContactHooks, get_point_velocity},
};
use crate::plugins::physics2d::{Collision, PhysicsEvent, TriggerEntry};

/// Two entities in contact, in a canonical order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ContactKey {
    Solid([EntityId; 2]),
    Trigger { trigger: EntityId, other: EntityId },
}

#[derive(Default)]
pub(super) struct ContactTracker {
    pub(super) events: Vec<PhysicsEvent>,
    /// The details of each `Trigger` in `events`.
    pub(super) entries: Vec<TriggerEntry>,
    /// The entity pair of each of the solver's active collider pairs.
    colliders: HashMap<[ColliderHandle; 2], ContactKey>,
    /// The number of active contacts of each entity pair.
    counts: HashMap<ContactKey, u32>,
    /// Ended contacts, deferred to the end of the step so that moving between tiles emits no event.
    ended: Vec<ContactKey>,
}

impl ContactTracker {
    pub(super) fn are_touching(&self, a: ColliderHandle, b: ColliderHandle) -> bool {
        self.colliders.contains_key(&sort_handles(a, b))
    }

    pub(super) fn begin_contact(&mut self, event: PhysicsEvent) {
        let count = self.counts.entry(ContactKey::from_event(&event)).or_default();
        *count += 1;
        if *count == 1 {
            self.events.push(event);
        }
    }

    pub(super) fn begin_overlap(&mut self, entry: TriggerEntry) {
        let event_count = self.events.len();
        self.begin_contact(PhysicsEvent::Trigger { trigger: entry.trigger, other: entry.other });
        if self.events.len() > event_count {
            self.entries.push(entry);
        }
    }

    pub(super) fn end_contact(&mut self, pair: ContactKey) {
        self.ended.push(pair);
    }

    pub(super) fn flush_ended_contacts(&mut self) {
        for pair in self.ended.drain(..) {
            let Entry::Occupied(mut count) = self.counts.entry(pair) else { continue };
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
                self.events.push(match pair {
                    ContactKey::Solid(entities) => PhysicsEvent::CollisionEnd(entities),
                    ContactKey::Trigger { trigger, other } => {
                        PhysicsEvent::TriggerEnd { trigger, other }
                    }
                });
            }
        }
    }
}

impl ContactKey {
    pub(super) fn from_event(event: &PhysicsEvent) -> Self {
        match *event {
            PhysicsEvent::Collision(Collision { entities: [a, b], .. })
            | PhysicsEvent::CollisionEnd([a, b]) => Self::Solid([a.min(b), a.max(b)]),
            PhysicsEvent::Trigger { trigger, other }
            | PhysicsEvent::TriggerEnd { trigger, other } => Self::Trigger { trigger, other },
        }
    }
}

fn sort_handles(a: ColliderHandle, b: ColliderHandle) -> [ColliderHandle; 2] {
    if a.into_raw_parts() < b.into_raw_parts() { [a, b] } else { [b, a] }
}

/// Builds the event for two solid colliders. The first is pushed along `normal`.
pub(super) fn build_collision_event(
    collider_pair: [&Collider; 2],
    point: Vec2,
    normal: Vec2,
    speed: f32,
) -> PhysicsEvent {
    let identities = collider_pair.map(ColliderIds::from_collider);
    let entities = identities.map(|ids| ids.entity);
    let colliders = identities.map(|ids| ids.collider);
    PhysicsEvent::Collision(Collision { entities, colliders, point, normal, speed: speed.max(0.0) })
}

impl PhysicsState {
    pub(super) fn step_solver(&mut self) {
        let dt = self.rapier.integration_parameters.dt;
        let penetration_tolerance = self.metres_to_units(0.01);
        let Self { rapier, surfaces, tiles, contacts, .. } = self;
        let collector = ContactCollector::default();
        rapier.step_with_events(
            &ContactHooks { surfaces, tiles, contacts, dt, penetration_tolerance },
            &collector,
        );
        self.broad_phase_dirty.clear();
        for (colliders, event) in collector.0.into_inner().unwrap_or_else(PoisonError::into_inner) {
            let replaced = match event {
                Some(event) => {
                    contacts.begin_contact(event);
                    contacts.colliders.insert(colliders, ContactKey::from_event(&event))
                }
                None => contacts.colliders.remove(&colliders),
            };
            contacts.ended.extend(replaced);
        }
    }
}

/// The collider pairs whose contact began (with the event) or ended (`None`) during a step.
#[derive(Default)]
struct ContactCollector(Mutex<Vec<([ColliderHandle; 2], Option<PhysicsEvent>)>>);

impl EventHandler for ContactCollector {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let (a, b) = (event.collider1(), event.collider2());
        let collider_pair = colliders.get(a).zip(colliders.get(b)).filter(|_| event.started());
        let begin_event = collider_pair.and_then(|(a, b)| build_contact_event(a, b, pair?, bodies));
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push((sort_handles(a, b), begin_event));
    }

    fn handle_contact_force_event(
        &self,
        _: f32,
        _: &RigidBodySet,
        _: &ColliderSet,
        _: &ContactPair,
        _: f32,
    ) {
    }

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}

fn build_contact_event(
    a: &Collider,
    b: &Collider,
    pair: &ContactPair,
    bodies: &RigidBodySet,
) -> Option<PhysicsEvent> {
    let data =
        &pair.manifolds().iter().find(|manifold| !manifold.data.solver_contacts.is_empty())?.data;
    let points = data
        .solver_contacts
        .iter()
        .map(|contact| data.solver_contact_world_points(contact, bodies));
    let sum = points.map(|(on_a, on_b)| on_a + on_b).reduce(|sum, point| sum + point)?;
    let point = sum / (2 * data.solver_contacts.len()) as f32;
    let speed = (get_point_velocity(a, point, bodies) - get_point_velocity(b, point, bodies))
        .dot(data.normal);
    Some(build_collision_event([b, a], to_vec2(point), to_vec2(data.normal), speed))
}
