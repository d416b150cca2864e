//! The Merge Conflicts dialog, and the menu item that sets up git.

use std::{fs, path::Path, process::Command};

use caffeine_assets::AssetRegistry;
use caffeine_editor::imgui::Key;
use caffeine_scene::{builtin_registry, merge};

use crate::harness::{SCENE, StudioFixture, build_scene_text};

const MANIFEST: &str = "Game.caffeineproject";

/// Replaces the project file `name` with the merge of `[base, ours, theirs]`.
fn write_merged_file(root: &Path, name: &str, versions: [String; 3]) {
    let paths = [root.join("../base"), root.join(name), root.join("../theirs")];
    for (path, text) in paths.iter().zip(versions) {
        fs::write(path, text).unwrap();
    }
    assert!(!merge(&paths[0], &paths[1], &paths[2], &builtin_registry()).unwrap().is_empty());
}

fn make_scene_versions() -> [String; 3] {
    [
        r#"{"id": #1, "name": "Base"}, {"id": #2, "name": "Rock"}"#,
        r#"{"id": #1, "name": "Ours"}, {"id": #2, "name": "Boulder"}"#,
        r#"{"id": #1, "name": "Theirs"}"#,
    ]
    .map(build_scene_text)
}

#[test]
fn scene_conflicts_are_offered_chosen_one_by_one_saved_and_undone() {
    let mut ui = StudioFixture::new("")
        .crash_and_reopen(|root| write_merged_file(root, SCENE, make_scene_versions()));
    ui.click(r#"Use Theirs:"Theirs""#);
    assert_eq!(ui.format_hierarchy(), "Theirs Boulder");
    ui.click("Close");
    ui.press_ctrl(Key::S);
    assert!(ui.read_file(SCENE).contains("deletion"));

    ui.click_sequence(&["File", "Merge Conflicts…", "Use Theirs:deleted"]);
    ui.press_ctrl(Key::S);
    assert_eq!(ui.format_hierarchy(), "Theirs");
    assert!(!ui.read_file(SCENE).contains("mergeConflicts"));

    ui.press_ctrl(Key::Z);
    ui.press_ctrl(Key::Z);
    ui.click_sequence(&["File", "Merge Conflicts…"]);
    assert_eq!(ui.format_hierarchy(), "Ours Boulder");
    assert!(ui.shows_text(r#"Use Ours:"Ours""#) && ui.shows_text("Use Ours:modified"));
}

#[test]
fn manifest_and_registry_conflicts_are_chosen_and_undone_and_other_files_are_listed() {
    let asset = caffeine_assets::AssetId::from_bits(7);
    let mut ui = StudioFixture::new("").crash_and_reopen(|root| {
        let manifest = |width: u32| format!(r#"{{"formatVersion": 1, "window": {{"width": {width}}}}}"#);
        write_merged_file(root, MANIFEST, [700, 800, 900].map(manifest));
        let registry = |name: &str| {
            format!(r#"{{"formatVersion": 2, "assets": [{{"id": "{asset}", "type": "Script", "path": "{name}.lua"}}]}}"#)
        };
        write_merged_file(root, AssetRegistry::PATH, ["base", "ours", "theirs"].map(registry));
        write_merged_file(root, "Other.caffeine.scene", make_scene_versions());
    });
    let get_values = |ui: &mut StudioFixture| {
        let context = ui.context();
        context.assets.refresh();
        let path = context.assets.catalog().record(asset).unwrap().path.to_string();
        let width = context.project().unwrap().settings().window.width;
        let files = ui.read_file(MANIFEST) + &ui.read_file(AssetRegistry::PATH);
        (width, path, files.matches("mergeConflicts").count())
    };
    ui.wait_for_rect("Use Theirs:theirs.lua");
    ui.click_sequence(&["Use All Theirs", "Close"]);
    assert_eq!(get_values(&mut ui), (900, "theirs.lua".into(), 0));
    ui.press_ctrl(Key::Z);
    ui.press_ctrl(Key::Z);
    assert_eq!(get_values(&mut ui), (800, "ours.lua".into(), 2));

    ui.click_sequence(&["File", "Merge Conflicts…", "conflicts:Other.caffeine.scene"]);
    ui.wait_for_rect("Use Theirs:deleted");
}

#[test]
fn menu_item_sets_up_the_merge_driver() {
    let mut ui = StudioFixture::new("");
    assert!(
        Command::new("git")
            .args(["init", "--quiet"])
            .arg(ui.resolve_path(""))
            .status()
            .unwrap()
            .success()
    );
    ui.click_sequence(&["File", "Set Up Git Merging"]);
    assert!(ui.read_file(".git/config").contains("merge %O %A %B"));
}
