//! Tests of glTF samplers, texture coordinates and material extensions.

use caffeine_assets::{Model, model_to_caf};
use caffeine_math::Vec2;
use caffeine_render::{
    Material, MipFilter, ShadingModel, TextureChannel, TextureFilter, TextureMapping,
    TextureSampler, TextureWrap,
};
use serde_json::{Value, json};

use crate::{gltf::GltfBuilder, support::*};

/// Loads a triangle with two UV sets, whose texture 1 has a non-default sampler.
fn load_with_material(material: Value) -> Model {
    let mut file = GltfBuilder::with_texture(1);
    file.add_float_attribute("TEXCOORD_1", &[[0.0, 0.0], [0.0, 1.0], [-1.0, 0.0]]);
    file.json["textures"] = json!([{"source": 0}, {"source": 0, "sampler": 0}]);
    file.json["samplers"] =
        json!([{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728, "minFilter": 9729}]);
    file.json["materials"][0] = material;
    let model = file.load();
    let caf = load_standalone_model("m.caf", model_to_caf(&model).unwrap()).unwrap();
    assert_eq!(caf.mesh, model.mesh);
    model
}

#[track_caller]
fn load_material(material: Value) -> Material {
    let model = load_with_material(material);
    assert_eq!(model.warnings, []);
    model.mesh.parts[0].material.clone()
}

#[test]
fn a_shared_sampler_needs_no_advanced_maps() {
    let expected = TextureSampler {
        wrap_u: TextureWrap::Clamp,
        wrap_v: TextureWrap::Mirror,
        mag_filter: TextureFilter::Nearest,
        min_filter: TextureFilter::Linear,
        mip_filter: MipFilter::Off,
    };
    let shared =
        load_material(json!({"emissiveTexture": {"index": 1}, "normalTexture": {"index": 1}}));
    assert_eq!((shared.sampler, shared.advanced), (expected, None));
    let mixed =
        load_material(json!({"emissiveTexture": {"index": 0}, "normalTexture": {"index": 1}}));
    assert_eq!(mixed.sampler, TextureSampler::default());
    assert_eq!(mixed.advanced.unwrap().normal_mapping.unwrap().sampler, Some(expected));
}

#[test]
fn each_slot_has_its_own_transform() {
    let create_info =
        |transform: Value| json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    for base_scale in [[2, 5], [0, 0]] {
        let model = load_with_material(json!({
            "pbrMetallicRoughness": {"baseColorTexture": create_info(json!({"scale": base_scale, "rotation": 1}))},
            "normalTexture": create_info(json!({"offset": [0.5, 0], "scale": [3, 1]})),
            "emissiveTexture": {"index": 0},
        }));
        let part = &model.mesh.parts[0];
        let maps = part.material.advanced.as_ref().unwrap();
        let transform_uv = |mapping: Option<TextureMapping>| {
            (mapping.unwrap_or_default().to_matrix() * Vec2::from(part.vertices[1].uv).push(1.0))
                .xy()
        };
        assert_close(transform_uv(maps.normal_mapping), [3.5, 1.0]);
        assert_close(transform_uv(maps.emissive_mapping), [1.0, 1.0]);
    }
}

#[test]
fn a_second_uv_set_is_kept_and_a_third_is_reported() {
    let model = load_with_material(json!({
        "emissiveTexture": {"index": 0},
        "normalTexture": {"index": 0, "texCoord": 1, "scale": 0.5},
        "occlusionTexture": {"index": 0, "texCoord": 2, "strength": 0.25},
    }));
    assert_single_message(&model.warnings, &["material 0", "TEXCOORD_2"]);
    let part = &model.mesh.parts[0];
    assert_eq!((part.vertices[1].uv, part.secondary_uvs[1]), ([1.0, 1.0], [0.0, 1.0]));
    assert_close(part.vertices[0].tangent, [0.0, -1.0, 0.0, -1.0]);
    let maps = part.material.advanced.as_ref().unwrap();
    assert_eq!((maps.normal_mapping.unwrap().uv_set, maps.normal_scale), (1, 0.5));
    let occlusion = maps.occlusion_map.unwrap();
    assert_eq!((occlusion.channel, occlusion.strength), (TextureChannel::Red, 0.25));
}

#[test]
fn material_extensions_set_their_fields() {
    let glossy = load_material(json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": {
        "specularFactor": [1, 0.214, 0], "glossinessFactor": 0.75, "specularGlossinessTexture": {"index": 0},
    }}}));
    assert_eq!((glossy.shading, glossy.roughness), (ShadingModel::SpecularGlossiness, 0.25));
    assert_close(glossy.specular_color.to_array(), [1.0, 0.5, 0.0, 1.0]);
    assert!(glossy.advanced.unwrap().specular_texture.is_some());

    let water = load_material(json!({"emissiveFactor": [1, 0, 0], "extensions": {
        "KHR_materials_ior": {"ior": 1.25}, "KHR_materials_emissive_strength": {"emissiveStrength": 8},
    }}));
    assert_close(water.specular_color.to_linear(), [0.3086; 3]);
    assert_eq!((water.emissive.r, water.emissive_intensity), (1.0, 8.0));

    let diamond = load_with_material(json!({"extensions": {"KHR_materials_ior": {"ior": 2.4}}}));
    assert_single_message(&diamond.warnings, &["material 0", "ior", "17.0%"]);
}
