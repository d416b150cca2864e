//! Finds the files that are exported only if the game refers to them.

use std::{fmt, path::Path};

use caffeine_assets::{AssetReader, AssetType, CatalogEntry, ProjectPath};
use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

const NO_EXPORT_MARKER: &str = ".noexport";
const GITIGNORE: &str = ".gitignore";

/// Why a file is not in an exported game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ExclusionReason {
    /// Git ignores it, or a directory that contains it.
    GitIgnored,
    /// Its name, or that of a directory that contains it, starts with a dot.
    Hidden,
    /// It is in a `node_modules` directory.
    NodeModules,
    /// It is in a directory that has a `.noexport` file.
    NoExportMarker,
    /// It is a copy of a scene or prefab that crash recovery or the file history wrote.
    RecoveredCopy,
    /// A running game does not read its type of file.
    NotAnAsset,
}

impl fmt::Display for ExclusionReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GitIgnored => "ignored by git",
            Self::Hidden => "hidden",
            Self::NodeModules => "in node_modules",
            Self::NoExportMarker => "marked with .noexport",
            Self::RecoveredCopy => "a recovered copy",
            Self::NotAnAsset => "not an asset or a scene",
        })
    }
}

#[derive(Clone, Debug)]
pub(in crate::tools) struct Exclusion {
    pub(in crate::tools) reason: ExclusionReason,
    /// The innermost excluded directory around the file, or `None` if only the file is excluded.
    pub(super) directory: Option<ProjectPath>,
}

/// Returns the exclusion of each file and directory that has one.
pub(super) fn find_exclusions(reader: &AssetReader) -> HashMap<&ProjectPath, Exclusion> {
    let mut search = ExclusionSearch {
        reader,
        ignore_rules: read_repository_rules(reader.root()),
        exclusions: HashMap::default(),
    };
    search.visit_directory(&ProjectPath::default(), None);
    search.exclusions
}

struct ExclusionSearch<'a> {
    reader: &'a AssetReader,
    /// The rules that apply to the current directory, outermost first.
    ignore_rules: Vec<Gitignore>,
    exclusions: HashMap<&'a ProjectPath, Exclusion>,
}

impl ExclusionSearch<'_> {
    fn visit_directory(&mut self, directory: &ProjectPath, inherited: Option<Exclusion>) {
        let reader = self.reader;
        let entries = reader.catalog().list_directory(directory).unwrap_or_default();
        let contains = |name| entries.iter().any(|entry| entry.path.name() == name);
        let marked = contains(NO_EXPORT_MARKER).then(|| Exclusion {
            reason: ExclusionReason::NoExportMarker,
            directory: Some(directory.clone()),
        });
        let inherited = marked.or(inherited);
        let outer_rule_count = self.ignore_rules.len();
        if contains(GITIGNORE) {
            self.ignore_rules.push(read_rules(&directory.to_disk_path(reader.root()), GITIGNORE));
        }
        for entry in entries {
            let is_directory = entry.kind == AssetType::Folder;
            let exclusion = match self.find_reason(entry) {
                Some(reason)
                    if is_directory
                        || inherited.is_none()
                        || reason == ExclusionReason::RecoveredCopy =>
                {
                    Some(Exclusion { reason, directory: is_directory.then(|| entry.path.clone()) })
                }
                _ => inherited.clone(),
            };
            self.exclusions.extend(exclusion.clone().map(|exclusion| (&entry.path, exclusion)));
            if is_directory {
                self.visit_directory(&entry.path, exclusion);
            }
        }
        self.ignore_rules.truncate(outer_rule_count);
    }

    fn find_reason(&self, entry: &CatalogEntry) -> Option<ExclusionReason> {
        let is_directory = entry.kind == AssetType::Folder;
        let file = entry.path.to_disk_path(self.reader.root());
        if entry.kind.has_entities() && is_recovered_copy(entry.path.stem_and_extension().0) {
            Some(ExclusionReason::RecoveredCopy)
        } else if is_directory && entry.path.name() == "node_modules" {
            Some(ExclusionReason::NodeModules)
        } else if entry.path.name().starts_with('.') {
            Some(ExclusionReason::Hidden)
        } else {
            is_ignored(&self.ignore_rules, &file, is_directory)
                .then_some(ExclusionReason::GitIgnored)
        }
    }
}

/// Returns whether `stem` ends like `Main (recovered)`, `Main (recovered 2)` or `Main (version 7)`.
fn is_recovered_copy(stem: &str) -> bool {
    let is_number_part = |character: char| character == ' ' || character.is_ascii_digit();
    let prefix = stem.strip_suffix(')').unwrap_or_default().trim_end_matches(is_number_part);
    prefix.ends_with(" (recovered") || prefix.ends_with(" (version")
}

fn is_ignored(rules: &[Gitignore], path: &Path, is_directory: bool) -> bool {
    let mut matches = rules.iter().rev().map(|rules| rules.matched(path, is_directory));
    matches.find(|result| !result.is_none()).is_some_and(|result| result.is_ignore())
}

/// Returns the rules that the git repository around the project `root` applies to it. The user's
/// global rules are not read, so that a project exports the same on every machine.
fn read_repository_rules(root: &Path) -> Vec<Gitignore> {
    let Some(depth) = root.ancestors().position(|directory| directory.join(".git").exists()) else {
        return Vec::new();
    };
    let directories: Vec<_> = root.ancestors().take(depth + 1).collect();
    let mut rules = vec![read_rules(directories[depth], ".git/info/exclude")];
    for index in (1..=depth).rev() {
        rules.push(read_rules(directories[index], GITIGNORE));
        // A repository that ignores the whole project says nothing about its files.
        if is_ignored(&rules, directories[index - 1], true) {
            return Vec::new();
        }
    }
    rules
}

/// Reads the rules for `directory` from `file` in it. Like git, it skips a missing file and invalid
/// patterns.
fn read_rules(directory: &Path, file: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    let file = directory.join(file);
    if file.is_file() {
        builder.add(file);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
