//! Tests of renaming, deleting, relinking and importing assets, and of undoing those changes.

use caffeine_assets::{AssetManager, FileChange, import_into};

use crate::support::*;

fn create_move(from: &str, to: &str) -> FileChange {
    FileChange::new_move(parse_path(from), parse_path(to))
}

/// Applies `change`, rescans, and returns the inverse change.
#[track_caller]
fn apply_change(assets: &mut AssetManager, change: FileChange) -> FileChange {
    let undo = assets.apply(change).unwrap();
    assert_eq!(assets.refresh(), []);
    undo
}

#[test]
fn a_rename_that_only_changes_case_leaves_one_file_with_its_id() {
    let project = ProjectDirectory::with_images(&["art/Hero.png"]);
    let mut assets = project.scan();
    let hero = get_asset_id(&assets, "art/Hero.png");
    let undo = apply_change(&mut assets, create_move("art/Hero.png", "art/hero.png"));
    assert_eq!(list_file_names(&project.get_path("art")), ["hero.png"]);
    assert_eq!(
        (project.read("art/hero.png"), get_asset_id(&project.scan(), "art/hero.png")),
        (create_png(1), hero)
    );
    apply_change(&mut assets, undo);
    assert_eq!(get_asset_id(&assets, "art/Hero.png"), hero);
}

#[test]
fn a_move_keeps_the_id_of_one_of_two_equal_files() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    project.write("copy.png", create_png(1));
    let mut assets = project.scan();
    let a = get_asset_id(&assets, "a.png");
    apply_change(&mut assets, create_move("a.png", "new/folder/b.png"));
    assert_eq!(get_asset_id(&assets, "new/folder/b.png"), a);
}

#[test]
fn rejected_changes_modify_no_files() {
    let project =
        ProjectDirectory::with_images(&["a.png", "b.png", "art/c.png", "gone.png", "m.obj"]);
    project.write("Main.caffeine.scene", "{}");
    let mut assets = project.scan();
    project.remove("gone.png");
    let read_state = || {
        (
            list_file_names(&project.root),
            list_file_names(&project.get_path(".caffeine")),
            project.read("b.png"),
        )
    };
    let before = read_state();
    let cases = [
        (create_move("a.png", "b.png"), "already in use"),
        (create_move("a.png", "B.PNG"), "already in use"),
        (create_move("a.png", "a.lua"), "extension"),
        (create_move("m.obj", "m.glb"), "extension"),
        (create_move("a.png", ".caffeine/a.png"), "read-only"),
        (create_move("a.png", "old.bak/a.png"), "read-only"),
        (create_move("art", "pictures"), "only assets"),
        (create_move("gone.png", "new/gone.png"), "missing"),
        (FileChange::Trash(parse_path("gone.png")), "missing"),
        (create_move("Main.caffeine.scene", "Main.png"), "extension"),
        (FileChange::Trash(parse_path(".caffeine/AssetRegistry.json")), "read-only"),
        (FileChange::CreateDirectory(parse_path("ART")), "already in use"),
        (FileChange::RemoveDirectory(parse_path("art")), "cannot remove"),
    ];
    for (change, cause) in cases {
        assert_fails(assets.apply(change), &[cause]);
        assert_eq!(read_state(), before);
    }
}

#[test]
fn a_trashed_asset_can_be_restored() {
    let project = ProjectDirectory::with_images(&["art/a.png"]);
    let mut assets = project.scan();
    let a = get_asset_id(&assets, "art/a.png");
    let undo = apply_change(&mut assets, FileChange::Trash(parse_path("art/a.png")));
    assert!(
        assets.catalog().get_available_record(a).is_none()
            && !project.get_path("art/a.png").exists()
    );

    project.write("art/a.png", create_png(9));
    assert_fails(assets.apply(undo.clone()), &["already in use"]);
    std::fs::remove_dir_all(project.get_path("art")).unwrap();
    assert_eq!(apply_change(&mut assets, undo), FileChange::Trash(parse_path("art/a.png")));
    assert_eq!(assets.load_texture(a).unwrap().width(), 1);
}

#[test]
fn deleting_one_and_giving_another_its_name_can_be_undone_and_redone() {
    let project = ProjectDirectory::with_images(&["a.png", "b.png"]);
    let mut assets = project.scan();
    let [a, b] = ["a.png", "b.png"].map(|name| get_asset_id(&assets, name));
    let mut changes = [FileChange::Trash(parse_path("a.png")), create_move("b.png", "a.png")];
    for _ in 0..2 {
        let [first, second] = changes.map(|change| apply_change(&mut assets, change));
        assert_eq!(assets.load_texture(b).unwrap().width(), 2);
        changes = [second, first].map(|undo| apply_change(&mut assets, undo));
        changes.reverse();
        for (name, id, width) in [("a.png", a, 1), ("b.png", b, 2)] {
            assert_eq!(assets.catalog().get_ids(&parse_path(name)), [id]);
            assert_eq!(project.read(name), create_png(width));
        }
    }
}

#[test]
fn creating_a_directory_can_be_undone() {
    let project = ProjectDirectory::new();
    let mut assets = project.scan();
    let undo = apply_change(&mut assets, FileChange::CreateDirectory(parse_path("art")));
    assert_eq!(assets.catalog().list_directory(&parse_path("art")), Some(&[][..]));
    apply_change(&mut assets, undo);
    assert_eq!(assets.catalog().list_directory(&parse_path("art")), None);
}

#[test]
fn relinking_repairs_a_missing_asset_until_it_is_undone() {
    let project = ProjectDirectory::with_images(&["lost.png", "spare.png"]);
    let mut assets = project.scan();
    let [lost, spare] = ["lost.png", "spare.png"].map(|name| get_asset_id(&assets, name));
    project.remove("lost.png");
    let relink = FileChange::new_relink(lost, assets.catalog().record(spare).unwrap());
    let undo = apply_change(&mut assets, relink);
    project.rename("spare.png", "moved.png");
    for id in [lost, spare] {
        assert_eq!(project.scan().load_texture(id).unwrap().width(), 2);
    }
    apply_change(&mut assets, undo);
    assert_fails(assets.load_texture(lost), &["lost.png", "missing"]);
    assert_eq!(assets.catalog().get_ids(&parse_path("moved.png")), [spare]);
}

#[test]
fn a_second_import_of_a_prefab_or_scene_keeps_its_whole_extension() {
    let project = ProjectDirectory::new();
    for extension in [".caffeine.prefab", ".Caffeine.Scene"] {
        project.write(&format!("Door{extension}"), "{}");
        let copy = import_into(&project.root, &project.get_path(&format!("Door{extension}")));
        assert_eq!(copy, Ok(project.get_path(&format!("Door 2{extension}"))));
    }
}

#[test]
fn an_import_copies_and_never_overwrites() {
    let project =
        ProjectDirectory::with_images(&["Hero.png", "../hero.png", "../kit.v2/art/a.png"]);
    let import = |name| import_into(&project.root, &project.get_path(name));
    for (source, expected_path) in [
        ("../hero.png", "hero 2.png"),
        ("../hero.png", "hero 3.png"),
        ("../kit.v2", "kit.v2"),
        ("../kit.v2", "kit.v2 2"),
    ] {
        assert_eq!(import(source), Ok(project.get_path(expected_path)));
    }
    assert_eq!(project.read("kit.v2 2/art/a.png"), create_png(3));
    assert_eq!(
        (project.read("Hero.png"), project.read("hero 2.png")),
        (create_png(1), create_png(2))
    );
    assert_fails(import(".."), &["into itself"]);
    assert_fails(import("../nothing.png"), &["nothing.png", "cannot import"]);
    assert_eq!(list_file_names(&project.root).len(), 5);
}
