//! Limits angular velocities, and makes a fast spin rotate a body by the right angle.

use caffeine_math::libm;
use rapier2d::prelude::{Pose, Rotation};

use super::{PhysicsState, sleep::is_touching};

/// The maximum angular speed, in radians per second.
const MAX_ANGULAR_SPEED: f32 = 1000.0;

/// The rotation in one solver substep, in radians, below which the solver's error is negligible.
const MAX_LINEAR_ROTATION: f32 = 0.03;

impl PhysicsState {
    /// Clamps each applied torque to the one that reverses the maximum angular speed in `dt`
    /// seconds. A larger one could overflow in the solver.
    pub(super) fn clamp_torques(&mut self, dt: f32) {
        for &handle in &self.bodies_with_forces {
            let Some(body) = self.rapier.bodies.get_mut(handle) else { continue };
            let inverse_inertia = body.mass_properties().effective_world_inv_inertia;
            let limit = 2.0 * MAX_ANGULAR_SPEED / (inverse_inertia * dt);
            let torque = body.user_torque();
            if torque.abs() > limit {
                body.reset_torques(false);
                body.add_torque(limit.copysign(torque), false);
            }
        }
    }

    /// Clamps the angular velocities that the solver has computed, and corrects the rotations.
    ///
    /// In each substep the solver rotates by the arctangent of the angle. The remainder is added to
    /// each body that touches nothing.
    pub(super) fn correct_fast_spins(&mut self, dt: f32) {
        let substep_count = self.rapier.integration_parameters.num_solver_iterations as f32;
        let min_speed = MAX_LINEAR_ROTATION * substep_count / dt;
        let spinning = self.rapier.islands.active_bodies().filter(|&handle| {
            let body = &self.rapier.bodies[handle];
            body.angvel().abs() > min_speed && body.is_dynamic()
        });
        for handle in spinning.collect::<Vec<_>>() {
            let body = &self.rapier.bodies[handle];
            let solved_velocity = body.angvel();
            let velocity = clamp_angular_velocity(solved_velocity);
            if velocity != solved_velocity {
                self.rapier.bodies[handle].set_angvel(velocity, false);
            }
            if is_touching(&self.rapier.bodies[handle], &self.rapier.narrow_phase) {
                continue;
            }
            let body = &mut self.rapier.bodies[handle];
            let solved_angle = substep_count * libm::atanf(solved_velocity * dt / substep_count);
            let rotation =
                (Rotation::new(velocity * dt - solved_angle) * *body.rotation()).normalize();
            let arm = body.local_center_of_mass();
            let translation = body.translation() + (*body.rotation() * arm - rotation * arm);
            body.set_position(Pose::from_parts(translation, rotation), false);
            self.broad_phase_dirty.extend(body.colliders());
        }
        self.update_broad_phase();
    }
}

/// Clamps an angular velocity to [`MAX_ANGULAR_SPEED`]. NaN becomes zero.
pub(super) fn clamp_angular_velocity(radians: f32) -> f32 {
    if radians.is_nan() { 0.0 } else { radians.clamp(-MAX_ANGULAR_SPEED, MAX_ANGULAR_SPEED) }
}
