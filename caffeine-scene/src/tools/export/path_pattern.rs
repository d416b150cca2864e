//! Estimates which paths a script can compute from its strings.

use std::slice;

use caffeine_assets::{Catalog, ProjectPath, normalize_unicode};

use crate::project::{
    literals::{Role, ScannedScript, WILDCARD},
    resolution::list_module_paths,
};

/// A project path in which each [`WILDCARD`] stands for text that is computed at run time.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct PathPattern(String);

impl PathPattern {
    /// Returns the patterns of the strings in `script` that do not name a file by themselves.
    pub(super) fn from_script(script: &ScannedScript, catalog: &Catalog) -> Vec<Self> {
        let literals = &script.strings.literals;
        let joins_paths = literals
            .iter()
            .any(|literal| literal.value.starts_with('/') || literal.value.contains("%s/"));
        let unresolved = literals.iter().filter(|literal| {
            !matches!(literal.role, Role::Fragment | Role::Action)
                && script.find_target(literal, catalog).is_none()
        });
        let texts = unresolved.flat_map(|literal| list_completions(&literal.value, joins_paths));
        let concatenations =
            script.strings.concatenations.iter().map(|text| mask_placeholders(text));
        texts
            .chain(concatenations)
            .flat_map(|text| Self::from_expression(&text, slice::from_ref(&script.path)))
            .collect()
    }

    /// Returns the patterns of the script property value `text`.
    pub(super) fn from_property(text: &str) -> impl Iterator<Item = Self> {
        list_completions(text, true).into_iter().flat_map(|text| Self::from_expression(&text, &[]))
    }

    /// Returns the patterns for `text` as a path, and as a module name in one of `callers`.
    fn from_expression(text: &str, callers: &[ProjectPath]) -> Vec<Self> {
        // Text such as `a .. "/" .. b` would match everything.
        if !text.chars().any(char::is_alphanumeric) {
            return Vec::new();
        }
        let paths = text.parse().into_iter().chain(list_module_paths(text, callers));
        paths.map(|path: ProjectPath| Self(normalize_unicode(path.as_str()).into_owned())).collect()
    }

    /// Returns whether the script may compute `path`, which is in the excluded `directory` if any.
    ///
    /// A pattern that names that directory reaches everything below it. In any other, a wildcard
    /// does not match a `/`, so that `"Art/" .. name` does not bring in `Art/Drafts/`.
    pub(super) fn matches(&self, path: &ProjectPath, directory: Option<&ProjectPath>) -> bool {
        let path = normalize_unicode(path.as_str());
        let has_literal_start = !self.0.starts_with(WILDCARD);
        match directory.map(|directory| normalize_unicode(directory.name())) {
            Some(name) if name.is_empty() => has_literal_start && matches_glob(&self.0, &path),
            Some(name) if self.0.split(['/', WILDCARD]).any(|component| component == name) => {
                matches_glob(&self.0, &path)
                    || matches_glob(&format!("{WILDCARD}/{}", self.0), &path)
            }
            _ => {
                has_literal_start
                    && self.0.matches('/').count() == path.matches('/').count()
                    && (self.0.split('/').zip(path.split('/')))
                        .all(|(pattern, name)| matches_glob(pattern, name))
            }
        }
    }
}

/// Returns what the complete string `text` may become: itself, and longer paths if it looks like
/// the start of one. With `joins_paths`, a single word may be a directory too.
fn list_completions(text: &str, joins_paths: bool) -> Vec<String> {
    let text = mask_placeholders(text);
    let is_prefix = text.contains(['/', '\\']) || text.ends_with('.');
    let longer_path = is_prefix.then(|| format!("{text}{WILDCARD}"));
    let child_path = (is_prefix || joins_paths).then(|| format!("{text}/{WILDCARD}"));
    [Some(text), longer_path, child_path].into_iter().flatten().collect()
}

/// Replaces each `string.format` specifier, and each template field such as `{name}` or `$name`,
/// with a wildcard.
fn mask_placeholders(text: &str) -> String {
    let mut masked = String::new();
    let mut rest = text;
    while let Some(index) = rest.find(['%', '{', '$']) {
        masked += &rest[..index];
        masked.push(WILDCARD);
        let field = &rest[index + 1..];
        let after_name = field.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        rest = if rest[index..].starts_with('%') {
            let conversion =
                field.trim_start_matches(|c: char| c.is_ascii_digit() || "-+.#".contains(c));
            conversion.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(conversion)
        } else {
            after_name.strip_prefix('}').unwrap_or(after_name)
        };
    }
    masked + rest
}

fn matches_glob(pattern: &str, text: &str) -> bool {
    let Some((prefix, pattern)) = pattern.split_once(WILDCARD) else { return pattern == text };
    let (middle, suffix) = pattern.rsplit_once(WILDCARD).unwrap_or(("", pattern));
    let rest = text.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix));
    rest.and_then(|rest| {
        middle.split(WILDCARD).try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))
    })
    .is_some()
}
