//! Decodes the cells of tile layers as a stream, so that a small compressed file cannot exhaust
//! memory.

use std::io::{self, BufReader, Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use caffeine_assets::{FormatError, MAX_FILE_BYTES};
use caffeine_render::{Cell, Chunk, TileGrid, TooManyCells};
use foldhash::HashSet;

pub(super) struct LayerCells {
    pub(super) name: String,
    pub(super) encoding: CellEncoding,
    /// The layer's offset in columns and rows, which only old versions of Tiled write.
    pub(super) position: [i32; 2],
    /// The whole layer, then its chunks. An infinite map has text only in those.
    pub(super) blocks: Vec<CellBlock>,
}

pub(super) struct CellBlock {
    /// The column and row of the top left cell. Rows increase downwards.
    pub(super) origin: [i32; 2],
    pub(super) size: [u32; 2],
    pub(super) text: String,
    /// The line number at which `text` starts.
    pub(super) line: usize,
}

#[derive(Clone, Copy)]
pub(super) enum CellEncoding {
    /// Cells that were written as XML elements are also converted to CSV.
    Csv,
    Base64,
    Gzip,
    Zlib,
    Zstd,
}

impl CellEncoding {
    pub(super) fn from_attributes(
        encoding: Option<String>,
        compression: Option<String>,
    ) -> Result<Self, FormatError> {
        Ok(match (encoding.as_deref().unwrap_or("csv"), compression.as_deref().unwrap_or("")) {
            ("csv", "") => Self::Csv,
            ("base64", "") => Self::Base64,
            ("base64", "gzip") => Self::Gzip,
            ("base64", "zlib") => Self::Zlib,
            ("base64", "zstd") => Self::Zstd,
            (encoding, compression) => {
                let format = format!("{encoding} {compression}");
                return Err(FormatError::new(format_args!(
                    "the layer format {:?} is unknown",
                    format.trim()
                )));
            }
        })
    }
}

/// Returns an error if `layers` exceed the size limits. It runs before any cell is allocated.
pub(super) fn check_limits(layers: &[LayerCells], row_count: i32) -> Result<(), FormatError> {
    let total = |side: fn(u64) -> u64| {
        let sizes = layers
            .iter()
            .flat_map(LayerCells::iter_nonempty_blocks)
            .map(|block| block.size.map(u64::from));
        sizes.map(|[width, height]| side(width) * side(height)).fold(0, u64::saturating_add)
    };
    let area = total(|cells| cells);
    let max_chunk_count = total(|cells| cells / Chunk::SIDE as u64 + 2);
    if area > MAX_FILE_BYTES / size_of::<u32>() as u64 {
        return Err(FormatError::new("the decompressed layers exceed the limit of 2 GiB"));
    } else if area <= TileGrid::MAX_CELLS && max_chunk_count <= TileGrid::MAX_CHUNKS {
        return Ok(());
    }
    let mut cell_count = 0;
    let mut chunk_count = 0;
    layers.iter().try_for_each(|layer| {
        let mut visited_chunks = HashSet::default();
        let mut previous_chunk = None;
        layer.visit_cells(row_count, |cell, _| {
            let chunk = Chunk::get_origin(cell);
            cell_count += 1;
            chunk_count += u64::from(
                previous_chunk.replace(chunk) != previous_chunk && visited_chunks.insert(chunk),
            );
            let fits = cell_count <= TileGrid::MAX_CELLS && chunk_count <= TileGrid::MAX_CHUNKS;
            fits.then_some(()).ok_or_else(|| FormatError::new(TooManyCells))
        })
    })
}

impl LayerCells {
    /// Calls `visit` with each nonempty cell and its global tile id, including the flip flags.
    /// Tiled's origin is `row_count` rows above the engine's.
    pub(super) fn visit_cells(
        &self,
        row_count: i32,
        mut visit: impl FnMut(Cell, u32) -> Result<(), FormatError>,
    ) -> Result<(), FormatError> {
        let mut visit = |[column, row]: [i64; 2], gid| {
            let column = column + i64::from(self.position[0]);
            let row = row + i64::from(self.position[1]);
            let cell = column.try_into().ok().zip((i64::from(row_count) - 1 - row).try_into().ok());
            let cell = cell.ok_or_else(|| {
                FormatError::new(format_args!(
                    "the cell at column {column}, row {row} is out of range"
                ))
            })?;
            visit(cell.into(), gid)
        };
        self.iter_nonempty_blocks().try_for_each(|block| {
            block.visit_cells(self.encoding, &mut visit).map_err(
                |FormatError { location, cause }| {
                    let location = location.unwrap_or_else(|| format!("line {}", block.line));
                    FormatError::at(format_args!("layer {:?}, {location}", self.name), cause)
                },
            )
        })
    }

    fn iter_nonempty_blocks(&self) -> impl Iterator<Item = &CellBlock> {
        self.blocks.iter().filter(|block| !block.text.trim().is_empty())
    }
}

impl CellBlock {
    fn visit_cells(
        &self,
        encoding: CellEncoding,
        visit: &mut impl FnMut([i64; 2], u32) -> Result<(), FormatError>,
    ) -> Result<(), FormatError> {
        let [left, top] = self.origin.map(i64::from);
        let [width, height] = self.size.map(i64::from);
        let count_error = |comparison| {
            FormatError::new(format_args!(
                "the data has {comparison} cells than the size of {width} by {height}"
            ))
        };
        let mut gids = self.decode_gids(encoding)?;
        for row in (top..top + height).take_while(|_| width > 0) {
            for column in left..left + width {
                match gids.next().ok_or_else(|| count_error("fewer"))?? {
                    0 => {}
                    gid => visit([column, row], gid)?,
                }
            }
        }
        gids.next().map_or(Ok(()), |extra| extra.and(Err(count_error("more"))))
    }

    fn decode_gids(
        &self,
        encoding: CellEncoding,
    ) -> Result<Box<dyn Iterator<Item = Result<u32, FormatError>> + '_>, FormatError> {
        let bytes = || {
            let digits: String = self.text.split_ascii_whitespace().collect();
            BASE64_STANDARD.decode(digits).map(io::Cursor::new).map_err(create_invalid_data_error)
        };
        let stream: Box<dyn Read> = match encoding {
            CellEncoding::Csv => {
                let items = self.text.trim_end().split_terminator(',').map(str::trim);
                let parse_error = |item: &str| {
                    let before = &self.text[..item.as_ptr().addr() - self.text.as_ptr().addr()];
                    let line = self.line + before.matches('\n').count();
                    let format_error =
                        create_invalid_data_error(format_args!("\"{item:.20}\" is not a tile id"));
                    FormatError::at(format_args!("line {line}"), format_error)
                };
                return Ok(Box::new(
                    items.map(move |item| item.parse().map_err(|_| parse_error(item))),
                ));
            }
            CellEncoding::Base64 => Box::new(bytes()?),
            CellEncoding::Gzip => Box::new(flate2::bufread::GzDecoder::new(bytes()?)),
            CellEncoding::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(bytes()?)),
            CellEncoding::Zstd => {
                Box::new(zstd::Decoder::with_buffer(bytes()?).map_err(create_invalid_data_error)?)
            }
        };
        let mut stream = BufReader::new(stream);
        Ok(Box::new(std::iter::from_fn(move || {
            let mut gid = [0; 4];
            match stream.read_exact(&mut gid) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => None,
                read => {
                    Some(read.map(|()| u32::from_le_bytes(gid)).map_err(create_invalid_data_error))
                }
            }
        })))
    }
}

fn create_invalid_data_error(cause: impl std::fmt::Display) -> FormatError {
    FormatError::new(format_args!("invalid cell data: {cause}"))
}
