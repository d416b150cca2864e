//! Colliders in the viewport: their outlines, and the handles that resize the selected one.

use caffeine_ecs::{EntityId, EntityRef, World};
use caffeine_math::{Affine, Rect2D, Vec2};
use caffeine_scene::{
    Edit,
    physics::{Collider2D, ColliderShape, MIN_EXTENT},
};

use super::{MAX_OUTLINES, gizmo::snap_to_step, view::ViewportProjection};
use crate::{context::EditorContext, gui::theme};

/// Each handle's name, and its direction from the collider's centre.
const HANDLES: [(&str, [f32; 2]); 8] = [
    ("left", [-1.0, 0.0]),
    ("right", [1.0, 0.0]),
    ("bottom", [0.0, -1.0]),
    ("top", [0.0, 1.0]),
    ("bottom left", [-1.0, -1.0]),
    ("bottom right", [1.0, -1.0]),
    ("top left", [-1.0, 1.0]),
    ("top right", [1.0, 1.0]),
];
/// The minimum collider size on screen, in unscaled pixels, that gets handles. They would cover a
/// smaller one.
const MIN_SIZE_FOR_HANDLES: f32 = 28.0;

/// A drag of a collider's handle, with the collider's state at the press.
#[derive(Clone, Copy)]
pub(super) struct ColliderResize {
    entity: EntityId,
    start: Collider2D,
    world_from_local: Affine,
    direction: Vec2,
    press_position: Vec2,
}

impl ViewportProjection<'_, '_> {
    /// Outlines the colliders of the selection, and all others in view if `shows_all` is set.
    pub(super) fn draw_colliders(&self, world: &World, context: &EditorContext, shows_all: bool) {
        let all = shows_all.then(|| world.query::<(EntityId, &Collider2D)>()).into_iter().flatten();
        let others = all.filter(|(id, _)| !context.selection.contains(*id));
        let others = others.filter_map(|(id, _)| Some((world.entity(id)?, 0.55)));
        let selected =
            context.selection.entities(world).rev().take(MAX_OUTLINES).map(|entity| (entity, 1.0));
        let shapes = selected.chain(others).filter_map(|(entity, alpha)| {
            let collider = entity.get::<Collider2D>().filter(|_| !entity.is_hidden())?;
            let pose = entity.world_transform();
            let color = if collider.trigger { theme::PREFAB } else { theme::COLLIDER };
            let shape = collider.to_world_shape(&pose);
            let z = pose.translation().z;
            let center = shape.center.push(z);
            let radius = Vec2::repeat(shape.size.norm() / self.camera.units_per_pixel(center));
            let screen_bounds = self.project(center).map(|screen_point| {
                Rect2D::from_corners(screen_point - radius, screen_point + radius)
            })?;
            let color = theme::with_alpha(color, if collider.enabled { alpha } else { 0.25 });
            screen_bounds.intersects(&self.area).then_some((shape, z, color))
        });
        for (shape, z, color) in shapes.take(MAX_OUTLINES) {
            let points: Vec<_> = shape.outline().into_iter().map(|point| point.push(z)).collect();
            self.draw_polygon(&points, color, self.gui.px(1.0));
        }
    }

    /// Draws the handles of the entity's collider, and returns the resize that the hovered one
    /// would start.
    pub(super) fn draw_collider_handles(&self, entity: EntityRef) -> Option<ColliderResize> {
        let gui = self.gui;
        let world_from_local = entity.world_transform();
        let start = *entity.get::<Collider2D>().filter(|_| !self.is_3d)?;
        let shape = start.to_world_shape(&world_from_local);
        let center = shape.center.push(world_from_local.translation().z);
        if shape.size.max() < self.camera.units_per_pixel(center) * gui.px(MIN_SIZE_FOR_HANDLES) {
            return None;
        }
        let is_circle = start.shape == ColliderShape::Circle;
        let mut hovered = None;
        let size = if is_circle { Vec2::repeat(start.size.max()) } else { start.size };
        for (name, side) in HANDLES.into_iter().take(if is_circle { 4 } else { 8 }) {
            let local = start.offset + Vec2::from(side).component_mul(&size) / 2.0;
            let screen_point =
                self.project(world_from_local.transform_point(local.push(0.0)))?.map(f32::round);
            let is_hovered = (screen_point - gui.mouse_position()).amax() <= gui.px(5.0);
            let area = Rect2D::from_corners(
                screen_point.add_scalar(-gui.px(3.0)),
                screen_point.add_scalar(gui.px(3.0)),
            );
            gui.draw_box(area, if is_hovered { theme::WARNING } else { theme::COLLIDER }, true);
            gui.mark_area(format_args!("collider:{name}"), area);
            hovered = hovered.or(is_hovered.then_some(Vec2::from(side)));
        }
        let pressed_at = self.screen_to_local(&world_from_local, gui.mouse_position())?;
        Some(ColliderResize {
            entity: entity.id(),
            start,
            world_from_local,
            direction: hovered?,
            press_position: pressed_at,
        })
    }
}

impl ColliderResize {
    /// Returns the edits from the press to the current mouse position. The opposite side stays
    /// fixed, except on a circle.
    pub(super) fn build_edits(
        &self,
        view: &ViewportProjection,
        snap: Option<f32>,
    ) -> Option<Vec<Edit>> {
        let mouse_delta = view
            .screen_to_local(&self.world_from_local, view.gui.mouse_position())?
            - self.press_position;
        let pixel_size = view.camera.units_per_pixel(self.world_from_local.translation())
            / self.world_from_local.linear().amax();
        // Snap to whole texels, or to a smaller step when a texel is large on the screen.
        let step = snap.unwrap_or(10_f32.powf((pixel_size * 16.0).log10().floor()).min(1.0));
        let resize = |size: f32, delta: f32| {
            if delta == 0.0 {
                size
            } else {
                snap_to_step(size + delta, step).max(step).max(MIN_EXTENT)
            }
        };
        let growth = mouse_delta.component_mul(&self.direction);
        let start = self.start;
        let new = if start.shape == ColliderShape::Circle {
            Collider2D { size: Vec2::repeat(resize(start.size.max(), growth.sum() * 2.0)), ..start }
        } else {
            let size = start.size.zip_map(&growth, resize);
            let offset = start.offset + (size - start.size).component_mul(&self.direction) / 2.0;
            Collider2D { size, offset, ..start }
        };
        Some(Edit::diff_components(self.entity, &start, &new))
    }
}
