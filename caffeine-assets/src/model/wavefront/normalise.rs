//! Normalises an OBJ to the subset of the syntax that obj-rs parses. All errors are detected here,
//! because those of obj-rs have no line number.

use std::{collections::BTreeMap, fmt::Write, io::Read};

use obj::raw::{RawObj, parse_obj};

use super::{
    prescan::ObjPrescan,
    statement::{Statement, parse_statements, quote_word},
};
use crate::{diagnostic::FormatError, model::ModelImport};

/// The valid keywords that do not affect the triangles.
const IGNORED_KEYWORDS: [&str; 29] = [
    "g",
    "o",
    "mtllib",
    "vp",
    "vw",
    "cstype",
    "deg",
    "bmat",
    "step",
    "parm",
    "trim",
    "hole",
    "scrv",
    "sp",
    "end",
    "con",
    "mg",
    "bevel",
    "c_interp",
    "d_interp",
    "lod",
    "maplib",
    "usemap",
    "shadow_obj",
    "trace_obj",
    "ctech",
    "stech",
    "call",
    "csh",
];

/// An OBJ's geometry: the output of obj-rs, and the attributes that obj-rs does not store.
pub(super) struct ObjGeometry {
    pub(super) raw: RawObj,
    /// One for each position.
    pub(super) colors: Vec<[u8; 3]>,
    /// One for each polygon.
    pub(super) faces: Vec<FaceAttributes>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct FaceAttributes {
    /// An index into `ObjPrescan::materials`.
    pub(super) material: usize,
    /// 0 means flat shading.
    pub(super) smoothing_group: u32,
}

#[derive(Default)]
struct Normaliser {
    /// Separate from `face_lines`, so that a face may precede its vertices in the file.
    vertex_lines: String,
    face_lines: String,
    colors: Vec<Option<[f32; 3]>>,
    faces: Vec<FaceAttributes>,
    current_face: FaceAttributes,
    /// The numbers of positions, texture coordinates and normals, so far and in the whole file.
    parsed_counts: [usize; 3],
    total_counts: [usize; 3],
    corners: Vec<[Option<usize>; 3]>,
    /// The first line number for each warning message.
    warnings: BTreeMap<&'static str, usize>,
}

pub(super) fn read_geometry(
    import: &mut ModelImport,
    text: &str,
    prescan: &ObjPrescan,
) -> Result<ObjGeometry, FormatError> {
    let mut normaliser = Normaliser { total_counts: prescan.counts, ..Normaliser::default() };
    parse_statements(text)
        .try_for_each(|statement| normaliser.process_statement(&statement, prescan))?;
    let Normaliser { vertex_lines, face_lines, colors, faces, warnings, .. } = normaliser;
    for (message, line) in warnings {
        import.warn(FormatError::at(format_args!("line {line}"), message));
    }
    // Scanners write colours from 0 to 255.
    let scale =
        if colors.iter().flatten().flatten().any(|&channel| channel >= 2.0) { 1.0 } else { 255.0 };
    let to_byte = |channel: f32| (channel * scale).round() as u8;
    let colors = colors
        .into_iter()
        .map(|color| color.map_or([255; 3], |color| color.map(to_byte)))
        .collect();
    let raw = parse_obj(vertex_lines.as_bytes().chain(face_lines.as_bytes()))
        .map_err(FormatError::new)?;
    Ok(ObjGeometry { raw, colors, faces })
}

impl Normaliser {
    fn process_statement(
        &mut self,
        statement: &Statement,
        prescan: &ObjPrescan,
    ) -> Result<(), FormatError> {
        match &*statement.keyword() {
            "v" => {
                let ([x, y, z, r, g, b], count) = statement.parse_numbers()?;
                if count < 3 {
                    return Err(statement.create_error("a vertex needs three coordinates"));
                }
                self.colors.push((count >= 6).then_some([r, g, b]));
                self.write_vertex(0, &[x, y, z]);
            }
            "vt" => self.write_attribute::<2>(1, statement),
            "vn" => self.write_attribute::<3>(2, statement),
            "f" | "fo" => self.write_face(statement)?,
            "usemtl" => {
                self.current_face.material =
                    prescan.materials.get_index_of(statement.name()).unwrap_or(0);
            }
            "s" => {
                let word = statement.words().next().unwrap_or_default();
                self.current_face.smoothing_group = word.parse().unwrap_or(u32::from(word == "on"));
            }
            "l" | "p" => {
                self.add_warning(statement, "lines and points are not supported, and are ignored")
            }
            "curv" | "curv2" | "surf" => {
                self.add_warning(
                    statement,
                    "free-form curves and surfaces are not supported, and are ignored",
                );
            }
            other if IGNORED_KEYWORDS.contains(&other) => {}
            _ => self.add_warning(statement, "unknown OBJ statement; the line is ignored"),
        }
        Ok(())
    }

    fn add_warning(&mut self, statement: &Statement, message: &'static str) {
        self.warnings.entry(message).or_insert(statement.line);
    }

    /// Only warns about invalid numbers, since exporters write NaN for the normals of degenerate
    /// faces.
    fn write_attribute<const N: usize>(&mut self, attribute: usize, statement: &Statement) {
        let numbers =
            statement.parse_numbers::<N>().map(|(numbers, _)| numbers).unwrap_or_else(|_| {
                self.add_warning(
                    statement,
                    "a normal or texture coordinate is not a number, and is ignored",
                );
                [0.0; N]
            });
        self.write_vertex(attribute, &numbers);
    }

    fn write_vertex(&mut self, attribute: usize, numbers: &[f32]) {
        self.parsed_counts[attribute] += 1;
        self.vertex_lines.push_str(["v", "vt", "vn"][attribute]);
        for number in numbers {
            write!(self.vertex_lines, " {number:?}").ok();
        }
        self.vertex_lines.push('\n');
    }

    fn write_face(&mut self, statement: &Statement) -> Result<(), FormatError> {
        self.corners.clear();
        for word in statement.words() {
            let corner = self.parse_corner(statement, word)?;
            self.corners.push(corner);
        }
        if self.corners.len() < 3 {
            self.add_warning(statement, "a face with fewer than three corners is ignored");
            return Ok(());
        }
        // obj-rs requires the same attributes at each corner.
        let is_in_all_corners =
            |attribute: &usize| self.corners.iter().all(|corner| corner[*attribute].is_some());
        let common_attributes =
            [0, 1, 2].map(|attribute| Some(attribute).filter(is_in_all_corners));
        let field_count = if common_attributes[2].is_some() {
            3
        } else {
            1 + usize::from(common_attributes[1].is_some())
        };
        self.face_lines.push('f');
        for corner in &self.corners {
            for (attribute, separator) in
                common_attributes[..field_count].iter().zip([' ', '/', '/'])
            {
                self.face_lines.push(separator);
                if let Some(index) = attribute.and_then(|attribute| corner[attribute]) {
                    self.face_lines.push_str(itoa::Buffer::new().format(index));
                }
            }
        }
        self.face_lines.push('\n');
        self.faces.push(self.current_face);
        Ok(())
    }

    /// Parses `word` into the absolute, 1-based indices of a corner's position, texture coordinate
    /// and normal.
    fn parse_corner(
        &mut self,
        statement: &Statement,
        word: &str,
    ) -> Result<[Option<usize>; 3], FormatError> {
        let malformed_error =
            || statement.create_error(format_args!("invalid face corner {}", quote_word(word)));
        let mut corner = [None; 3];
        for (attribute, field) in word.splitn(3, '/').enumerate() {
            if field.is_empty() && attribute > 0 {
                continue;
            }
            let index: isize = field.parse().map_err(|_| malformed_error())?;
            let base = if index < 0 { self.parsed_counts[attribute] + 1 } else { 0 };
            let total = self.total_counts[attribute];
            corner[attribute] =
                base.checked_add_signed(index).filter(|index| (1..=total).contains(index));
            match (corner[attribute], attribute) {
                (Some(_), _) => {}
                (None, 0) => {
                    let cause = format!(
                        "vertex index {index} is out of range: the file has {total} vertices, numbered from 1"
                    );
                    return Err(statement.create_error(cause));
                }
                (None, 1) => self.add_warning(
                    statement,
                    "a face has a texture coordinate index that is out of range",
                ),
                (None, _) => {
                    self.add_warning(statement, "a face has a normal index that is out of range")
                }
            }
        }
        Ok(corner)
    }
}
