//! Play mode controls: the Run menu's commands and their toolbar buttons.

use caffeine_ecs::World;
use imgui::Key;
use lucide_icons::Icon;

use super::{EditorAction, SceneEditor, apply_play_changes::ApplyPlayChangesDialog};
use crate::{
    commands::{ActionQueue, ids},
    context::{ActiveWidgetPolicy, Command, EditorContext, Shortcut, Toolbar},
    gui::{Gui, theme},
    panels::SceneViewport,
    play::PlaySession,
};

pub(super) fn list_run_commands(queue: &ActionQueue<EditorAction>) -> Vec<Command> {
    let is_paused =
        |context: &EditorContext| context.play.session.as_ref().map(PlaySession::is_paused);
    let playback_commands = [
        queue
            .create_command("run.play", "Play", SceneEditor::play)
            .with_shortcut(Shortcut::new(Key::F5))
            .in_toolbar(Toolbar::Play, Icon::Play, move |context| {
                is_paused(context) == Some(false)
            }),
        queue
            .create_command("run.pause", "Pause", |editor, _| {
                editor.control_session(|session| session.set_paused(!session.is_paused()))
            })
            .with_shortcut(Shortcut::new(Key::F6))
            .in_toolbar(Toolbar::Play, Icon::Pause, move |context| is_paused(context) == Some(true))
            .enabled_when(EditorContext::is_playing),
        queue
            .create_command("run.step", "Step", |editor, _| {
                editor.control_session(PlaySession::step)
            })
            .with_shortcut(Shortcut::new(Key::F7))
            .with_key_repeat()
            .in_toolbar(Toolbar::Play, Icon::StepForward, |_| false)
            .enabled_when(EditorContext::is_playing),
        queue
            .create_command("run.stop", "Stop", SceneEditor::stop)
            .with_shortcut(Shortcut::new(Key::F8))
            .in_toolbar(Toolbar::Play, Icon::Square, |_| false)
            .enabled_when(EditorContext::is_playing),
    ]
    .map(|command| command.in_menu("Run", 10).with_active_widget_policy(ActiveWidgetPolicy::Run));
    let editing_commands = [
        queue
            .create_command(ids::SWITCH_VIEW, "Switch Game and Edit View", |editor, _| {
                editor.control_session(|session| session.is_displayed ^= true)
            })
            .with_shortcut(Shortcut::new(Key::F4))
            .enabled_when(EditorContext::is_playing),
        queue
            .create_command(
                "run.keep_changes",
                "Keep Changes…",
                SceneEditor::open_play_changes_dialog,
            )
            .with_shortcut(Shortcut::new(Key::F9))
            .in_toolbar(Toolbar::Play, Icon::Pin, |_| false)
            .enabled_when(|context| context.is_playing() || !context.play.changes.is_empty()),
    ]
    .map(|command| command.in_menu("Run", 20));
    playback_commands.into_iter().chain(editing_commands).map(Command::active_in_game).collect()
}

impl SceneEditor {
    /// Returns the mirror of the running game's world, as of the last frame.
    pub fn game_world(&self) -> Option<&World> {
        self.context.play.active_session().and(self.mirror.as_ref())
    }

    /// Applies the running game's updates to the mirror.
    pub(super) fn sync_game(&mut self, gui: &Gui) {
        self.mirror.take_if(|_| !self.context.is_playing());
        self.context.sync_game(gui, &mut self.mirror);
        let tick_profile =
            self.context.play.session.as_mut().and_then(|run| run.tick_profile.take());
        if let Some((duration, timings)) = tick_profile {
            self.profiler().record_tick(duration, &timings);
        }
    }

    /// Calls `draw` with the displayed world: the game's mirror, followed by `scene`, or else `scene`
    /// alone.
    pub(super) fn with_displayed_world(
        &mut self,
        scene: &mut World,
        draw: impl FnOnce(&mut Self, &mut World, Option<&World>),
    ) {
        let mut mirror =
            self.mirror.take().filter(|_| self.context.play.active_session().is_some());
        match &mut mirror {
            Some(mirror) => draw(self, mirror, Some(scene)),
            None => draw(self, scene, None),
        }
        self.mirror = mirror;
    }

    /// Starts the game, or resumes it in the game view.
    fn play(&mut self, scene: &mut World) {
        if self.context.is_playing() {
            return self.control_session(|session| {
                session.set_paused(false);
                session.is_displayed = true;
            });
        }
        self.context.start_playing(scene);
        self.panels.focus(SceneViewport::TITLE);
    }

    fn stop(&mut self, _scene: &mut World) {
        self.context.stop_playing();
        if !self.context.play.changes.is_empty() {
            let note =
                "The scene is as it was. Run > Keep Changes… can still bring your edits back";
            self.context.log.info(note);
        }
        self.panels.focus(SceneViewport::TITLE);
    }

    /// Calls `control` on the running session, and focuses the viewport.
    fn control_session(&mut self, control: fn(&mut PlaySession)) {
        if let Some(session) = &mut self.context.play.session {
            control(session);
            self.panels.focus(SceneViewport::TITLE);
        }
    }

    pub(super) fn open_play_changes_dialog(&mut self, scene: &mut World) {
        self.context.commit_transaction();
        self.play_changes_dialog =
            Some(ApplyPlayChangesDialog::new(&self.context, scene, self.game_world()));
    }

    /// Draws the play buttons in the middle of the menu bar.
    pub(super) fn draw_play_buttons(&mut self, gui: &Gui, world: &mut World) {
        let [x, y] = gui.cursor_pos();
        gui.set_cursor_pos([x.max((gui.window_size()[0] / 2.0 - gui.px(75.0)).round()), y]);
        self.context.draw_command_toolbar(gui, world, Toolbar::Play, |_| {});
        if let Some(run) = self.context.play.active_session() {
            let state = if run.is_paused() {
                format!("Paused at tick {}", run.camera_interpolator.view().tick)
            } else {
                "Playing".into()
            };
            gui.text_colored(theme::ACCENT, &state);
            gui.mark(state);
            gui.draw_tooltip(
                "Edits now go to the running game. Keep Changes applies them to the scene.",
            );
        }
    }
}
