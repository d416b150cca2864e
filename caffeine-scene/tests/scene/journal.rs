//! Tests for the edit journal and crash recovery.

use std::{fs, path::Path};

use caffeine_assets::ContentHash;
use caffeine_scene::{
    Edit, Journal, PendingWork, RecoveredScene, Recovery, SceneBase, builtin_registry,
};

use crate::{id, load, make_scene_json, save};

/// Writes a one-entity scene in `root`, and returns a journal of three renames of that entity.
fn create_journal(root: &Path) -> Journal {
    let path = root.join("Main.caffeine.scene");
    let text = save(&load(&make_scene_json(r#"{"id": #1, "name": "0"}"#)));
    fs::write(&path, &text).unwrap();
    let journal = Journal::new(root);
    journal.restart(SceneBase {
        path: Some(path),
        file_hash: Some(ContentHash::from_bytes(text.as_bytes())),
        bytes: text.into_bytes().into(),
    });
    for step in 1..=3 {
        journal.append(vec![Edit::Rename { entity: id(1), name: step.to_string() }]);
    }
    assert!(journal.flush());
    journal
}

fn replay_journal(root: &Path) -> Option<RecoveredScene> {
    Recovery::find(root).pop().unwrap().replay(&builtin_registry()).unwrap()
}

#[test]
fn journal_is_recoverable_only_after_unlock_and_by_one_editor() {
    let root = tempfile::tempdir().unwrap();
    let journal = create_journal(root.path());
    assert!(Recovery::find(root.path()).is_empty());
    drop(journal);
    let recoveries = Recovery::find(root.path());
    assert_eq!((recoveries.len(), Recovery::find(root.path()).len()), (1, 0));
    drop(recoveries);
    let recovered = replay_journal(root.path()).unwrap();
    assert_eq!(
        (recovered.world.entity(id(1)).unwrap().name(), recovered.unchanged_file_hash.is_some()),
        ("3", true)
    );
}

#[test]
fn truncated_journal_replays_complete_entries() {
    let root = tempfile::tempdir().unwrap();
    drop(create_journal(root.path()));
    let path = fs::read_dir(root.path().join(".caffeine/recovery"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let bytes = fs::read(&path).unwrap();
    let mut names: Vec<_> = (0..=bytes.len())
        .map(|length| {
            fs::write(&path, &bytes[..length]).unwrap();
            replay_journal(root.path())
                .map(|recovered| recovered.world.entity(id(1)).unwrap().name().to_owned())
        })
        .collect();
    names.dedup();
    assert_eq!(
        names.iter().map(Option::as_deref).collect::<Vec<_>>(),
        [None, Some("1"), Some("2"), Some("3")]
    );
}

#[test]
fn edits_are_recovered_after_file_changes_unless_already_saved() {
    let root = tempfile::tempdir().unwrap();
    drop(create_journal(root.path()));
    let path = root.path().join("Main.caffeine.scene");
    fs::write(&path, make_scene_json(r#"{"id": #2}"#)).unwrap();
    let recovered = replay_journal(root.path()).unwrap();
    assert_eq!(
        (recovered.world.entity(id(1)).unwrap().name(), recovered.unchanged_file_hash),
        ("3", None)
    );
    fs::write(&path, save(&recovered.world)).unwrap();
    assert!(replay_journal(root.path()).is_none());
}

#[test]
fn write_failure_is_reported_once_and_retried() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join(".caffeine"), "in the way").unwrap();
    let journal = Journal::new(root.path());
    let rename = |name: &str| vec![Edit::Rename { entity: id(1), name: name.into() }];
    journal.restart(SceneBase {
        path: None,
        file_hash: None,
        bytes: make_scene_json(r#"{"id": #1}, {"id": #2}"#).into_bytes().into(),
    });
    journal.append(vec![Edit::Despawn { entity: id(2) }]);
    assert!(!journal.flush());
    journal.append(rename("a"));
    assert!(
        !journal.flush() && journal.take_failure().is_some() && journal.take_failure().is_none()
    );
    fs::remove_file(root.path().join(".caffeine")).unwrap();
    journal.append(rename("b"));
    drop(journal);
    assert_eq!(
        replay_journal(root.path())
            .unwrap()
            .world
            .entities()
            .map(|entity| entity.name())
            .collect::<Vec<_>>(),
        ["b"]
    );
}

#[test]
fn recovery_ignores_base_path_that_is_not_a_scene() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().join("Game");
    let notes = directory.path().join("notes.txt");
    fs::write(&notes, "mine").unwrap();
    let journal = Journal::new(&root);
    journal.restart(SceneBase {
        path: Some(notes),
        file_hash: Some(ContentHash::from_bytes(b"mine")),
        bytes: make_scene_json("").into_bytes().into(),
    });
    journal.append(Vec::new());
    drop(journal);
    assert_eq!(replay_journal(&root).unwrap().unchanged_file_hash, None);
}

fn create_pending_rename(name: String) -> PendingWork {
    PendingWork { edits: vec![Edit::Rename { entity: id(1), name }], ..PendingWork::default() }
}

#[test]
fn pending_edits_are_superseded_by_a_later_step() {
    let root = tempfile::tempdir().unwrap();
    let journal = create_journal(root.path());
    journal.set_pending(create_pending_rename("pending".into()));
    assert!(journal.flush());
    journal.append(vec![Edit::Rename { entity: id(1), name: "committed".into() }]);
    drop(journal);
    let recovered = replay_journal(root.path()).unwrap();
    assert_eq!(recovered.world.entity(id(1)).unwrap().name(), "committed");
}

#[test]
fn superseded_pending_work_does_not_grow_the_journal_without_limit() {
    let root = tempfile::tempdir().unwrap();
    let journal = create_journal(root.path());
    for index in 0..30 {
        journal.set_pending(create_pending_rename(format!("{index:0>60000}").repeat(2)));
        assert!(journal.flush());
    }
    drop(journal);
    let entries = fs::read_dir(root.path().join(".caffeine/recovery")).unwrap();
    let total_bytes: u64 = entries.map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
    assert!(total_bytes < 1_300_000, "{total_bytes}");
    let recovered = replay_journal(root.path()).unwrap();
    assert!(recovered.world.entity(id(1)).unwrap().name().ends_with("29"));
}

#[test]
fn deleted_journal_is_rewritten_with_every_step() {
    let root = tempfile::tempdir().unwrap();
    let journal = create_journal(root.path());
    fs::remove_dir_all(root.path().join(".caffeine")).unwrap();
    journal.append(Vec::new());
    drop(journal);
    assert_eq!(replay_journal(root.path()).unwrap().world.entity(id(1)).unwrap().name(), "3");
}
