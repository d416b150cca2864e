//! Tests of asset discovery, and of id stability across edits, moves and rescans.

use caffeine_assets::{AssetManager, AssetType, ProjectPath, check_file_name, texture_to_caf};
use caffeine_render::Image;

use crate::support::*;

#[test]
fn assets_in_any_directory_get_stable_ids() {
    let project = ProjectDirectory::new();
    let caf = texture_to_caf(&Image::filled(1, 1, [0; 4]).unwrap()).unwrap();
    let files = [
        ("a.PNG", AssetType::Texture),
        ("deep/er/b.jpeg", AssetType::Texture),
        ("Scenes/c.caf", AssetType::Texture),
        ("d.obj", AssetType::Mesh),
        ("e.gltf", AssetType::Mesh),
        ("f.glb", AssetType::Mesh),
        ("größe/g h.lua", AssetType::Script),
    ];
    // Content is validated only when it is loaded.
    for (name, _) in files {
        project.write(name, &caf);
    }
    let (first, second) = (project.scan(), project.scan());
    for (name, kind) in files {
        assert_eq!(get_asset_id(&first, name), get_asset_id(&second, name));
        assert_eq!(
            first.catalog().get_available_record(get_asset_id(&first, name)).unwrap().kind,
            kind
        );
    }
    assert_fails(first.load_model(get_asset_id(&first, "d.obj")), &["d.obj", "not an OBJ"]);
    assert_fails(first.load_texture(get_asset_id(&first, "d.obj")), &["d.obj", "not a texture"]);
}

#[test]
fn other_files_are_listed_without_ids_and_temporary_files_are_hidden() {
    let visible_names = ["._a.png", "Game.caffeineproject", "Main.caffeine.scene", "notes.txt"];
    let project =
        ProjectDirectory::with_images(&["a.png.bak", "a.tmp", "x.importing/b.png", ".git/c.png"]);
    for name in visible_names {
        project.write(name, "{}");
    }
    project.write(".caffeine/d.png", create_png(1));
    let assets = project.scan();
    let entries = assets.catalog().list_directory(&ProjectPath::default()).unwrap();
    let names: Vec<_> = entries.iter().map(|entry| entry.path.name()).collect();
    assert_eq!((names[0], &names[1..]), (".caffeine", &visible_names[..]));
    assert!(assets.catalog().entries().all(|entry| entry.id.is_none()));
}

#[test]
fn a_directory_is_listed_in_natural_order() {
    let names = ["Walk2.png", "walk007.png", "walk10.png"];
    let assets = ProjectDirectory::with_images(&names).scan();
    let entries = assets.catalog().list_directory(&ProjectPath::default()).unwrap();
    let files = entries.iter().filter(|entry| entry.id.is_some());
    assert_eq!(files.map(|entry| entry.path.name()).collect::<Vec<_>>(), names);
}

#[cfg(unix)]
#[test]
fn symlinks_to_directories_or_outside_the_project_are_not_followed() {
    let project = ProjectDirectory::with_images(&["art/a.png", "../outside.png"]);
    for (target, link) in
        [("art", "linked"), ("../outside.png", "out.png"), ("art/a.png", "in.png")]
    {
        std::os::unix::fs::symlink(target, project.get_path(link)).unwrap();
    }
    let assets = project.scan();
    let has_id = |name| assets.catalog().id_of(&parse_path(name)).is_some();
    assert_eq!(["linked/a.png", "out.png", "in.png"].map(has_id), [false, false, true]);
}

#[test]
fn editing_moving_and_restoring_keep_the_id() {
    let project = ProjectDirectory::with_images(&["a.png", "other.png"]);
    let a = get_asset_id(&project.scan(), "a.png");
    project.write("a.png", create_png(9));
    assert_eq!(get_asset_id(&project.scan(), "a.png"), a);
    project.rename("a.png", "art/b.png");
    assert_eq!(get_asset_id(&project.scan(), "art/b.png"), a);

    project.remove("art/b.png");
    let assets = project.scan();
    assert!(assets.catalog().get_available_record(a).is_none());
    assert_fails(assets.load_texture(a), &["b.png", "missing"]);
    project.write("art/b.png", create_png(5));
    assert_eq!(project.scan().load_texture(a).unwrap().width(), 5);
}

#[test]
fn a_file_moved_to_where_a_deleted_one_was_keeps_its_id() {
    let project = ProjectDirectory::with_images(&["old.png", "new.png"]);
    let new = get_asset_id(&project.scan(), "new.png");
    project.remove("old.png");
    project.scan();
    project.rename("new.png", "old.png");
    assert_eq!(project.scan().load_texture(new).unwrap().width(), 2);
}

#[test]
fn an_ambiguous_move_assigns_a_new_id_and_warns() {
    let project = ProjectDirectory::with_images(&["a.png", "b.png"]);
    let mut assets = project.scan();
    let [a, b] = ["a.png", "b.png"].map(|name| get_asset_id(&assets, name));
    project.write("copy.png", project.read("a.png"));
    project.rename("a.png", "moved.png");
    let diagnostics = assets.refresh();
    assert_eq!(diagnostics.len(), 2);
    assert_contains_all(&diagnostics[0], &["warning", "copy.png", "a.png", "new id"]);
    assert!(assets.catalog().get_available_record(a).is_none());

    project.remove("b.png");
    project.write("art/b.png", create_png(7));
    assert_single_message(&assets.refresh(), &["changed copy of", "b.png"]);
    assert_ne!(get_asset_id(&assets, "art/b.png"), b);
}

#[test]
fn a_second_open_reads_only_what_changed() {
    let project = ProjectDirectory::with_images(&["a.png", "b.png", "c.png"]);
    assert_eq!(project.scan().read_file_count(), 3);
    assert_eq!(project.scan().read_file_count(), 0);
    project.write("b.png", create_png(9));
    assert_eq!(project.scan().read_file_count(), 1);
    project.write(".caffeine/cache/files.json", "{\"fi");
    assert_eq!(project.scan().read_file_count(), 3);
}

#[test]
fn two_managers_on_one_directory_assign_the_same_ids() {
    let project = ProjectDirectory::new();
    let mut managers = [project.scan(), project.scan()];
    for round in 1..6 {
        let name = format!("{round}.png");
        project.write(&name, create_png(round));
        std::thread::scope(|scope| {
            for assets in &mut managers {
                scope.spawn(|| assert_eq!(assets.refresh(), []));
            }
        });
        let saved = [get_asset_id(&project.scan(), &name)];
        assert!(
            managers.iter().all(|assets| assets.catalog().get_ids(&parse_path(&name)) == saved)
        );
    }
}

#[test]
fn opening_a_non_directory_fails() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    for name in ["a.png", "nowhere"] {
        assert_fails(AssetManager::open(project.get_path(name)).map(drop), &[name, "directory"]);
    }
}

#[test]
fn escaping_paths_and_non_portable_names_are_rejected() {
    assert_eq!(parse_path(r"art\.\x\..\a.png").as_str(), "art/a.png");
    for text in ["/etc/a.png", r"C:\a.png", r"\\server\a.png", "../a.png", "art/../../a.png"] {
        assert!(text.parse::<ProjectPath>().is_err(), "{text}");
    }
    assert_eq!(check_file_name("Größe 2.png"), Ok(()));
    for name in ["", "a/b", "a?", "CON.png", ".hidden", "end.", "a.bak"] {
        assert!(check_file_name(name).is_err(), "{name}");
    }
}
