//! The key of a material's bind group: its textures, samplers and per-slot uniforms.

use std::sync::Arc;

use caffeine_ecs::AssetId;

use super::{AdvancedMaps, AlphaMode, Material, ScalarMap, TextureChannel, TextureSampler};

/// The slots of every material: base colour, normal, roughness and emissive.
pub(super) const BASIC_SLOT_COUNT: usize = 4;
/// The basic slots, then specular, metallic, opacity, occlusion and height.
pub(super) const ADVANCED_SLOT_COUNT: usize = 9;

/// The `uv_set` of a slot that is not sampled, as in `advanced_maps.wgsl`.
const UNUSED_SLOT: u32 = 2;

/// Everything that determines a material's bind group.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MaterialTextureSet {
    pub(super) textures: [Option<AssetId>; BASIC_SLOT_COUNT],
    pub(super) sampler: TextureSampler,
    /// Whether the alpha of the base colour texture is its opacity.
    pub(super) uses_opacity: bool,
    pub(super) advanced: Option<Arc<[AdvancedSlot; ADVANCED_SLOT_COUNT]>>,
}

/// One slot of a material that has [`AdvancedMaps`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct AdvancedSlot {
    pub(super) texture: Option<AssetId>,
    pub(super) sampler: TextureSampler,
    /// The bits of `MapSlot` in `advanced_maps.wgsl`.
    pub(super) uniforms: [[u32; 4]; 3],
}

impl MaterialTextureSet {
    pub(crate) fn from_material(material: &Material) -> Self {
        let textures = [
            material.base_color_texture,
            material.normal_texture,
            material.roughness_texture,
            material.emissive_texture,
        ];
        if textures == [None; BASIC_SLOT_COUNT] && material.advanced.is_none() {
            return Self::default();
        }
        Self {
            textures,
            sampler: material.sampler,
            uses_opacity: material.alpha_mode != AlphaMode::Opaque,
            advanced: material.advanced.as_ref().map(|maps| Arc::new(build_slots(material, maps))),
        }
    }

    pub(crate) fn is_advanced(&self) -> bool {
        self.advanced.is_some()
    }

    /// Iterates over the textures of all slots. An id may be repeated.
    pub(crate) fn iter_ids(&self) -> impl Iterator<Item = AssetId> {
        let advanced_slots = self.advanced.iter().flat_map(|slots| &slots[BASIC_SLOT_COUNT..]);
        self.textures.into_iter().chain(advanced_slots.map(|slot| slot.texture)).flatten()
    }
}

fn build_slots(material: &Material, maps: &AdvancedMaps) -> [AdvancedSlot; ADVANCED_SLOT_COUNT] {
    let create_map = |texture: Option<AssetId>, mapping| {
        texture.map(|_| ScalarMap { texture, mapping, ..ScalarMap::default() })
    };
    [
        create_map(material.base_color_texture, maps.base_color_mapping),
        create_map(material.normal_texture, maps.normal_mapping)
            .map(|map| ScalarMap { strength: maps.normal_scale, ..map }),
        create_map(material.roughness_texture, maps.roughness_mapping)
            .map(|map| ScalarMap { channel: maps.roughness_channel, ..map }),
        create_map(material.emissive_texture, maps.emissive_mapping),
        create_map(maps.specular_texture, maps.specular_mapping),
        maps.metallic_map,
        maps.opacity_map,
        maps.occlusion_map,
        maps.height_map,
    ]
    .map(|map| AdvancedSlot::new(map, material.sampler))
}

impl AdvancedSlot {
    fn new(map: Option<ScalarMap>, default_sampler: TextureSampler) -> Self {
        let ScalarMap { texture, channel, strength, mapping } = map.unwrap_or_default();
        let mapping = mapping.unwrap_or_default();
        let matrix = mapping.to_matrix();
        let pack_row = |row: usize, last: u32| {
            let [x, y, z] = [0, 1, 2].map(|column| matrix[(row, column)].to_bits());
            [x, y, z, last]
        };
        let uv_set = if map.is_some() { mapping.uv_set.min(1) } else { UNUSED_SLOT };
        let channel_weights = match channel {
            TextureChannel::Luminance => [0.2126, 0.7152, 0.0722, 0.0],
            TextureChannel::Red => [1.0, 0.0, 0.0, 0.0],
            TextureChannel::Green => [0.0, 1.0, 0.0, 0.0],
            TextureChannel::Blue => [0.0, 0.0, 1.0, 0.0],
            TextureChannel::Alpha => [0.0, 0.0, 0.0, 1.0],
        };
        Self {
            texture,
            sampler: mapping.sampler.unwrap_or(default_sampler),
            uniforms: [
                pack_row(0, uv_set),
                pack_row(1, strength.to_bits()),
                channel_weights.map(f32::to_bits),
            ],
        }
    }
}
