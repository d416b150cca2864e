//! Tests that render imported models. Each directory in `tests/models` is a case; its `Control`
//! scene, if any, shows the expected image with a model that needs no conversion.

use std::{fs, path::Path};

use caffeine_assets::{AssetReader, ContentHash, write_game_data};
use caffeine_render::Image;
use caffeine_scene::{Project, builtin_registry, convert, inspect, open_assets, render};
use serde_json::{Value, json};

use crate::script_fixture::run_spawn_script;

const IMAGE_SIDE: u32 = 64;

/// A temporary copy of a case, because opening a project writes to its directory.
struct ModelCase(tempfile::TempDir);

impl ModelCase {
    fn new(name: &str) -> Self {
        let copy = tempfile::tempdir().unwrap();
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models").join(name);
        for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
        }
        Self(copy)
    }

    fn render_scene(&self, name: &str, side: u32) -> Image {
        let project = Project::open(self.0.path()).unwrap();
        let scene = project.root().join(format!("{name}.caffeine.scene"));
        let (image, diagnostics) =
            render(&project, &scene, [side; 2], &builtin_registry()).unwrap();
        assert_eq!(diagnostics, []);
        image
    }

    /// Returns the colours at `columns` in the middle row of the main scene.
    fn render_colors<const N: usize>(&self, columns: [u32; N]) -> [[u8; 4]; N] {
        let image = self.render_scene("Main", IMAGE_SIDE);
        columns.map(|x| image.pixel(x, IMAGE_SIDE / 2))
    }

    fn edit_main_scene(&self, edit: impl FnOnce(&mut Value)) {
        let path = self.0.path().join("Main.caffeine.scene");
        let mut scene = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        edit(&mut scene);
        fs::write(path, scene.to_string()).unwrap();
    }
}

#[test]
fn each_case_renders_like_its_control() {
    let cases = [
        ("gltf-normal-transform", IMAGE_SIDE),
        // Smaller than its texture, so that mip levels are used.
        ("gltf-opaque-alpha-mips", 4),
        ("gltf-specgloss", IMAGE_SIDE),
        ("mtl-blender-kd", IMAGE_SIDE),
        ("mtl-height-bump", IMAGE_SIDE),
        ("mtl-map-pr-metal", IMAGE_SIDE),
        ("mtl-ns-roughness", IMAGE_SIDE),
    ];
    for (name, side) in cases {
        let case = ModelCase::new(name);
        let [actual, expected] = ["Main", "Control"].map(|scene| case.render_scene(scene, side));
        let differences = actual.bytes().iter().zip(expected.bytes()).map(|(a, b)| a.abs_diff(*b));
        let max_difference = differences.max().unwrap();
        assert!(max_difference <= 1, "{name} differs by {max_difference} levels");
        assert!(expected.pixels().iter().any(|pixel| pixel[0] > 16), "{name} shows nothing");
    }
}

#[test]
fn a_nearest_sampler_is_followed_unless_the_entity_has_its_own_material() {
    let case = ModelCase::new("gltf-nearest");
    let [left, right] = case.render_colors([0, 63]);
    assert_eq!(case.render_colors([31, 32]), [left, right]);
    assert_eq!((left[0], right[0]), (255, 0));

    let project = Project::open(case.0.path()).unwrap();
    let mut assets = open_assets(project.root()).unwrap();
    assets.refresh();
    let model = assets.load_model(assets.catalog().id_of(&"m.gltf".parse().unwrap()).unwrap());
    let texture = model.unwrap().images[0].id.to_string();
    case.edit_main_scene(|scene| {
        scene["entities"][1]["components"]["Material"] =
            json!({"baseColor": [0, 0, 0], "emissive": [1, 1, 1], "emissiveTexture": texture});
    });
    assert!((128..255).contains(&case.render_colors([32])[0][0]));
    case.edit_main_scene(|scene| {
        scene["entities"][1]["components"]["Material"]["sampler"] = json!({"magFilter": "nearest"});
    });
    assert_eq!(case.render_colors([31, 32]), [left, right]);
}

#[test]
fn a_clamping_sampler_is_followed() {
    let [middle, right] = ModelCase::new("gltf-wrap-clamp").render_colors([36, 63]);
    assert_eq!((middle[0], right), (0, middle));
}

#[test]
fn an_unlit_material_ignores_lights_and_tone_mapping() {
    let case = ModelCase::new("gltf-unlit");
    assert_eq!(case.render_colors([32]), [[255, 188, 0, 255]]);
    case.edit_main_scene(|scene| {
        scene["entities"][2]["components"]["Light"]["intensity"] = 50_000.into();
        scene["projectSettings"]["render"]["toneMapping"] = "neutral".into();
    });
    assert_eq!(case.render_colors([32]), [[255, 188, 0, 255]]);
}

#[test]
fn inspect_lists_the_materials_of_a_model_and_of_its_caf() {
    let case = ModelCase::new("gltf-normal-transform");
    let registry = builtin_registry();
    let [gltf, caf] = ["m.gltf", "m.caf"].map(|name| case.0.path().join(name));
    convert(&gltf, &caf, &registry).unwrap();
    for file in [gltf, caf] {
        let facts: Value = serde_json::from_str(&inspect(&file, &registry).unwrap().0).unwrap();
        let material = &facts["materials"][0];
        assert_eq!(material["normalTexture"], "image 0");
        assert_eq!(material["advanced"]["normalMapping"]["offset"], json!([0.5, 0.0]));
    }
}

#[test]
fn a_skinned_model_and_one_with_a_pointer_animation_have_the_expected_bounds() {
    for name in ["gltf-skin-pose", "gltf-animation-no-node"] {
        let case = ModelCase::new(name);
        let (facts, _) = inspect(&case.0.path().join("m.gltf"), &builtin_registry()).unwrap();
        assert!(facts.contains(r#""min":[-1,-1,0],"max":[1,1,0]"#), "{name}: {facts}");
    }
}

#[test]
fn a_data_file_keeps_the_advanced_maps_of_a_model() {
    let case = ModelCase::new("mtl-height-bump");
    let mut assets = open_assets(case.0.path()).unwrap();
    assets.refresh();
    let reader = assets.reader();
    let data = tempfile::NamedTempFile::new().unwrap();
    let entries: Vec<_> = reader.catalog().entries().collect();
    let player = ContentHash::from_bytes(b"");
    write_game_data(
        (data.as_file(), data.path()),
        &reader,
        &entries,
        player,
        |_, bytes| Ok(bytes),
        || {},
    )
    .unwrap();
    let [model, height] =
        ["m.obj", "h.png"].map(|name| reader.catalog().id_of(&name.parse().unwrap()).unwrap());
    let exported = AssetReader::open_data(data.path()).unwrap();
    assert_eq!(exported.load_model(model).unwrap().mesh, reader.load_model(model).unwrap().mesh);
    assert_eq!(exported.model_textures(model).unwrap(), [height]);
}

#[test]
fn a_script_sets_the_sampler_and_a_mapping() {
    let log = run_spawn_script(
        "actor:add_component('Material')
        actor.Material.sampler = { magFilter = 'nearest' }
        actor.Material.advanced = { baseColorMapping = { offset = vec2(0.5, 0) } }
        local mapping = actor.Material.advanced.baseColorMapping
        print(actor.Material.sampler.magFilter, mapping.offset, mapping.scale)",
    );
    assert_eq!(log, ["nearest\t(0.5, 0)\t(1, 1)"]);
}
