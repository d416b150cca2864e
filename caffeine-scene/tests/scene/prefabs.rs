//! Tests for prefab instances, overrides and nesting.

use std::fs;

use caffeine_assets::{AssetManager, AssetType, ProjectPath};
use caffeine_ecs::{AssetId, EntityId, EntityRef, Registry, Transform, Value, World};
use caffeine_math::Vec3;
use caffeine_render::Camera2DComponent;
use caffeine_scene::{
    AssetUsage, Edit, EntityRecord, PrefabLink, Project, SceneFormat, SceneSerializer,
    builtin_registry, check, convert, inspect, list_overridden_fields, merge, open_assets,
    validate_references,
};
use tempfile::TempDir;

use crate::{id, load, make_scene_json, save};

const DOOR: &str = r#"{"id": #1, "name": "Door", "components": {"Camera2D": {"follow": #2}}},
    {"id": #2, "name": "Hinge", "parent": #1, "components": {"Light": {"range": 5}, "Odd/One": {"a": 1}}},
    {"id": #3, "name": "Knob", "parent": #1}"#;

pub(crate) struct PrefabFixture {
    directory: TempDir,
    assets: AssetManager,
    pub(crate) registry: Registry,
}

impl PrefabFixture {
    pub(crate) fn new() -> Self {
        let directory = TempDir::with_prefix("Game").unwrap();
        let assets = open_assets(Project::create(directory.path()).unwrap().root()).unwrap();
        Self { directory, assets, registry: builtin_registry() }
    }

    pub(crate) fn serializer(&self) -> SceneSerializer<'_> {
        SceneSerializer::new(&self.registry).with_project(self.assets.root(), self.assets.catalog())
    }

    pub(crate) fn write(&mut self, name: &str, text: impl AsRef<[u8]>) -> AssetId {
        fs::write(make_prefab_path(name).to_disk_path(self.directory.path()), text).unwrap();
        self.assets.refresh();
        self.assets.catalog().id_of(&make_prefab_path(name)).unwrap()
    }

    pub(crate) fn write_prefab(&mut self, name: &str, entities: &str) -> AssetId {
        self.write(name, make_scene_json(entities))
    }

    pub(crate) fn load_world(&self, bytes: impl AsRef<[u8]>) -> World {
        self.serializer().from_bytes(bytes.as_ref()).unwrap().world
    }

    pub(crate) fn save_world(&self, world: &World) -> String {
        String::from_utf8(self.serializer().to_text(world).unwrap()).unwrap()
    }

    pub(crate) fn apply_edits(&self, world: &mut World, edits: &[Edit]) -> Vec<Edit> {
        Edit::apply_all(edits, world, &self.registry).unwrap()
    }

    pub(crate) fn update_instances(&self, world: &mut World) -> usize {
        self.serializer().read_prefabs(world).apply_to(world, &self.registry).unwrap().len()
    }

    fn format_reference_errors(&self, world: &World) -> String {
        format!("{:?}", validate_references(world, &self.registry, self.assets.catalog()))
    }

    fn format_diagnostics(&self) -> String {
        format!(
            "{:?}",
            check(&Project::open(self.directory.path()).unwrap(), &self.registry).unwrap()
        )
    }

    /// Serialises every entity without the keys that link it to a prefab.
    fn format_entities(&self, world: &World) -> String {
        let records = world.entities().map(|entity| {
            let mut record = EntityRecord::from_entity(entity, &self.registry);
            record.components.retain(|(name, _)| !name.is_empty());
            serde_json::to_string(&record).unwrap() + "\n"
        });
        records.collect()
    }

    fn get_light_range(&self, world: &World, entity: EntityId) -> f64 {
        let light = self.registry.read(world.entity(entity).unwrap(), "Light").unwrap();
        light.get("range").unwrap().as_f64().unwrap()
    }

    pub(crate) fn apply_overrides(
        &mut self,
        name: &str,
        world: &mut World,
        to: EntityId,
        field: Option<(&str, &str)>,
    ) {
        let (_, text, edits) = self.serializer().apply_overrides(world, to, field).unwrap();
        self.apply_edits(world, &edits);
        self.write(name, text);
        self.update_instances(world);
    }
}

fn make_prefab_path(name: &str) -> ProjectPath {
    format!("Content/{name}.caffeine.prefab").parse().unwrap()
}

pub(crate) fn make_instance_json(number: u64, prefab: AssetId, extra_keys: &str) -> String {
    format!(r#"{{"id": "{}", "name": "I{number}", "prefab": "{prefab}"{extra_keys}}}"#, id(number))
}

fn find_entities(world: &World, name: &str) -> Vec<EntityId> {
    world.entities().filter(|entity| entity.name() == name).map(EntityRef::id).collect()
}

fn join_names(world: &World) -> String {
    world.entities().map(EntityRef::name).collect::<Vec<_>>().join(" ")
}

fn set_range(entity: EntityId, range: f32) -> Edit {
    Edit::set_field(entity, "Light", "range", Value::Float(range))
}

fn add_child(parent: EntityId, number: u64) -> Edit {
    let record = EntityRecord { parent: Some(parent), ..EntityRecord::new(id(number), "Added") };
    Edit::Spawn { entities: vec![record], before: None }
}

fn get_follow_target(world: &World, entity: EntityId) -> Option<EntityId> {
    world.get::<Camera2DComponent>(entity).unwrap().follow
}

/// Creates a project with the prefab `Door` and a scene with its instances 1 and 2. Also returns
/// the id of each instance's `Hinge`.
fn create_two_doors() -> (PrefabFixture, World, [EntityId; 2]) {
    let mut fixture = PrefabFixture::new();
    let door = fixture.write_prefab("Door", DOOR);
    let world = fixture.load_world(make_scene_json(
        &[make_instance_json(1, door, ""), make_instance_json(2, door, "")].join(","),
    ));
    let hinges = find_entities(&world, "Hinge").try_into().unwrap();
    (fixture, world, hinges)
}

#[test]
fn instance_saves_prefab_reference_and_one_line_per_override() {
    let (fixture, mut world, hinges) = create_two_doors();
    assert_eq!(join_names(&world), "I1 Hinge Knob I2 Hinge Knob");
    assert_eq!([1, 2].map(|door| get_follow_target(&world, id(door))), hinges.map(Some));
    assert_eq!(hinges[0].to_string(), "d32ca3644b0af6a0", "saved references depend on the hash");
    fixture.apply_edits(&mut world, &[set_range(hinges[0], 7.0)]);
    let hinge = world.entity(hinges[0]).unwrap();
    assert_eq!(list_overridden_fields(hinge, &fixture.registry, "Light"), ["range"]);
    assert_eq!(PrefabLink::from_entity(hinge, &fixture.registry).unwrap().root, id(1));
    let text = fixture.save_world(&world);
    assert!(text.contains(r#""0000000000000002/Light/range": 7"#), "{text}");
    assert!(text.contains("Content/Door.caffeine.prefab") && !text.contains("Hinge"));
}

#[test]
fn prefab_change_propagates_to_fields_without_overrides() {
    let (mut fixture, mut world, hinges) = create_two_doors();
    fixture.apply_edits(&mut world, &[set_range(hinges[0], 7.0)]);
    let saved = fixture.save_world(&world);
    // The prefab's value first equals the override, then differs from it.
    for range in [7, 9] {
        fixture.write_prefab(
            "Door",
            &DOOR.replace(": 5", &format!(": {range}")).replace("Knob", "Bar"),
        );
        fixture.update_instances(&mut world);
        for world in [&world, &fixture.load_world(&saved)] {
            assert_eq!(
                hinges.map(|hinge| fixture.get_light_range(world, hinge)),
                [7.0, range.into()]
            );
            assert_eq!(join_names(world), "I1 Hinge Bar I2 Hinge Bar");
            assert_eq!(fixture.save_world(world), saved);
        }
    }
}

#[test]
fn undo_after_prefab_change_leaves_no_override() {
    let (mut fixture, mut world, hinges) = create_two_doors();
    let knob = find_entities(&world, "Knob")[1];
    let before = fixture.save_world(&world);
    let steps = [
        Edit::Despawn { entity: id(1) },
        set_range(hinges[1], 7.0),
        Edit::Rename { entity: knob, name: "Lever".into() },
    ];
    let undos = steps.map(|edit| fixture.apply_edits(&mut world, &[edit]));
    fixture.write_prefab("Door", &DOOR.replace(": 5", ": 9").replace("#3", "#4"));
    fixture.update_instances(&mut world);
    for undo in undos.iter().rev() {
        fixture.apply_edits(&mut world, undo);
    }
    assert_eq!(hinges.map(|hinge| fixture.get_light_range(&world, hinge)), [9.0; 2]);
    assert_eq!(fixture.save_world(&world), before);
}

#[test]
fn instance_data_is_preserved_while_prefab_is_missing_invalid_or_reduced() {
    let (mut fixture, mut world, hinges) = create_two_doors();
    fixture.apply_edits(&mut world, &[set_range(hinges[0], 7.0), add_child(hinges[0], 8)]);
    let saved = fixture.save_world(&world);
    let content = fixture.format_entities(&world);
    assert_eq!(save(&load(&saved)), saved);

    fixture.write_prefab("Door", r#"{"id": #1}"#);
    assert_eq!(fixture.update_instances(&mut world), 1);
    assert_eq!(fixture.serializer().from_bytes(saved.as_bytes()).unwrap().warnings.len(), 1);
    assert_eq!(
        (join_names(&world), fixture.save_world(&world)),
        ("I1 Added I2".into(), saved.clone())
    );

    fixture.write("Door", "{");
    fixture.update_instances(&mut world);
    assert!(fixture.format_reference_errors(&world).contains("Door.caffeine.prefab: line 1"));
    fs::remove_file(make_prefab_path("Door").to_disk_path(fixture.directory.path())).unwrap();
    fixture.assets.refresh();
    fixture.update_instances(&mut world);
    assert!(
        fixture
            .format_reference_errors(&fixture.load_world(&saved))
            .contains("Door.caffeine.prefab is missing")
    );
    assert_eq!(
        [fixture.save_world(&world), fixture.save_world(&fixture.load_world(&saved))],
        [&*saved; 2]
    );

    fixture.write_prefab("Door", DOOR);
    fixture.update_instances(&mut world);
    assert_eq!(fixture.format_entities(&world), content);
}

#[test]
fn prefab_entity_cannot_be_reparented_until_unpacked() {
    let (fixture, mut world, hinges) = create_two_doors();
    let unparent = Edit::Move { entity: hinges[0], parent: None, before: None };
    assert!(
        unparent.apply(&mut world, &fixture.registry).unwrap_err().to_string().contains("unpack")
    );
    let unpack = Edit::unpack_prefab(&world, &fixture.registry, hinges[0]).unwrap();
    let before = fixture.save_world(&world);
    let undo = fixture.apply_edits(&mut world, &[unpack, unparent]);
    assert!(fixture.save_world(&world).contains("Hinge"));
    fixture.apply_edits(&mut world, &undo);
    assert_eq!(fixture.save_world(&world), before);
}

#[test]
fn recursive_prefab_is_rejected() {
    let mut fixture = PrefabFixture::new();
    let inner = fixture.write_prefab("Inner", DOOR);
    let outer = fixture.write_prefab("Outer", &make_instance_json(1, inner, ""));
    let mut world = fixture.load_world(make_scene_json(DOOR));
    let zero = Vec3::zeros();
    let added =
        Edit::instantiate_prefab(&mut world, &fixture.serializer(), outer, zero, Some(inner));
    assert!(added.unwrap_err().cause.contains("itself"));
    let cyclic = format!("{DOOR}, {}", make_instance_json(4, outer, r#", "parent": #1"#));
    let file = make_prefab_path("Inner").to_disk_path(fixture.assets.root());
    let saved = fixture.serializer().save(&fixture.load_world(make_scene_json(&cyclic)), &file);
    assert!(saved.unwrap_err().to_string().contains("contains itself"));

    fixture.write_prefab("Inner", &cyclic);
    assert!(
        fixture
            .format_reference_errors(
                &fixture.load_world(make_scene_json(&make_instance_json(1, outer, "")))
            )
            .contains("contains itself")
    );
    assert!(fixture.format_diagnostics().contains("contains itself"));
}

#[test]
fn nesting_and_expansion_have_limits() {
    let chain = |levels: usize, width: u64| {
        let mut fixture = PrefabFixture::new();
        let mut prefab = fixture.write_prefab("0", r#"{"id": #1}"#);
        for level in 1..levels {
            let inner = (0..width)
                .map(|index| make_instance_json(index + 2, prefab, r#", "parent": #1"#) + ",");
            let entities = inner.collect::<String>() + r#"{"id": #1}"#;
            prefab = fixture.write_prefab(&level.to_string(), &entities);
        }
        let scene = make_scene_json(
            &[make_instance_json(1, prefab, ""), make_instance_json(2, prefab, "")].join(","),
        );
        match fixture.serializer().from_bytes(scene.as_bytes()) {
            Ok(scene) => {
                format!("{} {}", scene.world.len(), fixture.format_reference_errors(&scene.world))
            }
            Err(error) => error.cause,
        }
    };
    assert_eq!(chain(32, 1), "64 []");
    assert!(chain(33, 1).contains("limit of 32"));
    assert!(
        chain(12, 10).contains("too large to expand: the scene is past the limit of 2 million")
    );
    assert!(chain(7, 10).starts_with("the scene is past the limit of 2 million"));
}

#[test]
fn creating_prefab_keeps_ids_and_nests_instances() {
    let (mut fixture, mut world, hinges) = create_two_doors();
    let camera = Value::Map(vec![("follow".into(), Value::Entity(hinges[1]))]);
    let edits = [
        Edit::Spawn { entities: vec![EntityRecord::new(id(5), "House")], before: None },
        Edit::Move { entity: id(1), parent: Some(id(5)), before: None },
        Edit::SetComponent { entity: id(5), component: "Camera2D".into(), value: Some(camera) },
        set_range(hinges[0], 7.0),
        add_child(hinges[0], 8),
    ];
    fixture.apply_edits(&mut world, &edits);
    let content = fixture.format_entities(&world);
    let draft = fixture.serializer().serialize_prefab(&world, id(5)).unwrap();
    let house = fixture.write("House", &draft.text);
    let edit = draft.into_edit(&world, &fixture.serializer(), house).unwrap();
    fixture.apply_edits(&mut world, &[edit]);
    assert_eq!(fixture.format_entities(&fixture.load_world(fixture.save_world(&world))), content);
    assert_eq!(
        PrefabLink::from_entity(world.entity(hinges[0]).unwrap(), &fixture.registry).unwrap().root,
        id(5)
    );
    assert!(!fixture.format_diagnostics().contains("severity: Error"));

    fixture.write_prefab("Door", &DOOR.replace("Knob", "Bar"));
    fixture.update_instances(&mut world);
    assert_eq!(join_names(&world), "I2 Hinge Bar House I1 Hinge Added Bar");
}

#[test]
fn overrides_are_reverted_and_applied_by_field_or_all_at_once() {
    let (mut fixture, mut world, hinges) = create_two_doors();
    let plain = fixture.save_world(&world);
    let range = Some(("Light", "range"));
    for field in [range, None] {
        fixture.apply_edits(&mut world, &[set_range(hinges[0], 7.0)]);
        let edits = Edit::revert_overrides(&world, &fixture.registry, hinges[0], field).unwrap();
        fixture.apply_edits(&mut world, &edits);
        assert_eq!(fixture.save_world(&world), plain);
    }
    assert_eq!(Edit::revert_overrides(&world, &fixture.registry, id(1), None), Ok(Vec::new()));
    assert!(fixture.serializer().apply_overrides(&world, id(1), None).is_err());
    fixture.apply_edits(&mut world, &[set_range(hinges[0], 7.0)]);
    fixture.apply_overrides("Door", &mut world, hinges[0], range);
    assert_eq!(
        (fixture.get_light_range(&world, hinges[1]), fixture.save_world(&world)),
        (7.0, plain.clone())
    );

    let knob = Edit::Despawn { entity: find_entities(&world, "Knob")[0] };
    fixture.apply_edits(&mut world, &[knob, add_child(hinges[0], 8)]);
    let saved_before = fixture.save_world(&world);
    fixture.apply_overrides("Door", &mut world, id(1), None);
    assert_eq!(
        (join_names(&world), fixture.save_world(&world)),
        ("I1 Hinge Added I2 Hinge Added".into(), plain)
    );
    assert_eq!(
        fixture.format_entities(&fixture.load_world(saved_before)),
        fixture.format_entities(&world)
    );
    assert!(world.contains(id(8)));

    fixture.apply_edits(
        &mut world,
        &[Edit::set_field(id(1), "Camera2D", "follow", Value::Entity(id(2)))],
    );
    assert!(
        fixture.serializer().apply_overrides(&world, id(1), Some(("Camera2D", "follow"))).is_err()
    );
    fixture.apply_overrides("Door", &mut world, id(1), None);
    assert_eq!(
        [1, 2].map(|door| get_follow_target(&world, id(door))),
        [Some(id(2)), Some(hinges[1])]
    );
}

#[test]
fn duplicates_and_pasted_copies_are_instances_too() {
    let (fixture, mut world, hinges) = create_two_doors();
    fixture.apply_edits(&mut world, &[set_range(hinges[0], 7.0), add_child(hinges[0], 8)]);
    let text = fixture.serializer().copy_entities(&world, &[id(1)]).unwrap();
    let duplicate = Edit::duplicate_all(&mut world, &fixture.registry, &[id(1)]);
    let mut other = World::new();
    let pasted = Edit::paste(&mut other, &fixture.serializer(), &text, None).unwrap();
    for (world, (roots, edits)) in [(&mut world, duplicate), (&mut other, pasted)] {
        fixture.apply_edits(world, &edits);
        assert!(!fixture.save_world(world).contains("Hinge"));
        let world = fixture.load_world(fixture.save_world(world));
        let hinge = world.entity(get_follow_target(&world, roots[0]).unwrap()).unwrap();
        assert_eq!((hinge.parent().unwrap().id(), hinge.children().count()), (roots[0], 1));
        assert_eq!(fixture.get_light_range(&world, hinge.id()), 7.0);
    }
}

#[test]
fn overrides_merge_by_field_without_the_project() {
    let (fixture, mut world, hinges) = create_two_doors();
    let file = |name: &str, world: &World| {
        let path = fixture.directory.path().join(name);
        fs::write(&path, fixture.save_world(world)).unwrap();
        path
    };
    fixture.apply_edits(
        &mut world,
        &[Edit::set_field(hinges[0], "Light", "enabled", Value::Bool(false))],
    );
    let base = file("base", &world);
    let mut theirs = fixture.load_world(fixture.save_world(&world));
    let their_edits = [set_range(hinges[0], 7.0), add_child(hinges[0], 8)];
    fixture.apply_edits(&mut theirs, &their_edits);
    fixture.apply_edits(
        &mut world,
        &[Edit::set_field(hinges[0], "Light", "enabled", Value::Bool(true))],
    );
    let ours = file("ours", &world);
    assert!(merge(&base, &ours, &file("theirs", &theirs), &fixture.registry).unwrap().is_empty());
    fixture.apply_edits(&mut world, &their_edits);
    assert_eq!(fs::read_to_string(ours).unwrap(), fixture.save_world(&world));
}

#[test]
fn tools_and_asset_registry_support_prefabs() {
    let mut fixture = PrefabFixture::new();
    fs::write(fixture.directory.path().join("Content/a.lua"), "").unwrap();
    fixture.assets.refresh();
    let script = fixture.assets.catalog().id_of(&"Content/a.lua".parse().unwrap()).unwrap();
    let uses_script = format!(r#"{{"id": #1, "components": {{"Odd": {{"run": "{script}"}}}}}}"#);
    let inner = fixture.write_prefab("Inner", &uses_script);
    let outer = fixture.write(
        "Outer",
        fixture.save_world(&fixture.load_world(make_scene_json(&make_instance_json(1, inner, "")))),
    );
    let main = fixture.directory.path().join("Scenes/Main.caffeine.scene");
    fixture
        .serializer()
        .save(&fixture.load_world(make_scene_json(&make_instance_json(1, outer, ""))), &main)
        .unwrap();
    fixture.assets.refresh();
    let users = |path: ProjectPath| {
        let users = AssetUsage::new(fixture.assets.reader(), &path)
            .find_in_project(&fixture.registry)
            .unwrap();
        users.into_iter().map(|user| user.scene.unwrap().name().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(users("Content/a.lua".parse().unwrap()), ["Inner.caffeine.prefab"]);
    assert_eq!(users(make_prefab_path("Inner")), ["Outer.caffeine.prefab"]);
    assert_eq!(users(make_prefab_path("Outer")), ["Main.caffeine.scene"]);

    let file = make_prefab_path("Outer").to_disk_path(fixture.directory.path());
    let (facts, warnings) = inspect(&file, &fixture.registry).unwrap();
    assert!(facts.contains(r#""type":"Prefab""#) && facts.contains(r#""instances":1"#));
    assert!(warnings.is_empty());
    let binary = fixture.directory.path().join("a.caf");
    let text = fs::read(&file).unwrap();
    convert(&file, &binary, &fixture.registry).unwrap();
    convert(&binary, &file, &fixture.registry).unwrap();
    assert_eq!(fs::read(&file).unwrap(), text);
    assert_eq!(make_prefab_path("Outer").stem_and_extension(), ("Outer", ".caffeine.prefab"));

    fs::remove_dir_all(fixture.directory.path().join(".caffeine")).unwrap();
    fixture.assets = open_assets(fixture.directory.path()).unwrap();
    assert_eq!(
        fixture.format_reference_errors(&fixture.serializer().load(&main).unwrap().world),
        "[]",
        "before a scan"
    );
    fixture.assets.refresh();
    assert_eq!(
        fixture.assets.catalog().get_available_record(inner).unwrap().kind,
        AssetType::Prefab
    );
    assert_eq!(fixture.assets.catalog().id_of(&make_prefab_path("Outer")), Some(outer));
}

fn make_random_edits(
    fixture: &PrefabFixture,
    world: &mut World,
    prefab: AssetId,
    rng: &mut fastrand::Rng,
) -> Vec<Edit> {
    let ids: Vec<_> = world.entities().map(EntityRef::id).collect();
    let mut pick = || rng.choice(&ids).copied().unwrap_or(id(1));
    let entity = pick();
    let other = pick();
    let registry = &fixture.registry;
    let set = |component: &'static str, value| {
        vec![Edit::SetComponent { entity, component: component.into(), value }]
    };
    let field = |name: &'static str, value| Some(Value::Map(vec![(name.into(), value)]));
    let parent = world.entity(other).and_then(EntityRef::parent).map(EntityRef::id);
    match rng.u8(..14) {
        0 => vec![set_range(entity, rng.u8(4..8).into())],
        1 => Edit::diff_components(
            entity,
            &Transform::default(),
            &Transform::from_xyz(0.5, 0.0, 0.0),
        ),
        2 => vec![Edit::Rename { entity, name: rng.alphabetic().into() }],
        3 => set("Light", rng.bool().then_some(Value::Map(Vec::new()))),
        4 => set("Camera2D", field("follow", Value::Entity(other))),
        5 => set("Odd/One", field(["a", "b/~"][rng.usize(..2)], Value::Int(rng.i128(1..3)))),
        6 => vec![add_child(entity, rng.u64(10..))],
        7 => vec![Edit::Despawn { entity }],
        8 | 9 => vec![Edit::Move { entity, parent, before: Some(other) }],
        10 => Edit::duplicate_all(world, registry, &[entity]).1,
        11 => {
            let text = fixture.serializer().copy_entities(world, &[other]).unwrap();
            Edit::paste(world, &fixture.serializer(), &text, Some(entity))
                .map_or(vec![], |pasted| pasted.1)
        }
        12 => {
            let field = rng.bool().then_some(("Light", "range"));
            Edit::revert_overrides(world, registry, entity, field).unwrap_or_default()
        }
        _ => {
            let serializer = fixture.serializer();
            let zero = Vec3::zeros();
            let (root, add) =
                Edit::instantiate_prefab(world, &serializer, prefab, zero, None).unwrap();
            vec![add, Edit::Move { entity: root, parent: Some(entity), before: None }]
        }
    }
}

#[test]
fn random_edits_in_nested_instances_round_trip_and_undo() {
    let mut fixture = PrefabFixture::new();
    let door = fixture.write_prefab("Door", DOOR);
    let doors =
        [2, 3].map(|number| make_instance_json(number, door, r#", "parent": #1"#)).join(",");
    let house = fixture.write_prefab("House", &format!(r#"{{"id": #1}}, {doors}"#));
    let start = make_scene_json(
        &[make_instance_json(1, house, ""), make_instance_json(2, house, "")].join(","),
    );
    for seed in (0..24).chain([164, 501]) {
        fixture.write_prefab("Door", DOOR);
        let mut world = fixture.load_world(&start);
        let mut rng = fastrand::Rng::with_seed(seed);
        let before = fixture.save_world(&world);
        let mut undos = Vec::new();
        for step in 0..40 {
            let edits = make_random_edits(&fixture, &mut world, [door, house][step % 2], &mut rng);
            let undo = Edit::apply_all(&edits, &mut world, &fixture.registry);
            undos.extend(undo.ok().filter(|undo| *undo != edits));
            if step == 25 {
                fixture.write_prefab("Door", &DOOR.replace(": 5", ": 6").replace("#3", "#4"));
                fixture.update_instances(&mut world);
            }
            for format in [SceneFormat::Text, SceneFormat::Caf] {
                let bytes = fixture.serializer().to_bytes(&world, format).unwrap();
                let again = fixture.load_world(&bytes);
                assert_eq!(
                    fixture.format_entities(&again),
                    fixture.format_entities(&world),
                    "{seed} {step}"
                );
                assert_eq!(fixture.save_world(&again), fixture.save_world(&world), "{seed} {step}");
                assert!(
                    fixture.serializer().to_bytes(&again, format).unwrap() == bytes,
                    "{seed} {step}"
                );
            }
        }
        for undo in undos.iter().rev() {
            fixture.apply_edits(&mut world, undo);
        }
        assert_eq!(fixture.save_world(&world), before, "{seed}");
    }
}
