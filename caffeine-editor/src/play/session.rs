//! A play session: the game's logic thread and the editor's connection to it.

use std::{path::Path, sync::Arc, time::Duration};

use caffeine_assets::{AssetManager, Catalog, Log, ProjectPath};
use caffeine_ecs::{Registry, Replica, World, profile::ScopeTiming};
use caffeine_scene::{
    CameraInterpolator, Controls, ExitReason, GameSettings, Launch, LogicThread, Project,
    RunConfig, Simulation, StartScene, clone_world_for_play,
};

use crate::gui::Gui;

/// A running game, from Play to Stop.
pub(crate) struct PlaySession {
    pub(super) logic: LogicThread<Replica>,
    pub(super) controls: Controls,
    /// Whether the game had keyboard focus in the last frame.
    pub(crate) has_keyboard: bool,
    pub(crate) camera_interpolator: CameraInterpolator,
    /// The number of updates received from the logic thread.
    pub(crate) update_count: u64,
    /// The duration and scopes of the last tick, until the Profiler takes them.
    pub(crate) tick_profile: Option<(Duration, Arc<[ScopeTiming]>)>,
    /// Whether the viewport shows the game, rather than the editor's view of its world.
    pub(crate) is_displayed: bool,
    /// Whether the first world update has been received.
    pub(super) has_started: bool,
    /// Whether the logic thread has exited, and the cause has been logged.
    pub(super) has_ended: bool,
    is_paused: bool,
    /// The catalog and settings that were last sent to the game.
    catalog: Arc<Catalog>,
    settings: GameSettings,
    /// Counts pending jobs: each job queued on the logic thread holds a clone.
    pending_jobs: Arc<()>,
}

impl PlaySession {
    /// Starts a game on a copy of `scene`, whose file is at `scene_path`.
    pub(crate) fn start(
        launch: Launch,
        registry: &Registry,
        assets: &AssetManager,
        scene: &World,
        scene_path: Option<&Path>,
    ) -> Self {
        let path = scene_path.and_then(|path| ProjectPath::from_disk_path(assets.root(), path));
        let start = StartScene::Snapshot(
            clone_world_for_play(scene, registry).into(),
            path.unwrap_or_default(),
        );
        let config = RunConfig { has_presenter: true, ..RunConfig::default() };
        Self {
            controls: Controls::new(launch.settings.input.clone()),
            has_keyboard: false,
            camera_interpolator: CameraInterpolator::default(),
            update_count: 0,
            tick_profile: None,
            is_displayed: true,
            has_started: false,
            has_ended: false,
            is_paused: false,
            catalog: Arc::clone(assets.catalog()),
            settings: launch.settings.clone(),
            pending_jobs: Arc::default(),
            logic: LogicThread::start(
                launch,
                start,
                Replica::new(registry),
                RunConfig { is_profiled: true, ..config },
            ),
        }
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub(crate) fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
        self.logic.set_paused(is_paused);
        self.run_between_ticks(|_| {});
    }

    /// Pauses after one more tick.
    pub(crate) fn step(&mut self) {
        self.is_paused = true;
        self.logic.step();
        self.run_between_ticks(|_| {});
    }

    /// Queues `job` on the logic thread. The editor keeps redrawing until it has run, even while
    /// the game is paused.
    pub(crate) fn run_between_ticks(&self, job: impl FnOnce(&mut Simulation) + Send + 'static) {
        let pending = Arc::clone(&self.pending_jobs);
        self.logic.run(job);
        // A separate job, so that it runs after the update with the changes of `job` is published.
        self.logic.run(move |_| drop(pending));
    }

    pub(super) fn request_stop(&self) {
        self.logic.request_stop();
    }

    /// Applies the pending update to `mirror`. Returns `None` if there is no update, and otherwise
    /// whether the world was replaced.
    pub(super) fn receive_update(&mut self, gui: &Gui, mirror: &mut World) -> Option<bool> {
        if !self.has_started || Arc::strong_count(&self.pending_jobs) > 1 {
            gui.request_redraw();
        } else if !self.is_paused {
            gui.request_continuous_redraw();
        }
        self.logic.receive(|update| {
            self.camera_interpolator.advance(update);
            self.tick_profile = (update.tick_count > 0)
                .then(|| (update.view.tick_duration, Arc::clone(&update.view.scope_timings)));
            self.has_started = true;
            self.update_count += 1;
            update.changes.apply(mirror)
        })
    }

    /// Returns whether the game has exited. If it was aborted, the cause is written to `log`.
    pub(super) fn poll_exit(&self, log: &Log) -> bool {
        let exit_reason = self.logic.get_exit_reason();
        if let Some(ExitReason::Aborted(cause)) = &exit_reason {
            log.error(format_args!("The game was aborted: {cause}"));
        }
        exit_reason.is_some()
    }

    /// Sends a changed asset catalog, which reloads the scripts, and changed settings to the game.
    pub(super) fn sync_project(&mut self, assets: &AssetManager, project: Option<&Project>) {
        if !Arc::ptr_eq(&self.catalog, assets.catalog()) {
            let reader = assets.reader();
            self.catalog = Arc::clone(assets.catalog());
            self.run_between_ticks(move |game| game.set_assets(reader));
        }
        if let Some(settings) =
            project.map(Project::settings).filter(|current| **current != self.settings).cloned()
        {
            self.controls.set_actions(settings.input.clone());
            self.settings = settings.clone();
            self.run_between_ticks(move |game| game.level_mut().settings = settings);
        }
    }
}
