//! Synchronizes the simulation with the entities that have changed in the world.

use caffeine_ecs::{ChangeSet, EntityId, EntityRef, Slot, SlotSet, World};
use caffeine_render::TileMap;
use foldhash::HashMap;

use super::{MAX_SPEED, Physics, PhysicsState, bodies::BodyKind, convert::to_rapier_vector};
use crate::components::physics2d::{
    CharacterController2D, Collider2D, PhysicsSettings, RigidBody2D, TileCollider2D,
};

pub(super) fn create_change_set() -> ChangeSet {
    ChangeSet::new()
        .watch::<RigidBody2D>()
        .watch::<CharacterController2D>()
        .watch::<Collider2D>()
        .watch::<TileMap>()
        .watch::<TileCollider2D>()
}

/// The nearest body and the number of non-static bodies among an entity and its ancestors.
#[derive(Clone, Copy, Default)]
struct BodyAncestry {
    nearest_body: Option<EntityId>,
    moving_body_count: u32,
}

impl Physics {
    pub(super) fn sync(&mut self, world: &mut World) {
        world.take_changes(&mut self.changes);
        let Self { changes, state, .. } = self;
        if changes.is_reset() {
            *state = PhysicsState {
                reported_warnings: std::mem::take(&mut state.reported_warnings),
                ..PhysicsState::default()
            };
        }
        state.apply_settings(world.scene().get().copied().unwrap_or_default());
        if !state.ids.is_empty() {
            for &slot in changes.despawned() {
                state.remove_entity(slot);
            }
        }
        let mut stale = std::mem::take(&mut state.pending_sync);
        // Scripts write velocities every tick, so such writes skip the full synchronization.
        let id = |slot| world.entity_at(slot).map(EntityRef::id);
        for &(slot, body) in changes.components::<RigidBody2D>() {
            if !id(slot).zip(body).is_some_and(|(id, body)| state.apply_body_component(id, &body)) {
                stale.push(slot);
            }
        }
        for &(slot, component) in changes.components::<CharacterController2D>() {
            match id(slot).and_then(|id| state.characters.get_mut(&id)).zip(component) {
                Some((character, component)) => character.apply_component(component),
                None => stale.push(slot),
            }
        }
        stale.extend(
            iter_written_slots::<Collider2D>(changes).chain(iter_written_slots::<TileMap>(changes)),
        );
        stale.extend(
            iter_written_slots::<TileCollider2D>(changes)
                .chain(changes.poses().map(|(slot, _)| slot)),
        );
        if !stale.is_empty() {
            state.sync_entities(world, stale, changes);
        }
        state.update_mass_properties();
    }
}

fn iter_written_slots<T: 'static>(changes: &ChangeSet) -> impl Iterator<Item = Slot> {
    changes.components::<T>().iter().map(|(slot, _)| *slot)
}

impl PhysicsState {
    fn apply_settings(&mut self, settings: PhysicsSettings) {
        let is_valid =
            to_rapier_vector(settings.gravity).is_finite() && settings.units_per_metre.is_normal();
        if is_valid && settings.units_per_metre > 0.0 && settings != self.settings {
            self.settings = settings;
            self.rapier.wake_up_all(true);
        }
        self.rapier.gravity = to_rapier_vector(self.settings.gravity);
        let parameters = &mut self.rapier.integration_parameters;
        parameters.length_unit = self.settings.units_per_metre;
        parameters.normalized_max_linear_velocity = MAX_SPEED;
    }

    fn remove_entity(&mut self, slot: Slot) {
        if let Some(id) = self.ids.remove(&slot) {
            self.remove_collider(id);
            self.remove_trigger(id);
            self.remove_tiles(id);
            self.remove_body(id);
        }
    }

    /// Synchronizes bodies first, since adding or removing one changes the owner of its
    /// descendants' colliders.
    fn sync_entities(&mut self, world: &World, mut stale: Vec<Slot>, changes: &ChangeSet) {
        stale.sort_unstable();
        stale.dedup();
        let mut visited = SlotSet::default();
        let mut descendants = Vec::new();
        for entity in stale.iter().filter_map(|&slot| world.entity_at(slot)) {
            self.ids.insert(entity.slot(), entity.id());
            let is_teleported = changes.is_teleported(entity.slot());
            if is_teleported && !self.characters.is_empty() {
                self.teleported.insert(entity.id());
            }
            if self.sync_body(entity, is_teleported) && visited.insert(entity.slot()) {
                descendants.extend(entity.children());
            }
        }
        while let Some(entity) = descendants.pop() {
            if self.ids.contains_key(&entity.slot()) {
                stale.push(entity.slot());
            }
            if visited.insert(entity.slot()) {
                descendants.extend(entity.children());
            }
        }
        stale.sort_unstable();
        stale.dedup();
        let mut cache = HashMap::default();
        for entity in stale.into_iter().filter_map(|slot| world.entity_at(slot)) {
            self.stats.entities_synced += 1;
            let parent_ancestry = self.compute_ancestry(entity.parent(), &mut cache);
            self.set_nesting_depth(entity.id(), parent_ancestry.moving_body_count);
            let owner = self
                .extend_ancestry(parent_ancestry, entity.id())
                .nearest_body
                .and_then(|id| world.entity(id));
            self.sync_collider(entity, owner);
            self.sync_tiles(entity, owner);
        }
    }

    /// `cache` memoizes results, so that a deep hierarchy is not traversed once per level.
    fn compute_ancestry(
        &self,
        entity: Option<EntityRef>,
        cache: &mut HashMap<Slot, BodyAncestry>,
    ) -> BodyAncestry {
        let ancestors = entity.into_iter().flat_map(EntityRef::ancestors_inclusive);
        let uncached: Vec<_> =
            ancestors.take_while(|ancestor| !cache.contains_key(&ancestor.slot())).collect();
        let top = uncached.last().map_or(entity, |highest| highest.parent());
        let top = top.and_then(|ancestor| cache.get(&ancestor.slot())).copied().unwrap_or_default();
        uncached.into_iter().rev().fold(top, |parent_ancestry, entity| {
            let ancestry = self.extend_ancestry(parent_ancestry, entity.id());
            cache.insert(entity.slot(), ancestry);
            ancestry
        })
    }

    fn extend_ancestry(&self, parent_ancestry: BodyAncestry, id: EntityId) -> BodyAncestry {
        self.bodies.get(&id).map_or(parent_ancestry, |body| BodyAncestry {
            nearest_body: Some(id),
            moving_body_count: parent_ancestry.moving_body_count
                + u32::from(body.kind != BodyKind::Static),
        })
    }

    /// Warns once that `component` is excluded. Instances of a prefab have the same name, so they
    /// share one warning.
    pub(super) fn report_exclusion(&mut self, entity: EntityRef, component: &str, reason: &str) {
        let owner = match entity.name() {
            "" => "an unnamed entity".into(),
            name => format!("{name:?}"),
        };
        let message = format!("the {component} of {owner} is excluded from physics: {reason}");
        if self.reported_warnings.insert(message.clone()) {
            self.warnings.push(message);
        }
    }
}
