// Tone maps the HDR scene colour with one full-screen triangle.

override IS_TONE_MAPPED: bool;
// Whether alpha is the weight of tone mapping instead of the opacity.
override HAS_MASK: bool;

@group(0) @binding(0) var scene_color: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4(vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let texel = textureLoad(scene_color, vec2u(position.xy), 0);
    let alpha = select(saturate(texel.a), 1.0, HAS_MASK);
    // The curve applies to straight colour. The upper bound removes infinities.
    var color = clamp(texel.rgb / max(alpha, 1e-4), vec3(0.0), vec3(1e6));
    if IS_TONE_MAPPED {
        color = mix(saturate(color), apply_tone_mapping(color), select(1.0, saturate(texel.a), HAS_MASK));
    }
    return vec4(saturate(color) * alpha, alpha);
}
