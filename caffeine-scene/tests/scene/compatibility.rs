//! Backward-compatibility tests: every later version must load the files that version 0.1 wrote,
//! without losing data.
//!
//! Never regenerate `tests/frozen`. For a new version of a format, add new samples next to the
//! existing ones.

use std::{
    fs,
    path::{Path, PathBuf},
};

use caffeine_assets::{
    AssetReader, AssetRegistry, AssetType, FileHistory, Model, WriteCause, load_model, load_texture,
};
use caffeine_ecs::{EntityRef, World};
use caffeine_math::{Color, Vec2, Vec3};
use caffeine_render::{
    AlphaMode, Anchor, Camera2DComponent, Display, Image, Light, MipFilter, Scaling, ShadingModel,
    SpriteRenderer, TextureChannel, TextureFilter, TextureSampler, TextureWrap, Tile, TileMap,
    YSort,
};
use caffeine_scene::{
    InputChange, Launch, LoadedScene, Project, Recording, Recovery, SceneSerializer, Simulation,
    WindowSettings, builtin_registry, check, open_assets,
};
use serde_json::Value;

use crate::{id, save, script_fixture::ScriptFixture};

const SCENE: &str = "Game/Scenes/Main.caffeine.scene";

/// A temporary copy of the samples, because opening a project writes to its directory.
struct Samples(tempfile::TempDir);

impl Samples {
    fn new() -> Self {
        let from = get_sample_path("");
        let copy = tempfile::tempdir().unwrap();
        for entry in walkdir::WalkDir::new(&from).min_depth(1).into_iter().map(Result::unwrap) {
            let to = copy.path().join(entry.path().strip_prefix(&from).unwrap());
            match entry.file_type().is_dir() {
                true => fs::create_dir(to).unwrap(),
                false => _ = fs::copy(entry.path(), to).unwrap(),
            }
        }
        Self(copy)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn reader(&self) -> AssetReader {
        let mut assets = open_assets(&self.path("Game")).unwrap();
        assert_eq!(assets.refresh(), []);
        assets.reader()
    }
}

fn get_sample_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen").join(name)
}

fn read_sample(name: &str) -> String {
    fs::read_to_string(get_sample_path(name)).unwrap()
}

fn find_entity<'w>(world: &'w World, name: &str) -> EntityRef<'w> {
    world.entities().find(|entity| entity.name() == name).unwrap()
}

/// Asserts that every value in `old` is also in `new`, whose components may have gained fields.
#[track_caller]
fn assert_json_subset(old: &Value, new: &Value, path: &str) {
    match (old, new) {
        (Value::Object(old), _) => {
            for (key, old) in old {
                assert_json_subset(old, &new[key], &format!("{path}.{key}"));
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (old, new) in old.iter().zip(new) {
                assert_json_subset(old, new, path);
            }
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}

/// Asserts that `scene` has no warnings and that saving it keeps every value of the text file
/// `sample`.
#[track_caller]
fn assert_lossless(scene: &LoadedScene, sample: &str) {
    assert_eq!(scene.warnings, []);
    let [old, new] =
        [read_sample(sample), save(&scene.world)].map(|text| serde_json::from_str(&text).unwrap());
    assert_json_subset(&old, &new, "");
}

/// Every component field in the sample has a non-default value, so a lost field is detected.
fn assert_sample_scene(scene: &LoadedScene) {
    assert_lossless(scene, SCENE);
    let hero = find_entity(&scene.world, "Hero ü 英");
    assert_eq!(hero.transform().position, Vec3::new(120.0, -0.5, 3.0));
    assert_eq!(hero.transform().rotation.degrees(), Vec3::new(10.0, 370.0, -45.0));
    assert_eq!(hero.children().map(EntityRef::name).collect::<Vec<_>>(), ["Crate"]);
    let camera: &Camera2DComponent = find_entity(&scene.world, "Cameras").get().unwrap();
    assert_eq!(camera.follow, Some(hero.id()));
    let map: &TileMap = find_entity(&scene.world, "Map").get().unwrap();
    let flipped = Tile::new(0, 2).map(|tile| tile.with_flips(true, false, true));
    assert_eq!(
        [[-2, 3], [2, 3], [4, 3]].map(|cell| map.get(0, cell)),
        [Tile::new(0, 7), None, flipped]
    );

    let door = find_entity(&scene.world, "Front Door");
    let names: Vec<_> = door.subtree().map(EntityRef::name).collect();
    assert_eq!(names, ["Front Door", "Lantern", "Wreath", "Hinge"]);
    assert!(door.get::<SpriteRenderer>().unwrap().flip_x);
    let lantern = find_entity(&scene.world, "Lantern");
    let light: &Light = lantern.get().unwrap();
    assert_eq!((light.intensity, light.range, lantern.get::<YSort>()), (5.0, 7.0, None));
    assert_eq!(find_entity(&scene.world, "Hinge").get::<Anchor>().unwrap().point, Vec2::y());
    // Other files refer to an instance's entities by these hashes.
    assert_eq!(lantern.id().to_string(), "46ade7719b74a7af");
}

fn assert_sample_image(image: &Image) {
    let top = [255, 0, 0, 255, 0, 255, 0, 128, 0, 0, 255, 0];
    let bottom = [1, 2, 3, 4, 250, 251, 252, 253, 9, 8, 7, 255];
    assert_eq!((image.width(), image.bytes()), (3, [top, bottom].as_flattened()));
}

fn assert_sample_model(model: &Model) {
    let [wood, glass] = &model.mesh.parts[..] else { panic!("{model:?}") };
    assert_eq!((&*wood.name, &*glass.name, model.triangle_count()), ("wood", "glass", 3));
    let corners = wood.indices.iter().map(|&index| wood.vertices[index as usize]);
    let (positions, uvs): (Vec<_>, Vec<_>) =
        corners.map(|vertex| (vertex.position, vertex.uv)).unzip();
    assert_eq!(positions, [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 3.0, 0.0]]);
    assert_eq!(uvs, [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0]]);
    assert!(wood.vertices.iter().all(|vertex| vertex.normal == [0.0, 0.0, 1.0]));
    assert!(glass.vertices.iter().any(|vertex| vertex.position == [0.0, 3.0, -4.0]));
    let (wood, glass) = (&wood.material, &glass.material);
    assert_eq!(
        (wood.roughness, wood.metallic, wood.base_color_texture),
        (0.25, 0.75, model.textures().pop_first())
    );
    assert_eq!(
        (glass.base_color, glass.alpha_mode),
        (Color::new(1.0, 0.0, 0.0, 0.5), AlphaMode::Blend)
    );
    assert_eq!(glass.emissive, Color::new(0.0, 1.0, 0.0, 1.0));
}

fn assert_sample_project(project: &Project) {
    assert_eq!((project.name(), project.collect_settings_warnings().count()), ("Frozen".into(), 0));
    assert_eq!(project.start_scene().as_str(), "Scenes/Main.caffeine.scene");
    let settings = project.settings();
    let WindowSettings { title, width, height, resizable, fullscreen, .. } = &settings.window;
    assert_eq!(
        (&**title, *width, *height, *resizable, *fullscreen),
        ("Ice", 640, 480, false, true)
    );
    let Display { width, height, scaling, pixel_art, .. } = settings.display;
    assert_eq!((width, height, scaling, pixel_art), (320, 180, Scaling::Letterbox, true));
    assert!(settings.input.keys().eq(["jump", "move_x"]));
    assert_eq!(settings.input["jump"].positive, ["Space", "PadSouth"]);
    assert_eq!(settings.input["move_x"].negative, ["A"]);
}

#[test]
fn manifest_and_registry_load() {
    let samples = Samples::new();
    let project = Project::open(&samples.path("Game")).unwrap();
    assert_sample_project(&project);
    assert_eq!(check(&project, &builtin_registry()).unwrap(), []);

    let registry = AssetRegistry::parse(&read_sample("Game/.caffeine/AssetRegistry.json")).unwrap();
    assert_eq!(registry.records.len(), 5);
    // A scan finds the same ids, types and fingerprints.
    let reader = samples.reader();
    for record in registry.records.values() {
        assert_eq!(reader.catalog().get_available_record(record.id), Some(record));
    }
}

#[test]
fn scene_loads_in_both_formats_with_its_prefab() {
    let samples = Samples::new();
    let registry = builtin_registry();
    let reader = samples.reader();
    let load = |name| {
        SceneSerializer::new(&registry).with_reader(&reader).load(&get_sample_path(name)).unwrap()
    };
    assert_sample_scene(&load(SCENE));
    assert_sample_scene(&load("scene.caf"));
    assert_lossless(&load("Game/door.caffeine.prefab"), "Game/door.caffeine.prefab");
}

#[test]
fn image_and_model_load() {
    assert_sample_image(&load_texture(&get_sample_path("image.caf")).unwrap());
    let model = load_model(&get_sample_path("model.caf")).unwrap();
    assert_sample_model(&model);
    assert_eq!(model.images[0].bytes, fs::read(get_sample_path("Game/sheet.png")).unwrap());
}

#[test]
fn model_of_version_2_loads() {
    let model = load_model(&get_sample_path("model-v2.caf")).unwrap();
    let [part] = &model.mesh.parts[..] else { panic!("{model:?}") };
    assert_eq!((model.triangle_count(), part.secondary_uvs.len()), (2, 4));
    assert!(part.vertices.iter().map(|vertex| &vertex.uv).eq(&part.secondary_uvs));
    let material = &part.material;
    let sampler = TextureSampler {
        wrap_u: TextureWrap::Clamp,
        wrap_v: TextureWrap::Mirror,
        mag_filter: TextureFilter::Nearest,
        min_filter: TextureFilter::Nearest,
        mip_filter: MipFilter::Off,
    };
    assert_eq!((material.shading, material.sampler), (ShadingModel::Unlit, sampler));
    assert_eq!((material.emissive_intensity, material.roughness), (4.0, 1.0));
    let maps = material.advanced.as_ref().unwrap();
    let mapping = maps.normal_mapping.unwrap();
    assert_eq!((mapping.offset, mapping.scale), (Vec2::new(0.25, 0.0), Vec2::new(2.0, 3.0)));
    assert_eq!((mapping.sampler, maps.normal_scale), (Some(TextureSampler::default()), 0.5));
    let occlusion = maps.occlusion_map.unwrap();
    assert_eq!((occlusion.channel, occlusion.strength), (TextureChannel::Red, 0.75));
    assert_eq!(
        (occlusion.texture, occlusion.mapping.unwrap().uv_set),
        (Some(model.images[0].id), 1)
    );
}

#[test]
fn data_file_loads() {
    let reader = AssetReader::open_data(&get_sample_path("data.caf")).unwrap();
    let project = Project::from_game_data(&reader).unwrap();
    let registry = builtin_registry();
    assert_sample_project(&project);
    let serializer = SceneSerializer::new(&registry).with_reader(&reader);
    assert_sample_scene(&serializer.read(&project.start_scene()).unwrap());

    let find_id = |path: &str| reader.catalog().id_of(&path.parse().unwrap()).unwrap();
    assert_sample_image(&reader.load_texture(find_id("sheet.png")).unwrap());
    assert_sample_model(&reader.load_model(find_id("wedge.obj")).unwrap());
    assert_eq!(reader.model_textures(find_id("wedge.obj")).unwrap(), [find_id("sheet.png")]);
    for (name, kind) in [("hero.lua", AssetType::Script), ("beep.wav", AssetType::Audio)] {
        assert_eq!(
            reader.read_asset(find_id(name), kind).unwrap(),
            fs::read(get_sample_path("Game").join(name)).unwrap()
        );
    }
}

#[test]
fn journal_replays() {
    let samples = Samples::new();
    fs::create_dir(samples.path("Game/.caffeine/recovery")).unwrap();
    fs::copy(get_sample_path("steps.journal"), samples.path("Game/.caffeine/recovery/a.journal"))
        .unwrap();
    let recovery = Recovery::find(&samples.path("Game")).pop().unwrap();
    let recovered = recovery.replay(&builtin_registry()).unwrap().unwrap();
    assert_eq!((recovered.warning, recovered.scene), (None, Some(samples.path(SCENE))));
    assert!(recovered.unchanged_file_hash.is_some());

    let world = &recovered.world;
    let names: Vec<_> = world.entities().map(EntityRef::name).collect();
    let expected = "Map,Ada,Crate,Sign,Cameras,Wedge,Front Door,Lantern,Wreath,Hinge";
    assert_eq!(names.join(","), expected);
    assert_eq!(world.entity(id(1)).unwrap().transform().position, Vec3::new(120.0, 4.0, 3.0));
    assert_eq!(find_entity(world, "Sign").get::<YSort>().unwrap().offset, 9.0);
    assert!(find_entity(world, "Wedge").get::<Light>().is_none());
    assert_eq!(find_entity(world, "Lantern").get::<Light>().unwrap().intensity, 6.0);
}

#[test]
fn journal_with_pending_work_replays() {
    let root = tempfile::tempdir().unwrap();
    let directory = root.path().join(".caffeine/recovery");
    fs::create_dir_all(&directory).unwrap();
    fs::copy(get_sample_path("pending.journal"), directory.join("a.journal")).unwrap();
    let recovery = Recovery::find(root.path()).pop().unwrap();
    let recovered = recovery.replay(&builtin_registry()).unwrap().unwrap();
    assert_eq!(recovered.world.entity(id(1)).unwrap().name(), "Grace");
    assert_eq!((recovered.warning, recovered.play_changes.len()), (None, 1));
    assert!(recovered.settings.unwrap().get("window").is_some());
}

#[test]
fn recording_with_a_scale_factor_loads() {
    let text = read_sample("scaled-recording.txt");
    let recording = Recording::parse(&text, &Default::default()).unwrap();
    assert_eq!(recording.get_changes(0)[2], InputChange::new("#scale", 2.0));
    assert_eq!(recording.to_string(), text);
    assert!(Recording::parse("scale 0 0", &Default::default()).is_err());
}

#[test]
fn recording_loads() {
    let project = Project::open(&get_sample_path("Game")).unwrap();
    let recording =
        Recording::parse(&read_sample("recording.txt"), &project.settings().input).unwrap();
    assert_eq!((recording.seed, recording.rate, recording.ticks), (u64::MAX, Some(30), 5));
    let first = [InputChange::new("move_x", -0.5), InputChange::new("mouse_x", 12.25)];
    let changes = [(0, first.into()), (3, vec![InputChange::new("jump", 1.0)])];
    assert_eq!(recording.changes, changes.into());
}

#[test]
fn save_data_loads() {
    let samples = Samples::new();
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted(
        "load",
        "local hero = storage.load('hero')
         print(storage.load('score'), hero.name, hero.alive, hero.health, table.concat(hero.bag, '+'))
         return {}",
    );
    let launch = Launch { save_directory: Some(samples.path("")), ..fixture.launch() };
    Simulation::new(launch, std::mem::take(&mut fixture.world)).unwrap().tick(&[]);
    assert_eq!(fixture.take_log(), ["1200\tZoë\ttrue\t0.75\tkey+3"]);
}

#[test]
fn save_data_version_2_loads() {
    let samples = Samples::new();
    let fixture = ScriptFixture::new();
    let launch = Launch { save_directory: Some(samples.path("save-v2")), ..fixture.launch() };
    let line = "local bag, mixed = storage.load('bag'), storage.load('mixed')
        print(#bag, bag[1], bag[2], bag[3], mixed[true], mixed[1.5], mixed['$rect'], mixed[vec2(1, 2)].y)";
    Simulation::new(launch, World::new()).unwrap().scripts().evaluate(line, None);
    assert_eq!(fixture.take_log(), ["3\tkey\tnil\tsword\t1\t2\t3\t5.0"]);
}

#[test]
fn file_history_loads() {
    let samples = Samples::new();
    let history = FileHistory::for_path(&samples.path("history-v1"));
    let [version] = history.list_versions().unwrap().try_into().unwrap();
    assert_eq!((version.id, version.cause, version.is_protected), (1, WriteCause::Record, true));
    history.restore_version(&version).unwrap();
    assert_eq!(fs::read(samples.path("history-v1/walk.txt")).unwrap(), b"0 move_x 1\n");
}

#[test]
fn item_overrides_and_merge_conflicts_load() {
    let samples = Samples::new();
    let registry = builtin_registry();
    let project = Project::open(&samples.path("Merged")).unwrap();
    let errors: Vec<_> = check(&project, &registry)
        .unwrap()
        .iter()
        .map(|diagnostic| diagnostic.error.error.to_string())
        .collect();
    let expected = [
        "window.width: ours is 800, theirs is 900, base is 1280",
        "path: ours is ours.lua, theirs is theirs.lua, base is base.lua",
        "Transform.position: ours is [1, 0, 0], theirs is [2, 0, 0], base is [0, 0, 0]",
        r#"name: ours is "Ours", theirs is "Theirs", base is "Base""#,
        "the entity or a descendant: ours is deleted, theirs is modified, base is present",
        "position in the hierarchy: ours is last under the scene root, theirs is last under entity",
        "the order of TileMap.layers",
    ];
    assert_eq!(errors.len(), expected.len(), "{errors:#?}");
    assert!(
        errors.iter().zip(expected).all(|(error, expected)| error.contains(expected)),
        "{errors:#?}"
    );

    let mut assets = open_assets(project.root()).unwrap();
    assets.refresh();
    let serializer = SceneSerializer::new(&registry).with_project(assets.root(), assets.catalog());
    let scene = serializer.load(&project.start_scene_path()).unwrap();
    assert_lossless(&scene, "Merged/Main.caffeine.scene");
    let room = find_entity(&scene.world, "Room");
    let map: &TileMap = room.get().unwrap();
    assert_eq!(
        map.layers.iter().map(|layer| &*layer.name).collect::<Vec<_>>(),
        ["Added", "Ground"]
    );
    let flipped = Tile::new(0, 4).map(|tile| tile.with_flips(true, false, false));
    assert_eq!([0, 1, 2].map(|x| map.get(1, [x, 0])), [Tile::new(0, 1), flipped, None]);
    let properties = &room.get::<caffeine_scene::Scripts>().unwrap().scripts[0].properties;
    let numbers: Vec<_> =
        properties.iter().map(|(name, value)| (&**name, value.as_f64())).collect();
    assert_eq!(numbers, [("jump", Some(2.0)), ("speed", Some(9.0))]);
}
