//! Overlays drawn over the scene: the grid, outlines, entity icons, camera and light ranges, and
//! the orientation gizmo.

use caffeine_ecs::{EntityId, EntityRef, World};
use caffeine_math::{Aabb, Rect2D, Vec2, Vec3, nalgebra::Point3};
use caffeine_render::{
    Anchor, Button, Camera2D, Camera2DComponent, Camera3D, Camera3DComponent, Light, LightKind,
    Staging,
};
use caffeine_scene::audio::AudioSource;
use lucide_icons::Icon;

use super::view::{ViewportProjection, compute_circle_points};
use crate::{
    commands::actions::get_entity_icon,
    context::EditorContext,
    document::labels::get_display_name,
    gui::{
        Point,
        theme::{self, Rgba, with_alpha},
    },
};

const ICON_RADIUS: f32 = 12.0;

/// Returns whether `entity` has an audio source and nothing visible.
fn is_audio_only(entity: EntityRef) -> bool {
    get_entity_icon(entity).unicode() == Icon::Volume2.unicode()
}

impl ViewportProjection<'_, '_> {
    /// Draws the 2D grid. `spacing` is multiplied by four until the lines are far enough apart on
    /// screen.
    pub(super) fn draw_grid(&self, camera: &Camera2D, spacing: f32) {
        let Some(visible_rect) = Rect2D::from_points(
            camera.viewport().corners().map(|corner| camera.screen_to_world(corner)),
        ) else {
            return;
        };
        let steps = std::iter::successors(Some(spacing), |step| Some(step * 4.0));
        let Some(step) = steps.take(32).find(|step| step * camera.zoom() >= self.gui.px(14.0))
        else {
            return;
        };
        for axis in 0..2 {
            let first = (visible_rect.min()[axis] / step).ceil() as i64;
            let last = (visible_rect.max()[axis] / step).floor() as i64;
            for index in (first..=last).take(2000) {
                let color = if index == 0 {
                    with_alpha(theme::AXES[1 - axis], 0.55)
                } else {
                    [0.6, 0.62, 0.68, if index % 4 == 0 { 0.2 } else { 0.1 }]
                };
                let [from, to] = [visible_rect.min(), visible_rect.max()].map(|mut end| {
                    end[axis] = index as f32 * step;
                    (camera.world_to_screen(end) + self.area.min()).map(f32::floor)
                });
                self.gui.draw_line(from, to, color, 1.0);
            }
        }
    }

    /// Draws the icons of cameras, lights and audio sources, and returns the entity whose icon is
    /// under the mouse.
    pub(super) fn draw_icons(&self, world: &World, context: &EditorContext) -> Option<EntityId> {
        // In play mode, a camera's icon would cover its follow target.
        let ids_2d = world
            .query::<(EntityId, &Camera2DComponent)>()
            .filter(|(_, camera)| camera.follow.is_none() || !context.is_playing())
            .map(|(id, _)| id)
            .filter(|_| !self.is_3d);
        let ids_3d = (world.query::<(EntityId, &Camera3DComponent)>().map(|(id, _)| id))
            .chain(world.query::<(EntityId, &Light)>().map(|(id, _)| id));
        let is_invisible = |id: &EntityId| world.entity(*id).is_some_and(is_audio_only);
        let mut nearest = None;
        let radius = self.gui.px(ICON_RADIUS);
        for entity in ids_2d
            .chain(ids_3d.filter(|_| self.is_3d))
            .chain(world.query::<(EntityId, &AudioSource)>().map(|(id, _)| id).filter(is_invisible))
            .filter_map(|id| world.entity(id))
            .filter(|entity| !entity.is_hidden())
        {
            let Some(center) = self
                .project(entity.world_transform().translation())
                .filter(|&screen_point| self.area.contains(screen_point))
            else {
                continue;
            };

            self.gui
                .get_window_draw_list()
                .add_circle(Point::from(center), radius, with_alpha(theme::BACKDROP, 0.75))
                .filled(true)
                .build();
            self.gui.draw_icon(
                get_entity_icon(entity),
                center,
                if context.selection.contains(entity.id()) { theme::ACCENT } else { theme::TEXT },
            );
            self.gui.mark_area(
                format_args!("icon:{}", get_display_name(entity)),
                Rect2D::from_corners(center, center),
            );
            let distance = (center - self.gui.mouse_position()).norm();
            if distance <= nearest.map_or(radius, |(best, _)| best)
                && !context.document.visibility.is_hidden_or_locked(entity)
            {
                nearest = Some((distance, entity.id()));
            }
        }
        nearest.map(|(_, id)| id)
    }

    /// Returns whether [`draw_icons`](Self::draw_icons) draws an icon for `entity`.
    pub(super) fn has_icon(&self, entity: EntityRef) -> bool {
        match self.is_3d {
            _ if is_audio_only(entity) => true,
            true => entity.get::<Camera3DComponent>().is_some() || entity.get::<Light>().is_some(),
            false => entity.get::<Camera2DComponent>().is_some(),
        }
    }

    /// Outlines the game's screen, in a scene that has a HUD.
    pub(super) fn draw_hud_frame(&self, world: &World) {
        if !self.is_3d && world.query::<&Anchor>().next().is_some() {
            let Staging { screen, world_from_screen, .. } = self.staging;
            let corners = Rect2D::from_corners(screen / -2.0, screen / 2.0).corners();
            let corners = corners.map(|corner| world_from_screen.transform_point(corner.push(0.0)));
            self.draw_polygon(&corners, with_alpha(theme::PREFAB, 0.8), 1.0);
            if let Some(corner) = self.project(corners[3]) {
                let label = Rect2D::new(
                    corner.x,
                    corner.y - self.gui.px(20.0),
                    self.gui.px(44.0),
                    self.gui.px(20.0),
                );
                self.gui.draw_box(label, with_alpha(theme::BACKDROP, 0.75), true);
                self.gui.draw_truncated_text("HUD", label, 0.5, theme::PREFAB);
            }
        }
    }

    /// Outlines the box around a sprite or mesh.
    pub(super) fn draw_bounds(&self, corners: [Vec3; 8], color: Rgba) {
        if corners[0] == corners[4] {
            self.draw_polygon(&[0, 1, 3, 2].map(|index| corners[index]), color, self.gui.px(1.0));
        } else {
            self.draw_wire_box(corners, color, self.gui.px(1.0));
        }
    }

    /// Draws the entity's button rectangle, audio range, camera frustum and light range.
    pub(super) fn draw_ranges(&self, world: &World, entity: EntityRef) {
        let color = with_alpha(theme::ACCENT, 0.7);
        let thickness = self.gui.px(1.0);
        if let Some(button) = entity.get::<Button>() {
            let corners = button
                .rect(entity)
                .corners()
                .map(|corner| self.get_drawn_transform(entity).transform_point(corner.push(0.0)));
            self.draw_polygon(&corners, theme::PREFAB, thickness);
        }
        if let Some(source) = entity.get::<AudioSource>().filter(|source| source.spatial) {
            self.draw_sphere(
                entity.world_transform().translation(),
                source.range,
                color,
                thickness,
            );
        }
        if let Some(component) = entity.get::<Camera2DComponent>() {
            let mut camera = Camera2D::new();
            camera.set_viewport(Rect2D::from_corners(Vec2::zeros(), self.staging.screen));
            component.configure(entity, &mut camera);
            camera.snap_to_target(world);
            self.draw_polygon(
                &camera.viewport().corners().map(|corner| camera.screen_to_world(corner).push(0.0)),
                color,
                thickness,
            );
            if let Some(bounds) = component.bounds {
                self.draw_polygon(
                    &bounds.corners().map(|corner| corner.push(0.0)),
                    with_alpha(theme::AXES[2], 0.8),
                    thickness,
                );
            }
        }
        if let Some(component) = entity.get::<Camera3DComponent>().filter(|_| self.is_3d) {
            let mut camera = Camera3D::new();
            component.configure(entity, &mut camera);
            // The far plane is usually too far away to give any sense of the shape.
            let max_depth = self.camera.units_per_pixel(camera.position()) * self.gui.px(160.0);
            camera.set_near_far(camera.near().min(max_depth / 2.0), camera.far().min(max_depth));
            let world_from_clip = camera.view_projection_matrix().try_inverse().unwrap_or_default();
            let clip = Aabb { min: Vec3::new(-1.0, -1.0, 0.0), max: Vec3::repeat(1.0) };
            self.draw_wire_box(
                clip.corners()
                    .map(|corner| world_from_clip.transform_point(&Point3::from(corner)).coords),
                color,
                thickness,
            );
        }
        if let Some(light) = entity.get::<Light>().filter(|_| self.is_3d) {
            self.draw_light_range(entity, light, color, thickness);
        }
    }

    fn draw_light_range(&self, entity: EntityRef, light: &Light, color: Rgba, thickness: f32) {
        let pose = entity.world_transform();
        let origin = pose.translation();
        let forward =
            Light::direction(&pose) * if entity.transform().scale.z < 0.0 { -1.0 } else { 1.0 };
        let tangent =
            forward.cross(&if forward.y.abs() < 0.9 { Vec3::y() } else { Vec3::x() }).normalize();
        let ring = |center, radius: f32| {
            compute_circle_points(center, tangent * radius, forward.cross(&tangent) * radius)
        };
        match light.kind {
            LightKind::Point => self.draw_sphere(origin, light.range, color, thickness),
            LightKind::Spot => {
                for (angle, color) in
                    [(light.inner_angle, with_alpha(color, 0.3)), (light.outer_angle, color)]
                {
                    let (sin, cos) = angle.min(light.outer_angle).to_radians().sin_cos();
                    let rim = ring(origin + forward * light.range * cos, light.range * sin);
                    self.draw_polygon(&rim, color, thickness);
                    for point in rim.into_iter().step_by(16) {
                        self.draw_line(origin, point, color, thickness);
                    }
                }
            }
            LightKind::Directional => {
                let unit = self.camera.units_per_pixel(origin) * self.gui.px(22.0);
                let rim = ring(origin, unit);
                self.draw_polygon(&rim, color, thickness);
                for point in rim.into_iter().step_by(8) {
                    self.draw_line(point, point + forward * unit * 5.0, color, thickness);
                }
            }
        }
    }

    /// Draws the orientation gizmo in the corner of the 3D view. Returns the yaw and pitch, in
    /// degrees, that look along the hovered axis.
    pub(super) fn draw_orientation_gizmo(&self) -> Option<(f32, f32)> {
        let gui = self.gui;
        let radius = gui.px(9.0);
        let center =
            Vec2::new(self.area.max().x, self.area.y) + Vec2::new(-gui.px(50.0), gui.px(50.0));
        let views =
            [(90.0, 0.0), (0.0, -89.9), (0.0, 0.0), (-90.0, 0.0), (0.0, 89.9), (180.0, 0.0)];
        let mut ends: [(usize, Vec3); 6] = std::array::from_fn(|index| {
            (
                index,
                self.camera.view_matrix().column(index % 3).xyz()
                    * if index < 3 { 1.0 } else { -1.0 },
            )
        });
        ends.sort_by(|(_, a), (_, b)| a.z.total_cmp(&b.z));
        let mut hovered = None;
        for (index, direction) in ends {
            let end = center + Vec2::new(direction.x, -direction.y) * gui.px(30.0);
            let name = ["X", "Y", "Z"][index % 3];
            let is_hovered = (end - gui.mouse_position()).norm() <= radius;
            let color = if is_hovered {
                theme::TEXT
            } else {
                with_alpha(theme::AXES[index % 3], if index < 3 { 1.0 } else { 0.35 })
            };
            let area = Rect2D::from_corners(end.add_scalar(-radius), end.add_scalar(radius));
            if index < 3 {
                gui.draw_line(center, end, color, gui.px(2.0));
            }
            gui.get_window_draw_list()
                .add_circle(Point::from(end), radius, color)
                .filled(true)
                .build();
            gui.draw_truncated_text(if index < 3 { name } else { "" }, area, 0.5, theme::BACKDROP);
            gui.mark_area(
                format_args!("view from {}{name}", if index < 3 { "+" } else { "-" }),
                area,
            );
            hovered = if is_hovered { Some(views[index]) } else { hovered };
        }
        hovered
    }
}
