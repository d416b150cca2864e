// Draws the ground grid around the camera, with lines every 1, 10, 100 and 1000 metres.

// See `GroundGridUniforms` in ground_grid.rs.
struct GroundGridUniforms {
    target_from_world: mat4x4f,
    center: vec2f,
    radius: f32,
}

@group(0) @binding(0) var<uniform> ground: GroundGridUniforms;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) from_center: vec2f,
}

// Four triangles meet under the camera, so that precision is highest near it.
@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    var corners = array(vec2(1.0, 1.0), vec2(1.0, -1.0), vec2(-1.0, -1.0), vec2(-1.0, 1.0));
    let corner = corners[(index / 3u + index % 3u) % 4u];
    var out: Varyings;
    out.from_center = select(corner * ground.radius, vec2(0.0), index % 3u == 2u);
    let world_xz = ground.center + out.from_center;
    out.position = ground.target_from_world * vec4(world_xz.x, 0.0, world_xz.y, 1.0);
    // Depth bias: a floor at y = 0 hides the grid instead of z-fighting with it.
    out.position.z *= 0.998;
    return out;
}

fn blend_over(destination: vec4f, color: vec3f, alpha: f32) -> vec4f {
    return mix(destination, vec4(color, 1.0), alpha);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    let world_xz = ground.center + in.from_center;
    let pixel_size = max(sqrt(dpdx(world_xz) * dpdx(world_xz) + dpdy(world_xz) * dpdy(world_xz)), vec2(1e-9));
    var lines = 0.0;
    for (var spacing = 1.0; spacing < 2000.0; spacing *= 10.0) {
        let pixel_distance = abs(fract(world_xz / spacing + 0.5) - 0.5) * spacing / pixel_size;
        // Lines fade as their screen spacing shrinks, which prevents aliasing.
        let strength = saturate(log2(spacing / max(pixel_size.x, pixel_size.y) / 3.0) / 7.0);
        lines = max(lines, saturate(1.0 - min(pixel_distance.x, pixel_distance.y)) * strength);
    }
    let on_axis = saturate(1.3 - abs(world_xz) / pixel_size) * 0.85;
    var color = blend_over(vec4(0.0), vec3(0.3), lines * 0.5);
    color = blend_over(color, vec3(0.7, 0.07, 0.08), on_axis.y);
    color = blend_over(color, vec3(0.07, 0.2, 0.8), on_axis.x);
    let fade = saturate(1.0 - length(in.from_center) / ground.radius);
    return color * fade * fade;
}
