//! Tests of the registry file: upgrades, recovery from damage, clones and merges.

use caffeine_assets::{AssetId, AssetManager, AssetRecord, AssetRegistry, AssetType, FileStamp};

use crate::support::*;

const REGISTRY_PATH: &str = AssetRegistry::PATH;
const BACKUP_PATH: &str = ".caffeine/AssetRegistry.json.bak";
const KNOWN_ID: AssetId = AssetId::from_bits(0x0f8f_ad5b_d9cb_469f_a165_7086_7728_950e);

fn format_single_record_registry(version: u32, kind: &str, path: &str) -> String {
    let record = format!(r#"{{"id": "{KNOWN_ID}", "type": "{kind}", "path": "{path}"}}"#);
    format!(r#"{{"formatVersion": {version}, "assets": [{record}]}}"#)
}

#[test]
fn version_1_is_upgraded_with_its_ids() {
    for is_present in [true, false] {
        let project = ProjectDirectory::with_images(if is_present { &["a.png"] } else { &[] });
        project.write(REGISTRY_PATH, format_single_record_registry(1, "Texture", "a.png"));
        assert_eq!(project.scan().catalog().get_available_record(KNOWN_ID).is_some(), is_present);
        assert_contains_all(
            project.read_text(REGISTRY_PATH),
            &["\"formatVersion\": 2", &KNOWN_ID.to_string()],
        );
        assert_eq!(project.read_text(REGISTRY_PATH).contains("fingerprint"), is_present);
    }
}

#[test]
fn a_newer_version_or_an_escaping_path_is_rejected_and_not_overwritten() {
    let cases = [
        (format_single_record_registry(3, "Texture", "a.png"), "newer"),
        (format!("\u{feff}{}", format_single_record_registry(3, "Texture", "a.png")), "newer"),
        (format_single_record_registry(0, "Texture", "a.png"), "unknown"),
        (format_single_record_registry(2, "Texture", "../a.png"), "leaves the project"),
        (format_single_record_registry(2, "Texture", "/a.png"), "absolute"),
    ];
    for (text, cause) in cases {
        let project = ProjectDirectory::with_images(&["a.png"]);
        let mut running = project.scan();
        project.write(REGISTRY_PATH, &text);
        assert_fails(AssetManager::open(&project.root).map(drop), &["AssetRegistry.json", cause]);
        project.write("b.png", create_png(2));
        assert_single_message(&running.refresh(), &["error", cause]);
        assert_eq!((running.refresh(), project.read_text(REGISTRY_PATH)), (Vec::new(), text));
    }
}

#[test]
fn a_record_of_a_type_that_this_build_lacks_keeps_its_id() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    project.write(REGISTRY_PATH, format_single_record_registry(2, "Hologram", "a.holo"));
    assert_eq!(project.scan().catalog().record(KNOWN_ID).unwrap().path, parse_path("a.holo"));
}

#[test]
fn a_damaged_registry_is_rebuilt_from_its_intact_records() {
    type Damage = fn(&str) -> String;
    let damages: [(Damage, &str); 3] = [
        (|text| text[..text.len() - 5].into(), "truncated"),
        (
            |text| text.replacen("},\n", "},\n<<<<<<< HEAD\n=======\n>>>>>>> theirs\n", 1),
            "conflict",
        ),
        (|text| text.replace(",\"", ",\n\"").replace(']', ""), "line"),
    ];
    for (damage, cause) in damages {
        let project = ProjectDirectory::with_images(&["a.png", "b.png", "c.png"]);
        project.scan();
        let original_text = project.read_text(REGISTRY_PATH);
        project.write(REGISTRY_PATH, damage(&original_text));
        let diagnostics = AssetManager::open(&project.root).unwrap().refresh();
        assert_single_message(&diagnostics, &["warning", "AssetRegistry.json", cause, "rebuilt"]);
        assert_eq!(project.read_text(REGISTRY_PATH), original_text);
    }
}

#[test]
fn a_deleted_registry_is_restored_from_memory_or_its_backup() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    let mut assets = project.scan();
    let a = get_asset_id(&assets, "a.png");
    let original_text = project.read_text(REGISTRY_PATH);
    project.remove(REGISTRY_PATH);
    assert_eq!((assets.refresh(), project.read_text(REGISTRY_PATH)), (Vec::new(), original_text));

    project.rename("a.png", "b.png");
    project.scan();
    assert!(project.get_path(BACKUP_PATH).exists());
    project.remove(REGISTRY_PATH);
    assert_eq!(get_asset_id(&project.scan(), "b.png"), a);
}

#[test]
fn scenes_restore_the_ids_of_a_lost_registry() {
    for asset_path in ["art/a.png", "moved/a.png"] {
        let project = ProjectDirectory::with_images(&[asset_path, "other.png"]);
        project.write("Main.caffeine.scene", "{}");
        let hints = |_: &_| vec![(KNOWN_ID, parse_path("art/a.png"))];
        let mut assets = AssetManager::open_with_hints(&project.root, hints).unwrap();
        assert_eq!(assets.refresh(), []);
        assert_eq!(assets.catalog().get_ids(&parse_path(asset_path)), [KNOWN_ID]);
    }
}

#[test]
fn a_clone_with_other_line_endings_keeps_its_ids_and_its_registry() {
    let (project, clone) = (ProjectDirectory::new(), ProjectDirectory::new());
    let files = [("a.lua", "return {\n}\n"), ("b.obj", TRIANGLE), ("c.gltf", "{\n}\n")];
    for (name, text) in files {
        project.write(name, text);
    }
    let original = project.scan();
    for name in ["a.lua", "b.obj", "c.gltf", REGISTRY_PATH] {
        clone.write(name, project.read_text(name).replace('\n', "\r\n"));
    }
    let before = clone.read(REGISTRY_PATH);
    clone.scan();
    assert_eq!(clone.read(REGISTRY_PATH), before);
    clone.rename("b.obj", "moved.obj");
    assert_eq!(get_asset_id(&clone.scan(), "moved.obj"), get_asset_id(&original, "b.obj"));
}

#[test]
fn the_registry_is_rewritten_only_when_it_changes() {
    let project = ProjectDirectory::with_images(&["a.png", "b.png"]);
    let mut assets = project.scan();
    let stamp = || FileStamp::from_path(&project.get_path(REGISTRY_PATH));
    let original_stamp = stamp();
    project.write("a.png", create_png(1));
    project.write("notes.txt", "");
    project.remove("b.png");
    assets.refresh();
    project.clear_cache();
    project.scan();
    assert_eq!(stamp(), original_stamp);
    assert_eq!(
        project.read_text(REGISTRY_PATH).lines().filter(|line| line.contains("\"id\"")).count(),
        2
    );
}

#[test]
fn a_registry_that_cannot_be_saved_is_reported_once_and_saved_later() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    let mut assets = project.scan();
    std::fs::create_dir(project.get_path(BACKUP_PATH)).unwrap();
    project.write("b.png", create_png(2));
    assert_single_message(&assets.refresh(), &["error", "AssetRegistry.json", "backup"]);
    assert_eq!(assets.refresh(), []);
    std::fs::remove_dir(project.get_path(BACKUP_PATH)).unwrap();
    assets.refresh();
    assert_eq!(get_asset_id(&project.scan(), "b.png"), get_asset_id(&assets, "b.png"));
}

#[test]
fn a_merge_combines_both_sides_and_reports_conflicts() {
    let registry = |paths: &[(u128, &str)]| {
        let records = paths.iter().map(|&(bits, text)| {
            let id = AssetId::from_bits(bits);
            (
                id,
                AssetRecord {
                    id,
                    kind: AssetType::Texture,
                    path: parse_path(text),
                    fingerprint: None,
                },
            )
        });
        AssetRegistry { records: records.collect(), ..AssetRegistry::default() }
    };
    let base = registry(&[(1, "a"), (2, "b"), (3, "c")]);
    let mut ours = registry(&[(1, "our a"), (2, "b"), (3, "our c"), (4, "d")]);
    let theirs = registry(&[(1, "a"), (2, "their b"), (3, "their c"), (5, "e")]);
    assert_single_message(&ours.merge(&base, &theirs), &["our c", "their c"]);
    let expected = registry(&[(1, "our a"), (2, "their b"), (3, "our c"), (4, "d"), (5, "e")]);
    assert_eq!(ours.records, expected.records);
    assert_eq!(ours.conflicts[&AssetId::from_bits(3)].theirs, parse_path("their c"));
    assert_eq!(AssetRegistry::parse(&ours.to_text()), Ok(ours));
}

#[test]
fn an_invalid_fingerprint_or_a_trailing_comma_loses_no_id() {
    let with_size = |size: &str| {
        let fingerprint = format!(r#"a.png", "fingerprint": {{"size": {size}, "hash": "1"}}}}"#);
        format_single_record_registry(2, "Texture", "a.png").replace("a.png\"}", &fingerprint)
    };
    for (text, cause) in [
        (with_size("70.0"), None),
        (with_size("\"70\""), Some("expected a number")),
        (with_size("70").replace("]}", ",]}"), Some("trailing comma")),
        (with_size("70").replace("fingerprint", "fingerprnt"), Some("unknown field `fingerprnt`")),
    ] {
        let project = ProjectDirectory::with_images(&["a.png"]);
        project.write(REGISTRY_PATH, text);
        let mut assets = AssetManager::open(&project.root).unwrap();
        match (assets.refresh(), cause) {
            (diagnostics, Some(cause)) => assert_single_message(&diagnostics, &["line 1", cause]),
            (diagnostics, None) => assert_eq!(diagnostics, []),
        }
        assert_eq!(get_asset_id(&assets, "a.png"), KNOWN_ID);
    }
}
