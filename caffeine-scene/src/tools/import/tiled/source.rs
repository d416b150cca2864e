//! Loads a map and the files that it references, which must be inside the project.

use std::{
    cell::{Cell, RefCell},
    path::{Path, PathBuf},
};

use caffeine_assets::{
    AssetReader, Catalog, FileError, FormatError, MAX_FILE_BYTES, ProjectPath, decode_text,
};
use foldhash::HashMap;

use super::{
    cells::LayerCells,
    line_tracking::{LineMappedText, LineTrackingReader},
    xml::{self, ExtractedData},
};
use crate::document::format::check_entity_count;

pub(super) struct MapSource {
    /// The parsed map, without its cells. A tile layer's id is its index in `cells`.
    pub(super) map: tiled::Map,
    pub(super) map_line: usize,
    pub(super) cells: Vec<LayerCells>,
    /// The global id of the first tile in each of the map's tile sets.
    pub(super) first_gids: Vec<u32>,
    /// The location of the first reference to each image.
    pub(super) image_locations: HashMap<PathBuf, String>,
}

/// The files opened while loading a map. The first is the map itself.
#[derive(Default)]
struct OpenedFiles {
    paths: Vec<ProjectPath>,
    map_data: ExtractedData,
    image_locations: HashMap<PathBuf, String>,
    /// The number of objects that reference each template, and so get a copy of it.
    template_use_counts: HashMap<PathBuf, usize>,
    byte_count: u64,
    entity_count: usize,
}

impl MapSource {
    pub(super) fn read(reader: &AssetReader, path: &ProjectPath) -> Result<Self, FileError> {
        let opened = RefCell::new(OpenedFiles::default());
        let last_read = Cell::new((0, 1));
        let add_last_read_location = |format_error: FormatError| {
            let (file_index, line) = last_read.get();
            let opened = opened.borrow();
            match opened.paths.get(file_index) {
                Some(path) => FormatError::at(format_args!("line {line}"), format_error)
                    .in_file(&path.to_disk_path(reader.root())),
                None => format_error.in_file(&path.to_disk_path(reader.root())),
            }
        };
        let open = |reference: &Path| {
            let path =
                resolve_reference(reader.catalog(), reference).map_err(add_last_read_location)?;
            let bytes = reader.read(&path)?;
            let file = path.to_disk_path(reader.root());
            let mut opened = opened.borrow_mut();
            let text = opened
                .add_file(reference, path, &bytes)
                .map_err(|format_error| format_error.in_file(&file))?;
            Ok::<_, FileError>(LineTrackingReader::new(text, opened.paths.len() - 1, &last_read))
        };
        let map = tiled::Loader::with_reader(open).load_tmx_map(format!("./{path}"));
        let map = map.map_err(|error| match error {
            tiled::Error::ResourceLoadingError { err, .. } => err.downcast().map_or_else(
                |other| add_last_read_location(FormatError::new(other)),
                |file_error| *file_error,
            ),
            error => add_last_read_location(FormatError::new(error)),
        })?;
        let OpenedFiles {
            map_data: ExtractedData { map_line, cells, first_gids, .. },
            image_locations: images,
            ..
        } = opened.into_inner();
        Ok(Self { map, map_line, cells, first_gids, image_locations: images })
    }
}

impl OpenedFiles {
    /// Preprocesses the file `path`. Fails if the map then exceeds the byte or entity limit.
    fn add_file(
        &mut self,
        reference: &Path,
        path: ProjectPath,
        bytes: &[u8],
    ) -> Result<LineMappedText, FormatError> {
        let is_map = self.paths.is_empty();
        let copy_count =
            self.template_use_counts.get(reference).copied().unwrap_or(usize::from(is_map));
        // Counted on every open, since a small map can reference one large tile set by many paths.
        self.byte_count += bytes.len() as u64 * copy_count.max(1) as u64;
        if self.byte_count > MAX_FILE_BYTES {
            return Err(FormatError::new(
                "the total size of the map's files exceeds the limit of 2 GiB",
            ));
        }
        let (text, extracted) = xml::preprocess_xml(&decode_text(bytes)?, is_map)?;
        self.entity_count += extracted.max_entity_count * copy_count;
        check_entity_count(self.entity_count)?;

        let resolve_relative = |name: &String| reference.parent().unwrap_or(reference).join(name);
        let file_prefix = if is_map { String::new() } else { format!("{path}, ") };
        for (image, line) in &extracted.images {
            self.image_locations
                .entry(resolve_relative(image))
                .or_insert_with(|| format!("{file_prefix}line {line}"));
        }
        for (template, count) in &extracted.templates {
            *self.template_use_counts.entry(resolve_relative(template)).or_default() += count;
        }
        self.paths.push(path);
        if is_map {
            self.map_data = extracted;
        }
        Ok(text)
    }
}

/// Resolves `reference`, a path relative to the project root, ignoring case.
pub(super) fn resolve_reference(
    catalog: &Catalog,
    reference: &Path,
) -> Result<ProjectPath, FormatError> {
    let reference = reference.to_string_lossy();
    let path: ProjectPath = reference.parse().map_err(|_| {
        let reference = reference.trim_start_matches("./");
        FormatError::new(format_args!("the referenced file {reference} is outside the project"))
    })?;
    let siblings =
        path.parent().and_then(|directory| catalog.list_directory(&directory)).unwrap_or_default();
    if siblings.iter().any(|entry| entry.path == path) {
        return Ok(path);
    }
    let found = path.find_in(catalog.entries().map(|entry| &entry.path)).cloned();
    found.ok_or_else(|| FormatError::new(format_args!("the referenced file {path} is missing")))
}
