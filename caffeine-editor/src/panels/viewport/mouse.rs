//! Mouse handling in the viewport: camera navigation, picking, box selection and gizmo drags. All
//! functions assume that the viewport's button is the last widget.

use caffeine_ecs::{EntityId, EntityRef, World};
use caffeine_math::{Rect2D, Vec2, Vec3};
use imgui::MouseButton;

use super::{
    ViewportCamera,
    camera::NavigationMode,
    colliders::ColliderResize,
    gizmo::{Gizmo, GizmoDrag, GizmoHandle, snap_to_step},
    view::ViewportProjection,
    viewport_renderer::ViewportRenderer,
};
use crate::{
    commands::ids,
    context::EditorContext,
    context::{EditorRequest, GizmoMode, GizmoSpace},
    document::labels::format_undo_label,
    gui::{Gui, theme},
    panels::InspectorPanel,
};

/// The maximum mouse movement, in unscaled pixels, of a press that counts as a click.
const DRAG_THRESHOLD: f32 = 4.0;

#[derive(Default)]
pub(super) struct MouseController {
    /// The entity under the mouse in the last frame.
    pub(super) hovered: Option<EntityId>,
    navigation: Option<NavigationMode>,
    drag: Option<GizmoDrag>,
    resize: Option<ColliderResize>,
    /// The position and entity of a press outside the gizmo. It becomes a click, a drag or a box
    /// selection.
    press: Option<(Vec2, Option<EntityId>)>,
    /// The position for entities created from the open context menu.
    menu_point: Vec3,
}

impl MouseController {
    pub(super) fn navigate_camera(&mut self, gui: &Gui, camera: &mut ViewportCamera, area: Rect2D) {
        // In a slow frame, much of the movement arrives with the release.
        let is_held = gui.is_item_active() || gui.is_item_deactivated();
        if gui.is_item_activated() {
            self.navigation = camera.select_navigation_mode(gui);
        } else if let Some(navigation) = self.navigation.filter(|_| is_held) {
            camera.navigate(gui, navigation);
        } else {
            self.navigation = None;
        }
        if gui.is_item_hovered() && gui.io().mouse_wheel != 0.0 && self.drag.is_none() {
            camera.zoom_by(gui.io().mouse_wheel, gui.mouse_position() - area.min());
        }
    }

    pub(super) fn is_navigating(&self) -> bool {
        self.navigation.is_some()
    }

    /// Applies the active drag. Call it before rendering, so that the image does not lag by a
    /// frame.
    pub(super) fn continue_drag(
        &mut self,
        view: &ViewportProjection,
        world: &mut World,
        context: &mut EditorContext,
    ) {
        let gui = view.gui;
        if gui.is_item_active() || gui.is_item_released() {
            let snap = gui.io().key_shift.then_some(context.tools.snap);
            let step = snap.map(|snap| snap.pixels);
            if let Some(edits) = self.resize.and_then(|resize| resize.build_edits(view, step)) {
                context.preview_last_item(gui, world, "Resize Collider", edits);
            }
            if let Some(drag) = &mut self.drag
                && let Some(edits) = drag.update(view, snap)
            {
                self.press = None;
                let label = format_undo_label(drag.verb(), &context.selection, world);
                context.preview_last_item(gui, world, &label, edits);
            }
        }
        if !gui.is_item_active() {
            self.resize = None;
            self.drag = None;
        }
    }

    /// Draws the gizmo, and handles hovering and presses. `icon` is the entity whose icon is under
    /// the mouse.
    pub(super) fn handle_input(
        &mut self,
        view: &ViewportProjection,
        world: &mut World,
        context: &mut EditorContext,
        renderer: &ViewportRenderer,
        icon: Option<EntityId>,
        is_hovered: bool,
    ) {
        let gui = view.gui;
        let accepts_input = is_hovered
            && self.navigation.is_none()
            && self.drag.is_none()
            && self.resize.is_none()
            && self.press.is_none();
        let primary = context
            .selection
            .entities(world)
            .next_back()
            .filter(|&entity| !context.document.visibility.is_hidden_or_locked(entity));
        let gizmo =
            primary.map(|entity| Gizmo::new(view, entity, context.gizmo_mode, context.gizmo_space));
        let handle = gizmo
            .as_ref()
            .filter(|_| accepts_input && !gui.is_ctrl_down())
            .and_then(|gizmo| gizmo.hit_test(gui));
        if let Some(gizmo) = &gizmo {
            gizmo.draw(gui, self.drag.as_ref().map(|drag| drag.handle).or(handle));
        }
        let resize = primary
            .filter(|_| context.selection.len() == 1)
            .and_then(|entity| view.draw_collider_handles(entity));
        let is_pickable =
            |entity: EntityRef| !context.document.visibility.is_hidden_or_locked(entity);
        self.hovered = accepts_input
            .then(|| icon.or_else(|| Some(renderer.pick(world, view, is_pickable)?.0)))
            .flatten();
        context.hovered = self.hovered.or(context.hovered);

        if accepts_input && gui.is_mouse_clicked(MouseButton::Left) {
            match gizmo.zip(handle) {
                _ if resize.is_some() => self.resize = resize,
                Some((gizmo, handle)) => {
                    self.drag = begin_drag(view, world, context, gizmo, handle, 0.0)
                }
                None => self.begin_press(view, world, context),
            }
        } else if accepts_input && gui.is_mouse_clicked(MouseButton::Right) {
            self.menu_point = find_point_under_mouse(view, world, renderer, context);
            match self.hovered {
                Some(id) => context.selection.set_primary(id),
                None => context.selection.set(None),
            }
        } else if accepts_input && gui.is_mouse_released(MouseButton::Right) {
            gui.open_popup("menu");
        }
        self.continue_press(view, world, context, renderer);
        gui.popup("menu", || self.draw_context_menu(gui, world, context));
    }

    fn begin_press(
        &mut self,
        view: &ViewportProjection,
        world: &World,
        context: &mut EditorContext,
    ) {
        let gui = view.gui;
        self.press = Some((gui.mouse_position(), self.hovered));
        // In 2D, dragging any point of a sprite moves the whole selection.
        let starts_drag = !view.is_3d
            && context.gizmo_mode == GizmoMode::Translate
            && !gui.is_ctrl_down()
            && !gui.io().key_shift;
        if let Some(entity) = self.hovered.and_then(|id| world.entity(id)).filter(|_| starts_drag) {
            context.selection.set_primary(entity.id());
            let gizmo = Gizmo::new(view, entity, GizmoMode::None, GizmoSpace::World);
            self.drag = begin_drag(
                view,
                world,
                context,
                gizmo,
                GizmoHandle::TranslatePlane(2),
                gui.px(DRAG_THRESHOLD),
            );
        }
    }

    /// Draws the selection box of a press that has moved, and updates the selection on release.
    fn continue_press(
        &mut self,
        view: &ViewportProjection,
        world: &World,
        context: &mut EditorContext,
        renderer: &ViewportRenderer,
    ) {
        let gui = view.gui;
        let Some((start, pressed)) = self.press else { return };
        let area = Some(Rect2D::from_corners(start, gui.mouse_position()))
            .filter(|area| area.size().norm() > gui.px(DRAG_THRESHOLD));
        if gui.is_key_pressed(imgui::Key::Escape) {
            return self.press = None;
        }
        if gui.is_mouse_down(MouseButton::Left) {
            if let Some(area) = area.filter(|_| self.drag.is_none()) {
                gui.draw_rounded_rect(area, theme::with_alpha(theme::ACCENT, 0.12), true);
                gui.draw_rounded_rect(area, theme::ACCENT, false);
            }
            return;
        }
        self.press = None;
        let is_inside = |entity: &EntityRef| {
            let points = renderer.get_world_corners(&view.staging, *entity).or_else(|| {
                view.has_icon(*entity).then(|| [entity.world_transform().translation(); 8])
            });
            let is_enclosed = |point| {
                view.project(point).zip(area).is_some_and(|(point, area)| area.contains(point))
            };
            points.is_some_and(|points| points.into_iter().all(is_enclosed))
                && !context.document.visibility.is_hidden_or_locked(*entity)
        };
        let ids: Vec<_> = if area.is_some() {
            world.entities().filter(is_inside).map(EntityRef::id).collect()
        } else {
            Vec::from_iter(pressed)
        };
        match pressed.filter(|_| area.is_none() && gui.is_ctrl_down()) {
            Some(id) => context.selection.toggle(id),
            None if gui.is_ctrl_down() || gui.io().key_shift => context.selection.extend(ids),
            None => context.selection.set(ids),
        }
    }

    fn draw_context_menu(&self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        if context.selection.is_empty() {
            context.tools.focus_point = self.menu_point;
            context.draw_create_menu(gui, world, None);
            gui.separator();
            return context.draw_command_items(gui, world, &[ids::PASTE]);
        }
        if gui.draw_simple_menu_item("Details") {
            context.requests.push(EditorRequest::FocusPanel(InspectorPanel::TITLE));
        }
        context.draw_command_items(gui, world, &[ids::CUT, ids::COPY, ids::DUPLICATE, ids::DELETE]);
    }
}

fn begin_drag(
    view: &ViewportProjection,
    world: &World,
    context: &EditorContext,
    gizmo: Gizmo,
    handle: GizmoHandle,
    dead_zone: f32,
) -> Option<GizmoDrag> {
    let roots =
        context.selection.collect_roots(world).into_iter().filter_map(|id| world.entity(id));
    let targets = roots.filter(|&entity| !context.document.visibility.is_hidden_or_locked(entity));
    GizmoDrag::begin(
        view,
        context.selection.entities(world).next_back()?,
        targets,
        gizmo,
        handle,
        dead_zone,
    )
}

/// Returns the world position for an entity placed with the mouse: on the XY plane in 2D, and on
/// the mesh or ground under the mouse in 3D.
pub(super) fn find_point_under_mouse(
    view: &ViewportProjection,
    world: &World,
    renderer: &ViewportRenderer,
    context: &EditorContext,
) -> Vec3 {
    let ray = view.screen_to_ray(view.gui.mouse_position());
    let is_snapping = view.gui.io().key_shift;
    if !view.is_3d {
        return ray
            .origin
            .xy()
            .map(|coordinate| {
                snap_to_step(coordinate, if is_snapping { context.tools.snap.pixels } else { 1.0 })
            })
            .push(0.0);
    }
    let ground_distance = -ray.origin.y / ray.direction.y;
    let focus_distance = (context.tools.focus_point - ray.origin).norm();
    let distance = if (0.0..focus_distance * 10.0).contains(&ground_distance) {
        ground_distance
    } else {
        focus_distance
    };
    let point =
        renderer.pick(world, view, |_| true).map_or(ray.point_at(distance), |(_, point)| point);
    point.map(|coordinate| {
        snap_to_step(coordinate, if is_snapping { context.tools.snap.metres } else { 0.01 })
    })
}
