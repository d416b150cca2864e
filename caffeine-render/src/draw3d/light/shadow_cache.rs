//! Caches shadow maps across frames in the layers of a depth texture array.

use super::ShadowView;
use crate::{
    draw3d::instances::DirtyRegions,
    gpu::{device::RenderDevice, pipeline},
};

/// A depth texture array. Each layer keeps its shadow map until that is invalidated.
pub(crate) struct ShadowCache {
    /// The view of all layers, for sampling.
    pub(crate) array_view: wgpu::TextureView,
    pub(crate) size: u32,
    layers: Vec<ShadowLayer>,
}

struct ShadowLayer {
    target: wgpu::TextureView,
    cached_view: Option<ShadowView>,
}

/// The layer assigned to a shadow view.
pub(crate) struct LayerAssignment {
    pub(crate) layer: u32,
    /// The attachment to render into, or `None` if the shadow map is cached.
    pub(crate) target: Option<wgpu::TextureView>,
}

impl ShadowCache {
    /// If `layer_count` is 0, it creates a 1×1 texture, because the shader still needs a binding.
    pub(crate) fn new(device: &RenderDevice, size: u32, layer_count: usize) -> Self {
        let extent = if layer_count == 0 { [1; 3] } else { [size, size, layer_count as u32] };
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let descriptor =
            pipeline::describe_texture_2d("shadow maps", extent, pipeline::DEPTH_FORMAT, usage);
        let texture = device.wgpu().create_texture(&descriptor);
        let layer = |base_array_layer| ShadowLayer {
            target: texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            }),
            cached_view: None,
        };
        Self {
            array_view: pipeline::create_array_view(&texture),
            size,
            layers: (0..layer_count as u32).map(layer).collect(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.layers.len()
    }

    /// Recreates the texture if `size` or `layer_count`, clamped to the adapter's limits, has
    /// changed.
    pub(crate) fn resize(&mut self, device: &RenderDevice, size: u32, layer_count: usize) {
        let limits = device.wgpu().limits();
        let size = size.min(limits.max_texture_dimension_2d);
        let layer_count = layer_count.min(limits.max_texture_array_layers as usize);
        if (size, layer_count) != (self.size, self.len()) {
            *self = Self::new(device, size, layer_count);
        }
    }

    /// Invalidates the shadow maps whose frustums intersect `dirty_regions`.
    pub(crate) fn invalidate(&mut self, dirty_regions: &DirtyRegions) {
        for layer in &mut self.layers {
            layer.cached_view.take_if(|view| dirty_regions.intersects_frustum(&view.frustum()));
        }
    }

    /// Assigns a layer to each of a frame's `views`, of which there must be at most
    /// [`len`](Self::len).
    pub(crate) fn assign(&mut self, views: &[ShadowView]) -> Vec<LayerAssignment> {
        let is_needed = |layer: &ShadowLayer| {
            layer.cached_view.is_some_and(|cached_view| views.contains(&cached_view))
        };
        let mut free_layers: Vec<_> =
            (0..self.len()).filter(|&i| !is_needed(&self.layers[i])).collect();
        // Use empty layers first, since a light that is out of view may return.
        free_layers.sort_by_key(|&index| self.layers[index].cached_view.is_none());
        let assign = |view: &ShadowView| {
            let cached = self.layers.iter().position(|layer| layer.cached_view == Some(*view));
            let index = cached.or_else(|| free_layers.pop()).unwrap_or_default();
            let layer = &mut self.layers[index];
            layer.cached_view = Some(*view);
            LayerAssignment {
                layer: index as u32,
                target: cached.is_none().then(|| layer.target.clone()),
            }
        };
        views.iter().map(assign).collect()
    }
}
