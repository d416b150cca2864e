//! Forces, impulses and torques applied by scripts and systems.

use caffeine_ecs::{EntityId, World};
use caffeine_math::Vec2;
use rapier2d::prelude::{RigidBody, Vector};

use super::{
    Physics, PhysicsState, bodies::BodyKind, convert::to_rapier_vector,
    spin::clamp_angular_velocity,
};
use crate::components::physics2d::{CharacterController2D, MAX_EXTENT};

/// The limit on a force or impulse, low enough that its torque about any point does not overflow in
/// the solver.
const MAX_FORCE: f32 = 1e16;

/// Each method returns whether entity `id` has a body that it affects. `point` is in world space,
/// and defaults to the centre of mass.
impl Physics {
    /// Applies `force` to a dynamic body during the next step. A force of 1 accelerates a mass of 1
    /// by 1 unit/s².
    pub fn apply_force(
        &mut self,
        world: &mut World,
        id: EntityId,
        force: Vec2,
        point: Option<Vec2>,
    ) -> bool {
        let force = to_rapier_vector(force.map(clamp_force));
        self.apply_to_dynamic_body(world, id, |body| match point {
            Some(point) => body.add_force_at_point(force, clamp_point(point), true),
            None => body.add_force(force, true),
        })
    }

    /// Adds `impulse` ÷ mass to a dynamic body's velocity immediately. A character has a mass of 1.
    pub fn apply_impulse(
        &mut self,
        world: &mut World,
        id: EntityId,
        impulse: Vec2,
        point: Option<Vec2>,
    ) -> bool {
        let impulse = impulse.map(clamp_force);
        if let Some(character) = world.get_mut::<CharacterController2D>(id) {
            character.velocity += impulse;
            return true;
        }
        self.apply_to_dynamic_body(world, id, |body| match point {
            Some(point) => {
                body.apply_impulse_at_point(to_rapier_vector(impulse), clamp_point(point), true)
            }
            None => body.apply_impulse(to_rapier_vector(impulse), true),
        })
    }

    /// Applies an anticlockwise `torque` (force times distance) to a dynamic body during the next
    /// step.
    pub fn apply_torque(&mut self, world: &mut World, id: EntityId, torque: f32) -> bool {
        self.apply_to_dynamic_body(world, id, |body| body.add_torque(clamp_force(torque), true))
    }

    /// Changes a dynamic body's angular velocity immediately, as a torque of `impulse` would in one
    /// second.
    pub fn apply_torque_impulse(&mut self, world: &mut World, id: EntityId, impulse: f32) -> bool {
        self.apply_to_dynamic_body(world, id, |body| {
            body.apply_torque_impulse(clamp_force(impulse), true)
        })
    }

    fn apply_to_dynamic_body(
        &mut self,
        world: &mut World,
        id: EntityId,
        apply: impl FnOnce(&mut RigidBody),
    ) -> bool {
        self.sync(world);
        let state = &mut self.state;
        let Some(body) = state.bodies.get(&id).filter(|body| body.kind == BodyKind::Dynamic) else {
            return false;
        };
        let rapier_body = &mut state.rapier.bodies[body.handle];
        let before = (rapier_body.linvel(), rapier_body.angvel());
        apply(rapier_body);
        let after = (rapier_body.linvel(), rapier_body.angvel());
        state.bodies_with_forces.push(body.handle);
        if before != after
            && let Some(component) = world.get_mut(id)
        {
            let velocity = state.clamp_velocity(after.0);
            let rapier_body = &mut state.rapier.bodies[body.handle];
            rapier_body.set_linvel(velocity, true);
            rapier_body.set_angvel(clamp_angular_velocity(after.1), true);
            body.write_velocity(rapier_body, component);
        }
        true
    }
}

impl PhysicsState {
    /// Clears the forces applied for this step, since rapier keeps them until they are reset.
    pub(super) fn reset_forces(&mut self) {
        for handle in self.bodies_with_forces.drain(..) {
            if let Some(body) = self.rapier.bodies.get_mut(handle) {
                body.reset_forces(false);
                body.reset_torques(false);
            }
        }
    }
}

fn clamp_point(point: Vec2) -> Vector {
    to_rapier_vector(point.map(|coordinate| clamp_force(coordinate).clamp(-MAX_EXTENT, MAX_EXTENT)))
}

fn clamp_force(number: f32) -> f32 {
    if number.is_nan() { 0.0 } else { number.clamp(-MAX_FORCE, MAX_FORCE) }
}
