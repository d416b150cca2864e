//! The Build menu: exports the project as a standalone game on a background thread.

use std::{path::PathBuf, process, sync::mpsc};

use caffeine_assets::{Diagnostic, FileError, LoadProgress};
use caffeine_scene::export::{ExportError, ExportedGame, default_player, export};

use super::launcher::spawn_detached;
use crate::{
    context::EditorContext,
    gui::{FileDialog, FileDialogKind, Gui, task::BackgroundTask, theme},
};

#[derive(Default)]
pub(super) struct GameExporter {
    /// The player executable to export with. `None` selects the one beside the editor.
    pub(super) player: Option<PathBuf>,
    /// The output directory of the last export.
    output_directory: Option<PathBuf>,
    runs_after: bool,
    state: Option<ExportState>,
}

enum ExportState {
    ChoosingDirectory(FileDialog),
    Running(
        BackgroundTask<Result<ExportedGame, ExportError>>,
        mpsc::Receiver<LoadProgress>,
        LoadProgress,
    ),
    Failed(Vec<Diagnostic>),
}

impl GameExporter {
    /// Opens the output directory dialog. If `runs_after` is set, reuses the last directory
    /// instead, if there is one.
    pub(super) fn start(&mut self, context: &EditorContext, runs_after: bool) {
        let Some(project) = context.project().filter(|_| self.state.is_none()) else { return };
        self.runs_after = runs_after;
        if let Some(output_directory) = self.output_directory.clone().filter(|_| runs_after) {
            return self.export_to(context, output_directory);
        }
        let name = project.root().file_name().unwrap_or_default().to_string_lossy();
        let output_directory = self
            .output_directory
            .clone()
            .unwrap_or_else(|| project.root().with_file_name(format!("{name} Export")));
        self.state = Some(ExportState::ChoosingDirectory(FileDialog::with_initial_path(
            FileDialogKind::Export,
            &output_directory,
        )));
    }

    /// Returns the progress of the running export.
    pub(super) fn progress(&self) -> Option<LoadProgress> {
        if let Some(ExportState::Running(.., progress)) = self.state {
            Some(progress)
        } else {
            None
        }
    }

    pub(super) fn update(&mut self, gui: &Gui, context: &mut EditorContext) {
        match &mut self.state {
            Some(ExportState::ChoosingDirectory(file_dialog)) => {
                let Some(selection) = file_dialog.draw(gui) else { return };
                self.state = None;
                if let Some(output_directory) = selection {
                    self.export_to(context, output_directory);
                }
            }
            Some(ExportState::Running(task, progress_receiver, progress)) => {
                *progress = progress_receiver.try_iter().last().unwrap_or(*progress);
                let Some(result) = task.poll(gui) else { return };
                let diagnostics = self.finish_export(context, result).err();
                for diagnostic in diagnostics.iter().flatten() {
                    context.log.push_diagnostic(diagnostic.clone());
                }
                self.output_directory.take_if(|_| diagnostics.is_some() && self.runs_after);
                self.state = diagnostics.map(ExportState::Failed);
            }
            Some(ExportState::Failed(diagnostics)) => {
                let closed = gui.draw_dialog("The Game Was Not Exported", 720.0, || {
                    gui.child_window("problems").size([0.0, gui.px(200.0)]).build(|| {
                        for diagnostic in diagnostics.iter().take(200) {
                            gui.draw_paragraph(
                                theme::ERROR,
                                context.log.strip_project_path(diagnostic),
                            );
                        }
                    });
                    gui.draw_hint("The Console keeps this list.");
                    gui.draw_dialog_buttons(&[("Close", ())])
                });
                self.state.take_if(|_| closed.is_some());
            }
            None => {}
        }
    }

    fn export_to(&mut self, context: &EditorContext, output_directory: PathBuf) {
        let Some(project) = context.project().cloned() else { return };
        let mut game = context.play.game.clone();
        game.registry_mut().clone_from(&context.registry);
        let player = self.player.clone();
        let task_directory = output_directory.clone();
        let (sender, progress_receiver) = mpsc::channel();
        let task = BackgroundTask::spawn(move || {
            let player = player.map_or_else(default_player, Ok).map_err(ExportError::File)?;
            export(&project, game, &player, &task_directory, &mut |progress| {
                _ = sender.send(progress)
            })
        });
        self.output_directory = Some(output_directory);
        self.state =
            Some(ExportState::Running(task, progress_receiver, LoadProgress { done: 0, total: 0 }));
    }

    fn finish_export(
        &self,
        context: &mut EditorContext,
        result: Option<Result<ExportedGame, ExportError>>,
    ) -> Result<(), Vec<Diagnostic>> {
        let ExportedGame { executable, warnings, contents, .. } = match result {
            Some(Ok(exported)) => exported,
            Some(Err(ExportError::InvalidProject(diagnostics))) => return Err(diagnostics),
            Some(Err(ExportError::File(error))) => return Err(vec![Diagnostic::error(error)]),
            None => {
                return Err(vec![Diagnostic::error(FileError::new(
                    context.assets.root(),
                    "the export failed: its thread panicked",
                ))]);
            }
        };
        for line in contents.format_lines() {
            context.log.info(line);
        }
        for warning in warnings {
            context.log.push_diagnostic(warning);
        }
        context.log.info(format_args!(
            "Exported {}. The Console lists what went in and what was left out",
            executable.display()
        ));
        if self.runs_after {
            let started = spawn_detached(&mut process::Command::new(&executable));
            context
                .log
                .ok_or_log(started.map_err(FileError::io(&executable, "start the exported game")));
        }
        Ok(())
    }
}
