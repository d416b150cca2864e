//! The drivers of a simulation. [`TickDriver`] holds the rules of a run. [`LogicThread`] runs it on
//! a thread of its own, and [`InlineDriver`] on the caller's.

mod clock;
mod inline_driver;
mod logic_thread;
mod logic_worker;
mod tick_driver;
mod tick_update;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Instant,
};

pub use self::{
    clock::TickClock,
    inline_driver::InlineDriver,
    logic_thread::LogicThread,
    tick_driver::TickDriver,
    tick_update::{CameraInterpolator, ChangeSink, TickUpdate, TickView},
};
use super::{InputChange, Recording, Simulation};

/// The configuration of a run.
#[derive(Default)]
pub struct RunConfig {
    /// Whether it waits for [`step`](LogicDriver::step) or [`set_paused`](LogicDriver::set_paused).
    pub starts_paused: bool,
    /// Whether the first tick of each scene waits for [`Simulation::release_scene`], such as while
    /// its assets load. Unlike a pause, the game's systems cannot observe it.
    pub holds_new_scenes: bool,
    /// Whether to tick as fast as possible instead of at the tick rate.
    pub is_unthrottled: bool,
    /// The number of ticks after which the run ends.
    pub tick_limit: Option<u64>,
    /// Whether each tick is profiled, for [`TickView::scope_timings`].
    pub is_profiled: bool,
    /// Whether a presenter uploads the assets of preloaded scenes and reports their progress, as a
    /// [`GameScreen`](crate::GameScreen) does. Without one, a preload completes in the next tick.
    pub has_presenter: bool,
    /// Recorded input that replaces the player's.
    pub replay: Option<Recording>,
    /// Called on the logic thread when the run ends, with its recorded input, before the entities
    /// are destroyed.
    pub on_exit: Option<ExitCallback>,
}

type ExitCallback = Box<dyn FnOnce(&mut Simulation, Recording) + Send>;

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExitReason {
    /// The run ended without errors.
    Finished,
    /// The run ended, and the log contains a script error or a scene load error.
    Failed,
    /// The run cannot continue, for the given reason: a panic, or a script that hangs inside a
    /// library call.
    Aborted(String),
}

/// A running game as its presenter sees it: input goes in, and [`TickUpdate`]s come out.
pub trait LogicDriver<F> {
    /// Appends `changes` to the next tick's input.
    fn send_input(&mut self, changes: Vec<InputChange>);

    /// Runs `task` between two ticks, even while the game is paused.
    fn run(&mut self, task: impl FnOnce(&mut Simulation) + Send + 'static);

    /// Pauses or resumes the game.
    fn set_paused(&mut self, is_paused: bool);

    /// Pauses the game after one more tick.
    fn step(&mut self);

    /// Runs the ticks that are due at `now`, unless another thread does. Call it once per frame.
    fn advance(&mut self, now: Instant);

    /// Calls `read` with the unread update, if there is one, and again for each further part if the
    /// sink [is partial](ChangeSink::is_partial). `read` must apply all of it.
    fn receive<T>(&mut self, read: impl FnMut(&mut TickUpdate<F>) -> T) -> Option<T>;

    /// Returns how the run ended, or `None` while it is running.
    fn get_exit_reason(&self) -> Option<ExitReason>;

    /// Ends the run, and returns how it ended.
    fn stop(self) -> ExitReason;
}

/// Runs `work`, and converts a panic to the reason for which the run ends.
fn catch_abort<T>(work: impl FnOnce() -> Result<T, ExitReason>) -> Result<T, ExitReason> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(ExitReason::Aborted(format!("the game's code panicked: {text}")))
    })
}
