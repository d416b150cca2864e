//! Keeps bodies awake unless they are at rest.
//!
//! rapier puts a body to sleep after half a second below 0.1 m/s, which tolerates the jitter of a
//! pile but also stops a slow drift. Jitter does not accumulate and drift does, so the sleep timer
//! is reset for a body whose pose has changed over that time.

use rapier2d::{
    parry::bounding_volume::BoundingVolume,
    prelude::{NarrowPhase, Pose, QueryFilter, RigidBody, RigidBodyHandle, Vector},
};

use super::{PhysicsState, convert::get_body_entity};

/// The distance in metres, and the angle in radians, by which a resting body can creep while its
/// sleep timer runs.
const MAX_CREEP: f32 = 0.001;

/// The speed in metres per second, and in radians per second, below which a body that touches
/// nothing is at rest.
const MAX_REST_SPEED: f32 = 1e-5;

/// A body's pose when its sleep timer had the value `timer`.
#[derive(Clone, Copy)]
pub(super) struct RestSample {
    pose: Pose,
    timer: f32,
}

impl PhysicsState {
    /// Wakes the sleeping bodies next to the colliders that were placed for this step, and to the
    /// kinematic bodies that are about to move.
    ///
    /// rapier wakes a body when such a contact begins, but leaves the contact out of the solver until
    /// one of the two has moved.
    pub(super) fn wake_bodies_before_contact(
        &mut self,
        kinematic_moves: &[(RigidBodyHandle, Vector)],
    ) {
        let rapier = &mut self.rapier;
        if self.awake_bodies.len() < self.bodies.len() {
            let moving =
                kinematic_moves.iter().filter(|(_, displacement)| *displacement != Vector::ZERO);
            let moving = moving.flat_map(|&(handle, _)| rapier.bodies[handle].colliders());
            let margin = rapier.integration_parameters.prediction_distance();
            let query = rapier.query_pipeline_with_filter(QueryFilter::only_dynamic());
            let mut sleeping = Vec::new();
            for &handle in self.placed_colliders.iter().chain(moving) {
                let Some(collider) = rapier.colliders.get(handle) else { continue };
                let body = collider.parent().map(|body| &rapier.bodies[body]);
                let pose = match body.zip(collider.position_wrt_parent()) {
                    Some((body, _)) if body.is_dynamic() => continue,
                    Some((body, &local_pose)) => *body.position() * local_pose,
                    None => *collider.position(),
                };
                let bounds = collider.shape().compute_aabb(&pose).loosened(margin);
                let nearby = query.intersect_aabb_conservative(bounds);
                sleeping.extend(
                    nearby
                        .filter(|(_, other)| {
                            other.collision_groups().test(collider.collision_groups())
                        })
                        .filter_map(|(_, other)| other.parent())
                        .filter(|&other| rapier.bodies[other].is_sleeping()),
                );
            }
            for handle in sleeping {
                rapier.bodies[handle].wake_up(true);
            }
        }
        self.placed_colliders.clear();
    }

    /// Resets the sleep timer of each body that is about to sleep although it moves.
    pub(super) fn keep_drifting_bodies_awake(&mut self, dt: f32) {
        let metre = self.metres_to_units(1.0);
        let mut drifting = Vec::new();
        for handle in self.rapier.islands.active_bodies() {
            let rapier_body = &self.rapier.bodies[handle];
            let activation = rapier_body.activation();
            let timer = activation.time_since_can_sleep;
            if timer == 0.0 || !rapier_body.is_dynamic() {
                continue;
            }
            let Some(body) = self.bodies.get_mut(&get_body_entity(rapier_body)) else { continue };
            let current = RestSample { pose: *rapier_body.position(), timer };
            let start = body.rest_sample.filter(|start| start.timer < timer).unwrap_or(current);
            // The timer reaches its limit within the next step, which then stops the body.
            let is_due = timer - start.timer + 2.5 * dt >= activation.time_until_sleep;
            body.rest_sample = Some(if is_due { current } else { start });
            if !is_due {
                continue;
            }
            let is_moving = if is_touching(rapier_body, &self.rapier.narrow_phase) {
                let rotation = current.pose.rotation * start.pose.rotation.inverse();
                let distance = current.pose.translation.distance(start.pose.translation);
                (distance / metre).max(rotation.im.abs()) > MAX_CREEP
            } else {
                (rapier_body.linvel().length() / metre).max(rapier_body.angvel().abs())
                    > MAX_REST_SPEED
            };
            if is_moving {
                drifting.push(handle);
            }
        }
        for handle in drifting {
            self.rapier.bodies[handle].wake_up(true);
        }
    }
}

/// Returns whether any collider of `body` has a contact.
pub(super) fn is_touching(body: &RigidBody, narrow_phase: &NarrowPhase) -> bool {
    let mut pairs = body.colliders().iter().flat_map(|&own| narrow_phase.contact_pairs_with(own));
    pairs.any(|pair| pair.has_any_active_contact())
}
