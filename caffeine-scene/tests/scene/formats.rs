//! Tests for the text and binary (`.caf`) scene formats.

use caffeine_assets::CafKind;
use caffeine_ecs::{Blob, Component, NameComponent, Parent, Registry, Transform, World};
use caffeine_math::Vec3;
use caffeine_render::SpriteRenderer;
use caffeine_scene::{ProjectSettings, SceneFormat, SceneSerializer, builtin_registry};

use crate::{id, load, make_scene_json, save};

const SAMPLE: &str = r#"{
  "formatVersion": 1,
  "projectSettings": {"logicTickHz": 60, "render": {"ev100": 9.7, "toneMapping": "none"}},
  "environment": {"background": [0, 0, 0, 1], "ambient": 0},
  "assets": {"0f8fad5bd9cb469fa16570867728950e": "Content/Textures/hero.png"},
  "entities": [
    {"id": "7c9e6679742540de", "name": "Level", "components": {}},
    {
      "id": "944be07fc1f90ae7",
      "name": "Herói \"1\" ## 英雄",
      "parent": "7c9e6679742540de",
      "components": {
        "Transform": {"position": [120, 340.1, 0], "rotation": [0, 0, 405], "scale": [1, 1, 1]},
        "SpriteRenderer": {"texture": "0f8fad5bd9cb469fa16570867728950e", "flipX": true}
      }
    }
  ]
}"#;

fn get_load_error(bytes: impl AsRef<[u8]>) -> String {
    SceneSerializer::new(&builtin_registry()).from_bytes(bytes.as_ref()).unwrap_err().to_string()
}

fn convert_format(bytes: &[u8], registry: &Registry, format: SceneFormat) -> Vec<u8> {
    let serializer = SceneSerializer::new(registry);
    serializer.to_bytes(&serializer.from_bytes(bytes).unwrap().world, format).unwrap()
}

fn convert_to_caf(text: &str) -> Vec<u8> {
    convert_format(text.as_bytes(), &builtin_registry(), SceneFormat::Caf)
}

#[test]
fn save_is_stable_in_both_formats_and_preserves_authored_values() {
    let saved = save(&load(SAMPLE));
    assert_eq!(save(&load(&saved)), saved);
    assert_eq!(
        convert_format(&convert_to_caf(&saved), &builtin_registry(), SceneFormat::Text),
        saved.as_bytes()
    );
    for line in [
        r#""rotation": [0, 0, 405],"#,
        r#""position": [120, 340.1, 0],"#,
        r#""filter": "linear""#,
        r#""Content/Textures/hero.png""#,
    ] {
        assert!(saved.contains(line), "{line} is not in {saved}");
    }
}

#[test]
fn changing_one_field_changes_one_line() {
    let mut world = load(SAMPLE);
    let before = save(&world);
    world.query_mut::<&mut SpriteRenderer>().for_each(|sprite| sprite.color.g = 0.25);
    let after = save(&world);
    assert_eq!(before.lines().count(), after.lines().count());
    assert_eq!(before.lines().zip(after.lines()).filter(|(a, b)| a != b).count(), 1);
}

#[test]
fn encodings_line_endings_and_number_styles_load_identically() {
    let utf16: Vec<u8> =
        format!("\u{feff}{SAMPLE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n\t")).into_bytes(),
        utf16,
        SAMPLE.replace("7c9e6679742540de", "7C9E6679742540DE").replace("/", "\\\\").into_bytes(),
        SAMPLE
            .replace(": 1,", ": 1.0,")
            .replace(": 60", ": 60.0")
            .replace("120", "1.2e2")
            .into_bytes(),
    ];
    for variant in variants {
        assert_eq!(
            convert_format(&variant, &builtin_registry(), SceneFormat::Text),
            save(&load(SAMPLE)).as_bytes()
        );
    }
}

#[test]
fn siblings_keep_file_order_when_children_precede_parents() {
    let world = load(&make_scene_json(
        r#"{"parent": #3, "id": #1}, {"id": #0}, {"id": #3}, {"id": #2, "parent": #3}"#,
    ));
    assert_eq!(
        world.entities().map(|entity| entity.id()).collect::<Vec<_>>(),
        [0, 3, 1, 2].map(id)
    );
}

#[test]
fn tick_rate_is_clamped_on_load() {
    let world =
        load(r#"{"entities": [], "projectSettings": {"logicTickHz": 1000}, "formatVersion": 1}"#);
    assert_eq!(world.scene().get::<ProjectSettings>().unwrap().logic_tick_hz, 240);
}

#[test]
fn invalid_text_is_rejected_with_location_and_cause() {
    let cases = [
        (
            make_scene_json("{\"id\": #1},\n{\"id\": #1}"),
            "line 5: the id 0000000000000001 is used by two entities",
        ),
        (
            make_scene_json("{\"id\": #1, \"parent\": #2},\n{\"id\": #2, \"parent\": #1}"),
            "line 5: entity 0000000000000002 would be its own ancestor",
        ),
        (
            make_scene_json(r#"{"id": #1, "parent": #1}"#),
            "line 4: entity 0000000000000001 would be its own ancestor",
        ),
        (make_scene_json(r#"{"id": "hero"}"#), "line 4: \"hero\" is not an entity id"),
        (make_scene_json(r#"{"name": "x"}"#), "has no \"id\""),
        (make_scene_json(r#"{"id": #1},"#), "line 5, column 1: trailing comma"),
        (make_scene_json("  // the hero"), "line 4, column 3: JSON cannot have comments"),
        (" \n".into(), "the file is empty"),
        (make_scene_json("<<<<<<< HEAD"), "line 4, column 1: a git conflict marker"),
        (make_scene_json(r#"{"id": #1, "name": "a", "name": "b"}"#), "duplicate key \"name\""),
        (
            make_scene_json(
                "{\"id\": #1, \"name\": \"Eye\", \"components\": {\"Camera2D\": {\n\"zoom\": 0}}}",
            ),
            "line 5: entity \"Eye\" (0000000000000001): Camera2D.zoom: expected 0.0001 to 10000, found 0",
        ),
        (
            make_scene_json(r#"{"id": #1, "components": {"Transform": {"scale": [1, 1]}}}"#),
            "Transform.scale: expected 3 finite numbers",
        ),
        (SAMPLE.replace("Content/", "../"), "leaves the project"),
        (SAMPLE.replace("Content/", "C:/"), "is absolute"),
        (
            r#"{"entities": {"new": "shape"}, "formatVersion": 2}"#.into(),
            "format version 2 is from a newer Caffeine",
        ),
        (r#"{"entities": []}"#.into(), "\"formatVersion\" is missing"),
        (
            make_scene_json(&format!(r#"{{"id": #1, "deep": {}}}"#, "[".repeat(100_000))),
            "recursion limit",
        ),
    ];
    for (text, expected) in cases {
        assert!(
            get_load_error(&text).contains(expected),
            "{} lacks {expected}",
            get_load_error(&text)
        );
    }
}

#[test]
fn every_truncation_and_flipped_byte_is_rejected() {
    for length in 0..SAMPLE.len() {
        assert!(!get_load_error(&SAMPLE.as_bytes()[..length]).is_empty());
    }
    let file = convert_to_caf(SAMPLE);
    for index in 1..file.len() {
        assert!(get_load_error(&file[..index]).contains("truncated"));
        let mut corrupted = file.clone();
        corrupted[index] ^= 0x10;
        assert!(get_load_error(corrupted).contains(": "));
    }
}

#[test]
fn random_corruption_never_panics_and_loaded_scenes_round_trip() {
    let registry = builtin_registry();
    let mut rng = fastrand::Rng::with_seed(3);
    let serializer = SceneSerializer::new(&registry);
    let file = convert_to_caf(SAMPLE);
    for round in 0..6000 {
        let is_text = round % 2 == 0;
        let mut bytes = if is_text {
            SAMPLE.as_bytes()
        } else {
            CafKind::Scene.extract_content(&file).unwrap()
        }
        .to_vec();
        for _ in 0..rng.usize(1..4) {
            let index = rng.usize(..bytes.len());
            bytes[index] = if rng.bool() { bytes[rng.usize(..bytes.len())] } else { rng.u8(..) };
        }
        // Recompute the checksum so that the corruption reaches the decoder.
        let bytes = if is_text { bytes } else { CafKind::Scene.encode_file(&[&bytes]).unwrap() };
        if let Ok(Ok(saved)) =
            serializer.from_bytes(&bytes).map(|scene| serializer.to_text(&scene.world))
        {
            assert_eq!(convert_format(&saved, &registry, SceneFormat::Text), saved);
        }
    }
}

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Health {
    current: f32,
    precise: f64,
    big: u64,
    aim: Vec3,
    healer: Option<caffeine_ecs::EntityId>,
    history: Vec<f32>,
    data: Blob,
}

#[test]
fn unregistered_component_round_trips_unchanged() {
    let builtin = builtin_registry();
    let mut game = builtin_registry();
    let mut world = World::new();
    game.register::<Health>();
    let aim = Vec3::new(0.1, -3.0, 1e-7);
    let data = Blob(vec![0, 255, 7]);
    let health = Health {
        current: 0.3,
        precise: 0.1 + 0.2,
        big: u64::MAX,
        aim,
        healer: Some(id(9)),
        history: vec![1.5; 6],
        data,
    };
    let entity = world.spawn((health.clone(), SpriteRenderer::default()));
    let saved = SceneSerializer::new(&game).to_text(&world).unwrap();

    assert_eq!(convert_format(&saved, &builtin, SceneFormat::Text), saved);
    assert_eq!(
        convert_format(
            &convert_format(&saved, &game, SceneFormat::Caf),
            &builtin,
            SceneFormat::Text
        ),
        saved
    );
    let loaded = SceneSerializer::new(&game)
        .from_bytes(&convert_format(&saved, &builtin, SceneFormat::Caf))
        .unwrap();
    assert_eq!(loaded.world.get(entity), Some(&health));
}

#[test]
fn unknown_keys_and_missing_parent_are_preserved_and_reported() {
    let text = make_scene_json("{\"id\": #1, \"parent\": #7, \"locked\": true, \"components\": {\n\"SpriteRenderer\": {\n\"colour\": [1, 0, 0]}}}")
        .replacen('{', r#"{"notes": ["a"], "projectSettings": {"render": {"bloom": 2}},"#, 1);
    let warnings =
        SceneSerializer::new(&builtin_registry()).from_bytes(text.as_bytes()).unwrap().warnings;
    let warnings = warnings.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
    for expected in [
        "line 6: entity 0000000000000001: unknown field \"SpriteRenderer.colour\"",
        "key \"locked\"",
        "key \"notes\"",
        "projectSettings.render.bloom",
    ] {
        assert!(warnings.contains(expected), "{warnings}");
    }
    let saved = String::from_utf8(convert_format(
        &convert_to_caf(&text),
        &builtin_registry(),
        SceneFormat::Text,
    ))
    .unwrap();
    for preserved in [
        r#""parent": "0000000000000007""#,
        r#""locked": true"#,
        r#""colour": [1, 0, 0]"#,
        r#""bloom": 2"#,
        r#""notes""#,
    ] {
        assert!(saved.contains(preserved), "{saved}");
    }
}

#[test]
fn caf_scene_loads_after_component_fields_change() {
    #[derive(Component, Clone, Debug, Default, PartialEq)]
    #[component(name = "Health")]
    struct NewHealth {
        added: bool,
        big: f64,
        current: f32,
    }
    let mut old = Registry::new();
    let mut new = Registry::new();
    let mut world = World::new();
    let entity = world.spawn((Health { current: 2.0, big: 3, ..Health::default() },));
    let file =
        SceneSerializer::new(old.register::<Health>()).to_bytes(&world, SceneFormat::Caf).unwrap();
    let loaded = SceneSerializer::new(new.register::<NewHealth>()).from_bytes(&file).unwrap().world;
    assert_eq!(loaded.get(entity), Some(&NewHealth { added: false, big: 3.0, current: 2.0 }));
}

#[test]
fn world_that_would_fail_to_load_is_not_saved() {
    let mut world = World::new();
    world.spawn((NameComponent::new("Lost"), Transform::from_xyz(f32::NAN, 0.0, 0.0)));
    for format in [SceneFormat::Text, SceneFormat::Caf] {
        let error = SceneSerializer::new(&builtin_registry())
            .to_bytes(&world, format)
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("entity \"Lost\"") && error.contains("Transform.position"),
            "{error}"
        );
    }
}

#[test]
fn very_deep_hierarchy_round_trips() {
    let mut world = World::new();
    let top = world.spawn(());
    let bottom = (0..50_000).fold(top, |parent, _| world.spawn((Parent(parent),)));
    let loaded = SceneSerializer::new(&builtin_registry())
        .from_bytes(&convert_to_caf(&save(&world)))
        .unwrap()
        .world;
    assert_eq!(loaded.entity(bottom).unwrap().ancestors_inclusive().count(), 50_001);
}

#[test]
fn transient_entities_and_procedural_meshes_are_not_saved() {
    use caffeine_ecs::{AssetId, Transient};
    use caffeine_render::MeshRenderer;

    let mut world = load(&make_scene_json(
        r#"{"id": #1}, {"id": #2, "parent": #1}, {"id": #3, "parent": #2}, {"id": #4}"#,
    ));
    world.insert(id(2), Transient).unwrap();
    world
        .insert(id(4), MeshRenderer { mesh: Some(AssetId::procedural()), ..Default::default() })
        .unwrap();
    assert_eq!(save(&world), save(&load(&make_scene_json(r#"{"id": #1}, {"id": #4}"#))));
}
