// The lit mesh shader: builds a `SurfacePoint` from the vertex and material, then shades it. It
// also tone maps, unless the target is HDR.

struct Varyings {
    @builtin(position) position: vec4f,
    // Camera-relative, so that the face normal stays precise far from the origin.
    @location(0) from_eye: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec2f,
    @location(4) base_color: vec4f,
    @location(5) @interpolate(flat) emissive_and_cutoff: vec4f,
    @location(6) @interpolate(flat) specular_and_roughness: vec4f,
    @location(7) @interpolate(flat) metallic: f32,
    @location(8) secondary_uv: vec2f,
}

fn linear_from_srgb(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, color <= vec3(0.04045));
}

// Returns the nearest colour that 8-bit sRGB can store. Adapters only approximate that rounding.
fn quantize_to_srgb(color: vec3f) -> vec3f {
    let encoded = select(1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3(0.0031308));
    return linear_from_srgb(round(encoded * 255.0) / 255.0);
}

@vertex
fn vertex(in: Vertex) -> Varyings {
    let instance_index = instance_indices[in.instance];
    let pose = poses[instance_index];
    let material = materials[instance_index];
    let world = vec4(in.position, 1.0) * pose;
    // The cofactor matrix transforms normals like the inverse transpose, and also exists for a
    // singular pose.
    let cofactors = mat3x3(cross(pose[1].xyz, pose[2].xyz), cross(pose[2].xyz, pose[0].xyz), cross(pose[0].xyz, pose[1].xyz));
    let handedness = select(1.0, -1.0, dot(pose[0].xyz, cofactors[0]) < 0.0);

    var out: Varyings;
    out.position = frame.target_from_world * vec4(world, 1.0);
    out.from_eye = world - frame.eye;
    out.normal = normalize_or(in.normal * cofactors * handedness, vec3(0.0));
    if HAS_TEXTURES {
        out.tangent = vec4(normalize_or(vec4(in.tangent.xyz, 0.0) * pose, vec3(0.0)), in.tangent.w * handedness);
        out.uv = in.uv;
        out.secondary_uv = in.secondary_uv;
    }
    out.base_color = unpack_unorm16x4(material.base_color) * vec4(linear_from_srgb(in.color.rgb), in.color.a);
    let emissive_intensity = bitcast<f32>(material.metallic_and_emissive_intensity & 0xffff0000u);
    out.emissive_and_cutoff = unpack_unorm16x4(material.emissive_and_cutoff) * vec4(vec3(emissive_intensity), 1.0);
    out.specular_and_roughness = unpack_unorm16x4(material.specular_and_roughness);
    out.metallic = unpack2x16unorm(material.metallic_and_emissive_intensity).x;
    return out;
}

@fragment
fn fragment(in: Varyings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    var point: SurfacePoint;
    point.position = frame.eye + in.from_eye;
    point.depth = dot(in.from_eye, frame.forward);
    point.to_eye = -select(frame.forward, normalize_or(in.from_eye, frame.forward), frame.is_perspective != 0u);
    let flat = normalize_or(cross(dpdx(in.from_eye), dpdy(in.from_eye)), point.to_eye);
    point.face_normal = faceForward(flat, -point.to_eye, flat);
    let side = select(-1.0, 1.0, is_front);
    var normal = normalize_or(in.normal, point.face_normal * side);

    var maps = NEUTRAL_SAMPLES;
    if HAS_TEXTURES {
        maps = sample_maps(in.uv, in.secondary_uv);
        let right = normalize_or(in.tangent.xyz - normal * dot(normal, in.tangent.xyz), vec3(0.0));
        let up = cross(normal, right) * sign(in.tangent.w);
        normal = normalize_or(mat3x3(right, up, normal) * maps.normal, normal);
    }
    let base_color = in.base_color * maps.base_color;
    if IS_CUTOUT && base_color.a < in.emissive_and_cutoff.a {
        discard;
    }

    let alpha = select(1.0, saturate(base_color.a), IS_BLENDED);
    if IS_UNLIT {
        // A blended pipeline clears the tone map mask through its blend state.
        return vec4(quantize_to_srgb(saturate(base_color.rgb)) * alpha, select(alpha, 0.0, HAS_TONE_MAP_MASK && !IS_BLENDED));
    }
    let specular = in.specular_and_roughness.rgb * maps.specular.rgb;
    var roughness = in.specular_and_roughness.a * maps.roughness;
    if IS_SPECULAR_GLOSSINESS {
        // Relative to a dielectric's 4%, which metallic-roughness does not subtract from diffuse.
        point.diffuse = base_color.rgb * saturate((1.0 - max(specular.r, max(specular.g, specular.b))) / 0.96);
        point.reflectance = specular;
        roughness = 1.0 - (1.0 - roughness) * maps.specular.a;
    } else {
        let metallic = in.metallic * maps.metallic;
        point.diffuse = base_color.rgb * (1.0 - metallic);
        point.reflectance = mix(0.04 * specular, base_color.rgb, metallic);
    }
    point.normal = normal * side;
    point.occlusion = maps.occlusion;
    // A perfect mirror would reflect a point light in no pixel at all.
    point.roughness = max(roughness, 0.06);
    let emissive = in.emissive_and_cutoff.rgb * maps.emissive;
    var color = clamp(compute_luminance(point) * frame.exposure + emissive, vec3(0.0), vec3(1e6));
    if IS_HDR {
        // Larger values overflow a 16-bit float.
        return vec4(min(color, vec3(6e4)) * alpha, alpha);
    }
    if frame.is_tone_mapped != 0u {
        color = apply_tone_mapping(color);
    }
    return vec4(saturate(color) * alpha, alpha);
}
