//! Lays out the gizmo's handles at a constant screen size, once for both drawing and hit testing.

use caffeine_ecs::EntityRef;
use caffeine_math::{Rect2D, Vec2, Vec3};

use crate::context::{GizmoMode, GizmoSpace};
use crate::{
    gui::{Gui, Point, theme},
    panels::viewport::view::{ViewportProjection, compute_circle_points},
};

const AXIS_LENGTH: f32 = 80.0;
/// The maximum distance, in unscaled pixels, at which the mouse hits a handle.
const HIT_RADIUS: f32 = 7.0;
const AXIS_NAMES: [&str; 3] = ["X", "Y", "Z"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GizmoHandle {
    TranslateAxis(usize),
    /// Translates in the plane whose normal is this axis.
    TranslatePlane(usize),
    RotateAxis(usize),
    ScaleAxis(usize),
    ScaleUniform,
}

enum HandleShape {
    /// A line from the first point, with a tip at the second.
    Arrow(Vec2, Vec2),
    Quad([Vec2; 4]),
    Segments(Vec<(Vec2, Vec2)>),
}

pub(crate) struct Gizmo {
    pub(super) origin: Vec3,
    /// The unit direction of each axis.
    pub(super) axes: [Vec3; 3],
    /// The length of the axis handles, in world units.
    pub(super) length: f32,
    handles: Vec<(GizmoHandle, HandleShape)>,
}

impl Gizmo {
    pub(in crate::panels::viewport) fn new(
        view: &ViewportProjection,
        entity: EntityRef,
        mode: GizmoMode,
        space: GizmoSpace,
    ) -> Self {
        let pose = view.get_drawn_transform(entity);
        let origin = pose.translation();
        let is_local = space == GizmoSpace::Local || mode == GizmoMode::Scale;
        let axes = std::array::from_fn(|axis| {
            pose.column(axis)
                .try_normalize(0.0)
                .filter(|_| is_local)
                .unwrap_or(Vec3::ith(axis, 1.0))
        });
        let length = view.camera.units_per_pixel(origin) * view.gui.px(AXIS_LENGTH);
        let mut gizmo = Self { origin, axes, length, handles: Vec::new() };
        let (arms, normals) = if view.is_3d { (0..3, 0..3) } else { (0..2, 2..3) };
        let handles: Vec<GizmoHandle> = match mode {
            GizmoMode::None => Vec::new(),
            GizmoMode::Translate => normals
                .map(GizmoHandle::TranslatePlane)
                .chain(arms.map(GizmoHandle::TranslateAxis))
                .collect(),
            GizmoMode::Rotate => normals.map(GizmoHandle::RotateAxis).collect(),
            GizmoMode::Scale => [GizmoHandle::ScaleUniform]
                .into_iter()
                .chain(arms.map(GizmoHandle::ScaleAxis))
                .collect(),
        };
        gizmo.handles = handles
            .into_iter()
            .filter_map(|handle| Some((handle, gizmo.compute_shape(view, handle)?)))
            .collect();
        gizmo
    }

    /// Returns the screen shape of `handle`, or `None` if it is viewed end on or edge on, where a
    /// drag is unstable.
    fn compute_shape(&self, view: &ViewportProjection, handle: GizmoHandle) -> Option<HandleShape> {
        let view_direction = view.get_view_direction(self.origin);
        let project = |offset: Vec3| view.project(self.origin + offset * self.length);
        let plane = |normal: usize| (self.axes[(normal + 1) % 3], self.axes[(normal + 2) % 3]);
        match handle {
            GizmoHandle::TranslateAxis(axis) | GizmoHandle::ScaleAxis(axis) => {
                let axis =
                    Some(self.axes[axis]).filter(|axis| axis.dot(&view_direction).abs() < 0.99)?;
                Some(HandleShape::Arrow(project(axis * 0.15)?, project(axis)?))
            }
            GizmoHandle::TranslatePlane(normal) => {
                let (a, b) = Some(plane(normal))
                    .filter(|(a, b)| a.cross(b).dot(&view_direction).abs() > 0.15)?;
                let corner = |along_a: f32, along_b: f32| project(a * along_a + b * along_b);
                Some(HandleShape::Quad([
                    corner(0.2, 0.2)?,
                    corner(0.42, 0.2)?,
                    corner(0.42, 0.42)?,
                    corner(0.2, 0.42)?,
                ]))
            }
            GizmoHandle::RotateAxis(axis) => {
                let tangent = plane(axis).0.cross(&self.axes[axis]).try_normalize(0.0)?;
                let ring =
                    compute_circle_points(Vec3::zeros(), tangent, tangent.cross(&self.axes[axis]));
                // The far half of a ring is omitted, so that the three rings are distinguishable.
                let near = (0..ring.len())
                    .map(|i| (ring[i], ring[(i + 1) % ring.len()]))
                    .filter(|(from, _)| from.dot(&view_direction) < 0.2);
                Some(HandleShape::Segments(
                    near.filter_map(|(from, to)| Some((project(from)?, project(to)?))).collect(),
                ))
            }
            GizmoHandle::ScaleUniform => Some(HandleShape::Quad(compute_square_corners(
                project(Vec3::zeros())?,
                view.gui.px(7.0),
            ))),
        }
    }

    /// Returns the handle under the mouse.
    pub(crate) fn hit_test(&self, gui: &Gui) -> Option<GizmoHandle> {
        let distances = self
            .handles
            .iter()
            .map(|(handle, shape)| (*handle, shape.distance_to(gui.mouse_position())));
        let near = distances.filter(|(_, distance)| *distance <= gui.px(HIT_RADIUS));
        near.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(handle, _)| handle)
    }

    pub(crate) fn draw(&self, gui: &Gui, highlighted: Option<GizmoHandle>) {
        for (handle, shape) in &self.handles {
            let (axis, label) = match *handle {
                GizmoHandle::TranslateAxis(axis)
                | GizmoHandle::ScaleAxis(axis)
                | GizmoHandle::RotateAxis(axis) => (Some(axis), AXIS_NAMES[axis]),
                GizmoHandle::TranslatePlane(normal) => (Some(normal), ["YZ", "XZ", "XY"][normal]),
                GizmoHandle::ScaleUniform => (None, "all"),
            };
            let color = if highlighted == Some(*handle) {
                theme::WARNING
            } else {
                axis.map_or(theme::TEXT, |axis| theme::AXES[axis])
            };
            let fill = |corners: &[Vec2], color| {
                let points: Vec<Point> = corners.iter().map(|&corner| corner.into()).collect();
                gui.get_window_draw_list().add_polyline(points, color).filled(true).build();
                let sides = corners.iter().copied().zip(corners.iter().copied().cycle().skip(1));
                gui.draw_outlined_lines(sides, theme::with_alpha(color, 1.0), gui.px(1.0));
            };
            let grab_point = match shape {
                &HandleShape::Arrow(from, to) => {
                    gui.draw_outlined_lines([(from, to)].into_iter(), color, gui.px(2.4));
                    let along = (to - from).try_normalize(0.0).unwrap_or_default() * gui.px(6.0);
                    let side = Vec2::new(-along.y, along.x);
                    match handle {
                        GizmoHandle::TranslateAxis(_) => fill(
                            &[to + along * 1.2, to - along * 1.2 + side, to - along * 1.2 - side],
                            color,
                        ),
                        _ => fill(&compute_square_corners(to, gui.px(5.0)), color),
                    }
                    to
                }
                HandleShape::Quad(corners) => {
                    fill(corners, theme::with_alpha(color, 0.45));
                    (corners[0] + corners[2]) / 2.0
                }
                HandleShape::Segments(segments) => {
                    gui.draw_outlined_lines(segments.iter().copied(), color, gui.px(2.4));
                    segments.get(segments.len() / 3).map_or(Vec2::zeros(), |&(from, _)| from)
                }
            };
            gui.mark_area(
                format_args!("gizmo:{label}"),
                Rect2D::from_corners(grab_point, grab_point),
            );
        }
    }
}

impl HandleShape {
    fn distance_to(&self, point: Vec2) -> f32 {
        let to_segment = |(from, to): (Vec2, Vec2)| {
            let fraction = ((point - from).dot(&(to - from))
                / (to - from).norm_squared().max(1e-6))
            .clamp(0.0, 1.0);
            (point - from.lerp(&to, fraction)).norm()
        };
        match self {
            &Self::Arrow(from, to) => to_segment((from, to)),
            Self::Segments(segments) => {
                segments.iter().copied().map(to_segment).fold(f32::INFINITY, f32::min)
            }
            Self::Quad(corners) => {
                let sides = [0, 1, 2, 3].map(|i| {
                    (corners[(i + 1) % 4] - corners[i]).perp(&(point - corners[i])) >= 0.0
                });
                if sides.iter().all(|&side| side == sides[0]) { 0.0 } else { f32::INFINITY }
            }
        }
    }
}

fn compute_square_corners(center: Vec2, half_size: f32) -> [Vec2; 4] {
    Rect2D::from_corners(center.add_scalar(-half_size), center.add_scalar(half_size)).corners()
}
