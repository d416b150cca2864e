//! Preprocesses Tiled's XML so that the `tiled` crate can parse it safely.
//!
//! That crate trusts the sizes in a file, decompresses without a limit, recurses without a depth
//! limit, and cannot read cells written as XML elements. So cells and sizes are removed from its
//! input.

use std::str::FromStr;

use caffeine_assets::{FormatError, detect_conflict_marker, strip_zero_fraction};
use foldhash::HashMap;
use quick_xml::{
    Reader, Writer,
    escape::unescape,
    events::{BytesStart, Event},
};

use super::{
    cells::{CellBlock, CellEncoding, LayerCells},
    line_tracking::LineMappedText,
};

const MAX_DEPTH: usize = 100;
/// The name pushed for an open external tile set element, so that its content is omitted.
const TILE_SET_REFERENCE: &str = ":tileset";

/// The flag of a global tile id that only hexagonal maps use. The crate takes it for part of the id.
const HEXAGONAL_ROTATION_FLAG: u32 = 1 << 28;

/// The attributes that are validated as numbers here, since the crate's errors omit their values.
const NUMERIC_ATTRIBUTES: [&str; 19] = [
    "x",
    "y",
    "width",
    "height",
    "tilewidth",
    "tileheight",
    "spacing",
    "margin",
    "offsetx",
    "offsety",
    "parallaxx",
    "parallaxy",
    "opacity",
    "rotation",
    "gid",
    "firstgid",
    "tileid",
    "duration",
    "pixelsize",
];

/// The cell data removed from a file, and the references and counts found in it.
#[derive(Default)]
pub(super) struct ExtractedData {
    pub(super) cells: Vec<LayerCells>,
    pub(super) first_gids: Vec<u32>,
    pub(super) map_line: usize,
    /// The path of each image as written, and its line number.
    pub(super) images: Vec<(String, usize)>,
    /// The number of objects that reference each template.
    pub(super) templates: HashMap<String, usize>,
    /// An upper bound on the number of entities that the file's objects produce.
    pub(super) max_entity_count: usize,
}

struct XmlPreprocessor {
    is_map: bool,
    extracted: ExtractedData,
    /// The names of the open elements, outermost first.
    open_elements: Vec<String>,
    /// The line on which the current event ends.
    line: usize,
    output: Writer<Vec<u8>>,
}

pub(super) fn preprocess_xml(
    text: &str,
    is_map: bool,
) -> Result<(LineMappedText, ExtractedData), FormatError> {
    if text.trim_start().starts_with('{') {
        return Err(FormatError::new(
            "Tiled's JSON formats are not supported; save the file as TMX or TSX",
        ));
    }
    // XML requires line endings to be normalized, and `quick_xml` does not do it.
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    // A text object may contain a row of `=`, but never a bare `<`.
    let mut lines = text.lines().zip(1..).filter(|(line, _)| line.starts_with('<'));
    if let Some((cause, line)) =
        lines.find_map(|(text, line)| Some((detect_conflict_marker(text)?, line)))
    {
        return Err(FormatError::at(format_args!("line {line}"), cause));
    }
    let output = Writer::new(Vec::new());
    let mut preprocessor = XmlPreprocessor {
        is_map,
        extracted: ExtractedData::default(),
        open_elements: Vec::new(),
        line: 1,
        output,
    };
    let mut line_ends = Vec::new();
    let mut consumed_length = 0;
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let truncated_error = || FormatError::new("the file is truncated");
    loop {
        let event = reader.read_event();
        let consumed = text
            .as_bytes()
            .get(consumed_length..reader.buffer_position() as usize)
            .unwrap_or_default();
        consumed_length += consumed.len();
        if let lines @ 1.. = consumed.iter().filter(|&&byte| byte == b'\n').count() {
            line_ends.push((preprocessor.output.get_ref().len(), preprocessor.line));
            preprocessor.line += lines;
        }
        let result = match event {
            Ok(Event::Eof) if preprocessor.open_elements.is_empty() && text.contains('<') => break,
            Ok(Event::Eof) => Err(truncated_error()),
            Ok(event) => preprocessor.process_event(event),
            Err(_) if !text.trim_end().ends_with('>') => Err(truncated_error()),
            Err(error) => Err(FormatError::new(error)),
        };
        result
            .map_err(|error| FormatError::at(format_args!("line {}", preprocessor.line), error))?;
    }
    line_ends.push((preprocessor.output.get_ref().len(), preprocessor.line));
    Ok((
        LineMappedText { text: preprocessor.output.into_inner(), line_ends },
        preprocessor.extracted,
    ))
}

impl XmlPreprocessor {
    fn process_event(&mut self, event: Event) -> Result<(), FormatError> {
        let event = match event {
            Event::Start(element) if self.open_elements.len() < MAX_DEPTH => {
                self.open_elements.push(element.name().0.to_owned());
                self.extract_element_data(&element)?;
                if self.is_omitted() {
                    return Ok(());
                }
                // The crate mistakes the end tag of an external tile set for the end of the map.
                if element.name().0 == "tileset" && has_attribute(&element, "source")? {
                    self.open_elements.pop();
                    self.open_elements.push(TILE_SET_REFERENCE.into());
                    let reference = Event::Empty(self.rewrite_element(&element)?);
                    return self.output.write_event(reference).map_err(FormatError::new);
                }
                Event::Start(self.rewrite_element(&element)?)
            }
            Event::Start(_) => {
                return Err(FormatError::new(format_args!(
                    "the nesting depth exceeds the limit of {MAX_DEPTH} elements"
                )));
            }
            Event::Text(text) if self.is_in_cells() => return self.add_cells(&text),
            Event::CData(text) if self.is_in_cells() => return self.add_cells(&text),
            Event::GeneralRef(name) if self.is_in_cells() => {
                return self
                    .add_cells(&unescape(&format!("&{};", &*name)).map_err(FormatError::new)?);
            }
            event => event,
        };
        let is_omitted = self.is_omitted();
        if let Event::End(_) = event {
            self.open_elements.pop();
        }
        if is_omitted { Ok(()) } else { self.output.write_event(event).map_err(FormatError::new) }
    }

    fn is_inside(&self, name: &str) -> bool {
        self.open_elements.iter().any(|open| open == name)
    }

    fn is_in_cells(&self) -> bool {
        self.is_inside("data") && self.is_inside("layer")
    }

    /// Returns whether the current element is omitted from the output. Terrain sets are used only
    /// by Tiled, and the crate would parse a namespaced `any:layer` as a layer.
    fn is_omitted(&self) -> bool {
        self.open_elements
            .iter()
            .any(|name| name == "data" || name == "wangsets" || name.contains(':'))
    }

    fn add_cells(&mut self, text: &str) -> Result<(), FormatError> {
        let block = self.extracted.cells.last_mut().and_then(|layer| layer.blocks.last_mut());
        if let Some(block) = block {
            block.text += text;
        }
        Ok(())
    }

    fn extract_element_data(&mut self, element: &BytesStart) -> Result<(), FormatError> {
        let create_block = |origin| -> Result<_, FormatError> {
            let size = [
                parse_required_attribute(element, "width")?,
                parse_required_attribute(element, "height")?,
            ];
            Ok(CellBlock { origin, size, text: String::new(), line: self.line })
        };
        let is_in_cells = self.is_in_cells();
        let depth = self.open_elements.len();
        match (element.name().0, self.extracted.cells.last_mut()) {
            ("map", _) if depth == 1 => {
                self.extracted.map_line = self.line;
                for name in ["width", "height", "tilewidth", "tileheight"] {
                    parse_required_attribute::<u32>(element, name)?;
                }
            }
            ("tileset", _) if depth == 2 => {
                self.extracted.first_gids.push(parse_required_attribute(element, "firstgid")?)
            }
            ("layer", _) => self.extracted.cells.push(LayerCells {
                name: parse_attribute(element, "name")?.unwrap_or_default(),
                encoding: CellEncoding::Csv,
                position: [
                    parse_attribute(element, "x")?.unwrap_or(0),
                    parse_attribute(element, "y")?.unwrap_or(0),
                ],
                blocks: vec![create_block([0, 0])?],
            }),
            ("data", Some(layer)) if is_in_cells => {
                let [encoding, compression] =
                    ["encoding", "compression"].map(|name| parse_attribute(element, name));
                layer.encoding = CellEncoding::from_attributes(encoding?, compression?)?;
                layer.blocks[0].line = self.line;
            }
            ("chunk", Some(layer)) if is_in_cells => layer.blocks.push(create_block([
                parse_required_attribute(element, "x")?,
                parse_required_attribute(element, "y")?,
            ])?),
            ("tile", _) if is_in_cells => {
                self.add_cells(&format!("{},", parse_attribute(element, "gid")?.unwrap_or(0u32)))?
            }
            ("image", _) => {
                let embedded_image_error =
                    || FormatError::new("images inside a map are not supported; use an image file");
                self.extracted.images.push((
                    parse_path_attribute(element, "source")?.ok_or_else(embedded_image_error)?,
                    self.line,
                ));
            }
            ("object", _) => match parse_path_attribute(element, "template")? {
                // Otherwise templates and tile sets could reference each other in a cycle.
                Some(_) if !self.is_map => {
                    return Err(FormatError::new(
                        "templates are supported only in maps; detach this one",
                    ));
                }
                Some(template) => *self.extracted.templates.entry(template).or_default() += 1,
                None => self.extracted.max_entity_count += 1,
            },
            ("polygon" | "polyline", _) => {
                let points: String = parse_attribute(element, "points")?.unwrap_or_default();
                self.extracted.max_entity_count += points.split_whitespace().count();
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns `element` with its attributes validated and normalized. Image sizes are read from the
    /// images, as in Tiled; only a sheet's width is kept, to detect that it has been widened.
    fn rewrite_element(&self, element: &BytesStart) -> Result<BytesStart<'static>, FormatError> {
        let get_text = |name| parse_attribute::<String>(element, name);
        let get_count =
            |name| parse_attribute::<u16>(element, name).ok().flatten().unwrap_or(0).to_string();
        let is_in_tile_set =
            self.open_elements.iter().nth_back(1).is_some_and(|parent| parent == "tileset");
        let overrides: Vec<(&str, String)> = match element.name().0 {
            "map" => vec![("version", "1".into())],
            "layer" => vec![("id", self.extracted.cells.len().saturating_sub(1).to_string())],
            "image" if is_in_tile_set => {
                vec![("width", get_count("width")), ("height", "0".into())]
            }
            "image" => vec![("width", "0".into()), ("height", "0".into())],
            "tileset" => vec![("tilecount", "0".into()), ("columns", get_count("columns"))],
            // Before Tiled 0.15, an image layer had a position in pixels instead of an offset.
            "imagelayer" if get_text("offsetx")?.or(get_text("offsety")?).is_none() => {
                let position = [("offsetx", get_text("x")?), ("offsety", get_text("y")?)];
                position.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
            }
            "object" => {
                let gid = parse_attribute::<u32>(element, "gid")?;
                let gid = gid.map(|gid| ("gid", (gid & !HEXAGONAL_ROTATION_FLAG).to_string()));
                // The crate lets a template's class replace the `class` that Tiled 1.9 writes.
                let class = get_text("type")?.or(get_text("class")?).map(|class| ("type", class));
                gid.into_iter().chain(class).collect()
            }
            "polygon" | "polyline" => {
                let points = get_text("points")?.unwrap_or_default();
                let points = points.split_whitespace().collect::<Vec<_>>().join(" ");
                vec![("points", if points.is_empty() { "0,0".into() } else { points })]
            }
            // The crate rejects values that Tiled accepts, such as an unset colour or a bool of 1.
            "property" | "item"
                if !matches!(get_text("type")?.as_deref(), Some("class" | "list")) =>
            {
                vec![("type", "string".into())]
            }
            _ => Vec::new(),
        };
        let mut rewritten = BytesStart::new(element.name().0.to_owned());
        rewritten.extend_attributes(overrides.iter().map(|(name, value)| (*name, value.as_str())));
        for attribute in element.attributes() {
            let attribute = attribute.map_err(FormatError::new)?;
            let name = attribute.key.0;
            let mut value = unescape(&attribute.value).map_err(FormatError::new)?;
            if ["source", "template"].contains(&name) {
                value = value.replace('\\', "/").into();
            } else if NUMERIC_ATTRIBUTES.contains(&name)
                && overrides.iter().all(|(other, _)| *other != name)
            {
                if value.parse::<f32>().is_err() {
                    return Err(FormatError::new(format_args!("{name}={value:?} is not a number")));
                }
                value = strip_zero_fraction(&value).to_owned().into();
            }
            if !name.contains(':') && overrides.iter().all(|(other, _)| *other != name) {
                rewritten.push_attribute((name, &*value));
            }
        }
        Ok(rewritten)
    }
}

fn parse_attribute<T: FromStr>(element: &BytesStart, name: &str) -> Result<Option<T>, FormatError> {
    let Some(found) = element.try_get_attribute(name).map_err(FormatError::new)? else {
        return Ok(None);
    };
    let text = unescape(&found.value).map_err(FormatError::new)?;
    let parse_error =
        |_| FormatError::new(format_args!("{name}={text:?} is not an integer in range"));
    text.parse().or_else(|_| strip_zero_fraction(&text).parse()).map(Some).map_err(parse_error)
}

fn parse_path_attribute(element: &BytesStart, name: &str) -> Result<Option<String>, FormatError> {
    Ok(parse_attribute::<String>(element, name)?.map(|path| path.replace('\\', "/")))
}

fn has_attribute(element: &BytesStart, name: &str) -> Result<bool, FormatError> {
    Ok(parse_attribute::<String>(element, name)?.is_some())
}

fn parse_required_attribute<T: FromStr>(
    element: &BytesStart,
    name: &str,
) -> Result<T, FormatError> {
    parse_attribute(element, name)?
        .ok_or_else(|| FormatError::new(format_args!("{name:?} is missing")))
}
