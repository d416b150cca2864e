//! The render pipelines and bind groups that draw quads.

use foldhash::HashMap;
use wgpu::{BindingResource, ShaderStages};

use crate::{
    camera::frame_views::{FrameViews, Space},
    gpu::{
        device::RenderDevice,
        pipeline::{
            self, PassFormat, PipelineDescriptor, SAMPLER, STORAGE, UNIFORM, UniformBuffer,
        },
    },
};

/// The GPU objects that draw sprites, and the bind groups that tie them to the current buffers.
pub(super) struct SpritePipeline {
    device: RenderDevice,
    shader: wgpu::ShaderModule,
    layouts: [wgpu::BindGroupLayout; 2],
    sampler: wgpu::Sampler,
    /// The `View` uniform of `sprite.wgsl` for each space.
    views: [UniformBuffer<[[f32; 4]; 5]>; 3],
    /// Whether each of those views has perspective.
    has_perspective: [bool; 3],
    variants: HashMap<(PassFormat, SpriteOutput, bool), wgpu::RenderPipeline>,
    buffer_bind_groups: Option<[wgpu::BindGroup; 3]>,
    /// The index buffer, with two triangles per quad, and its capacity in quads.
    index_buffer: Option<(wgpu::Buffer, usize)>,
    sheet_bind_groups: Vec<Option<wgpu::BindGroup>>,
}

/// The attachment that a sprite draw writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SpriteOutput {
    Color,
    /// Only the depth of opaque texels, so that blended meshes drawn later do not cover them.
    Depth,
}

impl SpritePipeline {
    pub(super) fn new(device: &RenderDevice) -> Self {
        let sheet = pipeline::texture_binding(wgpu::TextureViewDimension::D2Array);
        Self {
            device: device.clone(),
            shader: device.wgpu().create_shader_module(wgpu::include_wgsl!("sprite.wgsl")),
            layouts: [
                device.create_bind_group_layout(
                    ShaderStages::VERTEX,
                    &[UNIFORM, STORAGE, STORAGE, STORAGE, STORAGE, STORAGE],
                ),
                device.create_bind_group_layout(ShaderStages::FRAGMENT, &[sheet, SAMPLER]),
            ],
            sampler: device.wgpu().create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                ..Default::default()
            }),
            views: Space::ALL.map(|_| UniformBuffer::new(device)),
            has_perspective: [false; 3],
            variants: HashMap::default(),
            buffer_bind_groups: None,
            index_buffer: None,
            sheet_bind_groups: Vec::new(),
        }
    }

    pub(super) fn reserve_quads(&mut self, quad_count: usize) {
        if quad_count > self.index_buffer.as_ref().map_or(0, |(_, capacity)| *capacity) {
            let capacity = quad_count + quad_count / 4;
            let indices: Vec<_> = (0..capacity as u32)
                .map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| quad * 4 + corner))
                .collect();
            self.index_buffer = Some((
                self.device.create_buffer_with_data(&indices, wgpu::BufferUsages::INDEX),
                capacity,
            ));
        }
    }

    pub(super) fn has_buffers(&self) -> bool {
        self.buffer_bind_groups.is_some()
    }

    /// Binds the storage buffers, in the shader's order.
    pub(super) fn bind_buffers(&mut self, storage: [BindingResource; 5]) {
        self.buffer_bind_groups = Some(self.views.each_ref().map(|view| {
            self.device.create_bind_group(
                &self.layouts[0],
                [view.binding()].into_iter().chain(storage.clone()),
            )
        }));
    }

    pub(super) fn set_view(&mut self, frame: &FrameViews, space: Space) {
        let [x, y, z, w] = frame.target_from(space).into();
        let [half_width, half_height] = frame.target_size.map(|side| side as f32 / 2.0);
        self.views[space as usize].set(
            &self.device,
            [x, y, z, w, [frame.get_snap_steps(space), 0.0, half_width, half_height]],
        );
        self.has_perspective[space as usize] = frame.view(space).is_perspective();
    }

    pub(super) fn bind_sheets(&mut self, sheets: &[Option<wgpu::Texture>]) {
        let bind = |sheet: &wgpu::Texture| {
            let view = pipeline::create_array_view(sheet);
            let sampler = BindingResource::Sampler(&self.sampler);
            self.device
                .create_bind_group(&self.layouts[1], [BindingResource::TextureView(&view), sampler])
        };
        self.sheet_bind_groups = sheets.iter().map(|sheet| sheet.as_ref().map(bind)).collect();
    }

    /// Sets the pipeline, index buffer and bind groups of `pass` for the quads of `space` and
    /// `sheet`.
    pub(super) fn bind_to_pass(
        &mut self,
        pass: &mut wgpu::RenderPass,
        format: PassFormat,
        output: SpriteOutput,
        space: Space,
        sheet: usize,
    ) {
        let has_perspective = self.has_perspective[space as usize];
        pass.set_pipeline(self.variants.entry((format, output, has_perspective)).or_insert_with(
            || {
                let constants = &[("has_perspective", f64::from(has_perspective))];
                let color = PipelineDescriptor {
                    constants,
                    ..PipelineDescriptor::new(&self.shader, &self.layouts)
                };
                let descriptor = match output {
                    SpriteOutput::Color => color,
                    SpriteOutput::Depth => PipelineDescriptor {
                        fragment_entry_point: Some("fragment_depth_only"),
                        color_writes: wgpu::ColorWrites::empty(),
                        is_opaque: true,
                        ..color
                    },
                };
                descriptor.build(&self.device, format)
            },
        ));
        if let Some((indices, _)) = &self.index_buffer {
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        }
        pass.set_bind_group(
            0,
            self.buffer_bind_groups.as_ref().map(|groups| &groups[space as usize]),
            &[],
        );
        pass.set_bind_group(1, self.sheet_bind_groups[sheet].as_ref(), &[]);
    }
}
