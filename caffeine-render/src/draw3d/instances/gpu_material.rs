//! The packed GPU record of a material's scalar and colour parameters.

use crate::draw3d::mesh::Material;

/// A material's parameters, laid out as `GpuMaterial` in `instances.wgsl`. Each instance has its
/// own copy, so instances that differ only in these share a draw call.
#[derive(Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct GpuMaterial {
    base_color: [u16; 4],
    emissive_and_cutoff: [u16; 4],
    specular_and_roughness: [u16; 4],
    metallic: u16,
    /// The high 16 bits of an `f32`.
    emissive_intensity: u16,
}

impl GpuMaterial {
    pub(super) fn from_material(material: &Material) -> Self {
        // Casting clamps, and turns NaN into 0.
        let unorm = |number: f32| (number * 65535.0 + 0.5) as u16;
        let pack = |[r, g, b]: [f32; 3], last: f32| [r, g, b, last].map(unorm);
        // The shader limits colours to 1e6. `max` turns NaN into 0.
        let emissive_intensity = f32::min(material.emissive_intensity.max(0.0), 1e6);
        Self {
            base_color: pack(material.base_color.to_linear(), material.base_color.a),
            emissive_and_cutoff: pack(material.emissive.to_linear(), material.alpha_cutoff),
            specular_and_roughness: pack(material.specular_color.to_linear(), material.roughness),
            metallic: unorm(material.metallic),
            emissive_intensity: ((emissive_intensity.to_bits() + 0x8000) >> 16) as u16,
        }
    }
}
