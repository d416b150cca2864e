//! The main loop of the logic thread: handles commands, waits for ticks and publishes updates.

use std::{
    sync::{
        Arc,
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::Instant,
};

use super::{
    ChangeSink, ExitReason, RunConfig, TickDriver, catch_abort,
    logic_thread::{LogicCommand, UpdateChannel, lock, spin_poll},
};
use crate::runtime::{Launch, StartScene, WatchdogState};

pub(super) fn run_logic_thread<F: ChangeSink>(
    launch: Launch,
    start: StartScene,
    config: RunConfig,
    commands: Receiver<LogicCommand>,
    channel: Arc<UpdateChannel<F>>,
    watchdog_state: Arc<WatchdogState>,
) {
    let (Ok(exit_reason) | Err(exit_reason)) = catch_abort(|| {
        let driver = TickDriver::start(launch, start, config, watchdog_state)?;
        Ok(run_loop(driver, &commands, &channel))
    });
    channel.set_exit_reason(exit_reason);
}

fn run_loop<F: ChangeSink>(
    mut driver: TickDriver,
    commands: &Receiver<LogicCommand>,
    channel: &UpdateChannel<F>,
) -> ExitReason {
    publish_update(&mut driver, channel);
    while !driver.is_finished() {
        // Pending commands are handled before a due tick, so that it has the newest input.
        let command = match driver.get_time_until_tick(Instant::now()) {
            Some(timeout) => commands.recv_timeout(timeout),
            None => spin_poll(|| commands.try_recv().ok()).map_or_else(|| Ok(commands.recv()?), Ok),
        };
        let has_update = match command {
            Ok(LogicCommand::Input(changes)) => {
                driver.send_input(changes);
                false
            }
            Ok(LogicCommand::Run(task)) => {
                task(driver.simulation_mut());
                driver.is_paused()
            }
            Ok(LogicCommand::SetPaused(is_paused)) => {
                driver.set_paused(is_paused);
                false
            }
            Ok(LogicCommand::Step) => {
                driver.step();
                true
            }
            // A tick may have published the remainder in the meantime.
            Ok(LogicCommand::PublishRemainder) => lock(&channel.pending).is_partial(),
            Ok(LogicCommand::Stop) | Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => driver.tick_if_due(Instant::now()),
        };
        if has_update {
            publish_update(&mut driver, channel);
        }
    }
    driver.finish()
}

fn publish_update<F: ChangeSink>(driver: &mut TickDriver, channel: &UpdateChannel<F>) {
    let mut pending = lock(&channel.pending);
    let was_unread = pending.is_unread();
    pending.publish(driver);
    drop(pending);
    // Notify only once per unread update: a thread that joins an unthrottled run must not wake on
    // every tick.
    if !was_unread {
        channel.update_available.notify_all();
    }
}
