//! Creates, updates and removes rapier colliders to match the collider components.

use caffeine_ecs::{EntityId, EntityRef};
use caffeine_math::{Affine, Vec2};
use rapier2d::prelude::{
    ActiveEvents, ActiveHooks, CoefficientCombineRule, ColliderBuilder, ColliderHandle,
    InteractionGroups, Pose, RigidBodyHandle,
};

use super::{
    PhysicsState,
    bodies::is_in_range,
    convert::{
        ColliderIds, get_body_entity, is_same_pose, to_interaction_groups, to_rapier_pose,
        to_rapier_shape, to_rapier_vector,
    },
    hooks::ColliderSurface,
    tiles::TileColliderBlock,
    triggers::ColliderKey,
};
use crate::components::physics2d::{
    Collider2D, MAX_EXTENT, MIN_EXTENT,
    shape::{PlanarTransform, WorldShape},
};

/// A rapier collider, and the inputs that it was built from.
pub(super) struct AttachedCollider {
    pub(super) handle: ColliderHandle,
    component: Collider2D,
    body: Option<RigidBodyHandle>,
    size: Vec2,
    pose: Pose,
}

/// An entity and the rigid body, if any, that its colliders attach to.
#[derive(Clone, Copy)]
pub(super) struct ColliderParent<'w> {
    pub(super) entity: EntityRef<'w>,
    pub(super) world_from_local: Affine,
    pub(super) body: Option<RigidBodyHandle>,
    /// The body's entity, or `entity` if there is no body.
    owner: EntityId,
    /// The world pose of the body's transform, or the identity if there is no body.
    pub(super) body_pose: Pose,
}

impl PhysicsState {
    pub(super) fn resolve_collider_parent<'w>(
        &self,
        entity: EntityRef<'w>,
        owner: Option<EntityRef>,
    ) -> ColliderParent<'w> {
        ColliderParent {
            entity,
            world_from_local: entity.world_transform(),
            body: owner.and_then(|owner| self.bodies.get(&owner.id())).map(|body| body.handle),
            owner: owner.map_or(entity.id(), EntityRef::id),
            body_pose: owner.map_or(Pose::IDENTITY, |owner| {
                to_rapier_pose(&PlanarTransform::from_affine(&owner.world_transform()))
            }),
        }
    }

    pub(super) fn sync_collider(&mut self, entity: EntityRef, owner: Option<EntityRef>) {
        let Some(component) = entity.get::<Collider2D>().filter(|collider| collider.enabled) else {
            self.remove_trigger(entity.id());
            return self.remove_collider(entity.id());
        };
        let parent = self.resolve_collider_parent(entity, owner);
        if component.trigger {
            self.remove_collider(entity.id());
            return self.sync_trigger(component, &parent);
        }
        self.remove_trigger(entity.id());
        let old = self.colliders.remove(&entity.id());
        let new = self.attach_collider(old, component, &parent, None);
        self.colliders.extend(new.map(|new| (entity.id(), new)));
    }

    pub(super) fn remove_collider(&mut self, id: EntityId) {
        if let Some(old) = self.colliders.remove(&id) {
            self.detach_collider(old);
        }
    }

    /// Returns the world shape of `component` and its pose relative to the body. If either is out of
    /// range, reports that for `component_name` and returns `None`.
    pub(super) fn compute_collider_shape(
        &mut self,
        component: &Collider2D,
        parent: &ColliderParent,
        component_name: &str,
    ) -> Option<(WorldShape, Pose)> {
        let shape = component.to_world_shape(&parent.world_from_local);
        let rotation =
            to_rapier_pose(&PlanarTransform::from_affine(&parent.world_from_local)).rotation;
        let world_pose = Pose::from_parts(to_rapier_vector(shape.center), rotation);
        if let Some(reason) = find_shape_error(&shape, &world_pose) {
            self.report_exclusion(parent.entity, component_name, reason);
            return None;
        }
        Some((shape, parent.body_pose.inv_mul(&world_pose)))
    }

    /// Creates a solid collider, or updates `old`. If the size or position is out of range, reports that,
    /// removes `old` and returns `None`.
    pub(super) fn attach_collider(
        &mut self,
        old: Option<AttachedCollider>,
        component: &Collider2D,
        parent: &ColliderParent,
        tile_block: Option<TileColliderBlock>,
    ) -> Option<AttachedCollider> {
        let component_name = tile_block.map_or("Collider2D", |_| "TileMap");
        let Some((shape, pose)) = self.compute_collider_shape(component, parent, component_name)
        else {
            if let Some(old) = old {
                self.detach_collider(old);
            }
            return None;
        };
        let reshaped =
            |old: &Collider2D| Collider2D { size: old.size, offset: old.offset, ..*component };
        let attached = match old {
            Some(old) if old.body == parent.body && old.component == reshaped(&old.component) => {
                self.reshape_collider(old, &shape, pose)
            }
            old => {
                if let Some(old) = old {
                    self.detach_collider(old);
                }
                let handle =
                    self.create_collider(component, &shape, pose, parent, tile_block.is_some());
                AttachedCollider {
                    handle,
                    component: *component,
                    body: parent.body,
                    size: shape.size,
                    pose,
                }
            }
        };
        if tile_block.is_some() || component.one_way {
            self.surfaces.insert(
                attached.handle,
                ColliderSurface { is_one_way: component.one_way, tile_block },
            );
        }
        Some(attached)
    }

    pub(super) fn detach_collider(&mut self, attached: AttachedCollider) {
        self.mark_collider_dirty(attached.handle);
        self.remove_rapier_collider(attached.handle);
        self.surfaces.remove(&attached.handle);
    }

    /// Removes collider `handle`, and reserves its index until the next step has run.
    ///
    /// rapier's broad phase never frees the pairs of a removed collider if a new one takes its index
    /// before that step.
    pub(super) fn remove_rapier_collider(&mut self, handle: ColliderHandle) {
        if !self.rapier.colliders.contains(handle) {
            return;
        }
        self.end_overlaps(ColliderKey::Solid(handle.into_raw_parts().0));
        if let Some(removed) = self.rapier.remove_collider(handle) {
            let placeholder = ColliderBuilder::new(removed.shared_shape().clone())
                .enabled(false)
                .collision_groups(InteractionGroups::none());
            self.placeholders.push(self.rapier.insert_collider(placeholder, None));
        }
    }

    pub(super) fn remove_placeholders(&mut self) {
        for handle in self.placeholders.drain(..) {
            self.rapier.remove_collider(handle);
        }
    }

    fn create_collider(
        &mut self,
        component: &Collider2D,
        shape: &WorldShape,
        pose: Pose,
        parent: &ColliderParent,
        is_tile: bool,
    ) -> ColliderHandle {
        let Collider2D { one_way, friction, bounce, .. } = *component;
        let ids = ColliderIds { entity: parent.owner, collider: parent.entity.id() };
        let mut builder = ColliderBuilder::new(to_rapier_shape(shape))
            .position(pose)
            .density(0.0)
            .friction(friction.max(0.0))
            .friction_combine_rule(CoefficientCombineRule::GeometricMean)
            .restitution(bounce.max(0.0))
            .restitution_combine_rule(CoefficientCombineRule::Max)
            .collision_groups(to_interaction_groups(component))
            .active_events(ActiveEvents::COLLISION_EVENTS)
            .user_data(ids.to_bits());
        if one_way || is_tile {
            builder.active_hooks =
                ActiveHooks::FILTER_CONTACT_PAIRS | ActiveHooks::MODIFY_SOLVER_CONTACTS;
        }
        self.stats.colliders_created += 1;
        let handle = self.rapier.insert_collider(builder, parent.body);
        self.mark_collider_dirty(handle);
        handle
    }

    /// Updates the size and pose of the existing collider, which preserves its contacts.
    fn reshape_collider(
        &mut self,
        mut old: AttachedCollider,
        shape: &WorldShape,
        pose: Pose,
    ) -> AttachedCollider {
        if (old.size - shape.size).amax() > old.size.min() * 1e-5 {
            self.rapier.colliders[old.handle].set_shape(to_rapier_shape(shape));
            old.size = shape.size;
            self.mark_collider_dirty(old.handle);
        }
        if !is_same_pose(&old.pose, &pose, shape.center.norm()) {
            let collider = &mut self.rapier.colliders[old.handle];
            match old.body {
                Some(_) => collider.set_position_wrt_parent(pose),
                None => collider.set_position(pose),
            }
            old.pose = pose;
            self.mark_collider_dirty(old.handle);
        }
        old
    }

    /// Schedules the broad-phase, trigger and mass updates for a changed collider.
    fn mark_collider_dirty(&mut self, handle: ColliderHandle) {
        self.needs_step = true;
        self.broad_phase_dirty.push(handle);
        self.placed_colliders.push(handle);
        if !self.triggers.is_empty() {
            self.triggers.changed.push(ColliderKey::Solid(handle.into_raw_parts().0));
        }
        let body = self.rapier.colliders.get(handle).and_then(|collider| collider.parent());
        let id = body.map(|body| get_body_entity(&self.rapier.bodies[body]));
        self.mass_dirty.extend(id);
    }

    /// Updates the broad phase for the colliders changed since the last step, so that queries find
    /// them.
    pub(super) fn update_broad_phase(&mut self) {
        let rapier = &mut self.rapier;
        for handle in self.broad_phase_dirty.drain(..) {
            let Some(collider) = rapier.colliders.get_mut(handle) else { continue };
            if let Some((body, &local)) = collider.parent().zip(collider.position_wrt_parent()) {
                collider.set_position(*rapier.bodies[body].position() * local);
            }
            let parameters = &rapier.integration_parameters;
            let bounds = collider.compute_broad_phase_aabb(parameters, &rapier.bodies);
            rapier.broad_phase.set_aabb(parameters, handle, bounds);
        }
    }
}

fn find_shape_error(shape: &WorldShape, pose: &Pose) -> Option<&'static str> {
    if !shape.size.iter().all(|&side| side <= MAX_EXTENT) {
        Some("its width or height exceeds 10 million units")
    } else if shape.size.min() < MIN_EXTENT {
        Some("its width or height is below 0.001 units")
    } else {
        (!is_in_range(pose)).then_some("its position is more than 10 million units from the origin")
    }
}
