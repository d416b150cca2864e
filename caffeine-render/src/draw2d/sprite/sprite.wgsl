// Draws quads by vertex pulling: each is four vertices that read storage buffers, in `draw_order`.

// See `QuadStyle` in quad_style.rs. Plain arrays avoid padding.
struct QuadStyle {
    quad: array<f32, 4>,
    texels: array<f32, 4>,
    bounds: array<u32, 2>,
    color: array<u32, 2>,
    flags: u32,
}

struct View {
    clip_from_world: mat4x4f,
    // Pixel-snapping steps per unit; 0 disables snapping.
    snap_steps: f32,
    half_target_size: vec2f,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage> draw_order: array<u32>;
@group(0) @binding(2) var<storage> positions: array<array<f32, 3>>;
@group(0) @binding(3) var<storage> axes: array<array<f32, 6>>;
@group(0) @binding(4) var<storage> style_indices: array<u32>;
@group(0) @binding(5) var<storage> styles: array<QuadStyle>;
@group(1) @binding(0) var sheet: texture_2d_array<f32>;
@group(1) @binding(1) var trilinear: sampler;

// Without perspective a quad's scale is uniform, so the vertex stage selects its mip level.
override has_perspective: bool;

const LEVEL_BITS = 7u;
const NEAREST_BIT = 8u;
const TRANSPOSED_BIT = 0x1000u;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) texel: vec2f,
    @location(1) @interpolate(flat) color: vec4f,
    @location(2) @interpolate(flat) bounds: vec4f,
    // The style's flags. After mip selection they hold the selected level instead of the coarsest,
    // and from bit 12 the blend weight of the next level, in 32nds.
    @location(3) @interpolate(flat) flags: u32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    let instance_index = draw_order[index / 4u];
    // Whether this corner is on the right, and on the top.
    let side = (vec2(index) & vec2(1u, 2u)) != vec2(0u);
    let style = styles[style_indices[instance_index]];
    let quad = vec4(style.quad[0], style.quad[1], style.quad[2], style.quad[3]);
    let texels = vec4(style.texels[0], style.texels[1], style.texels[2], style.texels[3]);
    let is_transposed = (style.flags & TRANSPOSED_BIT) != 0u;
    let a = axes[instance_index];
    let p = positions[instance_index];

    let position = vec2(p[0], p[1]);
    let snapped = select(position, floor(position * view.snap_steps + 0.5) / view.snap_steps, view.snap_steps > 0.0);
    let world_from_local = mat2x3(a[0], a[2], a[4], a[1], a[3], a[5]);
    let world = vec3(snapped, p[2]) + world_from_local * select(quad.xy, quad.zw, side);
    var out: Varyings;
    out.position = view.clip_from_world * vec4(world, 1.0);
    out.texel = select(texels.xy, texels.zw, select(side, side.yx, is_transposed));
    out.color = vec4(unpack2x16unorm(style.color[0]), unpack2x16unorm(style.color[1]));
    out.bounds = vec4f(vec4(style.bounds[0], style.bounds[0] >> 16u, style.bounds[1], style.bounds[1] >> 16u) & vec4(0xffffu));
    out.flags = style.flags;
    if has_perspective {
        return out;
    }

    // Invert the quad's edge vectors in pixels to get the texel derivatives along screen X and Y.
    let size = quad.zw - quad.xy;
    let edge_x = (view.clip_from_world * vec4(world_from_local[0], 0.0)).xy * view.half_target_size * size.x;
    let edge_y = (view.clip_from_world * vec4(world_from_local[1], 0.0)).xy * view.half_target_size * size.y;
    let span = texels.zw - texels.xy;
    let rate = select(span, span.yx, is_transposed) / determinant(mat2x2(edge_x, edge_y));
    return select_mip_level(out, rate * vec2(edge_y.y, edge_x.y), rate * vec2(edge_y.x, edge_x.x));
}

fn select_mip_level(in: Varyings, texel_dx: vec2f, texel_dy: vec2f) -> Varyings {
    let ideal_level = 0.5 * log2(max(dot(texel_dx, texel_dx), dot(texel_dy, texel_dy)));
    // Rounding error must not blur a sprite that is drawn at exactly one level's size.
    let lod = u32(clamp(round(ideal_level * 32.0), 0.0, f32((in.flags & LEVEL_BITS) * 32u)));
    let next_level_weight = select(lod % 32u, 0u, (in.flags & NEAREST_BIT) != 0u);
    let level = lod / 32u;
    let scale = bitcast<f32>((127u - level) << 23u);
    var out = in;
    out.texel *= scale;
    // Only the texels of that level which lie wholly inside the sprite's region.
    out.bounds = vec4(ceil(in.bounds.xy * scale), floor(in.bounds.zw * scale));
    out.flags = (in.flags & 0xff8u) | (next_level_weight << 12u) | level;
    return out;
}

fn sample_sprite(interpolated: Varyings) -> vec4f {
    var in = interpolated;
    if has_perspective {
        in = select_mip_level(in, dpdx(in.texel), dpdy(in.texel));
    }
    // The bias breaks the tie when a pixel centre falls on the boundary between two texels.
    let unclamped_texel = select(in.texel, floor(in.texel + 0.002) + 0.5, (in.flags & NEAREST_BIT) != 0u);
    let texel = clamp(unclamped_texel, in.bounds.xy + 0.5, in.bounds.zw - 0.5);
    // At the region's edge, the next mip level would bleed in neighbouring texels.
    let inner = vec4(ceil(in.bounds.xy * 0.5), floor(in.bounds.zw * 0.5)) * 2.0;
    let is_inside = all(texel >= inner.xy + 1.0) && all(texel <= inner.zw - 1.0);
    let level = in.flags & LEVEL_BITS;
    let lod = f32(level) + select(0.0, f32(in.flags >> 12u) / 32.0, is_inside);
    let uv = texel / vec2f(textureDimensions(sheet) >> vec2(level));
    return textureSampleLevel(sheet, trilinear, uv, (in.flags >> 4u) & 0xffu, lod) * in.color;
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    return sample_sprite(in);
}

// Writes depth only where the sprite's alpha is at least 0.5.
@fragment
fn fragment_depth_only(in: Varyings) -> @location(0) vec4f {
    if sample_sprite(in).a < 0.5 {
        discard;
    }
    return vec4(0.0);
}
