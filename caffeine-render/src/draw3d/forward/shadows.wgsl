// The depth-only shader that renders shadow maps, with an alpha test for cutout materials.

struct ShadowVaryings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) alpha: f32,
    @location(2) @interpolate(flat) cutoff: f32,
    @location(3) secondary_uv: vec2f,
}

@vertex
fn shadow_vertex(in: Vertex) -> ShadowVaryings {
    let entry = instance_indices[in.instance];
    let instance_index = entry & ((1u << SHADOW_MAP_SHIFT) - 1u);
    let world = vec4(in.position, 1.0) * poses[instance_index];
    var out: ShadowVaryings;
    out.position = shadow_maps[entry >> SHADOW_MAP_SHIFT].clip_from_world * vec4(world, 1.0);
    if IS_CUTOUT {
        out.uv = in.uv;
        out.secondary_uv = in.secondary_uv;
        out.alpha = in.color.a * unpack_unorm16x4(materials[instance_index].base_color).a;
        out.cutoff = unpack_unorm16x4(materials[instance_index].emissive_and_cutoff).a;
    }
    return out;
}

@fragment
fn shadow_cutout_fragment(in: ShadowVaryings) {
    if in.alpha * sample_base_color(in.uv, in.secondary_uv).a < in.cutoff {
        discard;
    }
}

