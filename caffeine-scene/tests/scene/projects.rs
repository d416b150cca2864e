//! Tests for creating, opening and checking projects, and for finding asset usages.

use std::fs;

use caffeine_assets::{Severity, save_png};
use caffeine_ecs::{NameComponent, World};
use caffeine_render::{Image, MeshRenderer, SpriteRenderer};
use caffeine_scene::{AssetUsage, Project, SceneSerializer, builtin_registry, check, open_assets};

fn collect_errors(project: &Project) -> Vec<String> {
    let problems = check(project, &builtin_registry()).unwrap();
    problems
        .iter()
        .filter(|problem| problem.severity == Severity::Error)
        .map(ToString::to_string)
        .collect()
}

/// Creates a project whose start scene draws `hero.png` and a built-in cube.
fn create_project_with_sprite() -> (tempfile::TempDir, Project) {
    let directory = tempfile::tempdir().unwrap();
    let project = Project::create(&directory.path().join("Meu Jogo é")).unwrap();
    save_png(&project.root().join("Content/hero.png"), &Image::filled(2, 2, [9; 4]).unwrap())
        .unwrap();
    let mut assets = open_assets(project.root()).unwrap();
    let mut world = World::new();
    assets.refresh();
    let hero = assets.catalog().id_of(&"Content/hero.png".parse().unwrap()).unwrap();
    world.spawn((NameComponent::new("Hero"), SpriteRenderer::new(hero), MeshRenderer::default()));
    SceneSerializer::new(&builtin_registry())
        .with_catalog(assets.catalog())
        .save(&world, &project.start_scene_path())
        .unwrap();
    (directory, project)
}

#[test]
fn convert_fills_asset_table_from_project() {
    let (directory, project) = create_project_with_sprite();
    let complete = fs::read_to_string(project.start_scene_path()).unwrap();
    let stripped: String = complete.lines().filter(|line| !line.contains("hero.png")).collect();
    let [inside, outside] =
        [project.root(), directory.path()].map(|parent| parent.join("A.caffeine.scene"));
    for (input, output) in [(&inside, &outside), (&outside, &inside)] {
        fs::write(input, &stripped).unwrap();
        assert_eq!(caffeine_scene::convert(input, output, &builtin_registry()), Ok(Vec::new()));
        assert_eq!(fs::read_to_string(output).unwrap(), complete);
    }
}

#[test]
fn non_scene_start_scene_and_empty_caf_are_errors() {
    let (_directory, mut project) = create_project_with_sprite();
    project.set_start_scene("Content/hero.png".parse().unwrap()).unwrap();
    fs::write(project.root().join("Level.caf"), "").unwrap();
    let [start, empty] = collect_errors(&project).try_into().unwrap();
    assert!(start.ends_with("defaultScene: Content/hero.png is not a scene"), "{start}");
    assert!(empty.ends_with("Level.caf: byte 0: the file is truncated"), "{empty}");
}

#[test]
fn create_writes_project_files_and_rejects_non_empty_directory() {
    let directory = tempfile::tempdir().unwrap();
    let project = Project::create(&directory.path().join("Game")).unwrap();
    let expected = [
        "Game.caffeineproject",
        "Content/Meshes",
        "Content/Textures",
        "Content/Scripts",
        "Scenes/Main.caffeine.scene",
        ".caffeine/AssetRegistry.json",
    ];
    assert!(expected.iter().all(|path| project.root().join(path).exists()));
    assert!(
        SceneSerializer::new(&builtin_registry())
            .load(&project.start_scene_path())
            .unwrap()
            .world
            .is_empty()
    );
    assert_eq!(
        (project.name(), check(&project, &builtin_registry()).unwrap()),
        ("Game".into(), vec![])
    );
    assert!(Project::create(project.root()).unwrap_err().to_string().contains("not empty"));
}

#[test]
fn manifest_with_newer_version_or_escaping_path_is_rejected() {
    let (_directory, project) = create_project_with_sprite();
    let manifest = fs::read_to_string(project.manifest_path()).unwrap();
    for (from, to, cause) in [
        (": 1", ": 2", "newer Caffeine"),
        ("Scenes/", "../", "leaves the project"),
        ("Scenes/", "/etc/", "absolute"),
    ] {
        fs::write(project.manifest_path(), manifest.replace(from, to)).unwrap();
        let error = Project::open(project.root()).unwrap_err().to_string();
        assert!(error.contains(".caffeineproject: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn missing_asset_is_reported_and_resolves_when_restored() {
    let (_directory, project) = create_project_with_sprite();
    let file = project.root().join("Content/hero.png");
    let moved_file = project.root().with_file_name("away.png");
    fs::rename(&file, &moved_file).unwrap();
    let messages = collect_errors(&project);
    assert!(
        matches!(&messages[..], [one] if one.contains("entity \"Hero\"") && one.contains("Content/hero.png is missing")),
        "{messages:?}"
    );
    fs::rename(&moved_file, &file).unwrap();
    assert_eq!(collect_errors(&project), [""; 0]);
}

#[test]
fn deleted_registry_is_rebuilt_from_scenes_even_after_asset_moves() {
    let (_directory, project) = create_project_with_sprite();
    for moves in [false, true] {
        fs::remove_dir_all(project.root().join(".caffeine")).unwrap();
        if moves {
            fs::rename(
                project.root().join("Content/hero.png"),
                project.root().join("Content/Textures/hero.png"),
            )
            .unwrap();
        }
        assert_eq!(collect_errors(&project), [""; 0]);
    }
}

#[test]
fn usage_search_covers_all_scenes_and_fails_on_invalid_scene_that_references_asset() {
    let (_directory, project) = create_project_with_sprite();
    let search = || {
        let mut assets = open_assets(project.root()).unwrap();
        assets.refresh();
        AssetUsage::new(assets.reader(), &"Content/hero.png".parse().unwrap())
            .find_in_project(&builtin_registry())
    };
    caffeine_scene::convert(
        &project.start_scene_path(),
        &project.root().join("Copy.caf"),
        &builtin_registry(),
    )
    .unwrap();
    let broken = project.root().join("Broken.caffeine.scene");
    fs::write(&broken, "{").unwrap();
    let scenes: Vec<_> = search()
        .unwrap()
        .into_iter()
        .map(|user| format!("{} in {}", user.name, user.scene.unwrap()))
        .collect();
    assert_eq!(scenes, ["Hero in Copy.caf", "Hero in Scenes/Main.caffeine.scene"]);
    fs::write(&broken, fs::read_to_string(project.start_scene_path()).unwrap() + "}").unwrap();
    assert!(search().unwrap_err().to_string().contains("Broken.caffeine.scene"));
}
