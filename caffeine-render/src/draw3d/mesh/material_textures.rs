//! Material textures by asset id, with lazily created texture views and bind groups.

use std::sync::Arc;

use caffeine_ecs::AssetId;
use foldhash::HashMap;
use wgpu::BindingResource;

use super::{
    MaterialTextureSet, TextureSampler,
    texture_set::{ADVANCED_SLOT_COUNT, BASIC_SLOT_COUNT},
};
use crate::{
    gpu::{
        device::RenderDevice,
        image::{Image, get_checkerboard_texel},
        pipeline,
    },
    texture::mesh_texture::{MeshTexture, TextureEncoding},
};

const WHITE: [u8; 4] = [255; 4];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const FLAT_NORMAL: [u8; 4] = [128, 128, 255, 255];

/// For each slot of a [`MaterialTextureSet`]: its encoding, its texel when it has no texture, and
/// its texel when its texture is not loaded. The last is black for emission, so that a masked glow
/// does not cover the whole surface.
const TEXTURE_SLOTS: [(TextureEncoding, [u8; 4], [u8; 4]); ADVANCED_SLOT_COUNT] = [
    (TextureEncoding::Color, WHITE, WHITE),
    (TextureEncoding::Data, FLAT_NORMAL, FLAT_NORMAL),
    (TextureEncoding::Data, WHITE, WHITE),
    (TextureEncoding::Color, WHITE, BLACK),
    (TextureEncoding::Color, WHITE, WHITE),
    (TextureEncoding::Data, WHITE, WHITE),
    (TextureEncoding::Data, WHITE, WHITE),
    (TextureEncoding::Data, WHITE, WHITE),
    (TextureEncoding::Data, WHITE, WHITE),
];

/// The number of cached bind groups below which unused ones are not evicted.
const MIN_EVICTION_THRESHOLD: usize = 64;

/// The textures of materials. Each is uploaded on first use, as colour, data or both.
pub(crate) struct MaterialTextureCache {
    device: RenderDevice,
    pub(crate) basic_layout: wgpu::BindGroupLayout,
    pub(crate) advanced_layout: wgpu::BindGroupLayout,
    samplers: HashMap<TextureSampler, wgpu::Sampler>,
    /// `None` for a texture that failed to load.
    textures: HashMap<AssetId, Option<MeshTexture>>,
    views: HashMap<(TextureSource, TextureEncoding), wgpu::TextureView>,
    bind_groups: HashMap<MaterialTextureSet, wgpu::BindGroup>,
    /// The number of bind groups at which the unused ones are next evicted.
    eviction_threshold: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TextureSource {
    Asset(AssetId),
    Solid([u8; 4]),
    Missing,
}

impl MaterialTextureCache {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        let texture_binding = pipeline::texture_binding(wgpu::TextureViewDimension::D2);
        let create_layout = |bindings: &[&[wgpu::BindingType]]| {
            device.create_bind_group_layout(wgpu::ShaderStages::FRAGMENT, &bindings.concat())
        };
        Self {
            device: device.clone(),
            basic_layout: create_layout(&[
                &[texture_binding; BASIC_SLOT_COUNT],
                &[pipeline::SAMPLER],
            ]),
            advanced_layout: create_layout(&[
                &[texture_binding; ADVANCED_SLOT_COUNT],
                &[pipeline::SAMPLER; ADVANCED_SLOT_COUNT],
                &[pipeline::UNIFORM],
            ]),
            samplers: HashMap::default(),
            textures: HashMap::default(),
            views: HashMap::default(),
            bind_groups: HashMap::default(),
            eviction_threshold: MIN_EVICTION_THRESHOLD,
        }
    }

    /// Stores a texture, or records that it is missing.
    pub(crate) fn set(&mut self, id: AssetId, texture: Option<&MeshTexture>) {
        self.remove(id);
        self.textures.insert(id, texture.cloned());
    }

    pub(crate) fn remove(&mut self, id: AssetId) {
        self.textures.remove(&id);
        self.views.retain(|(source, _), _| *source != TextureSource::Asset(id));
        self.bind_groups.retain(|set, _| set.iter_ids().all(|used_id| used_id != id));
    }

    /// Returns whether `id` has been set or marked missing.
    pub(crate) fn contains(&self, id: AssetId) -> bool {
        self.textures.contains_key(&id)
    }

    pub(crate) fn get_bind_group(&mut self, set: &MaterialTextureSet) -> &wgpu::BindGroup {
        if !self.bind_groups.contains_key(set) {
            self.evict_unused_bind_groups();
            let bind_group = self.create_bind_group(set);
            self.bind_groups.insert(set.clone(), bind_group);
        }
        &self.bind_groups[set]
    }

    /// Drops the advanced sets that no batch refers to. An animated texture offset creates one in
    /// every frame.
    fn evict_unused_bind_groups(&mut self) {
        if self.bind_groups.len() >= self.eviction_threshold {
            self.bind_groups.retain(|set, _| {
                set.advanced.as_ref().is_none_or(|slots| Arc::strong_count(slots) > 1)
            });
            self.eviction_threshold = MIN_EVICTION_THRESHOLD.max(2 * self.bind_groups.len());
        }
    }

    fn create_bind_group(&mut self, set: &MaterialTextureSet) -> wgpu::BindGroup {
        let (textures, samplers): (Vec<_>, Vec<_>) = match &set.advanced {
            Some(slots) => slots.iter().map(|slot| (slot.texture, slot.sampler)).unzip(),
            None => (set.textures.to_vec(), vec![set.sampler]),
        };
        let views: Vec<_> = (textures.into_iter().enumerate())
            .filter_map(|(slot, id)| self.get_texture_view(slot, id, set.uses_opacity))
            .collect();
        for &sampler in &samplers {
            self.samplers
                .entry(sampler)
                .or_insert_with(|| sampler.create_gpu_sampler(self.device.wgpu()));
        }
        let uniforms = set.advanced.as_ref().map(|slots| {
            let uniforms = slots.each_ref().map(|slot| slot.uniforms);
            self.device.create_buffer_with_data(&uniforms, wgpu::BufferUsages::UNIFORM)
        });
        let resources = (views.iter().map(BindingResource::TextureView))
            .chain(samplers.iter().map(|sampler| BindingResource::Sampler(&self.samplers[sampler])))
            .chain(uniforms.as_ref().map(wgpu::Buffer::as_entire_binding));
        let layout = if set.is_advanced() { &self.advanced_layout } else { &self.basic_layout };
        self.device.create_bind_group(layout, resources)
    }

    fn get_texture_view(
        &mut self,
        slot: usize,
        id: Option<AssetId>,
        uses_opacity: bool,
    ) -> Option<wgpu::TextureView> {
        let (mut encoding, default_texel, unloaded_texel) = TEXTURE_SLOTS[slot];
        let loaded_texture = id.and_then(|id| self.textures.get(&id)?.as_ref());
        if slot == 0 && uses_opacity && loaded_texture.is_some_and(MeshTexture::has_varying_alpha) {
            encoding = TextureEncoding::ColorWithOpacity;
        }
        let source = match id.map(|id| (id, self.textures.get(&id))) {
            None => TextureSource::Solid(default_texel),
            Some((id, Some(Some(_)))) => TextureSource::Asset(id),
            Some((_, Some(None))) if slot == 0 => TextureSource::Missing,
            Some(_) => TextureSource::Solid(unloaded_texel),
        };
        if !self.views.contains_key(&(source, encoding)) {
            let texture = match source {
                TextureSource::Asset(id) => self.textures.get(&id)?.clone()?,
                TextureSource::Solid(texel) => MeshTexture::new(&Image::filled(1, 1, texel).ok()?),
                TextureSource::Missing => {
                    MeshTexture::new(&Image::from_fn(64, 64, get_checkerboard_texel).ok()?)
                }
            };
            self.views.insert((source, encoding), upload_texture(&self.device, &texture, encoding));
        }
        self.views.get(&(source, encoding)).cloned()
    }
}

/// Uploads the mip levels that are within the adapter's size limit.
fn upload_texture(
    device: &RenderDevice,
    source: &MeshTexture,
    encoding: TextureEncoding,
) -> wgpu::TextureView {
    let limit = device.wgpu().limits().max_texture_dimension_2d;
    let levels: Vec<_> =
        source.levels(encoding).filter(|level| level.size[0].max(level.size[1]) <= limit).collect();
    let format = match encoding {
        TextureEncoding::Color | TextureEncoding::ColorWithOpacity => {
            wgpu::TextureFormat::Rgba8UnormSrgb
        }
        TextureEncoding::Data => wgpu::TextureFormat::Rgba8Unorm,
    };
    let [width, height] = levels[0].size;
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    let texture = device.wgpu().create_texture(&wgpu::TextureDescriptor {
        mip_level_count: levels.len() as u32,
        ..pipeline::describe_texture_2d("material map", [width, height, 1], format, usage)
    });
    for (level, mip_level) in levels.into_iter().zip(0..) {
        device.write_mip_level(
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            level,
        );
    }
    texture.create_view(&Default::default())
}
