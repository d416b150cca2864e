//! The studio's own commands, which the navigator offers and each editor adds to its File menu.

use caffeine_assets::FileError;
use caffeine_scene::{Project, set_up_git};
use imgui::Key;

use crate::{
    commands::ActionQueue,
    context::{ActiveWidgetPolicy, Command, Shortcut},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum StudioAction {
    NewProject,
    OpenProject,
    CloseProject,
    Configuration,
    Quit,
}

pub(super) struct StudioCommands {
    pub(super) queue: ActionQueue<StudioAction>,
    pub(super) entries: [(StudioAction, Command); 5],
}

impl StudioCommands {
    pub(super) fn new() -> Self {
        let queue = ActionQueue::new();
        let declare =
            |action: StudioAction, id: &str, label: &str, configure: fn(Command) -> Command| {
                (action, configure(queue.create_command(id, label, action)))
            };
        let entries = [
            declare(StudioAction::NewProject, "file.new_project", "New Project…", |command| {
                command.in_menu("File", 20)
            }),
            declare(StudioAction::OpenProject, "file.open_project", "Open Project…", |command| {
                command
                    .in_menu("File", 20)
                    .with_shortcut(Shortcut::ctrl(Key::O).with_shift())
                    .active_in_game()
            }),
            declare(StudioAction::CloseProject, "file.close_project", "Close Project", |command| {
                command.in_menu("File", 20)
            }),
            declare(
                StudioAction::Configuration,
                "file.configuration",
                "Configuration…",
                |command| command.in_menu("File", 30),
            ),
            declare(StudioAction::Quit, "file.quit", "Quit", |command| {
                command
                    .in_menu("File", 30)
                    .with_shortcut(Shortcut::ctrl(Key::Q))
                    .with_active_widget_policy(ActiveWidgetPolicy::CommitText)
                    .active_in_game()
            }),
        ];
        Self { queue, entries }
    }

    pub(super) fn get_label(&self, action: StudioAction) -> &str {
        let entry = self.entries.iter().find(|(other, _)| *other == action);
        entry.map_or("", |(_, command)| command.label())
    }
}

/// Creates the command that sets up git's merge driver. Only a studio's executable is such a driver.
pub(super) fn create_git_setup_command() -> Command {
    let command = Command::new("file.set_up_git", "Set Up Git Merging", |_, _, context| {
        if let Some(message) =
            context.project().and_then(|project| context.log.ok_or_log(configure_git(project)))
        {
            context.log.info(message);
        }
    });
    command.in_menu("File", 15).enabled_when(|context| context.project().is_some())
}

/// Makes the running executable the merge driver of `project`, and returns a message for the user.
pub(super) fn configure_git(project: &Project) -> Result<&'static str, FileError> {
    let studio = std::env::current_exe()
        .map_err(FileError::io(project.root(), "find the studio's executable"))?;
    Ok(if set_up_git(project, &studio)? {
        "This clone now merges with Caffeine. Commit the updated .gitattributes"
    } else {
        "This clone now merges with Caffeine"
    })
}
