//! How each version of the `.caf` model format stores a part's material.

use std::collections::HashMap;

use caffeine_ecs::{Field, Value};
use caffeine_math::Color;
use caffeine_render::{AlphaMode, Material};
use serde::Deserialize;

use crate::{AssetId, diagnostic::FormatError};

/// The material record of version 1.
#[derive(Deserialize)]
pub(super) struct MaterialV1 {
    /// Base, specular and emissive.
    colors: [[f32; 4]; 3],
    roughness: f32,
    metallic: f32,
    alpha_mode: usize,
    alpha_cutoff: f32,
    double_sided: bool,
    images: [Option<usize>; 4],
}

/// Encodes `material` for version 2: a JSON object of its non-default fields, so that a new field
/// needs no new version. Each texture id is replaced by its index in `image_indices`.
pub(super) fn encode_material(
    material: &Material,
    image_indices: &HashMap<AssetId, u128>,
) -> Result<String, FormatError> {
    let mut material = material.clone();
    for id in material.iter_textures_mut().flatten() {
        let index = image_indices.get(id).ok_or_else(|| {
            FormatError::new(format_args!("the texture {id} is not embedded in the model"))
        })?;
        *id = AssetId::from_bits(*index);
    }
    let fields = material.collect_non_default_fields();
    Material::from_value(&fields)
        .map_err(|error| FormatError::new(error.with_parent("Material")))?;
    serde_json::to_string(&fields).map_err(FormatError::new)
}

/// Decodes the result of [`encode_material`]. Its texture ids are still image indices.
pub(super) fn decode_material(json: &str) -> Option<Material> {
    Material::from_value(&serde_json::from_str::<Value>(json).ok()?).ok()
}

/// Replaces the image indices in `material` with the ids in `images`.
pub(super) fn resolve_image_indices(material: &mut Material, images: &[AssetId]) {
    for slot in material.iter_textures_mut() {
        *slot = slot.and_then(|index| images.get(usize::try_from(index.to_bits()).ok()?).copied());
    }
}

impl MaterialV1 {
    /// Returns the material with image indices as texture ids, or `None` if it is invalid.
    pub(super) fn to_material(&self) -> Option<Material> {
        let Self { roughness, metallic, alpha_cutoff, double_sided, .. } = *self;
        let mut numbers =
            self.colors.as_flattened().iter().chain([&roughness, &metallic, &alpha_cutoff]);
        if !numbers.all(|number| number.is_finite()) {
            return None;
        }
        let [base_color, specular_color, emissive] =
            self.colors.map(|[r, g, b, a]| Color::new(r, g, b, a));
        let [base_color_texture, normal_texture, roughness_texture, emissive_texture] =
            self.images.map(|index| Some(AssetId::from_bits(index? as u128)));
        Some(Material {
            base_color,
            roughness,
            metallic,
            specular_color,
            emissive,
            base_color_texture,
            normal_texture,
            roughness_texture,
            emissive_texture,
            alpha_mode: *[AlphaMode::Opaque, AlphaMode::Cutout, AlphaMode::Blend]
                .get(self.alpha_mode)?,
            alpha_cutoff,
            double_sided,
            ..Material::default()
        })
    }
}
