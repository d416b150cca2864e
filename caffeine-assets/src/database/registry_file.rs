//! Loads, locks and saves the registry file, and rebuilds it when it is missing or damaged.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use crate::{
    DATA_DIRECTORY,
    diagnostic::{Diagnostic, FileError},
    files::{
        ExpectedContent, FileStamp, WriteCause, decode_lossy, decode_text, get_backup_path,
        read_file, save_file_with_cause,
    },
    registry::AssetRegistry,
};

/// The in-memory registry, synchronized with its file, which git and other editors also write.
pub(super) struct RegistryFile {
    root: PathBuf,
    path: PathBuf,
    pub(super) registry: AssetRegistry,
    /// The file's content when it was last read or written, or `None` if it was missing or damaged.
    saved_registry: Option<AssetRegistry>,
    /// Whether the file has an older format version, and so must be rewritten even if no record
    /// changed.
    is_outdated: bool,
    stamp: Option<FileStamp>,
}

impl RegistryFile {
    pub(super) fn open(root: &Path, diagnostics: &mut Vec<Diagnostic>) -> Result<Self, FileError> {
        let path = root.join(AssetRegistry::PATH);
        let mut file = Self {
            root: root.to_owned(),
            path,
            registry: AssetRegistry::default(),
            saved_registry: None,
            is_outdated: false,
            stamp: None,
        };
        file.reload(diagnostics).map(|()| file)
    }

    /// Locks the registry against other editors until the returned file is dropped. Returns `None`
    /// if locking fails, as in a read-only project, which needs no lock.
    pub(super) fn lock(&self) -> Option<File> {
        let cache_directory = self.root.join(DATA_DIRECTORY).join("cache");
        // Not `create_dir_all`, which would recreate a project that was moved or deleted.
        fs::create_dir(self.root.join(DATA_DIRECTORY)).ok();
        fs::create_dir(&cache_directory).ok();
        let lock = File::options()
            .append(true)
            .create(true)
            .open(cache_directory.join("registry.lock"))
            .ok()?;
        lock.lock().ok().map(|()| lock)
    }

    /// Returns whether the file was modified externally.
    pub(super) fn is_stale(&self) -> bool {
        FileStamp::from_path(&self.path) != self.stamp
    }

    pub(super) fn is_saved(&self) -> bool {
        !self.is_outdated && self.saved_registry.as_ref() == Some(&self.registry)
    }

    /// Reads the records from the file. In-memory records that it lacks are kept if their files
    /// exist, since an open scene may use them.
    pub(super) fn reload(&mut self, diagnostics: &mut Vec<Diagnostic>) -> Result<(), FileError> {
        let stamp = FileStamp::from_path(&self.path);
        let bytes = stamp.map(|_| read_file(&self.path)).transpose()?;
        let parsed = bytes
            .as_ref()
            .map(|bytes| decode_text(bytes).and_then(|text| AssetRegistry::parse(&text)));
        let text = decode_lossy(bytes.as_deref().unwrap_or_default());
        self.saved_registry = match parsed {
            Some(Err(error)) if AssetRegistry::is_rejected(&text) => {
                return Err(error.in_file(&self.path));
            }
            Some(Err(mut error)) => {
                error.cause += ". The registry is rebuilt from its intact records and the ids stored in scenes";
                diagnostics.push(Diagnostic::warning(error.in_file(&self.path)));
                None
            }
            parsed => parsed.and_then(Result::ok),
        };
        let mut registry = self.saved_registry.clone().unwrap_or_else(|| {
            let backup = read_file(&get_backup_path(&self.path)).unwrap_or_default();
            let mut recovered = AssetRegistry::recover_records(&decode_lossy(&backup));
            recovered.records.extend(AssetRegistry::recover_records(&text).records);
            recovered.records.extend(self.registry.records.clone());
            recovered
        });
        for (id, record) in std::mem::take(&mut self.registry.records) {
            if !registry.records.contains_key(&id) && record.path.to_disk_path(&self.root).is_file()
            {
                registry.records.insert(id, record);
            }
        }
        self.registry = registry;
        self.stamp = stamp;
        self.is_outdated = AssetRegistry::is_outdated(&text);
        Ok(())
    }

    /// Writes the file if it is outdated or its records differ from those in memory.
    pub(super) fn save(&mut self) -> Result<(), FileError> {
        if !self.is_saved() {
            let text = self.registry.to_text();
            let cause = WriteCause::RegistryUpdate;
            save_file_with_cause(&self.path, text.as_bytes(), ExpectedContent::Anything, cause)?;
            self.saved_registry = Some(self.registry.clone());
            self.stamp = FileStamp::from_path(&self.path);
            self.is_outdated = false;
        }
        Ok(())
    }
}
