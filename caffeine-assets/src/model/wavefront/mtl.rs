//! Parses MTL files into material definitions, and reports the statements that are not imported.

use std::collections::HashMap;

use super::{
    statement::{Statement, parse_number, parse_statements, quote_word},
    texture_map::TextureMap,
};
use crate::{files::detect_conflict_marker, model::ModelImport, project_path::ProjectPath};

/// A `newmtl` and the statements after it. They are parsed only if a face uses the material.
pub(super) struct MtlDefinition<'a> {
    pub(super) name: String,
    pub(super) file: &'a ProjectPath,
    /// Whether the comment at the top of the file names Blender.
    pub(super) is_from_blender: bool,
    by_keyword: HashMap<String, Statement<'a>>,
}

pub(super) fn parse_definitions<'a>(
    import: &mut ModelImport,
    file: &'a ProjectPath,
    text: &'a str,
) -> Vec<MtlDefinition<'a>> {
    let is_from_blender = (text.split(['\n', '\r']).map(str::trim))
        .take_while(|line| line.is_empty() || line.starts_with('#'))
        .any(|line| line.contains("Blender"));
    let mut definitions = Vec::new();
    for statement in parse_statements(text) {
        let keyword = statement.keyword().into_owned();
        if keyword == "newmtl" {
            let name = statement.name().to_owned();
            definitions.push(MtlDefinition {
                name,
                file,
                is_from_blender,
                by_keyword: HashMap::new(),
            });
        } else if let Some(cause) = detect_conflict_marker(&keyword) {
            import.warn_in_file(file, statement.create_error(cause));
        } else if let Some(definition) = definitions.last_mut() {
            definition.by_keyword.insert(keyword, statement);
        }
    }
    definitions
}

impl MtlDefinition<'_> {
    /// Warns about each unknown statement, and each unsupported one that would have an effect.
    pub(super) fn warn_about_ignored_statements(&self, import: &mut ModelImport) {
        let mut statements = Vec::from_iter(&self.by_keyword);
        statements.sort_by_key(|(_, statement)| statement.line);
        for (keyword, statement) in statements {
            let has_effect = self.has_unsupported_effect(keyword, statement);
            let cause = match has_effect {
                Some(false) => continue,
                Some(true) => {
                    format!("{} is not supported, and is ignored", statement.written_keyword())
                }
                None => format!("unknown MTL statement {} is ignored", quote_word(keyword)),
            };
            import.warn_in_file(self.file, statement.create_error(cause));
        }
    }

    /// Reports `cause` at the line of the statement `keyword`, if the definition has one.
    pub(super) fn warn_about_statement(
        &self,
        import: &mut ModelImport,
        keyword: &str,
        cause: &str,
    ) {
        if let Some(statement) = self.by_keyword.get(keyword) {
            import.warn_in_file(self.file, statement.create_error(cause));
        }
    }

    /// Parses the three values of the statement `keyword`. A single value is repeated three times.
    pub(super) fn parse_numbers(
        &self,
        import: &mut ModelImport,
        keyword: &str,
    ) -> Option<[f32; 3]> {
        let statement = self.by_keyword.get(keyword)?;
        let numbers = statement.parse_numbers().and_then(|(numbers, count)| match count {
            1 => Ok([numbers[0]; 3]),
            3.. => Ok(numbers),
            _ => Err(statement.create_error("expected one number, or three for a colour")),
        });
        numbers.map_err(|error| import.warn_in_file(self.file, error)).ok()
    }

    /// Returns the first statement among `keywords` that references a file.
    pub(super) fn find_texture_map(
        &self,
        keywords: &[&str],
    ) -> Option<(&Statement<'_>, TextureMap)> {
        let statements = keywords.iter().filter_map(|&keyword| self.by_keyword.get(keyword));
        let mut maps = statements.map(|statement| (statement, TextureMap::parse(statement.name())));
        maps.find(|(_, map)| !map.file.is_empty())
    }

    /// Returns whether ignoring `statement` changes the appearance, or `None` if `keyword` is
    /// unknown.
    fn has_unsupported_effect(&self, keyword: &str, statement: &Statement) -> Option<bool> {
        let get_file = |keyword: &str| self.find_texture_map(&[keyword]).map(|(_, map)| map.file);
        let differs_from =
            |neutral: f32| statement.words().any(|word| parse_number(word) != Some(neutral));
        Some(match keyword {
            "kd" | "ks" | "ke" | "ns" | "d" | "tr" | "pr" | "pm" | "illum" | "bump" | "norm"
            | "map_kd" | "map_ks" | "map_ke" | "map_d" | "map_pr" | "map_pm" | "map_bump"
            | "map_ao" => false,
            // Ambient light uses the base colour, and the rest only tune unsupported features.
            "ka" | "km" | "ni" | "sharpness" | "map_aat" | "pcr" | "anisor" => false,
            "map_ka" => get_file(keyword).is_some_and(|file| Some(file) != get_file("map_kd")),
            "map_ns" | "refl" | "map_refl" if self.is_from_blender => false,
            "ps" | "pc" | "aniso" => differs_from(0.0),
            "tf" | "kt" => differs_from(0.0) && differs_from(1.0),
            "disp" | "map_disp" | "decal" | "refl" | "map_refl" | "map_ns" | "map_tr"
            | "map_ps" | "map_pc" | "map_pcr" | "map_rma" | "map_orm" => {
                get_file(keyword).is_some()
            }
            _ => return None,
        })
    }
}
