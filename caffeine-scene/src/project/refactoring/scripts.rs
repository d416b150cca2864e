//! Computes the new values of a script's string literals after a rename.

use std::slice;

use caffeine_assets::{AssetId, Catalog, ProjectPath, has_suffix};

use super::{Refactoring, Rename};
use crate::project::{
    literals::{Literal, Role, ScannedScript, find_named_file},
    resolution::{list_module_directories, list_module_paths},
};

impl Refactoring {
    /// Returns the new source of `script`, or `None` if it stays the same. `catalog` is from before
    /// the rename.
    pub(super) fn rewrite_script(
        &self,
        script: &ScannedScript,
        catalog: &Catalog,
    ) -> Option<String> {
        script.replace_literals(|literal| match &self.rename {
            Rename::File { .. } => self.rewrite_path(script, literal, catalog),
            Rename::Action { from, to } => {
                (literal.role == Role::Action && literal.value == *from).then(|| to.clone())
            }
            Rename::Property { .. } => None,
        })
    }

    fn rewrite_path(
        &self,
        script: &ScannedScript,
        literal: &Literal,
        catalog: &Catalog,
    ) -> Option<String> {
        let Literal { role, value, .. } = literal;
        let target = script.find_target(literal, catalog)?;
        let new_target = self.get_new_path(target);
        let is_moved = new_target != target;
        if *role != Role::Module && find_named_file(catalog, value).is_some() {
            (is_moved && value.parse::<AssetId>().is_err()).then(|| new_target.to_string())
        } else if *role == Role::ScriptName {
            Some(new_target.stem_and_extension().0.to_owned())
        } else {
            self.rewrite_module_name(value, &script.path, target, catalog)
        }
    }

    /// Returns a name, in the style of `name`, by which `script` finds the module `target`
    /// afterwards. Moving either of them, or a third script, can change what `name` finds.
    fn rewrite_module_name(
        &self,
        name: &str,
        script: &ProjectPath,
        target: &ProjectPath,
        catalog: &Catalog,
    ) -> Option<String> {
        let Rename::File { from, to } = &self.rename else { return None };
        let new_target = self.get_new_path(target);
        let new_script = self.get_new_path(script);
        let callers = slice::from_ref(new_script);
        let will_exist = |path: &ProjectPath| {
            path.is_equivalent(to) || (!path.is_equivalent(from) && catalog.id_of(path).is_some())
        };
        let finds_target = |name: &str| {
            let found = list_module_paths(name, callers).find(will_exist);
            found.is_some_and(|path| path.is_equivalent(new_target))
        };
        if finds_target(name) {
            return None;
        }

        // The directory that the old name was relative to is preferred, and then the nearest.
        let old_callers = slice::from_ref(script);
        let old_directory = list_module_directories(old_callers)
            .zip(list_module_paths(name, old_callers))
            .find_map(|(directory, path)| path.is_equivalent(target).then_some(directory));
        let mut directories: Vec<_> = list_module_directories(callers).collect();
        directories.sort_by_key(|directory| {
            (Some(directory) != old_directory.as_ref(), usize::MAX - directory.as_str().len())
        });
        let relative_paths = directories.iter().filter_map(|directory| {
            Some(new_target.replace_prefix(directory, &ProjectPath::default())?.to_string())
        });
        // The script's own directory is searched first, so no other file can shadow this path.
        let depth = new_script.as_str().matches('/').count();
        let explicit_path = format!("{}{new_target}", "../".repeat(depth));
        relative_paths
            .chain([explicit_path])
            .flat_map(|path| [format_module_name(&path, name), path])
            .find(|candidate| finds_target(candidate))
    }
}

/// Formats the script path `path` like the module name `example`: with dots, with slashes, or with
/// the extension.
fn format_module_name(path: &str, example: &str) -> String {
    let stem = path.strip_suffix(".lua").unwrap_or(path);
    if has_suffix(example, ".lua") {
        path.into()
    } else if example.contains(['/', '\\']) || stem.contains('.') {
        stem.into()
    } else {
        stem.replace('/', ".")
    }
}
