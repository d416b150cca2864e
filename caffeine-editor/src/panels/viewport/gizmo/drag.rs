//! Converts a gizmo drag to transform edits. Each update starts from the transforms at the press,
//! so no error accumulates.

use caffeine_ecs::{EntityId, EntityRef, Transform};
use caffeine_math::{Affine, Mat3, Quat, Rotation, Vec2, Vec3, nalgebra::Unit};
use caffeine_scene::Edit;

use super::{Gizmo, GizmoHandle, snap_to_step};
use crate::context::Snap;
use crate::panels::viewport::view::ViewportProjection;

pub(crate) struct GizmoDrag {
    pub(crate) handle: GizmoHandle,
    targets: Vec<DragTarget>,
    /// The entity that the gizmo is on, whose angles and scale are the values that snap.
    primary: DragTarget,
    gizmo: Gizmo,
    press_position: Vec2,
    /// The distance in pixels that the mouse must move before the drag takes effect.
    dead_zone: f32,
    /// For rotation: the last angle of the mouse around the gizmo, in degrees.
    mouse_angle: f32,
    /// For rotation: the total angle since the press, in degrees.
    total_angle: f32,
    last_delta: Option<TransformDelta>,
}

/// A dragged entity's state at the press. Its world space is the drawn one, including anchors and
/// parallax.
struct DragTarget {
    id: EntityId,
    start: Transform,
    origin: Vec3,
    /// The inverse of the entity's anchor or parallax offset.
    world_from_drawn: Affine,
    parent_from_world: Affine,
}

/// The total change since the press, in world space and relative to the gizmo's origin.
#[derive(Clone, Copy, PartialEq)]
enum TransformDelta {
    Translate(Vec3),
    Rotate { axis: Vec3, degrees: f32 },
    Scale(Vec3),
}

impl GizmoDrag {
    /// Starts a drag of `handle`. Targets whose parent has a zero scale are skipped, since its
    /// transform is not invertible.
    pub(in crate::panels::viewport) fn begin<'w>(
        view: &ViewportProjection,
        primary: EntityRef,
        targets: impl Iterator<Item = EntityRef<'w>>,
        gizmo: Gizmo,
        handle: GizmoHandle,
        dead_zone: f32,
    ) -> Option<Self> {
        let primary = DragTarget::from_entity(view, primary)?;
        let targets = targets.filter_map(|entity| DragTarget::from_entity(view, entity)).collect();
        let press_position = view.gui.mouse_position();
        let mouse_angle = compute_mouse_angle(view, gizmo.origin)?;
        Some(Self {
            handle,
            targets,
            primary,
            gizmo,
            press_position,
            dead_zone,
            mouse_angle,
            total_angle: 0.0,
            last_delta: None,
        })
    }

    pub(crate) fn verb(&self) -> &'static str {
        match self.handle {
            GizmoHandle::TranslateAxis(_) | GizmoHandle::TranslatePlane(_) => "Move",
            GizmoHandle::RotateAxis(_) => "Rotate",
            GizmoHandle::ScaleAxis(_) | GizmoHandle::ScaleUniform => "Scale",
        }
    }

    /// Returns the edits from the press to the current mouse position, or `None` if they are
    /// unchanged since the last call.
    pub(in crate::panels::viewport) fn update(
        &mut self,
        view: &ViewportProjection,
        snap: Option<Snap>,
    ) -> Option<Vec<Edit>> {
        if (view.gui.mouse_position() - self.press_position).norm() <= self.dead_zone {
            return None;
        }
        self.dead_zone = -1.0;
        // Without snapping, round to the precision of one screen pixel.
        let mut pixel_size = view.camera.units_per_pixel(self.gizmo.origin);
        if view.is_pixel_art {
            pixel_size = pixel_size.max(view.staging.world_from_screen.column(0).norm());
        }
        let min_step = 10_f32.powf(
            (pixel_size * self.primary.world_from_drawn.column(0).norm() * 1.001).log10().floor(),
        );
        let delta = match self.handle {
            GizmoHandle::TranslateAxis(axis) => {
                self.compute_translation(view, &[axis], snap, min_step)?
            }
            GizmoHandle::TranslatePlane(normal) => self.compute_translation(
                view,
                &[(normal + 1) % 3, (normal + 2) % 3],
                snap,
                min_step,
            )?,
            GizmoHandle::RotateAxis(axis) => {
                self.compute_rotation(view, self.gizmo.axes[axis], snap)?
            }
            GizmoHandle::ScaleAxis(_) | GizmoHandle::ScaleUniform => {
                self.compute_scale(view, snap)?
            }
        };
        let edits = |target: &DragTarget| {
            Edit::diff_components(
                target.id,
                &target.start,
                &target.apply_delta(delta, &self.gizmo, min_step),
            )
        };
        (self.last_delta.replace(delta) != Some(delta))
            .then(|| self.targets.iter().flat_map(edits).collect())
    }

    fn compute_translation(
        &self,
        view: &ViewportProjection,
        free_axes: &[usize],
        snap: Option<Snap>,
        min_step: f32,
    ) -> Option<TransformDelta> {
        let origin = self.gizmo.origin;
        let first = self.gizmo.axes[free_axes[0]];
        // A single axis is dragged in the plane that contains it and faces the camera.
        let second = free_axes.get(1).map_or_else(
            || first.cross(&view.get_view_direction(origin)),
            |&axis| self.gizmo.axes[axis],
        );
        let normal = first.cross(&second).try_normalize(0.0)?;
        let intersect_plane = |mouse| {
            let ray = view.screen_to_ray(mouse);
            let distance = (origin - ray.origin).dot(&normal) / ray.direction.dot(&normal);
            (distance.is_finite() && (distance > 0.0 || !view.is_3d))
                .then(|| ray.point_at(distance))
        };
        let delta =
            intersect_plane(view.gui.mouse_position())? - intersect_plane(self.press_position)?;
        let translations =
            [first, normal.cross(&first)].into_iter().take(free_axes.len()).map(|direction| {
                // Steps are in the entity's own units, which in the HUD are design pixels.
                let world_direction = self.primary.world_from_drawn.transform_vector(direction);
                let distance = delta.dot(&direction) * world_direction.norm();
                let world_axis = world_direction.normalize();
                // Along the world's axes it is the position that snaps, so that tiles land on the grid.
                let position = self.primary.world_from_drawn.transform_point(origin);
                let offset = if world_axis.amax() == 1.0 { position.dot(&world_axis) } else { 0.0 };
                let step = snap.map(|snap| if view.is_3d { snap.metres } else { snap.pixels });
                direction / world_direction.norm()
                    * step.map_or(snap_to_step(distance, min_step), |step| {
                        snap_to_step(offset + distance, step) - offset
                    })
            });
        Some(TransformDelta::Translate(translations.sum()))
    }

    fn compute_rotation(
        &mut self,
        view: &ViewportProjection,
        axis: Vec3,
        snap: Option<Snap>,
    ) -> Option<TransformDelta> {
        let mouse_angle = compute_mouse_angle(view, self.gizmo.origin)?;
        self.total_angle +=
            (mouse_angle - std::mem::replace(&mut self.mouse_angle, mouse_angle) + 540.0) % 360.0
                - 180.0;
        // Seen from behind, the same mouse movement is the opposite angle.
        let degrees =
            self.total_angle * -axis.dot(&view.get_view_direction(self.gizmo.origin)).signum();
        let offset = self
            .primary
            .find_euler_angle(axis)
            .map_or(0.0, |(index, sign)| self.primary.start.rotation.degrees()[index] * sign);
        Some(TransformDelta::Rotate {
            axis,
            degrees: snap_to_step(offset + degrees, snap.map_or(0.1, |snap| snap.degrees)) - offset,
        })
    }

    fn compute_scale(
        &self,
        view: &ViewportProjection,
        snap: Option<Snap>,
    ) -> Option<TransformDelta> {
        let mouse_delta = view.gui.mouse_position() - self.press_position;
        let gizmo = &self.gizmo;
        let (axes, factor) = match self.handle {
            GizmoHandle::ScaleAxis(axis) => {
                let arm = view.project(gizmo.origin + gizmo.axes[axis] * gizmo.length)?
                    - view.project(gizmo.origin)?;
                (axis..axis + 1, 1.0 + mouse_delta.dot(&arm) / arm.norm_squared().max(1.0))
            }
            _ => (
                0..if view.is_3d { 3 } else { 2 },
                ((mouse_delta.x - mouse_delta.y) / view.gui.px(100.0)).clamp(-20.0, 20.0).exp2(),
            ),
        };
        // The largest axis snaps and the others keep their proportions. It never snaps to zero,
        // which no factor could undo.
        let largest =
            Some(axes.clone().map(|axis| self.primary.start.scale[axis].abs()).fold(0.0, f32::max))
                .filter(|&size| size > 0.0)?;
        let step = snap.map_or(10_f32.powf(largest.log10().floor() - 2.0), |snap| snap.scale);
        let factor =
            snap_to_step(largest * factor.abs(), step).max(step).copysign(factor) / largest;
        Some(TransformDelta::Scale(Vec3::from_fn(
            |axis, _| if axes.contains(&axis) { factor } else { 1.0 },
        )))
    }
}

impl DragTarget {
    fn from_entity(view: &ViewportProjection, entity: EntityRef) -> Option<Self> {
        let world_from_drawn = view.staging.drawn_from_world(entity).inverse()?;
        let parent = entity.parent().map(EntityRef::world_transform).unwrap_or_default();
        Some(Self {
            id: entity.id(),
            start: *entity.transform(),
            origin: view.get_drawn_transform(entity).translation(),
            world_from_drawn,
            parent_from_world: parent.planar_inverse()? * world_from_drawn,
        })
    }

    fn apply_delta(&self, delta: TransformDelta, gizmo: &Gizmo, min_step: f32) -> Transform {
        let mut transform = self.start;
        let offset = self.origin - gizmo.origin;
        let translation = match delta {
            TransformDelta::Translate(translation) => translation,
            TransformDelta::Rotate { axis, degrees } => {
                transform.rotation = self.compute_rotation(axis, degrees);
                Quat::from_axis_angle(&Unit::new_normalize(axis), degrees.to_radians()) * offset
                    - offset
            }
            TransformDelta::Scale(factors) => {
                let round_scale =
                    |size: f32| snap_to_step(size, 10_f32.powf(size.abs().log10().floor() - 5.0));
                transform.scale = transform.scale.zip_map(&factors, |size, factor| {
                    if factor == 1.0 { size } else { round_scale(size * factor) }
                });
                let axes = Mat3::from_columns(&gizmo.axes);
                axes * (axes.try_inverse().unwrap_or_default() * offset)
                    .component_mul(&factors.add_scalar(-1.0))
            }
        };
        let position_step = 10_f32
            .powf((self.parent_from_world.linear().amax() * min_step).log10().floor() - 2.0)
            .min(1e-3);
        let add = |start: f32, translation: f32| {
            if translation.abs() < position_step / 2.0 {
                start
            } else {
                snap_to_step(start + translation, position_step)
            }
        };
        Transform {
            position: transform
                .position
                .zip_map(&self.parent_from_world.transform_vector(translation), add),
            ..transform
        }
    }

    /// Converts a world `axis` to the parent's space. It is negated under a mirrored parent, where
    /// rotations reverse.
    fn to_parent_axis(&self, axis: Vec3) -> Unit<Vec3> {
        Unit::new_normalize(
            self.parent_from_world.transform_vector(axis)
                * self.parent_from_world.linear().determinant().signum(),
        )
    }

    /// Returns the index and sign of the Euler angle that rotates about the world `axis`, if there
    /// is one.
    fn find_euler_angle(&self, axis: Vec3) -> Option<(usize, f32)> {
        let degrees = self.start.rotation.degrees();
        let axis = self.to_parent_axis(axis);
        let euler_axes = [
            Rotation::from_degrees(0.0, degrees.y, 0.0).quat() * Vec3::x(),
            Vec3::y(),
            Rotation::from_degrees(degrees.x, degrees.y, 0.0).quat() * Vec3::z(),
        ];
        let index =
            euler_axes.iter().position(|euler_axis| euler_axis.dot(&axis).abs() > 1.0 - 1e-6)?;
        Some((index, euler_axes[index].dot(&axis).signum()))
    }

    fn compute_rotation(&self, axis: Vec3, angle: f32) -> Rotation {
        let Some((index, sign)) = self.find_euler_angle(axis) else {
            return self
                .start
                .rotation
                .then(Quat::from_axis_angle(&self.to_parent_axis(axis), angle.to_radians()));
        };
        let mut degrees = self.start.rotation.degrees();
        degrees[index] = snap_to_step(degrees[index] + angle * sign, 1e-3);
        Rotation::from_degrees(degrees.x, degrees.y, degrees.z)
    }
}

/// Returns the angle of the mouse around the world `point`, in degrees anticlockwise on the screen.
fn compute_mouse_angle(view: &ViewportProjection, point: Vec3) -> Option<f32> {
    let offset = view.gui.mouse_position() - view.project(point)?;
    Some((-offset.y).atan2(offset.x).to_degrees())
}
