//! The transform gizmo, which translates, rotates and scales the selection in 2D and 3D.

mod drag;
mod handles;

pub(super) use self::{
    drag::GizmoDrag,
    handles::{Gizmo, GizmoHandle},
};

/// Returns the multiple of `step` nearest to `number`, computed in `f64` to avoid `f32` rounding
/// noise.
pub(super) fn snap_to_step(number: f32, step: f32) -> f32 {
    let steps_per_unit = (1.0 / f64::from(step)) as f32;
    let rounded =
        if step < 1.0 && (steps_per_unit - steps_per_unit.round()).abs() < 1e-6 * steps_per_unit {
            (f64::from(number) * f64::from(steps_per_unit.round())).round()
                / f64::from(steps_per_unit.round())
        } else {
            (f64::from(number) / f64::from(step)).round() * f64::from(step)
        };
    if rounded.is_finite() { rounded as f32 + 0.0 } else { number }
}
