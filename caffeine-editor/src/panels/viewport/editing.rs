//! The viewport's edit view, which renders through the editor camera.

use caffeine_assets::AssetType;
use caffeine_ecs::{EntityRef, World};
use caffeine_render::Text;

use super::{
    MAX_OUTLINES, SceneViewport, ViewportCamera, mouse,
    paint_target::PaintTarget,
    view::{self, ViewportProjection},
};
use crate::{
    context::EditorContext,
    context::EditorRequest,
    gui::{Gui, theme},
    panels::drag,
};

impl SceneViewport {
    /// Runs one frame of editing: applies mouse input to `world`, renders it, and draws the tools
    /// over it.
    pub(super) fn draw_edit_view(
        &mut self,
        gui: &Gui,
        world: &mut World,
        camera: &mut ViewportCamera,
        context: &mut EditorContext,
    ) {
        camera.set_size(self.area.size());
        self.pointer.navigate_camera(gui, camera, self.area);
        self.accept_drop(gui, world, camera, context);
        let mut view = self.create_view(gui, world, camera, context);
        let paint_target = PaintTarget::from_selection(view, world, context);
        let accepts_input = self.is_hovered && !self.pointer.is_navigating();
        self.painter.paint(paint_target.as_ref(), world, context, accepts_input);
        self.pointer.continue_drag(&view, world, context);
        // The drag may have moved the scene's camera or its follow target.
        view.staging = context.get_staging(world);
        self.renderer.draw_scene(&view, world, context, self.config.show_grid);
        if let Some(paint_target) = paint_target {
            self.config.show_grid.then(|| paint_target.draw_grid());
            return self.painter.draw_preview(&paint_target, context, accepts_input);
        }

        if self.config.show_grid && !camera.is_3d {
            view.draw_grid(&camera.camera_2d, self.config.grid_spacing);
        }
        let icon = view.draw_icons(world, context);
        self.draw_outlines(&view, world, context);
        let axis_view = camera
            .is_3d
            .then(|| view.draw_orientation_gizmo())
            .flatten()
            .filter(|_| self.is_hovered);
        self.pointer.handle_input(
            &view,
            world,
            context,
            &self.renderer,
            icon,
            axis_view.is_none() && self.is_hovered,
        );
        if let Some((yaw, pitch)) =
            axis_view.filter(|_| gui.is_mouse_clicked(imgui::MouseButton::Left))
        {
            camera.set_view_angles(yaw, pitch);
        }
    }

    fn create_view<'a, 'frame>(
        &self,
        gui: &'a Gui<'frame>,
        world: &World,
        camera: &'a ViewportCamera,
        context: &EditorContext,
    ) -> ViewportProjection<'a, 'frame> {
        let is_3d = camera.is_3d;
        let staging = context.get_staging(world);
        let is_pixel_art = context.manifest.display_settings().pixel_art && !is_3d;
        ViewportProjection {
            gui,
            camera: camera.active(),
            area: self.area,
            is_3d,
            staging,
            is_pixel_art,
        }
    }

    /// Draws the HUD frame, the colliders, and the bounds of the selected and hovered entities.
    fn draw_outlines(&self, view: &ViewportProjection, world: &World, context: &EditorContext) {
        view.draw_hud_frame(world);
        let hovered = context.hovered.or(self.pointer.hovered).and_then(|id| world.entity(id));
        let selected =
            context.selection.entities(world).rev().take(MAX_OUTLINES).map(|entity| (entity, 1.0));
        for (entity, alpha) in hovered.map(|entity| (entity, 0.35)).into_iter().chain(selected) {
            if let Some(corners) = self.renderer.get_world_corners(&view.staging, entity) {
                view.draw_bounds(corners, theme::with_alpha(theme::ACCENT, alpha));
            }
        }
        view.draw_colliders(world, context, self.shows_colliders);
        if let Some(primary) = context.selection.entities(world).next_back() {
            view.draw_ranges(world, primary);
        }
        if world.is_empty() {
            view::draw_caption(
                view.gui,
                view.area,
                "Drag an image or a model here from the Assets panel",
            );
        }
    }

    /// Handles a dropped asset or map. A script is attached to the entity under the mouse, and a
    /// font to the text under it. Any other drop creates an entity.
    fn accept_drop(
        &mut self,
        gui: &Gui,
        world: &mut World,
        camera: &mut ViewportCamera,
        context: &mut EditorContext,
    ) {
        let asset = drag::accept_asset_drop(gui, |_| true);
        let map = drag::accept_map_drop(gui, context.assets.catalog());
        if asset.is_none() && map.is_none() {
            return;
        }
        let view = self.create_view(gui, world, camera, context);
        let point = mouse::find_point_under_mouse(&view, world, &self.renderer, context);
        let kind = asset
            .and_then(|asset| context.assets.catalog().get_available_record(asset))
            .map(|record| record.kind);
        let accepts_asset = |entity: EntityRef| {
            !context.document.visibility.is_hidden_or_locked(entity)
                && (kind == Some(AssetType::Script)
                    || (kind == Some(AssetType::Font) && entity.get::<Text>().is_some()))
        };
        match (asset, self.renderer.pick(world, &view, accepts_asset)) {
            (Some(asset), Some((entity, _))) => context.attach_asset(world, asset, entity),
            (Some(asset), None) => {
                self.drops.instantiate(world, camera, context, asset, Some(point))
            }
            (None, _) => {
                if let Some(map) = map {
                    self.drops.import_map(context, map, point);
                }
            }
        }
        context.requests.push(EditorRequest::FocusPanel(Self::TITLE));
    }
}
