//! The `Material` component: surface properties and textures.

use caffeine_ecs::{AssetId, Component, Field, Record, Value};
use caffeine_math::Color;

use super::{AdvancedMaps, TextureSampler};

/// The surface properties of a mesh. It replaces the material that came with the model.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Material {
    /// The surface's colour and opacity. It multiplies the base colour texture.
    pub base_color: Color,
    /// From 0, a mirror, to 1, matt.
    #[field(min = 0, max = 1, step = 0.005)]
    pub roughness: f32,
    /// 1 for bare metal and 0 for anything else.
    #[field(min = 0, max = 1, step = 0.005)]
    pub metallic: f32,
    /// Tints the highlights of a surface that is not metal.
    pub specular_color: Color,
    /// Light that the surface emits. It does not light other surfaces, and ignores exposure.
    pub emissive: Color,
    /// Multiplies the emissive colour, which can then be brighter than white.
    #[field(min = 0, step = 0.01)]
    pub emissive_intensity: f32,
    /// Colours the surface. Empty acts as white.
    #[field(asset = "Texture")]
    pub base_color_texture: Option<AssetId>,
    /// A normal map, with green pointing up the image. Empty acts as flat.
    #[field(asset = "Texture")]
    pub normal_texture: Option<AssetId>,
    /// Its green channel multiplies the roughness, and its blue channel the metallic. Empty acts as
    /// white.
    #[field(asset = "Texture")]
    pub roughness_texture: Option<AssetId>,
    /// Multiplies the emissive colour. Empty acts as white.
    #[field(asset = "Texture")]
    pub emissive_texture: Option<AssetId>,
    /// How opacity is used.
    pub alpha_mode: AlphaMode,
    /// With cut-out, the opacity below which nothing is drawn.
    #[field(min = 0, max = 1, step = 0.005)]
    pub alpha_cutoff: f32,
    /// Whether the backs of triangles are drawn too.
    pub double_sided: bool,
    /// How the surface responds to light.
    pub shading: ShadingModel,
    /// How the textures are wrapped and filtered.
    pub sampler: TextureSampler,
    /// More textures, and coordinates and a sampler for each. They use a slower shader.
    pub advanced: Option<Box<AdvancedMaps>>,
}

/// How a material responds to light.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ShadingModel {
    /// The metallic value blends between a dielectric and a metal of the base colour.
    #[default]
    MetallicRoughness,
    /// The specular colour is the reflectance at normal incidence, and metallic is ignored.
    SpecularGlossiness,
    /// The base colour is drawn as it is, without lighting, exposure or tone mapping.
    Unlit,
}

/// How a material's opacity is used.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AlphaMode {
    /// Opacity is ignored.
    #[default]
    Opaque,
    /// Each pixel is either opaque or discarded, as for leaves and fences.
    Cutout,
    /// The surface is blended with what is behind it, as for glass.
    Blend,
}

impl Material {
    /// Iterates over the texture slots, starting with base colour, normal, roughness and emissive.
    pub fn iter_textures_mut(&mut self) -> impl Iterator<Item = &mut Option<AssetId>> {
        let basic_slots = [
            &mut self.base_color_texture,
            &mut self.normal_texture,
            &mut self.roughness_texture,
            &mut self.emissive_texture,
        ];
        let advanced_slots = self.advanced.as_deref_mut().into_iter().flat_map(|maps| {
            let scalar_maps = [
                &mut maps.metallic_map,
                &mut maps.opacity_map,
                &mut maps.occlusion_map,
                &mut maps.height_map,
            ];
            let scalar_slots = scalar_maps.into_iter().flatten().map(|map| &mut map.texture);
            scalar_slots.chain([&mut maps.specular_texture])
        });
        basic_slots.into_iter().chain(advanced_slots)
    }

    /// Returns the fields that differ from their defaults, as a [`Value::Map`].
    pub fn collect_non_default_fields(&self) -> Value {
        let fields = Self::FIELDS.iter().enumerate().filter_map(|(index, field)| {
            let value = Record::get(self, index);
            (value != (field.default)()).then(|| (field.name.into(), value))
        });
        Value::Map(fields.collect())
    }
}

impl Default for Material {
    fn default() -> Self {
        Self {
            base_color: Color::WHITE,
            roughness: 0.6,
            metallic: 0.0,
            specular_color: Color::WHITE,
            emissive: Color::BLACK,
            emissive_intensity: 1.0,
            base_color_texture: None,
            normal_texture: None,
            roughness_texture: None,
            emissive_texture: None,
            alpha_mode: AlphaMode::default(),
            alpha_cutoff: 0.5,
            double_sided: false,
            shading: ShadingModel::default(),
            sampler: TextureSampler::default(),
            advanced: None,
        }
    }
}
