//! Tests of the file history: which versions writes keep, eviction, and restoring.

use std::fs;

use caffeine_assets::{
    ContentHash, ExpectedContent, FileChange, FileHistory, FileVersion, WriteCause, save_file,
    save_file_with_cause, write_file, write_file_with_cause,
};

use crate::support::*;

const HISTORY: &str = ".caffeine/history";

struct HistoryFixture {
    project: ProjectDirectory,
    history: FileHistory,
}

impl HistoryFixture {
    /// Creates a project in which `dir/a` contains `theirs`.
    fn new() -> Self {
        let project = ProjectDirectory::new();
        project.write("Game.caffeineproject", "{}");
        project.write("dir/a", "theirs");
        Self { history: FileHistory::new(&project.root), project }
    }

    /// Saves `dir/a` as an editor does that has loaded its current content.
    fn save(&self, text: &str) {
        let expected =
            ExpectedContent::Content(ContentHash::from_bytes(&self.project.read("dir/a")));
        save_file(&self.project.get_path("dir/a"), text.as_bytes(), expected).unwrap();
    }

    fn list_versions(&self) -> Vec<FileVersion> {
        self.history.list_file_versions(&self.project.get_path("dir/a")).unwrap()
    }

    /// Returns the content of each version of `dir/a`, with `!` appended if it is protected.
    fn list_contents(&self) -> Vec<String> {
        let read_content = |version: &FileVersion| {
            let text = String::from_utf8(self.history.read_version(version).unwrap()).unwrap();
            text + if version.is_protected { "!" } else { "" }
        };
        self.list_versions().iter().map(read_content).collect()
    }

    /// Adds a version with the content `x`, whose metadata claims `size` bytes.
    fn add_version(&self, id: u64, path: &str, size: u64, is_protected: bool, age_days: u64) {
        let now_ms = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
        let metadata = serde_json::json!({
            "formatVersion": 1, "path": path, "replacedAtMs": now_ms - age_days * 86_400_000,
            "cause": "save", "protected": is_protected, "size": size,
            "hash": ContentHash::from_bytes(b"x"), "replacementHash": 0,
        });
        self.project.write(&format!("{HISTORY}/{id}.json"), metadata.to_string());
        let name = path.rsplit('/').next().unwrap();
        self.project.write(&format!("{HISTORY}/{id}-{name}.bak"), "x");
    }

    fn list_ids(&self) -> Vec<u64> {
        let versions = self.history.list_versions().unwrap();
        let mut ids: Vec<_> = versions.iter().map(|version| version.id).collect();
        ids.sort_unstable();
        ids
    }
}

#[test]
fn burst_of_saves_is_bounded_and_never_evicts_an_external_version() {
    let fixture = HistoryFixture::new();
    for index in 0..60 {
        fixture.save(&index.to_string());
    }
    let ordinary_contents = (9..59).rev().map(|index| index.to_string());
    let expected: Vec<_> = ordinary_contents.chain(["theirs!".into()]).collect();
    assert_eq!(fixture.list_contents(), expected);
    // Two files for each version, the lock and `.gitignore`.
    assert_eq!(list_file_names(&fixture.project.get_path(HISTORY)).len(), 2 * 51 + 2);
}

#[test]
fn content_from_another_operation_is_protected() {
    let fixture = HistoryFixture::new();
    let path = fixture.project.get_path("dir/a");
    let write = |text: &str, cause| {
        save_file_with_cause(&path, text.as_bytes(), ExpectedContent::Anything, cause).unwrap()
    };
    write("map 1", WriteCause::Convert);
    fixture.save("edited");
    write("map 2", WriteCause::Convert);
    write("map 3", WriteCause::Convert);
    write("editor 1", WriteCause::Overwrite);
    write("editor 2", WriteCause::Overwrite);
    assert_eq!(
        fixture.list_contents(),
        ["editor 1!", "map 3!", "map 2", "edited!", "map 1", "theirs!"]
    );
    assert_eq!(fixture.list_versions()[3].cause, WriteCause::Convert);
}

#[test]
fn backup_file_that_the_history_lacks_is_kept() {
    let fixture = HistoryFixture::new();
    fixture.project.write("dir/a.bak", "manual copy");
    fixture.save("one");
    fixture.save("two");
    assert_eq!(fixture.list_contents(), ["one", "theirs!", "manual copy!"]);
}

#[test]
fn unchanged_internal_and_untracked_files_get_no_version() {
    let fixture = HistoryFixture::new();
    let project = &fixture.project;
    write_file(&project.get_path("dir/a"), b"theirs").unwrap();
    write_file(&project.get_path("new"), b"new").unwrap();
    write_file_with_cause(&project.get_path("new"), b"newer", WriteCause::Untracked).unwrap();
    for name in [".caffeine/cache/files.json", ".merge_file_a1b2c3"] {
        project.write(name, "old");
        write_file(&project.get_path(name), b"new").unwrap();
    }
    assert!(!project.get_path(HISTORY).exists());
}

#[test]
fn exceeding_a_limit_evicts_stale_versions_and_then_from_the_largest_file() {
    let fixture = HistoryFixture::new();
    fixture.add_version(1, "stale", 1, true, 40);
    fixture.add_version(2, "small", 1, true, 9);
    fixture.add_version(3, "large", 600 << 20, true, 8);
    fixture.add_version(4, "large", 600 << 20, true, 7);
    fixture.add_version(5, "ordinary", 300 << 20, false, 6);
    fixture.save("one");
    assert_eq!(fixture.list_ids(), [2, 4, 5, 6]);
    fixture.save("two");
    assert_eq!(fixture.list_ids(), [2, 4, 6, 7]);

    let fixture = HistoryFixture::new();
    for id in 1..=500 {
        fixture.add_version(id, if id == 1 { "single" } else { "frequent" }, 1, true, 1);
    }
    fixture.save("one");
    assert_eq!(fixture.list_ids(), [1].into_iter().chain(3..=501).collect::<Vec<_>>());
}

#[test]
fn concurrent_writers_lose_no_version() {
    let fixture = HistoryFixture::new();
    std::thread::scope(|scope| {
        for directory in ["b", "c", "d", "e"] {
            let name = format!("{directory}/file");
            fixture.project.write(&name, [0]);
            let path = fixture.project.get_path(&name);
            scope.spawn(move || (1..=5).try_for_each(|byte| write_file(&path, &[byte])).unwrap());
        }
    });
    assert_eq!(fixture.list_ids(), (1..=20).collect::<Vec<_>>());
    for version in fixture.history.list_versions().unwrap() {
        fixture.history.read_version(&version).unwrap();
    }
}

#[test]
fn restore_keeps_the_replaced_content_and_is_reversible() {
    let fixture = HistoryFixture::new();
    let project = &fixture.project;
    fixture.save("mine");
    let mut assets = project.scan();
    let version = &fixture.list_versions()[0];
    let prepare = || FileChange::RestoreVersion(fixture.history.prepare_restore(version).unwrap());
    let undo = assets.apply(prepare()).unwrap();
    assert_eq!(project.read_text("dir/a"), "theirs");
    assert_eq!(fixture.list_contents(), ["mine!", "theirs!"]);
    let redo = assets.apply(undo).unwrap();
    assert_eq!(project.read_text("dir/a"), "mine");
    project.write("dir/a", "external");
    assert_fails(assets.apply(redo), &["modified externally"]);

    fs::remove_dir_all(project.get_path("dir")).unwrap();
    let undo = assets.apply(prepare()).unwrap();
    assert_eq!(project.read_text("dir/a"), "theirs");
    assets.apply(undo).unwrap();
    assert!(!project.get_path("dir/a").exists());
}

#[test]
fn copy_gets_an_unused_name_and_never_a_second_manifest() {
    let fixture = HistoryFixture::new();
    let history = &fixture.history;
    fixture.save("mine");
    write_file(&fixture.project.get_path("Game.caffeineproject"), b"new").unwrap();
    let [manifest, file] = history.list_versions().unwrap().try_into().unwrap();
    for (version, expected_path, expected_text) in [
        (&file, "dir/a (version 1)", "theirs"),
        (&file, "dir/a (version 1) 2", "theirs"),
        (&manifest, ".caffeine/history/restored/Game.caffeineproject", "{}"),
    ] {
        let path = history.find_copy_path(version).unwrap();
        history.copy_version(version, &path).unwrap();
        assert_eq!(fixture.project.read_text(expected_path), expected_text);
        assert_fails(history.copy_version(version, &path), &["the file exists"]);
    }
}

#[test]
fn versions_are_not_scanned() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    project.scan();
    write_file(&project.get_path("a.png"), &create_png(9)).unwrap();
    let assets = project.scan();
    assert!(project.get_path(HISTORY).join("1-a.png.bak").is_file());
    let mut paths = assets.catalog().entries().map(|entry| entry.path.as_str());
    assert!(!paths.any(|path| path.starts_with(".caffeine/history/")));
}

#[test]
fn damaged_version_affects_no_other() {
    let fixture = HistoryFixture::new();
    for text in ["one", "two", "three"] {
        fixture.save(text);
    }
    fixture.project.write(&format!("{HISTORY}/1.json"), "{");
    fixture.project.write(&format!("{HISTORY}/2-a.bak"), "on");
    fixture.save("four");
    assert_eq!(fixture.list_ids(), [2, 3, 4]);
    assert_fails(fixture.history.restore_version(&fixture.list_versions()[2]), &["damaged"]);
    assert_eq!(fixture.project.read_text("dir/a"), "four");
    assert_eq!(fixture.project.read_text(&format!("{HISTORY}/1-a.bak")), "theirs");
}

#[test]
fn version_is_not_restored_outside_the_project() {
    let fixture = HistoryFixture::new();
    let outside_path = fixture.project.root.with_file_name("outside");
    for path in ["../outside", outside_path.to_str().unwrap(), ".git/config", ".GIT/config"] {
        fixture.add_version(1, path, 1, true, 0);
        let [version] = fixture.history.list_versions().unwrap().try_into().unwrap();
        assert_fails(fixture.history.restore_version(&version), &["in place"]);
        let copy_path = fixture.history.find_copy_path(&version).unwrap();
        assert!(copy_path.starts_with(fixture.project.get_path(HISTORY)));
    }
    assert!(!outside_path.exists());
}

#[cfg(unix)]
#[test]
fn symbolic_links_are_not_followed() {
    use std::os::unix::fs::symlink;
    for link in [".caffeine", HISTORY, ".caffeine/history/lock"] {
        let fixture = HistoryFixture::new();
        let outside = tempfile::tempdir().unwrap();
        let link = fixture.project.get_path(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(outside.path(), link).unwrap();
        assert_fails(write_file(&fixture.project.get_path("dir/a"), b"new"), &["symbolic link"]);
        assert_eq!(fixture.project.read_text("dir/a"), "theirs");
        assert_eq!(list_file_names(&fixture.project.get_path("dir")), ["a"]);
        assert_eq!(list_file_names(outside.path()), [""; 0]);
    }

    let fixture = HistoryFixture::new();
    let outside = tempfile::tempdir().unwrap();
    fixture.add_version(1, "link/a", 1, true, 0);
    symlink(outside.path(), fixture.project.get_path("link")).unwrap();
    symlink(outside.path().join("a"), fixture.project.get_path(HISTORY).join("entry.tmp")).unwrap();
    fixture.save("mine");
    let versions = fixture.history.list_versions().unwrap();
    assert_fails(fixture.history.restore_version(&versions[1]), &["symbolic link"]);
    assert_eq!(list_file_names(outside.path()), [""; 0]);
}

#[cfg(unix)]
#[test]
fn version_of_a_private_file_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let fixture = HistoryFixture::new();
    let permissions = fs::Permissions::from_mode(0o600);
    fs::set_permissions(fixture.project.get_path("dir/a"), permissions).unwrap();
    fixture.save("mine");
    let metadata = fixture.project.get_path(HISTORY).join("1-a.bak").metadata().unwrap();
    assert_eq!(metadata.permissions().mode() & 0o777, 0o600);
}
