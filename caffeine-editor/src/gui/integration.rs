//! Owns the ImGui context and its wgpu renderer, and runs the frame lifecycle.

use std::{
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use caffeine_render::{RenderDevice, RenderError, RenderTarget};
use imgui::{BackendFlags, ConfigFlags};
use imgui_wgpu::RendererConfig;

use super::{Gui, PhysicalKeys, UiImages, WidgetRecord, fonts, system_fonts::SystemFonts, theme};

/// An application that draws with ImGui each frame, in a window or under a
/// [`Driver`](crate::testing::Driver).
pub trait App {
    /// Runs work that needs the ImGui context outside a frame, such as loading a layout.
    fn between_frames(&mut self, _imgui: &mut ImGuiIntegration) {}

    /// Builds one frame.
    fn draw_frame(&mut self, gui: &Gui);
}

/// An ImGui context with the editor's theme, and its renderer. It is independent of any window:
/// supply input through [`context_mut`](Self::context_mut). Sizes are in physical pixels.
///
/// ImGui allows one context in a process at a time.
pub struct ImGuiIntegration {
    context: imgui::Context,
    renderer: imgui_wgpu::Renderer,
    images: UiImages,
    device: RenderDevice,
    /// ImGui's colours are designed for gamma-space blending, so targets are viewed without sRGB.
    format: wgpu::TextureFormat,
    default_style: imgui::Style,
    scale: f32,
    system_fonts: SystemFonts,
    /// The window's keys, if there is a window.
    pub(crate) physical_keys: Option<PhysicalKeys>,
    /// The labelled widgets of the last frame. It is `Some` only under a test driver.
    pub(crate) widget_records: Option<RefCell<Vec<WidgetRecord>>>,
}

impl ImGuiIntegration {
    /// Creates an integration that draws to targets of `format`, at scale 1.
    pub fn new(device: &RenderDevice, format: wgpu::TextureFormat) -> Self {
        let mut context = imgui::Context::create();
        context.set_ini_filename(None);
        let io = context.io_mut();
        io.config_flags |= ConfigFlags::DOCKING_ENABLE;
        // The renderer supports vertex offsets but does not set this flag, without which a window's
        // vertex count is capped.
        io.backend_flags |= BackendFlags::RENDERER_HAS_VTX_OFFSET;
        io.config_windows_move_from_title_bar_only = true;
        io.config_drag_click_to_input_text = true;
        // A blinking cursor would keep an idle editor drawing.
        io.config_input_text_cursor_blink = false;
        theme::apply_theme(context.style_mut());
        let system_fonts = SystemFonts::default();
        fonts::build_atlas(context.fonts(), 1.0, &system_fonts);

        let format = format.remove_srgb_suffix();
        let config = RendererConfig { texture_format: format, ..RendererConfig::new_srgb() };
        let renderer =
            imgui_wgpu::Renderer::new(&mut context, device.wgpu(), device.queue(), config);
        let images = UiImages::new(device, format);
        let default_style = *context.style();
        Self {
            context,
            renderer,
            images,
            device: device.clone(),
            format,
            default_style,
            scale: 1.0,
            system_fonts,
            physical_keys: None,
            widget_records: None,
        }
    }

    /// Returns the ImGui context, to which a platform layer sends input.
    pub fn context_mut(&mut self) -> &mut imgui::Context {
        &mut self.context
    }

    /// Scales text and spacing for `scale` physical pixels per logical pixel, clamped to the range
    /// 0.5 to 4.
    pub fn set_scale(&mut self, scale: f32) {
        let scale = scale.clamp(0.5, 4.0);
        if std::mem::replace(&mut self.scale, scale) != scale {
            *self.context.style_mut() = self.default_style;
            self.context.style_mut().scale_all_sizes(scale);
            self.reload_fonts();
        }
    }

    fn reload_fonts(&mut self) {
        // Clearing the atlas resets the ID of the texture that must be replaced.
        let texture = self.context.fonts().tex_id;
        fonts::build_atlas(self.context.fonts(), self.scale, &self.system_fonts);
        self.context.fonts().tex_id = texture;
        self.renderer.reload_font_texture(
            &mut self.context,
            self.device.wgpu(),
            self.device.queue(),
        );
    }

    /// Starts a frame of `size` pixels, `elapsed` after the last.
    pub fn begin_frame(&mut self, size: [u32; 2], elapsed: Duration) -> Gui<'_> {
        if self.system_fonts.resolve_fallbacks() {
            self.reload_fonts();
        }
        let io = self.context.io_mut();
        io.display_size = size.map(|side| side as f32);
        io.update_delta_time(elapsed.max(Duration::from_micros(1)));
        if let Some(items) = &self.widget_records {
            items.borrow_mut().clear();
        }
        Gui::new(self.context.new_frame(), &mut self.renderer, &mut self.images)
            .with_integration_state(
                &self.system_fonts,
                self.widget_records.as_ref(),
                self.physical_keys.as_ref(),
                self.scale,
            )
    }

    /// Ends the frame, and draws it over the contents of `target`.
    pub fn end_frame(&mut self, target: &RenderTarget) -> Result<(), RenderError> {
        if let Some(keys) = &mut self.physical_keys {
            keys.changes.clear();
        }
        let draw_data = self.context.render();
        self.device.check()?;
        if draw_data.draw_lists_count() > 0 {
            let (gpu, queue) = (self.device.wgpu(), self.device.queue());
            let mut encoder = gpu.create_command_encoder(&Default::default());
            let mut pass = target.begin_pass(&mut encoder, self.format, None);
            // ImGui's renderer panics if the device is lost while it grows a buffer.
            let draw = AssertUnwindSafe(|| self.renderer.render(draw_data, queue, gpu, &mut pass));
            let drawn = catch_unwind(draw).map_err(|_| {
                RenderError::Device("the device was lost while ImGui was rendering".into())
            })?;
            drop(pass);
            drawn.map_err(|error| RenderError::Device(error.to_string()))?;
            queue.submit([encoder.finish()]);
        }
        self.device.check()
    }
}
