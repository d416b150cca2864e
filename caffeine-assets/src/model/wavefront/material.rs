//! Converts an MTL definition to the renderer's PBR material.

use caffeine_math::Color;
use caffeine_render::{AdvancedMaps, AlphaMode, Material, ScalarMap, ShadingModel, TextureChannel};

use super::{mtl::MtlDefinition, texture_map::TextureMap};
use crate::{
    AssetId,
    model::{ModelImport, split_brightness, texture_layout::MaterialLayout},
};

/// The maps whose options are baked into the texture coordinates, by priority. A scene's own
/// `Material` draws with those coordinates, so the list must not change.
const PRIMARY_MAPS: [&str; 6] = ["map_kd", "norm", "map_bump", "bump", "map_pr", "map_ke"];

/// The `Ks` that Blender writes for an object that has no material.
const BLENDER_FALLBACK_SPECULAR: f32 = 0.8;

/// A material, and the transform to apply to the OBJ's texture coordinates.
#[derive(Default)]
pub(super) struct ObjMaterial {
    pub(super) material: Material,
    pub(super) layout: MaterialLayout,
}

struct MaterialConverter<'a, 'b> {
    definition: &'a MtlDefinition<'a>,
    import: &'a mut ModelImport<'b>,
    material: Material,
    maps: AdvancedMaps,
    layout: MaterialLayout,
}

pub(super) fn convert_material(
    import: &mut ModelImport,
    definition: &MtlDefinition,
) -> ObjMaterial {
    definition.warn_about_ignored_statements(import);
    let primary = definition.find_texture_map(&PRIMARY_MAPS).map(|(_, map)| map.to_layout());
    let layout = MaterialLayout::new(primary.unwrap_or_default());
    let mut converter = MaterialConverter {
        definition,
        import,
        material: Material { sampler: layout.primary.sampler, ..Material::default() },
        maps: AdvancedMaps::default(),
        layout,
    };
    converter.convert_colors();
    converter.convert_normals();
    converter.convert_roughness();
    converter.convert_metallic();
    converter.convert_opacity();
    converter.convert_lighting();
    let MaterialConverter { material, maps, layout, .. } = converter;
    ObjMaterial { material: Material { advanced: maps.into_option(), ..material }, layout }
}

impl MaterialConverter<'_, '_> {
    fn convert_colors(&mut self) {
        let [base_color, emissive, specular] = ["map_kd", "map_ke", "map_ks"]
            .map(|keyword| self.read_map(&[keyword]).unwrap_or_default());
        self.material.base_color_texture = base_color.texture;
        self.maps.base_color_mapping = base_color.mapping;
        self.material.emissive_texture = emissive.texture;
        self.maps.emissive_mapping = emissive.mapping;
        self.maps.specular_texture = specular.texture;
        self.maps.specular_mapping = specular.mapping;

        if let Some((color, _)) = self.read_color("kd", base_color.texture, 1.0) {
            self.material.base_color = color;
        }
        if let Some(emission) = self.read_color("ke", emissive.texture, 1.0) {
            (self.material.emissive, self.material.emissive_intensity) = emission;
        }
        self.convert_specular_color(specular.texture);
    }

    fn convert_specular_color(&mut self, texture: Option<AssetId>) {
        // Blender writes its specular level, for which 0.5 is the usual 4% reflectance.
        let is_from_blender = self.definition.is_from_blender;
        let scale = if is_from_blender { 2.0 } else { 1.0 };
        let Some((color, brightness)) = self.read_color("ks", texture, scale) else { return };
        self.material.specular_color = color;
        let (value, max_value) = (brightness / scale, 1.0 / scale);
        let is_default = (texture.is_some() && value == 1.0)
            || (is_from_blender && value == BLENDER_FALLBACK_SPECULAR);
        if value > max_value && !is_default {
            let cause = format!("Ks {value} exceeds the maximum, and is clamped to {max_value}");
            self.definition.warn_about_statement(self.import, "ks", &cause);
        }
    }

    /// `bump` is a height map by the specification, but most exporters put a normal map there.
    fn convert_normals(&mut self) {
        let mut normal = self.read_map(&["norm"]);
        if let Some((id, options)) = self.resolve_map(&["map_bump", "bump"]) {
            let is_height = options.channel.is_some()
                || self.import.classify_image(id).map_or(normal.is_some(), |image| image.is_grey);
            let map = Some(self.create_map(id, &options));
            if is_height {
                self.maps.height_map = map;
            } else {
                normal = normal.or(map);
            }
        }
        if let Some(normal) = normal {
            self.material.normal_texture = normal.texture;
            self.maps.normal_mapping = normal.mapping;
            self.maps.normal_scale = normal.strength;
        }
    }

    fn convert_roughness(&mut self) {
        let keywords: &[_] =
            if self.definition.is_from_blender { &["map_pr", "map_ns"] } else { &["map_pr"] };
        if let Some((id, options)) = self.resolve_map(keywords) {
            self.material.roughness_texture = Some(id);
            self.maps.roughness_mapping = self.layout.create_mapping(options.to_layout());
            self.maps.roughness_channel = options.channel.unwrap_or(TextureChannel::Green);
        }
        let roughness = self.read_factor("pr", self.material.roughness_texture);
        let from_exponent = self.read_number("ns").map(|exponent| {
            if self.definition.is_from_blender {
                // Blender writes 1000 × (1 − roughness)².
                1.0 - (exponent / 1000.0).clamp(0.0, 1.0).sqrt()
            } else {
                // GGX's α is √(2 ÷ (Ns + 2)), and is the square of the roughness.
                (2.0 / (exponent.max(0.0) + 2.0)).sqrt().sqrt()
            }
        });
        self.material.roughness = roughness.or(from_exponent).unwrap_or(self.material.roughness);
    }

    fn convert_metallic(&mut self) {
        let is_from_blender = self.definition.is_from_blender;
        let keywords: &[_] =
            if is_from_blender { &["map_pm", "map_refl", "refl"] } else { &["map_pm"] };
        let map = self.resolve_map(keywords);
        let mut metallic = self.read_factor("pm", map.as_ref().map(|(id, _)| *id));
        // Without its PBR option, Blender marks a metal as reflective and writes the value as `Ka`.
        if metallic.is_none()
            && is_from_blender
            && matches!(self.read_number("illum"), Some(3.0 | 6.0))
        {
            metallic = self.read_factor("ka", None);
        }
        self.material.metallic = metallic.unwrap_or(self.material.metallic);
        let roughness_texture = self.material.roughness_texture;
        self.maps.metallic_map = match map {
            // One file for both is packed as in glTF, which is the default.
            Some((id, TextureMap { channel: None, .. })) if Some(id) == roughness_texture => None,
            Some((id, options)) => Some(self.create_map(id, &options)),
            // An empty map keeps the roughness texture's blue from scaling `Pm`.
            None => roughness_texture
                .filter(|_| self.material.metallic > 0.0)
                .map(|_| ScalarMap::default()),
        };
    }

    fn convert_opacity(&mut self) {
        // Old exporters write `Tr 1` for opaque, and a fully transparent material is never
        // intended.
        let from_transparency = self.read_number("tr").filter(|&tr| tr < 1.0).map(|tr| 1.0 - tr);
        let opacity = self.read_number("d").or(from_transparency).unwrap_or(1.0).clamp(0.0, 1.0);
        self.material.base_color.a = opacity;
        let map = self.resolve_map(&["map_d"]);
        if opacity < 1.0 {
            self.material.alpha_mode = AlphaMode::Blend;
        } else if self.definition.find_texture_map(&["map_d"]).is_some() {
            self.material.alpha_mode = AlphaMode::Cutout;
        }
        let Some((id, mut options)) = map else { return };
        if Some(id) == self.material.base_color_texture {
            // The base colour texture's alpha already applies.
            if matches!(options.channel, None | Some(TextureChannel::Alpha)) {
                return;
            }
        } else if options.channel.is_none()
            && self.import.classify_image(id).is_some_and(|image| image.has_transparency)
        {
            options.channel = Some(TextureChannel::Alpha);
        }
        self.maps.opacity_map = Some(self.create_map(id, &options));
    }

    fn convert_lighting(&mut self) {
        self.maps.occlusion_map = self.read_map(&["map_ao"]);
        match self.read_number("illum") {
            Some(0.0) => self.material.shading = ShadingModel::Unlit,
            Some(1.0) => self.material.specular_color = Color::BLACK,
            _ => {}
        }
    }

    /// Returns the texture and options of the first statement among `keywords`. Reports a missing
    /// file and unsupported options as warnings.
    fn resolve_map(&mut self, keywords: &[&str]) -> Option<(AssetId, TextureMap)> {
        let file = self.definition.file;
        let (statement, map) = self.definition.find_texture_map(keywords)?;
        for option in &map.unsupported_options {
            let cause = format_args!("the option {option} is not supported, and is ignored");
            self.import.warn_in_file(file, statement.create_error(cause));
        }
        Some((self.import.resolve_texture(file, &statement.location(), &map.file)?, map))
    }

    fn create_map(&mut self, id: AssetId, options: &TextureMap) -> ScalarMap {
        ScalarMap {
            texture: Some(id),
            channel: options.channel.unwrap_or_default(),
            strength: options.bump_multiplier,
            mapping: self.layout.create_mapping(options.to_layout()),
        }
    }

    fn read_map(&mut self, keywords: &[&str]) -> Option<ScalarMap> {
        self.resolve_map(keywords).map(|(id, options)| self.create_map(id, &options))
    }

    fn read_number(&mut self, keyword: &str) -> Option<f32> {
        self.definition.parse_numbers(self.import, keyword).map(|[first, ..]| first)
    }

    /// Reads a value from 0 to 1 that multiplies `texture`.
    fn read_factor(&mut self, keyword: &str, texture: Option<AssetId>) -> Option<f32> {
        self.read_multipliers(keyword, texture).map(|[first, ..]| first.clamp(0.0, 1.0))
    }

    /// Reads a colour that multiplies `texture`, and returns it with its brightness relative to
    /// white. Blender writes linear values, and other exporters sRGB.
    fn read_color(
        &mut self,
        keyword: &str,
        texture: Option<AssetId>,
        scale: f32,
    ) -> Option<(Color, f32)> {
        let channels = self.read_multipliers(keyword, texture)?;
        let ([r, g, b], brightness) = split_brightness(channels.map(|channel| channel * scale));
        let color = if self.definition.is_from_blender {
            Color::from_linear([r, g, b], 1.0)
        } else {
            Color::new(r, g, b, 1.0)
        };
        Some((color, brightness))
    }

    /// Maya and Blender write zero, or nothing, for a value that a texture replaces.
    fn read_multipliers(&mut self, keyword: &str, texture: Option<AssetId>) -> Option<[f32; 3]> {
        match self.definition.parse_numbers(self.import, keyword) {
            None | Some([0.0, 0.0, 0.0]) if texture.is_some() => Some([1.0; 3]),
            numbers => numbers,
        }
    }
}
