//! Smoothed following of a target entity, for both cameras.

use caffeine_ecs::{EntityId, World};
use caffeine_math::{Vec3, libm};

/// A camera's follow target and smoothing factor.
#[derive(Clone, Debug)]
pub(super) struct FollowState {
    pub(super) target: Option<EntityId>,
    smoothing: f32,
}

impl FollowState {
    pub(super) const DEFAULT_SMOOTHING: f32 = 0.1;

    pub(super) fn start(&mut self, entity: EntityId, smoothing: f32) {
        self.target = Some(entity);
        self.smoothing =
            if smoothing.is_nan() { self.smoothing } else { smoothing.clamp(0.0, 1.0) };
    }

    pub(super) fn target_position(&self, world: &World) -> Option<Vec3> {
        let position = world.world_transform(self.target?)?.translation();
        position.iter().all(|number| number.is_finite()).then_some(position)
    }

    /// Returns the fraction of the distance to the target that remains after `dt` seconds.
    pub(super) fn compute_remaining_fraction(&self, dt: f32) -> f64 {
        libm::pow(1.0 - f64::from(self.smoothing), f64::from(dt) * 60.0)
    }
}

impl Default for FollowState {
    fn default() -> Self {
        Self { target: None, smoothing: Self::DEFAULT_SMOOTHING }
    }
}
