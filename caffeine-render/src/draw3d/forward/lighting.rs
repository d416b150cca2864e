//! Builds and uploads the per-frame lighting data: frame uniforms, visible lights and cluster
//! masks.

use caffeine_ecs::Slot;
use caffeine_math::Vec3;
use wgpu::BindingResource;

use super::{MeshScene, shadows::ShadowMaps};
use crate::{
    camera::{
        settings::{FrameSettings, ToneMapping},
        view::CameraView,
    },
    draw3d::light::{
        Cascades, Light, LightInstance, LightKind, compute_cluster_masks,
        compute_depth_slabs_per_octave,
    },
    gpu::{
        device::RenderDevice,
        pipeline::{STORAGE, UNIFORM, UniformBuffer},
        storage_buffer::{StorageBuffer, UploadStats},
    },
};

/// The lighting bind group of the lit shader, and the buffers and shadow maps behind it.
pub(super) struct Lighting {
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) shadows: ShadowMaps,
    uniforms: UniformBuffer<FrameUniforms>,
    lights: StorageBuffer<GpuLight>,
    clusters: StorageBuffer<u32>,
    comparison_sampler: wgpu::Sampler,
}

/// Laid out as `FrameUniforms` in `lighting.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct FrameUniforms {
    target_from_world: [[f32; 4]; 4],
    clip_from_world: [[f32; 4]; 4],
    cascade_ends: [f32; 4],
    eye: [f32; 3],
    is_perspective: u32,
    forward: [f32; 3],
    depth_slabs_per_octave: f32,
    ambient: f32,
    exposure: f32,
    is_tone_mapped: u32,
    directional_light_count: u32,
    cluster_word_count: u32,
    padding: [u32; 3],
}

/// Laid out as `Light` in `lighting.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct GpuLight {
    position: [f32; 3],
    inverse_range_squared: f32,
    color_intensity: [f32; 3],
    cone_scale: f32,
    direction: [f32; 3],
    cone_offset: f32,
    first_map_and_count: [u32; 2],
    padding: [u32; 2],
}

impl Lighting {
    pub(super) fn new(device: &RenderDevice) -> Self {
        let maps = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Depth,
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        let comparison = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let bindings = [UNIFORM, STORAGE, STORAGE, maps, maps, comparison];
        Self {
            layout: device.create_bind_group_layout(wgpu::ShaderStages::VERTEX_FRAGMENT, &bindings),
            shadows: ShadowMaps::new(device),
            uniforms: UniformBuffer::new(device),
            lights: StorageBuffer::new(device),
            clusters: StorageBuffer::new(device),
            comparison_sampler: device.wgpu().create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                compare: Some(wgpu::CompareFunction::GreaterEqual),
                ..Default::default()
            }),
        }
    }

    pub(super) fn light_count(&self) -> usize {
        self.lights.items.len()
    }

    /// Culls and clusters the lights of a frame, assigns their shadow maps, and uploads the result.
    pub(super) fn update(
        &mut self,
        device: &RenderDevice,
        scene: &MeshScene,
        view: &CameraView,
        settings: &FrameSettings,
        target_size: [u32; 2],
        upload_stats: &mut UploadStats,
    ) {
        let bounds = scene.instances.spatial_index.bounds();
        let mut lights =
            if bounds.is_empty() { Vec::new() } else { scene.lights.collect_visible(view) };
        if settings.headlight && !scene.lights.has_enabled_light() {
            lights.push(create_headlight(view, settings));
        }
        let cascades = Cascades::new(view, bounds, settings.shadow_distance);
        self.shadows.resize_caches(device, &scene.lights);
        let maps = self.shadows.assign_maps(&lights, &cascades, &scene.instances.dirty_regions);
        let spheres: Vec<_> =
            lights.iter().filter_map(LightInstance::compute_bounding_sphere).collect();
        self.lights.replace(&lights.iter().zip(maps).map(GpuLight::new).collect::<Vec<_>>());
        self.clusters.replace(&compute_cluster_masks(view, &spheres));
        let uniforms = FrameUniforms {
            target_from_world: view.target_from_world(target_size).into(),
            clip_from_world: view.clip_from_world.into(),
            cascade_ends: cascades.ends,
            eye: view.eye.into(),
            is_perspective: view.is_perspective().into(),
            forward: view.forward.into(),
            depth_slabs_per_octave: compute_depth_slabs_per_octave(view),
            ambient: if settings.ambient > 0.0 { settings.ambient.min(1e20) } else { 0.0 },
            exposure: settings.exposure(),
            is_tone_mapped: (settings.tone_mapping == ToneMapping::Neutral).into(),
            directional_light_count: (lights.len() - spheres.len()) as u32,
            cluster_word_count: spheres.len().div_ceil(32) as u32,
            padding: [0; 3],
        };
        self.uniforms.set(device, uniforms);
        self.lights.upload(device, upload_stats);
        self.clusters.upload(device, upload_stats);
        self.shadows.maps.upload(device, upload_stats);
    }

    pub(super) fn create_bind_group(&self, device: &RenderDevice) -> wgpu::BindGroup {
        let resources = [
            self.uniforms.binding(),
            self.lights.binding(),
            self.clusters.binding(),
            BindingResource::TextureView(&self.shadows.directional_cache.array_view),
            BindingResource::TextureView(&self.shadows.local_cache.array_view),
            BindingResource::Sampler(&self.comparison_sampler),
        ];
        device.create_bind_group(&self.layout, resources)
    }
}

impl GpuLight {
    fn new((light_instance, first_map_and_count): (&LightInstance, [u32; 2])) -> Self {
        let [inner, outer] = light_instance.get_cone_angles().map(f32::cos);
        let scale = 1.0 / (inner - outer).max(1e-5);
        let (cone_scale, cone_offset) = if light_instance.light.kind == LightKind::Spot {
            (scale, -outer * scale)
        } else {
            (0.0, 1.0)
        };
        Self {
            position: light_instance.position.into(),
            inverse_range_squared: light_instance.range().powi(-2),
            color_intensity: light_instance.compute_color_intensity().into(),
            cone_scale,
            direction: light_instance.direction.into(),
            cone_offset,
            first_map_and_count,
            padding: [0; 2],
        }
    }
}

/// Creates a directional light from above and left of the camera, with its intensity compensated
/// for exposure.
fn create_headlight(view: &CameraView, settings: &FrameSettings) -> LightInstance {
    let intensity = 2.2 / settings.exposure();
    let light = Light { intensity, casts_shadows: false, ..Light::directional() };
    let direction =
        view.view_from_world.fixed_view::<3, 3>(0, 0).tr_mul(&Vec3::new(0.35, -0.45, -1.0));
    let mut light_instance = LightInstance::new(light, Slot::SCENE);
    light_instance.direction = direction.normalize();
    light_instance
}
