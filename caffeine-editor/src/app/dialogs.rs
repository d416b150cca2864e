//! The studio's dialogs: new project, open project, import project and configuration.

use std::path::{Path, PathBuf};

use caffeine_assets::{Diagnostic, FileError};
use caffeine_scene::{Project, Template, import};

use super::{CloseAction, Studio, commands::StudioAction, settings::StartupMode};
use crate::gui::{FileDialog, FileDialogKind, Gui, task::BackgroundTask, theme};

pub(super) enum StudioDialog {
    New(FileDialog, Template),
    Open(FileDialog),
    /// Chooses the destination for importing the Lumin project at this path.
    Import(FileDialog, PathBuf),
    Importing(BackgroundTask<Result<(Project, Vec<Diagnostic>), FileError>>),
    Configuration,
}

impl Studio {
    pub(super) fn run_action(&mut self, action: StudioAction) {
        let last_parent_directory = self
            .recent_projects
            .first()
            .and_then(|project| project.root().parent())
            .map(Path::to_owned);
        let directory = last_parent_directory.or_else(std::env::home_dir).unwrap_or_default();
        let create_file_dialog = |kind, name| FileDialog::new(kind, &directory, name);
        self.dialog = Some(match action {
            StudioAction::NewProject => StudioDialog::New(
                create_file_dialog(FileDialogKind::NewProject, "My Game"),
                Template::default(),
            ),
            StudioAction::OpenProject => {
                StudioDialog::Open(create_file_dialog(FileDialogKind::OpenProject, ""))
            }
            StudioAction::Configuration => StudioDialog::Configuration,
            StudioAction::CloseProject => return self.request_close(CloseAction::ToNavigator),
            StudioAction::Quit => return self.request_quit(),
        });
    }

    /// Opens the project at `path`, or shows the import dialog if it is a Lumin project.
    pub(super) fn open_or_import(&mut self, path: PathBuf) {
        if import::is_lumin_project(&path) {
            let file_dialog = FileDialog::with_initial_path(
                FileDialogKind::ImportProject,
                &import::suggest_lumin_destination(&path),
            );
            self.dialog = Some(StudioDialog::Import(file_dialog, path));
        } else {
            self.request_close(CloseAction::Open(path, Vec::new()));
        }
    }

    pub(super) fn draw_dialogs(&mut self, gui: &Gui) {
        let Some(mut dialog) = self.dialog.take() else { return };
        // Each arm returns `None` while its dialog is still open.
        let closed = match &mut dialog {
            StudioDialog::New(file_dialog, template) => file_dialog
                .draw_with(gui, || draw_template_picker(gui, template))
                .map(|selection| {
                    if let Some(path) = selection {
                        self.request_close(CloseAction::Create(path, *template));
                    }
                }),
            StudioDialog::Open(file_dialog) => file_dialog.draw(gui).map(|selection| {
                if let Some(path) = selection {
                    self.open_or_import(path);
                }
            }),
            StudioDialog::Import(file_dialog, source) => {
                let draw_note = || {
                    gui.draw_paragraph(theme::TEXT, "This is a Lumin project. It is imported into a new folder, and stays as it is.")
                };
                file_dialog.draw_with(gui, draw_note).map(|selection| {
                    let source = source.clone();
                    let game = self.game.clone();
                    let import = |directory: PathBuf| {
                        BackgroundTask::spawn(move || {
                            import::convert_lumin_project(&source, &directory, game.registry())
                        })
                    };
                    self.dialog = selection.map(import).map(StudioDialog::Importing);
                })
            }
            StudioDialog::Importing(task) => {
                let result = gui.draw_dialog("Import Lumin Project", 420.0, || {
                    gui.draw_paragraph(
                        theme::TEXT,
                        "Copying its assets and converting its scenes…",
                    );
                    task.poll(gui)
                });
                result.map(|result| match result {
                    Some(Ok((project, diagnostics))) => self.request_close(CloseAction::Open(
                        project.manifest_path().to_owned(),
                        diagnostics,
                    )),
                    Some(Err(error)) => self.show_open_error(error),
                    None => self.show_open_error("The importer failed: its thread panicked"),
                })
            }
            StudioDialog::Configuration => {
                gui.draw_dialog("Configuration", 420.0, || self.draw_configuration(gui))
            }
        };
        if closed.is_none() {
            self.dialog = Some(dialog);
        }
    }

    fn draw_configuration(&mut self, gui: &Gui) -> Option<()> {
        gui.draw_paragraph(theme::TEXT, "When Caffeine Studio starts:");
        for (label, startup) in [
            ("Show the Project Navigator", StartupMode::Navigator),
            ("Open the last project", StartupMode::LastProject),
        ] {
            if gui.radio_button_bool(label, self.settings.startup == startup) {
                self.change_settings(|settings| settings.startup = startup);
            }
            gui.mark(label);
        }
        gui.draw_dialog_buttons(&[("Done", ())])
    }
}

fn draw_template_picker(gui: &Gui, selected: &mut Template) {
    gui.align_text_to_frame_padding();
    gui.text_colored(theme::DIM, "Template");
    for &template in Template::ALL {
        gui.same_line();
        if gui.draw_segment_button(template.title(), *selected == template) {
            *selected = template;
        }
    }
    gui.draw_paragraph(theme::TEXT, selected.description());
}
