//! The editor's reference grid on the ground plane.

use foldhash::HashMap;

use crate::{
    camera::view::CameraView,
    gpu::{
        device::RenderDevice,
        pipeline::{PassFormat, PipelineDescriptor, UNIFORM, UniformBuffer},
    },
};

/// Draws an editor's grid on the plane y = 0.
pub(crate) struct GroundGrid {
    device: RenderDevice,
    shader: wgpu::ShaderModule,
    layouts: [wgpu::BindGroupLayout; 1],
    uniforms: UniformBuffer<GroundGridUniforms>,
    bind_group: wgpu::BindGroup,
    pipelines: HashMap<PassFormat, wgpu::RenderPipeline>,
}

/// Laid out as `GroundGridUniforms` in `ground_grid.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct GroundGridUniforms {
    target_from_world: [[f32; 4]; 4],
    center: [f32; 2],
    radius: f32,
    padding: f32,
}

impl GroundGrid {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        let layout =
            device.create_bind_group_layout(wgpu::ShaderStages::VERTEX_FRAGMENT, &[UNIFORM]);
        let uniforms = UniformBuffer::new(device);
        Self {
            device: device.clone(),
            shader: device.wgpu().create_shader_module(wgpu::include_wgsl!("ground_grid.wgsl")),
            bind_group: device.create_bind_group(&layout, [uniforms.binding()]),
            layouts: [layout],
            uniforms,
            pipelines: HashMap::default(),
        }
    }

    pub(crate) fn record_draw(
        &mut self,
        pass: &mut wgpu::RenderPass,
        format: PassFormat,
        view: &CameraView,
        target_size: [u32; 2],
    ) {
        let uniforms = GroundGridUniforms {
            target_from_world: view.target_from_world(target_size).into(),
            center: view.eye.xz().into(),
            // The radius grows with the camera's height.
            radius: (40.0 + view.eye.y.abs() * 15.0).min(view.compute_far_depth()),
            padding: 0.0,
        };
        self.uniforms.set(&self.device, uniforms);
        let build =
            || PipelineDescriptor::new(&self.shader, &self.layouts).build(&self.device, format);
        pass.set_pipeline(self.pipelines.entry(format).or_insert_with(build));
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.draw(0..12, 0..1);
    }
}
