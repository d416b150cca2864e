//! Creates, updates and removes rapier rigid bodies to match the body components.

use caffeine_ecs::{EntityId, EntityRef};
use rapier2d::prelude::{
    MassProperties, Pose, RigidBodyActivation, RigidBodyBuilder, RigidBodyHandle, RigidBodyType,
    Rotation, Vector,
};

use super::{
    MAX_CARRY_DISTANCE, MAX_SPEED, PhysicsState,
    characters::Character,
    convert::{is_same_point, is_same_rotation, to_rapier_pose, to_rapier_vector},
    pose_mapping::PoseMapping,
    sleep::RestSample,
    spin::clamp_angular_velocity,
};
use crate::components::physics2d::{
    BodyType, CharacterController2D, MAX_EXTENT, RigidBody2D, shape::PlanarTransform,
};

pub(super) struct Body {
    pub(super) handle: RigidBodyHandle,
    pub(super) kind: BodyKind,
    pub(super) pose_mapping: PoseMapping,
    /// The world pose that corresponds to the entity's transform. For a kinematic body it is the
    /// target pose of the next step.
    pub(super) synced_pose: Pose,
    /// The number of non-static bodies among the entity's ancestors.
    pub(super) nesting_depth: u32,
    pub(super) mass: f32,
    pub(super) rest_sample: Option<RestSample>,
    /// The linear and angular velocity of a kinematic body.
    kinematic_velocity: (Vector, f32),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BodyKind {
    Dynamic,
    Kinematic,
    Static,
    Character,
}

impl From<BodyType> for BodyKind {
    fn from(body_type: BodyType) -> Self {
        match body_type {
            BodyType::Dynamic => Self::Dynamic,
            BodyType::Kinematic => Self::Kinematic,
            BodyType::Static => Self::Static,
        }
    }
}

impl PhysicsState {
    /// Creates, moves or removes the body of `entity`. Returns `true` if a body was created,
    /// replaced or removed.
    pub(super) fn sync_body(&mut self, entity: EntityRef, is_teleported: bool) -> bool {
        let id = entity.id();
        let character = entity.get::<CharacterController2D>();
        let rigid = entity.get::<RigidBody2D>().filter(|_| character.is_none());
        let kind =
            character.map(|_| BodyKind::Character).or(rigid.map(|rigid| rigid.body_type.into()));
        let Some((kind, (pose, pose_mapping))) =
            kind.and_then(|kind| Some((kind, self.compute_body_pose(entity)?)))
        else {
            return self.remove_body(id);
        };
        if let Some(body) = self.bodies.get_mut(&id).filter(|body| body.kind == kind) {
            body.pose_mapping = pose_mapping;
            self.move_body(id, pose, is_teleported);
            return false;
        }
        self.remove_body(id);
        let builder = RigidBodyBuilder::new(match kind {
            BodyKind::Dynamic => RigidBodyType::Dynamic,
            BodyKind::Kinematic | BodyKind::Character => RigidBodyType::KinematicPositionBased,
            BodyKind::Static => RigidBodyType::Fixed,
        });
        // rapier otherwise limits a body's rotation to 45° in each step.
        let builder = builder.allow_fast_rotation(true);
        let handle = self.rapier.insert_body(builder.pose(pose).user_data(id.to_bits().into()));
        self.record_body_move(handle, Vector::ZERO);
        let drive = (Vector::ZERO, 0.0);
        let body = Body {
            handle,
            kind,
            pose_mapping,
            synced_pose: pose,
            nesting_depth: 0,
            mass: 0.0,
            rest_sample: None,
            kinematic_velocity: drive,
        };
        self.bodies.insert(id, body);
        self.characters.extend(character.map(|&settings| (id, Character::new(settings))));
        if let Some(rigid) = rigid {
            self.apply_body_component(id, rigid);
        }
        true
    }

    fn compute_body_pose(&mut self, entity: EntityRef) -> Option<(Pose, PoseMapping)> {
        let pose = to_rapier_pose(&PlanarTransform::from_affine(&entity.world_transform()));
        let reason = match PoseMapping::from_entity(entity) {
            None => "its parent has a scale of zero",
            Some(pose_mapping) if is_in_range(&pose) => return Some((pose, pose_mapping)),
            Some(_) => "its position is more than 10 million units from the origin",
        };
        self.report_exclusion(entity, "body", reason);
        None
    }

    /// Removes the body of entity `id` and its colliders. Returns `false` if it has no body.
    pub(super) fn remove_body(&mut self, id: EntityId) -> bool {
        let Some(body) = self.bodies.remove(&id) else { return false };
        for collider in self.rapier.bodies[body.handle].colliders().to_vec() {
            self.remove_rapier_collider(collider);
        }
        self.rapier.remove_body(body.handle);
        self.nested_bodies.remove(&(body.nesting_depth, id));
        if let Some(character) = self.characters.remove(&id) {
            for pair in character.contact_pairs {
                self.contacts.end_contact(pair);
            }
        }
        self.needs_step = true;
        true
    }

    /// Applies `component` to the existing body. Returns `false` if entity `id` has no body of the
    /// component's type.
    pub(super) fn apply_body_component(&mut self, id: EntityId, component: &RigidBody2D) -> bool {
        let velocity = self.clamp_velocity(to_rapier_vector(component.velocity));
        let kind = component.body_type.into();
        let Some(body) = self.bodies.get_mut(&id).filter(|body| body.kind == kind) else {
            return false;
        };
        let degrees = if component.fixed_rotation { 0.0 } else { component.angular_velocity };
        let angular_velocity = clamp_angular_velocity(degrees.to_radians());
        if kind == BodyKind::Kinematic {
            body.kinematic_velocity = (velocity, angular_velocity);
            self.driven_bodies.insert(id);
        } else if kind == BodyKind::Dynamic {
            let rapier_body = &mut self.rapier.bodies[body.handle];
            rapier_body.set_linvel(velocity, true);
            // The conversion from radians to degrees and back is lossy, so compare in degrees.
            if rapier_body.angvel().to_degrees() != degrees {
                rapier_body.set_angvel(angular_velocity, true);
            }
            if rapier_body.gravity_scale() != component.gravity_scale {
                rapier_body.set_gravity_scale(component.gravity_scale, false);
                // The setter does not reset the sleep timer, so the body would sleep again at once.
                rapier_body.wake_up(true);
            }
            rapier_body.set_linear_damping(component.linear_damping);
            rapier_body.set_angular_damping(component.angular_damping);
            rapier_body.lock_rotations(component.fixed_rotation, true);
            rapier_body.enable_ccd(component.continuous);
            if component.can_sleep != (rapier_body.activation().angular_threshold >= 0.0) {
                *rapier_body.activation_mut() = match component.can_sleep {
                    true => RigidBodyActivation::active(),
                    false => RigidBodyActivation::cannot_sleep(),
                };
            }
            if std::mem::replace(&mut body.mass, component.mass) != component.mass {
                self.mass_dirty.insert(id);
            }
        }
        true
    }

    /// Clamps `velocity` to [`MAX_SPEED`]. A vector with a NaN becomes zero.
    pub(super) fn clamp_velocity(&self, velocity: Vector) -> Vector {
        let limit = self.metres_to_units(MAX_SPEED);
        // Each axis is limited first, since the length of a huge vector overflows.
        let finite = if velocity.is_nan() { Vector::ZERO } else { velocity };
        finite.clamp(Vector::splat(-1e18), Vector::splat(1e18)).clamp_length_max(limit)
    }

    /// Applies a write to the entity's transform. Differences within rounding error are ignored.
    fn move_body(&mut self, id: EntityId, pose: Pose, is_teleported: bool) {
        let max_distance = self.metres_to_units(MAX_CARRY_DISTANCE);
        let Some(body) = self.bodies.get_mut(&id) else { return };
        let previous_pose = body.synced_pose;
        if !is_same_point(pose.translation, previous_pose.translation, pose.translation.length()) {
            body.synced_pose.translation = pose.translation;
        }
        if !is_same_rotation(pose.rotation, previous_pose.rotation) {
            body.synced_pose.rotation = pose.rotation;
        }
        if body.synced_pose == previous_pose {
            return;
        }
        let rapier_body = &mut self.rapier.bodies[body.handle];
        let distance = rapier_body.translation().distance(body.synced_pose.translation);
        let is_teleport = is_teleported || distance > max_distance;
        if body.kind == BodyKind::Kinematic && !is_teleport {
            self.driven_bodies.insert(id);
            return;
        }
        rapier_body.set_position(body.synced_pose, true);
        self.broad_phase_dirty.extend(rapier_body.colliders());
        self.placed_colliders.extend(rapier_body.colliders());
        if let Some(character) = self.characters.get_mut(&id).filter(|_| distance > 0.0) {
            character.record_external_move(is_teleport);
        }
        let handle = body.handle;
        self.record_body_move(handle, Vector::ZERO);
    }

    pub(super) fn set_nesting_depth(&mut self, id: EntityId, nesting_depth: u32) {
        if let Some(body) =
            self.bodies.get_mut(&id).filter(|body| body.nesting_depth != nesting_depth)
        {
            self.nested_bodies
                .remove(&(std::mem::replace(&mut body.nesting_depth, nesting_depth), id));
            self.nested_bodies.extend((nesting_depth > 0).then_some((nesting_depth, id)));
        }
    }

    /// Recomputes the mass properties of each body in `mass_dirty`, with uniform density over its
    /// solid colliders.
    pub(super) fn update_mass_properties(&mut self) {
        for id in std::mem::take(&mut self.mass_dirty) {
            let Some(body) = self.bodies.get(&id).filter(|body| body.kind == BodyKind::Dynamic)
            else {
                continue;
            };
            let rapier_body = &mut self.rapier.bodies[body.handle];
            let colliders = &self.rapier.colliders;
            let solids = rapier_body.colliders().iter().map(|&handle| &colliders[handle]);
            let parts = solids.filter_map(|collider| {
                Some(
                    collider
                        .shape()
                        .mass_properties(1.0)
                        .transform_by(collider.position_wrt_parent()?),
                )
            });
            let mut mass_properties = parts.reduce(|sum, part| sum + part).unwrap_or_else(|| {
                MassProperties::from_ball(1.0, self.settings.units_per_metre / 2.0)
            });
            mass_properties.set_mass(body.mass.max(1e-4), true);
            rapier_body.set_additional_mass_properties(mass_properties, true);
            rapier_body.recompute_mass_properties_from_colliders(colliders);
        }
    }

    /// Sets each kinematic body's next pose to its transform's pose, advanced by its velocity for
    /// `dt` seconds. Returns each body's displacement.
    pub(super) fn drive_kinematic_bodies(&mut self, dt: f32) -> Vec<(RigidBodyHandle, Vector)> {
        let mut displacements = Vec::new();
        self.driven_bodies.retain(|id| {
            let Some(body) = self.bodies.get(id).filter(|body| body.kind == BodyKind::Kinematic)
            else {
                return false;
            };
            let (velocity, angular_velocity) = body.kinematic_velocity;
            let mut next = body.synced_pose;
            next.translation += velocity * dt;
            if angular_velocity != 0.0 {
                next.rotation = (Rotation::new(angular_velocity * dt) * next.rotation).normalize();
            }
            let rapier_body = &mut self.rapier.bodies[body.handle];
            displacements.push((body.handle, next.translation - rapier_body.translation()));
            rapier_body.set_next_kinematic_position(next);
            velocity != Vector::ZERO || angular_velocity != 0.0
        });
        displacements
    }
}

pub(super) fn is_in_range(pose: &Pose) -> bool {
    pose.is_finite() && pose.translation.abs().max_element() <= MAX_EXTENT
}
