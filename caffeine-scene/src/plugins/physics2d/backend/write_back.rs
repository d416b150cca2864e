//! Writes the simulated poses and velocities back to the world.

use caffeine_ecs::{EntityId, Transform, World};
use rapier2d::prelude::{Pose, RigidBody, RigidBodyHandle};

use super::{
    PhysicsState,
    bodies::{Body, BodyKind},
    convert::{get_body_entity, get_up_axis, to_vec2},
    pose_mapping::PoseMapping,
};
use crate::components::physics2d::RigidBody2D;

impl PhysicsState {
    pub(super) fn write_back(&mut self, world: &mut World) {
        let were_awake = std::mem::take(&mut self.awake_bodies);
        self.awake_bodies.extend(self.rapier.islands.active_bodies());
        let rapier_bodies = &self.rapier.bodies;
        // A query is several times cheaper per body than a lookup, but marks every body as changed.
        if self.awake_bodies.len() > 64 && self.awake_bodies.len() * 2 > self.bodies.len() {
            for (id, transform, component) in
                world.query_mut::<(EntityId, &mut Transform, &mut RigidBody2D)>()
            {
                let Some(body) = self.bodies.get_mut(&id) else { continue };
                let rapier_body = &rapier_bodies[body.handle];
                body.write_transform(rapier_body.position(), transform);
                body.write_velocity(rapier_body, component);
            }
        } else {
            let get_body = |handle: &RigidBodyHandle| rapier_bodies.get(*handle);
            let fell_asleep =
                were_awake.iter().filter_map(get_body).filter(|body| body.is_sleeping());
            for rapier_body in self.awake_bodies.iter().filter_map(get_body).chain(fell_asleep) {
                let id = get_body_entity(rapier_body);
                let Some(body) = self.bodies.get_mut(&id) else { continue };
                body.write_pose(rapier_body.position(), id, world);
                if body.kind == BodyKind::Dynamic
                    && let Some(component) = world.get_mut(id)
                {
                    body.write_velocity(rapier_body, component);
                }
            }
        }
        if !(self.awake_bodies.is_empty() && self.characters.is_empty()) {
            self.write_nested_bodies(world);
        }
        let quarantined = self.rapier.quarantine().bodies().iter();
        let quarantined: Vec<_> = quarantined
            .filter_map(|&handle| self.rapier.bodies.get(handle))
            .map(get_body_entity)
            .collect();
        for entity in quarantined.into_iter().filter_map(|id| world.entity(id)) {
            self.report_exclusion(entity, "body", "its pose or velocity is not finite");
        }
    }

    /// Updates the descendants of moving bodies. Dynamic bodies and characters keep their world
    /// pose; kinematic and static bodies move with the parent.
    fn write_nested_bodies(&mut self, world: &mut World) {
        for &(_, id) in &self.nested_bodies {
            let Some((body, entity)) = self.bodies.get_mut(&id).zip(world.entity(id)) else {
                continue;
            };
            if matches!(body.kind, BodyKind::Kinematic | BodyKind::Static) {
                self.pending_sync.push(entity.slot());
            } else if let Some(pose_mapping) = PoseMapping::from_entity(entity) {
                let mut transform = *entity.transform();
                let is_parent_unchanged = pose_mapping.has_same_parent(&body.pose_mapping);
                body.pose_mapping = pose_mapping;
                if !is_parent_unchanged {
                    pose_mapping
                        .write_position(&mut transform, to_vec2(body.synced_pose.translation));
                    pose_mapping.write_rotation(&mut transform, get_up_axis(&body.synced_pose));
                    world.insert(id, transform).ok();
                }
            }
        }
    }
}

impl Body {
    /// Writes `pose` to the transform of entity `id`. An unchanged pose does not mark it as
    /// changed.
    pub(super) fn write_pose(&mut self, pose: &Pose, id: EntityId, world: &mut World) {
        if *pose != self.synced_pose
            && let Some(transform) = world.get_mut(id)
        {
            self.write_transform(pose, transform);
        }
    }

    /// Writes only the parts of `pose` that changed, so an unrotated body keeps its authored
    /// angles.
    #[inline]
    fn write_transform(&mut self, pose: &Pose, transform: &mut Transform) {
        if pose.translation != self.synced_pose.translation {
            self.pose_mapping.write_position(transform, to_vec2(pose.translation));
        }
        if pose.rotation != self.synced_pose.rotation {
            self.pose_mapping.write_rotation(transform, get_up_axis(pose));
        }
        self.synced_pose = *pose;
    }

    #[inline]
    pub(super) fn write_velocity(&self, rapier_body: &RigidBody, component: &mut RigidBody2D) {
        if self.kind == BodyKind::Dynamic {
            component.velocity = to_vec2(rapier_body.linvel());
            component.angular_velocity = rapier_body.angvel().to_degrees();
        }
    }
}
