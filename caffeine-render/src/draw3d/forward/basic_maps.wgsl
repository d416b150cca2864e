// Samples the textures of a material without `AdvancedMaps`: four slots that share one sampler.

@group(1) @binding(0) var base_color_map: texture_2d<f32>;
@group(1) @binding(1) var normal_map: texture_2d<f32>;
@group(1) @binding(2) var roughness_map: texture_2d<f32>;
@group(1) @binding(3) var emissive_map: texture_2d<f32>;
@group(1) @binding(4) var map_sampler: sampler;

fn sample_base_color(uv: vec2f, secondary_uv: vec2f) -> vec4f {
    return textureSample(base_color_map, map_sampler, uv);
}

fn sample_maps(uv: vec2f, secondary_uv: vec2f) -> MapSamples {
    let roughness_metallic = textureSample(roughness_map, map_sampler, uv);
    var maps = NEUTRAL_SAMPLES;
    maps.base_color = sample_base_color(uv, secondary_uv);
    maps.normal = decode_normal(textureSample(normal_map, map_sampler, uv));
    maps.roughness = roughness_metallic.g;
    maps.metallic = roughness_metallic.b;
    maps.emissive = textureSample(emissive_map, map_sampler, uv).rgb;
    return maps;
}

