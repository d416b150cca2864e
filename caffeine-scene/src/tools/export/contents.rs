//! The list of what an exported game contains, and of what was left out.

use std::collections::BTreeMap;

use caffeine_assets::{AssetType, Catalog, ProjectPath};

use super::{exclusion::ExclusionReason, selection::FileSelection};

/// Which of a project's files are in an exported game. Both lists are sorted by path.
#[derive(Clone, Debug, Default)]
pub struct ExportContents {
    /// The files in the game.
    pub included: Vec<ProjectPath>,
    /// The other files, apart from those in `.caffeine/`.
    pub excluded: Vec<ExcludedFile>,
}

/// A file that is not in an exported game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExcludedFile {
    /// The file's path.
    pub path: ProjectPath,
    /// Why it was left out.
    pub reason: ExclusionReason,
    /// The directory that `reason` applies to, if it is not the file itself.
    pub directory: Option<ProjectPath>,
}

impl ExportContents {
    pub(super) fn new(catalog: &Catalog, selection: &FileSelection) -> Self {
        let files = catalog.entries().filter(|entry| entry.kind != AssetType::Folder);
        let mut paths: Vec<_> =
            files.map(|entry| entry.path.clone()).filter(|path| !path.is_internal()).collect();
        paths.sort();
        let (included, others): (_, Vec<_>) =
            paths.into_iter().partition(|path| selection.contains(path));
        let describe = |path: ProjectPath| {
            let exclusion = selection.get_exclusion(&path);
            ExcludedFile {
                reason: exclusion.map_or(ExclusionReason::NotAnAsset, |exclusion| exclusion.reason),
                directory: exclusion.and_then(|exclusion| exclusion.directory.clone()),
                path,
            }
        };
        Self { included, excluded: others.into_iter().map(describe).collect() }
    }

    /// Returns a report for the user: a line for each included file, one for each excluded file or
    /// directory, and the totals.
    pub fn format_lines(&self) -> Vec<String> {
        let mut file_counts = BTreeMap::<_, usize>::new();
        for ExcludedFile { path, reason, directory } in &self.excluded {
            let name = match directory.as_ref().filter(|directory| directory.parent().is_some()) {
                Some(directory) => format!("{directory}/"),
                None => path.to_string(),
            };
            *file_counts.entry((name, reason)).or_default() += 1;
        }
        let included = self.included.iter().map(|path| format!("Included {path}"));
        let excluded = file_counts.into_iter().map(|((name, reason), file_count)| {
            if name.ends_with('/') {
                format!("Left out {} in {name} ({reason})", format_file_count(file_count))
            } else {
                format!("Left out {name} ({reason})")
            }
        });
        let totals = format!(
            "{} included, {} left out",
            format_file_count(self.included.len()),
            self.excluded.len()
        );
        included.chain(excluded).chain([totals]).collect()
    }
}

fn format_file_count(file_count: usize) -> String {
    format!("{file_count} file{}", if file_count == 1 { "" } else { "s" })
}
