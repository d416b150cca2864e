//! Render targets, offscreen or wrapped, and pixel readback.

use caffeine_math::{linear_from_srgb_byte, srgb_byte_from_linear};

use super::{device::RenderDevice, error::RenderError, image::Image, pipeline};

/// A texture to draw into.
#[derive(Clone, Debug)]
pub struct RenderTarget {
    texture: wgpu::Texture,
    view: wgpu::TextureView,
}

impl RenderTarget {
    /// The format of offscreen targets. Blending happens in linear light, and sRGB is stored.
    pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

    /// Creates an offscreen target, which can also be sampled and read back.
    pub fn new(device: &RenderDevice, width: u32, height: u32) -> Result<Self, RenderError> {
        let limit = device.wgpu().limits().max_texture_dimension_2d.min(Image::MAX_SIDE);
        RenderError::check_size(width, height, limit)?;
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT
            | wgpu::TextureUsages::TEXTURE_BINDING
            | wgpu::TextureUsages::COPY_SRC;
        let texture = device.wgpu().create_texture(&wgpu::TextureDescriptor {
            view_formats: &[Self::FORMAT.remove_srgb_suffix()],
            ..pipeline::describe_texture_2d(
                "offscreen target",
                [width, height, 1],
                Self::FORMAT,
                usage,
            )
        });
        device.check().map(|()| Self::from_texture(texture))
    }

    /// Wraps an existing texture. Its format must be sRGB or floating-point, or colours will be too
    /// dark.
    pub fn from_texture(texture: wgpu::Texture) -> Self {
        Self { view: texture.create_view(&Default::default()), texture }
    }

    /// The width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        [self.texture.width(), self.texture.height()]
    }

    /// The wgpu texture.
    pub fn texture(&self) -> &wgpu::Texture {
        &self.texture
    }

    /// The view of the whole texture.
    pub fn view(&self) -> &wgpu::TextureView {
        &self.view
    }

    /// Begins a render pass on this target, viewed as `format`. `clear` is a premultiplied colour
    /// in the target's blending space; `None` keeps the existing contents.
    pub fn begin_pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        format: wgpu::TextureFormat,
        clear: Option<[f32; 4]>,
    ) -> wgpu::RenderPass<'a> {
        let other_view = (format != self.texture.format()).then(|| {
            self.texture.create_view(&wgpu::TextureViewDescriptor {
                format: Some(format),
                ..Default::default()
            })
        });
        let view = other_view.as_ref().unwrap_or(&self.view);
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(pipeline::create_color_attachment(view, clear))],
            ..Default::default()
        })
    }

    /// Waits for the GPU and returns the pixels of an offscreen target.
    pub fn read_back(&self, device: &RenderDevice) -> Result<Image, RenderError> {
        if self.texture.format() != Self::FORMAT {
            return Err(RenderError::device(format!(
                "read_back: expected the offscreen format {:?}, found {:?}",
                Self::FORMAT,
                self.texture.format()
            )));
        }
        let [width, height] = self.size();
        let stride = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = device.wgpu().create_buffer(&wgpu::BufferDescriptor {
            label: Some("read-back"),
            size: u64::from(stride) * u64::from(height),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let mut encoder = device.wgpu().create_command_encoder(&Default::default());
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(
            self.texture.as_image_copy(),
            destination,
            self.texture.size(),
        );
        device.queue().submit([encoder.finish()]);
        let (sender, receiver) = std::sync::mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
        device.wait()?;
        receiver.recv().map_err(RenderError::device)?.map_err(RenderError::device)?;

        let mut pixels = Vec::with_capacity(width as usize * height as usize * 4);
        for row in buffer.get_mapped_range(..).chunks(stride as usize) {
            pixels.extend_from_slice(&row[..width as usize * 4]);
        }
        for [color @ .., alpha] in pixels.as_chunks_mut::<4>().0 {
            if !matches!(alpha, 0 | 255) {
                let unpremultiply = |byte| linear_from_srgb_byte(byte) * 255.0 / f32::from(*alpha);
                *color = color.map(|byte| srgb_byte_from_linear(unpremultiply(byte)));
            }
        }
        Image::new(width, height, pixels)
    }
}
