//! The Viewport panel, which shows the edited scene or the running game.

mod camera;
mod colliders;
mod drops;
mod editing;
mod gizmo;
mod mouse;
mod overlay;
mod paint_target;
mod tile_painter;
mod toolbar;
mod view;
mod viewport_renderer;

use caffeine_ecs::{EntityRef, World};
use caffeine_math::{Aabb, Rect2D, Vec2, Vec3};
use caffeine_render::{DrawStats, RenderDevice, RenderTarget};
use imgui::ButtonFlags;

pub use self::camera::ViewportCamera;
use self::{
    drops::PendingDrops, mouse::MouseController, tile_painter::TilePainter,
    viewport_renderer::ViewportRenderer,
};
use super::{Panel, PanelFrame, has_keyboard_focus};
use crate::{
    commands::panel_titles,
    context::{EditorContext, EditorRequest},
    gui::{DockArea, Gui, Point, raw, theme},
};

/// The maximum number of outlines per frame. More would be slow and unreadable.
const MAX_OUTLINES: usize = 2000;

/// The initial configuration of a [`SceneViewport`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Config {
    /// The image width in pixels. It tracks the panel's size once the panel is shown.
    pub width: u32,
    /// The image height in pixels.
    pub height: u32,
    /// Whether the grid is drawn.
    pub show_grid: bool,
    /// The distance between the 2D grid's lines, in world units.
    pub grid_spacing: f32,
}

impl Default for Config {
    fn default() -> Self {
        Self { width: 1280, height: 720, show_grid: true, grid_spacing: 64.0 }
    }
}

/// Renders a world offscreen and shows the image, with picking, gizmos and asset drag and drop.
pub struct SceneViewport {
    /// The image size and grid settings.
    pub config: Config,
    /// Whether every collider is outlined, rather than only the selection's.
    pub shows_colliders: bool,
    renderer: ViewportRenderer,
    pointer: MouseController,
    painter: TilePainter,
    drops: PendingDrops,
    area: Rect2D,
    is_hovered: bool,
    /// Whether the game view was drawn in this frame.
    is_game_view: bool,
    /// The generation of the scene to frame once its assets have loaded.
    pending_frame_generation: Option<u64>,
}

impl SceneViewport {
    /// The window title.
    pub const TITLE: &str = panel_titles::VIEWPORT;

    /// Creates a viewport.
    pub fn new(device: &RenderDevice, config: Config) -> Self {
        Self {
            config,
            shows_colliders: false,
            renderer: ViewportRenderer::new(device),
            pointer: MouseController::default(),
            painter: TilePainter::default(),
            drops: PendingDrops::default(),
            area: Rect2D::default(),
            is_hovered: false,
            is_game_view: false,
            pending_frame_generation: None,
        }
    }

    /// Returns whether the mouse was over the image in the last frame.
    pub fn is_hovered(&self) -> bool {
        self.is_hovered
    }

    /// Returns the image's screen rectangle in the last frame.
    pub fn area(&self) -> Rect2D {
        self.area
    }

    /// Returns the render target with the last rendered image, without gizmos.
    pub fn target(&self) -> Option<&RenderTarget> {
        self.renderer.target()
    }

    /// Returns the statistics of the last render.
    pub fn stats(&self) -> DrawStats {
        self.renderer.stats
    }

    /// Draws the panel alone for one frame. Sets the viewport size of `camera`, and applies the
    /// user's navigation to it.
    pub fn render(
        &mut self,
        gui: &Gui,
        world: &mut World,
        camera: &mut ViewportCamera,
        context: &mut EditorContext,
    ) {
        PanelFrame { camera: Some(camera), ..PanelFrame::new(world, context) }.render(gui, self);
    }

    /// Runs one frame of the game view: forwards input to the game, and renders through its camera.
    fn draw_game_view(
        &mut self,
        gui: &Gui,
        mirror: &mut World,
        context: &mut EditorContext,
        has_keyboard: bool,
    ) {
        let has_keyboard = has_keyboard && !raw::has_popup(gui);
        context.play.forward_input(gui, Some(self.area), has_keyboard);
        self.renderer.draw_game(gui, mirror, context);
        if !has_keyboard {
            view::draw_caption(gui, self.area, "Click here to give the game the keyboard");
        }
    }

    /// Fills the window with the image, and places an invisible button over it.
    fn draw_image(&mut self, gui: &Gui, context: &mut EditorContext) {
        // An even size puts whole world positions on whole pixels.
        let size = Vec2::from(gui.content_region_avail())
            .map(|side| ((side / 2.0).floor() * 2.0).max(2.0));
        let corner = Vec2::from(gui.cursor_screen_pos()).map(f32::round);
        self.area = Rect2D::from_corners(corner, corner + size);
        self.config.width = size.x as u32;
        self.config.height = size.y as u32;
        if let Some(image) =
            self.renderer.prepare_target(gui, [self.config.width, self.config.height], context)
        {
            gui.get_window_draw_list()
                .add_image(image, Point::from(corner), Point::from(corner + size))
                .build();
        }
        let buttons = ButtonFlags::MOUSE_BUTTON_LEFT
            | ButtonFlags::MOUSE_BUTTON_RIGHT
            | ButtonFlags::MOUSE_BUTTON_MIDDLE;
        gui.invisible_button_flags("scene", Point::from(size), buttons);
        gui.mark("viewport");
        self.is_hovered = gui.is_item_hovered();
    }

    /// Frames the selection and its descendants, or the whole scene if nothing is selected.
    fn frame_selection(
        &mut self,
        world: &mut World,
        camera: &mut ViewportCamera,
        context: &EditorContext,
    ) {
        self.renderer.sync(world, context.play.active_session());
        let roots = context.selection.collect_roots(world);
        let staging = context.get_staging(world);
        let roots = || {
            roots
                .iter()
                .filter_map(|&id| world.entity(id))
                .chain(roots.is_empty().then(|| world.scene()))
        };
        let corners = roots()
            .flat_map(EntityRef::subtree)
            .filter_map(|entity| self.renderer.get_world_corners(&staging, entity))
            .flatten();
        let origins = || {
            Aabb::from_points(
                roots().map(|root| staging.compute_drawn_transform(root).translation()),
            )
        };
        if let Some(bounds) = Aabb::from_points(corners).or_else(origins) {
            camera.frame_bounds(bounds);
        }
    }
}

impl Panel for SceneViewport {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn default_dock_area(&self) -> DockArea {
        DockArea::Center
    }

    fn update(&mut self, gui: &Gui, PanelFrame { world, context, camera, .. }: PanelFrame) {
        let Some(camera) = camera else { return };

        self.is_hovered = false;
        context.tools.focus_point = camera.focus_point();
        self.renderer.receive_assets(gui, &mut self.drops, context);
        self.drops.update(gui, world, context);
        for request in std::mem::take(&mut context.requests) {
            match request {
                EditorRequest::Instantiate(asset) => {
                    self.drops.instantiate(world, camera, context, asset, None)
                }
                EditorRequest::ImportMap(path) => {
                    self.drops.import_map(context, path, Vec3::zeros())
                }
                EditorRequest::FrameSelection => self.frame_selection(world, camera, context),
                EditorRequest::FrameOnceLoaded => {
                    self.pending_frame_generation = Some(context.document.scene_generation)
                }
                EditorRequest::Reveal(id) => {
                    if let Some(entity) = world.entity(id) {
                        camera.reveal_point(
                            context
                                .get_staging(world)
                                .compute_drawn_transform(entity)
                                .translation()
                                .xy(),
                        );
                    }
                }
                other_request => {
                    context.requests.push(other_request);
                    continue;
                }
            }
            gui.request_redraw();
        }
        self.is_game_view = false;
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { world, context, camera, .. }: PanelFrame) {
        let Some(camera) = camera else { return };

        let has_keyboard = has_keyboard_focus(gui);
        toolbar::draw_toolbar(
            gui,
            world,
            &mut self.config,
            &mut self.shows_colliders,
            camera,
            context,
        );
        let flags = imgui::WindowFlags::NO_SCROLLBAR | imgui::WindowFlags::NO_SCROLL_WITH_MOUSE;
        gui.child_window("picture").flags(flags).build(|| {
            self.draw_image(gui, context);
            self.is_game_view = context.play.displayed_session().is_some();
            if self.is_game_view {
                self.draw_game_view(gui, world, context, has_keyboard)
            } else {
                self.draw_edit_view(gui, world, camera, context);
                let loaded =
                    self.pending_frame_generation.take_if(|_| context.assets.progress().is_none());
                if loaded == Some(context.document.scene_generation) {
                    self.frame_selection(world, camera, context);
                    gui.request_redraw();
                }
            }
            if context.play.active_session().is_some() {
                gui.draw_box(self.area, theme::ACCENT, false);
            }
        });
    }

    fn finish_frame(&mut self, gui: &Gui, PanelFrame { context, .. }: PanelFrame) {
        if !self.is_game_view {
            context.play.forward_input(gui, None, false);
        }
    }
}
