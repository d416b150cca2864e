//! Tests of the merge driver, in a real Git repository.

use std::fs;

use crate::{CliFixture, CommandOutput, SCENE, run_command};

const MANIFEST: &str = "Game/Game.caffeineproject";

fn run_git(fixture: &CliFixture, arguments: &str) -> CommandOutput {
    let settings = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    run_command(
        fixture
            .command("git")
            .args(["-C", "Game"])
            .args(settings)
            .args(arguments.split_whitespace()),
    )
}

/// Commits a scene with a hero and a prop, and an image named after the prop.
fn commit_scene(fixture: &CliFixture, hero_fields: &str, prop_id: u8, prop_name: &str) {
    fixture.write_scene(&format!(
        r#"{{"id": "0000000000000001", "name": "Hero", "components": {{"SpriteRenderer": {{"texture": HERO, {hero_fields}}}}}}},
           {{"id": "{prop_id:016x}", "name": "{prop_name}"}}"#
    ));
    caffeine_assets::save_png(
        &fixture.path(format!("Game/{prop_name}.png")),
        &caffeine_render::Image::filled(1, 1, [prop_id; 4]).unwrap(),
    )
    .unwrap();
    fixture.run(&format!("convert {SCENE} {SCENE}")).assert_success();
    fixture.run("check Game").assert_success();
    commit_all(fixture);
}

fn commit_all(fixture: &CliFixture) {
    run_git(fixture, "add --all").assert_success();
    run_git(fixture, "commit --message change").assert_success();
}

/// Creates a project in a repository that is on the branch `ours` and uses the merge driver.
fn create_repository() -> CliFixture {
    let fixture = CliFixture::new();
    run_git(&fixture, "init --initial-branch ours").assert_success();
    fixture.run("setup-git Game").assert_success();
    fixture
}

/// Commits the three `versions` with `commit`: the first as the base, and the others on the branches
/// `ours` and `theirs`. It ends on `ours`.
fn commit_versions<T>(fixture: &CliFixture, versions: [T; 3], commit: impl Fn(T)) {
    let [base, ours, theirs] = versions;
    commit(base);
    run_git(fixture, "checkout -b theirs").assert_success();
    commit(theirs);
    run_git(fixture, "checkout ours").assert_success();
    commit(ours);
}

fn commit_layer(fixture: &CliFixture, layer: u8) {
    commit_scene(fixture, &format!(r#""layer": {layer}"#), 2, "Prop");
}

#[test]
fn git_merges_scenes_and_registries_through_the_driver_and_a_clone_keeps_every_id() {
    let fixture = create_repository();
    commit_scene(&fixture, r#""layer": 0"#, 2, "Old");
    run_git(&fixture, "checkout -b theirs").assert_success();
    commit_scene(&fixture, r#""flipY": true"#, 3, "Tree");
    run_git(&fixture, "checkout ours").assert_success();
    commit_scene(&fixture, r#""flipX": true"#, 4, "Rock");

    run_git(&fixture, "merge --no-edit theirs").assert_success();
    let scene = fixture.read(SCENE);
    let registry = fixture.read("Game/.caffeine/AssetRegistry.json");
    assert!(
        [r#""flipX": true"#, r#""flipY": true"#, "Tree", "Rock"]
            .iter()
            .all(|part| scene.contains(part))
            && !scene.contains("Old")
    );
    assert!(registry.contains("Tree.png") && registry.contains("Rock.png"));
    assert_eq!(fixture.run("check Game").assert_success(), "0 errors, 0 warnings\n");
    assert_eq!(run_git(&fixture, "status --short").assert_success(), "");

    run_git(&fixture, "clone --config core.autocrlf=true . ../Clone").assert_success();
    fixture.run("check Clone").assert_success();
    assert_eq!(
        fs::read_to_string(fixture.path("Clone/.caffeine/AssetRegistry.json")).unwrap(),
        registry
    );

    commit_scene(&fixture, r#""layer": 1"#, 4, "Rock");
    run_git(&fixture, "checkout theirs").assert_success();
    commit_scene(&fixture, r#""layer": 2"#, 3, "Tree");
    run_git(&fixture, "merge --no-edit ours")
        .assert_failure("conflict: entity \"Hero\" (0000000000000001): SpriteRenderer.layer");
    fixture.run(&format!("convert {SCENE} {SCENE}")).assert_success();
    fixture
        .run("check Game")
        .assert_failure("SpriteRenderer.layer: ours is 2, theirs is 1, base is 0");
}

#[test]
fn script_properties_cells_of_a_row_and_input_actions_merge() {
    let fixture = create_repository();
    fs::write(fixture.path("Game/hero.lua"), "return { properties = { speed = 0, jump = 0 } }")
        .unwrap();
    fixture.run("check Game").assert_success();
    let registry = fixture.read("Game/.caffeine/AssetRegistry.json");
    let records = caffeine_assets::AssetRegistry::parse(&registry).unwrap().records;
    let script = records.values().find(|record| record.path.name() == "hero.lua").unwrap().id;
    let versions =
        [("", "1 1", "walk"), (r#""speed": 5"#, "2 1", "dash"), (r#""jump": 7"#, "1 3", "duck")];
    commit_versions(&fixture, versions, |(properties, row, action)| {
        fixture.write_scene(&format!(
            r#"{{"id": "0000000000000001", "components": {{
                "Scripts": {{"scripts": [{{"script": "{script}", "properties": {{{properties}}}}}]}},
                "TileMap": {{"layers": [{{"cells": {{"0": "@0 {row}"}}}}]}}}}}}"#
        ));
        let manifest =
            format!(r#"{{"formatVersion": 1, "input": {{"{action}": {{"positive": ["X"]}}}}}}"#);
        fs::write(fixture.path(MANIFEST), manifest).unwrap();
        commit_all(&fixture);
    });
    run_git(&fixture, "merge --no-edit theirs").assert_success();
    let merged = fixture.read(SCENE) + &fixture.read(MANIFEST);
    for expected in [r#""speed": 5"#, r#""jump": 7"#, "@0 2 3", "dash", "duck"] {
        assert!(merged.contains(expected), "{expected} is not in {merged}");
    }
    assert_eq!(fixture.run("check Game").assert_success(), "0 errors, 0 warnings\n");
}

#[test]
fn criss_cross_history_is_a_conflict_with_or_without_the_recursive_setting() {
    for has_recursive_setting in [true, false] {
        let fixture = create_repository();
        if !has_recursive_setting {
            run_git(&fixture, "config --unset merge.caffeine.recursive").assert_success();
        }
        commit_versions(&fixture, [0, 1, 2], |layer| commit_layer(&fixture, layer));
        run_git(&fixture, "merge --no-edit --strategy ours theirs").assert_success();
        run_git(&fixture, "checkout theirs").assert_success();
        run_git(&fixture, "merge --no-edit --strategy ours ours~1").assert_success();
        run_git(&fixture, "merge --no-edit ours").assert_failure("conflict: ");
        fixture.run("check Game").assert_failure("SpriteRenderer.layer: ours is 2, theirs is 1");
    }
}

#[test]
fn unparsable_side_fails_the_merge() {
    let fixture = create_repository();
    commit_versions(&fixture, [Some(0), Some(1), None], |layer| match layer {
        Some(layer) => commit_layer(&fixture, layer),
        None => {
            fs::write(fixture.path(SCENE), r#"{"formatVersion": 1, "entities": ["#).unwrap();
            commit_all(&fixture);
        }
    });
    let ours = fixture.read(SCENE);
    let output = run_git(&fixture, "merge --no-edit theirs");
    assert!(
        output.status > 1 && output.stderr.contains("truncated"),
        "{}: {}",
        output.status,
        output.stderr
    );
    assert_eq!(run_git(&fixture, "status --short").assert_success(), "");

    fs::write(fixture.path("broken"), "{").unwrap();
    for versions in [
        format!("broken {SCENE} {SCENE}"),
        format!("{SCENE} {SCENE} broken"),
        format!("{SCENE} {SCENE} {MANIFEST}"),
    ] {
        assert!(fixture.run(&format!("merge {versions}")).status > 128, "{versions}");
    }
    assert_eq!(fixture.read(SCENE), ours);
}

#[test]
fn setup_adds_only_the_missing_attributes_and_needs_a_repository() {
    let fixture = CliFixture::new();
    let mut command = fixture.command(crate::STUDIO);
    command.env("GIT_CEILING_DIRECTORIES", fixture.path("")).args(["setup-git", "Game"]);
    run_command(&mut command).assert_failure("git repository");

    let old_rules = "*.png filter=lfs\n*.caffeine.scene text merge=caffeine\n*.caf filter=lfs";
    fs::write(fixture.path("Game/.gitattributes"), old_rules).unwrap();
    run_git(&fixture, "init").assert_success();
    assert!(fixture.run("setup-git Game").assert_success().contains(".gitattributes"));
    assert!(!fixture.run("setup-git Game").assert_success().contains(".gitattributes"));
    let rules = fixture.read("Game/.gitattributes");
    assert!(rules.starts_with(old_rules) && rules.lines().count() == 6, "{rules}");
    let files =
        "Game.caffeineproject a.caffeine.scene a.caffeine.prefab .caffeine/AssetRegistry.json";
    let attributes = run_git(&fixture, &format!("check-attr merge -- {files}")).assert_success();
    assert_eq!(attributes.matches("merge: caffeine").count(), 4);
    assert_eq!(run_git(&fixture, "config merge.caffeine.recursive").assert_success(), "binary\n");
}
