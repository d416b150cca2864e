//! Tests of glTF skins, morph targets and instancing.

use std::f32::consts::FRAC_1_SQRT_2;

use caffeine_assets::Model;
use serde_json::json;

use crate::{gltf::GltfBuilder, support::*};

/// Returns a triangle whose first two vertices follow joint 0, and whose last follows joints 0 and
/// 1 equally.
fn create_skinned_triangle() -> GltfBuilder {
    let mut file = GltfBuilder::with_triangle();
    file.add_float_attribute("NORMAL", &[[0.0, 0.0, 1.0]; 3]);
    for (set, joint, weights) in [(0, 0.0, [1.0, 1.0, 0.5]), (1, 1.0, [0.0, 0.0, 0.5])] {
        file.add_float_attribute(&format!("JOINTS_{set}"), &[[joint, 0.0, 0.0, 0.0]; 3]);
        file.add_float_attribute(
            &format!("WEIGHTS_{set}"),
            &weights.map(|weight| [weight, 0.0, 0.0, 0.0]),
        );
    }
    file.json["skins"] = json!([{"joints": [2, 3]}]);
    file.json["nodes"] = json!([
        {"children": [1, 2, 3], "scale": [0.01, 0.01, 0.01], "rotation": [FRAC_1_SQRT_2, 0, 0, FRAC_1_SQRT_2]},
        {"mesh": 0, "skin": 0},
        {},
        {},
    ]);
    file
}

#[track_caller]
fn assert_bounds(model: &Model, min: [f32; 3], max: [f32; 3]) {
    let bounds = model.bounds().unwrap();
    assert_close(bounds.min, min);
    assert_close(bounds.max, max);
}

#[test]
fn a_skinned_mesh_ignores_its_node_transform() {
    let mut file = create_skinned_triangle();
    let inverse_bind: [f32; 16] =
        [100.0, 0.0, 0.0, 0.0, 0.0, 0.0, -100.0, 0.0, 0.0, 100.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    file.json["skins"][0]["inverseBindMatrices"] =
        file.add_float_accessor("MAT4", &[inverse_bind; 2]).into();
    let bounds = file.load().bounds().unwrap();
    assert_eq!((bounds.min.into(), bounds.max.into()), ([0.0_f32; 3], [1.0_f32, 1.0, 0.0]));

    file.json["nodes"][3]["translation"] = json!([0, 400, 0]);
    assert_bounds(&file.load(), [0.0; 3], [1.0, 1.0, 2.0]);
}

#[test]
fn a_mesh_that_is_bound_in_node_space_keeps_its_vertices_and_nodes() {
    let model = create_skinned_triangle().load();
    assert_eq!((model.nodes.len(), model.nodes[1].parts.len()), (4, 1));
    assert_eq!(model.mesh.parts[0].vertices[2].position, [0.0, 1.0, 0.0]);
    assert_bounds(&model, [0.0; 3], [0.01, 0.0, 0.01]);
}

#[test]
fn joints_transform_normals_and_may_be_outside_the_scene() {
    let mut file = create_skinned_triangle();
    let joint = json!({"rotation": [0, FRAC_1_SQRT_2, 0, FRAC_1_SQRT_2]});
    file.json["nodes"] = json!([{"mesh": 0, "skin": 0}, {}, joint, joint]);
    let model = file.load();
    assert_bounds(&model, [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]);
    assert_close(model.mesh.parts[0].vertices[0].normal, [1.0, 0.0, 0.0]);
}

#[test]
fn the_morph_weights_of_the_mesh_or_node_are_applied() {
    let mut file = GltfBuilder::with_triangle();
    let deltas = file.add_float_accessor("VEC3", &[[0.0, 0.0, 4.0]; 3]);
    file.primitive_mut()["targets"] = json!([{"POSITION": deltas}]);
    file.json["meshes"][0]["weights"] = json!([0.5]);
    file.json["nodes"] =
        json!([{"mesh": 0, "children": [1, 2]}, {"mesh": 0, "weights": [-1]}, {"mesh": 0}]);
    let model = file.load();
    assert_eq!(get_part_names(&model), ["Sail", "Sail 2"]);
    assert_bounds(&model, [0.0, 0.0, -4.0], [1.0, 1.0, 2.0]);

    file.primitive_mut()["targets"] = vec![json!({"POSITION": deltas}); 1000].into();
    file.json["meshes"][0]["weights"] = vec![1; 1000].into();
    file.json["accessors"][0]["count"] = 3_000_000.into();
    assert_fails(
        load_standalone_model("m.glb", file.to_glb()),
        &["morph targets exceed the limit"],
    );
}

#[test]
fn instances_become_child_nodes_that_share_a_part() {
    let mut file = GltfBuilder::with_triangle();
    let translations = file.add_float_accessor("VEC3", &[[2.0, 0.0, 0.0], [5.0, 0.0, 0.0]]);
    file.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": translations}}});
    let model = file.load();
    assert_eq!((model.nodes.len(), model.mesh.parts.len(), model.triangle_count()), (3, 1, 2));
    assert_bounds(&model, [2.0, 0.0, 0.0], [6.0, 1.0, 0.0]);

    file.json["accessors"][translations] =
        json!({"type": "VEC3", "componentType": 5126, "count": u32::MAX});
    assert_fails(load_standalone_model("m.glb", file.to_glb()), &["node 0", "exceeds the limit"]);
}
