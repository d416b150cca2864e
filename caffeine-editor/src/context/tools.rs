//! The settings of the viewport's tools: the gizmo, snapping and the tile brush.

use caffeine_math::Vec3;

use super::brush::Brush;

/// The tool settings that the panels share.
#[derive(Default)]
pub struct Tools {
    /// The snap increments that apply while Shift is held.
    pub snap: Snap,
    pub(crate) brush: Brush,
    /// The position for new entities: the centre of the view.
    pub(crate) focus_point: Vec3,
}

/// The operation that dragging the gizmo applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GizmoMode {
    /// There is no gizmo.
    None,
    /// Translates along an axis or in a plane.
    #[default]
    Translate,
    /// Rotates about an axis.
    Rotate,
    /// Scales along one local axis, or uniformly.
    Scale,
}

/// The coordinate space of the gizmo's axes. Scaling always uses local axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GizmoSpace {
    /// The entity's local axes.
    Local,
    /// The world axes.
    #[default]
    World,
}

/// The increments that a drag snaps to while Shift is held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Snap {
    /// The translation increment in 2D.
    pub pixels: f32,
    /// The translation increment in 3D.
    pub metres: f32,
    /// The rotation increment.
    pub degrees: f32,
    /// The scale increment.
    pub scale: f32,
}

impl Default for Snap {
    fn default() -> Self {
        Self { pixels: 16.0, metres: 0.5, degrees: 15.0, scale: 0.25 }
    }
}
