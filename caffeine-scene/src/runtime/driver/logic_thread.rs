//! The logic thread's handle, which sends commands to it and receives its merged world changes.

use std::{
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        mpsc::{self, Sender},
    },
    time::{Duration, Instant},
};

use super::{
    ChangeSink, ExitReason, LogicDriver, RunConfig, TickUpdate, logic_worker,
    tick_update::PendingUpdate,
};
use crate::runtime::{InputChange, Launch, Simulation, StartScene, WatchdogState};

/// How long [`LogicThread::stop`] waits while Lua is unresponsive.
const STOP_TIMEOUT: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const SPIN_DURATION: Duration = Duration::from_micros(100);
/// The logic thread's stack size. Lua allows calls through Rust to nest 200 deep.
const STACK_BYTES: usize = 16 << 20;

/// Runs a [`Simulation`] at its fixed rate on a dedicated thread, independently of the frame rate.
///
/// Dropping it asks the thread to stop, and does not wait.
pub struct LogicThread<F> {
    commands: Sender<LogicCommand>,
    channel: Arc<UpdateChannel<F>>,
    watchdog_state: Arc<WatchdogState>,
}

pub(super) enum LogicCommand {
    Input(Vec<InputChange>),
    Run(Box<dyn FnOnce(&mut Simulation) + Send>),
    SetPaused(bool),
    Step,
    PublishRemainder,
    Stop,
}

pub(super) struct UpdateChannel<F> {
    pub(super) pending: Mutex<PendingUpdate<F>>,
    pub(super) update_available: Condvar,
    /// Locked separately from `pending`, so that a query never waits for a large world to be
    /// copied.
    exit_reason: Mutex<Option<ExitReason>>,
}

impl<F: ChangeSink> LogicThread<F> {
    /// Starts a run. If the scene fails to load, the run ends immediately and the error is logged.
    pub fn start(
        launch: Launch,
        start: impl Into<StartScene>,
        changes: F,
        config: RunConfig,
    ) -> Self {
        let pending = Mutex::new(PendingUpdate::new(changes));
        let channel = Arc::new(UpdateChannel {
            pending,
            update_available: Condvar::new(),
            exit_reason: Mutex::default(),
        });
        let (commands, receiver) = mpsc::channel();
        let watchdog_state = Arc::<WatchdogState>::default();
        let start = start.into();
        let run_worker = {
            let channel = Arc::clone(&channel);
            let watchdog_state = Arc::clone(&watchdog_state);
            move || {
                logic_worker::run_logic_thread(
                    launch,
                    start,
                    config,
                    receiver,
                    channel,
                    watchdog_state,
                )
            }
        };
        let thread = std::thread::Builder::new().name("logic".into()).stack_size(STACK_BYTES);
        if let Err(error) = thread.spawn(run_worker) {
            channel.set_exit_reason(ExitReason::Aborted(format!(
                "cannot start the logic thread: {error}"
            )));
        }
        Self { commands, channel, watchdog_state }
    }

    /// Appends `changes` to the next tick's input.
    pub fn send_input(&self, changes: Vec<InputChange>) {
        if !changes.is_empty() {
            self.send(LogicCommand::Input(changes));
        }
    }

    /// Runs `task` on the logic thread between two ticks, even while the game is paused.
    pub fn run(&self, task: impl FnOnce(&mut Simulation) + Send + 'static) {
        self.send(LogicCommand::Run(Box::new(task)));
    }

    /// Pauses or resumes the game.
    pub fn set_paused(&self, is_paused: bool) {
        self.send(LogicCommand::SetPaused(is_paused));
    }

    /// Pauses the game after one more tick.
    pub fn step(&self) {
        self.send(LogicCommand::Step);
    }

    /// Calls `read` with the unread update, if there is one. `read` must apply all of it, and the
    /// logic thread cannot publish until it returns. If the sink [is
    /// partial](ChangeSink::is_partial), fetches the remainder immediately, unless the run ends
    /// first, and calls `read` for each part.
    pub fn receive<T>(&self, read: impl FnMut(&mut TickUpdate<F>) -> T) -> Option<T> {
        self.read_update_parts(lock(&self.channel.pending), read)
    }

    /// Like [`receive`](Self::receive), but blocks until there is an update or the run has ended.
    pub fn wait_and_receive<T>(&self, read: impl FnMut(&mut TickUpdate<F>) -> T) -> Option<T> {
        self.read_update_parts(self.wait_for_update(), read)
    }

    /// Returns how the run ended, or `None` while it is running.
    pub fn get_exit_reason(&self) -> Option<ExitReason> {
        let timeout = self.watchdog_state.is_stop_requested().then_some(STOP_TIMEOUT);
        let hang_reason = || {
            ExitReason::Aborted(
                "a script hangs inside one call of Lua's library, such as string.find".into(),
            )
        };
        lock(&self.channel.exit_reason)
            .clone()
            .or_else(|| self.watchdog_state.is_unresponsive(timeout).then(hang_reason))
    }

    /// Waits for the run to end, without requesting it.
    pub fn join(self) -> ExitReason {
        drop(self.wait_while(|_| true));
        self.get_exit_reason().unwrap_or(ExitReason::Finished)
    }

    /// Requests the run to end, without waiting. A script that is in a loop is interrupted.
    pub fn request_stop(&self) {
        self.watchdog_state.request_stop();
        self.send(LogicCommand::Stop);
    }

    /// Ends the run and waits for it. A thread that hangs inside Lua is detached after
    /// `STOP_TIMEOUT`, one second.
    pub fn stop(self) -> ExitReason {
        self.request_stop();
        self.join()
    }

    fn read_update_parts<'a, T>(
        &'a self,
        mut pending: MutexGuard<'a, PendingUpdate<F>>,
        mut read: impl FnMut(&mut TickUpdate<F>) -> T,
    ) -> Option<T> {
        let mut result = None;
        while let Some(part_result) = pending.read(&mut read) {
            result = Some(part_result);
            if pending.is_partial() {
                drop(pending);
                self.send(LogicCommand::PublishRemainder);
                pending = self.wait_for_update();
            }
        }
        result
    }

    fn wait_for_update(&self) -> MutexGuard<'_, PendingUpdate<F>> {
        spin_poll(|| self.channel.pending.try_lock().ok().filter(|pending| pending.is_unread()))
            .unwrap_or_else(|| self.wait_while(|pending| !pending.is_unread()))
    }

    fn wait_while(
        &self,
        condition: impl Fn(&PendingUpdate<F>) -> bool,
    ) -> MutexGuard<'_, PendingUpdate<F>> {
        let mut pending = lock(&self.channel.pending);
        while condition(&pending) && self.get_exit_reason().is_none() {
            let wait_result = self.channel.update_available.wait_timeout(pending, POLL_INTERVAL);
            pending = wait_result.unwrap_or_else(PoisonError::into_inner).0;
        }
        pending
    }

    /// Sends `command`. It is discarded if the thread has ended.
    fn send(&self, command: LogicCommand) {
        self.commands.send(command).ok();
    }
}

impl<F: ChangeSink> LogicDriver<F> for LogicThread<F> {
    fn send_input(&mut self, changes: Vec<InputChange>) {
        Self::send_input(self, changes);
    }

    fn run(&mut self, task: impl FnOnce(&mut Simulation) + Send + 'static) {
        Self::run(self, task);
    }

    fn set_paused(&mut self, is_paused: bool) {
        Self::set_paused(self, is_paused);
    }

    fn step(&mut self) {
        Self::step(self);
    }

    fn advance(&mut self, _now: Instant) {}

    fn receive<T>(&mut self, read: impl FnMut(&mut TickUpdate<F>) -> T) -> Option<T> {
        Self::receive(self, read)
    }

    fn get_exit_reason(&self) -> Option<ExitReason> {
        Self::get_exit_reason(self)
    }

    fn stop(self) -> ExitReason {
        Self::stop(self)
    }
}

impl<F> Drop for LogicThread<F> {
    fn drop(&mut self) {
        self.watchdog_state.request_stop();
    }
}

impl<F> UpdateChannel<F> {
    pub(super) fn set_exit_reason(&self, exit_reason: ExitReason) {
        *lock(&self.exit_reason) = Some(exit_reason);
        drop(lock(&self.pending));
        self.update_available.notify_all();
    }
}

/// Calls `poll` until it returns a value or `SPIN_DURATION` elapses. When the two threads
/// alternate, as for single steps and partial updates, the response often arrives sooner than a
/// sleeping thread could be woken.
pub(super) fn spin_poll<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < SPIN_DURATION {
        match poll() {
            None => std::thread::yield_now(),
            result => return result,
        }
    }
    None
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
