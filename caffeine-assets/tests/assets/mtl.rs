//! Tests of the MTL materials of OBJ models.

use caffeine_assets::Model;
use caffeine_math::{Color, Vec2};
use caffeine_render::{AlphaMode, Image, Material, ShadingModel, TextureChannel, TextureWrap};

use crate::support::*;

/// Loads a triangle whose material is defined by the MTL `lines`.
fn load_with_mtl(project: &ProjectDirectory, lines: &str) -> Model {
    project.write("m.obj", format!("mtllib m.mtl\n{TRIANGLE}vt 1 1\nusemtl a\nf 1/1 2/1 3/1"));
    project.write("m.mtl", format!("newmtl a\n{lines}"));
    project.load_model("m.obj").unwrap()
}

#[track_caller]
fn load_material(project: &ProjectDirectory, lines: &str) -> Material {
    let model = load_with_mtl(project, lines);
    assert_eq!(model.warnings, []);
    model.mesh.parts[0].material.clone()
}

#[test]
fn each_statement_sets_its_field() {
    let project = ProjectDirectory::new();
    let default_material = Material::default;
    let grey = |level, alpha| Color::new(level, level, level, alpha);
    let glass = || Material {
        base_color: grey(1.0, 0.25),
        alpha_mode: AlphaMode::Blend,
        ..default_material()
    };
    let cases = [
        ("Kd 0.5", Material { base_color: grey(0.5, 1.0), ..default_material() }),
        (
            "  kd 0 0.5 1 # blue",
            Material { base_color: Color::new(0.0, 0.5, 1.0, 1.0), ..default_material() },
        ),
        ("Ks 0.25 0.25 0.25", Material { specular_color: grey(0.25, 1.0), ..default_material() }),
        (
            "Ke 4 2 0",
            Material {
                emissive: Color::new(1.0, 0.5, 0.0, 1.0),
                emissive_intensity: 4.0,
                ..default_material()
            },
        ),
        ("Ns 30", Material { roughness: 0.5, ..default_material() }),
        ("Pr 0.25\nNs 6\nPm 7", Material { roughness: 0.25, metallic: 1.0, ..default_material() }),
        ("d 0.25\nTr 0", glass()),
        ("Tr 0.75", glass()),
        ("Tr 1\nillum 2\nKa 1\nNi 1.45\nTf 1 1 1\nPs 0\nmap_Kd", default_material()),
        ("illum 0", Material { shading: ShadingModel::Unlit, ..default_material() }),
        ("illum 1\nKs 1", Material { specular_color: Color::BLACK, ..default_material() }),
    ];
    for (lines, expected) in cases {
        assert_eq!(load_material(&project, lines), expected, "{lines}");
    }
}

#[test]
fn texture_maps_set_their_material_fields() {
    let names = ["base.png", "normal.png", "rough.png", "glow.png"];
    let project = ProjectDirectory::with_images(&names);
    let lines = "Kd 0 0 0\nmap_Kd base.png\nmap_d base.png\nnorm normal.png\nmap_Bump base.png\n\
                 map_Pr rough.png\nmap_Ke glow.png";
    let material = load_material(&project, lines);
    let assets = project.scan();
    let mut ids = names.map(|name| get_asset_id(&assets, name));
    let expected = Material {
        roughness: 1.0,
        emissive: Color::WHITE,
        base_color_texture: Some(ids[0]),
        normal_texture: Some(ids[1]),
        roughness_texture: Some(ids[2]),
        emissive_texture: Some(ids[3]),
        alpha_mode: AlphaMode::Cutout,
        ..Material::default()
    };
    assert_eq!(material, expected);
    ids.sort();
    assert_eq!(assets.reader().model_textures(get_asset_id(&assets, "m.obj")), Ok(ids.into()));
}

#[test]
fn texture_references_resolve_in_every_path_syntax() {
    let project = ProjectDirectory::with_images(&["my map.png", "tex/wood.png", "wood.png"]);
    let cases = [
        ("-bm 1 my map.png", "my map.png"),
        ("-clamp on  -o 0 0 -mm 0 1 \"my map.png\" -bm 2 # note", "my map.png"),
        (r"tex\wood.PNG", "tex/wood.png"),
        (r".\\TEX\\wood.png", "tex/wood.png"),
        (r"C:\Users\Ada\Kit\tex\wood.png", "tex/wood.png"),
        ("/home/ada/wood.png", "wood.png"),
        ("../../elsewhere/wood.png", "wood.png"),
    ];
    for (reference, file) in cases {
        let actual = load_material(&project, &format!("map_Bump {reference}")).normal_texture;
        assert_eq!(actual, Some(get_asset_id(&project.scan(), file)), "{reference}");
    }
}

#[test]
fn map_scale_and_offset_transform_the_uvs() {
    let model = load_with_mtl(
        &ProjectDirectory::with_images(&["a.png"]),
        "map_Kd -s 4 2 1 -o 0.5 0.25 a.png",
    );
    assert_eq!(model.mesh.parts[0].vertices[0].uv, [4.5, -1.25]);
}

#[test]
fn each_map_has_its_own_options() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    let material =
        load_material(&project, "map_Kd -clamp on -s 2 2 a.png\nnorm -bm 0.5 -s 8 2 a.png");
    let maps = material.advanced.unwrap();
    let mapping = maps.normal_mapping.unwrap();
    assert_eq!((material.sampler.wrap_u, maps.base_color_mapping), (TextureWrap::Clamp, None));
    assert_eq!((mapping.scale, mapping.offset), (Vec2::new(4.0, 1.0), Vec2::zeros()));
    assert_eq!((mapping.sampler.unwrap().wrap_u, maps.normal_scale), (TextureWrap::Repeat, 0.5));
    assert_single_message(&load_with_mtl(&project, "map_Kd -mm 0 2 a.png").warnings, &["-mm"]);
}

#[test]
fn scalar_maps_are_interpreted_by_their_pixels() {
    let project = ProjectDirectory::with_images(&["color.png"]);
    for (name, texel) in [("grey.png", [90, 91, 90, 255]), ("alpha.png", [255, 255, 255, 0])] {
        project.write(name, encode_png(&Image::filled(2, 2, texel).unwrap()));
    }
    let grey = Some(get_asset_id(&project.scan(), "grey.png"));
    let load_maps = |lines| load_material(&project, lines).advanced.unwrap();
    let bumped = load_material(&project, "bump -bm 2 grey.png");
    let height = bumped.advanced.unwrap().height_map.unwrap();
    assert_eq!((bumped.normal_texture, height.texture, height.strength), (None, grey, 2.0));
    assert_eq!(
        load_maps("bump -imfchan r color.png").height_map.unwrap().channel,
        TextureChannel::Red
    );
    assert_eq!(load_maps("map_d grey.png").opacity_map.unwrap().channel, TextureChannel::Luminance);
    assert_eq!(load_maps("map_d alpha.png").opacity_map.unwrap().channel, TextureChannel::Alpha);

    let metal = load_material(&project, "Ns 100\nmap_Pr color.png\nmap_Pm grey.png");
    assert_eq!((metal.roughness, metal.metallic), (1.0, 1.0));
    assert_eq!(metal.advanced.unwrap().metallic_map.unwrap().texture, grey);

    assert_eq!(load_maps("norm color.png\nbump grey.png").height_map.unwrap().texture, grey);
    let assets = project.scan();
    assert_eq!(assets.reader().model_textures(get_asset_id(&assets, "m.obj")).unwrap().len(), 2);
}

#[test]
fn a_file_from_blender_follows_its_conventions() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    let lines = "Kd 0.214\nKe 0.214\nKs 0.5\nKa 0.75\nillum 3\nmap_Ns a.png";
    let model = load_with_blender_mtl(&project, lines);
    let material = &model.mesh.parts[0].material;
    assert_eq!(model.warnings, []);
    assert_close(
        [material.base_color.r, material.emissive.r, material.specular_color.r],
        [0.5, 0.5, 1.0],
    );
    assert_eq!((material.metallic, material.roughness), (0.75, 1.0));
    assert!(material.roughness_texture.is_some());
}

/// Like [`load_with_mtl`], with Blender's comment as the first line of the MTL.
fn load_with_blender_mtl(project: &ProjectDirectory, lines: &str) -> Model {
    load_with_mtl(project, "");
    project.write("m.mtl", format!("# Blender 4.2.0 MTL File\n\nnewmtl a\n{lines}"));
    project.load_model("m.obj").unwrap()
}

#[test]
fn ns_from_blender_uses_its_roughness_mapping() {
    let project = ProjectDirectory::new();
    for (lines, expected) in [("Ns 0", 1.0), ("Ns 250", 0.5), ("Ns 1000", 0.0), ("Ns 4000", 0.0)] {
        let model = load_with_blender_mtl(&project, lines);
        assert_eq!(model.mesh.parts[0].material.roughness, expected, "{lines}");
    }
}

#[test]
fn clamped_ks_warns_unless_it_is_a_default() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    for lines in ["Ks 0.5", "Ks 0.8 0.8 0.8", "map_Ks a.png"] {
        assert_eq!(load_with_blender_mtl(&project, lines).warnings, [], "{lines}");
    }
    for (model, expected) in [
        (
            load_with_blender_mtl(&project, "Ks 0.75"),
            "Ks 0.75 exceeds the maximum, and is clamped to 0.5",
        ),
        (load_with_mtl(&project, "Ks 2 1 1"), "Ks 2 exceeds the maximum, and is clamped to 1"),
    ] {
        assert_eq!(model.warnings.len(), 1);
        assert!(model.warnings[0].to_string().contains(expected), "{}", model.warnings[0]);
    }
}

#[test]
fn unusable_statements_warn_with_their_line() {
    let project = ProjectDirectory::with_images(&["a.tga", "metal.png"]);
    let cases = [
        ("map_Kd lost.png", "lost.png is missing"),
        ("map_Kd a.tga", "a.tga is not a PNG"),
        ("Kd spectral a.rfl", "\"spectral\" is not a number"),
        ("Kd 1 0", "three for a colour"),
        ("map_Pm lost.png", "lost.png is missing"),
        ("map_Ns metal.png", "map_Ns is not supported"),
        ("refl -type sphere metal.png", "refl is not supported"),
        ("Pc 0.5", "Pc is not supported"),
    ];
    for (line, cause) in cases {
        let model = load_with_mtl(&project, line);
        assert_single_message(&model.warnings, &["m.mtl: line 2: ", cause]);
        assert_eq!(model.mesh.parts[0].material, Material::default());
    }
}

#[test]
fn names_may_have_spaces_and_number_signs() {
    let project = ProjectDirectory::new();
    project.write(
        "my kit.mtl",
        b"# caf\xe9\r\nnewmtl Material #25\r\nKd 0.25\r\nnewmtl Material #26\r\nKd 0.5",
    );
    project.write("More.MTL", "\u{feff}newmtl Wood # oak\nKd 0.75");
    let faces =
        ["Material #25", "Material #26 ", "wood"].map(|name| format!("usemtl {name}\nf 1 2 3\n"));
    for libraries in
        ["my kit.mtl more.mtl", "\"my kit.mtl\"\nmtllib More.MTL # too", r"my\ kit.mtl more.mtl"]
    {
        project.write("m.obj", format!("mtllib {libraries}\n{TRIANGLE}{}", faces.concat()));
        let model = project.load_model("m.obj").unwrap();
        assert_eq!(model.warnings, []);
        assert_eq!(get_part_names(&model), ["Material #25", "Material #26", "wood"]);
        let greys = model.mesh.parts.iter().map(|part| part.material.base_color.g);
        assert_eq!(greys.collect::<Vec<_>>(), [0.25, 0.5, 0.75]);
    }
}

#[test]
fn a_conflict_marker_and_a_misspelt_statement_are_reported() {
    let warnings = |lines| load_with_mtl(&ProjectDirectory::new(), lines).warnings;
    assert_single_message(
        &warnings("Kd 1\n=======\nKd 0"),
        &["m.mtl", "line 3", "git conflict marker"],
    );
    assert_single_message(&warnings("Ka 1\nmapKd a.png"), &["m.mtl", "line 3", "\"mapkd\""]);
}
