//! `Gui`, the per-frame context that panels draw with.

use std::{
    cell::{Cell, RefCell},
    fmt::Display,
    ops::Deref,
};

use caffeine_math::{Rect2D, Vec2};
use caffeine_render::{Image, RenderTarget};
use imgui::Ui;

use super::{PhysicalKeys, UiImage, UiImages, fonts::TEXT_SIZE, raw, system_fonts::SystemFonts};

/// A position or size as ImGui takes it.
pub(crate) type Point = [f32; 2];

/// One ImGui frame, with the textures and fonts that panels need. It dereferences to [`Ui`].
pub struct Gui<'a> {
    ui: &'a Ui,
    textures: RefCell<(&'a mut imgui_wgpu::Renderer, &'a mut UiImages)>,
    widget_records: Option<&'a RefCell<Vec<WidgetRecord>>>,
    system_fonts: Option<&'a SystemFonts>,
    pub(super) physical_keys: Option<&'a PhysicalKeys>,
    scale: f32,
    /// The display's physical pixels per logical pixel. Unlike `scale`, it is not rounded to a
    /// font size.
    pub(crate) scale_factor: f32,
    is_redraw_requested: Cell<bool>,
    is_animating: Cell<bool>,
    /// Whether a text field has requested keyboard focus, which ImGui grants two frames later.
    pub(crate) is_focus_pending: Cell<bool>,
}

/// A widget's label and rectangle, recorded for tests.
pub(crate) struct WidgetRecord {
    pub(crate) label: String,
    pub(crate) rect: Rect2D,
}

impl<'a> Gui<'a> {
    /// Wraps a frame of the game's own ImGui context. Call it once, at the start of the frame.
    /// [`ImGuiIntegration::begin_frame`](crate::ImGuiIntegration::begin_frame) does this itself.
    pub fn new(
        ui: &'a Ui,
        renderer: &'a mut imgui_wgpu::Renderer,
        images: &'a mut UiImages,
    ) -> Self {
        images.free_dropped(renderer);
        let scale = ui.current_font_size() / TEXT_SIZE;
        Self {
            ui,
            textures: RefCell::new((renderer, images)),
            widget_records: None,
            system_fonts: None,
            physical_keys: None,
            scale,
            scale_factor: 1.0,
            is_redraw_requested: Cell::new(false),
            is_animating: Cell::new(false),
            is_focus_pending: Cell::new(false),
        }
    }

    pub(super) fn with_integration_state(
        self,
        system_fonts: &'a SystemFonts,
        items: Option<&'a RefCell<Vec<WidgetRecord>>>,
        physical_keys: Option<&'a PhysicalKeys>,
        scale_factor: f32,
    ) -> Self {
        Self {
            widget_records: items,
            physical_keys,
            system_fonts: Some(system_fonts),
            scale_factor,
            ..self
        }
    }

    /// Requests system fallback glyphs for the characters of `text` that the bundled font lacks.
    /// They are available from the next frame. It requires an
    /// [`ImGuiIntegration`](crate::ImGuiIntegration).
    pub fn request_glyphs(&self, text: &str) {
        if !text.is_ascii() && self.system_fonts.is_some_and(|fonts| fonts.request_glyphs(text)) {
            self.request_redraw();
        }
    }

    /// Lets a [`Driver`](crate::testing::Driver) find the last widget by `label`.
    pub fn mark(&self, label: impl Display) {
        if self.widget_records.is_some() && self.is_item_visible() {
            self.mark_area(label, self.item_rect());
        }
    }

    /// Returns whether another frame should follow without input, because of an animation, a drag
    /// or pending work.
    pub fn needs_another_frame(&self) -> bool {
        self.is_animating.get() || self.is_any_mouse_down() || self.has_pending_work()
    }

    /// Returns whether input or background work is pending.
    pub(crate) fn has_pending_work(&self) -> bool {
        self.is_redraw_requested.get() || raw::has_queued_input(self)
    }

    /// Requests another frame for pending work that will finish.
    pub fn request_redraw(&self) {
        self.is_redraw_requested.set(true);
    }

    /// Requests another frame for an activity that may never finish, such as a running game.
    pub(crate) fn request_continuous_redraw(&self) {
        self.is_animating.set(true);
    }

    pub(crate) fn mark_area(&self, label: impl Display, rect: Rect2D) {
        if let Some(items) = self.widget_records {
            items.borrow_mut().push(WidgetRecord { label: label.to_string(), rect });
        }
    }

    /// Converts `length` at scale 1 to physical pixels.
    pub fn px(&self, length: f32) -> f32 {
        (length * self.scale).round()
    }

    pub(crate) fn item_rect(&self) -> Rect2D {
        Rect2D::from_corners(self.item_rect_min().into(), self.item_rect_max().into())
    }

    pub(crate) fn mouse_position(&self) -> Vec2 {
        self.io().mouse_pos.into()
    }

    pub(crate) fn upload_image(&self, image: &Image) -> UiImage {
        let (renderer, images) = &mut *self.textures.borrow_mut();
        images.upload(renderer, image)
    }

    pub(crate) fn register_render_target(&self, target: &RenderTarget) -> UiImage {
        let (renderer, images) = &mut *self.textures.borrow_mut();
        images.register_texture(renderer, target.texture())
    }
}

impl Deref for Gui<'_> {
    type Target = Ui;

    fn deref(&self) -> &Ui {
        self.ui
    }
}
