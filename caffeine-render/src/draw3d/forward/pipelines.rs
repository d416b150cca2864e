//! The mesh shader and its cache of lit and shadow pipeline variants.

use std::sync::OnceLock;

use foldhash::HashMap;

use crate::{
    draw3d::{
        instances::DrawRun,
        mesh::{AlphaMode, MaterialTextureCache, MaterialTextureSet, ShadingModel, Vertex},
    },
    gpu::{
        device::RenderDevice,
        pipeline::{PassFormat, PipelineDescriptor, STORAGE},
    },
};

/// The source that both shaders share.
const SHADER_SOURCE: &str = concat!(
    include_str!("instances.wgsl"),
    include_str!("shadows.wgsl"),
    include_str!("lighting.wgsl"),
    include_str!("../../camera/tone_mapping.wgsl"),
    include_str!("mesh.wgsl"),
);

/// The last attribute reads `Vertex::uv` again, in place of secondary texture coordinates.
const VERTEX_ATTRIBUTES: &[wgpu::VertexAttribute] = &{
    let [position, normal, tangent, uv, color] = wgpu::vertex_attr_array![
        0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Float32x2, 4 => Unorm8x4
    ];
    [position, normal, tangent, uv, color, wgpu::VertexAttribute { shader_location: 5, ..uv }]
};

const VERTEX_LAYOUT: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<Vertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: VERTEX_ATTRIBUTES,
};

const VERTEX_LAYOUTS_WITH_SECONDARY_UVS: &[wgpu::VertexBufferLayout] = &[
    wgpu::VertexBufferLayout { attributes: VERTEX_ATTRIBUTES.split_at(5).0, ..VERTEX_LAYOUT },
    wgpu::VertexBufferLayout {
        array_stride: size_of::<[f32; 2]>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![5 => Float32x2],
    },
];

/// The attachment format of a shadow map pass.
pub(super) const SHADOW_PASS_FORMAT: PassFormat =
    PassFormat { has_depth: true, ..PassFormat::new(None) };

/// The pipelines that draw meshes. Each is created on first use.
pub(super) struct MeshPipelines {
    device: RenderDevice,
    basic_shader: MeshShader,
    advanced_shader: MeshShader,
    variants: HashMap<PipelineKey, wgpu::RenderPipeline>,
}

/// The shader for materials with or without `AdvancedMaps`. It is compiled on first use.
struct MeshShader {
    /// The source that declares and samples the material's textures.
    maps_source: &'static str,
    module: OnceLock<wgpu::ShaderModule>,
    /// The layouts for instances, material textures and lighting. Shadow passes omit the last.
    layouts: [wgpu::BindGroupLayout; 3],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PipelineKey {
    format: PassFormat,
    alpha_mode: AlphaMode,
    shading: ShadingModel,
    has_textures: bool,
    is_advanced: bool,
    has_secondary_uvs: bool,
    primitive: wgpu::PrimitiveState,
}

impl MeshPipelines {
    pub(super) fn new(
        device: &RenderDevice,
        material_textures: &MaterialTextureCache,
        lighting: &wgpu::BindGroupLayout,
    ) -> Self {
        let instances =
            device.create_bind_group_layout(wgpu::ShaderStages::VERTEX_FRAGMENT, &[STORAGE; 4]);
        let create_shader = |maps_source, maps_layout: &wgpu::BindGroupLayout| MeshShader {
            maps_source,
            module: OnceLock::new(),
            layouts: [instances.clone(), maps_layout.clone(), lighting.clone()],
        };
        Self {
            device: device.clone(),
            basic_shader: create_shader(
                include_str!("basic_maps.wgsl"),
                &material_textures.basic_layout,
            ),
            advanced_shader: create_shader(
                include_str!("advanced_maps.wgsl"),
                &material_textures.advanced_layout,
            ),
            variants: HashMap::default(),
        }
    }

    pub(super) fn instances_layout(&self) -> &wgpu::BindGroupLayout {
        &self.basic_shader.layouts[0]
    }

    /// Returns the pipeline that draws `run` with the bind group of `textures`.
    pub(super) fn get_or_create(
        &mut self,
        run: &DrawRun,
        textures: &MaterialTextureSet,
        has_secondary_uvs: bool,
        format: PassFormat,
    ) -> &wgpu::RenderPipeline {
        let is_shadow = format == SHADOW_PASS_FORMAT;
        // Shadow passes cull no faces, so that single-sided walls do not leak light.
        let primitive = if is_shadow {
            wgpu::PrimitiveState::default()
        } else {
            wgpu::PrimitiveState {
                front_face: if run.is_mirrored {
                    wgpu::FrontFace::Cw
                } else {
                    wgpu::FrontFace::Ccw
                },
                cull_mode: (!run.key.double_sided).then_some(wgpu::Face::Back),
                ..Default::default()
            }
        };
        let key = PipelineKey {
            format,
            alpha_mode: run.key.alpha_mode,
            shading: if is_shadow { ShadingModel::default() } else { run.key.shading },
            has_textures: is_shadow
                || textures.is_advanced()
                || textures.iter_ids().next().is_some(),
            is_advanced: textures.is_advanced(),
            has_secondary_uvs: has_secondary_uvs && textures.is_advanced(),
            primitive,
        };
        let shader = if key.is_advanced { &self.advanced_shader } else { &self.basic_shader };
        self.variants.entry(key).or_insert_with(|| shader.create_pipeline(&self.device, key))
    }
}

impl MeshShader {
    fn create_pipeline(&self, device: &RenderDevice, key: PipelineKey) -> wgpu::RenderPipeline {
        let module = self.module.get_or_init(|| {
            device.wgpu().create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some("meshes"),
                source: wgpu::ShaderSource::Wgsl([SHADER_SOURCE, self.maps_source].concat().into()),
            })
        });
        let is_cutout = key.alpha_mode == AlphaMode::Cutout;
        let is_blended = key.alpha_mode == AlphaMode::Blend;
        let is_unlit = key.shading == ShadingModel::Unlit;
        let flags = [
            ("HAS_TEXTURES", key.has_textures),
            ("IS_CUTOUT", is_cutout),
            ("IS_BLENDED", is_blended),
            ("IS_UNLIT", is_unlit),
            ("IS_SPECULAR_GLOSSINESS", key.shading == ShadingModel::SpecularGlossiness),
            ("IS_HDR", key.format.is_hdr),
            ("HAS_TONE_MAP_MASK", key.format.has_tone_map_mask),
        ];
        let lit = PipelineDescriptor {
            constants: &flags.map(|(name, flag)| (name, f64::from(flag))),
            vertex_buffers: if key.has_secondary_uvs {
                VERTEX_LAYOUTS_WITH_SECONDARY_UVS
            } else {
                &[VERTEX_LAYOUT]
            },
            primitive: key.primitive,
            is_opaque: !is_blended,
            is_display_referred: is_unlit,
            ..PipelineDescriptor::new(module, &self.layouts)
        };
        let shadow = PipelineDescriptor {
            layouts: &self.layouts[..2],
            vertex_entry_point: "shadow_vertex",
            fragment_entry_point: is_cutout.then_some("shadow_cutout_fragment"),
            ..lit
        };
        if key.format == SHADOW_PASS_FORMAT { shadow } else { lit }.build(device, key.format)
    }
}
