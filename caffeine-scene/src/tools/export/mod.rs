//! Exports a project as a standalone game: a copy of the player executable, and one data file.

mod contents;
mod destination;
mod exclusion;
mod path_pattern;
pub(super) mod selection;

use std::{
    env::{self, consts::EXE_SUFFIX},
    fmt,
    path::{Path, PathBuf},
};

pub use caffeine_assets::get_data_file_path;
use caffeine_assets::{
    AssetType, CatalogEntry, ContentHash, Diagnostic, FileError, FileHistory, LoadProgress,
    Severity, read_file, write_game_data,
};

pub use self::{
    contents::{ExcludedFile, ExportContents},
    exclusion::ExclusionReason,
};
use self::{destination::ExportDestination, selection::FileSelection};
use super::check_assets;
use crate::{
    document::format::{SceneFormat, SceneSerializer},
    project::Project,
    runtime::Game,
};

/// The result of a successful export.
#[derive(Clone, Debug)]
pub struct ExportedGame {
    /// The path of the game's executable.
    pub executable: PathBuf,
    /// The path of the data file, which must stay next to the executable.
    pub data: PathBuf,
    /// Diagnostics that did not prevent the export.
    pub warnings: Vec<Diagnostic>,
    /// The files that went in, and those that did not.
    pub contents: ExportContents,
}

/// The error of a failed export. An earlier export in the output directory is unchanged.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The project has these errors.
    #[error("the project was not exported, because it has errors:{}", format_diagnostics(.0))]
    InvalidProject(Vec<Diagnostic>),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
}

fn format_diagnostics(diagnostics: &[Diagnostic]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        diagnostics.iter().try_for_each(|diagnostic| write!(f, "\n  {}", diagnostic.error))
    })
}

/// Gives `project` the id that its players' saved data is stored under. Returns a warning if the
/// manifest had none.
fn ensure_project_id(project: &Project) -> Option<FileError> {
    let cause = "added \"projectId\"; commit it, so that later exports find the same saved data";
    match project.clone().ensure_id() {
        Ok(is_added) => is_added.then(|| FileError::new(project.manifest_path(), cause)),
        Err(error) => Some(error),
    }
}

/// Returns the path of `caffeine-player` next to the running executable. Fails if it is not there.
pub fn default_player() -> Result<PathBuf, FileError> {
    let name = PathBuf::from(format!("caffeine-player{EXE_SUFFIX}"));
    let current_executable =
        env::current_exe().map_err(FileError::io(&name, "locate the running executable"))?;
    Some(current_executable.with_file_name(&name)).filter(|player| player.is_file()).ok_or_else(
        || {
            FileError::new(
                &current_executable.with_file_name(name),
                "the player is missing; build or install it beside this program",
            )
        },
    )
}

/// Checks the files of `project` that the game needs, and writes a copy of `player` and the data file to `output_directory`, both
/// named after the project. It replaces only an earlier export's files, and only once the new files
/// are complete.
///
/// `game` is a `&Game`, or the `&Registry` of one that defines only components.
/// `progress` counts each file twice: when it has been checked, and when it has been packed.
pub fn export(
    project: &Project,
    game: impl Into<Game>,
    player: &Path,
    output_directory: &Path,
    progress: &mut dyn FnMut(LoadProgress),
) -> Result<ExportedGame, ExportError> {
    let game = game.into();
    let player = read_file(player)?;
    let player_hash = ContentHash::from_bytes(&player);
    let destination = ExportDestination::new(output_directory, &project.name());
    destination.check_replaceable(player_hash)?;

    let mut assets = game.open_assets(project.root())?;
    let diagnostics = assets.refresh();
    let reader = assets.reader();
    let file_count = reader.catalog().entries().count();
    let mut on_checked = |done| progress(LoadProgress { done, total: 2 * file_count });
    let selection = FileSelection::new(project, &game, &reader);
    let is_skipped = |file: &Path| selection.get_file_exclusion(file).is_some();
    let diagnostics =
        check_assets(project, &game, &reader, diagnostics, &is_skipped, &mut on_checked);
    let (errors, mut warnings): (Vec<_>, _) =
        diagnostics.into_iter().partition(|diagnostic| diagnostic.severity == Severity::Error);
    if !errors.is_empty() {
        return Err(ExportError::InvalidProject(errors));
    }

    warnings.extend(ensure_project_id(project).map(Diagnostic::warning));
    let entries: Vec<_> =
        reader.catalog().entries().filter(|entry| selection.contains(&entry.path)).collect();
    let serializer = SceneSerializer::new(game.registry());
    let cook = |entry: &CatalogEntry, bytes: Vec<u8>| match entry.kind {
        AssetType::Scene => {
            serializer.to_bytes(&serializer.from_bytes(&bytes)?.world, SceneFormat::Caf)
        }
        _ => Ok(bytes),
    };
    let mut done = 2 * file_count - entries.len();
    let on_written = || {
        done += 1;
        progress(LoadProgress { done, total: 2 * file_count });
    };
    destination.write_files(&player, player_hash, &FileHistory::new(project.root()), |file| {
        write_game_data((file, &destination.data), &reader, &entries, player_hash, cook, on_written)
    })?;
    let contents = ExportContents::new(reader.catalog(), &selection);
    Ok(ExportedGame {
        executable: destination.executable,
        data: destination.data,
        warnings,
        contents,
    })
}
