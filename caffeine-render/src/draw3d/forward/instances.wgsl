// Declarations shared by the lit pass and the shadow pass: instance data and texture samples.

override HAS_TEXTURES: bool;
override IS_CUTOUT: bool;
override IS_BLENDED: bool;
override IS_UNLIT: bool;
override IS_SPECULAR_GLOSSINESS: bool;
override IS_HDR: bool;
override HAS_TONE_MAP_MASK: bool;

// An entry of `instance_indices` has the instance index below this bit, and the shadow map index
// from it upwards.
const SHADOW_MAP_SHIFT = 24u;

// See `GpuMaterial` in gpu_material.rs. Each value has 16 bits, and colours are linear.
struct GpuMaterial {
    base_color: array<u32, 2>,
    emissive_and_cutoff: array<u32, 2>,
    specular_and_roughness: array<u32, 2>,
    // The high half is that of an `f32`.
    metallic_and_emissive_intensity: u32,
}

// See `GpuShadowMap` in shadows.rs.
struct ShadowMap {
    clip_from_world: mat4x4f,
    // The world width of a texel, where clip w is 1.
    texel_size: f32,
    layer: u32,
}

struct Vertex {
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec2f,
    @location(4) color: vec4f,
    @location(5) secondary_uv: vec2f,
}

// The factors that a material's textures contribute at one point. `sample_maps` in basic_maps.wgsl
// or advanced_maps.wgsl computes them.
struct MapSamples {
    base_color: vec4f,
    // In tangent space, and not normalised.
    normal: vec3f,
    roughness: f32,
    metallic: f32,
    emissive: vec3f,
    // The colour, then the glossiness.
    specular: vec4f,
    occlusion: f32,
}

const NEUTRAL_SAMPLES = MapSamples(vec4f(1.0), vec3f(0.0, 0.0, 1.0), 1.0, 1.0, vec3f(1.0), vec4f(1.0), 1.0);

@group(0) @binding(0) var<storage> instance_indices: array<u32>;
// Each holds the rows of a transform as its columns, so a point goes on its left.
@group(0) @binding(1) var<storage> poses: array<mat3x4f>;
@group(0) @binding(2) var<storage> materials: array<GpuMaterial>;
@group(0) @binding(3) var<storage> shadow_maps: array<ShadowMap>;

// 128 encodes exactly 0.
fn decode_normal(texel: vec4f) -> vec3f {
    return (texel.rgb * 255.0 - 128.0) / 127.0;
}

fn unpack_unorm16x4(words: array<u32, 2>) -> vec4f {
    return vec4(unpack2x16unorm(words[0]), unpack2x16unorm(words[1]));
}

