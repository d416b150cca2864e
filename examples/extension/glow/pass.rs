//! The render pass that draws every `Glow` over the sprites, in one instanced draw call.

use std::collections::HashMap;

use caffeine_ecs::{ChangeSet, Slot};
use caffeine_math::Affine;
use caffeine_render::{
    ComponentMirror, FrameContext, FrameInfo, PassFormat, RenderDevice, RenderPass, RenderStage,
    wgpu::{self, util::DeviceExt},
};

use super::Glow;

/// The four vectors of the shader's `Instance`.
type Instance = [[f32; 4]; 4];

pub(super) struct GlowPass {
    glows: ComponentMirror<Glow>,
    shader: wgpu::ShaderModule,
    pipelines: HashMap<PassFormat, wgpu::RenderPipeline>,
}

impl GlowPass {
    pub(super) fn new(device: &RenderDevice) -> Self {
        Self {
            glows: ComponentMirror::default(),
            shader: device.wgpu().create_shader_module(wgpu::include_wgsl!("pass.wgsl")),
            pipelines: HashMap::new(),
        }
    }
}

impl RenderPass for GlowPass {
    fn name(&self) -> &'static str {
        "Glows"
    }

    fn stage(&self) -> RenderStage {
        RenderStage::Sprites
    }

    fn watch_components(changes: ChangeSet) -> ChangeSet {
        changes.watch::<Glow>()
    }

    fn apply(&mut self, changes: &ChangeSet) {
        self.glows.apply(changes);
    }

    fn pose(&self, slot: Slot) -> Option<Affine> {
        self.glows.pose(slot)
    }

    fn is_active(&self, _: &FrameInfo) -> bool {
        !self.glows.is_empty()
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        let target_from_world = context.target_from_world();
        let create_instance = |(_, glow, pose): (Slot, &Glow, &Affine)| -> Instance {
            let target_from_local = target_from_world * pose.to_matrix();
            [
                target_from_local.column(3).into(),
                (target_from_local.column(0) * glow.radius).into(),
                (target_from_local.column(1) * glow.radius).into(),
                glow.color.to_premultiplied_linear(),
            ]
        };
        let instances: Vec<_> = self.glows.iter().map(create_instance).collect();

        let device = context.device().wgpu();
        let buffer = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("glows"),
            contents: bytemuck::cast_slice(&instances),
            usage: wgpu::BufferUsages::VERTEX,
        });
        let format = context.format();
        let pipeline = self.pipelines.entry(format);
        pass.set_pipeline(
            pipeline.or_insert_with(|| create_pipeline(device, &self.shader, format)),
        );
        pass.set_vertex_buffer(0, buffer.slice(..));
        pass.draw(0..4, 0..instances.len() as u32);
        context.stats_mut().draw_calls += 1;
    }
}

fn create_pipeline(
    device: &wgpu::Device,
    shader: &wgpu::ShaderModule,
    format: PassFormat,
) -> wgpu::RenderPipeline {
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("glows"),
        layout: None,
        vertex: wgpu::VertexState {
            module: shader,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[wgpu::VertexBufferLayout {
                array_stride: size_of::<Instance>() as u64,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes: &wgpu::vertex_attr_array![
                    0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x4
                ],
            }],
        },
        fragment: Some(wgpu::FragmentState {
            module: shader,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[format.get_color_target(Some(format.get_display_referred_blend()))],
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: format.get_depth_state(false),
        multisample: format.get_multisample_state(),
        multiview_mask: None,
        cache: None,
    })
}
