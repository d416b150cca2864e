//! Synchronous asset loading from a project directory or an exported game's data file.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use caffeine_render::Image;

use crate::{
    AssetId,
    asset_type::AssetType,
    catalog::Catalog,
    database::FileListing,
    diagnostic::{FileError, FormatError},
    files::read_file,
    game_data::GameData,
    loading::{AssetLoader, LoadContext, dependencies::Dependencies},
    model::{Model, ModelImport, read_cooked_model, split_embedded_id},
    project_path::{ProjectPath, file_name},
    registry::{AssetRecord, AssetRegistry},
    texture::decode_texture,
};

/// Loads the assets of one [`Catalog`] on the calling thread. It is cheap to clone and send.
///
/// It reads from a project directory or an exported game's data file, with the same paths and ids.
#[derive(Clone, Debug)]
pub struct AssetReader {
    root: Arc<Path>,
    catalog: Arc<Catalog>,
    data: Option<Arc<GameData>>,
}

impl AssetReader {
    pub(crate) fn new(root: &Path, catalog: &Arc<Catalog>) -> Self {
        Self { root: root.into(), catalog: Arc::clone(catalog), data: None }
    }

    /// Opens an exported game's data file. Only its index is read now; a damaged asset is an error
    /// when it is loaded. Models are returned without their embedded images, which are loaded by
    /// id.
    pub fn open_data(path: &Path) -> Result<Self, FileError> {
        let (data, catalog) = GameData::open(path)?;
        Ok(Self { root: path.into(), catalog: catalog.into(), data: Some(data.into()) })
    }

    /// Returns a reader whose only asset is the file at `path`, of type `kind`, and the asset's id.
    /// It is for a file outside any project.
    pub fn open_file(path: &Path, kind: AssetType) -> Result<(Self, AssetId), FileError> {
        let file = path.canonicalize().map_err(FileError::io(path, "read the file"))?;
        let name =
            ProjectPath::default().join(&file_name(&file)).map_err(|error| error.in_file(path))?;
        let id = AssetId::random();
        let listing = FileListing::from_files([(&name, kind, 0)].into_iter());
        let records = [(id, AssetRecord { id, kind, path: name, fingerprint: None })].into();
        let catalog = Catalog::new(&AssetRegistry { records, ..Default::default() }, &listing);
        Ok((Self::new(file.parent().unwrap_or(&file), &catalog.into()), id))
    }

    /// Returns the path of the project directory or of the game's data file.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the catalog of the files and assets that can be read.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Reads the file at `path`. A symbolic link that points outside the project is an error.
    pub fn read(&self, path: &ProjectPath) -> Result<Vec<u8>, FileError> {
        let path = self.catalog.get_stored_path(path);
        match &self.data {
            Some(data) => {
                data.read_file(path).map_err(|error| error.in_file(&path.to_disk_path(&self.root)))
            }
            None => read_file(&path.resolve(&self.root)?),
        }
    }

    /// Reads the file of asset `id`, such as a script, sound or font. Fails unless its type is
    /// `kind`.
    pub fn read_asset(&self, id: AssetId, kind: AssetType) -> Result<Vec<u8>, FileError> {
        self.read(&self.resolve_record(id, kind)?.path)
    }

    /// Returns the last known path of asset `id`, for messages, or [`root`](Self::root) for an
    /// unknown id.
    pub fn get_asset_path(&self, id: AssetId) -> PathBuf {
        let record = self.catalog.record(id).or_else(|| self.catalog.get_embedding_model(id));
        record.map_or_else(|| self.root.to_path_buf(), |record| self.get_record_path(record))
    }

    /// Loads asset `id` with the loader `L`.
    pub fn load<L: AssetLoader>(&self, id: AssetId) -> Result<L::Output, FileError> {
        LoadContext::run_loader::<L>(self, id, &mut Dependencies::default())
    }

    /// Loads a texture, or an image that is embedded in a model.
    pub fn load_texture(&self, id: AssetId) -> Result<Image, FileError> {
        self.load_texture_with_dependencies(id, &mut Dependencies::default())
    }

    /// Loads a model, with its materials' textures as ids.
    pub fn load_model(&self, id: AssetId) -> Result<Model, FileError> {
        self.load_model_with_dependencies(id, &mut Dependencies::default())
    }

    /// Returns the texture assets that the materials of model `id` use, excluding embedded images.
    /// It reads the model's file, but builds no geometry and decodes no image.
    pub fn model_textures(&self, id: AssetId) -> Result<Vec<AssetId>, FileError> {
        let record = self.resolve_record(id, AssetType::Mesh)?;
        if self.data.is_some() {
            let textures = self.load_model(id)?.textures().into_iter();
            return Ok(textures.filter(|&id| self.catalog.record(id).is_some()).collect());
        }
        ModelImport::from_asset(&self.root, &self.catalog, record).list_texture_assets()
    }

    pub(crate) fn is_game_data(&self) -> bool {
        self.data.is_some()
    }

    pub(crate) fn shared_catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub(crate) fn load_model_with_dependencies(
        &self,
        id: AssetId,
        dependencies: &mut Dependencies,
    ) -> Result<Model, FileError> {
        let record = self.resolve_record(id, AssetType::Mesh)?;
        let Some(data) = &self.data else {
            return self.run_import(record, dependencies, |import| import.load_model());
        };
        let model = data.read_cooked_asset(id).and_then(|bytes| read_cooked_model(&bytes));
        model.map_err(|error| error.in_file(&self.get_record_path(record)))
    }

    pub(crate) fn load_texture_with_dependencies(
        &self,
        id: AssetId,
        dependencies: &mut Dependencies,
    ) -> Result<Image, FileError> {
        let record = self.resolve_record(id, AssetType::Texture)?;
        let to_file_error = |error: FormatError| error.in_file(&self.get_record_path(record));
        if record.id == id {
            return decode_texture(&self.read(&record.path)?).map_err(to_file_error);
        }
        let (_, image_index) = split_embedded_id(id);
        let bytes = match &self.data {
            Some(data) => data.read_cooked_asset(id).map_err(to_file_error)?,
            None => self.run_import(record, dependencies, |import| {
                import.read_embedded_image(image_index)
            })?,
        };
        decode_texture(&bytes).map_err(|error| {
            to_file_error(FormatError::at(format_args!("image {image_index}"), error))
        })
    }

    /// Returns the record of the file that contains asset `id`. Fails if the id is unknown, the
    /// file is missing, or the asset's type is not `kind`.
    pub(crate) fn resolve_record(
        &self,
        id: AssetId,
        kind: AssetType,
    ) -> Result<&AssetRecord, FileError> {
        let embedding_model =
            self.catalog.get_embedding_model(id).filter(|_| kind == AssetType::Texture);
        let record = (self.catalog.record(id).or(embedding_model))
            .ok_or_else(|| FileError::new(&self.root, format_args!("no asset has the id {id}")))?;
        let cause = match self.catalog.get_available_record(record.id) {
            Some(_) if record.kind == kind || record.id != id => return Ok(record),
            Some(_) if kind == AssetType::Audio => "the asset is not a sound".into(),
            Some(_) if matches!(kind, AssetType::Custom(_)) => {
                format!("the asset's type is {}, not {}", record.kind.name(), kind.name())
            }
            Some(_) => format!("the asset is not a {}", kind.name().to_lowercase()),
            None => "the file is missing".into(),
        };
        Err(FileError::new(&self.get_record_path(record), cause))
    }

    pub(crate) fn get_record_path(&self, record: &AssetRecord) -> PathBuf {
        record.path.to_disk_path(&self.root)
    }

    fn run_import<T>(
        &self,
        model: &AssetRecord,
        dependencies: &mut Dependencies,
        read: impl FnOnce(&mut ModelImport) -> T,
    ) -> T {
        let mut import = ModelImport::from_asset(&self.root, &self.catalog, model);
        let result = read(&mut import);
        dependencies.extend(import.into_dependencies());
        result
    }
}
