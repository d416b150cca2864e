//! The fixed-timestep clock that schedules ticks.

use std::time::Duration;

/// Ticks that are overdue by more than this are dropped, so that a stall is not followed by a long
/// burst of ticks.
const MAX_LAG: Duration = Duration::from_millis(250);

/// Schedules ticks at a fixed rate. Each deadline is computed from one start time, so lateness does
/// not accumulate.
///
/// Times are relative to an epoch that the caller chooses, so tests can simulate them.
#[derive(Clone, Copy, Debug)]
pub struct TickClock {
    rate: u32,
    start: Duration,
    tick_count: u64,
}

impl TickClock {
    /// Creates a clock of `rate` ticks per second, whose first tick is due at `now`.
    pub fn new(rate: u32, now: Duration) -> Self {
        Self { rate: rate.max(1), start: now, tick_count: 0 }
    }

    /// Returns the time at which the next tick is due.
    pub fn deadline(&self) -> Duration {
        let seconds = self.tick_count / u64::from(self.rate);
        let remainder = self.tick_count % u64::from(self.rate);
        self.start + Duration::from_secs(seconds) + Duration::from_secs(remainder) / self.rate
    }

    /// If the next tick is due at `now`, consumes it and returns its deadline.
    pub fn take_due_tick(&mut self, now: Duration) -> Option<Duration> {
        if now.checked_sub(self.deadline())? > MAX_LAG {
            *self = Self::new(self.rate, now - MAX_LAG);
        }
        let deadline = self.deadline();
        self.tick_count += 1;
        Some(deadline)
    }

    /// Sets the tick rate, effective after the next tick.
    pub fn set_rate(&mut self, rate: u32) {
        if rate != self.rate {
            *self = Self::new(rate, self.deadline());
        }
    }
}
