//! Tests of models whose referenced files are moved, missing, outside the project, or embedded in
//! `.caf`.

use caffeine_assets::{CafKind, FileChange, Model, import_all, load_model, model_to_caf};

use crate::{gltf, support::*};

/// Creates a project with two asset kits that use the same file names.
fn create_kit_project() -> ProjectDirectory {
    let project = ProjectDirectory::with_images(&["kit/tex/wood.png", "a/tex/wood.png"]);
    let faces = "usemtl wood\nf 1 2 3\nusemtl iron\nf 3 2 1";
    project.write("kit/crate.obj", format!("mtllib crate.mtl\n{TRIANGLE}{faces}"));
    project.write("kit/crate.mtl", "newmtl wood\nmap_Kd tex/wood.png\nnewmtl iron\nKd 0.25");
    project.write("a/crate.mtl", "newmtl wood\nmap_Kd tex/wood.png\nnewmtl iron\nKd 0.75");
    project
}

#[test]
fn a_model_loads_identically_after_its_files_move() {
    // Whether the link cache is needed, and the renames.
    let cases: [(bool, &[[&str; 2]]); 8] = [
        (false, &[["kit/crate.obj", "kit/box.obj"]]),
        (false, &[["kit/crate.obj", "kit/box.obj"], ["kit/crate.mtl", "kit/box.mtl"]]),
        (false, &[["kit/crate.obj", "kit/props/box.obj"]]),
        (false, &[["kit", "moved/kit"]]),
        (false, &[["kit/tex/wood.png", "kit/wood.png"]]),
        (true, &[["kit/crate.obj", "props/box.obj"]]),
        (true, &[["kit/crate.obj", "b/box.obj"], ["kit/crate.mtl", "b/look.mtl"]]),
        (true, &[["kit/tex/wood.png", "art/oak.png"]]),
    ];
    for (needs_cache, renames) in cases {
        let project = create_kit_project();
        let model = get_asset_id(&project.scan(), "kit/crate.obj");
        let before = project.scan().load_model(model).unwrap();
        assert_eq!(before.warnings, []);
        for [from, to] in renames {
            project.rename(from, to);
        }
        if !needs_cache {
            project.clear_cache();
        }
        for _ in 0..2 {
            assert_eq!(project.scan().load_model(model).unwrap().mesh, before.mesh, "{renames:?}");
        }
    }
}

#[test]
fn a_missing_mtl_warns_once_and_keeps_the_parts() {
    let project = create_kit_project();
    project.remove("kit/crate.mtl");
    project.remove("a/crate.mtl");
    let model = project.load_model("kit/crate.obj").unwrap();
    assert_single_message(&model.warnings, &["crate.obj: line 1: crate.mtl is missing"]);
    assert_eq!(get_part_names(&model), ["wood", "iron"]);
}

#[test]
fn a_deleted_texture_is_missing_until_it_is_relinked() {
    let project = create_kit_project();
    let wood = project.load_model("kit/crate.obj").unwrap().textures().pop_first().unwrap();
    project.remove("kit/tex/wood.png");
    let model = project.load_model("kit/crate.obj").unwrap();
    assert_single_message(&model.warnings, &["crate.mtl: line 2: tex/wood.png is missing"]);
    assert!(model.textures().is_empty(), "the other kit's wood.png is a different image");

    let mut assets = project.scan();
    let other = assets.catalog().record(get_asset_id(&assets, "a/tex/wood.png")).unwrap();
    assets.apply(FileChange::new_relink(wood, other)).unwrap();
    let texture = project.load_model("kit/crate.obj").unwrap().textures().pop_first().unwrap();
    assert_eq!(project.scan().load_texture(texture).unwrap().width(), 2);
}

#[test]
fn references_outside_the_project_are_not_resolved() {
    let project = ProjectDirectory::with_images(&["../secret.png"]);
    project.write("../secret.mtl", "newmtl a\nKd 0");
    let mut file = gltf::GltfBuilder::with_triangle();
    project.write("../secret.bin", &file.buffer);
    let mut path_prefixes =
        vec!["../secret".to_owned(), project.get_path("../secret").display().to_string()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("..", project.get_path("link")).unwrap();
        path_prefixes.push("link/secret".into());
    }
    for prefix in path_prefixes {
        project.write("a.obj", format!("mtllib {prefix}.mtl\n{TRIANGLE}usemtl a\nf 1 2 3"));
        project.write("b.obj", format!("mtllib b.mtl\n{TRIANGLE}usemtl a\nf 1 2 3"));
        project.write("b.mtl", format!("newmtl a\nmap_Kd {prefix}.png"));
        file.json["buffers"] =
            serde_json::json!([{"byteLength": 36, "uri": format!("{prefix}.bin")}]);
        project.write("c.gltf", file.json.to_string());
        for name in ["a.obj", "b.obj", "c.gltf"] {
            for loaded in [project.load_model(name), load_model(&project.get_path(name))] {
                let errors = loaded.map_or_else(|error| vec![error], |model| model.warnings);
                assert_single_message(&errors, &["secret.", "is missing"]);
            }
        }
    }
}

#[test]
fn a_model_loaded_by_path_resolves_files_in_the_enclosing_project() {
    let project = ProjectDirectory::with_images(&["Textures/wood.png"]);
    project.write("Game.caffeineproject", "{}");
    project.write("Meshes/m.obj", format!("mtllib m.mtl\n{TRIANGLE}usemtl a\nf 1 2 3"));
    project.write("Meshes/m.mtl", "newmtl a\nmap_Kd ../textures/wood.png");
    let model = load_model(&project.get_path("Meshes/m.obj")).unwrap();
    assert_eq!((&model.warnings[..], &model.images[0].bytes), (&[][..], &create_png(1)));
}

#[test]
fn importing_a_model_copies_its_files_once_and_avoids_name_collisions() {
    let kits = create_kit_project();
    let project = ProjectDirectory::new();
    kits.write("a/barrel.obj", kits.read("kit/crate.obj"));
    let import = |names: &[&str], expected_paths: &[&str]| {
        let sources: Vec<_> = names.iter().map(|name| kits.get_path(name)).collect();
        let expected_paths: Vec<_> =
            expected_paths.iter().map(|name| Ok(project.get_path(name))).collect();
        assert_eq!(import_all(&project.root, &sources), expected_paths);
    };
    import(&["kit/crate.mtl", "kit/crate.obj"], &["crate.mtl", "crate.obj"]);
    import(&["kit/crate.obj", "a/barrel.obj"], &["crate 2.obj", "barrel/barrel.obj"]);
    assert_eq!(
        list_file_names(&project.root),
        ["barrel", "crate 2.obj", "crate.mtl", "crate.obj", "tex"]
    );
    for (source, copy) in [("kit/crate.obj", "crate 2.obj"), ("a/barrel.obj", "barrel/barrel.obj")]
    {
        assert_eq!(load_model(&project.get_path(copy)), load_model(&kits.get_path(source)));
    }
}

/// Returns `model` with its image ids replaced by those of `other`.
fn copy_image_ids(mut model: Model, other: &Model) -> Model {
    for (image, other) in model.images.iter_mut().zip(&other.images) {
        let slots = model.mesh.parts.iter_mut().map(|part| &mut part.material.base_color_texture);
        for slot in slots.filter(|slot| **slot == Some(image.id)) {
            *slot = Some(other.id);
        }
        image.id = other.id;
    }
    model
}

#[test]
fn a_model_round_trips_through_caf() {
    let project = create_kit_project();
    let mut file = gltf::GltfBuilder::with_texture(1);
    file.json["nodes"] = gltf::create_node_hierarchy();
    file.json["materials"][0]["alphaMode"] = "BLEND".into();
    file.json["materials"][0]["doubleSided"] = true.into();
    project.write("m.glb", file.to_glb());
    for name in ["kit/crate.obj", "m.glb"] {
        let source = load_model(&project.get_path(name)).unwrap();
        let other_project = ProjectDirectory::new();
        other_project.write("m.caf", model_to_caf(&source).unwrap());
        let packed = other_project.load_model("m.caf").unwrap();
        let texture = packed.mesh.parts[0].material.base_color_texture.unwrap();
        assert_eq!(other_project.scan().load_texture(texture).unwrap().width(), 1);
        assert_eq!(copy_image_ids(packed, &source), source);
    }
    assert_fails(model_to_caf(&project.load_model("kit/crate.obj").unwrap()), &["not embedded"]);
}

#[test]
fn a_small_caf_model_that_exceeds_the_limits_is_rejected() {
    let triangle = load_standalone_model("m.obj", format!("{TRIANGLE}f 1 2 3")).unwrap();
    for (vertices, copies, cause) in
        [(3, 1_000_001, "1000000 parts"), (60_000, 1001, "20 million triangles")]
    {
        let mut model = triangle.clone();
        let part = &mut model.mesh.parts[0];
        part.vertices.resize(vertices, part.vertices[0]);
        model.nodes[0].parts = vec![part.name.clone(); copies];
        let loaded = load_standalone_model("m.caf", model_to_caf(&model).unwrap());
        assert_fails(loaded.map(drop), &["exceeds the limit", cause]);
    }
}

#[test]
fn a_corrupt_caf_model_with_a_valid_checksum_never_panics() {
    let caf = model_to_caf(
        &load_standalone_model("m.glb", gltf::GltfBuilder::with_texture(1).to_glb()).unwrap(),
    )
    .unwrap();
    let content = CafKind::Mesh.extract_content(&caf).unwrap();
    let load = |content: &[u8]| {
        load_standalone_model("m.caf", CafKind::Mesh.encode_file(&[content]).unwrap())
    };
    for offset in 0..content.len() {
        assert_fails(load(&content[..offset]), &["m.caf", "damaged"]);
        for byte in [0, 2, 253, 255] {
            let changed = load(&[&content[..offset], &[byte], &content[offset + 1..]].concat());
            if let Ok(model) = changed {
                caffeine_assets::PreparedModel::new(model);
            }
        }
    }
}
