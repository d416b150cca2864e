//! Serialises a tile grid as one run-length encoded string per row, from the top, so that files
//! diff and merge by rows.
//!
//! `"3": "@-2 7*4 .*2 1:0x"` is row 3 from column −2: four of tile 7, two empty cells, and tile 0 of
//! set 1 flipped in X.

use std::{collections::BTreeMap, fmt::Write};

use caffeine_ecs::{Field, FieldError, Kind, Value};
use foldhash::HashSet;

use super::{
    Cell, CellRect, Chunk, Tile, TileGrid,
    grid::TileUsage,
    trie::{self, CHUNK_SIZE, ChunkRows, NodeRegion},
};

impl Field for TileGrid {
    const KIND: Kind = Kind::Map(&Kind::Text);

    fn to_value(&self) -> Value {
        let mut chunks = self.chunks_in(CellRect::ALL);
        chunks.sort_unstable_by_key(|chunk| (!chunk.origin[1], chunk.origin[0]));
        let chunk_rows = chunks.chunk_by(|a, b| a.origin[1] == b.origin[1]);
        let rows = chunk_rows.flat_map(|chunk_row| {
            (0..CHUNK_SIZE).rev().filter_map(|y| {
                let text = encode_row(chunk_row, y)?;
                Some(((chunk_row[0].origin[1] + y as i32).to_string().into(), Value::Text(text)))
            })
        });
        Value::Map(rows.collect())
    }

    fn from_value(value: &Value) -> Result<Self, FieldError> {
        add_saved_usage(value, TileUsage::default())?;
        let mut chunks = BTreeMap::<Cell, Box<ChunkRows>>::new();
        for_each_row(value, |runs| {
            let mut segments = runs.iter().flat_map(TileRun::split_by_chunk).peekable();
            while let Some(origin) = segments.peek().map(TileRun::chunk_origin) {
                let rows = chunks.entry(origin).or_default();
                while let Some(run) = segments.next_if(|run| run.chunk_origin() == origin) {
                    let columns = run.first as usize % CHUNK_SIZE..=run.last as usize % CHUNK_SIZE;
                    rows[run.y as usize % CHUNK_SIZE][columns].fill(Some(run.tile));
                }
            }
            Ok(())
        })?;
        let mut grid = Self::default();
        for (origin, rows) in chunks {
            trie::replace_chunk(&mut grid.root, NodeRegion::ROOT, origin, rows);
        }
        Ok(grid)
    }
}

/// Adds the usage of the saved grid `value` to `total`, without allocating cells. Returns an error
/// if that exceeds the limits.
pub(super) fn add_saved_usage(
    value: &Value,
    mut total: TileUsage,
) -> Result<TileUsage, FieldError> {
    let mut chunks = HashSet::default();
    let mut last = None;
    for_each_row(value, |runs| {
        for segment in runs.iter().flat_map(TileRun::split_by_chunk) {
            total.cells += u64::from(segment.last.abs_diff(segment.first)) + 1;
            if last.replace(segment.chunk_origin()) != last {
                total.chunks += u64::from(chunks.insert(segment.chunk_origin()));
            }
            total.check_limits().map_err(FieldError::new)?;
        }
        Ok(())
    })?;
    Ok(total)
}

/// Consecutive cells of one row with the same tile.
#[derive(Clone, Copy)]
struct TileRun {
    y: i32,
    first: i32,
    last: i32,
    tile: Tile,
}

impl TileRun {
    fn chunk_origin(&self) -> Cell {
        Chunk::get_origin([self.first, self.y])
    }

    /// Splits the run at chunk boundaries.
    fn split_by_chunk(&self) -> impl Iterator<Item = Self> {
        let from =
            |first: i32| Self { first, last: self.last.min(first | (Chunk::SIDE - 1)), ..*self };
        std::iter::successors(Some(from(self.first)), move |segment| {
            (segment.last < self.last).then(|| from(segment.last + 1))
        })
    }
}

fn encode_row(chunk_row: &[Chunk], y: usize) -> Option<String> {
    let mut runs: Vec<(i32, i32, Tile)> = Vec::new();
    for chunk in chunk_row {
        for (tile, x) in chunk.rows[y].iter().zip(0..) {
            let (&Some(tile), x) = (tile, chunk.origin[0] + x) else { continue };
            match runs.last_mut() {
                Some((_, last, same)) if *same == tile && *last + 1 == x => *last = x,
                _ => runs.push((x, x, tile)),
            }
        }
    }
    let mut next = i64::from(runs.first()?.0);
    let mut text = format!("@{next}");
    let mut write = |symbol: &dyn std::fmt::Display, count: i64| match count {
        0 => {}
        1 => _ = write!(text, " {symbol}"),
        _ => _ = write!(text, " {symbol}*{count}"),
    };
    for (first, last, tile) in runs {
        write(&'.', i64::from(first) - next);
        next = i64::from(last) + 1;
        write(&tile, next - i64::from(first));
    }
    Some(text)
}

fn for_each_row(
    value: &Value,
    mut visit: impl FnMut(&[TileRun]) -> Result<(), FieldError>,
) -> Result<(), FieldError> {
    let Value::Map(rows) = value else {
        return Err(FieldError::expected("an object of rows", value));
    };
    let mut runs = Vec::new();
    for (key, row) in rows {
        runs.clear();
        parse_row(key, row, &mut runs).map_err(|error| error.with_parent(key))?;
        visit(&runs)?;
    }
    Ok(())
}

fn parse_row(key: &str, row: &Value, runs: &mut Vec<TileRun>) -> Result<(), FieldError> {
    let y =
        key.parse().map_err(|_| FieldError::new("expected an integer row number as the key"))?;
    let Value::Text(text) = row else { return Err(FieldError::expected("text", row)) };
    let mut x = 0_i64;
    let mut read = |token: &str| {
        if let Some(column) = token.strip_prefix('@') {
            return column.parse::<i32>().ok().map(|column| x = column.into());
        }
        let (symbol, count) = match token.bytes().position(|byte| byte == b'*') {
            Some(index) => (
                &token[..index],
                token[index + 1..].parse::<u32>().ok().filter(|&count| count > 0)?,
            ),
            None => (token, 1),
        };
        let first = i32::try_from(x).ok()?;
        x += i64::from(count);
        if symbol != "." {
            runs.push(TileRun {
                y,
                first,
                last: i32::try_from(x - 1).ok()?,
                tile: parse_tile(symbol)?,
            });
        }
        Some(())
    };
    match text.split_ascii_whitespace().find(|token| read(token).is_none()) {
        Some(token) => Err(FieldError::expected(
            "cells such as @-4, 7, 7*3, 1:7xyd or .*2",
            &Value::Text(token.into()),
        )),
        None => Ok(()),
    }
}

fn parse_tile(token: &str) -> Option<Tile> {
    if let Ok(index) = token.parse() {
        return Tile::new(0, index);
    }
    let (set, rest) = token.split_once(':').unwrap_or(("0", token));
    let index = rest.trim_end_matches(['x', 'y', 'd']);
    let has_flag = |letter| rest[index.len()..].contains(letter);
    Some(Tile::new(set.parse().ok()?, index.parse().ok()?)?.with_flips(
        has_flag('x'),
        has_flag('y'),
        has_flag('d'),
    ))
}
