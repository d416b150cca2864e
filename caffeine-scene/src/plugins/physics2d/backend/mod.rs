//! The physics simulation, implemented with rapier. No rapier type is used outside this module.

mod bodies;
mod characters;
mod colliders;
mod collision_grid;
mod contacts;
mod convert;
mod crowds;
mod forces;
mod hooks;
mod pose_mapping;
mod queries;
mod rounded_box;
mod sleep;
mod slide;
mod spin;
mod sync;
mod tiles;
mod trigger_filter;
mod trigger_overlaps;
mod triggers;
mod write_back;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::{AtomicBool, Ordering},
};

use caffeine_ecs::{ChangeSet, EntityId, Slot, World};
use foldhash::{HashMap, HashSet};
use rapier2d::prelude::{ColliderHandle, PhysicsWorld, RigidBodyHandle};

pub use self::queries::{QueryFilter, RayHit};
use self::{
    bodies::Body, characters::Character, colliders::AttachedCollider, contacts::ContactTracker,
    hooks::ColliderSurface, tiles::TileColliders, triggers::TriggerSet,
};
use super::{PhysicsEvent, TriggerEntry};
use crate::components::physics2d::PhysicsSettings;

/// The maximum linear speed, in metres per second.
const MAX_SPEED: f32 = 400.0;

/// The maximum distance, in metres, that a kinematic body or floor can move in one tick and still
/// carry other bodies. A longer move is a teleport.
const MAX_CARRY_DISTANCE: f32 = 2.0;

/// Simulates the bodies and colliders of a world.
///
/// A running game has one as a resource, and steps it each tick. Every method that takes the world
/// first synchronizes with it, at a cost proportional to the changes.
///
/// ```
/// use caffeine_ecs::{Transform, World};
/// use caffeine_scene::physics::{Collider2D, ColliderShape, Physics, RigidBody2D};
///
/// let (mut world, mut physics) = (World::new(), Physics::default());
/// world.spawn((Collider2D::new(ColliderShape::Box, 500.0, 32.0),));
/// let above = Transform::from_xyz(0.0, 100.0, 0.0);
/// let block = world.spawn((above, RigidBody2D::default(), Collider2D::default()));
///
/// for _ in 0..120 {
///     physics.step(&mut world, 1.0 / 60.0);
/// }
/// assert_eq!(world.get::<Transform>(block).unwrap().position.y.round(), 32.0);
/// ```
pub struct Physics {
    changes: ChangeSet,
    state: PhysicsState,
    /// Whether the events have been read through this type's public methods.
    has_event_reader: AtomicBool,
}

/// The simulation state of one world. Its hash maps are never iterated, which keeps it
/// deterministic.
#[derive(Default)]
struct PhysicsState {
    rapier: PhysicsWorld,
    settings: PhysicsSettings,
    /// The ID of each tracked entity, since a despawn reports only the slot.
    ids: HashMap<Slot, EntityId>,
    bodies: HashMap<EntityId, Body>,
    characters: BTreeMap<EntityId, Character>,
    colliders: HashMap<EntityId, AttachedCollider>,
    tiles: HashMap<EntityId, TileColliders>,
    triggers: TriggerSet,
    /// The disabled colliders that reserve the indices of removed ones until the next step.
    placeholders: Vec<ColliderHandle>,
    /// The colliders that are one-way or part of a tile map.
    surfaces: HashMap<ColliderHandle, ColliderSurface>,
    /// The bodies that have non-static bodies as ancestors, ordered by nesting depth.
    nested_bodies: BTreeSet<(u32, EntityId)>,
    /// The kinematic bodies that have a velocity or a pending target pose.
    driven_bodies: BTreeSet<EntityId>,
    /// The bodies that were awake in the last step.
    awake_bodies: Vec<RigidBodyHandle>,
    /// The bodies that have forces on them for this step.
    bodies_with_forces: Vec<RigidBodyHandle>,
    /// The bodies whose mass properties must be recomputed.
    mass_dirty: BTreeSet<EntityId>,
    /// The colliders that have changed since the broad phase was last updated.
    broad_phase_dirty: Vec<ColliderHandle>,
    /// The colliders that were created, reshaped or teleported for this step.
    placed_colliders: Vec<ColliderHandle>,
    /// The entities teleported for this step. They do not carry characters.
    teleported: HashSet<EntityId>,
    /// Entities to synchronize again, although no change set will list them.
    pending_sync: Vec<Slot>,
    /// Whether rapier has pending changes, and so must step even if there are no bodies.
    needs_step: bool,
    contacts: ContactTracker,
    warnings: Vec<String>,
    reported_warnings: HashSet<String>,
    stats: PhysicsStats,
    pair_stats: PairStats,
}

/// Counters of the work done since the first synchronization with a world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PhysicsStats {
    /// Steps in which there was anything to simulate.
    pub steps: u64,
    /// Entities that were synchronized because they changed.
    pub entities_synced: u64,
    /// Colliders created, for entities and for blocks of tiles.
    pub colliders_created: u64,
}

/// Counters of the pairs of colliders that were visited outside the solver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PairStats {
    /// Pairs of a trigger and a collider near it.
    pub trigger_pairs: u64,
    /// Pairs of a character and a collider near it.
    pub character_pairs: u64,
}

impl Physics {
    /// Advances the simulation by `dt` seconds, and writes changed transforms and velocities to
    /// `world`.
    pub fn step(&mut self, world: &mut World, dt: f32) {
        self.sync(world);
        let state = &mut self.state;
        state.contacts.events.clear();
        state.contacts.entries.clear();
        if !(dt > 0.0 && (std::mem::take(&mut state.needs_step) || !state.bodies.is_empty())) {
            return;
        }
        state.stats.steps += 1;
        state.rapier.integration_parameters.dt = dt;
        let entries = state.update_overlaps(world);
        let kinematic_moves = state.drive_kinematic_bodies(dt);
        state.wake_bodies_before_contact(&kinematic_moves);
        state.clamp_torques(dt);
        state.step_solver();
        state.remove_placeholders();
        state.report_entries(entries);
        state.correct_fast_spins(dt);
        state.keep_drifting_bodies_awake(dt);
        state.record_solver_moves(&kinematic_moves);
        state.reset_forces();
        state.move_characters(world, dt);
        let entries = state.sweep_fast_colliders(world);
        state.report_entries(entries);
        state.teleported.clear();
        state.contacts.flush_ended_contacts();
        state.write_back(world);
        // Discard the changes that this step wrote.
        world.take_changes(&mut self.changes);
    }

    /// Returns the contact events of the last step, with begin events before end events.
    pub fn events(&self) -> &[PhysicsEvent] {
        self.has_event_reader.store(true, Ordering::Relaxed);
        &self.state.contacts.events
    }

    /// Returns the details of each [`PhysicsEvent::Trigger`] of the last step, in the same order.
    pub fn trigger_entries(&self) -> &[TriggerEntry] {
        self.has_event_reader.store(true, Ordering::Relaxed);
        &self.state.contacts.entries
    }

    /// Returns the events and trigger entries of the last step, without counting as their reader.
    pub(super) fn clone_events(&self) -> (Vec<PhysicsEvent>, Vec<TriggerEntry>) {
        (self.state.contacts.events.clone(), self.state.contacts.entries.clone())
    }

    /// Takes the warnings about components excluded from the simulation. Each is returned once.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.state.warnings)
    }

    /// Returns the work counters.
    pub fn stats(&self) -> PhysicsStats {
        self.state.stats
    }

    /// Returns the counters of visited pairs.
    pub fn pair_stats(&self) -> PairStats {
        self.state.pair_stats
    }
}

impl Default for Physics {
    fn default() -> Self {
        Self {
            changes: sync::create_change_set(),
            state: PhysicsState::default(),
            has_event_reader: AtomicBool::new(false),
        }
    }
}

impl std::fmt::Debug for Physics {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Physics").field("bodies", &self.state.bodies.len()).finish_non_exhaustive()
    }
}

impl PhysicsState {
    fn metres_to_units(&self, metres: f32) -> f32 {
        metres * self.settings.units_per_metre
    }
}
