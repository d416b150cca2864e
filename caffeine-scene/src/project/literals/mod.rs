//! The references that Lua scripts make through string literals. `check`, export, "used by" and
//! renaming all read them from here.

mod lexer;
mod role;
mod scanner;

use std::slice;

use caffeine_assets::{
    AssetId, AssetReader, AssetType, Catalog, FormatError, ProjectPath, decode_text, has_suffix,
};
use caffeine_ecs::Registry;

#[cfg(feature = "tools")]
pub(crate) use self::scanner::WILDCARD;
use self::{
    lexer::encode_string,
    scanner::{ScanResult, scan_source},
};
pub(crate) use self::{role::Role, scanner::Literal};
use super::resolution::{resolve_asset, resolve_module, resolve_scene};

/// A script with its string literals.
pub(crate) struct ScannedScript {
    pub(crate) path: ProjectPath,
    source: String,
    pub(crate) strings: ScanResult,
}

impl ScannedScript {
    /// Scans `bytes`, the content of the script at `path`. Returns `None` if they are not text.
    pub(crate) fn new(path: &ProjectPath, bytes: &[u8], registry: &Registry) -> Option<Self> {
        let source = decode_text(bytes).ok()?.into_owned();
        Some(Self { path: path.clone(), strings: scan_source(&source, registry), source })
    }

    /// Scans every readable script of a project.
    pub(crate) fn read_all(reader: &AssetReader, registry: &Registry) -> Vec<Self> {
        let scripts = reader.catalog().entries().filter(|entry| entry.kind == AssetType::Script);
        scripts
            .filter_map(|entry| Self::new(&entry.path, &reader.read(&entry.path).ok()?, registry))
            .collect()
    }

    /// Returns the file that `literal` refers to, if there is one.
    pub(crate) fn find_target<'a>(
        &self,
        literal: &Literal,
        catalog: &'a Catalog,
    ) -> Option<&'a ProjectPath> {
        let value = &literal.value;
        match literal.role {
            Role::Text if has_suffix(value, ".lua") => find_named_file(catalog, value)
                .or_else(|| self.resolve_literal(Role::Module, value, catalog).ok()?),
            Role::Text | Role::Asset(_) | Role::Scene => find_named_file(catalog, value),
            Role::ScriptName => {
                find_named_file(catalog, value).or_else(|| find_script_by_stem(catalog, value))
            }
            Role::Module => self.resolve_literal(Role::Module, value, catalog).ok()?,
            Role::Fragment | Role::Action => None,
        }
    }

    /// Resolves `value` as the running game does for `role`, with the same errors.
    fn resolve_literal<'a>(
        &self,
        role: Role,
        value: &str,
        catalog: &'a Catalog,
    ) -> Result<Option<&'a ProjectPath>, FormatError> {
        let id = match role {
            Role::Asset(kind) => resolve_asset(catalog, value, kind)?,
            Role::Module => resolve_module(catalog, value, slice::from_ref(&self.path))?,
            Role::Scene => return resolve_scene(catalog, &value.parse()?).map(Some),
            Role::Text | Role::Fragment | Role::ScriptName | Role::Action => return Ok(None),
        };
        Ok(catalog.record(id).map(|record| &record.path))
    }

    /// Returns the source with each literal replaced for which `get_value` returns another value, or
    /// `None` if there is no such literal.
    pub(crate) fn replace_literals(
        &self,
        get_value: impl Fn(&Literal) -> Option<String>,
    ) -> Option<String> {
        let mut text = String::new();
        let mut copied_length = 0;
        for literal in &self.strings.literals {
            if let Some(value) = get_value(literal).filter(|value| *value != literal.value) {
                text += &self.source[copied_length..literal.range.start];
                text += &encode_string(&self.source[literal.range.clone()], &value);
                copied_length = literal.range.end;
            }
        }
        (copied_length > 0).then(|| text + &self.source[copied_length..])
    }

    /// Returns an error for each literal that is certainly a broken reference. `scripts` are all
    /// those of the project.
    #[cfg(feature = "tools")]
    pub(crate) fn find_broken_references(
        &self,
        scripts: &[Self],
        catalog: &Catalog,
        settings: &super::game_settings::GameSettings,
    ) -> Vec<FormatError> {
        let find_cause = |literal: &Literal| {
            let Literal { role, value, .. } = literal;
            if *role == Role::Action {
                let format_error = super::input_action::Action::format_unknown_error;
                return (!settings.input.contains_key(value))
                    .then(|| format_error(value, &settings.input));
            }
            let error = self.resolve_literal(*role, value, catalog).err()?;
            // A module's function also searches the directory of the script that calls it.
            let is_found_by_caller = |script: &Self| {
                let mut literals = script.strings.literals.iter();
                script.resolve_literal(Role::Module, value, catalog).is_ok()
                    && literals.any(|other| script.find_target(other, catalog) == Some(&self.path))
            };
            let may_resolve = *role == Role::Module
                && literal.is_in_function
                && scripts.iter().any(is_found_by_caller);
            (!may_resolve).then_some(error.cause)
        };
        let required_literals = self.strings.literals.iter().filter(|literal| literal.is_required);
        required_literals
            .filter_map(|literal| {
                let cause = find_cause(literal)?;
                Some(FormatError::at(format_args!("line {}", literal.line), cause))
            })
            .collect()
    }
}

/// Returns the asset or scene whose path or id is `text`.
pub(crate) fn find_named_file<'a>(catalog: &'a Catalog, text: &str) -> Option<&'a ProjectPath> {
    if let Ok(id) = text.parse::<AssetId>() {
        let record = catalog.record(id).or_else(|| catalog.get_embedding_model(id))?;
        return Some(&record.path);
    }
    let entry = catalog.find_entry(&text.parse().ok()?)?;
    (entry.kind.is_asset() || entry.kind == AssetType::Scene).then_some(&entry.path)
}

/// Returns the script whose file name without its extension is `stem`, if there is exactly one.
fn find_script_by_stem<'a>(catalog: &'a Catalog, stem: &str) -> Option<&'a ProjectPath> {
    let mut scripts = catalog.entries().filter(|entry| {
        entry.kind == AssetType::Script && entry.path.stem_and_extension().0 == stem
    });
    scripts.next().filter(|_| scripts.next().is_none()).map(|entry| &entry.path)
}
