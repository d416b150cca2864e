//! [`LoadContext`], through which a loader reads files, and which records them as dependencies.

use std::panic::{AssertUnwindSafe, catch_unwind};

use caffeine_render::Image;

use super::{AssetLoader, dependencies::Dependencies};
use crate::{
    AssetId, diagnostic::FileError, files::decode_text, model::Model, project_path::ProjectPath,
    reader::AssetReader, registry::AssetRecord,
};

/// The maximum nesting of [`LoadContext::load`]. It turns a cycle of assets into an error.
const MAX_LOAD_DEPTH: usize = 32;

/// The input of an [`AssetLoader`]. It reads from a project or from an exported game's data file.
pub struct LoadContext<'a> {
    reader: &'a AssetReader,
    id: AssetId,
    record: &'a AssetRecord,
    dependencies: &'a mut Dependencies,
    depth: usize,
}

impl LoadContext<'_> {
    /// Runs `L` on asset `id`, and adds what it reads to `dependencies`.
    pub(crate) fn run_loader<L: AssetLoader>(
        reader: &AssetReader,
        id: AssetId,
        dependencies: &mut Dependencies,
    ) -> Result<L::Output, FileError> {
        Self::run_at_depth::<L>(reader, id, dependencies, 0)
    }

    fn run_at_depth<L: AssetLoader>(
        reader: &AssetReader,
        id: AssetId,
        dependencies: &mut Dependencies,
        depth: usize,
    ) -> Result<L::Output, FileError> {
        let record = reader.resolve_record(id, L::ASSET_TYPE).inspect_err(|_| {
            dependencies.add_content(id);
        })?;
        dependencies.add_content(record.id);
        let mut context = LoadContext { reader, id, record, dependencies, depth };
        let result =
            catch_unwind(AssertUnwindSafe(|| L::load(&mut context))).unwrap_or_else(|_| {
                Err(context.create_error("cannot load the asset: the decoder panicked"))
            });
        if result.is_err() {
            // The file may have been moved since the scan, which does not change its fingerprint.
            context.dependencies.add_asset(record.id);
        }
        result
    }

    /// Returns the id of the asset that is being loaded.
    pub fn id(&self) -> AssetId {
        self.id
    }

    /// Returns the record of the asset's file. For an embedded image, it is the model's.
    pub fn record(&self) -> &AssetRecord {
        self.record
    }

    /// Returns the underlying reader. Files that are read through it are not dependencies.
    pub fn reader(&self) -> &AssetReader {
        self.reader
    }

    /// Creates an error that names the asset's file.
    pub fn create_error(&self, cause: impl ToString) -> FileError {
        FileError::new(&self.reader.get_record_path(self.record), cause)
    }

    /// Reads the asset's file.
    pub fn read_bytes(&self) -> Result<Vec<u8>, FileError> {
        self.reader.read(&self.record.path)
    }

    /// Reads the asset's file as text.
    pub fn read_text(&self) -> Result<String, FileError> {
        let bytes = self.read_bytes()?;
        let text = decode_text(&bytes).map(String::from);
        text.map_err(|error| error.in_file(&self.reader.get_record_path(self.record)))
    }

    /// Reads another file of the project, which need not be an asset. An export includes it.
    pub fn read_file(&mut self, path: &ProjectPath) -> Result<Vec<u8>, FileError> {
        self.dependencies.add_path(path);
        if let Some(id) = self.reader.catalog().id_of(path) {
            self.dependencies.add_content(id);
        }
        self.reader.read(path)
    }

    /// Returns the id of the asset at `path`, without reading it. An export includes it.
    pub fn resolve_asset(&mut self, path: &ProjectPath) -> Result<AssetId, FileError> {
        self.dependencies.add_path(path);
        let id = self.reader.catalog().id_of(path);
        id.ok_or_else(|| self.create_error(format_args!("there is no asset at {path}")))
    }

    /// Loads another asset with the loader `L`. An export includes it.
    pub fn load<L: AssetLoader>(&mut self, id: AssetId) -> Result<L::Output, FileError> {
        if self.depth == MAX_LOAD_DEPTH {
            return Err(self.create_error(format_args!(
                "cannot load asset {id}: dependencies form a cycle, or nest over {MAX_LOAD_DEPTH} deep"
            )));
        }
        Self::run_at_depth::<L>(self.reader, id, self.dependencies, self.depth + 1)
    }

    pub(super) fn decode_image(&mut self) -> Result<Image, FileError> {
        self.reader.load_texture_with_dependencies(self.id, self.dependencies)
    }

    pub(super) fn import_model(&mut self) -> Result<Model, FileError> {
        self.reader.load_model_with_dependencies(self.id, self.dependencies)
    }
}
