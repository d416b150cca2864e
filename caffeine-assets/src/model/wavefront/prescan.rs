//! The first pass over an OBJ: counts its elements and checks the limits before parsing geometry.

use indexmap::IndexMap;

use super::statement::{Statement, parse_statements};
use crate::{diagnostic::FormatError, files::detect_conflict_marker, model::check_limits};

/// The result of a fast first pass over an OBJ, which parses no numbers.
#[derive(Default)]
pub(super) struct ObjPrescan<'a> {
    /// The numbers of positions, texture coordinates and normals.
    pub(super) counts: [usize; 3],
    pub(super) libraries: Vec<Statement<'a>>,
    /// The `usemtl` names that have faces, in order of first use, each with its line number. Faces
    /// before the first `usemtl` have the empty name.
    pub(super) materials: IndexMap<String, usize>,
}

impl<'a> ObjPrescan<'a> {
    pub(super) fn from_text(text: &'a str) -> Result<Self, FormatError> {
        let mut prescan = Self::default();
        let mut triangle_count = 0;
        let mut is_obj = false;
        let mut pending_material = Some((String::new(), 0));
        for statement in parse_statements(text) {
            match &*statement.keyword() {
                "v" => prescan.counts[0] += 1,
                "vt" => prescan.counts[1] += 1,
                "vn" => prescan.counts[2] += 1,
                "f" | "fo" => {
                    let face_triangle_count = statement.words().count().saturating_sub(2);
                    if let Some((name, line)) =
                        pending_material.take_if(|_| face_triangle_count > 0)
                    {
                        prescan.materials.entry(name).or_insert(line);
                    }
                    triangle_count += face_triangle_count;
                    check_limits(triangle_count, prescan.materials.len())
                        .map_err(|error| statement.create_error(error))?;
                }
                "usemtl" => pending_material = Some((statement.name().into(), statement.line)),
                "mtllib" => {}
                // The vertices of both sides of the conflict would be read, which shifts all later
                // indices.
                other => match detect_conflict_marker(other) {
                    Some(cause) => return Err(statement.create_error(cause)),
                    None => continue,
                },
            }
            is_obj = true;
            if statement.keyword() == "mtllib" {
                prescan.libraries.push(statement);
            }
        }
        is_obj
            .then_some(prescan)
            .ok_or_else(|| FormatError::new("the file is empty or not an OBJ model"))
    }
}
