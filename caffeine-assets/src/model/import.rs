//! The format-independent part of a model import: file references, embedded images and warnings.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use super::{
    EmbeddedImage, Model, caf, collect_textures, compute_embedded_id, gltf,
    image_traits::ImageTraits,
    link_cache::{LinkCache, LinkTarget},
    path_resolver::PathResolver,
    wavefront,
};
use crate::{
    AssetId,
    asset_type::AssetType,
    caf::CafKind,
    catalog::Catalog,
    diagnostic::{FileError, FormatError},
    files::{MAX_FILE_BYTES, read_file},
    loading::dependencies::Dependencies,
    project_path::{ProjectPath, has_suffix},
    registry::{AssetRecord, Fingerprint},
    texture::decode_texture,
};

/// Further warnings are counted but not listed.
const MAX_WARNINGS: usize = 50;
/// The image index of the first external texture that is embedded because it has no asset id. No
/// model has this many images of its own.
const FIRST_EXTERNAL_IMAGE_INDEX: u32 = 1 << 31;

/// The state of one model import. The format readers use it to resolve files and report warnings.
pub(crate) struct ModelImport<'a> {
    pub(super) id: AssetId,
    pub(super) path: ProjectPath,
    resolver: PathResolver<'a>,
    /// Resolved textures, keyed by the referencing file and the reference.
    textures: HashMap<(ProjectPath, String), Option<AssetId>>,
    images: BTreeMap<AssetId, EmbeddedImage>,
    /// The images that were classified. `None` if this import must not decode images.
    image_traits: Option<HashMap<AssetId, Option<ImageTraits>>>,
    /// The referenced files that were found.
    referenced_files: BTreeSet<ProjectPath>,
    /// The total bytes read and embedded. It is limited, since a small file can reference a large
    /// one many times.
    loaded_byte_count: u64,
    warnings: Vec<FileError>,
    omitted_warning_count: usize,
}

enum ModelFormat {
    Obj,
    Gltf,
    Caf,
}

impl<'a> ModelImport<'a> {
    /// Creates an import of the asset `model` in the project at `root`.
    pub(crate) fn from_asset(root: &Path, catalog: &'a Catalog, model: &AssetRecord) -> Self {
        let resolver =
            PathResolver::new(root.to_owned(), Some(catalog), LinkCache::load(root, model.id));
        Self::new(model.id, model.path.clone(), resolver)
    }

    /// Creates an import of the file at `path`, without a catalog.
    pub(super) fn from_path(path: &Path) -> Result<Self, FileError> {
        let canonical_path =
            fs::canonicalize(path).map_err(FileError::io(path, "read the file"))?;
        let root = crate::files::find_project_root(&canonical_path)
            .or(canonical_path.parent())
            .unwrap_or(&canonical_path);
        let project_path = ProjectPath::from_disk_path(root, &canonical_path)
            .ok_or_else(|| FileError::new(path, "the file name is not a valid project path"))?;
        let resolver = PathResolver::new(root.to_owned(), None, LinkCache::default());
        Ok(Self::new(AssetId::from_bits(0), project_path, resolver))
    }

    fn new(id: AssetId, path: ProjectPath, mut resolver: PathResolver<'a>) -> Self {
        resolver.dependencies.add_name(path.name());
        Self {
            id,
            path,
            resolver,
            textures: HashMap::new(),
            images: BTreeMap::new(),
            image_traits: Some(HashMap::new()),
            referenced_files: BTreeSet::new(),
            loaded_byte_count: 0,
            warnings: Vec::new(),
            omitted_warning_count: 0,
        }
    }

    /// Loads the geometry, materials, nodes and embedded images.
    pub(crate) fn load_model(&mut self) -> Result<Model, FileError> {
        let (mesh, nodes) = self.read_model_file(|import, format, bytes| match format {
            ModelFormat::Obj => wavefront::read_model(import, bytes),
            ModelFormat::Gltf => gltf::read_model(import, bytes),
            ModelFormat::Caf => caf::read_model(import, bytes),
        })?;
        let mut warnings = std::mem::take(&mut self.warnings);
        let file = self.path.to_disk_path(&self.resolver.root);
        if self.omitted_warning_count > 0 {
            let count = self.omitted_warning_count;
            warnings
                .push(FileError::new(&file, format_args!("{count} more warnings were omitted")));
        }
        if mesh.parts.is_empty() {
            warnings
                .push(FileError::new(&file, "the model has no faces, so there is nothing to draw"));
        }
        let images = std::mem::take(&mut self.images).into_values().collect();
        Ok(Model { mesh, nodes, images, warnings })
    }

    /// Returns the texture assets that the model uses, without building its geometry.
    pub(crate) fn list_texture_assets(&mut self) -> Result<Vec<AssetId>, FileError> {
        self.image_traits = None;
        let materials = self.read_model_file(|import, format, bytes| match format {
            ModelFormat::Obj => wavefront::read_materials(import, bytes),
            ModelFormat::Gltf => gltf::read_materials(import, bytes),
            ModelFormat::Caf => Ok(Vec::new()),
        })?;
        Ok(collect_textures(materials)
            .into_iter()
            .filter(|id| !self.images.contains_key(id))
            .collect())
    }

    /// Returns the bytes of the embedded image `image_index`, without building the model's
    /// geometry.
    pub(crate) fn read_embedded_image(&mut self, image_index: u32) -> Result<Vec<u8>, FileError> {
        self.read_model_file(|import, format, bytes| {
            let image = match format {
                ModelFormat::Obj => None,
                ModelFormat::Gltf => gltf::read_image(import, bytes, image_index)?,
                ModelFormat::Caf => caf::read_image(bytes, image_index)?,
            };
            image.ok_or_else(|| {
                FormatError::new(format_args!("the model has no embedded image {image_index}"))
            })
        })
    }

    /// Returns the files that were resolved while loading the model, even if the load fails. Each
    /// is paired with its path relative to the model, or with its file name if it is outside the
    /// model's directory.
    pub(super) fn into_referenced_files(mut self) -> Vec<(PathBuf, PathBuf)> {
        self.load_model().ok();
        let directory = self.path.parent().unwrap_or_default();
        let project_root = ProjectPath::default();
        let to_relative_path = |path: &ProjectPath| {
            path.replace_prefix(&directory, &project_root)
                .unwrap_or_else(|| project_root.join_file_name(path))
                .to_disk_path(Path::new(""))
        };
        self.referenced_files
            .iter()
            .map(|path| (path.to_disk_path(&self.resolver.root), to_relative_path(path)))
            .collect()
    }

    pub(crate) fn into_dependencies(self) -> Dependencies {
        self.resolver.dependencies
    }

    fn read_model_file<T>(
        &mut self,
        read: impl FnOnce(&mut Self, ModelFormat, &[u8]) -> Result<T, FormatError>,
    ) -> Result<T, FileError> {
        let file = self.path.to_disk_path(&self.resolver.root);
        let name = self.path.name();
        let bytes = read_file(&file)?;
        let format = match AssetType::from_name(name) {
            Some(AssetType::Mesh) if has_suffix(name, ".obj") => ModelFormat::Obj,
            Some(AssetType::Mesh) => ModelFormat::Gltf,
            _ if CafKind::is_caf(&bytes) => ModelFormat::Caf,
            _ => {
                return Err(FileError::new(
                    &file,
                    "unsupported format: not an OBJ, glTF or .caf model",
                ));
            }
        };
        let result = read(self, format, &bytes).map_err(|error| error.in_file(&file));
        self.resolver.link_cache.save();
        result
    }

    /// Reports a warning in the model's own file.
    pub(super) fn warn(&mut self, error: FormatError) {
        self.warn_in_file(&self.path.clone(), error);
    }

    pub(super) fn warn_in_file(&mut self, file: &ProjectPath, error: FormatError) {
        let warning = error.in_file(&file.to_disk_path(&self.resolver.root));
        if self.warnings.len() == MAX_WARNINGS {
            self.omitted_warning_count += 1;
        } else if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Returns whether `reference` resolves to a file relative to the model, without a fallback
    /// search.
    pub(super) fn is_file(&mut self, reference: &str) -> bool {
        self.resolver.resolve_literal(&self.path.parent().unwrap_or_default(), reference).is_some()
    }

    /// Reads the MTL file or buffer that the model references at `location`. If it is missing, the
    /// model's own stem with `extension` is tried, in case both were renamed.
    pub(super) fn read_companion_file(
        &mut self,
        location: &str,
        reference: &str,
        extension: Option<&str>,
    ) -> Result<(ProjectPath, Vec<u8>), FormatError> {
        let model = self.path.clone();
        let renamed =
            extension.map(|extension| format!("{}{extension}", model.stem_and_extension().0));
        let path = self.resolve_reference(&model, location, reference, renamed.as_deref())?;
        let bytes = self.read_referenced_file(location, &path)?;
        self.resolver
            .link_cache
            .insert(reference, LinkTarget::File(path.clone(), Fingerprint::from_bytes(&bytes)));
        Ok((path, bytes))
    }

    /// Returns the id of the texture that the file `from` references at `location`. On failure,
    /// reports a warning and returns `None`.
    pub(super) fn resolve_texture(
        &mut self,
        from: &ProjectPath,
        location: &str,
        reference: &str,
    ) -> Option<AssetId> {
        let key = (from.clone(), reference.to_owned());
        if let Some(&cached_id) = self.textures.get(&key) {
            return cached_id;
        }
        let found = self.find_texture(from, location, reference);
        let id = found.map_err(|error| self.warn_in_file(from, error)).ok();
        self.textures.insert(key, id);
        id
    }

    fn find_texture(
        &mut self,
        from: &ProjectPath,
        location: &str,
        reference: &str,
    ) -> Result<AssetId, FormatError> {
        let path = self.resolve_reference(from, location, reference, None)?;
        let unsupported_error =
            || FormatError::at(location, format_args!("{path} is not a PNG, JPEG or .caf image"));
        let Some(catalog) = self.resolver.catalog else {
            let bytes = self.read_referenced_file(location, &path)?;
            if AssetType::from_name_and_bytes(path.name(), &bytes) != AssetType::Texture {
                return Err(unsupported_error());
            }
            return self.embed_image(
                FIRST_EXTERNAL_IMAGE_INDEX + self.textures.len() as u32,
                path.name(),
                &bytes,
            );
        };
        let record = catalog.id_of(&path).and_then(|id| catalog.record(id));
        let id = record
            .filter(|record| record.kind == AssetType::Texture)
            .ok_or_else(unsupported_error)?
            .id;
        self.resolver.link_cache.insert(reference, LinkTarget::Asset(id));
        Ok(id)
    }

    /// Decodes and classifies the resolved texture `id`, and makes the model depend on its content.
    /// Returns `None` if it cannot be decoded, or if only the model's textures are being listed.
    pub(super) fn classify_image(&mut self, id: AssetId) -> Option<ImageTraits> {
        if let Some(&cached_traits) = self.image_traits.as_ref()?.get(&id) {
            return cached_traits;
        }
        let image = match self.images.get(&id) {
            Some(embedded) => decode_texture(&embedded.bytes),
            None => {
                self.resolver.dependencies.add_content(id);
                let path = &self.resolver.catalog?.record(id)?.path;
                self.read_referenced_file("", path).and_then(|bytes| decode_texture(&bytes))
            }
        };
        let traits = image.ok().map(|image| ImageTraits::from_image(&image));
        self.image_traits.as_mut()?.insert(id, traits);
        traits
    }

    /// Adds the image `image_index` to the model's embedded images, and returns its id.
    pub(super) fn embed_image(
        &mut self,
        image_index: u32,
        name: &str,
        bytes: &[u8],
    ) -> Result<AssetId, FormatError> {
        let id = compute_embedded_id(self.id, image_index);
        if !self.images.contains_key(&id) {
            self.add_loaded_bytes(bytes.len())?;
            self.images.insert(id, EmbeddedImage { id, name: name.into(), bytes: bytes.into() });
        }
        Ok(id)
    }

    fn resolve_reference(
        &mut self,
        from: &ProjectPath,
        location: &str,
        reference: &str,
        fallback_name: Option<&str>,
    ) -> Result<ProjectPath, FormatError> {
        let missing_error = |outcome: &str| {
            FormatError::at(location, format_args!("{reference} is missing{outcome}"))
        };
        let found = self
            .resolver
            .resolve(from, reference, fallback_name)
            .ok_or_else(|| missing_error(""))?;
        if found.is_substitute {
            self.warn_in_file(from, missing_error(&format!(", so {} is used instead", found.path)));
        }
        self.referenced_files.insert(found.path.clone());
        Ok(found.path)
    }

    fn read_referenced_file(
        &mut self,
        location: &str,
        path: &ProjectPath,
    ) -> Result<Vec<u8>, FormatError> {
        self.add_loaded_bytes(0)?;
        let bytes = read_file(&path.to_disk_path(&self.resolver.root))
            .map_err(|error| FormatError::at(location, format_args!("{path}: {}", error.error)))?;
        self.add_loaded_bytes(bytes.len()).map(|()| bytes)
    }

    fn add_loaded_bytes(&mut self, byte_count: usize) -> Result<(), FormatError> {
        self.loaded_byte_count += byte_count as u64;
        (self.loaded_byte_count <= MAX_FILE_BYTES).then_some(()).ok_or_else(|| {
            FormatError::new("the model's buffers and images exceed the limit of 2 GiB")
        })
    }
}
