//! The public API of the 2D renderer, which batches sprites, tiles and glyphs into shared draw
//! calls.

use caffeine_ecs::{AssetId, ChangeSet, Slot, World, profile};
use caffeine_math::{Affine, Color, Ray, Rect2D, Vec2, Vec3};

use super::{
    builtin_passes,
    frame_renderer::{FrameInputs, FrameRenderer},
};
use crate::{
    camera::{
        Camera, display::Display, frame_views::ViewState, settings::FrameSettings,
        staging::Staging, view::CameraView,
    },
    draw2d::{
        sprite::{DrawModifiers, QuadRenderer, SpriteRenderer},
        text::Font,
    },
    gpu::{device::RenderDevice, error::RenderError, stats::DrawStats, target::RenderTarget},
    texture::sprite_texture::SpriteTexture,
    ui::Button,
};

/// Draws sprites, tile maps, text and the HUD. Instance data is retained on the GPU, so the cost of
/// a frame depends on what changed and what is visible.
///
/// Sprites come from a world, through [`sync`](Self::sync), or one at a time through
/// [`submit`](Self::submit), or both. All textures up to 2048 pixels a side share one draw call.
pub struct BatchRenderer {
    pub(super) quads: QuadRenderer,
    /// The view that `draw` shows.
    pub(super) view_state: ViewState,
    frame: FrameRenderer,
    changes: ChangeSet,
}

impl BatchRenderer {
    /// Creates a renderer with no sprites and a default [`Camera2D`](crate::Camera2D).
    pub fn new(device: &RenderDevice) -> Self {
        Self {
            quads: QuadRenderer::new(device),
            view_state: ViewState::new(),
            frame: FrameRenderer::new(device, builtin_passes::create_2d_passes()),
            changes: Self::change_set(),
        }
    }

    /// Sets or replaces the sprite texture for `id`.
    pub fn set_texture(&mut self, id: AssetId, texture: &SpriteTexture) {
        self.quads.set_texture(id, texture);
    }

    /// Marks `id` as failed to load. Sprites that use it are drawn as a magenta checkerboard.
    pub fn set_texture_missing(&mut self, id: AssetId) {
        self.quads.set_texture_missing(id);
    }

    /// Frees a texture. If sprites still use it, [`wanted_textures`](Self::wanted_textures) lists
    /// it again.
    pub fn remove_texture(&mut self, id: AssetId) {
        self.quads.remove_texture(id);
    }

    /// The width and height of a texture that has been set.
    pub fn texture_size(&self, id: AssetId) -> Option<[u32; 2]> {
        self.quads.texture_size(id)
    }

    /// Returns the ids of the textures that sprites use and that are not set. Those sprites are
    /// drawn as grey squares.
    pub fn wanted_textures(&self) -> Vec<AssetId> {
        self.quads.list_requested_textures()
    }

    /// Sets or replaces the font for `id`.
    pub fn set_font(&mut self, id: AssetId, font: &Font) {
        self.quads.set_font(id, font);
    }

    /// Marks `id` as failed to load. Text that uses it is drawn in the bundled font.
    pub fn set_font_missing(&mut self, id: AssetId) {
        self.quads.set_font_missing(id);
    }

    /// Frees a font. If text still uses it, [`wanted_fonts`](Self::wanted_fonts) lists it again.
    pub fn remove_font(&mut self, id: AssetId) {
        self.quads.remove_font(id);
    }

    /// Returns the ids of the fonts that text uses and that are not set. That text is drawn in the
    /// bundled font.
    pub fn wanted_fonts(&self) -> Vec<AssetId> {
        self.quads.list_requested_fonts()
    }

    /// Copies the view of `camera` for subsequent draws. The HUD fills its viewport.
    pub fn set_camera(&mut self, camera: &(impl Camera + ?Sized)) {
        self.view_state.view = CameraView::from_camera(camera);
    }

    /// Sets how subsequent draws are scaled to their targets. Camera viewports are then in design
    /// pixels.
    pub fn set_display(&mut self, display: Display) {
        self.view_state.display = display;
        self.quads.set_pixel_art(display.pixel_art);
    }

    /// Sets the display's physical pixels per logical pixel for subsequent draws. The default is 1.
    /// See [`Display::fit_scaled`].
    pub fn set_scale_factor(&mut self, scale_factor: f32) {
        self.view_state.scale_factor = scale_factor;
    }

    /// With `Some(staging)`, draws for an editor's free camera. With `None`, draws as the game
    /// does.
    ///
    /// While editing, nothing is scaled or snapped, and each entity is drawn at its
    /// [drawn transform](Staging::compute_drawn_transform). The HUD is hidden from a perspective camera.
    pub fn set_editing(&mut self, staging: Option<Staging>) {
        self.view_state.staging = staging;
    }

    /// Applies the changes to `world` since the last call. If `world` is a different world, the
    /// previous one's sprites are removed.
    pub fn sync(&mut self, world: &mut World) {
        let mut changes = std::mem::take(&mut self.changes);
        world.apply_changes(&mut changes, |part| self.apply(part));
        self.changes = changes;
    }

    /// Creates a change set that watches the components that [`apply`](Self::apply) needs. It
    /// collects a large world [in parts](ChangeSet::with_batch_size).
    pub fn change_set() -> ChangeSet {
        DrawModifiers::watch_components(
            ChangeSet::new().watch::<SpriteRenderer>().watch::<Button>().with_batch_size(1 << 15),
        )
    }

    /// Like [`sync`](Self::sync), for a world on another thread. Use one change set, and apply it
    /// each time it is filled, in order.
    pub fn apply(&mut self, changes: &ChangeSet) {
        let _scope = profile::scope("Apply sprite changes");
        self.quads.apply(changes, Button::tint);
    }

    /// Returns the last pose applied to the entity in `slot`, for an
    /// [`Interpolator`](caffeine_ecs::Interpolator). A sprite's pose has a zero Z axis.
    #[inline]
    pub fn pose(&self, slot: Slot) -> Option<Affine> {
        self.quads.pose(slot)
    }

    /// Adds a sprite to the next draw only. At equal layer and z, it covers the world's sprites and
    /// those submitted before it.
    pub fn submit(&mut self, sprite: &SpriteRenderer, world_from_local: &Affine) {
        self.quads.submit(sprite, world_from_local);
    }

    /// Draws every sprite in view into the camera's viewport. A `background` clears the whole target
    /// first; `None` draws over what is there.
    pub fn draw(
        &mut self,
        target: &RenderTarget,
        background: impl Into<Option<Color>>,
    ) -> Result<DrawStats, RenderError> {
        let background = background.into();
        let settings =
            FrameSettings { background: background.unwrap_or(Color::BLACK), ..Default::default() };
        self.frame.draw(FrameInputs {
            target,
            settings: &settings,
            clears_target: background.is_some(),
            views: &[self.view_state],
            quads: &mut self.quads,
            meshes: None,
        })
    }

    /// Returns the slot of the topmost sprite, tile map or text at `point` in the world's XY plane.
    /// One that is opaque at `point` takes priority over transparent ones.
    pub fn pick(&self, point: Vec2) -> Option<Slot> {
        let ray = Ray::new(point.push(0.0), -Vec3::z());
        Some(self.quads.cast_ray(&self.view_state, ray, f32::MIN..=f32::MAX, &|_| true)?.slot)
    }

    /// Returns the local-space bounds of an entity's sprite, occupied cells and text block.
    pub fn local_bounds(&self, slot: Slot) -> Option<Rect2D> {
        self.quads.local_bounds(slot)
    }
}
