//! Converts glTF materials to the renderer's materials.

use caffeine_math::Color;
use caffeine_render::{AdvancedMaps, AlphaMode, Material, ScalarMap, ShadingModel, TextureChannel};
use gltf::json::{self, Index};

use super::{
    document::get_valid_value,
    schema::{self, SpecularGlossiness, TextureInfo},
    texture::TextureReader,
};
use crate::{
    diagnostic::FormatError,
    model::{
        ModelImport, split_brightness,
        texture_layout::{MaterialLayout, TextureLayout},
    },
};

/// The reflectance at normal incidence that a white specular colour gives a dielectric.
const DIELECTRIC_REFLECTANCE: f32 = 0.04;

/// Returns the material `index`, or the engine's default for `None`. glTF's default is rough metal,
/// which is dark without reflections.
pub(super) fn read_material(
    textures: &mut TextureReader,
    import: &mut ModelImport,
    index: Option<Index<schema::Material>>,
) -> Result<(Material, MaterialLayout), FormatError> {
    let Some(index) = index else { return Ok(Default::default()) };
    let source = textures.document.get("material", index)?;
    // A textured metallic-roughness fallback is the author's own conversion.
    let glossy = source.extensions.specular_glossiness.as_ref().filter(|_| {
        source.pbr_metallic_roughness.base_color_texture.is_none()
            && source.extensions.unlit.is_none()
    });
    let mut warnings = Vec::new();
    let mut material = convert_factors(source, glossy, &mut warnings);
    let layout = assign_textures(textures, import, source, glossy, &mut material);
    // Without its emissive texture, the whole surface would emit light.
    if source.emissive_texture.is_some() && material.emissive_texture.is_none() {
        material.emissive = Color::BLACK;
    }
    if let Some(set) = layout.unsupported_uv_set {
        warnings.push(format!(
            "more than two UV sets are not supported; TEXCOORD_{} replaces TEXCOORD_{set}",
            layout.primary.uv_set
        ));
    }
    if source.extensions.specular.specular_texture.is_some() {
        warnings.push("specularTexture is not supported, and is ignored".into());
    }
    for warning in warnings {
        import.warn(FormatError::at(format_args!("material {}", index.value()), warning));
    }
    Ok((material, layout))
}

fn convert_factors(
    source: &schema::Material,
    glossy: Option<&SpecularGlossiness>,
    warnings: &mut Vec<String>,
) -> Material {
    let pbr = &source.pbr_metallic_roughness;
    let read_factor = |factor: Option<f32>| factor.unwrap_or(1.0).clamp(0.0, 1.0);
    let [r, g, b, alpha] =
        glossy.map_or(pbr.base_color_factor, |glossy| glossy.diffuse_factor).unwrap_or([1.0; 4]);
    let strength = source.extensions.emissive_strength.emissive_strength.unwrap_or(1.0);
    let (emissive, emissive_intensity) =
        split_brightness(source.emissive_factor.map(|channel| channel * strength));
    let alpha_cutoff = source.alpha_cutoff.unwrap_or(0.5);
    let mut material = Material {
        base_color: Color::from_linear(split_brightness([r, g, b]).0, alpha),
        roughness: read_factor(pbr.roughness_factor),
        metallic: read_factor(pbr.metallic_factor),
        emissive: Color::from_linear(emissive, 1.0),
        emissive_intensity,
        alpha_mode: match get_valid_value(&source.alpha_mode) {
            Some(json::material::AlphaMode::Mask) => AlphaMode::Cutout,
            Some(json::material::AlphaMode::Blend) => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        alpha_cutoff: alpha_cutoff.clamp(0.0, 1.0),
        double_sided: source.double_sided,
        ..Material::default()
    };
    if material.alpha_mode == AlphaMode::Cutout && alpha_cutoff > 1.0 {
        material.base_color.a = 0.0;
    }
    if source.extensions.unlit.is_some() {
        material.shading = ShadingModel::Unlit;
    } else if let Some(glossy) = glossy {
        material.shading = ShadingModel::SpecularGlossiness;
        material.specular_color =
            Color::from_linear(glossy.specular_factor.unwrap_or([1.0; 3]), 1.0);
        material.roughness = 1.0 - read_factor(glossy.glossiness_factor);
        material.metallic = 0.0;
    } else {
        material.specular_color = convert_specular(&source.extensions, warnings);
    }
    material
}

/// Combines `KHR_materials_specular` and `KHR_materials_ior` into a specular colour.
fn convert_specular(extensions: &schema::MaterialExtensions, warnings: &mut Vec<String>) -> Color {
    let ior_factor = (extensions.ior.ior)
        .map_or(1.0, |ior| ((ior - 1.0) / (ior + 1.0)).powi(2) / DIELECTRIC_REFLECTANCE);
    let factor = ior_factor * extensions.specular.specular_factor.unwrap_or(1.0);
    let tint = extensions.specular.specular_color_factor.unwrap_or([1.0; 3]);
    let (color, brightness) = split_brightness(tint.map(|channel| channel * factor));
    if brightness > 1.01 {
        warnings.push(format!(
            "ior and specularColorFactor give a reflectance of {:.1}%; more than 4% is not supported",
            brightness * DIELECTRIC_REFLECTANCE * 100.0
        ));
    }
    Color::from_linear(color, 1.0)
}

/// Sets the textures, sampler and advanced maps of `material`.
fn assign_textures(
    textures: &mut TextureReader,
    import: &mut ModelImport,
    source: &schema::Material,
    glossy: Option<&SpecularGlossiness>,
    material: &mut Material,
) -> MaterialLayout {
    let pbr = &source.pbr_metallic_roughness;
    let base_color =
        glossy.map_or(&pbr.base_color_texture, |glossy| &glossy.diffuse_texture).as_ref();
    let roughness = pbr.metallic_roughness_texture.as_ref().filter(|_| glossy.is_none());
    let emissive = source.emissive_texture.as_ref();
    let normal = source.normal_texture.as_ref();
    let occlusion = source.occlusion_texture.as_ref();
    let specular = match glossy {
        Some(glossy) => glossy.specular_glossiness_texture.as_ref(),
        None => source.extensions.specular.specular_color_texture.as_ref(),
    };
    // A scene's own `Material` draws with the baked coordinates, so this choice must not change.
    let primary = base_color.or(roughness).or(emissive).map(|info| textures.read_layout(info));
    let mut layout = MaterialLayout::new(primary.unwrap_or_else(|| TextureLayout {
        uv_set: normal.map_or(0, |normal| normal.tex_coord),
        sampler: normal.map(|normal| textures.read_layout(normal).sampler).unwrap_or_default(),
        ..TextureLayout::default()
    }));
    let mut read_slot = |info: Option<&TextureInfo>| {
        let slot = info.and_then(|info| {
            let id = textures.resolve_texture(import, info.index)?;
            Some((Some(id), layout.create_mapping(textures.read_layout(info))))
        });
        slot.unwrap_or_default()
    };

    let mut maps = AdvancedMaps::default();
    (material.base_color_texture, maps.base_color_mapping) = read_slot(base_color);
    (material.normal_texture, maps.normal_mapping) = read_slot(normal);
    (material.roughness_texture, maps.roughness_mapping) = read_slot(roughness);
    (material.emissive_texture, maps.emissive_mapping) = read_slot(emissive);
    (maps.specular_texture, maps.specular_mapping) = read_slot(specular);
    let normal_scale = normal.and_then(|normal| normal.scale);
    maps.normal_scale = normal_scale.filter(|scale| scale.is_finite()).unwrap_or(1.0);
    let (texture, mapping) = read_slot(occlusion);
    maps.occlusion_map = texture.and(occlusion).map(|occlusion| ScalarMap {
        texture,
        channel: TextureChannel::Red,
        strength: occlusion.strength.unwrap_or(1.0).clamp(0.0, 1.0),
        mapping,
    });
    material.sampler = layout.primary.sampler;
    material.advanced = maps.into_option();
    layout
}
