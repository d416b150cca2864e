//! Tests for instantiating, converting and checking models.

use std::fs;

use caffeine_assets::{Severity, load_model};
use caffeine_ecs::{AssetId, Transform, World};
use caffeine_render::MeshRenderer;
use caffeine_scene::{
    Edit, Project, SceneSerializer, builtin_registry, check, convert, inspect, open_assets,
};

const CRATE: &str = "v 0 0 0\nv 1 0 0\nv 0 2 0\nusemtl wood\nf 1 2 3\nusemtl iron\nf 3 2 1\n";

#[test]
fn single_part_model_is_one_entity_and_multi_part_model_has_child_per_part() {
    let directory = tempfile::tempdir().unwrap();
    let instantiate_parts = |text: &str| {
        let file = directory.path().join("crate.obj");
        let mut world = World::new();
        fs::write(&file, text).unwrap();
        let model = load_model(&file).unwrap();
        let transform = Transform::from_xyz(1.0, 2.0, 3.0);
        let (root, edit) =
            Edit::instantiate(&mut world, AssetId::random(), &model, "Crate", transform);
        edit.apply(&mut world, &builtin_registry()).unwrap();
        assert_eq!(
            (world.entity(root).unwrap().name(), world.get(root)),
            ("Crate", Some(&transform))
        );
        let parts =
            world.entities().map(|entity| Some(entity.get::<MeshRenderer>()?.mesh_part.clone()));
        parts.collect::<Vec<_>>()
    };
    assert_eq!(instantiate_parts(&CRATE.replace("iron", "wood")), [Some(String::new())]);
    assert_eq!(instantiate_parts(CRATE), [None, Some("wood".into()), Some("iron".into())]);
}

#[test]
fn converted_obj_has_same_facts() {
    let directory = tempfile::tempdir().unwrap();
    let registry = builtin_registry();
    let [obj, caf, png] = ["a.obj", "a.caf", "a.png"].map(|name| directory.path().join(name));
    fs::write(&obj, CRATE).unwrap();
    let facts = inspect(&obj, &registry).unwrap().0;
    assert!(facts.contains(r#""triangles":2"#) && facts.contains(r#""parts":["wood","iron"]"#));
    convert(&obj, &caf, &registry).unwrap();
    assert_eq!(inspect(&caf, &registry).unwrap().0, facts);
    assert!(convert(&obj, &png, &registry).unwrap_err().to_string().contains("only to .caf"));
}

#[test]
fn check_reports_missing_mesh_part_and_invalid_obj() {
    let directory = tempfile::tempdir().unwrap();
    let registry = builtin_registry();
    let project = Project::create(&directory.path().join("Game")).unwrap();
    let file = project.root().join("Content/crate.obj");
    fs::write(&file, CRATE).unwrap();
    let mut assets = open_assets(project.root()).unwrap();
    let mut world = World::new();
    assets.refresh();
    let mesh = assets.catalog().id_of(&"Content/crate.obj".parse().unwrap());
    world.spawn((MeshRenderer { mesh, mesh_part: "iron".into() },));
    SceneSerializer::new(&registry).save(&world, &project.start_scene_path()).unwrap();
    let collect_errors = |text: &str| {
        fs::write(&file, text).unwrap();
        let problems = check(&project, &registry).unwrap().into_iter();
        let errors = problems.filter(|problem| problem.severity == Severity::Error);
        errors.map(|problem| problem.to_string()).collect::<String>()
    };
    assert_eq!(collect_errors(CRATE), "");
    assert!(collect_errors(&CRATE.replace("iron", "steel")).contains("has no part \"iron\""));
    assert!(collect_errors("v 0 0 0\nf 1 2 9").contains("crate.obj"));
}
