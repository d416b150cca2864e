//! The wgpu device and queue, with adapter selection and error capture.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::error::RenderError;

/// A graphics device and its queue. Clones share them.
#[derive(Clone, Debug)]
pub struct RenderDevice {
    device: wgpu::Device,
    queue: wgpu::Queue,
    uncaptured_error: Arc<Mutex<Option<String>>>,
    lost_message: Arc<OnceLock<String>>,
}

impl RenderDevice {
    /// Opens the best adapter, without a window. wgpu's variables, such as `WGPU_BACKEND`, apply.
    pub fn new() -> Result<Self, RenderError> {
        Self::from_adapter(&Self::find_adapter(&Self::create_instance(), None)?)
    }

    /// Creates a device that validates commands and copies buffers but draws nothing. It needs no
    /// adapter, and is used to measure the CPU cost of a frame.
    pub fn noop() -> Self {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::NOOP;
        descriptor.backend_options.noop.enable = true;
        descriptor.flags = wgpu::InstanceFlags::empty();
        let adapter = Self::find_adapter(&wgpu::Instance::new(descriptor), None);
        adapter
            .and_then(|adapter| Self::from_adapter(&adapter))
            .expect("the no-op backend is built in")
    }

    /// Wraps a device that the caller created. Its error handlers are not replaced.
    pub fn from_wgpu(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self { device, queue, uncaptured_error: Arc::default(), lost_message: Arc::default() }
    }

    /// The wgpu device.
    pub fn wgpu(&self) -> &wgpu::Device {
        &self.device
    }

    /// The wgpu queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// Blocks until all submitted GPU work has completed.
    pub fn wait(&self) -> Result<(), RenderError> {
        // wgpu panics when polling a lost device.
        self.check()?;
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(RenderError::device)?;
        self.check()
    }

    /// Returns the first uncaptured wgpu error since the last call. wgpu would otherwise panic on
    /// it.
    ///
    /// After the device is lost, every call returns an error.
    pub fn check(&self) -> Result<(), RenderError> {
        let uncaptured_error =
            self.uncaptured_error.lock().unwrap_or_else(PoisonError::into_inner).take();
        self.lost_message
            .get()
            .cloned()
            .or(uncaptured_error)
            .map(RenderError::Device)
            .map_or(Ok(()), Err)
    }

    /// Makes the next [`check`](Self::check) return `message`, unless an earlier error is pending.
    pub(super) fn report_error(&self, message: String) {
        self.uncaptured_error.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(message);
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.lost_message.get().is_some()
    }

    pub(crate) fn create_instance() -> wgpu::Instance {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::PRIMARY;
        wgpu::Instance::new(descriptor.with_env())
    }

    pub(crate) fn find_adapter(
        instance: &wgpu::Instance,
        compatible_surface: Option<&wgpu::Surface>,
    ) -> Result<wgpu::Adapter, RenderError> {
        let preference = wgpu::PowerPreference::from_env();
        let options = wgpu::RequestAdapterOptions {
            power_preference: preference.unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface,
            force_fallback_adapter: false,
        };
        let adapter = pollster::block_on(instance.request_adapter(&options));
        adapter.map_err(|error| RenderError::NoAdapter(error.to_string()))
    }

    pub(crate) fn from_adapter(adapter: &wgpu::Adapter) -> Result<Self, RenderError> {
        let descriptor =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let result = pollster::block_on(adapter.request_device(&descriptor));
        let (device, queue) = result.map_err(RenderError::device)?;
        let this = Self::from_wgpu(device, queue);
        let (uncaptured_error, lost_message) =
            (Arc::clone(&this.uncaptured_error), Arc::clone(&this.lost_message));
        this.device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            let mut uncaptured_error =
                uncaptured_error.lock().unwrap_or_else(PoisonError::into_inner);
            uncaptured_error.get_or_insert_with(|| error.to_string());
        }));
        this.device.set_device_lost_callback(move |reason, message| {
            let message = if message.is_empty() { format!("{reason:?}") } else { message };
            lost_message.get_or_init(|| format!("the device was lost ({message})"));
        });
        Ok(this)
    }
}
