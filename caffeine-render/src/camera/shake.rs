//! Camera shake.

use caffeine_math::{Vec2, rotate_2d};

/// A shake that decays linearly, in a new random direction at each update.
#[derive(Clone, Debug)]
pub(super) struct Shake {
    intensity: f32,
    duration: f32,
    elapsed: f64,
    /// In screen pixels, with Y up.
    pub(super) offset: Vec2,
    pub(super) random: fastrand::Rng,
}

impl Shake {
    pub(super) fn new() -> Self {
        let random = fastrand::Rng::with_seed(0);
        Self { intensity: 0.0, duration: 0.0, elapsed: 0.0, offset: Vec2::zeros(), random }
    }

    pub(super) fn start(&mut self, intensity: f32, duration: f32) {
        (self.intensity, self.duration, self.elapsed) = (intensity, duration, 0.0);
    }

    pub(super) fn is_running(&self) -> bool {
        self.elapsed < f64::from(self.duration)
    }

    pub(super) fn update(&mut self, dt: f32) {
        self.elapsed += f64::from(dt);
        let left = 1.0 - self.elapsed / f64::from(self.duration);
        // Steps that add up to the duration must end the shake, whichever way they were rounded.
        self.offset = if left > 1e-6 && self.duration > 0.0 {
            rotate_2d(Vec2::x() * self.intensity * left as f32, self.random.f32() * 360.0)
        } else {
            Vec2::zeros()
        };
    }
}
