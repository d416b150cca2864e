//! Tests of atomic saves: a file is either replaced completely or left unchanged.

use std::fs;

use caffeine_assets::{
    ContentHash, ExpectedContent, MAX_FILE_BYTES, SaveError, decode_text, read_file, save_file,
    write_file,
};

use crate::support::*;

fn create_project_with_file() -> ProjectDirectory {
    let project = ProjectDirectory::new();
    project.write("a", "old");
    project
}

#[test]
fn a_save_keeps_a_backup_and_removes_stale_temporary_files() {
    let project = create_project_with_file();
    project.write(".a.Xy12zW.tmp", "half");
    for _ in 0..2 {
        save_file(&project.get_path("a"), b"new", ExpectedContent::Anything).unwrap();
        assert_eq!([project.read_text("a"), project.read_text("a.bak")], ["new", "old"]);
    }
    assert_eq!(list_file_names(&project.root), [".caffeine", "a", "a.bak"]);
}

#[test]
fn a_save_overwrites_only_the_expected_content() {
    let project = create_project_with_file();
    let file = project.get_path("a");
    let content = |bytes| ExpectedContent::Content(ContentHash::from_bytes(bytes));
    for expected in [ExpectedContent::Nothing, content(b"older")] {
        assert_eq!(save_file(&file, b"new", expected), Err(SaveError::Conflict(file.clone())));
        assert_eq!(project.read_text("a"), "old");
    }
    save_file(&file, b"new", content(b"old")).unwrap();
    project.remove("a");
    save_file(&file, b"newer", content(b"new")).unwrap();
    assert_eq!(project.read_text("a"), "newer");
}

#[test]
fn only_one_of_several_concurrent_saves_succeeds() {
    let project = create_project_with_file();
    let file = &project.get_path("a");
    let expected = ExpectedContent::Content(ContentHash::from_bytes(b"old"));
    let saved_bytes: Vec<_> = std::thread::scope(|scope| {
        let save = |byte| scope.spawn(move || save_file(file, &[byte], expected).map(|()| byte));
        [1, 2, 3, 4].map(save).into_iter().flat_map(|save| save.join().unwrap()).collect()
    });
    assert_eq!(saved_bytes, project.read("a"));
}

#[test]
fn a_save_that_fails_at_any_step_leaves_the_old_file_and_nothing_else() {
    let project = create_project_with_file();
    fs::create_dir(project.get_path("a.bak")).unwrap();
    let assert_save_fails = |name, fragments| {
        assert_fails(
            save_file(&project.get_path(name), b"new", ExpectedContent::Anything),
            fragments,
        );
        assert_eq!(project.read_text("a"), "old");
        let mut names = list_file_names(&project.root);
        names.retain(|name| name != ".caffeine");
        assert_eq!(names, ["a", "a.bak"]);
    };
    let too_long = "x".repeat(300);
    assert_save_fails("a.bak", &["not a regular file"]);
    assert_save_fails("nowhere/a", &["cannot write"]);
    assert_save_fails("a", &["cannot create a backup"]);
    assert_save_fails(&too_long, &["cannot replace"]);

    let mut permissions = fs::metadata(project.get_path("a")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.get_path("a"), permissions).unwrap();
    assert_save_fails("a", &["read-only"]);
    assert_fails(write_file(&project.get_path("a"), b"new"), &["read-only"]);
}

#[cfg(unix)]
#[test]
fn a_save_follows_a_symlink_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = create_project_with_file();
    fs::set_permissions(project.get_path("a"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("a", project.get_path("link")).unwrap();
    save_file(&project.get_path("link"), b"new", ExpectedContent::Anything).unwrap();
    assert!(project.get_path("link").is_symlink() && project.read_text("a") == "new");
    assert_eq!(fs::metadata(project.get_path("a")).unwrap().permissions().mode() & 0o777, 0o640);
}

/// Simulates a full disk with the shell's file size limit, by running itself in a subprocess.
#[cfg(unix)]
#[test]
fn a_disk_that_fills_during_a_save_loses_nothing() {
    const FILE: &str = "CAFFEINE_TEST_FULL_DISK_FILE";
    if let Some(file) = std::env::var_os(FILE) {
        let saved = save_file(file.as_ref(), &[0; 100_000], ExpectedContent::Anything);
        return assert_fails(saved, &["cannot write the file"]);
    }
    let project = create_project_with_file();
    let output = std::process::Command::new("sh")
        .args(["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$0" a_disk_that_fills"#])
        .arg(std::env::current_exe().unwrap())
        .env(FILE, project.get_path("a"))
        .output();
    assert_contains_all(String::from_utf8_lossy(&output.unwrap().stdout), &["ok. 1 passed"]);
    assert_eq!(
        (project.read_text("a"), list_file_names(&project.root)),
        ("old".into(), vec!["a".into()])
    );
}

#[test]
fn a_file_over_the_size_limit_is_rejected_before_reading() {
    let project = ProjectDirectory::new();
    fs::File::create(project.get_path("huge")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert_fails(read_file(&project.get_path("huge")).map(drop), &["huge", "2 GiB"]);
}

#[test]
fn text_may_have_a_byte_order_mark_but_no_other_encoding() {
    for bytes in [&b"\xef\xbb\xbf\xc3\xa9"[..], b"\xff\xfe\xe9\0"] {
        assert_eq!(decode_text(bytes).unwrap(), "é");
    }
    assert_fails(decode_text(b"one\ncaf\xe9"), &["line 2", "UTF-8"]);
}
