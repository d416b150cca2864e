//! A locked journal file that is open for appending.

use std::{
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use caffeine_assets::AssetId;

use super::EXTENSION;

pub(super) struct JournalFile {
    path: PathBuf,
    file: File,
    /// The length in bytes that is known to be completely written.
    valid_length: u64,
}

impl JournalFile {
    /// Creates a journal with a new name in `directory`, whose content is the concatenated `parts`.
    pub(super) fn create(directory: &Path, parts: &[&[u8]]) -> io::Result<Self> {
        fs::create_dir_all(directory)?;
        let path = directory.join(AssetId::random().to_string()).with_extension(EXTENSION);
        let temporary_path = path.with_extension("tmp");
        let mut journal = Self { path, file: File::create_new(&temporary_path)?, valid_length: 0 };
        // Other editors must never see it unlocked or incomplete.
        let result = (journal.file.lock())
            .and_then(|()| journal.append(parts))
            .and_then(|()| fs::rename(&temporary_path, &journal.path));
        result.inspect_err(|_| _ = fs::remove_file(&temporary_path)).map(|()| journal)
    }

    /// Appends `parts`, and syncs them to disk.
    pub(super) fn append(&mut self, parts: &[&[u8]]) -> io::Result<()> {
        // Truncates any partial write, such as one left by a full disk.
        self.file.set_len(self.valid_length)?;
        self.file.seek(SeekFrom::End(0))?;
        for part in parts {
            self.file.write_all(part)?;
        }
        self.file.sync_data()?;
        self.valid_length = self.file.stream_position()?;
        Ok(())
    }

    pub(super) fn length(&self) -> u64 {
        self.valid_length
    }

    /// Returns whether the path still names this file, with all that was written to it.
    pub(super) fn is_intact(&self) -> bool {
        let Ok((linked, open)) =
            fs::metadata(&self.path).and_then(|linked| Ok((linked, self.file.metadata()?)))
        else {
            return false;
        };
        // `git stash --all` and its `pop` replace the file with a copy.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::ino(&linked)
            != std::os::unix::fs::MetadataExt::ino(&open)
        {
            return false;
        }
        linked.len().min(open.len()) >= self.valid_length
    }

    pub(super) fn remove(self) {
        fs::remove_file(&self.path).ok();
    }
}
