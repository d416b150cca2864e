//! Lists and resolves the merge conflicts of a project's manifest.

use std::ops::Range;

use caffeine_assets::FileError;

use super::{Project, manifest::Manifest};
use crate::document::conflict::{ConflictChoice, MergeConflict, resolution::resolve_each};

impl Project {
    /// Returns the unresolved merge conflicts of the manifest.
    pub fn list_merge_conflicts(&self) -> Vec<MergeConflict> {
        self.manifest.list_conflicts()
    }

    /// Returns a copy in which the conflicts at `indices` are resolved with `choice`. Pass it to
    /// [`replace_manifest`](Self::replace_manifest) to save it.
    pub fn resolve_conflicts(
        &self,
        indices: Range<usize>,
        choice: ConflictChoice,
    ) -> Result<Self, FileError> {
        let mut conflicts = self.list_merge_conflicts();
        let manifest = self.manifest.to_value().and_then(|mut value| {
            resolve_each(&mut conflicts, indices, choice, |conflict, side| {
                conflict.apply_to_value(&mut value, side, None)
            })?;
            Manifest::from_value(value, &conflicts)
        });
        Ok(Self {
            manifest: manifest.map_err(|error| error.in_file(&self.manifest_path))?,
            ..self.clone()
        })
    }

    /// Saves the manifest of `other` as this project's.
    pub fn replace_manifest(&mut self, other: Self) -> Result<(), FileError> {
        self.update_manifest(|manifest| {
            *manifest = other.manifest;
            Ok(())
        })
    }
}
