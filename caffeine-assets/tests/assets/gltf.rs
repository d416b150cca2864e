//! Tests of the glTF and GLB importer.

use base64::Engine;
use caffeine_assets::{Model, decode_texture, load_model, model_to_caf};
use caffeine_render::AlphaMode;
use serde_json::{Value, json};

use crate::support::*;

const BYTE: u32 = 5121;
const SHORT: u32 = 5122;
const FLOAT: u32 = 5126;

/// Builds a glTF file with one buffer.
pub(crate) struct GltfBuilder {
    pub(crate) json: Value,
    pub(crate) buffer: Vec<u8>,
}

impl GltfBuilder {
    pub(crate) fn with_triangle() -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"name": "Sail", "primitives": [{"attributes": {}}]}],
            "accessors": [], "bufferViews": [],
        });
        let mut file = Self { json, buffer: Vec::new() };
        file.add_float_attribute("POSITION", &[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
        file
    }

    /// Creates a triangle with an embedded texture that is `width` pixels wide.
    pub(crate) fn with_texture(width: u32) -> Self {
        let mut file = Self::with_triangle();
        file.add_float_attribute("TEXCOORD_0", &[[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]]);
        file.json["images"] = json!([{"bufferView": file.add_buffer_view(&create_png(width))}]);
        file.json["textures"] = json!([{"source": 0}]);
        file.json["materials"] =
            json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
        file.primitive_mut()["material"] = 0.into();
        file
    }

    pub(crate) fn primitive_mut(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    fn add_buffer_view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.push("bufferViews", view)
    }

    fn add_accessor(&mut self, kind: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.add_buffer_view(bytes);
        let accessor =
            json!({"bufferView": view, "type": kind, "componentType": component, "count": count});
        self.push("accessors", accessor)
    }

    pub(crate) fn add_float_accessor<const N: usize>(
        &mut self,
        kind: &str,
        items: &[[f32; N]],
    ) -> usize {
        self.add_accessor(kind, FLOAT, items.len(), bytemuck::cast_slice(items.as_flattened()))
    }

    pub(crate) fn add_float_attribute<const N: usize>(&mut self, name: &str, items: &[[f32; N]]) {
        let accessor = self.add_float_accessor(&format!("VEC{N}"), items);
        self.primitive_mut()["attributes"][name] = accessor.into();
    }

    fn to_json(&self, buffer: Value) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.buffer.len(), "uri": buffer}]);
        json.to_string()
    }

    pub(crate) fn write(&self, project: &ProjectDirectory, name: &str, buffer_name: &str) {
        project.write(name, self.to_json(buffer_name.replace(' ', "%20").into()));
        project.write(buffer_name, &self.buffer);
    }

    pub(crate) fn to_glb(&self) -> Vec<u8> {
        let chunk =
            |kind: &[u8], bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), kind, bytes].concat();
        let chunks =
            [chunk(b"JSON", self.to_json(Value::Null).as_bytes()), chunk(b"BIN\0", &self.buffer)]
                .concat();
        [b"glTF\x02\0\0\0", &(12 + chunks.len() as u32).to_le_bytes()[..], &chunks].concat()
    }

    #[track_caller]
    pub(crate) fn load(&self) -> Model {
        load_standalone_model("m.glb", self.to_glb()).inspect(assert_valid_model).unwrap()
    }
}

/// Returns a rotated parent with two children that draw mesh 0, one of them mirrored.
pub(crate) fn create_node_hierarchy() -> Value {
    let half = 0.5_f32.sqrt();
    json!([
        {"name": "Ship", "children": [2, 1], "translation": [10, 0, 0], "rotation": [0, 0, half, half]},
        {"mesh": 0, "scale": [2, 2, 2]},
        {"name": "Jib", "mesh": 0, "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1]},
        {"name": "In no scene", "mesh": 0},
    ])
}

fn encode_data_uri(bytes: &[u8]) -> String {
    format!(
        "data:application/octet-stream;base64,{}",
        base64::prelude::BASE64_STANDARD.encode(bytes)
    )
}

#[test]
fn a_buffer_may_be_a_chunk_a_file_or_a_data_uri() {
    let file = GltfBuilder::with_texture(2);
    let project = ProjectDirectory::new();
    file.write(&project, "a.gltf", "my data.bin");
    project
        .write("b.gltf", format!("\u{feff}{}", file.to_json(encode_data_uri(&file.buffer).into())));
    for name in ["a.gltf", "b.gltf"] {
        assert_eq!(load_model(&project.get_path(name)), Ok(file.load()));
    }
    project.remove("my data.bin");
    assert_fails(project.load_model("a.gltf"), &["a.gltf: buffer 0: my data.bin is missing"]);
}

#[test]
fn the_hierarchy_is_kept_and_a_mesh_is_shared() {
    let mut file = GltfBuilder::with_triangle();
    file.json["nodes"] = create_node_hierarchy();
    let model = file.load();
    let nodes: Vec<_> =
        model.nodes.iter().map(|node| (&node.name[..], node.parent, node.parts.len())).collect();
    assert_eq!(nodes, [("Ship", None, 0), ("Jib", Some(0), 1), ("Sail", Some(0), 1)]);
    assert_eq!((get_part_names(&model), model.triangle_count()), (vec!["Sail"], 2));
    let bounds = model.bounds().unwrap();
    assert_close(bounds.min, [8.0, -1.0, 0.0]);
    assert_close(bounds.max, [10.0, 2.0, 5.0]);
}

#[test]
fn an_index_may_have_a_decimal_point_and_a_scene_no_nodes() {
    let mut file = GltfBuilder::with_triangle();
    file.json["scenes"] = json!([{"name": "Empty"}, {"nodes": [0.0]}]);
    file.json["scene"] = 1.0.into();
    let model = file.load();
    assert_eq!(model.mesh, GltfBuilder::with_triangle().load().mesh);
    assert_single_message(&model.warnings, &["several scenes"]);
}

#[test]
fn rare_but_valid_files_load() {
    let mut file = GltfBuilder::with_triangle();
    let expected = file.load().mesh;
    file.json["animations"] =
        json!([{"channels": [{"sampler": 0, "target": {"path": "pointer"}}]}]);
    file.json["extensionsRequired"] = json!(["KHR_animation_pointer"]);
    file.json["accessors"][0]["extras"] = "any JSON value".into();
    file.json["nodes"][0]["extras"] = 7.into();
    file.primitive_mut()["attributes"]["_TEMPERATURE"] = 0.into();
    assert_eq!(file.load().mesh, expected);

    file.buffer.push(0);
    let unpadded = file.to_json(encode_data_uri(&file.buffer).trim_end_matches('=').into());
    // A GLB file whose second chunk has an unknown type.
    let length_bytes = |length: usize| (length as u32).to_le_bytes();
    let glb = [
        &b"glTF\x02\0\0\0"[..],
        &length_bytes(28 + unpadded.len()),
        &length_bytes(unpadded.len()),
        b"JSON",
        unpadded.as_bytes(),
        b"\0\0\0\0MISC",
    ];
    assert_eq!(load_standalone_model("m.glb", glb.concat()).unwrap().mesh, expected);
}

#[test]
fn primitives_become_parts_with_unique_names() {
    let mut file = GltfBuilder::with_texture(1);
    file.json["materials"][0]["name"] = "Cloth".into();
    file.json["meshes"][0]["primitives"] = vec![file.primitive_mut().clone(); 2].into();
    let model = file.load();
    assert_eq!(
        (get_part_names(&model), model.images.len()),
        (vec!["Sail/Cloth", "Sail/Cloth 2"], 1)
    );
}

#[test]
fn material_colors_are_converted_from_linear() {
    let mut file = GltfBuilder::with_texture(1);
    file.json["materials"][0] = json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0.214, 1, 0, 0.5], "roughnessFactor": 0.25},
        "emissiveFactor": [0.107, 0, 0], "normalTexture": {"index": 0},
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 2}},
        "alphaMode": "MASK", "alphaCutoff": 0.75, "doubleSided": true,
    });
    let model = file.load();
    let material = &model.mesh.parts[0].material;
    assert_close(material.base_color.to_array(), [0.5, 1.0, 0.0, 0.5]);
    assert_close(material.emissive.to_array(), [0.5, 0.0, 0.0, 1.0]);
    assert_close([material.roughness, material.metallic, material.alpha_cutoff], [0.25, 1.0, 0.75]);
    assert!(material.double_sided && material.alpha_mode == AlphaMode::Cutout);
    assert_eq!(material.normal_texture, Some(model.images[0].id));
}

#[test]
fn an_image_is_embedded_or_an_asset_of_its_own() {
    let mut file = GltfBuilder::with_texture(1);
    let project = ProjectDirectory::with_images(&["art/my wood.png"]);
    let mut load = |uri: &str| {
        file.json["images"][0] = json!({"uri": uri});
        project.write("m.glb", file.to_glb());
        let model = project.load_model("m.glb").unwrap();
        let assets = project.scan();
        (model, assets.reader().model_textures(get_asset_id(&assets, "m.glb")).unwrap())
    };
    let (model, assets) = load(&encode_data_uri(&create_png(7)));
    assert_eq!((decode_texture(&model.images[0].bytes).unwrap().width(), assets), (7, vec![]));
    let (model, assets) = load("art/my%20wood.png");
    assert_eq!(assets, [get_asset_id(&project.scan(), "art/my wood.png")]);
    assert!(model.images.is_empty() && model.textures().into_iter().eq(assets));
    assert_single_message(&load("lost.png").0.warnings, &["m.glb: image 0: lost.png is missing"]);
}

#[test]
fn a_texture_transform_is_applied_to_the_coordinates() {
    let mut file = GltfBuilder::with_texture(1);
    let transform =
        json!({"offset": [0.5, 0], "scale": [2, 3], "rotation": std::f32::consts::FRAC_PI_2});
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({"KHR_texture_transform": transform});
    assert_close(file.load().mesh.parts[0].vertices[1].uv, [3.5, -2.0]);
}

#[test]
fn missing_normals_and_tangents_are_generated_and_provided_ones_kept() {
    let mut file = GltfBuilder::with_texture(1);
    let generated = file.load().mesh.parts[0].vertices[0];
    assert_eq!((generated.normal, generated.tangent), ([0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0]));
    file.add_float_attribute("NORMAL", &[[0.0, 1.0, 0.0]; 3]);
    file.add_float_attribute("TANGENT", &[[0.0, 0.0, 1.0, -1.0]; 3]);
    file.add_float_attribute("COLOR_0", &[[1.0, 0.216, 0.0]; 3]);
    let provided = file.load().mesh.parts[0].vertices[0];
    assert_eq!((provided.normal, provided.tangent), ([0.0, 1.0, 0.0], [0.0, 0.0, 1.0, -1.0]));
    assert_eq!(provided.color, [255, 128, 0, 255]);
}

#[test]
fn strips_and_fans_have_consistent_winding() {
    for (mode, indices) in [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])] {
        let mut file = GltfBuilder::with_triangle();
        file.add_float_attribute(
            "POSITION",
            &[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]],
        );
        file.primitive_mut()["indices"] = file.add_accessor("SCALAR", BYTE, 4, &indices).into();
        file.primitive_mut()["mode"] = mode.into();
        let model = file.load();
        let normals: Vec<_> =
            model.mesh.parts[0].vertices.iter().map(|vertex| vertex.normal).collect();
        assert_eq!((model.triangle_count(), normals), (2, vec![[0.0, 0.0, 1.0]; 4]));
    }
}

/// Returns a file whose positions are normalised, padded `i16`s, with a sparse value for the last
/// one.
fn create_packed_gltf() -> GltfBuilder {
    let mut file = GltfBuilder::with_texture(1);
    let shorts: [[i16; 4]; 3] = [[i16::MIN, 0, 0, 99], [i16::MAX, 0, 0, 99], [0; 4]];
    let positions = file.add_accessor("VEC3", SHORT, 3, bytemuck::cast_slice(&shorts));
    file.json["bufferViews"].as_array_mut().unwrap().last_mut().unwrap()["byteStride"] = 8.into();
    file.json["accessors"][positions]["normalized"] = true.into();
    file.json["accessors"][positions]["sparse"] = json!({
        "count": 1,
        "indices": {"bufferView": file.add_buffer_view(&[2]), "componentType": BYTE},
        "values": {"bufferView": file.add_buffer_view(bytemuck::cast_slice(&[0, i16::MAX, 0]))},
    });
    file.primitive_mut()["attributes"]["POSITION"] = positions.into();
    file
}

#[test]
fn accessors_may_be_quantised_strided_and_sparse() {
    let positions: Vec<_> = create_packed_gltf().load().mesh.parts[0]
        .vertices
        .iter()
        .map(|vertex| vertex.position)
        .collect();
    assert_eq!(positions, [[-1.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
}

#[test]
fn unsupported_features_are_reported() {
    let mut file = GltfBuilder::with_triangle();
    file.json["extensionsRequired"] = json!(["KHR_materials_sheen", "KHR_mesh_quantization"]);
    file.json["skins"] = json!([{"joints": [0]}]);
    file.json["animations"] = json!([{"channels": [], "samplers": []}]);
    let lines = json!({"attributes": {"POSITION": 0}, "mode": 1, "targets": [{}]});
    file.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(lines);
    let warnings = file.load().warnings;
    let names = ["KHR_materials_sheen", "animations", "skins", "morph targets", "lines"];
    assert_eq!(warnings.len(), names.len());
    for (warning, name) in warnings.iter().zip(names) {
        assert_contains_all(warning, &["m.glb", name]);
    }

    file.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    assert_fails(
        load_standalone_model("m.glb", file.to_glb()),
        &["required extension KHR_draco_mesh_compression"],
    );
    assert_fails(
        load_standalone_model("m.gltf", r#"{"asset": {"version": "1.0"}, "nodes": {}}"#),
        &["glTF 1.0"],
    );
}

#[test]
fn an_error_reports_its_location() {
    let cases = [
        (
            "/nodes/0",
            json!({"children": [0]}),
            "node 0: the node has two parents, or is its own ancestor",
        ),
        ("/nodes/0", json!({"matrix": vec![3e38; 16]}), "node 0: the transform is not finite"),
        ("/nodes/0/mesh", json!(4), "mesh 4 does not exist"),
        ("/accessors/0/count", json!(6), "accessor 0: the byte range exceeds"),
        ("/accessors/0/count", json!(60_000_003), "limit of 20 million triangles"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "buffer view 0: the byte range exceeds"),
        ("/accessors/0/count", json!("three"), "line 1, column"),
    ];
    for (pointer, value, message) in cases {
        let mut file = GltfBuilder::with_triangle();
        *file.json.pointer_mut(pointer).unwrap() = value;
        assert_fails(load_standalone_model("m.glb", file.to_glb()), &["m.glb", message]);
    }
    let glb = GltfBuilder::with_triangle().to_glb();
    for length in 0..glb.len() {
        assert!(load_standalone_model("m.glb", &glb[..length]).is_err());
    }
}

fn collect_number_pointers(value: &Value, pointer: String) -> Vec<String> {
    let inner =
        |(key, value): (String, _)| collect_number_pointers(value, format!("{pointer}/{key}"));
    match value {
        Value::Number(_) => vec![pointer],
        Value::Array(items) => (0..).map(|i| format!("{i}")).zip(items).flat_map(inner).collect(),
        Value::Object(map) => map.keys().cloned().zip(map.values()).flat_map(inner).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn invalid_numbers_and_bytes_never_panic() {
    let mut file = create_packed_gltf();
    let project = ProjectDirectory::new();
    file.json["nodes"] = create_node_hierarchy();
    file.json["materials"][0]["emissiveFactor"] = json!([1, 1, 1]);
    let transform =
        json!({"KHR_texture_transform": {"scale": [2, 1], "rotation": 1, "texCoord": 0}});
    file.json["materials"][0]["normalTexture"] =
        json!({"index": 0, "scale": 2, "extensions": transform});
    file.json["skins"] = json!([{"joints": [0]}]);
    file.json["nodes"][1]["skin"] = 0.into();
    file.json["nodes"][1]["weights"] = json!([1]);
    file.primitive_mut()["targets"] = json!([{"POSITION": 0}]);
    file.primitive_mut()["attributes"]["JOINTS_0"] = 0.into();
    file.primitive_mut()["attributes"]["WEIGHTS_0"] = 0.into();
    let load = |glb: &[u8]| {
        project.write("m.glb", glb);
        let Ok(model) = load_model(&project.get_path("m.glb")) else { return };
        assert_valid_model(&model);
        project.write("m.caf", model_to_caf(&model).unwrap());
        load_model(&project.get_path("m.caf")).unwrap();
    };
    let invalid_values = json!([0, 1, 3, 7, -1, 1e30, 3e38, u32::MAX, u64::MAX, FLOAT, null]);
    for pointer in collect_number_pointers(&file.json, String::new()) {
        for value in invalid_values.as_array().unwrap() {
            let mut changed = GltfBuilder { json: file.json.clone(), buffer: file.buffer.clone() };
            *changed.json.pointer_mut(&pointer).unwrap() = value.clone();
            load(&changed.to_glb());
        }
    }
    let glb = file.to_glb();
    for offset in (0..20).chain(glb.len() - file.buffer.len() - 8..glb.len()) {
        for byte in [0, 255] {
            load(&[&glb[..offset], &[byte], &glb[offset + 1..]].concat());
        }
    }
}
