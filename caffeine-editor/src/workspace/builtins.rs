//! Registers the built-in panels and commands, through the same methods that a game uses.

use caffeine_assets::ProjectPath;
use caffeine_ecs::World;
use caffeine_render::RenderDevice;
use imgui::Key;

use super::{
    EditorAction, SceneEditor, command_palette::PALETTE_COMMAND_ID, files::PendingAction,
    play_controls::list_run_commands,
};
use crate::{
    commands::{ActionQueue, NEW_SCRIPT_LABEL, ids, list_context_commands},
    context::{ActiveWidgetPolicy, Command, EditorRequest, RegistrationError, Shortcut},
    panels::{
        AnimationPanel, AssetBrowser, Config, ConsolePanel, FileHistoryPanel, FileOperation,
        HierarchyPanel, HistoryPanel, InspectorPanel, ProfilerPanel, SceneViewport, SettingsPanel,
        TilePalette,
    },
};

pub(super) fn register_builtins(
    editor: &mut SceneEditor,
    device: &RenderDevice,
    browser_root: ProjectPath,
) -> Result<(), RegistrationError> {
    let queue = &editor.actions;
    let palette = queue
        .create_command(PALETTE_COMMAND_ID, "Command Palette…", |editor, _| {
            editor.command_palette.open()
        })
        .in_menu("View", 20)
        .with_shortcut(Shortcut::ctrl(Key::P).with_shift());
    let make_prefab = queue
        .create_command(ids::MAKE_PREFAB, "Make Prefab", make_prefab)
        .in_menu("Edit", 30)
        .enabled_when(|context| !context.is_playing() && context.selection.len() == 1);
    let reset_layout = queue
        .create_command("view.reset_layout", "Reset Layout", |editor, _| {
            editor.panels.reset_layout()
        })
        .in_menu("View", 20);
    let merge_conflicts = queue
        .create_command("file.merge_conflicts", "Merge Conflicts…", |editor, scene| {
            editor.conflicts_dialog.open(&editor.context, scene)
        })
        .in_menu("File", 15)
        .enabled_when(|context| !context.is_playing());
    let commands = list_file_commands(queue)
        .into_iter()
        .chain(list_scene_commands(queue))
        .chain([merge_conflicts, palette])
        .chain(list_context_commands())
        .chain([make_prefab, reset_layout])
        .chain(list_build_commands(queue))
        .chain(list_run_commands(queue));
    for command in commands {
        editor.add_command(command)?;
    }

    editor.add_panel(HierarchyPanel::new())?;
    editor.add_panel(SceneViewport::new(device, Config::default()))?;
    editor.add_panel(InspectorPanel::new())?;
    editor.add_panel(AssetBrowser::new(browser_root))?;
    editor.add_panel(ConsolePanel::new())?;
    editor.add_panel(AnimationPanel::new())?;
    editor.add_panel(ProfilerPanel::new())?;
    editor.add_panel(HistoryPanel::new())?;
    editor.add_panel(FileHistoryPanel::new())?;
    editor.add_panel(TilePalette::new())?;
    editor.add_panel(SettingsPanel::new())
}

fn list_file_commands(queue: &ActionQueue<EditorAction>) -> [Command; 5] {
    [
        queue
            .create_command("file.new_scene", "New Scene", |editor, scene| {
                editor.confirm_unsaved_changes(scene, PendingAction::NewScene)
            })
            .with_shortcut(Shortcut::ctrl(Key::N)),
        Command::new("file.new_script", NEW_SCRIPT_LABEL, |_, _, context| {
            context.requests.push(EditorRequest::NewScript(None))
        }),
        queue
            .create_command("file.open_scene", "Open…", |editor, _| editor.show_open_dialog())
            .with_palette_label("Open Scene…")
            .with_shortcut(Shortcut::ctrl(Key::O)),
        queue
            .create_command("file.save", "Save", |editor, scene| {
                editor.save_and_continue(scene, None, false, PendingAction::None)
            })
            .with_shortcut(Shortcut::ctrl(Key::S))
            .with_active_widget_policy(ActiveWidgetPolicy::CommitText)
            .active_in_game(),
        queue
            .create_command("file.save_as", "Save As…", |editor, _| {
                editor.open_save_as_dialog(PendingAction::None)
            })
            .with_shortcut(Shortcut::ctrl(Key::S).with_shift())
            .with_active_widget_policy(ActiveWidgetPolicy::CommitText),
    ]
    .map(|command| command.in_menu("File", 10))
}

/// Returns the commands that rename, duplicate and delete the open scene's file.
fn list_scene_commands(queue: &ActionQueue<EditorAction>) -> [Command; 3] {
    [
        queue.create_command("file.rename_scene", "Rename Scene…", |editor, _| {
            open_scene_dialog(editor, FileOperation::Rename)
        }),
        queue.create_command("file.duplicate_scene", "Duplicate Scene…", |editor, _| {
            open_scene_dialog(editor, FileOperation::Duplicate)
        }),
        queue.create_command("file.delete_scene", "Delete Scene", |editor, _| {
            open_scene_dialog(editor, FileOperation::Delete)
        }),
    ]
    .map(|command| {
        command.in_menu("File", 15).enabled_when(|context| {
            !context.is_playing() && context.get_scene_project_path().is_some()
        })
    })
}

fn open_scene_dialog(editor: &mut SceneEditor, operation: FileOperation) {
    let browser = editor.panels.get_mut::<AssetBrowser>();
    if let Some((browser, path)) = browser.zip(editor.context.get_scene_project_path()) {
        browser.open_file_dialog(operation, path, &editor.context);
    }
}

fn list_build_commands(queue: &ActionQueue<EditorAction>) -> [Command; 2] {
    [
        queue
            .create_command("build.export", "Export…", |editor, scene| {
                editor.confirm_unsaved_changes(scene, PendingAction::Export { runs_after: false })
            })
            .with_shortcut(Shortcut::ctrl(Key::E).with_shift()),
        queue
            .create_command("build.export_and_run", "Export and Run", |editor, scene| {
                editor.confirm_unsaved_changes(scene, PendingAction::Export { runs_after: true })
            })
            .with_shortcut(Shortcut::ctrl(Key::F5)),
    ]
    .map(|command| command.in_menu("Build", 10).enabled_when(|context| context.project().is_some()))
}

/// Converts the primary selection to a prefab in the browser's open directory.
fn make_prefab(editor: &mut SceneEditor, scene: &mut World) {
    let directory = editor.browser().get_target_directory();
    let context = &mut editor.context;
    let entity = context.selection.primary();
    if let Some(instance) = entity.and_then(|id| context.make_prefab(scene, id, &directory)) {
        context.selection.set([instance]);
    }
}
