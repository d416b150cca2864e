//! Finds and replays the journals left by editors that exited without saving.

use std::{
    fs::{self, File},
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
    time::SystemTime,
};

use caffeine_assets::{ContentHash, FileError, FormatError, MAX_FILE_BYTES, parse_json, read_file};
use caffeine_ecs::{EntityId, Registry, Value, World};

use super::{EXTENSION, JournalHeader, PendingWork, PlayChange, VERSION, get_recovery_directory};
use crate::{
    components::settings::EditorCamera,
    document::{edit::Edit, format::SceneSerializer, prefab::PrefabFiles},
};

/// The journal of an editor that exited without saving. It is locked, so only one editor offers it.
#[derive(Debug)]
pub struct Recovery {
    root: PathBuf,
    path: PathBuf,
    file: File,
    /// When its last step was written.
    pub time: SystemTime,
}

/// The result of replaying a journal.
#[derive(Debug)]
pub struct RecoveredScene {
    /// The scene with every completely written step applied, and then the pending edits.
    pub world: World,
    /// The file that was being edited, unless the scene had never been saved.
    pub scene: Option<PathBuf>,
    /// The hash of that file, if it has not changed since the edits began. Otherwise `None`, and
    /// the recovered scene should be saved as a copy.
    pub unchanged_file_hash: Option<ContentHash>,
    /// The error of the first step that failed, other than a truncated last one. Later steps are
    /// skipped.
    pub warning: Option<FileError>,
    /// Whether the file already contains `world`, so that only the fields below are unsaved.
    pub is_scene_saved: bool,
    /// See [`PendingWork::play_changes`].
    pub play_changes: Vec<PlayChange>,
    /// See [`PendingWork::settings`].
    pub settings: Option<Value>,
}

impl Recovery {
    /// Returns the unlocked journals of the project at `root`, newest first.
    pub fn find(root: &Path) -> Vec<Self> {
        let entries = fs::read_dir(get_recovery_directory(root)).into_iter().flatten().flatten();
        let files = entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
            .map(|entry| entry.path());
        let journals = files
            .filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
            .filter_map(|path| {
                let file = File::open(&path).ok()?;
                file.try_lock().ok().filter(|()| path.exists())?;
                Some(Self {
                    root: root.to_owned(),
                    time: file.metadata().ok()?.modified().ok()?,
                    path,
                    file,
                })
            });
        let mut journals: Vec<_> = journals.collect();
        journals.sort_by_key(|journal| std::cmp::Reverse(journal.time));
        journals
    }

    /// Replays the journal. Returns `None` if it has no changes that the scene's file lacks, as
    /// when the editor was killed just after a save.
    pub fn replay(&self, registry: &Registry) -> Result<Option<RecoveredScene>, FileError> {
        let mut bytes = Vec::new();
        let mut file = &self.file;
        let read = std::io::Seek::rewind(&mut file)
            .and_then(|()| file.take(MAX_FILE_BYTES * 2).read_to_end(&mut bytes));
        read.map_err(FileError::io(&self.path, "read the journal"))?;
        let Some(header_end) = bytes.iter().position(|&byte| byte == b'\n') else {
            return Ok(None);
        };
        let to_file_error = |error: FormatError| error.in_file(&self.path);
        let header: JournalHeader =
            parse_json(&String::from_utf8_lossy(&bytes[..header_end]), VERSION)
                .map_err(to_file_error)?;
        let Some((base, steps)) = bytes[header_end + 1..].split_at_checked(header.base_length)
        else {
            return Ok(None);
        };

        let serializer = SceneSerializer::new(registry);
        let mut world = serializer.from_bytes(base).map_err(to_file_error)?.world;
        let (pending, error) = replay_records(steps, &mut world, registry);
        let PendingWork { play_changes, settings, .. } = pending;
        let warning = error.map(to_file_error);

        let scene = header.scene.map(|scene| self.root.join(scene));
        let on_disk = scene.as_deref().and_then(|scene| read_file(scene).ok());
        let saved = on_disk.as_ref().and_then(|bytes| serializer.from_bytes(bytes).ok());
        // The path is untrusted and the next save overwrites it, so it must hold a valid scene.
        let on_disk = on_disk.filter(|_| saved.is_some());
        let is_scene_saved = warning.is_none()
            && saved.is_some_and(|saved| is_same_scene(saved.world, &world, registry));
        if is_scene_saved && play_changes.is_empty() && settings.is_none() {
            return Ok(None);
        }
        let unchanged_file = header
            .file_hash
            .filter(|&hash| on_disk.is_some_and(|bytes| ContentHash::from_bytes(&bytes) == hash));
        Ok(Some(RecoveredScene {
            world,
            scene,
            unchanged_file_hash: unchanged_file,
            warning,
            is_scene_saved,
            play_changes,
            settings,
        }))
    }

    /// Deletes the journal. Dropping it instead leaves the file for the next session.
    pub fn discard(self) -> Result<(), FileError> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            result => result.map_err(FileError::io(&self.path, "delete the journal")),
        }
    }
}

/// Applies the complete lines of `records` to `world`, up to the first that fails. Returns the last
/// pending work, whose edits are applied too, and the error.
fn replay_records(
    records: &[u8],
    world: &mut World,
    registry: &Registry,
) -> (PendingWork, Option<FormatError>) {
    let mut pending = PendingWork::default();
    let mut replay_line = |line: &[u8]| -> Result<(), Box<dyn std::error::Error>> {
        if line.starts_with(b"{") {
            pending = serde_json::from_slice(line)?;
        } else {
            pending.edits.clear();
            Edit::apply_all(&serde_json::from_slice::<Vec<Edit>>(line)?, world, registry)?;
        }
        Ok(())
    };
    let lines = records.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    let error = lines.zip(1..).find_map(|(line, number)| {
        Some(FormatError::at(format_args!("step {number}"), replay_line(line).err()?))
    });
    let error = error.or_else(|| {
        let error = Edit::apply_all(&pending.edits, world, registry).err()?;
        Some(FormatError::at("the edit in progress", error))
    });
    (pending, error)
}

fn is_same_scene(mut saved: World, replayed: &World, registry: &Registry) -> bool {
    let camera = replayed.scene().get::<EditorCamera>().copied().unwrap_or_default();
    saved.insert(EntityId::SCENE, camera).is_ok()
        && PrefabFiles::from_world(replayed).apply_to(&mut saved, registry).is_ok()
        && saved.len() == replayed.len()
        && (saved.scene().subtree().zip(replayed.scene().subtree())).all(|(a, b)| {
            // Also compared as JSON, since the text format does not preserve the value types of an
            // instance's keys.
            let [a, b] = [a, b]
                .map(|entity| crate::document::edit::EntityRecord::from_entity(entity, registry));
            a == b || serde_json::to_string(&a).ok() == serde_json::to_string(&b).ok()
        })
}
