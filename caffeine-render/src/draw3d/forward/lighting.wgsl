// Computes the luminance from a surface point towards the camera: BRDF, shadows and clustered
// lights.

const PI = 3.14159265;
const SLAB_COUNT = 32u;

// See `FrameUniforms` in lighting.rs.
struct FrameUniforms {
    target_from_world: mat4x4f,
    clip_from_world: mat4x4f,
    cascade_ends: vec4f,
    eye: vec3f,
    is_perspective: u32,
    forward: vec3f,
    depth_slabs_per_octave: f32,
    ambient: f32,
    exposure: f32,
    is_tone_mapped: u32,
    // The first lights are directional, and the rest are clustered.
    directional_light_count: u32,
    cluster_word_count: u32,
}

// See `GpuLight` in lighting.rs.
struct Light {
    position: vec3f,
    inverse_range_squared: f32,
    color_intensity: vec3f,
    cone_scale: f32,
    direction: vec3f,
    cone_offset: f32,
    first_map: u32,
    map_count: u32,
}

// The shading inputs at a surface point. Directions have unit length.
struct SurfacePoint {
    position: vec3f,
    // View depth.
    depth: f32,
    normal: vec3f,
    // The geometric normal, facing the camera.
    face_normal: vec3f,
    to_eye: vec3f,
    diffuse: vec3f,
    // Specular reflectance at normal incidence (F0).
    reflectance: vec3f,
    roughness: f32,
    // The fraction of the ambient light that reaches the point.
    occlusion: f32,
}

@group(2) @binding(0) var<uniform> frame: FrameUniforms;
@group(2) @binding(1) var<storage> lights: array<Light>;
// See clusters.rs.
@group(2) @binding(2) var<storage> clusters: array<u32>;
@group(2) @binding(3) var directional_shadow_maps: texture_depth_2d_array;
@group(2) @binding(4) var local_shadow_maps: texture_depth_2d_array;
@group(2) @binding(5) var comparison_sampler: sampler_comparison;

// Returns the visibility of `point` in shadow map `index`: 0 is shadowed and 1 is lit.
fn sample_shadow(depths: texture_depth_2d_array, index: u32, point: SurfacePoint) -> f32 {
    let map = shadow_maps[index];
    let texel_size = map.texel_size * (map.clip_from_world * vec4(point.position, 1.0)).w;
    // Normal-offset bias. The filter radius is 2.2 texels, and offsetting the point until its own
    // triangle is behind it in all of them prevents shadow acne. Unlike a depth bias, it does not
    // leak light through walls. The offset depends on the triangle's angle to the map's axis.
    let rows = transpose(map.clip_from_world);
    let facing = dot(point.face_normal, normalize(rows[3].xyz - rows[2].xyz));
    let normal_offset = texel_size * (0.25 + 2.2 * sqrt(saturate(1.0 - facing * facing)));
    let clip = map.clip_from_world * vec4(point.position + point.face_normal * normal_offset, 1.0);
    let coords = clip.xyz / clip.w * vec3(0.5, -0.5, 1.0) + vec3(0.5, 0.5, 0.0);
    let half_texel = 0.5 / f32(textureDimensions(depths).x);
    let depth = saturate(coords.z);
    return 0.25 * (
        textureSampleCompareLevel(depths, comparison_sampler, coords.xy + vec2(-half_texel, -half_texel), map.layer, depth)
        + textureSampleCompareLevel(depths, comparison_sampler, coords.xy + vec2(half_texel, -half_texel), map.layer, depth)
        + textureSampleCompareLevel(depths, comparison_sampler, coords.xy + vec2(-half_texel, half_texel), map.layer, depth)
        + textureSampleCompareLevel(depths, comparison_sampler, coords.xy + vec2(half_texel, half_texel), map.layer, depth)
    );
}

// Returns the reflectance at a grazing angle (F90). It is 0 for a surface with no specular
// reflectance.
fn compute_grazing_reflectance(point: SurfacePoint) -> f32 {
    return saturate(50.0 * max(point.reflectance.r, max(point.reflectance.g, point.reflectance.b)));
}

// Returns the luminance per lux from `to_light`: Lambert diffuse plus GGX specular with Smith
// visibility and Schlick Fresnel.
fn evaluate_brdf(point: SurfacePoint, to_light: vec3f) -> vec3f {
    let halfway = normalize_or(to_light + point.to_eye, point.normal);
    let n_dot_l = saturate(dot(point.normal, to_light));
    let n_dot_v = max(dot(point.normal, point.to_eye), 1e-4);
    let n_dot_h = saturate(dot(point.normal, halfway));
    let alpha = point.roughness * point.roughness;
    let alpha2 = alpha * alpha;

    let denominator = (1.0 - n_dot_h * n_dot_h) + n_dot_h * n_dot_h * alpha2;
    let distribution = alpha2 / (PI * denominator * denominator);
    let masking = n_dot_l * sqrt(mix(n_dot_v * n_dot_v, 1.0, alpha2)) + n_dot_v * sqrt(mix(n_dot_l * n_dot_l, 1.0, alpha2));
    let one_minus_v_dot_h = 1.0 - saturate(dot(point.to_eye, halfway));
    let fresnel = mix(point.reflectance, vec3(compute_grazing_reflectance(point)), one_minus_v_dot_h * one_minus_v_dot_h * one_minus_v_dot_h * one_minus_v_dot_h * one_minus_v_dot_h);
    return (point.diffuse / PI + fresnel * distribution * 0.5 / masking) * n_dot_l;
}

fn evaluate_directional_light(light: Light, point: SurfacePoint) -> vec3f {
    let to_light = -light.direction;
    var attenuation = 1.0;
    let end = frame.cascade_ends.w;
    if light.map_count > 0u && point.depth < end && dot(point.normal, to_light) > 0.0 {
        let cascade = u32(dot(step(frame.cascade_ends, vec4(point.depth)), vec4(1.0)));
        let fade = saturate((point.depth / end - 0.9) * 10.0);
        attenuation = mix(sample_shadow(directional_shadow_maps, light.first_map + cascade, point), 1.0, fade);
    }
    return light.color_intensity * attenuation * evaluate_brdf(point, to_light);
}

// Returns the index of the nearest of +X, −X, +Y, −Y, +Z and −Z to `direction`.
fn select_cube_face(direction: vec3f) -> u32 {
    let size = abs(direction);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    return axis * 2u + u32(direction[axis] < 0.0);
}

fn evaluate_local_light(light: Light, point: SurfacePoint) -> vec3f {
    let offset = light.position - point.position;
    let distance2 = max(dot(offset, offset), 1e-4);
    let to_light = offset * inverseSqrt(distance2);
    let range_fraction2 = distance2 * light.inverse_range_squared;
    let fade = saturate(1.0 - range_fraction2 * range_fraction2);
    let cone = saturate(light.cone_offset - dot(light.direction, to_light) * light.cone_scale);
    var attenuation = fade * fade * cone * cone / distance2;
    if attenuation <= 0.0 || dot(point.normal, to_light) <= 0.0 {
        return vec3(0.0);
    }
    if light.map_count > 0u {
        let face = min(select_cube_face(-offset), light.map_count - 1u);
        attenuation *= sample_shadow(local_shadow_maps, light.first_map + face, point);
    }
    return light.color_intensity * attenuation * evaluate_brdf(point, to_light);
}

// Returns the ambient term, using Karis's approximation of the environment BRDF.
fn evaluate_ambient_light(point: SurfacePoint) -> vec3f {
    let fit = point.roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    let n_dot_v = saturate(dot(point.normal, point.to_eye));
    let terms = vec2(-1.04, 1.04) * (min(fit.x * fit.x, exp2(-9.28 * n_dot_v)) * fit.x + fit.y) + fit.zw;
    let specular = max(point.reflectance * terms.x + compute_grazing_reflectance(point) * terms.y, vec3(0.0));
    // Perfectly uniform ambient light would make an untextured shape look flat.
    let gradient = 1.0 + dot(point.normal, vec3(0.18, 0.4, 0.0));
    return frame.ambient * point.occlusion * gradient * (point.diffuse + specular);
}

fn compute_luminance(point: SurfacePoint) -> vec3f {
    var total = evaluate_ambient_light(point);
    for (var light_index = 0u; light_index < frame.directional_light_count; light_index++) {
        total += evaluate_directional_light(lights[light_index], point);
    }
    let clip = frame.clip_from_world * vec4(point.position, 1.0);
    let slab_xy = (clip.xy / clip.w * 0.5 + 0.5) * f32(SLAB_COUNT);
    let slab_z = log2(1.0 + max(point.depth, 0.0)) * frame.depth_slabs_per_octave;
    let slabs = vec3u(clamp(vec3(slab_xy, slab_z), vec3(0.0), vec3(f32(SLAB_COUNT - 1u)))) + vec3(0u, 1u, 2u) * SLAB_COUNT;
    for (var word = 0u; word < frame.cluster_word_count; word++) {
        let offsets = slabs + word * 3u * SLAB_COUNT;
        for (var mask = clusters[offsets.x] & clusters[offsets.y] & clusters[offsets.z]; mask != 0u; mask &= mask - 1u) {
            total += evaluate_local_light(lights[frame.directional_light_count + word * 32u + firstTrailingBit(mask)], point);
        }
    }
    return total;
}

// Returns `direction` normalised, or `fallback` if it is zero or not finite.
fn normalize_or(direction: vec3f, fallback: vec3f) -> vec3f {
    let length2 = dot(direction, direction);
    return select(fallback, direction * inverseSqrt(length2), length2 > 1e-36 && length2 < 1e36);
}

