//! Tracks the file and line that the `tiled` crate is parsing, since its errors include neither.

use std::{
    cell::Cell,
    io::{self, Read},
};

/// Preprocessed text, with the end offset and line number of each line of the original file.
pub(super) struct LineMappedText {
    pub(super) text: Vec<u8>,
    pub(super) line_ends: Vec<(usize, usize)>,
}

/// Returns at most one line per read, so that the last line read is the one being parsed.
pub(super) struct LineTrackingReader<'a> {
    source: LineMappedText,
    position: usize,
    file_index: usize,
    /// The file index and line number of the last read, shared by all of a map's files.
    last_read: &'a Cell<(usize, usize)>,
}

impl<'a> LineTrackingReader<'a> {
    pub(super) fn new(
        source: LineMappedText,
        file_index: usize,
        last_read: &'a Cell<(usize, usize)>,
    ) -> Self {
        Self { source, position: 0, file_index, last_read }
    }
}

impl Read for LineTrackingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let LineMappedText { text, line_ends } = &self.source;
        let next = line_ends.partition_point(|&(end, _)| end <= self.position);
        let Some(&(end, line)) = line_ends.get(next) else { return Ok(0) };
        self.last_read.set((self.file_index, line));
        (&text[self.position..end]).read(buffer).inspect(|count| self.position += count)
    }
}
