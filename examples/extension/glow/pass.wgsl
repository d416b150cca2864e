// Draws one quad for each glow, with a radial falloff.

struct Instance {
    @location(0) clip_center: vec4f,
    @location(1) clip_right: vec4f,
    @location(2) clip_up: vec4f,
    @location(3) premultiplied_color: vec4f,
}

struct Fragment {
    @builtin(position) clip_position: vec4f,
    @location(0) offset: vec2f,
    @location(1) premultiplied_color: vec4f,
}

@vertex
fn vertex_main(@builtin(vertex_index) corner: u32, instance: Instance) -> Fragment {
    let offset = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0 - 1.0;
    let position = instance.clip_center + instance.clip_right * offset.x + instance.clip_up * offset.y;
    return Fragment(position, offset, instance.premultiplied_color);
}

@fragment
fn fragment_main(fragment: Fragment) -> @location(0) vec4f {
    return fragment.premultiplied_color * (1.0 - smoothstep(0.2, 1.0, length(fragment.offset)));
}
