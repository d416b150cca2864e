// Samples the textures of a material with `AdvancedMaps`. Each slot has its own coordinates and
// sampler.

const UNUSED_SLOT = 2u;
// The height of white in a height map, as a fraction of the texture's width.
const HEIGHT_RANGE = 0.02;

// See `AdvancedSlot` in texture_set.rs.
struct MapSlot {
    u_row: vec3f,
    // 0, 1 or `UNUSED_SLOT`.
    uv_set: u32,
    v_row: vec3f,
    strength: f32,
    channel_weights: vec4f,
}

struct MapSlots {
    base_color: MapSlot,
    normal: MapSlot,
    roughness: MapSlot,
    emissive: MapSlot,
    specular: MapSlot,
    metallic: MapSlot,
    opacity: MapSlot,
    occlusion: MapSlot,
    height: MapSlot,
}

@group(1) @binding(0) var base_color_map: texture_2d<f32>;
@group(1) @binding(1) var normal_map: texture_2d<f32>;
@group(1) @binding(2) var roughness_map: texture_2d<f32>;
@group(1) @binding(3) var emissive_map: texture_2d<f32>;
@group(1) @binding(4) var specular_map: texture_2d<f32>;
@group(1) @binding(5) var metallic_map: texture_2d<f32>;
@group(1) @binding(6) var opacity_map: texture_2d<f32>;
@group(1) @binding(7) var occlusion_map: texture_2d<f32>;
@group(1) @binding(8) var height_map: texture_2d<f32>;
@group(1) @binding(9) var base_color_sampler: sampler;
@group(1) @binding(10) var normal_sampler: sampler;
@group(1) @binding(11) var roughness_sampler: sampler;
@group(1) @binding(12) var emissive_sampler: sampler;
@group(1) @binding(13) var specular_sampler: sampler;
@group(1) @binding(14) var metallic_sampler: sampler;
@group(1) @binding(15) var opacity_sampler: sampler;
@group(1) @binding(16) var occlusion_sampler: sampler;
@group(1) @binding(17) var height_sampler: sampler;
@group(1) @binding(18) var<uniform> slots: MapSlots;

// `uvs` holds the primary coordinates, then the secondary ones.
fn transform_uv(slot: MapSlot, uvs: vec4f) -> vec2f {
    let uv = vec3(select(uvs.xy, uvs.zw, slot.uv_set == 1u), 1.0);
    return vec2(dot(slot.u_row, uv), dot(slot.v_row, uv));
}

// Returns white for an unused slot.
fn sample_slot(map: texture_2d<f32>, map_sampler: sampler, slot: MapSlot, uvs: vec4f) -> vec4f {
    var texel = vec4(1.0);
    if slot.uv_set != UNUSED_SLOT {
        texel = textureSample(map, map_sampler, transform_uv(slot, uvs));
    }
    return texel;
}

fn sample_scalar(map: texture_2d<f32>, map_sampler: sampler, slot: MapSlot, uvs: vec4f) -> f32 {
    let texel = sample_slot(map, map_sampler, slot, uvs);
    return saturate(1.0 - dot(1.0 - texel, slot.channel_weights) * slot.strength);
}

// Converts a normal's `tilt`, to the right and up in the slot's image, to the mesh's tangent space.
// It follows the rotation and mirroring of the slot's coordinates.
fn orient_tilt(slot: MapSlot, tilt: vec2f) -> vec2f {
    let u_axis = normalize_or(vec3(slot.u_row.xy, 0.0), vec3(1.0, 0.0, 0.0)).xy;
    let v_axis = normalize_or(vec3(slot.v_row.xy, 0.0), vec3(0.0, 1.0, 0.0)).xy;
    return (u_axis * tilt.x - v_axis * tilt.y) * vec2(1.0, -1.0) * slot.strength;
}

fn sample_height(uv: vec2f) -> f32 {
    return dot(textureSample(height_map, height_sampler, uv), slots.height.channel_weights);
}

// Returns the tilt of the normal from central differences over a texel or a pixel, whichever is
// larger.
fn compute_height_tilt(uv: vec2f) -> vec2f {
    let size = vec2f(textureDimensions(height_map));
    let spacing = max(1.0 / size, fwidth(uv));
    let right = vec2(spacing.x, 0.0);
    let down = vec2(0.0, spacing.y);
    let differences = vec2(sample_height(uv - right) - sample_height(uv + right), sample_height(uv + down) - sample_height(uv - down));
    return differences / (2.0 * spacing) * vec2(1.0, size.x / size.y) * HEIGHT_RANGE;
}

fn sample_base_color(uv: vec2f, secondary_uv: vec2f) -> vec4f {
    let uvs = vec4(uv, secondary_uv);
    let color = sample_slot(base_color_map, base_color_sampler, slots.base_color, uvs);
    return vec4(color.rgb, color.a * sample_scalar(opacity_map, opacity_sampler, slots.opacity, uvs));
}

fn sample_maps(uv: vec2f, secondary_uv: vec2f) -> MapSamples {
    let uvs = vec4(uv, secondary_uv);
    let roughness_metallic = sample_slot(roughness_map, roughness_sampler, slots.roughness, uvs);
    var maps = NEUTRAL_SAMPLES;
    maps.base_color = sample_base_color(uv, secondary_uv);
    maps.roughness = dot(roughness_metallic, slots.roughness.channel_weights);
    maps.metallic = roughness_metallic.b;
    if slots.metallic.uv_set != UNUSED_SLOT {
        maps.metallic = sample_scalar(metallic_map, metallic_sampler, slots.metallic, uvs);
    }
    maps.emissive = sample_slot(emissive_map, emissive_sampler, slots.emissive, uvs).rgb;
    maps.specular = sample_slot(specular_map, specular_sampler, slots.specular, uvs);
    maps.occlusion = sample_scalar(occlusion_map, occlusion_sampler, slots.occlusion, uvs);
    if slots.normal.uv_set != UNUSED_SLOT {
        let normal = decode_normal(sample_slot(normal_map, normal_sampler, slots.normal, uvs));
        maps.normal = vec3(orient_tilt(slots.normal, normal.xy), normal.z);
    }
    if slots.height.uv_set != UNUSED_SLOT {
        let tilt = compute_height_tilt(transform_uv(slots.height, uvs));
        maps.normal += vec3(orient_tilt(slots.height, tilt) * maps.normal.z, 0.0);
    }
    return maps;
}

