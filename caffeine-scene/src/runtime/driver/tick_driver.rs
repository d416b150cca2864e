//! [`TickDriver`]: the pacing, pausing, replay, recording and end of a run.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use caffeine_ecs::profile::{self, ScopeTiming};

use super::{ChangeSink, ExitReason, RunConfig, TickClock, TickUpdate, TickView};
use crate::{
    components::settings::ProjectSettings,
    runtime::{InputChange, Launch, Recording, Simulation, StartScene, WatchdogState},
};

/// Decides when a [`Simulation`] ticks, and with which input. It has no thread, and is paced only by
/// the times that the caller passes. A panic of the game's code propagates to the caller.
pub struct TickDriver {
    simulation: Simulation,
    config: RunConfig,
    input: Vec<InputChange>,
    recording: Recording,
    is_paused: bool,
    /// The clock and its epoch. It starts at the first poll after the run starts or resumes.
    clock: Option<(TickClock, Instant)>,
    tick_duration: Duration,
    scope_timings: Arc<[ScopeTiming]>,
    /// The number of ticks since the last update was written.
    unpublished_tick_count: u32,
    /// The deadline of the last of those ticks, if the clock scheduled it.
    unpublished_deadline: Option<Instant>,
}

impl TickDriver {
    /// Starts driving `simulation`.
    pub fn new(mut simulation: Simulation, config: RunConfig) -> Self {
        let mut level = simulation.level_mut();
        if let Some(logic_tick_hz) = config.replay.as_ref().and_then(|replay| replay.rate) {
            let settings = level.world.scene().get().cloned().unwrap_or_default();
            level.world.scene_mut().insert(ProjectSettings { logic_tick_hz, ..settings }).ok();
        }
        let recording =
            Recording { seed: level.seed(), rate: Some(level.tick_rate()), ..Recording::default() };
        drop(level);
        simulation.set_paused(config.starts_paused);
        Self {
            simulation,
            is_paused: config.starts_paused,
            config,
            input: Vec::new(),
            recording,
            clock: None,
            tick_duration: Duration::ZERO,
            scope_timings: Arc::default(),
            unpublished_tick_count: 0,
            unpublished_deadline: None,
        }
    }

    /// Creates the simulation and its driver, or logs why the run cannot start.
    pub(super) fn start(
        launch: Launch,
        start: StartScene,
        config: RunConfig,
        watchdog_state: Arc<WatchdogState>,
    ) -> Result<Self, ExitReason> {
        let log = launch.log.clone();
        match Simulation::with_watchdog_state(launch, start, watchdog_state) {
            Ok(simulation) => Ok(Self::new(simulation, config)),
            Err(error) => {
                log.error(error);
                Err(ExitReason::Failed)
            }
        }
    }

    /// Returns the simulation.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// Returns the simulation mutably, for changes between ticks.
    pub fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    /// Appends `changes` to the next tick's input. A replay ignores them.
    pub fn send_input(&mut self, changes: Vec<InputChange>) {
        self.input.extend(changes);
    }

    /// Returns whether the game is paused.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Pauses or resumes the game. No ticks are owed for the time spent paused.
    pub fn set_paused(&mut self, is_paused: bool) {
        if is_paused != self.is_paused {
            self.is_paused = is_paused;
            self.clock = None;
            self.simulation.set_paused(is_paused);
        }
    }

    /// Pauses the game, and runs one tick unless the run is finished.
    pub fn step(&mut self) {
        self.set_paused(true);
        if !self.is_finished() {
            self.run_tick(None);
        }
    }

    /// Returns the time from `now` until the next tick is due, or `None` while the game is paused or
    /// held.
    pub fn get_time_until_tick(&self, now: Instant) -> Option<Duration> {
        let remaining = self.clock.map(|(clock, epoch)| epoch + clock.deadline() - now);
        (!self.is_paused && !self.is_held()).then(|| remaining.unwrap_or_default())
    }

    /// Runs one tick if it is due at `now`, and returns whether it did. In an unthrottled run, a
    /// tick is always due.
    pub fn tick_if_due(&mut self, now: Instant) -> bool {
        if self.is_paused || self.is_held() || self.is_finished() {
            return false;
        }
        if self.config.is_unthrottled {
            self.run_tick(None);
            return true;
        }
        let rate = self.simulation.level().tick_rate();
        let (clock, epoch) =
            self.clock.get_or_insert_with(|| (TickClock::new(rate, Duration::ZERO), now));
        clock.set_rate(rate);
        let Some(offset) = clock.take_due_tick(now - *epoch) else { return false };
        let deadline = *epoch + offset;
        self.run_tick(Some(deadline));
        true
    }

    /// Writes the changes since the last call to `update`. If `is_unread`, they are merged with its
    /// contents.
    pub fn write_update<F: ChangeSink>(&mut self, update: &mut TickUpdate<F>, is_unread: bool) {
        let mut level = self.simulation.level_mut();
        let deadline = self.unpublished_deadline.take();
        let scope_timings = Arc::clone(&self.scope_timings);
        update.view = TickView::from_level(&level, deadline, self.tick_duration, scope_timings);
        update.changes.collect_changes(&mut level.world, is_unread);
        let unread_count = if is_unread { update.tick_count } else { 0 };
        update.tick_count =
            unread_count.saturating_add(std::mem::take(&mut self.unpublished_tick_count));
    }

    /// Returns whether the game has quit or reached the tick limit. It then runs no more ticks.
    pub fn is_finished(&self) -> bool {
        let level = self.simulation.level();
        level.has_quit() || self.config.tick_limit.is_some_and(|limit| level.ticks() >= limit)
    }

    /// Ends the run: calls [`RunConfig::on_exit`], and destroys the entities that remain.
    pub fn finish(mut self) -> ExitReason {
        if let Some(on_exit) = self.config.on_exit {
            on_exit(&mut self.simulation, self.recording);
        }
        self.simulation.finish();
        if self.simulation.level().has_failed() { ExitReason::Failed } else { ExitReason::Finished }
    }

    pub(super) fn is_unthrottled(&self) -> bool {
        self.config.is_unthrottled
    }

    fn run_tick(&mut self, deadline: Option<Instant>) {
        // Only reported, and never used for pacing.
        let start_time = Instant::now();
        if self.config.is_profiled {
            let ((), scope_timings) = profile::record(|| self.simulate_tick());
            self.scope_timings = scope_timings.into();
        } else {
            self.simulate_tick();
        }
        self.tick_duration = start_time.elapsed();
        self.unpublished_tick_count = self.unpublished_tick_count.saturating_add(1);
        self.unpublished_deadline = deadline;
        if self.is_held() {
            // No ticks are owed for the time spent held.
            self.clock = None;
        }
    }

    fn is_held(&self) -> bool {
        self.config.holds_new_scenes
            && self.simulation.released_scene_number < self.simulation.level().scene_number()
    }

    fn simulate_tick(&mut self) {
        if self.config.has_presenter && self.config.replay.is_none() {
            self.input.extend(self.simulation.level().measure_preload_progress());
        }
        let tick = self.simulation.level().ticks();
        let input =
            self.config.replay.as_ref().map_or(&self.input[..], |replay| replay.get_changes(tick));
        self.simulation.tick(input);
        if self.config.on_exit.is_some() {
            self.recording.push(input);
        }
        self.input.clear();
        // Done here because `write_update` may run under a lock that the render thread needs.
        let _scope = profile::scope("Transforms");
        self.simulation.level_mut().world.propagate_transforms();
    }
}
