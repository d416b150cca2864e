//! Helpers that create wgpu pipelines, buffers, bind groups and attachments with shared defaults.

use bytemuck::Pod;
use wgpu::{BindingResource, BindingType, BufferBindingType};

use super::device::RenderDevice;

/// Depth is reversed: 1 at the near plane and 0 at the far plane, where float precision is highest.
pub(crate) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

pub(crate) const UNIFORM: BindingType = buffer_binding(BufferBindingType::Uniform);
pub(crate) const STORAGE: BindingType =
    buffer_binding(BufferBindingType::Storage { read_only: true });
pub(crate) const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

const fn buffer_binding(ty: BufferBindingType) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub(crate) const fn texture_binding(view_dimension: wgpu::TextureViewDimension) -> BindingType {
    let sample_type = wgpu::TextureSampleType::Float { filterable: true };
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

/// The attachment formats of a render pass, which its pipelines must match. Use it as the key of a
/// pipeline cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PassFormat {
    /// The format of the colour attachment. Only the pass of a shadow map has none.
    pub color: Option<wgpu::TextureFormat>,
    /// The sample count of every attachment.
    pub samples: u32,
    /// Whether there is a `Depth32Float` attachment, with 1 at the near plane and 0 at the far one.
    pub has_depth: bool,
    /// Whether the colour is linear exposed light, which is tone mapped later.
    pub is_hdr: bool,
    /// Whether alpha is the weight of tone mapping instead of the opacity: 1 for lit surfaces, and
    /// 0 for display-referred colour such as sprites and the background.
    pub has_tone_map_mask: bool,
}

impl PassFormat {
    /// Describes a single-sampled pass without depth or HDR.
    pub(crate) const fn new(color: Option<wgpu::TextureFormat>) -> Self {
        Self { color, samples: 1, has_depth: false, is_hdr: false, has_tone_map_mask: false }
    }

    /// Returns the colour target of a pipeline with the blend state `blend`.
    pub fn get_color_target(
        &self,
        blend: Option<wgpu::BlendState>,
    ) -> Option<wgpu::ColorTargetState> {
        self.color.map(|format| wgpu::ColorTargetState { blend, ..format.into() })
    }

    /// Returns the blend state for premultiplied colour that must not be tone mapped.
    pub fn get_display_referred_blend(&self) -> wgpu::BlendState {
        let mut blend = wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING;
        if self.has_tone_map_mask {
            blend.alpha.src_factor = wgpu::BlendFactor::Zero;
        }
        blend
    }

    /// Returns the state of a pipeline that tests depth, or `None` if there is no depth attachment.
    pub fn get_depth_state(&self, writes_depth: bool) -> Option<wgpu::DepthStencilState> {
        self.has_depth.then(|| wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(writes_depth),
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        })
    }

    /// Returns the multisample state of a pipeline.
    pub fn get_multisample_state(&self) -> wgpu::MultisampleState {
        wgpu::MultisampleState { count: self.samples, ..Default::default() }
    }
}

/// The settings that vary between render pipelines.
pub(crate) struct PipelineDescriptor<'a> {
    pub(crate) shader: &'a wgpu::ShaderModule,
    pub(crate) layouts: &'a [wgpu::BindGroupLayout],
    pub(crate) vertex_entry_point: &'a str,
    pub(crate) fragment_entry_point: Option<&'a str>,
    pub(crate) constants: &'a [(&'a str, f64)],
    pub(crate) vertex_buffers: &'a [wgpu::VertexBufferLayout<'a>],
    pub(crate) primitive: wgpu::PrimitiveState,
    pub(crate) color_writes: wgpu::ColorWrites,
    /// An opaque pipeline writes depth. Otherwise it blends premultiplied colour and only tests
    /// depth.
    pub(crate) is_opaque: bool,
    /// Whether blended colour is excluded from tone mapping.
    pub(crate) is_display_referred: bool,
}

impl<'a> PipelineDescriptor<'a> {
    /// Describes a blended, display-referred pipeline with the entry points `vertex` and
    /// `fragment` and no vertex buffers.
    pub(crate) fn new(
        shader: &'a wgpu::ShaderModule,
        layouts: &'a [wgpu::BindGroupLayout],
    ) -> Self {
        Self {
            shader,
            layouts,
            vertex_entry_point: "vertex",
            fragment_entry_point: Some("fragment"),
            constants: &[],
            vertex_buffers: &[],
            primitive: wgpu::PrimitiveState::default(),
            color_writes: wgpu::ColorWrites::ALL,
            is_opaque: false,
            is_display_referred: true,
        }
    }

    pub(crate) fn build(&self, device: &RenderDevice, format: PassFormat) -> wgpu::RenderPipeline {
        let layout = device.wgpu().create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &self.layouts.iter().map(Some).collect::<Vec<_>>(),
            ..Default::default()
        });
        let options =
            wgpu::PipelineCompilationOptions { constants: self.constants, ..Default::default() };
        let blend = if self.is_display_referred {
            format.get_display_referred_blend()
        } else {
            wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING
        };
        let target = format.get_color_target((!self.is_opaque).then_some(blend));
        let targets = Vec::from_iter(target.map(|target| {
            Some(wgpu::ColorTargetState { write_mask: self.color_writes, ..target })
        }));
        device.wgpu().create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.vertex_entry_point),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module: self.shader,
                entry_point: Some(self.vertex_entry_point),
                compilation_options: options.clone(),
                buffers: self.vertex_buffers,
            },
            fragment: self.fragment_entry_point.map(|entry_point| wgpu::FragmentState {
                module: self.shader,
                entry_point: Some(entry_point),
                compilation_options: options,
                targets: &targets,
            }),
            primitive: self.primitive,
            depth_stencil: format.get_depth_state(self.is_opaque),
            multisample: format.get_multisample_state(),
            multiview_mask: None,
            cache: None,
        })
    }
}

/// A value in a uniform buffer, which is uploaded only when it changes.
pub(crate) struct UniformBuffer<T> {
    value: T,
    buffer: wgpu::Buffer,
}

impl<T: Pod> UniformBuffer<T> {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        Self {
            value: T::zeroed(),
            buffer: device.create_buffer::<T>(1, wgpu::BufferUsages::UNIFORM),
        }
    }

    pub(crate) fn set(&mut self, device: &RenderDevice, value: T) {
        if bytemuck::bytes_of(&self.value) != bytemuck::bytes_of(&value) {
            device.queue().write_buffer(&self.buffer, 0, bytemuck::bytes_of(&value));
            self.value = value;
        }
    }

    pub(crate) fn binding(&self) -> BindingResource<'_> {
        self.buffer.as_entire_binding()
    }
}

impl RenderDevice {
    /// Creates a zeroed, writable buffer for `count` items.
    pub(crate) fn create_buffer<T>(&self, count: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.wgpu().create_buffer(&wgpu::BufferDescriptor {
            label: Some(std::any::type_name::<T>()),
            size: (count * size_of::<T>()) as u64,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// Creates a buffer that contains `items`. wgpu's `create_buffer_init` panics on a lost device.
    pub(crate) fn create_buffer_with_data<T: Pod>(
        &self,
        items: &[T],
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        let buffer = self.create_buffer::<T>(items.len(), usage);
        self.queue().write_buffer(&buffer, 0, bytemuck::cast_slice(items));
        buffer
    }

    /// Submits the queued writes, and frees the staging buffers of completed ones.
    pub(crate) fn flush(&self) {
        self.queue().submit([]);
    }

    /// Creates a bind group layout whose bindings are numbered from 0.
    pub(crate) fn create_bind_group_layout(
        &self,
        visibility: wgpu::ShaderStages,
        types: &[BindingType],
    ) -> wgpu::BindGroupLayout {
        let entry =
            |(&ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = types.iter().zip(0..).map(entry).collect();
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        self.wgpu().create_bind_group_layout(&descriptor)
    }

    pub(crate) fn create_bind_group<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entry = |(resource, binding)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = resources.into_iter().zip(0..).map(entry).collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        self.wgpu().create_bind_group(&descriptor)
    }
}

/// Describes a 2D texture with one mip level and one sample.
pub(crate) fn describe_texture_2d(
    label: &'static str,
    [width, height, layers]: [u32; 3],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

/// Creates an array view of all layers of `texture`, even if it has only one.
pub(crate) fn create_array_view(texture: &wgpu::Texture) -> wgpu::TextureView {
    let dimension = Some(wgpu::TextureViewDimension::D2Array);
    texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() })
}

/// Creates a depth attachment that clears `view` to the far plane.
pub(crate) fn create_depth_attachment(
    view: &wgpu::TextureView,
    store: wgpu::StoreOp,
) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store });
    wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }
}

/// Creates a colour attachment that clears `view` to the premultiplied colour `clear`, or loads it
/// if that is `None`.
pub(crate) fn create_color_attachment(
    view: &wgpu::TextureView,
    clear: Option<[f32; 4]>,
) -> wgpu::RenderPassColorAttachment<'_> {
    let clear =
        clear.map(|color| color.map(f64::from)).map(|[r, g, b, a]| wgpu::Color { r, g, b, a });
    let load = clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear);
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}
