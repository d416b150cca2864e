//! Methods and bounds clamping that the 2D and 3D cameras share.

use caffeine_math::nalgebra::SVector;

/// Defines the methods common to both cameras. They are inherent, so that callers need no trait
/// import.
macro_rules! impl_shared_methods {
    ($camera:ty) => {
        impl $camera {
            /// The smoothing that suits most games.
            pub const DEFAULT_SMOOTHING: f32 = FollowState::DEFAULT_SMOOTHING;

            /// The smallest zoom.
            pub const MIN_ZOOM: f32 = 0.0001;
            /// The largest zoom.
            pub const MAX_ZOOM: f32 = 10_000.0;

            /// Returns the magnification. In 2D it is screen pixels per world unit.
            pub fn zoom(&self) -> f32 {
                self.zoom
            }

            /// Sets the zoom, between [`MIN_ZOOM`](Self::MIN_ZOOM) and [`MAX_ZOOM`](Self::MAX_ZOOM).
            pub fn set_zoom(&mut self, zoom: f32) {
                let clamped = zoom.clamp(Self::MIN_ZOOM, Self::MAX_ZOOM);
                self.apply_change(&[zoom], |camera| camera.zoom = clamped);
            }

            /// The part of the screen that it draws to, in pixels from the top left.
            pub fn viewport(&self) -> Rect2D {
                self.viewport_state.viewport
            }

            /// Sets the viewport, to at least one pixel a side, and makes the aspect ratio follow it again.
            pub fn set_viewport(&mut self, viewport: Rect2D) {
                self.apply_change(&[], |camera| camera.viewport_state.set_viewport(viewport));
            }

            /// The view's width divided by its height.
            pub fn aspect_ratio(&self) -> f32 {
                self.viewport_state.aspect_ratio()
            }

            /// Keeps the view's height and changes its width, until the next
            /// [`set_viewport`](Self::set_viewport).
            pub fn set_aspect_ratio(&mut self, ratio: f32) {
                self.apply_change(&[], |camera| camera.viewport_state.set_aspect_ratio(ratio));
            }

            /// Removes the bounds.
            pub fn clear_bounds(&mut self) {
                self.apply_change(&[], |camera| camera.bounds = None);
            }

            /// Moves the view towards `entity` at each [`update`](Self::update), without rotating.
            /// `smoothing` is the fraction of the distance covered in 1/60 s, at any frame rate; 1
            /// locks onto the entity.
            pub fn follow(&mut self, entity: EntityId, smoothing: f32) {
                self.follow.start(entity, smoothing);
            }

            /// Clears the follow target.
            pub fn stop_following(&mut self) {
                self.follow.target = None;
            }

            /// Returns the follow target.
            pub fn target(&self) -> Option<EntityId> {
                self.follow.target
            }

            /// Shakes by `intensity` screen pixels, fading to nothing over `duration` seconds.
            pub fn shake(&mut self, intensity: f32, duration: f32) {
                self.apply_change(&[intensity, duration], |camera| {
                    camera.shake.start(intensity, duration)
                });
            }

            /// Advances only the shake, while another camera is active.
            pub(super) fn update_shake(&mut self, dt: f32) {
                if self.shake.is_running() {
                    self.apply_change(&[dt], |camera| camera.shake.update(dt.max(0.0)));
                }
            }

            /// Seeds the random directions of future shakes.
            pub fn set_shake_seed(&mut self, seed: u64) {
                self.shake.random.seed(seed);
            }

            /// Returns the cached product of the projection and view matrices.
            pub fn view_projection_matrix(&self) -> Mat4 {
                self.clip_from_world
            }

            /// Returns how many times the cached matrix has been computed. It changes only when the
            /// view does.
            pub fn revision(&self) -> u64 {
                self.revision
            }

            /// Runs `apply` and updates the view, unless any of `numbers` is not finite.
            fn apply_change(&mut self, numbers: &[f32], apply: impl FnOnce(&mut Self)) {
                if numbers.iter().all(|number| number.is_finite()) {
                    apply(self);
                    self.update_view();
                }
            }
        }
    };
}

pub(super) use impl_shared_methods;

/// Returns the point nearest to `center` at which a box of `half_extents` lies between `min` and
/// `max`. On an axis where the box does not fit, returns their midpoint.
pub(super) fn clamp_box_center<const AXES: usize>(
    center: SVector<f32, AXES>,
    half_extents: SVector<f32, AXES>,
    [min, max]: [SVector<f32, AXES>; 2],
) -> SVector<f32, AXES> {
    SVector::from_fn(|i, _| match (min[i] + half_extents[i], max[i] - half_extents[i]) {
        (low, high) if low <= high => center[i].clamp(low, high),
        _ => min[i].midpoint(max[i]),
    })
}
