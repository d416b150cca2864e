//! Stores the trigger colliders and their bounding volume hierarchies.
//!
//! Triggers are kept out of rapier, whose broad phase visits every overlapping pair. Here a pair
//! that nothing observes is never visited.

use std::collections::BTreeSet;

use caffeine_ecs::EntityId;
use caffeine_math::Vec2;
use foldhash::HashMap;
use rapier2d::{
    parry::{bounding_volume::BoundingVolume, partitioning::Bvh},
    prelude::{Aabb, Collider, ColliderBuilder, Pose, RigidBodyHandle, Vector},
};

use super::{
    PhysicsState,
    colliders::ColliderParent,
    convert::{ColliderIds, get_body_entity, is_same_pose, to_interaction_groups, to_rapier_shape},
};
use crate::components::physics2d::{Collider2D, ColliderShape};

/// The margin around a trigger's bounds, in metres, within which a move does not modify its tree.
const BOUNDS_MARGIN: f32 = 0.1;

/// The index of a trigger in the [`TriggerSet`], or of a solid collider in rapier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ColliderKey {
    Trigger(u32),
    Solid(u32),
}

/// Selects the tree that holds a trigger.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TriggerClass {
    /// It has no body, or a static one.
    Static,
    /// It can move, and all of its overlaps are reported.
    Observed,
    /// It can move, and only its overlaps with observed colliders are reported.
    Unobserved,
}

pub(super) struct Trigger {
    /// The shape, world pose, layers and entity ids. It is not in rapier's collider set.
    pub(super) collider: Collider,
    pub(super) body: Option<RigidBodyHandle>,
    pub(super) class: TriggerClass,
    /// Whether a script of the entity is known to have a trigger callback.
    pub(super) has_callback: bool,
    /// Whether the trigger existed during its body's last move.
    pub(super) has_path: bool,
    /// The pose relative to `body`.
    local_pose: Pose,
    /// The shape and world size that `collider` was built from.
    geometry: (ColliderShape, Vec2),
}

#[derive(Default)]
pub(super) struct TriggerSet {
    entries: Vec<Option<Trigger>>,
    free_indices: Vec<u32>,
    indices: HashMap<EntityId, u32>,
    /// The index of each trigger that has a body, after the index of that body.
    attachments: BTreeSet<(u32, u32)>,
    /// One tree for each [`TriggerClass`]. A leaf bounds the trigger's path in the last step.
    trees: [Bvh; 3],
    /// The displacement of each body in the last step, by body index.
    pub(super) displacements: Vec<Vector>,
    /// The colliders whose overlaps are tested at the start of the next step.
    pub(super) changed: Vec<ColliderKey>,
    /// The overlapping pairs, each in both orders.
    pub(super) overlaps: BTreeSet<(ColliderKey, ColliderKey)>,
    /// Whether the pairs that no script observes are skipped.
    pub(super) is_filtering: bool,
}

impl TriggerSet {
    pub(super) fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }

    pub(super) fn get(&self, index: u32) -> Option<&Trigger> {
        self.entries.get(index as usize)?.as_ref()
    }

    pub(super) fn get_mut(&mut self, index: u32) -> Option<&mut Trigger> {
        self.entries.get_mut(index as usize)?.as_mut()
    }

    /// Returns one more than the highest index that a trigger can have.
    pub(super) fn get_index_count(&self) -> u32 {
        self.entries.len() as u32
    }

    pub(super) fn find_index(&self, id: EntityId) -> Option<u32> {
        self.indices.get(&id).copied()
    }

    pub(super) fn get_tree(&self, class: TriggerClass) -> &Bvh {
        &self.trees[class as usize]
    }

    /// Iterates over the triggers whose bounds satisfy `is_near`.
    pub(super) fn iter_near<'a>(
        &'a self,
        is_near: &'a dyn Fn(&Aabb) -> bool,
    ) -> impl Iterator<Item = &'a Trigger> {
        let indices =
            self.trees.iter().flat_map(move |tree| tree.leaves(move |node| is_near(&node.aabb())));
        indices.filter_map(|index| self.get(index))
    }

    pub(super) fn get_displacement(&self, body: Option<RigidBodyHandle>) -> Vector {
        let index = body.map(|body| body.into_raw_parts().0 as usize);
        index.and_then(|index| self.displacements.get(index)).copied().unwrap_or_default()
    }

    /// Moves trigger `index` to the tree of `class`, and schedules a test of its overlaps.
    pub(super) fn set_class(&mut self, index: u32, class: TriggerClass) {
        let Some(trigger) = self.get_mut(index) else { return };
        let old_class = std::mem::replace(&mut trigger.class, class);
        self.trees[old_class as usize].remove(index);
        self.update_bounds(index, 0.0);
    }

    fn update_bounds(&mut self, index: u32, margin: f32) {
        let Some(trigger) = self.get(index) else { return };
        let bounds = compute_path_bounds(&trigger.collider, self.get_displacement(trigger.body));
        let class = trigger.class;
        self.trees[class as usize].reinsert_or_update_with_change_detection(bounds, index, margin);
        self.changed.push(ColliderKey::Trigger(index));
    }

    /// Takes trigger `index` out of its entry and detaches it. Its leaf and overlaps remain.
    fn take(&mut self, index: u32) -> Option<Trigger> {
        let trigger = self.entries.get_mut(index as usize)?.take()?;
        if let Some(body) = trigger.body {
            self.attachments.remove(&(body.into_raw_parts().0, index));
        }
        Some(trigger)
    }
}

impl PhysicsState {
    /// Creates, updates or removes the trigger of `parent.entity` to match `component`.
    pub(super) fn sync_trigger(&mut self, component: &Collider2D, parent: &ColliderParent) {
        let id = parent.entity.id();
        let Some((shape, mut local_pose)) =
            self.compute_collider_shape(component, parent, "Collider2D")
        else {
            return self.remove_trigger(id);
        };
        let margin = self.metres_to_units(BOUNDS_MARGIN);
        let triggers = &mut self.triggers;
        let index = *triggers.indices.entry(id).or_insert_with(|| {
            self.stats.colliders_created += 1;
            triggers.free_indices.pop().unwrap_or_else(|| {
                triggers.entries.push(None);
                triggers.entries.len() as u32 - 1
            })
        });
        let old = triggers.take(index);
        let has_callback = old.as_ref().is_some_and(|old| old.has_callback);
        let has_path = old.as_ref().is_some_and(|old| old.has_path);
        let body = parent.body.map(|handle| &self.rapier.bodies[handle]);
        let class = match body {
            Some(body) if !body.is_fixed() && triggers.is_filtering && !has_callback => {
                TriggerClass::Unobserved
            }
            Some(body) if !body.is_fixed() => TriggerClass::Observed,
            _ => TriggerClass::Static,
        };
        if let Some(old) = &old {
            if old.class != class {
                triggers.trees[old.class as usize].remove(index);
            }
            // Rounding must not move a trigger relative to its body.
            if is_same_pose(&old.local_pose, &local_pose, shape.center.norm()) {
                local_pose = old.local_pose;
            }
        }
        let geometry = (shape.shape, shape.size);
        let mut collider = match old.filter(|old| old.geometry == geometry) {
            Some(old) => old.collider,
            None => ColliderBuilder::new(to_rapier_shape(&shape))
                .sensor(true)
                .user_data(ColliderIds { entity: id, collider: id }.to_bits())
                .build(),
        };
        collider.set_collision_groups(to_interaction_groups(component));
        collider.set_position(body.map_or(local_pose, |body| *body.position() * local_pose));
        triggers.entries[index as usize] = Some(Trigger {
            collider,
            body: parent.body,
            class,
            has_callback,
            has_path,
            local_pose,
            geometry,
        });
        triggers.attachments.extend(parent.body.map(|body| (body.into_raw_parts().0, index)));
        triggers.update_bounds(index, margin);
        self.needs_step = true;
    }

    pub(super) fn remove_trigger(&mut self, id: EntityId) {
        let Some(index) = self.triggers.indices.remove(&id) else { return };
        self.end_overlaps(ColliderKey::Trigger(index));
        if let Some(trigger) = self.triggers.take(index) {
            self.triggers.trees[trigger.class as usize].remove(index);
        }
        self.triggers.free_indices.push(index);
        self.needs_step = true;
    }

    /// Records that body `handle` has moved to its current pose along `displacement`, which is zero
    /// for a teleport. Moves its triggers, and schedules a test of all its colliders.
    pub(super) fn record_body_move(&mut self, handle: RigidBodyHandle, displacement: Vector) {
        if self.triggers.is_empty() {
            return;
        }
        let margin = self.metres_to_units(BOUNDS_MARGIN);
        let triggers = &mut self.triggers;
        let body = &self.rapier.bodies[handle];
        let body_index = handle.into_raw_parts().0;
        if triggers.displacements.len() <= body_index as usize {
            triggers.displacements.resize(body_index as usize + 1, Vector::ZERO);
        }
        triggers.displacements[body_index as usize] = displacement;
        let solids = body.colliders().iter().map(|solid| solid.into_raw_parts().0);
        triggers.changed.extend(solids.map(ColliderKey::Solid));
        let mut next_index = 0;
        while let Some(&(_, index)) =
            triggers.attachments.range((body_index, next_index)..=(body_index, u32::MAX)).next()
        {
            if let Some(trigger) = triggers.get_mut(index) {
                trigger.has_path = true;
                trigger.collider.set_position(*body.position() * trigger.local_pose);
            }
            triggers.update_bounds(index, margin);
            next_index = index + 1;
        }
    }

    /// Records the moves of the bodies that the solver has just stepped.
    pub(super) fn record_solver_moves(&mut self, kinematic_moves: &[(RigidBodyHandle, Vector)]) {
        if self.triggers.is_empty() {
            return;
        }
        for &(handle, displacement) in kinematic_moves {
            self.record_body_move(handle, displacement);
        }
        let dynamic_moves = self.rapier.islands.active_bodies().filter_map(|handle| {
            let rapier_body = self.rapier.bodies.get(handle).filter(|body| body.is_dynamic())?;
            let body = self.bodies.get(&get_body_entity(rapier_body))?;
            (body.synced_pose != *rapier_body.position())
                .then(|| (handle, rapier_body.translation() - body.synced_pose.translation))
        });
        for (handle, displacement) in dynamic_moves.collect::<Vec<_>>() {
            self.record_body_move(handle, displacement);
        }
    }
}

/// Returns the bounds of the path along which `collider` has moved by `displacement`.
pub(super) fn compute_path_bounds(collider: &Collider, displacement: Vector) -> Aabb {
    let bounds = collider.compute_aabb();
    bounds.merged(&bounds.translated(-displacement))
}
