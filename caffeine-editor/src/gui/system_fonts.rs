//! Font fallback: loads from system fonts the glyphs that the bundled font lacks.
//!
//! ImGui's atlas is static, and a whole CJK font would fill it. So drawn text is scanned, and the
//! atlas is rebuilt between frames with the blocks of code points in use.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use fontdb::{Database, FaceInfo};
use ttf_parser::{Face, Tag};

const BLOCK_SIZE: u32 = 64;

#[derive(Default)]
pub(super) struct SystemFonts {
    /// Loaded lazily, since most scenes need no fallback.
    database: Option<Database>,
    /// Each fallback font's file data, and the blocks that it supplies.
    fallbacks: Vec<(Vec<u8>, BTreeSet<u32>)>,
    /// The requested blocks, each with a sample character until its font has been looked up.
    requested_blocks: RefCell<BTreeMap<u32, Option<char>>>,
}

impl SystemFonts {
    /// Requests the blocks of the unbundled characters in `text`. Returns whether any is
    /// unresolved.
    pub(super) fn request_glyphs(&self, text: &str) -> bool {
        let mut requested_blocks = self.requested_blocks.borrow_mut();
        let mut is_new = false;
        for character in text.chars().filter(|&character| !super::fonts::is_bundled(character)) {
            is_new |= requested_blocks
                .entry(u32::from(character) / BLOCK_SIZE)
                .or_insert(Some(character))
                .is_some();
        }
        is_new
    }

    /// Finds fonts for the unresolved blocks. Returns whether the atlas must be rebuilt.
    pub(super) fn resolve_fallbacks(&mut self) -> bool {
        let unresolved: Vec<char> =
            self.requested_blocks.get_mut().values_mut().filter_map(Option::take).collect();
        unresolved
            .into_iter()
            .filter(|&character| self.add_fallback_for(character).is_some())
            .count()
            > 0
    }

    /// Returns each fallback font's data, with its glyph ranges in ImGui's format.
    pub(super) fn sources(&self) -> impl Iterator<Item = (&[u8], Vec<u32>)> {
        self.fallbacks.iter().map(|(file, blocks)| {
            // ImGui rejects adjacent ranges, so consecutive blocks are merged.
            let blocks: Vec<u32> = blocks.iter().copied().collect();
            let runs = blocks.chunk_by(|block, next| block + 1 == *next);
            (
                &file[..],
                runs.flat_map(|run| {
                    [run[0] * BLOCK_SIZE, (run[run.len() - 1] + 1) * BLOCK_SIZE - 1]
                })
                .chain([0])
                .collect(),
            )
        })
    }

    fn add_fallback_for(&mut self, character: char) -> Option<()> {
        let index =
            self.fallbacks.iter().position(|(file, _)| has_outline(file, character)).or_else(
                || {
                    let database = self.database.get_or_insert_with(|| {
                        let mut database = Database::new();
                        database.load_system_fonts();
                        database
                    });
                    // ImGui's binding can only use the first font of a collection.
                    let mut faces: Vec<&FaceInfo> =
                        database.faces().filter(|face| face.index == 0).collect();
                    faces.sort_by_key(|face| {
                        let name = &face.post_script_name;
                        (
                            face.style != fontdb::Style::Normal,
                            face.weight.0.abs_diff(400),
                            name.contains("Serif"),
                            name,
                        )
                    });
                    let copy = |file: &[u8], _| has_outline(file, character).then(|| file.to_vec());
                    self.fallbacks.push((
                        faces.iter().find_map(|face| database.with_face_data(face.id, copy)?)?,
                        BTreeSet::new(),
                    ));
                    Some(self.fallbacks.len() - 1)
                },
            )?;
        self.fallbacks[index].1.insert(u32::from(character) / BLOCK_SIZE).then_some(())
    }
}

/// Returns whether the font `file` has `character`, in an outline format that ImGui can rasterize.
fn has_outline(file: &[u8], character: char) -> bool {
    Face::parse(file, 0).is_ok_and(|face| {
        let has_table = |table: &[u8; 4]| face.raw_face().table(Tag::from_bytes(table)).is_some();
        face.glyph_index(character).is_some()
            && ((has_table(b"glyf") && has_table(b"loca")) || has_table(b"CFF "))
    })
}
