//! A window's swapchain and the frames acquired from it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{device::RenderDevice, error::RenderError, target::RenderTarget};

/// How long a lost surface may fail to be recreated before that is reported as an error.
const RECOVERY_TIMEOUT: Duration = Duration::from_secs(30);

/// The wgpu surface of a window, with the device that presents to it. A lost surface is recreated.
pub struct WindowSurface {
    device: RenderDevice,
    /// `None` from its loss until it is recreated.
    surface: Option<wgpu::Surface<'static>>,
    instance: wgpu::Instance,
    window: Arc<dyn wgpu::DisplayAndWindowHandle>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    /// When the surface was lost, unless a frame has been acquired since.
    lost_at: Option<Instant>,
}

/// One frame of a [`WindowSurface`]. Dropping it also presents it.
pub struct WindowFrame {
    texture: Option<wgpu::SurfaceTexture>,
    target: RenderTarget,
}

impl WindowSurface {
    /// Opens the best adapter that can present to `window`, such as an `Arc` of a winit window.
    pub fn new(window: impl wgpu::DisplayAndWindowHandle + 'static) -> Result<Self, RenderError> {
        let window: Arc<dyn wgpu::DisplayAndWindowHandle> = Arc::new(window);
        let instance = RenderDevice::create_instance();
        let no_adapter = |cause: &dyn ToString| RenderError::NoAdapter(cause.to_string());
        let surface =
            instance.create_surface(Arc::clone(&window)).map_err(|error| no_adapter(&error))?;
        let adapter = RenderDevice::find_adapter(&instance, Some(&surface))?;
        let config = surface.get_default_config(&adapter, 1, 1);
        let mut config = config
            .ok_or_else(|| no_adapter(&"the adapter cannot present to this window's surface"))?;
        let formats = surface.get_capabilities(&adapter).formats;
        config.format =
            formats.into_iter().find(|format| format.is_srgb()).unwrap_or(config.format);
        config.view_formats = vec![config.format.remove_srgb_suffix()];
        config.present_mode = wgpu::PresentMode::AutoVsync;
        let device = RenderDevice::from_adapter(&adapter)?;
        Ok(Self {
            device,
            surface: Some(surface),
            instance,
            window,
            config,
            is_configured: false,
            lost_at: None,
        })
    }

    /// The device that draws to it.
    pub fn device(&self) -> &RenderDevice {
        &self.device
    }

    /// The format of its frames.
    pub fn format(&self) -> wgpu::TextureFormat {
        self.config.format
    }

    /// Returns whether the surface was lost and has not produced a frame since. Keep calling
    /// [`next_frame`](Self::next_frame), which recreates it.
    pub fn is_lost(&self) -> bool {
        self.lost_at.is_some()
    }

    /// Acquires the next frame at the given size. Returns `None` if the frame should be skipped,
    /// such as when the window is minimised or the surface must be reconfigured. It also returns
    /// `None` once the device is lost; call [`RenderDevice::check`] to detect that, or a surface
    /// that cannot be recreated.
    pub fn next_frame(&mut self, width: u32, height: u32) -> Option<WindowFrame> {
        let limit = self.device.wgpu().limits().max_texture_dimension_2d;
        RenderError::check_size(width, height, limit).ok()?;
        match self.acquire_texture(width, height) {
            Ok(texture) => {
                self.lost_at = None;
                let target = RenderTarget::from_texture(texture.as_ref()?.texture.clone());
                Some(WindowFrame { target, texture })
            }
            Err(_) if self.device.is_lost() => None,
            Err(cause) => {
                // A window can have only one surface, so the old one is dropped first.
                self.surface = None;
                self.is_configured = false;
                if self.lost_at.get_or_insert_with(Instant::now).elapsed() > RECOVERY_TIMEOUT {
                    self.device.report_error(format!("cannot recreate the surface: {cause}"));
                }
                None
            }
        }
    }

    /// Returns the next texture, `None` to skip the frame, or the reason that the surface is lost.
    fn acquire_texture(
        &mut self,
        width: u32,
        height: u32,
    ) -> Result<Option<wgpu::SurfaceTexture>, String> {
        use wgpu::CurrentSurfaceTexture::{Lost, Suboptimal, Success};

        let surface = match &mut self.surface {
            Some(surface) => surface,
            none => {
                let surface = self.instance.create_surface(Arc::clone(&self.window));
                none.insert(surface.map_err(|error| error.to_string())?)
            }
        };
        if !self.is_configured || (width, height) != (self.config.width, self.config.height) {
            (self.config.width, self.config.height) = (width, height);
            // wgpu reports the configuration of a lost surface as a validation error.
            let scope = self.device.wgpu().push_error_scope(wgpu::ErrorFilter::Validation);
            surface.configure(self.device.wgpu(), &self.config);
            if let Some(error) = pollster::block_on(scope.pop()) {
                return Err(error.to_string());
            }
        }
        if self.device.is_lost() {
            return Ok(None);
        }
        let current = surface.get_current_texture();
        self.is_configured = matches!(current, Success(_));
        match current {
            Success(texture) | Suboptimal(texture) => Ok(Some(texture)),
            Lost => Err("the window system reports it as lost".into()),
            _ => Ok(None),
        }
    }
}

impl Drop for WindowSurface {
    fn drop(&mut self) {
        // A lost device cannot release its last frame, and wgpu panics when it drops a surface with
        // an acquired frame. Leak the surface instead.
        if self.device.is_lost() {
            std::mem::forget(self.surface.take());
        }
    }
}

impl WindowFrame {
    /// Returns the render target of this frame.
    pub fn target(&self) -> &RenderTarget {
        &self.target
    }

    /// Presents the frame.
    pub fn present(self) {
        drop(self);
    }
}

impl Drop for WindowFrame {
    fn drop(&mut self) {
        // wgpu would otherwise discard the texture, which panics on a lost device.
        if let Some(texture) = self.texture.take() {
            texture.present();
        }
    }
}
