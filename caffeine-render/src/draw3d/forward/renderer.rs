//! Culls mesh instances, renders outdated shadow maps, and records the draw calls of the lit pass.

use super::{
    lighting::Lighting,
    pipelines::{MeshPipelines, SHADOW_PASS_FORMAT},
};
use crate::{
    camera::{settings::FrameSettings, view::CameraView},
    draw3d::{
        instances::{Culler, DrawList, DrawRun, MeshInstances},
        light::LightStore,
        mesh::{AlphaMode, MaterialTextureCache, MaterialTextureSet, MeshCache},
    },
    gpu::{
        device::RenderDevice,
        error::RenderError,
        pipeline::{self, PassFormat},
        stats::DrawStats,
        storage_buffer::{StorageBuffer, UploadStats},
    },
};

/// An entry of the shadow caster list has its shadow map index from this bit upwards, as in
/// `instances.wgsl`.
const SHADOW_MAP_SHIFT: u32 = 24;

/// The retained mesh instances, lights and mesh assets of a renderer.
pub(crate) struct MeshScene {
    pub(crate) instances: MeshInstances,
    pub(crate) lights: LightStore,
    pub(crate) mesh_cache: MeshCache,
    pub(crate) material_textures: MaterialTextureCache,
}

/// Draws a [`MeshScene`], recomputing only what scene or camera changes have invalidated.
pub(crate) struct ForwardRenderer {
    device: RenderDevice,
    pipelines: MeshPipelines,
    lighting: Lighting,
    culler: Culler,
    visible: DrawList,
    visible_indices: StorageBuffer<u32>,
    casters: DrawList,
    caster_indices: StorageBuffer<u32>,
    /// The view, settings and target size that `lighting` was last updated for.
    lighting_inputs: Option<(CameraView, FrameSettings, [u32; 2])>,
    /// The view that `visible` was culled for.
    culled_view: Option<CameraView>,
}

impl ForwardRenderer {
    pub(crate) fn new(device: &RenderDevice, scene: &MeshScene) -> Self {
        let lighting = Lighting::new(device);
        Self {
            device: device.clone(),
            pipelines: MeshPipelines::new(device, &scene.material_textures, &lighting.layout),
            lighting,
            culler: Culler::default(),
            visible: DrawList::default(),
            visible_indices: StorageBuffer::new(device),
            casters: DrawList::default(),
            caster_indices: StorageBuffer::new(device),
            lighting_inputs: None,
            culled_view: None,
        }
    }

    /// Uploads the instances and the visible lights, and redraws the outdated shadow maps.
    pub(crate) fn prepare_lighting(
        &mut self,
        scene: &mut MeshScene,
        view: &CameraView,
        settings: &FrameSettings,
        target_size: [u32; 2],
        stats: &mut DrawStats,
    ) -> Result<(), RenderError> {
        let instances = &mut scene.instances;
        let limit = MeshInstances::get_max_count(&self.device).min(1 << SHADOW_MAP_SHIFT);
        if instances.poses.items.len() > limit {
            return Err(RenderError::TooManyMeshes(limit));
        }
        instances.commit_changes();
        let mut upload_stats = UploadStats::default();
        instances.poses.upload(&self.device, &mut upload_stats);
        instances.gpu_materials.upload(&self.device, &mut upload_stats);

        let inputs = Some((*view, *settings, target_size));
        let inputs_changed = std::mem::replace(&mut self.lighting_inputs, inputs) != inputs;
        if std::mem::take(&mut scene.lights.changed)
            || inputs_changed
            || !instances.dirty_regions.is_empty()
        {
            self.lighting.update(
                &self.device,
                scene,
                view,
                settings,
                target_size,
                &mut upload_stats,
            );
            self.draw_shadows(scene, &mut upload_stats, stats);
        }
        stats.lights += self.lighting.light_count();
        stats.uploaded_bytes += upload_stats.bytes;
        Ok(())
    }

    /// Culls and sorts the instances for `view`. It consumes the dirty regions, so call it after
    /// [`prepare_lighting`](Self::prepare_lighting).
    pub(crate) fn prepare_draw_list(
        &mut self,
        scene: &mut MeshScene,
        view: &CameraView,
        stats: &mut DrawStats,
    ) {
        let instances = &mut scene.instances;
        let frustum = view.frustum();
        if self.culled_view.replace(*view) != Some(*view)
            || instances.draw_list_dirty_regions.intersects_frustum(&frustum)
            || (self.has_blended() && instances.dirty_regions.intersects_frustum(&frustum))
        {
            let mut upload_stats = UploadStats::default();
            self.visible.clear();
            self.culler.collect_visible(instances, &frustum, view.depth_plane(), &mut self.visible);
            self.visible_indices.replace(&self.visible.instance_indices);
            self.visible_indices.upload(&self.device, &mut upload_stats);
            stats.uploaded_bytes += upload_stats.bytes;
            stats.sorted = true;
        }
        instances.dirty_regions.clear();
        instances.draw_list_dirty_regions.clear();
        stats.meshes += self.visible.instance_indices.len();
    }

    pub(crate) fn has_blended(&self) -> bool {
        self.visible.runs.last().is_some_and(is_blended)
    }

    /// Records the draw calls of the blended instances if `blended` is true, or else of the opaque
    /// and cutout ones.
    pub(crate) fn record_draws(
        &mut self,
        scene: &mut MeshScene,
        pass: &mut wgpu::RenderPass,
        format: PassFormat,
        blended: bool,
        stats: &mut DrawStats,
    ) {
        let runs =
            self.visible.runs.split_at(self.visible.runs.partition_point(|run| !is_blended(run)));
        let runs = if blended { runs.1 } else { runs.0 };
        if !runs.is_empty() {
            pass.set_bind_group(
                0,
                &self.create_instance_bind_group(scene, &self.visible_indices),
                &[],
            );
            pass.set_bind_group(2, &self.lighting.create_bind_group(&self.device), &[]);
            stats.triangles += draw_runs(runs, scene, &mut self.pipelines, pass, format);
            stats.draw_calls += runs.len();
        }
    }

    fn draw_shadows(
        &mut self,
        scene: &mut MeshScene,
        upload_stats: &mut UploadStats,
        stats: &mut DrawStats,
    ) {
        let stale = std::mem::take(&mut self.lighting.shadows.stale);
        stats.shadow_maps += stale.len();
        // Limit the maps per submission, so that their caster lists always fit in one buffer.
        let maps_per_submission = StorageBuffer::<u32>::get_max_len(&self.device)
            / scene.instances.poses.items.len().max(1);
        for maps in stale.chunks(maps_per_submission) {
            self.casters.clear();
            let mut run_ranges = Vec::new();
            for map in maps {
                let first_index = self.casters.instance_indices.len();
                let first_run = self.casters.runs.len();
                let frustum = map.view.frustum();
                self.culler.collect_shadow_casters(
                    &scene.instances,
                    &frustum,
                    map.view.light,
                    &mut self.casters,
                );
                for entry in &mut self.casters.instance_indices[first_index..] {
                    *entry |= map.index << SHADOW_MAP_SHIFT;
                }
                run_ranges.push(first_run..self.casters.runs.len());
            }
            self.caster_indices.replace(&self.casters.instance_indices);
            self.caster_indices.upload(&self.device, upload_stats);
            let bind_group = self.create_instance_bind_group(scene, &self.caster_indices);
            let mut encoder = self.device.wgpu().create_command_encoder(&Default::default());
            for (map, runs) in maps.iter().zip(run_ranges) {
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    depth_stencil_attachment: Some(pipeline::create_depth_attachment(
                        &map.target,
                        wgpu::StoreOp::Store,
                    )),
                    ..Default::default()
                });
                pass.set_bind_group(0, &bind_group, &[]);
                draw_runs(
                    &self.casters.runs[runs],
                    scene,
                    &mut self.pipelines,
                    &mut pass,
                    SHADOW_PASS_FORMAT,
                );
            }
            self.device.queue().submit([encoder.finish()]);
            stats.draw_calls += self.casters.runs.len();
        }
    }

    fn create_instance_bind_group(
        &self,
        scene: &MeshScene,
        list: &StorageBuffer<u32>,
    ) -> wgpu::BindGroup {
        let MeshInstances { poses, gpu_materials, .. } = &scene.instances;
        let maps = &self.lighting.shadows.maps;
        let resources = [list.binding(), poses.binding(), gpu_materials.binding(), maps.binding()];
        self.device.create_bind_group(self.pipelines.instances_layout(), resources)
    }
}

fn is_blended(run: &DrawRun) -> bool {
    run.key.alpha_mode == AlphaMode::Blend
}

/// Issues one draw call per run, and returns the triangle count.
fn draw_runs(
    runs: &[DrawRun],
    scene: &mut MeshScene,
    pipelines: &mut MeshPipelines,
    pass: &mut wgpu::RenderPass,
    format: PassFormat,
) -> usize {
    let no_textures = MaterialTextureSet::default();
    let mut triangle_count = 0;
    for run in runs {
        let Some(part) = scene.mesh_cache.bind_to_pass(pass, run.key.part) else { continue };
        let needs_textures =
            format != SHADOW_PASS_FORMAT || run.key.alpha_mode == AlphaMode::Cutout;
        let textures = if needs_textures { &run.key.textures } else { &no_textures };
        pass.set_pipeline(pipelines.get_or_create(run, textures, part.has_secondary_uvs, format));
        pass.set_bind_group(1, scene.material_textures.get_bind_group(textures), &[]);
        pass.draw_indexed(0..part.index_count, 0, run.instances.clone());
        triangle_count += part.index_count as usize / 3 * run.instances.len();
    }
    triangle_count
}
