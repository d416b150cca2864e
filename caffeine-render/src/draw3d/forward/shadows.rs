//! Allocates shadow maps to the visible lights and tracks which must be redrawn.

use crate::{
    draw3d::{
        instances::DirtyRegions,
        light::{
            CASCADE_COUNT, Cascades, LightInstance, LightKind, LightStore, ShadowCache, ShadowView,
            compute_local_views, count_local_views,
        },
    },
    gpu::{device::RenderDevice, storage_buffer::StorageBuffer},
};

/// The maximum number of shadow-casting directional lights.
const MAX_DIRECTIONAL_LIGHTS: usize = 2;
const DIRECTIONAL_MAP_SIZE: u32 = 2048;
/// The maximum number of maps for point and spot lights. With the directional maps, the total must
/// be under 256; see `SHADOW_MAP_SHIFT`.
const MAX_LOCAL_MAPS: usize = 192;
/// Up to this many local maps use `LARGE_MAP_SIZE`. With more, all use `SMALL_MAP_SIZE`.
const MAX_LARGE_MAPS: usize = 36;
const LARGE_MAP_SIZE: u32 = 1024;
const SMALL_MAP_SIZE: u32 = 512;

/// The shadow map caches, and the maps assigned for the current frame.
pub(super) struct ShadowMaps {
    pub(super) directional_cache: ShadowCache,
    pub(super) local_cache: ShadowCache,
    pub(super) maps: StorageBuffer<GpuShadowMap>,
    /// The maps to draw this frame.
    pub(super) stale: Vec<StaleMap>,
}

/// Laid out as `ShadowMap` in `instances.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct GpuShadowMap {
    clip_from_world: [[f32; 4]; 4],
    texel_size: f32,
    layer: u32,
    padding: [u32; 2],
}

pub(super) struct StaleMap {
    /// Its index in [`ShadowMaps::maps`].
    pub(super) index: u32,
    pub(super) view: ShadowView,
    pub(super) target: wgpu::TextureView,
}

impl ShadowMaps {
    pub(super) fn new(device: &RenderDevice) -> Self {
        Self {
            directional_cache: ShadowCache::new(device, DIRECTIONAL_MAP_SIZE, 0),
            local_cache: ShadowCache::new(device, LARGE_MAP_SIZE, 0),
            maps: StorageBuffer::new(device),
            stale: Vec::new(),
        }
    }

    /// Sizes the textures for all of `lights`, visible or not, so that camera movement never
    /// resizes them.
    pub(super) fn resize_caches(&mut self, device: &RenderDevice, lights: &LightStore) {
        let (directional, local): (Vec<_>, Vec<_>) = lights
            .iter_active()
            .filter(|light_instance| light_instance.light.casts_shadows)
            .partition(|light_instance| light_instance.light.kind == LightKind::Directional);
        let maps = local.into_iter().map(count_local_views).sum::<usize>().next_multiple_of(6);
        let map_size = if maps <= MAX_LARGE_MAPS { LARGE_MAP_SIZE } else { SMALL_MAP_SIZE };
        self.directional_cache.resize(
            device,
            DIRECTIONAL_MAP_SIZE,
            directional.len().min(MAX_DIRECTIONAL_LIGHTS) * CASCADE_COUNT,
        );
        self.local_cache.resize(device, map_size, maps.min(MAX_LOCAL_MAPS));
    }

    /// Assigns maps to `lights` in order, until the caches are full. Returns each light's first map
    /// index and map count.
    pub(super) fn assign_maps(
        &mut self,
        lights: &[LightInstance],
        cascades: &Cascades,
        dirty_regions: &DirtyRegions,
    ) -> Vec<[u32; 2]> {
        let (mut directional_views, mut point_and_spot_views) = (Vec::new(), Vec::new());
        // Directional lights come first, so their maps are all counted before any other's.
        let allocate = |light_instance: &LightInstance| {
            let first = directional_views.len() + point_and_spot_views.len();
            match light_instance.light.kind {
                _ if !light_instance.light.casts_shadows => {}
                LightKind::Directional
                    if directional_views.len() + CASCADE_COUNT <= self.directional_cache.len() =>
                {
                    directional_views.extend(
                        cascades.compute_views(light_instance, self.directional_cache.size),
                    );
                }
                LightKind::Point | LightKind::Spot
                    if point_and_spot_views.len() + count_local_views(light_instance)
                        <= self.local_cache.len() =>
                {
                    point_and_spot_views.extend(compute_local_views(light_instance));
                }
                _ => {}
            }
            [first, directional_views.len() + point_and_spot_views.len() - first]
                .map(|number| number as u32)
        };
        let map_ranges = lights.iter().map(allocate).collect();

        let mut maps = Vec::new();
        for (cache, views) in [
            (&mut self.directional_cache, directional_views),
            (&mut self.local_cache, point_and_spot_views),
        ] {
            cache.invalidate(dirty_regions);
            for (assignment, view) in cache.assign(&views).into_iter().zip(views) {
                let index = maps.len() as u32;
                self.stale.extend(assignment.target.map(|target| StaleMap { index, view, target }));
                maps.push(GpuShadowMap {
                    clip_from_world: view.clip_from_world.into(),
                    texel_size: view.width / cache.size as f32,
                    layer: assignment.layer,
                    padding: [0; 2],
                });
            }
        }
        self.maps.replace(&maps);
        map_ranges
    }
}
