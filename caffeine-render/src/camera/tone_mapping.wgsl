// The tone mapping curve, shared by the mesh shader and the tone map pass.

// The shoulder of the Khronos PBR Neutral curve. Its toe would crush a dim room to black.
fn apply_tone_mapping(color: vec3f) -> vec3f {
    const KNEE = 0.76;
    let peak = max(color.r, max(color.g, color.b));
    if peak < KNEE {
        return color;
    }
    let new_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3(new_peak), color * (new_peak / peak), 1.0 / (0.15 * (peak - new_peak) + 1.0));
}

