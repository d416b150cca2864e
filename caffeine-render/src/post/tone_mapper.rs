//! Converts the HDR scene colour to the output's range.

use foldhash::HashMap;

use crate::{
    camera::settings::ToneMapping,
    gpu::{
        device::RenderDevice,
        pipeline::{self, PassFormat, PipelineDescriptor},
    },
};

const SHADER_SOURCE: &str =
    concat!(include_str!("../camera/tone_mapping.wgsl"), include_str!("tone_mapper.wgsl"));

/// Draws a tone mapped copy of an HDR texture. It keeps no reference to that texture, so that the
/// frame can free it.
pub(crate) struct ToneMapper {
    device: RenderDevice,
    shader: wgpu::ShaderModule,
    layouts: [wgpu::BindGroupLayout; 1],
    /// Keyed by the output format and the shader's override constants.
    pipelines: HashMap<(PassFormat, [bool; 2]), wgpu::RenderPipeline>,
}

impl ToneMapper {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        let source = wgpu::ShaderSource::Wgsl(SHADER_SOURCE.into());
        let texture = pipeline::texture_binding(wgpu::TextureViewDimension::D2);
        Self {
            device: device.clone(),
            shader: device.wgpu().create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some("tone map"),
                source,
            }),
            layouts: [device.create_bind_group_layout(wgpu::ShaderStages::FRAGMENT, &[texture])],
            pipelines: HashMap::default(),
        }
    }

    /// `has_mask` is the [`PassFormat::has_tone_map_mask`] of `scene_color`.
    pub(crate) fn record_draw(
        &mut self,
        pass: &mut wgpu::RenderPass,
        format: PassFormat,
        scene_color: &wgpu::TextureView,
        tone_mapping: ToneMapping,
        has_mask: bool,
    ) {
        let is_tone_mapped = tone_mapping == ToneMapping::Neutral;
        let build = || {
            let descriptor = PipelineDescriptor {
                constants: &[
                    ("IS_TONE_MAPPED", f64::from(is_tone_mapped)),
                    ("HAS_MASK", f64::from(has_mask)),
                ],
                is_opaque: true,
                ..PipelineDescriptor::new(&self.shader, &self.layouts)
            };
            descriptor.build(&self.device, format)
        };
        pass.set_pipeline(
            self.pipelines.entry((format, [is_tone_mapped, has_mask])).or_insert_with(build),
        );
        let resources = [wgpu::BindingResource::TextureView(scene_color)];
        pass.set_bind_group(0, &self.device.create_bind_group(&self.layouts[0], resources), &[]);
        pass.draw(0..3, 0..1);
    }
}
