//! [`InlineDriver`], which runs a game on the presenter's own thread.

use std::{sync::Arc, time::Instant};

use super::{
    ChangeSink, ExitReason, LogicDriver, RunConfig, TickDriver, TickUpdate, catch_abort,
    tick_update::PendingUpdate,
};
use crate::runtime::{InputChange, Launch, Simulation, StartScene};

/// Runs a [`Simulation`] inside the calls of its [`LogicDriver`] methods, for platforms without
/// threads. There, also clear [`Launch::has_watchdog_thread`].
///
/// Dropping it ends the run.
pub struct InlineDriver<F> {
    /// The driver, or how the run ended.
    state: Result<TickDriver, ExitReason>,
    pending: PendingUpdate<F>,
}

impl<F: ChangeSink> InlineDriver<F> {
    /// Starts a run. If the scene fails to load, the run ends immediately and the error is logged.
    pub fn start(
        launch: Launch,
        start: impl Into<StartScene>,
        changes: F,
        config: RunConfig,
    ) -> Self {
        let state = catch_abort(|| TickDriver::start(launch, start.into(), config, Arc::default()));
        let mut inline_driver = Self { state, pending: PendingUpdate::new(changes) };
        inline_driver.drive(|driver, pending| pending.publish(driver));
        inline_driver
    }
}

impl<F> InlineDriver<F> {
    /// Calls `work` unless the run has ended. Ends the run if `work` finishes it or panics.
    fn drive(&mut self, work: impl FnOnce(&mut TickDriver, &mut PendingUpdate<F>)) {
        let Ok(driver) = &mut self.state else { return };
        let is_finished = catch_abort(|| {
            work(driver, &mut self.pending);
            Ok(driver.is_finished())
        });
        match is_finished {
            Ok(false) => {}
            Ok(true) => self.finish(),
            Err(exit_reason) => self.state = Err(exit_reason),
        }
    }

    fn finish(&mut self) {
        let state = std::mem::replace(&mut self.state, Err(ExitReason::Finished));
        self.state = catch_abort(|| Err(state?.finish()));
    }
}

impl<F: ChangeSink> LogicDriver<F> for InlineDriver<F> {
    fn send_input(&mut self, changes: Vec<InputChange>) {
        self.drive(|driver, _| driver.send_input(changes));
    }

    fn run(&mut self, task: impl FnOnce(&mut Simulation) + Send + 'static) {
        self.drive(|driver, pending| {
            task(driver.simulation_mut());
            if driver.is_paused() {
                pending.publish(driver);
            }
        });
    }

    fn set_paused(&mut self, is_paused: bool) {
        self.drive(|driver, _| driver.set_paused(is_paused));
    }

    fn step(&mut self) {
        self.drive(|driver, pending| {
            driver.step();
            pending.publish(driver);
        });
    }

    /// An unthrottled run advances by one tick for each call.
    fn advance(&mut self, now: Instant) {
        self.drive(|driver, pending| {
            while driver.tick_if_due(now) {
                pending.publish(driver);
                if driver.is_unthrottled() {
                    break;
                }
            }
        });
    }

    fn receive<T>(&mut self, mut read: impl FnMut(&mut TickUpdate<F>) -> T) -> Option<T> {
        let mut result = None;
        while let Some(part_result) = self.pending.read(&mut read) {
            result = Some(part_result);
            if self.pending.is_partial() {
                self.drive(|driver, pending| pending.publish(driver));
            }
        }
        result
    }

    fn get_exit_reason(&self) -> Option<ExitReason> {
        self.state.as_ref().err().cloned()
    }

    fn stop(mut self) -> ExitReason {
        self.finish();
        self.get_exit_reason().unwrap_or(ExitReason::Finished)
    }
}

impl<F> Drop for InlineDriver<F> {
    fn drop(&mut self) {
        self.finish();
    }
}
