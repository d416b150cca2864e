//! Appends edits to the recovery journal on a background thread.

use std::{
    io,
    path::{Path, PathBuf},
    sync::mpsc::{self, RecvTimeoutError},
    thread::JoinHandle,
    time::Duration,
};

use caffeine_assets::FileError;
use serde::Serialize;

use super::{
    JournalHeader, PendingWork, SceneBase, VERSION, file::JournalFile, get_recovery_directory,
};
use crate::document::edit::Edit;

/// The interval between checks that the journal and the scene's file still exist.
const CHECK_INTERVAL: Duration = Duration::from_millis(400);
/// A journal smaller than this is not rewritten to drop its superseded records.
const MIN_COMPACTION_BYTES: u64 = 1 << 20;

/// Writes an editor's steps to `.caffeine/recovery/` on a background thread.
///
/// The file exists while there are steps or pending work, or while the scene's own file is missing.
/// If it is deleted meanwhile, it is written again.
///
/// Dropping it leaves the file for the next editor to recover. Call [`restart`](Self::restart) once
/// the edits are saved, or [`discard`](Self::discard) to abandon them.
pub struct Journal {
    worker: Option<(mpsc::Sender<JournalCommand>, JoinHandle<()>)>,
    failures: mpsc::Receiver<FileError>,
}

enum JournalCommand {
    Restart(SceneBase),
    Append(Vec<Edit>),
    SetPending(PendingWork),
    Discard,
    Flush(mpsc::Sender<bool>),
}

impl Journal {
    /// Creates a journal for the project at `root`. It writes nothing until it has a base.
    pub fn new(root: &Path) -> Self {
        let (sender, messages) = mpsc::channel();
        let (failure_sender, failures) = mpsc::channel();
        let mut writer = JournalWriter { root: root.to_owned(), ..JournalWriter::default() };
        let thread = std::thread::spawn(move || {
            loop {
                let first = messages.recv_timeout(CHECK_INTERVAL);
                let is_disconnected = matches!(first, Err(RecvTimeoutError::Disconnected));
                let mut flush_requests = Vec::new();
                for message in first.into_iter().chain(messages.try_iter()) {
                    match message {
                        JournalCommand::Restart(base) => writer.restart(base),
                        JournalCommand::Append(edits) => writer.append(&edits),
                        JournalCommand::SetPending(pending) => writer.set_pending(pending),
                        JournalCommand::Discard => writer.discard(),
                        JournalCommand::Flush(reply_sender) => flush_requests.push(reply_sender),
                    }
                }
                if let Some(failure) = writer.synchronize() {
                    failure_sender.send(failure).ok();
                }
                for reply_sender in flush_requests {
                    reply_sender.send(!writer.has_failed).ok();
                }
                if is_disconnected {
                    break;
                }
            }
        });
        Self { worker: Some((sender, thread)), failures }
    }

    /// Discards all steps and the pending edits. Later steps apply to `base`.
    pub fn restart(&self, base: SceneBase) {
        self.send(JournalCommand::Restart(base));
    }

    /// Appends one step: a batch of edits that were applied together. It supersedes the pending
    /// edits.
    pub fn append(&self, edits: Vec<Edit>) {
        self.send(JournalCommand::Append(edits));
    }

    /// Replaces the pending work.
    pub fn set_pending(&self, pending: PendingWork) {
        self.send(JournalCommand::SetPending(pending));
    }

    /// Discards all steps and pending work, and deletes the file even if the scene's is missing.
    pub fn discard(&self) {
        self.send(JournalCommand::Discard);
    }

    /// Blocks until queued writes finish, and returns whether all steps are on disk.
    pub fn flush(&self) -> bool {
        let (reply_sender, reply_receiver) = mpsc::channel();
        self.send(JournalCommand::Flush(reply_sender));
        reply_receiver.recv().unwrap_or(false)
    }

    /// Returns a write error, once per run of consecutive failures. The write is retried.
    pub fn take_failure(&self) -> Option<FileError> {
        self.failures.try_recv().ok()
    }

    fn send(&self, message: JournalCommand) {
        if let Some((sender, _)) = &self.worker {
            sender.send(message).ok();
        }
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}

#[derive(Default)]
struct JournalWriter {
    root: PathBuf,
    base: Option<SceneBase>,
    /// Every serialized step since `base`, so that the file can be written again.
    steps: Vec<u8>,
    pending: PendingWork,
    file: Option<JournalFile>,
    /// The length of the prefix of `steps` that `file` contains, or `None` if it has another base.
    written_length: Option<usize>,
    /// Whether `pending` differs from what a replay of `file` and the unwritten steps would give.
    has_pending_changed: bool,
    /// Whether the work was discarded, so that a missing scene file needs no journal.
    is_discarded: bool,
    has_failed: bool,
}

impl JournalWriter {
    fn restart(&mut self, base: SceneBase) {
        self.base = Some(base);
        self.is_discarded = false;
        self.clear_steps();
    }

    fn discard(&mut self) {
        self.pending = PendingWork::default();
        self.is_discarded = true;
        self.clear_steps();
    }

    fn clear_steps(&mut self) {
        self.steps = Vec::new();
        self.pending.edits.clear();
        self.written_length = None;
        self.has_failed = false;
    }

    fn append(&mut self, edits: &[Edit]) {
        write_json_line(&mut self.steps, edits);
        self.pending.edits.clear();
    }

    fn set_pending(&mut self, pending: PendingWork) {
        self.has_pending_changed |= self.pending != pending;
        self.pending = pending;
    }

    /// Brings the file up to date. Returns an error only if the previous attempt succeeded.
    fn synchronize(&mut self) -> Option<FileError> {
        let failure = self.try_synchronize().err();
        let had_failed = std::mem::replace(&mut self.has_failed, failure.is_some());
        let error = failure.filter(|_| !had_failed)?;
        let directory = get_recovery_directory(&self.root);
        Some(FileError::io(&directory, "write the crash recovery journal")(error))
    }

    fn try_synchronize(&mut self) -> io::Result<()> {
        let Some(base) = self.base.as_ref().filter(|base| self.is_file_needed(base)) else {
            if let Some(file) = self.file.take() {
                file.remove();
            }
            return Ok(());
        };
        let written_length =
            self.written_length.filter(|_| self.file.as_ref().is_some_and(JournalFile::is_intact));
        if written_length == Some(self.steps.len()) && !self.has_pending_changed {
            return Ok(());
        }
        let mut pending_line = Vec::new();
        if self.has_pending_changed || !self.pending.is_empty() {
            write_json_line(&mut pending_line, &self.pending);
        }
        let live_length = (base.bytes.len() + self.steps.len() + pending_line.len()) as u64;
        match self.file.as_mut().zip(written_length) {
            Some((file, written_length))
                if file.length() < MIN_COMPACTION_BYTES.max(live_length * 4) =>
            {
                let pending_line = if self.has_pending_changed { &pending_line[..] } else { &[] };
                file.append(&[&self.steps[written_length..], pending_line])?;
            }
            _ => {
                let header = serialize_header(&self.root, base);
                let parts = [&header[..], &base.bytes[..], &self.steps[..], &pending_line[..]];
                let file = JournalFile::create(&get_recovery_directory(&self.root), &parts)?;
                if let Some(old_file) = self.file.replace(file) {
                    old_file.remove();
                }
            }
        }
        self.written_length = Some(self.steps.len());
        self.has_pending_changed = false;
        Ok(())
    }

    /// Returns whether the editor has data that is in no other file.
    fn is_file_needed(&self, base: &SceneBase) -> bool {
        // A project that was deleted as a whole is not recreated unless it has unsaved changes.
        let is_scene_missing =
            || base.path.as_ref().is_some_and(|path| !path.exists()) && self.root.exists();
        !self.steps.is_empty()
            || !self.pending.is_empty()
            || (!self.is_discarded && is_scene_missing())
    }
}

fn serialize_header(root: &Path, base: &SceneBase) -> Vec<u8> {
    let to_relative =
        |path: &PathBuf| path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned();
    let header = JournalHeader {
        format_version: VERSION,
        scene: base.path.as_ref().map(to_relative),
        file_hash: base.file_hash,
        base_length: base.bytes.len(),
    };
    let mut line = Vec::new();
    write_json_line(&mut line, &header);
    line
}

fn write_json_line(output: &mut Vec<u8>, record: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(&mut *output, record).expect("serializing a record to JSON cannot fail");
    output.push(b'\n');
}
